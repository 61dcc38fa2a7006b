use bevy::time::TimeUpdateStrategy;

use crate::*;

/// A rig whose bone each clip moves along X at a steady speed, for ten seconds.
fn puppet(game: &Game, clips: &[(&str, f32)]) {
    let mut numbers = vec![0.0, 10.0];
    let mut document =
        level(json!([{"name": "Rig", "children": [1]}, {"name": "Bone", "mesh": 0}]));
    document["skins"] = json!([{"joints": [1]}]);
    let mut add = |list: &str, entry: Value| {
        let entries = document[list].as_array().cloned().unwrap_or_default();
        document[list] = [entries, vec![entry]].concat().into();
    };
    let accessor = |kind, offset| json!({"bufferView": 1, "byteOffset": offset, "componentType": 5126, "type": kind, "count": 2});
    add("accessors", accessor("SCALAR", 0));
    for (place, &(name, speed)) in clips.iter().enumerate() {
        add("accessors", accessor("VEC3", 4 * numbers.len()));
        numbers.extend([0.0, 0.0, 0.0, 10.0 * speed, 0.0, 0.0]);
        let channel = json!({"sampler": 0, "target": {"node": 1, "path": "translation"}});
        let sampler = json!({"input": 3, "output": 4 + place});
        add("animations", json!({"name": name, "channels": [channel], "samplers": [sampler]}));
    }
    let (file, length) = (format!("{}.bin", clips.len()), 4 * numbers.len());
    add("bufferViews", json!({"buffer": 1, "byteLength": length}));
    add("buffers", json!({"uri": file, "byteLength": length}));
    game.write(&file, Vec::from_iter(numbers.iter().flat_map(|number| number.to_le_bytes())));
    game.export("puppet.gltf", &document);
}

/// How fast each bone moves.
fn speeds(game: &mut Game, bones: [Entity; 2]) -> [f32; 2] {
    let step = |game: &mut Game| {
        game.app.update();
        bones.map(|bone| game.get::<Transform>(bone).unwrap().translation.x)
    };
    game.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(125)));
    let [_, _, before, after] = [(); 4].map(|()| step(game));
    game.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    [0, 1].map(|n| ((after[n] - before[n]) * 8000.0).round() / 1000.0)
}

#[test]
fn each_instance_plays_its_clip_by_name_through_new_and_edited_actions() {
    let holder = |name| json!({"name": name, "extras": {"prefab": "puppet.gltf"}});
    let mut game = Game::new(&[("a.gltf", level(json!([holder("A"), holder("B")])))]);
    puppet(&game, &[("Run", 5.0), ("Walk", 1.0)]);
    let root = game.spawn("a.gltf");
    let bones = ["A/Bone", "B/Bone"].map(|path| game.find(root, path));
    for (holder, clip) in [("A", "Walk"), ("B", "Run")] {
        let holder = game.find(root, holder);
        PlayClip::new(clip).repeat().apply(game.entity(holder));
    }
    assert_eq!(speeds(&mut game, bones), [1.0, 5.0]);
    game.run_until(|game| game.app.world().resource::<Assets<Mesh>>().len() == 1);

    let rig = game.find(root, "A/Rig");
    let walk = game.get::<Clips>(rig).unwrap().clip("Walk").cloned();
    puppet(&game, &[("Crawl", 0.5), ("Run", 6.0), ("Walk", 1.0)]);
    game.run_until(|game| game.get::<Clips>(rig).unwrap().get("Crawl").is_some());
    assert_eq!(speeds(&mut game, bones), [1.0, 6.0]);
    let clips = game.get::<Clips>(rig).unwrap();
    assert_eq!(Vec::from_iter(clips.names()), ["Crawl", "Run", "Walk"]);
    assert_eq!(clips.clip("Walk"), walk.as_ref());

    puppet(&game, &[("Run", 6.0)]);
    game.run_until(|game| game.get::<Clips>(rig).unwrap().get("Walk").is_none());
    assert_eq!(speeds(&mut game, bones), [0.0, 6.0]);
}

#[test]
fn a_clip_from_bevy_s_own_loader_plays_too() {
    let mut game = Game::new(&[]);
    puppet(&game, &[("Walk", 2.0)]);
    let root = game.spawn("puppet.gltf");
    let [rig, bone] = ["Rig", "Bone"].map(|name| game.find(root, name));
    let clip = game.server().load("puppet.gltf#Animation0");
    game.run_until(|game| game.server().is_loaded(&clip));
    let (graph, node) = AnimationGraph::from_clip(clip);
    let graph = game.app.world_mut().add_asset(graph);
    game.entity(rig)
        .insert(AnimationGraphHandle(graph))
        .get_mut::<AnimationPlayer>()
        .unwrap()
        .play(node);
    assert_eq!(speeds(&mut game, [bone, rig]), [2.0, 0.0]);
}

#[test]
fn two_animations_of_one_name_play_together_even_on_bones_of_one_name() {
    let mut game = Game::new(&[]);
    puppet(&game, &[("Spin", 1.0), ("Spin", 3.0)]);
    let file = std::fs::read(game.folder.path().join("puppet.gltf")).unwrap();
    let mut document: Value = serde_json::from_slice(&file).unwrap();
    document["nodes"] =
        json!([{"name": "Rig", "children": [1, 2]}, {"name": "Fan"}, {"name": "Fan"}]);
    document["skins"][0]["joints"] = json!([1, 2]);
    document["animations"][1]["channels"][0]["target"]["node"] = json!(2);
    game.export("puppet.gltf", &document);
    let root = game.spawn("puppet.gltf");
    let rig = game.find(root, "Rig");
    let fans = game.parts::<Name>(rig).try_into().unwrap();
    PlayClip::new("Spin").apply(game.entity(root));
    assert_eq!(speeds(&mut game, fans), [1.0, 3.0]);
}
