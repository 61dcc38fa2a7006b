//! Enums: a name, a number, `{"Variant": data}`, or a table with a tag.

use super::entry::TableEntry;
use super::raw::Raw;
use super::reader::Reader;
use super::scalar::{self, expected};
use super::table::missing_field;
use super::tape::Token;
use crate::diagnostic::{Problem, alternatives, code, nearest, quote};
use crate::schema::nested::KeyPath;
use crate::schema::{Type, Variant, spelling};

impl<'a> Reader<'_, 'a> {
    /// Reads a value of `ty`, which is an enum.
    pub(super) fn variant(
        &mut self,
        ty: &'a Type,
        raw: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        match TableEntry::all(raw, 0) {
            Some(entries) => self.variant_from_entries(ty, entries, raw, path),
            None => {
                self.variant_with_entries(ty, choose(ty.variants(), raw)?, Vec::new(), raw, path)
            }
        }
    }

    /// Reads an enum from members of the table `whole`.
    pub(super) fn variant_from_entries(
        &mut self,
        ty: &'a Type,
        mut entries: Vec<TableEntry<'a>>,
        whole: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        let Type::Enum { variants, tag, content } = ty else { unreachable!("it is an enum") };
        let names = || alternatives(variants.iter().map(|variant| variant.name.as_str()));
        if let Some(tag) = tag {
            let tags = TableEntry::take(&mut entries, tag);
            if !tags.is_empty() {
                return self.tagged(ty, content.as_deref(), tags, entries, whole, path);
            }
            if !matches!(&entries[..], [only] if spelling::find(variants, &only.key).is_some()) {
                let help = format!("add the property {}, which is {}", quote(tag), names());
                self.report(missing_field().help(help), whole, KeyPath::Key(&path, tag));
                return Ok(());
            }
        }
        // An override's variant replaces the one beneath it.
        let strongest = entries.iter().map(|entry| entry.layer).min();
        entries.retain(|entry| Some(entry.layer) == strongest);
        let [only] = &entries[..] else {
            return Err(expected(&format!("just one of {}", names()), whole));
        };
        let variant = choose(variants, only.key_as_value())?;
        self.variant_with_value(ty, variant, only.value, path);
        Ok(())
    }

    fn tagged(
        &mut self,
        ty: &'a Type,
        content: Option<&str>,
        tags: Vec<TableEntry<'a>>,
        mut rest: Vec<TableEntry<'a>>,
        whole: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        let (errors, tag) = (self.errors, &tags[0]);
        let mut chosen: Option<&Variant> = None;
        for rival in tags.iter().take_while(|rival| rival.rank() == tag.rank()) {
            match choose(ty.variants(), rival.value) {
                Ok(variant) if chosen.get_or_insert(variant).name == variant.name => {}
                Ok(_) => {
                    self.report_conflict((&tag.key, tag.value), (&rival.key, rival.value), path)
                }
                Err(problem) => self.report(problem, rival.value, KeyPath::Key(&path, &rival.key)),
            }
        }
        let Some(variant) = chosen.filter(|_| self.errors == errors) else { return Ok(()) };

        // What lies beneath an override may be for the variant that the override replaced.
        let is_read = |key: &str| {
            variant.data.as_ref().is_some_and(|it| content.is_some() || it.reads_key(key))
        };
        rest.retain(|entry| entry.layer <= tag.layer || is_read(&entry.key));
        let Some(content) = content else {
            return self.variant_with_entries(ty, variant, rest, whole, path);
        };

        let data = TableEntry::take(&mut rest, content);
        self.report_unknown(&rest, &[&*tag.key, content], path);
        if data.is_empty() {
            return self.variant_with_entries(ty, variant, Vec::new(), whole, path);
        }
        let start = self.start_variant(variant);
        let winners = data.iter().take_while(|rival| rival.rank() == data[0].rank());
        let data_type = variant.data.as_ref().unwrap_or(&Type::Marker);
        self.agreed_value(data_type, winners.map(|entry| (&*entry.key, entry.value)), path);
        self.apply_tag(ty, variant, start);
        Ok(())
    }

    /// Writes a variant whose data is one value.
    fn variant_with_value(
        &mut self,
        ty: &'a Type,
        variant: &'a Variant,
        data: Raw<'a>,
        path: KeyPath<'_>,
    ) {
        let start = self.start_variant(variant);
        let data_type = variant.data.as_ref().unwrap_or(&Type::Marker);
        self.value(data_type, data, KeyPath::Key(&path, &variant.name));
        self.apply_tag(ty, variant, start);
    }

    /// Writes a variant whose data, if it has any, is made of `entries`.
    fn variant_with_entries(
        &mut self,
        ty: &'a Type,
        variant: &'a Variant,
        entries: Vec<TableEntry<'a>>,
        whole: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        let start = self.start_variant(variant);
        match (&variant.data, ty) {
            (None, _) if entries.is_empty() => self.push(Token::Unit),
            (data, Type::Enum { tag: Some(_), content: None, .. }) => {
                self.value_from_entries(
                    data.as_ref().unwrap_or(&Type::Marker),
                    entries,
                    whole,
                    path,
                )?;
            }
            (Some(data @ Type::Struct { .. }), _) => {
                self.value_from_entries(data, entries, whole, KeyPath::Key(&path, &variant.name))?;
            }
            (_, Type::Enum { tag: Some(tag), content: Some(content), .. }) => {
                let form = format!("{{\"{tag}\": \"{}\", \"{content}\": …}}", variant.name);
                return Err(expected(&form, whole));
            }
            _ => return Err(expected(&format!("{{\"{}\": …}}", variant.name), whole)),
        }
        self.apply_tag(ty, variant, start);
        Ok(())
    }

    /// Writes what goes before the data of a variant, and returns where on the tape that starts.
    pub(super) fn start_variant(&mut self, variant: &'a Variant) -> usize {
        self.push(Token::Variant);
        self.push(Token::Text(variant.name.as_str().into()));
        self.tokens().len() - 2
    }

    /// If `ty` has a tag, turns the variant that was written at `start` into the table that serde reads.
    fn apply_tag(&mut self, ty: &'a Type, variant: &Variant, start: usize) {
        let Type::Enum { tag: Some(tag), content, .. } = ty else { return };
        let data = start + 2;
        let members = match content {
            Some(content) if variant.data.is_some() => {
                self.tokens().insert(data, Token::Text(content.as_str().into()));
                1
            }
            _ => self.unwrap_table(data),
        };
        // `Variant, name, members` becomes `Table, tag, Variant, name, Unit, members`.
        self.tokens().insert(data, Token::Unit);
        self.tokens().insert(start, Token::Text(tag.as_str().into()));
        self.tokens().insert(start, Token::Table(members + 1));
    }
}

/// The variant that `raw` is the name or the number of.
pub(super) fn choose<'v>(variants: &'v [Variant], raw: Raw<'_>) -> Result<&'v Variant, Problem> {
    let name = raw.text();
    let by_name = name.as_deref().and_then(|name| Some(&variants[spelling::find(variants, name)?]));
    let by_number = || {
        let number = scalar::whole_number(raw)?;
        variants.iter().find(|variant| i128::from(variant.number) == number)
    };
    by_name.or_else(by_number).ok_or_else(|| {
        let choices: Vec<_> =
            variants.iter().map(|v| format!("{} ({})", v.name, v.number)).collect();
        let choices = alternatives(choices.iter().map(String::as_str));
        let names = variants.iter().map(|variant| variant.name.as_str());
        Problem::error(code::UNKNOWN_VARIANT, format!("expected {choices}, found {raw}"))
            .suggest(name.and_then(|name| nearest(&name, names)))
    })
}
