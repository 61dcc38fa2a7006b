//! A document's binary data: in the `.glb`, in a file beside it, or in a data URI.

use std::io::SeekFrom;
use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::container::{is_lfs_pointer, lfs_pointer, read_range};
use super::mesh::invalid;
use super::parsed::Document;
use crate::diagnostic::{Problem, Severity, code, quote};
use crate::hash::{hash, known_or_unique};
use crate::source::{Located, Source, path, unreadable};

enum Buffer {
    /// The binary chunk of the `.glb`.
    Chunk(Range<u64>),
    File(String),
    /// A data URI that has not been decoded yet.
    Encoded,
    Decoded(Vec<u8>),
    Unavailable(Problem),
}

pub struct Buffers {
    document: Arc<Document>,
    source: Arc<dyn Source>,
    buffers: Vec<Buffer>,
    /// A hash of the versions of the buffers that are files of their own.
    files_version: u64,
    /// The compressed views that have been decoded, by index. Many meshes may share one.
    #[cfg(feature = "meshopt")]
    views: crate::hash::HashMap<u64, Result<Vec<u8>, Problem>>,
}

impl Buffers {
    /// Finds every buffer and reads none. `locate` finds one that is a file of its own.
    pub fn new(
        document: Arc<Document>,
        source: Arc<dyn Source>,
        mut locate: impl FnMut(&str) -> Result<Located, Problem>,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let mut files_version = 0;
        let mut find_file = |index: usize, uri: &str| {
            let located = path::resolve_uri(&document.path, uri).and_then(|path| locate(&path));
            let version = located.as_ref().ok().map(|file| known_or_unique(file.version));
            files_version = hash((files_version, version));
            match located {
                Ok(Located { path, warning, .. }) => {
                    problems.extend(warning);
                    Buffer::File(path)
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
            views: crate::hash::HashMap::default(),
        }
    }

    /// A number that changes when the `document_version` or one of the buffers does.
    pub fn version(&self, document_version: u64) -> u64 {
        hash((document_version, self.files_version))
    }

    /// The bytes of a compressed view, which `decode` makes on first use.
    #[cfg(feature = "meshopt")]
    pub(super) fn decoded_view(
        &mut self,
        index: u64,
        decode: impl FnOnce(&mut Self) -> Result<Vec<u8>, Problem>,
    ) -> Result<&[u8], Problem> {
        let decoded = self.views.remove(&index).unwrap_or_else(|| decode(self));
        self.views.entry(index).or_insert(decoded).as_deref().map_err(Problem::clone)
    }

    pub(super) fn read(&mut self, index: usize, range: Range<u64>) -> Result<Vec<u8>, Problem> {
        let too_short = |name: String, size: u64| {
            let message = format!("{name} is truncated: it has {size} bytes of {}", range.end);
            Problem::error(code::TRUNCATED_FILE, message)
        };
        let buffer = self.buffers.get_mut(index);
        let (path, chunk) =
            match buffer.ok_or_else(|| invalid(format!("there is no buffer {index}")))? {
                Buffer::Unavailable(problem) => return Err(problem.clone()),
                Buffer::Encoded => {
                    let decoded = decode(self.document.buffers[index].uri.as_deref().unwrap_or(""));
                    self.buffers[index] = decoded.map_or_else(Buffer::Unavailable, Buffer::Decoded);
                    return self.read(index, range);
                }
                Buffer::Decoded(bytes) if range.end > bytes.len() as u64 => {
                    return Err(too_short(format!("buffer {index}"), bytes.len() as u64));
                }
                Buffer::Decoded(bytes) => {
                    return Ok(bytes[range.start as usize..range.end as usize].into());
                }
                Buffer::Chunk(chunk) => (&self.document.path, Some(chunk.clone())),
                Buffer::File(path) => (&*path, None),
            };

        let failed = |error| unreadable(path, &error);
        let file = &mut *self.source.open(path).map_err(failed)?;
        let Range { start, end } = chunk.unwrap_or(0..file.seek(SeekFrom::End(0)).map_err(failed)?);
        if is_lfs_pointer(&read_range(file, start..end.min(start + 32)).map_err(failed)?) {
            return Err(lfs_pointer(&quote(path)));
        }
        if range.end > end - start {
            return Err(too_short(format!("the data in {}", quote(path)), end - start));
        }
        read_range(file, start + range.start..start + range.end).map_err(failed)
    }
}

fn is_data_uri(uri: &str) -> bool {
    uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}

fn decode(uri: &str) -> Result<Vec<u8>, Problem> {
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
