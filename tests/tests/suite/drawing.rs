//! A game with a renderer of its own: what it gets from a level, and what a reload tells it.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::{fs, io};

use gltf_components::draw::{Mesh, gltf};
use gltf_components::{AsyncSource, Changes, Level, Loader, Material, Memory, Node, NodeKey};
use proptest::prelude::*;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{faults, glb, only, quiet, registry, seeded};

/// An object as the artist has it. Each number stands for a whole mesh, colour, picture and so on.
#[derive(Clone, Debug, Default, PartialEq)]
struct Object {
    name: usize,
    x: u8,
    mesh: Option<u8>,
    color: u8,
    picture: Option<u8>,
    weight: u8,
    light: Option<u8>,
    lens: Option<u8>,
    key: Option<u8>,
    holds_prefab: bool,
}

#[derive(Clone, Copy, Debug)]
struct Exporter {
    is_add_on: bool,
    is_binary: bool,
}

const EXPORTERS: [Exporter; 4] = [
    Exporter { is_add_on: true, is_binary: true },
    Exporter { is_add_on: true, is_binary: false },
    Exporter { is_add_on: false, is_binary: true },
    Exporter { is_add_on: false, is_binary: false },
];

type Files = BTreeMap<String, Vec<u8>>;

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
    fn export(self, path: &str, objects: &[Object]) -> Files {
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
fn write(folder: &Path, files: &Files) {
    for old in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap()) {
        if !files.contains_key(old.file_name().to_str().unwrap()) {
            fs::remove_file(old.path()).unwrap();
        }
    }
    files.iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());
}

fn memory(files: &Files) -> Loader {
    let memory = files.iter().fold(Memory::new(), |memory, (name, bytes)| memory.with(name, bytes));
    Loader::with_source(registry!(), memory)
}

fn peak(mesh: Mesh<'_>) -> u8 {
    let mesh = mesh.gltf().unwrap();
    let primitive = mesh.primitives().next().unwrap();
    primitive.reader(mesh.buffers()).read_positions().unwrap().last().unwrap()[1] as u8
}

/// The colour of a material, and the fingerprint of its picture.
fn paint(material: Material<'_>) -> (u8, Option<u64>) {
    let pbr = material.gltf().unwrap().pbr_metallic_roughness();
    let image = pbr.base_color_texture().map(|it| material.image(&it.texture()).fingerprint());
    ((pbr.base_color_factor()[0] * 8.0) as u8, image)
}

/// What a renderer holds for a node, beside its transform.
#[derive(Debug, Default, PartialEq)]
struct Drawn {
    /// The fingerprints of the mesh and the material.
    mesh: Option<(u64, u64)>,
    weight: u8,
    light: Option<u8>,
    lens: Option<u8>,
}

#[derive(Debug, Default, PartialEq)]
struct Renderer {
    meshes: HashMap<u64, u8>,
    materials: HashMap<u64, (u8, Option<u64>)>,
    images: HashMap<u64, u8>,
    nodes: HashMap<NodeKey, Drawn>,
    keys: HashMap<NodeKey, u8>,
}

impl Renderer {
    fn new(level: &Level) -> Self {
        let mut renderer = Self {
            meshes: level.meshes().map(|it| (it.fingerprint(), peak(it))).collect(),
            materials: level.materials().map(|it| (it.fingerprint(), paint(it))).collect(),
            images: level.images().map(|it| (it.fingerprint(), it.bytes().unwrap()[0])).collect(),
            ..Self::default()
        };
        level.nodes().for_each(|node| renderer.draw(node));
        level.nodes().for_each(|node| renderer.animate(node));
        renderer
    }

    /// Fails if it is told to upload something twice, or to free what it does not have.
    fn follow(&mut self, changes: &Changes) {
        for mesh in changes.new_meshes() {
            assert_eq!(self.meshes.insert(mesh.fingerprint(), peak(mesh)), None);
        }
        for material in changes.new_materials() {
            assert_eq!(self.materials.insert(material.fingerprint(), paint(material)), None);
        }
        for image in changes.new_images() {
            assert_eq!(self.images.insert(image.fingerprint(), image.bytes().unwrap()[0]), None);
        }
        changes.dropped_meshes().for_each(|it| _ = self.meshes.remove(&it.fingerprint()).unwrap());
        changes
            .dropped_materials()
            .for_each(|it| _ = self.materials.remove(&it.fingerprint()).unwrap());
        changes.dropped_images().for_each(|it| _ = self.images.remove(&it.fingerprint()).unwrap());
        for node in changes.removed() {
            self.nodes.remove(&node.key());
            self.keys.remove(&node.key());
        }
        changes.redrawn().for_each(|node| self.draw(node));
        changes.reanimated().for_each(|node| self.animate(node));
    }

