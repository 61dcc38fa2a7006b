//! Brings each [`LevelRoot`]'s entities in line with its latest load.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::sync::Arc;

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use gltf_components::Spawned;

use crate::backend::BevyBackend;
use crate::bind::ComponentBindings;
use crate::load::{Edit, LevelLoader, LoadResults, LoadedLevel, LoaderFactory};
use crate::watch::{MetaCheck, WatchedFiles};
use crate::{InLevel, LevelFailed, LevelFile, LevelRoot, LevelSpawned, LevelUpdated, render};

/// The file and the scene that a root asks for.
type LoaderKey = (AssetId<LevelFile>, Option<String>);

fn loader_key(root: &LevelRoot) -> LoaderKey {
    (root.file.id(), root.scene.clone())
}

/// One loader serves all roots that ask for the same file and scene. It lives while the file has a
/// handle.
#[derive(Resource, Default)]
pub(crate) struct SharedLoaders(HashMap<LoaderKey, LevelLoader>);

/// The state behind a [`LevelRoot`].
#[derive(Component, Default)]
#[component(on_remove = despawn_content)]
pub(crate) struct RootState {
    pub(crate) spawned: Option<Spawned<Entity>>,
    /// The root that `spawned` was loaded for. When the game asks for another file, this handle
    /// keeps the old loader alive until the new level is ready.
    shown: Option<LevelRoot>,
    /// This root's own loader, which replaces the shared one at the first edit.
    own_loader: Option<LevelLoader>,
    /// The results for `shown` that have been applied or reported.
    applied: LoadResults,
    /// The same for the file that is loading to replace `shown`.
    applied_of_next: LoadResults,
}

/// Despawns a root's level, including the entities that the game has moved elsewhere in the
/// hierarchy.
pub(crate) fn despawn_content(mut world: DeferredWorld<'_>, cx: HookContext) {
    let root = cx.entity;
    let state = world.get_mut::<RootState>(root).map(|state| take(state.into_inner()));
    if let Some(spawned) = state.and_then(|state| state.spawned) {
        world
            .commands()
            .queue(move |world: &mut World| spawned.despawn(&mut BevyBackend::new(world, root)));
    }
}

/// Removes the state of each entity that is no longer a root.
pub(crate) fn clear_removed_roots(
    mut commands: Commands,
    orphans: Query<Entity, (With<RootState>, Without<LevelRoot>)>,
) {
    for entity in &orphans {
        commands.entity(entity).try_remove::<RootState>();
    }
}

/// Polls every loader, and queues its new results for the roots that it serves.
pub(crate) fn poll_loaders(
    mut roots: Query<(Entity, &LevelRoot, &mut RootState)>,
    mut shared: ResMut<SharedLoaders>,
    factory: Res<LoaderFactory>,
    meta_check: Res<MetaCheck>,
    server: Res<AssetServer>,
    assets: Res<Assets<LevelFile>>,
    mut commands: Commands,
) {
    shared.0.retain(|&(file, _), _| server.is_managed(file));
    shared.0.values_mut().for_each(|loader| loader.poll(&factory, &server, &assets));

    for (root, wanted, state) in &mut roots {
        let RootState { shown, own_loader, applied, applied_of_next, .. } = state.into_inner();
        own_loader.iter_mut().for_each(|own_loader| own_loader.poll(&factory, &server, &assets));
        if let Some(shown) = shown
            && let Some(loader) = own_loader.as_ref().or_else(|| shared.0.get(&loader_key(shown)))
        {
            queue_new_results(&mut commands, root, shown, applied, &loader.results);
        }

        if shown.as_ref().map(loader_key) == Some(loader_key(wanted)) {
            *applied_of_next = LoadResults::default();
        } else if let Some(path) = wanted.file.path() {
            let loader = shared.0.entry(loader_key(wanted)).or_insert_with(|| {
                let files =
                    WatchedFiles::new(wanted.file.id(), path.clone(), meta_check.clone(), &server);
                LevelLoader::new(files, wanted.scene.clone())
            });
            queue_new_results(&mut commands, root, wanted, applied_of_next, &loader.results);
        } else {
            error_once!("the `LevelRoot` of {root} needs a handle from `AssetServer::load`");
        }
    }
}

/// Queues a spawn or an update for a new level, and an event for a new failure.
fn queue_new_results(
    commands: &mut Commands,
    root: Entity,
    source: &LevelRoot,
    applied: &mut LoadResults,
    latest: &LoadResults,
) {
    if let Some(loaded) = take_if_new(&mut applied.last_good, &latest.last_good) {
        let source = source.clone();
        commands.queue(move |world: &mut World| _ = spawn_or_update(world, root, source, &loaded));
    }
    if let Some(failure) = take_if_new(&mut applied.failure, &latest.failure) {
        let (message, diagnostics) = (failure.message.clone(), failure.diagnostics.clone());
        commands.trigger(LevelFailed { entity: root, message, diagnostics });
    }
}

