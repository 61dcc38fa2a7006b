//! The trait that a plugin implements, and the list of those that an app has.

use std::sync::Arc;

use bevy::prelude::*;
use bevy::tasks::{BoxedFuture, ConditionalSendFuture};
use gltf_components::{Changes, Level};

use super::data::LoadedLevel;
use super::load::LevelLoad;
use super::update::LevelUpdate;

/// A plugin's share in each level. Meshes, cameras, animation, physics and sound are all hooks.
///
/// Add one with [`LevelApp::add_level_hook`]. This one gives each object with physics a tag, and
/// follows the artist's edits:
///
/// ```
/// use bevy::prelude::*;
/// use gltf_components_bevy::{LevelApp, LevelHook, LevelUpdate};
/// use gltf_components_std::physics::Physics;
///
/// #[derive(Component)]
/// struct Solid;
///
/// struct MarkSolids;
///
/// impl LevelHook for MarkSolids {
///     fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
///         let nodes: Vec<_> = match update.changes() {
///             Some(changes) => changes.added().chain(changes.changed::<Physics>()).collect(),
///             None => update.level().nodes().collect(),
///         };
///         for node in nodes {
///             let Ok(mut entity) = world.get_entity_mut(update.entity(node)) else { continue };
///             match node.get::<Physics>() {
///                 Some(_) => entity.insert(Solid),
///                 None => entity.remove::<Solid>(),
///             };
///         }
///     }
/// }
///
/// App::new().add_level_hook(MarkSolids);
/// ```
#[expect(unused_variables, reason = "the names are for the documentation")]
pub trait LevelHook: Send + Sync + 'static {
    /// Does the work that is slow or can fail, off the main thread, each time that a level loads.
    ///
    /// An error fails the load, and the last good level keeps running.
    fn load(
        &self,
        load: &mut LevelLoad<'_, '_>,
    ) -> impl ConditionalSendFuture<Output = Result<(), String>> {
        async { Ok(()) }
    }

    /// Brings the world in line with a level, after each spawn, reload and edit.
    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {}

    /// Cleans up when a root loses its level. The level's entities, and the root, may be gone.
    fn despawn(&self, world: &mut World, root: Entity) {}

    /// Whether a spawn's edits make the value that [`load`](Self::load) has kept for a prefab wrong.
    ///
    /// Spawns share one load, and appear at once. If this says so, a spawn waits for a load of its
    /// own. It is asked only of a hook that has kept a value, and only about changed components.
    fn needs_load(&self, changes: &Changes) -> bool {
        true
    }
}

/// Adds [hooks](LevelHook) to an `App`.
pub trait LevelApp {
    /// Hooks run in the order in which they were added. So one that is added after the
    /// [`LevelPlugin`](crate::LevelPlugin) finds the meshes, lights and cameras in place.
    fn add_level_hook(&mut self, hook: impl LevelHook) -> &mut Self;
}

impl LevelApp for App {
    fn add_level_hook(&mut self, hook: impl LevelHook) -> &mut Self {
        let mut hooks = self.world_mut().get_resource_or_init::<LevelHooks>();
        hooks.0 = hooks.0.iter().cloned().chain([Arc::new(hook) as _]).collect();
        self
    }
}

/// [`LevelHook`] as a trait object.
trait AnyHook: Send + Sync {
    fn load<'a>(&'a self, load: &'a mut LevelLoad<'_, '_>) -> BoxedFuture<'a, Result<(), String>>;
    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>);
    fn despawn(&self, world: &mut World, root: Entity);
    fn needs_load(&self, changes: &Changes) -> bool;
}

impl<H: LevelHook> AnyHook for H {
    fn load<'a>(&'a self, load: &'a mut LevelLoad<'_, '_>) -> BoxedFuture<'a, Result<(), String>> {
        Box::pin(LevelHook::load(self, load))
    }

    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
        LevelHook::apply(self, world, update);
    }

    fn despawn(&self, world: &mut World, root: Entity) {
        LevelHook::despawn(self, world, root);
    }

    fn needs_load(&self, changes: &Changes) -> bool {
        LevelHook::needs_load(self, changes)
    }
}

/// The hooks of an app, in order. It is cheap to clone.
#[derive(Resource, Clone, Default)]
pub(crate) struct LevelHooks(Arc<[Arc<dyn AnyHook>]>);

impl LevelHooks {
    pub(crate) async fn load(&self, load: &mut LevelLoad<'_, '_>) -> Result<(), String> {
        for (number, hook) in self.0.iter().enumerate() {
            load.hook = number;
            hook.load(load).await?;
        }
        Ok(())
    }

    pub(crate) fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
        self.0.iter().for_each(|hook| hook.apply(world, update));
    }

    pub(crate) fn despawn(&self, world: &mut World, root: Entity) {
        self.0.iter().for_each(|hook| hook.despawn(world, root));
    }

    /// Whether what the hooks made for a prefab is right for a spawn with edits too.
    pub(crate) fn can_share(&self, prefab: &LoadedLevel, spawn: &Level) -> bool {
        let mut pairs = prefab.level.nodes().zip(spawn.nodes());
        let has_same_nodes = prefab.level.nodes().len() == spawn.nodes().len()
            && pairs.all(|(a, b)| (a.file(), a.gltf_index()) == (b.file(), b.gltf_index()));
        has_same_nodes && {
            let changes = Changes::between(&prefab.level, spawn);
            !prefab.data.values.iter().any(|&(hook, _)| self.0[hook].needs_load(&changes))
        }
    }
}
