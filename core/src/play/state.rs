//! What a game says about one of its objects.

use std::collections::BTreeMap;

use glam::Affine3A;
use serde::Serialize;
use serde_json::Value;

use crate::schema::finite;

/// An object as the running game has it, for [`Play::answer`](super::Play::answer).
///
/// ```
/// # use gltf_components::{glam::Affine3A, play::ObjectState};
/// # let (place, health) = (Affine3A::IDENTITY, 7);
/// let state = ObjectState::at(place).with("health", &health);
/// ```
#[derive(Clone, Debug)]
pub struct ObjectState {
    pub(super) place: Affine3A,
    pub(super) components: BTreeMap<String, RunningValue>,
}

/// A component as serde writes it.
#[derive(Clone, Debug)]
pub(super) struct RunningValue {
    pub(super) json: Value,
    /// Why `json` is not the true value. JSON has `null` for a NaN, as it has for `None`.
    pub(super) fault: Option<String>,
}

impl RunningValue {
    pub(super) fn new(component: &impl Serialize) -> Self {
        let json = serde_json::to_value(component);
        let fault = json.as_ref().err().map(ToString::to_string);
        let fault = fault.or(finite::check(component).err().map(|why| why.to_string()));
        Self { json: json.unwrap_or_default(), fault }
    }
}

impl ObjectState {
    /// An object at this transform relative to the level, with the components that it was given.
    pub fn at(place: Affine3A) -> Self {
        Self { place, components: BTreeMap::new() }
    }

    /// Gives the present value of the component that has this key.
    #[must_use]
    pub fn with(mut self, key: &str, component: &impl Serialize) -> Self {
        self.components.insert(key.into(), RunningValue::new(component));
        self
    }

    /// Tells the designer that this component has changed, and why that cannot be kept.
    #[must_use]
    pub fn refuse(mut self, key: &str, why: impl Into<String>) -> Self {
        self.components
            .insert(key.into(), RunningValue { json: Value::Null, fault: Some(why.into()) });
        self
    }

    /// The transform and the components of a node's entity, unless that is gone.
    #[cfg(feature = "hecs")]
    pub fn in_hecs(
        world: &hecs::World,
        spawned: &crate::Spawned<hecs::Entity>,
        node: crate::Node<'_>,
    ) -> Option<Self> {
        use crate::{AnyComponent, Backend};

        let entity = spawned.entity(node.key())?;
        let root = world.place_in_world(spawned.root())?;
        let mut state = Self::at(root.inverse() * world.place_in_world(entity)?);
        for rows in node.components().filter_map(|given| given.rows.in_hecs(world, entity)) {
            state = state.with(&rows.ty.schema.key, &AnyComponent { rows: &rows, row: 0 });
        }
        Some(state)
    }
}
