//! Where morph targets and skins put the vertices of a mesh, before any animation plays.

use glam::{Affine3A, Vec3};

use super::accessor::AccessorReader;
use super::json::{Accessor, Primitive, Uint, VertexAttributes};
use super::mesh::{Bounds, invalid};
use super::parsed::Document;
use super::scene::walk_all;
use crate::diagnostic::Problem;
use crate::ids::{GltfNodeId, IdVec, MeshId};

/// A mesh as one node shows it. Nodes that show a mesh alike have equal values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MeshUse {
    pub(super) mesh: MeshId,
    /// The node, if it has a skin or morph weights of its own.
    pub(super) posed_by: Option<GltfNodeId>,
}

impl MeshUse {
    /// The mesh that gives `node` its shape, if there is one.
    #[inline]
    pub fn of(document: &Document, id: GltfNodeId) -> Option<Self> {
        let node = &document.nodes()[id];
        let rare = document.lists.rare(node);
        let is_posed = rare.is_some_and(|rare| rare.skin.is_some() || rare.weights.is_some());
        Some(Self { mesh: document.shape_of(id)?, posed_by: is_posed.then_some(id) })
    }

    /// The mesh called `name`, or at the index that `#3` gives, as no node poses it.
    pub fn named(document: &Document, name: &str) -> Option<Self> {
        let index = name.strip_prefix('#').and_then(|index| index.parse::<usize>().ok());
        let by_index = index.filter(|&index| index < document.meshes.len()).map(MeshId::from);
        let by_name = || document.meshes.position(|mesh| mesh.name.as_deref() == Some(name));
        Some(Self { mesh: by_index.or_else(by_name)?, posed_by: None })
    }

    fn skin(self, document: &Document) -> Option<Uint> {
        document.lists.rare(&document.nodes()[self.posed_by?])?.skin
    }

    fn weights(self, document: &Document) -> &[f32] {
        let rare = self.posed_by.and_then(|node| document.lists.rare(&document.nodes()[node]));
        rare.and_then(|rare| rare.weights.as_deref()).unwrap_or(&document.meshes[self.mesh].weights)
    }

    /// Whether every vertex is where the mesh's own accessors put it.
    pub(super) fn is_at_rest(self, document: &Document) -> bool {
        self.skin(document).is_none() && self.weights(document).iter().all(|&it| it == 0.0)
    }
}

/// The transform of each node relative to its file. Joints need not be in the scene.
pub(super) fn file_transforms(document: &Document) -> IdVec<GltfNodeId, Affine3A> {
    let mut transforms: IdVec<_, _> = vec![Affine3A::IDENTITY; document.nodes().len()].into();
    let mut lineage = vec![Affine3A::IDENTITY];
    for next in walk_all(document, &mut Vec::new()) {
        lineage.truncate(next.depth as usize + 1);
        let local = document.transform(&document.nodes()[next.node]);
        transforms[next.node] = lineage[next.depth as usize] * local;
        lineage.push(transforms[next.node]);
    }
    transforms
}

pub(super) struct Deformation<'a> {
    document: &'a Document,
    weights: &'a [f32],
    /// For each joint of the skin, from the mesh as it is stored to the axes of its node.
    joints: Vec<Affine3A>,
}

