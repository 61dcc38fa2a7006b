use std::borrow::Cow;
use std::fmt;

use serde::Serialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::diagnostic::clip;
use crate::document::{Document, Str};

/// Where a property was set. Of two values for one key, the earlier origin in this list wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// By the program, through [`Loader::edit`](crate::Loader::edit).
    Edit,
    /// By the holder of a prefab that the node is in.
    Override,
    /// On the node, the scene or the material itself.
    Own,
    /// On the node's mesh.
    Mesh,
    /// On the scene of a file that the node instantiates.
    PrefabScene,
}

/// Where a reference is written.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    Node(u32),
    /// On the scene or a material of this instance's file, which is equally near all its nodes.
    Instance(u32),
}

/// What the values of one property table have in common.
#[derive(Clone, Copy)]
pub(crate) struct Layer<'a> {
    /// The file that paths are relative to. With none, they are relative to the asset root.
    pub(crate) document: Option<&'a Document>,
    pub(crate) origin: Origin,
    /// Where references are resolved from.
    pub(crate) scope: Scope,
}

/// A JSON value that is known to be well formed, and not yet read.
#[derive(Clone, Copy)]
pub(crate) struct Raw<'a> {
    pub(crate) json: &'a str,
    pub(crate) layer: Layer<'a>,
}

impl<'a> Raw<'a> {
    pub(crate) fn with(self, json: &'a str) -> Self {
        Self { json, layer: self.layer }
    }

    pub(super) fn is_null(self) -> bool {
        self.json == "null"
    }

    pub(super) fn is_table(self) -> bool {
        self.json.starts_with('{')
    }

    pub(crate) fn renumbers_keys(self) -> bool {
        self.layer.document.is_some_and(|document| document.renumbers_keys)
    }

    pub(super) fn text(self) -> Option<Cow<'a, str>> {
        let inner = self.json.strip_prefix('"')?.strip_suffix('"')?;
        if inner.contains('\\') { serde_json::from_str(self.json).ok() } else { Some(inner.into()) }
    }

    pub(super) fn items(self) -> Option<impl ExactSizeIterator<Item = Self>> {
        let inside = self.json.strip_prefix('[')?.strip_suffix(']')?;
        // In a list of numbers, such as a curve's, every comma ends an item. That spares a parse.
        let is_flat =
            inside.bytes().fold(true, |flat, byte| flat & !matches!(byte, b'"' | b'[' | b'{'));
        let items: Vec<&str> = if is_flat {
            inside.split(',').map(str::trim_ascii).filter(|item| !item.is_empty()).collect()
        } else {
            let items: Vec<&RawValue> = serde_json::from_str(self.json).ok()?;
            items.into_iter().map(RawValue::get).collect()
        };
        Some(items.into_iter().map(move |item| self.with(item)))
    }

    /// In the order written, with repeated keys kept.
    pub(crate) fn members(self) -> Option<Vec<(Cow<'a, str>, Self)>> {
        struct Members<'a>(Raw<'a>);

        impl<'a> Visitor<'a> for Members<'a> {
            type Value = Vec<(Cow<'a, str>, Raw<'a>)>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a table")
            }

            fn visit_map<A: MapAccess<'a>>(self, mut table: A) -> Result<Self::Value, A::Error> {
                let mut members = Vec::new();
                while let Some((Str(key), value)) = table.next_entry::<_, &RawValue>()? {
                    members.push((key, self.0.with(value.get())));
                }
                Ok(members)
            }
        }

        let mut parser = serde_json::Deserializer::from_str(self.json);
        self.is_table().then(|| parser.deserialize_map(Members(self)).ok())?
    }

    /// How deep its lists and tables nest.
    pub(super) fn depth(self) -> usize {
        let (mut depth, mut deepest, mut in_string) = (0_usize, 0, false);
        let mut bytes = self.json.bytes();
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => in_string = !in_string,
                b'\\' => _ = bytes.next(),
                b'[' | b'{' if !in_string => depth += 1,
                b']' | b'}' if !in_string => depth -= 1,
                _ => {}
            }
            deepest = deepest.max(depth);
        }
        deepest
    }
}

/// As a message says what it found.
impl fmt::Display for Raw<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let one_line = || self.json.split_whitespace().take(80).collect::<Vec<_>>().join(" ");
        match self.json.as_bytes().first() {
            Some(b'[') => write!(f, "the list {}", clip(&one_line())),
            Some(b'{') => write!(f, "the table {}", clip(&one_line())),
            Some(b'"') => write!(f, "the text {}", clip(self.json)),
            _ => f.write_str(&clip(self.json)),
        }
    }
}
