//! What comes back for Keep, from a hecs world.

use std::collections::HashSet;

use gltf_components::glam::{Affine3A, Quat, Vec3};
use gltf_components::hecs::{LocalTransform, propagate_transforms};
use gltf_components::play::{ObjectState, Play};
use gltf_components::*;
use gltf_components_std::physics::Physics;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Blender, LEVEL, NOBODY, at};
use crate::support::{document, registry};

#[extras_component(key = "fan", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Fan {
    #[extras(default = 0.1, min = 0.0)]
    power: f32,
    #[extras(blender_axes)]
    push: Vec3,
    #[extras(blender_axes)]
    tilt: Quat,
    #[serde(default)]
    tags: HashSet<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    limit: Option<f32>,
    target: Option<NodeRef>,
    noise: Option<AssetPath>,
    #[serde(skip)]
    spin: f32,
}

#[extras_component(key = "lives", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Lives(u32);

/// It is authored in degrees, and holds turns.
#[extras_component(key = "hinge", flag, build, manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Hinge {
    angle: f32,
    stiffness: f32,
}

impl Build for Hinge {
    fn build(hinge: Self, _: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        Ok(Some(Self { angle: hinge.angle / 360.0, ..hinge }))
    }
}

#[derive(Property, Serialize, Deserialize)]
struct Water {
    depth: f32,
}

#[extras_component(key = "pool", build = Water, manual)]
#[derive(Clone, Serialize)]
struct Pool {
    mass: f32,
}

impl Build<Water> for Pool {
    fn build(water: Water, _: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        Ok(Some(Self { mass: water.depth * 1000.0 }))
    }
}

/// An object whose id is its name.
fn object(name: &str, mut extras: Value) -> Value {
    extras["extras_meta"]["id"] = json!(name);
    let rotation = Quat::from_euler(glam::EulerRot::XYZ, 0.3, 1.1, -2.0);
    json!({"name": name, "extras": extras, "translation": [900.1, 0.2, 0.3], "rotation": rotation})
}

struct Game {
    blender: Blender,
    play: Play,
    loader: Loader,
    world: ::hecs::World,
    spawned: Spawned<::hecs::Entity>,
    requests: u32,
}

impl Game {
    fn new() -> Self {
        let fan = json!({
            "push": [0.1, 0.2, 0.3], "tilt": [0.7072, 0.7072, 0, 0], "tags": ["a", "b", "c", "d"],
            "limit": 3, "target": "/Left/Bulb", "noise": "../sounds/hum.wav",
        });
        let mut room = object("Room", json!({"extras_meta": {"instance": true}}));
        room["children"] = json!([object("Chair", json!({"lives": 4}))]);
        let level = json!([
            object("Fan", json!({"fan": fan, "lives": 3})),
            object(
                "Gate",
                json!({"hinge": true, "angle": 90, "stiffness": 1, "pool": {"depth": 2}})
            ),
            object("Crate", json!({"physics": true, "mass": 0.7, "physics_size": [1, 2, 3]})),
            object("Left", json!({"prefab": "../lamp.gltf"})),
            object("Right", json!({"prefab": "../lamp.gltf"})),
            room,
        ]);
        let blender = Blender::new();
        blender.write(LEVEL, document(level));
        blender.write("lamp.gltf", document(json!([object("Bulb", json!({"lives": 1}))])));
        blender.write("sounds/hum.wav", "");
        blender.write("sounds/buzz.wav", "");
        let loader = Loader::new(registry!(Fan, Lives, Hinge, Pool, Physics), blender.0.path());
        let mut world = ::hecs::World::new();
        // All that Blender is told is relative to the level, wherever the game has put that.
        let placement = at(-50.0) * Affine3A::from_rotation_y(1.0);
        let spawned = loader.load(LEVEL).unwrap().spawn_at(&mut world, placement);
        Self { play: blender.play().unwrap(), blender, loader, world, spawned, requests: 0 }
    }

    fn get<T: ::hecs::Component>(&mut self, name: &str) -> &mut T {
        self.world.query_one_mut::<&mut T>(self.spawned.find(name).unwrap()).unwrap()
    }

    fn keep(&mut self, objects: Value) -> Value {
        self.requests += 1;
        self.blender.say(json!({"keep": {"request": self.requests, "objects": objects}}));
        propagate_transforms(&mut self.world);
        self.play.update(NOBODY);
        let state = |node: Node<'_>| ObjectState::in_hecs(&self.world, &self.spawned, node);
        self.play.answer(&self.loader, self.spawned.level(), state);
        let answer = self.blender.hear("kept");
        assert_eq!(answer["request"], self.requests);
        answer["objects"].clone()
    }

    /// The components and the notes that come back for one object.
    fn keep_values(&mut self, name: &str) -> (Value, String) {
        let object = &self.keep(json!([[name]]))[0];
        (object["components"].clone(), object["notes"].to_string())
    }
}

