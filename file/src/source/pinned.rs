//! Holding the files of a load open, so that all its reads see one version of each.
//!
//! A `.glb` is read in several goes: its JSON, and later its meshes. Live replaces it many times a
//! second, and the JSON of one version must never be paired with the vertices of another.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::sources::{Directory, ReadSeek, Source, settled_stamp};
use crate::cache::lock;
use crate::hash::HashMap;

/// macOS lets a program have only 256 files open by default.
const MOST_OPEN: usize = 64;

pub struct Pinned {
    directory: Arc<Directory>,
    files: Mutex<HashMap<String, Arc<File>>>,
}

impl Pinned {
    pub fn new(directory: Arc<Directory>) -> Self {
        Self { directory, files: Mutex::default() }
    }

    /// Makes `path` mean the file that is there now, and returns that file's version.
    pub fn pin(&self, path: &str) -> Option<u64> {
        let file = self.directory.file(path).ok()?;
        let version = settled_stamp(&file.metadata().ok()?);
        let mut files = lock(&self.files);
        if files.len() < MOST_OPEN {
            files.insert(path.to_owned(), Arc::new(file));
        }
        version
    }

    /// Closes the files. Each path then means whatever is there.
    pub fn release(&self) {
        lock(&self.files).clear();
    }
}

impl Source for Pinned {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        let pinned = lock(&self.files).get(path).cloned();
        match pinned {
            Some(file) => Ok(Box::new(Reader { file, position: 0 })),
            None => self.directory.open(path),
        }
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
struct Reader {
    file: Arc<File>,
    position: u64,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = read_at(&self.file, buffer, self.position)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Reader {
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
