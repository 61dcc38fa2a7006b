//! Reading each mesh of a file at most once, when a component asks about it.

use std::cell::OnceCell;
use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};

use super::accessor::AccessorReader;
use super::buffer::Buffers;
use super::deformation::{Deformation, MeshUse, file_transforms};
use super::json::{Accessor, Primitive, Uint};
use super::mesh::{Bounds, MeshData, TRIANGLES, invalid};
use super::parsed::{Document, label};
use crate::cache::Cache;
use crate::diagnostic::{Problem, quote};
use crate::hash::{HashMap, hash};
use crate::ids::{GltfNodeId, IdVec};
use crate::limits::Budget;

type Answer<T> = Result<Option<T>, Problem>;

/// What all the files of a load share for reading meshes.
pub struct MeshStore {
    pub budget: Budget,
    /// Each mesh by the hash of where it came from, and again by its own fingerprint.
    pub cache: Cache<Arc<MeshData>>,
}

/// The meshes of one document, for the length of one load.
pub struct MeshReader {
    document: Arc<Document>,
    buffers: Buffers,
    /// A number that changes when the file or one of its buffers does.
    version: u64,
    /// Where each node is in the file. Only skins need that.
    transforms: OnceCell<IdVec<GltfNodeId, Affine3A>>,
    bounds: HashMap<MeshUse, Answer<Bounds>>,
    data: HashMap<MeshUse, Answer<Arc<MeshData>>>,
}

impl MeshReader {
    pub fn new(document: Arc<Document>, buffers: Buffers, version: u64) -> Self {
        let (bounds, data) = (HashMap::default(), HashMap::default());
        Self { document, buffers, version, transforms: OnceCell::new(), bounds, data }
    }

    /// The bounds of a mesh, or `None` if it has no vertices.
    pub fn bounds(&mut self, mesh: MeshUse, store: &mut MeshStore) -> Answer<Bounds> {
        if let Some(answer) = self.bounds.get(&mesh) {
            return answer.clone();
        }
        let answer = self.find_bounds(mesh, store);
        self.bounds.entry(mesh).or_insert(answer).clone()
    }

    /// The vertices and triangles of a mesh, or `None` if it is compressed and has no decoder.
    pub fn data(&mut self, mesh: MeshUse, store: &mut MeshStore) -> Answer<Arc<MeshData>> {
        if let Some(answer) = self.data.get(&mesh) {
            return answer.clone();
        }
        let answer =
            self.reuse_or_read(mesh, store).map_err(|problem| self.name_the_mesh(mesh, problem));
        self.data.entry(mesh).or_insert(answer).clone()
    }

    /// The vectors of an accessor that belongs to no mesh.
    pub fn vectors(&mut self, at: usize, store: &mut MeshStore) -> Result<Vec<Vec4>, Problem> {
        let Self { document, buffers, .. } = self;
        let accessor = document.accessor(Uint(at as u64))?;
        if document.is_compressed(accessor) {
            return Err(invalid("its data is compressed".into()));
        }
        store.budget.spend(accessor.count.0)?;
        let budget = &mut store.budget;
        AccessorReader::new(document, buffers, budget).vectors(accessor)
    }

    fn find_bounds(&mut self, mesh: MeshUse, store: &mut MeshStore) -> Answer<Bounds> {
        let declared =
            self.declared_bounds(mesh, store).map_err(|it| self.name_the_mesh(mesh, it))?;
        if declared.is_some() && mesh.is_at_rest(&self.document) {
            return Ok(declared);
        }
        Ok(self.data(mesh, store)?.map_or(declared, |data| data.bounds()))
    }

