//! What a game makes of a level's colliders and curves, for the tests of the viewport's overlays.

use gltf_components::{Level, Node};
use gltf_components_std::physics::{BodyType, Physics, body_of};
use gltf_components_std::spline::Spline;
use serde_json::{Value, json};

pub(crate) fn describe(level: &Level) -> Value {
    let colliders = level.query::<Physics>().filter_map(|(node, physics)| collider(node, physics));
    let roads = level.query::<Spline>().map(|(node, spline)| roads(node, spline));
    json!({"colliders": colliders.collect::<Vec<_>>(), "roads": roads.collect::<Vec<_>>()})
}

fn collider(node: Node<'_>, physics: &Physics) -> Option<Value> {
    let points = physics.shape(node.world_transform())?.points();
    let body = body_of(node).map_or(BodyType::Static, |(_, body)| body.body_type());
    Some(json!({"name": node.name(), "body": body, "points": points}))
}

/// The left and right edge at each knot of each curve.
fn roads(node: Node<'_>, spline: &Spline) -> Value {
    let mut edges = Vec::new();
    for curve in spline.transformed(node.world_transform()) {
        for knot in 0..curve.knots().len() {
            let frame = curve.frame(curve.distance_at(knot as f32));
            let across = frame.right * frame.width / 2.0;
            edges.push([frame.position - across, frame.position + across]);
        }
    }
    json!({"name": node.name(), "edges": edges})
}
