//! `EXT_mesh_gpu_instancing`: a child for each instance, with the node's collider and sound.

use gltf_components::Import;
use gltf_components::file::Target;
use gltf_components::file::instance_transforms;
use serde_json::Value;

use crate::reading::{index, invalid};

pub(crate) const NAME: &str = "EXT_mesh_gpu_instancing";

const COMPONENTS: &[&str] = &["physics", "sound"];

pub(crate) fn translate(file: &mut Import<'_>) {
    // Most instances are scenery, and the file's JSON is then not parsed again.
    for node in file.gpu_instanced_nodes() {
        if COMPONENTS.iter().any(|component| file.has_component(node, component)) {
            let json = &file.json()["nodes"][node]["extensions"][NAME];
            if let Err(over_the_limit) = file.spend(count(file.json(), json)) {
                return file.report(Target::Node(node), over_the_limit);
            }
            let transforms = instance_transforms(json, |accessor| file.vectors(accessor));
            let repeated = transforms.and_then(|each| file.repeat(node, &each, COMPONENTS));
            repeated.unwrap_or_else(|problem| {
                let message = format!("its instances get no components: {problem}");
                file.report(
                    Target::Node(node),
                    if problem.is_limit() { problem } else { invalid(message) },
                );
            });
        }
    }
}

/// How many instances the accessors say that there are.
fn count(root: &Value, json: &Value) -> usize {
    let accessors = json["attributes"].as_object().into_iter().flat_map(|table| table.values());
    let counts =
        accessors.filter_map(|accessor| index(&root["accessors"][index(accessor)?]["count"]));
    counts.max().unwrap_or_default()
}
