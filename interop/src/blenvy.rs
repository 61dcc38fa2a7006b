//! Blenvy: Bevy components as RON in `extras`, and blueprints.

use std::collections::{BTreeMap, HashMap};

use gltf_components::file::Target;
use gltf_components::{Import, Problem};
use serde_json::Value;

use crate::reading::{children, invalid, not_imported};
use crate::reflected::{Types, short_name};
use crate::ron;

/// The key whose text is a JSON table from type paths to RON.
const TABLE: &str = "bevy_components";

/// The keys by which a file is known to be Blenvy's. Its other keys are only type names.
pub(crate) const KEYS: &[&str] = &[TABLE, "BlueprintInfo", "BlueprintName", "BlueprintAssets"];

/// What Blenvy writes for its own loader, and a prefab has no need of.
const BOOKKEEPING: &[&str] =
    &["BlueprintAssets", "BlueprintsList", "SpawnBlueprint", "SpawnHere", "components_meta"];
const BLENVYS_OWN: &[&str] = &["BlueprintInfo", "BlueprintName", "MaterialInfo", "MaterialInfos"];

pub(crate) fn translate(file: &mut Import<'_>) {
    let (mut types, mut parents) = (Types::default(), HashMap::new());
    for (target, json) in file.targets() {
        parents.extend(children(json).map(|child| (Target::Node(child), target)));
    }
    for (target, json) in file.targets() {
        let name = json["name"].as_str().unwrap_or_default();
        let is_for_parent = name.contains("components") || name.ends_with("_pa");
        let owner = parents.get(&target).copied().filter(|_| is_for_parent).unwrap_or(target);

        // A file of the newer form may have the older keys too, and the later entry wins.
        let mut components = loose_components(file, target, &json["extras"]);
        if let Some(table) = json["extras"].get(TABLE) {
            file.consume(target, TABLE);
            let table = table_components(table).map_err(|problem| file.report(target, problem));
            components.extend(table.unwrap_or_default());
        }
        components.sort_by_key(|(path, _)| short_name(path) == "BlueprintInfo");
        for (path, value) in components {
            let added = add(file, &mut types, owner, &path, value);
            added.unwrap_or_else(|problem| file.report(target, problem.key(short_name(&path))));
        }
    }
    types.report_unknown(file);
}

/// The older form has a key for each type. Other keys may be anyone's, so only known ones are taken.
fn loose_components(file: &mut Import<'_>, target: Target, extras: &Value) -> Vec<(String, Value)> {
    let mut components = Vec::new();
    for (key, value) in extras.as_object().into_iter().flatten() {
        let name = type_name(key);
        let is_type = || file.schemas().iter().any(|it| Types::is_named(it, &name));
        let is_blenvys = BOOKKEEPING.contains(&&**key) || BLENVYS_OWN.contains(&&**key);
        let is_ron = match value {
            // A table or a flag is in our own form already.
            Value::Object(_) | Value::Bool(_) | Value::Null => false,
            // `health` may be our own key for `Health`, and then has our own spelling of a value.
            _ if key.eq_ignore_ascii_case(&name) && *key != name => {
                value.as_str().is_some_and(|text| ron::parse(text).is_ok())
            }
            _ => true,
        };
        if (is_blenvys || is_ron && is_type()) && !file.is_ignored(key) {
            file.consume(target, key);
            components.push((if is_blenvys { key.clone() } else { name }, value.clone()));
        }
    }
    components
}

/// Blenvy reads `player` and `component: player` as the type `Player`.
fn type_name(key: &str) -> String {
    let mut letters = key.strip_prefix("component:").unwrap_or(key).trim().chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn table_components(table: &Value) -> Result<BTreeMap<String, Value>, Problem> {
    serde_json::from_str(table.as_str().ok_or_else(|| invalid(format!("`{TABLE}` is not text")))?)
        .map_err(|error| invalid(format!("`{TABLE}` cannot be read: {error}")))
}

fn add(
    file: &mut Import<'_>,
    types: &mut Types,
    owner: Target,
    path: &str,
    value: Value,
) -> Result<(), Problem> {
    let name = short_name(path);
    let value = || match value {
        Value::String(text) => ron::parse(&text).map_err(invalid),
        other => Ok(other),
    };
    let blueprint = match name {
        _ if BOOKKEEPING.contains(&name) => return Ok(()),
        "MaterialInfo" | "MaterialInfos" => {
            return Err(not_imported("a material in another file", "the mesh keeps its own"));
        }
        "BlueprintInfo" => value()?["path"].as_str().map(str::to_owned),
        "BlueprintName" => value()?.as_str().map(|name| format!("blueprints/{name}.glb")),
        _ => return value().map(|value| types.set(file, owner, path, value)),
    };
    let blueprint = blueprint.ok_or_else(|| invalid("it names no blueprint"))?;
    // On a scene, it says which blueprint the file itself is.
    if let Target::Node(_) = owner {
        // Blenvy's paths start at the asset root, and ours at the file.
        let to_root = "../".repeat(file.path().matches('/').count());
        file.set(owner, "prefab", to_root + &blueprint);
    }
    Ok(())
}
