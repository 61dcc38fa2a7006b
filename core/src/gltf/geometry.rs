//! Reading each mesh of a file at most once, when a component asks about it.

use std::sync::Arc;

use super::accessor::AccessorReader;
use super::buffer::Buffers;
use super::document::{Document, label};
use super::json::Primitive;
use super::mesh::{Bounds, MeshData, TRIANGLES};
use crate::diagnostic::{Problem, quote};
use crate::ids::{IdVec, MeshId};
use crate::limits::Budget;

type Answer<T> = Result<Option<T>, Problem>;

/// The meshes of one document, for the length of one load.
pub(crate) struct Geometry {
    document: Arc<Document>,
    buffers: Buffers,
    bounds: IdVec<MeshId, Option<Answer<Bounds>>>,
    data: IdVec<MeshId, Option<Answer<Arc<MeshData>>>>,
}

impl Geometry {
    pub(crate) fn new(document: Arc<Document>, buffers: Buffers) -> Self {
        let count = document.meshes.len();
        Self { document, buffers, bounds: vec![None; count].into(), data: vec![None; count].into() }
    }

    /// The bounds of a mesh, or `None` if it has no vertices.
    pub(crate) fn bounds(&mut self, mesh: MeshId, budget: &mut Budget) -> Answer<Bounds> {
        if let Some(answer) = &self.bounds[mesh] {
            return answer.clone();
        }
        let answer = match self.declared_bounds(mesh) {
            Ok(None) => self.data(mesh, budget).map(|data| data?.bounds()),
            declared => declared.map_err(|problem| self.name_the_mesh(mesh, problem)),
        };
        self.bounds[mesh].insert(answer).clone()
    }

    /// The vertices and triangles of a mesh, or `None` if it is compressed.
    pub(crate) fn data(&mut self, mesh: MeshId, budget: &mut Budget) -> Answer<Arc<MeshData>> {
        if let Some(answer) = &self.data[mesh] {
            return answer.clone();
        }
        let answer = self.read(mesh, budget).map_err(|problem| self.name_the_mesh(mesh, problem));
        self.data[mesh].insert(answer).clone()
    }

    /// The bounds that the accessors declare, or `None` unless all of them do.
    fn declared_bounds(&self, mesh: MeshId) -> Answer<Bounds> {
        let mut each = Vec::new();
        for Primitive { attributes, indices, .. } in &self.document.meshes[mesh].primitives {
            indices.map(|indices| self.document.accessor(indices)).transpose()?;
            if let Some(positions) = attributes.position {
                each.push(self.document.accessor(positions)?.bounds());
            }
        }
        Ok(each.into_iter().reduce(|a, b| Some(a?.union(b?))).flatten())
    }

    fn read(&mut self, mesh: MeshId, budget: &mut Budget) -> Answer<Arc<MeshData>> {
        let document = &*self.document;
        let mut reader = AccessorReader { document, buffers: &mut self.buffers };
        let mut data = MeshData::default();
        for Primitive { attributes, indices, mode, .. } in &document.meshes[mesh].primitives {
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
                let positions = reader.positions(positions)?;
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

    fn name_the_mesh(&self, mesh: MeshId, mut problem: Problem) -> Problem {
        let name = label(self.document.meshes[mesh].name.as_deref(), mesh.index());
        problem.details.message =
            format!("its mesh {} cannot be read: {}", quote(&name), problem.details.message);
        problem
    }
}
