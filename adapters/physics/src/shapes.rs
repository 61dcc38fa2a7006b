//! Turns geometry into an engine's shapes, and shares those that are costly.

use std::collections::HashMap;

use glam::Vec3;
use gltf_components_std::physics::Geometry;

use crate::{SmoothMesh, SourceTriangles};

/// The shapes of one version of parry. Round ones stand along Y.
pub trait Engine {
    /// A shape that is cheap to clone.
    type Shape: Clone;

    /// A box.
    fn cuboid(half_extents: Vec3) -> Self::Shape;
    /// A sphere.
    fn ball(radius: f32) -> Self::Shape;
    /// A capsule.
    fn capsule(half_height: f32, radius: f32) -> Self::Shape;
    /// A cylinder.
    fn cylinder(half_height: f32, radius: f32) -> Self::Shape;
    /// A convex hull. See [`robust_hull`](crate::robust_hull).
    fn hull(points: &[Vec3]) -> Option<Self::Shape>;
    /// A triangle mesh that can be touched from both sides.
    fn mesh(mesh: SmoothMesh) -> Option<(Self::Shape, SourceTriangles)>;
    /// Whether the shape's bounds are finite.
    fn is_finite(shape: &Self::Shape) -> bool;
}

/// A shape and, for a triangle mesh, where its triangles came from.
type Converted<E> = (<E as Engine>::Shape, Option<SourceTriangles>);

/// The hulls and meshes made so far, so that equal ones share their memory and their search tree.
pub struct ShapeCache<E: Engine>(HashMap<ShapeKey, Converted<E>>);

/// A hull or a mesh, with its coordinates as bits so that they can be hashed.
#[derive(PartialEq, Eq, Hash)]
struct ShapeKey {
    vertices: Vec<[u32; 3]>,
    triangles: Vec<[u32; 3]>,
}

impl<E: Engine> ShapeCache<E> {
    /// Gives `None` for geometry that the engine cannot use, such as one that overflowed.
    pub fn convert(&mut self, geometry: Geometry) -> Option<Converted<E>> {
        let primitive = match geometry {
            Geometry::Box { half_extents } => E::cuboid(half_extents),
            Geometry::Sphere { radius } | Geometry::Capsule { radius, half_height: 0.0 } => {
                E::ball(radius)
            }
            Geometry::Capsule { radius, half_height } => E::capsule(half_height, radius),
            Geometry::Cylinder { radius, half_height } => E::cylinder(half_height, radius),
            Geometry::Hull { points } => return self.cached(&points, Vec::new()),
            Geometry::Mesh { vertices, triangles } => return self.cached(&vertices, triangles),
        };
        E::is_finite(&primitive).then_some((primitive, None))
    }

    /// Returns a triangle mesh, or a convex hull if `triangles` is empty.
    fn cached(&mut self, vertices: &[Vec3], triangles: Vec<[u32; 3]>) -> Option<Converted<E>> {
        if !vertices.iter().all(|vertex| vertex.length_squared().is_finite()) {
            return None;
        }
        let bits = vertices.iter().map(|vertex| vertex.to_array().map(f32::to_bits)).collect();
        let key = ShapeKey { vertices: bits, triangles };
        if let Some(known) = self.0.get(&key) {
            return Some(known.clone());
        }
        let made = if key.triangles.is_empty() {
            (E::hull(vertices)?, None)
        } else {
            let (shape, source_triangles) = E::mesh(SmoothMesh::new(vertices, &key.triangles))?;
            (shape, Some(source_triangles))
        };
        E::is_finite(&made.0).then(|| self.0.entry(key).or_insert(made).clone())
    }
}

impl<E: Engine> Default for ShapeCache<E> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}
