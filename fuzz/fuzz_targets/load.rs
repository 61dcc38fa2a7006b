//! Loads any bytes as a level, and walks all that comes out. Nothing may panic, hang or balloon.

#![no_main]

use std::collections::BTreeMap;
use std::hint::black_box;
use std::sync::LazyLock;

use gltf_components::glam::{Quat, Vec3};
use gltf_components::{
    AssetPath, Changes, Color, Level, Limits, LoadError, Loader, Memory, NodeRef, Property,
    Registry, extras_component,
};
use gltf_components_interop as _;
use gltf_components_std::physics::Physics;
use gltf_components_std::spline::Spline;
use serde::{Deserialize, Serialize};

/// Every kind of field that the built-ins lack.
#[extras_component(key = "all")]
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct All {
    node: Option<NodeRef>,
    file: Option<AssetPath>,
    tint: Color,
    #[extras(blender_axes)]
    turn: Quat,
    pair: (u8, String),
    grid: [i64; 2],
    map: BTreeMap<String, Vec<Step>>,
    #[extras(opaque)]
    any: serde_json::Value,
}

#[derive(Clone, Property, Serialize, Deserialize)]
enum Step {
    Wait,
    Go { by: Vec3 },
    Many(Vec<Step>),
}

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| Registry::linked().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A form feed, which JSON never holds, starts a second file for the level to refer to.
    let split = bytes.iter().position(|&byte| byte == 0x0C).filter(|_| !bytes.starts_with(b"glTF"));
    let (text, other) = split.map_or((bytes, &[][..]), |at| (&bytes[..at], &bytes[at + 1..]));
    let files = Memory::new().with("level.gltf", text).with("props/lamp.gltf", other);

    let mut limits = Limits::default();
    (limits.nodes, limits.mesh_elements, limits.sampled_points) = (2_000, 20_000, 20_000);
    let loader = Loader::with_source(REGISTRY.clone(), files).limits(limits.clone());
    let level = loader.load("level.gltf").unwrap_or_else(LoadError::into_partial);
    walk(&level);
    assert!(level.has_errors() || !is_broken_json(text));

    limits.threads = 1;
    let again =
        loader.clone().limits(limits).load("level.gltf").unwrap_or_else(LoadError::into_partial);
    assert_eq!(level.diagnostics(), again.diagnostics());
    assert!(Changes::between(&level, &again).is_empty());
    draw(&loader.keep_assets().load("level.gltf").unwrap_or_else(LoadError::into_partial));
});

/// Whatever the level hands out, the gltf crate must read without a panic.
fn draw(level: &Level) {
    for mesh in level.meshes().filter_map(|mesh| black_box(mesh).gltf().ok()) {
        for primitive in mesh.primitives() {
            let reader = primitive.reader(mesh.buffers());
            black_box((
                reader.read_positions().map(Iterator::last),
                primitive.material().alpha_mode(),
            ));
            black_box(reader.read_indices().map(|indices| indices.into_u32().last()));
        }
    }
    level.images().for_each(|image| _ = black_box((image.fingerprint(), image.bytes())));
    level.materials().for_each(|material| _ = black_box(material.fingerprint()));
    level.clips().flat_map(|clip| clip.sample(0.5)).flatten().for_each(|it| _ = black_box(it));
}

/// The loader reads the commonest forms without serde_json, and must accept nothing more.
fn is_broken_json(text: &[u8]) -> bool {
    let is_plain = text.starts_with(b"{") && !text.contains(&0);
    is_plain && serde_json::from_slice::<serde::de::IgnoredAny>(text).is_err()
}

fn walk(level: &Level) {
    for diagnostic in level.diagnostics() {
        assert!(!diagnostic.to_string().contains(|c: char| c.is_control() && c != '\n'));
        black_box(diagnostic.excerpt.as_ref().map(|it| &it.text[it.highlight.clone()]));
    }
    for node in level.nodes() {
        assert!(node.world_transform().is_finite() && node.local_transform().is_finite());
        assert_eq!(level.node(node.key()), Some(node));
        black_box((level.find(&node.path()), node.properties().count(), node.materials().count()));
        node.components().for_each(|component| _ = serde_json::to_string(&component).unwrap());
    }
    for (node, physics) in level.query::<Physics>() {
        black_box(physics.shape(node.world_transform()));
    }
    for (node, spline) in level.query::<Spline>() {
        spline.transformed(node.world_transform()).for_each(|curve| _ = black_box(curve.length()));
    }
}
