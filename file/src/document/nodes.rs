//! The hot part of the parse: nodes and their extras, read straight into flat lists.

use std::fmt;
use std::marker::PhantomData;

use glam::{Affine3A, Mat4};
use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::compact::Compact;
use super::json::{NodeExtensions, Str, Uint, lenient};
use super::lists::{GltfNode, Lists, Span};
use super::stream::{ParseError, Stream, TextWindow};
use crate::hash::HashMap;
use crate::ids::{GltfNodeId, IdVec, KeyId};

#[derive(Default)]
pub(super) struct NodeParser {
    pub(super) lists: Lists,
    pub(super) keys: Keys,
    /// While a node is being read, its name so far. An error in the node is reported with it.
    pub(super) unfinished_name: Option<Span>,
    /// The first node whose extras are not a table.
    pub(super) node_without_table: Option<GltfNodeId>,
    /// What messages call the first scene, mesh or material whose extras are not a table.
    pub(super) other_without_table: Option<String>,
}

impl NodeParser {
    /// Reads the next node, and fails if that makes more than `limit`.
    pub(super) fn node(&mut self, stream: &mut Stream<'_>, limit: usize) -> Result<(), ParseError> {
        let before = self.lists.lengths();
        stream.peek()?;
        let node = match self.compact_node(stream.window()) {
            Some((node, end)) => {
                stream.skip_to(end)?;
                node
            }
            None => stream.value(|parser, window| {
                // An earlier try has left part of this node behind.
                self.lists.truncate(before);
                OneNode(self, window).deserialize(parser)
            })?,
        };
        self.lists.nodes.push(node);
        self.check_count(stream, limit)
    }

    /// Reads a node as exporters write it: with no white space, and with only the usual members.
    /// Returns the node and where it ends. Anything else, mistakes included, is left to serde_json,
    /// which takes twice as long.
    fn compact_node(&mut self, window: TextWindow<'_>) -> Option<(GltfNode, usize)> {
        let (mut node, mut json) = (GltfNode::EMPTY, Compact::new(window));
        json.expect("{")?;
        loop {
            if json.skip("\"translation\":") {
                node.translation = json.numbers()?;
            } else if json.skip("\"rotation\":") {
                node.rotation = json.numbers()?;
            } else if json.skip("\"scale\":") {
                node.scale = json.numbers()?;
            } else if json.skip("\"name\":") {
                node.name = self.lists.names.push(&json.text()?);
            } else if json.skip("\"mesh\":") {
                node.mesh = Some(json.parse(PhantomData::<Uint>)?.index().into());
            } else if json.skip("\"extras\":") {
                node.extras = self.compact_extras(&mut json)?;
            } else if json.skip("\"children\":") {
                node.children = json.parse(Children(&mut self.lists.children))?;
            } else {
                return None;
            }
            if !json.skip(",") {
                json.expect("}")?;
                return Some((node, json.offset()));
            }
        }
    }

    fn compact_extras(&mut self, json: &mut Compact<'_>) -> Option<Span> {
        let start = self.lists.extras.len();
        json.expect("{")?;
        loop {
            let key = json.text()?;
            json.expect(":")?;
            let value = json.unread_value()?;
            self.lists.extras.push(self.keys.intern(&key), value, json.offset() - value.len());
            if !json.skip(",") {
                json.expect("}")?;
                return Some(Span::new(start, self.lists.extras.len()));
            }
        }
    }

    pub(super) fn check_count(&self, stream: &Stream<'_>, limit: usize) -> Result<(), ParseError> {
        if self.lists.nodes.len() > limit { Err(stream.error("too many nodes")) } else { Ok(()) }
    }

    /// Adds what another parser has read from further on in the same list.
    pub(super) fn append(&mut self, later: Self) {
        let shifted = |node: GltfNodeId| GltfNodeId::from(self.lists.nodes.len() + node.index());
        self.node_without_table = self.node_without_table.or(later.node_without_table.map(shifted));
        let keys = later.keys.list.iter().map(|key| self.keys.intern(key)).collect();
        self.lists.append(later.lists, &keys);
    }

    /// Splits the extras of a scene, mesh or material into members. Messages call it `owner`.
    pub(super) fn split_extras<'w>(
        &mut self,
        extras: Option<&'w RawValue>,
        window: TextWindow<'w>,
        owner: impl FnOnce() -> String,
    ) -> serde_json::Result<Span> {
        let Some(extras) = extras else { return Ok(Span::default()) };
        let table = ExtrasSeed(self, window).deserialize(extras)?;
        if table.is_none() {
            self.other_without_table.get_or_insert_with(owner);
        }
        Ok(table.unwrap_or_default())
    }
}

/// The distinct keys of a file's extras.
#[derive(Default)]
pub(super) struct Keys {
    pub(super) list: IdVec<KeyId, Box<str>>,
    ids: HashMap<Box<str>, KeyId>,
}

