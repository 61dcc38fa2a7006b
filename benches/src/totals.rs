//! The sums by which a sample shows that it loaded the whole level.

use serde::{Deserialize, Serialize};

/// What a level holds, as `make_level.py` prints it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub(crate) nodes: usize,
    pub(crate) bodies: usize,
    pub(crate) sounds: usize,
    pub(crate) splines: usize,
    pub(crate) spline_points: usize,
    pub(crate) total_mass: f64,
}

impl Totals {
    pub(crate) fn new(
        nodes: usize,
        masses: impl Iterator<Item = f32>,
        sounds: usize,
        knots: impl Iterator<Item = usize>,
    ) -> Self {
        let (bodies, total_mass) =
            masses.fold((0, 0.0), |(count, sum), mass| (count + 1, sum + f64::from(mass)));
        let (splines, spline_points) =
            knots.fold((0, 0), |(count, sum), knots| (count + 1, sum + knots));
        Self { nodes, bodies, sounds, splines, spline_points, total_mass }
    }

    pub(crate) fn agree(&self, other: &Self) -> bool {
        let counts = |t: &Self| [t.nodes, t.bodies, t.sounds, t.splines, t.spline_points];
        counts(self) == counts(other)
            && (self.total_mass - other.total_mass).abs() <= 1e-9 * self.total_mass
    }
}
