//! The level that Blender has open, and the root that shows it.

use bevy::asset::AssetPath;
use bevy::prelude::*;
use gltf_components::glam::Affine3A;
use gltf_components::play::Play;

use crate::levels::{FindLevels, RunningLevel};
use crate::spawn::LevelRoot;
use crate::transform::world_matrix;

/// The link to Blender. It is there only if Play has started the game, so a game can skip its menu
/// when it finds this.
///
/// A tool that is to work in a release build inserts its own, before it adds the
/// [`LevelPlugin`](crate::LevelPlugin).
#[derive(Resource, Debug, Deref)]
pub struct BlenderPlay(pub Play);

/// Keeps Play from replacing the file of this [`LevelRoot`], such as a menu's backdrop or a sky.
///
/// Otherwise Blender's level takes the place of the first file that the game asks for, in that root
/// and in every later one. If the game asks for Blender's level itself by then, nothing is replaced.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
pub struct NotForPlay;

fn played_path(play: &Play) -> AssetPath<'static> {
    AssetPath::from_path_buf(play.level().into())
}

pub(super) fn replace_first_level(
    mut roots: Query<(Entity, &mut LevelRoot), (Changed<LevelRoot>, Without<NotForPlay>)>,
    mut first: Local<Option<AssetPath<'static>>>,
    play: Res<BlenderPlay>,
    server: Res<AssetServer>,
) {
    let played = played_path(&play);
    if first.is_none() {
        let paths = roots.iter().filter_map(|(entity, root)| Some((entity, root.file.path()?)));
        let earliest = paths.min_by_key(|&(entity, path)| (*path != played, entity.index()));
        *first = earliest.map(|(_, path)| path.clone());
    }
    let Some(first) = first.as_ref().filter(|&first| *first != played) else { return };
    for (_, mut root) in roots.iter_mut().filter(|(_, root)| root.file.path() == Some(first)) {
        info!("Blender's Play loads {played} in place of {first}");
        // The root's scene and edits were meant for the other file.
        *root = LevelRoot::new(server.load(played.clone()));
    }
}

/// Blender's level, while it is in the world.
pub(super) fn played_level(world: &World) -> Option<&RunningLevel> {
    let played = played_path(world.get_resource::<BlenderPlay>()?);
    let mut levels = world.order().iter().filter_map(|&root| world.below(root));
    levels.find(|level| level.path == played)
}

/// Where the game has put Blender's level.
pub(super) fn place_of_level(world: &World) -> Option<Affine3A> {
    Some(world_matrix(world, played_level(world)?.spawned.root()))
}
