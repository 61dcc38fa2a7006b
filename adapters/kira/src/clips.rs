//! Decodes the clips of a sound bank.

use std::collections::HashMap;
use std::error::Error;
use std::fmt;
use std::io::{Cursor, Read};
use std::sync::{Arc, OnceLock};

use gltf_components::{AssetPath, Loader};
use gltf_components_std::sound::Bank;
use kira::sound::FromFileError;
use kira::sound::static_sound::StaticSoundData;

use crate::downmix;

/// A [`Bank`] with its clips decoded. A clone shares the samples.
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
    pub(crate) bank: Bank,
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
            Ok(Self { bank, decoded })
        } else {
            Err(ClipError(faults.join("\n")))
        }
    }

    pub(crate) fn get(&self, event: &str) -> Option<Clip> {
        let event = self.bank.get(event)?;
        Some(Clip { samples: self.decoded.get(&event.clip)?.clone(), gain: event.gain })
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
