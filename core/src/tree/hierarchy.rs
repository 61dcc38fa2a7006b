//! Every node of a level, with prefabs expanded. A node points into its file and copies nothing.

use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Vec3A};
use gltf_components_file::assets::Assets;

use super::alteration::Alteration;
use crate::diagnostic::Holder;
use crate::document::{self, Document, GltfMaterial, GltfNode, SceneNodes, Span};
use crate::hash::HashMap;
use crate::ids::{ComponentId, FileId, GltfNodeId, IdVec, InstanceId, MaterialId, NodeId, ids_in};

/// Parents come before their children, and the nodes of one instance are together.
///
/// An instance is first *queued*, which reserves the ids of its nodes, and later *placed*.
#[derive(Default)]
pub(crate) struct Tree {
    pub(crate) files: IdVec<FileId, TreeFile>,
    pub(crate) instances: IdVec<InstanceId, FileInstance>,
    nodes: IdVec<NodeId, TreeNode>,
    /// World transforms, without the padding that is a quarter of an `Affine3A`.
    worlds: IdVec<NodeId, [f32; 12]>,
    /// The nodes that a build has altered, and those below them.
    pub(crate) alterations: HashMap<NodeId, Alteration>,
}

pub(crate) struct TreeFile {
    pub(crate) document: Arc<Document>,
    pub(crate) scene_name: Option<String>,
    pub(crate) scene_extras: Span,
    pub(crate) scene_imported: Span,
    /// The first use of the file, and its holder. All uses share the file's materials, so the
    /// references and the messages of a material go by these.
    pub(crate) first_instance: InstanceId,
    pub(crate) first_holder: Option<NodeId>,
    /// A number that changes when the file or one of its buffers does.
    pub(crate) version: u64,
    pub(crate) assets: Arc<Assets>,
    /// The number of materials in the files before this one.
    materials_before: usize,
}

/// One use of a file: the level itself, or a prefab under a holder.
pub(crate) struct FileInstance {
    pub(crate) file: FileId,
    /// The node that instantiated the file. The level's own file has none.
    pub(crate) holder: Option<NodeId>,
    /// The holder's component that asked for it.
    pub(crate) component: Option<ComponentId>,
    pub(crate) nodes: Range<NodeId>,
    /// A node of its own between the holder and the file's roots. It comes first in `nodes`.
    pub(crate) placement: Option<Box<Placement>>,
    /// Tells this instance from the holder's others, in a way that survives a reload.
    pub(crate) salt: u64,
}

/// The node that [`Instance::at`](crate::Instance::at) puts between a holder and a file's roots.
#[derive(Clone, Debug)]
pub(crate) struct Placement {
    pub(crate) name: String,
    pub(crate) transform: Affine3A,
}

#[derive(Clone, Copy)]
struct TreeNode {
    instance: InstanceId,
    /// The node in its file. A placement is in no file.
    gltf: Option<GltfNodeId>,
    parent: Option<NodeId>,
}

impl TreeFile {
    /// The id in the level of the file's material at `index`.
    pub(crate) fn material_id(&self, index: usize) -> MaterialId {
        debug_assert!(index < self.document.materials.len());
        (self.materials_before + index).into()
    }
}

impl FileInstance {
    /// The node that the file's roots hang from.
    pub(crate) fn top(&self) -> Option<NodeId> {
        if self.placement.is_some() { Some(self.nodes.start) } else { self.holder }
    }
}

impl Tree {
    pub(crate) fn add_file(
        &mut self,
        document: Arc<Document>,
        assets: Arc<Assets>,
        version: u64,
        scene: &SceneNodes,
        first_holder: Option<NodeId>,
    ) -> FileId {
        self.files.push_and_get_key(TreeFile {
            document,
            scene_name: scene.name.clone(),
            scene_extras: scene.extras,
            scene_imported: scene.imported,
            first_instance: self.instances.next_key(),
            first_holder,
            version,
            assets,
            materials_before: self.material_count(),
        })
    }

    /// The number of nodes that are placed or queued.
    pub(crate) fn reserved_len(&self) -> usize {
        self.instances.last().map_or(0, |last| last.nodes.end.index())
    }

    /// Reserves the ids of the nodes of `instance`.
    pub(crate) fn queue(&mut self, instance: FileInstance) -> InstanceId {
        debug_assert_eq!(instance.nodes.start.index(), self.reserved_len());
        self.instances.push_and_get_key(instance)
    }

