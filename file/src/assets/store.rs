//! Reading the assets of a load's files, and sharing those that have not changed with the next load.

use std::sync::{Arc, OnceLock};

use super::gltf_file::{GltfFile, ImageData};
use super::summary::Assets;
use crate::cache::{Cache, Kept};
use crate::diagnostic::{Problem, Severity, code};
use crate::document::{Buffers, Document, GltfImage, check_not_lfs_pointer};
use crate::hash::{hash, known_or_unique};
use crate::limits::Limits;
use crate::source::{Located, Locator, Memory, Source, path, unreadable};

/// How much a loader reads of the data that only a renderer needs. By default it reads none.
#[derive(Clone, Copy, Default)]
pub struct AssetReading {
    /// Whether to hash the assets that the add-on has not.
    pub compares: bool,
    /// Whether the level keeps its files.
    pub keeps: bool,
    /// Whether an image that is a file of its own stays unread.
    pub leaves_image_files: bool,
}

/// What a finished load leaves for the next.
#[derive(Default)]
pub struct KeptAssets {
    bytes: Kept<Arc<[u8]>>,
    assets: Kept<Arc<Assets>>,
}

/// Reads assets for the length of one load.
pub struct AssetStore {
    reading: AssetReading,
    limits: Limits,
    source: Arc<dyn Source>,
    bytes: Cache<Arc<[u8]>>,
    assets: Cache<Arc<Assets>>,
}

/// A buffer or an image that is a file of its own.
struct DataFile {
    path: String,
    /// A number that changes when its bytes do.
    version: u64,
    /// Whether that is the hash which the add-on wrote, and after which it named the file.
    is_stated: bool,
}

impl DataFile {
    fn new(located: &Located, stated: Option<u64>, source: &dyn Source) -> Self {
        // A folder tells a version for nothing, and so shows a file that was still being copied.
        let stated = stated.filter(|_| source.directory().is_none());
        let version = stated.unwrap_or_else(|| known_or_unique(located.version));
        let path = located.path.to_string();
        Self { version: hash((&path, version)), path, is_stated: stated.is_some() }
    }
}

