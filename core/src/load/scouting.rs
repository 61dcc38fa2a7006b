//! Fetching prefabs inside prefabs, without loading the whole level again at each depth.
//!
//! Only building a holder shows which file it places. So each nested prefab is loaded by itself,
//! once, and the files that it places are fetched in turn. This only saves time: the whole load
//! that follows decides what the level needs, and asks for anything that an override has changed.

use std::collections::VecDeque;
use std::sync::Arc;

use super::driver;
use super::settings::Settings;
use crate::hash::HashSet;
use crate::level::{Recipe, Role};
use crate::source::{AsyncSource, Fetched, Need};

/// Fetches these prefabs, and those inside them as far as the limits allow.
pub(super) async fn fetch_nested(
    settings: &Settings,
    fetched: &Arc<Fetched>,
    source: &mut impl AsyncSource,
    prefabs: Vec<String>,
) {
    if prefabs.is_empty() {
        return;
    }
    let settings = Arc::new(Settings { assets: Default::default(), ..settings.clone() });
    let limits = &settings.limits;
    let (mut nodes, mut json_budget) = (0, limits.json_budget());
    let mut seen = HashSet::from_iter(prefabs.iter().cloned());
    let mut queue = VecDeque::from_iter(prefabs.into_iter().map(|path| (path, 2)));
    while let Some((path, depth)) = queue.pop_front() {
        fetched.fetch(source, path.clone(), Need::Bytes).await;
        let recipe = Recipe {
            path,
            fetched: Some(fetched.clone()),
            role: Role::Prefab,
            ..Recipe::default()
        };
        let prefab = driver::scout(&settings, recipe).data;
        nodes += prefab.tree.len();
        let json = prefab.tree.files.first().map_or(0, |file| file.document.json_len());
        if nodes > limits.nodes || json_budget.spend(json).is_err() {
            break;
        }
        let is_new = |path: &&String| !fetched.has_bytes(path) && seen.insert(path.to_string());
        let inner =
            prefab.kept.unopened.iter().filter(|_| depth < limits.prefab_depth).filter(is_new);
        queue.extend(inner.map(|path| (path.clone(), depth + 1)));
    }
    // The whole load will ask for the buffers that it really needs.
    fetched.take_wanted();
}
