//! Making all the reads of a load see one version of each file.
//!
//! A `.glb` is read in several goes: its JSON, and later its meshes. Live replaces it many times a
//! second, and the JSON of one version must never be paired with the vertices of another. Holding
//! the file open ensures that, but on Windows Blender cannot replace a file that is open. So a file
//! is held only while it is parsed, and each later read checks that it is still the same. If it is
//! not, the load starts again, and that time holds its files to the end.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::sources::{Directory, ReadSeek, Source, settled_stamp, stamp};
use crate::cache::lock;
use crate::hash::HashMap;

/// macOS lets a program have only 256 files open by default.
const MOST_OPEN: usize = 64;

pub struct Pinned {
    directory: Arc<Directory>,
    open: Mutex<HashMap<String, Arc<File>>>,
    /// The stamp of each file that has been pinned.
    stamps: Mutex<HashMap<String, u64>>,
    was_replaced: AtomicBool,
}

impl Pinned {
    pub fn new(directory: Arc<Directory>) -> Self {
        let (open, stamps, was_replaced) = Default::default();
        Self { directory, open, stamps, was_replaced }
    }

    /// Opens the file at `path`, makes the path mean that file, and returns its version.
    pub fn pin(&self, path: &str) -> Option<u64> {
        let file = self.directory.file(path).ok()?;
        let metadata = file.metadata().ok()?;
        lock(&self.stamps).insert(path.to_owned(), stamp(&metadata));
        let mut open = lock(&self.open);
        if open.len() < MOST_OPEN {
            open.insert(path.to_owned(), Arc::new(file));
        }
        settled_stamp(&metadata)
    }

    /// Closes a file. If it is then replaced, reading it fails.
    pub fn close(&self, path: &str) {
        lock(&self.open).remove(path);
    }

    /// Closes the files, after which each path means whatever is there. Returns whether a read has
    /// failed because its file was replaced.
    pub fn release(&self) -> bool {
        lock(&self.open).clear();
        lock(&self.stamps).clear();
        self.was_replaced.load(Ordering::Relaxed)
    }
}

impl Source for Pinned {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        if let Some(file) = lock(&self.open).get(path).cloned() {
            return Ok(Box::new(PinnedReader { file, position: 0 }));
        }
        let file = self.directory.file(path);
        let now = || Some(stamp(&file.as_ref().ok()?.metadata().ok()?));
        if lock(&self.stamps).get(path).is_some_and(|&pinned| now() != Some(pinned)) {
            self.was_replaced.store(true, Ordering::Relaxed);
            return Err(io::Error::other("it was replaced during the load"));
        }
        Ok(Box::new(file?))
    }

    fn version(&self, path: &str) -> io::Result<Option<u64>> {
        self.directory.version(path)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        self.directory.list(folder)
    }

    fn directory(&self) -> Option<&Path> {
        self.directory.directory()
    }
}

/// One of several readers of a file. Each has a position of its own.
struct PinnedReader {
    file: Arc<File>,
    position: u64,
}

impl Read for PinnedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = read_at(&self.file, buffer, self.position)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for PinnedReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.file.metadata()?.len().checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// Two threads read one file, and this way neither waits for the other.
#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], position: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, buffer, position)
}

/// The readers of a file share its position here, so they take turns.
#[cfg(not(unix))]
fn read_at(mut file: &File, buffer: &mut [u8], position: u64) -> io::Result<usize> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    file.seek(SeekFrom::Start(position))?;
    file.read(buffer)
}
