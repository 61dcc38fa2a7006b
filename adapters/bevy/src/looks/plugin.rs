//! The hook that gives each node its look.

use std::any::TypeId;
use std::collections::HashSet;

use bevy::gltf::extensions::GltfExtensionHandlers;
use bevy::prelude::*;
use bevy::tasks::block_on;
use gltf_components::{Changes, Node};

use super::attach;
use super::extension::SubsetHandler;
use super::load::LookLoader;
use super::plan::{is_drawn, is_mirrored};
use super::texture_loader::{self, TextureQueue};
use crate::hook::{LevelApp, LevelHook, LevelLoad, LevelUpdate};

pub(crate) struct LooksPlugin {
    /// The types that go on a node's primitives, in place of its own entity.
    pub(crate) on_meshes: HashSet<TypeId>,
}

impl Plugin for LooksPlugin {
    fn build(&self, app: &mut App) {
        let handlers = app.world_mut().get_resource_or_init::<GltfExtensionHandlers>().0.clone();
        block_on(handlers.write()).push(Box::new(SubsetHandler));
        let loader = LookLoader {
            cache: default(),
            textures: TextureQueue::install(app),
            types: app.world().resource::<AppTypeRegistry>().clone(),
        };
        app.add_level_hook(LooksHook { loader, on_meshes: self.on_meshes.clone() });
    }

    fn finish(&self, app: &mut App) {
        texture_loader::register(app);
    }
}

struct LooksHook {
    loader: LookLoader,
    on_meshes: HashSet<TypeId>,
}

impl LevelHook for LooksHook {
    async fn load(&self, load: &mut LevelLoad<'_, '_>) -> Result<(), String> {
        self.loader.load(load).await
    }

    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
        attach::attach(world, update, &self.on_meshes);
    }

    fn needs_load(&self, changes: &Changes) -> bool {
        let inputs = |node: Node<'_>| {
            let materials = node.replaced_materials().map(|material| {
                material.map(|material| (material.file().to_owned(), material.gltf_index()))
            });
            (is_drawn(node), is_mirrored(node), Vec::from_iter(materials))
        };
        changes.level().nodes().any(|node| changes.before(node).map(inputs) != Some(inputs(node)))
    }
}
