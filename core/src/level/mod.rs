//! What a load produces: a tree of nodes, and typed columns of components.

mod changes;
mod column;
mod diagnose;
mod hierarchy;
mod identity;
mod material;
mod names;
mod node;
mod outline;
mod paths;
mod raw_property;
mod scene;

use std::any::{Any, TypeId};
use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

pub use changes::Changes;
pub use column::AnyComponent;
pub(crate) use column::{Column, Store};
pub(crate) use hierarchy::{File, Hierarchy, Instance, Link, Placement};
pub use material::Material;
pub(crate) use names::{Names, Search};
pub use node::Node;
pub(crate) use outline::Outline;
pub(crate) use paths::Paths;
pub(crate) use raw_property::Overlay;
pub use raw_property::RawProperty;
pub use scene::Scene;

use crate::diagnostic::{Diagnostic, Severity};
use crate::document::NONE;
use crate::field::{NodeKey, NodeRef};
use crate::hash::HashMap;
use crate::schema::ExtrasComponent;

/// A loaded level: its nodes, with prefabs expanded, and their components.
///
/// It never changes, and a clone shares it. Use it as it is, or [spawn](Self::spawn) it into a world.
#[derive(Clone)]
pub struct Level {
    pub(crate) data: Arc<Data>,
    pub(crate) diagnostics: Arc<[Diagnostic]>,
}

#[derive(Default)]
pub(crate) struct Data {
    pub(crate) request: Request,
    pub(crate) hierarchy: Hierarchy,
    pub(crate) nodes: Store,
    pub(crate) materials: Store,
    pub(crate) scene: Store,
    pub(crate) overlays: HashMap<u32, Vec<Overlay>>,
    /// For a holder, the instances whose scenes have extras for it.
    pub(crate) held_scenes: HashMap<u32, Vec<u32>>,
    pub(crate) files: BTreeSet<String>,
    #[cfg(feature = "watch")]
    pub(crate) started: Option<std::time::SystemTime>,
    pub(crate) indexes: Indexes,
}

/// What was asked for, kept so that it can be asked for again.
#[derive(Clone, Default)]
pub(crate) struct Request {
    pub(crate) path: String,
    pub(crate) scene: Option<String>,
    /// Each node's edited properties, as key and JSON.
    pub(crate) edits: HashMap<NodeKey, Vec<(String, String)>>,
}

/// Built on first use, so that a load pays for none of them.
#[derive(Default)]
pub(crate) struct Indexes {
    keys: OnceLock<Vec<NodeKey>>,
    by_key: OnceLock<HashMap<NodeKey, u32>>,
    outline: OnceLock<Outline>,
    names: OnceLock<Names>,
    memos: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

impl Level {
    /// The file that it was loaded from, relative to the asset root.
    pub fn path(&self) -> &str {
        &self.data.request.path
    }

    /// What wrote that file, such as `Khronos glTF Blender I/O v4.5.51`.
    pub fn generator(&self) -> Option<&str> {
        self.data.hierarchy.files.first()?.document.generator.as_deref()
    }

    /// The files that it depends on, found or not: itself, its buffers and its prefabs. Sorted.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.data.files.iter().map(String::as_str)
    }

    /// Warnings and notes; after a [lenient load](crate::Loader::load_lenient), errors too.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether any of the diagnostics is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }

    /// Every node. A parent comes before its children, and the level's own before any prefab's.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> + DoubleEndedIterator + Clone {
        (0..self.data.hierarchy.len()).map(|index| Node { level: self, index })
    }

    /// The node with this [index](Node::index).
    pub fn node_at(&self, index: usize) -> Option<Node<'_>> {
        (index < self.nodes().len()).then_some(Node { level: self, index: index as u32 })
    }

    /// The nodes without a parent.
    pub fn roots(&self) -> impl Iterator<Item = Node<'_>> {
        self.outline().children(NONE).map(|index| Node { level: self, index })
    }

    /// Every node that has a `T`, with it, in the order of [`nodes`](Self::nodes).
    pub fn query<T: ExtrasComponent>(
        &self,
    ) -> impl ExactSizeIterator<Item = (Node<'_>, &T)> + Clone {
        self.data.nodes.all().map(|(index, component)| (Node { level: self, index }, component))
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
        let (hierarchy, outline) = (&self.data.hierarchy, self.outline());
        let names = self.data.indexes.names.get_or_init(|| Names::new(hierarchy, outline));
        let found = Search { hierarchy, outline, names }.find(name_or_path);
        found.into_iter().map(|index| Node { level: self, index })
    }

    /// The node with this key, which may come from an earlier load of the level.
    pub fn node(&self, key: NodeKey) -> Option<Node<'_>> {
        let by_key =
            self.data.indexes.by_key.get_or_init(|| self.keys().iter().copied().zip(0..).collect());
        self.at(*by_key.get(&key)?)
    }

    /// The node that a reference means. `None` only if it is from another load, and the node is gone.
    pub fn resolve(&self, reference: &NodeRef) -> Option<Node<'_>> {
        reference.key.map_or_else(|| self.find(reference.name()), |key| self.node(key))
    }

    /// The scene, whose components belong to the level as a whole.
    pub fn scene(&self) -> Scene<'_> {
        Scene(self)
    }

    /// The materials of the level and of its prefabs.
    pub fn materials(&self) -> impl ExactSizeIterator<Item = Material<'_>> {
        (0..self.data.hierarchy.material_count()).map(|index| Material { level: self, index })
    }

    /// A value that is worked out from the whole level on first use, and kept with it by its type.
    ///
    /// A component's `check` runs once for each node. Let it share a table this way, in place of
    /// searching the level every time.
    pub fn memo<T: Any + Send + Sync>(&self, make: impl FnOnce(&Self) -> T) -> Arc<T> {
        let memos = || self.data.indexes.memos.lock().unwrap_or_else(PoisonError::into_inner);
        let known = memos().get(&TypeId::of::<T>()).and_then(|memo| memo.clone().downcast().ok());
        // It is made without the lock, so that it can use other memos.
        known.unwrap_or_else(|| {
            let made = Arc::new(make(self));
            memos().insert(TypeId::of::<T>(), made.clone());
            made
        })
    }

    fn at(&self, index: u32) -> Option<Node<'_>> {
        (index != NONE).then_some(Node { level: self, index })
    }

    fn keys(&self) -> &[NodeKey] {
        self.data.indexes.keys.get_or_init(|| {
            let mut keys = Vec::new();
            self.data.hierarchy.extend_keys(&mut keys);
            keys
        })
    }

    fn outline(&self) -> &Outline {
        self.data.indexes.outline.get_or_init(|| Outline::new(&self.data.hierarchy))
    }
}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts =
            self.data.nodes.0.iter().map(|column| (&column.schema.key, column.owners.len()));
        f.debug_struct("Level")
            .field("path", &self.path())
            .field("nodes", &self.nodes().len())
            .field("components", &fmt::from_fn(|f| f.debug_map().entries(counts.clone()).finish()))
            .field("diagnostics", &self.diagnostics.len())
            .finish()
    }
}
