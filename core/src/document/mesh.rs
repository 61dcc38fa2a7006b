//! Mesh bounds and triangles, read once for each mesh that a component asks about.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use glam::Vec3;
use serde::Serialize;

use super::accessor::AccessorReader;
use super::buffer::{Buffers, invalid};
use super::json::Primitive;
use super::{Document, label};
use crate::diagnostic::{Problem, quote};
use crate::hash::hasher;
use crate::limits::Budget;

/// A box aligned with a node's own axes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Bounds {
    /// The corner with the least coordinates.
    pub min: Vec3,
    /// The corner with the greatest coordinates.
    pub max: Vec3,
}

impl Bounds {
    /// The middle of the box.
    pub fn center(&self) -> Vec3 {
        self.min * 0.5 + self.max * 0.5
    }

    /// Half the size along each axis.
    pub fn half_extents(&self) -> Vec3 {
        self.max * 0.5 - self.min * 0.5
    }

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}

/// The vertices and triangles of a mesh, local to its node, with all its primitives joined.
#[derive(Default, PartialEq)]
pub struct MeshData {
    positions: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    /// The number of triangles up to the end of each primitive.
    primitive_ends: Vec<usize>,
    pub(crate) fingerprint: u64,
}

impl MeshData {
    /// Every vertex. All are finite.
    pub fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    /// Indices into [`positions`](Self::positions), anticlockwise seen from outside.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// Which primitive a triangle came from: an index into [`Node::materials`](crate::Node::materials).
    pub fn primitive_of(&self, triangle: usize) -> usize {
        self.primitive_ends.partition_point(|&end| end <= triangle)
    }

    fn bounds(&self) -> Option<Bounds> {
        self.positions.iter().map(|&point| Bounds { min: point, max: point }).reduce(Bounds::union)
    }

    fn append(&mut self, positions: Vec<Vec3>, indices: &[u32], mode: u64) -> Result<(), Problem> {
        if let Some(stray) = indices.iter().find(|&&index| index as usize >= positions.len()) {
            return Err(invalid(format!("a face uses vertex {stray} of {}", positions.len())));
        }
        if !positions.iter().all(|position| position.is_finite()) {
            return Err(invalid("a vertex is NaN or infinite".into()));
        }
        let first = self.positions.len() as u32;
        let triangle = |corners: [usize; 3]| corners.map(|corner| first + indices[corner]);
        let shared = 0..indices.len().saturating_sub(2);
        let triangles = &mut self.triangles;
        match mode {
            TRIANGLES => triangles.extend(shared.step_by(3).map(|i| triangle([i, i + 1, i + 2]))),
            STRIP => triangles.extend(shared.map(|i| triangle([i, i + 1 + i % 2, i + 2 - i % 2]))),
            FAN => triangles.extend(shared.map(|i| triangle([i + 1, i + 2, 0]))),
            ..TRIANGLES => {} // Points and lines have vertices but no faces.
            _ => return Err(invalid(format!("there is no primitive mode {mode}"))),
        }
        self.positions.extend(positions);
        Ok(())
    }

    fn seal(mut self) -> Arc<Self> {
        let mut hasher = hasher();
        self.positions
            .iter()
            .for_each(|point| point.to_array().map(f32::to_bits).hash(&mut hasher));
        (&self.triangles, &self.primitive_ends).hash(&mut hasher);
        self.fingerprint = hasher.finish();
        Arc::new(self)
    }
}

impl fmt::Debug for MeshData {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "MeshData({} vertices, {} triangles)", self.positions.len(), self.triangles.len())
    }
}

const TRIANGLES: u64 = 4;
const STRIP: u64 = 5;
const FAN: u64 = 6;

type Answer<T> = Result<Option<T>, Problem>;

/// The meshes of one document, for the length of one load.
pub(crate) struct Geometry<'a> {
    document: &'a Document,
    buffers: Buffers<'a>,
    budget: &'a Budget,
    bounds: Vec<Option<Answer<Bounds>>>,
    data: Vec<Option<Answer<Arc<MeshData>>>>,
}

impl<'a> Geometry<'a> {
    pub(crate) fn new(document: &'a Document, buffers: Buffers<'a>, budget: &'a Budget) -> Self {
        let count = document.meshes.len();
        Self { document, buffers, budget, bounds: vec![None; count], data: vec![None; count] }
    }

    /// `None` for a mesh without vertices.
    pub(crate) fn bounds(&mut self, mesh: usize) -> Answer<Bounds> {
        if let Some(answer) = &self.bounds[mesh] {
            return answer.clone();
        }
        let answer = match self.declared_bounds(mesh) {
            Ok(None) => self.data(mesh).map(|data| data?.bounds()),
            declared => declared.map_err(|problem| self.blame(mesh, problem)),
        };
        self.bounds[mesh].insert(answer).clone()
    }

    /// `None` for a compressed mesh.
    pub(crate) fn data(&mut self, mesh: usize) -> Answer<Arc<MeshData>> {
        if let Some(answer) = &self.data[mesh] {
            return answer.clone();
        }
        let answer = self.read(mesh).map_err(|problem| self.blame(mesh, problem));
        self.data[mesh].insert(answer).clone()
    }

    /// `None` unless every accessor declares its bounds.
    fn declared_bounds(&self, mesh: usize) -> Answer<Bounds> {
        let mut each = Vec::new();
        for Primitive { attributes, indices, .. } in &self.document.meshes[mesh].primitives {
            indices.map(|indices| self.document.accessor(indices)).transpose()?;
            if let Some(positions) = attributes.position {
                each.push(self.document.accessor(positions)?.bounds());
            }
        }
        Ok(each.into_iter().reduce(|a, b| Some(a?.union(b?))).flatten())
    }

    fn read(&mut self, mesh: usize) -> Answer<Arc<MeshData>> {
        let document = self.document;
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
                self.budget.spend(positions.count.0.saturating_add(faces))?;
                let positions = reader.positions(positions)?;
                let indices = match indices {
                    Some(indices) => reader.indices(indices)?,
                    None => (0..positions.len() as u32).collect(),
                };
                data.append(positions, &indices, mode)?;
            }
            data.primitive_ends.push(data.triangles.len());
        }
        Ok(Some(data.seal()))
    }

    fn blame(&self, mesh: usize, mut problem: Problem) -> Problem {
        let name = label(self.document.meshes[mesh].name.as_deref().unwrap_or(""), mesh);
        problem.0.message =
            format!("its mesh {} cannot be read: {}", quote(&name), problem.0.message);
        problem
    }
}
