//! A document's binary data: in the `.glb`, in a file beside it, or in a data URI.

use std::io::SeekFrom;
use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::container::{is_lfs_pointer, lfs_pointer, read_range};
use super::json::Uint;
use super::mesh::invalid;
use super::parsed::Document;
use crate::diagnostic::{Problem, Severity, code, quote};
use crate::hash::{HashMap, hash, known_or_unique};
use crate::source::{Located, Locator, Source, path, unreadable};

#[derive(Clone)]
enum Buffer {
    /// The binary chunk of the `.glb`.
    Chunk(Range<u64>),
    File(Located),
    /// A data URI that has not been decoded yet.
    Encoded,
    /// This part of these bytes, which messages call by this name.
    InMemory(Arc<[u8]>, Range<usize>, String),
    Unavailable(Problem),
}

#[derive(Clone)]
pub struct Buffers {
    document: Arc<Document>,
    source: Arc<dyn Source>,
    buffers: Vec<Buffer>,
    /// A hash of the versions of the buffers that are files of their own.
    files_version: u64,
    /// The compressed views that have been decoded, by index. Many meshes may share one.
    #[cfg(feature = "meshopt")]
    views: HashMap<u64, Result<Vec<u8>, Problem>>,
}

impl Buffers {
    /// Finds every buffer and reads none.
    pub fn new(
        document: Arc<Document>,
        source: Arc<dyn Source>,
        locator: &mut Locator,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let mut files_version = 0;
        let mut find_file = |index: usize, uri: &str| {
            let located =
                path::resolve_uri(&document.path, uri).and_then(|path| locator.depend_on(&path));
            let version = located.as_ref().ok().map(|file| known_or_unique(file.version));
            files_version = hash((files_version, version));
            match located {
                Ok(mut file) => {
                    problems.extend(file.warning.take());
                    Buffer::File(file)
                }
                Err(problem) => {
                    // A missing buffer fails the load only once a component needs it.
                    let is_forbidden = problem.details.code == code::FORBIDDEN_PATH;
                    let severity = if is_forbidden { Severity::Error } else { Severity::Warning };
                    let key = format!("buffers[{index}].uri");
                    problems.push(problem.clone().with_severity(severity).key(key));
                    Buffer::Unavailable(problem)
                }
            }
        };
        let uris = document.buffers.iter().map(|buffer| buffer.uri.as_deref()).enumerate();
        let buffers = Vec::from_iter(uris.map(|(index, uri)| match (uri, &document.binary) {
            (None, Some(chunk)) if index == 0 => Buffer::Chunk(chunk.clone()),
            (None, _) => Buffer::Unavailable(invalid(format!("buffer {index} has no data"))),
            (Some(uri), _) if is_data_uri(uri) => Buffer::Encoded,
            (Some(uri), _) => find_file(index, uri),
        }));
        Self {
            document,
            source,
            buffers,
            files_version,
            #[cfg(feature = "meshopt")]
            views: HashMap::default(),
        }
    }

    /// A number that changes when the `document_version` or one of the buffers does.
    pub fn version(&self, document_version: u64) -> u64 {
        hash((document_version, self.files_version))
    }

    /// Whether any buffer is a file of its own, found or not.
    pub fn names_files(&self) -> bool {
        let mut uris = self.document.buffers.iter().filter_map(|buffer| buffer.uri.as_deref());
        uris.any(|uri| !is_data_uri(uri))
    }

    /// The bytes of a compressed view, which `decode` makes on first use.
    #[cfg(feature = "meshopt")]
    pub(crate) fn decoded_view(
        &mut self,
        index: u64,
        decode: impl FnOnce(&mut Self) -> Result<Vec<u8>, Problem>,
    ) -> Result<&[u8], Problem> {
        let decoded = self.views.remove(&index).unwrap_or_else(|| decode(self));
        self.views.entry(index).or_insert(decoded).as_deref().map_err(Problem::clone)
    }

    /// The buffers that are files of their own, by index.
    pub(crate) fn files(&self) -> impl Iterator<Item = (usize, &Located)> {
        self.buffers.iter().enumerate().filter_map(|(index, buffer)| match buffer {
            Buffer::File(file) => Some((index, file)),
            _ => None,
        })
    }

    /// Brings into memory the buffers that are in the glTF file itself, which has these `bytes`.
    pub(crate) fn take_own_data(&mut self, bytes: &Arc<[u8]>) {
        for index in 0..self.buffers.len() {
            if let Buffer::Chunk(Range { start, end }) = self.buffers[index] {
                let [start, end] = [start, end].map(|at| Uint(at).index().min(bytes.len()));
                let name = data_in(&self.document.path);
                self.buffers[index] = Buffer::InMemory(bytes.clone(), start..end, name);
            }
            self.decode(index);
        }
    }

