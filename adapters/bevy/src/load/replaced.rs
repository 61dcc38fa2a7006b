//! Notices that an export has replaced one of a level's files.
//!
//! Bevy's watcher reports a file once it has been left alone for 0.3 s, so it reports nothing for
//! as long as the artist drags. The add-on renames each finished export into place, so a file with
//! a new identity is whole and can be loaded at once. Files that are written in place are left to
//! Bevy's watcher.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bevy::platform::time::Instant;
use file_id::FileId;

const SHORTEST_REST: Duration = Duration::from_millis(15);
/// After a look at the files comes a rest this many times as long, which bounds its share of a frame.
const REST: u32 = 100;

/// Linux gives a new file the id of a deleted one, and Windows gives it the time of creation of
/// the one that it replaces. So it takes both to tell files apart.
type Identity = (FileId, Option<SystemTime>);

/// Follows the glTF files of one level. The add-on never replaces a buffer or an image.
#[derive(Clone)]
pub(super) struct Replacements {
    asset_root: PathBuf,
    /// By path from the asset root. A missing file has `None`.
    known: HashMap<String, Option<Identity>>,
    next_look: Instant,
}

impl Replacements {
    /// Looks at the level's own file at once, so that an export during its first load is noticed.
    pub(super) fn new(asset_root: PathBuf, level: String) -> Self {
        let identity = identity(&asset_root.join(&level));
        Self { asset_root, known: [(level, identity)].into(), next_look: Instant::now() }
    }

    /// Whether any of these files has appeared or been replaced since the last look.
    pub(super) fn any<'a>(&mut self, files: impl Iterator<Item = &'a str>) -> bool {
        let start = Instant::now();
        if start < self.next_look {
            return false;
        }
        let mut is_replaced = false;
        for file in files.filter(|file| is_gltf(file)) {
            let now = identity(&self.asset_root.join(file));
            let before = self.known.insert(file.to_owned(), now);
            is_replaced |= now.is_some() && before.is_some_and(|before| before != now);
        }
        self.next_look = start + SHORTEST_REST.max(REST * start.elapsed());
        is_replaced
    }
}

fn is_gltf(file: &str) -> bool {
    let extension = Path::new(file).extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("gltf") || extension.eq_ignore_ascii_case("glb")
}

fn identity(file: &Path) -> Option<Identity> {
    let created = file.metadata().ok()?.created().ok();
    cfg_select! {
        any(unix, windows) => Some((file_id::get_file_id(file).ok()?, created)),
        _ => created.and(None),
    }
}
