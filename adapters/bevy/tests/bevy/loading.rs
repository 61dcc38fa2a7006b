//! What Bevy's asset system says about a level, and the ways in which it can be set up.

use bevy::asset::AssetMode;
use bevy::gltf::GltfLoaderSettings;

use crate::*;

/// A grey PNG of one pixel.
const PIXEL: &[u8] =
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0\x3a\x7e\x9b\x55\
    \0\0\0\nIDATx\x9cch\0\0\0\x82\0\x81\x77\xcd\x72\xb6\0\0\0\0IEND\xaeB`\x82";

/// A level with a camera, and a prefab that has a camera and a mesh.
fn files() -> [(&'static str, Value); 2] {
    let mut street = level(json!([{"camera": 0}, {"extras": {"prefab": "props/b.gltf"}}]));
    let mut lamp = prop(json!([{"name": "Lamp", "mesh": 1}, {"camera": 0}]));
    for document in [&mut street, &mut lamp] {
        let lens = json!({"yfov": 1, "znear": 0.1});
        document["cameras"] = json!([{"type": "perspective", "perspective": lens}]);
    }
    [("a.gltf", street), ("props/b.gltf", lamp)]
}

/// Writes a `.meta` file that turns cameras off.
fn write_meta(game: &Game, path: &str, loader: &str) {
    let server = game.server();
    bevy::tasks::block_on(server.write_default_loader_meta_file_for_path(path.to_owned())).unwrap();
    let path = format!("{path}.meta");
    let meta = std::fs::read_to_string(game.folder.path().join(&path)).unwrap();
    let meta = meta.replace("load_cameras: true", "load_cameras: false");
    game.write(&path, meta.replace("bevy_gltf::loader::GltfLoader", loader));
}

#[test]
fn a_handle_is_loaded_only_with_all_that_it_needs_and_then_spawns_at_once() {
    let [street, (path, mut lamp)] = files();
    lamp["images"] = json!([{"uri": "grey.png"}]);
    lamp["textures"] = json!([{"source": 0}]);
    lamp["materials"] = json!([{"emissiveTexture": {"index": 0}}]);
    lamp["meshes"][1]["primitives"][0]["material"] = json!(0);
    let mut game = Game::with(&[street, (path, lamp)], |app, plugins| {
        let images = bevy::image::ImageLoader::new(bevy::image::CompressedImageFormats::NONE);
        app.add_plugins(plugins).register_asset_loader(images);
    });
    game.write("props/grey.png", PIXEL);
    let root = game.root("a.gltf");
    game.run_until(|game| game.server().is_loaded(&root.file));
    let materials = game.app.world().resource::<Assets<bevy::gltf::GltfMaterial>>();
    let texture = materials.iter().find_map(|(_, paint)| paint.emissive_texture.clone()).unwrap();
    assert!(game.server().is_loaded(&texture));

    let root = game.app.world_mut().spawn(root).id();
    game.app.update();
    let lamp = game.find(root, "Lamp");
    assert_eq!(game.sizes(lamp), [2.0]);
}

#[test]
fn a_handle_fails_when_any_file_is_broken_and_recovers_when_it_is_mended() {
    for broken in ["a.gltf", "props/b.gltf", "shapes.bin"] {
        let mut game = Game::new(&files());
        let whole = std::fs::read(game.folder.path().join(broken)).unwrap();
        game.write(broken, &whole[..50]);
        let file = game.root("a.gltf").file;
        game.run_until(|game| game.server().load_state(&file).is_failed());
        let state = format!("{:?}", game.server().load_state(&file));
        assert!(state.contains(broken) || state.contains("truncated"), "{state}");

        game.write(broken, whole);
        game.run_until(|game| game.server().is_loaded_with_dependencies(&file));
    }
}

#[test]
fn settings_from_code_reach_the_level_its_prefabs_and_its_edits() {
    let mut game = Game::new(&files());
    let no_cameras = |settings: &mut GltfLoaderSettings| settings.load_cameras = false;
    let file = game.server().load_builder().with_settings(no_cameras).load("a.gltf");
    let root = game.app.world_mut().spawn(LevelRoot::new(file)).id();
    game.wait_for("spawned");
    assert_eq!((game.count::<Camera>(), game.count::<Mesh3d>()), (0, 1));

    let lamp = game.find(root, "Lamp");
    EditLevel::new("health", 1).apply(game.entity(lamp));
    game.wait_for("updated");
    assert_eq!(game.count::<Camera>(), 0);
}

#[test]
fn a_meta_file_gives_settings_whichever_of_the_two_loaders_it_names() {
    let [bevy_s, ours] = ["bevy_gltf::loader::GltfLoader", "gltf_components_bevy::LevelLoader"];
    for (path, loader, cameras) in
        [("a.gltf", bevy_s, 0), ("a.gltf", ours, 0), ("props/b.gltf", bevy_s, 1)]
    {
        let mut game = Game::new(&files());
        write_meta(&game, path, loader);
        let root = game.spawn("a.gltf");
        assert_eq!((game.count::<Camera>(), game.count::<Mesh3d>()), (cameras, 1));
        let file = game.get::<LevelRoot>(root).unwrap().file.id();
        assert_eq!(game.server().is_loaded(file), (path, loader) != ("a.gltf", bevy_s));

        game.export("a.gltf", &level(json!([{"name": "Late"}])));
        game.run_until(|game| game.try_find(root, "Late").is_some());
    }
}

#[test]
fn processed_assets_load_and_reload() {
    let (source, processed) = (Game::new(&files()), TempDir::new().unwrap());
    let assets = AssetPlugin {
        mode: AssetMode::Processed,
        processed_file_path: processed.path().to_str().unwrap().into(),
        ..asset_plugin(source.folder.path())
    };
    let mut game = Game::with(&[], |app, plugins| _ = app.add_plugins(plugins.set(assets)));
    let log = processed.path().join("log");
    let processor = game.app.world().resource::<bevy::asset::processor::AssetProcessor>();
    let factory = bevy::asset::processor::FileTransactionLogFactory { file_path: log };
    processor.data().set_log_factory(Box::new(factory)).unwrap();

    let root = game.spawn("a.gltf");
    let lamp = game.find(root, "Lamp");
    assert_eq!(game.sizes(lamp), [2.0]);
    source.export("props/b.gltf", &prop(json!([{"name": "Lamp", "mesh": 2}])));
    game.run_until(|game| game.sizes(lamp) == [3.0]);
}

#[test]
fn a_root_can_be_written_in_bsn() {
    let mut game = Game::new(&files());
    game.app.world_mut().spawn_scene(bsn! { LevelRoot { file: "a.gltf" } }).unwrap();
    game.wait_for("spawned");
    assert_eq!(game.count::<Mesh3d>(), 1);
}

#[test]
fn a_scene_label_says_what_to_write() {
    let mut game = Game::new(&files());
    game.request("a.gltf#Scene0");
    assert!(game.wait_for("takes no `#Scene0`").contains(r#"Write `assets.load("a.gltf")`"#));
}

