use glam::Vec3;
use serde::Serialize;

/// A control point of a [`Curve`](super::Curve), in the curve's local space.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Knot {
    /// The point that the curve passes through.
    pub position: Vec3,
    /// The handle on the arriving side, as an offset from `position`.
    pub handle_left: Vec3,
    /// The handle on the leaving side, as an offset from `position`.
    pub handle_right: Vec3,
    /// Banking in radians. A positive tilt lowers the right side.
    pub tilt: f32,
    /// Half the width of the road.
    pub radius: f32,
}

impl Knot {
    /// A knot with Blender's defaults: no tilt, and a radius of 1.
    pub const fn new(position: Vec3, handle_left: Vec3, handle_right: Vec3) -> Self {
        Self { position, handle_left, handle_right, tilt: 0.0, radius: 1.0 }
    }

    /// Sets the tilt, in radians.
    #[must_use]
    pub const fn with_tilt(self, tilt: f32) -> Self {
        Self { tilt, ..self }
    }

    /// Sets the radius.
    #[must_use]
    pub const fn with_radius(self, radius: f32) -> Self {
        Self { radius, ..self }
    }
}
