//! From a file to a [`Document`], in one pass over its JSON that keeps only what the loader reads.

use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::value::RawValue;

use super::buffer::is_data_uri;
use super::container::Container;
use super::json::{
    Asset, ImageJson, META_KEY, MeshJson, NamedExtras, RootExtensions, SceneJson, lenient,
};
use super::json_file::JsonFile;
use super::lists::Span;
use super::nodes::NodeParser;
use super::parsed::{
    Document, GltfAnimation, GltfDevice, GltfImage, GltfMaterial, GltfMesh, GltfScene, label,
    label_of,
};
use super::record::{Record, moved_files};
use super::stream::{ParseError, Stream};
use super::{parse_error, second_thread, version};
use crate::diagnostic::{Problem, code};
use crate::ids::GltfNodeId;
use crate::limits::{Budget, Limits};
use crate::source::{Source, unreadable};

/// Reads the file at `path`. Faults that leave the rest of it usable go to `problems`.
pub fn read_document(
    source: &Arc<dyn Source>,
    path: &str,
    limits: &Limits,
    json_bytes: &mut Budget,
    problems: &mut Vec<Problem>,
) -> Result<Document, Problem> {
    let file = &mut *source.open(path).map_err(|error| unreadable(path, &error))?;
    let Container { json, binary } = Container::find(file, path)?;
    json_bytes.spend(json.end - json.start)?;
    let json_file = JsonFile::new(source.clone(), path, json);
    let mut stream = Stream::new(file, 0..json_file.len());

    let mut parser = FileParser::default();
    if let Err(error) = parser.parse(&mut stream, &json_file, limits) {
        if parser.nodes.lists.nodes.len() > limits.nodes {
            return Err(limits.too_many_nodes());
        }
        let problem = parse_error::explain(error, stream.window(), &json_file, path);
        return Err(problem.with_node(parser.broken_node(&stream)));
    }
    version::check(parser.asset.as_ref())?;
    problems.extend(parser.asset.as_ref().and_then(version::unmet_minimum));
    let (path, json_file) = (path.to_owned(), Some(json_file));
    Ok(Document { path, json_file, binary, ..parser.finish(problems) })
}

#[derive(Default)]
struct FileParser {
    document: Document,
    /// The nodes, and every table of extras.
    nodes: NodeParser,
    asset: Option<Asset>,
}

impl FileParser {
    fn parse(
        &mut self,
        stream: &mut Stream<'_>,
        json_file: &JsonFile,
        limits: &Limits,
    ) -> Result<(), ParseError> {
        let Self { document, nodes, asset } = self;
        let mut seen = Vec::new();
        stream.object(|stream, key| {
            if seen.iter().any(|earlier| earlier == key) {
                return Err(stream.error(&format!("`{key}` is there twice")));
            }
            match key {
                "asset" => *asset = deserialize(stream)?,
                "extensionsRequired" => document.required_extensions = deserialize_list(stream)?,
                "extensionsUsed" => {
                    document.used_extensions = lenient(&deserialize::<Box<RawValue>>(stream)?);
                    return Ok(());
                }
                "scene" => document.default_scene = deserialize(stream)?,
                "scenes" => document.scenes = list(stream, |stream, at| scene(stream, nodes, at))?,
                "nodes" => second_thread::read_nodes(stream, nodes, json_file, limits)?,
                "meshes" => {
                    document.meshes = list(stream, |stream, at| mesh(stream, nodes, at))?.into()
                }
                "materials" => {
                    document.materials = list(stream, |stream, at| material(stream, nodes, at))?
                }
                "cameras" => document.cameras = devices(stream, nodes, "camera", |it| lenient(it))?,
                "extensions" => document.lights = devices(stream, nodes, "light", lights)?,
                "skins" => document.skins = deserialize_list(stream)?,
                "accessors" => document.accessors = deserialize_list(stream)?,
                "bufferViews" => document.views = deserialize_list(stream)?,
                "buffers" => document.buffers = deserialize_list(stream)?,
                // A level can do without these two, so no fault in them fails the load.
                "images" if stream.peek()? == Some(b'[') => {
                    document.images = list(stream, |stream, _| image(stream))?;
                    return Ok(());
                }
                "animations" if stream.peek()? == Some(b'[') => {
                    let animation = |json| GltfAnimation { json, parsed: OnceLock::new() };
                    document.animations =
                        list(stream, |stream, _| deserialize(stream).map(animation))?;
                    return Ok(());
                }
                // A list is skipped item by item, so that it need not fit in the window.
                _ if stream.peek()? == Some(b'[') => {
                    return stream.list(|stream| deserialize::<IgnoredAny>(stream).map(drop));
                }
                _ => return deserialize::<IgnoredAny>(stream).map(drop),
            }
            seen.push(key.to_owned());
            Ok(())
        })
    }

