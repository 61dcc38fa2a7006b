//! `KHR_physics_rigid_bodies`: motions, colliders and triggers.

use glam::{Affine3A, Quat, Vec3};
use gltf_components::file::Target;
use gltf_components::{Import, Problem};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::geometry::{KhrGeometry, KhrShape, Properties};
use crate::joints;
use crate::reading::{entry, in_blender_axes, node_name, not_imported, parse};

pub(crate) const NAME: &str = "KHR_physics_rigid_bodies";

/// The extension leaves the density to the engine. This is water's, in kg/m³.
const DENSITY: f32 = 1000.0;
const DEFAULT_LAYER: &str = "default";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct KhrMotion {
    #[serde(default)]
    is_kinematic: bool,
    mass: Option<f64>,
    center_of_mass: Option<Vec3>,
    inertia_diagonal: Option<Vec3>,
    inertia_orientation: Option<Quat>,
    linear_velocity: Option<Vec3>,
    angular_velocity: Option<Vec3>,
    gravity_factor: Option<f64>,
}

/// A collider or a trigger.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Volume {
    geometry: Option<KhrGeometry>,
    /// Earlier drafts have the shape here.
    shape: Option<usize>,
    /// The triggers that a compound trigger is made of.
    nodes: Option<Vec<usize>>,
    physics_material: Option<usize>,
    collision_filter: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct KhrMaterial {
    static_friction: Option<f64>,
    dynamic_friction: Option<f64>,
    restitution: Option<f64>,
    friction_combine: Option<String>,
    restitution_combine: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct KhrFilter {
    collision_systems: Option<Vec<String>>,
    collide_with_systems: Option<Vec<String>>,
    not_collide_with_systems: Option<Vec<String>>,
}

pub(crate) fn translate(file: &mut Import<'_>) {
    for (target, json) in file.targets() {
        if let (Target::Node(node), Some(json)) = (target, json["extensions"].get(NAME)) {
            NodeImport { file, node, is_shaped: false }.translate(json);
        }
    }
}

/// The node that is being translated.
struct NodeImport<'f, 'a> {
    file: &'f mut Import<'a>,
    node: usize,
    /// Whether the node itself has been given a shape.
    is_shaped: bool,
}

impl NodeImport<'_, '_> {
    fn translate(&mut self, json: &Value) {
        // An artist who has chosen one of our shapes gets that, and no mixture of the two.
        self.is_shaped = self.file.has_own(self.node, "shape_type");
        let has_own_shape = self.is_shaped;
        for (key, is_sensor) in [("collider", false), ("trigger", true)] {
            if let Some(json) = json.get(key).filter(|_| !has_own_shape) {
                let added =
                    parse(json, &format!("`{key}`")).and_then(|it| self.volume(it, is_sensor));
                added.unwrap_or_else(|problem| self.report(problem));
            }
        }
        match json.get("motion").map(|json| parse(json, "`motion`")) {
            Some(Ok(motion)) => self.motion(motion),
            Some(Err(problem)) => self.report(problem),
            None => {}
        }
        if let Some(json) = json.get("joint") {
            let tables = &self.file.json()["extensions"][NAME];
            let added = joints::translate(self.file, tables, self.node, json);
            added.unwrap_or_else(|problem| self.report(problem));
        }
    }

    fn motion(&mut self, motion: KhrMotion) {
        // A mass or a moment of 0 is infinite.
        let is_pinned = motion.mass == Some(0.0) && !motion.is_kinematic;
        let is_immovable = is_pinned && motion.inertia_diagonal.is_none_or(|it| it == Vec3::ZERO);
        if is_immovable {
            self.report(not_imported("an infinite mass", "the body is KINEMATIC"));
        }
        let is_dynamic = !motion.is_kinematic && !is_immovable;
        self.set("physics", true);
        self.set("body_type", if is_dynamic { "DYNAMIC" } else { "KINEMATIC" });
        if !self.is_shaped && !self.file.has_own(self.node, "physics") {
            self.set("physics_shapeless", true);
        }
        let velocities = [
            ("physics_linear_velocity", motion.linear_velocity),
            ("physics_angular_velocity", motion.angular_velocity),
        ];
        if !is_dynamic {
            if velocities.iter().any(|(_, it)| it.is_some_and(|it| it != Vec3::ZERO)) {
                self.report(not_imported("the velocity of a kinematic body", "it stands still"));
            }
            return;
        }
        match motion.mass {
            Some(_) if is_pinned => self.set("physics_pinned", true),
            Some(mass) => self.set("mass", mass),
            None if self.file.has_own(self.node, "mass") => {}
            None => self.set("physics_density", DENSITY),
        }
        let center = ("physics_center_of_mass", motion.center_of_mass);
        for (key, vector) in velocities.into_iter().chain([center]) {
            vector.into_iter().for_each(|vector| self.set(key, in_blender_axes(vector)));
        }
        motion.gravity_factor.into_iter().for_each(|it| self.set("physics_gravity_factor", it));
        let is_turned = motion.inertia_orientation.is_some_and(|turn| !turn.is_near_identity());
        match motion.inertia_diagonal {
            Some(_) if is_turned => {
                self.report(not_imported(
                    "`inertiaOrientation`",
                    "the inertia is that of the shapes",
                ));
            }
            Some(Vec3 { x, y, z }) => self.set("physics_inertia", json!([x, z, y])),
            None => {}
        }
    }

    fn volume(&mut self, volume: Volume, is_sensor: bool) -> Result<(), Problem> {
        if volume.nodes.is_some() {
            return Err(not_imported("a compound trigger", "each of its parts reports alone"));
        }
        let geometry = volume.geometry.unwrap_or_else(|| KhrGeometry::of_shape(volume.shape));
        let parts = geometry.parts(self.file, self.node)?;
        let mut shared = vec![("physics", json!(true))];
        shared.extend(is_sensor.then_some(("physics_sensor", json!(true))));
        let material = volume.physics_material.map(|index| self.material(index));
        let filter = volume.collision_filter.map(|index| self.filter(index));
        for properties in material.into_iter().chain(filter) {
            shared.extend(properties.map_err(|problem| self.report(problem)).unwrap_or_default());
        }

        for (number, KhrShape { transform, on_node, anywhere }) in parts.into_iter().enumerate() {
            let (target, shape) = if transform == Affine3A::IDENTITY && !self.is_shaped {
                self.is_shaped = true;
                (Target::Node(self.node), on_node.unwrap_or(anywhere))
            } else {
                let kind = if is_sensor { "trigger" } else { "collider" };
                let name = format!("{} {kind} {number}", node_name(self.file.json(), self.node));
                (self.file.add_child(self.node, &name, transform)?, anywhere)
            };
            for (key, value) in shared.iter().cloned().chain(shape) {
                self.file.set(target, key, value);
            }
        }
        Ok(())
    }

    fn material(&mut self, index: usize) -> Result<Properties, Problem> {
        let tables = &self.file.json()["extensions"][NAME];
        let material: KhrMaterial = entry(tables, "physicsMaterials", index)?;
        let friction = material.dynamic_friction.unwrap_or(0.6);
        if material.static_friction.is_some_and(|other| (other - friction).abs() > 1e-6) {
            self.report(not_imported("`staticFriction`", "`dynamicFriction` holds at rest too"));
        }
        let modes = [material.friction_combine, material.restitution_combine];
        if modes.iter().flatten().any(|mode| mode != "average") {
            self.report(not_imported("a combine mode", "the two sides are averaged"));
        }
        let restitution = material.restitution.unwrap_or_default();
        Ok(vec![("friction", json!(friction)), ("physics_restitution", json!(restitution))])
    }

    fn filter(&mut self, index: usize) -> Result<Properties, Problem> {
        let tables = &self.file.json()["extensions"][NAME];
        let filter: KhrFilter = entry(tables, "collisionFilters", index)?;
        if filter.not_collide_with_systems.is_some_and(|systems| !systems.is_empty()) {
            self.report(not_imported("`notCollideWithSystems`", "it collides with those too"));
        }
        // A collider that is in no system passes every filter, and to us it is on the default layer.
        let layers = |systems: Vec<String>| {
            let rename = |name| if name == DEFAULT_LAYER { format!("KHR {name}") } else { name };
            Vec::from_iter(systems.into_iter().map(rename))
        };
        let mut only = filter.collide_with_systems.map(layers);
        only.iter_mut().for_each(|only| only.push(DEFAULT_LAYER.to_owned()));
        let own = filter.collision_systems.map(layers);
        let lists = [("physics_layers", own), ("physics_collides_with", only)];
        Ok(lists.into_iter().filter_map(|(key, list)| Some((key, list?.into()))).collect())
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.file.set(Target::Node(self.node), key, value);
    }

    fn report(&mut self, problem: Problem) {
        self.file.report(Target::Node(self.node), problem);
    }
}