    fn draw(&mut self, node: Node<'_>) {
        let material = node.materials().next().flatten();
        let drawn = Drawn {
            mesh: node.mesh().map(Mesh::fingerprint).zip(material.map(Material::fingerprint)),
            weight: node.morph_weights().first().map_or(0, |&weight| weight as u8),
            light: node.light().unwrap().map(|light| light.intensity() as u8),
            lens: node.camera().unwrap().map(|camera| match camera.projection() {
                gltf::camera::Projection::Perspective(lens) => lens.yfov() as u8,
                gltf::camera::Projection::Orthographic(_) => unreachable!(),
            }),
        };
        self.nodes.remove(&node.key());
        self.nodes.extend((drawn != Drawn::default()).then_some((node.key(), drawn)));
    }

    fn animate(&mut self, node: Node<'_>) {
        self.keys.remove(&node.key());
        for (moved, pose) in node.clips().flat_map(|clip| clip.sample(0.0).unwrap()) {
            self.keys.insert(moved.key(), pose.transform.translation.y as u8);
        }
    }

    /// Checks the picture against what the artist made, and not against another load.
    fn assert_shows(&self, level: &Level, files: &[Vec<Object>; 2]) {
        for node in level.nodes() {
            let mut objects = files[usize::from(node.holder().is_some())].iter();
            let made = objects.find(|it| node.name() == Some(&it.name.to_string())).unwrap();
            let drawn = self.nodes.get(&node.key());
            let mesh = drawn.and_then(|drawn| {
                let (mesh, material) = drawn.mesh?;
                let (color, image) = self.materials[&material];
                Some((self.meshes[&mesh], color, image.map(|it| self.images[&it]), drawn.weight))
            });
            assert_eq!(mesh, made.mesh.map(|peak| (peak, made.color, made.picture, made.weight)));
            assert_eq!(
                drawn.map_or((None, None), |it| (it.light, it.lens)),
                (made.light, made.lens)
            );
            assert_eq!(self.keys.get(&node.key()).copied(), made.key);
        }
    }
}

/// An object that has one of everything.
fn object(name: usize, all: u8) -> Object {
    let (mesh, picture, light, lens, key) = (Some(all), Some(all), Some(all), Some(all), Some(all));
    Object { name, mesh, color: all, picture, light, lens, key, ..Object::default() }
}

fn project(exporter: Exporter, [level, prefab]: &[Vec<Object>; 2]) -> Files {
    exporter.export("level", level).into_iter().chain(exporter.export("prefab", prefab)).collect()
}

#[test]
fn an_export_between_a_load_and_its_uploads_changes_nothing_that_is_drawn() {
    for exporter in EXPORTERS {
        let holder = Object { name: 3, holds_prefab: true, ..Object::default() };
        let loaded = [vec![object(1, 1), object(2, 2), holder.clone()], vec![object(1, 3)]];
        let folder = TempDir::new().unwrap();
        write(folder.path(), &project(exporter, &loaded));
        let loader = Loader::new(registry!(), folder.path()).keep_assets();
        let (level, car) =
            (loader.load("level").unwrap(), loader.request("prefab").prefab().load());

        // Each index now means something else, and the old buffers are gone.
        let later = [vec![holder, object(4, 4), object(1, 5)], vec![object(2, 6), object(1, 7)]];
        write(folder.path(), &project(exporter, &later));
        Renderer::new(quiet(&level)).assert_shows(&level, &loaded);
        let spawn = car.unwrap().for_spawn(&Default::default(), None).unwrap();
        assert_eq!(peak(spawn.find("1").unwrap().mesh().unwrap()), 3);

        let level = loader.reload(&level).unwrap();
        Renderer::new(&level).assert_shows(&level, &later);
    }
}