    /// What messages call the node in which the parse failed, if it failed in one.
    fn broken_node(&self, stream: &Stream<'_>) -> Option<String> {
        let (lists, name_so_far) = (&self.nodes.lists, self.nodes.unfinished_name?);
        let name = parse_error::name_of_broken_node(stream.window().text);
        Some(label(name.as_deref().or(Some(lists.names.get(name_so_far))), lists.nodes.len()))
    }

    fn finish(self, problems: &mut Vec<Problem>) -> Document {
        let Self { mut document, nodes, asset, .. } = self;
        document.record = asset.as_ref().and_then(Record::of);
        document.moved = asset.as_ref().map(moved_files).unwrap_or_default();
        document.generator = asset.and_then(|asset| asset.generator);
        let exporter =
            document.record.as_ref().map(|it| &it.generator).or(document.generator.as_ref());
        document.renumbers_keys = exporter.is_some_and(|name| version::may_be_blender_5(name));
        document.meta_key = nodes.keys.get(META_KEY);
        document.keys = nodes.keys.list;
        document.lists = nodes.lists;
        let stray_indices = drop_stray_indices(&mut document);
        document.trusts_instance_meshes =
            document.is_from_add_on() || document.has_kept_instance_meshes();

        let node = nodes.node_without_table.map(|node| document.label(node));
        problems.extend(node.into_iter().chain(nodes.other_without_table).map(|owner| {
            let message = "extras that are not a table hold no properties";
            Problem::note(code::EXTRAS_NOT_A_TABLE, message).with_node(owner)
        }));
        problems.extend(stray_indices);
        document
    }
}

/// Removes and reports each use of a mesh or a material that the file does not have.
fn drop_stray_indices(document: &mut Document) -> Vec<Problem> {
    let stray = |what: &str, index: usize, count: usize| {
        let message = format!("it uses {what} {index}, but the file has {count}");
        Problem::error(code::INVALID_GLTF, message)
    };
    let (meshes, materials) = (document.meshes.len(), document.materials.len());
    let mut problems = Vec::new();
    for node in document.nodes().keys() {
        if let Some(mesh) = document.lists.nodes[node].mesh.take_if(|it| it.index() >= meshes) {
            problems.push(stray("mesh", mesh.index(), meshes).with_node(document.label(node)));
        }
    }
    for (index, mesh) in document.meshes.iter_mut().enumerate() {
        for primitive in &mut mesh.primitives {
            if let Some(material) = primitive.material.take_if(|it| it.index() >= materials) {
                let owner = label_of("mesh", mesh.name.as_deref(), index);
                problems.push(stray("material", material.index(), materials).with_node(owner));
            }
        }
    }
    problems
}

/// What is lost of a file's extensions, once its importers have run.
pub fn unread_extensions(document: &Document, is_imported: impl Fn(&str) -> bool) -> Vec<Problem> {
    let mut unread = document.required_extensions.clone();
    unread.retain(|name| !is_imported(name));
    let instanced = document.gpu_instanced_nodes();
    let instanced = instanced.filter_map(|node| gpu_instance_warning(document, node));
    version::unknown_extensions(&unread).chain(instanced).collect()
}

/// GPU instances are not nodes, so they have none of their node's components.
fn gpu_instance_warning(document: &Document, id: GltfNodeId) -> Option<Problem> {
    let node = &document.nodes()[id];
    let tables = [node.extras, document.mesh_tables(id).extras];
    let mut extras = tables.into_iter().flat_map(|table| document.extras(table));
    extras.any(|extra| Some(extra.key) != document.meta_key).then(|| {
        let message = "it is drawn as GPU instances, but its components are made only once";
        Problem::warning(code::GPU_INSTANCES, message)
            .help("export with GPU Instances off")
            .with_node(document.label(id))
    })
}

