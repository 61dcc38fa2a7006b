//! Hashes of how each node is drawn and animated, which [`Changes`](super::Changes) compares.

use gltf_components_file::AssetKind;

use super::data::Level;
use super::views::{Material, Node};
use crate::document::Attachments;
use crate::hash::{HashMap, hash};
use crate::ids::{FileId, NodeId};

/// Hashes all that the nodes of one level show.
#[derive(Default)]
pub(super) struct Appearances {
    /// Each mesh that has come up, with its materials.
    meshes: HashMap<(FileId, usize), u64>,
}

impl Appearances {
    /// `None` if the node has no mesh, light or camera.
    pub(super) fn of(&mut self, node: Node<'_>) -> Option<u64> {
        let mesh = node.mesh().map(|mesh| {
            let key = (node.tree().instance(node.id).file, mesh.gltf_index());
            let materials =
                || Vec::from_iter(node.materials().map(|it| it.map(Material::fingerprint)));
            let drawn = || hash((mesh.fingerprint(), materials()));
            let is_shared = node.replaced_materials().len() == 0;
            let drawn =
                if is_shared { *self.meshes.entry(key).or_insert_with(drawn) } else { drawn() };
            node.morph_weights().iter().fold(drawn, |sum, weight| hash((sum, weight.to_bits())))
        });
        let Attachments { light, camera, skin } = node.attachments();
        if light.or(camera).or(skin).is_none() {
            return mesh;
        }
        let kinds =
            [(AssetKind::Light, light), (AssetKind::Camera, camera), (AssetKind::Skin, skin)];
        let assets = &node.tree_file().assets;
        let attached = kinds.map(|(kind, index)| index.map(|at| assets.fingerprints(kind)[at]));
        let joints = Vec::from_iter(node.joints().map(|joint| joint.map(Node::key)));
        Some(hash((mesh, attached, joints)))
    }
}

/// A hash of the clips of each node that has any. It is a sum, so that their order does not count.
pub(super) fn motions(level: &Level) -> HashMap<NodeId, u64> {
    let mut motions = HashMap::<_, u64>::default();
    for clip in level.clips() {
        for (node, channels) in clip.channels() {
            let sum = motions.entry(node.id).or_default();
            *sum = sum.wrapping_add(hash((clip.name(), clip.fingerprint(), channels)));
        }
    }
    motions
}
