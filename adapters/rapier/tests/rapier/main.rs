//! Every test here steps real rapier.

mod bodies;
mod instances;
mod joints;
mod khr;
mod movers;
mod queries;
mod reload;
#[path = "../../../../components/tests/physics/scene.rs"]
mod scene;
mod sensors;
mod shapes;
mod together;

use glam::{Affine3A, Vec3};
use gltf_components::{Level, NodeKey, SpawnId};
use gltf_components_rapier::rapier3d::prelude::{QueryFilter, RigidBody};
use gltf_components_rapier::{ContactEvent, Hit, Part, Simulation};
use serde_json::{Value, json};

const DT: f32 = 1.0 / 60.0;

/// One level in a simulation, addressed by the names of its nodes.
struct Game {
    simulation: Simulation,
    level: Level,
    instance: SpawnId,
}

impl Game {
    fn new(nodes: impl IntoIterator<Item = Value>) -> Self {
        Self::placed(scene::level(nodes), Affine3A::IDENTITY)
    }

    fn placed(level: Level, placement: Affine3A) -> Self {
        let mut simulation = Simulation::new();
        let instance = simulation.spawn(&level, placement).unwrap();
        Self { simulation, level, instance }
    }

    fn reload(&mut self, nodes: impl IntoIterator<Item = Value>) {
        self.level = scene::level(nodes);
        self.simulation.update(self.instance, &self.level).unwrap();
    }

    fn key(&self, name: &str) -> NodeKey {
        self.level.find(name).unwrap().key()
    }

    fn body(&mut self, name: &str) -> &mut RigidBody {
        let handle = self.simulation.body(self.instance, self.key(name)).unwrap();
        &mut self.simulation.world_mut().bodies[handle]
    }

    fn position(&self, name: &str) -> Vec3 {
        self.simulation.transform(self.instance, self.key(name)).unwrap().translation.into()
    }

    fn run(&mut self, seconds: f32) -> Vec<ContactEvent> {
        (0..(seconds / DT).round() as u32).flat_map(|_| self.simulation.step(DT)).collect()
    }

    fn look_down(&self, x: f32, z: f32) -> Option<Hit> {
        let [from, to] = [50.0, -50.0].map(|y| Vec3::new(x, y, z));
        self.simulation.cast_ray(from, to, QueryFilter::new())
    }

    /// The number of bodies, and of colliders.
    fn counts(&self) -> (usize, usize) {
        let world = self.simulation.world();
        (world.bodies.len(), world.colliders.len())
    }
}

/// A wide box whose top is at zero.
fn floor() -> Value {
    json!({"name": "Floor", "mesh": "cube", "translation": [0, -1, 0], "scale": [50, 1, 50],
        "physics": {}})
}

/// A dynamic cube of 2 m.
fn crate_at(position: [f32; 3]) -> Value {
    json!({"name": "Crate", "mesh": "cube", "translation": position,
        "physics": {"body_type": "DYNAMIC"}})
}

/// The node with these physics properties as well.
fn with(mut node: Value, properties: Value) -> Value {
    node["physics"].as_object_mut().unwrap().extend(properties.as_object().unwrap().clone());
    node
}

fn name(part: &Part) -> &str {
    part.node().and_then(|node| node.name()).unwrap_or("?")
}

/// Each event as text such as `+Car Gate`, or `-Car Gate` for the end of a touch.
fn told(events: &[ContactEvent]) -> Vec<String> {
    let tell = |event: &ContactEvent| {
        let mut names = event.parts.each_ref().map(name);
        names.sort_unstable();
        format!("{}{}", if event.started { '+' } else { '-' }, names.join(" "))
    };
    events.iter().map(tell).collect()
}

#[track_caller]
fn assert_near(got: f32, expected: f32, tolerance: f32) {
    assert!((got - expected).abs() <= tolerance, "{got} is not within {tolerance} of {expected}");
}

#[track_caller]
fn assert_at(got: Vec3, expected: [f32; 3]) {
    assert!(got.distance(expected.into()) < 0.01, "{got} is not at {expected:?}");
}
