//! Decodes the textures of levels, each once, under a path that is made from its key.
//!
//! Bevy loads only what has a file. So a texture gets an empty one among the embedded assets, for
//! as long as a load holds its [`EncodedImage`]. Only the main thread can add such a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_channel::{Receiver, Sender};
use bevy::asset::io::embedded::EmbeddedAssetRegistry;
use bevy::asset::io::{Reader, SliceReader};
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::image::{
    CompressedImageFormatSupport, ImageFormatSetting, ImageLoader, ImageLoaderSettings,
};
use bevy::prelude::*;

use super::mipmaps::{add_mipmaps, narrow_to_8_bits};
use crate::subset::WeakCache;

const EXTENSION: &str = "level_texture";

fn texture_file(key: u64) -> PathBuf {
    format!("gltf_components/{key}.{EXTENSION}").into()
}

pub(super) fn texture_path(key: u64) -> AssetPath<'static> {
    AssetPath::from_path_buf(texture_file(key)).with_source("embedded")
}

pub(super) struct EncodedImage {
    /// What an error calls it.
    pub(super) name: String,
    pub(super) bytes: Result<Arc<[u8]>, String>,
    pub(super) mime_type: Option<String>,
    pub(super) is_color: bool,
    pub(super) wants_mipmaps: bool,
}

/// The keys of textures that need a file, and whom to tell when they have one.
type FileRequest = (Vec<u64>, Sender<()>);

/// The textures that are waiting to be decoded.
#[derive(Resource, Clone)]
pub(super) struct TextureQueue {
    images: WeakCache<EncodedImage>,
    requests: Sender<FileRequest>,
}

impl TextureQueue {
    pub(super) fn install(app: &mut App) -> Self {
        let (requests, receiver) = async_channel::unbounded();
        let queue = Self { images: default(), requests };
        let own = queue.clone();
        let keep_files =
            move |embedded: Res<EmbeddedAssetRegistry>| own.keep_files(&receiver, &embedded);
        app.insert_resource(queue.clone()).add_systems(First, keep_files);
        queue
    }

    /// Lets Bevy load these textures, for as long as the result is held.
    pub(super) async fn add(
        &self,
        images: Vec<(u64, Arc<EncodedImage>)>,
    ) -> Vec<Arc<EncodedImage>> {
        let (keys, held): (Vec<_>, _) =
            images.into_iter().map(|(key, image)| (key, self.images.share(key, image))).unzip();
        if !keys.is_empty() {
            let (done, wait) = async_channel::bounded(1);
            _ = self.requests.try_send((keys, done));
            _ = wait.recv().await;
        }
        held
    }

    fn keep_files(&self, requests: &Receiver<FileRequest>, embedded: &EmbeddedAssetRegistry) {
        self.images.prune(|key| _ = embedded.remove_asset(&texture_file(key)));
        while let Ok((keys, done)) = requests.try_recv() {
            for file in keys.into_iter().map(texture_file) {
                embedded.insert_asset(file.clone(), &file, &[]);
            }
            _ = done.try_send(());
        }
    }
}

/// The renderer knows which compressed formats it can take only when the plugins are finished.
pub(super) fn register(app: &mut App) {
    let formats = app.world().get_resource::<CompressedImageFormatSupport>();
    let decoder = ImageLoader::new(formats.map(|support| support.0).unwrap_or_default());
    let images = app.world().resource::<TextureQueue>().images.clone();
    app.register_asset_loader(TextureLoader { images, decoder });
}

#[derive(TypePath)]
struct TextureLoader {
    images: WeakCache<EncodedImage>,
    decoder: ImageLoader,
}

impl AssetLoader for TextureLoader {
    type Asset = Image;
    /// Bevy's glTF loader fills in the sampler.
    type Settings = ImageLoaderSettings;
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        settings: &ImageLoaderSettings,
        context: &mut LoadContext<'_>,
    ) -> Result<Image> {
        // Bevy also gives the last loader of images each one whose extension it does not know.
        if context.path().get_extension() != Some(EXTENSION) {
            return Ok(self.decoder.load(reader, settings, context).await?);
        }
        let key = context.path().path().file_stem().and_then(|stem| stem.to_str()?.parse().ok());
        let encoded = key.and_then(|key| self.images.get(key)).ok_or("no level is loading it")?;
        let mut bytes = SliceReader::new(encoded.bytes.as_ref().map_err(String::as_str)?);
        let settings = ImageLoaderSettings {
            format: encoded.format(),
            is_srgb: encoded.is_color,
            ..settings.clone()
        };
        let decoded = self.decoder.load(&mut bytes, &settings, context).await;
        let mut image = decoded.map_err(|why| {
            format!(
                "cannot decode {}, or Bevy lacks the feature for its format: {why}",
                encoded.name
            )
        })?;
        narrow_to_8_bits(&mut image, encoded.is_color);
        if encoded.wants_mipmaps {
            add_mipmaps(&mut image);
        }
        Ok(image)
    }

    fn extensions(&self) -> &[&str] {
        &[EXTENSION]
    }
}

impl EncodedImage {
    fn format(&self) -> ImageFormatSetting {
        let extension =
            || ImageFormat::from_extension(Path::new(&self.name).extension()?.to_str()?);
        let format = self.mime_type.as_deref().and_then(ImageFormat::from_mime_type);
        format.or_else(extension).map_or(ImageFormatSetting::Guess, ImageFormatSetting::Format)
    }
}
