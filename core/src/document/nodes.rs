//! The hot part of the parse: nodes and their extras, read straight into flat lists.

use std::fmt;

use glam::{Affine3A, Mat4};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::json::{Str, Whole};
use super::lists::{Extra, Lists, NONE, Node};
use super::stream::{Stop, Stream, Window};
use super::text::Span;
use crate::hash::HashMap;

#[derive(Default)]
pub(super) struct Reader {
    pub(super) lists: Lists,
    pub(super) keys: HashMap<Box<str>, u32>,
    /// The name, so far as known, of the node being read when the parse stopped.
    pub(super) current: Option<Span>,
    /// The first node whose extras are not an object.
    pub(super) odd_extras: Option<usize>,
    /// What messages call the first scene, mesh or material whose extras are not.
    pub(super) odd_owner: Option<String>,
    /// The nodes that a renderer draws many times.
    pub(super) gpu_instanced: Vec<usize>,
}

impl Reader {
    /// Reads the next node. Stops with one more than `most_nodes`.
    pub(super) fn node(&mut self, stream: &mut Stream<'_>, most_nodes: usize) -> Result<(), Stop> {
        let (before, instanced) = (self.lists.mark(), self.gpu_instanced.len());
        let node = stream.value(|parser, window| {
            // A try that ran past the window has left part of this node behind.
            self.lists.rewind(before);
            self.gpu_instanced.truncate(instanced);
            OneNode(self, window).deserialize(parser)
        })?;
        self.lists.nodes.push(node);
        self.check_count(stream, most_nodes)
    }

    pub(super) fn check_count(&self, stream: &Stream<'_>, most_nodes: usize) -> Result<(), Stop> {
        if self.lists.nodes.len() > most_nodes {
            Err(stream.refuse("too many nodes"))
        } else {
            Ok(())
        }
    }

    /// Adds what another reader has read from further on in the same list.
    pub(super) fn append(&mut self, later: Self) {
        let first = self.lists.nodes.len();
        self.odd_extras = self.odd_extras.or(later.odd_extras.map(|node| first + node));
        self.gpu_instanced.extend(later.gpu_instanced.iter().map(|node| first + node));
        let keys: Vec<u32> = in_order(later.keys).iter().map(|key| self.intern(key)).collect();

        self.lists.append(later.lists, &keys);
    }

    /// Splits the extras of a scene, mesh or material, which messages call `owner`.
    pub(super) fn split<'w>(
        &mut self,
        extras: Option<&'w RawValue>,
        window: Window<'w>,
        owner: impl FnOnce() -> String,
    ) -> serde_json::Result<Span> {
        let Some(extras) = extras else { return Ok(Span::default()) };
        let table = Extras(self, window).deserialize(extras)?;
        if table.is_none() {
            self.odd_owner.get_or_insert_with(owner);
        }
        Ok(table.unwrap_or_default())
    }

    fn intern(&mut self, key: &str) -> u32 {
        if let Some(&index) = self.keys.get(key) {
            return index;
        }
        let index = self.keys.len() as u32;
        self.keys.insert(key.into(), index);
        index
    }
}

/// Interned keys, each at its index.
pub(super) fn in_order(keys: HashMap<Box<str>, u32>) -> Vec<Box<str>> {
    let mut keys: Vec<_> = keys.into_iter().collect();
    keys.sort_unstable_by_key(|&(_, index)| index);
    keys.into_iter().map(|(key, _)| key).collect()
}

/// An index too large to keep stays out of range.
fn narrow(index: Whole) -> u32 {
    index.0.min(u64::from(NONE - 1)) as u32
}

/// Lets a visitor be its own seed.
macro_rules! seed {
    ($visitor:ty, $method:ident) => {
        impl<'a> DeserializeSeed<'a> for $visitor {
            type Value = <Self as Visitor<'a>>::Value;

            fn deserialize<D: Deserializer<'a>>(self, from: D) -> Result<Self::Value, D::Error> {
                from.$method(self)
            }
        }
    };
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "lowercase")]
enum Member {
    Name,
    Mesh,
    Children,
    Extras,
    Translation,
    Rotation,
    Scale,
    Matrix,
    Extensions,
    #[serde(other)]
    Other,
}

