//! Reading one value against its type. The files beside this one have the types with parts.

use std::sync::Arc;

use super::entry::TableEntry;
use super::raw::{Finding, KeyedValue, Raw};
use super::scalar::{self, expected};
use super::tape::{Tape, Token, Tokens};
use crate::diagnostic::{Problem, alternatives, code, quote};
use crate::field::NodeRef;
use crate::schema::Type;
use crate::schema::nested::KeyPath;
use crate::schema::spelling::{self, IgnoredKeys};

/// Finds what a property points to, which lies outside the property table.
pub(crate) trait Resolver {
    /// The node that a reference means. One that may lead into an `other_level` need find none.
    fn node(&mut self, name: &str, other_level: bool, at: Raw<'_>) -> Result<NodeRef, Problem>;

    /// Turns a typed path into one from the asset root. A file that is missing, or spelt in
    /// another letter case, still gives a path, with a problem beside it.
    fn asset(&mut self, typed: &str, at: Raw<'_>) -> Result<(Arc<str>, Option<Problem>), Problem>;
}

/// What a [`Reader`] makes of the properties of one component.
#[derive(Default)]
pub(crate) struct Reading<'a> {
    pub(crate) tape: Tape<'a>,
    pub(crate) findings: Vec<Finding>,
    /// The paths among the properties.
    pub(crate) assets: Vec<AssetUse>,
    /// The tables of overrides among the properties.
    pub(crate) overrides: Vec<KeyedValue>,
    /// The references whose targets must have a component.
    pub(crate) targets: Vec<TargetUse<'a>>,
    /// The opaque values, each with its key.
    pub(super) opaque: Vec<(String, Raw<'a>)>,
}

pub(crate) struct TargetUse<'a> {
    pub(crate) target: NodeRef,
    /// The key of the component that it must have.
    pub(crate) component: &'a str,
    pub(crate) written: KeyedValue,
}

pub(crate) struct AssetUse {
    /// The path from the asset root.
    pub(crate) path: Arc<str>,
    pub(crate) written: KeyedValue,
    /// What [`Resolver::asset`] found wrong with the file.
    pub(crate) problem: Option<Problem>,
}

/// Checks the properties of one component against its schema, and fills a [`Reading`].
pub(crate) struct Reader<'r, 'a> {
    pub(super) output: &'r mut Reading<'a>,
    resolver: &'r mut dyn Resolver,
    /// The keys that get no warning for being unknown.
    pub(super) ignored: &'r IgnoredKeys,
    depth_limit: usize,
    /// The errors so far. After any, the tape is incomplete.
    pub(super) errors: usize,
}

impl<'r, 'a> Reader<'r, 'a> {
    pub(crate) fn new(
        output: &'r mut Reading<'a>,
        resolver: &'r mut dyn Resolver,
        ignored: &'r IgnoredKeys,
        depth_limit: usize,
    ) -> Self {
        debug_assert!(output.assets.is_empty(), "the paths of the last component are dealt with");
        output.tape.tokens.clear();
        output.tape.links = None;
        output.overrides.clear();
        output.targets.clear();
        output.opaque.clear();
        Self { output, resolver, ignored, depth_limit, errors: 0 }
    }

    /// Forgets the component, with its problems, which start at `first_finding`.
    pub(crate) fn discard(self, first_finding: usize) {
        self.output.findings.truncate(first_finding);
        self.output.assets.clear();
    }

    pub(super) fn tokens(&mut self) -> &mut Tokens<'a> {
        &mut self.output.tape.tokens
    }

    /// Writes `raw` to the tape, or records why not and goes on.
    pub(super) fn value(&mut self, ty: &'a Type, raw: Raw<'a>, path: KeyPath<'_>) {
        if let Err(problem) = self.try_value(ty, raw, path) {
            self.report(problem, raw, path);
        }
    }

    pub(super) fn report(&mut self, problem: Problem, at: Raw<'a>, path: KeyPath<'_>) {
        // An artist can mend a list of a million wrong values from the first few.
        const MOST_IN_ONE_NODE: usize = 1000;
        let is_first_error = problem.is_error() && self.errors == 0;
        self.errors += usize::from(problem.is_error());
        if self.output.findings.len() < MOST_IN_ONE_NODE || is_first_error {
            self.output.findings.push(Finding::new(problem.key(path.to_string()), at));
        }
    }

