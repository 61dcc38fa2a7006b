//! Recognising the data of other tools that this program does not read.

use std::collections::BTreeSet;

use gltf_components::raw::{Origin, RawProperty};
use gltf_components::{Diagnostic, Level, Material, Node, Problem, Registry};

const NOT_LINKED: &str = "gltf-components-interop reads it: add that crate to the game, and write \
    `use gltf_components_interop as _;`";
const NOT_SUPPORTED: &str = "no importer reads it: set the components with the gltf-components add-on, or write an importer";

/// The starts of the names of extensions that hold components, and what to do about each.
const EXTENSIONS: &[(&str, &str)] = &[
    ("KHR_physics_rigid_bodies", NOT_LINKED),
    ("KHR_audio_emitter", NOT_LINKED),
    ("BEVY_skein", NOT_LINKED),
    ("KHR_audio_graph", NOT_SUPPORTED),
    ("KHR_interactivity", NOT_SUPPORTED),
    ("KHR_rigid_bodies", NOT_SUPPORTED),
    ("MOZ_hubs_components", NOT_SUPPORTED),
    ("MSFT_audio_emitter", NOT_SUPPORTED),
    ("MSFT_rigid_bodies", NOT_SUPPORTED),
    ("OMI_", NOT_SUPPORTED),
];

/// Keys that are left in a file only if their importer is not linked, each with its format.
const KEYS: &[(&str, &str)] = &[
    ("skein", "Skein"),
    ("bevy_components", "Blenvy"),
    ("BlueprintAssets", "Blenvy"),
    ("BlueprintInfo", "Blenvy"),
    ("BlueprintName", "Blenvy"),
];

/// What Godot's importer makes a collider, a body or a navigation mesh of, after a `-` in a name.
const GODOT_SUFFIXES: &[&str] =
    &["col", "convcol", "colonly", "convcolonly", "rigid", "navmesh", "vehicle", "wheel"];

/// The codes with which importers say that they met data of theirs.
const IMPORT_CODES: &[&str] = &["not-imported", "invalid-import", "unknown-type"];

pub(crate) fn all_properties(level: &Level) -> impl Iterator<Item = RawProperty<'_>> {
    let on_nodes = level.nodes().flat_map(Node::properties);
    let on_materials = level.materials().flat_map(Material::properties);
    level.scene().properties().chain(on_materials).chain(on_nodes)
}

/// One warning for each format in each file of the level that was not read.
pub(crate) fn warnings(level: &Level, registry: &Registry) -> Vec<Diagnostic> {
    let mut unread = BTreeSet::new();
    for (file, name) in level.extensions().filter(|(_, name)| !registry.reads_extension(name)) {
        let known = EXTENSIONS.iter().find(|(start, _)| name.starts_with(start));
        unread.extend(known.map(|&(_, help)| (file, name, help)));
    }
    // A key on the ignore list has no note.
    for note in level.diagnostics().iter().filter(|it| it.code == "unknown-key") {
        let known = KEYS.iter().find(|(key, _)| note.key.as_deref() == Some(key));
        unread.extend(known.map(|&(_, format)| (&*note.file, format, NOT_LINKED)));
    }
    // A name is weak evidence, so it counts only in a level that has no components.
    if level.nodes().all(|node| node.components().next().is_none()) {
        let named = level.nodes().filter(|node| node.name().is_some_and(has_godot_suffix));
        unread.extend(named.map(|node| (node.file(), "Godot's name suffixes", NOT_SUPPORTED)));
    }
    let warn = |(file, format, help): (&str, &str, &str)| {
        let message = format!("the file uses {format}, which this program does not read");
        Diagnostic::new(file, Problem::warning("unread-format", message).help(help))
    };
    unread.into_iter().map(warn).collect()
}

/// Whether the level holds another tool's components, read or not.
pub(crate) fn is_from_other_tool(level: &Level, registry: &Registry) -> bool {
    all_properties(level).any(|property| property.origin == Origin::Imported)
        || level.diagnostics().iter().any(|it| IMPORT_CODES.contains(&it.code))
        || !warnings(level, registry).is_empty()
}

fn has_godot_suffix(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    stem.rsplit_once('-').is_some_and(|(_, end)| GODOT_SUFFIXES.contains(&&*end.to_lowercase()))
}
