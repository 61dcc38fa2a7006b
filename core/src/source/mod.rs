//! Where bytes come from.

mod directory;
mod locate;
mod memory;
pub(crate) mod path;

use std::io::{self, Read, Seek};
use std::path::Path;
use std::sync::Arc;

pub(crate) use directory::Directory;
pub(crate) use locate::{Locator, unreadable};
pub use memory::Memory;

/// The files under an asset root. Implement it to load from an archive or an engine's asset system.
///
/// Paths are relative to the root and separated by `/`. They never hold `.` or `..`.
pub trait Source: Send + Sync + 'static {
    /// Opens a file. The loader reads only the parts that it needs.
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>>;

    /// The names of the files and folders in `folder`, which is `""` for the root.
    ///
    /// Without it, a path in the wrong letter case is not found, and no name is suggested.
    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let _ = folder;
        Err(io::ErrorKind::Unsupported.into())
    }

    /// The folder on disk that holds the files, if there is one to watch.
    fn directory(&self) -> Option<&Path> {
        None
    }
}

/// An open file of a [`Source`].
pub trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

impl<S: Source + ?Sized> Source for Arc<S> {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        (**self).open(path)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        (**self).list(folder)
    }

    fn directory(&self) -> Option<&Path> {
        (**self).directory()
    }
}