#[test]
fn blender_gets_a_report_on_each_load() {
    let reports = TempDir::new().unwrap();
    let files = [("a.gltf", level(json!([{"name": "Crate", "extras": {"health": "lots"}}])))];
    let mut game = Game::with_levels(&files, level_plugin().write_reports(reports.path()));
    game.request("a.gltf");
    game.wait_for("lots");
    let report = std::fs::read(reports.path().join("a.gltf.report.json")).unwrap();
    let report: Value = serde_json::from_slice(&report).unwrap();
    assert_eq!(
        (&report["loaded"], &report["diagnostics"][0]["node"]),
        (&json!(false), &json!("Crate"))
    );
}

#[test]
fn a_handle_follows_a_prefab_that_changes_breaks_and_is_mended() {
    let mut game = Game::new(&files());
    let file = game.root("a.gltf").file;
    let has = |game: &Game, name| {
        let held = game.app.world().resource::<Assets<LevelFile>>().get(&file);
        game.server().is_loaded(&file) && held.is_some_and(|held| held.level().find(name).is_some())
    };
    game.run_until(|game| has(game, "Lamp"));
    game.export("props/b.gltf", &prop(json!([{"name": "Cone"}])));
    game.run_until(|game| has(game, "Cone"));
    game.write("props/b.gltf", "{");
    game.run_until(|game| game.server().load_state(&file).is_failed());
    game.export("props/b.gltf", &prop(json!([{"name": "Bench"}])));
    game.run_until(|game| has(game, "Bench"));
}