fn edit(objects: &mut Vec<Object>, serial: usize, (kind, which, value): (u8, usize, u8)) {
    if kind == 0 || objects.is_empty() {
        return objects.insert(which % (objects.len() + 1), object(serial, value));
    }
    let (at, optional) = (which % objects.len(), (value > 0).then_some(value));
    match kind {
        1 => _ = objects.remove(at),
        2 => objects.swap(at, 0),
        3 => objects[at].x = value,
        4 => objects[at].mesh = optional,
        5 => objects[at].color = value,
        6 => objects[at].picture = optional,
        7 => objects[at].weight = value,
        8 => objects[at].light = optional,
        9 => objects[at].lens = optional,
        10 => objects[at].key = optional,
        _ => objects[at].holds_prefab ^= true,
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn a_renderer_that_follows_the_changes_holds_what_a_fresh_load_would(
        exporter in prop::sample::select(&EXPORTERS[..]),
        edits in prop::collection::vec((any::<bool>(), (0..13_u8, 0..8_usize, 0..4_u8)), 1..16),
    ) {
        let holder = |name| Object { holds_prefab: true, ..object(name, 1) };
        let mut files = [vec![holder(100), holder(101)], vec![object(102, 2)]];
        let folder = TempDir::new().unwrap();
        write(folder.path(), &project(exporter, &files));
        let loader = || Loader::new(registry!(), folder.path()).keep_assets();
        let (running, mut level) = { let loader = loader(); (loader.clone(), loader.load("level").unwrap()) };
        let mut renderer = Renderer::new(&level);

        for (serial, (in_prefab, change)) in edits.into_iter().enumerate() {
            edit(&mut files[usize::from(in_prefab)], serial, change);
            files[1].iter_mut().for_each(|object| object.holds_prefab = false);
            write(folder.path(), &project(exporter, &files));
            let newer = running.reload(&level).unwrap();
            renderer.follow(&Changes::between(&level, &newer));
            level = newer;
            prop_assert_eq!(&renderer, &Renderer::new(&loader().load("level").unwrap()));
            renderer.assert_shows(&level, &files);
        }
    }
}

#[test]
fn no_change_of_a_look_or_a_key_passes_for_no_change() {
    const COLOR: u8 = 5;
    for exporter in EXPORTERS {
        let load = |objects: &[Object], with: fn(Loader) -> Loader| {
            with(memory(&exporter.export("level", objects))).load("level").unwrap()
        };
        let before = vec![object(1, 1), object(2, 2)];
        for (kind, told) in
            (3..).zip(["1 moved"].into_iter().chain(["1 redrawn"; 6]).chain(["1 reanimated"]))
        {
            let mut after = before.clone();
            edit(&mut after, 0, (kind, 0, 3));
            let changes = |with| Changes::between(&load(&before, with), &load(&after, with));
            assert_eq!(changes(Loader::keep_assets).to_string(), told, "{kind} {exporter:?}");
            assert_eq!(changes(Loader::compare_assets).to_string(), told);

            let plain = changes(|loader| loader);
            assert!(!plain.is_empty());
            if exporter.is_add_on {
                assert_eq!(plain.to_string(), told);
            } else if kind == COLOR {
                assert_eq!(plain.to_string(), "meshes, materials or clips may differ");
            }
        }
    }
}

/// Files that arrive at once, with the path of each that was read.
struct Server(Files, Vec<String>);

impl AsyncSource for Server {
    async fn read(&mut self, path: &str) -> io::Result<Arc<[u8]>> {
        self.1.push(path.into());
        Ok(self.0.get(path).ok_or(io::ErrorKind::NotFound)?[..].into())
    }

    async fn exists(&mut self, path: &str) -> io::Result<()> {
        self.0.get(path).map(drop).ok_or(io::ErrorKind::NotFound.into())
    }
}

#[test]
fn after_a_move_only_the_level_is_read_and_nothing_is_uploaded() {
    let files = |x| EXPORTERS[1].export("level", &[Object { x, ..object(1, 1) }]);
    let fetch = |request: gltf_components::Request, x| {
        let mut server = Server(files(x), Vec::new());
        let load = std::pin::pin!(request.load_async(&mut server))
            .poll(&mut Context::from_waker(Waker::noop()));
        let Poll::Ready(level) = load else { unreachable!() };
        (level.unwrap(), server.1)
    };
    let loader = memory(&Files::new()).keep_assets();
    let (mut level, read) = fetch(loader.request("level"), 0);
    assert_eq!(read.len(), files(0).len());
    for x in 1..4 {
        let (newer, read) = fetch(loader.request(&level), x);
        let changes = Changes::between(&level, quiet(&newer));
        assert_eq!((read, changes.to_string()), (vec!["level".into()], "1 moved".into()));
        assert_eq!(changes.new_meshes().count() + changes.new_images().count(), 0);
        level = newer;
    }
    assert_eq!(peak(level.meshes().next().unwrap()), 1);

    let (level, read) = fetch(loader.leave_image_files().request("level"), 0);
    let image = level.images().next().unwrap();
    assert_eq!((image.path(), read.len()), (Some("01010101.bin"), files(0).len() - 1));
    assert_eq!(image.bytes().unwrap_err().code(), "assets-not-kept");
}

#[test]
fn a_loader_that_keeps_nothing_says_what_to_call() {
    let level = memory(&EXPORTERS[0].export("level", &[object(1, 1)])).load("level").unwrap();
    let problem = level.meshes().next().unwrap().gltf().unwrap_err();
    assert!(problem.message().contains("Loader::keep_assets"), "{problem}");
    assert_eq!(level.gltf_files().count(), 0);
}

/// A `.gltf` of one object, with one value of its JSON set.
fn altered(changes: &[(&str, &str, Value)]) -> Level {
    let mut files = EXPORTERS[3].export("level", &[object(1, 1)]);
    let mut json: Value = serde_json::from_slice(&files["level"]).unwrap();
    for (pointer, key, value) in changes {
        json.pointer_mut(pointer).unwrap()[key] = value.clone();
    }
    files.insert("level".into(), json.to_string().into());
    memory(&files).keep_assets().load("level").unwrap_or_else(|error| error.into_partial())
}

#[test]
fn a_mesh_that_the_gltf_crate_would_misread_is_refused_by_name() {
    let primitive = "/meshes/0/primitives/0";
    for (pointer, key, value, cause) in [
        ("/accessors/0", "count", json!(0), "an accessor is empty"),
        ("/accessors/0", "count", json!(4), "4 elements do not fit"),
        ("/accessors/0", "componentType", json!(5122), "its positions are stored as I16"),
        ("/accessors/0", "type", json!("VEC2"), "positions cannot be VEC2"),
        ("/accessors/0", "bufferView", Value::Null, "its positions are compressed"),
        ("/bufferViews/0", "byteLength", json!(400), "is truncated"),
        ("/bufferViews/0", "byteStride", json!(4), "a stride of 4"),
        ("/buffers/0", "uri", json!("gone.bin"), "there is no file \"gone.bin\""),
        (primitive, "indices", json!(1), "its indices are stored as F32"),
        (primitive, "attributes", json!({"POSITION": 9}), "an accessor that the file lacks"),
        (primitive, "attributes", json!({"POSITION": 0, "NORMAL": 2}), "not one for each vertex"),
        ("/cameras/0", "type", json!("orthographic"), "cameras[0] lacks"),
        ("/textures/0", "source", json!(7), "textures[0] has no image"),
    ] {
        let level = altered(&[(pointer, key, value)]);
        let problem = level.meshes().next().unwrap().gltf().unwrap_err();
        let message = problem.message();
        assert!(
            message.contains("\"level\" cannot be read") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn valid_files_that_the_gltf_crate_refuses_are_drawn() {
    let pointer = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {}}});
    let level = altered(&[
        ("", "extensionsRequired", json!(["EXT_texture_webp"])),
        ("", "textures", json!([{"extensions": {"EXT_texture_webp": {"source": 0}}}])),
        ("", "scenes", json!([{"nodes": [0]}, {}])),
        ("", "images", json!([{"uri": "data:image\\/webp;base64,CQk="}])),
        ("/animations/0/channels/0", "target", pointer),
        ("/materials/0/pbrMetallicRoughness/baseColorTexture", "texCoord", json!(-1)),
    ]);
    let image = level.images().next().unwrap();
    assert_eq!(paint(level.materials().next().unwrap()), (1, Some(image.fingerprint())));
    assert_eq!((image.bytes().unwrap(), level.clips().count()), (&[9, 9][..], 0));
}

#[test]
fn a_missing_image_is_a_warning_and_one_outside_the_root_an_error() {
    let level = altered(&[("/images/0", "uri", json!("gone.png"))]);
    assert_eq!((only(&level).code, level.has_errors()), ("missing-file", false));
    assert!(level.files().any(|file| file == "gone.png"));
    assert_eq!(level.images().next().unwrap().bytes().unwrap_err().code(), "missing-file");

    let level = altered(&[("/images/0", "uri", json!("../secret.png"))]);
    assert_eq!(
        (faults(&level), level.has_errors()),
        (vec![("forbidden-path", "images[0].uri")], true)
    );
}

#[test]
fn each_instance_of_a_skinned_prefab_has_its_own_joints() {
    let mut files = EXPORTERS[3].export("prefab", &[object(1, 1), object(2, 2)]);
    let mut prefab: Value = serde_json::from_slice(&files["prefab"]).unwrap();
    (prefab["nodes"][0]["skin"], prefab["skins"]) = (json!(0), json!([{"joints": [1, 0]}]));
    files.insert("prefab".into(), prefab.to_string().into());
    let holder = |name| Object { name, holds_prefab: true, ..Object::default() };
    files.extend(EXPORTERS[3].export("level", &[holder(7), holder(8)]));
    let level = memory(&files).keep_assets().load("level").unwrap();
    for holder in ["7", "8"] {
        let body = level.find(&format!("{holder}/1")).unwrap();
        let joints = Vec::from_iter(body.joints().map(|joint| joint.unwrap().path()));
        assert_eq!(joints, [format!("/{holder}/2"), format!("/{holder}/1")]);
        assert_eq!(body.skin().unwrap().unwrap().joints().count(), 2);
    }
}
