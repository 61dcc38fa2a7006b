//! The gltf-components command, also as a library for a game's own components.
