//! The parts of a [`Level`] as a program sees them: nodes, materials and the scene.

use std::fmt;

use glam::Affine3A;

use super::column::AnyComponent;
use super::data::Level;
use crate::diagnostic::{Diagnostic, Log, Problem, escape};
use crate::field::{NodeKey, NodeRef};
use crate::ids::{MaterialId, NodeId, OwnerId};
use crate::layers::RawProperty;
use crate::schema::spelling;
use crate::tree::Tree;

/// One object of a [`Level`]. It displays as its name.
///
/// ```
/// fn describe(node: gltf_components::Node<'_>) {
///     println!("{node} is at {}", node.world_transform().translation);
///     node.components().for_each(|component| println!("  {component:?}"));
///     node.children().for_each(describe);
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub(crate) level: &'a Level,
    pub(crate) id: NodeId,
}

impl<'a> Node<'a> {
    /// The level that it is in.
    pub fn level(self) -> &'a Level {
        self.level
    }

    /// Its position in [`Level::nodes`]. A reload may change it; [`key`](Self::key) stays.
    pub fn index(self) -> usize {
        self.id.index()
    }

    /// Its identity across reloads and runs, which a saved game can hold.
    pub fn key(self) -> NodeKey {
        self.level.data.keys()[self.id]
    }

    /// A reference to it, to put in a component or an override.
    pub fn reference(self) -> NodeRef {
        NodeRef::resolved(&self.tree().label(self.id), self.key())
    }

    /// The object's name in Blender.
    pub fn name(self) -> Option<&'a str> {
        self.tree().name(self.id)
    }

    /// The names from the root down, as in `/Track/Gate`.
    pub fn path(self) -> String {
        self.tree().path(self.id, None)
    }

    /// The node above it. A prefab's roots have their holder.
    pub fn parent(self) -> Option<Self> {
        self.tree().parent(self.id).map(|id| self.at(id))
    }

    /// Its parent, that one's parent, and so on.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        self.tree().ancestors(self.id).map(move |id| self.at(id))
    }

    /// The nodes directly below it: its own, then the roots of what it instantiates.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.level.data.outline().children(Some(self.id)).map(move |id| self.at(id))
    }

    /// Every node below it, depth first.
    pub fn descendants(self) -> impl ExactSizeIterator<Item = Self> {
        self.level.data.outline().descendants(Some(self.id)).iter().map(move |&id| self.at(id))
    }

    /// The node that instantiated its file, if it is in a prefab.
    pub fn holder(self) -> Option<Self> {
        self.tree().instance(self.id).holder.map(|id| self.at(id))
    }

    /// Its transform relative to its parent.
    pub fn local_transform(self) -> Affine3A {
        self.tree().local(self.id)
    }

    /// Its transform relative to the level.
    pub fn world_transform(self) -> Affine3A {
        self.tree().world(self.id)
    }

    /// False if an override or an edit hides it, or a node above it. It then has no
    /// [`mesh`](Self::mesh) or [`light`](Self::light) to draw, but keeps its place and components.
    pub fn is_visible(self) -> bool {
        !self.tree().is_hidden(self.id)
    }

    /// Its component of type `T`.
    pub fn get<T: 'static>(self) -> Option<&'a T> {
        self.level.data.nodes.get(self.id)
    }

    /// All its components, in the order of their keys.
    pub fn components(self) -> impl Iterator<Item = AnyComponent<'a>> {
        self.level.data.nodes.of(self.id)
    }

    /// Every property that reaches it, read or not. Of two for one key, the earlier wins.
    pub fn properties(self) -> impl Iterator<Item = RawProperty<'a>> {
        self.level.data.properties(OwnerId::Node(self.id)).into_iter()
    }

    /// The file that it came from, relative to the asset root.
    pub fn file(self) -> &'a str {
        &self.tree().file(self.id).document.path
    }

    /// Its index among that file's nodes. One made by [`Instance::at`](crate::Instance::at) has none.
    pub fn gltf_index(self) -> Option<usize> {
        let document = &self.tree().file(self.id).document;
        self.tree().gltf_id(self.id).filter(|&node| document.is_written(node)).map(usize::from)
    }

    /// The index of its mesh among that file's meshes.
    pub fn mesh_index(self) -> Option<usize> {
        self.tree().gltf_node(self.id)?.1.mesh.map(usize::from)
    }

    /// Logs a problem with this node. If the problem names a property, its source is shown.
    pub(crate) fn log(self, problem: Problem, log: &mut Log) {
        let tree = self.tree();
        log.add(self.file(), problem.with_node(tree.label(self.id)), |diagnostic| {
            diagnostic.prefab_chain = tree.prefab_chain(tree.instance(self.id).holder);
            let key = diagnostic.key.as_deref().map(spelling::first_key);
            let blamed = self.properties().find(|property| {
                let (typed, _) = spelling::strip_renumbering(property.key, property.file_renumbers);
                spelling::find(key.as_slice(), typed).is_some()
            });
            let document = &tree.file(self.id).document;
            diagnostic.excerpt = blamed.and_then(|property| document.excerpt(property.json));
        });
    }

    /// Another node of the same level.
    pub(super) fn at(self, id: NodeId) -> Self {
        Self { id, ..self }
    }

    pub(super) fn tree(self) -> &'a Tree {
        &self.level.data.tree
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && std::ptr::eq(self.tree(), other.tree())
    }
}

