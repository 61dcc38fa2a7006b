//! Which spellings of a key or an enum name are the same.

use std::borrow::Cow;

use crate::hash::HashSet;

/// What Blender 5 appends to the key of a value that was edited after an upgrade.
const RENUMBERED: &str = ".001";

/// Something that a file may call by any of several names.
pub(crate) trait Named {
    fn name(&self) -> &str;

    fn aliases(&self) -> &[String] {
        &[]
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.name()).chain(self.aliases().iter().map(String::as_str))
    }
}

impl Named for &str {
    fn name(&self) -> &str {
        self
    }
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars()
        .filter(|&c| !c.is_whitespace() && c != '-' && c != '_')
        .flat_map(char::to_lowercase)
}

/// Returns `name` without letter case, spaces, `-` and `_`.
pub(crate) fn normalize(name: &str) -> Cow<'_, str> {
    let is_normal = name.bytes().all(|byte| byte.is_ascii_lowercase());
    if is_normal { name.into() } else { letters(name).collect() }
}

/// The keys that a loader passes over, however they are spelt.
#[derive(Clone, Default)]
pub(crate) struct IgnoredKeys(HashSet<String>);

impl IgnoredKeys {
    pub(crate) fn insert(&mut self, key: &str) {
        self.0.insert(normalize(key).into_owned());
    }

    pub(crate) fn contains(&self, key: &str) -> bool {
        !self.0.is_empty() && self.0.contains(&*normalize(key))
    }
}

/// The position of the choice that `typed` spells.
pub(crate) fn find(choices: &[impl Named], typed: &str) -> Option<usize> {
    let same = |name| letters(name).eq(letters(typed));
    let exact = choices.iter().position(|choice| choice.name() == typed);
    exact.or_else(|| choices.iter().position(|choice| choice.names().any(same)))
}

/// Returns the key without Blender 5's suffix, and whether it had one.
pub(crate) fn strip_renumbering(key: &str, file_renumbers: bool) -> (&str, bool) {
    key.strip_suffix(RENUMBERED).filter(|_| file_renumbers).map_or((key, false), |key| (key, true))
}

/// Returns `waves` for the path of a nested value such as `waves[2].count`.
pub(crate) fn first_key(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or_default()
}

/// Returns the path of the value that is at `inner` within the one at `outer`.
pub(crate) fn join(outer: &str, inner: &str) -> String {
    let needs_dot = !outer.is_empty() && !inner.is_empty() && !inner.starts_with('[');
    format!("{outer}{}{inner}", if needs_dot { "." } else { "" })
}
