//! Clips play on the objects that they move, and a body that they move carries its cargo.

use avian3d::prelude::*;
use bevy::time::TimeUpdateStrategy;

use crate::*;

/// A clip: its name, the node that it moves, and the seconds in which it goes from the origin to a place.
type Slide<'a> = (&'a str, usize, f32, [f32; 3]);

/// Exports these nodes and clips as `a.gltf`.
fn export(game: &Game, nodes: Value, clips: &[Slide<'_>]) {
    let (mut document, mut numbers) = (level(nodes), Vec::<f32>::new());
    document["animations"] = json!([]);
    let mut add = |list: &str, entry| document[list].as_array_mut().unwrap().push(entry);
    for (n, &(name, node, seconds, to)) in clips.iter().enumerate() {
        for (kind, offset) in [("SCALAR", 32 * n), ("VEC3", 32 * n + 8)] {
            add(
                "accessors",
                json!({"bufferView": 1, "byteOffset": offset, "componentType": 5126, "type": kind, "count": 2}),
            );
        }
        numbers.extend([0.0, seconds, 0.0, 0.0, 0.0].into_iter().chain(to));
        let channel = json!({"sampler": 0, "target": {"node": node, "path": "translation"}});
        let sampler = json!({"input": 3 + 2 * n, "output": 4 + 2 * n});
        add("animations", json!({"name": name, "channels": [channel], "samplers": [sampler]}));
    }
    add("bufferViews", json!({"buffer": 1, "byteLength": 4 * numbers.len()}));
    add("buffers", json!({"uri": "keys.bin", "byteLength": 4 * numbers.len()}));
    game.write("keys.bin", Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes())));
    game.export("a.gltf", &document);
}

fn game(nodes: Value, clips: &[Slide<'_>]) -> (Game, Entity) {
    let mut game = Game::with(&[], |app, plugins| {
        app.add_plugins((plugins, PhysicsPlugins::default()))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    });
    export(&game, nodes, clips);
    let root = game.spawn("a.gltf");
    game.pass(0.0);
    (game, root)
}

impl Game {
    /// Time passes only here, at 50 frames a second, which is out of step with avian's 64.
    fn pass(&mut self, seconds: f32) {
        (0..2).for_each(|_| self.app.update());
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(20)));
        (0..(seconds * 50.0).round() as u32).for_each(|_| self.app.update());
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    }

    #[track_caller]
    fn assert_at(&self, entity: Entity, expected: [f32; 3], tolerance: f32) {
        let place = self.get::<GlobalTransform>(entity).unwrap().translation();
        assert!(place.abs_diff_eq(expected.into(), tolerance), "{place} is not {expected:?}");
    }
}

#[test]
fn grouped_objects_play_on_their_own_and_go_on_when_the_artist_regroups_them() {
    let nodes = |street: &[usize], field: &[usize]| {
        let group = |name, children| json!({"name": name, "children": children});
        json!([{"name": "Front"}, {"name": "Back"}, {"name": "Fan", "extras": {"extras_meta": {"id": "0123456789ab"}}}, group("Street", street), group("Field", field)])
    };
    let clips = [
        ("Open", 0, 1.0, [1.0, 0.0, 0.0]),
        ("Open", 1, 1.0, [1.0, 0.0, 0.0]),
        ("Blow", 2, 9.0, [9.0, 0.0, 0.0]),
    ];
    let (mut game, root) = game(nodes(&[0, 2], &[1]), &clips);
    let [front, back, fan, field] =
        ["Front", "Back", "Fan", "Field"].map(|name| game.find(root, name));
    PlayClip::new("Blow").apply(game.entity(fan));
    game.pass(0.2);
    PlayClip::new("Open").apply(game.entity(front));
    game.pass(0.4);
    for (entity, x) in [(front, 0.4), (back, 0.0), (fan, 0.6)] {
        game.assert_at(entity, [x, 0.0, 0.0], 1e-4);
    }

    export(&game, nodes(&[0], &[1, 2]), &clips);
    game.run_until(|game| game.get(fan) == Some(&ChildOf(field)));
    game.pass(0.2);
    game.assert_at(fan, [0.8, 0.0, 0.0], 1e-4);
}

