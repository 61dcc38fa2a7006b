use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use super::{ReadSeek, Source};

/// A folder on disk, which symbolic links cannot lead out of.
pub(crate) struct Directory(PathBuf);

#[derive(Debug)]
pub(super) struct LeavesRoot;

impl fmt::Display for LeavesRoot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("leaves the asset root through a symbolic link")
    }
}

impl std::error::Error for LeavesRoot {}

impl Directory {
    pub(crate) fn new(root: &Path) -> Self {
        Self(if root.as_os_str().is_empty() { ".".into() } else { root.into() })
    }

    fn inside(&self, path: &str) -> io::Result<PathBuf> {
        let root = self.0.canonicalize().map_err(|error| {
            // In full, because the usual cause is a program started from another folder.
            let root = std::path::absolute(&self.0).unwrap_or_else(|_| self.0.clone());
            io::Error::other(format!("the asset root {}: {error}", root.display()))
        })?;
        let named = root.join(path);
        let leaves = |real: &PathBuf| !real.starts_with(&root);
        // A folder outside the root is refused, whether or not the file is in it.
        let folder = || named.ancestors().find_map(|folder| folder.canonicalize().ok());
        match named.canonicalize() {
            Ok(real) if !leaves(&real) => Ok(real),
            Err(error) if !folder().as_ref().is_some_and(leaves) => Err(error),
            _ => Err(io::Error::other(LeavesRoot)),
        }
    }
}

impl Source for Directory {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        let real = self.inside(path)?;
        // Opening a named pipe would wait for ever.
        if !real.is_file() {
            return Err(io::Error::other("it is a folder or a device, not a file"));
        }
        Ok(Box::new(fs::File::open(real)?))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        fs::read_dir(self.inside(folder)?)?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect()
    }

    fn directory(&self) -> Option<&Path> {
        Some(&self.0)
    }
}
