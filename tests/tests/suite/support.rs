//! Small levels, built in memory.

use gltf_components::{
    Diagnostic, Edits, Level, LoadError, Loader, Memory, NodeRef, Register, Registry, Severity,
};
use gltf_components_std::prefab::Prefab;
use serde_json::{Value, json};

/// A registry of exactly these types and `Prefab`.
macro_rules! registry {
    ($($type:ty),*) => {{
        let mut registry = gltf_components::Registry::new();
        registry.add::<gltf_components_std::prefab::Prefab>().unwrap();
        $(registry.add::<$type>().unwrap();)*
        registry
    }};
}
pub(crate) use registry;

/// A document from a list of nodes whose `children` are nodes too, not indices.
pub(crate) fn document(roots: Value) -> Value {
    fn flatten(tree: &Value, nodes: &mut Vec<Value>) -> Value {
        let place = |node: &Value| {
            let mut node = node.clone();
            if let Some(children) = node.get_mut("children") {
                *children = flatten(children, nodes);
            }
            nodes.push(node);
            nodes.len() - 1
        };
        tree.as_array().unwrap().iter().map(place).collect()
    }
    let mut nodes = Vec::new();
    let roots = flatten(&roots, &mut nodes);
    json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": roots}], "nodes": nodes})
}

pub(crate) fn loader(registry: Registry, files: &[(&str, Value)]) -> Loader {
    let add = |memory: Memory, (path, json): &(&str, Value)| memory.with(*path, json.to_string());
    Loader::with_source(registry, files.iter().fold(Memory::new(), add))
}

/// The requests that many tests make.
pub(crate) trait Requests {
    /// What loads, with the errors among its diagnostics.
    fn load_lenient(&self, path: impl AsRef<std::path::Path>) -> Level;
    /// The level with one property set.
    fn edit(
        &self,
        level: &Level,
        object: impl Into<NodeRef>,
        key: &str,
        value: impl serde::Serialize,
    ) -> Result<Level, LoadError>;
}

impl Requests for Loader {
    fn load_lenient(&self, path: impl AsRef<std::path::Path>) -> Level {
        self.load(path).unwrap_or_else(LoadError::into_partial)
    }

    fn edit(
        &self,
        level: &Level,
        object: impl Into<NodeRef>,
        key: &str,
        value: impl serde::Serialize,
    ) -> Result<Level, LoadError> {
        self.request(level).edit(&Edits::new().set(object, key, value)).load()
    }
}

/// Loads the first of `files` leniently.
pub(crate) fn load(registry: Registry, files: &[(&str, Value)]) -> Level {
    loader(registry, files).load_lenient(files[0].0)
}

/// A level of one node, `Thing`, with these extras.
pub(crate) fn load_one<T: Register>(extras: Value) -> Level {
    let mut registry = Registry::new();
    registry.add::<T>().unwrap().add::<Prefab>().unwrap();
    load(registry, &[("level.gltf", document(json!([{"name": "Thing", "extras": extras}])))])
}

/// The component that these extras give, without a warning.
#[track_caller]
pub(crate) fn read<T: Register>(extras: Value) -> T {
    quiet(&load_one::<T>(extras)).query::<T>().next().expect("a component").1.clone()
}

pub(crate) fn loud(level: &Level) -> Vec<&Diagnostic> {
    level.diagnostics().iter().filter(|found| found.severity > Severity::Note).collect()
}

#[track_caller]
pub(crate) fn quiet(level: &Level) -> &Level {
    assert_eq!(loud(level), [] as [&Diagnostic; 0]);
    level
}

/// The one warning or error of a level.
#[track_caller]
pub(crate) fn only(level: &Level) -> &Diagnostic {
    let loud = loud(level);
    assert_eq!(loud.len(), 1, "{loud:#?}");
    loud[0]
}

/// The code and key of each warning and error.
pub(crate) fn faults(level: &Level) -> Vec<(&str, &str)> {
    loud(level).iter().map(|found| (found.code, found.key.as_deref().unwrap_or_default())).collect()
}

/// A `.glb` of this JSON and this binary chunk.
pub(crate) fn glb(json: &str, binary: &[u8]) -> Vec<u8> {
    let chunk = |kind: &[u8], data: &[u8], padding: u8| {
        let length = data.len().next_multiple_of(4);
        let mut chunk = [&(length as u32).to_le_bytes(), kind, data].concat();
        chunk.resize(8 + length, padding);
        chunk
    };
    let chunks = [chunk(b"JSON", json.as_bytes(), b' '), chunk(b"BIN\0", binary, 0)].concat();
    [b"glTF", &2_u32.to_le_bytes(), &(12 + chunks.len() as u32).to_le_bytes(), &chunks[..]].concat()
}

/// The built-in components, and no test's own.
pub(crate) fn built_ins() -> Registry {
    use gltf_components_std::{physics::Physics, sound::Sound, spline::Spline};
    registry!(Physics, Sound, Spline)
}

/// Loads these bytes leniently, with the built-in components.
pub(crate) fn load_bytes(bytes: impl AsRef<[u8]>) -> Level {
    Loader::with_source(built_ins(), Memory::new().with("level", bytes)).load_lenient("level")
}

/// The same cases on every run, and no file left behind.
pub(crate) fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0x676C_5446);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
