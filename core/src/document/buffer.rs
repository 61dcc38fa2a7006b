//! A document's binary data: in the `.glb`, in a file beside it, or in a data URI.

use std::io::SeekFrom;
use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::container::{is_lfs_pointer, lfs_pointer, read_range};
use super::{Document, json};
use crate::diagnostic::{Problem, Severity, code, quote};
use crate::source::{Locator, Source, path, unreadable};

enum Buffer<'a> {
    Chunk(Range<u64>),
    File(String),
    Encoded(&'a str),
    Decoded(Vec<u8>),
    Unavailable(Problem),
}

pub(crate) struct Buffers<'a> {
    document: &'a Document,
    source: &'a dyn Source,
    buffers: Vec<Buffer<'a>>,
}

impl<'a> Buffers<'a> {
    /// Finds every buffer and reads none. Adds the files among them, found or not, to `files`.
    pub(crate) fn new(
        document: &'a Document,
        source: &'a dyn Source,
        locator: &mut Locator<'_>,
        files: &mut impl Extend<String>,
        problems: &mut Vec<Problem>,
    ) -> Self {
        let mut external = |uri: &str, problems: &mut Vec<Problem>| {
            let path = path::resolve_uri(&document.path, uri)?;
            let located = locator.locate(&path);
            files.extend([located.as_ref().map_or(path, |file| file.path.clone())]);
            let located = located?;
            problems.extend(located.warning);
            Ok::<_, Problem>(Buffer::File(located.path))
        };
        let find =
            |(index, buffer): (usize, &'a json::Buffer)| match (&buffer.uri, &document.binary) {
                (None, Some(chunk)) if index == 0 => Buffer::Chunk(chunk.clone()),
                (None, _) => Buffer::Unavailable(invalid(format!("buffer {index} has no data"))),
                (Some(uri), _) if is_data_uri(uri) => Buffer::Encoded(uri),
                (Some(uri), _) => {
                    external(uri, problems).unwrap_or_else(|problem| {
                        // A missing buffer fails the load only once a component needs it.
                        let forbidden = problem.0.code == code::FORBIDDEN_PATH;
                        let severity = if forbidden { Severity::Error } else { Severity::Warning };
                        problems.push(
                            problem.clone().severity(severity).key(format!("buffers[{index}].uri")),
                        );
                        Buffer::Unavailable(problem)
                    })
                }
            };
        Self { document, source, buffers: document.buffers.iter().enumerate().map(find).collect() }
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
                &mut Buffer::Encoded(uri) => {
                    let decoded = decode(uri);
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

pub(super) fn invalid(message: String) -> Problem {
    Problem::error(code::INVALID_MESH, message)
}
