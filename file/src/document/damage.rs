//! What another tool has done to a level, found by holding the file to the add-on's [`Record`].
//!
//! A file that still has the record's generator is not looked at. So an export costs nothing to
//! check, and may be edited by hand.

use super::accessor::F32;
use super::lists::GltfNode;
use super::optimiser::Optimiser;
use super::parsed::Document;
use super::record::Record;
use crate::diagnostic::{Problem, clip, code};
use crate::hash::{HashMap, HashSet};
use crate::ids::{GltfNodeId, IdVec, KeyId, MeshId};

/// A *mark* is the record's checksum of one node. It rounds each number of the transform to
/// `1 / STEPS`, since tools drop a number that is nearly its default.
const STEPS: f64 = 4096.0;

/// A message names this many lost keys, which is enough to see what happened.
const KEYS_NAMED: usize = 8;

impl Document {
    /// Whether the artist's manifest had a component with this key.
    pub fn lists_component(&self, key: &str) -> bool {
        self.record.as_ref().is_some_and(|record| record.components.iter().any(|it| it == key))
    }

    /// The record, if another tool has written the file since the add-on did.
    fn outdated_record(&self) -> Option<&Record> {
        self.record.as_ref().filter(|record| self.generator.as_ref() != Some(&record.generator))
    }

    fn optimiser(&self) -> Option<Optimiser> {
        Optimiser::of(self.generator.as_deref()?)
    }

    /// Warns of each loss or change that bears on a key that `matters`.
    pub fn damage(&self, matters: impl Fn(&str) -> bool) -> Vec<Problem> {
        let Some(record) = self.outdated_record() else { return Vec::new() };
        let key_matters = self.keys.iter().map(|key| matters(key)).collect();
        let audit = Audit { document: self, record, key_matters };
        let tool = clip(self.generator.as_deref().unwrap_or("another tool"));
        let advice = self.optimiser().map_or(
            "set the tool to keep extras, and to leave nodes and their meshes as they are",
            Optimiser::advice,
        );
        let help = format!(
            "{advice}. If the change is meant, delete `extras_meta.record` from `asset.extras`"
        );
        let warn = |what: &str| Problem::warning(code::DAMAGED_LEVEL, format!("{tool} {what}"));
        let changed = audit.changed_nodes().into_iter();
        let changed = changed.map(|(node, what)| warn(what).with_node(self.label(node)));
        let lost = audit.lost_keys(matters).map(|what| warn(&what));
        lost.into_iter().chain(changed).map(|problem| problem.help(&help)).collect()
    }

    /// Warns if an optimiser wrote the file, and left neither a record nor a property.
    pub fn stripped(&self) -> Option<Problem> {
        let advice = self.optimiser().filter(|_| self.record.is_none())?.advice();
        if self.keys.len() > usize::from(self.has_meta()) {
            return None;
        }
        let tool = clip(self.generator.as_deref()?);
        let message = format!("{tool} wrote this file, and any components that it had are gone");
        Some(Problem::warning(code::NO_COMPONENTS, message).help(advice))
    }

    /// Whether a tool that rewrote the file has left the meshes that `extras_meta.mesh` points at.
    /// They are the last in the file, so the last index tells whether any mesh was removed.
    pub(super) fn has_kept_instance_meshes(&self) -> bool {
        if self.outdated_record().is_none() {
            return false;
        }
        let wanted =
            HashSet::from_iter(self.nodes().iter().filter_map(|it| self.instance_mesh(it)));
        // To quantise a mesh is to scale it, and no node makes up for that here.
        let is_unscaled = |&mesh: &usize| {
            self.meshes[MeshId::from(mesh)].primitives.iter().all(|primitive| {
                let positions = primitive.attributes.position.map(|it| self.accessor(it));
                matches!(positions, Some(Ok(accessor)) if accessor.component_type.0 == F32)
            })
        };
        wanted.iter().max().is_some_and(|&last| Some(last) == self.meshes.len().checked_sub(1))
            && wanted.iter().all(is_unscaled)
            && self.nodes().iter().filter_map(|it| it.mesh).all(|it| !wanted.contains(&it.index()))
    }

    fn instance_mesh(&self, node: &GltfNode) -> Option<usize> {
        // Few nodes have one, and searching is far quicker than parsing.
        self.meta_json(node).filter(|json| json.contains("\"mesh\""))?;
        Some(self.meta(node).mesh?.index())
    }
}

struct Audit<'a> {
    document: &'a Document,
    record: &'a Record,
    key_matters: IdVec<KeyId, bool>,
}

