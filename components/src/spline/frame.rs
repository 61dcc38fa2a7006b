use glam::{Mat3, Quat, Vec3};

use super::Vector;
use super::vector::{ours, theirs};

/// A cross-section of a curve: where it is, which way it faces, and how it bends.
///
/// The three directions are unit vectors at right angles, and `right` is `forward × up`, under a
/// mirroring transform too.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame<V = Vec3> {
    /// The point on the curve.
    pub position: V,
    /// The direction in which distance grows.
    pub forward: V,
    /// The normal of the banked road.
    pub up: V,
    /// Across the road, to the right of someone who faces `forward`.
    pub right: V,
    /// One over the radius of the turn in the plane of the road. Positive turns right.
    pub curvature: f32,
    /// The width of the road: twice Blender's radius, scaled by the transform.
    pub width: f32,
}

impl<V: Vector> Frame<V> {
    /// The point `lateral` metres to the right of the centre line. Negative is to the left.
    pub fn offset(&self, lateral: f32) -> V {
        theirs(ours(self.position) + ours(self.right) * lateral)
    }

    /// The rotation that takes -Z to `forward`, +Y to `up` and +X to `right`.
    pub fn rotation(&self) -> V::Quat {
        let axes = Mat3::from_cols(ours(self.right), ours(self.up), -ours(self.forward));
        V::quat(Quat::from_mat3(&axes).to_array())
    }

    pub(super) fn cast<W: Vector>(self) -> Frame<W> {
        let Self { position, forward, up, right, curvature, width } = self;
        let [position, forward, up, right] = [position, forward, up, right].map(ours).map(theirs);
        Frame { position, forward, up, right, curvature, width }
    }
}

/// Where a point lies in relation to the nearest place on a curve.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Nearest<V = Vec3> {
    /// How far along the curve that place is.
    pub distance: f32,
    /// The curve at that place.
    pub frame: Frame<V>,
    /// How far the point is to the right of it. Negative is to the left.
    pub lateral: f32,
    /// How far the point is above the banked road.
    pub height: f32,
}
