//! One pass over a file's JSON, which keeps only what the loader reads.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::nodes::Reader;
use super::original::Original;
use super::stream::{Stop, Stream};
use super::{Document, Material, Mesh, Scene, ahead, json, label_of};
use crate::limits::Limits;

/// The parts of a file that are checked and not kept.
#[derive(Default)]
pub(super) struct Header {
    pub(super) asset: Option<json::Asset>,
    pub(super) required_extensions: Vec<String>,
}

/// Fills in `document`, and `reader` with the nodes and every table of extras.
pub(super) fn parse(
    stream: &mut Stream<'_>,
    reader: &mut Reader,
    document: &mut Document,
    original: &Original,
    limits: &Limits,
) -> Result<Header, Stop> {
    let (mut header, mut seen) = (Header::default(), Vec::new());
    stream.object(|stream, key| {
        if seen.iter().any(|earlier| earlier == key) {
            return Err(stream.refuse(&format!("`{key}` is there twice")));
        }
        match key {
            "asset" => header.asset = plain(stream)?,
            "extensionsRequired" => header.required_extensions = plain_list(stream)?,
            "scene" => document.default_scene = plain(stream)?,
            "scenes" => document.scenes = list(stream, |stream, at| scene(stream, reader, at))?,
            "nodes" => ahead::read_nodes(stream, reader, original, limits)?,
            "meshes" => document.meshes = list(stream, |stream, at| mesh(stream, reader, at))?,
            "materials" => {
                document.materials = list(stream, |stream, at| material(stream, reader, at))?
            }
            "accessors" => document.accessors = plain_list(stream)?,
            "bufferViews" => document.views = plain_list(stream)?,
            "buffers" => document.buffers = plain_list(stream)?,
            _ if stream.peek()? == Some(b'[') => {
                return stream.list(|stream| plain::<IgnoredAny>(stream).map(drop));
            }
            _ => return plain::<IgnoredAny>(stream).map(drop),
        }
        seen.push(key.to_owned());
        Ok(())
    })?;
    Ok(header)
}

fn plain<T: DeserializeOwned>(stream: &mut Stream<'_>) -> Result<T, Stop> {
    stream.value(|parser, _| T::deserialize(parser))
}

fn plain_list<T: DeserializeOwned>(stream: &mut Stream<'_>) -> Result<Vec<T>, Stop> {
    list(stream, |stream, _| plain(stream))
}

/// `item` is told its position.
fn list<T>(
    stream: &mut Stream<'_>,
    mut item: impl FnMut(&mut Stream<'_>, usize) -> Result<T, Stop>,
) -> Result<Vec<T>, Stop> {
    let mut items = Vec::new();
    stream.list(|stream| item(stream, items.len()).map(|item| items.push(item)))?;
    Ok(items)
}

fn scene(stream: &mut Stream<'_>, reader: &mut Reader, index: usize) -> Result<Scene, Stop> {
    stream.value(|parser, window| {
        let json::Scene { name, nodes, extras } = Deserialize::deserialize(parser)?;
        let extras = reader.split(extras, window, || label_of("scene", name.as_deref(), index))?;
        Ok(Scene { name, roots: nodes.unwrap_or_default(), extras })
    })
}

fn mesh(stream: &mut Stream<'_>, reader: &mut Reader, index: usize) -> Result<Mesh, Stop> {
    stream.value(|parser, window| {
        let json::Mesh { name, primitives, extras } = Deserialize::deserialize(parser)?;
        let extras = reader.split(extras, window, || label_of("mesh", name.as_deref(), index))?;
        Ok(Mesh { name, primitives, extras })
    })
}

fn material(stream: &mut Stream<'_>, reader: &mut Reader, index: usize) -> Result<Material, Stop> {
    stream.value(|parser, window| {
        let json::Material { name, extras } = Deserialize::deserialize(parser)?;
        let owner = || label_of("material", name.as_deref(), index);
        Ok(Material { extras: reader.split(extras, window, owner)?, name })
    })
}
