//! What an artist enters.

use glam::Vec3;
use gltf_components::Property;
use serde::{Deserialize, Serialize};

/// What moves an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Property, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum BodyType {
    /// Never moves by itself. Under a dynamic or kinematic object, it is a part of that body.
    #[default]
    Static = 0,
    /// Moved by gravity, forces and collisions.
    Dynamic = 1,
    /// Moved by the game. It pushes dynamic bodies, and nothing pushes it.
    Kinematic = 2,
}

/// The kind of shape that is fitted to an object's mesh.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Property, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum ShapeType {
    /// The bounding box.
    #[default]
    Box = 0,
    /// A sphere as wide as the longest side of the bounding box.
    Sphere = 1,
    /// An upright capsule.
    Capsule = 2,
    /// An upright cylinder.
    Cylinder = 3,
    /// The convex hull of the vertices.
    Convex = 4,
    /// The triangles themselves, for ground and walls.
    Mesh = 5,
}

impl ShapeType {
    pub(super) fn needs_vertices(self) -> bool {
        matches!(self, Self::Convex | Self::Mesh)
    }
}

use BodyType::Dynamic;

#[derive(Property, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct PhysicsProperties {
    /// What moves the object.
    pub(super) body_type: BodyType,
    /// The kind of shape that is fitted to the mesh.
    #[extras(shown_if(physics_shapeless = false))]
    pub(super) shape_type: ShapeType,
    /// The mass of a whole dynamic body, with the static children that are part of it.
    #[extras(min = 0.0, unit = "kg", step = 1.0, shown_if(body_type = Dynamic))]
    pub(super) mass: f32,
    /// Resistance to sliding: 0 is ice, 1 is rubber.
    #[extras(min = 0.0, soft_max = 1.0, shown_if(physics_shapeless = false))]
    pub(super) friction: f32,
    /// The share of its speed that a bounce keeps.
    #[extras(min = 0.0, max = 1.0, shown_if(physics_shapeless = false))]
    pub(super) physics_restitution: f32,
    /// Reports what enters the shape, and stops nothing.
    #[extras(shown_if(physics_shapeless = false))]
    pub(super) physics_sensor: bool,
    /// The mesh is for collisions, and is not drawn.
    #[extras(group = "Shape", advanced)]
    pub(super) physics_collision_only: bool,
    /// The body has no shape of its own, only those of its static children.
    #[extras(group = "Shape", advanced)]
    pub(super) physics_shapeless: bool,
    /// The collision layers that the object is on. With none, it is on "default".
    #[extras(pick = "layer", group = "Layers", advanced, shown_if(physics_shapeless = false))]
    pub(super) physics_layers: Vec<String>,
    /// The only layers that it collides with. With none, it collides with all.
    #[extras(pick = "layer", group = "Layers", advanced, shown_if(physics_shapeless = false))]
    pub(super) physics_collides_with: Vec<String>,
    /// How quickly the body loses speed.
    #[extras(min = 0.0, unit = "1/s", soft_max = 10.0, step = 0.1)]
    #[extras(group = "Motion", advanced, shown_if(body_type = Dynamic))]
    pub(super) physics_linear_damping: f32,
    /// How quickly the body loses spin.
    #[extras(min = 0.0, unit = "1/s", soft_max = 10.0, step = 0.1)]
    #[extras(group = "Motion", advanced, shown_if(body_type = Dynamic))]
    pub(super) physics_angular_damping: f32,
    /// The centre of mass, from the object's origin. Unset, it is the centre of the shapes.
    #[extras(blender_axes, unit = "m", draw = "point")]
    #[extras(group = "Weight", advanced, shown_if(body_type = Dynamic))]
    pub(super) physics_center_of_mass: Option<Vec3>,
    /// The full size of a box, sphere, capsule or cylinder, before the object's scale.
    /// Unset, it is the size of the mesh.
    #[extras(blender_axes, unit = "m", group = "Shape", advanced)]
    #[extras(shown_if(shape_type = ["BOX", "SPHERE", "CAPSULE", "CYLINDER"]))]
    pub(super) physics_size: Option<Vec3>,
    /// Shifts the shape from where it was fitted.
    #[extras(blender_axes, unit = "m")]
    #[extras(group = "Shape", advanced, shown_if(physics_shapeless = false))]
    pub(super) physics_offset: Vec3,
    /// The name of another mesh to fit the shape to, such as a simpler one. It is placed as if it
    /// were this object's mesh. Empty, it is the object's own.
    #[extras(pick = "mesh", group = "Shape", advanced, shown_if(physics_shapeless = false))]
    pub(super) physics_mesh: String,
    /// Gives the body a mass by the volume of its shapes, in place of Mass. Water is 1000.
    #[extras(min = 0.001, unit = "kg/m³", step = 100.0)]
    #[extras(group = "Weight", advanced, shown_if(body_type = Dynamic))]
    pub(super) physics_density: Option<f32>,
    /// The velocity that a dynamic body starts with, along the object's own axes.
    #[extras(blender_axes, unit = "m/s", group = "Motion", advanced, shown_if(body_type = Dynamic))]
    pub(super) physics_linear_velocity: Vec3,
    /// The spin that a dynamic body starts with, about the object's own axes.
    #[extras(blender_axes, unit = "rad/s")]
    #[extras(group = "Motion", advanced, shown_if(body_type = Dynamic))]
    pub(super) physics_angular_velocity: Vec3,
    /// Multiplies gravity for this body: 0 floats, and -1 rises.
    #[extras(step = 0.1, group = "Weight", advanced, shown_if(body_type = Dynamic))]
    pub(super) physics_gravity_factor: f32,
    /// A dynamic body can turn about its centre of mass, and nothing moves that.
    #[extras(group = "Motion", advanced, shown_if(body_type = Dynamic))]
    pub(super) physics_pinned: bool,
    /// How hard a dynamic body is to turn about each of its own axes. At 0 it cannot turn about that
    /// axis. Unset, it comes from the mass and the shapes.
    #[extras(blender_axes, unit = "kg·m²")]
    #[extras(group = "Weight", advanced, shown_if(body_type = Dynamic))]
    pub(super) physics_inertia: Option<Vec3>,
}

pub(super) const DEFAULT_MASS: f32 = 1.0;

impl Default for PhysicsProperties {
    fn default() -> Self {
        Self {
            body_type: BodyType::Static,
            shape_type: ShapeType::Box,
            mass: DEFAULT_MASS,
            friction: 0.5,
            physics_restitution: 0.0,
            physics_sensor: false,
            physics_collision_only: false,
            physics_shapeless: false,
            physics_layers: Vec::new(),
            physics_collides_with: Vec::new(),
            physics_linear_damping: 0.0,
            physics_angular_damping: 0.0,
            physics_center_of_mass: None,
            physics_size: None,
            physics_offset: Vec3::ZERO,
            physics_mesh: String::new(),
            physics_density: None,
            physics_linear_velocity: Vec3::ZERO,
            physics_angular_velocity: Vec3::ZERO,
            physics_gravity_factor: 1.0,
            physics_pinned: false,
            physics_inertia: None,
        }
    }
}