#[test]
fn a_clip_has_a_speed_turns_round_where_it_is_and_fades_over() {
    let clips = [("Open", 0, 1.0, [1.0, 0.0, 0.0]), ("Rise", 0, 1.0, [0.0, 1.0, 0.0])];
    let (mut game, root) = game(json!([{"name": "Door"}]), &clips);
    let door = game.find(root, "Door");
    let open = || PlayClip::new("Open");
    let rise = PlayClip::new("Rise").fade(Duration::from_millis(400));
    for (command, seconds, place) in [
        (open().reverse(), 0.1, [0.9, 0.0]),
        (open().speed(0.5), 0.1, [0.95, 0.0]),
        (open().speed(2.0), 0.3, [0.6, 0.0]),
        (open().reverse(), 1.0, [0.0, 0.0]),
        (open(), 0.2, [0.2, 0.0]),
        // A quarter of the way through the fade, Open is at 0.3 s, and Rise at 0.1 s.
        (rise, 0.1, [0.75 * 0.3, 0.25 * 0.1]),
    ] {
        command.apply(game.entity(door));
        game.pass(seconds);
        game.assert_at(door, [place[0], place[1], 0.0], 1e-4);
    }
    game.pass(0.4);
    game.assert_at(door, [0.0, 0.5, 0.0], 1e-4);
    assert_eq!(game.get::<AnimationPlayer>(door).unwrap().playing_animations().count(), 1);
}

fn body(name: &str, kind: &str, y: f32, size: [f32; 3]) -> Value {
    let extras = json!({"physics": true, "body_type": kind, "physics_size": size, "friction": 1});
    json!({"name": name, "translation": [0, y, 0], "extras": extras})
}

fn lift_and_cargo() -> [Value; 2] {
    [body("Lift", "KINEMATIC", 0.0, [6.0, 6.0, 1.0]), body("Cargo", "DYNAMIC", 1.0, [1.0; 3])]
}

#[test]
fn cargo_stays_on_a_lift_that_a_clip_moves_itself_or_by_its_parent() {
    for moved in [0, 2] {
        let [lift, cargo] = lift_and_cargo();
        let nodes = json!([lift, cargo, {"name": "Arm", "children": [0]}]);
        let (mut game, root) = game(nodes, &[("Go", moved, 4.0, [4.0, 2.0, 0.0])]);
        let [lift, cargo] = ["Lift", "Cargo"].map(|name| game.find(root, name));
        // The cargo falls asleep first.
        game.pass(1.5);
        PlayClip::new("Go").apply(game.entity(root));
        game.pass(2.0);
        game.assert_at(lift, [2.0, 1.0, 0.0], 1e-3);
        // Friction takes a tenth of a second to bring it up to speed.
        game.assert_at(cargo, [2.0, 2.0, 0.0], 0.12);
        let velocity = game.get::<LinearVelocity>(lift).unwrap();
        assert!(velocity.abs_diff_eq(Vec3::new(1.0, 0.5, 0.0), 1e-2), "{velocity:?}");

        game.pass(3.0);
        game.assert_at(cargo, [4.0, 3.0, 0.0], 0.12);
        assert_eq!(game.get(lift), Some(&LinearVelocity::ZERO));
    }
}

#[test]
fn the_jump_at_the_end_of_a_loop_is_no_velocity() {
    let [lift, _] = lift_and_cargo();
    let (mut game, root) = game(json!([lift]), &[("Go", 0, 0.5, [1.0, 0.0, 0.0])]);
    let lift = game.find(root, "Lift");
    PlayClip::new("Go").repeat().apply(game.entity(lift));
    game.pass(0.2);
    for _ in 0..50 {
        game.pass(0.02);
        assert!((game.get::<LinearVelocity>(lift).unwrap().x - 2.0).abs() < 1e-2);
    }
}

#[test]
fn a_kinematic_character_whose_limbs_are_animated_keeps_the_game_s_velocity() {
    let [mut hero, _] = lift_and_cargo();
    hero["children"] = json!([1]);
    let (mut game, root) = game(json!([hero, {"name": "Arm"}]), &[("Wave", 1, 9.0, [1.0; 3])]);
    let hero = game.find(root, "Lift");
    PlayClip::new("Wave").apply(game.entity(hero));
    game.entity(hero).insert(LinearVelocity(Vec3::Z));
    game.pass(1.0);
    game.assert_at(hero, [0.0, 0.0, 1.0], 0.02);
}

/// A straight curve of 4 m along X, at this height.
fn rail(y: f32) -> Value {
    let spline = json!({"bezier_curve_point": [0, 0, 0, 4, 0, 0],
        "bezier_curve_handle_left": [-1, 0, 0, -1, 0, 0], "bezier_curve_handle_right": [1, 0, 0, 1, 0, 0]});
    json!({"name": "Rail", "translation": [0, y, 0], "extras": spline})
}

