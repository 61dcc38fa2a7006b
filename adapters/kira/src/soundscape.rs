//! All the emitters that one listener hears, and the sharing out of voices among them.

use std::collections::BTreeMap;

use glam::{Affine3A, Quat, Vec3};
use gltf_components::{
    Backend, Changes, Diagnostic, Level, NodeKey, Problem, SpawnId, Spawned, Subsystem,
};
use kira::ResourceLimitReached;
use kira::track::{TrackBuilder, TrackHandle};

use crate::spawned::SpawnedEmitters;
use crate::{Clips, Emitter};

/// The emitters of any number of levels and prefabs, heard by one listener.
///
/// Calls that name a despawned [`SpawnId`] do nothing. Dropping it ends every sound.
/// See the [crate documentation](crate) for an example.
// kira's spatial tracks are not used: their falloff is linear in decibels, their panning changes
// the loudness, and some distances make them panic. Volume and panning are set on each sound.
#[derive(Debug)]
pub struct Soundscape {
    track: TrackHandle,
    clips: Clips,
    voices: usize,
    world_to_listener: Affine3A,
    spawns: BTreeMap<SpawnId, SpawnedEmitters>,
}

impl Soundscape {
    /// Plays at most `voices` sounds at once into `track`, whose volume and effects apply to all.
    ///
    /// # Errors
    ///
    /// If `track` has no room for another sub-track.
    pub fn new(
        track: &mut TrackHandle,
        clips: Clips,
        voices: u16,
    ) -> Result<Self, ResourceLimitReached> {
        let voices = usize::from(voices);
        // Each voice may be fading out, twice over, while its successor starts.
        let own = TrackBuilder::new().sound_capacity(3 * voices + 1);
        Ok(Self {
            track: track.add_sub_track(own)?,
            clips,
            voices,
            world_to_listener: Affine3A::IDENTITY,
            spawns: BTreeMap::new(),
        })
    }

    /// Adds an emitter for each sound of a level. See [`diagnostics`](Self::diagnostics).
    pub fn spawn(&mut self, level: &Level, placement: Affine3A) -> SpawnId {
        let instance = SpawnId::unique();
        self.spawns.insert(instance, SpawnedEmitters::new(level, placement, &mut self.clips));
        instance
    }

    /// Follows a reload. A sound plays on through an edit, unless that is to its event, or to
    /// whether it loops, is spatial or starts by itself.
    pub fn update(&mut self, instance: SpawnId, level: &Level) {
        if let Some(spawned) = self.spawns.get_mut(&instance) {
            spawned.update(&Changes::between(&spawned.level, level), &mut self.clips);
        }
    }

    /// Stops and removes the emitters of an instance, and returns whether it was there.
    pub fn despawn(&mut self, instance: SpawnId) -> bool {
        self.spawns.remove(&instance).is_some()
    }

    /// Stops and removes the emitters at and below a node. No reload brings them back.
    pub fn despawn_node(&mut self, instance: SpawnId, node: NodeKey) {
        if let Some(spawned) = self.spawns.get_mut(&instance) {
            spawned.despawn_node(node);
        }
    }

    /// The events of an instance that the bank lacks, and its `file:` events that cannot be
    /// played. Their emitters are silent.
    pub fn diagnostics(&self, instance: SpawnId) -> &[Diagnostic] {
        self.spawns.get(&instance).map_or(&[], |spawned| &spawned.diagnostics)
    }

    /// The emitter of a node, or with `None` that of the level's scene.
    pub fn emitter(
        &mut self,
        instance: SpawnId,
        node: impl Into<Option<NodeKey>>,
    ) -> Option<&mut Emitter> {
        self.spawns.get_mut(&instance)?.emitters.get_mut(&node.into())
    }

    /// Moves a whole instance, except for the nodes that have a [pose](Self::set_pose).
    pub fn set_placement(&mut self, instance: SpawnId, placement: Affine3A) {
        if let Some(spawned) = self.spawns.get_mut(&instance) {
            spawned.placement = placement;
        }
    }

    /// Gives a node a new world transform. The emitters at and below it follow.
    pub fn set_pose(&mut self, instance: SpawnId, node: NodeKey, pose: Affine3A) {
        if let Some(spawned) = self.spawns.get_mut(&instance) {
            spawned.set_pose(node, pose);
        }
    }

    /// Places the listener. Like a glTF camera it faces -Z, with +X on its right.
    pub fn set_listener(&mut self, position: Vec3, rotation: Quat) {
        self.world_to_listener = Affine3A::from_rotation_translation(rotation, position).inverse();
    }

    /// Hands kira the mix for the next `seconds`. Call it once a frame, after moving things.
    pub fn step(&mut self, seconds: f32) {
        let seconds = if seconds.is_finite() { f64::from(seconds.max(0.0)) } else { 0.0 };
        let mut audible = Vec::new();
        for spawned in self.spawns.values_mut() {
            spawned.update_mix(self.world_to_listener);
            for emitter in spawned.emitters.values_mut() {
                emitter.stop_if_finished();
                match emitter.priority() {
                    Some(priority) => audible.push((priority, emitter)),
                    None => emitter.play_silently(seconds),
                }
            }
        }
        audible.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        for (rank, (_, emitter)) in audible.into_iter().enumerate() {
            if rank < self.voices {
                emitter.play_on(&mut self.track, seconds);
            } else {
                emitter.play_silently(seconds);
            }
        }
    }
}

impl Subsystem for Soundscape {
    fn on_spawn(&mut self, id: SpawnId, level: &Level, placement: Affine3A) -> Result<(), Problem> {
        self.spawns.insert(id, SpawnedEmitters::new(level, placement, &mut self.clips));
        Ok(())
    }

    fn on_update(&mut self, id: SpawnId, changes: &Changes) -> Result<(), Problem> {
        if let Some(spawned) = self.spawns.get_mut(&id) {
            spawned.update(changes, &mut self.clips);
        }
        Ok(())
    }

    fn on_despawn(&mut self, id: SpawnId, _: &Level) {
        self.despawn(id);
    }

    fn read_transforms<B: Backend>(&mut self, spawned: &Spawned<B::Entity>, world: &B) {
        if let Some(emitters) = self.spawns.get_mut(&spawned.id()) {
            emitters.follow_entities(spawned, world);
        }
    }
}
