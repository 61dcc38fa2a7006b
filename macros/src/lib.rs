//! The procedural macros of gltf-components.
