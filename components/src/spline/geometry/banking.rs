//! Which way is right, as Blender's geometry nodes decide it with minimum twist.
//!
//! Blender works on its evaluated points, not on the true curve, and a road mesh inherits the
//! result. So this does the same at those points, and blends between them.

use glam::{DVec3, FloatExt};

use super::AuthoredCurve;
use super::cubic::Cubic;
use crate::spline::Frame;

/// Blender takes a tangent with less horizontal part than this to be vertical.
const VERTICAL: f64 = 1e-4;
/// How near a third of the chord a vector handle comes after rounding to `f32`, as a share.
const VECTOR_HANDLE: f64 = 1e-4;
/// The sine of an angle too small to tell from rounding.
const PARALLEL: f64 = 1e-7;

/// The untilted frame at one evaluated point, in local space.
#[derive(Clone, Copy)]
struct Rib {
    tangent: DVec3,
    right: DVec3,
}

impl Rib {
    fn level(tangent: DVec3) -> Self {
        let vertical = tangent.x.abs() + tangent.z.abs() < VERTICAL;
        let right = if vertical { DVec3::X } else { tangent.cross(DVec3::Y) };
        Self::square(tangent, right)
    }

    /// A rib whose `right` is as near the given one as a right angle allows.
    fn square(tangent: DVec3, right: DVec3) -> Self {
        let rest = right.reject_from_normalized(tangent);
        let right = rest.try_normalize().filter(|_| rest.length() > PARALLEL * right.length());
        let any = || tangent.try_normalize().map_or(DVec3::X, |unit| unit.any_orthonormal_vector());
        Self { tangent, right: right.unwrap_or_else(any) }
    }

    /// `right` after the smallest rotation that takes this tangent to another.
    fn carried_to(&self, tangent: DVec3) -> DVec3 {
        let alignment = 1.0 + self.tangent.dot(tangent);
        // An about-turn has no smallest rotation. Turning about `right` is as good as any.
        if alignment < 1e-9 {
            return self.right;
        }
        self.right - (self.tangent + tangent) * (self.right.dot(tangent) / alignment)
    }

    fn rolled(self, angle: f64) -> Self {
        let (sin, cos) = angle.sin_cos();
        Self { right: self.right * cos + self.tangent.cross(self.right) * sin, ..self }
    }

    /// The roll that takes this rib's `right` to another.
    fn roll_to(&self, right: DVec3) -> f64 {
        self.right.cross(right).dot(self.tangent).atan2(self.right.dot(right))
    }
}

pub(crate) struct Banking {
    /// From the first knot to the last, which on a closed curve is the first again.
    ribs: Vec<Rib>,
    /// The index of the rib at the start of each segment, and of the last rib.
    knot_ribs: Vec<usize>,
}

impl Banking {
    pub(crate) fn new(shape: &AuthoredCurve) -> Self {
        let (points, knot_ribs) = evaluate(shape);
        let tangents = tangents(shape, &points);
        let carry = |rib: &mut Rib, &tangent: &DVec3| {
            *rib = Rib::square(tangent, rib.carried_to(tangent));
            Some(*rib)
        };
        let mut ribs: Vec<Rib> = tangents.iter().scan(Rib::level(tangents[0]), carry).collect();
        if shape.closes() {
            let last = ribs.len() - 1;
            let step = ribs[last].roll_to(ribs[0].right) / last as f64;
            for (index, rib) in ribs.iter_mut().enumerate() {
                *rib = rib.rolled(step * index as f64);
            }
        }
        Self { ribs, knot_ribs }
    }

