//! One glTF file in memory, with its buffers and images, as a load found them.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use glam::Vec4;
use serde::Deserialize;
use serde_json::Value;

use super::comparison::Comparison;
use super::fingerprints::AssetKind;
use super::keyframes::Keyframes;
use super::{readable, typed};
use crate::diagnostic::{Problem, code, quote};
use crate::document::json::Uint;
use crate::document::{AccessorReader, Buffers, Document, decode_data_uri, label};
use crate::hash::hash;
use crate::limits::Limits;

/// One glTF file with its buffers and images, as they were when the level was loaded.
///
/// It reads no disk, so a later export cannot change what it gives. It parses nothing until asked.
pub struct GltfFile {
    document: Arc<Document>,
    bytes: Arc<[u8]>,
    buffers: Buffers,
    images: Vec<ImageData>,
    limits: Limits,
    /// How many of its buffers and images could not be read.
    gaps: usize,
    typed: OnceLock<Result<gltf::Document, Problem>>,
    comparison: OnceLock<Comparison>,
    keyframes: Vec<OnceLock<Result<Keyframes, Problem>>>,
}

/// Where the bytes of an image are.
pub(super) enum ImageData {
    View(Uint),
    /// A data URI, which is decoded on first use.
    Encoded(OnceLock<Result<Vec<u8>, Problem>>),
    /// The path from the asset root, and what reading the file gave, unless it was left unread.
    File(String, Option<Result<Arc<[u8]>, Problem>>),
    Unavailable(Problem),
}

impl GltfFile {
    /// Every buffer of `buffers` must be in memory.
    pub(super) fn new(
        document: Arc<Document>,
        bytes: Arc<[u8]>,
        buffers: Buffers,
        images: Vec<ImageData>,
        limits: Limits,
    ) -> Self {
        let keyframes = document.animations.iter().map(|_| OnceLock::new()).collect();
        let is_lost = |image: &&ImageData| {
            matches!(image, ImageData::Unavailable(_) | ImageData::File(_, Some(Err(_))))
        };
        let lost_buffers = (0..document.buffers.len()).filter(|&at| buffers.whole(at).is_err());
        let gaps = lost_buffers.count() + images.iter().filter(is_lost).count();
        let (typed, comparison) = (OnceLock::new(), OnceLock::new());
        Self { document, bytes, buffers, images, limits, gaps, typed, comparison, keyframes }
    }

    /// Its path from the asset root.
    pub fn path(&self) -> &str {
        &self.document.path
    }

    /// The whole `.gltf` or `.glb`.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The gltf crate's model of the file, which is parsed on first use.
    ///
    /// It has no scenes, since the level has chosen one. A texture that is only in an extension's
    /// format, such as WebP, has that image as its source.
    pub fn gltf(&self) -> Result<&gltf::Document, Problem> {
        let parsed = self.typed.get_or_init(|| typed::parse(self.json_text()));
        parsed.as_ref().map_err(|problem| self.blame(None, problem.clone()))
    }

    /// Parses all of its JSON, for what the gltf crate does not model.
    pub fn json(&self) -> Result<Value, Problem> {
        let parser = &mut serde_json::Deserializer::from_slice(self.json_text());
        let invalid =
            |error: serde_json::Error| Problem::error(code::INVALID_JSON, error.to_string());
        Value::deserialize(parser).map_err(|error| self.blame(None, invalid(error)))
    }

    /// The bytes of the buffer view at `index`, as they are stored.
    pub fn buffer_view(&self, index: usize) -> Result<&[u8], Problem> {
        let view = self.document.view(Uint(index as u64))?;
        self.buffers.in_memory(view.buffer.index(), view.range())
    }

    /// The elements of the `VEC3` or `VEC4` accessor at `index`. It may have no more of them than a
    /// level may have nodes.
    pub fn vectors(&self, index: usize) -> Result<Vec<Vec4>, Problem> {
        let (accessor, mut buffers) =
            (self.document.accessor(Uint(index as u64))?, self.buffers.clone());
        self.limits.node_budget().spend(accessor.count.0)?;
        let budget = &mut self.limits.mesh_budget();
        AccessorReader::new(&self.document, &mut buffers, budget).vectors(accessor)
    }

    /// The path from the asset root of the image at `index`, if it is a file of its own.
    pub fn image_path(&self, index: usize) -> Option<&str> {
        if let ImageData::File(path, _) = self.images.get(index)? { Some(path) } else { None }
    }

    /// The encoded bytes of the image at `index`, such as a PNG, wherever the file keeps them.
    pub fn image(&self, index: usize) -> Result<&[u8], Problem> {
        let bytes = match self.images.get(index) {
            None => Err(missing("image", index)),
            Some(ImageData::View(view)) => self.buffer_view(view.index()),
            Some(ImageData::Encoded(bytes)) => {
                let bytes = bytes.get_or_init(|| self.decode_image(index));
                bytes.as_deref().map_err(Problem::clone)
            }
            Some(ImageData::File(_, Some(bytes))) => bytes.as_deref().map_err(Problem::clone),
            Some(ImageData::File(path, None)) => {
                let message = format!("{} was left unread", quote(path));
                Err(Problem::error(code::ASSETS_NOT_KEPT, message)
                    .help("open it by its path, or do not call `Loader::leave_image_files`"))
            }
            Some(ImageData::Unavailable(problem)) => Err(problem.clone()),
        };
        let name = self.document.images.get(index).and_then(|image| image.name.as_deref());
        bytes.map_err(|problem| self.blame(Some(("image", name, index)), problem))
    }

