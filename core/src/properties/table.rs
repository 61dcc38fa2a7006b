//! Matching the members of tables to fields: layouts, spellings, precedence and defaults.

use super::scalar::{self, expected};
use super::tape::Token;
use super::{KeyPath, Layer, Origin, Raw, Reader};
use crate::diagnostic::{Problem, Severity, alternatives, code, nearest, quote};
use crate::schema::{Absence, ComponentSchema, Field, Layout, Named, Type, spelling};

/// The slot of a component's key, when the key is not one of its fields.
pub(crate) const KEY_SLOT: u32 = u32::MAX;

/// A value that is meant for a field.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    /// The position of the field, or [`KEY_SLOT`].
    pub(crate) slot: u32,
    /// Of the members for one slot, the lowest rank wins, and equal ranks must agree.
    rank: u32,
    pub(crate) key: &'a str,
    pub(crate) value: Raw<'a>,
}

impl<'a> Member<'a> {
    /// `layer` counts from the table that wins.
    pub(crate) fn new(
        slot: u32,
        layer: u32,
        renumbered: bool,
        key: &'a str,
        value: Raw<'a>,
    ) -> Self {
        Self { slot, rank: 2 * layer + u32::from(!renumbered), key, value }
    }

    pub(crate) fn order(&self) -> (u32, u32) {
        (self.slot, self.rank)
    }

    fn layer(&self) -> u32 {
        self.rank / 2
    }
}

impl<'a> Reader<'_, 'a> {
    /// Reads a component from its `members`, which are in [order](Member::order).
    /// Gives the value under its key, unless that is absent or turns the component off.
    pub(crate) fn component(
        &mut self,
        schema: &'a ComponentSchema,
        key_slot: u32,
        members: &[Member<'a>],
    ) -> Option<Raw<'a>> {
        self.tape.0.clear();
        let keyed = &members[members.partition_point(|member| member.slot < key_slot)..];
        let keyed = &keyed[..keyed.partition_point(|member| member.slot == key_slot)];
        let Some(key) = keyed.first() else {
            self.report_unused(schema, members);
            return None;
        };

        let is_off = |member: &Member<'_>| turns_off(schema, member.value);
        if let Some(rival) = winners(keyed).iter().find(|rival| is_off(rival) != is_off(key)) {
            self.report_conflict((key.key, key.value), (rival.key, rival.value), KeyPath::Root);
        }
        if is_off(key) {
            return None;
        }

        let (root, path) = (KeyPath::Root, KeyPath::Key(&KeyPath::Root, key.key));
        match (schema.layout, &schema.ty) {
            (Layout::Flag, Type::Struct { fields, .. }) => {
                for flag in winners(keyed) {
                    if let Err(problem) = scalar::boolean(flag.value) {
                        self.report(problem, flag.value, KeyPath::Key(&root, flag.key));
                    }
                }
                self.fields(fields, members, key.value, root);
            }
            (Layout::Siblings, Type::Struct { fields, .. }) => {
                self.fields(fields, members, key.value, root)
            }
            (_, Type::Struct { fields, strict }) if keyed.len() > 1 && is_overlay(key.value) => {
                if let Err(problem) = self.structure(fields, *strict, &overlaid(keyed), path) {
                    self.report(problem, key.value, path);
                }
            }
            (_, ty) => self.winning_value(ty, keyed, root),
        }
        Some(key.value)
    }

    /// Reads a struct from `tables`, each with its layer. The lowest layer wins, field by field.
    pub(super) fn structure(
        &mut self,
        fields: &'a [Field],
        strict: bool,
        tables: &[(u32, Raw<'a>)],
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        let mut members = Vec::new();
        for &(layer, table) in tables {
            // Under its key, `true` is the component with every default.
            let is_ticked = || path.depth() == 1 && scalar::boolean(table) == Ok(true);
            if !self.members(fields, strict, table, layer, path, &mut members) && !is_ticked() {
                let names = fields.iter().map(Named::name).collect::<Vec<_>>().join(", ");
                return Err(expected(&format!("a table with {{{names}}}"), table));
            }
        }
        members.sort_by_key(Member::order);
        self.fields(fields, &members, tables[0].1, path);
        Ok(())
    }

    /// Adds the members of `table` that spell one of `fields`, and reports the rest.
    /// False if it is not a table.
    pub(super) fn members(
        &mut self,
        fields: &[impl Named],
        strict: bool,
        table: Raw<'a>,
        layer: u32,
        path: KeyPath<'_>,
        members: &mut Vec<Member<'a>>,
    ) -> bool {
        let Some(written) = table.members() else { return false };
        for (key, value) in written {
            let (stem, renumbered) = spelling::strip_renumbering(&key, table.renumbers_keys());
            if let Some(slot) = spelling::find(fields, stem) {
                members.push(Member::new(
                    slot as u32,
                    layer,
                    renumbered,
                    spelt(&key, table, value),
                    value,
                ));
            } else if !self.ignored.contains(&spelling::normalize(stem)) {
                let names = || fields.iter().map(Named::name);
                let message = format!("unknown field; expected {}", alternatives(names()));
                let problem = Problem::warning(code::UNKNOWN_FIELD, message)
                    .severity(if strict { Severity::Error } else { Severity::Warning })
                    .suggest(nearest(stem, names()));
                self.report(problem, value, KeyPath::Key(&path, &key));
            }
        }
        true
    }

    /// `whole` is the value that a missing field is blamed on.
    pub(super) fn fields(
        &mut self,
        fields: &'a [Field],
        mut members: &[Member<'a>],
        whole: Raw<'a>,
        path: KeyPath<'_>,
    ) {
        let (header, mut length) = (self.tape.0.len(), 0);
        self.push(Token::Table(0));
        for (slot, field) in (0..).zip(fields) {
            let is_given = members.first().is_some_and(|next| next.slot == slot);
            if !is_given && field.absence == Absence::LeftToSerde {
                continue;
            }
            let given;
            (given, members) =
                members.split_at(members.iter().take_while(|m| m.slot == slot).count());
            length += 1;
            self.push(Token::Field(&field.name));
            if given.is_empty() {
                self.absent(field, whole, KeyPath::Key(&path, &field.name));
            } else {
                self.winning_value(&field.ty, given, path);
            }
        }
        self.tape.0[header] = Token::Table(length);
    }

    fn absent(&mut self, field: &'a Field, whole: Raw<'a>, path: KeyPath<'_>) {
        match (&field.absence, &field.ty) {
            (Absence::Read(json), ty) => {
                self.value(ty, Raw { json, layer: Layer { document: None, ..whole.layer } }, path);
            }
            (_, Type::Optional { .. }) => self.push(Token::None),
            _ => {
                let problem =
                    Problem::error(code::MISSING_FIELD, "it is missing, and has no default");
                self.report(
                    problem.help(format!("add the property {}", quote(&field.name))),
                    whole,
                    path,
                );
            }
        }
    }

    pub(super) fn winning_value(&mut self, ty: &'a Type, given: &[Member<'a>], table: KeyPath<'_>) {
        self.agreed_value(
            ty,
            winners(given).iter().map(|member| (member.key, member.value)),
            table,
        );
    }

    /// Reads the first of several spellings of one key, and checks that the others mean the same.
    pub(super) fn agreed_value<'k>(
        &mut self,
        ty: &'a Type,
        mut spellings: impl Iterator<Item = (&'k str, Raw<'a>)>,
        table: KeyPath<'_>,
    ) {
        let Some(first) = spellings.next() else { return };
        let (start, errors) = (self.tape.0.len(), self.errors);
        self.value(ty, first.1, KeyPath::Key(&table, first.0));
        let end = self.tape.0.len();
        for other in spellings {
            self.value(ty, other.1, KeyPath::Key(&table, other.0));
            // A value that could not be read has been reported, and disagrees with nothing.
            if self.errors == errors && self.tape.0[start..end] != self.tape.0[end..] {
                self.report_conflict(first, other, table);
            }
            self.tape.0.truncate(end);
        }
    }

    fn report_conflict(&mut self, a: (&str, Raw<'a>), b: (&str, Raw<'a>), table: KeyPath<'_>) {
        let message =
            format!("it is set twice: {} is {}, but {} is {}", quote(a.0), a.1, quote(b.0), b.1);
        let problem =
            Problem::error(code::CONFLICTING_SPELLINGS, message).help("delete one of them");
        self.report(problem, b.1, KeyPath::Key(&table, a.0));
    }

    fn report_unused(&mut self, schema: &ComponentSchema, members: &[Member<'a>]) {
        let Some(member) = members.first() else { return };
        let key = &schema.key;
        let message = format!("it has no effect, because it belongs to `{key}`, which is not set");
        let problem = Problem::warning(code::UNUSED_FIELD, message)
            .help(format!("set `{key}` too, or delete this property"));
        self.report(problem, member.value, KeyPath::Key(&KeyPath::Root, member.key));
    }
}

/// The members of the best rank, from those for one slot.
fn winners<'m, 'a>(given: &'m [Member<'a>]) -> &'m [Member<'a>] {
    given.chunk_by(|a, b| a.rank == b.rank).next().unwrap_or_default()
}

