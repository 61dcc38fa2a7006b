//! A level looks and moves as Bevy's own scene of the same file does.

use bevy::gltf::{Gltf, GltfMaterial};
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::world_serialization::WorldInstanceReady;

use crate::looks::Paint;
use crate::*;

/// Describes each mesh and light below `root`, with all that a renderer would read.
fn describe(game: &Game, root: Entity, lines: &mut Vec<String>) {
    let world = game.app.world();
    let place = |entity| {
        let matrix = game.get::<GlobalTransform>(entity).unwrap().to_matrix();
        matrix.to_cols_array().map(|it| (it * 64.0 + 0.123).floor() as i64)
    };
    if let Some((Mesh3d(mesh), Paint(paint))) = game.get(root).zip(game.get(root)) {
        let mesh = world.resource::<Assets<Mesh>>().get(mesh).unwrap();
        let vertices = Vec::from_iter(mesh.attributes().map(|(_, values)| values.get_bytes()));
        let paint = world.resource::<Assets<GltfMaterial>>().get(paint).map(|paint| {
            let image = |it| world.resource::<Assets<Image>>().get(it).map(|it: &Image| it.size());
            let texture = paint.base_color_texture.as_ref().map(image);
            format!("{:?} {texture:?} {}", paint.base_color, paint.perceptual_roughness)
        });
        let skin = game.get::<SkinnedMesh>(root).map(|skin| {
            let poses = world.resource::<Assets<SkinnedMeshInverseBindposes>>();
            let joints = Vec::from_iter(skin.joints.iter().map(|&joint| place(joint)));
            (joints, poses.get(&skin.inverse_bindposes).unwrap().to_vec())
        });
        let parent = game.get::<ChildOf>(root).unwrap().parent();
        let weights = game.get::<MorphWeights>(parent).map(MorphWeights::weights);
        let (place, indices) = (place(root), mesh.indices());
        lines.push(format!("{place:?} {paint:?} {skin:?} {weights:?} {indices:?} {vertices:?}"));
    }
    lines.extend(game.get::<PointLight>(root).map(|light| format!("{:?} {light:?}", place(root))));
    game.get::<Children>(root)
        .into_iter()
        .flatten()
        .for_each(|&child| describe(game, child, lines));
}

/// Spawns a file both ways, poses both with its first clip, and returns how much there was to see.
fn compare(folder: &Path, file: &str) -> usize {
    // Bevy's scene has no prefabs, and draws what is only there to collide.
    let registry = Registry::new();
    let mut game = Game::with(&[], |app, plugins| {
        let images = bevy::image::ImageLoader::new(bevy::image::CompressedImageFormats::NONE);
        let plugins = plugins.set(asset_plugin(folder)).set(LevelPlugin::new(registry));
        app.add_plugins(plugins).register_asset_loader(images);
    });
    let ours = game.spawn(file);
    let gltf = game.server().load::<Gltf>(file.to_owned());
    game.run_until(|game| game.server().is_loaded_with_dependencies(&gltf));
    let gltf = game.app.world().resource::<Assets<Gltf>>().get(&gltf).unwrap();
    let (scene, clip) = (gltf.default_scene.clone().unwrap(), gltf.named_animations.iter().min());
    let clip = clip.map(|(name, clip)| (name.to_string(), AnimationGraph::from_clip(clip.clone())));
    let theirs = game.app.world_mut().spawn(WorldAssetRoot(scene)).id();
    game.app.add_observer(|_: On<WorldInstanceReady>, mut journal: ResMut<Journal>| {
        journal.0.push("ready".into());
    });
    game.wait_for("ready");

    if let Some((name, (graph, node))) = clip {
        let world = game.app.world_mut();
        let graph = AnimationGraphHandle(world.add_asset(graph));
        let mut players = world.query::<(Entity, &mut AnimationPlayer, Option<&Clips>)>();
        let mut bevy_s = Vec::new();
        for (entity, mut player, clips) in players.iter_mut(world) {
            bevy_s.extend(clips.is_none().then_some((entity, graph.clone())));
            if let Some(node) = clips.map_or(Some(node), |clips| clips.get(&name)) {
                player.play(node).seek_to(0.3).pause();
            }
        }
        world.insert_batch(bevy_s);
    }
    (0..3).for_each(|_| game.app.update());
    let [ours, theirs] = [ours, theirs].map(|root| {
        let mut lines = Vec::new();
        describe(&game, root, &mut lines);
        lines.sort();
        lines
    });
    assert_eq!(ours, theirs, "{file}");
    ours.len()
}

#[test]
fn blender_s_exports_are_drawn_as_bevy_draws_them() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data/levels");
    for file in ["track-4.5.glb", "custom-properties-4.5.gltf", "custom-properties-5.3.gltf"] {
        assert!(compare(&folder, file) > 0);
    }
}
