use glam::{Mat3, Quat, Vec3};

/// A cross-section of a curve: where it is, which way it faces, and how it bends.
///
/// The three directions are unit vectors at right angles, and `right` is `forward × up`, under a
/// mirroring transform too.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// The point on the curve.
    pub position: Vec3,
    /// The direction in which distance grows.
    pub forward: Vec3,
    /// The normal of the banked road.
    pub up: Vec3,
    /// Across the road, to the right of someone who faces `forward`.
    pub right: Vec3,
    /// One over the radius of the turn in the plane of the road. Positive turns right.
    pub curvature: f32,
    /// The width of the road: twice Blender's radius, scaled by the transform.
    pub width: f32,
}

impl Frame {
    /// The point `lateral` metres to the right of the centre line. Negative is to the left.
    pub fn offset(&self, lateral: f32) -> Vec3 {
        self.position + self.right * lateral
    }

    /// The rotation that takes -Z to `forward`, +Y to `up` and +X to `right`.
    pub fn rotation(&self) -> Quat {
        Quat::from_mat3(&Mat3::from_cols(self.right, self.up, -self.forward))
    }
}

/// Where a point lies in relation to the nearest place on a curve.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Nearest {
    /// How far along the curve that place is.
    pub distance: f32,
    /// The curve at that place.
    pub frame: Frame,
    /// How far the point is to the right of it. Negative is to the left.
    pub lateral: f32,
    /// How far the point is above the banked road.
    pub height: f32,
}
