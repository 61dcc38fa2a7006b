use std::fmt;
use std::sync::Arc;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer, ser};
use serde_json::{Map, Value};

/// Properties to lay over those of the objects in an instantiated file.
///
/// It is a table from an object's name, or a path of names, to a table of properties:
/// `{"Pole": {"mass": 5}, "Socket/Bulb": {"sound": false}}`. See [`Instance`](crate::Instance).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Overrides {
    /// Kept as the file spells it, so that a mistake in it can be shown there.
    pub(crate) json: Option<Arc<str>>,
}

impl Overrides {
    /// Whether it overrides nothing.
    pub fn is_empty(&self) -> bool {
        self.json.is_none()
    }
}

impl Serialize for Overrides {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let tables = serde_json::from_str::<Value>(self.json.as_deref().unwrap_or("{}"));
        tables.map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Overrides {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Overrides;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a table of overrides")
            }

            // The loader answers with the JSON text.
            fn visit_str<E>(self, json: &str) -> Result<Overrides, E> {
                let is_empty = json.bytes().all(|byte| b"{} \t\r\n".contains(&byte));
                Ok(Overrides { json: (!is_empty).then(|| json.into()) })
            }

            fn visit_map<A: de::MapAccess<'de>>(self, tables: A) -> Result<Overrides, A::Error> {
                let tables = Map::deserialize(de::value::MapAccessDeserializer::new(tables))?;
                self.visit_str(&Value::Object(tables).to_string())
            }
        }

        deserializer.deserialize_map(Visitor)
    }
}
