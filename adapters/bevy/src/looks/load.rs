//! Loads the looks of a level, one file at a time.

use bevy::prelude::*;
use gltf_components::Node;

use super::cache::{LoadedPieces, LookCache};
use super::look::{Look, Looks};
use super::materials::Palette;
use super::piece::SceneReader;
use super::plan::Planner;
use super::texture_loader::TextureQueue;
use super::textures::Textures;
use crate::hook::LevelLoad;
use crate::subset::SubsetSource;

pub(super) struct LookLoader {
    pub(super) cache: LookCache,
    pub(super) textures: TextureQueue,
    pub(super) types: AppTypeRegistry,
}

impl LookLoader {
    pub(super) async fn load(&self, load: &mut LevelLoad<'_, '_>) -> Result<(), String> {
        let mut pieces = LoadedPieces::new(self.cache.clone());
        let mut textures = Textures::new(self.textures.clone());
        let mut keys = Vec::new();
        let documents = SubsetSource::all(load, |_| true).await?;
        let mut palettes = Vec::new();
        for document in &documents {
            palettes
                .push(Palette { document, textures: textures.of_materials(document, load).await });
        }
        for palette in &palettes {
            let mut planner = Planner::new(palette, &palettes, &mut pieces);
            for &(at, node) in &palette.document.nodes {
                keys.push((node.index(), planner.own_piece(at), planner.mesh_piece(at, node)?));
            }
            textures.prepare(planner.textures(), load).await;
            let (subset, new) = planner.finish(&textures);
            if !subset.is_empty() {
                let read = |gltf: &_| SceneReader::read_all(gltf, new.pieces, &self.types.read());
                pieces.add(new.labels, subset.load(load, read).await?);
            }
        }
        textures.wait(load).await;

        let level = load.level().clone();
        load.insert_last(move || {
            let joints = |node: Node<'_>| node.joints().map(|joint| joint.map(Node::key)).collect();
            let look = |node| Look { joints: joints(node), ..default() };
            let mut looks = Vec::from_iter(level.nodes().map(look));
            pieces.share();
            for (node, own, mesh) in keys {
                looks[node].own = pieces.get(own);
                looks[node].mesh = mesh.and_then(|key| pieces.get(key));
            }
            Looks::new(looks)
        });
        Ok(())
    }
}
