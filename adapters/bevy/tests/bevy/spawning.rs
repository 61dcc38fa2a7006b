use bevy::gltf::GltfPlugin;
use gltf_components_std::physics::Physics;
use gltf_components_std::sound::Sound;
use gltf_components_std::spline::Spline;

use crate::*;

const LEVELS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/data/levels/");

fn blender_game(level: &str) -> Game {
    let game = Game::new(&[]);
    for file in [level, "props/lamp.glb", "props/bulb.glb", "props/cone.glb"] {
        game.write(file, std::fs::read(format!("{LEVELS}{file}")).unwrap());
    }
    game
}

#[test]
fn a_level_stands_where_blender_has_it() {
    let mut game = blender_game("track-4.5.glb");
    let root = game.spawn("track-4.5.glb");
    let expected = std::fs::read(format!("{LEVELS}track.expected.json")).unwrap();
    let expected: Value = serde_json::from_slice(&expected).unwrap();

    let objects =
        expected["objects"].as_object().unwrap().iter().map(|(name, o)| (name.clone(), o));
    let in_prefabs =
        expected["prefab_instances"].as_array().unwrap().iter().map(|object| {
            (Vec::<String>::deserialize(&object["chain"]).unwrap().join("/"), object)
        });
    for (path, object) in objects.chain(in_prefabs) {
        let entity = game.find(root, &path);
        let blender =
            Mat4::from_cols_array(&<[f32; 16]>::deserialize(&object["world_matrix"]).unwrap());
        let bevy = game.get::<GlobalTransform>(entity).unwrap().to_matrix();
        assert!(bevy.abs_diff_eq(blender, 2e-4), "{path}: {bevy} and {blender}");
        assert!(path.ends_with(game.get::<Name>(entity).unwrap().as_str()));

        if let Some(authored) = object.get("effective") {
            let event = game.get::<Authored<Sound>>(entity).map(|sound| json!(sound.event));
            assert_eq!(
                event.as_ref(),
                (authored["sound"] == true).then_some(&authored["sound_event"])
            );
            assert_eq!(
                game.get::<Authored<Physics>>(entity).is_some(),
                authored["physics"] == true
            );
        }
    }
    let (line, pole) = (game.find(root, "RaceLine"), game.find(root, "LampSpot/Pole"));
    assert!(game.get::<Authored<Spline>>(line).is_some());
    assert!(game.vertices(pole)[0].len() >= 8);
    assert!(game.levels(|levels| levels.unbound(root).is_empty()));
}

#[test]
fn a_file_that_bevy_cannot_draw_fails_with_the_reason() {
    let mut game = blender_game("track-4.5-draco.glb");
    game.request("track-4.5-draco.glb");
    let message = game.wait_for("Bevy's glTF loader refuses track-4.5-draco.glb");
    assert!(message.contains("KHR_draco_mesh_compression"), "{message}");
    assert_eq!(game.count::<InLevel>(), 0);
}

#[test]
fn a_server_without_the_gltf_plugin_gets_the_components_alone() {
    let files = [("a.gltf", level(json!([{"mesh": 0, "extras": {"health": 3}}])))];
    let mut game =
        Game::with(&files, |app, plugins| _ = app.add_plugins(plugins.disable::<GltfPlugin>()));
    game.spawn("a.gltf");
    assert_eq!((game.count::<Health>(), game.count::<Mesh3d>()), (1, 0));
}

#[test]
fn an_observer_can_resolve_references_within_each_prefab_instance() {
    #[derive(Component)]
    struct Target(Entity);

    let room = prop(json!([{"name": "Switch", "extras": {"opens": "Door"}}, {"name": "Door"}]));
    let holder = |name| json!({"name": name, "extras": {"prefab": "props/room #1.gltf"}});
    let mut game = Game::new(&[
        ("a.gltf", level(json!([holder("A"), holder("B")]))),
        ("props/room #1.gltf", room),
    ]);
    game.app.add_observer(
        |add: OnAdd<Opens>, opens: Query<&Opens>, levels: Levels, mut commands: Commands| {
            let door = levels.resolve(add.entity, &opens.get(add.entity).unwrap().0).unwrap();
            commands.entity(add.entity).insert(Target(door));
        },
    );
    let root = game.spawn("a.gltf");
    for room in ["A", "B"] {
        let [switch, door] =
            ["Switch", "Door"].map(|name| game.find(root, &format!("{room}/{name}")));
        assert_eq!(game.get::<Target>(switch).unwrap().0, door);
        assert_eq!(
            game.levels(|levels| levels.node(door).unwrap().path()),
            format!("/{room}/Door")
        );
    }
}

#[test]
fn an_observer_can_despawn_what_is_being_spawned() {
    let nodes =
        json!([{"children": [1], "extras": {"health": 0}}, {"mesh": 0, "extras": {"health": 1}}]);
    let mut game = Game::new(&[("a.gltf", level(nodes))]);
    game.app.add_observer(|add: OnAdd<Health>, mut commands: Commands| {
        commands.entity(add.entity).despawn()
    });
    game.spawn("a.gltf");
    assert_eq!((game.count::<Health>(), game.count::<Mesh3d>()), (0, 0));
}

