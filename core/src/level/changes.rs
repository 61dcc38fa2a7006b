//! What differs between two loads of a level.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;

use super::appearance::{Appearances, motions};
use super::assets::{Image, Mesh};
use super::column::{AnyComponent, Columns, ComponentType};
use super::data::Level;
use super::views::{Material, Node};
use crate::hash::{HashSet, hash};
use crate::ids::{IdVec, NodeId};

/// What differs between two loads of a level. It displays as a one-line summary.
///
/// Nodes are matched by [key](Node::key). Except for those [removed](Self::removed), the nodes that
/// it gives are the new level's, parents first. An added node is in no other list, except for
/// [`redrawn`](Self::redrawn) and [`reanimated`](Self::reanimated).
///
/// ```
/// # use gltf_components::{Changes, Loader, Memory, Registry};
/// let file = |x| format!(
///     r#"{{"asset": {{"version": "2.0"}}, "nodes": [{{"name": "Cone", "translation": [{x}, 0, 0]}}]}}"#
/// );
/// let files = Memory::new().with("old.gltf", file(1)).with("new.gltf", file(2));
/// let loader = Loader::with_source(Registry::new(), files);
/// let changes = Changes::between(&loader.load("old.gltf")?, &loader.load("new.gltf")?);
/// assert_eq!(changes.to_string(), "1 moved");
/// # Ok::<(), gltf_components::LoadError>(())
/// ```
#[derive(Clone)]
pub struct Changes {
    old: Level,
    new: Level,
    /// For each new node, its id in the old level.
    old_ids: IdVec<NodeId, Option<NodeId>>,
    added: Vec<NodeId>,
    removed: Vec<NodeId>,
    renamed: Vec<NodeId>,
    reparented: Vec<NodeId>,
    moved: Vec<NodeId>,
    components: Vec<(NodeId, Arc<ComponentType>)>,
    scene: Vec<((), Arc<ComponentType>)>,
}

