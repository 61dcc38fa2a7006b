//! A renderer gets the version that was loaded, and can follow reloads by `Changes` alone.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use gltf_components::draw::{Mesh, gltf};
use gltf_components::{AsyncSource, Changes, Level, Loader, Material, Node, NodeKey};
use proptest::prelude::*;
use tempfile::TempDir;

use super::exporter::{EXPORTERS, Files, Object, memory, object, project, write};
use super::{paint, peak};
use crate::support::{quiet, registry, seeded};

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
fn a_buffer_that_arrives_late_is_uploaded_then() {
    let files = EXPORTERS[1].export("level", &[object(1, 1)]);
    let only_json = Files::from([("level".into(), files["level"].clone())]);
    let [early, late] =
        [only_json, files].map(|it| memory(&it).keep_assets().load("level").unwrap());
    assert!(early.meshes().all(|mesh| mesh.gltf().is_err()));
    let changes = Changes::between(&early, &late);
    assert_eq!(
        (Vec::from_iter(changes.new_meshes().map(peak)), changes.new_images().count()),
        (vec![1], 1)
    );
}
