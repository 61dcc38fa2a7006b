//! Naming the cause when a file's JSON cannot be parsed.

use std::ops::Range;

use serde::Deserialize;

use super::container::{empty, ends_early, wrong_encoding};
use super::json_file::JsonFile;
use super::stream::{ParseError, TextWindow};
use super::{json, version};
use crate::diagnostic::{Problem, code};
use crate::source::unreadable;

/// What a parse may stop at in a file that was edited as text, and what to do.
const TYPED_BY_HAND: &[(&str, &str)] = &[
    ("<<<<<<<", "this is a merge conflict: resolve it, or export the level again"),
    ("//", "JSON has no comments"),
    ("/*", "JSON has no comments"),
    ("True", "JSON spells it `true`"),
    ("False", "JSON spells it `false`"),
    ("None", "JSON spells it `null`"),
    ("'", "JSON has only straight double quotes"),
    ("“", "JSON has only straight double quotes"),
];

pub(super) fn explain(
    error: ParseError,
    window: TextWindow<'_>,
    file: &JsonFile,
    path: &str,
) -> Problem {
    let (code, message, offset) = match error {
        ParseError::Io(error) => return unreadable(path, &error),
        ParseError::Empty => return empty(),
        ParseError::EndsEarly => return ends_early(),
        ParseError::NotUtf8(offset) => {
            return wrong_encoding(&format!("another encoding (see byte {offset})"));
        }
        ParseError::Punctuation(what, offset) => {
            (code::INVALID_JSON, format!("invalid JSON: expected {what}"), offset)
        }
        ParseError::Json(error, offset) if !error.is_data() => {
            (code::INVALID_JSON, format!("invalid JSON: {}", without_position(&error)), offset)
        }
        // glTF 1.0 and other JSON formats fail on their shape, but their version is the real cause.
        ParseError::Json(error, offset) => match wrong_version(file) {
            Some(problem) => return problem,
            None => (code::INVALID_GLTF, without_position(&error), offset),
        },
    };

    let text = window.text;
    let at = text.floor_char_boundary(offset.saturating_sub(window.start));
    let (mut problem, part) = match non_finite_word(text, at) {
        Some(word) => (not_finite(text, word.clone()), word),
        None => {
            let help = TYPED_BY_HAND.iter().find(|(start, _)| text[at..].starts_with(start));
            let mut problem = Problem::error(code, message);
            problem.details.help = help.map(|&(_, help)| help.to_owned());
            (problem, at..text.ceil_char_boundary(at + 1))
        }
    };
    let excerpt = file.excerpt(window.start + part.start, &text[part]);
    if let Some(excerpt) = &excerpt {
        problem.details.message += &format!(" at line {} column {}", excerpt.line, excerpt.column);
    }
    problem.with_excerpt(excerpt)
}

/// Drops the position that serde_json appends, which is in the window and not in the file.
fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned()
}

fn wrong_version(file: &JsonFile) -> Option<Problem> {
    #[derive(Deserialize)]
    struct OnlyAsset {
        asset: Option<json::Asset>,
    }

    let OnlyAsset { asset } = serde_json::from_reader(file.reader().ok()?).ok()?;
    version::check(asset.as_ref()).err()
}

/// The `NaN` or `Infinity`, however its writer spells it, at which a parse stopped.
fn non_finite_word(text: &str, at: usize) -> Option<Range<usize>> {
    let is_letter = |c: char| c.is_ascii_alphabetic();
    let start = text[..at].trim_end_matches(is_letter).len();
    let end = text.len() - text[at..].trim_start_matches(is_letter).len();
    let is_word = |word: &&str| word.eq_ignore_ascii_case(&text[start..end]);
    ["nan", "inf", "infinity"].iter().any(is_word).then_some(start..end)
}

fn not_finite(text: &str, word: Range<usize>) -> Problem {
    let key = text[..word.start].rsplit_once(':').and_then(|(key, _)| key.rsplit('"').nth(1));
    let message = format!("{} is not a finite number", &text[word]);
    let mut problem = Problem::error(code::NOT_FINITE, message);
    problem.details.key = key.map(str::to_owned);
    problem.help("JSON has no NaN or infinity: give it an ordinary value")
}

/// The name of the node that `text` starts with. Blender writes names late, often after the fault.
pub(super) fn name_of_broken_node(text: &str) -> Option<String> {
    /// Each repair parses the node again.
    const MOST_REPAIRS: usize = 32;
    const LONGEST_NODE: usize = 1 << 20;

    #[derive(Deserialize)]
    struct OnlyName {
        name: Option<String>,
    }

    let mut text = text[..text.floor_char_boundary(LONGEST_NODE)].replace('\n', " ");
    for _ in 0..MOST_REPAIRS {
        match OnlyName::deserialize(&mut serde_json::Deserializer::from_str(&text)) {
            Ok(OnlyName { name }) => return name,
            Err(error) => {
                let at = text.floor_char_boundary(error.column().saturating_sub(1));
                text.replace_range(non_finite_word(&text, at)?, "0");
            }
        }
    }
    None
}
