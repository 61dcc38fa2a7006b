//! Compiles and runs the Rust snippets of the manual, as doctests.

#[doc = include_str!("../../README.md")]
mod readme {}

#[doc = include_str!("../../docs/splines.md")]
mod splines {}

#[doc = include_str!("../../docs/sound.md")]
mod sound {}
