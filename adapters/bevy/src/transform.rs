//! Between the library's matrices and Bevy's `Transform`.
//!
//! The values go through arrays, because Bevy has another version of glam.

use bevy::prelude::*;
use gltf_components::glam::Affine3A;

/// Splits a node's matrix into translation, rotation and scale. Unlike `Transform::from_matrix`, it
/// gives a valid rotation to an object whose scale is zero along an axis.
pub fn to_transform(matrix: Affine3A) -> Transform {
    let [x, y, z, translation] = matrix.to_cols_array_2d().map(Vec3::from);
    let handedness = if x.cross(y).dot(z) < 0.0 { -1.0 } else { 1.0 };
    let scale = Vec3::new(handedness * x.length(), y.length(), z.length());

    // An axis of zero length has no direction, so it is made up from the axes that have one.
    let axes = [handedness * x, y, z].map(Vec3::try_normalize);
    let first = axes.iter().position(Option::is_some).unwrap_or(0);
    let [u, v, w] = [0, 1, 2].map(|step| axes[(first + step) % 3]);
    let u = u.unwrap_or(Vec3::X);
    let v = v.or(w.map(|w| w.cross(u))).unwrap_or_else(|| u.any_orthonormal_vector());
    let mut axes = [u, v, u.cross(v)];
    axes.rotate_right(first);
    let rotation = Quat::from_mat3(&Mat3::from_cols(axes[0], axes[1], axes[2])).normalize();
    Transform { translation, rotation, scale }
}

pub(crate) fn to_matrix(transform: Transform) -> Affine3A {
    Affine3A::from_cols_array(&transform.compute_affine().to_cols_array())
}

/// An entity's transform in the world. `GlobalTransform` has it only once Bevy has propagated it.
pub(crate) fn world_matrix(world: &World, entity: Entity) -> Affine3A {
    let lineage =
        std::iter::successors(Some(entity), |&below| world.get(below).map(ChildOf::parent));
    let matrices = lineage.filter_map(|entity| world.get(entity).copied().map(to_matrix));
    matrices.fold(Affine3A::IDENTITY, |below, above| above * below)
}

#[cfg(test)]
mod tests {
    use gltf_components::glam;

    use super::*;

    #[test]
    fn flat_and_mirrored_transforms_survive() {
        let rotation = glam::Quat::from_euler(glam::EulerRot::XYZ, 0.3, -1.1, 2.0);
        for combination in 0..27 {
            let scale = [1, 3, 9].map(|digit| [2.0, 0.0, -0.5][combination / digit % 3]);
            let authored =
                Affine3A::from_scale_rotation_translation(scale.into(), rotation, glam::Vec3::X);
            let transform = to_transform(authored);
            assert!(transform.rotation.is_normalized(), "{scale:?}");
            assert!(to_matrix(transform).abs_diff_eq(authored, 1e-5), "{scale:?}");
        }
    }
}
