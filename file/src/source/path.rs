//! Paths as files spell them, turned into paths under the asset root. Nothing here touches a disk.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use unicode_normalization::UnicodeNormalization;

use crate::diagnostic::{Problem, code, quote};

/// Resolves a path typed in Blender, in the file `naming_file`. A `//` in front means "beside it".
pub fn resolve_typed(naming_file: &str, typed: &str) -> Result<String, Problem> {
    let trimmed = typed.trim();
    let relative = trimmed.strip_prefix("//").unwrap_or(trimmed);
    // The path is not a URI, but an engine may decode it as one, so both readings must be safe.
    if relative.as_bytes().contains(&b'%') {
        join(naming_file, &percent_decode_str(relative).decode_utf8_lossy(), typed)?;
    }
    join(naming_file, relative, typed)
}

/// Resolves a buffer's URI in the file `naming_file`.
pub fn resolve_uri(naming_file: &str, uri: &str) -> Result<String, Problem> {
    join(naming_file, &percent_decode_str(uri).decode_utf8_lossy(), uri)
}

/// Resolves a path that the program gave, relative to the asset root.
pub fn resolve_from_root(path: &str) -> Result<String, Problem> {
    join("", path, path)
}

fn join(naming_file: &str, relative: &str, typed: &str) -> Result<String, Problem> {
    let refuse = |why: &str| {
        Err(Problem::error(code::FORBIDDEN_PATH, format!("{} {why}", quote(typed)))
            .help("keep the file under the asset root, and name it by a relative path"))
    };
    match scheme(relative) {
        Some(drive) if drive.len() == 1 => return refuse("is an absolute path"),
        Some(_) => return refuse("is a URL, not a relative path under the asset root"),
        None if relative.starts_with(['/', '\\']) => return refuse("is an absolute path"),
        None => {}
    }

    let folder = naming_file.rsplit_once('/').map_or("", |(folder, _)| folder);
    let mut path = String::with_capacity(folder.len() + 1 + relative.len());
    path.push_str(folder);
    for part in relative.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if path.is_empty() => return refuse("leaves the asset root"),
            ".." => path.truncate(path.rfind('/').unwrap_or(0)),
            _ if path.is_empty() => path.push_str(part),
            _ => path.extend(["/", part]),
        }
    }
    Ok(path)
}

/// Returns `https` in `https://host`, or `C` in `C:\art`.
fn scheme(path: &str) -> Option<&str> {
    let is_in_scheme =
        |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.');
    let (scheme, rest) = path.split_at(path.bytes().position(|byte| !is_in_scheme(byte))?);
    let is_scheme = rest.starts_with(':') && scheme.starts_with(|c: char| c.is_ascii_alphabetic());
    is_scheme.then_some(scheme)
}

/// Returns `name` with each accent joined to its letter. macOS writes `ü` as `u` and `¨`.
#[inline]
pub fn composed(name: &str) -> Cow<'_, str> {
    if name.is_ascii() { name.into() } else { name.nfc().collect() }
}

/// The form in which two paths are equal if some system takes them for one file.
pub fn folded(path: &str) -> String {
    composed(path).to_lowercase()
}
