//! Decides what a root shows: its level, the one that is to replace it, and the edits on the way.
//!
//! A root follows up to three [`Version`]s. One is *shown*. An *edited* one is the shown one with
//! the edits that are on trial, and takes its place if it loads. The *next* one is what the game
//! has asked for since, and replaces both once it loads, however often it fails before.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gltf_components::Edits;

use super::apply::Shown;
use super::events::LevelFailed;
use super::host::{HostChanges, Hosts, SpawnError};
use crate::hook::{LevelHooks, LoadedLevel};
use crate::load::{LevelLoads, LoadFailure, LoadResults, RunningLoads};

/// What a [`LevelRoot`](crate::LevelRoot) or a [`PrefabRoot`](crate::PrefabRoot) asks for.
#[derive(PartialEq)]
pub(crate) struct Wanted {
    /// When the game asks for another file, this keeps the old one loaded until the new one is.
    pub(super) file: UntypedHandle,
    pub(super) scene: Option<String>,
    pub(super) edits: Edits,
}

#[derive(Component, Default)]
pub(crate) struct RootState {
    shown: Option<Version>,
    /// It has this many of the first `edits`.
    edited: Option<(Version, usize)>,
    next: Option<Version>,
    /// What each [`EditLevel`](crate::EditLevel) that has not been decided yet asks for.
    pub(super) edits: VecDeque<Edits>,
    /// Waiting edits are tried together. After a failure, this halves them to find the bad one.
    most_edits: Option<usize>,
    pub(super) must_reset: bool,
}

/// A level with certain edits, through all its reloads.
#[derive(Clone)]
struct Version {
    wanted: Arc<Wanted>,
    loads: LevelLoads,
    /// The edits that the levels from `loads` lack.
    edits: Edits,
    /// The results that have been dealt with.
    seen: LoadResults,
    /// Set while a prefab cannot spawn: how things stood at the last try, and what was reported.
    blocked: Option<(HostChanges, Option<String>)>,
}

/// What [`RootState::poll`] needs of the world.
#[derive(SystemParam)]
pub(super) struct RootContext<'w, 's> {
    loads: RunningLoads<'w>,
    hooks: Res<'w, LevelHooks>,
    hosts: Hosts<'w, 's>,
    host_changes: Res<'w, HostChanges>,
    commands: Commands<'w, 's>,
}

/// What a [`Version`] has to say. It can have both a last good level and a later failure.
#[derive(Default)]
struct News {
    shown: Option<Shown>,
    failure: Option<Arc<LoadFailure>>,
}

impl RootState {
    /// Starts to load what the root asks for, unless that is shown or on its way.
    pub(super) fn want(&mut self, root: Entity, wanted: Wanted, driver: &mut RootContext<'_, '_>) {
        let has = |version: &Option<Version>| version.as_ref().is_some_and(|v| *v.wanted == wanted);
        if has(&self.shown) && !take(&mut self.must_reset) {
            self.next = None;
        } else if !has(&self.next) {
            let Some(path) = wanted.file.path() else {
                return error!("the root {root} needs a handle from `AssetServer::load`");
            };
            let loads = driver.loads.of(wanted.file.id(), path, wanted.scene.as_deref());
            let (edits, wanted) = (wanted.edits.clone(), Arc::new(wanted));
            self.next = Some(Version { wanted, loads, edits, seen: default(), blocked: None });
        }
        self.must_reset = false;
    }

    /// Has the level spawn afresh, without the edits so far.
    pub(super) fn reset(&mut self) {
        (self.must_reset, self.edited) = (true, None);
        self.edits.clear();
    }

    /// Whether a level is on its way that has not failed.
    pub(super) fn is_loading(&self) -> bool {
        self.next.as_ref().is_some_and(|next| next.seen.failure.is_none())
    }

    /// Queues a spawn or an update for each new level, and an event for each new failure.
    pub(super) fn poll(&mut self, root: Entity, driver: &mut RootContext<'_, '_>) {
        if let Some(next) = &mut self.next {
            let news = next.poll(root, driver);
            if news.shown.is_some() {
                // The edits that wait are kept, unless they were meant for another level.
                let is_same = |shown: &Version| shown.wanted == next.wanted;
                let is_kept = self.shown.as_ref().is_none_or(is_same);
                let edits = if is_kept { take(&mut self.edits) } else { VecDeque::new() };
                *self = Self { shown: self.next.take(), edits, ..default() };
            }
            news.queue(root, true, driver);
        }
        if let Some(shown) = &mut self.shown {
            shown.poll(root, driver).queue(root, false, driver);
        }
        while self.poll_edits(root, driver).is_some() {}
    }

