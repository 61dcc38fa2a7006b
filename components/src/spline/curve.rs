use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use glam::{Affine3A, DVec3, Vec3};
use gltf_components::file::Bounds;
use serde::{Serialize, Serializer};

use super::geometry::{
    AuthoredCurve, Banking, BoxTree, Candidate, CurvePoint, Ruler, Window, confine,
};
use super::vector::{our_affine, ours, theirs};
use super::{Affine, Frame, Knot, Nearest, Vector};

/// Blender's default, and its maximum.
pub(super) const DEFAULT_RESOLUTION: u32 = 12;
const MAX_RESOLUTION: u32 = 1024;

/// One Bézier curve, addressed by distance in metres.
///
/// The knots are local. Every query answers in the space that [`transformed`](Self::transformed)
/// put the curve in, and in the [`Vector`] of that transform. Distances wrap on a closed curve and clamp on an open one.
///
/// The first query measures the curve, and later ones allocate nothing. Editing the knots
/// discards the measurements. A clone is cheap and shares both.
///
/// ```
/// use gltf_components_std::spline::{Curve, Knot};
/// use glam::{Affine3A, Vec3};
///
/// let knots = [0.0, -50.0].map(|z| Knot::new(Vec3::Z * z, Vec3::Z, -Vec3::Z));
/// let road = Curve::open(knots).transformed(Affine3A::from_scale(Vec3::splat(2.0)));
/// assert_eq!(road.length(), 100.0);
/// assert_eq!(road.frame(30.0).position, Vec3::new(0.0, 0.0, -30.0));
///
/// let car = road.nearest(Vec3::new(1.5, 0.5, -40.0));
/// assert_eq!((car.distance, car.lateral, car.height), (40.0, 1.5, 0.5));
/// ```
#[derive(Clone)]
pub struct Curve<V = Vec3> {
    shape: AuthoredCurve,
    measured: OnceLock<Arc<Measured>>,
    vectors: PhantomData<V>,
}

/// What is costly to work out and cheap to ask.
struct Measured {
    ruler: Ruler,
    tree: BoxTree,
    banking: Banking,
}

impl Curve {
    /// A curve from the first knot to the last. With no knots it is a point at the origin.
    pub fn open(knots: impl IntoIterator<Item = Knot>) -> Self {
        Self::new(knots.into_iter().collect(), false, DEFAULT_RESOLUTION)
    }

    /// A curve that goes on from the last knot back to the first.
    pub fn closed(knots: impl IntoIterator<Item = Knot>) -> Self {
        Self::new(knots.into_iter().collect(), true, DEFAULT_RESOLUTION)
    }

    pub(super) fn new(mut knots: Arc<[Knot]>, closed: bool, resolution: u32) -> Self {
        if knots.is_empty() {
            knots = Arc::new([Knot::new(Vec3::ZERO, Vec3::ZERO, Vec3::ZERO)]);
        }
        Self::unmeasured(AuthoredCurve { closed, resolution, knots, transform: Affine3A::IDENTITY })
    }
}

impl<V: Vector> Curve<V> {
    fn unmeasured(shape: AuthoredCurve) -> Self {
        Self { shape, measured: OnceLock::new(), vectors: PhantomData }
    }

    pub(super) fn cast<W>(self) -> Curve<W> {
        Curve { shape: self.shape, measured: self.measured, vectors: PhantomData }
    }

    /// Sets how many [`points`](Self::points) a segment has, within Blender's range of 1 to 1024.
    #[must_use]
    pub fn with_resolution(self, resolution: u32) -> Self {
        Self::unmeasured(AuthoredCurve {
            resolution: resolution.clamp(1, MAX_RESOLUTION),
            ..self.shape
        })
    }

    /// This curve moved by `transform`, which may stretch, shear or mirror it.
    #[must_use]
    pub fn transformed<A: Affine>(&self, transform: A) -> Curve<A::Vector> {
        let transform = our_affine(transform) * self.shape.transform;
        Curve::unmeasured(AuthoredCurve { transform, ..self.shape.clone() })
    }

    /// The same road, with the same banking, driven the other way.
    ///
    /// A closed curve keeps its first knot.
    #[must_use]
    pub fn reversed(&self) -> Self {
        let level = self.measured().banking.reversal_tilt() as f32;
        let turn = |knot: &Knot| Knot {
            handle_left: knot.handle_right,
            handle_right: knot.handle_left,
            tilt: level - knot.tilt,
            ..*knot
        };
        let (kept, rest) = self.knots().split_at(usize::from(self.is_closed()));
        let knots = kept.iter().chain(rest.iter().rev()).map(turn).collect();
        Self::unmeasured(AuthoredCurve { knots, ..self.shape })
    }

    /// The knots, in local space. There is at least one.
    pub fn knots(&self) -> &[Knot] {
        &self.shape.knots
    }

    /// The knots, to edit. Every later query follows the edit.
    pub fn knots_mut(&mut self) -> &mut [Knot] {
        self.measured.take();
        Arc::make_mut(&mut self.shape.knots)
    }

    /// Replaces the knots, as when one is added or removed. The curve keeps its transform.
    pub fn set_knots(&mut self, knots: impl IntoIterator<Item = Knot>) {
        let AuthoredCurve { closed, resolution, transform, .. } = self.shape;
        let curve = Curve::new(knots.into_iter().collect(), closed, resolution);
        *self = curve.transformed(transform).cast();
    }

