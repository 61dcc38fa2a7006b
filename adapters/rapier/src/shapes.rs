//! Turns geometry into rapier's shapes.

use glam::{Affine3A, Vec3};
use gltf_components_physics::{Engine, SmoothMesh, SourceTriangles, robust_hull};
use rapier3d::parry::{transformation::try_convex_hull, utils::obb};
use rapier3d::prelude::{SharedShape, TriMesh, TriMeshFlags};

pub(crate) struct Rapier;

impl Engine for Rapier {
    type Shape = SharedShape;

    fn cuboid(Vec3 { x, y, z }: Vec3) -> SharedShape {
        SharedShape::cuboid(x, y, z)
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
        let (pose, bounds) = obb(points);
        let frame = Affine3A::from_rotation_translation(pose.rotation, pose.translation);
        let (corners, faces) =
            robust_hull(points, frame, bounds.half_extents, |it| try_convex_hull(it).ok())?;
        SharedShape::convex_mesh(corners, &faces)
    }

    fn mesh(mesh: SmoothMesh) -> Option<(SharedShape, SourceTriangles)> {
        let shape = SharedShape::new(trimesh_without_merging(&mesh.points, mesh.faces)?);
        Some((shape, mesh.source_triangles.into()))
    }

    fn is_finite(shape: &SharedShape) -> bool {
        shape.compute_local_aabb().volume().is_finite()
    }
}

/// Makes a mesh with `FIX_INTERNAL_EDGES_TWO_SIDED`. The one-sided flag would let bodies through
/// any face whose normal the artist left flipped.
///
/// Setting the flag also merges vertices that are in the same place, which would undo
/// [`SmoothMesh`]. So while it is set, each vertex stands at a place that encodes its index.
fn trimesh_without_merging(points: &[Vec3], faces: Vec<[u32; 3]>) -> Option<TriMesh> {
    let mut mesh = TriMesh::new(points.to_vec(), faces).ok()?;
    let index_as_position =
        |index: usize| Vec3::new((index >> 16) as f32, (index & 0xFFFF) as f32, 0.0);
    mesh.set_vertices(&Vec::from_iter((0..points.len()).map(index_as_position)));
    mesh.set_flags(TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED).ok()?;
    mesh.update_vertices(|vertices| {
        vertices.iter_mut().for_each(|at| *at = points[(at.x as usize) << 16 | at.y as usize]);
    });
    Some(mesh)
}

#[cfg(test)]
mod tests {
    use glam::Quat;

    use super::*;

    #[test]
    fn points_on_the_flat_sides_of_a_hull_add_no_volume() {
        for turn in (0..100_u8).map(f32::from) {
            let turn = Quat::from_scaled_axis(Vec3::new(turn, 0.7 * turn, 1.0));
            let grid = (0..125_u8).map(|n| Vec3::from([n % 5, n / 5 % 5, n / 25].map(f32::from)));
            let cube = Rapier::hull(&Vec::from_iter(grid.map(|point| turn * point))).unwrap();
            assert!((cube.mass_properties(1.0).mass() - 64.0).abs() < 0.01);
        }
    }
}
