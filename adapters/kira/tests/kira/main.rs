//! Every test listens to samples that kira rendered.

mod clips;
mod control;
mod khr;
mod loudness;
mod reload;
mod together;
mod voices;

use std::f32::consts::TAU;
use std::time::Duration;

use glam::Affine3A;
use gltf_components::{Level, Loader, Memory, Registry, SpawnId};
use gltf_components_kira::kira::{AudioManager, Frame, track::TrackBuilder};
use gltf_components_kira::{Clips, Emitter, Offline, Soundscape};
use gltf_components_std::sound::Bank;
use serde_json::{Value, json};

const RATE: u32 = 48_000;
/// The amplitude of every clip.
const PEAK: f32 = 0.25;
/// One frame of the game.
const FRAME: Duration = Duration::from_millis(10);

/// A stereo WAV file of 32-bit floats.
fn wav(frames: impl IntoIterator<Item = [f32; 2]>) -> Vec<u8> {
    let data = Vec::from_iter(frames.into_iter().flatten().flat_map(f32::to_le_bytes));
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let (size, format) = (data.len() as u32, words(&[16, 0x2_0003, RATE, RATE * 8, 0x20_0008]));
    [b"RIFF", &*words(&[36 + size]), b"WAVEfmt ", &format, b"data", &words(&[size]), &data].concat()
}

fn sine(hertz: f32, seconds: f32) -> impl Iterator<Item = [f32; 2]> {
    let frames = 0..(seconds * RATE as f32) as u32;
    frames.map(move |frame| [PEAK * (TAU * hertz * frame as f32 / RATE as f32).sin(); 2])
}

/// Loads each clip as the event of the same name, and `half` as `tone` at half its amplitude.
fn load_clips(clips: &[(&str, Vec<u8>)]) -> Result<Clips, String> {
    let (mut files, mut events) = (Memory::new(), json!({"half": {"clip": "tone", "gain": 0.5}}));
    for (name, bytes) in clips {
        files = files.with(*name, bytes);
        events[name] = json!({"clip": name});
    }
    let bank = json!({"format": "gltf-components-sound-bank", "version": 1, "events": events});
    let loader = Loader::with_source(Registry::new(), files.with("bank.json", bank.to_string()));
    Clips::load(&loader, Bank::load(&loader, "bank.json").unwrap())
        .map_err(|error| error.to_string())
}

/// A node that plays `tone`, 500 Hz, unless `extras` says otherwise.
fn emitter(name: &str, position: [f32; 3], mut extras: Value) -> Value {
    extras["sound"] = json!(true);
    extras.as_object_mut().unwrap().entry("sound_event").or_insert(json!("tone"));
    json!({"name": name, "translation": position, "extras": extras})
}

fn level(nodes: impl IntoIterator<Item = Value>) -> Level {
    load(json!({"asset": {"version": "2.0"}, "nodes": Vec::from_iter(nodes)}))
}

fn load(document: Value) -> Level {
    let files = Memory::new().with("a.gltf", document.to_string());
    Loader::with_source(Registry::linked().unwrap(), files).load("a.gltf").unwrap()
}

struct Game {
    manager: AudioManager<Offline>,
    sounds: Soundscape,
    level: Level,
    instance: SpawnId,
}

impl Game {
    fn new(nodes: impl IntoIterator<Item = Value>) -> Self {
        Self::with_voices(32, level(nodes))
    }

    fn with_voices(voices: u16, level: Level) -> Self {
        let clips = load_clips(&[
            ("tone", wav(sine(500.0, 0.02))),
            ("left only", wav(sine(500.0, 0.02).map(|[left, _]| [left, 0.0]))),
            ("low then high", wav(sine(1000.0, 0.4).chain(sine(3000.0, 0.4)))),
        ]);
        Self::with_clips(clips.unwrap(), voices, level)
    }

    fn with_clips(clips: Clips, voices: u16, level: Level) -> Self {
        let mut manager = AudioManager::<Offline>::new(Default::default()).unwrap();
        let mut track = manager.add_sub_track(TrackBuilder::new()).unwrap();
        let mut sounds = Soundscape::new(&mut track, clips, voices).unwrap();
        let instance = sounds.spawn(&level, Affine3A::IDENTITY);
        Self { manager, sounds, level, instance }
    }

    fn key(&self, name: &str) -> gltf_components::NodeKey {
        self.level.find(name).unwrap().key()
    }

    fn emitter(&mut self, name: &str) -> &mut Emitter {
        let key = self.key(name);
        self.sounds.emitter(self.instance, key).unwrap()
    }

    fn reload(&mut self, nodes: impl IntoIterator<Item = Value>) {
        self.level = level(nodes);
        self.sounds.update(self.instance, &self.level);
    }

    fn run(&mut self, frames: u32) -> Recording {
        let mut mix = Vec::new();
        for _ in 0..frames {
            self.sounds.step(FRAME.as_secs_f32());
            mix.extend(self.manager.backend_mut().render(FRAME));
        }
        assert!(mix.iter().all(|frame| frame.left.is_finite() && frame.right.is_finite()));
        Recording(mix)
    }

    /// Takes 0.1 s: half to let changes settle, and half to record.
    fn listen(&mut self) -> Recording {
        self.run(5);
        self.run(5)
    }
}

struct Recording(Vec<Frame>);

impl Recording {
    /// The amplitude of one frequency in each ear, against the clip's own.
    fn ears(&self, hertz: f32) -> [f32; 2] {
        [|frame: &Frame| frame.left, |frame: &Frame| frame.right].map(|channel| {
            let phases = (0..).map(|frame| TAU * hertz * frame as f32 / RATE as f32);
            let terms = self.0.iter().zip(phases);
            let sum: glam::Vec2 =
                terms.map(|(f, phase)| channel(f) * glam::Vec2::from_angle(phase)).sum();
            2.0 * sum.length() / self.0.len() as f32 / PEAK
        })
    }

    /// The same over both ears, by power.
    fn amplitude(&self, hertz: f32) -> f32 {
        let [left, right] = self.ears(hertz);
        left.hypot(right) / 2f32.sqrt()
    }

    fn is_silent(&self) -> bool {
        self.0.iter().all(|&frame| frame == Frame::ZERO)
    }

    /// Requires a frequency to be within 0.05 dB of an amplitude.
    #[track_caller]
    fn assert(&self, hertz: f32, expected: f32) {
        let heard = self.amplitude(hertz);
        let error = 20.0 * (heard / expected).log10();
        assert!(error.abs() < 0.05, "{hertz} Hz is at {heard}, {error} dB from {expected}");
    }
}
