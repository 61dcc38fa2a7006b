//! Finding the JSON in a `.gltf` or `.glb`, whatever the file is called.

use std::io::{self, Read, SeekFrom};
use std::ops::Range;

use crate::diagnostic::{Problem, code};
use crate::source::{ReadSeek, unreadable};

const GLB_HEADER: u64 = 12;
const CHUNK_HEADER: u64 = 8;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// Where the parts of a file lie.
pub(super) struct Container {
    pub(super) json: Range<u64>,
    /// A `.glb`'s binary chunk.
    pub(super) binary: Option<Range<u64>>,
}

impl Container {
    /// Reads the headers, and leaves `file` at the start of the JSON.
    pub(super) fn find(file: &mut dyn ReadSeek, path: &str) -> Result<Self, Problem> {
        let failed = |error: io::Error| unreadable(path, &error);
        let size = file.seek(SeekFrom::End(0)).map_err(failed)?;
        let head = read_range(file, 0..size.min(64)).map_err(failed)?;

        let (mut json, binary) = if head.starts_with(b"glTF") {
            let (json, end) = json_chunk(&head, size)?;
            let next = json.end..end.min(json.end + CHUNK_HEADER);
            let header = read_range(file, next.clone()).map_err(failed)?;
            (json, binary_chunk(&header, next.end, end)?)
        } else {
            recognise_other_formats(&head)?;
            (0..size, None)
        };
        if head[json.start as usize..].starts_with(BYTE_ORDER_MARK) {
            json.start = json.end.min(json.start + BYTE_ORDER_MARK.len() as u64);
        }
        file.seek(SeekFrom::Start(json.start)).map_err(failed)?;
        Ok(Self { json, binary })
    }
}

/// The CRC-32 of a file up to the end of its JSON, which the add-on works out in the same way.
pub fn checksum(file: &mut dyn ReadSeek) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.take(GLB_HEADER + CHUNK_HEADER).read_to_end(&mut bytes)?;
    let json_length = u32_at(&bytes, GLB_HEADER as usize).filter(|_| bytes.starts_with(b"glTF"));
    file.take(json_length.unwrap_or(u64::MAX)).read_to_end(&mut bytes)?;
    Ok(format!("{:08x}", crc32fast::hash(&bytes)))
}

pub(super) fn read_range(file: &mut dyn ReadSeek, range: Range<u64>) -> io::Result<Vec<u8>> {
    let length = range.end - range.start;
    let mut bytes = vec![0; usize::try_from(length).map_err(io::Error::other)?];
    file.seek(SeekFrom::Start(range.start))?;
    Read::read_exact(file, &mut bytes)?;
    Ok(bytes)
}

fn u32_at(bytes: &[u8], at: usize) -> Option<u64> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

/// The JSON chunk of a `.glb` of `size` bytes, and the length that its header declares.
fn json_chunk(head: &[u8], size: u64) -> Result<(Range<u64>, u64), Problem> {
    let start = GLB_HEADER + CHUNK_HEADER;
    let field =
        |at| u32_at(head, at).filter(|_| size >= start).ok_or_else(|| truncated(size, start));
    let (version, declared, length) = (field(4)?, field(8)?, field(12)?);
    if version != 2 {
        return Err(unsupported_version(&format!("{version}.0")));
    }
    if declared > size {
        return Err(truncated(size, declared));
    }
    if &head[16..20] != b"JSON" {
        return Err(damaged("its first chunk is not JSON".to_owned()));
    }
    if start + length > declared {
        return Err(damaged(format!(
            "its JSON has {length} bytes, in a total length of {declared}"
        )));
    }
    Ok((start..start + length, declared))
}

fn binary_chunk(header: &[u8], start: u64, end: u64) -> Result<Option<Range<u64>>, Problem> {
    match u32_at(header, 0).filter(|_| header.get(4..) == Some(b"BIN\0")) {
        Some(length) if start + length > end => Err(truncated(end, start + length)),
        length => Ok(length.map(|length| start..start + length)),
    }
}

