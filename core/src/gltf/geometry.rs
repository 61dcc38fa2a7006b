//! Reading each mesh of a file at most once, when a component asks about it.

use std::cell::OnceCell;
use std::sync::Arc;

use glam::Affine3A;

use super::accessor::AccessorReader;
use super::buffer::Buffers;
use super::document::{Document, label};
use super::json::Primitive;
use super::mesh::{Bounds, MeshData, TRIANGLES};
use super::pose::{MeshUse, Pose, file_transforms};
use crate::diagnostic::{Problem, quote};
use crate::hash::HashMap;
use crate::ids::{GltfNodeId, IdVec};
use crate::limits::Budget;

type Answer<T> = Result<Option<T>, Problem>;

/// The meshes of one document, for the length of one load.
pub(crate) struct Geometry {
    document: Arc<Document>,
    buffers: Buffers,
    /// Where each node is in the file. Only skins need that.
    transforms: OnceCell<IdVec<GltfNodeId, Affine3A>>,
    bounds: HashMap<MeshUse, Answer<Bounds>>,
    data: HashMap<MeshUse, Answer<Arc<MeshData>>>,
}

impl Geometry {
    pub(crate) fn new(document: Arc<Document>, buffers: Buffers) -> Self {
        let (transforms, bounds, data) = Default::default();
        Self { document, buffers, transforms, bounds, data }
    }

    /// The bounds of a mesh, or `None` if it has no vertices.
    pub(crate) fn bounds(&mut self, mesh: MeshUse, budget: &mut Budget) -> Answer<Bounds> {
        if let Some(answer) = self.bounds.get(&mesh) {
            return answer.clone();
        }
        let answer = self.find_bounds(mesh, budget);
        self.bounds.entry(mesh).or_insert(answer).clone()
    }

    /// The vertices and triangles of a mesh, or `None` if it is compressed.
    pub(crate) fn data(&mut self, mesh: MeshUse, budget: &mut Budget) -> Answer<Arc<MeshData>> {
        if let Some(answer) = self.data.get(&mesh) {
            return answer.clone();
        }
        let answer = self.read(mesh, budget).map_err(|problem| self.name_the_mesh(mesh, problem));
        self.data.entry(mesh).or_insert(answer).clone()
    }

    fn find_bounds(&mut self, mesh: MeshUse, budget: &mut Budget) -> Answer<Bounds> {
        let declared = self.declared_bounds(mesh).map_err(|it| self.name_the_mesh(mesh, it))?;
        if declared.is_some() && mesh.is_at_rest(&self.document) {
            return Ok(declared);
        }
        Ok(self.data(mesh, budget)?.map_or(declared, |data| data.bounds()))
    }

    /// The bounds that the accessors declare, or `None` unless all of them do. For a mesh that is
    /// not at rest they are an estimate.
    fn declared_bounds(&mut self, mesh: MeshUse) -> Answer<Bounds> {
        let (pose, AccessorReader { document, .. }) = self.pose(mesh)?;
        let mut each = Vec::new();
        for primitive in &document.meshes[mesh.mesh].primitives {
            primitive.indices.map(|indices| document.accessor(indices)).transpose()?;
            if let Some(positions) = primitive.attributes.position {
                each.push(
                    document.accessor(positions)?.bounds().map(|it| pose.estimate(primitive, it)),
                );
            }
        }
        let all = each.into_iter().reduce(|a, b| Some(a?.union(b?))).flatten();
        Ok(all.filter(|it| it.min.is_finite() && it.max.is_finite()))
    }

    fn read(&mut self, mesh: MeshUse, budget: &mut Budget) -> Answer<Arc<MeshData>> {
        let (pose, mut reader) = self.pose(mesh)?;
        let (document, mut data) = (reader.document, MeshData::default());
        for primitive in &document.meshes[mesh.mesh].primitives {
            let Primitive { attributes, indices, mode, .. } = primitive;
            if let Some(positions) = attributes.position {
                let positions = document.accessor(positions)?;
                let indices = indices.map(|indices| document.accessor(indices)).transpose()?;
                if indices.into_iter().chain([positions]).any(|data| document.is_compressed(data)) {
                    return Ok(None);
                }
                let mode = mode.map_or(TRIANGLES, |mode| mode.0);
                let corners = indices.unwrap_or(positions).count.0;
                let faces = if mode > TRIANGLES { corners.saturating_sub(2) } else { corners / 3 };
                budget.spend(positions.count.0.saturating_add(faces))?;
                let mut positions = reader.positions(positions)?;
                pose.apply(primitive, &mut positions, &mut reader)?;
                let indices = match indices {
                    Some(indices) => reader.indices(indices)?,
                    None => (0..positions.len() as u32).collect(),
                };
                data.append(positions, &indices, mode)?;
            }
            data.end_primitive();
        }
        Ok(Some(data.finish()))
    }

    fn pose(&mut self, mesh: MeshUse) -> Result<(Pose<'_>, AccessorReader<'_, '_>), Problem> {
        let Self { document, buffers, transforms, .. } = self;
        let mut reader = AccessorReader { document, buffers };
        let transforms = || transforms.get_or_init(|| file_transforms(document));
        Ok((Pose::new(mesh, &mut reader, transforms)?, reader))
    }

    fn name_the_mesh(&self, MeshUse { mesh, .. }: MeshUse, mut problem: Problem) -> Problem {
        let name = quote(&label(self.document.meshes[mesh].name.as_deref(), mesh.index()));
        problem.details.message =
            format!("its mesh {name} cannot be read: {}", problem.details.message);
        problem
    }
}
