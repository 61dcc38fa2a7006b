//! `EXT_mesh_gpu_instancing`, which draws a node's mesh many times.

use glam::{Affine3A, Quat, Vec4};
use serde::Deserialize;
use serde_json::Value;

use crate::diagnostic::{Problem, code};

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
struct InstanceAttributes {
    translation: Option<usize>,
    rotation: Option<usize>,
    scale: Option<usize>,
}

/// The transform of each GPU instance, relative to its node.
///
/// `extension` is the node's `EXT_mesh_gpu_instancing`, and `vectors` reads an accessor, as
/// [`GltfFile::vectors`](crate::GltfFile::vectors) does.
pub fn instance_transforms(
    extension: &Value,
    mut vectors: impl FnMut(usize) -> Result<Vec<Vec4>, Problem>,
) -> Result<Vec<Affine3A>, Problem> {
    let invalid = |message: &str| Problem::error(code::INVALID_GLTF, message);
    let InstanceAttributes { translation, rotation, scale } =
        InstanceAttributes::deserialize(&extension["attributes"])
            .map_err(|error| invalid(&format!("`attributes` cannot be read: {error}")))?;
    let mut read = |accessor: Option<usize>| accessor.map(&mut vectors).transpose();
    let (translations, rotations, scales) = (read(translation)?, read(rotation)?, read(scale)?);
    let mut counts = [&translations, &rotations, &scales].into_iter().flatten().map(Vec::len);
    let count = counts.next().ok_or_else(|| invalid("they have no transforms"))?;
    if counts.any(|other| other != count) {
        return Err(invalid("the attributes differ in length"));
    }
    let transform = |index: usize| {
        let get =
            |list: &Option<Vec<Vec4>>, default| list.as_ref().map_or(default, |all| all[index]);
        let rotation = get(&rotations, Vec4::W).try_normalize();
        Ok(Affine3A::from_scale_rotation_translation(
            get(&scales, Vec4::ONE).truncate(),
            Quat::from_vec4(rotation.ok_or_else(|| invalid("a rotation has no length"))?),
            get(&translations, Vec4::ZERO).truncate(),
        ))
    };
    (0..count).map(transform).collect()
}