/// Returns `latest` and records it in `applied`, unless it is already there.
fn take_if_new<T>(applied: &mut Option<Arc<T>>, latest: &Option<Arc<T>>) -> Option<Arc<T>> {
    let latest = latest
        .as_ref()
        .filter(|&latest| applied.as_ref().is_none_or(|applied| !Arc::ptr_eq(applied, latest)))?;
    Some(applied.insert(latest.clone()).clone())
}

/// Makes the entities below `root` match `loaded`. Returns `None` if the root is gone.
fn spawn_or_update(
    world: &mut World,
    root: Entity,
    source: LevelRoot,
    loaded: &LoadedLevel,
) -> Option<()> {
    report_unbound(world, loaded);
    let mut state = world.get_mut::<RootState>(root)?;
    let is_reload = state.shown.as_ref().map(loader_key) == Some(loader_key(&source));
    if !is_reload {
        state.shown = Some(source);
        state.own_loader = None;
        state.applied = take(&mut state.applied_of_next);
    }
    let old = state.spawned.take();

    let mut backend = BevyBackend::new(world, root);
    let (spawned, changes) = match old {
        Some(mut spawned) if is_reload => {
            let changes = spawned.update(&mut backend, &loaded.level);
            (spawned, Some(changes))
        }
        old => {
            old.into_iter().for_each(|old| old.despawn(&mut backend));
            let spawned = loaded.level.spawn(&mut backend);
            gltf_components::Backend::set_parent(&mut backend, spawned.root(), root);
            (spawned, None)
        }
    };
    let entities =
        Vec::from_iter(loaded.level.nodes().zip(spawned.entities().map(|(_, entity)| entity)));
    let mut components = backend.components;
    world.get_mut::<RootState>(root)?.spawned = Some(spawned);

    render::attach_render_components(world, root, &entities, loaded);
    components.apply(world);
    match changes {
        Some(changes) => world.trigger(LevelUpdated { entity: root, changes }),
        None => world.trigger(LevelSpawned { entity: root }),
    }
    Some(())
}

/// The unbound types that have been logged, so that each is logged once.
#[derive(Resource, Default)]
struct ReportedUnbound(HashSet<String>);

fn report_unbound(world: &mut World, LoadedLevel { level, .. }: &LoadedLevel) {
    for name in world.resource::<ComponentBindings>().0.unbound(level) {
        if world.get_resource_or_init::<ReportedUnbound>().0.insert(name.into()) {
            warn!(
                "{} uses `{name}`, which no entity gets until you call `app.bind::<{name}>()`",
                level.path()
            );
        }
    }
}

/// A command for an entity of a level, which sets one of its properties as if the artist had.
///
/// It affects only that instance of the level, and lasts through reloads. It takes a few frames,
/// and ends in [`LevelUpdated`], or in [`LevelFailed`] with nothing changed.
///
/// ```
/// use bevy::prelude::*;
/// use gltf_components_bevy::EditLevel;
///
/// fn break_lamp(commands: &mut Commands, holder: Entity) {
///     commands.entity(holder).queue(EditLevel::new("prefab", "props/broken_lamp.glb"));
/// }
/// ```
#[derive(Clone, Debug)]
pub struct EditLevel {
    key: String,
    value: serde_json::Value,
}

impl EditLevel {
    /// A path in `value` is relative to the asset root, and `null` removes a component.
    pub fn new(key: impl Into<String>, value: impl Into<serde_json::Value>) -> Self {
        Self { key: key.into(), value: value.into() }
    }

    /// Hands the edit to the root's own loader. Returns `None` if the entity is no node of a level.
    fn submit(self, world: &mut World, entity: Entity) -> Option<()> {
        let root = world.get::<InLevel>(entity)?.0;
        world.try_resource_scope(|world, shared: Mut<SharedLoaders>| {
            let RootState { spawned, shown, own_loader, .. } =
                world.get_mut::<RootState>(root)?.into_inner();
            let node = spawned.as_ref()?.node(entity)?.key();
            let loader = match own_loader {
                Some(loader) => loader,
                None => own_loader.insert(shared.0.get(&loader_key(shown.as_ref()?))?.fork()),
            };
            loader.edit(Edit { node, key: self.key, value: self.value });
            Some(())
        })?
    }
}

impl EntityCommand for EditLevel {
    type Out = ();

    fn apply(self, entity: EntityWorldMut<'_>) {
        let (id, key) = (entity.id(), self.key.clone());
        if self.submit(entity.into_world_mut(), id).is_none() {
            error!("cannot set `{key}` on {id}, which is not an object of a running level");
        }
    }
}
