//! What a face is made of.

use gltf_components::{Node, extras_component};
use serde::{Deserialize, Serialize};

use super::Physics;

/// What a material is to the game, such as "tarmac" or "grass". Contacts and rays report it.
#[extras_component(key = "physics_surface", icon = "MATERIAL")]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Surface(String);

impl Surface {
    /// The tag, exactly as it was typed.
    pub fn name(&self) -> &str {
        &self.0
    }

    /// The surface of a node's shape.
    ///
    /// A triangle of a [`Geometry::Mesh`](super::Geometry::Mesh) has that of its own material, and
    /// any other shape that of the first material with a tag. Failing that, it is the tag on the
    /// node itself. The triangles of a `physics_mesh` are not the node's, and count as any other shape.
    pub fn of(node: Node<'_>, triangle: Option<u32>) -> Option<&Self> {
        let mesh = node.get::<Physics>().filter(|it| !it.has_other_mesh()).and_then(Physics::mesh);
        let mut tags = node.materials().map(|material| material?.get::<Self>());
        let of_material = match mesh.zip(triangle) {
            Some((mesh, triangle)) => tags.nth(mesh.primitive_of(triangle as usize)).flatten(),
            None => tags.flatten().next(),
        };
        of_material.or_else(|| node.get())
    }
}