#[test]
fn what_has_not_changed_does_not_come_back() {
    let mut game = Game::new();
    let bulb = game.spawned.level().find("Left/Bulb").unwrap().reference();
    let fan = game.get::<Fan>("Fan");
    (fan.spin, fan.target, fan.power) = (5.0, Some(bulb), fan.power.next_up());
    fan.tags = fan.tags.iter().cloned().collect();
    let all = json!([["Fan"], ["Gate"], ["Crate"], ["Left"], ["Right"], ["Room"]]);
    assert_eq!(game.keep(all), json!([]));
}

#[test]
fn tuned_values_come_back_as_the_file_spells_them() {
    let mut game = Game::new();
    let bulb = game.spawned.level().find("Right/Bulb").unwrap().reference();
    let fan = game.get::<Fan>("Fan");
    (fan.power, fan.push, fan.limit) = (0.3, Vec3::new(1.0, 2.0, 3.0), None);
    (fan.target, fan.noise) = (Some(bulb), serde_json::from_value(json!("sounds/buzz.wav")).ok());
    game.get::<Lives>("Fan").0 = 9;
    let fan = json!({
        "power": 0.3, "push": [1.0, -3.0, 2.0], "limit": null, "target": "/Right/Bulb",
        "noise": "../sounds/buzz.wav",
    });
    assert_eq!(game.keep_values("Fan"), (json!({"fan": fan, "lives": 9}), "[]".into()));

    game.get::<Fan>("Fan").target = Some("Gate".into());
    assert_eq!(game.keep_values("Fan").0["fan"]["target"], "Gate");
}

#[test]
fn a_value_that_the_level_would_refuse_is_a_note() {
    for (power, limit, expected) in [(-1.0, 1.0, "`fan.power`"), (1.0, f32::NAN, "NaN")] {
        let mut game = Game::new();
        let fan = game.get::<Fan>("Fan");
        (fan.power, fan.limit) = (power, Some(limit));
        game.get::<Lives>("Fan").0 = 9;
        let (components, notes) = game.keep_values("Fan");
        assert_eq!(components, json!({"lives": 9}));
        assert!(notes.contains(expected), "{notes}");
    }
}

#[test]
fn a_value_comes_back_only_if_its_build_step_leaves_it_alone() {
    let mut game = Game::new();
    game.get::<Hinge>("Gate").stiffness = 2.5;
    assert_eq!(game.keep_values("Gate"), (json!({"hinge": {"stiffness": 2.5}}), "[]".into()));

    game.get::<Hinge>("Gate").angle = 0.5;
    game.get::<Pool>("Gate").mass = 1.0;
    let (components, notes) = game.keep_values("Gate");
    assert_eq!(components, json!({}));
    assert!(notes.contains("`hinge` cannot") && notes.contains("makes `mass` from"), "{notes}");
}

#[test]
fn the_edits_of_a_program_come_back() {
    let mut game = Game::new();
    let edits =
        Edits::new().set("Crate", "physics_linear_velocity", Vec3::Y).set("Crate", "mass", 0.7);
    let level = game.loader.request(game.spawned.level()).edit(&edits).load().unwrap();
    game.spawned.update(&mut game.world, &level);
    let physics = json!({"physics": {"physics_linear_velocity": [0.0, 0.0, 1.0]}});
    assert_eq!(game.keep_values("Crate"), (physics, "[]".into()));
}

#[test]
fn parts_of_prefabs_and_collections_are_told_apart() {
    let mut game = Game::new();
    for name in ["Left/Bulb", "Right/Bulb", "Chair"] {
        game.get::<Lives>(name).0 = 7;
    }
    let kept = game.keep(json!([["Right", "Bulb"], ["Room"]]));
    let ids = Vec::from_iter(kept.as_array().unwrap().iter().map(|object| &object["ids"]));
    assert_eq!(json!(ids), json!([["Room", "Chair"], ["Right", "Bulb"]]));
}

#[test]
fn only_what_has_moved_against_its_parent_has_a_local_pose() {
    let mut game = Game::new();
    game.get::<LocalTransform>("Left").0 = at(2.0);
    let kept = game.keep(json!([["Left"]]));
    let matrix = |json: &Value| Affine3A::from_mat4(serde_json::from_value(json.clone()).unwrap());
    let bulb = game.spawned.level().find("Bulb").unwrap().local_transform();
    assert!(matrix(&kept[0]["world"]).abs_diff_eq(at(2.0), 1e-3));
    assert!(matrix(&kept[0]["local"]).abs_diff_eq(at(2.0), 1e-3));
    assert!(matrix(&kept[1]["world"]).abs_diff_eq(at(2.0) * bulb, 1e-3));
    assert_eq!(kept[1].get("local"), None);
}

#[test]
fn an_object_that_the_game_lacks_is_a_note() {
    let mut game = Game::new();
    game.world.despawn(game.spawned.find("Crate").unwrap()).unwrap();
    let kept = game.keep(json!([["Crate"], ["New"], [], [{"odd": 1}]]));
    assert_eq!(kept[0]["ids"], json!(["New"]));
    assert_eq!(kept[0]["notes"], json!(["it is not in the level that the game has loaded"]));
    assert_eq!(kept[3]["notes"], json!(["the game has removed it"]));
}
