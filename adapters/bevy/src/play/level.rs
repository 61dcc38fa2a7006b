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
/// and in every later one. Once the game asks for Blender's level itself, each has its own again.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default)]
pub struct NotForPlay;

fn played_path(play: &Play) -> AssetPath<'static> {
    AssetPath::from_path_buf(play.level().into())
}

/// On a root that shows Blender's level: what the game has asked for.
#[derive(Component)]
pub(super) struct Replaced(LevelRoot);

type Root<'a> = (Entity, &'a mut LevelRoot, Option<&'a Replaced>);

pub(super) fn replace_first_level(
    mut roots: Query<Root<'_>, Without<NotForPlay>>,
    mut first: Local<Option<AssetPath<'static>>>,
    play: Res<BlenderPlay>,
    server: Res<AssetServer>,
    mut commands: Commands,
) {
    let played = played_path(&play);
    let asked = roots.iter_mut().filter(|(_, root, _)| root.is_changed());
    let asked = asked.filter_map(|(entity, root, _)| Some((entity, root.file.path()?.clone())));
    let earliest = asked.min_by_key(|(entity, path)| (*path != played, entity.index()));
    let Some((_, earliest)) = earliest else { return };
    if first.is_none() || earliest == played {
        *first = Some(earliest);
    }
    let to_replace = first.as_ref().filter(|&first| *first != played);
    for (entity, mut root, replaced) in &mut roots {
        if let Some(first) = to_replace.filter(|&first| root.file.path() == Some(first)) {
            info!("Blender's Play loads {played} in place of {first}");
            // The root's scene and edits were meant for the other file.
            let own = std::mem::replace(&mut *root, LevelRoot::new(server.load(played.clone())));
            commands.entity(entity).try_insert(Replaced(own));
        } else if let Some(Replaced(own)) =
            replaced.filter(|_| root.is_changed() || to_replace.is_none())
        {
            if !root.is_changed() {
                *root = own.clone();
            }
            commands.entity(entity).try_remove::<Replaced>();
        }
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
