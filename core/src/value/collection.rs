//! Lists, sets, flags, ranges and maps.

use std::hash::Hasher as _;

use super::choice::choose;
use super::entry::TableEntry;
use super::raw::Raw;
use super::reader::{Reader, exactly};
use super::scalar::{self, expected};
use super::tape::{self, Token};
use crate::diagnostic::{Problem, code};
use crate::hash::{HashSet, hasher};
use crate::schema::authored::flag_names;
use crate::schema::nested::KeyPath;
use crate::schema::{Type, Variant};

/// The key of a map, whichever way it was spelt.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key<'a> {
    Text(std::borrow::Cow<'a, str>),
    Number(i128),
    Variant(&'a str),
}

impl<'a> Reader<'_, 'a> {
    pub(super) fn list(
        &mut self,
        types: impl Iterator<Item = &'a Type>,
        items: impl ExactSizeIterator<Item = Raw<'a>>,
        path: KeyPath<'_>,
    ) {
        self.push(Token::List(items.len()));
        for (index, (item, ty)) in items.zip(types).enumerate() {
            // A curve has thousands of numbers, so a good one takes the shortest way.
            let number = match ty {
                Type::Float(range) if !range.duration => scalar::float(range, item).ok(),
                _ => None,
            };
            match number {
                Some(number) => self.push(Token::Float(number)),
                None => self.value(ty, item, KeyPath::Index(&path, index)),
            }
        }
    }

    pub(super) fn set(
        &mut self,
        ty: &'a Type,
        raw: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        let items = raw.items().ok_or_else(|| expected("a list", raw))?;
        let (header, mut seen) = (self.tokens().len(), HashSet::default());
        self.push(Token::List(0));
        for (index, item) in items.enumerate() {
            let (start, errors, path) =
                (self.tokens().len(), self.errors, KeyPath::Index(&path, index));
            self.value(ty, item, path);
            let mut hasher = hasher();
            tape::fingerprint(&self.tokens()[start..], &mut hasher);
            if self.errors == errors && !seen.insert(hasher.finish()) {
                self.tokens().truncate(start);
                let message = format!("{item} is in the set already, and counts once");
                self.report(Problem::warning(code::REPEATED_ITEM, message), item, path);
            }
        }
        self.tokens()[header] = Token::List(seen.len());
        Ok(())
    }

    /// Reads a list of names, `"A | B"`, or the mask of bits that Blender writes for its own flags.
    pub(super) fn bits(
        &mut self,
        flags: &'a [Variant],
        raw: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        let mut mask = 0;
        if let Some(items) = raw.items() {
            for (index, item) in items.enumerate() {
                match choose(flags, item) {
                    Ok(flag) => mask |= flag.number,
                    Err(problem) => self.report(problem, item, KeyPath::Index(&path, index)),
                }
            }
        } else if let Some(number) = scalar::whole_number(raw) {
            let bits = i64::try_from(number).or(u64::try_from(number).map(u64::cast_signed));
            mask = bits.map_err(|_| expected("a list of flags", raw))?;
        } else {
            for name in flag_names(&raw.text().ok_or_else(|| expected("a list of flags", raw))?) {
                let json = serde_json::Value::from(name).to_string();
                mask |= choose(flags, Raw { json: &json, place: raw.place })?.number;
            }
        }
        let set = flags.iter().filter(|flag| flag.number & !mask == 0);
        if set.clone().fold(0, |bits, flag| bits | flag.number) != mask {
            let message = format!("{raw} has a bit that is no flag");
            return Err(Problem::error(code::UNKNOWN_VARIANT, message));
        }
        let names: Vec<_> = set.map(|flag| flag.name.as_str()).collect();
        self.push(Token::Text(names.join(" | ").into()));
        Ok(())
    }

    /// Reads `[1, 5]` or `{"start": 1, "end": 5}`.
    pub(super) fn range(
        &mut self,
        ty: &'a Type,
        raw: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        const ENDS: [&str; 2] = ["start", "end"];
        let ends =
            if raw.is_table() { self.named_parts(&ENDS, raw, path) } else { exactly(2, raw).ok() };
        let Some(&[start, end]) = ends.as_deref() else {
            return Err(expected("a range: [start, end]", raw));
        };
        let errors = self.errors;
        self.push(Token::Table(2));
        for (index, value) in [start, end].into_iter().enumerate() {
            self.push(Token::Text(ENDS[index].into()));
            self.value(ty, value, KeyPath::Index(&path, index));
        }
        let number = |end| match ty {
            Type::Float(range) if range.duration => {
                scalar::duration(range, end).ok().map(|time| time.as_secs_f64())
            }
            Type::Integer(_) | Type::Float(_) => scalar::number(end),
            _ => None,
        };
        let is_backwards = number(start).zip(number(end)).is_some_and(|(start, end)| start > end);
        if is_backwards && self.errors == errors {
            let message = format!("the range starts at {start}, which is after its end, {end}");
            return Err(Problem::error(code::OUT_OF_RANGE, message).help("swap them"));
        }
        Ok(())
    }

    pub(super) fn map(
        &mut self,
        key_type: Option<&'a Type>,
        item: &'a Type,
        entries: Vec<TableEntry<'a>>,
        path: KeyPath<'_>,
    ) {
        let mut keyed = Vec::with_capacity(entries.len());
        for entry in entries {
            match key(key_type, &entry) {
                Ok(key) => keyed.push((key, entry)),
                Err(problem) => {
                    self.report(problem, entry.key_as_value(), KeyPath::Key(&path, &entry.key))
                }
            }
        }
        keyed.sort_by(|a, b| (&a.0, a.1.layer).cmp(&(&b.0, b.1.layer)));
        let groups = keyed.chunk_by(|a, b| a.0 == b.0);
        self.push(Token::Table(groups.clone().count()));
        for group in groups {
            match group[0].0 {
                Key::Text(ref text) => self.push(Token::Text(text.clone())),
                Key::Number(number) => self.push(Token::integer(number)),
                Key::Variant(name) => {
                    self.tokens().extend([Token::Variant, Token::Text(name.into()), Token::Unit])
                }
            }
            let winners = group.iter().take_while(|(_, entry)| entry.layer == group[0].1.layer);
            self.agreed_value(item, winners.map(|(_, entry)| (&*entry.key, entry.value)), path);
        }
    }
}

fn key<'a>(ty: Option<&'a Type>, entry: &TableEntry<'a>) -> Result<Key<'a>, Problem> {
    Ok(match ty {
        None => Key::Text(entry.key.clone()),
        Some(Type::Integer(range)) => Key::Number(scalar::integer(range, entry.key_as_value())?),
        Some(ty) => Key::Variant(&choose(ty.variants(), entry.key_as_value())?.name),
    })
}
