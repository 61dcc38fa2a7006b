//! What makes one spawn of a prefab differ from the next.

use glam::Affine3A;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::field::Overrides;
use crate::schema::ExtrasComponent;
use crate::schema::authored::authored_properties;
use crate::schema::property::Property;

/// Where to [spawn a prefab](crate::SpawnedLevels::spawn_prefab), and what to change in it.
///
/// It can be serialised, so a saved game can spawn the same again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PrefabSpawn {
    transform: Affine3A,
    /// In the order in which they were set. A later one wins.
    pub(super) overrides: Vec<Override>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Override {
    pub(super) object: String,
    pub(super) key: String,
    #[serde(with = "as_text")]
    pub(super) value: Value,
}

impl PrefabSpawn {
    /// The prefab as it is, at this transform relative to its parent.
    pub fn at(transform: Affine3A) -> Self {
        Self { transform, overrides: Vec::new() }
    }

    /// Its transform relative to its parent.
    pub fn transform(&self) -> Affine3A {
        self.transform
    }

    /// Sets one property of one object, with a value as for [`Loader::edit`](crate::Loader::edit).
    ///
    /// `object` is a name, or a path such as `Socket/Bulb`, as in a table of [`Overrides`].
    #[must_use]
    pub fn set(mut self, object: &str, key: &str, value: impl Into<Value>) -> Self {
        let (object, key, value) = (object.to_owned(), key.to_owned(), value.into());
        self.overrides.push(Override { object, key, value });
        self
    }

    /// Gives an object a whole component, as [`Loader::edit_component`](crate::Loader::edit_component)
    /// does. Fails only if the component cannot be written as JSON.
    pub fn set_component<T: ExtrasComponent + Property>(
        self,
        object: &str,
        component: &T,
    ) -> serde_json::Result<Self> {
        Ok(self.set_all(object, authored_properties(component)?))
    }

    /// Sets each property in a table that an artist wrote, such as a field of a spawner.
    /// Paths in it are then relative to the asset root. Fails if a member is not a table.
    pub fn set_overrides(self, overrides: &Overrides) -> serde_json::Result<Self> {
        let tables: Map<_, _> = serde_json::from_str(overrides.json.as_deref().unwrap_or("{}"))?;
        tables.into_iter().try_fold(self, |spawn, (object, table)| {
            Ok(spawn.set_all(&object, Map::deserialize(table)?))
        })
    }

    fn set_all(self, object: &str, properties: impl IntoIterator<Item = (String, Value)>) -> Self {
        properties.into_iter().fold(self, |spawn, (key, value)| spawn.set(object, &key, value))
    }
}

/// Writes JSON as a string, since a format such as bincode cannot read a `Value` back.
mod as_text {
    use serde::de::Error as _;
    use serde::{Deserialize, Deserializer, Serializer};
    use serde_json::Value;

    pub(super) fn serialize<S: Serializer>(value: &Value, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&value.to_string())
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Value, D::Error> {
        serde_json::from_str(&String::deserialize(from)?).map_err(D::Error::custom)
    }
}
