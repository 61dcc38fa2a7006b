//! A renderer as a game might have its own. It reads the gltf crate's views, and knows no level.

use std::collections::BTreeMap;

use gltf_components::draw::Uploads;
use gltf_components::draw::gltf::{self, khr_lights_punctual as lights};
use gltf_components::glam::{Affine3A, Mat4, Vec3};
use gltf_components::{Color, NodeKey, SpawnId};
use gltf_components_std::render::LUMENS_PER_WATT;

use crate::gpu::{Draw, Gpu, Primitive, Texture};

/// The light of a level that has no world, so that it can still be seen.
const DULL_SKY: Color = Color::rgb(0.3, 0.3, 0.3);

/// The GPU and what has been uploaded to it. An asset that could not be read is `None`.
pub(crate) struct Renderer {
    pub(crate) gpu: Gpu,
    pub(crate) meshes: Uploads<Option<Vec<Option<Primitive>>>>,
    pub(crate) textures: Uploads<Option<Texture>>,
    pub(crate) paints: Uploads<Option<Paint>>,
    /// The colour of each sun, times its strength.
    pub(crate) suns: BTreeMap<(SpawnId, NodeKey), Vec3>,
}

/// As much of a material as is drawn here.
#[derive(Clone, Copy)]
pub(crate) struct Paint {
    color: Color,
    /// The key of its texture in [`Renderer::textures`].
    texture: Option<u64>,
}

impl Paint {
    pub(crate) fn of<'a>(
        material: &gltf::Material<'a>,
        key: impl Fn(gltf::Texture<'a>) -> u64,
    ) -> Self {
        let surface = material.pbr_metallic_roughness();
        let texture = surface.base_color_texture().map(|used| key(used.texture()));
        Self { color: surface.base_color_factor().into(), texture }
    }

    pub(crate) fn plain(color: Color) -> Self {
        Self { color, texture: None }
    }
}

/// The grey that Blender gives an object without a material.
impl Default for Paint {
    fn default() -> Self {
        Self::plain(Color::rgb(0.8, 0.8, 0.8))
    }
}

/// The colour of a light times its strength in Blender's units, if it is a sun.
pub(crate) fn sunlight(light: lights::Light<'_>) -> Option<Vec3> {
    let is_sun = matches!(light.kind(), lights::Kind::Directional);
    is_sun.then(|| Vec3::from(light.color()) * light.intensity() / LUMENS_PER_WATT)
}

/// What one picture shows.
#[derive(Default)]
pub(crate) struct Frame {
    /// The world's colour, which lights the level and shows behind it.
    pub(crate) sky: Option<Color>,
    /// The sun's light, and the direction towards it.
    pub(crate) sun: Option<(Vec3, Vec3)>,
    objects: Vec<(u64, usize, Affine3A, Paint)>,
}

impl Frame {
    /// Adds one primitive of the mesh that has this key in [`Renderer::meshes`].
    pub(crate) fn add(&mut self, mesh: u64, primitive: usize, transform: Affine3A, paint: Paint) {
        self.objects.push((mesh, primitive, transform, paint));
    }
}

impl Renderer {
    pub(crate) fn new(gpu: Gpu) -> Self {
        let (meshes, textures, paints, suns) = Default::default();
        Self { gpu, meshes, textures, paints, suns }
    }

    /// `view` takes the world to the camera's axes.
    pub(crate) fn draw(&mut self, frame: &Frame, view: Mat4) {
        let draws = frame.objects.iter().filter_map(|&(mesh, primitive, transform, paint)| {
            let primitive = self.meshes.get(mesh)?.as_ref()?.get(primitive)?.as_ref()?;
            let texture = paint.texture.and_then(|key| self.textures.get(key)?.as_ref());
            Some(Draw { primitive, texture, transform, color: paint.color })
        });
        let (sky, sun) =
            (frame.sky.unwrap_or(DULL_SKY), frame.sun.unwrap_or((Vec3::ZERO, Vec3::Y)));
        self.gpu.draw(&Vec::from_iter(draws), view, sky, sun);
    }
}
