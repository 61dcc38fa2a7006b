//! Loads levels from a server into a hecs world, and tells `run.js` what it has.
#![cfg(target_family = "wasm")]

use gltf_components::glam::Affine3A;
use gltf_components::{Level, Loader, Memory, Registry, Spawned, Web};
use gltf_components_std::physics::{Geometry, Physics};
use gltf_components_third_party as _;
use serde_json::{Value, json};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

/// The keys of the components that the linker has kept.
#[wasm_bindgen]
pub fn linked_keys() -> Result<Vec<String>, JsError> {
    Ok(Registry::linked()?.schemas().map(|schema| schema.key.to_string()).collect())
}

#[wasm_bindgen]
pub struct Game {
    loader: Loader,
    server: Web,
    world: hecs::World,
    spawned: Spawned<hecs::Entity>,
}

#[wasm_bindgen]
impl Game {
    pub async fn load(root: &str, path: &str, registers: bool) -> Result<Game, JsError> {
        let registry = if registers { Registry::linked()? } else { Registry::new() };
        let (loader, mut server) = (Loader::with_source(registry, Memory::new()), Web::new(root));
        let level = loader.request(path).load_async(&mut server).await?;
        let mut world = hecs::World::new();
        let spawned = level.spawn(&mut world);
        Ok(Self { loader, server, world, spawned })
    }

    pub async fn reload(&mut self) -> Result<(), JsError> {
        let level = self.loader.request(self.spawned.level()).load_async(&mut self.server).await?;
        self.spawned.update(&mut self.world, &level);
        Ok(())
    }

    /// The level's warnings, and each body in the world by the path of its node, as JSON.
    pub fn describe(&self) -> String {
        let level: &Level = self.spawned.level();
        let bodies = level.nodes().filter_map(|node| {
            let entity = self.spawned.entity(node.key())?;
            let physics = self.world.get::<&Physics>(entity).ok()?;
            let triangles = match physics.shape(Affine3A::IDENTITY)?.geometry {
                Geometry::Mesh { triangles, .. } => triangles.len(),
                _ => 0,
            };
            let body =
                json!({"entity": entity.id(), "mass": physics.mass(), "triangles": triangles});
            Some((node.path(), body))
        });
        let diagnostics = level.diagnostics().iter().map(ToString::to_string);
        json!({"bodies": Value::from_iter(bodies), "diagnostics": Value::from_iter(diagnostics)})
            .to_string()
    }
}
