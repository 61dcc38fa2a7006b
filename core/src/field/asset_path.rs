use std::fmt;

use serde::{Deserialize, Serialize};

/// A file under the asset root. In Blender it gets a file picker.
///
/// A level spells it relative to itself. Once loaded it is relative to the asset root, with `/`
/// between folders and the letter case that the file really has. A missing file is a warning,
/// unless the component instantiates it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct AssetPath(String);

impl AssetPath {
    /// The path from the asset root.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// From a path relative to the asset root.
impl From<&str> for AssetPath {
    fn from(path: &str) -> Self {
        Self(path.to_owned())
    }
}

impl AsRef<std::path::Path> for AssetPath {
    fn as_ref(&self) -> &std::path::Path {
        self.0.as_ref()
    }
}

impl fmt::Display for AssetPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
