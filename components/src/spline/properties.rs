//! The flat arrays in a file, checked against each other and cut into curves.

use std::sync::Arc;

use glam::Vec3;
use gltf_components::{Context, Problem, Property};
use serde::{Deserialize, Serialize};

use super::curve::DEFAULT_RESOLUTION;
use super::{Curve, Knot};

const POINT: &str = "bezier_curve_point";
const KNOT_COUNT: &str = "bezier_curve_knot_count";
const EXPORT_AGAIN: &str = "export the curve again with the add-on, which writes all its arrays";

#[derive(Property, Serialize, Deserialize)]
pub(super) struct SplineProperties {
    /// The x, y and z of each knot, local to the object and with Y up.
    #[serde(rename = "bezier_curve_point")]
    points: Vec<f32>,
    /// The x, y and z of each left handle, as an offset from its knot.
    #[serde(rename = "bezier_curve_handle_left", default)]
    left_handles: Vec<f32>,
    /// The x, y and z of each right handle, as an offset from its knot.
    #[serde(rename = "bezier_curve_handle_right", default)]
    right_handles: Vec<f32>,
    /// How many knots each curve has. Left empty, there is one curve.
    #[serde(rename = "bezier_curve_knot_count", default)]
    #[extras(min = 1)]
    knot_counts: Vec<u32>,
    /// Whether each curve is closed. Left empty, all are open.
    #[serde(rename = "bezier_curve_cyclic", default)]
    cyclic: Vec<bool>,
    /// How many points a segment of each curve has. Left empty, 12.
    #[serde(rename = "bezier_curve_resolution", default)]
    #[extras(min = 1, max = 1024)]
    resolutions: Vec<u32>,
    /// The banking at each knot. Left empty, none.
    #[serde(rename = "bezier_curve_tilt", default)]
    #[extras(unit = "rad")]
    tilts: Vec<f32>,
    /// Half the width of the road at each knot. Left empty, 1.
    #[serde(rename = "bezier_curve_radius", default)]
    #[extras(min = 0.0)]
    radii: Vec<f32>,
}

impl SplineProperties {
    /// The curves, unless there are none or the arrays do not match.
    pub(super) fn curves(&self, cx: &mut Context<'_>) -> Result<Option<Arc<[Curve]>>, Problem> {
        self.check_triples()?;
        let problems = self.mismatches().map(|problem| cx.report(problem)).count();
        if problems > 0 || self.points.is_empty() {
            return Ok(None);
        }
        self.check_point_count(cx.limits().sampled_points)?;

        let mut next_knot = 0;
        let curves = (0..self.curve_count()).map(|curve| {
            let (knot_count, closed, resolution) = self.settings(curve);
            let knots = next_knot..next_knot + knot_count;
            next_knot = knots.end;
            Curve::new(knots.map(|knot| self.knot(knot)).collect(), closed, resolution)
        });
        Ok(Some(curves.collect()))
    }

    fn knot_count(&self) -> usize {
        self.points.len() / 3
    }

    fn curve_count(&self) -> usize {
        self.knot_counts.len().max(1)
    }

    /// A curve's number of knots, whether it is closed, and its resolution.
    fn settings(&self, curve: usize) -> (usize, bool, u32) {
        (
            self.knot_counts.get(curve).map_or(self.knot_count(), |&count| count as usize),
            self.cyclic.get(curve).copied().unwrap_or(false),
            self.resolutions.get(curve).copied().unwrap_or(DEFAULT_RESOLUTION),
        )
    }

    fn knot(&self, index: usize) -> Knot {
        let triple = |array: &[f32]| Vec3::from_slice(&array[3 * index..]);
        let knot = Knot::new(
            triple(&self.points),
            triple(&self.left_handles),
            triple(&self.right_handles),
        );
        knot.with_tilt(self.tilts.get(index).copied().unwrap_or(knot.tilt))
            .with_radius(self.radii.get(index).copied().unwrap_or(knot.radius))
    }

    /// This comes first, as every other array is measured against the points.
    fn check_triples(&self) -> Result<(), Problem> {
        match self.points.len() {
            length if length.is_multiple_of(3) => Ok(()),
            length => {
                Err(ragged(POINT, format!("a length of {length} is not three for each knot")))
            }
        }
    }

    fn mismatches(&self) -> impl Iterator<Item = Problem> {
        let (knots, curves) = (self.knot_count(), self.curve_count());
        let required = [
            ("bezier_curve_handle_left", self.left_handles.len(), 3 * knots, "three for each knot"),
            (
                "bezier_curve_handle_right",
                self.right_handles.len(),
                3 * knots,
                "three for each knot",
            ),
        ];
        let optional = [
            ("bezier_curve_tilt", self.tilts.len(), knots, "one for each knot"),
            ("bezier_curve_radius", self.radii.len(), knots, "one for each knot"),
            ("bezier_curve_cyclic", self.cyclic.len(), curves, "one for each curve"),
            ("bezier_curve_resolution", self.resolutions.len(), curves, "one for each curve"),
        ];
        let arrays = required.into_iter().chain(optional.into_iter().filter(|array| array.1 > 0));
        let lengths =
            arrays.filter(|array| array.1 != array.2).map(|(key, found, needed, rule)| {
                let found = if found == 0 {
                    "is missing or empty"
                } else {
                    &format!("has a length of {found}")
                };
                ragged(key, format!("the list {found}, but needs a length of {needed}: {rule}"))
            });

        let counted: u64 = self.knot_counts.iter().copied().map(u64::from).sum();
        let miscounted = (counted > 0 && counted != knots as u64).then(|| {
            ragged(KNOT_COUNT, format!("the counts add up to {counted}, but `{POINT}` has {knots}"))
        });
        lengths.chain(miscounted)
    }

    fn check_point_count(&self, limit: usize) -> Result<(), Problem> {
        let counts = (0..self.curve_count()).map(|curve| {
            let (knots, closed, resolution) = self.settings(curve);
            let closes = closed && knots > 1;
            (knots as u64 - u64::from(!closes)) * u64::from(resolution) + u64::from(!closes)
        });
        let count: u64 = counts.sum();
        if count <= limit as u64 {
            return Ok(());
        }
        let message = format!("the curves have {count} points, which is over the limit of {limit}");
        Err(Problem::error("limit-exceeded", message).key(POINT).help(
            "lower their resolution or, if that is intended, raise the `sampled_points` limit",
        ))
    }
}

fn ragged(key: &str, message: String) -> Problem {
    Problem::error("ragged-curve", message).key(key).help(EXPORT_AGAIN)
}
