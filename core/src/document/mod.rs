//! A glTF file, read as far as nodes and raw property tables. Vertices wait until asked for.

mod accessor;
mod ahead;
mod buffer;
mod container;
mod failure;
mod json;
mod lists;
mod mesh;
mod nodes;
mod original;
mod parse;
mod stream;
mod text;
mod tree;
mod version;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use buffer::Buffers;
pub(crate) use json::{NodeMeta, Str};
pub(crate) use lists::{Extra, NONE, Node};
pub(crate) use mesh::Geometry;
pub use mesh::{Bounds, MeshData};
pub(crate) use text::Span;
pub(crate) use tree::Tree;

use self::container::Container;
use self::original::Original;
use self::stream::Stream;
use crate::diagnostic::{Excerpt, Problem, code};
use crate::limits::{Budget, Limits};
use crate::source::{Source, unreadable};

/// The key that the Blender add-on keeps for itself.
pub(crate) const META_KEY: &str = "extras_meta";

#[derive(Default)]
pub(crate) struct Document {
    pub(crate) path: String,
    original: Option<Original>,
    pub(crate) generator: Option<String>,
    /// Blender 5 exports an edited value as `key.001`, beside a stale `key`.
    pub(crate) renumbers_keys: bool,
    /// Each distinct key of the file's extras, so that each is looked up once.
    pub(crate) keys: Vec<Box<str>>,
    meta_key: Option<usize>,
    pub(crate) lists: lists::Lists,
    pub(crate) meshes: Vec<Mesh>,
    pub(crate) materials: Vec<Material>,
    default_scene: Option<json::Whole>,
    scenes: Vec<Scene>,
    accessors: Vec<json::Accessor>,
    views: Vec<json::View>,
    buffers: Vec<json::Buffer>,
    binary: Option<Range<u64>>,
}

struct Scene {
    name: Option<String>,
    roots: Vec<json::Whole>,
    extras: Span,
}

pub(crate) struct Mesh {
    name: Option<String>,
    pub(crate) primitives: Vec<json::Primitive>,
    pub(crate) extras: Span,
}

pub(crate) struct Material {
    pub(crate) name: Option<String>,
    pub(crate) extras: Span,
}

impl Document {
    pub(crate) fn read(
        source: &Arc<dyn Source>,
        path: &str,
        limits: &Limits,
        json_bytes: &Budget,
        problems: &mut Vec<Problem>,
    ) -> Result<Self, Problem> {
        let file = &mut *source.open(path).map_err(|error| unreadable(path, &error))?;
        let Container { json, binary } = Container::find(file, path)?;
        json_bytes.spend(json.end - json.start)?;
        let original = Original::new(source.clone(), path, json);
        let mut stream = Stream::new(file, 0..original.len());

        let mut document = Self { path: path.to_owned(), binary, ..Self::default() };
        let mut reader = nodes::Reader::default();
        let header = parse::parse(&mut stream, &mut reader, &mut document, &original, limits)
            .map_err(|stop| {
                let nodes::Reader { lists, current, .. } = &reader;
                if lists.nodes.len() > limits.nodes {
                    return limits.too_many_nodes();
                }
                let node = current.map(|name| {
                    let later = failure::name_of_broken_node(stream.window().text);
                    label(later.as_deref().unwrap_or(lists.names.get(name)), lists.nodes.len())
                });
                node.into_iter()
                    .fold(failure::explain(stop, stream.window(), &original, path), Problem::node)
            })?;
        version::check(header.asset.as_ref())?;
        problems.extend(version::unknown_extensions(&header.required_extensions));

        document.original = Some(original);
        document.generator = header.asset.and_then(|asset| asset.generator);
        document.renumbers_keys = document.generator.as_deref().is_some_and(version::is_blender_5);
        document.take_lists(reader, problems);
        document.check_indices(problems);
        Ok(document)
    }

