//! The shape that docs/contributing.md gives for every crate: no file imports one that imports it.
//!
//! A name that comes from another folder's list counts as importing all of that list, so folders
//! cannot form a cycle either. One from the list of the file's own folder, or of its crate, counts
//! as importing the file that the list took it from. A constant or a type alias in a `mod.rs` or a
//! `lib.rs` is not code, so the files below it may use that freely.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// One name that a `use` brings in.
struct Import {
    /// Such as `crate::load::driver::load`.
    path: String,
    /// Whether the module lists it for others, with a `pub use`.
    is_listed: bool,
}

#[derive(Default)]
struct Module {
    imports: Vec<Import>,
    source: String,
}

/// The modules of a crate, by path.
struct Crate(BTreeMap<String, Module>);

impl Crate {
    fn read(sources: &Path) -> Self {
        let mut found = Self(BTreeMap::new());
        found.add_folder(sources, "crate");
        found
    }

    fn add_folder(&mut self, folder: &Path, module: &str) {
        for path in entries(folder) {
            let name = match path.file_stem().unwrap().to_str().unwrap() {
                "lib" | "main" | "mod" => module.to_owned(),
                name => format!("{module}::{name}"),
            };
            if path.is_dir() {
                self.add_folder(&path, &name);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                self.add(&name, &fs::read_to_string(path).unwrap());
            }
        }
    }

    fn add(&mut self, module: &str, source: &str) {
        let Module { imports, source: kept } = self.0.entry(module.to_owned()).or_default();
        kept.push_str(source);
        for start in ["\nuse ", "\npub use ", "\npub(crate) use ", "\npub(super) use "] {
            for statement in source.split(start).skip(1) {
                let paths = expand(statement.split_once(';').unwrap().0).into_iter();
                let is_listed = start.contains("pub");
                imports
                    .extend(paths.map(|path| Import { path: absolute(module, &path), is_listed }));
            }
        }
    }

    /// What `importer` depends on by importing `path`: a module, or with `::*` a module's list.
    fn target(&self, importer: &str, path: &str) -> Option<String> {
        let is_in =
            |inner: &str, outer: &str| format!("{inner}::").starts_with(&format!("{outer}::"));
        let home = self.0.keys().rfind(|module| is_in(path, module))?;
        if !is_in(importer, home) {
            return Some(format!("{home}::*"));
        }
        let name = path[home.len()..].split("::").nth(1)?;
        let is_source = |it: &&Import| it.path != path && it.path.ends_with(&format!("::{name}"));
        let Module { imports, source } = &self.0[home];
        let is_plain =
            ["const", "type"].iter().any(|kind| source.contains(&format!("{kind} {name}")));
        match imports.iter().find(is_source) {
            _ if importer == home || is_plain => None,
            Some(source) => self.target(home, &source.path),
            None => Some(home.clone()),
        }
    }

    /// The modules that are in a cycle, each with what it imports of the others.
    fn cycles(&self) -> BTreeMap<String, BTreeSet<String>> {
        let mut left = BTreeMap::new();
        for (module, Module { imports, .. }) in &self.0 {
            let targets = |is_listed| {
                let chosen = imports.iter().filter(move |import| import.is_listed == is_listed);
                chosen.filter_map(|import| self.target(module, &import.path))
            };
            left.insert(module.clone(), BTreeSet::from_iter(targets(false)));
            left.insert(format!("{module}::*"), targets(true).chain([module.clone()]).collect());
        }
        // A module goes if it imports none that is left, or if none that is left imports it.
        loop {
            let before = left.clone();
            left.values_mut().for_each(|imports| imports.retain(|it| before.contains_key(it)));
            let imported = BTreeSet::from_iter(left.values().flatten().cloned());
            left.retain(|module, imports| !imports.is_empty() && imported.contains(module));
            if left == before {
                return left;
            }
        }
    }
}

/// Turns `a::{b, c::{self, d as e}}` into `a::b`, `a::c` and `a::c::d`.
fn expand(tree: &str) -> Vec<String> {
    let (mut prefixes, mut paths) = (Vec::new(), Vec::new());
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let name = piece.trim_end_matches(['{', '}', ',']).split_whitespace().next();
        if piece.ends_with('{') {
            prefixes.push(name.unwrap_or_default());
            continue;
        }
        paths.extend(name.map(|name| (prefixes.concat() + name).replace("::self", "")));
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

fn absolute(module: &str, path: &str) -> String {
    match path.split_once("::") {
        Some(("crate", _)) => path.to_owned(),
        Some(("self", rest)) => absolute(module, rest),
        Some(("super", rest)) => absolute(module.rsplit_once("::").unwrap().0, rest),
        _ => format!("{module}::{path}"),
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn no_crate_has_an_import_cycle() {
    let manifest = fs::read_to_string("../Cargo.toml").unwrap();
    let (members, _) = manifest.split_once("members = [").unwrap().1.split_once(']').unwrap();
    let sources = members.split('"').skip(1).step_by(2).map(|member| format!("../{member}/src"));
    let sources = Vec::from_iter(sources.filter(|folder| Path::new(folder).exists()));
    assert!(sources.contains(&"../adapters/bevy/src".to_owned()));

    let cycles = sources.iter().map(|folder| (folder, Crate::read(folder.as_ref()).cycles()));
    let cycles = BTreeMap::from_iter(cycles.filter(|(_, cycles)| !cycles.is_empty()));
    assert!(cycles.is_empty(), "{cycles:#?}");
}

#[test]
fn a_cycle_is_found_through_the_root_and_through_a_folder() {
    let has_cycle = |last: &str| {
        let mut example = Crate(BTreeMap::new());
        example.add("crate", "\npub use a::{A, other as B};");
        example.add("crate::a", "\nuse crate::folder::{\n    C,\n};");
        example.add("crate::folder", "\npub use c::C;\npub use d::D;");
        example.add("crate::folder::c", "\nuse super::D;");
        example.add("crate::folder::d", last);
        !example.cycles().is_empty()
    };
    assert!(!has_cycle("\nuse std::fmt::{self, Debug};"));
    assert!(has_cycle("\nuse crate::A;") && has_cycle("\nuse super::super::a::{self};"));
    assert!(has_cycle("\nuse super::C;"));
}
