//! Reading a manifest, and making a registry of the components that it describes.

use std::path::Path;

use gltf_components::schema::{ComponentSchema, Manifest};
use gltf_components::{Problem, Registry};

pub(crate) fn read(path: &Path) -> Result<Manifest, Problem> {
    let bytes = std::fs::read(path).map_err(|error| invalid(format!("cannot read it: {error}")))?;
    // Windows PowerShell's `>` writes UTF-16.
    let text = match bytes.strip_prefix(b"\xFF\xFE") {
        Some(rest) => {
            let units = rest.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit));
            String::from_utf16(&units.collect::<Vec<_>>()).ok()
        }
        None => String::from_utf8(bytes).ok(),
    };
    Manifest::from_json(&text.ok_or_else(|| invalid("it is not UTF-8 text"))?).map_err(invalid)
}

/// A registry of just the components in the manifest at `path`. Those that `own` has keep their
/// code, so that prefabs are expanded and colliders fitted. The others have only their schemas.
pub(crate) fn registry(path: &Path, own: Registry) -> Result<Registry, Problem> {
    let (manifest, mut registry) = (read(path)?, own.clone());
    registry.set_partial(false);
    for schema in own.schemas() {
        if !manifest.components().iter().any(|listed| is_same(listed, schema)) {
            registry.remove(&schema.key);
        }
    }
    for listed in manifest.components() {
        if !own.schemas().any(|schema| is_same(listed, schema)) {
            registry.add_schema(listed.clone()).map_err(invalid)?;
        }
    }
    Ok(registry)
}

/// Only the crates of the types are compared, since a release may move a type to another module.
fn is_same(a: &ComponentSchema, b: &ComponentSchema) -> bool {
    a.key == b.key && a.type_name.split("::").next() == b.type_name.split("::").next()
}

fn invalid(why: impl ToString) -> Problem {
    Problem::error("invalid-manifest", why.to_string())
}
