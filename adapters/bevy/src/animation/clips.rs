//! The clips of a player, by name.

use std::collections::BTreeMap;

use bevy::animation::graph::AnimationNodeType;
use bevy::prelude::*;

/// The clips of an `AnimationPlayer` in a level, by the names of their actions in Blender.
///
/// It is on the object that they move, or on the armature, beside the player and its graph. A name
/// keeps its place in that graph, so what is playing goes on when the artist adds an action.
///
/// ```
/// use bevy::prelude::*;
/// use gltf_components_bevy::Clips;
///
/// fn start_idling(mut players: Query<(&mut AnimationPlayer, &Clips), Added<Clips>>) {
///     for (mut player, clips) in &mut players {
///         if let Some(idle) = clips.get("Idle") {
///             player.play(idle).repeat();
///         }
///     }
/// }
/// ```
#[derive(Component, Reflect, Clone, Debug)]
#[reflect(Component, Clone, Debug)]
pub struct Clips {
    graph: Handle<AnimationGraph>,
    /// A name whose action has been deleted has no clip, and keeps its node in case it returns.
    by_name: BTreeMap<String, (AnimationNodeIndex, Option<Handle<AnimationClip>>)>,
}

impl Clips {
    /// The node of the player's graph that plays this clip.
    pub fn get(&self, name: &str) -> Option<AnimationNodeIndex> {
        self.by_name.get(name).and_then(|(node, clip)| clip.as_ref().map(|_| *node))
    }

    /// The clip itself, for a graph of your own. It is another handle once the action is edited.
    pub fn clip(&self, name: &str) -> Option<&Handle<AnimationClip>> {
        self.by_name.get(name)?.1.as_ref()
    }

    /// The names of the clips, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str).filter(|name| self.get(name).is_some())
    }

    /// As [`get`](Self::get), but also for an action that has been deleted.
    pub(super) fn node(&self, name: &str) -> Option<AnimationNodeIndex> {
        self.by_name.get(name).map(|(node, _)| *node)
    }

    /// Gives an entity a player and a graph for these clips, or changes the ones that it has.
    pub(super) fn attach(
        entity: &mut EntityWorldMut<'_>,
        clips: &[(String, Handle<AnimationClip>)],
    ) {
        let known = entity.get::<Self>().cloned();
        if known.is_none() && clips.is_empty() {
            return;
        }
        let Some(mut graphs) = entity.get_resource_mut::<Assets<AnimationGraph>>() else { return };
        let mut named = known.unwrap_or_else(|| Self {
            graph: graphs.add(AnimationGraph::new()),
            by_name: BTreeMap::new(),
        });
        if let Some(mut graph) = graphs.get_mut(&named.graph) {
            named.set(clips, &mut graph);
        }
        entity
            .insert_if_new((AnimationPlayer::default(), AnimationGraphHandle(named.graph.clone())));
        entity.insert(named);
    }

    fn set(&mut self, clips: &[(String, Handle<AnimationClip>)], graph: &mut AnimationGraph) {
        self.by_name.values_mut().for_each(|(_, clip)| *clip = None);
        for (name, clip) in clips {
            let add_node = || (graph.add_blend(1.0, graph.root), None);
            self.by_name.entry(name.clone()).or_insert_with(add_node).1 = Some(clip.clone());
        }
        for (node, clip) in self.by_name.values() {
            if let Some(node) = graph.get_mut(*node) {
                node.node_type =
                    clip.clone().map_or(AnimationNodeType::Blend, AnimationNodeType::Clip);
            }
        }
    }
}
