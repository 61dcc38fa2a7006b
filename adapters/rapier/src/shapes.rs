//! Turns geometry into rapier's shapes.

use std::collections::HashMap;

use glam::Vec3;
use gltf_components_std::physics::Geometry;
use rapier3d::parry::{transformation::try_convex_hull, utils::obb};
use rapier3d::prelude::SharedShape;

use crate::mesh::{self, SourceTriangles};

/// A shape and, for a triangle mesh, where its triangles came from.
pub(crate) type ConvertedShape = (SharedShape, Option<SourceTriangles>);

/// The hulls and meshes made so far, so that equal ones share their memory and their search tree.
#[derive(Default)]
pub(crate) struct ShapeCache(HashMap<ShapeKey, ConvertedShape>);

/// A hull or a mesh, with its coordinates as bits so that they can be hashed.
#[derive(PartialEq, Eq, Hash)]
struct ShapeKey {
    vertices: Vec<[u32; 3]>,
    triangles: Vec<[u32; 3]>,
}

impl ShapeCache {
    /// Gives `None` for geometry that rapier cannot use, such as one that overflowed.
    pub(crate) fn convert(&mut self, geometry: Geometry) -> Option<ConvertedShape> {
        let primitive = match geometry {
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
            Geometry::Hull { points } => return self.cached(points, Vec::new()),
            Geometry::Mesh { vertices, triangles } => return self.cached(vertices, triangles),
        };
        if_finite((primitive, None))
    }

    /// Returns a triangle mesh, or a convex hull if `triangles` is empty.
    fn cached(&mut self, vertices: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Option<ConvertedShape> {
        if !vertices.iter().all(|vertex| vertex.length_squared().is_finite()) {
            return None;
        }
        let bits = vertices.iter().map(|vertex| vertex.to_array().map(f32::to_bits)).collect();
        let key = ShapeKey { vertices: bits, triangles };
        if let Some(known) = self.0.get(&key) {
            return Some(known.clone());
        }
        let made = if_finite(if key.triangles.is_empty() {
            (hull(vertices)?, None)
        } else {
            let (shape, source_triangles) = mesh::smooth_trimesh(&vertices, &key.triangles)?;
            (shape, Some(source_triangles))
        })?;
        self.0.insert(key, made.clone());
        Some(made)
    }
}

fn if_finite(converted: ConvertedShape) -> Option<ConvertedShape> {
    converted.0.compute_local_aabb().volume().is_finite().then_some(converted)
}

/// parry takes a wide, thin cloud of points for a flat one. So the hull is found with the cloud
/// stretched to fill a cube, which changes nothing about which points are its corners.
fn hull(mut points: Vec<Vec3>) -> Option<SharedShape> {
    /// Points in the middle of a flat side make parry overlap faces. Pushing the outer points out by
    /// this share more leaves those inside.
    const SPREAD: f32 = 1e-4;

    let (frame, bounds) = obb(&points);
    for point in &mut points {
        *point = frame.inverse_transform_point(*point) / bounds.half_extents;
        *point *= 1.0 + SPREAD * point.length_squared();
    }
    let (mut corners, faces) = try_convex_hull(&points).ok()?;
    for corner in &mut corners {
        *corner /= 1.0 + SPREAD * corner.length_squared();
        *corner = frame.transform_point(*corner * bounds.half_extents);
    }
    SharedShape::convex_mesh(corners, &faces)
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
            let cube = hull(grid.map(|point| turn * point).collect()).unwrap();
            assert!((cube.mass_properties(1.0).mass() - 64.0).abs() < 0.01);
        }
    }
}
