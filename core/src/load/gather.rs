//! Collecting the properties that reach an owner, sorted by the component that claims them.

use super::Loader;
use super::run::{Owner, Run};
use crate::diagnostic::{Problem, Severity, clip, code};
use crate::document::{Document, Extra, META_KEY, Node, NodeMeta, Span};
use crate::properties::{Finding, Layer, Member, Origin, Raw, Scope};
use crate::registry::Claim;
use crate::schema::spelling;

/// A file may have any number of other tools' keys, and a few show the pattern.
const NOTES_IN_A_FILE: usize = 30;

/// What a key means to this loader.
#[derive(Clone, Copy)]
enum Meaning<'a> {
    Claimed(Claim),
    NearMiss(&'a str),
    Unknown,
    Meta,
    /// Ignored, or unknown and already noted.
    Nothing,
}

impl<'a> Meaning<'a> {
    fn of(key: &str, file_renumbers: bool, loader: &'a Loader) -> Self {
        let (stem, _) = spelling::strip_renumbering(key, file_renumbers);
        if key == META_KEY {
            Self::Meta
        } else if loader.ignored.contains(&spelling::normalize(stem)) {
            Self::Nothing
        } else if let Some(claim) = loader.registry.claim(key, file_renumbers) {
            Self::Claimed(claim)
        } else {
            loader.registry.near_miss(key).map_or(Self::Unknown, Self::NearMiss)
        }
    }
}

/// The meaning of each distinct key of a file, worked out once.
pub(super) struct Keys<'a> {
    meanings: Vec<Meaning<'a>>,
    notes: usize,
    /// The extras of each mesh that still mean something after their first use.
    meshes: Vec<Option<Vec<Extra>>>,
}

impl<'a> Keys<'a> {
    pub(super) fn new(document: &Document, loader: &'a Loader) -> Self {
        let meaning = |key: &str| Meaning::of(key, document.renumbers_keys, loader);
        let meanings = document.keys.iter().map(|key| meaning(key)).collect();
        Self { meanings, notes: 0, meshes: vec![None; document.meshes.len()] }
    }

    /// Whether gathering `extras` would give nothing, not even a note.
    pub(super) fn pass_over(&self, extras: &[Extra]) -> bool {
        extras.iter().all(|extra| matches!(self.meanings[extra.key as usize], Meaning::Nothing))
    }
}

/// The claimed properties of one owner.
#[derive(Default)]
pub(super) struct Table<'a> {
    /// Each with its component, in the order that they are read in.
    pub(super) members: Vec<(u32, Member<'a>)>,
    /// What is wrong with the others.
    pub(super) findings: Vec<Finding<'a>>,
    layers: u32,
}

impl<'a> Table<'a> {
    fn add(&mut self, meaning: Meaning<'a>, key: &'a str, value: Raw<'a>) {
        let problem = match meaning {
            Meaning::Claimed(Claim { entry, slot, renumbered }) => {
                return self
                    .members
                    .push((entry, Member::new(slot, self.layers, renumbered, key, value)));
            }
            Meaning::Nothing => return,
            Meaning::NearMiss(claimed) => Problem::warning(
                code::NEAR_MISS,
                format!("no component reads it; did you mean `{claimed}`?"),
            )
            .help(format!("if `{}` is another tool's key, put it on the ignore list", clip(key))),
            // Nothing but a component has a use for an override.
            Meaning::Unknown if value.layer.origin < Origin::Own => {
                unknown_key().severity(Severity::Warning)
            }
            Meaning::Unknown => unknown_key(),
            Meaning::Meta => match serde_json::from_str::<NodeMeta<'_>>(value.json) {
                Ok(_) => return,
                Err(_) => Problem::error(
                    code::WRONG_TYPE,
                    format!("it is reserved for the add-on; found {value}"),
                ),
            },
        };
        self.findings.push(Finding { problem: problem.key(key), at: Some(value) });
    }

    fn add_layer(
        &mut self,
        document: &'a Document,
        keys: &mut Keys<'a>,
        extras: &[Extra],
        origin: Origin,
        scope: Scope,
    ) {
        let layer = Layer { document: Some(document), origin, scope };
        for &extra in extras {
            let meaning = keys.meanings[extra.key as usize];
            if let Meaning::Unknown = meaning {
                keys.meanings[extra.key as usize] = Meaning::Nothing;
                keys.notes += 1;
                if keys.notes > NOTES_IN_A_FILE {
                    continue;
                }
            }
            let (key, json) = document.spell(extra);
            self.add(meaning, key, Raw { json, layer });
        }
        self.layers += 1;
    }

    fn add_mesh(&mut self, document: &'a Document, keys: &mut Keys<'a>, mesh: usize, scope: Scope) {
        let all = || document.extras(document.meshes[mesh].extras).to_vec();
        let mut extras = keys.meshes[mesh].take().unwrap_or_else(all);
        self.add_layer(document, keys, &extras, Origin::Mesh, scope);
        extras.retain(|extra| !matches!(keys.meanings[extra.key as usize], Meaning::Nothing));
        keys.meshes[mesh] = Some(extras);
    }
}

