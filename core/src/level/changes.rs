use std::any::TypeId;
use std::fmt;

use super::{AnyComponent, Column, Level, Node, Store};
use crate::document::NONE;
use crate::field::NodeKey;
use crate::hash::hash;
use crate::schema::ExtrasComponent;

/// What differs between two loads of a level. It displays as a one-line summary.
///
/// Nodes are matched by [key](Node::key). Except for those [removed](Self::removed), the nodes that
/// it gives are the new level's, parents first. An added node appears in no other list.
#[derive(Clone)]
pub struct Changes {
    old: Level,
    new: Level,
    /// For each new node its old index, or [`NONE`].
    pub(crate) was: Vec<u32>,
    added: Vec<u32>,
    removed: Vec<u32>,
    renamed: Vec<u32>,
    reparented: Vec<u32>,
    moved: Vec<u32>,
    components: Vec<(u32, TypeId)>,
    scene: Vec<(u32, TypeId)>,
}

/// A component before and after. At least one of the two is there.
pub(crate) type Replacement<'a> = (Option<AnyComponent<'a>>, Option<AnyComponent<'a>>);

impl Changes {
    /// Compares two levels. [`Spawned::update`](crate::Spawned::update) does this for a world.
    pub fn between(old: &Level, new: &Level) -> Self {
        let (before, after) = (&old.data.hierarchy, &new.data.hierarchy);
        // Most edits leave the tree as it was, and then no key need be worked out.
        let same_tree = after.has_keys_of(before);
        let was = if same_tree { (0..after.len()).collect() } else { match_keys(old, new) };
        let mut is_now = vec![NONE; before.links.len()];
        let (mut added, mut renamed, mut reparented, mut moved) = (vec![], vec![], vec![], vec![]);

        for (node, &old_node) in (0..).zip(&was) {
            if old_node == NONE {
                added.push(node);
                continue;
            }
            is_now[old_node as usize] = node;
            if !same_tree && after.name(node) != before.name(old_node) {
                renamed.push(node);
            }
            let (parent, old_parent) = (after.link(node).parent, before.link(old_node).parent);
            if was.get(parent as usize) != (old_parent != NONE).then_some(&old_parent) {
                reparented.push(node);
            }
            if after.world(node) != before.world(old_node)
                || after.local(node) != before.local(old_node)
            {
                moved.push(node);
            }
        }

        Self {
            components: differences(&old.data.nodes, &new.data.nodes, &is_now, &was),
            scene: differences(&old.data.scene, &new.data.scene, &[0], &[0]),
            removed: (0..)
                .zip(&is_now)
                .filter(|(_, now)| **now == NONE)
                .map(|(node, _)| node)
                .collect(),
            old: old.clone(),
            new: new.clone(),
            was,
            added,
            renamed,
            reparented,
            moved,
        }
    }

    /// Whether no node, transform or component differs.
    pub fn is_empty(&self) -> bool {
        self.tallies().all(|(count, _)| count == 0)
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
    pub fn changed<T: ExtrasComponent>(&self) -> impl Iterator<Item = Node<'_>> {
        let of_type = self.components.iter().filter(|(_, type_id)| *type_id == TypeId::of::<T>());
        of_type.map(|&(index, _)| Node { level: &self.new, index })
    }

    /// The node and key of each component that was added, removed, or built from other inputs.
    pub fn components(&self) -> impl Iterator<Item = (Node<'_>, &str)> {
        self.replacements()
            .filter_map(|(node, (old, new))| Some((node, &*new.or(old)?.schema().key)))
    }

