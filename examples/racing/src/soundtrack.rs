//! What a spectator at the start line hears, mixed by kira.

use std::f32::consts::FRAC_PI_2;
use std::path::Path;
use std::time::Duration;

use gltf_components::Loader;
use gltf_components::glam::Quat;
use gltf_components_kira::kira::{AudioManager, Frame, track::TrackBuilder};
use gltf_components_kira::{Clips, Offline, Soundscape};
use gltf_components_std::sound::Bank;

use crate::{Race, Result, STEP};

/// The mix so far. With kira's `DefaultBackend` it would be heard instead.
pub struct Soundtrack {
    manager: AudioManager<Offline>,
    mix: Vec<Frame>,
}

impl Soundtrack {
    /// An empty soundtrack, and the soundscape that plays into it, for [`Race::with`].
    pub fn new(loader: &Loader) -> Result<(Self, Soundscape)> {
        let clips = Clips::load(loader, Bank::load(loader, "sounds.json")?)?;
        let mut manager = AudioManager::new(Default::default())?;
        let mut track = manager.add_sub_track(TrackBuilder::new())?;
        let sounds = Soundscape::new(&mut track, clips, 16)?;
        Ok((Self { manager, mix: Vec::new() }, sounds))
    }

    /// Call this after every step.
    pub fn record(&mut self, race: &mut Race) {
        let (.., Some(sounds), ()) = &mut race.levels.subsystems else { return };
        let line = race.track.frame(0.0);
        let facing_the_road = line.rotation() * Quat::from_rotation_y(FRAC_PI_2);
        sounds.set_listener(line.offset(15.0), facing_the_road);
        sounds.step(STEP);
        self.mix.extend(self.manager.backend_mut().render(Duration::from_secs_f32(STEP)));
    }

    /// Writes the mix as a WAV file.
    pub fn save(&self, path: &Path) -> hound::Result<()> {
        let (sample_rate, sample_format) = (Offline::SAMPLE_RATE, hound::SampleFormat::Int);
        let format =
            hound::WavSpec { channels: 2, sample_rate, bits_per_sample: 16, sample_format };
        let mut file = hound::WavWriter::create(path, format)?;
        for sample in self.mix.iter().flat_map(|frame| [frame.left, frame.right]) {
            file.write_sample((sample * f32::from(i16::MAX)) as i16)?;
        }
        file.finalize()
    }
}
