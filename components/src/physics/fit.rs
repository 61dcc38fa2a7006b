//! A shape as it was fitted to a node, and what a transform makes of it.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use gltf_components::file::MeshData;
use serde::{Serialize, Serializer};

use super::hull::MIN_THICKNESS;
use super::{Geometry, Shape, ShapeType, rotation_of, scale};

/// A shape in its node's own space.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub(super) enum Fit {
    Primitive {
        kind: Primitive,
        center: Vec3,
        half_extents: Vec3,
    },
    Vertices {
        convex: bool,
        offset: Vec3,
        #[serde(rename = "vertices", serialize_with = "count_vertices")]
        mesh: Arc<MeshData>,
    },
}

fn count_vertices<S: Serializer>(mesh: &Arc<MeshData>, serializer: S) -> Result<S::Ok, S::Error> {
    mesh.positions().len().serialize(serializer)
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Primitive {
    Box,
    Sphere,
    Capsule,
    Cylinder,
}

impl Fit {
    pub(super) fn transformed(&self, transform: Affine3A) -> Shape {
        let rotation = rotation_of(transform);
        let remainder = scale::remainder(transform, rotation);
        let scaled = |points: &[Vec3]| points.iter().map(|&point| remainder * point).collect();
        let geometry = match *self {
            Self::Primitive { kind, half_extents, .. } if kind.is_distorted_by(transform) => {
                Geometry::hull(scaled(&kind.around(half_extents).points()))
            }
            Self::Primitive { kind, half_extents, .. } => {
                let half_extents = half_extents * scale::lengths(transform);
                kind.around(half_extents.max(Vec3::splat(MIN_THICKNESS / 2.0)))
            }
            Self::Vertices { convex: true, ref mesh, .. } => {
                Geometry::hull(scaled(mesh.positions()))
            }
            Self::Vertices { convex: false, ref mesh, .. } => {
                let mirrored = remainder.determinant() < 0.0;
                let rewound = |&[a, b, c]: &[u32; 3]| if mirrored { [a, c, b] } else { [a, b, c] };
                let triangles = mesh.triangles().iter().map(rewound).collect();
                Geometry::Mesh { vertices: scaled(mesh.positions()), triangles }
            }
        };
        let (Self::Primitive { center: origin, .. } | Self::Vertices { offset: origin, .. }) =
            *self;
        Shape { translation: transform.transform_point3(origin), rotation, geometry }
    }
}

impl Primitive {
    /// A box stands in for the shapes that need vertices.
    pub(super) fn nearest(shape_type: ShapeType) -> Self {
        match shape_type {
            ShapeType::Box | ShapeType::Convex | ShapeType::Mesh => Self::Box,
            ShapeType::Sphere => Self::Sphere,
            ShapeType::Capsule => Self::Capsule,
            ShapeType::Cylinder => Self::Cylinder,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Box => "box",
            Self::Sphere => "sphere",
            Self::Capsule => "capsule",
            Self::Cylinder => "cylinder",
        }
    }

    /// Whether the transform turns this primitive into something that engines have no name for.
    pub(super) fn is_distorted_by(self, transform: Affine3A) -> bool {
        let stretched = || {
            let Vec3 { x, y, z } = scale::lengths(transform);
            scale::differ(x, z) || (self == Self::Sphere && scale::differ(x, y))
        };
        scale::is_sheared(transform) || (self != Self::Box && stretched())
    }

    fn around(self, half_extents: Vec3) -> Geometry {
        let Vec3 { x, y, z } = half_extents;
        let radius = x.max(z);
        match self {
            Self::Box => Geometry::Box { half_extents },
            Self::Sphere => Geometry::Sphere { radius: radius.max(y) },
            Self::Capsule => Geometry::Capsule { radius, half_height: (y - radius).max(0.0) },
            Self::Cylinder => Geometry::Cylinder { radius, half_height: y },
        }
    }
}