/// What happened to a component that differs.
pub(crate) enum Replacement<'a> {
    /// It was added, or built from other inputs. This is the new one.
    Insert(AnyComponent<'a>),
    /// This is the old one.
    Remove(AnyComponent<'a>),
}

impl Changes {
    /// Compares two levels. [`Spawned::update`](crate::Spawned::update) does this for a world.
    pub fn between(old: &Level, new: &Level) -> Self {
        let (before, after) = (&old.data.tree, &new.data.tree);
        // Most edits leave the tree as it was, and then no key need be worked out.
        let same_tree = after.has_same_nodes(before);
        let old_ids =
            if same_tree { after.ids().map(Some).collect() } else { match_keys(old, new) };
        let mut new_ids: IdVec<NodeId, _> = vec![None; before.len()].into();
        let (mut added, mut renamed, mut reparented, mut moved) = (vec![], vec![], vec![], vec![]);

        for (node, &old_node) in old_ids.iter_enumerated() {
            let Some(old_node) = old_node else {
                added.push(node);
                continue;
            };
            new_ids[old_node] = Some(node);
            if !same_tree && after.name(node) != before.name(old_node) {
                renamed.push(node);
            }
            if after.parent(node).map(|it| old_ids[it]) != before.parent(old_node).map(Some) {
                reparented.push(node);
            }
            if !after.has_same_transforms(node, before, old_node) {
                moved.push(node);
            }
        }

        let (old_nodes, new_nodes) = (&old.data.nodes, &new.data.nodes);
        Self {
            components: differences(old_nodes, new_nodes, |it| new_ids[it], |it| old_ids[it]),
            scene: differences(&old.data.scene, &new.data.scene, Some, Some),
            removed: before.ids().filter(|&node| new_ids[node].is_none()).collect(),
            old: old.clone(),
            new: new.clone(),
            old_ids,
            added,
            renamed,
            reparented,
            moved,
        }
    }

    /// Whether nothing differs: no node, transform or component, and nothing that is drawn or
    /// animated. The meshes of another tool's file count as different whenever it has been
    /// written, unless the loader [compares them](crate::Loader::compare_assets).
    pub fn is_empty(&self) -> bool {
        self.tallies().all(|(count, _)| count == 0)
            && self.redrawn().next().is_none()
            && self.reanimated().next().is_none()
    }

    /// The level after the changes.
    pub fn level(&self) -> &Level {
        &self.new
    }

    /// Nodes that are new.
    pub fn added(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        nodes(&self.new, &self.added)
    }

    /// Nodes that are gone, as the old level has them.
    pub fn removed(&self) -> impl ExactSizeIterator<Item = Node<'_>> + DoubleEndedIterator {
        nodes(&self.old, &self.removed)
    }

    /// Nodes with another name.
    pub fn renamed(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        nodes(&self.new, &self.renamed)
    }

    /// Nodes with another parent.
    pub fn reparented(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        nodes(&self.new, &self.reparented)
    }

    /// Nodes with another local or world transform.
    pub fn moved(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        nodes(&self.new, &self.moved)
    }

    /// Nodes whose `T` was added, removed, or built from other inputs.
    pub fn changed<T: 'static>(&self) -> impl Iterator<Item = Node<'_>> {
        let of_type = self.components.iter().filter(|(_, ty)| ty.type_id == TypeId::of::<T>());
        of_type.map(|&(id, _)| Node { level: &self.new, id })
    }

    /// The node and key of each component that was added, removed, or built from other inputs.
    pub fn components(&self) -> impl Iterator<Item = (Node<'_>, &str)> {
        self.components.iter().map(|(id, ty)| (Node { level: &self.new, id: *id }, &*ty.schema.key))
    }

    /// A node of the new level as it was in the old one.
    pub fn before(&self, node: Node<'_>) -> Option<Node<'_>> {
        Some(Node { level: &self.old, id: (*self.old_ids.get(node.id)?)? })
    }

    /// Whether a component of the scene differs.
    pub fn scene_changed(&self) -> bool {
        !self.scene.is_empty()
    }

    /// Whether a component of a material differs.
    pub fn materials_changed(&self) -> bool {
        material_fingerprint(&self.old) != material_fingerprint(&self.new)
    }

    /// The meshes to upload: one for each fingerprint that the old level lacks.
    pub fn new_meshes(&self) -> impl Iterator<Item = Mesh<'_>> {
        only_in(self.new.meshes(), self.old.meshes(), Mesh::fingerprint)
    }

    /// The materials to upload: one for each fingerprint that the old level lacks.
    pub fn new_materials(&self) -> impl Iterator<Item = Material<'_>> {
        only_in(self.new.materials(), self.old.materials(), Material::fingerprint)
    }

    /// The images to upload: one for each fingerprint that the old level lacks.
    pub fn new_images(&self) -> impl Iterator<Item = Image<'_>> {
        only_in(self.new.images(), self.old.images(), Image::fingerprint)
    }

    /// The meshes to free: one for each fingerprint that only the old level has.
    pub fn dropped_meshes(&self) -> impl Iterator<Item = Mesh<'_>> {
        only_in(self.old.meshes(), self.new.meshes(), Mesh::fingerprint)
    }

    /// The materials to free: one for each fingerprint that only the old level has.
    pub fn dropped_materials(&self) -> impl Iterator<Item = Material<'_>> {
        only_in(self.old.materials(), self.new.materials(), Material::fingerprint)
    }

    /// The images to free: one for each fingerprint that only the old level has.
    pub fn dropped_images(&self) -> impl Iterator<Item = Image<'_>> {
        only_in(self.old.images(), self.new.images(), Image::fingerprint)
    }

    /// Nodes with another mesh, material, light, camera, skin or morph weight. That includes a new
    /// node that has any of those, and a node that has lost them.
    pub fn redrawn(&self) -> impl Iterator<Item = Node<'_>> {
        let (mut old, mut new) = (Appearances::default(), Appearances::default());
        let before = move |node| self.before(node);
        self.new.nodes().filter(move |&node| before(node).and_then(|it| old.of(it)) != new.of(node))
    }

    /// Nodes whose [clips](Node::clips) differ, in number, name or keys. That includes a new node
    /// that has any.
    pub fn reanimated(&self) -> impl Iterator<Item = Node<'_>> {
        let (old, new) = (motions(&self.old), motions(&self.new));
        let has_any = !old.is_empty() || !new.is_empty();
        let nodes = self.new.nodes().take_while(move |_| has_any);
        nodes.filter(move |node| {
            self.old_ids[node.id].and_then(|it| old.get(&it)) != new.get(&node.id)
        })
    }

    /// The changes that undo these.
    pub(crate) fn reversed(&self) -> Self {
        Self::between(&self.new, &self.old)
    }

    /// Each component that differs, with its node, or with `None` if it is the scene's.
    pub(crate) fn replacements(&self) -> impl Iterator<Item = (Option<NodeId>, Replacement<'_>)> {
        let (old, new) = (&*self.old.data, &*self.new.data);
        let on_nodes = self.components.iter().filter_map(|(node, ty)| {
            let owners = (self.old_ids[*node]?, *node);
            Some((Some(*node), replacement(&old.nodes, &new.nodes, owners, ty)?))
        });
        let on_scene = self
            .scene
            .iter()
            .filter_map(|(_, ty)| Some((None, replacement(&old.scene, &new.scene, ((), ()), ty)?)));
        on_nodes.chain(on_scene)
    }

    /// Counts the `nodes` that are not new, and whose files have exact fingerprints in both levels.
    fn count_certain<'a>(&self, nodes: impl Iterator<Item = Node<'a>>) -> usize {
        let is_exact = |node: Node<'_>| node.tree_file().assets.is_exact();
        nodes.filter(|&node| is_exact(node) && self.before(node).is_some_and(is_exact)).count()
    }

    fn tallies(&self) -> impl Iterator<Item = (usize, &str)> {
        let materials = usize::from(self.materials_changed());
        [
            (self.added.len(), "added"),
            (self.removed.len(), "removed"),
            (self.renamed.len(), "renamed"),
            (self.reparented.len(), "reparented"),
            (self.moved.len(), "moved"),
            (self.components.len() + self.scene.len() + materials, "edited"),
        ]
        .into_iter()
    }
}

