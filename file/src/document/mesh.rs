//! The bounds and the triangles of a mesh, as a component gets them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use glam::Vec3;
use serde::Serialize;

use crate::diagnostic::{Problem, code};
use crate::hash::hasher;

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
    #[inline]
    pub fn center(&self) -> Vec3 {
        self.min * 0.5 + self.max * 0.5
    }

    /// Half the size along each axis.
    #[inline]
    pub fn half_extents(&self) -> Vec3 {
        self.max * 0.5 - self.min * 0.5
    }

    pub(super) fn union(self, other: Self) -> Self {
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
    #[doc(hidden)]
    pub fingerprint: u64,
}

impl MeshData {
    /// Every vertex. All are finite.
    #[inline]
    pub fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    /// Indices into [`positions`](Self::positions), anticlockwise seen from outside.
    #[inline]
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// Which primitive a triangle came from: an index into `Node::materials`.
    pub fn primitive_of(&self, triangle: usize) -> usize {
        self.primitive_ends.partition_point(|&end| end <= triangle)
    }

    pub(super) fn bounds(&self) -> Option<Bounds> {
        self.positions.iter().map(|&point| Bounds { min: point, max: point }).reduce(Bounds::union)
    }

    /// Adds the vertices and faces of a primitive.
    pub(super) fn append(
        &mut self,
        positions: Vec<Vec3>,
        indices: &[u32],
        mode: u64,
    ) -> Result<(), Problem> {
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

    pub(super) fn end_primitive(&mut self) {
        self.primitive_ends.push(self.triangles.len());
    }

    pub(super) fn finish(mut self) -> Arc<Self> {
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

// These are glTF's numbers for the modes of a primitive.
pub(super) const TRIANGLES: u64 = 4;
const STRIP: u64 = 5;
const FAN: u64 = 6;

pub(crate) fn invalid(message: String) -> Problem {
    Problem::error(code::INVALID_MESH, message)
}
