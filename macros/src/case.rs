//! serde's `rename_all` rules.
//!
//! The loader hands serde the names that are in the schema, so the two must agree exactly.

/// One rule, such as `kebab-case`.
#[derive(Clone, Copy)]
pub(crate) struct Case {
    separator: &'static str,
    letters: Letters,
}

#[derive(Clone, Copy, PartialEq)]
enum Letters {
    Lower,
    Upper,
    Pascal,
    Camel,
}

impl Case {
    /// Returns `None` for an unknown rule, which serde's own derive reports.
    pub(crate) fn parse(rule: &str) -> Option<Self> {
        let (separator, letters) = match rule {
            "lowercase" => ("", Letters::Lower),
            "UPPERCASE" => ("", Letters::Upper),
            "PascalCase" => ("", Letters::Pascal),
            "camelCase" => ("", Letters::Camel),
            "snake_case" => ("_", Letters::Lower),
            "SCREAMING_SNAKE_CASE" => ("_", Letters::Upper),
            "kebab-case" => ("-", Letters::Lower),
            "SCREAMING-KEBAB-CASE" => ("-", Letters::Upper),
            _ => return None,
        };
        Some(Self { separator, letters })
    }

    /// Renames a variant, whose Rust name is in `PascalCase`.
    pub(crate) fn rename_variant(self, name: &str) -> String {
        let mut separated = String::new();
        for (at, letter) in name.char_indices() {
            separated += if at > 0 && letter.is_uppercase() { self.separator } else { "" };
            separated.push(if letter == '_' && self.separator == "-" { '-' } else { letter });
        }
        match self.letters {
            Letters::Lower => separated.to_ascii_lowercase(),
            Letters::Upper => separated.to_ascii_uppercase(),
            Letters::Pascal => separated,
            Letters::Camel => map_first_letter(&separated, char::to_ascii_lowercase),
        }
    }

    /// Renames a field, whose Rust name is in `snake_case`. As in serde, even `lowercase` and
    /// `UPPERCASE` keep the underscores.
    pub(crate) fn rename_field(self, name: &str) -> String {
        let separated = name.replace('_', if self.separator == "-" { "-" } else { "_" });
        let pascal = || {
            name.split('_')
                .map(|word| map_first_letter(word, char::to_ascii_uppercase))
                .collect::<String>()
        };
        match self.letters {
            Letters::Lower => separated,
            Letters::Upper => separated.to_ascii_uppercase(),
            Letters::Pascal => pascal(),
            Letters::Camel => map_first_letter(&pascal(), char::to_ascii_lowercase),
        }
    }
}

fn map_first_letter(word: &str, change: fn(&char) -> char) -> String {
    let mut letters = word.chars();
    letters.next().map(|first| change(&first)).into_iter().chain(letters).collect()
}
