//! Loads the clips of a level, and works out how they move each of its nodes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use bevy::animation::AnimationTargetId;
use bevy::asset::StrongHandle;
use bevy::prelude::*;
use gltf_components::file::{AssetKind, hash};
use gltf_components::{Node, NodeKey};
use serde_json::json;

use super::players::{Hierarchy, moved_nodes, players};
use crate::hook::LevelLoad;
use crate::subset::{Subset, SubsetSource, WeakCache, index, items};

/// What the animation at an index of its file is called.
pub(super) fn clip_name(name: Option<&str>, index: usize) -> String {
    name.map_or_else(|| format!("Animation{index}"), String::from)
}

/// How clips move a node. Every node below a player has one.
#[derive(PartialEq)]
pub(super) struct Motion<Clip = Handle<AnimationClip>> {
    pub(super) player: NodeKey,
    pub(super) target: AnimationTargetId,
    /// If the node has a player, its clips.
    pub(super) clips: Vec<(String, Clip)>,
}

/// By the index of the node. A level without clips has none.
#[derive(PartialEq)]
pub(super) struct Motions(HashMap<usize, Motion>);

impl Motions {
    pub(super) fn of(&self, node: Node<'_>) -> Option<&Motion> {
        self.0.get(&node.index())
    }

    pub(super) async fn load(
        load: &mut LevelLoad<'_, '_>,
        cache: WeakCache<StrongHandle>,
    ) -> Result<(), String> {
        let moved = load.level().clips().filter_map(|clip| clip.nodes().next());
        let animated = BTreeSet::from_iter(moved.map(Node::file));
        if animated.is_empty() {
            return Ok(());
        }
        let (mut motions, mut clips) = (Vec::new(), HashMap::new());
        for document in &SubsetSource::all(load, |file| animated.contains(file)).await? {
            if document.settings["load_animations"] == false {
                continue;
            }
            let mut planner = ClipPlanner::new(document);
            let named = planner.named_clips();
            let mut new = Vec::new();
            let mut planned = BTreeSet::new();
            for (_, (key, animations)) in named.values().flatten() {
                if let Some(clip) = cache.get(*key) {
                    clips.insert(*key, clip);
                } else if planned.insert(*key) {
                    planner.add_clip(animations);
                    new.push(*key);
                }
            }
            motions.extend(planner.motions(&named));
            if !new.is_empty() {
                let made = planner.subset.load(load, |gltf| gltf.get().animations.clone()).await?;
                clips.extend(new.into_iter().zip(made).filter_map(|(key, clip)| match clip {
                    Handle::Strong(clip) => Some((key, clip)),
                    Handle::Uuid(..) => None,
                }));
            }
        }
        load.insert_last(move || Self::share(motions, &clips, &cache));
        Ok(())
    }

    fn share(
        motions: Vec<(usize, Motion<u64>)>,
        clips: &HashMap<u64, Arc<StrongHandle>>,
        cache: &WeakCache<StrongHandle>,
    ) -> Self {
        cache.prune(drop);
        let shared =
            |(name, key)| Some((name, Handle::Strong(cache.share(key, clips.get(&key)?.clone()))));
        let motions = motions.into_iter().map(|(node, Motion { player, target, clips })| {
            (node, Motion { player, target, clips: clips.into_iter().filter_map(shared).collect() })
        });
        Self(motions.collect())
    }
}

/// For each node of a file that has a player, its clips by name: the key of each, and the file's
/// animations that it is made of.
type NamedClips = BTreeMap<usize, BTreeMap<String, (u64, Vec<usize>)>>;

struct ClipPlanner<'a> {
    document: &'a SubsetSource<'a>,
    hierarchy: Hierarchy,
    /// The player of each node that an animation moves.
    players: HashMap<usize, usize>,
    subset: Subset<'a>,
    /// For each node of the file that is in the subset, its index there.
    copies: HashMap<usize, usize>,
}

