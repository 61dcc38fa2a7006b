//! The key that lets a node be found again after a reload, or from a saved game.
//!
//! docs/for-tools.md states how a key is made. That is stored data, and must never change.

use serde_json::value::RawValue;

use super::hierarchy::{FileInstance, Tree};
use crate::field::NodeKey;
use crate::hash::{HashMap, StableHash};
use crate::ids::{IdVec, InstanceId, NodeId, ids_in};

pub(crate) type NodeKeys = IdVec<NodeId, NodeKey>;

/// The nodes of one instance, by the collection instance that each is in and by its own id.
pub(crate) type NodesById = HashMap<(Option<NodeId>, u64), NodeId>;

pub(crate) fn id_hash(id: &RawValue) -> u64 {
    StableHash::default().text(id.get()).0
}

/// The `id` that the add-on wrote in a node's `extras_meta`.
struct AuthoredId {
    hash: u64,
    /// The nearest ancestor that instances a collection. The id need be unique only below it.
    scope: Option<NodeId>,
    is_unique: bool,
}

impl Tree {
    /// Adds the keys of the nodes that have been placed since `keys` was last extended.
    pub(crate) fn extend_keys(&self, keys: &mut NodeKeys) {
        keys.reserve(self.len() - keys.len());
        let done = self.instances.raw.partition_point(|it| it.nodes.start < keys.next_key());
        let placed =
            self.instances.raw[done..].iter().take_while(|it| it.nodes.end.index() <= self.len());
        placed.for_each(|instance| self.push_keys(instance, keys));
        debug_assert_eq!(keys.len(), self.len());
    }

    /// Whether each node has the key and the name that it has in `other`. That is much quicker
    /// to find out than the keys themselves.
    pub(crate) fn has_same_nodes(&self, other: &Self) -> bool {
        let inputs = |it: &FileInstance| (it.holder, it.nodes.clone(), it.salt);
        self.len() == other.len()
            && self.instances.iter().map(inputs).eq(other.instances.iter().map(inputs))
            && self.ids().all(|node| self.key_inputs(node) == other.key_inputs(node))
    }

    /// A node's parent, name and `extras_meta`.
    #[inline]
    fn key_inputs(&self, node: NodeId) -> (Option<NodeId>, Option<&str>, Option<&str>) {
        match self.gltf_node(node) {
            Some((document, gltf)) => {
                (self.parent(node), document.name(gltf), document.meta_json(gltf))
            }
            None => (self.parent(node), self.name(node), None),
        }
    }

    fn push_keys(&self, instance: &FileInstance, keys: &mut NodeKeys) {
        let holder = StableHash(instance.holder.map_or(0, |holder| keys[holder].0));
        let base = holder.number(instance.salt);
        let key_of = |keys: &NodeKeys, node: Option<NodeId>| {
            let node = node.filter(|node| instance.nodes.contains(node));
            node.map_or(base, |node| StableHash(keys[node].0))
        };
        let ids = self.authored_ids(instance);
        let unique = ids.iter().flatten().filter(|id| id.is_unique).count();
        // Siblings with one name or one id are told apart by their order.
        let mut repeats = HashMap::<StableHash, u64>::default();
        repeats.reserve(ids_in(&instance.nodes).len() - unique);
        let mut numbered = |name: StableHash| {
            name.number(*repeats.entry(name).and_modify(|count| *count += 1).or_default())
        };

        for (position, node) in ids_in(&instance.nodes).enumerate() {
            let parent = key_of(keys, self.parent(node));
            let key = match ids.get(position).and_then(Option::as_ref) {
                Some(id) if id.is_unique => key_of(keys, id.scope).number(id.hash),
                Some(id) => numbered(parent.number(id.hash)),
                None => numbered(parent.text(self.name(node).unwrap_or_default())),
            };
            keys.push(NodeKey(key.0));
        }
    }

    pub(crate) fn nodes_by_id(&self, instance: InstanceId) -> NodesById {
        let instance = &self.instances[instance];
        let ids = self.authored_ids(instance).into_iter().zip(ids_in(&instance.nodes));
        let entry = |(id, node): (Option<AuthoredId>, _)| {
            id.filter(|id| id.is_unique).map(|id| ((id.scope, id.hash), node))
        };
        ids.filter_map(entry).collect()
    }

    /// The id of each node of the instance. The list is empty if its file has none.
    fn authored_ids(&self, instance: &FileInstance) -> Vec<Option<AuthoredId>> {
        if !self.files[instance.file].document.has_meta() {
            return Vec::new();
        }
        let nodes = ids_in(&instance.nodes);
        let mut ids: Vec<Option<AuthoredId>> = Vec::with_capacity(nodes.len());
        let mut scopes_below: Vec<Option<NodeId>> = Vec::with_capacity(nodes.len());
        let mut first_with = HashMap::default();
        for node in nodes {
            let parent = self.parent(node).filter(|parent| instance.nodes.contains(parent));
            let scope =
                parent.and_then(|it| scopes_below[it.index() - instance.nodes.start.index()]);
            let meta = self.gltf_node(node).map(|(document, node)| document.meta(node));
            let meta = meta.unwrap_or_default();
            scopes_below.push(if meta.instance { Some(node) } else { scope });

            let mut id = meta.id.map(|id| AuthoredId { hash: id_hash(id), scope, is_unique: true });
            if let Some(id) = &mut id {
                let first = *first_with.entry((scope, id.hash)).or_insert(ids.len());
                // The first node with an id is not in the list yet, so only a repeat finds one.
                if let Some(Some(first)) = ids.get_mut(first) {
                    (first.is_unique, id.is_unique) = (false, false);
                }
            }
            ids.push(id);
        }
        ids
    }
}