    fn take_lists(&mut self, reader: nodes::Reader, problems: &mut Vec<Problem>) {
        self.keys = nodes::in_order(reader.keys);
        self.meta_key = self.keys.iter().position(|key| &**key == META_KEY);
        self.lists = reader.lists;
        let odd_node = reader.odd_extras.map(|node| self.label(node));
        problems.extend(odd_node.into_iter().chain(reader.odd_owner).map(|owner| {
            let message = "extras that are not a table hold no properties";
            Problem::note(code::EXTRAS_NOT_A_TABLE, message).node(owner)
        }));
        problems
            .extend(reader.gpu_instanced.into_iter().filter_map(|node| self.lost_instances(node)));
    }

    /// GPU instances are not nodes, so they have none of their node's components.
    fn lost_instances(&self, index: usize) -> Option<Problem> {
        let node = &self.lists.nodes[index];
        let tables = [node.extras, self.mesh(node).map(|mesh| mesh.extras).unwrap_or_default()];
        let mut extras = tables.into_iter().flat_map(|table| self.extras(table));
        extras.any(|extra| Some(extra.key as usize) != self.meta_key).then(|| {
            let message = "it is drawn as GPU instances, but its components are made only once";
            Problem::warning(code::GPU_INSTANCES, message)
                .help("export with GPU Instances off")
                .node(self.label(index))
        })
    }

    /// The source around `part`, if that is a slice of one of this file's property values.
    pub(crate) fn excerpt(&self, part: &str) -> Option<Excerpt> {
        let (start, extras) =
            (Span::within(&self.lists.values.0, part)?.range().start, &self.lists.extras);
        let extra = extras.get(extras.partition_point(|extra| extra.value.range().end <= start))?;
        self.original
            .as_ref()?
            .excerpt(extra.offset as usize + start - extra.value.range().start, part)
    }

    pub(crate) fn name(&self, node: &Node) -> Option<&str> {
        (!node.name.is_empty()).then(|| self.lists.names.get(node.name))
    }

    /// What messages call the node at `index`.
    pub(crate) fn label(&self, index: usize) -> String {
        label(self.lists.names.get(self.lists.nodes[index].name), index)
    }

    pub(crate) fn mesh(&self, node: &Node) -> Option<&Mesh> {
        self.meshes.get(node.mesh as usize)
    }

    pub(crate) fn extras(&self, table: Span) -> &[Extra] {
        &self.lists.extras[table.range()]
    }

    /// The key and the JSON of one property.
    pub(crate) fn spell(&self, extra: Extra) -> (&str, &str) {
        (&self.keys[extra.key as usize], self.lists.values.get(extra.value))
    }

    pub(crate) fn has_meta(&self) -> bool {
        self.meta_key.is_some()
    }

    pub(crate) fn meta_json(&self, node: &Node) -> Option<&str> {
        let key = self.meta_key?;
        let extra = self.extras(node.extras).iter().find(|extra| extra.key as usize == key)?;
        Some(self.lists.values.get(extra.value))
    }

    /// The loader has reported a malformed one.
    pub(crate) fn meta(&self, node: &Node) -> NodeMeta<'_> {
        self.meta_json(node).and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default()
    }

    fn check_indices(&self, problems: &mut Vec<Problem>) {
        let stray = |what: &str, index: usize, count: usize| {
            let message = || format!("it uses {what} {index}, but the file has {count}");
            (index >= count).then(|| Problem::error(code::INVALID_GLTF, message()))
        };
        for (index, node) in
            self.lists.nodes.iter().enumerate().filter(|(_, node)| node.mesh != NONE)
        {
            let problem = stray("mesh", node.mesh as usize, self.meshes.len());
            problems.extend(problem.map(|problem| problem.node(self.label(index))));
        }
        for (index, mesh) in self.meshes.iter().enumerate() {
            for material in mesh.primitives.iter().filter_map(|primitive| primitive.material) {
                let problem = stray("material", material.index(), self.materials.len());
                let owner = || label_of("mesh", mesh.name.as_deref(), index);
                problems.extend(problem.map(|problem| problem.node(owner())));
            }
        }
    }
}

/// A name, or the index of something that has none.
pub(crate) fn label(name: &str, index: usize) -> String {
    if name.is_empty() { format!("#{index}") } else { name.to_owned() }
}

/// What messages call a scene, a mesh or a material.
pub(crate) fn label_of(kind: &str, name: Option<&str>, index: usize) -> String {
    format!("{kind} {}", label(name.unwrap_or_default(), index))
}
