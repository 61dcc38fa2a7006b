use std::fs;
use std::path::{Path, PathBuf};

use gltf_components::Registry;
use serde_json::{Value, json};

pub(crate) fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub(crate) fn data(path: &str) -> String {
    text_of(repository().join("tests/data").join(path))
}

pub(crate) fn read_json(path: &str) -> Value {
    serde_json::from_slice(&fs::read(data(path)).unwrap()).unwrap()
}

fn text_of(path: PathBuf) -> String {
    path.into_os_string().into_string().unwrap()
}

#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) status: u8,
    pub(crate) out: String,
    pub(crate) err: String,
}

impl Outcome {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    /// Each diagnostic of the JSON, as `error[code]`.
    pub(crate) fn found(&self) -> Vec<String> {
        let name =
            |found: &Value| format!("{}[{}]", text(&found["severity"]), text(&found["code"]));
        list(&self.json()["diagnostics"]).iter().map(name).collect()
    }

    #[track_caller]
    pub(crate) fn says(&self, words: &str) -> &Self {
        assert!(self.out.contains(words), "no {words:?} in:\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub(crate) fn exits(&self, status: u8) -> &Self {
        assert_eq!(self.status, status, "{}{}", self.out, self.err);
        self
    }
}

pub(crate) fn run(arguments: &[&str]) -> Outcome {
    run_with(Registry::linked().unwrap(), arguments)
}

pub(crate) fn run_with(registry: Registry, arguments: &[&str]) -> Outcome {
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let status = gltf_components_cli::run(registry, arguments, &mut out, &mut err);
    Outcome { status, out: String::from_utf8(out).unwrap(), err: String::from_utf8(err).unwrap() }
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(crate) fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// A temporary asset root.
pub(crate) struct Assets(tempfile::TempDir);

impl Assets {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> String {
        text_of(self.0.path().join(name))
    }

    pub(crate) fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// A file of these nodes. It has no scene, so they all load.
    pub(crate) fn level(&self, name: &str, nodes: Value) -> String {
        self.file(name, json!({"asset": {"version": "2.0"}, "nodes": nodes}).to_string())
    }

    /// A file of one node, `Thing`.
    pub(crate) fn thing(&self, name: &str, extras: Value) -> String {
        self.level(name, json!([{"name": "Thing", "extras": extras}]))
    }
}

pub(crate) fn horn() -> Value {
    json!({"sound": true, "sound_event": "horn"})
}
