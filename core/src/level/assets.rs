//! What a renderer gets from a level: the gltf crate's views, from the version that was loaded.

use std::fmt;

use gltf_components_file::{AssetKind, GltfFile, GltfView, gltf};

use super::data::Level;
use super::views::{Material, Node};
use crate::diagnostic::Problem;
use crate::document::Attachments;
use crate::ids::MeshId;
use crate::tree::TreeFile;

/// A mesh of a [`Level`] or of one of its prefabs.
#[derive(Clone, Copy)]
pub struct Mesh<'a> {
    file: &'a TreeFile,
    id: MeshId,
}

impl<'a> Mesh<'a> {
    /// Its name in Blender.
    pub fn name(self) -> Option<&'a str> {
        self.file.document.meshes[self.id].name.as_deref()
    }

    /// The file that it came from, relative to the asset root.
    pub fn file(self) -> &'a str {
        &self.file.document.path
    }

    /// Its index among that file's meshes, when the level was loaded.
    pub fn gltf_index(self) -> usize {
        self.id.index()
    }

    /// A hash of its vertices and faces, for one run of the program. Meshes with the same one can
    /// share an upload, across files and reloads.
    pub fn fingerprint(self) -> u64 {
        self.file.assets.fingerprints(AssetKind::Mesh)[self.id.index()]
    }

    /// Its primitives and their data. The material of each is in [`Node::materials`].
    ///
    /// This and every other view needs [`Loader::keep_assets`](crate::Loader::keep_assets).
    pub fn gltf(self) -> Result<GltfView<'a, gltf::Mesh<'a>>, Problem> {
        self.file.assets.file()?.mesh(self.id.index())
    }
}

impl fmt::Debug for Mesh<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Mesh").field(&self.name()).finish()
    }
}

/// An image of a [`Level`] or of one of its prefabs.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    file: &'a TreeFile,
    index: usize,
}

impl<'a> Image<'a> {
    /// A hash of its bytes, as [`Mesh::fingerprint`] is for a mesh.
    pub fn fingerprint(self) -> u64 {
        self.file.assets.fingerprints(AssetKind::Image)[self.index]
    }

    /// The encoded picture, such as a PNG, whether it is embedded or a file of its own.
    pub fn bytes(self) -> Result<&'a [u8], Problem> {
        self.file.assets.file()?.image(self.index)
    }

    /// Its path from the asset root, if it is a file of its own.
    pub fn path(self) -> Option<&'a str> {
        self.file.assets.file().ok()?.image_path(self.index)
    }
}

impl fmt::Debug for Image<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({} of {})", self.index, self.file.document.path)
    }
}

impl Level {
    /// The meshes of the level and of its prefabs.
    pub fn meshes(&self) -> impl Iterator<Item = Mesh<'_>> {
        let files = self.data.tree.files.iter();
        files.flat_map(|file| file.document.meshes.keys().map(move |id| Mesh { file, id }))
    }

    /// The images of the level and of its prefabs.
    pub fn images(&self) -> impl Iterator<Item = Image<'_>> {
        self.data.tree.files.iter().flat_map(|file| {
            (0..file.document.count(AssetKind::Image)).map(move |index| Image { file, index })
        })
    }

    /// The glTF files that it has [kept](crate::Loader::keep_assets): its own, then its prefabs'.
    pub fn gltf_files(&self) -> impl Iterator<Item = &GltfFile> {
        self.data.tree.files.iter().filter_map(|file| file.assets.file().ok())
    }
}

impl<'a> Material<'a> {
    /// A hash of how it is drawn, textures included, as [`Mesh::fingerprint`] is for a mesh.
    pub fn fingerprint(self) -> u64 {
        self.tree_file().assets.fingerprints(AssetKind::Material)[self.gltf_index()]
    }