    /// Tries the waiting edits. Returns `None` if there are none, or if their load has not ended.
    fn poll_edits(&mut self, root: Entity, driver: &mut RootContext<'_, '_>) -> Option<()> {
        let shown = self.shown.as_mut().filter(|_| !self.edits.is_empty())?;
        // During a reset, edits wait for the fresh level.
        if self.next.as_ref().is_some_and(|next| next.wanted == shown.wanted) {
            return None;
        }
        let (edited, count) = self.edited.get_or_insert_with(|| {
            let count = self.edits.len().min(self.most_edits.unwrap_or(usize::MAX));
            let mut edited = Version { blocked: None, ..shown.clone() };
            edited.seen.last_good = None;
            edited.edits.extend(self.edits.iter().take(count).cloned());
            (edited, count)
        });
        let (news, count) = (edited.poll(root, driver), *count);
        if news.shown.is_none() && news.failure.is_none() {
            return None;
        }
        let (edited, _) = self.edited.take()?;
        if news.shown.is_some() {
            *shown = edited;
        } else if count > 1 {
            self.most_edits = Some(count / 2);
            return Some(());
        }
        self.edits.drain(..count);
        self.most_edits = None;
        news.queue(root, false, driver);
        Some(())
    }
}

impl Version {
    fn poll(&mut self, root: Entity, driver: &mut RootContext<'_, '_>) -> News {
        let latest = self.loads.results();
        let seen = std::mem::replace(&mut self.seen, latest.clone());
        let is_seen = |new: &Arc<_>| seen.failure.as_ref().is_some_and(|old| Arc::ptr_eq(old, new));
        let failure = latest.failure.filter(|failure| !is_seen(failure));

        let is_due = self.blocked.as_ref().is_some_and(|(at, _)| *at != *driver.host_changes);
        let is_new = |new: &LoadedLevel| is_due || seen.last_good.is_none_or(|old| !old.is(new));
        let news = latest.last_good.filter(is_new).map(|loaded| self.prepare(root, loaded, driver));
        let news = news.unwrap_or_default();
        News { failure: news.failure.or(failure), ..news }
    }

    /// Applies the edits and the host to a level from `loads`.
    ///
    /// A prefab's spawn is made here and now, unless its edits need other files or other assets.
    /// Those edits, and all of a level's, get a job of their own, off the main thread.
    fn prepare(
        &mut self,
        root: Entity,
        loaded: LoadedLevel,
        driver: &mut RootContext<'_, '_>,
    ) -> News {
        let mut reported = self.blocked.take().and_then(|(_, reported)| reported);
        let spawn = match loaded.level.is_prefab() {
            true => Some(driver.hosts.spawn_level(root, &loaded.level, &self.edits)),
            false => self.edits.is_empty().then(|| Ok((loaded.level.clone(), None))),
        };
        let mut news = News::default();
        match spawn {
            Some(Ok((level, host)))
                if self.edits.is_empty() || driver.hooks.can_share(&loaded, &level) =>
            {
                let path = self.wanted.file.path().cloned().unwrap_or_default();
                news.shown = Some(Shown { loaded: LoadedLevel { level, ..loaded }, path, host });
            }
            Some(Err(error)) if self.edits.is_empty() || error.lacks_only_targets() => {
                if let SpawnError::Refused(error) = error
                    && !driver.host_changes.is_loading
                {
                    let failure = LoadFailure::from(&error);
                    if reported.replace(failure.message.clone()).as_ref() != Some(&failure.message)
                    {
                        error!("{}", failure.message);
                        news.failure = Some(Arc::new(failure));
                    }
                }
                self.blocked = Some((*driver.host_changes, reported));
            }
            _ => {
                self.loads = driver.loads.edited(&self.loads, &loaded, &take(&mut self.edits));
                self.seen = LoadResults::default();
            }
        }
        news
    }
}

impl News {
    fn queue(self, root: Entity, replaces: bool, driver: &mut RootContext<'_, '_>) {
        if let Some(shown) = self.shown {
            driver.commands.queue(move |world: &mut World| _ = shown.apply(world, root, replaces));
        }
        if let Some(failure) = self.failure {
            let (message, diagnostics) = (failure.message.clone(), failure.diagnostics.clone());
            driver.commands.trigger(LevelFailed { entity: root, message, diagnostics });
        }
    }
}