#[test]
fn without_a_watcher_a_reload_of_the_handle_reaches_every_scene_and_edit() {
    let house = |x: f32| {
        let mut house = level(json!([{"name": "Door", "translation": [x, 0, 0]}]));
        house["scenes"] = json!([{"nodes": [0]}, {"name": "Night", "nodes": [0]}]);
        house
    };
    let source = Game::new(&[("a.gltf", house(0.0))]);
    let assets = AssetPlugin {
        watch_for_changes_override: Some(false),
        ..asset_plugin(source.folder.path())
    };
    let mut game = Game::with(&[], |app, plugins| _ = app.add_plugins(plugins.set(assets)));
    let plain = game.root("a.gltf");
    let edited = plain.clone().edit(Edits::new().set("Door", "health", 1));
    let doors = [plain.clone().scene("Night"), edited, plain].map(|root| {
        let root = game.app.world_mut().spawn(root).id();
        game.wait_for("spawned");
        game.find(root, "Door")
    });
    source.export("a.gltf", &house(2.0));
    game.server().reload("a.gltf");
    game.run_until(|game| {
        doors.iter().all(|&door| game.get::<Transform>(door).unwrap().translation.x == 2.0)
    });
    assert_eq!(game.count::<Health>(), 1);
}

#[test]
fn an_extension_that_is_required_and_draws_nothing_is_no_reason_to_refuse_a_file() {
    let mut document = level(json!([{"name": "Box", "mesh": 1}]));
    let required = json!(["KHR_physics_rigid_bodies", "KHR_implicit_shapes"]);
    (document["extensionsUsed"], document["extensionsRequired"]) = (required.clone(), required);
    let mut game = Game::new(&[("a.gltf", document)]);
    let root = game.spawn("a.gltf");
    let drawn = game.find(root, "Box");
    assert_eq!(game.sizes(drawn), [2.0]);
}

#[test]
fn the_options_of_two_calls_add_up() {
    let levels =
        level_plugin().loader(|it| it.ignore_keys(["a"])).loader(|it| it.ignore_keys(["b"]));
    let files = [("a.gltf", level(json!([{"extras": {"a": 1, "b": 1, "c": 1}}])))];
    let mut game = Game::with_levels(&files, levels);
    let root = game.spawn("a.gltf");
    let found = game.levels(|levels| levels.of(root).unwrap().level().diagnostics().to_vec());
    assert_eq!(Vec::from_iter(found.iter().map(|found| found.key.as_deref())), [Some("c")]);
}

#[test]
fn a_path_in_another_letter_case_is_found_and_followed_on_every_system() {
    let street = level(json!([{"extras": {"prefab": "Props/B.gltf"}}]));
    let mut game =
        Game::new(&[("a.gltf", street), ("props/b.gltf", prop(json!([{"name": "Box"}])))]);
    let root = game.spawn("a.gltf");
    game.find(root, "Box");
    game.export("props/b.gltf", &prop(json!([{"name": "Cone"}])));
    game.run_until(|game| game.try_find(root, "Cone").is_some());
}
