//! RON as JSON, without knowing its type. The `ron` crate's own value drops the names of variants.
//!
//! `()` and no text at all are `{}`, `(a: 1)` is a table, `(1, 2)` a list, `(1)` and `Some(1)` are
//! `1`, `High` is text, and `Named(..)` is `{"Named": ..}`.

use serde_json::{Map, Value, json};

/// Deeper than any component, and shallow enough for the stack.
const DEEPEST: usize = 64;

pub(crate) fn parse(text: &str) -> Result<Value, String> {
    let mut parser = RonParser { rest: text.trim(), written_keys: 0 };
    let value = if parser.rest.is_empty() { Some(json!({})) } else { parser.value(0) };
    value.filter(|_| parser.rest.is_empty()).ok_or_else(|| {
        let at: String = parser.rest.chars().take(20).collect();
        format!(
            "its RON cannot be read {}",
            if at.is_empty() { "to its end".into() } else { format!("at {at:?}") }
        )
    })
}

struct RonParser<'a> {
    rest: &'a str,
    /// How many keys so far were not text, and had to be written as JSON.
    written_keys: usize,
}

impl RonParser<'_> {
    fn value(&mut self, depth: usize) -> Option<Value> {
        if depth > DEEPEST {
            None
        } else if self.eat('(') {
            self.group(')', depth)
        } else if self.eat('[') {
            self.group(']', depth)
        } else if self.eat('{') {
            self.group('}', depth)
        } else if let Some(quote) = ['"', '\''].into_iter().find(|&it| self.rest.starts_with(it)) {
            self.text(quote).map(Value::String)
        } else {
            self.word(depth)
        }
    }

    /// Reads items, or keys with values, up to `end`.
    fn group(&mut self, end: char, depth: usize) -> Option<Value> {
        let (mut items, mut table) = (Vec::new(), Map::new());
        while !self.eat(end) {
            let written_before = self.written_keys;
            let first = self.value(depth + 1)?;
            if self.eat(':') {
                // A key inside a key would be quoted again at each level, which doubles its length.
                (self.written_keys == written_before).then_some(())?;
                self.written_keys += usize::from(!first.is_string());
                let key = first.as_str().map_or_else(|| first.to_string(), str::to_owned);
                table.insert(key, self.value(depth + 1)?);
            } else {
                items.push(first);
            }
            (self.eat(',') || self.rest.starts_with(end)).then_some(())?;
        }
        match (end, items.len(), table.is_empty()) {
            (')' | '}', 0, _) => Some(table.into()),
            (')', 1, true) => items.pop(),
            (')' | ']', _, true) => Some(items.into()),
            _ => None,
        }
    }

    fn word(&mut self, depth: usize) -> Option<Value> {
        let is_in_word = |c: char| c.is_alphanumeric() || "_+-.".contains(c);
        let (word, rest) =
            self.rest.split_at(self.rest.find(|c| !is_in_word(c)).unwrap_or(self.rest.len()));
        if !word.starts_with(|c: char| c.is_alphabetic() || c == '_') {
            let digits = word.replace('_', "");
            let whole =
                digits.parse::<i64>().map(Value::from).or(digits.parse::<u64>().map(Value::from));
            let number = whole
                .ok()
                .or_else(|| Some(serde_json::Number::from_f64(digits.parse().ok()?)?.into()))?;
            self.rest = rest.trim_start();
            return Some(number);
        }
        self.rest = rest.trim_start();
        Some(match (word, self.eat('(')) {
            ("Some", true) => self.group(')', depth)?,
            (_, true) => json!({word: self.group(')', depth)?}),
            ("None", _) => Value::Null,
            ("true" | "false", _) => json!(word == "true"),
            _ => json!(word),
        })
    }

    fn text(&mut self, quote: char) -> Option<String> {
        let (mut text, mut chars) = (String::new(), self.rest[1..].chars());
        loop {
            text.push(match chars.next()? {
                end if end == quote => break,
                '\\' => match chars.next()? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    '0' => '\0',
                    'u' => {
                        let (digits, rest) = chars.as_str().strip_prefix('{')?.split_once('}')?;
                        chars = rest.chars();
                        char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
                    }
                    plain @ ('\\' | '"' | '\'') => plain,
                    _ => return None,
                },
                plain => plain,
            });
        }
        self.rest = chars.as_str().trim_start();
        Some(text)
    }

    /// Passes `sign` and the space after it, if it is next.
    fn eat(&mut self, sign: char) -> bool {
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest.trim_start()).is_some()
    }
}
