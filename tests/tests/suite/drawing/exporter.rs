//! Writes levels as the add-on and as other tools do, from objects that are a few numbers each.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use gltf_components::{Loader, Memory};
use serde_json::{Value, json};

use crate::support::{glb, registry};

/// An object as the artist has it. Each number stands for a whole mesh, colour, picture and so on.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Object {
    pub(super) name: usize,
    pub(super) x: u8,
    pub(super) mesh: Option<u8>,
    pub(super) color: u8,
    pub(super) picture: Option<u8>,
    pub(super) weight: u8,
    pub(super) light: Option<u8>,
    pub(super) lens: Option<u8>,
    pub(super) key: Option<u8>,
    pub(super) holds_prefab: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Exporter {
    pub(super) is_add_on: bool,
    pub(super) is_binary: bool,
}

pub(super) const EXPORTERS: [Exporter; 4] = [
    Exporter { is_add_on: true, is_binary: true },
    Exporter { is_add_on: true, is_binary: false },
    Exporter { is_add_on: false, is_binary: true },
    Exporter { is_add_on: false, is_binary: false },
];

pub(super) type Files = BTreeMap<String, Vec<u8>>;

/// A glTF file that is being written.
struct Writer<'a> {
    exporter: Exporter,
    path: &'a str,
    json: Value,
    binary: Vec<u8>,
    files: Files,
}

impl Writer<'_> {
    fn add(&mut self, list: &str, entry: Value) -> usize {
        let list = self.json.as_object_mut().unwrap().entry(list).or_insert(json!([]));
        list.as_array_mut().unwrap().push(entry);
        list.as_array().unwrap().len() - 1
    }

    /// The add-on names a file by its content. Other tools write over the same names.
    fn file(&mut self, bytes: &[u8]) -> Value {
        let content: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        let place = format!("{}.{}", self.path, self.files.len());
        let uri = format!("{}.bin", if self.exporter.is_add_on { &content } else { &place });
        self.files.insert(uri.clone(), bytes.into());
        json!({"uri": uri, "byteLength": bytes.len(), "extras": stated(bytes)})
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let (buffer, start) = if self.exporter.is_binary {
            let start = self.binary.len();
            self.binary.extend(bytes);
            (0, start)
        } else {
            let file = self.file(bytes);
            (self.add("buffers", file), 0)
        };
        self.add(
            "bufferViews",
            json!({"buffer": buffer, "byteOffset": start, "byteLength": bytes.len()}),
        )
    }

    fn accessor(&mut self, shape: &str, numbers: &[u8]) -> usize {
        let bytes = Vec::from_iter(numbers.iter().flat_map(|&it| f32::from(it).to_le_bytes()));
        let (view, count) =
            (self.view(&bytes), numbers.len() / if shape == "VEC3" { 3 } else { 1 });
        let bounds = [0, 0, 0];
        self.add("accessors", json!({"bufferView": view, "componentType": 5126, "count": count, "type": shape, "min": bounds, "max": bounds}))
    }

    fn mesh(&mut self, peak: u8, Object { color, picture, .. }: &Object) -> usize {
        let mut pbr = json!({"baseColorFactor": [f32::from(*color) / 8.0, 0, 0, 1]});
        if let &Some(picture) = picture {
            let image = if self.exporter.is_binary {
                json!({"bufferView": self.view(&[picture; 4]), "mimeType": "image/png", "extras": stated(picture)})
            } else {
                self.file(&[picture; 4])
            };
            let source = self.add("images", image);
            pbr["baseColorTexture"] =
                json!({"index": self.add("textures", json!({"source": source}))});
        }
        let material = json!({"pbrMetallicRoughness": pbr, "extras": stated((color, picture))});
        let material = self.add("materials", material);
        let positions = self.accessor("VEC3", &[0, 0, 0, 1, 0, 0, 0, peak, 0]);
        let primitive = json!({"attributes": {"POSITION": positions}, "material": material});
        self.add("meshes", json!({"primitives": [primitive], "extras": stated(peak)}))
    }

    fn object(&mut self, index: usize, object: &Object) {
        let mut node = json!({"name": object.name.to_string(), "translation": [object.x, 0, 0]});
        if let Some(peak) = object.mesh {
            (node["mesh"], node["weights"]) =
                (self.mesh(peak, object).into(), json!([object.weight]));
        }
        if let Some(strength) = object.light {
            let light = self.add("lights", json!({"type": "point", "intensity": strength}));
            node["extensions"] = json!({"KHR_lights_punctual": {"light": light}});
        }
        if let Some(lens) = object.lens {
            let camera = json!({"type": "perspective", "perspective": {"yfov": lens, "znear": 1}});
            node["camera"] = self.add("cameras", camera).into();
        }
        if let Some(key) = object.key {
            let (input, output) =
                (self.accessor("SCALAR", &[0]), self.accessor("VEC3", &[0, key, 0]));
            self.add(
                "animations",
                json!({
                    "channels": [{"sampler": 0, "target": {"node": index, "path": "translation"}}],
                    "samplers": [{"input": input, "output": output}],
                    "extras": stated(key),
                }),
            );
        }
        if object.holds_prefab {
            node["extras"] = json!({"prefab": "prefab"});
        }
        self.add("nodes", node);
    }
}

fn stated(content: impl std::fmt::Debug) -> Value {
    json!({"extras_meta": {"hash": format!("{content:?}")}})
}

impl Exporter {
    pub(super) fn export(self, path: &str, objects: &[Object]) -> Files {
        let generator = if self.is_add_on { "gltf-components" } else { "Another tool" };
        let json = json!({"asset": {"version": "2.0", "generator": generator}, "lights": []});
        let mut writer = Writer { exporter: self, path, json, binary: vec![], files: Files::new() };
        objects.iter().enumerate().for_each(|(index, object)| writer.object(index, object));
        let Writer { mut json, binary, mut files, .. } = writer;
        let lights = json.as_object_mut().unwrap().remove("lights");
        json["extensions"] = json!({"KHR_lights_punctual": {"lights": lights}});
        let bytes = if self.is_binary {
            json["buffers"] = json!([{"byteLength": binary.len()}]);
            glb(&json.to_string(), &binary)
        } else {
            json.to_string().into()
        };
        files.insert(path.into(), bytes);
        files
    }
}

/// Writes over the files that are there, and deletes the others, as the add-on does in time.
pub(super) fn write(folder: &Path, files: &Files) {
    for old in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap()) {
        if !files.contains_key(old.file_name().to_str().unwrap()) {
            fs::remove_file(old.path()).unwrap();
        }
    }
    files.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
}

pub(super) fn memory(files: &Files) -> Loader {
    let memory = files.iter().fold(Memory::new(), |memory, (name, bytes)| memory.with(name, bytes));
    Loader::with_source(registry!(), memory)
}

/// An object that has one of everything.
pub(super) fn object(name: usize, all: u8) -> Object {
    let (mesh, picture, light, lens, key) = (Some(all), Some(all), Some(all), Some(all), Some(all));
    Object { name, mesh, color: all, picture, light, lens, key, ..Object::default() }
}

pub(super) fn project(exporter: Exporter, [level, prefab]: &[Vec<Object>; 2]) -> Files {
    exporter.export("level", level).into_iter().chain(exporter.export("prefab", prefab)).collect()
}
