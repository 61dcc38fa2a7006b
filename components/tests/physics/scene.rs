//! Writes small levels. Nodes nest under `children`, and name one of the meshes below.

use glam::Vec3;
use gltf_components::{Level, Loader, Memory, Registry};
use serde_json::{Value, json};

type Triangles = Vec<[Vec3; 3]>;

/// Each mesh, as its primitives. The first primitive is tarmac and the second grass.
fn meshes() -> [(&'static str, Vec<Triangles>); 10] {
    let v = Vec3::new;
    let slope = quad(v(0.0, 0.0, 1.0), v(4.0, 2.0, 0.0), v(0.0, 0.0, -2.0));
    let ramp_end = quad(v(4.0, 0.0, 1.0), v(0.0, 0.0, -2.0), v(0.0, 2.0, 0.0));
    let lane = |z| {
        let cell = move |x: i16| quad(v(x.into(), 0.0, z), v(2.0, 0.0, 0.0), v(0.0, 0.0, -6.0));
        (-10..190).step_by(2).flat_map(cell).collect()
    };
    let flanked = |height: f32| {
        let cell = |x: i16| {
            let (left, along) = (v(x.into(), 0.0, 3.0), Vec3::X * 4.0);
            let sides = [
                quad(left, Vec3::Y * height, along),
                quad(left.with_z(-3.0), along, Vec3::Y * height),
            ];
            [quad(left, along, Vec3::Z * -6.0), sides.concat()].concat()
        };
        (-10..190).step_by(4).flat_map(cell).collect()
    };
    let mut botched: Triangles = lane(3.0);
    botched[20..22].iter_mut().for_each(|triangle| triangle.reverse());
    botched.extend(botched[40..44].iter().map(|&[a, b, c]| [c, b, a]).collect::<Vec<_>>());
    botched.insert(0, [3.0, 3.0, -3.0].map(|z| v(60.0, 0.0, z)));
    [
        // 2 m a side, round the origin.
        ("cube", vec![cuboid(-Vec3::ONE, Vec3::splat(2.0))]),
        // 1 x 4 x 1 m, with the origin at a bottom corner.
        ("post", vec![cuboid(Vec3::ZERO, v(1.0, 4.0, 1.0))]),
        // 2 m a side, level, facing up.
        ("quad", vec![quad(v(-1.0, 0.0, 1.0), v(2.0, 0.0, 0.0), v(0.0, 0.0, -2.0))]),
        // Rises by 2 m from x = 0 to x = 4.
        ("ramp", vec![slope, ramp_end]),
        // Level, from x = -10 to x = 190. Tarmac within 3 m of z = 0, then grass up to z = 9.
        ("road", vec![lane(3.0), lane(9.0)]),
        // Its tarmac alone, 1 m thick, and then between walls of 1 m.
        ("slab", vec![flanked(-1.0)]),
        ("channel", vec![flanked(1.0)]),
        // The road with a flipped quad, two doubled ones, and a triangle without area.
        ("botched", vec![botched, lane(9.0)]),
        // The corners of a cube, with no faces.
        ("dots", vec![cuboid(-Vec3::ONE, Vec3::splat(2.0))]),
        // A cube of which only the bounds can be read.
        ("draco", vec![cuboid(-Vec3::ONE, Vec3::splat(2.0))]),
    ]
}

fn quad(corner: Vec3, a: Vec3, b: Vec3) -> Triangles {
    vec![[corner, corner + a, corner + a + b], [corner, corner + a + b, corner + b]]
}

fn cuboid(min: Vec3, size: Vec3) -> Triangles {
    let [x, y, z] = Vec3::AXES.map(|axis| axis * size);
    let sides = |(a, b, c)| [quad(min + c, a, b), quad(min, b, a)].concat();
    [(x, y, z), (y, z, x), (z, x, y)].map(sides).concat()
}

/// Appends a node and all below it, and returns its index.
fn flatten(mut node: Value, mesh_names: &[&str], nodes: &mut Vec<Value>) -> usize {
    if let Some(name) = node["mesh"].as_str() {
        node["mesh"] = mesh_names.iter().position(|&mesh| mesh == name).unwrap().into();
    }
    if let Some(Value::Array(children)) = node.get("children").cloned() {
        node["children"] = children.into_iter().map(|n| flatten(n, mesh_names, nodes)).collect();
    }
    nodes.push(node);
    nodes.len() - 1
}

/// Loads the nodes. `"physics": {..}` on one is short for extras with the flag set.
pub(crate) fn level(roots: impl IntoIterator<Item = Value>) -> Level {
    let (mut bytes, mut accessors, mut described) = (Vec::new(), Vec::new(), Vec::new());
    let meshes = meshes();
    for (name, parts) in &meshes {
        let mut primitives = Vec::new();
        for (material, triangles) in parts.iter().enumerate() {
            let points = triangles.as_flattened();
            let [min, max] = [Vec3::min, Vec3::max].map(|f| points.iter().copied().reduce(f));
            let mut accessor = json!({"componentType": 5126, "type": "VEC3", "count": points.len(),
                "min": min, "max": max});
            let mut primitive =
                json!({"attributes": {"POSITION": accessors.len()}, "material": material});
            if *name == "dots" {
                primitive["mode"] = 0.into();
            }
            if *name == "draco" {
                primitive["extensions"] = json!({"KHR_draco_mesh_compression": {"bufferView": 0}});
            } else {
                (accessor["bufferView"], accessor["byteOffset"]) = (0.into(), bytes.len().into());
                bytes.extend(points.iter().flat_map(Vec3::to_array).flat_map(f32::to_le_bytes));
            }
            accessors.push(accessor);
            primitives.push(primitive);
        }
        described.push(json!({"name": name, "primitives": primitives}));
    }

    let (mut nodes, names) = (Vec::new(), meshes.map(|(name, _)| name));
    let roots: Vec<_> = roots.into_iter().map(|root| flatten(root, &names, &mut nodes)).collect();
    for node in &mut nodes {
        if let Some(physics) = node.as_object_mut().unwrap().remove("physics") {
            node["extras"] = physics;
            node["extras"]["physics"] = true.into();
        }
    }
    let materials = ["tarmac", "grass"].map(|tag| json!({"extras": {"physics_surface": tag}}));
    let document = json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": roots}], "scene": 0, "nodes": nodes,
        "meshes": described, "materials": materials, "accessors": accessors,
        "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"uri": "level.bin", "byteLength": bytes.len()}],
    });
    let files = Memory::new().with("level.gltf", document.to_string()).with("level.bin", bytes);
    Loader::with_source(Registry::linked().unwrap(), files).load("level.gltf").unwrap()
}
