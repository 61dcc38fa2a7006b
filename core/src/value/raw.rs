//! Property values that have not been read yet, and where each one comes from.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use memchr::{memchr_iter, memchr3};
use serde::Serialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::diagnostic::{Problem, clip};
use crate::document::{Document, Span, Str};
use crate::ids::{InstanceId, NodeId};

/// Where a property was set. Of two values for one key, the earlier origin in this list wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// By the program, through [`Edits`](crate::Edits).
    Edit,
    /// By the holder of a prefab that the node is in.
    Override,
    /// On the node, the scene or the material itself.
    Own,
    /// On the node's mesh.
    Mesh,
    /// On the node's light.
    Light,
    /// On the node's camera.
    Camera,
    /// On the scene of a file that the node instantiates.
    PrefabScene,
    /// By an [`Importer`](crate::Importer), from another tool's data.
    Imported,
}

impl Origin {
    /// Whether the property was laid over what the owner's own file says.
    pub(crate) fn is_overlay(self) -> bool {
        matches!(self, Self::Edit | Self::Override)
    }
}

/// Where a reference is written, which is where the search for its target starts.
#[derive(Clone, Copy)]
pub(crate) enum Scope {
    Node(NodeId),
    /// On the scene or a material of this instance's file, which is equally near all its nodes.
    Instance(InstanceId),
}

/// Whose view of a value its JSON gives. The two differ in `blender_axes` fields and in colours.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) enum Form {
    /// As an artist enters it, and as files and defaults have it.
    Authored,
    /// As the game's own type serialises.
    Game,
}

/// Where a value is written.
#[derive(Clone, Copy)]
pub(crate) struct Location<'a> {
    /// The file that paths are relative to. With none, they are relative to the asset root.
    pub(crate) document: Option<&'a Arc<Document>>,
    pub(crate) origin: Origin,
    pub(crate) scope: Scope,
    pub(crate) form: Form,
}

/// A JSON value that is known to be well formed, and not yet read.
#[derive(Clone, Copy)]
pub(crate) struct Raw<'a> {
    pub(crate) json: &'a str,
    pub(crate) place: Location<'a>,
}

impl<'a> Raw<'a> {
    /// Another value in the same place, such as a part of this one.
    pub(crate) fn with_json(self, json: &'a str) -> Self {
        Self { json, place: self.place }
    }

    /// A default that stands in for this value. It is in no file, so its paths start at the root.
    pub(super) fn with_default(self, json: &'a str) -> Self {
        Self { json, place: Location { document: None, form: Form::Authored, ..self.place } }
    }

    /// A part of a table of overrides. An artist wrote that, even if an edit has passed it on.
    pub(crate) fn with_origin(self, origin: Origin) -> Self {
        Self { json: self.json, place: Location { origin, form: Form::Authored, ..self.place } }
    }

    pub(crate) fn into_owned(self) -> OwnedRaw {
        let Location { document, origin, scope, form } = self.place;
        let json = match document.and_then(|document| document.span_of(self.json)) {
            Some(span) => OwnedJson::InDocument(span),
            None => OwnedJson::Copied(self.json.into()),
        };
        OwnedRaw { json, document: document.cloned(), origin, scope, form }
    }

    pub(super) fn is_null(self) -> bool {
        self.json == "null"
    }

    pub(super) fn is_table(self) -> bool {
        self.json.starts_with('{')
    }

    pub(crate) fn renumbers_keys(self) -> bool {
        self.place.document.is_some_and(|document| document.renumbers_keys)
    }