impl<'a> ClipPlanner<'a> {
    fn new(document: &'a SubsetSource<'a>) -> Self {
        let hierarchy = Hierarchy::new(&document.json);
        let players = players(&document.json, &hierarchy);
        Self { document, hierarchy, players, subset: Subset::new(document), copies: default() }
    }

    fn named_clips(&self) -> NamedClips {
        let SubsetSource { file, json, seed, .. } = self.document;
        let mut named = NamedClips::new();
        for (at, animation) in items(&json["animations"]).iter().enumerate() {
            let name = clip_name(animation["name"].as_str(), at);
            let targets =
                Vec::from_iter(moved_nodes(animation).map(|node| self.hierarchy.target(node)));
            let properties =
                items(&animation["channels"]).iter().map(|channel| &channel["target"]["path"]);
            let key = hash((
                file.fingerprint(AssetKind::Animation, at),
                targets,
                Vec::from_iter(properties),
            ));
            let players = moved_nodes(animation).filter_map(|node| self.players.get(&node));
            for &player in BTreeSet::from_iter(players) {
                let clip = named.entry(player).or_default().entry(name.clone());
                let (sum, animations) = clip.or_insert((hash((seed, &name)), Vec::new()));
                *sum = hash((*sum, key));
                animations.push(at);
            }
        }
        named
    }

    /// Adds one animation to the subset, with the channels of all these.
    fn add_clip(&mut self, animations: &[usize]) {
        let all = &self.document.json["animations"];
        let (mut channels, mut samplers) = (Vec::new(), Vec::new());
        for animation in animations.iter().map(|&at| &all[at]) {
            for channel in items(&animation["channels"]) {
                let node = index(&channel["target"]["node"])
                    .filter(|&node| node < self.hierarchy.names.len());
                let sampler = index(&channel["sampler"]).map(|at| &animation["samplers"][at]);
                let Some((node, sampler)) = node.zip(sampler) else { continue };
                self.subset.need_accessor(&sampler["input"]);
                self.subset.need_accessor(&sampler["output"]);
                let mut channel = channel.clone();
                channel["target"]["node"] = self.copy_node(node).into();
                channel["sampler"] = samplers.len().into();
                channels.push(channel);
                samplers.push(sampler.clone());
            }
        }
        let mut clip = all[animations[0]].clone();
        (clip["channels"], clip["samplers"]) = (channels.into(), samplers.into());
        self.subset.push("animations", clip);
    }

    /// Returns a node's index in the subset, and adds what is missing of its path.
    fn copy_node(&mut self, node: usize) -> Option<usize> {
        let lineage = Vec::from_iter(self.hierarchy.lineage(node));
        lineage.into_iter().rev().fold(None, |parent, node| {
            let add = || self.subset.add_node(json!({"name": self.hierarchy.names[node]}), parent);
            Some(*self.copies.entry(node).or_insert_with(add))
        })
    }

    /// The motion of each node of the level that is at or below a player, with keys for clips.
    fn motions(&self, named: &NamedClips) -> Vec<(usize, Motion<u64>)> {
        let instance = |node: Node<'_>| node.holder().map(Node::index);
        let playing = self.document.nodes.iter().filter(|(at, _)| named.contains_key(at));
        let playing =
            HashMap::<_, _>::from_iter(playing.map(|&(at, node)| ((instance(node), at), node)));
        let motion = |&(at, node): &(usize, Node<'_>)| {
            // A node that no clip of the file moves may be moved by one of the game's.
            let nearest = || self.hierarchy.lineage(at).find(|above| named.contains_key(above));
            let player = self.players.get(&at).copied().or_else(nearest)?;
            let player = playing.get(&(instance(node), player))?.key();
            let clips = named.get(&at).into_iter().flatten();
            let clips = clips.map(|(name, &(key, _))| (name.clone(), key)).collect();
            Some((node.index(), Motion { player, target: self.hierarchy.target(at), clips }))
        };
        self.document.nodes.iter().filter_map(motion).collect()
    }
}
