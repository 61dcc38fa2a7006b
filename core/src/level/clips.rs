//! The animations of a level, which can be sampled without an engine.

use std::fmt;

use gltf_components_file::assets::ClipOutline;
use gltf_components_file::{AssetKind, NodePose};

use super::data::Level;
use super::views::Node;
use crate::diagnostic::Problem;
use crate::ids::InstanceId;
use crate::tree::TreeFile;

/// One animation of a level. Each instance of a prefab has its own, which moves only its nodes.
///
/// ```no_run
/// # use gltf_components::{Loader, Registry};
/// let level = Loader::new(Registry::new(), "assets").keep_assets().load("house.glb")?;
/// let open = level.find("Door").and_then(|door| door.clips().next()).ok_or("no door")?;
/// for (node, pose) in open.sample(open.duration()? / 2.0)? {
///     println!("half way, {node} is at {}", pose.transform.translation);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct AnimationClip<'a> {
    level: &'a Level,
    instance: InstanceId,
    index: usize,
}

impl<'a> AnimationClip<'a> {
    /// The name of its action in Blender.
    pub fn name(self) -> Option<&'a str> {
        self.outline().name.as_deref()
    }

    /// Its index among its file's animations.
    pub fn gltf_index(self) -> usize {
        self.index
    }

    /// A hash of its keys, as [`Mesh::fingerprint`](super::Mesh::fingerprint) is for a mesh.
    pub fn fingerprint(self) -> u64 {
        self.file().assets.fingerprints(AssetKind::Animation)[self.index]
    }

    /// The nodes that it moves.
    pub fn nodes(self) -> impl Iterator<Item = Node<'a>> {
        self.channels().map(|(node, _)| node)
    }

    /// The time of its last key, in seconds.
    pub fn duration(self) -> Result<f32, Problem> {
        Ok(self.file().assets.file()?.keyframes(self.index)?.duration())
    }

    /// The pose of each of its nodes at `seconds`. Before the first key and after the last, a node
    /// holds still. So to loop a clip, give the remainder of a division by its duration.
    ///
    /// It needs [`Loader::keep_assets`](crate::Loader::keep_assets).
    pub fn sample(
        self,
        seconds: f32,
    ) -> Result<impl Iterator<Item = (Node<'a>, NodePose)>, Problem> {
        let Self { level, instance, index } = self;
        let rest = move |node, written| {
            let id = level.data.node_in(instance, node);
            let alteration = id.and_then(|id| level.data.tree.alterations.get(&id));
            alteration.map_or(written, |alteration| alteration.pose(written))
        };
        let poses = self.file().assets.file()?.keyframes(index)?.sample(seconds, rest);
        Ok(poses.filter_map(move |(node, pose)| {
            Some((Node { level, id: level.data.node_in(instance, node)? }, pose))
        }))
    }

    /// Each of its nodes, with a hash of which channels move it.
    pub(super) fn channels(self) -> impl Iterator<Item = (Node<'a>, u64)> {
        let Self { level, instance, .. } = self;
        self.outline().nodes.iter().filter_map(move |(&node, &channels)| {
            Some((Node { level, id: level.data.node_in(instance, node)? }, channels))
        })
    }

    fn outline(self) -> &'a ClipOutline {
        &self.file().assets.clips()[self.index]
    }

    fn file(self) -> &'a TreeFile {
        let tree = &self.level.data.tree;
        &tree.files[tree.instances[self.instance].file]
    }
}

impl fmt::Debug for AnimationClip<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnimationClip").field(&self.name()).finish()
    }
}

impl Level {
    /// The clips that move any of its nodes, those of each instance of a prefab included.
    pub fn clips(&self) -> impl Iterator<Item = AnimationClip<'_>> {
        let all = self.data.tree.instances.keys().flat_map(|instance| self.clips_of(instance));
        all.filter(|clip| clip.nodes().next().is_some())
    }

    fn clips_of(&self, instance: InstanceId) -> impl Iterator<Item = AnimationClip<'_>> {
        let tree = &self.data.tree;
        let count = tree.files[tree.instances[instance].file].document.count(AssetKind::Animation);
        (0..count).map(move |index| AnimationClip { level: self, instance, index })
    }
}

impl<'a> Node<'a> {
    /// The clips that move this node itself, or change its morph weights.
    pub fn clips(self) -> impl Iterator<Item = AnimationClip<'a>> {
        let (id, instance) = (self.tree().gltf_id(self.id), self.tree().instance_id(self.id));
        let all = self.level.clips_of(instance);
        all.filter(move |clip| id.is_some_and(|id| clip.outline().nodes.contains_key(&id)))
    }
}
