//! What the simulation reports, in the level's terms.

use std::fmt;

use glam::Vec3;
use gltf_components::{ExtrasComponent, Level, Node, NodeKey, SpawnId};
use gltf_components_physics::SourceTriangles;
use gltf_components_std::physics::{Surface, body_of};
use rapier3d::prelude::ColliderHandle;

/// A collider that was touched or hit, and the node that it came from.
#[derive(Clone)]
pub struct Part {
    pub(crate) collider: ColliderHandle,
    pub(crate) source: Option<SourceNode>,
    /// The triangle, if the collider is a triangle mesh.
    pub(crate) triangle: Option<u32>,
}

/// The node that a collider came from. It holds the level, so that an event can still name a node
/// that a reload or a despawn has removed.
#[derive(Clone)]
pub(crate) struct SourceNode {
    pub(crate) instance: SpawnId,
    pub(crate) level: Level,
    pub(crate) key: NodeKey,
    pub(crate) source_triangles: Option<SourceTriangles>,
}

impl Part {
    /// rapier's handle of the collider.
    pub fn collider(&self) -> ColliderHandle {
        self.collider
    }

    /// The spawned level that it belongs to, or `None` for a collider that the game added itself.
    pub fn instance(&self) -> Option<SpawnId> {
        self.source.as_ref().map(|source| source.instance)
    }

    /// The node whose shape it is, or `None` for a collider that the game added itself.
    pub fn node(&self) -> Option<Node<'_>> {
        self.source.as_ref().and_then(|source| source.level.node(source.key))
    }

    /// The node of the dynamic or kinematic body that it is part of.
    pub fn body(&self) -> Option<Node<'_>> {
        body_of(self.node()?).map(|(body, _)| body)
    }

    /// The surface tag where it was touched. See [`Surface::of`].
    pub fn surface(&self) -> Option<&str> {
        let source_triangles = self.source.as_ref()?.source_triangles.as_deref();
        let triangle = self.triangle.and_then(|own| source_triangles?.get(own as usize).copied());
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
///
/// ```
/// use gltf_components::extras_component;
/// use gltf_components_rapier::Simulation;
/// use serde::{Deserialize, Serialize};
///
/// #[extras_component(key = "coin")]
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Coin {
///     value: u32,
/// }
///
/// fn collect_coins(simulation: &mut Simulation) {
///     for event in simulation.step(1.0 / 60.0).iter().filter(|event| event.started) {
///         if let Some((_, coin, player)) = event.with::<Coin>() {
///             println!("{player:?} gains {}", coin.value);
///         }
///     }
/// }
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ContactEvent {
    /// Whether the touch began.
    pub started: bool,
    /// Whether one of the two is a sensor.
    pub sensor: bool,
    /// The two, in no particular order.
    pub parts: [Part; 2],
}

impl ContactEvent {
    /// The part whose node has a `T`, that component, and the other part.
    pub fn with<T: ExtrasComponent>(&self) -> Option<(&Part, &T, &Part)> {
        let [a, b] = &self.parts;
        [(a, b), (b, a)]
            .into_iter()
            .find_map(|(part, other)| Some((part, part.node()?.get()?, other)))
    }
}

/// A place on a collider that a ray hit or a body touches.
///
/// ```
/// use gltf_components::glam::Vec3;
/// use gltf_components_rapier::{Simulation, rapier3d::prelude::QueryFilter};
///
/// fn describe_ground(simulation: &Simulation, feet: Vec3) {
///     if let Some(hit) = simulation.cast_ray(feet, feet - Vec3::Y, QueryFilter::only_fixed()) {
///         println!("{:?} is {} m below, and made of {:?}", hit.part, hit.distance, hit.part.surface());
///     }
/// }
/// ```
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
