//! The prefab component.
