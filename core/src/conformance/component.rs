//! The kit for components: values made up from each schema, put through the real loader.

use serde_json::{Value, json};

use super::agreement::{self, nonsense};
use super::failures::{Failures, Outcome, ensure};
use super::linking::is_linked;
use super::samples::{Spot, has_small_numbers, integer};
use super::spellings;
use super::subject::{
    GIVE_AN_EXAMPLE, HOST, Host, LEVEL, Subject, components_of, without_defaults,
};
use crate::diagnostic::{Diagnostic, Severity};
use crate::level::{AnyComponent, Level};
use crate::registry::{Registry, claimed_names};
use crate::schema::{Float, Layout, Type, finite};

type ComponentTest = fn(&Subject<'_>) -> Outcome;

const CHECKS: [(&str, ComponentTest); 9] = [
    ("schema", agreement::schema),
    ("defaults", agreement::defaults),
    ("round-trip", agreement::round_trip),
    ("spellings", spellings::spellings),
    ("errors", errors),
    ("order", spellings::order),
    ("clashes", clashes),
    ("rules", rules),
    ("build", build),
];

/// Checks every component of `registry`, with values that it makes up from the schemas.
///
/// | Check | What must hold |
/// |---|---|
/// | `registry` | It has a component, and the package under test is linked if it declares any. |
/// | `schema` | serde accepts all that the schema allows, and reads no field or variant besides. |
/// | `defaults` | Each default is a valid value, and is what an absent field gets. |
/// | `round-trip` | What is read serialises to what was written. |
/// | `spellings` | Each way that Blender or a person spells a key or a value reads the same. |
/// | `errors` | A wrong type, a value out of range or a missing field is an error that names it. |
/// | `order` | The order of keys, and other tools' keys, change nothing. |
/// | `clashes` | Each of its keys reaches it and no other component, in any Blender's files. |
/// | `rules` | Each key in `requires` or `target` is a component's. |
/// | `build` | On an object, a material or a scene, and beside what it requires, neither its build step nor its check panics. It always gives the same, and no NaN or infinity, even in a skipped field that is `Debug`. Some value builds without an error. |
///
/// All but `build` look at the properties before any build step, which is free to refuse them.
///
/// ```standalone_crate
/// use gltf_components::{Registry, conformance, extras_component};
/// use serde::{Deserialize, Serialize};
///
/// #[extras_component(key = "health")]
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Health(#[extras(max = 100)] u8);
///
/// conformance::components(&Registry::linked()?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn components(registry: &Registry) -> Result<(), Failures> {
    components_with(registry, &Value::Null)
}

/// As [`components`], for types whose values cannot be made up: opaque fields, and what a
/// `try_from` or a build step demands. `examples` is a table of properties, as a node has. It needs only those values, under
/// the fields' own names.
///
/// ```standalone_crate
/// use gltf_components::{Registry, conformance, extras_component};
/// use serde::{Deserialize, Serialize};
///
/// #[extras_component(key = "server")]
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Server {
///     #[extras(opaque)]
///     address: std::net::Ipv4Addr,
/// }
///
/// let examples = serde_json::json!({"server": {"address": "10.0.0.1"}});
/// conformance::components_with(&Registry::linked()?, &examples)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn components_with(registry: &Registry, examples: &Value) -> Result<(), Failures> {
    let mut failures = Failures::none();
    failures.record("the registry", "registry", is_linked(registry));
    for entry in &registry.entries {
        let type_name = &entry.ty.schema.type_name;
        match Subject::new(registry, entry, examples) {
            Ok(subject) => {
                let subject = subject.with_required(examples);
                for (name, check) in CHECKS {
                    failures.record(type_name, name, check(&subject));
                }
            }
            Err(why) => failures.record(type_name, "schema", Err(why)),
        }
    }
    failures.into_result()
}

/// A registry lets a rule name a component that is not there yet. By now it must be.
fn rules(subject: &Subject<'_>) -> Outcome {
    let unknown = subject.registry.unknown_keys(subject.schema);
    ensure!(unknown.is_empty(), "a rule names `{}`, which is no component's key", unknown[0]);
    Ok(())
}

/// A registry refuses two claims to one key. That leaves keys which Blender 5 makes ambiguous.
fn clashes(subject: &Subject<'_>) -> Outcome {
    for (name, _) in claimed_names(subject.schema) {
        let claim = subject.registry.claim(name, true);
        let rival = claim.map(|claim| subject.registry.schema(claim.component));
        ensure!(
            claim.is_some_and(|claim| !claim.renumbered),
            "in a file from Blender 5, `{name}` goes to {}; rename it",
            rival.map_or("no component", |rival| &rival.type_name)
        );
    }
    Ok(())
}

/// Checks that wrong values are refused, with an error that says where they are.
fn errors(subject: &Subject<'_>) -> Outcome {
    // Fields that share the node's table have no value around them to get wrong.
    let has_value = |spot: &&Spot<'_>| !spot.is_root() || subject.schema.layout == Layout::Value;
    for spot in subject.spots.iter().filter(has_value) {
        let is_required =
            spot.field.is_some_and(|field| field.when_absent().is_none() && !field.flatten);
        let wrong = wrong_values(spot.sampler.ty).into_iter().map(|value| spot.with(value));
        for whole in wrong.chain(is_required.then(|| spot.with_key(None))) {
            subject.table(&whole).map_or(Ok(()), |table| is_refused(subject, spot, &table))?;
        }
        if *spot.sampler.ty == Type::Opaque {
            is_refused_or_kept(subject, spot)?;
        }
    }
    Ok(())
}

fn is_refused(subject: &Subject<'_>, spot: &Spot<'_>, table: &Value) -> Outcome {
    let (level, path) = (subject.load(table)?, subject.path(spot));
    let is_located = |found: &Diagnostic| {
        (found.severity, &*found.file, found.node.as_deref())
            == (Severity::Error, LEVEL, Some(HOST))
            && found.key.as_ref().is_some_and(|key| key.starts_with(&path))
    };
    let found = level.diagnostics().iter().any(is_located);
    ensure!(found, "{table} should give an error at `{path}`, not {:?}", level.diagnostics());
    Ok(())
}

/// Only serde knows what an opaque value may be, but it must not turn one into another unsaid.
fn is_refused_or_kept(subject: &Subject<'_>, spot: &Spot<'_>) -> Outcome {
    let Some(table) = subject.table(&spot.with(nonsense())) else { return Ok(()) };
    if !subject.load(&table)?.has_errors() {
        let mut found = subject.read(&table)?;
        let is_kept = spot.within(&mut found).is_some_and(|value| *value == nonsense());
        ensure!(is_kept, "{table} gives no error, and reads as {found}");
    }
    Ok(())
}

fn wrong_values(ty: &Type) -> Vec<Value> {
    let mut wrong = match ty {
        Type::Opaque | Type::Optional { .. } | Type::Recursive(_) => return Vec::new(),
        Type::Asset { extensions } if !extensions.is_empty() => {
            return vec![json!(5), json!("a.none of the choices")];
        }
        Type::Node { other_level: true, .. } => return vec![json!(5)],
        Type::Integer(range) if range.nonzero => {
            vec![json!(0), integer(range.min - 1), integer(range.max + 1)]
        }
        Type::Array { range: true, item, .. }
            if matches!(**item, Type::Integer(_) | Type::Float(_)) =>
        {
            vec![json!([2, 1]), json!([1, 1, 1])]
        }
        Type::Map { key: Some(_), .. } => vec![json!([]), json!({"none of the choices": 1})],
        Type::Text => return vec![json!(5), json!([])],
        Type::Node { .. } => return vec![json!(5), json!("No such object")],
        Type::Asset { .. } => return vec![json!(5), json!("../outside.gltf")],
        Type::Bool | Type::Marker => vec![json!(2), json!([])],
        Type::Integer(range) => vec![json!(1.5), integer(range.min - 1), integer(range.max + 1)],
        Type::Float(range) => beyond(range).chain([json!("NaN"), json!([])]).collect(),
        Type::Vector { size, number, .. } => {
            let lists = beyond(number).map(|part| json!(vec![part; *size]));
            lists.chain([json!(vec![0; size + 1])]).collect()
        }
        Type::Quaternion { .. } => vec![json!([0, 0, 0, 0]), json!([0, 0, 1])],
        Type::Color { .. } => vec![json!([1, 1]), json!([-1, 0, 0])],
        Type::Array { length, .. } => vec![json!(vec![0; length + 1])],
        Type::Tuple { items } => vec![json!(vec![0; items.len() + 1])],
        Type::Enum { .. } => vec![json!(0.5), json!({})],
        Type::List { .. } => vec![json!({})],
        Type::Map { .. } | Type::Struct { .. } | Type::Overrides => vec![json!([])],
    };
    wrong.push(json!("none of the choices"));
    wrong
}

/// Numbers outside a range, and one too large for its type.
fn beyond(range: &Float) -> impl Iterator<Item = Value> {
    let past = |bound: Option<f64>, sign: f64| bound.map(|at| at + sign * (at.abs() / 100.0 + 1.0));
    let outside = [past(range.min, -1.0), past(range.max, 1.0)].into_iter().flatten();
    let too_large = if range.double { json!("1e999") } else { json!(1e39) };
    outside.filter(|number| number.is_finite()).map(Value::from).chain([too_large])
}

/// Runs the build step and the check, wherever an artist may put the component.
fn build(subject: &Subject<'_>) -> Outcome {
    let hosts = [Host::Empty, Host::Mesh, Host::Material, Host::Scene].into_iter();
    let hosts = Vec::from_iter(hosts.filter(|host| subject.schema.can_be_on(host.kind())));
    // The `schema` check reports what goes wrong before the build.
    let mut samples = Vec::from_iter(subject.samples());
    samples.retain(|(whole, table)| has_small_numbers(whole) && subject.read(table).is_ok());

    has_what_it_requires(subject)?;
    let mut refusals = Vec::new();
    for (index, (_, table)) in samples.iter().enumerate() {
        // The rarer hosts get only the first value.
        for &host in hosts.iter().take(if index == 0 { hosts.len() } else { 2 }) {
            let refusal = try_build(subject, host, table);
            refusals.push(refusal.map_err(|why| format!("on {}, {why}", host.name()))?);
        }
    }
    let Some(Some(first)) = refusals.first().filter(|_| refusals.iter().all(Option::is_some))
    else {
        return Ok(());
    };
    // Fields may have to agree with each other, which their defaults do and made-up values do not.
    for (whole, _) in &samples {
        let Some(table) = subject.table(&without_defaults(&subject.schema.ty, whole)) else {
            continue;
        };
        if hosts.iter().any(|&host| try_build(subject, host, &table) == Ok(None)) {
            return Ok(());
        }
    }
    Err(format!(
        "it fails for every value; {first}\nif a value must have a form, {GIVE_AN_EXAMPLE}"
    ))
}

/// A check runs only beside the components that are required, so those must have values.
fn has_what_it_requires(subject: &Subject<'_>) -> Outcome {
    let is_registered = |key: &&String| subject.registry.schemas().any(|it| it.key == **key);
    let mut required = subject.schema.requires.iter().filter(is_registered);
    match required.find(|key| !subject.required.contains_key(*key)) {
        Some(key) if subject.entry.steps.check.is_some() => Err(format!(
            "its check cannot run, since no value of `{key}` builds; {GIVE_AN_EXAMPLE}"
        )),
        _ => Ok(()),
    }
}

/// Checks one build. Returns the error with which it refused the properties, if it did.
fn try_build(subject: &Subject<'_>, host: Host, table: &Value) -> Outcome<Option<String>> {
    let level = subject.build(host, table)?;
    is_repeatable(subject, host, table, &level)?;
    for component in components_of(&level) {
        finite::check(&component).map_err(|found| format!("{table} builds {found}"))?;
        has_finite_skipped_fields(subject, component)
            .map_err(|found| format!("{table} builds {found}"))?;
    }
    // A check or a rule leaves the component there, and an error of the build does not.
    let is_there = components_of(&level).any(|it| it.schema().key == subject.schema.key);
    let error = level.diagnostics().iter().find(|it| it.severity == Severity::Error && !is_there);
    Ok(error.map(|error| format!("{table} gives \"{}\"", error.message)))
}

fn has_finite_skipped_fields(subject: &Subject<'_>, component: AnyComponent<'_>) -> Outcome {
    let skipped = subject.entry.steps.skipped.map(|fields| fields(component.as_any()));
    for (name, text) in skipped.into_iter().flatten() {
        // Without the escapes, every other piece between quotes is the content of a string.
        let text = text.replace(r"\\", "").replace(r#"\""#, "");
        let is_word = |letter: char| letter.is_alphanumeric() || "_:".contains(letter);
        let mut words =
            text.split('"').step_by(2).flat_map(|it| it.split(|letter| !is_word(letter)));
        if let Some(number) = words.find(|word| matches!(*word, "inf" | "NaN")) {
            return Err(format!("{number} in `{name}`"));
        }
    }
    Ok(())
}

/// A reload keeps a component whose inputs are unchanged, so it must depend on nothing else.
fn is_repeatable(subject: &Subject<'_>, host: Host, table: &Value, first: &Level) -> Outcome {
    let first = contents(first)?;
    let second = contents(&subject.build(host, table)?)?;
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
    let components = components_of(level);
    let instantiated = level.nodes().filter(|node| node.holder().is_some());
    let places = instantiated.map(|node| (node.path(), node.local_transform()));
    serde_json::to_string(&(Vec::from_iter(components), Vec::from_iter(places)))
        .map_err(|error| format!("the component cannot be serialised as JSON: {error}"))
}
