//! Kinematic bodies that a curve or a clip moves, with cargo on them.

use gltf_components::hecs::WorldTransform;
use gltf_components::{Edits, Loader, Memory, PrefabSpawn, Registry, SpawnedLevels};
use gltf_components_std::motion::Movers;
use hecs::{Entity, World};

use super::*;

struct Yard {
    world: World,
    levels: SpawnedLevels<Entity, (Movers, Simulation)>,
    root: Entity,
}

/// A curve object of straight lines through these points.
fn rail(points: &[[f32; 3]], is_closed: bool) -> Value {
    let (points, handles) = (points.as_flattened(), vec![0; 3 * points.len()]);
    json!({"name": "Rail", "extras": {"bezier_curve_point": points, "bezier_curve_cyclic": [is_closed],
        "bezier_curve_handle_left": handles, "bezier_curve_handle_right": handles}})
}

fn lift(mover: Value) -> Value {
    let mut extras = json!({"physics": true, "body_type": "KINEMATIC", "physics_size": [6, 6, 1]});
    extras.as_object_mut().unwrap().extend(mover.as_object().unwrap().clone());
    json!({"name": "Lift", "extras": extras})
}

fn cargo(x: f32) -> Value {
    json!({"name": "Cargo", "translation": [x, 1, 0],
        "extras": {"physics": true, "body_type": "DYNAMIC", "physics_size": [1, 1, 1]}})
}