impl Keys {
    pub(super) fn get(&self, key: &str) -> Option<KeyId> {
        self.ids.get(key).copied()
    }

    #[inline]
    fn intern(&mut self, key: &str) -> KeyId {
        self.get(key).unwrap_or_else(|| self.add(key))
    }

    #[cold]
    fn add(&mut self, key: &str) -> KeyId {
        self.ids.insert(key.into(), self.list.next_key());
        self.list.push_and_get_key(key.into())
    }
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
enum NodeField {
    Name,
    Mesh,
    Children,
    Extras,
    Translation,
    Rotation,
    Scale,
    Matrix,
    Skin,
    Weights,
    Camera,
    Extensions,
    #[serde(other)]
    Other,
}

struct OneNode<'r, 'a>(&'r mut NodeParser, TextWindow<'a>);
seed!(OneNode<'_, 'a>, deserialize_map);

impl<'a> Visitor<'a> for OneNode<'_, 'a> {
    type Value = GltfNode;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a node")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<GltfNode, A::Error> {
        let Self(parser, window) = self;
        let mut node = GltfNode::EMPTY;
        let id = parser.lists.nodes.next_key();
        parser.unfinished_name = Some(node.name);
        while let Some(member) = members.next_key()? {
            match member {
                NodeField::Name => {
                    let name: Option<Str<'_>> = members.next_value()?;
                    node.name =
                        name.map(|name| parser.lists.names.push(&name.0)).unwrap_or_default();
                    parser.unfinished_name = Some(node.name);
                }
                NodeField::Mesh => {
                    node.mesh = members.next_value::<Option<Uint>>()?.map(|it| it.index().into())
                }
                NodeField::Children => {
                    node.children = members.next_value_seed(Children(&mut parser.lists.children))?
                }
                NodeField::Extras => match members.next_value_seed(ExtrasSeed(parser, window))? {
                    Some(extras) => node.extras = extras,
                    None => _ = parser.node_without_table.get_or_insert(id),
                },
                NodeField::Translation => node.translation = members.next_value()?,
                NodeField::Rotation => node.rotation = members.next_value()?,
                NodeField::Scale => node.scale = members.next_value()?,
                NodeField::Matrix => {
                    let matrix = Mat4::from_cols_array(&members.next_value()?);
                    parser.lists.rare_mut(&mut node).matrix = Some(Affine3A::from_mat4(matrix));
                }
                NodeField::Skin => parser.lists.rare_mut(&mut node).skin = members.next_value()?,
                NodeField::Weights => {
                    parser.lists.rare_mut(&mut node).weights = members.next_value()?
                }
                NodeField::Camera => {
                    parser.lists.rare_mut(&mut node).camera = members.next_value()?
                }
                NodeField::Extensions => {
                    let extensions: NodeExtensions = lenient(members.next_value()?);
                    let rare = parser.lists.rare_mut(&mut node);
                    rare.light = extensions.light.map(|it| it.light);
                    rare.is_gpu_instanced = extensions.gpu_instancing.is_some();
                }
                NodeField::Other => _ = members.next_value::<IgnoredAny>()?,
            }
        }
        parser.unfinished_name = None;
        Ok(node)
    }
}

struct Children<'r>(&'r mut Vec<GltfNodeId>);
seed!(Children<'_>, deserialize_seq);

impl<'a> Visitor<'a> for Children<'_> {
    type Value = Span;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of node indices")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut indices: A) -> Result<Span, A::Error> {
        let children = self.0;
        let start = children.len();
        while let Some(child) = indices.next_element::<Uint>()? {
            children.push(child.index().into());
        }
        Ok(Span::new(start, children.len()))
    }
}

/// glTF lets extras be any value. Those that are not an object give `None`.
struct ExtrasSeed<'r, 'a>(&'r mut NodeParser, TextWindow<'a>);
seed!(ExtrasSeed<'_, 'a>, deserialize_any);

macro_rules! not_a_table {
    ($($method:ident($type:ty))*) => {$(
        fn $method<E>(self, _: $type) -> Result<Self::Value, E> {
            Ok(None)
        }
    )*};
}

impl<'a> Visitor<'a> for ExtrasSeed<'_, 'a> {
    type Value = Option<Span>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("extras")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<Self::Value, A::Error> {
        let Self(parser, window) = self;
        let start = parser.lists.extras.len();
        while let Some((key, value)) = members.next_entry::<Str<'_>, &RawValue>()? {
            let in_window = Span::within(window.text, value.get());
            debug_assert!(in_window.is_some(), "serde_json lends slices of the window");
            let offset = window.start + in_window.unwrap_or_default().range().start;
            parser.lists.extras.push(parser.keys.intern(&key.0), value.get(), offset);
        }
        Ok(Some(Span::new(start, parser.lists.extras.len())))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, items: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| None)
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Some(Span::default()))
    }

    not_a_table!(visit_bool(bool) visit_i64(i64) visit_u64(u64) visit_f64(f64) visit_str(&str));
}