fn turns_off(schema: &ComponentSchema, key: Raw<'_>) -> bool {
    match (schema.layout, &schema.ty) {
        (Layout::Value, Type::Optional { .. }) => key.is_null() && key.layer.origin < Origin::Own,
        _ if key.is_null() => true,
        (Layout::Flag | Layout::Value, Type::Marker | Type::Struct { .. }) => {
            !key.is_table() && scalar::boolean(key) == Ok(false)
        }
        _ => false,
    }
}

/// Whether a value changes some fields of the one beneath it, and leaves the rest.
fn is_overlay(value: Raw<'_>) -> bool {
    value.layer.origin < Origin::Own && value.is_table()
}

/// The overlays under one key, and the table that they lie on.
fn overlaid<'a>(keyed: &[Member<'a>]) -> Vec<(u32, Raw<'a>)> {
    let layers = keyed.chunk_by(|a, b| a.layer() == b.layer()).map(winners);
    let overlays = layers.clone().take_while(|layer| is_overlay(layer[0].value)).count();
    let tables = layers.take(overlays + 1).filter(|layer| layer[0].value.is_table());
    tables.flatten().map(|member| (member.layer(), member.value)).collect()
}

/// A key as the file spells it. One with escapes was copied, so it is found again before its value.
fn spelt<'a>(key: &std::borrow::Cow<'a, str>, table: Raw<'a>, value: Raw<'a>) -> &'a str {
    if let std::borrow::Cow::Borrowed(key) = key {
        return key;
    }
    let before =
        crate::document::Span::within(table.json, value.json).unwrap_or_default().range().start;
    table.json[..before].rsplit('"').nth(1).unwrap_or_default()
}
