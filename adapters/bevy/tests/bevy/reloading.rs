use crate::*;

#[derive(Component)]
struct Driver;

fn track(car_health: Value, wall_x: f32) -> Value {
    level(json!([
        {"name": "Car", "mesh": 0, "extras": {"health": car_health}},
        {"name": "Wall", "mesh": 1, "translation": [wall_x, 0, 0], "extras": {"health": 5}},
    ]))
}

#[test]
fn an_export_arrives_through_broken_ones_with_the_game_s_state_intact() {
    let mut game = Game::new(&[("a.gltf", track(json!(100), 0.0))]);
    let root = game.spawn("a.gltf");
    let [car, wall] = ["Car", "Wall"].map(|name| game.find(root, name));
    game.entity(car).insert((Driver, Health(40), Transform::from_xyz(0.0, 0.0, 9.0)));

    game.write("a.gltf", &track(json!(100), 3.0).to_string()[..200]);
    game.wait_for("truncated");
    game.export("a.gltf", &track(json!("lots"), 3.0));
    assert!(game.wait_for("lots").contains(r#"a.gltf, "Car", `health`"#));
    assert_eq!(game.get::<Transform>(wall).unwrap().translation.x, 0.0);

    game.export("a.gltf", &track(json!(100), 3.0));
    assert_eq!(game.wait_for("updated"), "updated: 1 moved");
    assert_eq!(game.get::<GlobalTransform>(wall).unwrap().translation().x, 3.0);
    assert_eq!(game.get::<GlobalTransform>(car).unwrap().translation().z, 9.0);
    assert_eq!((game.get(car), game.get::<Driver>(car).is_some()), (Some(&Health(40)), true));

    game.export("a.gltf", &track(json!(120), 3.0));
    game.wait_for("1 edited");
    assert_eq!(game.get(car), Some(&Health(120)));
}

#[test]
fn an_identical_export_touches_nothing() {
    let mut game = Game::new(&[("a.gltf", track(json!(100), 0.0))]);
    game.spawn("a.gltf");
    let stamps = |game: &mut Game| {
        type Stamped<'a> =
            (Entity, Ref<'a, Transform>, Option<Ref<'a, Health>>, Option<Ref<'a, Mesh3d>>);
        let mut query = game.app.world_mut().query::<Stamped<'_>>();
        Vec::from_iter(query.iter(game.app.world()).map(|(entity, transform, health, mesh)| {
            (
                entity,
                transform.last_changed(),
                health.map(|c| c.last_changed()),
                mesh.map(|c| c.0.id()),
            )
        }))
    };
    let before = stamps(&mut game);
    game.export("a.gltf", &track(json!(100), 0.0));
    game.wait_for("updated");
    assert_eq!(stamps(&mut game), before);
}

#[test]
fn a_prefab_that_was_missing_is_picked_up_and_then_followed() {
    let holder = level(json!([{"name": "Spot", "extras": {"prefab": "props/b.gltf"}}]));
    let mut game = Game::new(&[]);
    let root = game.request("a.gltf");
    game.wait_for(r#"no file "a.gltf""#);
    game.export("a.gltf", &holder);
    game.wait_for(r#"no file "props/b.gltf""#);

    game.export("props/b.gltf", &prop(json!([{"name": "Box", "mesh": 0}])));
    game.wait_for("spawned");
    let entity = game.find(root, "Box");
    game.export("props/b.gltf", &prop(json!([{"name": "Lid"}, {"name": "Box", "mesh": 2}])));
    game.wait_for("1 added");
    assert_eq!((game.find(root, "Box"), game.sizes(entity)), (entity, vec![3.0]));
}

/// Bevy's watcher reports nothing while a file keeps being replaced.
#[test]
fn a_drag_is_followed_while_it_lasts() {
    let holder = |x: f32| {
        level(json!([
            {"name": "Spot", "translation": [x, 0, 0], "extras": {"prefab": "props/b.gltf"}},
        ]))
    };
    let content = |x: f32| prop(json!([{"name": "Box", "translation": [x, 0, 0]}]));
    let mut game = Game::new(&[("a.gltf", holder(0.0)), ("props/b.gltf", content(0.0))]);
    let root = game.spawn("a.gltf");
    let drag = |game: &mut Game, file: &str, name: &str, document: &dyn Fn(f32) -> Value| {
        let entity = game.find(root, name);
        let (mut x, mut places) = (0.0, Vec::new());
        game.run_until(|game| {
            x += 1.0;
            game.replace(file, &document(x));
            places.push(game.get::<Transform>(entity).unwrap().translation.x);
            places.dedup();
            places.len() > 10
        });
        game.run_until(|game| game.get::<Transform>(entity).unwrap().translation.x == x);
    };
    drag(&mut game, "a.gltf", "Spot", &holder);
    drag(&mut game, "props/b.gltf", "Box", &content);

    // An edited level is loaded in another way.
    let spot = game.find(root, "Spot");
    EditLevel::new("health", 7).apply(game.entity(spot));
    game.wait_for("1 edited");
    drag(&mut game, "a.gltf", "Spot", &holder);
    assert_eq!(game.get(spot), Some(&Health(7)));
}

#[test]
fn what_the_game_despawned_stays_away() {
    let mut game = Game::new(&[("a.gltf", track(json!(1), 0.0))]);
    let root = game.spawn("a.gltf");
    let car = game.find(root, "Car");
    game.entity(car).despawn();
    game.export("a.gltf", &track(json!(2), 1.0));
    game.wait_for("1 moved");
    assert_eq!((game.count::<Health>(), game.count::<Mesh3d>()), (1, 1));
}

#[test]
fn an_object_that_the_game_has_reparented_moves_as_far_as_the_artist_moves_it() {
    let mut game = Game::new(&[("a.gltf", track(json!(1), 3.0))]);
    let root = game.spawn("a.gltf");
    let wall = game.find(root, "Wall");
    let turned = Transform::from_xyz(3.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(1.0));
    let carrier = game.app.world_mut().spawn(turned.with_scale(Vec3::splat(2.0))).id();
    game.app.update();
    game.entity(wall).set_parent_in_place(carrier);

    game.reload(&track(json!(1), 3.1));
    let expected = Mat4::from_translation(Vec3::new(3.1, 0.0, 0.0));
    assert!(game.get::<GlobalTransform>(wall).unwrap().to_matrix().abs_diff_eq(expected, 1e-5));
    assert_eq!(game.get(wall), Some(&ChildOf(carrier)));
}