impl AssetStore {
    pub fn new<'a>(
        reading: AssetReading,
        limits: &Limits,
        source: Arc<dyn Source>,
        earlier: impl Iterator<Item = &'a KeptAssets> + Clone,
    ) -> Self {
        let bytes = Cache::new(earlier.clone().map(|kept| &kept.bytes));
        let assets = Cache::new(earlier.map(|kept| &kept.assets));
        Self { reading, limits: limits.clone(), source, bytes, assets }
    }

    /// The source to parse a glTF file from. One that will be kept is read first, and parsed from
    /// memory, so that its nodes and its assets cannot be from two exports.
    pub fn source_for(&mut self, path: &str, version: u64) -> Result<Arc<dyn Source>, Problem> {
        if !self.reading.keeps {
            return Ok(self.source.clone());
        }
        Ok(Arc::new(Memory::of_one(path, self.read(path, version)?)))
    }

    /// The assets of `document`, whose own file has this `version`. If they are kept, `buffers`
    /// ends up in memory, so that colliders too are made from the bytes that are drawn.
    pub fn assets(
        &mut self,
        document: &Arc<Document>,
        version: u64,
        buffers: &mut Buffers,
        locator: &mut Locator,
        problems: &mut Vec<Problem>,
    ) -> Result<Arc<Assets>, Problem> {
        let AssetReading { compares, keeps, .. } = self.reading;
        if !keeps && (!compares || document.knows_every_fingerprint()) {
            return Ok(Arc::new(Assets::new(document.clone(), buffers.version(version), None)));
        }
        let stated =
            |index: usize| document.stated_hash_in(document.buffers[index].extras.as_deref());
        let buffer_files = Vec::from_iter(
            buffers.files().map(|(at, file)| (at, DataFile::new(file, stated(at), &*self.source))),
        );
        let image_files = self.find_images(document, locator, problems);
        let images = image_files.iter().map(|image| Some(image.as_ref()?.as_ref().ok()?.version));
        let key = hash((
            version,
            Vec::from_iter(images.chain(buffer_files.iter().map(|(_, it)| Some(it.version)))),
        ));
        let earlier = self.assets.get(key);
        if let Some(assets) = earlier.clone().filter(|_| !keeps) {
            return Ok(assets);
        }

        // What an earlier load has read comes from the cache, and so stays there for the next.
        let bytes = self.read(&document.path, version)?;
        let mut failures = Vec::new();
        let mut in_memory = buffers.clone();
        in_memory.take_own_data(&bytes);
        for (index, file) in buffer_files {
            in_memory.take_file(index, self.read_data(&file, &mut failures));
        }
        let images = image_files.into_iter().zip(&document.images).map(|(file, json)| match file {
            Some(Ok(file)) if self.reading.leaves_image_files => ImageData::File(file.path, None),
            Some(Ok(file)) => {
                ImageData::File(file.path.clone(), Some(self.read_data(&file, &mut failures)))
            }
            Some(Err(problem)) => ImageData::Unavailable(problem),
            None => json.buffer_view.map_or(ImageData::Encoded(OnceLock::new()), ImageData::View),
        });
        let images = images.collect();
        if keeps {
            buffers.clone_from(&in_memory);
        }
        let assets = earlier.unwrap_or_else(|| {
            let file =
                GltfFile::new(document.clone(), bytes, in_memory, images, self.limits.clone());
            let assets = Assets::new(document.clone(), key, Some(file));
            Arc::new(if keeps { assets } else { assets.compared() })
        });
        if failures.is_empty() {
            self.assets.insert(key, assets.clone());
        }
        problems.extend(failures.into_iter().map(|it| it.with_severity(Severity::Warning)));
        Ok(assets)
    }

    pub fn finish(self) -> KeptAssets {
        KeptAssets { bytes: self.bytes.finish(), assets: self.assets.finish() }
    }

    /// For each image, its file if it has one.
    fn find_images(
        &self,
        document: &Document,
        locator: &mut Locator,
        problems: &mut Vec<Problem>,
    ) -> Vec<Option<Result<DataFile, Problem>>> {
        let find = |(index, image): (usize, &GltfImage)| {
            let path = path::resolve_uri(&document.path, image.file_uri.as_deref()?);
            let located = path.and_then(|path| match self.reading.leaves_image_files {
                true => Ok(Located { path: path.into(), version: Some(0), warning: None }),
                false => locator.depend_on(&path),
            });
            // A level can be played without a texture, but no path may leave the asset root.
            let soften = |problem: &Problem| match problem.code() {
                code::FORBIDDEN_PATH => problem.clone(),
                _ => problem.clone().with_severity(Severity::Warning),
            };
            let problem =
                located.as_ref().map_or_else(|it| Some(soften(it)), |it| it.warning.clone());
            problems.extend(problem.map(|problem| problem.key(format!("images[{index}].uri"))));
            let stated = document.stated_hash_in(image.extras.as_deref());
            Some(located.map(|located| DataFile::new(&located, stated, &*self.source)))
        };
        document.images.iter().enumerate().map(find).collect()
    }

    fn read_data(
        &mut self,
        file: &DataFile,
        failures: &mut Vec<Problem>,
    ) -> Result<Arc<[u8]>, Problem> {
        let bytes = self.read(&file.path, file.version).and_then(|bytes| {
            check_not_lfs_pointer(&file.path, &bytes)?;
            Ok(bytes)
        });
        match &bytes {
            Ok(_) if file.is_stated && self.reading.keeps => {
                self.source.wont_read_again(&file.path)
            }
            Ok(_) => {}
            Err(problem) => failures.push(problem.clone()),
        }
        bytes
    }

    fn read(&mut self, path: &str, version: u64) -> Result<Arc<[u8]>, Problem> {
        if let Some(bytes) = self.bytes.get(version) {
            return Ok(bytes);
        }
        let bytes = self.source.read_all(path).map_err(|error| unreadable(path, &error))?;
        Ok(if self.reading.keeps { self.bytes.insert(version, bytes) } else { bytes })
    }
}