impl Eq for Node<'_> {}

impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&escape(&self.tree().label(self.id)))
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Node({self})")
    }
}

/// A material of a [`Level`] or of one of its prefabs.
#[derive(Clone, Copy)]
pub struct Material<'a> {
    pub(super) level: &'a Level,
    pub(super) id: MaterialId,
}

impl<'a> Material<'a> {
    /// Its name in Blender.
    pub fn name(self) -> Option<&'a str> {
        self.level.data.tree.material(self.id).2.name.as_deref()
    }

    /// The file that it came from, relative to the asset root.
    pub fn file(self) -> &'a str {
        let tree = &self.level.data.tree;
        &tree.files[tree.material(self.id).0].document.path
    }

    /// Its index among that file's materials.
    pub fn gltf_index(self) -> usize {
        self.level.data.tree.material(self.id).1
    }

    /// Its component of type `T`.
    pub fn get<T: 'static>(self) -> Option<&'a T> {
        self.level.data.materials.get(self.id)
    }

    /// All its components, in the order of their keys.
    pub fn components(self) -> impl Iterator<Item = AnyComponent<'a>> {
        self.level.data.materials.of(self.id)
    }

    /// Its properties as written, whether or not a component reads them.
    pub fn properties(self) -> impl Iterator<Item = RawProperty<'a>> {
        self.level.data.properties(OwnerId::Material(self.id)).into_iter()
    }
}

impl fmt::Debug for Material<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Material").field(&self.name()).finish()
    }
}

/// The scene that a [`Level`] was loaded from. Its components belong to the level as a whole.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a>(pub(super) &'a Level);

impl<'a> Scene<'a> {
    /// Its name in Blender.
    pub fn name(self) -> Option<&'a str> {
        self.0.data.tree.files.first()?.scene_name.as_deref()
    }

    /// The names of the file's other scenes, which [`Request::scene`](crate::Request::scene) takes.
    pub fn others(self) -> impl Iterator<Item = &'a str> {
        let file = self.0.data.tree.files.first().into_iter();
        file.flat_map(|it| it.document.scene_names()).filter(move |&it| Some(it) != self.name())
    }

    /// Its component of type `T`.
    pub fn get<T: 'static>(self) -> Option<&'a T> {
        self.0.data.scene.get(())
    }

    /// All its components, in the order of their keys.
    pub fn components(self) -> impl Iterator<Item = AnyComponent<'a>> {
        self.0.data.scene.of(())
    }

    /// Its properties as written, whether or not a component reads them.
    pub fn properties(self) -> impl Iterator<Item = RawProperty<'a>> {
        self.0.data.properties(OwnerId::Scene).into_iter()
    }

    /// Locates problems that you found in the scene's own components.
    pub fn diagnose(self, problems: impl IntoIterator<Item = Problem>) -> Vec<Diagnostic> {
        let (label, mut log) = (OwnerId::Scene.label(&self.0.data.tree), Log::default());
        for problem in problems {
            log.add(&self.0.data.recipe.path, problem.with_node(label.clone()), |_| {});
        }
        log.finish()
    }
}
