//! The manifest: the schemas of a registry as a file.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::component::ComponentSchema;

const FORMAT: &str = "gltf-components-manifest";
const VERSION: u64 = 1;

/// The schemas of a registry, as the versioned JSON that the Blender add-on builds its panels from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    format: String,
    version: u64,
    components: Vec<ComponentSchema>,
}

impl Manifest {
    pub(crate) fn new(components: Vec<ComponentSchema>) -> Self {
        Self { format: FORMAT.to_owned(), version: VERSION, components }
    }

    /// Reads a manifest that this or an earlier release wrote.
    pub fn from_json(json: &str) -> Result<Self, ManifestError> {
        #[derive(Deserialize)]
        struct Header {
            format: String,
            version: u64,
        }

        let json = json.trim_start_matches('\u{feff}');
        let malformed = |error| ManifestError(format!("not a manifest of components: {error}"));
        match serde_json::from_str(json).map_err(malformed)? {
            Header { format, .. } if format != FORMAT => Err(ManifestError(format!(
                "not a manifest of components: its format is {format:?}"
            ))),
            Header { version, .. } if version > VERSION => Err(ManifestError(format!(
                "the manifest is in format version {version}; this release reads {VERSION}: \
                 update gltf-components"
            ))),
            Header { .. } => serde_json::from_str(json).map_err(malformed),
        }
    }

    /// The components, sorted by key.
    pub fn components(&self) -> &[ComponentSchema] {
        &self.components
    }
}

/// Two manifests are equal if their JSON is, but for the last bits of a number.
impl PartialEq for Manifest {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|it| serde_json::to_value(it).unwrap_or_default());
        is_same(&ours, &theirs, is_near)
    }
}

/// Whether two values are equal, if numbers that are not whole need only be `near`.
pub(crate) fn is_same(a: &Value, b: &Value, near: fn(f64, f64) -> bool) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b, near))
        }
        (Value::Object(a), Value::Object(b)) => {
            let is_kept = |(key, a)| b.get(key).is_some_and(|b| is_same(a, b, near));
            a.len() == b.len() && a.iter().all(is_kept)
        }
        _ if a.is_f64() || b.is_f64() => {
            a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| near(a, b))
        }
        _ => a == b,
    }
}

/// serde_json may read a number back with its last bits changed.
pub(super) fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 4.0 * f64::EPSILON * a.abs().max(b.abs())
}

/// Why a [`Manifest`] could not be read.
#[derive(Clone, PartialEq, Eq)]
pub struct ManifestError(String);

impl fmt::Display for ManifestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

crate::diagnostic::readable_error!(ManifestError);