    #[inline]
    pub(super) fn push(&mut self, token: Token<'a>) {
        self.tokens().push(token);
    }

    fn try_value(&mut self, ty: &'a Type, raw: Raw<'a>, path: KeyPath<'_>) -> Result<(), Problem> {
        if raw.json.starts_with(['[', '{']) {
            self.check_depth(path.depth())?;
        }
        match ty {
            Type::Bool => self.push(Token::Bool(scalar::boolean(raw)?)),
            Type::Integer(range) => self.push(Token::integer(scalar::integer(range, raw)?)),
            Type::Float(range) if range.duration => {
                let time = scalar::duration(range, raw)?;
                self.tokens().extend([
                    Token::Table(2),
                    Token::Field("secs", 0),
                    Token::Unsigned(time.as_secs()),
                    Token::Field("nanos", 1),
                    Token::Unsigned(time.subsec_nanos().into()),
                ]);
            }
            Type::Float(range) => self.push(Token::Float(scalar::float(range, raw)?)),
            Type::Text => self.push(Token::Text(raw.text().ok_or_else(|| expected("text", raw))?)),
            Type::Vector { size, number, blender_axes } => {
                self.vector(*size, number, *blender_axes, raw, path)?;
            }
            Type::Quaternion { blender_axes } => self.quaternion(*blender_axes, raw, path)?,
            Type::Color { channels } => self.color(*channels, raw, path)?,
            Type::Node { target, other_level } => {
                self.reference(target.as_deref(), *other_level, raw, path)?;
            }
            Type::Asset { extensions } => self.asset(extensions, raw, path)?,
            Type::Optional { item } if is_nothing(item, raw) => self.push(Token::None),
            Type::Optional { item } => self.try_value(item, raw, path)?,
            Type::List { item, bits: true, .. } => self.bits(item.variants(), raw, path)?,
            Type::List { item, unique: true, .. } => self.set(item, raw, path)?,
            Type::List { item, .. } => {
                let items = raw.items().ok_or_else(|| expected("a list", raw))?;
                self.list(std::iter::repeat(&**item), items, path);
            }
            Type::Array { item, range: true, .. } => self.range(item, raw, path)?,
            Type::Array { item, length, .. } => {
                let is_vector = matches!(**item, Type::Float(_) | Type::Integer(_)) && *length <= 4;
                let items =
                    if is_vector { self.axes(*length, raw, path)? } else { exactly(*length, raw)? };
                self.list(std::iter::repeat(&**item), items.into_iter(), path);
            }
            Type::Tuple { items } => {
                self.list(items.iter(), exactly(items.len(), raw)?.into_iter(), path)
            }
            Type::Map { item, key } => {
                let entries = TableEntry::all(raw, 0).ok_or_else(|| expected("a table", raw))?;
                self.map(key.as_deref(), item, entries, path);
            }
            Type::Struct { fields, strict } => {
                self.structure(fields, *strict, &[(0, raw)], path)?
            }
            Type::Enum { .. } => self.variant(ty, raw, path)?,
            Type::Marker => self.marker(raw, path)?,
            Type::Overrides => self.overrides(raw, path)?,
            Type::Opaque => {
                self.check_depth(path.depth() + raw.depth().saturating_sub(1))?;
                self.push(Token::Opaque(raw.json));
                self.output.opaque.push((path.to_string(), raw));
            }
            Type::Recursive(inner) => self.try_value(inner.get(), raw, path)?,
        }
        Ok(())
    }

    fn check_depth(&self, depth: usize) -> Result<(), Problem> {
        if depth > self.depth_limit {
            let what = "the nesting of the value";
            return Err(Problem::limit(what, self.depth_limit, "value_depth"));
        }
        Ok(())
    }

    fn marker(&mut self, raw: Raw<'a>, path: KeyPath<'_>) -> Result<(), Problem> {
        if let Some(entries) = TableEntry::all(raw, 0) {
            self.report_unknown(&entries, &[], path);
        } else if !raw.is_null() && scalar::boolean(raw) != Ok(true) {
            return Err(expected("true or {}", raw));
        }
        self.push(Token::Unit);
        Ok(())
    }

