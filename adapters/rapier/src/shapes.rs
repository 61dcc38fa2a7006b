//! Turns geometry into rapier's shapes.

use std::collections::HashMap;

use glam::Vec3;
use gltf_components_std::physics::Geometry;
use rapier3d::parry::{transformation::try_convex_hull, utils::obb};
use rapier3d::prelude::{SharedShape, TriMeshFlags};

/// The hulls and meshes made so far, so that equal ones share their memory and their search tree.
#[derive(Default)]
pub(crate) struct Shapes(HashMap<Content, SharedShape>);

#[derive(PartialEq, Eq, Hash)]
struct Content {
    vertices: Vec<[u32; 3]>,
    triangles: Vec<[u32; 3]>,
}

impl Shapes {
    /// Gives `None` for geometry that rapier cannot use, such as one that overflowed.
    pub(crate) fn convert(&mut self, geometry: Geometry) -> Option<SharedShape> {
        let shape = match geometry {
            Geometry::Box { half_extents: Vec3 { x, y, z } } => SharedShape::cuboid(x, y, z),
            Geometry::Sphere { radius } | Geometry::Capsule { radius, half_height: 0.0 } => {
                SharedShape::ball(radius)
            }
            Geometry::Capsule { radius, half_height } => {
                SharedShape::capsule_y(half_height, radius)
            }
            Geometry::Cylinder { radius, half_height } => {
                SharedShape::cylinder(half_height, radius)
            }
            Geometry::Hull { points } => {
                self.shared(points, Vec::new(), |points, _| hull(points))?
            }
            Geometry::Mesh { vertices, triangles } => self.shared(vertices, triangles, mesh)?,
        };
        shape.compute_local_aabb().volume().is_finite().then_some(shape)
    }

    fn shared(
        &mut self,
        vertices: Vec<Vec3>,
        triangles: Vec<[u32; 3]>,
        make: impl FnOnce(Vec<Vec3>, &[[u32; 3]]) -> Option<SharedShape>,
    ) -> Option<SharedShape> {
        if !vertices.iter().all(|vertex| vertex.length_squared().is_finite()) {
            return None;
        }
        let bits = vertices.iter().map(|vertex| vertex.to_array().map(f32::to_bits)).collect();
        let content = Content { vertices: bits, triangles };
        if let Some(shape) = self.0.get(&content) {
            return Some(shape.clone());
        }
        let shape = make(vertices, &content.triangles)?;
        self.0.insert(content, shape.clone());
        Some(shape)
    }
}

/// Without the flag, a sliding body trips on the edges between level triangles. Its one-sided form
/// lets bodies through any face whose normal the artist left flipped.
fn mesh(vertices: Vec<Vec3>, triangles: &[[u32; 3]]) -> Option<SharedShape> {
    let flags = TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED;
    SharedShape::trimesh_with_flags(vertices, triangles.to_vec(), flags).ok()
}

/// parry takes a wide, thin cloud of points for a flat one. So the hull is found with the cloud
/// stretched to fill a cube, which changes nothing about which points are its corners.
fn hull(mut points: Vec<Vec3>) -> Option<SharedShape> {
    let (frame, bounds) = obb(&points);
    for point in &mut points {
        *point = frame.inverse_transform_point(*point) / bounds.half_extents;
    }
    let (mut corners, faces) = try_convex_hull(&points).ok()?;
    for corner in &mut corners {
        *corner = frame.transform_point(*corner * bounds.half_extents);
    }
    SharedShape::convex_mesh(corners, &faces)
}
