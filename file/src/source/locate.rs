//! Finding the file that a path means.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

use super::path::{composed, folded};
use super::sources::{Source, settled_stamp, stamp_of, unreadable};
use crate::cache::lock;
use crate::diagnostic::{Problem, Suggestions, code, quote};
use crate::hash::{HashMap, HashSet};

/// A file that exists.
#[derive(Clone)]
pub struct Located {
    pub path: Arc<str>,
    /// What [`Source::version`] gave.
    pub version: Option<u64>,
    /// A warning, if the path was asked for in another letter case.
    pub warning: Option<Problem>,
}

/// The paths that a level depends on, found or not. Each that is on disk has its stamp from before
/// it was read.
pub type Dependencies = BTreeMap<String, Option<u64>>;

/// Finds files by listing their folders, so that letter case counts alike on every system.
pub struct Locator {
    source: Arc<dyn Source>,
    shared: Listings,
    folders: HashMap<String, Option<Arc<Listing>>>,
    /// The folders that this load has listed again, because a name was not in them.
    relisted: HashSet<String>,
    answers: HashMap<String, Result<Located, Problem>>,
    suggestions: Suggestions,
    pub dependencies: Dependencies,
}

/// The names in a folder, by their [`folded`] form.
type Listing = HashMap<String, Vec<String>>;

/// The listings that the loads of one loader share, each with the stamp that its folder had. Without
/// them, loading every level of a large folder would be quadratic.
#[derive(Clone, Default)]
pub struct Listings(Arc<Mutex<HashMap<String, StampedListing>>>);

type StampedListing = (u64, Arc<Listing>);

impl Listings {
    fn get(&self, source: &dyn Source, folder: &str) -> Option<Arc<Listing>> {
        let on_disk = source.directory().and_then(|root| root.join(folder).metadata().ok());
        let Some(stamp) = on_disk.as_ref().and_then(settled_stamp) else {
            return list(source, folder);
        };
        let mut known = lock(&self.0);
        if known.get(folder).is_none_or(|(then, _)| *then != stamp) {
            known.insert(folder.to_owned(), (stamp, list(source, folder)?));
        }
        Some(known[folder].1.clone())
    }

    /// Drops the listing of a folder, and returns whether there was one.
    fn forget(&self, folder: &str) -> bool {
        lock(&self.0).remove(folder).is_some()
    }
}

impl Locator {
    pub fn new(source: Arc<dyn Source>, shared: Listings) -> Self {
        let (folders, answers) = (HashMap::default(), HashMap::default());
        Self {
            source,
            shared,
            folders,
            relisted: HashSet::default(),
            answers,
            suggestions: Suggestions::default(),
            dependencies: Dependencies::new(),
        }
    }

    pub fn locate(&mut self, path: &str) -> Result<Located, Problem> {
        if let Some(answer) = self.answers.get(path) {
            return answer.clone();
        }
        let answer = self.search(path);
        self.answers.insert(path.to_owned(), answer.clone());
        answer
    }

    /// Finds a file, and records that the level depends on it.
    pub fn depend_on(&mut self, path: &str) -> Result<Located, Problem> {
        if self.dependencies.contains_key(path) {
            return self.locate(path);
        }
        // The stamp comes first, so that a watcher takes any later write for a change.
        let stamp = self.stamp(path);
        let located = self.locate(path);
        let real = located.as_ref().map_or(path, |file| &file.path);
        let stamp = if real == path { stamp } else { self.stamp(real) };
        self.dependencies.entry(real.to_owned()).or_insert(stamp);
        located
    }

    /// What [`stamp_of`] gives for `path` now, if the source is a folder.
    fn stamp(&self, path: &str) -> Option<u64> {
        stamp_of(&self.source.directory()?.join(path))
    }

    fn search(&mut self, path: &str) -> Result<Located, Problem> {
        let (found, exists) = self.closest(path);
        if !exists {
            let suggestion =
                (found != path && self.source.version(&found).is_ok()).then_some(&*found);
            return Err(unreadable(path, &io::ErrorKind::NotFound.into()).suggest(suggestion));
        }
        let version = self.source.version(&found).map_err(|error| unreadable(path, &error))?;
        let warning = (composed(&found) != composed(path)).then(|| {
            let message = format!("{} differs in letter case from {}", quote(path), quote(&found));
            Problem::warning(code::LETTER_CASE, message)
                .help("the file was used, but other tools may not find it: correct the path")
        });
        Ok(Located { path: found.into(), version, warning })
    }

    /// The names in `folder`, in which `name` is being looked for.
    fn listing(&mut self, folder: &str, name: &str) -> Option<Arc<Listing>> {
        let shared = || self.shared.get(&*self.source, folder);
        let listing = self.folders.entry(folder.to_owned()).or_insert_with(shared);
        // FAT does not change a folder's time when a file is added, so a shared listing may be old.
        let lacks_name = listing.as_ref().is_some_and(|names| !names.contains_key(&folded(name)));
        if lacks_name && self.relisted.insert(folder.to_owned()) && self.shared.forget(folder) {
            *listing = shared();
        }
        listing.clone()
    }

    /// The listed path most like `path`, and whether it differs in letter case at most.
    fn closest(&mut self, path: &str) -> (String, bool) {
        let (mut found, mut exists) = (String::new(), true);
        for part in path.split('/') {
            let listing = self.listing(&found, part);
            let listing = listing.as_deref();
            let name = listing.map_or(part, |listing| {
                match listing.get(&folded(part)).map_or(&[][..], Vec::as_slice) {
                    [only] => only,
                    alike if alike.iter().any(|name| name == part) => part,
                    alike
                        if let Some(name) =
                            alike.iter().find(|it| composed(it) == composed(part)) =>
                    {
                        name
                    }
                    _ => {
                        exists = false;
                        let names = listing.values().flatten().map(String::as_str);
                        self.suggestions.nearest(part, names).unwrap_or(part)
                    }
                }
            });
            found = if found.is_empty() { name.to_owned() } else { format!("{found}/{name}") };
        }
        (found, exists)
    }
}

fn list(source: &dyn Source, folder: &str) -> Option<Arc<Listing>> {
    let mut listing = Listing::default();
    for name in source.list(folder).ok()? {
        let alike = listing.entry(folded(&name)).or_default();
        if !alike.contains(&name) {
            alike.push(name);
        }
    }
    Some(Arc::new(listing))
}
