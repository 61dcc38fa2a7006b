//! Decodes the clips of a sound bank.

use std::collections::HashMap;
use std::error::Error;
use std::fmt;
use std::io::{Cursor, Read};
use std::sync::{Arc, OnceLock};

use gltf_components::{AssetPath, Diagnostic, Level, Loader, Problem};
use gltf_components_std::sound::{Bank, Sound};
use kira::sound::FromFileError;
use kira::sound::static_sound::StaticSoundData;

use crate::downmix;

/// A [`Bank`] with its clips decoded. A clone shares the samples.
///
/// An event that names a file, as `file:horn.wav` does, is decoded when a level first has it.
///
/// ```
/// use gltf_components::{Loader, Registry};
/// use gltf_components_kira::Clips;
/// use gltf_components_std::sound::Bank;
///
/// let loader = Loader::new(Registry::linked()?, "../../tests/data/released/0.1/sound");
/// let clips = Clips::load(&loader, Bank::load(&loader, "bank.json")?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Clips {
    loader: Loader,
    bank: Bank,
    decoded: HashMap<AssetPath, Arc<Samples>>,
}

impl Clips {
    /// Decodes each clip of the bank into memory, from the loader's asset root.
    pub fn load(loader: &Loader, bank: Bank) -> Result<Self, ClipError> {
        let (mut decoded, mut faults) = (HashMap::new(), Vec::new());
        for (name, event) in bank.events() {
            if decoded.contains_key(&event.clip) {
                continue;
            }
            match decode(loader, &event.clip) {
                Ok(samples) => _ = decoded.insert(event.clip.clone(), Arc::new(samples)),
                Err(why) => faults
                    .push(format!("cannot play {:?} for {name:?}: {why}", event.clip.as_str())),
            }
        }
        if faults.is_empty() {
            Ok(Self { loader: loader.clone(), bank, decoded })
        } else {
            Err(ClipError(faults.join("\n")))
        }
    }

    /// Decodes the files that the level's events name. Reports and returns an error for each sound
    /// that will be silent. A file that has failed is tried again the next time.
    pub(crate) fn prepare(&mut self, level: &Level) -> Vec<Diagnostic> {
        let mut tried = HashMap::new();
        let mut problem_with = |Sound { event, .. }: &Sound| {
            let path = AssetPath::from(event.strip_prefix(Bank::FILE_PREFIX)?);
            tried.entry(path).or_insert_with_key(|path| self.add_file(event, path).err()).clone()
        };
        let on_scene = level.scene().get::<Sound>().and_then(&mut problem_with);
        let on_nodes = level.query::<Sound>();
        let on_nodes =
            level.diagnose(on_nodes.filter_map(|(node, sound)| Some((node, problem_with(sound)?))));
        let silent = [self.bank.check(level), on_nodes, level.scene().diagnose(on_scene)].concat();
        self.loader.warn(&silent);
        silent
    }

    fn add_file(&mut self, event: &str, path: &AssetPath) -> Result<(), Problem> {
        if self.get(event).is_none() {
            let samples = decode(&self.loader, path).map_err(|why| {
                let message = format!("cannot play {:?}: {why}", path.as_str());
                Problem::error("unplayable-sound", message).key("sound_event")
            })?;
            self.decoded.insert(path.clone(), Arc::new(samples));
        }
        Ok(())
    }

    pub(crate) fn get(&self, event: &str) -> Option<Clip> {
        let (path, gain) = match self.bank.get(event) {
            Some(event) => (event.clip.clone(), event.gain),
            None => (event.strip_prefix(Bank::FILE_PREFIX)?.into(), 1.0),
        };
        Some(Clip { samples: self.decoded.get(&path)?.clone(), gain })
    }
}

fn decode(loader: &Loader, path: &AssetPath) -> Result<Samples, Box<dyn Error>> {
    let mut bytes = Vec::new();
    loader.open(path.as_str())?.read_to_end(&mut bytes)?;
    let data = match StaticSoundData::from_cursor(Cursor::new(&bytes)) {
        Err(FromFileError::UnsupportedChannelConfiguration) => downmix::decode(&bytes),
        decoded => decoded,
    };
    let data = data.map_err(|error| {
        format!(
            "{error} (WAV needs no feature, and the features `ogg`, `mp3` and `flac` add those)"
        )
    })?;
    // kira never returns from looping over no frames.
    if data.frames.is_empty() || data.sample_rate == 0 {
        return Err("it holds no sound".into());
    }
    if !data.frames.iter().all(|frame| frame.left.is_finite() && frame.right.is_finite()) {
        return Err("it holds a sample that is not a finite number".into());
    }
    Ok(Samples { recorded: data, mono: OnceLock::new() })
}

#[derive(Debug)]
struct Samples {
    recorded: StaticSoundData,
    /// The mono mix. It is made when a spatial emitter first needs it, so music is not held twice.
    mono: OnceLock<StaticSoundData>,
}

/// What an event plays.
#[derive(Clone, Debug)]
pub(crate) struct Clip {
    samples: Arc<Samples>,
    gain: f32,
}

impl Clip {
    pub(crate) fn gain(&self) -> f32 {
        self.gain
    }

    pub(crate) fn seconds(&self) -> f64 {
        let recorded = &self.samples.recorded;
        recorded.frames.len() as f64 / f64::from(recorded.sample_rate)
    }

    /// Returns the samples to play. A spatial sound comes from one point, so it gets the mono mix.
    pub(crate) fn data(&self, spatial: bool) -> &StaticSoundData {
        let Samples { recorded, mono } = &*self.samples;
        if !spatial {
            return recorded;
        }
        mono.get_or_init(|| {
            let mut mono = recorded.clone();
            if mono.frames.iter().any(|frame| frame.left != frame.right) {
                mono.frames = mono.frames.iter().map(|frame| frame.as_mono()).collect();
            }
            mono
        })
    }
}

/// Every clip of a bank that could not be decoded, and why.
#[derive(Clone, PartialEq, Eq)]
pub struct ClipError(String);

impl fmt::Display for ClipError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for ClipError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Error for ClipError {}
