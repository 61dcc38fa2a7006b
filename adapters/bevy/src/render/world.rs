//! Turns a level's `render_world` into images, and chooses the world that is in use.

use std::sync::Arc;

use bevy::asset::RenderAssetUsages;
use bevy::image::{CompressedImageFormats, ImageSampler, ImageType};
use bevy::prelude::*;
use gltf_components::AssetPath;
use gltf_components_std::render::RenderWorld;

use super::panorama::Panorama;
use super::units::rgb;
use super::view::ViewTable;
use super::{cascades, cubemap};
use crate::hook::{LevelHook, LevelLoad, LevelUpdate};

/// A level's world and view, ready for a camera.
pub(super) struct WorldLook {
    pub(super) settings: RenderWorld,
    /// The diffuse and the specular map.
    pub(super) lighting: [Handle<Image>; 2],
    /// The sky that they were made from, if it could be read.
    lit_by: Option<AssetPath>,
    pub(super) backdrop: Option<Backdrop>,
    pub(super) table: Option<Arc<ViewTable>>,
}

/// A picture behind the level.
#[derive(Clone)]
pub(super) struct Backdrop {
    pub(super) panorama: Arc<Panorama>,
    pub(super) cubemap: Handle<Image>,
    /// The same with the exposure and the view table. Without `Hdr`, Bevy applies neither to a sky.
    pub(super) shown: Option<Handle<Image>>,
}

/// What a load keeps. The pictures are named by their content, so the settings tell two apart.
#[derive(Clone)]
struct LoadedWorld(Arc<WorldLook>);

impl PartialEq for LoadedWorld {
    fn eq(&self, other: &Self) -> bool {
        self.0.settings == other.0.settings
    }
}

/// On the entity with the `LevelRoot`.
#[derive(Component, Clone)]
pub(super) struct LevelWorld {
    pub(super) look: Arc<WorldLook>,
    node_count: usize,
    /// How far the sun's shadows have to reach, in metres.
    pub(super) extent: f32,
}

pub(super) struct LoadWorld;

impl LevelHook for LoadWorld {
    async fn load(&self, load: &mut LevelLoad<'_, '_>) -> Result<(), String> {
        let level = load.level();
        if let Some(settings) = level.scene().get::<RenderWorld>().filter(|_| !level.is_prefab())
            // A server draws nothing.
            && load.server().get_asset_loader_with_asset_type::<Gltf>().await.is_ok()
        {
            let earlier = load.previous::<LoadedWorld>().map(|LoadedWorld(look)| &**look);
            let look = WorldLook::load(settings.clone(), earlier, load).await;
            load.insert(LoadedWorld(Arc::new(look)));
        }
        Ok(())
    }

    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
        let Ok(mut root) = world.get_entity_mut(update.root()) else { return };
        let level = update.level();
        match update.get::<LoadedWorld>().filter(|_| !update.is_prefab()) {
            Some(LoadedWorld(look)) => root.insert(LevelWorld {
                look: Arc::clone(look),
                node_count: level.nodes().len(),
                extent: cascades::extent(level),
            }),
            None => root.remove::<LevelWorld>(),
        };
    }

    fn despawn(&self, world: &mut World, root: Entity) {
        if let Ok(mut root) = world.get_entity_mut(root) {
            root.remove::<LevelWorld>();
        }
    }
}

