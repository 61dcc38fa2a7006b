//! What a [`Level`] stores.

use std::any::{Any, TypeId};
use std::sync::{Arc, Mutex, OnceLock};

use super::column::Columns;
use super::kept::KeptWork;
use crate::diagnostic::Diagnostic;
use crate::edits::OwnerEdits;
use crate::field::NodeKey;
use crate::hash::HashMap;
use crate::ids::{FileId, GltfNodeId, IdVec, InstanceId, MaterialId, NodeId, OwnerId};
use crate::layers::{Layers, RawProperty};
use crate::source::{Dependencies, Fetched};
use crate::tree::{Names, NodeKeys, Outline, Search, Tree};

/// A loaded level: its nodes, with prefabs expanded, and their components.
///
/// It never changes, and a clone shares it. Use it as it is, or [spawn](Self::spawn) it into a world.
///
/// ```
/// # use gltf_components::{Loader, Memory, Registry, extras_component};
/// #[extras_component(key = "health")]
/// #[derive(Clone, serde::Serialize, serde::Deserialize)]
/// struct Health(u32);
///
/// let file = r#"{"asset": {"version": "2.0"},
///     "nodes": [{"name": "House", "children": [1]}, {"name": "Door", "extras": {"health": 20}}]}"#;
/// let files = Memory::new().with("town.gltf", file);
/// let level = Loader::with_source(Registry::linked()?, files).load("town.gltf")?;
///
/// assert_eq!(level.query::<Health>().len(), 1);
/// let door = level.find("Door").unwrap();
/// assert_eq!(door.path(), "/House/Door");
/// assert_eq!(door.get::<Health>().unwrap().0, 20);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Level {
    pub(crate) data: Arc<LevelData>,
    pub(crate) diagnostics: Arc<[Diagnostic]>,
}

impl Level {
    /// The same file with nothing in it: what a world holds before a spawn, and after a despawn.
    pub(crate) fn emptied(&self) -> Self {
        let (tree, layers, indexes) = Default::default();
        let (nodes, materials, scene) = (Columns(vec![]), Columns(vec![]), Columns(vec![]));
        let rest = self.data.share(self.data.recipe.clone());
        let data = LevelData { tree, layers, nodes, materials, scene, indexes, ..rest };
        Self { data: Arc::new(data), diagnostics: Arc::default() }
    }
}

/// The content of a level. The spawns of a run-time prefab share the fields that are in an `Arc`.
pub(crate) struct LevelData {
    pub(crate) recipe: Recipe,
    pub(crate) tree: Arc<Tree>,
    pub(crate) layers: Layers,
    pub(crate) nodes: Columns<NodeId>,
    pub(crate) materials: Columns<MaterialId>,
    pub(crate) scene: Columns<()>,
    pub(crate) files: Arc<Dependencies>,
    pub(crate) kept: Arc<KeptWork>,
    pub(crate) indexes: Arc<Indexes>,
    /// Each [memo](Level::memo), under the type of the function that made it.
    pub(crate) memos: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
}

/// What a level was made from. A reload makes it from the same again.
#[derive(Clone, Default)]
pub(crate) struct Recipe {
    pub(crate) path: String,
    pub(crate) scene: Option<String>,
    /// The edits whose objects have not been found, by key, or under `None` for the scene. A load
    /// moves each to the [`Layers`] when it finds its object.
    pub(crate) edits: HashMap<Option<NodeKey>, OwnerEdits>,
    /// The files, if they came from an asynchronous source and not from the loader's own.
    pub(crate) fetched: Option<Arc<Fetched>>,
    pub(crate) role: Role,
}

/// What the file is loaded as.
#[derive(Clone, Default)]
pub(crate) enum Role {
    #[default]
    Level,
    /// A prefab that is in no level yet, so a reference may still find no object.
    Prefab,
    /// One spawn of a prefab. It has no site in a world that has no level.
    Spawn(Option<Site>),
}

/// The place that a prefab is spawned into, from which its references lead on.
#[derive(Clone)]
pub(crate) struct Site {
    pub(crate) level: Level,
    /// The node that the prefab is under, if any.
    pub(crate) near: Option<NodeId>,
}