#[test]
fn cargo_stays_on_a_follower_that_turns_back_and_goes_on_through_an_edit() {
    let nodes = |follower: Value, y: f32| {
        let [mut lift, cargo] = lift_and_cargo();
        lift["extras"]["spline_follower"] = follower;
        json!([lift, cargo, rail(y)])
    };
    let follower =
        |speed: f32| json!({"curve": "Rail", "speed": speed, "repeat": "BACK_AND_FORTH"});
    let clips = [("Unused", 2, 1.0, [0.0; 3])];
    let (mut game, root) = game(nodes(follower(1.0), 0.0), &clips);
    let [lift, cargo] = ["Lift", "Cargo"].map(|name| game.find(root, name));
    game.pass(3.0);
    game.assert_at(lift, [3.0, 0.0, 0.0], 1e-3);
    game.assert_at(cargo, [3.0, 1.0, 0.0], 0.12);
    game.pass(2.0);
    game.assert_at(cargo, [3.0, 1.0, 0.0], 0.2);

    export(&game, nodes(follower(2.0), -1.0), &clips);
    game.wait_for("1 edited");
    game.pass(0.5);
    game.assert_at(lift, [2.0, -1.0, 0.0], 1e-3);
    game.entity(lift).get_mut::<FollowerPlayhead>().unwrap().is_paused = true;
    game.pass(0.5);
    game.assert_at(lift, [2.0, -1.0, 0.0], 1e-3);

    export(&game, nodes(Value::Null, -1.0), &clips);
    game.run_until(|game| game.count::<FollowerPlayhead>() == 0);
    game.pass(0.2);
    game.assert_at(lift, [0.0; 3], 1e-3);
}

#[test]
fn a_spawn_follows_a_curve_of_the_level() {
    let (mut game, _) = game(json!([rail(2.0)]), &[("Unused", 0, 1.0, [0.0; 3])]);
    let follower = json!({"spline_follower": {"curve": "Rail", "speed": 1, "start": 1}});
    game.export("props/cart.gltf", &prop(json!([{"name": "Cart", "extras": follower}])));
    let cart = (game.prefab("props/cart.gltf"), Transform::from_xyz(7.0, 7.0, 7.0));
    let spawn = game.app.world_mut().spawn(cart).id();
    game.wait_for("spawned");
    game.pass(1.0);
    let cart = game.find(spawn, "Cart");
    game.assert_at(cart, [2.0, 2.0, 0.0], 1e-3);
}

#[test]
fn a_clip_plays_by_itself_goes_on_through_an_edit_and_yields_to_the_game() {
    let nodes = |player: Value| {
        let group =
            json!({"name": "Mill", "children": [1, 2], "extras": {"animation_player": player}});
        json!([group, {"name": "Sail"}, {"name": "Wheel"}])
    };
    let player = |speed: f32| json!({"clip": "Turn", "speed": speed, "repeat": "BACK_AND_FORTH", "start": 0.2});
    let along = |name, node, to| (name, node, 1.0, to);
    let clips = [
        along("Turn", 1, [1.0, 0.0, 0.0]),
        along("Turn", 2, [0.0, 1.0, 0.0]),
        along("Fall", 2, [0.0, 0.0, 1.0]),
    ];
    let (mut game, root) = game(nodes(player(1.0)), &clips);
    let [sail, wheel] = ["Sail", "Wheel"].map(|name| game.find(root, name));
    game.pass(1.0);
    game.assert_at(sail, [0.8, 0.0, 0.0], 1e-4);
    game.assert_at(wheel, [0.0, 0.8, 0.0], 1e-4);

    PlayClip::new("Fall").apply(game.entity(wheel));
    export(&game, nodes(player(2.0)), &clips);
    game.wait_for("1 edited");
    game.pass(0.2);
    game.assert_at(sail, [0.4, 0.0, 0.0], 1e-4);
    game.assert_at(wheel, [0.0, 0.0, 0.2], 1e-4);

    export(&game, nodes(Value::Null), &clips);
    game.wait_for("1 edited");
    game.pass(0.2);
    game.assert_at(sail, [0.0; 3], 1e-4);
    game.assert_at(wheel, [0.0, 0.0, 0.4], 1e-4);
}
