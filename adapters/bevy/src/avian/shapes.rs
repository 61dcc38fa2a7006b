//! Turns a shape into an avian collider.

use std::collections::HashSet;

use avian3d::parry::shape::{SharedShape, TriMeshFlags};
use avian3d::parry::{transformation::try_convex_hull, utils::obb};
use avian3d::prelude::*;
use gltf_components::glam::{Affine3A, Quat, Vec3};
use gltf_components_physics::{Engine, ShapeCache, SmoothMesh, SourceTriangles, robust_hull};
use gltf_components_std::physics::{Geometry, Shape};

/// Converts a vector to Bevy's version of glam.
pub(super) fn to_bevy(vector: Vec3) -> bevy::math::Vec3 {
    vector.to_array().into()
}

fn all_to_bevy(points: &[Vec3]) -> Vec<bevy::math::Vec3> {
    points.iter().copied().map(to_bevy).collect()
}

/// Returns a collider with the shape's pose in it, or `None` if avian cannot make one.
pub(super) fn collider(
    shape: Shape,
    cache: &mut ShapeCache<Avian>,
) -> Option<(Collider, Option<SourceTriangles>)> {
    let geometry = match shape.geometry {
        Geometry::Mesh { ref triangles, .. } => {
            Geometry::Mesh { vertices: shape.points(), triangles: triangles.clone() }
        }
        Geometry::Hull { .. } => Geometry::Hull { points: shape.points() },
        primitive => {
            let (primitive, _) =
                cache.convert(primitive).filter(|_| shape.translation.is_finite())?;
            let is_centred = shape.translation == Vec3::ZERO && shape.rotation == Quat::IDENTITY;
            let rotation = bevy::math::Quat::from_array(shape.rotation.to_array());
            let placed = |it| Collider::compound(vec![(to_bevy(shape.translation), rotation, it)]);
            let primitive = Collider::from(primitive);
            return Some((if is_centred { primitive } else { placed(primitive) }, None));
        }
    };
    cache.convert(geometry).map(|(shape, sources)| (shape.into(), sources))
}

pub(super) struct Avian;

impl Engine for Avian {
    type Shape = SharedShape;

    fn cuboid(half_extents: Vec3) -> SharedShape {
        SharedShape::cuboid(half_extents.x, half_extents.y, half_extents.z)
    }

    fn ball(radius: f32) -> SharedShape {
        SharedShape::ball(radius)
    }

    fn capsule(half_height: f32, radius: f32) -> SharedShape {
        SharedShape::capsule_y(half_height, radius)
    }

    fn cylinder(half_height: f32, radius: f32) -> SharedShape {
        SharedShape::cylinder(half_height, radius)
    }

    fn hull(points: &[Vec3]) -> Option<SharedShape> {
        let (pose, bounds) = obb(&all_to_bevy(points));
        let rotation = Quat::from_array(pose.rotation.to_array());
        let frame =
            Affine3A::from_rotation_translation(rotation, pose.translation.to_array().into());
        let find = |points: &[Vec3]| {
            let (corners, faces) = try_convex_hull(&all_to_bevy(points)).ok()?;
            Some((corners.iter().map(|corner| corner.to_array().into()).collect(), faces))
        };
        let (corners, faces) =
            robust_hull(points, frame, bounds.half_extents.to_array().into(), find)?;
        SharedShape::convex_mesh(all_to_bevy(&corners), &faces)
    }

    /// This parry smooths edges only on the front of a face and lets bodies through its back, so
    /// each face gets a twin that looks the other way.
    fn mesh(mesh: SmoothMesh) -> Option<(SharedShape, SourceTriangles)> {
        let count = u32::try_from(mesh.points.len()).ok()?;
        let twins = mesh.faces.iter().map(|&[a, b, c]| [a, c, b].map(|corner| corner + count));
        let faces = Vec::from_iter(mesh.faces.iter().copied().chain(twins));
        let mut points = all_to_bevy(&mesh.points).repeat(2);

        // parry merges equal vertices, so each steps aside by the least that a float can.
        let (mut used, mut taken) = (HashSet::new(), HashSet::new());
        for &corner in faces.as_flattened().iter().filter(|&&corner| used.insert(corner)) {
            let point = &mut points[corner as usize];
            while !taken.insert((*point + 0.0).to_array().map(f32::to_bits)) {
                point.x = point.x.next_up();
            }
        }
        let shape =
            SharedShape::trimesh_with_flags(points, faces, TriMeshFlags::FIX_INTERNAL_EDGES);
        Some((shape.ok()?, mesh.source_triangles.repeat(2).into()))
    }

    fn is_finite(shape: &SharedShape) -> bool {
        shape.compute_local_aabb().volume().is_finite()
    }
}
