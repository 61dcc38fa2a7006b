//! serde's `rename_all`, which the schema must follow to the letter.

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

    /// From `PascalCase`.
    pub(crate) fn variant(self, name: &str) -> String {
        let mut separated = String::new();
        for (at, letter) in name.char_indices() {
            separated += if at > 0 && letter.is_uppercase() { self.separator } else { "" };
            separated.push(if letter == '_' && self.separator == "-" { '-' } else { letter });
        }
        match self.letters {
            Letters::Lower => separated.to_ascii_lowercase(),
            Letters::Upper => separated.to_ascii_uppercase(),
            Letters::Pascal => separated,
            Letters::Camel => with_first(&separated, char::to_ascii_lowercase),
        }
    }

    /// From `snake_case`. Even `lowercase` and `UPPERCASE` keep its underscores.
    pub(crate) fn field(self, name: &str) -> String {
        let separated = name.replace('_', if self.separator == "-" { "-" } else { "_" });
        let pascal = || {
            name.split('_')
                .map(|word| with_first(word, char::to_ascii_uppercase))
                .collect::<String>()
        };
        match self.letters {
            Letters::Lower => separated,
            Letters::Upper => separated.to_ascii_uppercase(),
            Letters::Pascal => pascal(),
            Letters::Camel => with_first(&pascal(), char::to_ascii_lowercase),
        }
    }
}

fn with_first(word: &str, change: fn(&char) -> char) -> String {
    let mut letters = word.chars();
    letters.next().map(|first| change(&first)).into_iter().chain(letters).collect()
}
