//! An account, as people read it.

use std::io::{self, Write};

use gltf_components::raw::Origin;

use super::account::{Account, Fate, PropertyFate};
use crate::output::{ASIDE, KEY, NAME, Printer, escape, terse};

/// Bytes shown of a property's value, and of a component.
const VALUE_WIDTH: usize = 40;
const COMPONENT_WIDTH: usize = 1000;

pub(super) fn account(account: &Account<'_>, out: &mut Printer<'_>) -> io::Result<()> {
    let file = out.paint(ASIDE, escape(account.file));
    writeln!(out, "{}  {file}", out.paint(NAME, escape(&account.path)))?;

    let given = account.properties.iter().map(|property| {
        let value = terse(&property.value, VALUE_WIDTH);
        [escape(property.key).to_string(), value, origin(property), fate(property)]
    });
    let defaults = account.defaults.iter().map(|field| {
        let value = terse(field.value, VALUE_WIDTH);
        [field.key.clone(), value, "default".to_owned(), format!("read by {}", field.component)]
    });
    let rows: Vec<_> = given.chain(defaults).collect();
    writeln!(out, "\n  Properties{}", if rows.is_empty() { ": none" } else { "" })?;
    let [keys, values, origins] = [0, 1, 2].map(|column| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.max().unwrap_or_default().min(2 * VALUE_WIDTH)
    });
    for [key, value, origin, fate] in rows {
        let key = out.paint(KEY, format!("{key:keys$}"));
        writeln!(out, "    {key}  {value:values$}  {origin:origins$}  {}", out.paint(ASIDE, fate))?;
    }

    let components = &account.components.0;
    writeln!(out, "\n  Components{}", if components.is_empty() { ": none" } else { "" })?;
    for component in components {
        let key = out.paint(KEY, &component.schema().key);
        writeln!(out, "    {key} {}", terse(component, COMPONENT_WIDTH))?;
    }
    if !account.causes.is_empty() {
        writeln!(out, "\n  Likely causes")?;
    }
    account.causes.iter().try_for_each(|cause| writeln!(out, "    - {cause}"))?;
    writeln!(out)
}

fn origin(property: &PropertyFate<'_>) -> String {
    let file = escape(property.file.unwrap_or_default());
    match property.origin {
        Origin::Own => "set on it".to_owned(),
        Origin::Mesh => "set on its mesh".to_owned(),
        Origin::Light => "set on its light".to_owned(),
        Origin::Camera => "set on its camera".to_owned(),
        Origin::Override => format!("override in {file}"),
        Origin::PrefabScene => format!("scene of {file}"),
        Origin::Imported => format!("read from {}", property.format.unwrap_or_default()),
        _ => "set from code".to_owned(),
    }
}

fn fate(property: &PropertyFate<'_>) -> String {
    let component = property.component.unwrap_or_default();
    match property.fate {
        Fate::Read => format!("read by {component}"),
        Fate::Beaten => "not read: one above wins".to_owned(),
        Fate::Unused => format!("for {component}, which was not built"),
        Fate::Ignored => "on the ignore list".to_owned(),
        Fate::Unclaimed => "no component reads it".to_owned(),
    }
}