    /// A node of the new level as it was in the old one.
    pub fn before(&self, node: Node<'_>) -> Option<Node<'_>> {
        self.old.at(*self.was.get(node.index())?)
    }

    /// Whether a component of the scene differs.
    pub fn scene_changed(&self) -> bool {
        !self.scene.is_empty()
    }

    /// Whether a component of a material differs.
    pub fn materials_changed(&self) -> bool {
        material_fingerprint(&self.old) != material_fingerprint(&self.new)
    }

    pub(crate) fn replacements(&self) -> impl Iterator<Item = (Node<'_>, Replacement<'_>)> {
        self.components.iter().map(|&(index, type_id)| {
            let old = component(&self.old.data.nodes, self.was[index as usize], type_id);
            (
                Node { level: &self.new, index },
                (old, component(&self.new.data.nodes, index, type_id)),
            )
        })
    }

    pub(crate) fn scene_replacements(&self) -> impl Iterator<Item = Replacement<'_>> {
        let (old, new) = (&self.old.data.scene, &self.new.data.scene);
        self.scene
            .iter()
            .map(|&(_, type_id)| (component(old, 0, type_id), component(new, 0, type_id)))
    }

    fn tallies(&self) -> impl Iterator<Item = (usize, &str)> {
        [
            (self.added.len(), "added"),
            (self.removed.len(), "removed"),
            (self.renamed.len(), "renamed"),
            (self.reparented.len(), "reparented"),
            (self.moved.len(), "moved"),
            (
                self.components.len() + self.scene.len() + usize::from(self.materials_changed()),
                "edited",
            ),
        ]
        .into_iter()
    }
}

/// For each new node its old index, or [`NONE`].
fn match_keys(old: &Level, new: &Level) -> Vec<u32> {
    let find = |(&key, index): (&NodeKey, u32)| {
        let in_place = old.keys().get(index as usize) == Some(&key);
        if in_place { index } else { old.node(key).map_or(NONE, |node| node.index) }
    };
    new.keys().iter().zip(0..).map(find).collect()
}

fn nodes<'a>(
    level: &'a Level,
    indices: &'a [u32],
) -> impl ExactSizeIterator<Item = Node<'a>> + DoubleEndedIterator {
    indices.iter().map(move |&index| Node { level, index })
}

fn component(store: &Store, owner: u32, type_id: TypeId) -> Option<AnyComponent<'_>> {
    let column = store.column(type_id)?;
    Some(AnyComponent { column, row: column.row(owner)? })
}

/// The components that differ, on owners that are in both stores, by new owner.
fn differences(old: &Store, new: &Store, is_now: &[u32], was: &[u32]) -> Vec<(u32, TypeId)> {
    let mut found = Vec::new();
    for column in &new.0 {
        let other = old.column(column.type_id);
        for (row, &owner) in column.owners.iter().enumerate() {
            let then = was[owner as usize];
            if then != NONE && fingerprint(other, then, row) != Some(column.fingerprints[row]) {
                found.push((owner, column.type_id));
            }
        }
    }
    for column in &old.0 {
        let other = new.column(column.type_id);
        for (row, &owner) in column.owners.iter().enumerate() {
            let now = is_now[owner as usize];
            if now != NONE && fingerprint(other, now, row).is_none() {
                found.push((now, column.type_id));
            }
        }
    }
    found.sort_by_key(|&(owner, _)| owner);
    found
}

/// `guess` is the row to try before searching.
fn fingerprint(column: Option<&Column>, owner: u32, guess: usize) -> Option<u64> {
    let column = column?;
    let row = if column.owners.get(guess) == Some(&owner) { guess } else { column.row(owner)? };
    Some(column.fingerprints[row])
}

/// A sum, so that the order of the materials does not count.
fn material_fingerprint(level: &Level) -> u64 {
    let each = level.materials().flat_map(|material| {
        material.components().map(move |AnyComponent { column, row }| {
            hash((material.file(), material.name(), column.type_id, column.fingerprints[row]))
        })
    });
    each.fold(0, u64::wrapping_add)
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let some = self.tallies().filter(|&(count, _)| count > 0);
        let parts: Vec<_> = some.map(|(count, what)| format!("{count} {what}")).collect();
        if parts.is_empty() { f.write_str("no changes") } else { f.write_str(&parts.join(", ")) }
    }
}

impl fmt::Debug for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Changes({self})")
    }
}
