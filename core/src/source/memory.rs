use std::collections::BTreeMap;
use std::sync::Arc;
use std::{fmt, io};

use super::{ReadSeek, Source};

/// Files held in memory, for tests and for levels built into a program.
///
/// ```
/// use gltf_components::{Loader, Memory, Registry};
///
/// let files = Memory::new().with("a.gltf", r#"{"asset": {"version": "2.0"}, "nodes": [{}]}"#);
/// let level = Loader::with_source(Registry::new(), files).load("a.gltf")?;
/// assert_eq!(level.nodes().len(), 1);
/// # Ok::<(), gltf_components::LoadError>(())
/// ```
#[derive(Clone, Default)]
pub struct Memory(BTreeMap<String, Arc<[u8]>>);

impl Memory {
    /// No files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds or replaces the file at `path`, whose folders are separated by `/`.
    #[must_use]
    pub fn with(mut self, path: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        self.0.insert(path.into(), bytes.as_ref().into());
        self
    }
}

impl Source for Memory {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        let bytes = self.0.get(path).ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(io::Cursor::new(&bytes[..])))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let inside = self.0.keys().filter_map(|path| path.strip_prefix(&prefix));
        Ok(inside.filter_map(|rest| rest.split('/').next()).map(str::to_owned).collect())
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}
