//! The key that lets a node be found again after a reload.

use std::collections::hash_map::Entry;

use super::hierarchy::{Hierarchy, Instance};
use crate::document::NONE;
use crate::field::NodeKey;
use crate::hash::{HashMap, hash};

impl Hierarchy {
    /// Adds the keys of the nodes that have been placed since `keys` was last extended.
    pub(crate) fn extend_keys(&self, keys: &mut Vec<NodeKey>) {
        keys.reserve(self.links.len() - keys.len());
        let done = self.instances.partition_point(|next| (next.nodes.start as usize) < keys.len());
        for instance in
            self.instances[done..].iter().take_while(|next| next.nodes.end <= self.len())
        {
            self.push_keys(instance, keys);
        }
    }

    /// Whether all that keys are made from, and every name, is as in `other`.
    pub(super) fn has_keys_of(&self, other: &Self) -> bool {
        let outline = |next: &Instance| (next.holder, next.nodes.clone(), next.salt);
        self.len() == other.len()
            && self.instances.iter().map(outline).eq(other.instances.iter().map(outline))
            && (0..self.len()).all(|node| self.marks(node) == other.marks(node))
    }

    /// A node's parent, name and metadata.
    fn marks(&self, node: u32) -> (u32, Option<&str>, Option<&str>) {
        let meta = self.source(node).and_then(|(document, node)| document.meta_json(node));
        (self.link(node).parent, self.name(node), meta)
    }

    fn push_keys(&self, instance: &Instance, keys: &mut Vec<NodeKey>) {
        let base = hash((keys.get(instance.holder as usize), instance.salt));
        let key_of = |keys: &[NodeKey], node: u32| {
            if instance.nodes.contains(&node) { keys[node as usize].0 } else { base }
        };
        let ids = self.ids(instance);
        let mut twins = HashMap::<u64, u32>::default();
        twins
            .reserve(instance.nodes.len() - ids.iter().flatten().filter(|id| id.is_unique).count());

        for (position, node) in instance.nodes.clone().enumerate() {
            let parent = key_of(keys, self.link(node).parent);
            let mut among_siblings = |likeness: u64| {
                let earlier = twins.entry(likeness).and_modify(|count| *count += 1).or_default();
                hash((likeness, *earlier))
            };
            keys.push(NodeKey(match ids.get(position).and_then(Option::as_ref) {
                Some(id) if id.is_unique => hash((key_of(keys, id.scope), id.hash)),
                Some(id) => among_siblings(hash((parent, id.hash))),
                None => among_siblings(hash((parent, self.name(node)))),
            }));
        }
    }

    /// The authored id of each node of the instance. Empty if its file has none.
    fn ids(&self, instance: &Instance) -> Vec<Option<Id>> {
        if !self.files[instance.file as usize].document.has_meta() {
            return Vec::new();
        }
        let mut ids: Vec<Option<Id>> = Vec::with_capacity(instance.nodes.len());
        let mut scopes_below: Vec<u32> = Vec::with_capacity(instance.nodes.len());
        let mut first_with = HashMap::default();
        for node in instance.nodes.clone() {
            let parent = self.link(node).parent.wrapping_sub(instance.nodes.start);
            let scope = scopes_below.get(parent as usize).copied().unwrap_or(NONE);
            let meta =
                self.source(node).map(|(document, node)| document.meta(node)).unwrap_or_default();
            scopes_below.push(if meta.instance { node } else { scope });

            let mut id = meta.id.map(|id| Id { hash: hash(id.get()), scope, is_unique: true });
            if let Some(id) = &mut id {
                match first_with.entry((scope, id.hash)) {
                    Entry::Vacant(slot) => _ = slot.insert(ids.len()),
                    Entry::Occupied(first) => {
                        id.is_unique = false;
                        ids[*first.get()].iter_mut().for_each(|first| first.is_unique = false);
                    }
                }
            }
            ids.push(id);
        }
        ids
    }
}

struct Id {
    hash: u64,
    /// The nearest ancestor that instances a collection.
    scope: u32,
    is_unique: bool,
}
