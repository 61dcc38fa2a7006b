use std::fmt;

use super::{AnyComponent, Level, RawProperty};
use crate::document::{self, Document};
use crate::properties::Origin;
use crate::schema::ExtrasComponent;

/// A material of a [`Level`] or of one of its prefabs.
#[derive(Clone, Copy)]
pub struct Material<'a> {
    pub(super) level: &'a Level,
    pub(super) index: u32,
}

impl<'a> Material<'a> {
    /// Its name in Blender.
    pub fn name(self) -> Option<&'a str> {
        self.source().1.name.as_deref()
    }

    /// The file that it came from, relative to the asset root.
    pub fn file(self) -> &'a str {
        &self.source().0.path
    }

    /// Its index among that file's materials.
    pub fn gltf_index(self) -> usize {
        self.level.data.hierarchy.material(self.index).1
    }

    /// Its component of type `T`.
    pub fn get<T: ExtrasComponent>(self) -> Option<&'a T> {
        self.level.data.materials.get(self.index)
    }

    /// All its components, in the order of their keys.
    pub fn components(self) -> impl Iterator<Item = AnyComponent<'a>> {
        self.level.data.materials.of(self.index)
    }

    /// Its properties as written, claimed or not.
    pub fn properties(self) -> impl Iterator<Item = RawProperty<'a>> {
        let (document, material) = self.source();
        RawProperty::table(document, material.extras, Origin::Own).into_iter()
    }

    fn source(self) -> (&'a Document, &'a document::Material) {
        let hierarchy = &self.level.data.hierarchy;
        let (file, index) = hierarchy.material(self.index);
        let document = &*hierarchy.files[file].document;
        (document, &document.materials[index])
    }
}

impl fmt::Debug for Material<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Material").field(&self.name()).finish()
    }
}
