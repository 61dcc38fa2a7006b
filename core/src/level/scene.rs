use super::{AnyComponent, Level, RawProperty};
use crate::properties::Origin;
use crate::schema::ExtrasComponent;

/// The scene that a [`Level`] was loaded from. Its components belong to the level as a whole.
#[derive(Clone, Copy, Debug)]
pub struct Scene<'a>(pub(super) &'a Level);

impl<'a> Scene<'a> {
    /// Its name in Blender.
    pub fn name(self) -> Option<&'a str> {
        self.0.data.hierarchy.files.first()?.scene_name.as_deref()
    }

    /// Its component of type `T`.
    pub fn get<T: ExtrasComponent>(self) -> Option<&'a T> {
        self.0.data.scene.get(0)
    }

    /// All its components, in the order of their keys.
    pub fn components(self) -> impl Iterator<Item = AnyComponent<'a>> {
        self.0.data.scene.of(0)
    }

    /// Its properties as written, claimed or not.
    pub fn properties(self) -> impl Iterator<Item = RawProperty<'a>> {
        let file = self.0.data.hierarchy.files.first().into_iter();
        file.flat_map(|file| RawProperty::table(&file.document, file.scene_extras, Origin::Own))
    }
}
