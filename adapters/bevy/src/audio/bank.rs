//! A sound bank with its clips decoded, as a Bevy asset.

use std::collections::HashMap;
use std::io::{self, Cursor};
use std::sync::Arc;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext};
use bevy::prelude::*;
use gltf_components::file::ReadSeek;
use gltf_components::{AssetPath, Loader, Registry, Source};
use gltf_components_std::sound::Bank;
use rodio::{Decoder, SampleRate, Source as _};

/// The bank that the game has named, if any.
#[derive(Resource)]
pub(super) struct CurrentBank(pub(super) Option<Handle<SoundBank>>);

#[derive(Asset, TypePath)]
pub(super) struct SoundBank {
    bank: Bank,
    clips: HashMap<AssetPath, Arc<Clip>>,
}

impl SoundBank {
    /// The clip of an event, and the gain that the bank gives it.
    pub(super) fn get(&self, event: &str) -> Option<(&Arc<Clip>, f32)> {
        let event = self.bank.get(event)?;
        Some((self.clips.get(&event.clip)?, event.gain))
    }
}

pub(super) struct Clip {
    /// Left and right. There is at least one.
    pub(super) frames: Vec<[f32; 2]>,
    pub(super) sample_rate: SampleRate,
}

impl Clip {
    pub(super) fn decode(bytes: Vec<u8>) -> Result<Self, String> {
        let decoder = Decoder::builder().with_byte_len(bytes.len() as u64);
        let decoder = decoder.with_data(Cursor::new(bytes)).build().map_err(|why| {
            format!("{why} (Bevy's features `wav`, `vorbis`, `mp3` and `flac` add those formats)")
        })?;
        let (channels, sample_rate) =
            (usize::from(decoder.channels().get()), decoder.sample_rate());
        let frame = |frame: &[f32]| match *frame {
            [left, right] => [left, right],
            _ => [frame.iter().sum::<f32>() / channels as f32; 2],
        };
        let frames = Vec::from_iter(Vec::from_iter(decoder).chunks_exact(channels).map(frame));
        if frames.is_empty() || !frames.as_flattened().iter().all(|sample| sample.is_finite()) {
            return Err("it is empty, or holds a sample that is not a finite number".into());
        }
        Ok(Self { frames, sample_rate })
    }
}

/// The path below is what a `.meta` file calls this loader, so it must never change.
#[derive(TypePath)]
#[type_path = "gltf_components_bevy"]
pub(super) struct BankLoader;

impl AssetLoader for BankLoader {
    type Asset = SoundBank;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        cx: &mut LoadContext<'_>,
    ) -> Result<SoundBank> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let path = cx.path().path().to_string_lossy().replace('\\', "/");
        let bank = Bank::load(&Loader::with_source(Registry::new(), Everywhere(bytes)), &path)?;

        let mut clips = HashMap::new();
        for (name, event) in Vec::from_iter(bank.events()) {
            if !clips.contains_key(&event.clip) {
                let file = bevy::asset::AssetPath::from_path_buf(event.clip.as_str().into());
                let file = file.with_source(cx.path().source().clone_owned());
                let bytes = cx.read_asset_bytes(file).await.map_err(|why| why.to_string());
                let clip = bytes.and_then(Clip::decode).map_err(|why| {
                    format!("cannot play {:?} for {name:?}: {why}", event.clip.as_str())
                })?;
                clips.insert(event.clip.clone(), Arc::new(clip));
            }
        }
        Ok(SoundBank { bank, clips })
    }
}

/// Has the bank at every path. A bank only opens its clips to see that they exist, and here that is
/// found out when Bevy reads them.
struct Everywhere(Vec<u8>);

impl Source for Everywhere {
    fn open(&self, _: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        Ok(Box::new(Cursor::new(&self.0)))
    }
}