    /// Its colours, factors and textures.
    pub fn gltf(self) -> Result<gltf::Material<'a>, Problem> {
        let mut materials = self.tree_file().assets.file()?.gltf()?.materials();
        Ok(materials.nth(self.gltf_index()).expect("both parsed the same list"))
    }

    /// The image of one of its textures.
    ///
    /// # Panics
    ///
    /// It may panic if the texture is from another file's material.
    pub fn image(self, texture: &gltf::Texture<'_>) -> Image<'a> {
        // With a feature of the gltf crate, `source` returns an `Option`. This takes either.
        let source = Option::<gltf::Image<'_>>::from(texture.source());
        let index = source.expect("each texture was checked to have an image").index();
        Image { file: self.tree_file(), index }
    }

    fn tree_file(self) -> &'a TreeFile {
        let tree = &self.level.data.tree;
        &tree.files[tree.material(self.id).0]
    }
}

impl<'a> Node<'a> {
    /// The mesh that it draws, if it is [visible](Self::is_visible).
    pub fn mesh(self) -> Option<Mesh<'a>> {
        let id = self.tree().gltf_node(self.id)?.1.mesh?;
        self.is_visible().then(|| Mesh { file: self.tree_file(), id })
    }

    /// The material of each primitive of its mesh. An override may give it one of another file.
    pub fn materials(self) -> impl ExactSizeIterator<Item = Option<Material<'a>>> {
        let file = self.tree_file();
        let mesh = self.tree().gltf_id(self.id).and_then(|node| file.document.shape_of(node));
        let primitives = mesh.map_or(&[][..], |mesh| &file.document.meshes[mesh].primitives);
        let mut replacements = self.replaced_materials();
        primitives.iter().map(move |primitive| {
            let own = primitive.material.map(|own| file.material_id(own.index()));
            replacements.next().flatten().or(own.map(|id| Material { level: self.level, id }))
        })
    }

    /// For each primitive, the material that stands in place of the mesh's own. It has no items
    /// if none is replaced.
    pub fn replaced_materials(self) -> impl ExactSizeIterator<Item = Option<Material<'a>>> {
        let alteration = self.tree().alterations.get(&self.id);
        let ids = alteration.map_or(&[][..], |alteration| &alteration.materials).iter();
        ids.map(move |id| id.map(|id| Material { level: self.level, id }))
    }

    /// The weight of each morph target of its mesh, before any clip plays. Missing weights are 0.
    pub fn morph_weights(self) -> &'a [f32] {
        let node = self.tree().gltf_node(self.id);
        node.map_or(&[], |(document, node)| document.morph_weights(node))
    }

    /// Its light, which shines along the node's -Z, if it is [visible](Self::is_visible).
    pub fn light(self) -> Result<Option<gltf::khr_lights_punctual::Light<'a>>, Problem> {
        let Some(index) = self.attachments().light else { return Ok(None) };
        Ok(self.gltf_file()?.gltf()?.lights().and_then(|mut lights| lights.nth(index)))
    }

    /// Its camera, which looks along the node's -Z.
    pub fn camera(self) -> Result<Option<gltf::Camera<'a>>, Problem> {
        let Some(index) = self.attachments().camera else { return Ok(None) };
        Ok(self.gltf_file()?.gltf()?.cameras().nth(index))
    }

    /// The skin of its mesh, which has an inverse bind matrix for each of [`joints`](Self::joints).
    pub fn skin(self) -> Result<Option<GltfView<'a, gltf::Skin<'a>>>, Problem> {
        self.attachments().skin.map(|index| self.gltf_file()?.skin(index)).transpose()
    }

    /// The joints of its skin, in its own instance of a prefab. One outside the scene is `None`.
    pub fn joints(self) -> impl Iterator<Item = Option<Self>> {
        let (data, instance) = (&self.level.data, self.tree().instance_id(self.id));
        let skin = self.attachments().skin.into_iter();
        let joints = skin.flat_map(move |skin| self.tree_file().document.joints(skin));
        joints.map(move |joint| Some(self.at(data.node_in(instance, joint)?)))
    }

    /// The file that it came from, in which it has [`gltf_index`](Self::gltf_index).
    pub fn gltf_file(self) -> Result<&'a GltfFile, Problem> {
        self.tree_file().assets.file()
    }

    pub(super) fn attachments(self) -> Attachments {
        let node = self.tree().gltf_node(self.id);
        let all = node.map(|(document, node)| document.attachments(node)).unwrap_or_default();
        Attachments { light: all.light.filter(|_| self.is_visible()), ..all }
    }

    pub(super) fn tree_file(self) -> &'a TreeFile {
        self.tree().file(self.id)
    }
}
