//! From the properties and the node's mesh to the component.

use glam::Vec3;
use gltf_components::{Build, Context, Problem};

use super::component::{Tuning, UNTUNED};
use super::fit::{Fit, Primitive};
use super::properties::{DEFAULT_MASS, PhysicsProperties};
use super::{BodyType, Physics, ShapeType};

impl Build<PhysicsProperties> for Physics {
    fn build(
        mut entered: PhysicsProperties,
        cx: &mut Context<'_>,
    ) -> Result<Option<Self>, Problem> {
        // A hidden part must be no invisible wall, and must not fall for ever. It keeps its body,
        // since joints and other components may need one.
        let is_visible = cx.is_visible();
        if !is_visible {
            entered.body_type = BodyType::Static;
        }
        let has_shape = is_visible && !entered.physics_shapeless;
        let fit = has_shape.then(|| fit(&entered, cx)).transpose()?;
        let mass = mass(&entered, cx);
        let tuning = Tuning {
            layers: entered.physics_layers,
            collides_with: entered.physics_collides_with,
            linear_damping: entered.physics_linear_damping,
            angular_damping: entered.physics_angular_damping,
            center_of_mass: entered.physics_center_of_mass,
            mesh: entered.physics_mesh,
            density: entered.physics_density,
            linear_velocity: entered.physics_linear_velocity,
            angular_velocity: entered.physics_angular_velocity,
            gravity_factor: entered.physics_gravity_factor,
            pinned: entered.physics_pinned,
            inertia: entered.physics_inertia.map(Vec3::abs),
        };
        Ok(Some(Self {
            body_type: entered.body_type,
            shape_type: entered.shape_type,
            mass,
            friction: entered.friction,
            restitution: entered.physics_restitution,
            sensor: entered.physics_sensor,
            collision_only: entered.physics_collision_only,
            tuning: (tuning != UNTUNED).then(|| Box::new(tuning)),
            fit,
        }))
    }
}

fn mass(entered: &PhysicsProperties, cx: &mut Context<'_>) -> f32 {
    if entered.body_type != BodyType::Dynamic || entered.mass.is_normal() {
        return entered.mass;
    }
    if entered.physics_density.is_some() {
        return DEFAULT_MASS;
    }
    let message = format!("a dynamic body needs a mass, so it was given {DEFAULT_MASS} kg");
    let help = "enter a mass above 0, or make the body STATIC";
    cx.report(Problem::warning("physics-no-mass", message).key("mass").help(help));
    DEFAULT_MASS
}

fn fit(entered: &PhysicsProperties, cx: &mut Context<'_>) -> Result<Fit, Problem> {
    if !entered.physics_mesh.is_empty() {
        cx.use_mesh(&entered.physics_mesh).map_err(|problem| problem.key("physics_mesh"))?;
    }
    let needs_vertices = entered.shape_type.needs_vertices();
    if needs_vertices && let Some(fit) = fit_vertices(entered, cx)? {
        return Ok(fit);
    }
    let kind = Primitive::nearest(entered.shape_type);
    let bounds = cx.mesh_bounds()?;
    // Turning Blender's axes into glTF's negates one.
    let half_extents = (entered.physics_size.map(|size| size.abs() / 2.0))
        .or(bounds.map(|bounds| bounds.half_extents().abs()))
        .or_else(|| cx.empty_size().map(|size| Vec3::splat(size.abs())));
    if needs_vertices || half_extents.is_none() {
        cx.report(stand_in(kind, half_extents.unwrap_or(UNIT), bounds.is_some()));
    }
    let center = bounds.map_or(Vec3::ZERO, |bounds| bounds.center()) + entered.physics_offset;
    Ok(Fit::Primitive { kind, center, half_extents: half_extents.unwrap_or(UNIT) })
}

/// The half extents of a shape that has nothing to fit.
const UNIT: Vec3 = Vec3::splat(0.5);

fn fit_vertices(entered: &PhysicsProperties, cx: &mut Context<'_>) -> Result<Option<Fit>, Problem> {
    let Some(mesh) = cx.mesh_data()?.filter(|mesh| !mesh.positions().is_empty()) else {
        return Ok(None);
    };
    if entered.physics_size.is_some() {
        let message = "this shape has the size of its mesh, so the size entered was not used";
        let help = "clear the size, or choose BOX, SPHERE, CAPSULE or CYLINDER";
        cx.report(Problem::warning("physics-size-unused", message).key("physics_size").help(help));
    }
    let wants_triangles = entered.shape_type == ShapeType::Mesh;
    let convex = !wants_triangles || mesh.triangles().is_empty();
    if wants_triangles && convex {
        let message = "the mesh has no faces, so the convex hull of its vertices was used instead";
        cx.report(Problem::warning("physics-no-faces", message).key("shape_type"));
    }
    Ok(Some(Fit::Vertices { convex, offset: entered.physics_offset, mesh }))
}

fn stand_in(kind: Primitive, half_extents: Vec3, has_mesh: bool) -> Problem {
    let Vec3 { x, y, z } = half_extents * 2.0;
    let used = format!("so a {} of {x} x {z} x {y} m was used instead", kind.name());
    if has_mesh {
        let message = format!("the mesh is compressed and its vertices cannot be read, {used}");
        let help = "turn on the `draco` or `meshopt` feature of gltf-components, export without mesh \
                    compression, or choose BOX, SPHERE, CAPSULE or CYLINDER";
        Problem::warning("physics-compressed-mesh", message).key("shape_type").help(help)
    } else {
        let message = format!("there is no mesh to fit the shape to, {used}");
        let help = "add a mesh, give a BOX, SPHERE, CAPSULE or CYLINDER a `physics_size`, or set \
                    `physics_shapeless` on a body that its children give shape to";
        Problem::warning("physics-no-mesh", message).key("shape_type").help(help)
    }
}
