//! What a build step can see and do.

use std::hash::{Hash, Hasher as _};
use std::sync::Arc;

use glam::Affine3A;

use crate::diagnostic::{Problem, code, quote};
use crate::document::{Bounds, Document, GltfNode, MeshData, MeshReader, MeshStore, MeshUse};
use crate::field::{AssetPath, Overrides};
use crate::hash::{Hasher, hash, hasher};
use crate::ids::NodeId;
use crate::level::{Inputs, Owner};
use crate::limits::Limits;
use crate::source::path;
use crate::tree::{Alteration, Placement, Tree};

/// What a [`Build`](crate::Build) can see and do.
///
/// It remembers what was read. On a reload, the component is replaced only if its properties or
/// one of those things changed. A scene or a material has no name, transform or mesh here.
pub struct Context<'a> {
    pub(crate) tree: &'a Tree,
    /// The node that is being built, unless a scene or a material is.
    pub(crate) node: Option<NodeId>,
    /// The file that the owner is in, and that file's meshes.
    pub(crate) document: &'a Document,
    /// The file that the component's key is written in. An edit is in none.
    pub(crate) written_in: Option<&'a Arc<Document>>,
    pub(crate) geometry: &'a mut MeshReader,
    pub(crate) meshes: &'a mut MeshStore,
    pub(crate) limits: &'a Limits,
    /// How many more nodes the level may have.
    pub(crate) room: usize,
    /// A hash of the properties, and of everything that the build has read from here.
    pub(crate) fingerprint: Hasher,
    pub(crate) effects: Effects,
}

/// What a build did besides returning its component.
#[derive(Default)]
pub(crate) struct Effects {
    pub(crate) problems: Vec<Problem>,
    pub(crate) instances: Vec<Instance>,
    pub(crate) alteration: Option<Box<Alteration>>,
    /// For the objects below this one.
    pub(crate) overrides: Overrides,
    /// The checks of the components nested in it, each with its path.
    pub(crate) checks: Vec<(String, LateCheck)>,
    pub(crate) inputs: Inputs,
    /// Whether it asked for more instances than the level has room for.
    pub(crate) out_of_room: bool,
    /// The mesh that it chose in place of the object's own.
    mesh: Option<MeshUse>,
}

/// A check that holds what it is about, and waits for the finished level.
pub(crate) type LateCheck = Box<dyn FnOnce(Owner<'_>, &mut Vec<Problem>)>;

impl Effects {
    pub(crate) fn has_failed(&self) -> bool {
        self.problems.iter().any(Problem::is_error)
    }

    /// Whether it changes its object, or those below.
    pub(crate) fn alters(&self) -> bool {
        self.alteration.is_some() || !self.overrides.is_empty()
    }

    /// Whether the build made its component, and did nothing else.
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.instances.is_empty() && self.has_only_instances()
    }

    /// Whether it asked for one file, and neither did nor read anything else.
    pub(crate) fn only_instantiates(&self) -> bool {
        self.instances.len() == 1 && self.has_only_instances() && self.inputs == Inputs::default()
    }

    fn has_only_instances(&self) -> bool {
        self.problems.is_empty() && self.checks.is_empty() && !self.alters() && !self.out_of_room
    }

    /// Whether a copy of the component is as good as building it again.
    pub(crate) fn is_cacheable(&self) -> bool {
        // A copy is checked against the object's own mesh, and no other.
        self.is_empty() && self.mesh.is_none()
    }
}