impl Audit<'_> {
    /// Says which keys fewer owners have than the record counted.
    fn lost_keys(&self, matters: impl Fn(&str) -> bool) -> Option<String> {
        let (document, nodes) = (self.document, self.document.nodes().iter());
        let data = nodes.clone().flat_map(|node| {
            let (light, camera) = document.light_and_camera_extras(node).unwrap_or_default();
            [document.mesh_extras(node), light, camera]
        });
        let kinds = [
            ("objects", "objects", document.key_counts(nodes.map(|node| node.extras))),
            ("data", "objects' meshes, lights or cameras", document.key_counts(data)),
            (
                "materials",
                "materials",
                document.key_counts(document.materials.iter().map(|it| it.extras)),
            ),
            ("scenes", "scenes", document.key_counts(document.scenes.iter().map(|it| it.extras))),
        ];
        let mut lost = Vec::new();
        for (kind, owners, counts) in kinds {
            let counts = document.keys.iter().map(|key| &**key).zip(counts);
            let counts = HashMap::from_iter(counts);
            for (key, &had) in self.record.keys.get(kind).into_iter().flatten() {
                let gone = had.saturating_sub(counts.get(key.as_str()).copied().unwrap_or(0));
                if gone > 0 && matters(key) {
                    let text = format!("`{}` from {gone} of {had} {owners}", clip(key));
                    lost.push((!document.lists_component(key), text));
                }
            }
        }
        // Components come before their fields.
        lost.sort_by_key(|&(is_field, _)| is_field);
        let mut named = Vec::from_iter(lost.iter().take(KEYS_NAMED).map(|(_, text)| text.clone()));
        if lost.len() > KEYS_NAMED {
            named.push(format!("{} more", lost.len() - KEYS_NAMED));
        }
        (!named.is_empty()).then(|| format!("has dropped properties: {}", named.join(", ")))
    }

    /// The nodes with components, and their ancestors, that the record has no mark of.
    fn changed_nodes(&self) -> Vec<(GltfNodeId, &'static str)> {
        let (document, nodes) = (self.document, self.document.nodes());
        let marks = self.record.marks.as_bytes().chunks(8);
        let marks = marks.filter_map(|it| u32::from_str_radix(str::from_utf8(it).ok()?, 16).ok());
        let marks = HashSet::from_iter(marks);
        let parents = self.parents();
        let matters = |table| document.extras(table).any(|it| self.key_matters[it.key]);

        let mut changed = Vec::new();
        let mut is_checked: IdVec<GltfNodeId, bool> = vec![false; nodes.len()].into();
        let is_marked = |id: GltfNodeId, has_mesh| {
            marks.contains(&self.place_mark(&nodes[id], parents[id].map(|it| &nodes[it]), has_mesh))
        };
        for (id, node) in nodes.iter_enumerated() {
            let mesh = node.mesh.filter(|_| matters(document.mesh_extras(node)));
            if mesh.is_none() && !matters(node.extras) {
                continue;
            }
            if mesh.is_some_and(|mesh| !marks.contains(&self.mesh_mark(node, mesh))) {
                changed.push((id, "has given it another mesh, which has properties of its own"));
            } else if node.mesh.is_none() && !is_marked(id, false) && is_marked(id, true) {
                changed.push((id, "has taken its mesh away, so no collider can be fitted to it"));
            } else if !document.trusts_instance_meshes && document.instance_mesh(node).is_some() {
                changed.push((id, "has dropped or scaled the mesh of this instance's collider"));
            }
            for id in std::iter::successors(Some(id), |&id| parents[id]) {
                if std::mem::replace(&mut is_checked[id], true) {
                    break;
                }
                let has_mesh = nodes[id].mesh.is_some();
                if !is_marked(id, has_mesh) && !is_marked(id, !has_mesh) {
                    changed.push((id, "has moved, scaled, renamed or reparented it"));
                }
            }
        }
        changed
    }

    fn parents(&self) -> IdVec<GltfNodeId, Option<GltfNodeId>> {
        let lists = &self.document.lists;
        let mut parents: IdVec<_, _> = vec![None; lists.nodes.len()].into();
        for (id, node) in lists.nodes.iter_enumerated() {
            let children = lists.children[node.children.range()].iter();
            for &child in children.filter(|child| child.index() < lists.nodes.len()) {
                parents[child] = Some(id);
            }
        }
        parents
    }

    /// The add-on's `export/file/record.py` makes the same marks.
    fn place_mark(&self, node: &GltfNode, parent: Option<&GltfNode>, has_mesh: bool) -> u32 {
        let mut mark = self.mark(node, parent.and_then(|parent| self.document.name(parent)));
        let mut numbers = [[0; 8]; 10];
        let all = node.translation.into_iter().chain(node.rotation).chain(node.scale);
        for (bytes, number) in numbers.iter_mut().zip(all) {
            *bytes = (f64::from(number) * STEPS + 0.5).floor().to_le_bytes();
        }
        mark.update(numbers.as_flattened());
        // The add-on writes no matrices, so a node that has one matches no mark.
        let has_matrix = self.document.lists.rare(node).is_some_and(|rare| rare.matrix.is_some());
        mark.update(&[if has_matrix { 2 } else { has_mesh.into() }]);
        mark.finalize()
    }

    fn mesh_mark(&self, node: &GltfNode, mesh: MeshId) -> u32 {
        self.mark(node, self.document.meshes[mesh].name.as_deref()).finalize()
    }

    fn mark(&self, node: &GltfNode, other_name: Option<&str>) -> crc32fast::Hasher {
        let mut mark = crc32fast::Hasher::new();
        let parts = [self.document.name(node), Some("\n"), other_name];
        parts.into_iter().flatten().for_each(|part| mark.update(part.as_bytes()));
        mark
    }
}
