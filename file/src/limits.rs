//! How much one load may cost.

use crate::diagnostic::Problem;

/// Bounds on what one load may cost. Past one, the load fails before the memory is spent.
///
/// ```
/// # use gltf_components_file::Limits;
/// let mut limits = Limits::default();
/// limits.nodes = 50_000;
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes of JSON in a level and its prefabs together. Default 1 GiB; at most 1.3 GiB counts.
    pub json_bytes: usize,
    /// Lists and tables inside one another in a property that a component reads. Default 64.
    /// Reading a value uses stack in proportion to its depth.
    pub value_depth: usize,
    /// Files instantiated inside one another. Default 1,000.
    pub prefab_depth: usize,
    /// Nodes once every prefab is expanded. Default 4,000,000.
    pub nodes: usize,
    /// Vertices plus triangles in all the meshes whose data components read. Default 50,000,000.
    pub mesh_elements: usize,
    /// Points that one component may sample, such as those along a curve. Default 10,000,000.
    pub sampled_points: usize,
    /// Threads that parse a file of more than 4 MiB, the caller's among them. Default 2, which is
    /// the most that are used. The result does not depend on it.
    pub threads: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            json_bytes: 1 << 30,
            value_depth: 64,
            prefab_depth: 1_000,
            nodes: 4_000_000,
            mesh_elements: 50_000_000,
            sampled_points: 10_000_000,
            threads: 2,
        }
    }
}

impl Limits {
    #[doc(hidden)]
    pub fn too_many_nodes(&self) -> Problem {
        Problem::limit("the number of nodes, with prefabs expanded,", self.nodes, "nodes")
    }

    #[doc(hidden)]
    pub fn json_budget(&self) -> Budget {
        Budget::new("the size of the JSON in bytes", self.json_bytes, "json_bytes")
    }

    #[doc(hidden)]
    pub fn import_budget(&self) -> Budget {
        // What is imported is added to a document's text, whose offsets are kept in 32 bits.
        Budget::new(
            "the size of imported data in bytes",
            self.json_bytes.min(1 << 28),
            "json_bytes",
        )
    }

    #[doc(hidden)]
    pub fn node_budget(&self) -> Budget {
        Budget::new("the number of imported nodes", self.nodes, "nodes")
    }

    #[doc(hidden)]
    pub fn mesh_budget(&self) -> Budget {
        Budget::new("the number of vertices and triangles", self.mesh_elements, "mesh_elements")
    }
}

/// What is left of a limit that all the files of a load share.
pub struct Budget {
    what: &'static str,
    limit: usize,
    field: &'static str,
    left: u64,
}

impl Budget {
    fn new(what: &'static str, limit: usize, field: &'static str) -> Self {
        // Offsets are kept in 32 bits, and a value that is parsed again is kept again.
        let limit = limit.min(u32::MAX as usize / 3);
        Self { what, limit, field, left: limit as u64 }
    }

    #[inline]
    pub fn spend(&mut self, amount: u64) -> Result<(), Problem> {
        let left = self.left.checked_sub(amount);
        self.left = left.ok_or_else(|| self.exceeded())?;
        Ok(())
    }

    #[cfg(feature = "draco")]
    pub fn left(&self) -> u64 {
        self.left
    }

    pub(crate) fn exceeded(&self) -> Problem {
        Problem::limit(self.what, self.limit, self.field)
    }
}
