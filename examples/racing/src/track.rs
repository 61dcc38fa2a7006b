//! The track that a level's circuit describes. The race in Bevy has this file as a module too.

use std::error::Error;

use gltf_components::glam::Affine3A;
use gltf_components::{Level, Node};
use gltf_components_std::spline::{Affine, Spline, Track};

use crate::components::{Checkpoint, Circuit};

/// The race line, with the checkpoints in the order of their references. `convert` gives a
/// transform in the engine's own types, and the track then has that engine's vectors.
pub(crate) fn track<A: Affine>(
    level: &Level,
    convert: impl Fn(Affine3A) -> A,
) -> Result<Track<A::Vector>, Box<dyn Error>> {
    let (line, circuit) = level.query::<Circuit>().next().ok_or("no object has a circuit")?;
    let curve = |node: Node<'_>| {
        let place = convert(node.world_transform());
        let first = node.get::<Spline>().and_then(|spline| spline.transformed(place).next());
        first.ok_or(format!("{node} is part of the circuit, but is not a curve"))
    };
    let pit_lane = circuit.pit_lane.as_ref().and_then(|lane| level.resolve(lane));
    let (mut gates, mut next) = (Vec::new(), &circuit.start);
    while let Some(gate) = level.resolve(next).filter(|gate| !gates.contains(gate)) {
        next = &gate.get::<Checkpoint>().ok_or(format!("{gate} is not a checkpoint"))?.next;
        gates.push(gate);
    }
    let position = |gate: &Node<'_>| gate.world_transform().translation.to_array().into();
    let start = position(gates.first().ok_or("the circuit has no start")?);
    let track = Track::builder(curve(line)?).branches(pit_lane.map(curve).transpose()?);
    Ok(track.start(start).laps(circuit.laps).checkpoints(gates.iter().map(position)).build()?)
}
