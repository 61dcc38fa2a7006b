use crate::*;

fn street(x: f32) -> Value {
    level(
        json!([{"name": "Spot", "translation": [x, 0, 0], "extras": {"prefab": "props/lamp.gltf"}}]),
    )
}

fn game() -> Game {
    Game::new(&[
        ("a.gltf", street(0.0)),
        ("props/lamp.gltf", prop(json!([{"name": "Lamp", "mesh": 0}]))),
        ("props/cone.gltf", prop(json!([{"name": "Cone", "mesh": 2}]))),
    ])
}

fn swap(game: &mut Game, holder: Entity, path: &str) {
    game.app.world_mut().commands().entity(holder).queue(EditLevel::new("prefab", path));
    game.app.world_mut().flush();
}

#[test]
fn a_swap_keeps_the_holder_spares_other_copies_and_outlasts_a_reload() {
    let mut game = game();
    let [root, other] = [game.spawn("a.gltf"), game.spawn("a.gltf")];
    let [holder, lamp] = ["Spot", "Lamp"].map(|name| game.find(root, name));
    swap(&mut game, holder, "props/cone.gltf");
    game.wait_for("updated");

    let cone = game.find(root, "Cone");
    assert_eq!((game.get(cone), game.sizes(cone)), (Some(&ChildOf(holder)), vec![3.0]));
    assert!(game.app.world().get_entity(lamp).is_err());

    game.export("a.gltf", &street(5.0));
    let other_lamp = game.find(other, "Lamp");
    game.run_until(|game| {
        [cone, other_lamp]
            .iter()
            .all(|&e| game.get::<GlobalTransform>(e).unwrap().translation().x == 5.0)
    });
}

