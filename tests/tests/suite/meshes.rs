//! Each form that glTF has for one square, and what a component reads from it.

use std::sync::Arc;

use gltf_components::file::{Bounds, MeshData};
use gltf_components::glam::Vec3;
use gltf_components::{Build, Context, Level, Loader, Memory, Problem, Property, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{Requests, glb, only, quiet, registry};

#[extras_component(key = "probe", build = Asked, manual)]
#[derive(Clone, Serialize)]
pub(crate) struct Probe {
    pub(crate) bounds: Option<Bounds>,
    #[serde(skip)]
    pub(crate) data: Option<Arc<MeshData>>,
}

#[derive(Property, Serialize, Deserialize)]
enum Asked {
    Bounds,
    Data,
}

impl Build<Asked> for Probe {
    fn build(asked: Asked, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        let data = if let Asked::Data = asked { cx.mesh_data()? } else { None };
        Ok(Some(Self { bounds: cx.mesh_bounds()?, data }))
    }
}

const CORNERS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
const SQUARE: Bounds = Bounds { min: Vec3::ZERO, max: Vec3::new(1.0, 1.0, 0.0) };

/// A file with one mesh, whose buffer holds the positions and then the indices.
#[derive(Clone)]
struct Square {
    json: Value,
    buffer: Vec<u8>,
}

fn floats(points: &[[f32; 3]]) -> Vec<u8> {
    points.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect()
}

impl Square {
    fn new(positions: &[u8], indices: &[u8]) -> Self {
        let json = json!({
            "asset": {"version": "2.0"},
            "nodes": [{"name": "Floor", "mesh": 0, "extras": {"probe": "Data"}}],
            "meshes": [{"name": "Tile", "primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
            "accessors": [
                {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 4},
                {"bufferView": 1, "componentType": 5121, "type": "SCALAR", "count": indices.len()},
            ],
            "bufferViews": [
                {"buffer": 0, "byteLength": positions.len()},
                {"buffer": 0, "byteOffset": positions.len(), "byteLength": indices.len()},
            ],
            "buffers": [{}],
        });
        Self { json, buffer: [positions, indices].concat() }
    }

    fn plain() -> Self {
        Self::new(&floats(&CORNERS), &[0, 1, 2, 1, 3, 2])
    }

    /// Sets the member at a JSON pointer.
    fn set(mut self, pointer: &str, value: impl Into<Value>) -> Self {
        let (object, member) = pointer.rsplit_once('/').unwrap();
        self.json.pointer_mut(object).unwrap()[member] = value.into();
        self
    }

    fn declared(self) -> Self {
        self.set("/accessors/0/min", [0, 0, 0]).set("/accessors/0/max", [1, 1, 0])
    }

    fn load(&self) -> Level {
        let files = Memory::new().with("a.glb", glb(&self.json.to_string(), &self.buffer));
        let files =
            files.with("my tile.bin", &self.buffer).with("lfs.bin", "version https://git-lfs");
        Loader::with_source(registry!(Probe), files).load_lenient("a.glb")
    }

    #[track_caller]
    fn probe(&self) -> Probe {
        quiet(&self.load()).query::<Probe>().next().unwrap().1.clone()
    }

    /// Two triangles that cover the unit square and face +Z.
    #[track_caller]
    fn assert_reads(&self) {
        let Probe { bounds, data: Some(data) } = self.probe() else { panic!("no data") };
        let corners = |triangle: &[u32; 3]| triangle.map(|index| data.positions()[index as usize]);
        let triangles: Vec<_> = data.triangles().iter().map(corners).collect();
        let normals: Vec<_> = triangles.iter().map(|&[a, b, c]| (b - a).cross(c - a)).collect();
        assert_eq!((bounds, normals), (Some(SQUARE), vec![Vec3::Z; 2]));
        assert_eq!(triangles.as_flattened().iter().sum::<Vec3>(), Vec3::new(3.0, 3.0, 0.0));
    }
}

const PRIMITIVE_MODE: &str = "/meshes/0/primitives/0/mode";
const PRIMITIVE_INDICES: &str = "/meshes/0/primitives/0/indices";

#[test]
fn buffers_are_embedded_external_or_data_uris() {
    Square::plain().assert_reads();
    Square::plain().set("/buffers/0/uri", "my%20tile.bin").assert_reads();
    let encoded: String =
        Square::plain().buffer.iter().map(|byte| format!("%{byte:02X}")).collect();
    Square::plain().set("/buffers/0/uri", format!("data:,{encoded}")).assert_reads();
    let base64 = "data:application/gltf-buffer;base64,\
        AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAAAACAPwAAgD8AAAAAAAECAQMC";
    Square::plain().set("/buffers/0/uri", base64).assert_reads();
}

#[test]
fn faces_are_lists_strips_or_fans_with_indices_of_any_width_or_none() {
    let corners = floats(&CORNERS);
    Square::new(&corners, &[0, 1, 2, 3]).set(PRIMITIVE_MODE, 5).assert_reads();
    Square::new(&corners, &[0, 1, 3, 2]).set(PRIMITIVE_MODE, 6).assert_reads();
    Square::plain().set(PRIMITIVE_MODE, 5).set(PRIMITIVE_INDICES, ()).assert_reads();
    for (kind, width) in [(5123, 2), (5125, 4)] {
        let indices = [0_u32, 1, 2, 1, 3, 2].map(|index| index.to_le_bytes()[..width].to_vec());
        let square = Square::new(&corners, &indices.concat()).set("/accessors/1/count", 6);
        square.set("/accessors/1/componentType", kind).assert_reads();
    }
    let lines = Square::plain().set(PRIMITIVE_MODE, 1).probe().data.unwrap();
    assert_eq!((lines.positions().len(), lines.triangles().len()), (4, 0));
}

#[test]
fn positions_may_be_quantised_and_interleaved() {
    let ones: [(u32, &[u8], bool); 5] = [
        (5120, &[127], true),
        (5121, &[255], true),
        (5122, &[255, 127], true),
        (5123, &[255, 255], true),
        (5122, &[1, 0], false),
    ];
    for (kind, one, normalized) in ones {
        let spell = |number: f32| one.iter().map(move |&byte| byte * number as u8);
        let vertex = |corner: [f32; 3]| corner.into_iter().flat_map(spell).chain([0xEE; 6]);
        let positions: Vec<u8> = CORNERS.into_iter().flat_map(vertex).collect();
        let square = Square::new(&positions, &[0, 1, 2, 1, 3, 2])
            .set("/accessors/0/componentType", kind)
            .set("/accessors/0/normalized", normalized)
            .set("/bufferViews/0/byteStride", positions.len() / 4);
        square.assert_reads();
        let top = one.iter().rfold(0, |sum, &byte| sum * 256 + u32::from(byte));
        square.declared().set("/accessors/0/max", [top, top, 0]).assert_reads();
    }
}

/// The last three corners come from a sparse accessor, with these indices.
fn sparse(base: [[f32; 3]; 4], indices: [u8; 3]) -> Square {
    let positions = [floats(&base), floats(&CORNERS[1..]), indices.into()].concat();
    let sparse = json!({
        "count": 3,
        "values": {"bufferView": 0, "byteOffset": 48},
        "indices": {"bufferView": 0, "byteOffset": 84, "componentType": 5121},
    });
    Square::new(&positions, &[0, 1, 2, 1, 3, 2]).set("/accessors/0/sparse", sparse)
}

#[test]
fn a_sparse_accessor_lies_on_a_view_or_on_zeros() {
    sparse([[0.0; 3], [9.0; 3], [9.0; 3], [9.0; 3]], [1, 2, 3]).assert_reads();
    sparse([[9.0; 3]; 4], [1, 2, 3]).set("/accessors/0/bufferView", ()).assert_reads();
}

#[test]
fn primitives_are_joined_and_remembered() {
    let primitive = json!({"attributes": {"POSITION": 0}, "indices": 1});
    let square = Square::plain().set("/meshes/0/primitives", json!([primitive, {}, primitive]));
    let data = square.probe().data.unwrap();
    assert_eq!(data.triangles(), [[0, 1, 2], [1, 3, 2], [4, 5, 6], [5, 7, 6]]);
    assert_eq!([0, 1, 2, 3].map(|triangle| data.primitive_of(triangle)), [0, 0, 2, 2]);
}

#[test]
fn a_mesh_that_has_no_decoder_has_bounds_and_no_data() {
    let probe = Square::plain().set("/accessors/0/bufferView", ()).declared().probe();
    assert_eq!((probe.bounds, probe.data), (Some(SQUARE), None));
}

#[test]
fn declared_bounds_need_no_vertices_and_unsound_ones_are_measured() {
    let square = Square::plain().declared().set("/nodes/0/extras/probe", "Bounds");
    assert_eq!(square.clone().set("/buffers/0/uri", "lfs.bin").probe().bounds, Some(SQUARE));
    for max in [json!([1, 1]), json!([-1, 1, 0]), json!([1e39, 1, 0]), json!([null, 1, 0])] {
        assert_eq!(square.clone().set("/accessors/0/max", max).probe().bounds, Some(SQUARE));
    }
}

#[test]
fn a_broken_mesh_is_an_error_that_names_object_and_mesh() {
    let with = |pointer, value: Value| Square::plain().set(pointer, value);
    let broken = [
        (with(PRIMITIVE_INDICES, json!(77)), "invalid-mesh"),
        (with(PRIMITIVE_MODE, json!(7)), "invalid-mesh"),
        (with("/accessors/0/count", json!(5)), "invalid-mesh"),
        (with("/accessors/0/count", json!(3)), "invalid-mesh"),
        (with("/accessors/0/count", json!(u64::MAX)), "limit-exceeded"),
        (with("/accessors/0/type", json!("VEC2")), "invalid-mesh"),
        (with("/accessors/0/bufferView", json!(9)), "invalid-mesh"),
        (with("/accessors/0/byteOffset", json!(u64::MAX)), "invalid-mesh"),
        (with("/accessors/1/componentType", json!(5126)), "invalid-mesh"),
        (with("/bufferViews/0/byteStride", json!(4)), "invalid-mesh"),
        (with("/bufferViews/0/buffer", json!(9)), "invalid-mesh"),
        (with("/bufferViews/0/byteOffset", json!(u64::MAX)), "truncated-file"),
        (with("/buffers/0/uri", json!("data:;base64,!")), "invalid-mesh"),
        (with("/buffers/0/uri", json!("data:;base64,AAAA")), "truncated-file"),
        (with("/buffers/0/uri", json!("lfs.bin")), "lfs-pointer"),
        (Square::new(&floats(&[[f32::NAN; 3]; 4]), &[0, 1, 2]), "invalid-mesh"),
        (sparse([[0.0; 3]; 4], [1, 2, 4]), "invalid-mesh"),
        (sparse([[0.0; 3]; 4], [3, 2, 1]), "invalid-mesh"),
    ];
    for (square, code) in broken {
        let level = square.load();
        assert!(level.has_errors(), "{}", square.json);
        let found = only(&level);
        assert_eq!((found.code, found.node.as_deref()), (code, Some("Floor")), "{found}");
        assert!(found.message.contains("\"Tile\""), "{found}");
    }
    assert!(with("/buffers/0/uri", json!("absent.bin")).load().has_errors());
}

#[test]
fn the_limit_counts_the_triangles_of_a_strip() {
    let strip = Square::new(&floats(&CORNERS), &[0; 90]).set(PRIMITIVE_MODE, 5);
    let load = |mesh_elements| {
        let mut limits = gltf_components::Limits::default();
        limits.mesh_elements = mesh_elements;
        let files = Memory::new().with("a.glb", glb(&strip.json.to_string(), &strip.buffer));
        Loader::with_source(registry!(Probe), files).limits(limits).load_lenient("a.glb")
    };
    quiet(&load(4 + 88));
    assert_eq!(only(&load(4 + 87)).code, "limit-exceeded");
}
