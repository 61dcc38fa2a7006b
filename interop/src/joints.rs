//! The joints of `KHR_physics_rigid_bodies`, which limit any axes, as the kinds of `physics_joint`.

use glam::{Affine3A, Vec3};
use gltf_components::file::Target;
use gltf_components::{Import, Problem};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::reading::{entry, in_blender_axes, invalid, not_imported, parse};

/// What a node has. The node is one end of the joint, and the connected node is the other.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Connection {
    connected_node: usize,
    joint: usize,
    #[serde(default)]
    enable_collision: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Description {
    limits: Vec<Limit>,
    drives: Vec<KhrDrive>,
}

/// Over one axis it is a range. Over several it limits the distance, or the angle, that they make.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Limit {
    linear_axes: Vec<usize>,
    angular_axes: Vec<usize>,
    min: Option<f32>,
    max: Option<f32>,
    stiffness: Option<f32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct KhrDrive {
    #[serde(rename = "type")]
    kind: String,
    mode: String,
    axis: usize,
    max_force: Option<f32>,
    position_target: f32,
    velocity_target: f32,
    stiffness: f32,
    damping: f32,
}

/// The axes 0 to 2 are those of sliding, and 3 to 5 those of turning.
const ANGULAR: usize = 3;

type Fields = Map<String, Value>;

impl Limit {
    fn axes(&self) -> impl Iterator<Item = usize> {
        let angular = self.angular_axes.iter().map(|axis| axis.saturating_add(ANGULAR));
        self.linear_axes.iter().copied().chain(angular)
    }

    fn is_lock(&self) -> bool {
        self.max == Some(0.0) && (self.min == Some(0.0) || self.axes().count() > 1)
    }

    /// Whether it is only a greatest distance or angle over `count` axes.
    fn is_reach(&self, count: usize) -> bool {
        self.axes().count() == count && self.min.is_none_or(|min| min <= 0.0) && self.max.is_some()
    }

    fn range(&self, widest: f32) -> Value {
        json!([self.min.unwrap_or(-widest).max(-widest), self.max.unwrap_or(widest).min(widest)])
    }
}

pub(crate) fn translate(
    file: &mut Import<'_>,
    tables: &Value,
    node: usize,
    json: &Value,
) -> Result<(), Problem> {
    let connection: Connection = parse(json, "`joint`")?;
    let Description { limits, drives } = entry(tables, "physicsJoints", connection.joint)?;
    file.spend(limits.len() + drives.len())?;
    let mut axes = limits.iter().flat_map(|it| it.linear_axes.iter().chain(&it.angular_axes));
    if file.local_transform(connection.connected_node).is_none() || axes.any(|&axis| axis > 2) {
        return Err(invalid("the joint names a node or an axis that does not exist"));
    }
    let other = || {
        let what = "a joint that is not fixed, a ball, a hinge, a slider or a rope";
        not_imported(what, "the bodies are not connected")
    };
    let (mut fields, free_axis) = kind(&limits).ok_or_else(other)?;
    if limits.iter().any(|limit| limit.stiffness.is_some()) {
        file.report(Target::Node(node), not_imported("a soft limit of a joint", "it is hard"));
    }
    for (index, drive) in drives.iter().enumerate() {
        let axis = drive.axis.saturating_add(if drive.kind == "angular" { ANGULAR } else { 0 });
        if index == 0 && Some(axis) == free_axis && drive.mode != "acceleration" {
            fields.extend(driven(drive, axis >= ANGULAR));
        } else {
            let what = "a drive by acceleration, or of another axis than a hinge's or a slider's,";
            file.report(Target::Node(node), not_imported(what, "it is left out"));
        }
    }
    // A reference is a name, and the connected node's own may be missing or shared.
    let end = format!("KHR joint {node}");
    file.add_child(connection.connected_node, &end, Affine3A::IDENTITY)?;
    let ends = json!({"body": end, "at_body": true, "collide": connection.enable_collision});
    fields.extend(members(ends));
    file.set(Target::Node(node), "physics_joint", fields);
    Ok(())
}

/// The joint that has these limits, if we have one, and the one axis that it leaves free.
fn kind(limits: &[Limit]) -> Option<(Fields, Option<usize>)> {
    let (locks, ranges): (Vec<_>, Vec<_>) = limits.iter().partition(|limit| limit.is_lock());
    let is_free = |axis: &usize| !locks.iter().any(|lock| lock.axes().any(|it| it == *axis));
    let free = Vec::from_iter((0..2 * ANGULAR).filter(is_free));
    let along = |axis: usize| in_blender_axes(Vec3::AXES[axis % ANGULAR]);
    let is_of = |limit: &Limit, axis: usize| limit.axes().eq([axis]);
    let half_turn = std::f32::consts::PI;

    let fields = match (&free[..], &ranges[..]) {
        ([], []) => json!({"kind": "FIXED"}),
        (&[axis], [] | [_]) if ranges.iter().all(|limit| is_of(limit, axis)) => {
            let range = |widest| ranges.first().map(|limit| limit.range(widest));
            let fields = match axis >= ANGULAR {
                true => {
                    json!({"kind": "HINGE", "axis": along(axis), "angle_limits": range(half_turn)})
                }
                false => {
                    json!({"kind": "SLIDER", "axis": along(axis), "distance_limits": range(1e9)})
                }
            };
            return Some((members(fields), Some(axis)));
        }
        ([3, 4, 5], [] | [_] | [_, _]) => {
            let cone = ranges.iter().find(|limit| limit.is_reach(2));
            let twist = ranges.iter().find(|limit| limit.axes().count() == 1);
            let is_axis = |&axis: &usize| {
                cone.is_none_or(|cone| cone.axes().all(|it| it != axis))
                    && twist.is_none_or(|twist| is_of(twist, axis))
            };
            let axis = (ANGULAR..2 * ANGULAR).find(is_axis)?;
            (cone.iter().chain(&twist).count() == ranges.len()).then_some(())?;
            json!({
                "kind": "BALL",
                "axis": along(axis),
                "swing_limit": cone.and_then(|cone| cone.max).map(|max| max.min(half_turn)),
                "angle_limits": twist.map(|twist| twist.range(half_turn)),
            })
        }
        ([0, 1, 2, 3, 4, 5], [rope]) if rope.is_reach(3) && rope.angular_axes.is_empty() => {
            json!({"kind": "ROPE", "length": rope.max})
        }
        _ => return None,
    };
    Some((members(fields), None))
}

fn driven(drive: &KhrDrive, is_angular: bool) -> Fields {
    let (rest, speed) =
        if is_angular { ("rest_angle", "turn_speed") } else { ("rest_distance", "slide_speed") };
    members(json!({
        "stiffness": drive.stiffness,
        "damping": drive.damping,
        "max_force": drive.max_force,
        rest: drive.position_target,
        // Without damping the speed has no effect there, and here it would be held.
        speed: (drive.damping > 0.0).then_some(drive.velocity_target),
    }))
}

fn members(table: Value) -> Fields {
    table.as_object().cloned().unwrap_or_default()
}