fn unknown_key() -> Problem {
    Problem::note(code::UNKNOWN_KEY, "no component reads it").help(
        "that is fine if it is another tool's; if it is a component's, \
         the program must link the crate that defines it: `use that_crate as _;`",
    )
}

impl<'a> Run<'a> {
    pub(super) fn gather(&mut self, owner: Owner, table: &mut Table<'a>) {
        table.members.clear();
        table.layers = 0;
        let file = self.file_of(owner);
        match owner {
            Owner::Node(node) => self.gather_node(file, node, table),
            Owner::Material(material) => {
                let index = self.data.hierarchy.material(material).1;
                // Its references are resolved as those of the file's first instance are.
                let scope = Scope::Instance(self.files[file].first_instance);
                self.gather_from(
                    file,
                    self.files[file].document.materials[index].extras,
                    Origin::Own,
                    scope,
                    table,
                );
            }
            Owner::Scene => self.gather_from(
                file,
                self.files[file].tree.scene_extras,
                Origin::Own,
                Scope::Instance(0),
                table,
            ),
        }
        table.members.sort_by_key(|(entry, member)| (*entry, member.order()));
    }

    /// Whether [`gather`](Self::gather) has any table to look at. Many nodes are only scenery.
    pub(super) fn has_properties(&self, file: usize, node: u32) -> bool {
        let document = self.files[file].document;
        let source = document.lists.nodes.get(self.data.hierarchy.link(node).source as usize);
        let is_bare = |source: &Node| {
            source.extras.is_empty()
                && document.mesh(source).is_none_or(|mesh| mesh.extras.is_empty())
        };
        !source.is_some_and(is_bare) || self.overlays.reach(node)
    }

    fn gather_node(&mut self, file: usize, node: u32, table: &mut Table<'a>) {
        for overlay in self.overlays.on(node) {
            for &(key, value) in overlay {
                table.add(Meaning::of(key, value.renumbers_keys(), self.loader), key, value);
            }
            table.layers += 1;
        }
        let (document, scope) = (self.files[file].document, Scope::Node(node));
        if let Some(source) =
            document.lists.nodes.get(self.data.hierarchy.link(node).source as usize)
        {
            self.gather_from(file, source.extras, Origin::Own, scope, table);
            if document.mesh(source).is_some_and(|mesh| !mesh.extras.is_empty()) {
                table.add_mesh(document, &mut self.files[file].keys, source.mesh as usize, scope);
            }
        }
        for instance in self.data.held_scenes.get(&node).cloned().into_iter().flatten() {
            let file = self.data.hierarchy.instances[instance as usize].file as usize;
            self.gather_from(
                file,
                self.files[file].tree.scene_extras,
                Origin::PrefabScene,
                Scope::Instance(instance),
                table,
            );
        }
    }

    fn gather_from(
        &mut self,
        file: usize,
        extras: Span,
        origin: Origin,
        scope: Scope,
        table: &mut Table<'a>,
    ) {
        let file = &mut self.files[file];
        table.add_layer(file.document, &mut file.keys, file.document.extras(extras), origin, scope);
    }
}
