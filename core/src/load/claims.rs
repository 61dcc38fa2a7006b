//! Sorting an owner's properties by the component that reads each, and reporting the others.
//!
//! A file has few distinct keys and many properties. So each key is looked up in the registry once,
//! with its spellings and near misses, and a property then finds its meaning by the id of its key.
//! The properties of all an owner's layers are sorted together, which leaves those of one component
//! side by side.

use std::sync::Arc;

use smallvec::SmallVec;

use super::settings::Settings;
use crate::diagnostic::{Problem, Severity, clip, code};
use crate::document::{Document, Extra, META_KEY, NodeMeta, Span};
use crate::hash::HashMap;
use crate::ids::{ComponentId, FileId, IdVec, KeyId, OwnerId};
use crate::layers::{ExtrasLayer, Layer, Layers};
use crate::registry::Claim;
use crate::schema::spelling;
use crate::tree::Tree;
use crate::value::{Finding, KeyedValue, Member, Origin, Raw, Slot};

/// A file may have any number of other tools' keys, and a few show the pattern.
const NOTES_IN_A_FILE: usize = 30;

/// Exporters put the names of a mesh's morph targets under this key.
const MORPH_NAMES_KEY: &str = "targetNames";

/// The properties of one owner.
#[derive(Default)]
pub(super) struct Claimed<'t> {
    /// The properties that a component reads, in their [order](Member::order).
    pub(super) members: SmallVec<[Member<'t>; 12]>,
    /// The problems with the other properties.
    pub(super) findings: Vec<Finding>,
    /// The number of layers so far, which ranks the next one.
    layers: u32,
}

/// What a key means to this loader.
enum Meaning {
    Claimed(Claim),
    /// It is probably a typing mistake for this key.
    NearMiss(Box<str>),
    /// The artist's manifest had a component with this key, and the registry has none.
    Unregistered,
    Unknown,
    Meta,
    /// It is on the ignore list, or it is unknown and has had its note.
    Silent,
}

/// Knows what each key means. It asks the registry once for each distinct key of a file.
pub(super) struct Claims {
    settings: Arc<Settings>,
    files: IdVec<FileId, FileKeys>,
}

struct FileKeys {
    meanings: IdVec<KeyId, Meaning>,
    /// How many unknown keys have been met.
    notes: usize,
    /// For each table that many nodes share, such as a mesh's, the members that are not silent.
    shared: HashMap<Span, Vec<Extra>>,
}

impl Claims {
    pub(super) fn new(settings: Arc<Settings>) -> Self {
        Self { settings, files: IdVec::new() }
    }

    /// Looks up the keys of the files that `tree` has gained since the last call.
    pub(super) fn add_files(&mut self, tree: &Tree) {
        for file in &tree.files.raw[self.files.len()..] {
            let meanings =
                file.document.keys.iter().map(|key| self.meaning_in(&file.document, key));
            let meanings = meanings.collect();
            self.files.push(FileKeys { meanings, notes: 0, shared: HashMap::default() });
        }
    }

    /// Whether the scene of `file` has a property that would be read or reported.
    pub(super) fn scene_has_properties(&self, tree: &Tree, file: FileId) -> bool {
        let tables = [tree.files[file].scene_extras, tree.files[file].scene_imported];
        tables
            .into_iter()
            .flat_map(|table| tree.files[file].document.extras(table))
            .any(|extra| !self.files[file].is_silent(&extra))
    }

    /// Each component whose own key is in `file`, with the number of tables that have that key.
    pub(super) fn component_counts(
        &self,
        tree: &Tree,
        file: FileId,
    ) -> impl Iterator<Item = (ComponentId, usize)> {
        let document = &tree.files[file].document;
        let counts = document.key_counts([document.all_extras()]);
        self.files[file].meanings.iter().zip(counts).filter_map(|(meaning, count)| {
            let &Meaning::Claimed(Claim { component, slot, .. }) = meaning else { return None };
            (slot == Slot::of_key(self.settings.registry.schema(component)))
                .then_some((component, count))
        })
    }

