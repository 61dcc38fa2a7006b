//! Brings each [`LevelRoot`]'s entities in line with its latest load.

use std::collections::HashMap;
use std::mem::take;
use std::sync::Arc;

use bevy::asset::{AssetLoadFailedEvent, AssetPath};
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::system::SystemParam;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use gltf_components::Spawned;

use crate::backend::BevyBackend;
use crate::load::{Attempt, Edit, Feed, LoadResults, LoadedLevel, Requests, Services};
use crate::{InLevel, LevelFailed, LevelFile, LevelRoot, update};

/// The file and the scene that a root asks for.
type FeedKey = (AssetId<LevelFile>, Option<String>);

fn feed_key(root: &LevelRoot) -> FeedKey {
    (root.file.id(), root.scene.clone())
}

/// One feed serves all roots that ask for the same file and scene. It lives while the file has a
/// handle.
#[derive(Resource)]
pub(crate) struct SharedFeeds {
    services: Arc<Services>,
    feeds: HashMap<FeedKey, Feed>,
}

impl SharedFeeds {
    pub(crate) fn new(services: Arc<Services>) -> Self {
        Self { services, feeds: HashMap::new() }
    }
}

/// The state behind a [`LevelRoot`].
#[derive(Component, Default)]
#[component(on_remove = despawn_content)]
pub(crate) struct RootState {
    pub(crate) spawned: Option<Spawned<Entity>>,
    /// What `spawned` was last brought in line with.
    pub(crate) loaded: Option<Arc<LoadedLevel>>,
    /// The root that `spawned` was loaded for. When the game asks for another file, this handle
    /// keeps the old feed alive until the new level is ready.
    shown: Option<LevelRoot>,
    /// This root's own feed, which replaces the shared one at the first edit.
    own_feed: Option<Feed>,
    /// The results for `shown` that have been applied or reported.
    applied: LoadResults,
    /// The same for the file that is loading to replace `shown`.
    applied_of_next: LoadResults,
}

impl RootState {
    /// Returns Bevy's path for a file under the asset root that the level is in.
    pub(crate) fn asset_path(&self, path: &str) -> AssetPath<'static> {
        let level = self.shown.as_ref().and_then(|root| root.file.path());
        let source = level.map(|level| level.source().clone_owned()).unwrap_or_default();
        AssetPath::from_path_buf(path.into()).with_source(source)
    }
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

#[derive(SystemParam)]
pub(crate) struct Poller<'w, 's> {
    server: Res<'w, AssetServer>,
    files: Res<'w, Assets<LevelFile>>,
    attempts: Res<'w, Assets<Attempt>>,
    requests: Requests<'w, 's>,
}

impl Poller<'_, '_> {
    fn poll(&mut self, feed: &mut Feed) {
        feed.poll(&self.server, &self.files, &self.attempts, &mut self.requests);
    }
}

/// Polls every feed, and queues its new results for the roots that it serves.
pub(crate) fn poll_feeds(
    mut roots: Query<(Entity, &LevelRoot, &mut RootState)>,
    shared: ResMut<SharedFeeds>,
    mut failures: MessageReader<AssetLoadFailedEvent<LevelFile>>,
    mut poller: Poller,
    mut commands: Commands,
) {
    let SharedFeeds { services, feeds } = shared.into_inner();
    // A broken file gets a feed even without a root, so that its handle recovers with it.
    let failed = failures.read().map(|failure| ((failure.id, None), Some(&failure.path)));
    let wanted = roots.iter().map(|(_, root, _)| (feed_key(root), root.file.path()));
    for (key, path) in failed.chain(wanted) {
        if let Some(path) = path {
            let new =
                |(file, scene): &FeedKey| Feed::new(*file, path.clone(), scene.clone(), services);
            feeds.entry(key).or_insert_with_key(new);
        }
    }
    feeds.retain(|&(file, _), _| poller.server.is_managed(file));
    feeds.values_mut().for_each(|feed| poller.poll(feed));

    for (root, wanted, state) in &mut roots {
        let RootState { shown, own_feed, applied, applied_of_next, .. } = state.into_inner();
        own_feed.iter_mut().for_each(|own_feed| poller.poll(own_feed));
        if let Some(shown) = shown
            && let Some(feed) = own_feed.as_ref().or_else(|| feeds.get(&feed_key(shown)))
        {
            queue_new_results(&mut commands, root, shown, applied, &feed.results);
        }

        if shown.as_ref().map(feed_key) == Some(feed_key(wanted)) {
            *applied_of_next = LoadResults::default();
        } else if let Some(feed) = feeds.get(&feed_key(wanted)) {
            queue_new_results(&mut commands, root, wanted, applied_of_next, &feed.results);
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
        commands.queue(move |world: &mut World| _ = show(world, root, source, &loaded));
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

/// Shows a level that was loaded for `source`. Returns `None` if the root is gone.
fn show(
    world: &mut World,
    root: Entity,
    source: LevelRoot,
    loaded: &Arc<LoadedLevel>,
) -> Option<()> {
    let mut state = world.get_mut::<RootState>(root)?;
    let is_reload = state.shown.as_ref().map(feed_key) == Some(feed_key(&source));
    if !is_reload {
        state.shown = Some(source);
        state.own_feed = None;
        state.applied = take(&mut state.applied_of_next);
    }
    update::apply(world, root, loaded, is_reload)
}

/// A command for an entity of a level, which sets one of its properties as if the artist had.
///
/// It affects only that instance of the level, and lasts through reloads. It takes a few frames,
/// and ends in [`LevelUpdated`](crate::LevelUpdated), or in [`LevelFailed`] with nothing changed.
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

    /// Hands the edit to the root's own feed. Returns `None` if the entity is no node of a level.
    fn submit(self, world: &mut World, entity: Entity) -> Option<()> {
        let root = world.get::<InLevel>(entity)?.0;
        world.try_resource_scope(|world, shared: Mut<SharedFeeds>| {
            let RootState { spawned, shown, own_feed, .. } =
                world.get_mut::<RootState>(root)?.into_inner();
            let node = spawned.as_ref()?.node(entity)?.key();
            let feed = match own_feed {
                Some(feed) => feed,
                None => own_feed.insert(shared.feeds.get(&feed_key(shown.as_ref()?))?.clone()),
            };
            feed.edit(Edit { node, key: self.key, value: self.value });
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
