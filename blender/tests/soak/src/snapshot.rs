//! What a game's world and simulation hold, read back from them and not from the level.

use gltf_components::NodeKey;
use gltf_components::hecs::{LocalTransform, Name, Parent, WorldTransform};
use gltf_components_std::physics::Physics;
use gltf_components_std::sound::Sound;
use gltf_components_std::spline::Spline;
use hecs::Entity;
use serde_json::{Value, json};

use crate::Result;
use crate::game::Game;

/// The instances of geometry nodes go through an inverse matrix, whose last bits may differ.
const TOLERANCE: f64 = 1e-3;

/// Returns how many entities were compared.
pub(crate) fn compare(game: &Game, fresh: &Game) -> Result<usize> {
    let (found, expected) = (totals(game), totals(fresh));
    if found != expected {
        return Err(format!("there are {found} where a fresh load has {expected}").into());
    }
    for (node, entity) in fresh.spawned.entities() {
        let own = game.spawned.entity(node.key()).ok_or(format!("{node} has no entity"))?;
        let (found, expected) = (read(game, own, node.key())?, read(fresh, entity, node.key())?);
        if !is_close(&found, &expected) {
            return Err(format!("{node} is {found} where a fresh load has {expected}").into());
        }
    }
    Ok(fresh.spawned.entities().len())
}

pub(crate) fn place(game: &Game, name: &str) -> Result<Value> {
    let entity = game.spawned.find(name).ok_or("no such entity")?;
    let key = game.spawned.node(entity).ok_or("no such node")?.key();
    let at = game.world.get::<&WorldTransform>(entity)?.0.translation.to_array();
    Ok(json!({"entity": at, "collider": collider(game, key)}))
}

fn totals(game: &Game) -> Value {
    let physics = game.simulation.world();
    let sound = game.world.get::<&Sound>(game.spawned.root()).ok();
    json!({
        "entities": game.world.len(),
        "bodies": physics.bodies.len(),
        "colliders": physics.colliders.len(),
        "scene": sound.as_deref(),
    })
}

fn read(game: &Game, entity: Entity, key: NodeKey) -> Result<Value> {
    let entry = game.world.entity(entity)?;
    let parent = entry.get::<&Parent>().and_then(|parent| game.spawned.node(parent.0));
    let body = game.simulation.body(game.instance, key).map(|handle| game.body(handle));
    Ok(json!({
        "name": entry.get::<&Name>().map(|name| name.to_string()),
        "parent": parent.map(|parent| format!("{:?}", parent.key())),
        "local": entry.get::<&LocalTransform>().map(|at| at.0.to_cols_array()),
        "world": entry.get::<&WorldTransform>().map(|at| at.0.to_cols_array()),
        "physics": entry.get::<&Physics>().as_deref(),
        "sound": entry.get::<&Sound>().as_deref(),
        "spline": entry.get::<&Spline>().as_deref(),
        "body": body.map(|body| format!("{:?}", body.body_type())),
        "collider": collider(game, key),
    }))
}

fn collider(game: &Game, key: NodeKey) -> Option<Value> {
    let collider =
        &game.simulation.world().colliders[game.simulation.collider(game.instance, key)?];
    // rapier moves a collider with its body only in a step.
    let position = match collider.parent().zip(collider.position_wrt_parent()) {
        Some((body, offset)) => *game.body(body).position() * *offset,
        None => *collider.position(),
    };
    let bounds = collider.shape().compute_aabb(&position);
    Some(json!({
        "min": bounds.mins.to_array(),
        "max": bounds.maxs.to_array(),
        "mass": collider.mass(),
        "friction": collider.friction(),
    }))
}

fn is_close(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_close(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| is_close(a, b))
        }
        _ => match found.as_f64().zip(expected.as_f64()) {
            Some((a, b)) => (a - b).abs() <= TOLERANCE * b.abs().max(1.0),
            None => found == expected,
        },
    }
}
