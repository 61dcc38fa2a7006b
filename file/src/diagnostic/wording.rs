//! Putting text from a file into a message.

use std::borrow::Cow;

/// A message shows this many characters of a value, which is enough to recognise it by.
const LONGEST: usize = 80;

/// Spells out the characters that could drive a terminal or reorder a line.
pub fn escape(text: &str) -> Cow<'_, str> {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if is_unsafe(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped.into()
}

pub fn clip(text: &str) -> String {
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", escape(&text[..end])),
        None => escape(text).into_owned(),
    }
}

pub fn quote(text: &str) -> String {
    format!("\"{}\"", clip(text))
}

/// Joins names as "A, B or C".
pub fn alternatives<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    match names.into_iter().collect::<Vec<_>>().split_last() {
        None => "nothing".to_owned(),
        Some((only, [])) => (*only).to_owned(),
        Some((last, rest)) => format!("{} or {last}", rest.join(", ")),
    }
}

/// The candidate that `typed` most likely stands for: one with at most a third of it mistyped.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let tolerance = (typed.chars().count() / 3).max(1);
    candidates
        .into_iter()
        .filter_map(|name| Some((typos(&typed, &name.to_lowercase(), tolerance)?, name)))
        .min()
        .map(|(_, name)| name)
}

/// Limits how often a "did you mean" searches every name, so that many mistakes are not quadratic.
#[derive(Default)]
pub struct Suggestions(usize);

impl Suggestions {
    pub fn allow(&mut self) -> bool {
        const MOST: usize = 20;
        self.0 += 1;
        self.0 <= MOST
    }

    pub fn nearest<'a>(
        &mut self,
        typed: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Option<&'a str> {
        if self.allow() { nearest(typed, candidates) } else { None }
    }
}

/// The number of typing mistakes that turn `a` into `b`, if it is at most `tolerance`.
pub fn typos(a: &str, b: &str, tolerance: usize) -> Option<usize> {
    // The distance costs the product of the lengths.
    const LONGEST_NAME: usize = 256;
    let comparable = a.len() <= LONGEST_NAME && a.len().abs_diff(b.len()) <= 2 * tolerance;
    // This is the OSA distance, because Jaro-Winkler puts `physics_material` nearer to `physics` than `phisics` is.
    comparable.then(|| strsim::osa_distance(a, b)).filter(|&distance| distance <= tolerance)
}