    /// Takes what reading the file of the buffer at `index` gave.
    pub(crate) fn take_file(&mut self, index: usize, bytes: Result<Arc<[u8]>, Problem>) {
        if let Buffer::File(file) = &self.buffers[index] {
            self.buffers[index] = Buffer::all_of(bytes, data_in(&file.path));
        }
    }

    pub(crate) fn bytes_in_memory(&self) -> usize {
        // Many buffers may name one file.
        let each = (0..self.buffers.len()).filter_map(|index| self.whole(index).ok());
        HashMap::from_iter(each.map(|bytes| (bytes.as_ptr(), bytes.len()))).into_values().sum()
    }

    /// All of a buffer that is in memory.
    pub(crate) fn whole(&self, index: usize) -> Result<&[u8], Problem> {
        self.named(index).map(|(bytes, _)| bytes)
    }

    /// A part of a buffer that is in memory.
    pub(crate) fn in_memory(&self, index: usize, range: Range<u64>) -> Result<&[u8], Problem> {
        let (bytes, name) = self.named(index)?;
        let part = bytes.get(Uint(range.start).index()..Uint(range.end).index());
        part.ok_or_else(|| truncated(name, bytes.len() as u64, range.end))
    }

    /// Reads a part of a buffer, wherever that is.
    pub(crate) fn read(&mut self, index: usize, range: Range<u64>) -> Result<Vec<u8>, Problem> {
        self.decode(index);
        let (path, chunk) = match self.buffers.get(index) {
            Some(Buffer::Chunk(chunk)) => (&*self.document.path, Some(chunk.clone())),
            Some(Buffer::File(file)) => (&*file.path, None),
            _ => return self.in_memory(index, range).map(Vec::from),
        };
        let failed = |error| unreadable(path, &error);
        let file = &mut *self.source.open(path).map_err(failed)?;
        let Range { start, end } = chunk.unwrap_or(0..file.seek(SeekFrom::End(0)).map_err(failed)?);
        check_not_lfs_pointer(
            path,
            &read_range(file, start..end.min(start + 32)).map_err(failed)?,
        )?;
        if range.end > end - start {
            return Err(truncated(&data_in(path), end - start, range.end));
        }
        read_range(file, start + range.start..start + range.end).map_err(failed)
    }

    fn named(&self, index: usize) -> Result<(&[u8], &str), Problem> {
        match self.buffers.get(index) {
            Some(Buffer::InMemory(bytes, range, name)) => Ok((&bytes[range.clone()], name)),
            Some(Buffer::Unavailable(problem)) => Err(problem.clone()),
            _ => Err(invalid(format!("there is no buffer {index}"))),
        }
    }

    /// Decodes the buffer at `index`, if it is a data URI.
    fn decode(&mut self, index: usize) {
        if let Some(buffer @ Buffer::Encoded) = self.buffers.get_mut(index) {
            let bytes = decode_data_uri(self.document.buffers[index].uri.as_deref().unwrap_or(""));
            *buffer = Buffer::all_of(bytes.map(Arc::from), format!("buffer {index}"));
        }
    }
}

impl Buffer {
    fn all_of(bytes: Result<Arc<[u8]>, Problem>, name: String) -> Self {
        bytes.map_or_else(Self::Unavailable, |bytes| {
            Self::InMemory(bytes.clone(), 0..bytes.len(), name)
        })
    }
}

fn data_in(path: &str) -> String {
    format!("the data in {}", quote(path))
}

fn truncated(name: &str, size: u64, needed: u64) -> Problem {
    let message = format!("{name} is truncated: it has {size} bytes of {needed}");
    Problem::error(code::TRUNCATED_FILE, message)
}

/// `head` is the start of the file at `path`.
pub(crate) fn check_not_lfs_pointer(path: &str, head: &[u8]) -> Result<(), Problem> {
    if is_lfs_pointer(head) { Err(lfs_pointer(&quote(path))) } else { Ok(()) }
}

pub(super) fn is_data_uri(uri: &str) -> bool {
    uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}

pub(crate) fn decode_data_uri(uri: &str) -> Result<Vec<u8>, Problem> {
    let (kind, data) =
        uri.split_once(',').ok_or_else(|| invalid("a data URI has no comma".into()))?;
    let data: std::borrow::Cow<'_, [u8]> = percent_decode_str(data).into();
    if !kind.to_ascii_lowercase().ends_with(";base64") {
        return Ok(data.into_owned());
    }
    let lenient =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let decoded = GeneralPurpose::new(&base64::alphabet::STANDARD, lenient).decode(data);
    decoded.map_err(|error| invalid(format!("a data URI is not base64: {error}")))
}
