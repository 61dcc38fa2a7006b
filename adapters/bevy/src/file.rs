//! One file of a level, as Bevy's asset system loads and watches it.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use bevy::asset::io::{Reader, SliceReader};
use bevy::asset::{AssetLoadError, AssetLoader, AssetPath, LoadContext, LoadDirectError};
use bevy::gltf::convert_coordinates::GltfConvertCoordinates;
use bevy::gltf::{Gltf, GltfError, GltfLoaderSettings};
use bevy::prelude::*;

/// A level or a prefab, for a [`LevelRoot`](crate::LevelRoot). Get one from `AssetServer::load`.
///
/// While a handle to it is held, the loaded level is kept, and spawns without delay.
#[derive(Asset, TypePath)]
pub struct LevelFile(pub(crate) Arc<FileContents>);

/// What one read of a file gave.
pub(crate) struct FileContents {
    /// A number that differs for every read of every file. It is never 0.
    pub(crate) version: u64,
    pub(crate) bytes: Vec<u8>,
    pub(crate) kind: FileKind,
    /// The scenes that Bevy's glTF loader made from `bytes`, or its error. `Ok(None)` means that it
    /// did not run.
    pub(crate) scenes: Result<Option<Scenes>, String>,
}

pub(crate) type Scenes = Vec<Handle<WorldAsset>>;

#[derive(TypePath)]
pub(crate) struct FileLoader;

// This loader claims no file extension, so `Gltf` and `#Scene0` load as they always do.
impl AssetLoader for FileLoader {
    type Asset = LevelFile;
    type Settings = ();
    type Error = io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        cx: &mut LoadContext<'_>,
    ) -> io::Result<LevelFile> {
        static READS: AtomicU64 = AtomicU64::new(1);
        let version = READS.fetch_add(1, Ordering::Relaxed);
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let kind = FileKind::of(&cx.path().path().to_string_lossy(), &bytes);
        let scenes = match kind {
            FileKind::Buffer => Ok(None),
            FileKind::Gltf | FileKind::Glb => load_scenes(strip_byte_order_mark(&bytes), cx).await,
        };
        Ok(LevelFile(Arc::new(FileContents { version, bytes, kind, scenes })))
    }
}

/// Whether a file is a `.gltf`, a `.glb`, or a buffer that a `.gltf` names.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileKind {
    Gltf,
    Glb,
    Buffer,
}

impl FileKind {
    /// Tells the kind from the content, as the library does. For a file that is broken or missing,
    /// the extension decides.
    pub(crate) fn of(path: &str, bytes: &[u8]) -> Self {
        let extension = path.rsplit('.').next().unwrap_or_default().to_lowercase();
        match (strip_byte_order_mark(bytes).trim_ascii(), extension.as_str()) {
            ([b'g', b'l', b'T', b'F', ..], _) => Self::Glb,
            (text @ [b'{', .., b'}'], _) if str::from_utf8(text).is_ok() => Self::Gltf,
            (_, "glb") => Self::Glb,
            (_, "gltf") => Self::Gltf,
            _ => Self::Buffer,
        }
    }
}

/// Removes a byte order mark, which Bevy's glTF loader refuses.
fn strip_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// Runs Bevy's glTF loader on the bytes, and returns its scenes.
async fn load_scenes(bytes: &[u8], cx: &mut LoadContext<'_>) -> Result<Option<Scenes>, String> {
    // Bevy names meshes by path and index. Under the real path, the meshes of an export with errors
    // would replace those of the running level. Each export therefore gets a path of its own.
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    let mut path = cx.path().path().as_os_str().to_owned();
    path.push(format!("@{:016x}", HASHER.hash_one(bytes)));
    let path = AssetPath::from_path_buf(path.into()).with_source(cx.path().source().clone_owned());

    // Components are in glTF's axes, so meshes must stay in them too.
    let unconverted = |settings: &mut GltfLoaderSettings| {
        settings.convert_coordinates = Some(GltfConvertCoordinates::default());
    };
    let mut reader = SliceReader::new(bytes);
    match cx
        .load_builder()
        .with_settings(unconverted)
        .load_value_from_reader::<Gltf>(path, &mut reader)
        .await
    {
        Ok(gltf) => {
            let scenes = gltf.get().scenes.clone();
            // This call puts the scenes, meshes and materials into their `Assets`.
            cx.add_loaded_labeled_asset("Gltf", gltf);
            Ok(Some(scenes))
        }
        Err(LoadDirectError::LoadError { error, .. }) => match error {
            // An app without `GltfPlugin`, such as a server, draws nothing.
            AssetLoadError::MissingAssetLoaderForTypeIdError(_) => Ok(None),
            // Bevy's wrapper would add a backtrace.
            AssetLoadError::AssetLoaderError(ref failure)
                if let Some(cause) = failure.error().downcast_ref::<GltfError>() =>
            {
                Err(cause.to_string())
            }
            other => Err(other.to_string()),
        },
        Err(other) => Err(other.to_string()),
    }
}
