use crate::document::{Document, Span};
use crate::properties::Origin;
use crate::schema::spelling;

/// One member of a property table, as written, whether or not a component reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawProperty<'a> {
    /// The key as written.
    pub key: &'a str,
    /// The value as JSON text, ready for `serde_json::from_str`.
    pub json: &'a str,
    /// What it was set on.
    pub origin: Origin,
    /// The file that it stands in. An edit stands in none.
    pub file: Option<&'a str>,
    pub(crate) file_renumbers: bool,
}

impl<'a> RawProperty<'a> {
    /// One table of a file, with Blender 5's `key.001` before the `key` that it beats.
    pub(super) fn table(document: &'a Document, table: Span, origin: Origin) -> Vec<Self> {
        let (file, file_renumbers) = (Some(&*document.path), document.renumbers_keys);
        let spelt = document.extras(table).iter().map(|&extra| document.spell(extra));
        let mut table: Vec<_> =
            spelt.map(|(key, json)| Self { key, json, origin, file, file_renumbers }).collect();
        table.sort_by_key(|property| !spelling::strip_renumbering(property.key, file_renumbers).1);
        table
    }
}

/// A property that an override or an edit laid on a node.
pub(crate) struct Overlay {
    pub(crate) key: Box<str>,
    pub(crate) json: Box<str>,
    pub(crate) origin: Origin,
    pub(crate) file: Option<Box<str>>,
    pub(crate) file_renumbers: bool,
}

impl Overlay {
    pub(super) fn as_raw(&self) -> RawProperty<'_> {
        let &Self { ref key, ref json, origin, ref file, file_renumbers } = self;
        RawProperty { key, json, origin, file: file.as_deref(), file_renumbers }
    }
}
