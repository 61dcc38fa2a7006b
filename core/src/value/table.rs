//! Matching the members of tables to fields: layouts, spellings, precedence and defaults.

use super::entry::TableEntry;
use super::raw::Raw;
use super::reader::Reader;
use super::scalar::{self, expected};
use super::tape::Token;
use crate::diagnostic::{Problem, Severity, alternatives, code, nearest, quote};
use crate::ids::ComponentId;
use crate::schema::nested::KeyPath;
use crate::schema::{Absence, ComponentSchema, Field, Layout, Named, Type, spelling};

/// The part of a component that a key gives a value to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot(u32);

impl Slot {
    /// The component's key, when that is not one of its fields. It sorts after every field.
    const KEY: Self = Self(u32::MAX);

    /// The field at `position`.
    pub(crate) fn field(position: usize) -> Self {
        Self(position as u32)
    }

    /// The slot that the component's own key goes to.
    pub(crate) fn of_key(schema: &ComponentSchema) -> Self {
        let fields = if schema.layout == Layout::Siblings { schema.sibling_fields() } else { &[] };
        fields.iter().position(|field| field.name == schema.key).map_or(Self::KEY, Self::field)
    }

    /// The sibling field that it is, unless it is the key.
    pub(crate) fn sibling(self, schema: &ComponentSchema) -> Option<&Field> {
        schema.sibling_fields().get(self.0 as usize)
    }
}

/// A property, or a member of a nested table, that has been matched to a slot.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a> {
    /// The component that the slot is in. A member of a nested table needs none.
    pub(crate) component: Option<ComponentId>,
    pub(crate) slot: Slot,
    /// Of the members for one slot, the lowest rank wins, and equal ranks must agree.
    rank: u32,
    pub(crate) key: &'a str,
    pub(crate) value: Raw<'a>,
}

impl<'a> Member<'a> {
    /// `layer` is 0 for the table that wins. Within a layer, a `renumbered` key wins.
    pub(crate) fn new(
        slot: Slot,
        layer: u32,
        renumbered: bool,
        key: &'a str,
        value: Raw<'a>,
    ) -> Self {
        Self { component: None, slot, rank: 2 * layer + u32::from(!renumbered), key, value }
    }

    /// The order in which a [`Reader`] needs members.
    pub(crate) fn order(&self) -> (Option<ComponentId>, Slot, u32) {
        (self.component, self.slot, self.rank)
    }

    fn layer(&self) -> u32 {
        self.rank / 2
    }
}

