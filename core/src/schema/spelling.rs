//! Which spellings of a key or an enum name are the same.

use super::Named;

/// What Blender 5 appends to the key of a value that was edited after an upgrade.
const RENUMBERED: &str = ".001";

fn letters(name: &str) -> impl Iterator<Item = char> {
    name.chars()
        .filter(|&c| !c.is_whitespace() && c != '-' && c != '_')
        .flat_map(char::to_lowercase)
}

/// `name` without letter case, spaces, `-` and `_`.
pub(crate) fn normalize(name: &str) -> String {
    letters(name).collect()
}

/// The position of the choice that `typed` spells.
pub(crate) fn find(choices: &[impl Named], typed: &str) -> Option<usize> {
    let same = |name| letters(name).eq(letters(typed));
    let exact = choices.iter().position(|choice| choice.name() == typed);
    exact.or_else(|| choices.iter().position(|choice| choice.names().any(same)))
}

/// The key without Blender 5's suffix, and whether it had one.
pub(crate) fn strip_renumbering(key: &str, file_renumbers: bool) -> (&str, bool) {
    key.strip_suffix(RENUMBERED).filter(|_| file_renumbers).map_or((key, false), |key| (key, true))
}
