use std::fmt;

use glam::Affine3A;

use super::{AnyComponent, Hierarchy, Level, Material, RawProperty};
use crate::diagnostic::escape;
use crate::document::NONE;
use crate::field::NodeKey;
use crate::properties::Origin;
use crate::schema::ExtrasComponent;

/// One object of a [`Level`]. It displays as its name.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(crate) level: &'a Level,
    pub(crate) index: u32,
}

impl<'a> Node<'a> {
    /// The level that it is in.
    pub fn level(self) -> &'a Level {
        self.level
    }

    /// Its position in [`Level::nodes`]. A reload may change it; [`key`](Self::key) stays.
    pub fn index(self) -> usize {
        self.index as usize
    }

    /// Its identity across reloads.
    pub fn key(self) -> NodeKey {
        self.level.keys()[self.index()]
    }

    /// The object's name in Blender.
    pub fn name(self) -> Option<&'a str> {
        self.hierarchy().name(self.index)
    }

    /// The names from the root down, as in `/Track/Gate`.
    pub fn path(self) -> String {
        self.hierarchy().path(self.index, NONE)
    }

    /// The node above it. A prefab's roots have their holder.
    pub fn parent(self) -> Option<Self> {
        self.level.at(self.hierarchy().link(self.index).parent)
    }

    /// Its parent, that one's parent, and so on.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// The nodes directly below it: its own, then the roots of what it instantiates.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.level.outline().children(self.index).map(move |index| Self { index, ..self })
    }

    /// Every node below it, depth first.
    pub fn descendants(self) -> impl ExactSizeIterator<Item = Self> {
        self.level
            .outline()
            .descendants(self.index)
            .iter()
            .map(move |&index| Self { index, ..self })
    }

    /// The node that instantiated its file, if it is in a prefab.
    pub fn holder(self) -> Option<Self> {
        self.level.at(self.hierarchy().instance(self.index).holder)
    }

    /// Its transform relative to its parent.
    pub fn local_transform(self) -> Affine3A {
        self.hierarchy().local(self.index)
    }

    /// Its transform relative to the level.
    pub fn world_transform(self) -> Affine3A {
        self.hierarchy().world(self.index)
    }

    /// Its component of type `T`.
    pub fn get<T: ExtrasComponent>(self) -> Option<&'a T> {
        self.level.data.nodes.get(self.index)
    }

    /// All its components, in the order of their keys.
    pub fn components(self) -> impl Iterator<Item = AnyComponent<'a>> {
        self.level.data.nodes.of(self.index)
    }

    /// Every property that reaches it, claimed or not. Of two for one key, the earlier wins.
    pub fn properties(self) -> impl Iterator<Item = RawProperty<'a>> {
        let data = &*self.level.data;
        let overlays = data.overlays.get(&self.index).into_iter().flatten();
        let mut all: Vec<_> = overlays.map(|overlay| overlay.as_raw()).collect();
        if let Some((document, node)) = data.hierarchy.source(self.index) {
            all.extend(RawProperty::table(document, node.extras, Origin::Own));
            let mesh = document.mesh(node).map(|mesh| mesh.extras).unwrap_or_default();
            all.extend(RawProperty::table(document, mesh, Origin::Mesh));
        }
        for &instance in data.held_scenes.get(&self.index).into_iter().flatten() {
            let file =
                &data.hierarchy.files[data.hierarchy.instances[instance as usize].file as usize];
            all.extend(RawProperty::table(&file.document, file.scene_extras, Origin::PrefabScene));
        }
        all.into_iter()
    }

    /// The file that it came from, relative to the asset root.
    pub fn file(self) -> &'a str {
        &self.hierarchy().file(self.index).document.path
    }

    /// Its index among that file's nodes. One made by [`Instance::at`](crate::Instance::at) has none.
    pub fn gltf_index(self) -> Option<usize> {
        let source = self.hierarchy().link(self.index).source;
        (source != NONE).then_some(source as usize)
    }

    /// The index of its mesh among that file's meshes.
    pub fn mesh_index(self) -> Option<usize> {
        let (document, node) = self.hierarchy().source(self.index)?;
        document.mesh(node).map(|_| node.mesh as usize)
    }

    /// The material of each primitive of its mesh.
    pub fn materials(self) -> impl ExactSizeIterator<Item = Option<Material<'a>>> {
        let file = self.hierarchy().file(self.index);
        let mesh = self.mesh_index().map(|mesh| &file.document.meshes[mesh]);
        mesh.map_or(&[][..], |mesh| &mesh.primitives).iter().map(move |primitive| {
            let index = primitive.material?.index();
            let exists = index < file.document.materials.len();
            exists
                .then(|| Material { level: self.level, index: file.first_material + index as u32 })
        })
    }

    fn hierarchy(self) -> &'a Hierarchy {
        &self.level.data.hierarchy
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index && std::ptr::eq(self.hierarchy(), other.hierarchy())
    }
}

impl Eq for Node<'_> {}

impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&escape(&self.hierarchy().label(self.index)))
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Node({self})")
    }
}
