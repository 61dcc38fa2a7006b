//! `EXT_mesh_gpu_instancing`: a child for each instance, with the node's collider and sound.

use glam::{Affine3A, Quat, Vec4};
use gltf_components::{Import, Problem, Target};
use serde::Deserialize;
use serde_json::Value;

use crate::reading::{index, invalid, parse};

pub(crate) const NAME: &str = "EXT_mesh_gpu_instancing";

const COMPONENTS: &[&str] = &["physics", "sound"];

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct Attributes {
    translation: Option<usize>,
    rotation: Option<usize>,
    scale: Option<usize>,
}

pub(crate) fn translate(file: &mut Import<'_>) {
    // Most instances are scenery, and the file's JSON is then not parsed again.
    for node in file.gpu_instanced_nodes() {
        if COMPONENTS.iter().any(|component| file.has_component(node, component)) {
            let json = &file.json()["nodes"][node]["extensions"][NAME];
            if let Err(over_the_limit) = file.spend(count(file.json(), json)) {
                return file.report(Target::Node(node), over_the_limit);
            }
            let repeated = transforms(file, json).and_then(|it| file.repeat(node, &it, COMPONENTS));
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

fn transforms(file: &mut Import<'_>, json: &Value) -> Result<Vec<Affine3A>, Problem> {
    let Attributes { translation, rotation, scale } = parse(&json["attributes"], "`attributes`")?;
    let mut read = |accessor: Option<usize>| accessor.map(|it| file.vectors(it)).transpose();
    let (translations, rotations, scales) = (read(translation)?, read(rotation)?, read(scale)?);
    let mut counts = [&translations, &rotations, &scales].into_iter().flatten().map(Vec::len);
    let count = counts.next().ok_or_else(|| invalid("they have no transforms"))?;
    if counts.any(|other| other != count) {
        return Err(invalid("the attributes differ in length"));
    }
    let transform = |index: usize| {
        let get = |list: &Option<Vec<Vec4>>, default| list.as_ref().map_or(default, |it| it[index]);
        let rotation = get(&rotations, Vec4::W).try_normalize();
        Ok(Affine3A::from_scale_rotation_translation(
            get(&scales, Vec4::ONE).truncate(),
            Quat::from_vec4(rotation.ok_or_else(|| invalid("a rotation has no length"))?),
            get(&translations, Vec4::ZERO).truncate(),
        ))
    };
    (0..count).map(transform).collect()
}
