//! Which node of a file gets the player for each of its animations.
//!
//! A player is on the object that its clips move, so that objects play on their own however the
//! artist groups them. Bevy lets only one player move a node. So animations that share a node share
//! a player, on the lowest node that is above all that they move. A bone counts as its armature.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bevy::animation::AnimationTargetId;
use bevy::prelude::*;
use serde_json::Value;

use crate::subset::{index, items};

/// The nodes of a file, as Bevy's animation sees them.
pub(super) struct Hierarchy {
    parents: HashMap<usize, usize>,
    pub(super) names: Vec<String>,
}

impl Hierarchy {
    pub(super) fn new(json: &Value) -> Self {
        let nodes = items(&json["nodes"]);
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
        Self { parents, names }
    }

    /// A node and its ancestors. The limit ends a loop among nodes that are in no scene.
    pub(super) fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |node| self.parents.get(node).copied())
            .take(self.names.len())
    }

    /// A target is named by its path from the top of the file, as in Bevy's own scenes, so a clip
    /// from a `Gltf` plays too.
    pub(super) fn target(&self, node: usize) -> AnimationTargetId {
        let names = self.lineage(node).filter_map(|at| self.names.get(at).cloned());
        AnimationTargetId::from_names(Vec::from_iter(names.map(Name::new)).iter().rev())
    }

    /// The lowest node that is at or above both.
    fn common(&self, a: usize, b: usize) -> Option<usize> {
        let above = BTreeSet::from_iter(self.lineage(a));
        self.lineage(b).find(|node| above.contains(node))
    }

    /// The armature of each joint: the node that its skin is named after, as Blender has it, or
    /// else the first that is no joint.
    fn armatures(&self, json: &Value) -> HashMap<usize, usize> {
        let mut armatures = HashMap::new();
        for skin in items(&json["skins"]) {
            let joints = BTreeSet::from_iter(items(&skin["joints"]).iter().filter_map(index));
            for &joint in &joints {
                let is_named = |node: &usize| {
                    skin["name"].is_string() && json["nodes"][*node]["name"] == skin["name"]
                };
                let above = || self.lineage(joint);
                let found = above().find(is_named);
                let found = found.or_else(|| above().find(|node| !joints.contains(node)));
                armatures.extend(found.or_else(|| above().last()).map(|found| (joint, found)));
            }
        }
        armatures
    }
}

/// The nodes that an animation moves.
pub(super) fn moved_nodes(animation: &Value) -> impl Iterator<Item = usize> {
    items(&animation["channels"]).iter().filter_map(|channel| index(&channel["target"]["node"]))
}

/// The player of each node that an animation moves.
pub(super) fn players(json: &Value, hierarchy: &Hierarchy) -> HashMap<usize, usize> {
    let armatures = hierarchy.armatures(json);
    // Each group is the nodes of one player, with that player. It is named by its first node.
    let mut groups = BTreeMap::<usize, (usize, Vec<usize>)>::new();
    let mut group_of = HashMap::new();
    for animation in items(&json["animations"]) {
        // An animation that moves nodes below several roots has a player below each.
        let mut by_root = HashMap::new();
        for node in moved_nodes(animation).filter(|&node| node < hierarchy.names.len()) {
            let own = *group_of.entry(node).or_insert_with(|| {
                groups.insert(node, (armatures.get(&node).copied().unwrap_or(node), vec![node]));
                node
            });
            let joined = *by_root.entry(hierarchy.lineage(node).last()).or_insert(own);
            if own != joined
                && let Some((player, nodes)) = groups.remove(&own)
                && let Some((common, all)) = groups.get_mut(&joined)
            {
                *common = hierarchy.common(*common, player).unwrap_or(player);
                group_of.extend(nodes.iter().map(|&node| (node, joined)));
                all.extend(nodes);
            }
        }
    }
    let each =
        |(player, nodes): (usize, Vec<usize>)| nodes.into_iter().map(move |node| (node, player));
    groups.into_values().flat_map(each).collect()
}
