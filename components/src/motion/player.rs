//! An object that plays a clip from the start of the level.

use std::collections::BTreeSet;

use gltf_components::draw::AnimationClip;
use gltf_components::{Node, Problem, extras_component};
use serde::{Deserialize, Serialize};

use super::timeline::{Repeat, Timeline};
use crate::physics::{BodyType, Physics, body_of};

/// Plays an animation by itself, on this object and all below it.
#[extras_component(
    key = "animation_player", on = "object", check = has_its_clip, icon = "PLAY", color = "#ffb347",
)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClipPlayer {
    /// The name of the action. Leave it empty if there is only one.
    #[extras(default, pick = "clip")]
    pub clip: String,
    /// 2 is twice as fast. A negative speed plays it backwards, from its end.
    #[extras(default = 1.0, step = 0.1, soft_min = -4.0, soft_max = 4.0)]
    pub speed: f32,
    /// What happens at the end.
    #[extras(default = Repeat::Loop)]
    pub repeat: Repeat,
    /// How far into the clip it starts, so that copies need not move in step.
    #[extras(default = 0.0, min = 0.0, unit = "s", step = 0.1, advanced)]
    pub start: f32,
}

impl ClipPlayer {
    /// The clips that this component plays on `node`: one, or one for each prefab below it. They
    /// may also move nodes that are not below it, which this player leaves alone.
    pub fn clips<'a>(&self, node: Node<'a>) -> Vec<AnimationClip<'a>> {
        let mut clips = clips_below(node);
        clips.retain(|clip| self.clip.is_empty() || clip.name() == Some(&self.clip));
        clips
    }

    /// How it goes through a clip of `duration` seconds.
    pub fn timeline(&self, duration: f32) -> Timeline {
        Timeline { length: duration, start: self.start, speed: self.speed, repeat: self.repeat }
    }
}

/// Each clip that moves `node` or a node below it.
fn clips_below(node: Node<'_>) -> Vec<AnimationClip<'_>> {
    let (mut clips, mut seen) = (Vec::new(), BTreeSet::new());
    for part in subtree(node) {
        // Each instance of a prefab has its own clips, and its own nodes for them.
        let identity =
            |clip: &AnimationClip<'_>| (clip.nodes().next().map(Node::index), clip.gltf_index());
        clips.extend(part.clips().filter(|clip| seen.insert(identity(clip))));
    }
    clips
}

pub(super) fn subtree(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::once(node).chain(node.descendants())
}

fn has_its_clip(player: &ClipPlayer, node: Node<'_>, problems: &mut Vec<Problem>) {
    let names =
        BTreeSet::from_iter(clips_below(node).iter().map(|it| it.name().unwrap_or_default()));
    let listed = || Vec::from_iter(names.iter().map(|name| format!("{name:?}"))).join(", ");
    let problem = match (&*player.clip, names.len()) {
        (_, 0) => Problem::error("missing-clip", "no clip moves this object or any below it")
            .help("give it keyframes, or remove the player"),
        ("", 2..) => Problem::error("missing-clip", "there are several clips to choose from")
            .help(format!("name one of {}", listed())),
        (name, _) if !name.is_empty() && !names.contains(name) => {
            Problem::error("missing-clip", format!("no clip called {name:?} moves this object"))
                .help(format!("name one of {}", listed()))
        }
        _ if player.clips(node).iter().any(|clip| clip.nodes().any(|moved| moved == node)) => {
            return check_body(node, problems);
        }
        _ => return,
    };
    problems.push(problem.key("clip"));
}

/// Only a kinematic body goes where its object is put.
pub(super) fn check_body(node: Node<'_>, problems: &mut Vec<Problem>) {
    let Some(physics) = node.get::<Physics>() else { return };
    let is_own_kinematic_body = body_of(node).is_some_and(|(body, _)| body == node)
        && physics.body_type() == BodyType::Kinematic;
    if !is_own_kinematic_body {
        let message = "it moves an object whose body is not kinematic, so the two will part";
        problems
            .push(Problem::warning("immovable-body", message).help("set `body_type` to KINEMATIC"));
    }
}
