//! The kit for components: values made up from each schema, put through the real loader.

mod agreement;
mod building;
mod mistakes;
mod sample;
mod site;
mod spellings;
mod stage;
mod subject;

use serde_json::Value;

use self::subject::Subject;
use super::Failures;
use super::failures::{Outcome, ensure};
use crate::registry::{Registry, claimed_names};

type Check = fn(&Subject<'_>) -> Outcome;

const CHECKS: [(&str, Check); 8] = [
    ("schema", agreement::schema),
    ("defaults", agreement::defaults),
    ("round-trip", agreement::round_trip),
    ("spellings", spellings::spellings),
    ("errors", mistakes::errors),
    ("order", spellings::order),
    ("clashes", clashes),
    ("build", building::build),
];

/// Checks every component of `registry`, with values that it makes up from the schemas.
///
/// | Check | What must hold |
/// |---|---|
/// | `registry` | It has a component. An empty one usually means a crate that is not linked. |
/// | `schema` | serde accepts all that the schema allows, and reads no field or variant besides. |
/// | `defaults` | Each default is a valid value, and is what an absent field gets. |
/// | `round-trip` | What is read serialises to what was written. |
/// | `spellings` | Each way that Blender or a person spells a key or a value reads the same. |
/// | `errors` | A wrong type, a value out of range or a missing field is an error that names it. |
/// | `order` | The order of keys, and other tools' keys, change nothing. |
/// | `clashes` | Each of its keys reaches it and no other component, in any Blender's files. |
/// | `build` | On an object, a material or a scene, it never panics and always gives the same. |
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

/// As [`components`], for types whose values cannot be made up: opaque fields, and text that serde
/// parses. `examples` is a table of properties, as a node has. It needs only those values, under
/// the fields' own names.
///
/// ```standalone_crate
/// use gltf_components::{Registry, conformance, extras_component};
/// use serde::{Deserialize, Serialize};
///
/// #[extras_component(key = "timer")]
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Timer {
///     #[extras(opaque)]
///     delay: std::time::Duration,
/// }
///
/// let examples = serde_json::json!({"timer": {"delay": {"secs": 2, "nanos": 0}}});
/// conformance::components_with(&Registry::linked()?, &examples)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn components_with(registry: &Registry, examples: &Value) -> Result<(), Failures> {
    let mut failures = Failures::none();
    failures.record("the registry", "registry", is_populated(registry));
    for entry in &registry.entries {
        let type_name = &entry.schema.type_name;
        match Subject::new(registry, entry, examples) {
            Ok(subject) => {
                for (name, check) in CHECKS {
                    failures.record(type_name, name, check(&subject));
                }
            }
            Err(why) => failures.record(type_name, "schema", Err(why)),
        }
    }
    failures.into_result()
}

fn is_populated(registry: &Registry) -> Outcome {
    ensure!(
        !registry.entries.is_empty(),
        "it is empty; a test must name the crate that has the components: `use that_crate as _;`"
    );
    Ok(())
}

/// A registry refuses two claims to one key. That leaves keys which Blender 5 makes ambiguous.
fn clashes(subject: &Subject<'_>) -> Outcome {
    for (name, _) in claimed_names(subject.schema) {
        let claim = subject.registry.claim(name, true);
        let rival = claim.map(|claim| &subject.registry.entries[claim.entry as usize].schema);
        ensure!(
            claim.is_some_and(|claim| !claim.renumbered),
            "in a file from Blender 5, `{name}` goes to {}; rename it",
            rival.map_or("no component", |rival| &rival.type_name)
        );
    }
    Ok(())
}