#[test]
fn a_type_that_is_not_bound_is_named() {
    #[extras_component(key = "forgotten")]
    #[derive(Clone, Serialize, Deserialize)]
    struct Forgotten;

    let mut game =
        Game::new(&[("a.gltf", level(json!([{"extras": {"forgotten": true, "health": 1}}])))]);
    let root = game.spawn("a.gltf");
    let unbound = game.levels(|levels| levels.unbound(root).join(" "));
    assert!(unbound.ends_with("Forgotten") && !unbound.contains(' '), "{unbound}");
}

#[test]
fn a_prefab_whose_handle_is_kept_spawns_within_the_frame() {
    let mut game = Game::new(&[("props/b.gltf", prop(json!([{"name": "Box", "mesh": 1}])))]);
    let kept = game.root("props/b.gltf");
    let first = game.spawn("props/b.gltf");
    game.entity(first).despawn();
    game.app.update();

    let copies = [1.0, 2.0].map(|x| {
        (x, game.app.world_mut().spawn((kept.clone(), Transform::from_xyz(x, 0.0, 0.0))).id())
    });
    game.app.update();
    for (x, copy) in copies {
        let entity = game.find(copy, "Box");
        assert_eq!(game.get::<GlobalTransform>(entity).unwrap().translation().x, x);
        assert_eq!(game.sizes(entity), [2.0]);
    }
}

#[test]
fn a_level_that_is_let_go_leaves_no_entity_and_no_asset() {
    let holder = level(json!([{"name": "Spot", "mesh": 0, "extras": {"prefab": "props/b.gltf"}}]));
    let mut game = Game::new(&[
        ("a.gltf", holder),
        ("props/b.gltf", prop(json!([{"name": "Box", "mesh": 1}]))),
    ]);
    let [despawned, emptied] = [game.spawn("a.gltf"), game.spawn("a.gltf")];
    let carried_off = game.find(despawned, "Box");
    game.entity(carried_off).remove::<ChildOf>();

    game.entity(despawned).despawn();
    game.entity(emptied).remove::<LevelRoot>();
    game.run_until(|game| {
        let world = game.app.world();
        world.resource::<Assets<Mesh>>().is_empty()
            && world.resource::<Assets<LevelFile>>().is_empty()
    });
    assert_eq!(game.count::<InLevel>(), 0);
}

#[test]
fn a_scene_is_chosen_by_name_and_its_components_go_on_the_level_s_own_entity() {
    let mut document = level(json!([{"name": "Sun", "mesh": 0}, {"name": "Moon", "mesh": 1}]));
    document["scenes"] =
        json!([{"nodes": [0]}, {"name": "Night", "nodes": [1], "extras": {"health": 7}}]);
    let mut game = Game::new(&[("a.gltf", document)]);
    let night = game.root("a.gltf").scene("Night");
    let root = game.app.world_mut().spawn(night).id();
    game.wait_for("spawned");

    let (moon, scene) =
        (game.find(root, "Moon"), game.levels(|levels| levels.of(root).unwrap().root()));
    assert_eq!((game.try_find(root, "Sun"), game.sizes(moon)), (None, vec![2.0]));
    assert_eq!(game.get(scene), Some(&Health(7)));
}

#[extras_component(key = "decal")]
#[derive(Clone, Serialize, Deserialize)]
struct Decal(gltf_components::AssetPath);

#[test]
fn an_asset_path_gets_a_warning_only_if_its_file_is_missing() {
    let decal = |name: &str| json!({"name": name, "extras": {"decal": name}});
    let mut game =
        Game::new(&[("wall.gltf", level(json!([decal("here.png"), decal("gone.png")])))]);
    game.write("here.png", []);
    let root = game.spawn("wall.gltf");
    let found = game.levels(|levels| levels.of(root).unwrap().level().diagnostics().to_vec());
    let found: Vec<_> = found.iter().map(|found| (found.code, found.node.as_deref())).collect();
    assert_eq!(found, [("missing-file", Some("gone.png"))]);
}

#[test]
fn a_crate_that_waits_for_bevy_s_scenes_hears_of_each_spawn_once() {
    use bevy::world_serialization::WorldInstanceReady;

    let document = |x: f32| level(json!([{"name": "Box", "mesh": 0, "translation": [x, 0, 0]}]));
    let mut game = Game::new(&[("a.gltf", document(0.0))]);
    game.app.add_observer(
        |ready: On<WorldInstanceReady>, below: Query<&Children>, mut journal: ResMut<Journal>| {
            journal.0.push(format!("ready with {}", below.iter_descendants(ready.entity).count()));
        },
    );
    let root = game.request("a.gltf");
    assert_eq!(game.wait_for("ready"), "ready with 3");
    game.reload(&document(1.0));
    (0..3).for_each(|_| game.app.update());
    assert_eq!(game.app.world().resource::<Journal>().0, [""; 0]);
    ResetLevel.apply(game.entity(root));
    assert_eq!(game.wait_for("ready"), "ready with 3");
}
