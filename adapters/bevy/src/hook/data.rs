//! What the hooks keep with a loaded level.

use std::any::Any;
use std::sync::Arc;

use bevy::prelude::*;
use gltf_components::{Changes, Level};

/// A value of any type that can be compared with the one from another load.
pub(super) trait Comparable: Any + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<T: PartialEq + Send + Sync + 'static> Comparable for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

/// All that the hooks made in one load.
#[derive(Default)]
pub(crate) struct HookData {
    /// Each value, with the number of the hook that made it.
    pub(super) values: Vec<(usize, Box<dyn Comparable>)>,
    /// The assets without which Bevy does not count the level as loaded with its dependencies.
    pub(crate) dependencies: Vec<UntypedHandle>,
}

impl HookData {
    pub(super) fn get<T: 'static>(&self) -> Option<&T> {
        self.values.iter().find_map(|(_, value)| (&**value as &dyn Any).downcast_ref())
    }

    fn equals(&self, other: &Self) -> bool {
        let mut pairs = self.values.iter().zip(&other.values);
        self.values.len() == other.values.len()
            && pairs.all(|((_, own), (_, other))| own.equals(&**other))
    }
}

/// A level, and all that the main thread needs to spawn it. It is cheap to clone.
#[derive(Clone)]
pub(crate) struct LoadedLevel {
    pub(crate) level: Level,
    /// The spawns of a prefab share this.
    pub(crate) data: Arc<HookData>,
}

impl LoadedLevel {
    /// Whether both come from the same load.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.data, &other.data)
    }

    /// Whether a world would look the same with either.
    pub(crate) fn equals(&self, other: &Self) -> bool {
        self.level.diagnostics() == other.level.diagnostics()
            && Changes::between(&self.level, &other.level).is_empty()
            && self.data.equals(&other.data)
    }
}
