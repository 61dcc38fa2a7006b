//! Gives each animated instance a player, a graph, and its clips by name.

use std::collections::BTreeMap;

use bevy::animation::graph::AnimationNodeType;
use bevy::animation::{AnimatedBy, AnimationTargetId};
use bevy::prelude::*;

use crate::looks::Motion;
use crate::update::Update;

/// The clips of an `AnimationPlayer` in a level, by the names of their actions in Blender.
///
/// It is on the topmost object of each animated hierarchy, beside the player and its graph. A name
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
#[derive(Component, Clone, Debug)]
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

/// A command that plays a clip on every player at or below an entity that has it, such as a prefab's
/// holder. What those players were playing stops.
///
/// ```
/// use bevy::prelude::*;
/// use gltf_components_bevy::PlayClip;
///
/// fn start_walking(commands: &mut Commands, character: Entity) {
///     commands.entity(character).queue(PlayClip::new("Walk").repeat());
/// }
/// ```
#[derive(Clone, Debug)]
pub struct PlayClip {
    name: String,
    repeats: bool,
}

impl PlayClip {
    /// Plays the clip once, from its start.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), repeats: false }
    }

    /// Plays it for ever.
    #[must_use]
    pub fn repeat(self) -> Self {
        Self { repeats: true, ..self }
    }
}

impl EntityCommand for PlayClip {
    type Out = ();

    fn apply(self, entity: EntityWorldMut<'_>) {
        let (top, world) = (entity.id(), entity.into_world_mut());
        let (mut below, mut others, mut has_played) = (vec![top], Vec::new(), false);
        while let Some(entity) = below.pop() {
            below.extend(world.get::<Children>(entity).into_iter().flatten());
            let Some(clips) = world.get::<Clips>(entity) else { continue };
            others.extend(clips.names().map(str::to_owned));
            if let Some(node) = clips.get(&self.name)
                && let Some(mut player) = world.get_mut::<AnimationPlayer>(entity)
            {
                let playing = player.stop_all().start(node);
                if self.repeats {
                    playing.repeat();
                }
                has_played = true;
            }
        }
        if !has_played {
            error!("nothing below {top} has the clip {:?}. The clips are {others:?}", self.name);
        }
    }
}

/// Brings players, targets and clips in line with a level.
pub(crate) fn attach(world: &mut World, update: &Update<'_>) {
    for (node, look) in update.new.level.nodes().zip(&update.new.looks.nodes) {
        let old = update.old.zip(update.before(node));
        let old = old.and_then(|((old, _), it)| old.looks.nodes.get(it.index())?.motion.as_deref());
        if old != look.motion.as_deref()
            && let Ok(mut entity) = world.get_entity_mut(update.entity(node))
        {
            replace_motion(&mut entity, look.motion.as_deref(), update);
        }
    }
}

fn replace_motion(entity: &mut EntityWorldMut<'_>, motion: Option<&Motion>, update: &Update<'_>) {
    match motion.and_then(|motion| Some((motion.target, update.find(motion.player)?))) {
        Some((target, player)) => entity.insert((target, AnimatedBy(player))),
        None => entity.remove::<(AnimationTargetId, AnimatedBy)>(),
    };
    let (known, clips) = (entity.get::<Clips>().cloned(), motion.map_or(&[][..], |it| &it.clips));
    if known.is_none() && clips.is_empty() {
        return;
    }
    let Some(mut graphs) = entity.get_resource_mut::<Assets<AnimationGraph>>() else { return };
    let mut named = known.unwrap_or_else(|| Clips {
        graph: graphs.add(AnimationGraph::new()),
        by_name: BTreeMap::new(),
    });
    if let Some(mut graph) = graphs.get_mut(&named.graph) {
        named.set(clips, &mut graph);
    }
    entity.insert_if_new((AnimationPlayer::default(), AnimationGraphHandle(named.graph.clone())));
    entity.insert(named);
}
