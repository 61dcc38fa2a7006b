//! Where avian believes a collider to be.
//!
//! avian follows translation, rotation and the size of the scale. So a shape is given to it with
//! whatever else the node's transform does already applied, which is a mirror or a shear.

use bevy::prelude::*;
use gltf_components::Node;
use gltf_components::glam::Affine3A;

use crate::transform::{to_matrix, to_transform};

/// A node's transform in the frame of a body, which has the body's place and rotation but no scale.
pub(super) fn in_body(node: Node<'_>, body: Node<'_>) -> Affine3A {
    let (mut transform, origin) = (node.world_transform(), body.world_transform());
    transform.translation -= origin.translation;
    let rotation = Transform::from_rotation(to_transform(origin).rotation.inverse());
    to_matrix(rotation) * transform
}

/// The scale that avian applies to a node's collider, and the part of its transform that it does not.
pub(super) fn split(node: Node<'_>, body: Node<'_>) -> (Vec3, Affine3A) {
    let local = |node: Node<'_>| to_transform(node.local_transform());
    let lineage = || [node].into_iter().chain(node.ancestors());
    let scale = lineage().skip_while(|&it| it != body).map(|it| local(it).scale).product();
    let below_body = Vec::from_iter(lineage().take_while(|&it| it != body).map(local));
    let believed =
        below_body.into_iter().rev().fold(Transform::from_scale(scale), |up, it| up * it);

    let believed = believed.with_scale(believed.scale.abs());
    let remainder = to_matrix(believed).inverse() * in_body(node, body);
    // Without rounding, every move would seem to change the shape.
    let round =
        |value: f32| if (value - value.round()).abs() < 1e-4 { value.round() + 0.0 } else { value };
    (believed.scale, Affine3A::from_cols_array(&remainder.to_cols_array().map(round)))
}
