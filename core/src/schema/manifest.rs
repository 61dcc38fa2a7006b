use std::fmt;

use serde::{Deserialize, Serialize};

use super::types::ComponentSchema;

const FORMAT: &str = "gltf-components-manifest";
const VERSION: u64 = 1;

/// The schemas of a registry, as the versioned JSON that the Blender add-on builds its panels from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

/// Why a [`Manifest`] could not be read.
#[derive(Clone, PartialEq, Eq)]
pub struct ManifestError(String);

impl fmt::Display for ManifestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

crate::diagnostic::readable_error!(ManifestError);
