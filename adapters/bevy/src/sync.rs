//! Bringing each [`LevelRoot`]'s entities in line with its latest load.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::sync::Arc;

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use gltf_components::Spawned;

use crate::backend::BevyBackend;
use crate::bind::Bound;
use crate::build::{Build, Edit, Loaded, Outcome, Recipe};
use crate::meta::MetaCheck;
use crate::snapshot::Files;
use crate::{InLevel, LevelFailed, LevelFile, LevelRoot, LevelSpawned, LevelUpdated, looks};

/// A file and a scene.
type Request = (AssetId<LevelFile>, Option<String>);

fn request(root: &LevelRoot) -> Request {
    (root.file.id(), root.scene.clone())
}

/// One load serves every root that asks for the same, for as long as the file has a handle.
#[derive(Resource, Default)]
pub(crate) struct SharedBuilds(HashMap<Request, Build>);

/// The state behind a [`LevelRoot`].
#[derive(Component, Default)]
#[component(on_remove = despawn_content)]
pub(crate) struct Instance {
    pub(crate) spawned: Option<Spawned<Entity>>,
    /// What `spawned` was loaded for. Its handle keeps the build going while another file loads.
    origin: Option<LevelRoot>,
    /// Takes over from the shared build at the first edit.
    edited: Option<Build>,
    seen: Outcome,
    /// What has been seen of the build that is to replace the origin's.
    awaited: Outcome,
}

/// Also finds the entities that the game has moved elsewhere in the hierarchy.
pub(crate) fn despawn_content(mut world: DeferredWorld<'_>, cx: HookContext) {
    let root = cx.entity;
    let instance = world.get_mut::<Instance>(root).map(|instance| take(instance.into_inner()));
    if let Some(spawned) = instance.and_then(|instance| instance.spawned) {
        world
            .commands()
            .queue(move |world: &mut World| spawned.despawn(&mut BevyBackend::new(world, root)));
    }
}

pub(crate) fn clear_removed_roots(
    mut commands: Commands,
    orphans: Query<Entity, (With<Instance>, Without<LevelRoot>)>,
) {
    for entity in &orphans {
        commands.entity(entity).try_remove::<Instance>();
    }
}

pub(crate) fn advance_builds(
    mut roots: Query<(Entity, &LevelRoot, &mut Instance)>,
    mut shared: ResMut<SharedBuilds>,
    recipe: Res<Recipe>,
    meta_check: Res<MetaCheck>,
    server: Res<AssetServer>,
    assets: Res<Assets<LevelFile>>,
    mut commands: Commands,
) {
    shared.0.retain(|&(file, _), _| server.is_managed(file));
    shared.0.values_mut().for_each(|build| build.advance(&recipe, &server, &assets));

    for (root, wanted, instance) in &mut roots {
        let Instance { origin, edited, seen, awaited, .. } = instance.into_inner();
        edited.iter_mut().for_each(|edited| edited.advance(&recipe, &server, &assets));
        if let Some(origin) = origin
            && let Some(build) = edited.as_ref().or_else(|| shared.0.get(&request(origin)))
        {
            announce(&mut commands, root, origin, seen, &build.outcome);
        }

        if origin.as_ref().map(request) == Some(request(wanted)) {
            *awaited = Outcome::default();
        } else if let Some(path) = wanted.file.path() {
            let build = shared.0.entry(request(wanted)).or_insert_with(|| {
                let files = Files::new(wanted.file.id(), path.clone(), meta_check.clone(), &server);
                Build::new(files, wanted.scene.clone())
            });
            announce(&mut commands, root, wanted, awaited, &build.outcome);
        } else {
            error_once!("the `LevelRoot` of {root} needs a handle from `AssetServer::load`");
        }
    }
}

fn announce(
    commands: &mut Commands,
    root: Entity,
    source: &LevelRoot,
    seen: &mut Outcome,
    latest: &Outcome,
) {
    if let Some(loaded) = news(&mut seen.good, &latest.good) {
        let source = source.clone();
        commands.queue(move |world: &mut World| _ = show(world, root, source, &loaded));
    }
    if let Some(failure) = news(&mut seen.failure, &latest.failure) {
        let (message, diagnostics) = (failure.message.clone(), failure.diagnostics.clone());
        commands.trigger(LevelFailed { entity: root, message, diagnostics });
    }
}

fn news<T>(seen: &mut Option<Arc<T>>, latest: &Option<Arc<T>>) -> Option<Arc<T>> {
    let latest = latest
        .as_ref()
        .filter(|&latest| seen.as_ref().is_none_or(|seen| !Arc::ptr_eq(seen, latest)))?;
    Some(seen.insert(latest.clone()).clone())
}

/// Gives up, with `None`, if the root is gone.
fn show(world: &mut World, root: Entity, source: LevelRoot, loaded: &Loaded) -> Option<()> {
    report_unbound(world, loaded);
    let mut instance = world.get_mut::<Instance>(root)?;
    let is_reload = instance.origin.as_ref().map(request) == Some(request(&source));
    if !is_reload {
        instance.origin = Some(source);
        instance.edited = None;
        instance.seen = take(&mut instance.awaited);
    }
    let old = instance.spawned.take();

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
    world.get_mut::<Instance>(root)?.spawned = Some(spawned);

    looks::dress(world, root, &entities, loaded);
    components.apply(world);
    match changes {
        Some(changes) => world.trigger(LevelUpdated { entity: root, changes }),
        None => world.trigger(LevelSpawned { entity: root }),
    }
    Some(())
}

#[derive(Resource, Default)]
struct ReportedUnbound(HashSet<String>);

fn report_unbound(world: &mut World, Loaded { level, .. }: &Loaded) {
    for name in world.resource::<Bound>().0.unbound(level) {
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

    fn submit(self, world: &mut World, entity: Entity) -> Option<()> {
        let root = world.get::<InLevel>(entity)?.0;
        world.try_resource_scope(|world, shared: Mut<SharedBuilds>| {
            let Instance { spawned, origin, edited, .. } =
                world.get_mut::<Instance>(root)?.into_inner();
            let node = spawned.as_ref()?.node(entity)?.key();
            let build = match edited {
                Some(build) => build,
                None => edited.insert(shared.0.get(&request(origin.as_ref()?))?.fork()),
            };
            build.edit(Edit { node, key: self.key, value: self.value });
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
