//! The members of a table, before they are matched to fields.

use std::borrow::Cow;

use super::raw::{self, Raw};
use crate::document::Span;
use crate::schema::spelling;

/// A member of a table that no field has been found for yet.
pub(super) struct TableEntry<'a> {
    pub(super) key: Cow<'a, str>,
    pub(super) value: Raw<'a>,
    /// Of two entries for one thing, that of the lower layer wins.
    pub(super) layer: u32,
    table: &'a str,
}

impl<'a> TableEntry<'a> {
    /// The members of `table`, if it is one.
    pub(super) fn all(table: Raw<'a>, layer: u32) -> Option<Vec<Self>> {
        raw::members(table.json, |key, json| Self {
            key,
            value: table.with_json(json),
            layer,
            table: table.json,
        })
    }

    /// Removes the entries that spell `name`, and returns them with the winners first.
    pub(super) fn take(entries: &mut Vec<Self>, name: &str) -> Vec<Self> {
        let spells = |entry: &mut Self| spelling::find(&[name], entry.stem().0).is_some();
        let mut taken: Vec<_> = entries.extract_if(.., spells).collect();
        taken.sort_by_key(Self::rank);
        taken
    }

    /// The key without Blender 5's suffix, and whether it had one.
    pub(super) fn stem(&self) -> (&str, bool) {
        spelling::strip_renumbering(&self.key, self.value.renumbers_keys())
    }

    pub(super) fn rank(&self) -> (u32, bool) {
        (self.layer, !self.stem().1)
    }

    /// The key as a JSON string, where the file has it.
    pub(super) fn key_as_value(&self) -> Raw<'a> {
        let start = Span::within(self.table, self.value.json).unwrap_or_default().range().start;
        let before = self.table[..start].trim_end_matches(|c| c != '"');
        // A quote inside the key has a backslash before it, and the opening one has none.
        let mut quotes = before.rmatch_indices('"').skip(1).map(|(at, _)| at);
        let opening = quotes.find(|&at| !before[..at].ends_with('\\'));
        self.value.with_json(&before[opening.unwrap_or_default()..])
    }

    /// The key as a slice of the file.
    pub(super) fn key_as_written(&self) -> &'a str {
        match self.key {
            Cow::Borrowed(key) => key,
            Cow::Owned(_) => self.key_as_value().json.trim_matches('"'),
        }
    }
}
