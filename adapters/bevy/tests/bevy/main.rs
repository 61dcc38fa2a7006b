//! Every test runs a headless `App`, with Bevy's own glTF loader and file watcher.

mod animation;
mod audio;
mod authoring;
mod cameras;
mod defaults;
mod editing;
mod hooks;
mod keeping;
mod loading;
mod looks;
mod moving;
mod parity;
mod physics;
mod play;
mod prefabs;
mod reloading;
mod render;
mod spawning;
mod textures;

use std::path::Path;
use std::time::{Duration, Instant};

use bevy::app::PluginGroupBuilder;
use bevy::prelude::*;
use gltf_components::{Edits, NodeRef, Registry, extras_component};
use gltf_components_bevy::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;

cfg_select! {
    bevy_0_20 => {
        type OnAdd<'w, 't, B> = On<'w, 't, Add<B>>;
        type OnInsert<'w, 't, B> = On<'w, 't, Insert<B>>;
    }
    _ => {
        type OnAdd<'w, 't, B> = On<'w, 't, Add, B>;
        type OnInsert<'w, 't, B> = On<'w, 't, Insert, B>;
    }
}

#[extras_component(key = "health")]
#[derive(Component, Bind, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Health(u32);

#[extras_component(key = "opens")]
#[derive(Component, Clone, Serialize, Deserialize)]
struct Opens(NodeRef);

/// What the level's events have said, in order.
#[derive(Resource, Default)]
struct Journal(Vec<String>);

struct Game {
    app: App,
    folder: TempDir,
}

/// `DefaultPlugins` would open a window whenever the racing example is built alongside.
fn plugins(folder: &Path) -> PluginGroupBuilder {
    MinimalPlugins
        .build()
        .add(TransformPlugin)
        .add(asset_plugin(folder))
        .add(bevy::world_serialization::WorldSerializationPlugin)
        .add(bevy::scene::ScenePlugin)
        .add(ImagePlugin::default())
        .add(bevy::mesh::MeshPlugin)
        .add(bevy::gltf::GltfPlugin::default())
        .add(AnimationPlugin)
        .add(level_plugin())
}

fn asset_plugin(folder: &Path) -> AssetPlugin {
    AssetPlugin { file_path: folder.to_str().unwrap().into(), ..default() }
}

fn level_plugin() -> LevelPlugin {
    LevelPlugin::new(Registry::linked().unwrap())
}

impl Game {
    fn new(files: &[(&str, Value)]) -> Self {
        Self::with(files, |app, plugins| _ = app.add_plugins(plugins))
    }

    fn with(files: &[(&str, Value)], set_up: impl FnOnce(&mut App, PluginGroupBuilder)) -> Self {
        Self::in_folder(files, |app, plugins, _| set_up(app, plugins))
    }

    fn in_folder(
        files: &[(&str, Value)],
        set_up: impl FnOnce(&mut App, PluginGroupBuilder, &Path),
    ) -> Self {
        let mut game = Self { app: App::new(), folder: TempDir::new().unwrap() };
        std::fs::create_dir(game.folder.path().join("props")).unwrap();
        game.write("shapes.bin", triangles([1.0, 2.0, 3.0]));
        game.write("hum.wav", audio::steady_clip());
        files.iter().for_each(|(path, document)| game.export(path, document));

        let app = &mut game.app;
        set_up(app, plugins(game.folder.path()), game.folder.path());
        looks::add_painter(app);
        app.bind::<Opens>().init_resource::<Journal>();
        app.add_observer(|_: On<LevelSpawned>, mut journal: ResMut<Journal>| {
            journal.0.push("spawned".into())
        });
        app.add_observer(|event: On<LevelUpdated>, mut journal: ResMut<Journal>| {
            journal.0.push(format!("updated: {}", event.changes));
        });
        app.add_observer(|event: On<LevelFailed>, mut journal: ResMut<Journal>| {
            journal.0.push(event.message.clone())
        });
        app.finish();
        app.cleanup();
        game
    }

    fn with_levels(files: &[(&str, Value)], levels: LevelPlugin) -> Self {
        Self::with(files, |app, plugins| _ = app.add_plugins(plugins.set(levels)))
    }

