//! Parsing a file with the gltf crate.
//!
//! That crate refuses some valid files, and its views panic on some faults that it lets through.
//! So the first are put in a form that it takes, and the second are refused here.

use gltf::json::validation::{Checked, Error, Validate};
use gltf::json::{self, Path, Root};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::diagnostic::{Problem, code};

/// The root without its scenes and its required extensions, which the load has dealt with.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RootMembers {
    accessors: Vec<json::Accessor>,
    animations: Vec<Value>,
    buffers: Vec<json::Buffer>,
    buffer_views: Vec<json::buffer::View>,
    cameras: Vec<json::Camera>,
    extensions: Option<json::extensions::root::Root>,
    images: Vec<json::Image>,
    materials: Vec<Value>,
    meshes: Vec<json::Mesh>,
    nodes: Vec<json::Node>,
    samplers: Vec<json::texture::Sampler>,
    skins: Vec<json::Skin>,
    textures: Vec<Value>,
}

pub(super) fn parse(text: &[u8]) -> Result<gltf::Document, Problem> {
    let parser = &mut serde_json::Deserializer::from_slice(text);
    let members = RootMembers::deserialize(parser).map_err(invalid)?;
    let node_count = members.nodes.len();
    let root = Root {
        accessors: members.accessors,
        animations: adapt(members.animations, |it| keep_node_channels(it, node_count))?,
        buffers: members.buffers,
        buffer_views: members.buffer_views,
        cameras: members.cameras,
        extensions: members.extensions,
        images: members.images,
        materials: adapt(members.materials, use_first_uvs)?,
        meshes: members.meshes,
        nodes: members.nodes,
        samplers: members.samplers,
        skins: members.skins,
        textures: adapt(members.textures, use_extension_image)?,
        ..Root::default()
    };
    match fault_that_panics(&root).or_else(|| fault(&root)) {
        Some(fault) => Err(invalid(fault)),
        None => Ok(gltf::Document::from_json_without_validation(root)),
    }
}

fn adapt<T: DeserializeOwned>(
    entries: Vec<Value>,
    change: impl Fn(&mut Value),
) -> Result<Vec<T>, Problem> {
    let convert = |mut entry| {
        change(&mut entry);
        serde_json::from_value(entry).map_err(invalid)
    };
    entries.into_iter().map(convert).collect()
}

/// Leaves out the channels of extensions, such as `KHR_animation_pointer`.
fn keep_node_channels(animation: &mut Value, node_count: usize) {
    let Some(Value::Array(channels)) = animation.get_mut("channels") else { return };
    channels.retain(|channel| {
        let (node, path) = (channel["target"]["node"].as_u64(), channel["target"]["path"].as_str());
        node.is_some_and(|node| node < node_count as u64)
            && matches!(path, Some("translation" | "rotation" | "scale" | "weights"))
    });
}

/// Blender 5.3 writes `"texCoord": -1` for a textured mesh that has no UVs.
fn use_first_uvs(material: &mut Value) {
    let Value::Object(members) = material else { return };
    members.retain(|key, value| key != "texCoord" || *value != -1);
    members.iter_mut().filter(|(key, _)| *key != "extras").for_each(|(_, it)| use_first_uvs(it));
}

fn use_extension_image(texture: &mut Value) {
    let mut extensions = texture["extensions"].as_object().into_iter().flat_map(|it| it.values());
    let offered = extensions.find_map(|extension| extension.get("source").cloned());
    if let Some((members, image)) = texture.as_object_mut().zip(offered) {
        members.entry("source").or_insert(image);
    }
}

/// The first fault that the crate's own validation finds.
fn fault(root: &Root) -> Option<String> {
    let mut first = None;
    root.validate(root, Path::new, &mut |path, error| {
        // Draco leaves its accessors without a view. Only a mesh that has one is refused.
        if first.is_none() && !(error == Error::Missing && path().0.ends_with("].bufferView")) {
            first = Some(format!("{}: {}", path(), error.to_string().to_lowercase()));
        }
    });
    first
}

/// The first fault on which that validation, or a view, would panic.
fn fault_that_panics(root: &Root) -> Option<String> {
    let mesh = root.meshes.iter().position(|mesh| {
        let mut accessors = mesh.primitives.iter().flat_map(|it| it.attributes.values());
        accessors.any(|&accessor| root.get(accessor).is_none())
    });
    let image = root.images.iter().position(|image| match image.buffer_view {
        Some(_) => image.mime_type.is_none(),
        None => image.uri.is_none(),
    });
    let camera = root.cameras.iter().position(|camera| match camera.type_ {
        Checked::Valid(json::camera::Type::Orthographic) => camera.orthographic.is_none(),
        _ => camera.perspective.is_none(),
    });
    let texture = root.textures.iter().position(|texture| root.get(texture.source).is_none());
    let faults = [
        mesh.map(|at| format!("meshes[{at}] uses an accessor that the file lacks")),
        image.map(|at| format!("images[{at}] needs a `uri`, or a `bufferView` and a `mimeType`")),
        camera.map(|at| format!("cameras[{at}] lacks the settings of its type")),
        texture.map(|at| format!("textures[{at}] has no image")),
    ];
    faults.into_iter().flatten().next()
}

fn invalid(fault: impl std::fmt::Display) -> Problem {
    Problem::error(code::INVALID_GLTF, format!("it is not valid glTF: {fault}"))
}
