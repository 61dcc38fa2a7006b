//! What every load of one loader shares.

use std::sync::Arc;

use gltf_components_file::assets::AssetReading;

use super::error::LoadError;
use super::warnings::Warnings;
use crate::document::Document;
use crate::level::Level;
use crate::limits::Limits;
use crate::registry::Registry;
use crate::schema::spelling::IgnoredKeys;
use crate::source::{Directory, Listings, Source};

/// What a [`Loader`](crate::Loader) has been given.
#[derive(Clone)]
pub(super) struct Settings {
    pub(super) registry: Arc<Registry>,
    pub(super) source: Arc<dyn Source>,
    /// The source again, if it is a folder of our own.
    pub(super) directory: Option<Arc<Directory>>,
    pub(super) limits: Limits,
    pub(super) ignored: IgnoredKeys,
    pub(super) assets: AssetReading,
    pub(super) listings: Listings,
    pub(super) warnings: Warnings,
}

impl Settings {
    /// Refuses a level that has errors, and tells of the warnings of any other.
    pub(super) fn deliver(&self, level: Level) -> Result<Level, LoadError> {
        if level.has_errors() {
            return Err(LoadError(level));
        }
        self.warnings.tell(&level);
        Ok(level)
    }

    /// Whether a component reads this key of `document`, here or in the artist's manifest.
    pub(super) fn reads(&self, document: &Document, key: &str) -> bool {
        let is_claimed = self.registry.claim(key, document.renumbers_keys).is_some();
        (is_claimed || document.lists_component(key)) && !self.ignored.contains(key)
    }
}
