use std::sync::Arc;

use gltf_components::{Build, Context, Problem, extras_component};
use serde::Serialize;

use super::properties::SplineProperties;
use super::{Affine, Curve};

/// The Bézier curves of a curve object, such as a racing line or a camera's path.
///
/// They are local to the object. Blender's exporter drops curves, so the add-on writes them here.
#[extras_component(
    key = "bezier_curve_point", siblings, build = SplineProperties,
    icon = "CURVE_BEZCURVE", color = "#b3f0ff",
)]
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Spline {
    curves: Arc<[Curve]>,
}

impl Build<SplineProperties> for Spline {
    fn build(arrays: SplineProperties, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        Ok(arrays.curves(cx)?.map(|curves| Self { curves }))
    }
}

impl Spline {
    /// The curves, in the node's local space. There is at least one.
    pub fn curves(&self) -> &[Curve] {
        &self.curves
    }

    /// The curves, to edit. Clones of this component keep the old ones.
    pub fn curves_mut(&mut self) -> &mut [Curve] {
        Arc::make_mut(&mut self.curves)
    }

    /// The curves moved by a transform. Pass the node's world transform for world space.
    ///
    /// They take and give the vectors of the same glam as `transform`, such as Bevy's.
    pub fn transformed<A: Affine>(
        &self,
        transform: A,
    ) -> impl ExactSizeIterator<Item = Curve<A::Vector>> {
        self.curves.iter().map(move |curve| curve.transformed(transform))
    }
}