    /// Fills `claimed` with the properties that reach `owner`.
    pub(super) fn sort<'t>(
        &mut self,
        tree: &'t Tree,
        layers: &'t Layers,
        owner: OwnerId,
        claimed: &mut Claimed<'t>,
    ) {
        layers.of(tree, owner, |layer| {
            match layer {
                Layer::Extras(extras) => self.files[extras.file].add(tree, extras, claimed),
                Layer::Edit(key, value) => claimed.add(&self.meaning(key, false), key, value),
                Layer::Overrides(table) => {
                    for KeyedValue { key, value } in table {
                        let value = value.as_raw();
                        claimed.add(&self.meaning(key, value.renumbers_keys()), key, value);
                    }
                }
            }
            claimed.layers += 1;
        });
        claimed.members.sort_by_key(Member::order);
    }

    fn meaning_in(&self, document: &Document, key: &str) -> Meaning {
        match self.meaning(key, document.renumbers_keys) {
            Meaning::Unknown | Meaning::NearMiss(_)
                if !self.settings.registry.is_partial && document.lists_component(key) =>
            {
                Meaning::Unregistered
            }
            meaning => meaning,
        }
    }

    fn meaning(&self, key: &str, file_renumbers: bool) -> Meaning {
        let (stem, _) = spelling::strip_renumbering(key, file_renumbers);
        if key == META_KEY {
            Meaning::Meta
        } else if self.settings.ignored.contains(stem) {
            Meaning::Silent
        } else if let Some(claim) = self.settings.registry.claim(key, file_renumbers) {
            Meaning::Claimed(claim)
        } else if key == MORPH_NAMES_KEY {
            Meaning::Silent
        } else if let Some(claimed) = self.settings.registry.near_miss(key) {
            Meaning::NearMiss(claimed.into())
        } else {
            Meaning::Unknown
        }
    }
}

impl FileKeys {
    fn add<'t>(&mut self, tree: &'t Tree, extras: ExtrasLayer, claimed: &mut Claimed<'t>) {
        let all = tree.files[extras.file].document.extras(extras.table);
        if matches!(extras.origin, Origin::Own | Origin::Imported) {
            return self.add_members(tree, extras, all, claimed);
        }
        // Many nodes can share one mesh, so its silent keys are passed over only once.
        let mut members = self.shared.remove(&extras.table).unwrap_or_else(|| all.collect());
        self.add_members(tree, extras, members.iter().copied(), claimed);
        members.retain(|extra| !self.is_silent(extra));
        self.shared.insert(extras.table, members);
    }

    fn add_members<'t>(
        &mut self,
        tree: &'t Tree,
        extras: ExtrasLayer,
        members: impl Iterator<Item = Extra>,
        claimed: &mut Claimed<'t>,
    ) {
        let (document, place) = (&tree.files[extras.file].document, extras.place(tree));
        for extra in members {
            let mut meaning = &self.meanings[extra.key];
            if let Meaning::Unknown = meaning {
                // An unknown key gets its note once in a file, and is silent from then on.
                meaning = &Meaning::Unknown;
                self.meanings[extra.key] = Meaning::Silent;
                self.notes += 1;
                if self.notes > NOTES_IN_A_FILE {
                    continue;
                }
            }
            let (key, json) = document.key_and_json(extra);
            claimed.add(meaning, key, Raw { json, place });
        }
    }

    fn is_silent(&self, extra: &Extra) -> bool {
        matches!(self.meanings[extra.key], Meaning::Silent)
    }
}

impl<'t> Claimed<'t> {
    #[inline(always)]
    fn add(&mut self, meaning: &Meaning, key: &'t str, value: Raw<'t>) {
        let Meaning::Claimed(Claim { component, slot, renumbered }) = *meaning else {
            return self.add_unclaimed(meaning, key, value);
        };
        let mut member = Member::new(slot, self.layers, renumbered, key, value);
        member.component = Some(component);
        self.members.push(member);
    }

    #[inline(never)]
    fn add_unclaimed(&mut self, meaning: &Meaning, key: &str, value: Raw<'_>) {
        let problem = match *meaning {
            Meaning::Claimed(_) | Meaning::Silent => return,
            Meaning::Meta if serde_json::from_str::<NodeMeta<'_>>(value.json).is_ok() => return,
            Meaning::Meta => {
                let message = format!("it is reserved for the add-on; found {value}");
                Problem::error(code::WRONG_TYPE, message)
            }
            Meaning::NearMiss(ref claimed) => {
                let message = format!("no component reads it; did you mean `{claimed}`?");
                let help =
                    format!("if `{}` is another tool's key, put it on the ignore list", clip(key));
                Problem::warning(code::NEAR_MISS, message).help(help)
            }
            Meaning::Unregistered => unregistered(),
            // An override or an edit can be meant only for a component, never for another tool.
            Meaning::Unknown if value.place.origin.is_overlay() => {
                unknown_key().with_severity(Severity::Warning)
            }
            Meaning::Unknown => unknown_key(),
        };
        self.findings.push(Finding::new(problem.key(key), value));
    }
}

fn unknown_key() -> Problem {
    Problem::note(code::UNKNOWN_KEY, "no component reads it").help(
        "that is fine if it is another tool's; if it is a component's, \
         the program must link the crate that defines it: `use that_crate as _;`",
    )
}

fn unregistered() -> Problem {
    let message = "it is a component in Blender's manifest, but this program has not registered it";
    Problem::warning(code::UNKNOWN_KEY, message).help(
        "add its type with `Registry::add`, or call its crate's `register`, such as \
         `gltf_components_std::register`. `Registry::linked` needs `use that_crate as _;`, and may \
         miss a crate in a static library. To do without it, put the key on the ignore list",
    )
}
