//! The mathematics behind a curve. All of it is in `f64`: an `f32` sum over a few thousand pieces
//! would miss the promised millimetre per kilometre.

mod banking;
mod closest;
mod cubic;
mod ruler;
mod search;
mod shape;

pub(super) use banking::Banking;
pub(super) use ruler::{CurvePoint, Ruler, confine};
pub(super) use search::{BoxTree, Candidate, Window};
pub(super) use shape::AuthoredCurve;
