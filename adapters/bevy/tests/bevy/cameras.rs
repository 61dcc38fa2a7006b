use crate::*;

fn with_camera(mut document: Value) -> Value {
    document["cameras"] =
        json!([{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}]);
    document
}

fn game(own_nodes: &[Value]) -> Game {
    let holder = |name| json!({"name": name, "extras": {"prefab": "props/b.gltf"}});
    let nodes = [&[holder("A"), holder("B")], own_nodes].concat();
    Game::new(&[
        ("a.gltf", with_camera(level(nodes.into()))),
        ("props/b.gltf", with_camera(prop(json!([{"name": "Camera", "camera": 0}])))),
    ])
}

fn active(game: &mut Game) -> Vec<Entity> {
    let mut cameras = game.app.world_mut().query::<(Entity, &Camera)>();
    cameras.iter(game.app.world()).filter(|(_, it)| it.is_active).map(|(it, _)| it).collect()
}

#[test]
fn props_do_not_take_the_window_from_the_game_unless_it_asks() {
    let mut game = game(&[]);
    let own = game.app.world_mut().spawn(Camera3d::default()).id();
    let root = game.spawn("a.gltf");
    game.spawn("props/b.gltf");
    assert_eq!((game.count::<Camera>(), active(&mut game)), (4, vec![own]));

    let chosen = game.find(root, "B/Camera");
    game.entity(chosen).get_mut::<Camera>().unwrap().is_active = true;
    game.app.update();
    assert_eq!(active(&mut game).len(), 2);
}

#[test]
fn the_level_s_own_camera_comes_first_and_yields_to_the_game_s() {
    let mut game = game(&[json!({"name": "Overview", "camera": 0})]);
    let root = game.spawn("a.gltf");
    assert_eq!(active(&mut game), [game.find(root, "Overview")]);

    let own = game.app.world_mut().spawn(Camera3d::default()).id();
    game.app.update();
    assert_eq!(active(&mut game), [own]);
}

#[test]
fn the_scene_s_camera_is_used_and_another_takes_over_when_it_goes() {
    let with_cameras = |names: &[&str], chosen: Option<&str>| {
        let nodes = names.iter().map(|name| json!({"name": name, "camera": 0}));
        let mut document = with_camera(level(nodes.collect()));
        document["scenes"][0]["extras"] = json!({"render_world": {"camera": chosen}});
        document
    };
    let mut game = Game::new(&[("a.gltf", with_cameras(&["A", "B", "C"], Some("B")))]);
    let root = game.spawn("a.gltf");
    let [a, b, c] = ["A", "B", "C"].map(|name| game.find(root, name));
    assert_eq!(active(&mut game), [b]);
    game.reload(&with_cameras(&["A", "B", "C"], Some("C")));
    assert_eq!(active(&mut game), [c]);
    game.reload(&with_cameras(&["A", "B"], None));
    assert_eq!(active(&mut game), [a]);
    game.entity(a).despawn();
    game.app.update();
    assert_eq!(active(&mut game), [b]);

    // No other is turned on in place of one that the game has turned off.
    game.entity(b).get_mut::<Camera>().unwrap().is_active = false;
    game.reload(&with_cameras(&["A", "B", "D"], None));
    assert_eq!(active(&mut game), []);
}
