//! Compiles and runs the Rust snippets of the manual, as doctests.

pub mod saved_game;

#[doc = include_str!("../../README.md")]
mod readme {}

#[doc = include_str!("../../docs/tutorial-hecs.md")]
mod tutorial_hecs {}

#[doc = include_str!("../../docs/splines.md")]
mod splines {}

#[doc = include_str!("../../docs/sound.md")]
mod sound {}

#[doc = include_str!("../../docs/components.md")]
mod components {}

#[doc = include_str!("../../docs/viewport.md")]
mod viewport {}

#[doc = include_str!("../../docs/engines.md")]
mod engines {}

#[doc = include_str!("../../docs/drawing.md")]
mod drawing {}

#[doc = include_str!("../../docs/diagnostics.md")]
mod diagnostics {}

#[doc = include_str!("../../docs/movers.md")]
mod movers {}

#[doc = include_str!("../../docs/other-tools.md")]
mod other_tools {}

#[doc = include_str!("../../docs/other-types.md")]
mod other_types {}

#[doc = include_str!("../../docs/saved-games.md")]
mod saved_games {}

#[doc = include_str!("../../docs/shipping.md")]
mod shipping {}

#[doc = include_str!("../../docs/play.md")]
mod play {}
