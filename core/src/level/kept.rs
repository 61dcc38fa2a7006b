//! What a level keeps of the work that made it, so that a reload need not do that work again.

use std::any::Any;
use std::collections::BTreeSet;
use std::sync::Arc;

use gltf_components_file::assets::KeptAssets;

use super::values::Values;
use crate::cache::Kept;
use crate::diagnostic::Problem;
use crate::document::{Document, MeshData};
use crate::ids::{ComponentId, IdVec, OwnerId};

#[derive(Default)]
pub(crate) struct KeptWork {
    /// The settings of the loader that did the work. It is of no use to a loader with others.
    pub(crate) settings: Option<Arc<dyn Any + Send + Sync>>,
    pub(crate) documents: Kept<KeptDocument>,
    pub(crate) assets: KeptAssets,
    pub(crate) meshes: Kept<Arc<MeshData>>,
    pub(crate) inputs: Kept<Inputs>,
    pub(crate) builds: Kept<Arc<KeptBuild>>,
    pub(crate) reads_meshes: IdVec<ComponentId, bool>,
    /// In a [prefab](super::Role::Prefab), the owners whose references found no object.
    pub(crate) unresolved: Vec<OwnerId>,
    /// The owners with a value that is checked against the rest of the level, such as a target.
    pub(crate) checked: Vec<OwnerId>,
    /// The prefabs inside prefabs that are there, but were not opened.
    pub(crate) unopened: BTreeSet<String>,
    /// Whether a file was replaced between two reads of it.
    pub(crate) was_interrupted: bool,
}

#[derive(Clone)]
pub(crate) struct KeptDocument {
    pub(crate) document: Arc<Document>,
    /// What reading the file found wrong with it.
    pub(crate) problems: Vec<Problem>,
}

pub(crate) struct KeptBuild {
    /// A list of the one component.
    pub(crate) value: Box<dyn Values>,
    pub(crate) fingerprint: u64,
}

/// The set of things that a build has read from its [`Context`](crate::Context).
#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub(crate) struct Inputs(u16);

impl Inputs {
    pub(crate) const NAME: Self = Self(1);
    pub(crate) const LOCAL_TRANSFORM: Self = Self(1 << 1);
    pub(crate) const WORLD_TRANSFORM: Self = Self(1 << 2);
    pub(crate) const EMPTY_SIZE: Self = Self(1 << 3);
    pub(crate) const HAS_MESH: Self = Self(1 << 4);
    pub(crate) const MESH_BOUNDS: Self = Self(1 << 5);
    pub(crate) const MESH_DATA: Self = Self(1 << 6);
    /// The path of the owner's file, which a relative path is resolved against.
    pub(crate) const FILE: Self = Self(1 << 7);
    pub(crate) const VISIBLE: Self = Self(1 << 8);

    pub(crate) fn insert(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub(crate) fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}
