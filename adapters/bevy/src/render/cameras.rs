//! Gives every 3D camera the world and the view that are in use.

use std::sync::Arc;

use bevy::camera::{Hdr, NormalizedRenderTarget, RenderTarget};
use bevy::core_pipeline::tonemapping::{Tonemapping, TonemappingLuts};
use bevy::ecs::query::QueryData;
use bevy::light::{AtmosphereEnvironmentMapLight, Skybox};
use bevy::prelude::*;
use bevy::render::view::ColorGrading;

use super::given::Given;
use super::units::{light_scale, linear, rgb};
use super::view::ViewTable;
use super::world::{WorldInUse, WorldLook};
use crate::version::NO_TONE_CURVE;

/// A skybox's image and brightness.
type SkyboxKey = (Option<AssetId<Image>>, f32);

/// What a camera was last given.
#[derive(Component, Clone, Copy, Default)]
pub(super) struct CameraSettings {
    tonemapping: Given<Tonemapping>,
    exposure: Given<f32>,
    /// The inner `None` is `ClearColorConfig::None`, and the outer one its default.
    clear_color: Given<Option<Option<Color>>>,
    skybox: Given<Option<SkyboxKey>>,
    environment: Given<Option<AssetId<Image>>>,
    ambient_brightness: Given<Option<f32>>,
}

impl CameraSettings {
    pub(super) fn has_given(&self, light: &EnvironmentMapLight) -> bool {
        self.environment.0 == Some(light.specular_map.id())
    }
}

/// The table that stands in for Bevy's own Blender Filmic.
#[derive(Resource, Default)]
pub(super) struct InstalledTable {
    table: Option<Arc<ViewTable>>,
    /// Every table goes into this one image, because Bevy keeps a bind group with it.
    image: Option<Handle<Image>>,
    /// Bevy's own, while it is replaced.
    original: Option<Handle<Image>>,
}

