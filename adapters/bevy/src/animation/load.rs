//! Which clips of a file animate which of its nodes.
//!
//! Players and targets are where Bevy's own scenes have them, so a clip from a `Gltf` plays too. The
//! player is on the topmost node of a file's hierarchy, and a target is named by its path from there.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use bevy::animation::AnimationTargetId;
use bevy::asset::StrongHandle;
use bevy::prelude::*;
use gltf_components::file::{AssetKind, hash};
use gltf_components::{Node, NodeKey};
use serde_json::{Value, json};

use crate::excerpt::{Document, Excerpt, WeakCache, index, items};
use crate::hook::LevelLoad;

/// How clips move a node. Every node below a player has one.
#[derive(PartialEq)]
pub(super) struct Motion<Clip = Handle<AnimationClip>> {
    pub(super) player: NodeKey,
    pub(super) target: AnimationTargetId,
    /// If the node is the player, the clips that move anything at or below it.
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
        for document in &Document::all(load, |file| animated.contains(file)).await? {
            if document.settings["load_animations"] == false {
                continue;
            }
            let mut planner = Planner::new(document);
            let players = planner.players();
            let mut new = Vec::new();
            for (_, (key, animations)) in players.values().flatten() {
                if let Some(clip) = cache.get(*key) {
                    clips.insert(*key, clip);
                } else if !new.contains(key) {
                    planner.add_clip(animations);
                    new.push(*key);
                }
            }
            motions.extend(planner.motions(&players));
            if !new.is_empty() {
                let made = planner.excerpt.load(load, |gltf| gltf.get().animations.clone()).await?;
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
/// animations that it is made of. Two objects with one action have an animation each, of one name.
type Players = BTreeMap<usize, BTreeMap<String, (u64, Vec<usize>)>>;

struct Planner<'a> {
    document: &'a Document<'a>,
    parents: HashMap<usize, usize>,
    /// What Bevy calls each node of the file.
    names: Vec<String>,
    excerpt: Excerpt<'a>,
    /// For each node of the file that is in the excerpt, its index there.
    copies: HashMap<usize, usize>,
}

impl<'a> Planner<'a> {
    fn new(document: &'a Document<'a>) -> Self {
        let nodes = items(&document.json["nodes"]);
        let name = |(at, node): (usize, &Value)| {
            node["name"].as_str().map_or_else(|| format!("GltfNode{at}"), String::from)
        };
        let mut names = Vec::from_iter(nodes.iter().enumerate().map(name));
        let mut parents = HashMap::new();
        for (at, node) in nodes.iter().enumerate() {
            // Bevy would take two children with one name for one target.
            let mut uses = HashMap::<String, usize>::new();
            for child in items(&node["children"]).iter().filter_map(index) {
                let Some(name) = names.get_mut(child) else { continue };
                let count = uses.entry(name.clone()).or_default();
                *count += 1;
                if *count > 1 {
                    *name = format!("{name}#{count}");
                }
                parents.insert(child, at);
            }
        }
        Self { document, parents, names, excerpt: Excerpt::new(document), copies: HashMap::new() }
    }

    fn players(&self) -> Players {
        let Document { file, json, seed, .. } = self.document;
        let mut players = Players::new();
        for (at, animation) in items(&json["animations"]).iter().enumerate() {
            let name = animation["name"].as_str();
            let name = name.map_or_else(|| format!("Animation{at}"), String::from);
            let (mut key, mut tops) = (file.fingerprint(AssetKind::Animation, at), BTreeSet::new());
            for target in items(&animation["channels"]).iter().map(|channel| &channel["target"]) {
                let Some(node) = index(&target["node"]) else { continue };
                key = hash((key, self.target(node), &target["path"]));
                tops.extend(self.lineage(node).last());
            }
            for top in tops {
                let clips = players.entry(top).or_default();
                let (sum, parts) =
                    clips.entry(name.clone()).or_insert((hash((seed, &name)), vec![]));
                *sum = hash((*sum, key));
                parts.push(at);
            }
        }
        players
    }

    /// Adds one animation to the excerpt, with the channels of all these.
    fn add_clip(&mut self, animations: &[usize]) {
        let all = &self.document.json["animations"];
        let (mut channels, mut samplers) = (Vec::new(), Vec::new());
        for animation in animations.iter().map(|&at| &all[at]) {
            for channel in items(&animation["channels"]) {
                let node =
                    index(&channel["target"]["node"]).filter(|&node| node < self.names.len());
                let sampler = index(&channel["sampler"]).map(|at| &animation["samplers"][at]);
                let Some((node, sampler)) = node.zip(sampler) else { continue };
                self.excerpt.need_accessor(&sampler["input"]);
                self.excerpt.need_accessor(&sampler["output"]);
                let mut channel = channel.clone();
                channel["target"]["node"] = self.copy_node(node).into();
                channel["sampler"] = samplers.len().into();
                channels.push(channel);
                samplers.push(sampler.clone());
            }
        }
        let mut clip = all[animations[0]].clone();
        (clip["channels"], clip["samplers"]) = (channels.into(), samplers.into());
        self.excerpt.push("animations", clip);
    }

    /// Returns a node's index in the excerpt, and adds what is missing of its path.
    fn copy_node(&mut self, node: usize) -> Option<usize> {
        let lineage = Vec::from_iter(self.lineage(node));
        lineage.into_iter().rev().fold(None, |parent, node| {
            let add = || self.excerpt.add_node(json!({"name": self.names[node]}), parent);
            Some(*self.copies.entry(node).or_insert_with(add))
        })
    }

    /// The motion of each node of the level that is below a player, with keys in place of clips.
    fn motions(&self, players: &Players) -> Vec<(usize, Motion<u64>)> {
        let instance = |node: Node<'_>| node.holder().map(Node::index);
        let tops = self.document.nodes.iter().filter(|(at, _)| players.contains_key(at));
        let tops = HashMap::<_, _>::from_iter(tops.map(|&(at, node)| ((instance(node), at), node)));
        let motion = |&(at, node): &(usize, Node<'_>)| {
            let player = tops.get(&(instance(node), self.lineage(at).last()?))?.key();
            let clips = players.get(&at).into_iter().flatten();
            let clips = clips.map(|(name, &(key, _))| (name.clone(), key)).collect();
            Some((node.index(), Motion { player, target: self.target(at), clips }))
        };
        self.document.nodes.iter().filter_map(motion).collect()
    }

    /// A node and its ancestors. The limit ends a loop among nodes that are in no scene.
    fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |node| self.parents.get(node).copied())
            .take(self.names.len())
    }

    fn target(&self, node: usize) -> AnimationTargetId {
        let names = self.lineage(node).filter_map(|at| self.names.get(at).cloned());
        AnimationTargetId::from_names(Vec::from_iter(names.map(Name::new)).iter().rev())
    }
}