    /// A hash of the asset at `index`, which another asset has only if it is drawn alike.
    ///
    /// The add-on's own hashes cost nothing. For any other, the whole file is hashed once.
    pub fn fingerprint(&self, kind: AssetKind, index: usize) -> u64 {
        let compared = || match kind {
            AssetKind::Image => Some(self.image_hash(index)),
            _ => self.comparison().get(kind, index),
        };
        match self.document.known_fingerprint(kind, index) {
            Some(known) if self.gaps == 0 => known,
            // An upload that failed for want of a file must be tried again when that arrives.
            Some(known) => hash((known, self.gaps)),
            None => compared().unwrap_or_else(|| hash((self.comparison().unique, kind, index))),
        }
    }

    /// Whether the asset's [fingerprint](Self::fingerprint) needed no bytes, as when the add-on
    /// stated it.
    pub fn is_stated(&self, kind: AssetKind, index: usize) -> bool {
        self.document.known_fingerprint(kind, index).is_some()
    }

    /// The mesh at `index`, checked so that the gltf crate's readers give all of it.
    pub fn mesh(&self, index: usize) -> Result<GltfView<'_, gltf::Mesh<'_>>, Problem> {
        let mesh = self.gltf()?.meshes().nth(index).ok_or_else(|| missing("mesh", index))?;
        let checked = readable::check_mesh(&mesh, self.stored());
        checked.map_err(|problem| self.blame(Some(("mesh", mesh.name(), index)), problem))?;
        Ok(GltfView { view: mesh, file: self })
    }

    /// The skin at `index`, checked as a [`mesh`](Self::mesh) is.
    pub fn skin(&self, index: usize) -> Result<GltfView<'_, gltf::Skin<'_>>, Problem> {
        let skin = self.gltf()?.skins().nth(index).ok_or_else(|| missing("skin", index))?;
        let checked = readable::check_skin(&skin, self.stored());
        checked.map_err(|problem| self.blame(Some(("skin", skin.name(), index)), problem))?;
        Ok(GltfView { view: skin, file: self })
    }

    /// The keys of the animation at `index`, which are decoded on first use.
    #[doc(hidden)]
    pub fn keyframes(&self, index: usize) -> Result<&Keyframes, Problem> {
        let read = || Keyframes::read(&self.document, index, self.buffers.clone(), &self.limits);
        let keyframes = self.keyframes.get(index).ok_or_else(|| missing("animation", index))?;
        keyframes.get_or_init(read).as_ref().map_err(|problem| {
            let name = self.document.animation(index).and_then(|it| it.name.as_deref());
            self.blame(Some(("animation", name, index)), problem.clone())
        })
    }

    fn json_text(&self) -> &[u8] {
        self.bytes.get(self.document.json_range()).unwrap_or_default()
    }

    fn stored(&self) -> readable::Stored<'_> {
        readable::Stored { document: &self.document, buffers: &self.buffers, limits: &self.limits }
    }

    fn comparison(&self) -> &Comparison {
        self.comparison.get_or_init(|| {
            let images = (0..self.images.len()).map(|at| self.fingerprint(AssetKind::Image, at));
            Comparison::new(self.json_text(), &self.buffers, images.collect())
        })
    }

    fn image_hash(&self, index: usize) -> u64 {
        self.image(index).map_or_else(|_| hash(self.image_path(index)), hash)
    }

    fn decode_image(&self, index: usize) -> Result<Vec<u8>, Problem> {
        let uri = self.document.images[index].data_uri.clone().unwrap_or_default();
        let text = self.json_text().get(uri).unwrap_or_default();
        decode_data_uri(&serde_json::from_slice::<String>(text).unwrap_or_default())
    }

    /// Puts the file, and the kind, name and index of the asset if there is one, in the message.
    fn blame(&self, asset: Option<(&str, Option<&str>, usize)>, mut problem: Problem) -> Problem {
        let asset = asset.map(|(kind, name, at)| format!("{kind} {} of ", quote(&label(name, at))));
        let subject = asset.unwrap_or_default() + &quote(self.path());
        problem.details.message = format!("{subject} cannot be read: {}", problem.details.message);
        problem
    }
}

fn missing(kind: &str, index: usize) -> Problem {
    Problem::error(code::INVALID_GLTF, format!("there is no {kind} {index}"))
}

impl fmt::Debug for GltfFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("GltfFile").field(&self.path()).finish()
    }
}

/// One of the gltf crate's views, which it derefs to, with the buffers that its readers need.
#[derive(Clone, Debug)]
pub struct GltfView<'a, T> {
    view: T,
    file: &'a GltfFile,
}

impl<'a, T> GltfView<'a, T> {
    /// What a `reader` method of the gltf crate takes, as in `primitive.reader(mesh.buffers())`.
    pub fn buffers(&self) -> impl Fn(gltf::Buffer<'_>) -> Option<&'a [u8]> + Clone + use<'a, T> {
        let file = self.file;
        move |buffer| file.buffers.whole(buffer.index()).ok()
    }

    /// The file that it is in.
    pub fn file(&self) -> &'a GltfFile {
        self.file
    }
}

impl<T> Deref for GltfView<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.view
    }
}