    /// The world-space frame at `t` of a segment.
    pub(crate) fn frame(&self, shape: &AuthoredCurve, segment: usize, t: f64) -> Frame {
        let ([from, to], cubic) = (shape.ends(segment), shape.local(segment));
        let tilt = f64::from(from.tilt).lerp(to.tilt.into(), t);
        let radius = f64::from(from.radius).lerp(to.radius.into(), t);
        let local = self.between_ribs(segment, t, cubic.tangent(t), tilt);

        let to_world = shape.to_world();
        let linear = to_world.matrix3;
        let forward = (linear * local.tangent).normalize_or(local.tangent);
        // A mirror swaps left and right, and leaves the top of the road on top.
        let across = linear * local.right * if linear.determinant() < 0.0 { -1.0 } else { 1.0 };
        let right = Rib::square(forward, across).right;
        let speed_squared = cubic.moving_velocity(t).map(|local| (linear * local).length_squared());
        let sideways = (linear * cubic.acceleration(t)).dot(right);
        let curvature = speed_squared.filter(|&it| it > 0.0).map_or(0.0, |it| sideways / it);
        Frame {
            position: to_world.transform_point3(cubic.position(t)).as_vec3(),
            forward: forward.as_vec3(),
            up: right.cross(forward).as_vec3(),
            right: right.as_vec3(),
            curvature: curvature as f32,
            width: (2.0 * radius * across.dot(right)).abs() as f32,
        }
    }

    /// The tilt that the reversed curve needs throughout to lie on the same road, since it starts
    /// level where this one may not be.
    pub(crate) fn reversal_tilt(&self) -> f64 {
        let end = self.ribs[self.ribs.len() - 1];
        Rib::level(-end.tangent).roll_to(-end.right)
    }

    /// The ribs on either side, as seen along the true tangent: the surface of the swept mesh.
    fn between_ribs(&self, segment: usize, t: f64, tangent: Option<DVec3>, tilt: f64) -> Rib {
        let (first, last) = (self.knot_ribs[segment], self.knot_ribs[segment + 1]);
        let steps = t * (last - first) as f64;
        let index = (first + steps as usize).min(last - 1);
        let (before, after) = (self.ribs[index], self.ribs[index + 1]);
        let tangent = tangent.unwrap_or(before.tangent);
        let share = steps - (index - first) as f64;
        let across = |rib: Rib| rib.rolled(tilt).right;
        Rib::square(tangent, across(before).lerp(across(after), share))
    }
}

/// Blender's evaluated points up to the end of the last segment, and the index of each knot.
fn evaluate(shape: &AuthoredCurve) -> (Vec<DVec3>, Vec<usize>) {
    let (mut points, mut knots) = (vec![shape.knots[0].position.as_dvec3()], vec![0]);
    for segment in 0..shape.segment_count().max(1) {
        let cubic = shape.local(segment);
        let steps = if has_vector_handles(&cubic) { 1 } else { shape.resolution };
        points.extend((1..=steps).map(|step| cubic.position(f64::from(step) / f64::from(steps))));
        knots.push(points.len() - 1);
    }
    (points, knots)
}

/// Blender does not subdivide a segment between vector handles. The file has no handle types, but
/// such handles give themselves away by reaching a third of the way to the other knot.
fn has_vector_handles(cubic: &Cubic) -> bool {
    let third = cubic.chord() / 3.0;
    cubic.legs().iter().all(|leg| leg.distance(third) <= VECTOR_HANDLE * third.length())
}

/// The direction that halves the angle at each point. An open curve ends along its handles.
fn tangents(shape: &AuthoredCurve, points: &[DVec3]) -> Vec<DVec3> {
    let last = points.len() - 1;
    let chord = |from: usize| (points[from + 1] - points[from]).normalize_or_zero();
    let halving = |before: DVec3, after: DVec3| (before + after).normalize_or(after);
    let (start, end) = if shape.closes() {
        let seam = halving(chord(last - 1), chord(0));
        (seam, seam)
    } else {
        let leaving = shape.local(0).legs()[0];
        let arriving = shape.local(shape.segment_count().saturating_sub(1)).legs()[2];
        (leaving.normalize_or(chord(0)), arriving.normalize_or(chord(last - 1)))
    };
    let inner = (1..last).map(|point| halving(chord(point - 1), chord(point)));
    let mut tangents: Vec<DVec3> = [start].into_iter().chain(inner).chain([end]).collect();

    // Repeated points borrow a neighbour's direction.
    let mut known = tangents.iter().copied().find(|&it| it != DVec3::ZERO).unwrap_or(DVec3::NEG_Z);
    for tangent in &mut tangents {
        known = tangent.normalize_or(known);
        *tangent = known;
    }
    if shape.closes() {
        tangents[last] = tangents[0];
    }
    tangents
}