/// The clip `Slide` takes the first node from the origin to (8, 2, 0) in eight seconds.
fn loader(nodes: Value) -> Loader {
    let keys = [0.0_f32, 8.0, 0.0, 0.0, 0.0, 8.0, 2.0, 0.0].map(f32::to_le_bytes);
    let file = json!({
        "asset": {"version": "2.0"},
        "nodes": nodes,
        "animations": [{"name": "Slide", "samplers": [{"input": 0, "output": 1}],
            "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 2, "type": "SCALAR"},
            {"bufferView": 0, "byteOffset": 8, "componentType": 5126, "count": 2, "type": "VEC3"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 32}],
        "buffers": [{"byteLength": 32, "uri": "keys.bin"}],
    });
    let files = Memory::new().with("yard", file.to_string()).with("keys.bin", keys.as_flattened());
    Loader::with_source(Registry::linked().unwrap(), files).keep_assets()
}

impl Yard {
    fn new(nodes: Value) -> Self {
        let (mut world, level) = (World::new(), loader(nodes).load("yard").unwrap());
        assert_eq!(level.diagnostics(), []);
        let mut levels = SpawnedLevels::with((Movers::new(), Simulation::new()));
        let root = levels.spawn(&mut world, &level, Affine3A::IDENTITY).unwrap().root();
        levels.sync(&mut world);
        Self { world, levels, root }
    }

    /// Returns the greatest speed that the lift's body had.
    fn run(&mut self, seconds: f32) -> f32 {
        let mut fastest = 0.0_f32;
        for _ in 0..(seconds / DT).round() as u32 {
            self.levels.subsystems.0.advance(DT);
            self.levels.sync(&mut self.world);
            self.levels.subsystems.1.step(DT);
            self.levels.sync(&mut self.world);
            fastest = fastest.max(self.lift().linvel().length());
        }
        fastest
    }

    fn lift(&self) -> &RigidBody {
        let (id, node) =
            self.levels.iter().find_map(|it| Some((it.id(), it.level().find("Lift")?))).unwrap();
        let simulation = &self.levels.subsystems.1;
        &simulation.world().bodies[simulation.body(id, node.key()).unwrap()]
    }

    fn transform(&self, name: &str) -> Affine3A {
        let entity = self.levels.iter().find_map(|spawned| spawned.find(name)).unwrap();
        self.world.get::<&WorldTransform>(entity).unwrap().0
    }

    #[track_caller]
    fn assert_lift_at(&self, expected: [f32; 3]) {
        for found in [self.transform("Lift").translation.into(), self.lift().translation()] {
            assert!(found.abs_diff_eq(expected.into(), 0.01), "{found} is not {expected:?}");
        }
    }

    fn reload(&mut self, nodes: Value) {
        let level = loader(nodes).load("yard").unwrap();
        self.levels.update(&mut self.world, self.root, &level).unwrap();
    }
}

const SLOPE: [[f32; 3]; 2] = [[0.0; 3], [8.0, 2.0, 0.0]];
const FLAT: [[f32; 3]; 2] = [[0.0; 3], [10.0, 0.0, 0.0]];

fn follower(fields: Value) -> Value {
    let mut follower = json!({"curve": "Rail"});
    follower.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    lift(json!({"spline_follower": follower}))
}

#[test]
fn cargo_stays_on_a_lift_that_a_curve_or_a_clip_moves() {
    let by_curve = follower(json!({"speed": 68_f32.sqrt() / 8.0, "repeat": "BACK_AND_FORTH"}));
    let by_clip = lift(json!({"animation_player": {"repeat": "BACK_AND_FORTH"}}));
    for lift in [by_curve, by_clip] {
        let mut yard = Yard::new(json!([lift, rail(&SLOPE, false), cargo(0.0)]));
        for (seconds, place, velocity) in
            [(4.0, [4.0, 1.0, 0.0], [1.0, 0.25, 0.0]), (10.0, [2.0, 0.5, 0.0], [-1.0, -0.25, 0.0])]
        {
            yard.run(seconds);
            yard.assert_lift_at(place);
            assert!(yard.lift().linvel().abs_diff_eq(velocity.into(), 0.01));
            // Friction takes a moment to change the cargo's speed, in which it slips a little.
            let on_lift = Vec3::from(yard.transform("Cargo").translation) - Vec3::from(place);
            assert!(on_lift.abs_diff_eq(Vec3::Y, 0.5), "{on_lift}");
        }
    }
}

#[test]
fn a_lift_is_put_at_its_start_and_back_at_the_beginning_without_any_speed() {
    let mut yard = Yard::new(json!([follower(json!({"start": 7})), rail(&FLAT, false)]));
    yard.assert_lift_at([7.0, 0.0, 0.0]);
    assert!(yard.run(2.0) < 2.01);
    yard.assert_lift_at([1.0, 0.0, 0.0]);

    let mut yard = Yard::new(json!([lift(json!({"animation_player": {"start": 7, "speed": -1}}))]));
    assert!(yard.run(2.0) < 1.04);
    yard.assert_lift_at([7.0, 1.75, 0.0]);
}

#[test]
fn a_follower_starts_nearest_to_its_object_and_may_stop_at_either_end() {
    for (speed, end) in [(2, 10.0), (-2, 0.0)] {
        let mut lift = follower(json!({"repeat": "ONCE", "speed": speed}));
        lift["translation"] = json!([4, 1, 1]);
        let mut yard = Yard::new(json!([lift, rail(&FLAT, false)]));
        yard.assert_lift_at([4.0, 0.0, 0.0]);
        yard.run(4.0);
        yard.assert_lift_at([end, 0.0, 0.0]);
        assert_eq!(yard.run(0.1), 0.0);
    }
}

#[test]
fn a_follower_goes_round_a_closed_curve_and_turns_as_it_is_told() {
    // The sides are 5, 3 and 4 m long, and the first climbs.
    let triangle = rail(&[[0.0; 3], [4.0, 3.0, 0.0], [4.0, 0.0, 0.0]], true);
    let climbing = Vec3::new(0.8, 0.6, 0.0);
    for (turn, speed, ahead) in [
        ("NEVER", 6, Vec3::NEG_Z),
        ("UPRIGHT", 6, Vec3::X),
        ("FULLY", 6, climbing),
        ("FULLY", -6, -climbing),
    ] {
        let mut lift = follower(json!({"turn": turn, "speed": speed, "start": 2.5}));
        lift["scale"] = json!([1, 1, 2]);
        let mut yard = Yard::new(json!([lift, triangle]));
        yard.run(2.0);
        yard.assert_lift_at([2.0, 1.5, 0.0]);
        let found = yard.transform("Lift").transform_vector3(Vec3::NEG_Z);
        assert!(found.abs_diff_eq(2.0 * ahead, 0.01), "{turn}: {found}");
    }
}

#[test]
fn an_edit_does_not_send_a_lift_back_or_fling_it() {
    let nodes = |speed, y| {
        let mut lift = follower(json!({"speed": speed, "start": 0}));
        lift["translation"] = json!([0, 0, y]);
        json!([lift, rail(&FLAT.map(|[x, ..]| [x, y, 0.0]), false)])
    };
    let mut yard = Yard::new(nodes(2, 0.0));
    yard.run(2.0);
    yard.reload(nodes(1, 0.0));
    assert!(yard.run(1.0) < 1.01);
    yard.assert_lift_at([5.0, 0.0, 0.0]);
    yard.reload(nodes(1, 3.0));
    assert!(yard.run(1.0) < 1.01);
    yard.assert_lift_at([6.0, 3.0, 0.0]);
}

#[test]
fn a_spawned_prefab_follows_a_curve_of_the_level_and_can_be_paused() {
    let mut yard = Yard::new(json!([rail(&FLAT, false)]));
    let prefab = loader(json!([follower(json!({}))])).request("yard").prefab().load().unwrap();
    let spawn = PrefabSpawn::at(Affine3A::from_translation(Vec3::new(3.0, 5.0, 0.0)));
    let spawned = yard.levels.spawn_prefab(&mut yard.world, &prefab, yard.root, &spawn).unwrap();
    let (id, key) = (spawned.id(), spawned.level().find("Lift").unwrap().key());
    yard.run(1.0);
    yard.assert_lift_at([5.0, 0.0, 0.0]);

    let mut playhead = yard.levels.subsystems.0.playhead(id, key).unwrap();
    playhead.is_paused = true;
    yard.levels.subsystems.0.set_playhead(id, key, playhead);
    yard.reload(json!([rail(&FLAT.map(|[x, ..]| [x, 0.0, 2.0]), false)]));
    yard.run(1.0);
    yard.assert_lift_at([5.0, 0.0, 2.0]);
}

#[test]
fn a_player_moves_only_what_is_below_it_and_its_mistakes_are_named() {
    let player = json!({"animation_player": {"clip": "Slide"}});
    let mut yard = Yard::new(json!([lift(json!({})), {"extras": player, "children": [0]}]));
    yard.run(4.0);
    yard.assert_lift_at([4.0, 1.0, 0.0]);

    let loader = loader(json!([lift(player), {"name": "Post"}]));
    for (edits, code) in [
        (Edits::new().set("Lift", "animation_player", json!({"clip": "Slid"})), "missing-clip"),
        (Edits::new().set("Post", "animation_player", true), "missing-clip"),
        (Edits::new().set("Lift", "spline_follower", json!({"curve": "Post"})), "wrong-target"),
        (Edits::new().set("Lift", "body_type", "STATIC"), "immovable-body"),
    ] {
        let level =
            loader.request("yard").edit(&edits).load().unwrap_or_else(|it| it.into_partial());
        assert_eq!(Vec::from_iter(level.diagnostics().iter().map(|found| found.code)), [code]);
    }
}
