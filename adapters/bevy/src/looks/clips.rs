//! Which clips of a file animate which of its nodes.
//!
//! Players and targets are where Bevy's own scenes have them, so a clip from a `Gltf` plays too.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use bevy::animation::AnimationTargetId;
use bevy::asset::StrongHandle;
use bevy::gltf::Gltf;
use bevy::prelude::*;
use gltf_components::NodeKey;

use super::cache::Batch;
use super::document::{Document, hash, index, items};
use super::excerpt::Excerpt;

/// How clips move a node. Every node below a root that has an animated node has one.
#[derive(PartialEq)]
pub(crate) struct Motion {
    /// The root of the node's file that has the player.
    pub(crate) player: NodeKey,
    pub(crate) target: AnimationTargetId,
    /// If the node is that root, the clips that move anything at or below it.
    pub(crate) clips: Vec<(String, Handle<AnimationClip>)>,
}

/// The animations of one file.
#[derive(Default)]
pub(super) struct Animations {
    parents: HashMap<usize, usize>,
    names: Vec<String>,
    /// For each animated root, the name and the key of its clips.
    roots: HashMap<usize, Vec<(String, u64)>>,
    /// The key of each animation in the excerpt.
    pending: Vec<u64>,
}

impl Animations {
    /// Gives a key to each clip, and writes those that are not loaded into the excerpt.
    pub(super) fn plan(document: &Document, batch: &mut Batch<'_>, excerpt: &mut Excerpt) -> Self {
        let (mut plan, list) = (Self::default(), items(&document.json["animations"]));
        if list.is_empty() || document.settings["load_animations"] == false {
            return plan;
        }
        for (at, node) in items(&document.json["nodes"]).iter().enumerate() {
            plan.parents
                .extend(items(&node["children"]).iter().filter_map(index).map(|it| (it, at)));
            plan.names
                .push(node["name"].as_str().map_or_else(|| format!("GltfNode{at}"), Into::into));
        }
        for (at, animation) in list.iter().enumerate() {
            let name = animation["name"].as_str();
            let name = name.map_or_else(|| format!("Animation{at}"), Into::into);
            let (mut key, mut roots) = (hash((document.seed, &name)), BTreeSet::new());
            for channel in items(&animation["channels"]) {
                let Some(node) = index(&channel["target"]["node"]) else { continue };
                let sampler = &animation["samplers"][index(&channel["sampler"]).unwrap_or(0)];
                let data = ["input", "output"].map(|it| document.hash_accessor(&sampler[it]));
                let target = (plan.path(node), &channel["target"]["path"]);
                key = hash((key, target, data, &sampler["interpolation"]));
                roots.extend(plan.lineage(node).last());
            }
            if !roots.is_empty() && !batch.find_asset(key) {
                excerpt.add_animation(document, animation.clone(), |node| plan.path(node));
                plan.pending.push(key);
            }
            for root in roots {
                plan.roots.entry(root).or_default().push((name.clone(), key));
            }
        }
        plan
    }

    /// Pairs the clips that Bevy made from the excerpt with their keys.
    pub(super) fn new_clips(&self, gltf: &Gltf) -> Vec<(u64, Arc<StrongHandle>)> {
        let strong = |(&key, clip): (_, &Handle<_>)| match clip {
            Handle::Strong(clip) => Some((key, clip.clone())),
            Handle::Uuid(..) => None,
        };
        self.pending.iter().zip(&gltf.animations).filter_map(strong).collect()
    }

    /// `find` gives the level's node for a glTF node of the same instance.
    pub(super) fn motion(
        &self,
        node: usize,
        find: impl Fn(usize) -> Option<NodeKey>,
        batch: &Batch<'_>,
    ) -> Option<Motion> {
        let root = self.lineage(node).last()?;
        let clips = self.roots.get(&root)?.iter().filter(|_| root == node);
        let clip = |(name, key): &(String, u64)| {
            Some((name.clone(), Handle::Strong(batch.assets.get(key)?.clone())))
        };
        let names = Vec::from_iter(self.path(node).into_iter().map(Name::new));
        let target = AnimationTargetId::from_names(names.iter());
        Some(Motion { player: find(root)?, target, clips: clips.filter_map(clip).collect() })
    }

    /// A node and its ancestors. The limit ends a loop among nodes that are in no scene.
    fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |node| self.parents.get(node).copied())
            .take(self.names.len())
    }

    /// The names from the root down to a node.
    fn path(&self, node: usize) -> Vec<String> {
        let mut path =
            Vec::from_iter(self.lineage(node).filter_map(|it| self.names.get(it).cloned()));
        path.reverse();
        path
    }
}
