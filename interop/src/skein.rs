//! Skein: a list of Bevy components, as reflection JSON, in an extension or in `extras`.

use gltf_components::Import;
use serde_json::{Map, Value};

use crate::reading::parse;
use crate::reflected::Types;

pub(crate) const KEY: &str = "skein";
pub(crate) const EXTENSION: &str = "BEVY_skein";

pub(crate) fn translate(file: &mut Import<'_>) {
    let mut types = Types::default();
    for (target, json) in file.targets() {
        let in_extras = json["extras"].get(KEY);
        if in_extras.is_some() {
            file.consume(target, KEY);
        }
        // A file may have both, and they then say the same.
        let list = json["extensions"][EXTENSION].get("components").or(in_extras);
        match list.map(|list| parse::<Vec<Map<String, Value>>>(list, "the list of components")) {
            Some(Ok(list)) => {
                let components = list.into_iter().flatten();
                components.for_each(|(path, value)| types.set(file, target, &path, value));
            }
            Some(Err(problem)) => file.report(target, problem),
            None => {}
        }
    }
    types.report_unknown(file);
}
