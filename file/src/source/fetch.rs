//! Files that arrive asynchronously.
//!
//! The loader itself never waits. It is run on the files that have arrived, and the ones that it
//! asked for in vain are then fetched for the next run.

use std::collections::BTreeMap;
use std::io::{self, Cursor};
use std::sync::{Arc, Mutex};

use super::path::folded;
use super::sources::{ReadSeek, Source};
use crate::cache::lock;
use crate::hash::{HashMap, HashSet, hash};

/// The files under an asset root, for `Request::load_async`.
///
/// Paths are relative to the root and separated by `/`. An error of the kind `NotFound` means that
/// there is no such file.
pub trait AsyncSource {
    /// Reads a whole file.
    fn read(&mut self, path: &str) -> impl Future<Output = io::Result<Arc<[u8]>>>;

    /// Succeeds if the file is there. The loader asks this about files that it need not read, such
    /// as the one that an `AssetPath` names.
    fn exists(&mut self, path: &str) -> impl Future<Output = io::Result<()>> {
        async { self.read(path).await.map(drop) }
    }

    /// The names of the files and folders in `folder`, which is `""` for the root. The loader asks
    /// only when a file is not found, and then finds one whose path differs in letter case.
    fn list(&mut self, folder: &str) -> impl Future<Output = io::Result<Vec<String>>> {
        let _ = folder;
        std::future::ready(Err(io::ErrorKind::Unsupported.into()))
    }
}

/// How much of a file the loader needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Existence,
    Bytes,
}

enum FetchResult {
    Exists,
    /// The bytes, and their hash.
    Bytes(Arc<[u8]>, u64),
    Failed(io::Error),
}

/// The files that have arrived, as a [`Source`].
#[derive(Default)]
pub struct Fetched(Mutex<Files>);

#[derive(Default)]
struct Files {
    answers: HashMap<String, FetchResult>,
    /// What was asked for and has not arrived.
    wanted: BTreeMap<String, Need>,
    /// The files whose bytes a reload will take from the level before it.
    settled: HashSet<String>,
    /// The folders on the way to each file that was asked for in another letter case.
    listings: HashMap<String, Vec<String>>,
}

impl Fetched {
    pub async fn fetch(&self, source: &mut impl AsyncSource, path: String, need: Need) {
        let answer = match need {
            Need::Existence => source.exists(&path).await.map(|()| FetchResult::Exists),
            Need::Bytes => {
                source.read(&path).await.map(|it| FetchResult::Bytes(it.clone(), hash(it)))
            }
        };
        if answer.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
            && let Some(listings) = list_way_to(source, &path).await
        {
            lock(&self.0).listings.extend(listings);
        }
        lock(&self.0).answers.insert(path, answer.unwrap_or_else(FetchResult::Failed));
    }

    pub fn take_wanted(&self) -> BTreeMap<String, Need> {
        std::mem::take(&mut lock(&self.0).wanted)
    }

    pub fn has_bytes(&self, path: &str) -> bool {
        matches!(lock(&self.0).answers.get(path), Some(FetchResult::Bytes(..)))
    }

    /// How much of `path` has been fetched, which is what another load will probably need too.
    pub fn need(&self, path: &str) -> Need {
        let files = lock(&self.0);
        let has_bytes = matches!(files.answers.get(path), Some(FetchResult::Bytes(..)));
        if has_bytes && !files.settled.contains(path) { Need::Bytes } else { Need::Existence }
    }

    /// The bytes of a file and their hash. If less than `need` has arrived, the file is wanted.
    fn get(&self, path: &str, need: Need) -> io::Result<Option<(Arc<[u8]>, u64)>> {
        let Files { answers, wanted, .. } = &mut *lock(&self.0);
        match answers.get(path) {
            Some(FetchResult::Bytes(bytes, hash)) => return Ok(Some((bytes.clone(), *hash))),
            Some(FetchResult::Failed(error)) => {
                return Err(io::Error::new(error.kind(), error.to_string()));
            }
            Some(FetchResult::Exists) if need == Need::Existence => {}
            _ => {
                let most = wanted.entry(path.to_owned()).or_insert(need);
                *most = need.max(*most);
            }
        }
        Ok(None)
    }
}

/// Lists each folder on the way to a file, if it is there in some letter case.
async fn list_way_to(
    source: &mut impl AsyncSource,
    path: &str,
) -> Option<Vec<(String, Vec<String>)>> {
    let (mut folder, mut listings) = (String::new(), Vec::new());
    for part in path.split('/').map(folded) {
        let names = source.list(&folder).await.ok()?;
        let name = names.iter().find(|name| folded(name) == part)?;
        let next = if folder.is_empty() { name.clone() } else { format!("{folder}/{name}") };
        listings.push((std::mem::replace(&mut folder, next), names));
    }
    Some(listings)
}

impl Source for Fetched {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        Ok(Box::new(Cursor::new(self.read_all(path)?)))
    }

    fn read_all(&self, path: &str) -> io::Result<Arc<[u8]>> {
        let not_fetched = || io::Error::other("it has not been fetched");
        Ok(self.get(path, Need::Bytes)?.ok_or_else(not_fetched)?.0)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        Ok(lock(&self.0).listings.get(folder).ok_or(io::ErrorKind::Unsupported)?.clone())
    }

    fn wont_read_again(&self, path: &str) {
        lock(&self.0).settled.insert(path.to_owned());
    }

    /// An unknown file counts as there, so that the same run finds out whether it is opened too.
    fn version(&self, path: &str) -> io::Result<Option<u64>> {
        Ok(self.get(path, Need::Existence)?.map(|(_, hash)| hash))
    }
}