    /// Adds the nodes of the next queued instance. Returns those whose world transform is not
    /// finite. Each of them gets its parent's instead.
    pub(crate) fn place(&mut self, id: InstanceId, scene: &SceneNodes) -> Vec<NodeId> {
        let FileInstance { file, holder, ref placement, .. } = self.instances[id];
        debug_assert_eq!(self.instances[id].nodes.start, self.nodes.next_key(), "out of order");
        let placement = placement.as_ref().map(|placement| placement.transform);
        let queued = self.reserved_len() - self.len();
        self.nodes.reserve(queued);
        self.worlds.reserve(queued);

        let mut not_finite = Vec::new();
        // The node that was placed last, and the depth that a child of it would have.
        let (mut last, mut child_depth) = (holder, 0);
        if let Some(local) = placement {
            let node = TreeNode { instance: id, gltf: None, parent: holder };
            last = Some(self.push(node, local, &mut not_finite));
        }
        for (position, next) in scene.nodes.iter().enumerate() {
            // A node's parent is the node before it, or an ancestor of that one.
            let parent = (next.depth..child_depth).fold(last, |node, _| self.parent(node?));
            let local = scene.transform(&self.files[file].document, position);
            let node = TreeNode { instance: id, gltf: Some(next.node), parent };
            last = Some(self.push(node, local, &mut not_finite));
            child_depth = next.depth + 1;
        }
        debug_assert_eq!(self.instances[id].nodes.end, self.nodes.next_key());
        not_finite
    }

    #[inline(always)]
    fn push(&mut self, node: TreeNode, local: Affine3A, not_finite: &mut Vec<NodeId>) -> NodeId {
        let above = node.parent.map_or(Affine3A::IDENTITY, |parent| self.world(parent));
        let mut world = above * local;
        if !is_finite(&world) {
            not_finite.push(self.nodes.next_key());
            world = above;
        }
        self.worlds.push(world.to_cols_array());
        self.nodes.push_and_get_key(node)
    }

    /// Alters a node. Each node below it must then [follow](Self::follow_parent). Returns whether
    /// its world transform is still finite. If not, it has its parent's.
    pub(crate) fn alter(&mut self, node: NodeId, alteration: Alteration) -> bool {
        self.alterations.entry(node).or_default().merge(alteration);
        let above = self.parent(node).map_or(Affine3A::IDENTITY, |parent| self.world(parent));
        let world = Some(above * self.local(node)).filter(is_finite);
        self.worlds[node] = world.unwrap_or(above).to_cols_array();
        world.is_some()
    }

    /// Moves and hides a node with its parent, if that is altered. Returns as `alter` does.
    #[inline]
    pub(crate) fn follow_parent(&mut self, node: NodeId) -> bool {
        match self.parent(node).and_then(|parent| self.alterations.get(&parent)) {
            Some(&Alteration { is_hidden, .. }) => {
                self.alter(node, Alteration { is_hidden, ..Alteration::default() })
            }
            None => true,
        }
    }

    pub(crate) fn is_hidden(&self, node: NodeId) -> bool {
        self.alterations.get(&node).is_some_and(|alteration| alteration.is_hidden)
    }

    /// The nodes below `node` that are in its own instance.
    pub(crate) fn below(&self, node: NodeId) -> Range<NodeId> {
        let start = NodeId::from(node.index() + 1);
        let end = self.instance(node).nodes.end;
        let outside = ids_in(&(start..end)).find(|&next| self.parent(next) < Some(node));
        start..outside.unwrap_or(end)
    }

    /// The number of nodes that are placed.
    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn ids(
        &self,
    ) -> impl ExactSizeIterator<Item = NodeId> + DoubleEndedIterator + Clone + use<> {
        (0..self.len()).map(NodeId::from)
    }