    /// Reads a path that ends with one of `extensions`, if there are any.
    fn asset(
        &mut self,
        extensions: &[String],
        raw: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        let typed = raw.text().filter(|typed| !is_blank_path(typed));
        let typed = typed.ok_or_else(|| expected("the path of a file", raw))?;
        let (resolved, problem) = self.resolver.asset(&typed, raw)?;
        let endings: Vec<_> = extensions.iter().map(|extension| format!(".{extension}")).collect();
        if !endings.is_empty() && !endings.iter().any(|it| resolved.to_lowercase().ends_with(it)) {
            let endings = alternatives(endings.iter().map(String::as_str));
            let message = format!("expected a {endings} file, found {raw}");
            return Err(Problem::error(code::WRONG_EXTENSION, message));
        }
        // Most paths are typed as they resolve, and then need no copy.
        self.push(Token::Text(if *typed == *resolved {
            typed
        } else {
            resolved.to_string().into()
        }));
        let written = KeyedValue::new(path.to_string(), raw);
        self.output.assets.push(AssetUse { path: resolved, written, problem });
        Ok(())
    }

    /// Reads a reference, whose object must have the component `needed` if that is given.
    fn reference(
        &mut self,
        needed: Option<&'a str>,
        other_level: bool,
        raw: Raw<'a>,
        path: KeyPath<'_>,
    ) -> Result<(), Problem> {
        let not_a_name = || expected("the name of an object", raw);
        let name = match raw.members() {
            None => raw.text(),
            // Blender exports a pointer property as `{"name": "Door", "type": "Object"}`.
            Some(pointer) => {
                let member = |name: &str| {
                    pointer.iter().find(|(key, _)| spelling::find(&[name], key).is_some())?.1.text()
                };
                if let Some(kind) =
                    member("type").filter(|kind| !kind.eq_ignore_ascii_case("Object"))
                {
                    let help = format!("it points to a {}: pick an object instead", quote(&kind));
                    return Err(not_a_name().help(help));
                }
                member("name")
            }
        };
        let name = name.filter(|name| !name.is_empty()).ok_or_else(not_a_name)?;
        let target = self.resolver.node(&name, other_level, raw)?;
        self.push(Token::Reference(target.saved()));
        if let Some(component) = needed {
            let written = KeyedValue::new(path.to_string(), raw);
            self.output.targets.push(TargetUse { target, component, written });
        }
        Ok(())
    }

    /// Checks only that the overrides are tables. Their properties are read on the nodes they reach.
    fn overrides(&mut self, raw: Raw<'a>, path: KeyPath<'_>) -> Result<(), Problem> {
        self.check_depth(raw.depth())?;
        let tables = raw.members().ok_or_else(|| expected("a table of objects' names", raw))?;
        for (target, table) in tables.iter().filter(|(_, table)| table.members().is_none()) {
            let problem = expected("a table of properties", *table);
            self.report(problem, *table, KeyPath::Key(&path, target));
        }
        // Overrides are kept as text, and half a surrogate pair or 1e999 could never be written back.
        if let Err(error) = serde_json::from_str::<serde_json::Value>(raw.json) {
            return Err(Problem::error(code::INVALID_VALUE, format!("in the overrides: {error}")));
        }
        self.output.overrides.push(KeyedValue::new(path.to_string(), raw));
        self.push(Token::Overrides(raw.json));
        Ok(())
    }
}

/// The items of `raw`, which must be a list of `length` items.
pub(super) fn exactly(length: usize, raw: Raw<'_>) -> Result<Vec<Raw<'_>>, Problem> {
    let items = raw.items().filter(|items| items.len() == length);
    Ok(items.ok_or_else(|| expected(&format!("a list of {length} values"), raw))?.collect())
}

/// Whether `raw` spells the absence of an optional `item`.
fn is_nothing(item: &Type, raw: Raw<'_>) -> bool {
    match item {
        _ if raw.is_null() => true,
        Type::Node { .. } => raw.json == "\"\"",
        Type::Asset { .. } => raw.text().is_some_and(|typed| is_blank_path(&typed)),
        Type::Marker => scalar::boolean(raw) == Ok(false),
        _ => false,
    }
}

/// Blender's file picker leaves `//` behind when nothing is chosen.
fn is_blank_path(typed: &str) -> bool {
    matches!(typed.trim(), "" | "//")
}
