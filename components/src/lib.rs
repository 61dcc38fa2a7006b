//! The built-in components of gltf-components: spline, physics, sound and prefab.

pub mod physics;
pub mod prefab;
pub mod sound;
pub mod spline;
