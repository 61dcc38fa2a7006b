//! Whether a test has linked the components that it means to test.
//!
//! A test in `tests/` that never names its own crate does not link it. The registry then has only
//! the dependencies' components, and those pass. Only the crate's source shows what is missing.

use std::fs;
use std::path::Path;

use super::failures::{Outcome, ensure};
use crate::registry::Registry;

pub(super) fn is_linked(registry: &Registry) -> Outcome {
    ensure!(
        !registry.entries.is_empty(),
        "it is empty; a test must name the crate that has the components: `use that_crate as _;`"
    );
    // Cargo sets this for the tests that it runs.
    let package = std::env::var_os("CARGO_MANIFEST_DIR").filter(|_| registry.is_linked);
    let declared =
        package.map_or(Vec::new(), |folder| declared_keys(&Path::new(&folder).join("src")));
    ensure!(
        declared.is_empty() || registry.schemas().any(|schema| declared.contains(&schema.key)),
        "it has none of this package's components, such as `{}`; the test must name their crate: \
         `use that_crate as _;`",
        declared[0]
    );
    Ok(())
}

/// The keys of the components that register themselves, in the Rust files below `folder`.
fn declared_keys(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut keys = Vec::new();
    for (path, kind) in entries.filter_map(|entry| Some((entry.path(), entry.file_type().ok()?))) {
        if kind.is_dir() {
            keys.extend(declared_keys(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            keys.extend(keys_in(&fs::read_to_string(path).unwrap_or_default()));
        }
    }
    keys.sort_unstable();
    keys
}

/// The key in each attribute such as `#[extras_component(key = "door")]` that lacks `manual`. An
/// indented one is passed over, since it may be in a module of tests.
fn keys_in(source: &str) -> impl Iterator<Item = String> {
    source.split("\n#[").skip(1).filter_map(|rest| {
        let is_ours = |(name, _): &(&str, _)| name.ends_with("_component") && !name.contains(']');
        let (arguments, _) = rest.split_once('(').filter(is_ours)?.1.split_once(")]")?;
        let (key, _) = arguments.split_once("key = \"")?.1.split_once('"')?;
        arguments.split(',').all(|argument| argument.trim() != "manual").then(|| key.to_owned())
    })
}