impl Recipe {
    pub(crate) fn site(&self) -> Option<&Site> {
        if let Role::Spawn(site) = &self.role { site.as_ref() } else { None }
    }

    pub(crate) fn is_prefab(&self) -> bool {
        !matches!(self.role, Role::Level)
    }
}

impl Site {
    /// Takes away the site of this one's level, if nothing else holds that level.
    fn take_outer(&mut self) -> Option<Self> {
        match &mut Arc::get_mut(&mut self.level.data)?.recipe.role {
            Role::Spawn(site) => site.take(),
            Role::Level | Role::Prefab => None,
        }
    }
}

/// Each link of a chain may be a spawn under the one before. Recursion would overflow the stack.
impl Drop for Site {
    fn drop(&mut self) {
        let mut outer = self.take_outer();
        while let Some(mut site) = outer {
            outer = site.take_outer();
        }
    }
}

/// Each index is built on first use, so that a load pays for none of them.
#[derive(Default)]
pub(crate) struct Indexes {
    keys: OnceLock<NodeKeys>,
    by_key: OnceLock<HashMap<NodeKey, NodeId>>,
    outline: OnceLock<Outline>,
    names: OnceLock<Names>,
    /// How far each node of each file is from the end of an instance, which is the same in all.
    from_end: OnceLock<IdVec<FileId, IdVec<GltfNodeId, Option<u32>>>>,
}

impl LevelData {
    /// A level with the same nodes and components, as what another recipe makes.
    pub(crate) fn share(&self, recipe: Recipe) -> Self {
        Self {
            recipe,
            tree: self.tree.clone(),
            layers: self.layers.clone(),
            nodes: self.nodes.clone(),
            materials: self.materials.clone(),
            scene: self.scene.clone(),
            files: self.files.clone(),
            kept: self.kept.clone(),
            indexes: self.indexes.clone(),
            memos: Mutex::default(),
        }
    }

    /// What a reload makes the level from: its recipe, with all its edits.
    pub(crate) fn whole_recipe(&self) -> Recipe {
        let mut recipe = self.recipe.clone();
        for (node, edits) in self.layers.edits() {
            recipe.edits.insert(node.map(|node| self.keys()[node]), edits.clone());
        }
        recipe
    }

    pub(super) fn properties(&self, owner: OwnerId) -> Vec<RawProperty<'_>> {
        self.layers.properties(&self.tree, owner)
    }

    pub(crate) fn keys(&self) -> &NodeKeys {
        self.indexes.keys.get_or_init(|| {
            let mut keys = NodeKeys::new();
            self.tree.extend_keys(&mut keys);
            keys
        })
    }

    pub(crate) fn node_with_key(&self, key: NodeKey) -> Option<NodeId> {
        let by_key = || self.keys().iter().copied().zip(self.tree.ids()).collect();
        self.indexes.by_key.get_or_init(by_key).get(&key).copied()
    }

    /// The node that an instance has for a node of its file, if that is in the file's scene.
    pub(super) fn node_in(&self, instance: InstanceId, node: GltfNodeId) -> Option<NodeId> {
        let tree = &self.tree;
        let from_end = self.indexes.from_end.get_or_init(|| {
            let none = tree.files.iter().map(|file| vec![None; file.document.nodes().len()].into());
            let mut from_end: IdVec<FileId, IdVec<GltfNodeId, _>> = none.collect();
            for (id, node) in tree.ids().filter_map(|id| Some((id, tree.gltf_id(id)?))) {
                let instance = tree.instance(id);
                from_end[instance.file][node] =
                    Some((instance.nodes.end.index() - id.index()) as u32);
            }
            from_end
        });
        let instance = &tree.instances[instance];
        let index = instance.nodes.end.index() - (*from_end[instance.file].get(node)?)? as usize;
        (index < tree.len()).then(|| index.into())
    }

    pub(super) fn outline(&self) -> &Outline {
        self.indexes.outline.get_or_init(|| Outline::new(&self.tree))
    }

    pub(crate) fn search(&self) -> Search<'_> {
        let (tree, outline) = (&*self.tree, self.outline());
        Search {
            tree,
            outline,
            names: self.indexes.names.get_or_init(|| Names::new(tree, outline)),
        }
    }
}