#[test]
fn a_swap_that_fails_changes_nothing_and_is_forgotten() {
    let mut game = game();
    let root = game.spawn("a.gltf");
    let [holder, lamp] = ["Spot", "Lamp"].map(|name| game.find(root, name));
    swap(&mut game, holder, "props/nothing.gltf");
    game.wait_for(r#"no file "props/nothing.gltf""#);

    game.export("a.gltf", &street(5.0));
    game.wait_for("moved");
    assert_eq!((game.find(root, "Lamp"), game.sizes(lamp)), (lamp, vec![1.0]));
}

#[test]
fn edits_in_one_frame_all_apply_in_order() {
    let mut game = game();
    let root = game.spawn("a.gltf");
    let holder = game.find(root, "Spot");
    for path in ["", "props/nothing.gltf", "props/cone.gltf"] {
        swap(&mut game, holder, path);
    }
    game.app.world_mut().commands().entity(holder).queue(EditLevel::new("health", 9));
    game.app.world_mut().flush();
    game.run_until(|game| game.get(holder) == Some(&Health(9)));
    assert_eq!((game.try_find(root, "Cone").is_some(), game.count::<Mesh3d>()), (true, 1));
}

#[test]
fn another_file_on_a_root_replaces_the_content_only_once_it_loads() {
    let mut game = game();
    let root = game.spawn("props/lamp.gltf");
    let [missing, cone] = ["props/nothing.gltf", "props/cone.gltf"].map(|path| game.root(path));
    game.entity(root).insert(missing);
    game.wait_for("no file");
    let lamp = game.find(root, "Lamp");
    assert_eq!(game.sizes(lamp), [1.0]);

    game.entity(root).insert(cone);
    game.wait_for("spawned");
    let cone = game.find(root, "Cone");
    assert_eq!((game.sizes(cone), game.count::<Mesh3d>()), (vec![3.0], 1));
}

#[test]
fn content_follows_edits_and_exports_while_its_successor_fails_to_load() {
    let mut game = game();
    let root = game.spawn("a.gltf");
    let holder = game.find(root, "Spot");
    let missing = game.root("props/nothing.gltf");
    game.entity(root).insert(missing);
    game.wait_for("no file");

    game.export("a.gltf", &street(5.0));
    game.wait_for("moved");
    swap(&mut game, holder, "props/cone.gltf");
    game.run_until(|game| game.try_find(root, "Cone").is_some());

    game.export("props/nothing.gltf", &prop(json!([{"name": "Late"}])));
    game.wait_for("spawned");
    assert_eq!((game.try_find(root, "Late").is_some(), game.count::<Mesh3d>()), (true, 0));
}

#[test]
fn a_failed_edit_leaves_the_files_of_a_bad_export_watched() {
    let mut game = game();
    let root = game.spawn("a.gltf");
    let holder = game.find(root, "Spot");
    let new = json!({"name": "New", "extras": {"prefab": "props/late.gltf"}});
    game.export("a.gltf", &level(json!([{"name": "Spot"}, new])));
    game.wait_for("no file");
    swap(&mut game, holder, "props/nothing.gltf");
    game.wait_for("nothing.gltf");

    game.export("props/late.gltf", &prop(json!([{"name": "Late"}])));
    game.run_until(|game| game.try_find(root, "Late").is_some());
}

#[test]
fn taking_a_root_off_and_putting_it_back_restarts_the_level() {
    let mut game = game();
    let root = game.spawn("a.gltf");
    let lamp = game.find(root, "Lamp");
    game.entity(lamp).despawn();
    let level = game.entity(root).take::<LevelRoot>().unwrap();
    game.entity(root).insert(level);
    game.wait_for("spawned");
    let lamp = game.find(root, "Lamp");
    assert_eq!((game.sizes(lamp), game.count::<Mesh3d>()), (vec![1.0], 1));
}

#[test]
fn a_reset_brings_back_what_the_game_took_and_forgets_all_edits_but_the_root_s() {
    let mut game = game();
    let edited = game.root("a.gltf").edit(Edits::new().set("Spot", "health", 3));
    let root = game.app.world_mut().spawn(edited).id();
    game.wait_for("spawned");
    let holder = game.find(root, "Spot");
    swap(&mut game, holder, "props/cone.gltf");
    game.wait_for("updated");
    game.entity(holder).insert((Health(0), Transform::from_xyz(9.0, 0.0, 0.0)));

    ResetLevel.apply(game.entity(holder));
    EditLevel::from(Edits::new().set("Spot/Lamp", "health", 4)).apply(game.entity(root));
    game.run_until(|game| game.count::<Health>() == 2);
    let [holder, lamp] = ["Spot", "Lamp"].map(|name| game.find(root, name));
    assert_eq!([game.get(holder), game.get(lamp)], [Some(&Health(3)), Some(&Health(4))]);
    assert_eq!((game.count::<Mesh3d>(), game.get(holder)), (1, Some(&Transform::IDENTITY)));
}

#[test]
fn a_hundred_edits_of_one_frame_take_one_load_and_a_bad_one_among_them_fails_alone() {
    let boxes = Vec::from_iter((0..100).map(|n| json!({"name": format!("Box{n}")})));
    let mut game = Game::new(&[("a.gltf", level(boxes.into()))]);
    let root = game.spawn("a.gltf");
    let boxes = Vec::from_iter((0..100).map(|n| game.find(root, &format!("Box{n}"))));
    boxes.iter().for_each(|&object| EditLevel::new("health", 1).apply(game.entity(object)));
    assert_eq!(game.wait_for("updated"), "updated: 100 edited");

    for (n, &object) in boxes.iter().enumerate() {
        let health = if n == 40 { json!("lots") } else { json!(2) };
        EditLevel::new("health", health).apply(game.entity(object));
    }
    game.run_until(|game| game.get(boxes[99]) == Some(&Health(2)));
    let failures = game.app.world().resource::<Journal>().0.iter().filter(|it| it.contains("lots"));
    assert_eq!(failures.count(), 1);
    let unchanged = boxes.iter().filter(|&&object| game.get(object) != Some(&Health(2)));
    assert_eq!(Vec::from_iter(unchanged), [&boxes[40]]);
}

#[test]
fn a_spawn_and_a_scene_can_be_edited_and_take_vectors_as_the_game_has_them() {
    #[extras_component(key = "wind")]
    #[derive(Component, Bind, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Wind {
        #[extras(blender_axes)]
        push: Vec3,
    }

    let mut game = game();
    let (level, lamp) = (game.spawn("a.gltf"), game.prefab("props/lamp.gltf"));
    let spawn = game.app.world_mut().spawn(lamp).id();
    game.wait_for("spawned");
    for (root, path) in [(level, "Spot/Lamp"), (spawn, "Lamp")] {
        let lamp = game.find(root, path);
        EditLevel::new("health", 5).apply(game.entity(root));
        EditLevel::from(Edits::new().insert(path, &Wind { push: Vec3::Y }))
            .apply(game.entity(lamp));
        game.wait_for("updated");
        assert_eq!(
            (game.get(root), game.get(lamp)),
            (Some(&Health(5)), Some(&Wind { push: Vec3::Y }))
        );
    }
}
