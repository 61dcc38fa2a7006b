//! A collision shape in the terms of a physics engine: a rigid pose, and geometry with no scale.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Affine3A, BVec3, Quat, Vec3};

use super::hull;

/// A collision shape with its node's scale applied, from [`Physics::shape`](super::Physics::shape).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Shape {
    /// Where the origin of the geometry is.
    pub translation: Vec3,
    /// How the geometry is turned.
    pub rotation: Quat,
    /// The geometry, in metres.
    pub geometry: Geometry,
}

/// The form and size of a [`Shape`]. Primitives are centred, stand along Y, and are never flat.
#[derive(Clone, Debug, PartialEq)]
pub enum Geometry {
    /// A box.
    Box {
        /// Half of each side.
        half_extents: Vec3,
    },
    /// A sphere.
    Sphere {
        /// The radius.
        radius: f32,
    },
    /// A cylinder with a half sphere on each end.
    Capsule {
        /// The radius.
        radius: f32,
        /// Half the height, without the ends. It may be zero.
        half_height: f32,
    },
    /// A cylinder.
    Cylinder {
        /// The radius.
        radius: f32,
        /// Half the height.
        half_height: f32,
    },
    /// A convex hull.
    Hull {
        /// Points that span a volume. Some may lie inside it.
        points: Vec<Vec3>,
    },
    /// A surface with no inside.
    Mesh {
        /// The vertices.
        vertices: Vec<Vec3>,
        /// In the order of the node's mesh, and anticlockwise from the front even when mirrored.
        triangles: Vec<[u32; 3]>,
    },
}

impl Shape {
    /// The shape that a dynamic body can use: a triangle mesh has no volume to give a mass to,
    /// so it becomes its convex hull. Any other shape stays as it is.
    #[must_use]
    pub fn solid(self) -> Self {
        match self.geometry {
            Geometry::Mesh { vertices, .. } => Self { geometry: Geometry::hull(vertices), ..self },
            _ => self,
        }
    }

    /// Points on the shape, with its pose applied, for bounds and outlines. Their convex hull is
    /// that of the shape, to 1% of the radius where it is round.
    pub fn points(&self) -> Vec<Vec3> {
        let pose = Affine3A::from_rotation_translation(self.rotation, self.translation);
        self.geometry.points().into_iter().map(|point| pose.transform_point3(point)).collect()
    }
}

/// Points on a circle. A chord of a 32-gon is 0.5% inside it.
const SEGMENTS: u8 = 32;

impl Geometry {
    pub(super) fn hull(points: Vec<Vec3>) -> Self {
        Self::Hull { points: hull::thickened(points) }
    }

    pub(super) fn points(&self) -> Vec<Vec3> {
        match *self {
            Self::Box { half_extents } => (0..8)
                .map(|corner| BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0))
                .map(|positive| Vec3::select(positive, half_extents, -half_extents))
                .collect(),
            Self::Sphere { radius } => capsule(radius, 0.0),
            Self::Capsule { radius, half_height } => capsule(radius, half_height),
            Self::Cylinder { radius, half_height } => {
                ring(radius, half_height).chain(ring(radius, -half_height)).collect()
            }
            Self::Hull { ref points } | Self::Mesh { vertices: ref points, .. } => points.clone(),
        }
    }
}

fn capsule(radius: f32, half_height: f32) -> Vec<Vec3> {
    let rings = SEGMENTS / 4;
    let top = (0..rings)
        .map(|index| (FRAC_PI_2 * f32::from(index) / f32::from(rings)).sin_cos())
        .flat_map(|(sin, cos)| ring(radius * cos, half_height + radius * sin))
        .chain([Vec3::Y * (half_height + radius)]);
    top.flat_map(|point| [point, point.with_y(-point.y)]).collect()
}

fn ring(radius: f32, y: f32) -> impl Iterator<Item = Vec3> {
    (0..SEGMENTS).map(move |index| {
        let (sin, cos) = (TAU * f32::from(index) / f32::from(SEGMENTS)).sin_cos();
        Vec3::new(radius * cos, y, radius * sin)
    })
}
