//! The sound component.