    /// Whether the last knot is joined to the first.
    pub fn is_closed(&self) -> bool {
        self.shape.closed
    }

    /// How many [`points`](Self::points) a segment has.
    pub fn resolution(&self) -> u32 {
        self.shape.resolution
    }

    /// The points that Blender evaluates, evenly spaced in each segment's parameter.
    ///
    /// An open curve ends with its last knot. A closed one does not repeat its first.
    pub fn points(&self) -> impl ExactSizeIterator<Item = V> {
        let (shape, steps) = (&self.shape, self.shape.resolution as usize);
        let count = shape.segment_count() * steps + usize::from(!shape.closes());
        (0..count).map(move |index| {
            let t = (index % steps) as f64 / steps as f64;
            theirs(shape.world(index / steps).position(t).as_vec3())
        })
    }

    /// A line that never strays more than `tolerance` from the curve, with few points on straights.
    ///
    /// That of a closed curve ends where it starts. A tolerance finer than `f32` can show is
    /// raised to that.
    pub fn polyline(&self, tolerance: f32) -> Vec<V> {
        let mut points = vec![self.shape.world(0).0[0].as_vec3()];
        for segment in 0..self.shape.segment_count() {
            let cubic = self.shape.world(segment);
            let finest = (cubic.0[0].length() + cubic.size()) * f64::from(f32::EPSILON);
            cubic.flatten(finest.max(tolerance.into()), &mut |point| points.push(point.as_vec3()));
        }
        points.into_iter().map(theirs).collect()
    }

    /// The tightest box round the centre line.
    pub fn bounds(&self) -> Bounds {
        let extremes = self.shape.world_segments().flat_map(|cubic| cubic.extremes());
        let grow = |[min, max]: [DVec3; 2], point| [min.min(point), max.max(point)];
        let [min, max] = extremes.fold([DVec3::INFINITY, DVec3::NEG_INFINITY], grow);
        Bounds { min: min.as_vec3(), max: max.as_vec3() }
    }

    /// The arc length, to a millimetre per kilometre or better.
    pub fn length(&self) -> f32 {
        self.ruler().length as f32
    }

    /// The Bézier parameter at a distance: 2.5 is halfway from knot 2 to knot 3.
    pub fn parameter_at(&self, distance: f32) -> f32 {
        let (segment, t) = self.ruler().segment(self.place(distance));
        (segment as f64 + t) as f32
    }

    /// The distance at a Bézier parameter: that of knot `n` is `distance_at(n as f32)`.
    pub fn distance_at(&self, parameter: f32) -> f32 {
        let end = self.shape.segment_count() as f64;
        self.ruler().at_parameter(confine(parameter.into(), end, self.is_closed())).distance as f32
    }

    /// The position, directions, curvature and width at a distance.
    pub fn frame(&self, distance: f32) -> Frame<V> {
        self.frame_at(self.place(distance)).cast()
    }

    /// The nearest place on the whole curve.
    ///
    /// Where a curve crosses itself that may be on the other road. To follow something that
    /// moves, use [`nearest_around`](Self::nearest_around) or a [`Progress`](super::Progress).
    pub fn nearest(&self, point: V) -> Nearest<V> {
        self.describe(self.search(ours(point)).place, point)
    }

    /// The nearest place that is within `reach` metres, along the curve, of `distance`.
    pub fn nearest_around(&self, point: V, distance: f32, reach: f32) -> Nearest<V> {
        let (ruler, wraps) = (self.ruler(), self.is_closed());
        let reach = confine(reach.into(), ruler.length, false);
        let window = Window { centre: self.place(distance), behind: reach, ahead: reach, wraps };
        self.describe(window.nearest(ruler, ours(point).as_dvec3()).0.place, point)
    }

    pub(super) fn ruler(&self) -> &Ruler {
        &self.measured().ruler
    }

    pub(super) fn search(&self, point: Vec3) -> Candidate {
        let Measured { ruler, tree, .. } = self.measured();
        tree.nearest(ruler, point.as_dvec3())
    }

    pub(super) fn frame_at(&self, place: CurvePoint) -> Frame {
        let Measured { ruler, banking, .. } = self.measured();
        let (segment, t) = ruler.segment(place);
        banking.frame(&self.shape, segment, t)
    }

    fn place(&self, distance: f32) -> CurvePoint {
        self.ruler().at_distance(distance.into(), self.is_closed())
    }

    fn describe(&self, place: CurvePoint, point: V) -> Nearest<V> {
        let frame = self.frame_at(place);
        let offset = ours(point) - frame.position;
        let (lateral, height) = (offset.dot(frame.right), offset.dot(frame.up));
        Nearest { distance: place.distance as f32, frame: frame.cast(), lateral, height }
    }

    fn measured(&self) -> &Measured {
        self.measured.get_or_init(|| {
            let ruler = Ruler::new(&self.shape);
            let (tree, banking) = (BoxTree::new(&ruler), Banking::new(&self.shape));
            Arc::new(Measured { ruler, tree, banking })
        })
    }
}

impl<V> PartialEq for Curve<V> {
    fn eq(&self, other: &Self) -> bool {
        self.shape == other.shape
    }
}

impl<V> Serialize for Curve<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.shape.serialize(serializer)
    }
}

impl<V> fmt::Debug for Curve<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let AuthoredCurve { closed, resolution, knots, transform } = &self.shape;
        f.debug_struct("Curve")
            .field("closed", closed)
            .field("resolution", resolution)
            .field("knots", knots)
            .field("transform", transform)
            .finish()
    }
}