    fn server(&self) -> AssetServer {
        self.app.world().resource::<AssetServer>().clone()
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.folder.path().join(path), bytes).unwrap();
    }

    fn export(&self, path: &str, document: &Value) {
        self.write(path, document.to_string());
    }

    /// Writes beside the file and then renames, as the add-on does.
    fn replace(&self, path: &str, document: &Value) {
        self.export("unfinished", document);
        let folder = self.folder.path();
        std::fs::rename(folder.join("unfinished"), folder.join(path)).unwrap();
    }

    fn root(&self, path: &str) -> LevelRoot {
        LevelRoot::new(self.server().load(path.to_owned()))
    }

    fn prefab(&self, path: &str) -> PrefabRoot {
        PrefabRoot::new(self.server().load(path.to_owned()))
    }

    fn request(&mut self, path: &str) -> Entity {
        let root = self.root(path);
        self.app.world_mut().spawn(root).id()
    }

    fn spawn(&mut self, path: &str) -> Entity {
        let root = self.request(path);
        self.wait_for("spawned");
        root
    }

    #[track_caller]
    fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while {
            self.app.update();
            !is_done(self)
        } {
            assert!(Instant::now() < deadline, "{:#?}", self.app.world().resource::<Journal>().0);
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Runs until an event holds `text`, and returns that event.
    #[track_caller]
    fn wait_for(&mut self, text: &str) -> String {
        let find = |game: &Self| {
            game.app.world().resource::<Journal>().0.iter().find(|e| e.contains(text)).cloned()
        };
        self.run_until(|game| find(game).is_some());
        let event = find(self).unwrap();
        self.app.insert_resource(Journal::default());
        event
    }

    /// Exports the level `a.gltf`, and runs until that has been applied.
    #[track_caller]
    fn reload(&mut self, document: &Value) -> String {
        self.export("a.gltf", document);
        self.wait_for("updated")
    }

    fn levels<T: 'static>(&mut self, ask: impl FnOnce(&Levels<'_, '_>) -> T) -> T {
        let mut state = bevy::ecs::system::SystemState::<Levels<'_, '_>>::new(self.app.world_mut());
        ask(&state.get(self.app.world()).unwrap())
    }

    fn try_find(&mut self, root: Entity, name: &str) -> Option<Entity> {
        self.levels(|levels| levels.of(root)?.find(name))
    }

    #[track_caller]
    fn find(&mut self, root: Entity, name: &str) -> Entity {
        self.try_find(root, name).unwrap()
    }

    fn get<C: Component>(&self, entity: Entity) -> Option<&C> {
        self.app.world().get(entity)
    }

    fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.app.world_mut().entity_mut(entity)
    }

    fn count<C: Component>(&mut self) -> usize {
        self.app.world_mut().query::<&C>().iter(self.app.world()).len()
    }

    /// The children of an entity that have a `C`.
    fn parts<C: Component>(&self, entity: Entity) -> Vec<Entity> {
        let children = self.get::<Children>(entity).into_iter().flatten().copied();
        children.filter(|&child| self.get::<C>(child).is_some()).collect()
    }

    /// The vertices of each mesh that an entity draws.
    fn vertices(&self, entity: Entity) -> Vec<&[[f32; 3]]> {
        let meshes = self.app.world().resource::<Assets<Mesh>>();
        let mesh = |part| meshes.get(self.get::<Mesh3d>(part).unwrap()).unwrap();
        let positions =
            |part| mesh(part).attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap();
        self.parts::<Mesh3d>(entity).into_iter().map(positions).collect()
    }

    /// The size of each of the [`triangles`] that an entity draws.
    fn sizes(&self, entity: Entity) -> Vec<f32> {
        self.vertices(entity).iter().map(|vertices| vertices[1][0]).collect()
    }
}

fn triangles(sizes: [f32; 3]) -> Vec<u8> {
    let corners = sizes.map(|size| [0.0, 0.0, 0.0, size, 0.0, 0.0, 0.0, size, 0.0]);
    corners.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// A file whose nodes are roots, unless they are children. Mesh `n` has size `n + 1`.
fn level(nodes: Value) -> Value {
    let list = nodes.as_array().unwrap();
    let is_child = |index: &usize| {
        list.iter()
            .filter_map(|node| node["children"].as_array())
            .any(|c| c.contains(&json!(index)))
    };
    let accessor = |n: u32| {
        json!({
            "bufferView": 0, "byteOffset": 36 * n, "componentType": 5126, "type": "VEC3", "count": 3,
            "min": [0, 0, 0], "max": [n + 1, n + 1, 0],
        })
    };
    let mesh = |n: u32| json!({"name": format!("Shape{n}"), "primitives": [{"attributes": {"POSITION": n}}]});
    json!({
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": Vec::from_iter((0..list.len()).filter(|index| !is_child(index)))}],
        "nodes": nodes,
        "meshes": ([0, 1, 2].map(mesh)),
        "accessors": ([0, 1, 2].map(accessor)),
        "bufferViews": [{"buffer": 0, "byteLength": 108}],
        "buffers": [{"uri": "shapes.bin", "byteLength": 108}],
    })
}

/// The same, for a file in `props/`.
fn prop(nodes: Value) -> Value {
    let mut document = level(nodes);
    document["buffers"][0]["uri"] = json!("../shapes.bin");
    document
}
