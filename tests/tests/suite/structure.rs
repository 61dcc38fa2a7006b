//! The shape that docs/contributing.md gives for `core`: no file imports one that imports it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// Each module, such as `crate::load::driver`, with its source.
fn modules(folder: &Path, module: &str, found: &mut BTreeMap<String, String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = match path.file_stem().unwrap().to_str().unwrap() {
            "lib" | "mod" => module.to_owned(),
            name => format!("{module}::{name}"),
        };
        if path.is_dir() {
            modules(&path, &name, found);
        } else {
            found.insert(name, fs::read_to_string(path).unwrap());
        }
    }
}

/// The modules that the `use` lines of `module` name, directly or through a parent's list.
fn imports<'a>(module: &str, all: &'a BTreeMap<String, String>) -> Vec<&'a str> {
    let parent = module.rsplit_once("::").map_or("", |(parent, _)| parent);
    let is_import =
        |line: &&str| ["use ", "pub use ", "pub(crate) use "].iter().any(|it| line.starts_with(it));
    let paths = all[module].lines().filter(is_import).flat_map(|line| {
        let path = line.split_once("use ").unwrap().1.trim_end_matches([';', '}']);
        let path = match path.split_once("::") {
            Some(("crate", _)) => path.to_owned(),
            Some(("super", rest)) => format!("{parent}::{rest}"),
            _ => format!("{module}::{path}"),
        };
        let (prefix, list) = path.split_once('{').unwrap_or((&path, ""));
        Vec::from_iter(list.split(", ").map(|item| format!("{prefix}{item}::")))
    });
    let home = |path: String| all.keys().rfind(|it| path.starts_with(&format!("{it}::")));
    // The root only lists the public names, and `extras_component` is another crate's.
    paths.filter_map(home).map(String::as_str).filter(|&it| it != module && it != "crate").collect()
}

#[test]
fn core_has_no_import_cycle() {
    let mut all = BTreeMap::new();
    modules(Path::new("../core/src"), "crate", &mut all);
    let mut left: BTreeMap<_, _> = all.keys().map(|it| (it.as_str(), imports(it, &all))).collect();
    assert!(left["crate::load::driver"].contains(&"crate::load::builder"));

    // A module whose imports are all gone goes too. What stays is in, or above, a cycle.
    let free =
        |left: &BTreeMap<&str, Vec<&str>>, it: &[&str]| !it.iter().any(|it| left.contains_key(it));
    while let Some((&module, _)) = left.iter().find(|(_, imports)| free(&left, imports)) {
        left.remove(module);
    }
    assert!(left.is_empty(), "{left:#?}");
}
