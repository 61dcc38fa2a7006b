//! Splits a transform into the rotation that an engine takes and the scale that it does not.

use glam::{Affine3A, Mat3, Mat3A, Quat, Vec3, Vec3A};

/// The rotation in a transform, even a mirrored, sheared or flattened one.
///
/// It keeps the direction of the Y axis, along which shapes stand, and leaves a mirror in X.
///
/// ```
/// use gltf_components::glam::{Affine3A, Quat, Vec3};
/// use gltf_components_std::physics::rotation_of;
///
/// let turn = Quat::from_rotation_z(0.5);
/// let mirrored = Affine3A::from_quat(turn) * Affine3A::from_scale(Vec3::new(-1.0, 2.0, 3.0));
/// assert!(rotation_of(mirrored).abs_diff_eq(turn, 1e-6));
/// ```
pub fn rotation_of(transform: Affine3A) -> Quat {
    let Mat3A { x_axis, y_axis, z_axis } = transform.matrix3;
    let y = y_axis.try_normalize().unwrap_or_else(|| z_axis.cross(x_axis).normalize_or(Vec3A::Y));
    let x = (y.cross(z_axis).try_normalize())
        .or_else(|| x_axis.reject_from_normalized(y).try_normalize())
        .unwrap_or_else(|| y.any_orthonormal_vector());
    Quat::from_mat3a(&Mat3A::from_cols(x, y, x.cross(y))).normalize()
}

/// What remains of a transform after `rotation`.
///
/// Its last bits are noise from the rotation. Rounding them away gives the turned copies of a mesh
/// equal vertices, so that an engine can share one shape between them.
pub(super) fn remainder(transform: Affine3A, rotation: Quat) -> Mat3 {
    let exact = Mat3::from_quat(rotation.inverse()) * Mat3::from(transform.matrix3);
    let rounded = |axis: Vec3| {
        let step = (axis.length().log2().round() - 19.0).exp2();
        if step.is_normal() { (axis / step).round() * step + 0.0 } else { axis }
    };
    Mat3::from_cols(rounded(exact.x_axis), rounded(exact.y_axis), rounded(exact.z_axis))
}

/// The length of each axis of a transform.
pub(super) fn lengths(transform: Affine3A) -> Vec3 {
    let Mat3A { x_axis, y_axis, z_axis } = transform.matrix3;
    Vec3::new(x_axis.length(), y_axis.length(), z_axis.length())
}

/// A distortion below a millimetre in a metre is taken for rounding.
const TOLERANCE: f32 = 1e-3;

pub(super) fn is_sheared(transform: Affine3A) -> bool {
    let Mat3A { x_axis: x, y_axis: y, z_axis: z } = transform.matrix3;
    [(x, y), (y, z), (z, x)].into_iter().any(|(a, b)| {
        a.dot(b).powi(2) > TOLERANCE * TOLERANCE * a.length_squared() * b.length_squared()
    })
}

pub(super) fn differ(a: f32, b: f32) -> bool {
    (a - b).abs() > TOLERANCE * a.max(b)
}
