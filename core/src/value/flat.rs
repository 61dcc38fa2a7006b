//! Values whose members share a table with others, as under `serde(flatten)` and `serde(tag)`.
//!
//! Such a value is written to the tape as if it had a table of its own, which is then unwrapped.

use super::entry::TableEntry;
use super::raw::Raw;
use super::reader::Reader;
use super::scalar::expected;
use super::tape::Token;
use crate::diagnostic::Problem;
use crate::schema::nested::KeyPath;
use crate::schema::{Field, Type, flattened_reader};

impl<'a> Reader<'_, 'a> {
    /// Reads a value from some members of the table `whole`.
    pub(super) fn value_from_entries(
        &mut self,
        ty: &'a Type,
        entries: Vec<TableEntry<'a>>,
        whole: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        match ty {
            Type::Struct { fields, strict } => {
                self.struct_from_entries(fields, *strict, entries, whole, path)
            }
            Type::Enum { .. } => self.variant_from_entries(ty, entries, whole, path)?,
            Type::Map { item, key } => self.map(key.as_deref(), item, entries, path),
            Type::Opaque => self.map(None, ty, entries, path),
            Type::Optional { .. } if entries.is_empty() => self.push(Token::None),
            Type::Optional { item } => self.value_from_entries(item, entries, whole, path)?,
            // An enum that holds itself would take the same table for its own without end.
            Type::Recursive(inner) if inner.get().variants().is_empty() => {
                self.value_from_entries(inner.get(), entries, whole, path)?;
            }
            Type::Marker => {
                self.report_unknown(&entries, &[], path);
                self.push(Token::Unit);
            }
            _ => return Err(expected("a value that has a table of its own", whole)),
        }
        Ok(())
    }

    pub(super) fn struct_from_entries(
        &mut self,
        fields: &'a [Field],
        strict: bool,
        entries: Vec<TableEntry<'a>>,
        whole: Raw<'a>,
        path: KeyPath<'_>,
    ) {
        let (mut members, mut flattened) = (Vec::new(), Vec::new());
        let has_flattened = fields.iter().any(|field| field.flatten);
        for entry in entries {
            let reader =
                if has_flattened { flattened_reader(fields, entry.stem().0) } else { None };
            match reader {
                Some(at) => flattened.push((at, entry)),
                None => members.extend(self.member(fields, strict, &entry, path)),
            }
        }
        members.sort_by_key(|member| member.order());
        let header = self.tokens().len();
        self.fields(fields, &members, whole, path);

        for (at, field) in fields.iter().enumerate().filter(|(_, field)| field.flatten) {
            let its = flattened.extract_if(.., |(reader, _)| *reader == at);
            let start = self.tokens().len();
            self.flattened(field, its.map(|(_, entry)| entry).collect(), whole, path);
            // Its fields join this struct's, so a position no longer tells one from the others.
            for token in &mut self.tokens()[start..] {
                if let Token::Field(name, _) = *token {
                    *token = Token::Text(name.into());
                }
            }
            let added = self.unwrap_table(start);
            if let Token::Table(length) = &mut self.tokens()[header] {
                *length += added;
            }
        }
    }

    fn flattened(
        &mut self,
        field: &'a Field,
        mut entries: Vec<TableEntry<'a>>,
        whole: Raw<'a>,
        path: KeyPath<'_>,
    ) {
        // The manifest's defaults, and an add-on that knows no `flatten`, put it under its name.
        if let Some(nested) = TableEntry::take(&mut entries, &field.name).first() {
            if let Some(rival) = entries.iter().find(|rival| rival.layer <= nested.layer) {
                self.report_conflict((&nested.key, nested.value), (&rival.key, rival.value), path);
            }
            self.value(&field.ty, nested.value, KeyPath::Key(&path, &nested.key));
        } else if let Err(problem) = self.value_from_entries(&field.ty, entries, whole, path) {
            self.report(problem, whole, path);
        }
    }

    /// Leaves only the keys and values of what was written at `start`, and returns how many pairs.
    pub(super) fn unwrap_table(&mut self, start: usize) -> usize {
        let pairs = match self.tokens().get(start) {
            Some(Token::Table(pairs)) => *pairs,
            Some(Token::Variant) => 1,
            Some(_) => 0,
            // An error has been reported.
            None => return 0,
        };
        self.tokens().remove(start);
        pairs
    }

    pub(super) fn report_unknown(
        &mut self,
        entries: &[TableEntry<'a>],
        known: &[&str],
        path: KeyPath<'_>,
    ) {
        entries.iter().for_each(|entry| _ = self.member(known, false, entry, path));
    }
}
