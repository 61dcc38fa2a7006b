//! The component under test, and the ways of putting properties through it.

use serde_json::{Value, json};

use super::sample::Slot;
use super::site::Site;
use super::stage::{Owner, Stage};
use crate::conformance::failures::{Outcome, ensure};
use crate::registry::{Echo, Entry};
use crate::schema::{ComponentSchema, Layout};
use crate::{ExtrasComponent, Level, Registry, Severity};

pub(super) const GIVE_AN_EXAMPLE: &str = "give an example to `conformance::components_with`";

pub(super) struct Subject<'a> {
    pub(super) schema: &'a ComponentSchema,
    pub(super) sites: Vec<Site<'a>>,
    pub(super) registry: &'a Registry,
    /// Reads its properties, and does not build.
    echo: Registry,
    /// The same, by serde alone.
    plain_echo: Registry,
    stage: Stage,
}

impl<'a> Subject<'a> {
    pub(super) fn new(
        registry: &'a Registry,
        entry: &'a Entry,
        examples: &'a Value,
    ) -> Outcome<Self> {
        let schema = &*entry.schema;
        let example =
            if schema.layout == Layout::Value { &examples[&schema.key] } else { examples };
        let sites = Site::all(Slot::new(&schema.ty, example));
        ensure!(!sites.is_empty(), "no value can be made up for an opaque part; {GIVE_AN_EXAMPLE}");

        let echo = |schema| entry.echo(schema).map_err(|error| error.to_string());
        Ok(Self {
            stage: Stage::new(sites.iter().filter_map(|site| site.field?.default.as_ref())),
            echo: echo(schema.clone())?,
            plain_echo: echo(Echo::schema())?,
            schema,
            sites,
            registry,
        })
    }

    /// The table of properties that holds a value. `None` if that would turn the component off.
    pub(super) fn table(&self, whole: &Value) -> Option<Value> {
        let key = &self.schema.key;
        let table = match self.schema.layout {
            Layout::Value => json!({key: whole}),
            Layout::Siblings => whole.clone(),
            Layout::Flag => {
                let mut table = whole.as_object().cloned().unwrap_or_default();
                table.insert(key.clone(), json!(true));
                table.into()
            }
        };
        (!table[key].is_null()).then_some(table)
    }

    /// Each valid value of each site, as the whole and as its table.
    pub(super) fn samples(&self) -> impl Iterator<Item = (Value, Value)> {
        let at =
            |site: &Site<'_>| Vec::from_iter(site.slot.values().into_iter().map(|v| site.with(v)));
        let mut wholes: Vec<Value> = Vec::new();
        for whole in self.sites.iter().flat_map(at) {
            wholes.extend((!wholes.contains(&whole)).then_some(whole));
        }
        wholes.into_iter().filter_map(|whole| self.table(&whole).map(|table| (whole, table)))
    }

    /// The key of a diagnostic about a site.
    pub(super) fn path(&self, site: &Site<'_>) -> String {
        site.path(if self.schema.layout == Layout::Value { &self.schema.key } else { "" })
    }

    /// A level in which the properties have been read, and not built.
    pub(super) fn load(&self, table: &impl ToString) -> Outcome<Level> {
        self.stage.load(&self.echo, Owner::Empty, &table.to_string())
    }

    /// A level in which the component has been built.
    pub(super) fn build(&self, owner: Owner, table: &impl ToString) -> Outcome<Level> {
        self.stage.load(self.registry, owner, &table.to_string())
    }

    /// The properties as serde writes them, if they load without a warning.
    pub(super) fn read(&self, table: &impl ToString) -> Outcome<Value> {
        echo_in(&self.load(table)?).map_err(|why| format!("{} gives {why}", table.to_string()))
    }

    /// As [`read`](Self::read), from JSON that the schema has no say in.
    pub(super) fn read_by_serde(&self, written: &Value) -> Outcome<Value> {
        let table = json!({Echo::schema().key: written}).to_string();
        echo_in(&self.stage.load(&self.plain_echo, Owner::Empty, &table)?)
    }
}

fn echo_in(level: &Level) -> Outcome<Value> {
    match level.diagnostics().iter().find(|found| found.severity > Severity::Note) {
        Some(found) => Err(format!("the {} \"{}\"", found.severity, found.message)),
        None => Ok(level.query::<Echo>().next().ok_or("no component")?.1.0.clone()),
    }
}