/// Puts the view table in place, unless the game has chosen Blender Filmic itself.
pub(super) fn install_table(
    in_use: Res<WorldInUse>,
    cameras: Query<(&Tonemapping, Option<&CameraSettings>)>,
    mut installed: ResMut<InstalledTable>,
    If(mut tables): If<ResMut<TonemappingLuts>>,
    If(mut images): If<ResMut<Assets<Image>>>,
) {
    let is_taken = cameras.iter().any(|(&chosen, given)| {
        chosen == Tonemapping::BlenderFilmic && given.is_none_or(|it| it.tonemapping.0 != chosen)
    });
    let wanted = in_use.look().and_then(|look| look.table.as_ref()).filter(|_| !is_taken);
    if wanted.map(Arc::as_ptr) == installed.table.as_ref().map(Arc::as_ptr) {
        return;
    }
    installed.table = wanted.cloned();
    if let Some(table) = wanted {
        let image = installed.image.get_or_insert_with(|| images.reserve_handle()).clone();
        images.insert(&image, table.image()).expect("the handle is alive");
        let replaced = std::mem::replace(&mut tables.blender_filmic, image);
        installed.original.get_or_insert(replaced);
    } else if let Some(original) = installed.original.take() {
        tables.blender_filmic = original;
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct View {
    entity: Entity,
    given: Option<&'static CameraSettings>,
    camera: &'static mut Camera,
    target: &'static RenderTarget,
    projection: &'static Projection,
    transform: &'static GlobalTransform,
    is_hdr: Has<Hdr>,
    tonemapping: Option<&'static mut Tonemapping>,
    grading: Option<&'static mut ColorGrading>,
    skybox: Option<&'static Skybox>,
    environment: Option<&'static EnvironmentMapLight>,
    ambient: Option<&'static AmbientLight>,
    /// With either, Bevy is to make the `EnvironmentMapLight`.
    generators: (Has<GeneratedEnvironmentMapLight>, Has<AtmosphereEnvironmentMapLight>),
}

pub(super) fn show_world(
    in_use: Res<WorldInUse>,
    installed: Res<InstalledTable>,
    (clear_color, ambient): (Option<Res<ClearColor>>, Option<Res<GlobalAmbientLight>>),
    mut views: Query<View, With<Camera3d>>,
    flat: Query<(&Camera, &RenderTarget), Without<Camera3d>>,
    mut commands: Commands,
) {
    let look = in_use.look();
    let has_own_background = clear_color.is_some_and(|it| it.0 != ClearColor::default().0);
    let usual = GlobalAmbientLight::default();
    let has_own_ambient =
        ambient.is_some_and(|it| (it.color, it.brightness) != (usual.color, usual.brightness));
    let cameras = views.iter().map(|view| (view.camera, view.target)).chain(flat);
    let layers = Vec::from_iter(cameras.filter(|(it, _)| it.is_active).map(CameraLayer::new));

    for mut view in &mut views {
        let mut given = view.given.copied().unwrap_or_default();
        let mut entity = commands.entity(view.entity);
        let layer = CameraLayer::new((&view.camera, view.target));
        let is_overlay = layers.iter().any(|other| layer.is_over(other));
        view.set_view(&mut given, look, installed.table.is_some());
        view.set_light(&mut given, look, has_own_ambient, &mut entity);
        view.set_background(
            &mut given,
            look.filter(|_| !has_own_background && !is_overlay),
            &mut entity,
        );
        if look.is_some() || view.given.is_some() {
            entity.try_insert(given);
        }
    }
}

/// Where a camera draws. A sky on a later camera would hide what an earlier one drew there.
struct CameraLayer {
    target: Option<NormalizedRenderTarget>,
    area: Option<URect>,
    order: isize,
}

impl CameraLayer {
    fn new((camera, target): (&Camera, &RenderTarget)) -> Self {
        let target = target.normalize(Some(Entity::PLACEHOLDER));
        Self { target, area: camera.physical_viewport_rect(), order: camera.order }
    }

    fn is_over(&self, other: &Self) -> bool {
        self.order > other.order && self.target == other.target && self.area == other.area
    }
}

impl ViewItem<'_, '_> {
    fn set_view(&mut self, given: &mut CameraSettings, look: Option<&WorldLook>, has_table: bool) {
        let only_clips = look.is_some_and(|look| look.settings.view_table.is_none());
        let wanted = match (has_table, only_clips) {
            (true, _) => Tonemapping::BlenderFilmic,
            (false, true) => NO_TONE_CURVE,
            (false, false) => Tonemapping::default(),
        };
        if let Some(tonemapping) = &mut self.tonemapping
            && given.tonemapping.should_change(**tonemapping, wanted)
        {
            **tonemapping = wanted;
        }
        let wanted = look.map_or(0.0, |look| look.settings.exposure);
        if let Some(grading) = &mut self.grading
            && given.exposure.should_change(grading.global.exposure, wanted)
        {
            grading.global.exposure = wanted;
        }
    }

    fn set_light(
        &self,
        given: &mut CameraSettings,
        look: Option<&WorldLook>,
        has_own_ambient: bool,
        entity: &mut EntityCommands<'_>,
    ) {
        let maps = look.map(|look| &look.lighting).filter(|_| self.generators == (false, false));
        let current = self.environment.map(|light| light.specular_map.id());
        if given.environment.should_change(current, maps.map(|[_, specular]| specular.id())) {
            let new = EnvironmentMapLight { intensity: light_scale(), ..default() };
            let light = self.environment.cloned().unwrap_or(new);
            let with_maps = |[diffuse_map, specular_map]: [_; 2]| EnvironmentMapLight {
                diffuse_map,
                specular_map,
                ..light
            };
            set(entity, maps.cloned().map(with_maps));
        }
        // The world takes the place of Bevy's default ambient light.
        let wanted = (look.is_some() && !has_own_ambient).then_some(0.0);
        if given.ambient_brightness.should_change(self.ambient.map(|it| it.brightness), wanted) {
            set(entity, wanted.map(|brightness| AmbientLight { brightness, ..default() }));
        }
    }

    fn set_background(
        &mut self,
        given: &mut CameraSettings,
        look: Option<&WorldLook>,
        entity: &mut EntityCommands<'_>,
    ) {
        let current = match self.camera.clear_color {
            ClearColorConfig::Default => None,
            ClearColorConfig::Custom(color) => Some(Some(color)),
            ClearColorConfig::None => Some(None),
        };
        let look = look.filter(|_| current == given.clear_color.0);
        let (color, skybox) = look.map(|look| self.background(look, given)).unzip();
        if given.clear_color.should_change(current, color.map(Some)) {
            self.camera.clear_color =
                color.map_or(ClearColorConfig::Default, ClearColorConfig::Custom);
        }
        let skybox = skybox.flatten();
        let identify = |skybox: &Skybox| (skybox.image.as_ref().map(Handle::id), skybox.brightness);
        if given.skybox.should_change(self.skybox.map(identify), skybox.as_ref().map(identify)) {
            set(entity, skybox);
        }
    }

    /// Without `Hdr`, Bevy grades only meshes, so the background has to come ready for the screen.
    fn background(&self, look: &WorldLook, given: &CameraSettings) -> (Color, Option<Skybox>) {
        let gain = if self.is_hdr { 1.0 } else { look.settings.exposure.exp2() };
        let has_view = self.tonemapping.as_deref().is_none_or(|&it| it == given.tonemapping.0);
        let table = look.table.as_ref().filter(|_| !self.is_hdr && has_view);
        let (color, skybox) = match &look.backdrop {
            // All of its rays have one direction.
            Some(backdrop) if matches!(self.projection, Projection::Orthographic(_)) => {
                (backdrop.panorama.sample(*self.transform.forward()), None)
            }
            Some(backdrop) => {
                let (image, gain) = match backdrop.shown.as_ref().filter(|_| table.is_some()) {
                    Some(shown) => (shown, 1.0),
                    None => (&backdrop.cubemap, gain),
                };
                let skybox = Skybox {
                    image: Some(image.clone()),
                    brightness: gain * light_scale(),
                    ..default()
                };
                (rgb(look.settings.color), Some(skybox))
            }
            None => (rgb(look.settings.color), None),
        };
        (linear(table.map_or(color * gain, |table| table.show(color * gain))), skybox)
    }
}

fn set<T: Component>(entity: &mut EntityCommands<'_>, component: Option<T>) {
    match component {
        Some(component) => entity.try_insert(component),
        None => entity.try_remove::<T>(),
    };
}