fn deserialize<T: DeserializeOwned>(stream: &mut Stream<'_>) -> Result<T, ParseError> {
    stream.value(|parser, _| T::deserialize(parser))
}

fn deserialize_list<T: DeserializeOwned>(stream: &mut Stream<'_>) -> Result<Vec<T>, ParseError> {
    list(stream, |stream, _| deserialize(stream))
}

/// Reads a list. `item` reads one item, and is told its position.
fn list<T>(
    stream: &mut Stream<'_>,
    mut item: impl FnMut(&mut Stream<'_>, usize) -> Result<T, ParseError>,
) -> Result<Vec<T>, ParseError> {
    let mut items = Vec::new();
    stream.list(|stream| item(stream, items.len()).map(|item| items.push(item)))?;
    Ok(items)
}

fn scene(
    stream: &mut Stream<'_>,
    nodes: &mut NodeParser,
    index: usize,
) -> Result<GltfScene, ParseError> {
    stream.value(|parser, window| {
        let SceneJson { name, nodes: roots, extras } = Deserialize::deserialize(parser)?;
        let extras =
            nodes.split_extras(extras, window, || label_of("scene", name.as_deref(), index))?;
        Ok(GltfScene { name, roots: roots.unwrap_or_default(), extras })
    })
}

fn mesh(
    stream: &mut Stream<'_>,
    nodes: &mut NodeParser,
    index: usize,
) -> Result<GltfMesh, ParseError> {
    stream.value(|parser, window| {
        let MeshJson { name, primitives, weights, extras } = Deserialize::deserialize(parser)?;
        let extras =
            nodes.split_extras(extras, window, || label_of("mesh", name.as_deref(), index))?;
        Ok(GltfMesh { name, primitives, weights: weights.unwrap_or_default(), extras })
    })
}

fn material(
    stream: &mut Stream<'_>,
    nodes: &mut NodeParser,
    index: usize,
) -> Result<GltfMaterial, ParseError> {
    stream.value(|parser, window| {
        let NamedExtras { name, extras } = Deserialize::deserialize(parser)?;
        let owner = || label_of("material", name.as_deref(), index);
        Ok(GltfMaterial { extras: nodes.split_extras(extras, window, owner)?, name })
    })
}

fn image(stream: &mut Stream<'_>) -> Result<GltfImage, ParseError> {
    stream.value(|parser, window| {
        let ImageJson { name, uri, buffer_view, extras } =
            lenient(Deserialize::deserialize(parser)?);
        let mut image = GltfImage { name, file_uri: None, data_uri: None, buffer_view, extras };
        match uri {
            Some(uri) if is_data_uri(uri.get().trim_start_matches('"')) => {
                let within = Span::within(window.text, uri.get()).unwrap_or_default().range();
                image.data_uri = Some(window.start + within.start..window.start + within.end);
            }
            _ => image.file_uri = uri.and_then(lenient),
        }
        Ok(image)
    })
}

/// Reads each camera or light that `find` finds in the next value.
fn devices(
    stream: &mut Stream<'_>,
    nodes: &mut NodeParser,
    kind: &str,
    find: impl Fn(&RawValue) -> Vec<&RawValue>,
) -> Result<Vec<GltfDevice>, ParseError> {
    stream.value(|parser, window| {
        let all = find(Deserialize::deserialize(parser)?).into_iter().enumerate();
        all.map(|(index, json)| {
            let NamedExtras { name, extras } = lenient(json);
            let owner = || label_of(kind, name.as_deref(), index);
            let extras = nodes.split_extras(extras, window, owner)?;
            Ok(GltfDevice { json: json.to_owned(), extras })
        })
        .collect()
    })
}

fn lights(extensions: &RawValue) -> Vec<&RawValue> {
    lenient::<RootExtensions<'_>>(extensions).lights.map(|it| it.lights).unwrap_or_default()
}
