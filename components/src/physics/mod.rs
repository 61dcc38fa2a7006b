//! The physics component.