impl<'a> Context<'a> {
    /// The object's name.
    pub fn name(&mut self) -> Option<&'a str> {
        self.effects.inputs.insert(Inputs::NAME);
        let name = self.node.and_then(|node| self.tree.name(node));
        name.hash(&mut self.fingerprint);
        name
    }

    /// The object's transform relative to its parent.
    pub fn local_transform(&mut self) -> Affine3A {
        self.effects.inputs.insert(Inputs::LOCAL_TRANSFORM);
        self.read_transform(Tree::local)
    }

    /// The object's transform relative to the level. A component that keeps to node-local data
    /// instead can spawn anywhere, and is built only once for all instances of a prefab.
    pub fn world_transform(&mut self) -> Affine3A {
        self.effects.inputs.insert(Inputs::WORLD_TRANSFORM);
        self.read_transform(Tree::world)
    }

    /// An empty's display size, which is half its extent. Only the add-on exports it.
    pub fn empty_size(&mut self) -> Option<f32> {
        self.effects.inputs.insert(Inputs::EMPTY_SIZE);
        let size = self.gltf_node().and_then(|node| self.document.meta(node).size);
        let size = size.filter(|size| size.is_finite());
        size.map(f32::to_bits).hash(&mut self.fingerprint);
        size
    }

    /// Whether the object has a mesh. A collection instance with physics has one of all it shows.
    pub fn has_mesh(&mut self) -> bool {
        self.mesh().is_some()
    }

    /// Makes another mesh of the object's file stand for its own, for the rest of this build.
    /// `name` is the mesh's name, or `#3` for the mesh at index 3.
    pub fn use_mesh(&mut self, name: &str) -> Result<(), Problem> {
        self.effects.mesh = Some(MeshUse::named(self.document, name).ok_or_else(|| {
            let names = self.document.meshes.iter().filter_map(|mesh| mesh.name.as_deref());
            let message = format!("no mesh of this file is called {}", quote(name));
            Problem::error(code::DANGLING_REFERENCE, message)
                .help("check that it is exported too")
                .did_you_mean(name, names)
        })?);
        Ok(())
    }

    /// The bounds of the object's mesh, or `None` without any. They cost no reading of vertices,
    /// unless a skin or morph weights move those.
    pub fn mesh_bounds(&mut self) -> Result<Option<Bounds>, Problem> {
        let Some(mesh) = self.mesh() else { return Ok(None) };
        self.effects.inputs.insert(Inputs::MESH_BOUNDS);
        let bounds = self.geometry.bounds(mesh, self.meshes)?;
        let corners = bounds.iter().flat_map(|bounds| [bounds.min, bounds.max]);
        corners.for_each(|corner| self.read_numbers(corner.as_ref()));
        Ok(bounds)
    }

    /// The vertices and triangles of the object's mesh, shared by all that use it.
    /// `None` if there is no mesh, or it is compressed and the `draco` or `meshopt` feature is off.
    pub fn mesh_data(&mut self) -> Result<Option<Arc<MeshData>>, Problem> {
        let Some(mesh) = self.mesh() else { return Ok(None) };
        self.effects.inputs.insert(Inputs::MESH_DATA);
        let data = self.geometry.data(mesh, self.meshes)?;
        data.as_ref().map(|data| data.fingerprint).hash(&mut self.fingerprint);
        Ok(data)
    }

    /// Resolves a path as an [`AssetPath`] field would be: relative to the object's file.
    pub fn asset_path(&mut self, typed: &str) -> Result<AssetPath, Problem> {
        self.effects.inputs.insert(Inputs::FILE);
        let resolved = path::resolve_typed(&self.document.path, typed)?;
        resolved.hash(&mut self.fingerprint);
        Ok(resolved.as_str().into())
    }

    /// The limits of this load.
    pub fn limits(&self) -> &'a Limits {
        self.limits
    }

    /// Reports a problem and goes on. After an error, the component is not kept.
    pub fn report(&mut self, problem: Problem) {
        self.effects.problems.push(problem);
    }

    /// Puts the nodes of another file under this object, once the build has returned.
    ///
    /// Fails on a scene or a material, and when the level has no room for more nodes.
    pub fn instantiate(&mut self, instance: Instance) -> Result<(), Problem> {
        if self.node.is_none() {
            let message = "only an object can instantiate a file";
            return Err(Problem::error(code::NOT_AN_OBJECT, message));
        }
        if self.effects.instances.len() > self.room {
            self.effects.out_of_room = true;
            return Err(self.limits.too_many_nodes());
        }
        self.effects.instances.push(instance);
        Ok(())
    }

    /// Hashes `inputs` as they are for this owner, unless one of them cannot be read.
    pub(crate) fn read_again(&mut self, inputs: Inputs) -> Option<u64> {
        self.fingerprint = hasher();
        let has = |input| inputs.contains(input);
        inputs.hash(&mut self.fingerprint);
        // Reading an input adds it to the fingerprint, so the results themselves are not needed.
        has(Inputs::NAME).then(|| self.name());
        has(Inputs::LOCAL_TRANSFORM).then(|| self.local_transform());
        has(Inputs::WORLD_TRANSFORM).then(|| self.world_transform());
        has(Inputs::EMPTY_SIZE).then(|| self.empty_size());
        has(Inputs::VISIBLE).then(|| self.is_visible());
        has(Inputs::HAS_MESH).then(|| self.has_mesh());
        has(Inputs::MESH_BOUNDS).then(|| self.mesh_bounds()).transpose().ok()?;
        has(Inputs::MESH_DATA).then(|| self.mesh_data()).transpose().ok()?;
        has(Inputs::FILE).then(|| self.document.path.hash(&mut self.fingerprint));
        Some(self.fingerprint.finish())
    }

    fn gltf_node(&self) -> Option<&'a GltfNode> {
        Some(&self.document.nodes()[self.tree.gltf_id(self.node?)?])
    }

    fn mesh(&mut self) -> Option<MeshUse> {
        let node = self.node.and_then(|node| self.tree.gltf_id(node));
        let mesh = self.effects.mesh.or_else(|| MeshUse::of(self.document, node?));
        self.effects.inputs.insert(Inputs::HAS_MESH);
        mesh.is_some().hash(&mut self.fingerprint);
        mesh
    }

    fn read_transform(&mut self, of: impl Fn(&Tree, NodeId) -> Affine3A) -> Affine3A {
        let transform = self.node.map_or(Affine3A::IDENTITY, |node| of(self.tree, node));
        self.read_numbers(&transform.to_cols_array());
        transform
    }

    fn read_numbers<const N: usize>(&mut self, numbers: &[f32; N]) {
        // Adding zero turns -0 into 0.
        numbers.iter().for_each(|number| (number + 0.0).to_bits().hash(&mut self.fingerprint));
    }
}