struct OneNode<'r, 'a>(&'r mut Reader, Window<'a>);
seed!(OneNode<'_, 'a>, deserialize_map);

impl<'a> Visitor<'a> for OneNode<'_, 'a> {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a node")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<Node, A::Error> {
        let Self(reader, window) = self;
        let mut node = Node {
            name: Span::default(),
            mesh: NONE,
            children: Span::default(),
            extras: Span::default(),
            matrix: NONE,
            translation: [0.0; 3],
            rotation: [0.0, 0.0, 0.0, 1.0],
            scale: [1.0; 3],
        };
        reader.current = Some(node.name);
        while let Some(member) = members.next_key()? {
            match member {
                Member::Name => {
                    let name: Option<Str<'_>> = members.next_value()?;
                    node.name =
                        name.map(|name| reader.lists.names.keep(&name.0)).unwrap_or_default();
                    reader.current = Some(node.name);
                }
                Member::Mesh => node.mesh = members.next_value::<Option<_>>()?.map_or(NONE, narrow),
                Member::Children => {
                    node.children = members.next_value_seed(Children(&mut reader.lists.children))?
                }
                Member::Extras => match members.next_value_seed(Extras(reader, window))? {
                    Some(extras) => node.extras = extras,
                    None => _ = reader.odd_extras.get_or_insert(reader.lists.nodes.len()),
                },
                Member::Translation => node.translation = members.next_value()?,
                Member::Rotation => node.rotation = members.next_value()?,
                Member::Scale => node.scale = members.next_value()?,
                Member::Matrix => {
                    let matrix = Mat4::from_cols_array(&members.next_value()?);
                    node.matrix = reader.lists.matrices.len() as u32;
                    reader.lists.matrices.push(Affine3A::from_mat4(matrix));
                }
                Member::Extensions => {
                    let extensions: &RawValue = members.next_value()?;
                    if extensions.get().contains("\"EXT_mesh_gpu_instancing\"") {
                        reader.gpu_instanced.push(reader.lists.nodes.len());
                    }
                }
                Member::Other => _ = members.next_value::<IgnoredAny>()?,
            }
        }
        reader.current = None;
        Ok(node)
    }
}

struct Children<'r>(&'r mut Vec<u32>);
seed!(Children<'_>, deserialize_seq);

impl<'a> Visitor<'a> for Children<'_> {
    type Value = Span;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of node indices")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut indices: A) -> Result<Span, A::Error> {
        let children = self.0;
        let start = children.len();
        while let Some(child) = indices.next_element()? {
            children.push(narrow(child));
        }
        Ok(Span::new(start, children.len()))
    }
}

/// glTF lets extras be any value. Those that are not an object give `None`.
struct Extras<'r, 'a>(&'r mut Reader, Window<'a>);
seed!(Extras<'_, 'a>, deserialize_any);

macro_rules! not_a_table {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E>(self, _: $type) -> Result<Self::Value, E> {
            Ok(None)
        }
    )*};
}

impl<'a> Visitor<'a> for Extras<'_, 'a> {
    type Value = Option<Span>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("extras")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let Self(reader, window) = self;
        let start = reader.lists.extras.len();
        while let Some((key, value)) = members.next_entry::<Str<'_>, &RawValue>()? {
            let offset = window.start
                + Span::within(window.text, value.get()).unwrap_or_default().range().start;
            let (key, value) = (reader.intern(&key.0), reader.lists.values.keep(value.get()));
            reader.lists.extras.push(Extra { key, value, offset: offset as u32 });
        }
        Ok(Some(Span::new(start, reader.lists.extras.len())))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, items: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| None)
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Some(Span::default()))
    }

    not_a_table!(visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));
}