impl<'a> Reader<'_, 'a> {
    /// Writes a component to the tape. Returns the value under its key, or `None` if the
    /// component is absent, is turned off, or has an error.
    pub(crate) fn component(
        &mut self,
        schema: &'a ComponentSchema,
        members: &[Member<'a>],
    ) -> Option<Raw<'a>> {
        debug_assert!(members.is_sorted_by_key(Member::order));
        let key_slot = Slot::of_key(schema);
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
            (_, Type::Struct { fields, strict }) if keyed.len() > 1 && is_partial(key.value) => {
                let tables = stacked_tables(keyed);
                if let Err(problem) = self.structure(fields, *strict, &tables, path) {
                    self.report(problem, key.value, path);
                }
            }
            // Under its key, `true` is a newtype's default, as it is a struct's.
            (_, ty)
                if let Absence::Read(default) = &schema.absence
                    && key.value.json == "true"
                    && !takes_true(ty) =>
            {
                self.value(ty, key.value.with_default(default), path);
            }
            (_, ty) => self.winning_value(ty, keyed, root),
        }
        (self.errors == 0).then_some(key.value)
    }

    /// Reads a struct from `tables`, each with its layer. The lowest layer wins, field by field.
    pub(super) fn structure(
        &mut self,
        fields: &'a [Field],
        strict: bool,
        tables: &[(u32, Raw<'a>)],
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        let mut entries = Vec::new();
        for &(layer, table) in tables {
            match TableEntry::all(table, layer) {
                Some(more) if entries.is_empty() => entries = more,
                Some(more) => entries.extend(more),
                // Under its key, `true` is the component with every default.
                None if path.depth() == 1 && scalar::boolean(table) == Ok(true) => {}
                None => {
                    let names = fields.iter().map(Named::name).collect::<Vec<_>>().join(", ");
                    return Err(expected(&format!("a table with {{{names}}}"), table));
                }
            }
        }
        self.struct_from_entries(fields, strict, entries, tables[0].1, path);
        Ok(())
    }

    /// Matches `entry` to the one of `fields` that it spells, or reports that there is none.
    pub(super) fn member(
        &mut self,
        fields: &[impl Named],
        strict: bool,
        entry: &TableEntry<'a>,
        path: KeyPath<'_>,
    ) -> Option<Member<'a>> {
        let (stem, renumbered) = entry.stem();
        if let Some(slot) = spelling::find(fields, stem).map(Slot::field) {
            let key = entry.key_as_written();
            return Some(Member::new(slot, entry.layer, renumbered, key, entry.value));
        }
        if !self.ignored.contains(stem) {
            let names = || fields.iter().map(Named::name);
            let message = format!("unknown field; expected {}", alternatives(names()));
            let problem = Problem::warning(code::UNKNOWN_FIELD, message)
                .with_severity(if strict { Severity::Error } else { Severity::Warning })
                .suggest(nearest(stem, names()));
            self.report(problem, entry.value, KeyPath::Key(&path, &entry.key));
        }
        None
    }

    /// Writes a struct from its sorted `members`. A missing field is blamed on `whole`.
    pub(super) fn fields(
        &mut self,
        fields: &'a [Field],
        mut members: &[Member<'a>],
        whole: Raw<'a>,
        path: KeyPath<'_>,
    ) {
        let (header, mut length) = (self.tokens().len(), 0);
        self.push(Token::Table(0));
        for (slot, field) in (0..).map(Slot).zip(fields) {
            let is_given = members.first().is_some_and(|next| next.slot == slot);
            if !is_given && (matches!(field.absence, Absence::LeftToSerde) || field.flatten) {
                continue;
            }
            let count = members.iter().take_while(|member| member.slot == slot).count();
            let (given, rest) = members.split_at(count);
            members = rest;
            length += 1;
            self.push(Token::Field(&field.name, slot.0));
            if given.is_empty() {
                self.absent(field, whole, KeyPath::Key(&path, &field.name));
            } else {
                self.winning_value(&field.ty, given, path);
            }
        }
        self.tokens()[header] = Token::Table(length);
    }

    /// Writes the default of a field that has no member, or reports that it is missing.
    fn absent(&mut self, field: &'a Field, whole: Raw<'a>, path: KeyPath<'_>) {
        match (&field.absence, &field.ty) {
            (Absence::Read(json), ty) => self.value(ty, whole.with_default(json), path),
            (_, Type::Optional { .. }) => self.push(Token::None),
            _ => {
                let help = format!("add the property {}", quote(&field.name));
                self.report(missing_field().help(help), whole, path);
            }
        }
    }

    /// Reads the strongest of the members that are `given` for one slot.
    pub(super) fn winning_value(&mut self, ty: &'a Type, given: &[Member<'a>], table: KeyPath<'_>) {
        if let [only] = given {
            return self.value(ty, only.value, KeyPath::Key(&table, only.key));
        }
        let spellings = winners(given).iter().map(|member| (member.key, member.value));
        self.agreed_value(ty, spellings, table);
    }

    /// Reads the first of several spellings of one key, and checks that the others mean the same.
    pub(super) fn agreed_value<'k>(
        &mut self,
        ty: &'a Type,
        mut spellings: impl Iterator<Item = (&'k str, Raw<'a>)>,
        table: KeyPath<'_>,
    ) {
        let Some(first) = spellings.next() else { return };
        let (start, errors) = (self.tokens().len(), self.errors);
        self.value(ty, first.1, KeyPath::Key(&table, first.0));
        let end = self.tokens().len();
        for other in spellings {
            self.value(ty, other.1, KeyPath::Key(&table, other.0));
            // A value that could not be read has been reported, and disagrees with nothing.
            let tokens = &self.output.tape.tokens;
            if self.errors == errors && tokens[start..end] != tokens[end..] {
                self.report_conflict(first, other, table);
            }
            self.tokens().truncate(end);
        }
    }

    pub(super) fn report_conflict(
        &mut self,
        a: (&str, Raw<'a>),
        b: (&str, Raw<'a>),
        table: KeyPath<'_>,
    ) {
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

pub(super) fn missing_field() -> Problem {
    Problem::error(code::MISSING_FIELD, "it is missing, and has no default")
}

/// The members of the best rank, from those for one slot.
fn winners<'m, 'a>(given: &'m [Member<'a>]) -> &'m [Member<'a>] {
    given.chunk_by(|a, b| a.rank == b.rank).next().unwrap_or_default()
}

/// Whether the value under a component's key means that the component is not there.
fn turns_off(schema: &ComponentSchema, key: Raw<'_>) -> bool {
    match (schema.layout, &schema.ty) {
        (Layout::Value, Type::Optional { .. }) => key.is_null() && key.place.origin.is_overlay(),
        _ if key.is_null() => true,
        (Layout::Flag | Layout::Value, Type::Marker | Type::Struct { .. }) => {
            !key.is_table() && scalar::boolean(key) == Ok(false)
        }
        _ => false,
    }
}

fn takes_true(ty: &Type) -> bool {
    matches!(ty, Type::Bool | Type::Opaque)
        || matches!(ty, Type::Optional { item } if takes_true(item))
}

/// Whether a value changes some fields of the one beneath it, and leaves the rest.
fn is_partial(value: Raw<'_>) -> bool {
    value.place.origin.is_overlay() && value.is_table()
}

/// The partial tables under one key and the table that they lie on, each with its layer.
fn stacked_tables<'a>(keyed: &[Member<'a>]) -> Vec<(u32, Raw<'a>)> {
    let layers = keyed.chunk_by(|a, b| a.layer() == b.layer()).map(winners);
    let overlays = layers.clone().take_while(|layer| is_partial(layer[0].value)).count();
    let tables = layers.take(overlays + 1).filter(|layer| layer[0].value.is_table());
    tables.flatten().map(|member| (member.layer(), member.value)).collect()
}
