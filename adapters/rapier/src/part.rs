//! What the simulation reports, in the level's terms.

use std::fmt;

use glam::Vec3;
use gltf_components::{ExtrasComponent, Level, Node, NodeKey};
use gltf_components_std::physics::{Surface, body_of};
use rapier3d::prelude::ColliderHandle;

use crate::InstanceHandle;
use crate::mesh::Sources;

/// A collider that was touched or hit, and the node that it came from.
#[derive(Clone)]
pub struct Part {
    pub(crate) collider: ColliderHandle,
    pub(crate) origin: Option<Origin>,
    /// The triangle, if the collider is a triangle mesh.
    pub(crate) triangle: Option<u32>,
}

/// Holds its level, so that a node keeps its name after a reload or a despawn has removed it.
#[derive(Clone)]
pub(crate) struct Origin {
    pub(crate) instance: InstanceHandle,
    pub(crate) level: Level,
    pub(crate) key: NodeKey,
    pub(crate) sources: Option<Sources>,
}

impl Part {
    /// rapier's handle.
    pub fn collider(&self) -> ColliderHandle {
        self.collider
    }

    /// The spawned level that it belongs to, or `None` for a collider that the game added itself.
    pub fn instance(&self) -> Option<InstanceHandle> {
        self.origin.as_ref().map(|origin| origin.instance)
    }

    /// The node whose shape it is, or `None` for a collider that the game added itself.
    pub fn node(&self) -> Option<Node<'_>> {
        self.origin.as_ref().and_then(|origin| origin.level.node(origin.key))
    }

    /// The node of the dynamic or kinematic body that it is part of.
    pub fn body(&self) -> Option<Node<'_>> {
        body_of(self.node()?).map(|(body, _)| body)
    }

    /// The surface tag where it was touched. See [`Surface::of`].
    pub fn surface(&self) -> Option<&str> {
        let sources = self.origin.as_ref()?.sources.as_deref();
        let triangle = self.triangle.and_then(|own| sources?.get(own as usize).copied());
        Surface::of(self.node()?, triangle).map(Surface::name)
    }
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.node() {
            Some(node) => write!(f, "{node}"),
            None => self.collider.fmt(f),
        }
    }
}

/// Two colliders began or ceased to touch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event {
    /// Whether the touch began.
    pub started: bool,
    /// Whether one of the two is a sensor.
    pub sensor: bool,
    /// The two, in no particular order.
    pub parts: [Part; 2],
}

impl Event {
    /// The part whose node has a `T`, that component, and the other part.
    pub fn with<T: ExtrasComponent>(&self) -> Option<(&Part, &T, &Part)> {
        let [a, b] = &self.parts;
        [(a, b), (b, a)]
            .into_iter()
            .find_map(|(part, other)| Some((part, part.node()?.get()?, other)))
    }
}

/// A place on a collider that a ray hit or a body touches.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hit {
    /// What was hit.
    pub part: Part,
    /// Where, in world space.
    pub point: Vec3,
    /// The direction out of what was hit.
    pub normal: Vec3,
    /// How far along the ray; or the gap at a contact, which is negative for an overlap.
    pub distance: f32,
}
