//! The clips that a level names by their paths, as in `file:sounds/horn.wav`.

use std::collections::HashMap;
use std::sync::Arc;

use bevy::prelude::*;
use gltf_components::file::hash;
use gltf_components::{Changes, Level};
use gltf_components_std::sound::{Bank, Sound};

use super::bank::Clip;
use crate::hook::{LevelHook, LevelLoad, LevelUpdate};

/// For each such event, a hash of its file, and its clip if that can be played. It is on the root.
#[derive(Component, Clone)]
pub(super) struct FileClips(HashMap<String, (u64, Option<Arc<Clip>>)>);

impl FileClips {
    pub(super) fn get(&self, event: &str) -> Option<&Arc<Clip>> {
        self.0.get(event)?.1.as_ref()
    }
}

impl PartialEq for FileClips {
    fn eq(&self, other: &Self) -> bool {
        self.0.len() == other.0.len()
            && self
                .0
                .iter()
                .all(|(event, own)| other.0.get(event).is_some_and(|clip| clip.0 == own.0))
    }
}

/// Each event of a level that names a file, with that file.
fn file_events(level: &Level) -> impl Iterator<Item = (&str, &str)> {
    let sounds = level.query::<Sound>().map(|(_, sound)| sound).chain(level.scene().get());
    sounds
        .filter_map(|Sound { event, .. }| Some((&**event, event.strip_prefix(Bank::FILE_PREFIX)?)))
}

pub(super) struct FileSounds;

impl LevelHook for FileSounds {
    async fn load(&self, load: &mut LevelLoad<'_, '_>) -> Result<(), String> {
        let mut clips = HashMap::new();
        for (event, file) in HashMap::<_, _>::from_iter(file_events(load.level())) {
            let bytes = load.read(file).await.map_err(|why| why.to_string());
            let content = hash(&bytes);
            // A clip that is kept plays on through a reload.
            let known = load.previous::<FileClips>().and_then(|previous| previous.0.get(event));
            let clip = known.filter(|known| known.0 == content).cloned().unwrap_or_else(|| {
                let clip = bytes.and_then(|bytes| Clip::decode(bytes.to_vec()));
                let report =
                    |why: &_| error!("{}: cannot play {file:?}: {why}", load.level().path());
                (content, clip.inspect_err(report).ok().map(Arc::new))
            });
            clips.insert(event.to_owned(), clip);
        }
        load.insert(FileClips(clips));
        Ok(())
    }

    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
        if let Some(clips) = update.get::<FileClips>().filter(|clips| !clips.0.is_empty())
            && let Ok(mut root) = world.get_entity_mut(update.root())
        {
            root.insert(clips.clone());
        }
    }

    fn despawn(&self, world: &mut World, root: Entity) {
        if let Ok(mut root) = world.get_entity_mut(root) {
            root.remove::<FileClips>();
        }
    }

    fn needs_load(&self, changes: &Changes) -> bool {
        let is_edited = changes.scene_changed() || changes.changed::<Sound>().next().is_some();
        is_edited && file_events(changes.level()).next().is_some()
    }
}
