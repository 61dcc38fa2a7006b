//! Plays the sound components of a level through [kira].
//!
//! A [`Soundscape`] makes an [`Emitter`] for each sound in any number of levels, follows their
//! nodes and their reloads, and gives its voices to the most audible. It needs no ECS. With one,
//! give it to [`SpawnedLevels::with`](gltf_components::SpawnedLevels::with), and each sound follows
//! its entity.
//!
//! ```
//! use std::time::Duration;
//!
//! use gltf_components::{Loader, Registry, glam::Affine3A};
//! use gltf_components_kira::kira::{AudioManager, track::TrackBuilder};
//! use gltf_components_kira::{Clips, Offline, Soundscape};
//! use gltf_components_std::sound::Bank;
//!
//! let loader = Loader::new(Registry::linked()?, "../../tests/data/released/0.1/sound");
//! let clips = Clips::load(&loader, Bank::load(&loader, "bank.json")?)?;
//!
//! // With the `device` feature, kira's `DefaultBackend` is the sound card.
//! let mut manager = AudioManager::<Offline>::new(Default::default())?;
//! let mut track = manager.add_sub_track(TrackBuilder::new())?;
//! let mut sounds = Soundscape::new(&mut track, clips, 32)?;
//! sounds.spawn(&loader.load("level.gltf")?, Affine3A::IDENTITY);
//!
//! sounds.step(0.1);
//! let frames = manager.backend_mut().render(Duration::from_millis(100));
//! assert!(frames.iter().any(|frame| frame.right > 0.01));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! - `device`: output to the sound card. On Linux it needs ALSA's headers.
//! - `ogg`, `mp3`, `flac`: clips in those formats. WAV needs no feature.

mod clips;
mod downmix;
mod emitter;
mod offline;
mod soundscape;
mod spawned;

pub use clips::{ClipError, Clips};
pub use emitter::Emitter;
pub use kira;
pub use offline::Offline;
pub use soundscape::Soundscape;
