//! The build step and the check, wherever an artist may put the component.

use serde_json::Value;

use super::stage::Owner;
use super::subject::Subject;
use crate::Level;
use crate::conformance::failures::{Outcome, ensure};

pub(super) fn build(subject: &Subject<'_>) -> Outcome {
    let samples = subject.samples().filter(|(whole, _)| is_modest(whole));
    for (index, (_, table)) in samples.enumerate() {
        // The `schema` check reports what goes wrong before the build.
        if subject.read(&table).is_err() {
            continue;
        }
        let rarer = [Owner::Material, Owner::Scene].into_iter().filter(|_| index == 0);
        for owner in [Owner::Empty, Owner::Mesh].into_iter().chain(rarer) {
            is_steady(subject, owner, &table)
                .map_err(|why| format!("on {}, {why}", owner.name()))?;
        }
    }
    Ok(())
}

/// A build may rightly take as long, or as much memory, as a number tells it to.
fn is_modest(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(is_modest),
        Value::Object(table) => table.values().all(is_modest),
        _ => value.as_f64().is_none_or(|number| number.abs() <= 65_536.0),
    }
}

/// A reload keeps a component whose inputs are unchanged, so it must depend on nothing else.
fn is_steady(subject: &Subject<'_>, owner: Owner, table: &Value) -> Outcome {
    let first = contents(&subject.build(owner, table)?)?;
    let second = contents(&subject.build(owner, table)?)?;
    // A hash map or a set may serialise in any order.
    let sorted = |text: &str| {
        let mut pieces: Vec<_> = text.split(['[', ']', '{', '}', ',']).map(str::to_owned).collect();
        pieces.sort_unstable();
        pieces
    };
    ensure!(
        sorted(&first) == sorted(&second),
        "{table} builds {first}, and the next time {second}"
    );
    Ok(())
}

/// Every component, and where each node is.
fn contents(level: &Level) -> Outcome<String> {
    let components = (level.nodes().flat_map(|node| node.components()))
        .chain(level.materials().flat_map(|material| material.components()))
        .chain(level.scene().components());
    let instantiated = level.nodes().filter(|node| node.holder().is_some());
    let places = instantiated.map(|node| (node.path(), node.local_transform()));
    serde_json::to_string(&(Vec::from_iter(components), Vec::from_iter(places)))
        .map_err(|error| format!("the component cannot be serialised as JSON: {error}"))
}
