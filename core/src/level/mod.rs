//! What a load produces: a tree of nodes, and typed columns of components.

mod appearance;
mod assets;
mod changes;
mod clips;
mod column;
mod data;
mod kept;
mod owner;
mod resolve;
mod values;
mod views;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

pub use assets::{Image, Mesh};
pub use changes::Changes;
pub(crate) use changes::Replacement;
pub use clips::AnimationClip;
pub use column::AnyComponent;
pub(crate) use column::{Columns, ColumnsBuilder, ComponentType, NewComponent};
pub use data::Level;
pub(crate) use data::{LevelData, Recipe, Role, Site};
pub(crate) use kept::{Inputs, KeptBuild, KeptDocument, KeptWork};
pub use owner::Owner;
pub(crate) use values::{Untyped, Values, WithProperties};
pub use views::{Material, Node, Scene};

use crate::cache::lock;
use crate::diagnostic::{Diagnostic, Log, Problem, Severity};
use crate::field::NodeKey;

impl Level {
    /// The file that it was loaded from, relative to the asset root.
    pub fn path(&self) -> &str {
        &self.data.recipe.path
    }

    /// Whether it was loaded as a [prefab](crate::Request::prefab), or is a spawn of one.
    pub fn is_prefab(&self) -> bool {
        self.data.recipe.is_prefab()
    }

    /// What wrote that file, such as `Khronos glTF Blender I/O v4.5.51`.
    pub fn generator(&self) -> Option<&str> {
        self.data.tree.files.first()?.document.generator.as_deref()
    }

    /// The path of each glTF file of the level, with each extension that the file lists.
    pub fn extensions(&self) -> impl Iterator<Item = (&str, &str)> {
        let documents = self.data.tree.files.iter().map(|file| &file.document);
        documents.flat_map(|it| it.extensions().map(|name| (&*it.path, name)))
    }

    /// The files that it depends on, found or not: itself, its buffers and its prefabs. Sorted.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.data.files.keys().map(String::as_str)
    }

    /// Warnings and notes; in a [partial level](crate::LoadError::into_partial), errors too.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether any of the diagnostics is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Every node. A parent comes before its children, and the level's own before any prefab's.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> + DoubleEndedIterator + Clone {
        self.data.tree.ids().map(|id| Node { level: self, id })
    }

    /// The node with this [index](Node::index).
    pub fn node_at(&self, index: usize) -> Option<Node<'_>> {
        (index < self.nodes().len()).then_some(Node { level: self, id: index.into() })
    }

    /// The nodes without a parent.
    pub fn roots(&self) -> impl Iterator<Item = Node<'_>> {
        self.data.outline().children(None).map(|id| Node { level: self, id })
    }

    /// Every node that has a `T`, with it, in the order of [`nodes`](Self::nodes).
    pub fn query<T: 'static>(&self) -> impl ExactSizeIterator<Item = (Node<'_>, &T)> + Clone {
        let (owners, components) = self.data.nodes.typed();
        owners.iter().map(|&id| Node { level: self, id }).zip(components)
    }

    /// As [`query`](Self::query), for the component with this key, which need have no Rust type.
    pub fn query_key(
        &self,
        key: &str,
    ) -> impl Iterator<Item = (Node<'_>, AnyComponent<'_>)> + use<'_> {
        let column = self.data.nodes.0.iter().find(|column| column.rows.ty.schema.key == key);
        let rows = column.into_iter().flat_map(|column| column.iter());
        rows.map(|(id, component)| (Node { level: self, id }, component))
    }

    /// The first of [`find_all`](Self::find_all).
    pub fn find(&self, name_or_path: &str) -> Option<Node<'_>> {
        self.find_all(name_or_path).next()
    }

    /// The nodes with a name, or at the end of a path, in the order of [`nodes`](Self::nodes).
    ///
    /// `Lamp/Bulb` is a `Bulb` anywhere below a `Lamp`. `/Lamp/Pole/Bulb` names every step.
    pub fn find_all(
        &self,
        name_or_path: &str,
    ) -> impl ExactSizeIterator<Item = Node<'_>> + use<'_> {
        self.data.search().find(name_or_path).into_iter().map(|id| Node { level: self, id })
    }

    /// The node with this key, which may come from an earlier load of the level.
    pub fn node(&self, key: NodeKey) -> Option<Node<'_>> {
        Some(Node { level: self, id: self.data.node_with_key(key)? })
    }

    /// The scene, whose components belong to the level as a whole.
    pub fn scene(&self) -> Scene<'_> {
        Scene(self)
    }

    /// The materials of the level and of its prefabs.
    pub fn materials(&self) -> impl ExactSizeIterator<Item = Material<'_>> {
        (0..self.data.tree.material_count()).map(|index| Material { level: self, id: index.into() })
    }

    /// A value that is worked out from the whole level on first use, and kept with it.
    ///
    /// A component's `check` runs once for each node. Let it share a table this way, in place of
    /// searching the level every time.
    ///
    /// Each function or closure has its own value, so two crates never collide.
    pub fn memo<T: Any + Send + Sync, F: FnOnce(&Self) -> T>(&self, make: F) -> Arc<T> {
        let key = typeid::of::<F>();
        let memos = || lock(&self.data.memos);
        let known = memos().get(&key).and_then(|memo| memo.clone().downcast().ok());
        // The value is made without the lock, so that it can use other memos.
        known.unwrap_or_else(|| {
            let made = Arc::new(make(self));
            memos().insert(key, made.clone());
            made
        })
    }

    /// Locates and counts problems that you found in this level, as the loader does with its own.
    pub fn diagnose<'a>(
        &'a self,
        problems: impl IntoIterator<Item = (Node<'a>, Problem)>,
    ) -> Vec<Diagnostic> {
        let mut log = Log::default();
        problems.into_iter().for_each(|(node, problem)| node.log(problem, &mut log));
        log.finish()
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = self.data.nodes.0.iter();
        let counts = columns.map(|column| (&column.rows.ty.schema.key, column.owners.len()));
        f.debug_struct("Level")
            .field("path", &self.path())
            .field("nodes", &self.nodes().len())
            .field("components", &fmt::from_fn(|f| f.debug_map().entries(counts.clone()).finish()))
            .field("diagnostics", &self.diagnostics.len())
            .finish()
    }
}