/// For each new node, the old node with the same key.
fn match_keys(old: &Level, new: &Level) -> IdVec<NodeId, Option<NodeId>> {
    let find = |(node, &key)| {
        // If no node has changed its place, the old level needs no index of its keys.
        let is_in_place = old.data.keys().get(node) == Some(&key);
        if is_in_place { Some(node) } else { old.data.node_with_key(key) }
    };
    new.data.keys().iter_enumerated().map(find).collect()
}

fn nodes<'a>(
    level: &'a Level,
    ids: &'a [NodeId],
) -> impl ExactSizeIterator<Item = Node<'a>> + DoubleEndedIterator {
    ids.iter().map(move |&id| Node { level, id })
}

fn replacement<'a, O: Copy + Ord>(
    old: &'a Columns<O>,
    new: &'a Columns<O>,
    (old_owner, new_owner): (O, O),
    ty: &ComponentType,
) -> Option<Replacement<'a>> {
    let inserted = new.column(ty).and_then(|column| column.get(new_owner));
    let removed = || old.column(ty)?.get(old_owner).map(Replacement::Remove);
    inserted.map(Replacement::Insert).or_else(removed)
}

/// The components that differ on owners that are in both levels, sorted by new owner.
fn differences<O: Copy + Ord>(
    old: &Columns<O>,
    new: &Columns<O>,
    to_new: impl Fn(O) -> Option<O>,
    to_old: impl Fn(O) -> Option<O>,
) -> Vec<(O, Arc<ComponentType>)> {
    let mut found = Vec::new();
    // The components that are new, or were built from other inputs.
    for column in &new.0 {
        let other = old.column(&column.rows.ty);
        for (owner, component) in column.iter() {
            let Some(old_owner) = to_old(owner) else { continue };
            let before = other.and_then(|other| other.get_near(old_owner, component.row));
            if before.map(AnyComponent::fingerprint) != Some(component.fingerprint()) {
                found.push((owner, column.rows.ty.clone()));
            }
        }
    }
    // The components that are gone.
    for column in &old.0 {
        let other = new.column(&column.rows.ty);
        for (old_owner, component) in column.iter() {
            let Some(owner) = to_new(old_owner) else { continue };
            if other.and_then(|other| other.get_near(owner, component.row)).is_none() {
                found.push((owner, column.rows.ty.clone()));
            }
        }
    }
    found.sort_by_key(|&(owner, _)| owner);
    found
}

/// One of `assets` for each fingerprint that none of `others` has.
fn only_in<T: Copy>(
    assets: impl Iterator<Item = T>,
    others: impl Iterator<Item = T>,
    fingerprint: fn(T) -> u64,
) -> impl Iterator<Item = T> {
    let mut seen: HashSet<_> = others.map(fingerprint).collect();
    assets.filter(move |&asset| seen.insert(fingerprint(asset)))
}

/// Hashes the components of all materials. It is a sum, so that their order does not count.
fn material_fingerprint(level: &Level) -> u64 {
    let each = level.data.materials.0.iter().flat_map(|column| column.iter()).map(|(id, it)| {
        let material = Material { level, id };
        hash((material.file(), material.name(), &it.schema().key, it.fingerprint()))
    });
    each.fold(0, u64::wrapping_add)
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (redrawn, reanimated) =
            (self.count_certain(self.redrawn()), self.count_certain(self.reanimated()));
        let all = self.tallies().chain([(redrawn, "redrawn"), (reanimated, "reanimated")]);
        let some = all.filter(|&(count, _)| count > 0);
        let parts: Vec<_> = some.map(|(count, what)| format!("{count} {what}")).collect();
        match &parts[..] {
            [] if self.is_empty() => f.write_str("no changes"),
            [] => f.write_str("meshes, materials or clips may differ"),
            parts => f.write_str(&parts.join(", ")),
        }
    }
}

impl fmt::Debug for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Changes({self})")
    }
}