    pub(crate) fn parent(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node].parent
    }

    pub(crate) fn instance_id(&self, node: NodeId) -> InstanceId {
        self.nodes[node].instance
    }

    pub(crate) fn instance(&self, node: NodeId) -> &FileInstance {
        &self.instances[self.instance_id(node)]
    }

    pub(crate) fn file(&self, node: NodeId) -> &TreeFile {
        &self.files[self.instance(node).file]
    }

    /// The node's id in its file. A placement has none.
    pub(crate) fn gltf_id(&self, node: NodeId) -> Option<GltfNodeId> {
        self.nodes[node].gltf
    }

    /// The node as its file has it. A placement is in no file.
    #[inline]
    pub(crate) fn gltf_node(&self, node: NodeId) -> Option<(&Document, &GltfNode)> {
        let document = &*self.file(node).document;
        Some((document, &document.nodes()[self.gltf_id(node)?]))
    }

    pub(crate) fn name(&self, node: NodeId) -> Option<&str> {
        match self.gltf_node(node) {
            Some((document, node)) => document.name(node),
            None => Some(&self.instance(node).placement.as_ref()?.name),
        }
    }

    /// What messages and exact paths call the node: its name, or `#3` if it has none.
    pub(crate) fn label(&self, node: NodeId) -> String {
        document::label(self.name(node), self.gltf_id(node).map_or(node.index(), usize::from))
    }

    /// The node's parent, that one's parent, and so on.
    pub(crate) fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.parent(node), |&node| self.parent(node))
    }

    /// The node and its ancestors below `top`, nearest first, as an exact path names them.
    pub(crate) fn lineage(
        &self,
        node: NodeId,
        top: Option<NodeId>,
    ) -> impl Iterator<Item = NodeId> {
        let ancestors = self.ancestors(node).take_while(move |&it| Some(it) != top);
        std::iter::once(node).chain(ancestors.filter(|&ancestor| !self.is_shear(ancestor)))
    }

    /// Whether the add-on put the node above a sheared object. It comes and goes as the artist
    /// stretches a parent, so it is no step in the paths of the nodes below it.
    pub(super) fn is_shear(&self, node: NodeId) -> bool {
        // The name is tested first, since that needs no parsing.
        self.name(node).is_some_and(|name| name.ends_with(".Shear"))
            && self.gltf_node(node).is_some_and(|(document, node)| document.meta(node).shear)
    }

    /// The exact path from just below `top` down to `node`, such as `/Kit/Door`.
    pub(crate) fn path(&self, node: NodeId, top: Option<NodeId>) -> String {
        let lineage = Vec::from_iter(self.lineage(node, top));
        lineage.iter().rev().flat_map(|&node| ["/".to_owned(), self.label(node)]).collect()
    }

    /// The node's local transform, or the identity if that is not finite, which the load reported.
    pub(crate) fn local(&self, node: NodeId) -> Affine3A {
        let local = match self.gltf_node(node) {
            Some((document, node)) => Some(document.transform(node)),
            None => self.instance(node).placement.as_ref().map(|placement| placement.transform),
        };
        let altered = self.alterations.get(&node).and_then(|alteration| {
            alteration.transform(match self.gltf_id(node) {
                Some(id) => self.file(node).document.rest_pose(id),
                None => local?.to_scale_rotation_translation(),
            })
        });
        altered.or(local).filter(is_finite).unwrap_or(Affine3A::IDENTITY)
    }

    pub(crate) fn world(&self, node: NodeId) -> Affine3A {
        Affine3A::from_cols_array(&self.worlds[node])
    }

    /// Whether `node` has the local and the world transform that `twin` has in the `other` tree.
    pub(crate) fn has_same_transforms(&self, node: NodeId, other: &Self, twin: NodeId) -> bool {
        // Comparing what the files say spares working out two matrices.
        let written = self.gltf_node(node).zip(other.gltf_node(twin));
        let is_written_alike = written.is_some_and(|((_, a), (_, b))| a.has_same_trs(b))
            && self.alterations.get(&node) == other.alterations.get(&twin);
        self.worlds[node] == other.worlds[twin]
            && (is_written_alike || self.local(node) == other.local(twin))
    }

    /// Whether this component of `node` has instantiated a file.
    pub(crate) fn holds(&self, node: NodeId, component: ComponentId) -> bool {
        self.instances.iter().any(|it| (it.holder, it.component) == (Some(node), Some(component)))
    }

    /// `first`, then the holder of its file, and so on outwards.
    pub(crate) fn holders(&self, first: Option<NodeId>) -> impl Iterator<Item = NodeId> {
        std::iter::successors(first, |&node| self.instance(node).holder)
    }

    /// `holder` and the holders around it, outermost first, as a diagnostic lists them.
    pub(crate) fn prefab_chain(&self, holder: Option<NodeId>) -> Vec<Holder> {
        let link =
            |node| Holder { file: self.file(node).document.path.clone(), node: self.label(node) };
        let mut chain: Vec<_> = self.holders(holder).map(link).collect();
        chain.reverse();
        chain
    }

    /// The file of a material, its index there, and the material as that file has it.
    pub(crate) fn material(&self, material: MaterialId) -> (FileId, usize, &GltfMaterial) {
        let after = self.files.raw.partition_point(|it| it.materials_before <= material.index());
        let file = FileId::from(after - 1);
        let index = material.index() - self.files[file].materials_before;
        (file, index, &self.files[file].document.materials[index])
    }

    pub(crate) fn material_count(&self) -> usize {
        self.files.last().map_or(0, |last| last.materials_before + last.document.materials.len())
    }
}

/// As `Affine3A::is_finite`, with one test in place of twelve. Zero times a finite number is zero,
/// and zero times any other is NaN.
fn is_finite(transform: &Affine3A) -> bool {
    let Affine3A { matrix3: axes, translation } = transform;
    axes.x_axis * 0.0 + axes.y_axis * 0.0 + axes.z_axis * 0.0 + translation * 0.0 == Vec3A::ZERO
}
