//! The [`Source`] trait, and the two sources that come with the library.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};
use std::{fmt, fs};

use crate::diagnostic::{Problem, code, quote};
use crate::hash::hash;

/// The files under an asset root. Implement it to load from an archive or an engine's asset system.
///
/// Paths are relative to the root and separated by `/`. They never hold `.` or `..`.
pub trait Source: Send + Sync + 'static {
    /// Opens a file. The loader reads only the parts that it needs.
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>>;

    /// Fails if there is no such file. Otherwise it may give a number that changes whenever the
    /// file's bytes do, such as a checksum. A reload does not read a file whose number is the same.
    ///
    /// The loader asks this about every file that a level names, so a source for which opening is
    /// costly should implement it.
    fn version(&self, path: &str) -> io::Result<Option<u64>> {
        self.open(path).map(|_| None)
    }

    /// Reads a whole file. A source that has it in memory can implement this to spare a copy.
    fn read_all(&self, path: &str) -> io::Result<Arc<[u8]>> {
        let mut file = self.open(path)?;
        let size = usize::try_from(file.seek(io::SeekFrom::End(0))?).map_err(io::Error::other)?;
        file.rewind()?;
        let mut bytes = Arc::from_iter(std::iter::repeat_n(0, size));
        file.read_exact(Arc::make_mut(&mut bytes))?;
        Ok(bytes)
    }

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

    /// Says that a reload will not need the bytes of this file, so that it need not fetch them.
    #[doc(hidden)]
    fn wont_read_again(&self, _path: &str) {}
}

/// An open file of a [`Source`].
pub trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

impl<S: Source + ?Sized> Source for Arc<S> {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        (**self).open(path)
    }

    fn version(&self, path: &str) -> io::Result<Option<u64>> {
        (**self).version(path)
    }

    fn read_all(&self, path: &str) -> io::Result<Arc<[u8]>> {
        (**self).read_all(path)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        (**self).list(folder)
    }

    fn directory(&self) -> Option<&Path> {
        (**self).directory()
    }

    fn wont_read_again(&self, path: &str) {
        (**self).wont_read_again(path);
    }
}

/// Files held in memory, for tests and for levels built into a program. Give it to
/// `Loader::with_source`.
///
/// ```
/// # use gltf_components_file::{Memory, Source};
/// let files = Memory::new().with("a.gltf", r#"{"asset": {"version": "2.0"}, "nodes": [{}]}"#);
/// assert_eq!(files.list("")?, ["a.gltf"]);
/// # Ok::<(), std::io::Error>(())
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

    pub(crate) fn of_one(path: &str, bytes: Arc<[u8]>) -> Self {
        Self([(path.to_owned(), bytes)].into())
    }
}

impl Source for Memory {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        let bytes = self.0.get(path).ok_or(io::ErrorKind::NotFound)?;
        Ok(Box::new(io::Cursor::new(&bytes[..])))
    }

    fn read_all(&self, path: &str) -> io::Result<Arc<[u8]>> {
        Ok(self.0.get(path).ok_or(io::ErrorKind::NotFound)?.clone())
    }

    /// The files of a loader's `Memory` never change.
    fn version(&self, path: &str) -> io::Result<Option<u64>> {
        Ok(Some(hash(self.0.get(path).ok_or(io::ErrorKind::NotFound)?.as_ptr())))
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

/// A folder on disk, which symbolic links cannot lead out of.
pub struct Directory(PathBuf);

#[derive(Debug)]
struct LeavesRoot;

impl fmt::Display for LeavesRoot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("leaves the asset root through a symbolic link")
    }
}

impl std::error::Error for LeavesRoot {}

impl Directory {
    pub fn new(root: &Path) -> Self {
        Self(if root.as_os_str().is_empty() { ".".into() } else { root.into() })
    }

    pub(super) fn file(&self, path: &str) -> io::Result<fs::File> {
        let real = self.inside(path)?;
        // Opening a named pipe would wait for ever.
        if !real.is_file() {
            return Err(io::Error::other("it is a folder or a device, not a file"));
        }
        fs::File::open(real)
    }

    fn inside(&self, path: &str) -> io::Result<PathBuf> {
        let root = self.0.canonicalize().map_err(|error| {
            // The path is given in full, because the usual cause is a program started from another folder.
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

/// A hash that changes when a file is written or replaced, unless its clock has not ticked since.
pub(super) fn stamp(file: &fs::Metadata) -> u64 {
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (file.dev(), file.ino(), file.ctime(), file.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = file.created().ok();
    hash((identity, file.len(), file.modified().ok()))
}

/// A hash that changes when the file at `path` is written or replaced. `None` if there is no file.
pub fn stamp_of(path: &Path) -> Option<u64> {
    path.metadata().ok().as_ref().map(stamp)
}

/// The [`stamp`] of a file, unless it was written so lately that another write could get the same.
pub(super) fn settled_stamp(file: &fs::Metadata) -> Option<u64> {
    let modified = file.modified().ok()?;
    // FAT counts time in steps of two seconds. Systems that count fractions tick far more often.
    let is_coarse = modified.duration_since(UNIX_EPOCH).ok()?.subsec_nanos() == 0;
    let tick = Duration::from_millis(if is_coarse { 2_000 } else { 50 });
    (modified.elapsed().ok()? > tick).then(|| stamp(file))
}

impl Source for Directory {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        Ok(Box::new(self.file(path)?))
    }

    fn version(&self, path: &str) -> io::Result<Option<u64>> {
        Ok(settled_stamp(&self.file(path)?.metadata()?))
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

/// The problem for an error from opening or reading the file at `path`.
pub fn unreadable(path: &str, error: &io::Error) -> Problem {
    let path = quote(path);
    if error.kind() == io::ErrorKind::NotFound {
        Problem::error(code::MISSING_FILE, format!("there is no file {path} under the asset root"))
    } else if error.get_ref().is_some_and(|cause| cause.is::<LeavesRoot>()) {
        Problem::error(code::FORBIDDEN_PATH, format!("{path} {error}"))
    } else {
        Problem::error(code::UNREADABLE_FILE, format!("cannot read {path}: {error}"))
    }
}