/// A file for [`Context::instantiate`]. Its roots become children of the object being built.
#[derive(Clone, Debug)]
pub struct Instance {
    pub(crate) path: AssetPath,
    pub(crate) placement: Option<Box<Placement>>,
    pub(crate) overrides: Overrides,
}

impl Instance {
    /// The default scene of the file at `path`.
    pub fn new(path: &AssetPath) -> Self {
        Self { path: path.clone(), placement: None, overrides: Overrides::default() }
    }

    /// Puts a new node between the object and the file's roots, with this name and local transform.
    /// That node holds the file, so it gets the properties of the file's scene.
    #[must_use]
    pub fn at(mut self, name: impl Into<String>, transform: Affine3A) -> Self {
        self.placement = Some(Box::new(Placement { name: name.into(), transform }));
        self
    }

    /// Lays properties over those of the file's objects. The outermost override wins.
    #[must_use]
    pub fn overrides(mut self, overrides: &Overrides) -> Self {
        self.overrides = overrides.clone();
        self
    }

    pub(crate) fn fingerprint(&self) -> u64 {
        let bits = |transform: Affine3A| transform.to_cols_array().map(f32::to_bits);
        let placement = self.placement.as_ref().map(|at| (&at.name, bits(at.transform)));
        hash((&self.path, placement, &self.overrides.json))
    }
}
