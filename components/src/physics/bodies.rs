//! Which body carries each node, worked out once for a level, however deep it is.

use gltf_components::{Level, Node};

use super::{BodyType, Physics};

struct Bodies {
    /// For each node, the index of its body.
    carriers: Vec<Option<u32>>,
    /// For each node, whether it is a body that carries a shape.
    has_shapes: Vec<bool>,
}

impl Bodies {
    fn new(level: &Level) -> Self {
        let count = level.nodes().len();
        let (mut carriers, mut has_shapes) = (Vec::with_capacity(count), vec![false; count]);
        let mut with_physics = level.query::<Physics>().peekable();
        for node in level.nodes() {
            let physics =
                with_physics.next_if(|(next, _)| *next == node).map(|(_, physics)| physics);
            let carrier = if physics.is_some_and(|physics| physics.body_type != BodyType::Static) {
                Some(node.index() as u32)
            } else {
                node.parent().and_then(|parent| carriers[parent.index()])
            };
            if let Some((body, physics)) = carrier.zip(physics) {
                has_shapes[body as usize] |= !physics.is_shapeless();
            }
            carriers.push(carrier);
        }
        Self { carriers, has_shapes }
    }
}

/// The body that carries a node: the nearest dynamic or kinematic node at or above it.
/// A shape with no such body is static.
pub fn body_of(node: Node<'_>) -> Option<(Node<'_>, &Physics)> {
    let index = node.level().memo(Bodies::new).carriers[node.index()]?;
    let body = node.level().node_at(index as usize)?;
    Some((body, body.get()?))
}

pub(super) fn has_shapes(body: Node<'_>) -> bool {
    body.level().memo(Bodies::new).has_shapes[body.index()]
}