/// Names what a file is when it is neither `.glb` nor UTF-8 JSON.
fn recognise_other_formats(head: &[u8]) -> Result<(), Problem> {
    let text = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head).trim_ascii_start();
    Err(match text {
        [] | [b'{', 1..=u8::MAX, ..] | [b'{'] => return Ok(()),
        // A crash leaves zeros in a file that had not yet reached the disk.
        _ if text.iter().all(|&byte| byte == 0) => {
            Problem::error(code::EMPTY_FILE, "the file starts with nothing but zeros")
                .help(EXPORT_AGAIN)
        }
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => wrong_encoding("UTF-32"),
        [0xFF, 0xFE, ..]
        | [0xFE, 0xFF, ..]
        | [1..=0x7F, 0, 1..=0x7F, 0, ..]
        | [0, 1..=0x7F, 0, ..] => wrong_encoding("UTF-16"),
        _ if is_lfs_pointer(text) => lfs_pointer("the file"),
        _ if b"glTF".starts_with(text) => truncated(head.len() as u64, GLB_HEADER),
        _ => match MISTAKEN_FOR_GLTF.iter().find(|(start, ..)| text.starts_with(start)) {
            Some((_, what, help)) => {
                Problem::error(code::NOT_GLTF, format!("this looks like {what}, not glTF"))
                    .help(*help)
            }
            None => Problem::error(code::NOT_GLTF, "this is not a glTF file")
                .help("a .gltf starts with `{`, and a .glb with `glTF`"),
        },
    })
}

/// How a file starts, what it then is, and what to do.
const MISTAKEN_FOR_GLTF: &[(&[u8], &str, &str)] = &[
    (b"BLENDER", "a .blend file", EXPORT_AS_GLTF),
    // Blender compresses its files with Zstandard by default.
    (b"\x28\xB5\x2F\xFD", "a .blend file", EXPORT_AS_GLTF),
    (b"Kaydara FBX", "an FBX file", EXPORT_AS_GLTF),
    (b"PK\x03\x04", "a zip archive", "unpack it"),
    (b"\x1F\x8B", "a gzip archive", "unpack it"),
    (b"<", "a web page or XML", "download the file itself, not the page that shows it"),
];

const EXPORT_AS_GLTF: &str = "export it from Blender as .glb or .gltf";
const EXPORT_AGAIN: &str = "the export or the copy may not have finished: export it again";

pub(super) fn is_lfs_pointer(head: &[u8]) -> bool {
    head.starts_with(b"version https://git-lfs")
}

pub(super) fn lfs_pointer(what: &str) -> Problem {
    Problem::error(code::LFS_POINTER, format!("{what} is a Git LFS pointer, not the real content"))
        .help("run `git lfs pull` to download it")
}

pub(super) fn empty() -> Problem {
    Problem::error(code::EMPTY_FILE, "the file is empty").help(EXPORT_AGAIN)
}

pub(super) fn ends_early() -> Problem {
    Problem::error(code::TRUNCATED_FILE, "the file is truncated: its JSON stops part way")
        .help(EXPORT_AGAIN)
}

pub(super) fn unsupported_version(version: &str) -> Problem {
    Problem::error(code::UNSUPPORTED_VERSION, format!("this is glTF {version}; only 2.x is read"))
        .help("export it again as glTF 2.0")
}

fn truncated(size: u64, needed: u64) -> Problem {
    let message = format!("the file is truncated: it has {size} bytes of {needed}");
    Problem::error(code::TRUNCATED_FILE, message).help(EXPORT_AGAIN)
}

fn damaged(how: String) -> Problem {
    Problem::error(code::INVALID_GLTF, format!("the .glb is damaged: {how}")).help(EXPORT_AGAIN)
}

pub(super) fn wrong_encoding(encoding: &str) -> Problem {
    Problem::error(code::WRONG_ENCODING, format!("the text is in {encoding}, and glTF is UTF-8"))
        .help("save it as UTF-8")
}