    /// The bounds that the accessors declare, or `None` unless all of them do. For a mesh that is
    /// not at rest they are an estimate.
    fn declared_bounds(&mut self, mesh: MeshUse, store: &mut MeshStore) -> Answer<Bounds> {
        let (pose, AccessorReader { document, .. }) = self.pose(mesh, &mut store.budget)?;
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

    fn reuse_or_read(&mut self, mesh: MeshUse, store: &mut MeshStore) -> Answer<Arc<MeshData>> {
        // The add-on's hash covers the mesh, and not how a node poses it.
        let content = self.document.stated_hash(self.document.meshes[mesh.mesh].extras);
        let key = content.filter(|_| mesh.posed_by.is_none()).unwrap_or(hash((self.version, mesh)));
        let data = match store.cache.get(key) {
            Some(data) => {
                store.budget.spend((data.positions().len() + data.triangles().len()) as u64)?;
                data
            }
            None => match self.read(mesh, store)? {
                Some(data) => data,
                None => return Ok(None),
            },
        };
        // A mesh that was read again and has not changed is still the same `Arc` for its users.
        let same = store.cache.get(data.fingerprint);
        let data = same.unwrap_or_else(|| store.cache.insert(data.fingerprint, data));
        Ok(Some(store.cache.insert(key, data)))
    }

    fn read(&mut self, mesh: MeshUse, store: &mut MeshStore) -> Answer<Arc<MeshData>> {
        let (pose, mut reader) = self.pose(mesh, &mut store.budget)?;
        let (document, mut data) = (reader.document, MeshData::default());
        for primitive in &document.meshes[mesh.mesh].primitives {
            if let Some(positions) = primitive.attributes.position {
                let positions = document.accessor(positions)?;
                let Some(Faces { mut positions, indices, mode }) =
                    read_faces(primitive, positions, &mut reader)?
                else {
                    return Ok(None);
                };
                pose.apply(primitive, &mut positions, &mut reader)?;
                data.append(positions, &indices, mode)?;
            }
            data.end_primitive();
        }
        Ok(Some(data.finish()))
    }

    fn pose<'a>(
        &'a mut self,
        mesh: MeshUse,
        budget: &'a mut Budget,
    ) -> Result<(Deformation<'a>, AccessorReader<'a, 'a>), Problem> {
        let Self { document, buffers, transforms, .. } = self;
        let mut reader = AccessorReader::new(document, buffers, budget);
        let transforms = || transforms.get_or_init(|| file_transforms(document));
        Ok((Deformation::new(mesh, &mut reader, transforms)?, reader))
    }

    fn name_the_mesh(&self, MeshUse { mesh, .. }: MeshUse, mut problem: Problem) -> Problem {
        let name = quote(&label(self.document.meshes[mesh].name.as_deref(), mesh.index()));
        problem.details.message =
            format!("its mesh {name} cannot be read: {}", problem.details.message);
        problem
    }
}

/// A primitive as it is stored, before it is posed.
struct Faces {
    positions: Vec<Vec3>,
    indices: Vec<u32>,
    mode: u64,
}

/// Reads a primitive, or gives `None` if it is compressed and has no decoder.
fn read_faces(
    primitive: &Primitive,
    positions: &Accessor,
    reader: &mut AccessorReader<'_, '_>,
) -> Answer<Faces> {
    #[cfg(feature = "draco")]
    if let Some(packed) = super::draco::Packed::of(primitive) {
        let indices = packed.decode(primitive, reader)?;
        return Ok(Some(Faces {
            positions: reader.positions(positions)?,
            indices,
            mode: TRIANGLES,
        }));
    }
    let document = reader.document;
    let indices = primitive.indices.map(|indices| document.accessor(indices)).transpose()?;
    if indices.into_iter().chain([positions]).any(|data| document.is_compressed(data)) {
        return Ok(None);
    }
    let mode = primitive.mode.map_or(TRIANGLES, |mode| mode.0);
    let corners = indices.unwrap_or(positions).count.0;
    let faces = if mode > TRIANGLES { corners.saturating_sub(2) } else { corners / 3 };
    reader.budget.spend(positions.count.0.saturating_add(faces))?;
    let positions = reader.positions(positions)?;
    let indices = match indices {
        Some(indices) => reader.indices(indices)?,
        None => (0..positions.len() as u32).collect(),
    };
    Ok(Some(Faces { positions, indices, mode }))
}
