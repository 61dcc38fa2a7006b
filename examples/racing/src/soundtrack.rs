//! What a spectator at the start line hears, mixed by kira.

use std::f32::consts::FRAC_PI_2;
use std::path::Path;
use std::time::Duration;

use gltf_components::glam::{Affine3A, Quat};
use gltf_components::hecs::WorldTransform;
use gltf_components::{Level, Loader};
use gltf_components_kira::kira::{AudioManager, Frame, track::TrackBuilder};
use gltf_components_kira::{Clips, InstanceHandle, Offline, Soundscape};
use gltf_components_std::sound::Bank;
use hecs::Entity;

use crate::{Car, Race, Result, STEP};

/// The level's sounds, and the mix so far. With kira's `DefaultBackend` it would be heard instead.
pub struct Soundtrack {
    manager: AudioManager<Offline>,
    sounds: Soundscape,
    instance: InstanceHandle,
    mix: Vec<Frame>,
}

impl Soundtrack {
    /// Starts every sound of the level.
    pub fn new(loader: &Loader, level: &Level) -> Result<Self> {
        let clips = Clips::load(loader, Bank::load(loader, "sounds.json")?)?;
        let mut manager = AudioManager::new(Default::default())?;
        let mut track = manager.add_sub_track(TrackBuilder::new())?;
        let mut sounds = Soundscape::new(&mut track, clips, 16)?;
        let instance = sounds.spawn(level, Affine3A::IDENTITY);
        sounds.diagnostics(instance).iter().for_each(|unknown_event| eprintln!("{unknown_event}"));
        Ok(Self { manager, sounds, instance, mix: Vec::new() })
    }

    /// Takes a new export while the sounds play on.
    pub fn reload(&mut self, level: &Level) {
        self.sounds.update(self.instance, level);
    }

    /// Call this after every step.
    pub fn record(&mut self, race: &Race) {
        let line = race.track.frame(0.0);
        let facing_the_road = line.rotation() * Quat::from_rotation_y(FRAC_PI_2);
        self.sounds.set_listener(line.offset(15.0), facing_the_road);
        for (entity, car, at) in &mut race.world.query::<(Entity, &Car, &WorldTransform)>() {
            let Some(node) = race.spawned.node(entity) else { continue };
            self.sounds.set_pose(self.instance, node.key(), at.0);
            if let Some(engine) = self.sounds.emitter(self.instance, node.key()) {
                engine.set_pitch(1.0 + car.speed / 15.0);
            }
        }
        self.sounds.step(STEP);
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