impl<'a> Deformation<'a> {
    /// glTF places a skinned mesh by its joints alone. Components get a mesh in the axes of its
    /// node, so the node's own transform is undone here, and then has no effect.
    pub(super) fn new<'t>(
        mesh: MeshUse,
        reader: &mut AccessorReader<'a, '_>,
        transforms: impl FnOnce() -> &'t IdVec<GltfNodeId, Affine3A>,
    ) -> Result<Self, Problem> {
        let document = reader.document;
        let mut pose = Self { document, weights: mesh.weights(document), joints: Vec::new() };
        let Some((node, index)) = mesh.posed_by.zip(mesh.skin(document)) else { return Ok(pose) };
        let skin = document.skins.get(index.index());
        let skin = skin.ok_or_else(|| invalid(format!("there is no skin {}", index.0)))?;
        let binds = skin.inverse_bind_matrices.map(|it| document.accessor(it)).transpose()?;
        let transforms = transforms();
        // A node that is scaled to nothing has no axes to give the mesh in.
        if binds.is_some_and(|it| it.buffer_view.is_none() || document.is_compressed(it))
            || !transforms[node].matrix3.determinant().is_normal()
        {
            return Ok(pose);
        }
        let binds = binds.map(|it| reader.matrices(it)).transpose()?.unwrap_or_default();
        let to_node = transforms[node].inverse();
        for (position, joint) in skin.joints.iter().enumerate() {
            let joint = transforms.raw.get(joint.index());
            let joint = joint.ok_or_else(|| invalid("a joint of its skin is no node".into()))?;
            let bind =
                binds.get(position).map_or(Affine3A::IDENTITY, |&it| Affine3A::from_mat4(it));
            pose.joints.push(to_node * *joint * bind);
        }
        Ok(pose)
    }

    /// Moves the `positions` of `primitive` by its morph targets, and then by its skin.
    pub(super) fn apply(
        &self,
        primitive: &Primitive,
        positions: &mut [Vec3],
        reader: &mut AccessorReader<'_, '_>,
    ) -> Result<(), Problem> {
        let count = positions.len();
        let per_vertex = |index: Uint| match self.document.accessor(index)? {
            accessor if accessor.count.index() == count => Ok(accessor),
            _ => Err(invalid(format!("accessor {} is not as long as the positions", index.0))),
        };
        for (weight, offsets) in self.targets(primitive) {
            // An accessor that has no data is all zeros.
            let has_data = |it: &&Accessor| it.buffer_view.is_some() || it.sparse.is_some();
            let Some(offsets) = Some(per_vertex(offsets)?).filter(has_data) else { continue };
            let moves = positions.iter_mut().zip(reader.positions(offsets)?);
            moves.for_each(|(position, offset)| *position += weight * offset);
        }
        if self.joints.is_empty() {
            return Ok(());
        }

        let VertexAttributes { joints_0, weights_0, joints_1, weights_1, .. } =
            primitive.attributes;
        let mut sums = vec![(Vec3::ZERO, 0.0); count];
        for (joints, weights) in joints_0.zip(weights_0).into_iter().chain(joints_1.zip(weights_1))
        {
            let joints = reader.fours(per_vertex(joints)?)?;
            let weights = reader.fours(per_vertex(weights)?)?;
            for (vertex, (sum, total)) in sums.iter_mut().enumerate() {
                let pairs = joints[vertex].to_array().into_iter().zip(weights[vertex].to_array());
                for (joint, weight) in pairs.filter(|&(_, weight)| weight != 0.0) {
                    let stray =
                        || invalid(format!("a vertex uses joint {joint}, which its skin lacks"));
                    let joint = self.joints.get(joint as usize).ok_or_else(stray)?;
                    *sum += weight * joint.transform_point3(positions[vertex]);
                    *total += weight;
                }
            }
        }
        let skinned = positions.iter_mut().zip(sums).filter(|(_, (_, total))| *total != 0.0);
        skinned.for_each(|(position, (sum, total))| *position = sum / total);
        Ok(())
    }

    /// Estimates the posed bounds of a primitive whose vertices cannot be read. Each morph target
    /// counts in full, and the whole follows the first joint.
    pub(super) fn estimate(&self, primitive: &Primitive, mut bounds: Bounds) -> Bounds {
        for (weight, offsets) in self.targets(primitive) {
            if let Some(offsets) = self.document.accessor(offsets).ok().and_then(Accessor::bounds) {
                let (a, b) = (weight * offsets.min, weight * offsets.max);
                bounds = Bounds { min: bounds.min + a.min(b), max: bounds.max + a.max(b) };
            }
        }
        let Some(joint) = self.joints.first() else { return bounds };
        let center = joint.transform_point3(bounds.center());
        let half = joint.matrix3.abs().mul_vec3(bounds.half_extents());
        Bounds { min: center - half, max: center + half }
    }

    /// The weight and the accessor of each morph target that moves vertices.
    fn targets(&self, primitive: &Primitive) -> impl Iterator<Item = (f32, Uint)> {
        let targets = self.weights.iter().zip(primitive.targets.iter().flatten());
        targets.filter(|(weight, _)| **weight != 0.0).filter_map(|(&w, it)| Some((w, it.position?)))
    }
}