    pub(super) fn text(self) -> Option<Cow<'a, str>> {
        text(self.json)
    }

    pub(super) fn items(self) -> Option<impl ExactSizeIterator<Item = Self>> {
        Some(items(self.json)?.into_iter().map(move |item| self.with_json(item)))
    }

    /// The members of a table, in the order written and with repeated keys kept.
    pub(crate) fn members(self) -> Option<Vec<(Cow<'a, str>, Self)>> {
        members(self.json, |key, value| (key, self.with_json(value)))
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

/// Describes the value for a message, such as `the list [1, 2]`.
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

/// A [`Raw`] that borrows nothing, so that it can be kept while the load goes on.
#[derive(Clone)]
pub(crate) struct OwnedRaw {
    json: OwnedJson,
    document: Option<Arc<Document>>,
    origin: Origin,
    scope: Scope,
    form: Form,
}

#[derive(Clone)]
enum OwnedJson {
    /// A value from a file stays there, so that a message can show its line.
    InDocument(Span),
    Copied(Arc<str>),
}

impl OwnedRaw {
    pub(crate) fn as_raw(&self) -> Raw<'_> {
        let document = self.document.as_ref();
        let json = match &self.json {
            OwnedJson::InDocument(span) => document.expect("a span has a document").json_at(*span),
            OwnedJson::Copied(json) => json,
        };
        Raw {
            json,
            place: Location { document, origin: self.origin, scope: self.scope, form: self.form },
        }
    }
}

/// A value with its key. The key of a nested value is a path, such as `waves[2].file`.
#[derive(Clone)]
pub(crate) struct KeyedValue {
    pub(crate) key: String,
    pub(crate) value: OwnedRaw,
}

impl KeyedValue {
    pub(crate) fn new(key: impl Into<String>, value: Raw<'_>) -> Self {
        Self { key: key.into(), value: value.into_owned() }
    }

    /// Makes this value the cause of `problem`.
    pub(crate) fn blame(&self, problem: Problem) -> Finding {
        Finding { problem: problem.key(&self.key), at: Some(self.value.clone()) }
    }
}

/// A problem, and the value that it is about.
pub(crate) struct Finding {
    pub(crate) problem: Problem,
    pub(crate) at: Option<OwnedRaw>,
}

impl Finding {
    pub(crate) fn new(problem: Problem, at: Raw<'_>) -> Self {
        Self { problem, at: Some(at.into_owned()) }
    }

    /// Where the value was set. A problem with no value counts as the owner's own.
    pub(crate) fn origin(&self) -> Origin {
        self.at.as_ref().map_or(Origin::Own, |at| at.origin)
    }
}

/// The content of `json`, if it is a string.
#[inline]
pub(super) fn text(json: &str) -> Option<Cow<'_, str>> {
    let inner = json.strip_prefix('"')?.strip_suffix('"')?;
    if inner.contains('\\') { serde_json::from_str(json).ok() } else { Some(inner.into()) }
}

/// The JSON of each item, if `json` is a list.
pub(super) fn items(json: &str) -> Option<Vec<&str>> {
    let inside = json.strip_prefix('[')?.strip_suffix(']')?;
    // In a list of numbers, such as a curve's, every comma ends an item. That spares a parse.
    if memchr3(b'"', b'[', b'{', inside.as_bytes()).is_none() {
        let (mut items, mut start) = (Vec::new(), 0);
        for end in memchr_iter(b',', inside.as_bytes()).chain([inside.len()]) {
            items.push(inside[start..end].trim_ascii());
            start = end + 1;
        }
        items.pop_if(|last| last.is_empty());
        return Some(items);
    }
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(items.into_iter().map(RawValue::get).collect())
}

/// The keys of `json`, if it is a table.
pub(crate) fn keys_of_table(json: &str) -> Option<Vec<Cow<'_, str>>> {
    members(json, |key, _| key)
}

/// What `wrap` makes of each key and its JSON, if `json` is a table.
pub(super) fn members<'a, T>(
    json: &'a str,
    wrap: impl Fn(Cow<'a, str>, &'a str) -> T,
) -> Option<Vec<T>> {
    struct Members<F>(F);

    impl<'a, T, F: Fn(Cow<'a, str>, &'a str) -> T> Visitor<'a> for Members<F> {
        type Value = Vec<T>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a table")
        }

        fn visit_map<A: MapAccess<'a>>(self, mut table: A) -> Result<Self::Value, A::Error> {
            let mut members = Vec::new();
            while let Some((Str(key), value)) = table.next_entry::<_, &RawValue>()? {
                members.push(self.0(key, value.get()));
            }
            Ok(members)
        }
    }

    if !json.starts_with('{') {
        return None;
    }
    serde_json::Deserializer::from_str(json).deserialize_map(Members(wrap)).ok()
}
