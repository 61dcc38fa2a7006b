//! The emitters of one spawned level, and where they are.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter::once;

use glam::{Affine3A, Vec3};
use gltf_components::{Backend, Changes, Diagnostic, Level, Node, NodeKey, Spawned};
use gltf_components_std::sound::Sound;

use crate::{Clips, Emitter};

#[derive(Debug)]
pub(crate) struct SpawnedEmitters {
    pub(crate) level: Level,
    pub(crate) placement: Affine3A,
    /// The emitters by node. The key `None` is for the scene's sound.
    pub(crate) emitters: BTreeMap<Option<NodeKey>, Emitter>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The world transforms of the nodes that the game has moved.
    poses: HashMap<NodeKey, Affine3A>,
    /// The nodes that the game has despawned, whose emitters a reload must not bring back.
    despawned: HashSet<NodeKey>,
}

impl SpawnedEmitters {
    pub(crate) fn new(level: &Level, placement: Affine3A, clips: &mut Clips) -> Self {
        let mut spawned = Self {
            level: level.clone(),
            placement,
            emitters: BTreeMap::new(),
            diagnostics: Vec::new(),
            poses: HashMap::new(),
            despawned: HashSet::new(),
        };
        spawned.sync_emitters(clips);
        spawned
    }

    pub(crate) fn update(&mut self, changes: &Changes, clips: &mut Clips) {
        for node in changes.removed() {
            self.despawned.remove(&node.key());
        }
        // As in a world, the artist's move replaces the game's.
        for node in changes.removed().chain(changes.moved()) {
            self.poses.remove(&node.key());
        }
        self.level = changes.level().clone();
        self.sync_emitters(clips);
    }

    /// Makes one emitter for each sound of the level. An emitter that exists keeps its state.
    fn sync_emitters(&mut self, clips: &mut Clips) {
        self.diagnostics = clips.prepare(&self.level);
        let mut old = std::mem::take(&mut self.emitters);
        let living =
            self.level.query::<Sound>().filter(|(node, _)| !self.despawned.contains(&node.key()));
        let on_nodes = living.map(|(node, sound)| (Some(node.key()), sound.clone()));
        let on_scene = self.level.scene().get::<Sound>().cloned().map(|mut sound| {
            sound.spatial = false;
            (None, sound)
        });
        for (key, sound) in on_nodes.chain(on_scene) {
            let clip = clips.get(&sound.event);
            let emitter = match old.remove(&key) {
                Some(emitter) => emitter.after_reload(sound, clip),
                None => Emitter::new(sound, clip),
            };
            self.emitters.insert(key, emitter);
        }
    }

    /// Puts each emitter where its entity is, and ends those whose entities have been despawned.
    pub(crate) fn follow_entities<B: Backend>(&mut self, spawned: &Spawned<B::Entity>, world: &B) {
        self.emitters.retain(|key, _| {
            let Some((key, entity)) = key.and_then(|key| Some((key, spawned.entity(key)?))) else {
                return true;
            };
            if !world.contains(entity) {
                self.despawned.insert(key);
                return false;
            }
            self.poses.extend(world.place_in_world(entity).map(|pose| (key, pose)));
            true
        });
    }

    pub(crate) fn set_pose(&mut self, node: NodeKey, pose: Affine3A) {
        self.poses.insert(node, pose);
    }

    pub(crate) fn despawn_node(&mut self, node: NodeKey) {
        let Some(node) = self.level.node(node) else { return };
        for key in once(node).chain(node.descendants()).map(Node::key) {
            self.emitters.remove(&Some(key));
            self.despawned.insert(key);
        }
    }

    /// Tells each emitter that plays where it is for the listener.
    pub(crate) fn update_mix(&mut self, world_to_listener: Affine3A) {
        for (key, emitter) in self.emitters.iter_mut().filter(|(_, emitter)| emitter.is_playing()) {
            let node = key.and_then(|key| self.level.node(key));
            let position =
                node.map_or(Vec3::ZERO, |node| world_position(node, &self.poses, self.placement));
            emitter.update_mix(world_to_listener.transform_point3(position));
        }
    }
}

/// Returns where a node is. It follows the nearest node at or above it that the game has moved.
fn world_position(node: Node<'_>, poses: &HashMap<NodeKey, Affine3A>, placement: Affine3A) -> Vec3 {
    let mut offset = Vec3::ZERO;
    for node in once(node).chain(node.ancestors()) {
        if let Some(pose) = poses.get(&node.key()) {
            return pose.transform_point3(offset);
        }
        offset = node.local_transform().transform_point3(offset);
    }
    placement.transform_point3(offset)
}