impl WorldLook {
    /// Takes over from `earlier` whatever is the same, so that a drag in Blender blurs no sky.
    async fn load(
        settings: RenderWorld,
        earlier: Option<&Self>,
        load: &mut LevelLoad<'_, '_>,
    ) -> Self {
        let RenderWorld { color, sky, exposure, view_table, .. } = &settings;
        let same_view = earlier.filter(|it| it.settings.view_table == *view_table);
        let table = match view_table {
            Some(path) => match same_view.and_then(|it| it.table.clone()) {
                Some(table) => Some(table),
                None => read(load, path, ViewTable::new).await,
            },
            // With `Hdr`, Bevy applies an exposure only together with a table.
            None => (*exposure != 0.0).then(|| Arc::new(ViewTable::standard())),
        };

        let same_backdrop = earlier.filter(|it| behind(&it.settings) == behind(&settings));
        let mut backdrop = same_backdrop.and_then(|it| it.backdrop.clone());
        if let (None, Some(path)) = (&backdrop, behind(&settings))
            && let Some(panorama) = read(load, path, Panorama::new).await
        {
            let image =
                cubemap::from_fn(face_size(&panorama), |direction| panorama.sample(direction));
            let cubemap = add(load, format!("Backdrop {path}"), image);
            backdrop = Some(Backdrop { panorama, cubemap, shown: None });
        }
        if let Some(Backdrop { panorama, shown, .. }) = &mut backdrop {
            let is_shown_alike = same_view.is_some_and(|it| it.settings.exposure == *exposure);
            *shown = shown.take().filter(|_| is_shown_alike).or_else(|| {
                let (table, gain) = (table.as_ref()?, exposure.exp2());
                let show = |direction| table.show(panorama.sample(direction) * gain);
                let label = format!("Backdrop {:?}", (behind(&settings), view_table, exposure));
                Some(add(load, label, cubemap::from_fn(face_size(panorama), show)))
            });
        }

        let is_lit_alike = |it: &&Self| (&it.lit_by, it.settings.color) == (sky, *color);
        let (lighting, lit_by) = match earlier.filter(is_lit_alike) {
            Some(earlier) => (earlier.lighting.clone(), sky.clone()),
            None => {
                let panorama = match (sky, &settings.backdrop) {
                    (Some(path), Some(_)) => read(load, path, Panorama::new).await,
                    (Some(_), None) => backdrop.as_ref().map(|it| Arc::clone(&it.panorama)),
                    (None, _) => None,
                };
                let lit_by = sky.clone().filter(|_| panorama.is_some());
                let plain = || [(); 2].map(|()| cubemap::from_fn(1, |_| rgb(*color)));
                let [diffuse, specular] = panorama.map_or_else(plain, |it| cubemap::lighting(&it));
                let maps = [("Diffuse", diffuse), ("Specular", specular)];
                (
                    maps.map(|(name, map)| add(load, format!("{name} {lit_by:?} {color:?}"), map)),
                    lit_by,
                )
            }
        };
        Self { settings, lighting, lit_by, backdrop, table }
    }
}

/// The picture behind the level.
fn behind(settings: &RenderWorld) -> Option<&AssetPath> {
    settings.backdrop.as_ref().or(settings.sky.as_ref())
}

/// The middle of a face then has pixels as fine as the panorama's.
fn face_size(panorama: &Panorama) -> u32 {
    panorama.width().div_ceil(3).min(2048) as u32
}

fn add(load: &mut LevelLoad<'_, '_>, label: String, image: Image) -> Handle<Image> {
    load.context().add_labeled_asset(label, image)
}

/// A picture that cannot be used is logged. The level still loads, as it does without a texture.
async fn read<T>(
    load: &mut LevelLoad<'_, '_>,
    path: &AssetPath,
    convert: fn(&Image) -> Option<T>,
) -> Option<Arc<T>> {
    let bytes = load.read(path.as_str()).await.map_err(|why| why.to_string());
    let converted = bytes.and_then(|bytes| {
        let image = Image::from_buffer(
            &bytes,
            ImageType::Extension(path.as_str().rsplit('.').next().unwrap_or_default()),
            CompressedImageFormats::NONE,
            true,
            ImageSampler::Default,
            RenderAssetUsages::default(),
        );
        let image = image.map_err(|why| why.to_string())?;
        convert(&image).ok_or_else(|| "it has the wrong size or depth".to_owned())
    });
    converted.inspect_err(|why| warn!("`render_world` cannot use {path}: {why}")).ok().map(Arc::new)
}

/// The world that cameras show, with the root of its level.
#[derive(Resource, Default)]
pub(super) struct WorldInUse(Option<(Entity, LevelWorld)>);

impl WorldInUse {
    pub(super) fn world(&self) -> Option<&LevelWorld> {
        self.0.as_ref().map(|(_, world)| world)
    }

    pub(super) fn look(&self) -> Option<&WorldLook> {
        self.world().map(|world| &*world.look)
    }
}

/// Chooses the level with the most objects. A prop that was made in Blender's default file has a
/// world too, and a `LevelRoot` does not say that it is only a prop.
pub(super) fn choose(worlds: Query<(Entity, &LevelWorld)>, mut in_use: ResMut<WorldInUse>) {
    let root = in_use.0.as_ref().map(|&(root, _)| root);
    let best = worlds.iter().max_by_key(|&(entity, it)| (it.node_count, Some(entity) == root));
    in_use.0 = best.map(|(entity, world)| (entity, world.clone()));
}
