use glam::{DAffine3, DVec3};

/// Five-point Gauss-Legendre quadrature on `0..1`, as (node, weight).
const QUADRATURE: [(f64, f64); 5] = [
    (0.046_910_077_030_668, 0.118_463_442_528_094_5),
    (0.230_765_344_947_158_5, 0.239_314_335_249_683_2),
    (0.5, 0.284_444_444_444_444_4),
    (0.769_234_655_052_841_5, 0.239_314_335_249_683_2),
    (0.953_089_922_969_332, 0.118_463_442_528_094_5),
];

/// Below this share of a cubic's size, the direction of its velocity is mostly rounding error.
const STANDSTILL: f64 = 1e-6;

/// One cubic Bézier, by its control points, over the parameter `t` in `0..=1`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cubic(pub(crate) [DVec3; 4]);

impl Cubic {
    pub(crate) fn transformed(&self, transform: &DAffine3) -> Self {
        Self(self.0.map(|point| transform.transform_point3(point)))
    }

    /// The three sides of the control polygon.
    pub(crate) fn legs(&self) -> [DVec3; 3] {
        let [a, b, c, d] = self.0;
        [b - a, c - b, d - c]
    }

    pub(crate) fn chord(&self) -> DVec3 {
        self.0[3] - self.0[0]
    }

    /// The length of the control polygon, which the arc never exceeds.
    pub(crate) fn size(&self) -> f64 {
        self.legs().iter().map(|leg| leg.length()).sum()
    }

    pub(crate) fn position(&self, t: f64) -> DVec3 {
        let ([a, b, c, d], s) = (self.0, 1.0 - t);
        a * (s * s * s) + b * (3.0 * s * s * t) + c * (3.0 * s * t * t) + d * (t * t * t)
    }

    pub(crate) fn velocity(&self, t: f64) -> DVec3 {
        let ([a, b, c], s) = (self.legs(), 1.0 - t);
        a * (3.0 * s * s) + b * (6.0 * s * t) + c * (3.0 * t * t)
    }

    pub(crate) fn acceleration(&self, t: f64) -> DVec3 {
        let [a, b, c] = self.legs();
        (b - a).lerp(c - b, t) * 6.0
    }

    /// The velocity, unless the curve stands still here: at a zero handle or a cusp.
    pub(crate) fn moving_velocity(&self, t: f64) -> Option<DVec3> {
        Some(self.velocity(t)).filter(|velocity| velocity.length() > STANDSTILL * self.size())
    }

    /// The unit tangent, or its limit where the curve stands still. A point has none.
    pub(crate) fn tangent(&self, t: f64) -> Option<DVec3> {
        let limit = || self.acceleration(t) * if t > 0.5 { -1.0 } else { 1.0 };
        let direction = self.moving_velocity(t).unwrap_or_else(limit);
        direction.try_normalize().or_else(|| self.chord().try_normalize())
    }

    /// The parts before and after `t`.
    pub(crate) fn split(&self, t: f64) -> [Self; 2] {
        // Unlike `lerp`, this keeps equal points equal, so a zero handle stays exactly zero.
        let mix = |from: DVec3, to: DVec3| from + (to - from) * t;
        let [a, b, c, d] = self.0;
        let (ab, bc, cd) = (mix(a, b), mix(b, c), mix(c, d));
        let (abc, bcd) = (mix(ab, bc), mix(bc, cd));
        let cut = mix(abc, bcd);
        [Self([a, ab, abc, cut]), Self([cut, bcd, cd, d])]
    }

    /// The arc length from the start to `t`. Accurate only on a cubic that bends little.
    pub(crate) fn length_to(&self, t: f64) -> f64 {
        let term = |&(node, weight): &(f64, f64)| weight * self.velocity(node * t).length();
        t * QUADRATURE.iter().map(term).sum::<f64>()
    }

    /// The squared distance from `point` to the line segment between the ends.
    pub(crate) fn chord_gap_squared(&self, point: DVec3) -> f64 {
        let (chord, offset) = (self.chord(), point - self.0[0]);
        let share = offset.dot(chord) / chord.length_squared().max(f64::MIN_POSITIVE);
        offset.distance_squared(chord * share.clamp(0.0, 1.0))
    }

    /// A bound on how far the curve strays from its chord.
    pub(crate) fn bulge(&self) -> f64 {
        // The inner control points never weigh more than three quarters together.
        0.75 * self.chord_gap_squared(self.0[1]).max(self.chord_gap_squared(self.0[2])).sqrt()
    }

    /// The ends, and every point where a coordinate turns round.
    pub(crate) fn extremes(self) -> impl Iterator<Item = DVec3> {
        let [first, middle, last] = self.legs();
        let turns = (0..3).flat_map(move |axis| {
            let a = first[axis] - 2.0 * middle[axis] + last[axis];
            let (half_b, c) = (middle[axis] - first[axis], first[axis]);
            // This form of the quadratic formula holds when `a` is zero. Missing roots are NaN.
            let q = -(half_b + (half_b * half_b - a * c).sqrt().copysign(half_b));
            [q / a, c / q]
        });
        turns.filter(|t| (0.0..1.0).contains(t)).chain([0.0, 1.0]).map(move |t| self.position(t))
    }

    /// Appends the far end of each chord of a polyline that stays within `tolerance`.
    pub(crate) fn flatten(&self, tolerance: f64, emit: &mut impl FnMut(DVec3)) {
        if self.bulge() > tolerance {
            self.split(0.5).iter().for_each(|half| half.flatten(tolerance, emit));
        } else {
            emit(self.0[3]);
        }
    }
}

/// The `t` in `0..1` where `function`, which gives a value and its slope, rises through zero.
///
/// Newton's method, which bisects whenever a step would leave the bracket.
pub(crate) fn rising_root(guess: f64, function: impl Fn(f64) -> (f64, f64)) -> f64 {
    // Convergence is quadratic, so a step this small leaves an error far smaller.
    const SETTLED: f64 = 1e-7;
    // Twice what bisection alone would need.
    const MOST_STEPS: usize = 48;

    let (mut low, mut high) = (0.0, 1.0);
    let mut t = if low < guess && guess < high { guess } else { 0.5 };
    for _ in 0..MOST_STEPS {
        let (value, slope) = function(t);
        *(if value < 0.0 { &mut low } else { &mut high }) = t;
        let newton = t - value / slope;
        let next = if (low..=high).contains(&newton) { newton } else { low.midpoint(high) };
        if (next - t).abs() < SETTLED {
            return next;
        }
        t = next;
    }
    t
}
