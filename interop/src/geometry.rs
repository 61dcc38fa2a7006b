//! The geometry of a KHR collider or trigger, as the shapes of `physics`.

use std::collections::HashSet;

use glam::{Affine3A, Mat3A, Vec3};
use gltf_components::file::Target;
use gltf_components::{Import, Problem};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::reading::{children, entry, in_blender_axes, index, invalid, not_imported, parse};

pub(crate) const SHAPES: &str = "KHR_implicit_shapes";

pub(crate) type Properties = Vec<(&'static str, Value)>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct KhrGeometry {
    shape: Option<usize>,
    mesh: Option<usize>,
    node: Option<usize>,
    convex_hull: bool,
}

/// The parameters of any implicit shape. Each kind reads its own.
#[derive(Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Dimensions {
    size: Vec3,
    radius: f32,
    height: f32,
    radius_top: f32,
    radius_bottom: f32,
}

impl Default for Dimensions {
    fn default() -> Self {
        Self { size: Vec3::ONE, radius: 0.5, height: 0.5, radius_top: 0.25, radius_bottom: 0.25 }
    }
}

/// One shape of a geometry.
pub(crate) struct KhrShape {
    /// Where it is, relative to the collider's node.
    pub(crate) transform: Affine3A,
    /// Its properties on a node that has no mesh.
    pub(crate) anywhere: Properties,
    /// Its properties on the collider's own node, if they differ.
    pub(crate) on_node: Option<Properties>,
}

impl KhrGeometry {
    pub(crate) fn of_shape(shape: Option<usize>) -> Self {
        Self { shape, ..Self::default() }
    }

    /// The shapes of the collider on `node`.
    pub(crate) fn parts(
        &self,
        file: &mut Import<'_>,
        node: usize,
    ) -> Result<Vec<KhrShape>, Problem> {
        // The extension disables a shape whose node has no size at all.
        if file.local_transform(node).is_some_and(|it| it.matrix3 == Mat3A::ZERO) {
            return Ok(Vec::new());
        }
        let meshes = match *self {
            Self { shape: Some(shape), .. } => return Ok(vec![implicit(file, node, shape)?]),
            Self { mesh: Some(mesh), .. } => vec![(mesh, Affine3A::IDENTITY)],
            Self { node: Some(top), .. } => meshes_below(file, top)?,
            _ => return Err(invalid("the geometry names no shape, mesh or node")),
        };
        if meshes.is_empty() {
            return Err(invalid("the node that the geometry names has no mesh"));
        }
        if self.convex_hull && meshes.len() > 1 {
            let problem = not_imported("one hull around several meshes", "each has its own");
            file.report(Target::Node(node), problem);
        }
        let kind = ("shape_type", json!(if self.convex_hull { "CONVEX" } else { "MESH" }));
        let drawn = index(&file.json()["nodes"][node]["mesh"]);
        let part = |(mesh, transform)| KhrShape {
            transform,
            anywhere: vec![kind.clone(), ("physics_mesh", json!(format!("#{mesh}")))],
            on_node: (drawn == Some(mesh)).then(|| vec![kind.clone()]),
        };
        Ok(meshes.into_iter().map(part).collect())
    }
}

/// The mesh of `top` and of each node below it, with its transform relative to `top`.
fn meshes_below(file: &mut Import<'_>, top: usize) -> Result<Vec<(usize, Affine3A)>, Problem> {
    let (mut meshes, mut seen) = (Vec::new(), HashSet::from([top]));
    let mut pending = vec![(top, Affine3A::IDENTITY)];
    while let Some((node, transform)) = pending.pop() {
        let json = &file.json()["nodes"][node];
        file.spend(1)?;
        meshes.extend(index(&json["mesh"]).map(|mesh| (mesh, transform)));
        let below = children(json).filter(|&child| seen.insert(child));
        pending.extend(below.filter_map(|it| Some((it, transform * file.local_transform(it)?))));
    }
    Ok(meshes)
}

fn implicit(file: &mut Import<'_>, node: usize, index: usize) -> Result<KhrShape, Problem> {
    let shape: Value = entry(&file.json()["extensions"][SHAPES], "shapes", index)?;
    let kind = shape["type"].as_str().unwrap_or_default();
    let given = shape.get(kind).map(|json| parse(json, &format!("`shapes[{index}]`")));
    let Dimensions { size, radius, height, radius_top, radius_bottom } =
        given.transpose()?.unwrap_or_default();
    let widest = radius_top.max(radius_bottom);
    let upright = |height| Vec3::new(2.0 * widest, height, 2.0 * widest);
    let mut center = Vec3::ZERO;
    let size = match kind {
        "box" => size,
        "sphere" => Vec3::splat(2.0 * radius),
        "cylinder" => upright(height),
        // The extension's height is between the centres of the caps, and ours is over them.
        "capsule" => upright(height + radius_top + radius_bottom),
        _ => return Err(not_imported(&format!("a shape of type {kind:?}"), "it is left out")),
    };
    if matches!(kind, "cylinder" | "capsule") && radius_top != radius_bottom {
        let problem = not_imported(&format!("a {kind} with two radii"), "it has the larger");
        file.report(Target::Node(node), problem);
        if kind == "capsule" {
            center.y = (radius_top - radius_bottom) / 2.0;
        }
    }
    let properties = |offset: Vec3| {
        let kind = ("shape_type", json!(kind.to_uppercase()));
        let offset = (offset != Vec3::ZERO).then(|| ("physics_offset", in_blender_axes(offset)));
        [kind, ("physics_size", json!([size.x, size.z, size.y]))]
            .into_iter()
            .chain(offset)
            .collect()
    };
    // `physics` centres a shape on the node's mesh, and the extension on the node's origin.
    let on_node = file.mesh_bounds(node)?.map(|bounds| properties(center - bounds.center()));
    Ok(KhrShape { transform: Affine3A::IDENTITY, anywhere: properties(center), on_node })
}
