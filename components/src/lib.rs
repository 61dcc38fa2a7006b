//! The built-in components of gltf-components: spline, motion, physics, sound, prefab and render.

pub mod motion;
pub mod physics;
pub mod prefab;
pub mod render;
pub mod sound;
pub mod spline;

use gltf_components::{Registry, RegistryError};

/// Adds every component of this crate. Unlike [`Registry::linked`] it does not rely on the linker,
/// so it works in a static library too.
///
/// ```standalone_crate
/// let mut registry = gltf_components::Registry::new();
/// gltf_components_std::register(&mut registry)?;
/// assert_eq!(registry.manifest(), gltf_components::Registry::linked()?.manifest());
/// # Ok::<(), gltf_components::RegistryError>(())
/// ```
pub fn register(registry: &mut Registry) -> Result<&mut Registry, RegistryError> {
    registry
        .add::<motion::ClipPlayer>()?
        .add::<motion::SplineFollower>()?
        .add::<physics::Joint>()?
        .add::<physics::Physics>()?
        .add::<physics::Surface>()?
        .add::<prefab::CollectionOverrides>()?
        .add::<prefab::PartMaterials>()?
        .add::<prefab::PartTransform>()?
        .add::<prefab::PartVisibility>()?
        .add::<prefab::Prefab>()?
        .add::<render::RenderLight>()?
        .add::<render::RenderWorld>()?
        .add::<sound::Sound>()?
        .add::<spline::Spline>()
}
