//! The changes that a program makes to the objects of a level or of a prefab.

use std::borrow::Cow;
use std::fmt::{self, Write as _};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::{Map, Value};
use smallvec::SmallVec;

use crate::diagnostic::{Problem, code, quote};
use crate::field::{NodeRef, Overrides};
use crate::schema::authored::authored_properties;
use crate::schema::property::Property;
use crate::schema::{ExtrasComponent, finite};
use crate::value::Form;

/// Changes to the properties of objects. They win over what the files say, and a later one wins
/// over an earlier one.
///
/// Give them to a [`Request`](crate::Request) to edit a level, or to a
/// [`PrefabSpawn`](crate::PrefabSpawn) to vary one spawn. They are checked as a file's values are,
/// so a wrong one fails the load. They can be serialised, for a saved game.
///
/// An *object* is a [`Node`](crate::Node), a [`NodeKey`](crate::NodeKey), a [`NodeRef`], or a name
/// or path such as `Socket/Bulb`, as in a table of [`Overrides`]. `"/"` is the scene, whose
/// components are on the root entity.
///
/// ```
/// use gltf_components::{Edits, glam::Vec3};
///
/// let edits = Edits::new()
///     .set("Fan", "wind_push", Vec3::Y)
///     .set("LampSpot", "prefab", "props/cone.glb")
///     .remove("Gate", "sound");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edits(pub(crate) Vec<Arc<Edit>>);

/// The edits of one node or of the scene, the earliest first. A level shares them with the
/// [`Edits`] that they came from, so that a spawn copies no text.
pub(crate) type OwnerEdits = SmallVec<[Arc<Edit>; 2]>;

/// One property of one object. Saved games hold these fields, in this order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub(crate) object: NodeRef,
    pub(crate) key: String,
    value: EditValue,
}

#[derive(Clone, Debug, PartialEq)]
enum EditValue {
    Json(Form, String),
    /// Why the value could not be written as JSON.
    Refused(String),
}

impl Edits {
    /// No changes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Sets one property to a value as the game has it: Y is up, and a path starts at the asset root.
    ///
    /// A table under a struct's key changes only the fields that it names.
    #[must_use]
    pub fn set(mut self, object: impl Into<NodeRef>, key: &str, value: impl Serialize) -> Self {
        self.push(object.into(), key, Form::Game, to_json(&value));
        self
    }

    /// Gives an object a whole component, in any layout. A type that is built from other
    /// properties cannot be given.
    #[must_use]
    pub fn insert<T>(mut self, object: impl Into<NodeRef>, component: &T) -> Self
    where
        T: ExtrasComponent + Property,
    {
        let schema = <T as ExtrasComponent>::schema();
        self.push_table(object.into(), &schema.key, authored_properties(&schema, component));
        self
    }

    /// Takes away the component with this key.
    #[must_use]
    pub fn remove(self, object: impl Into<NodeRef>, key: &str) -> Self {
        self.set(object, key, Value::Null)
    }

    /// These changes, and then the `later` ones.
    #[must_use]
    pub fn then(mut self, later: impl Into<Self>) -> Self {
        if self.is_empty() {
            return later.into();
        }
        self.extend([later.into()]);
        self
    }

    fn push(&mut self, object: NodeRef, key: &str, form: Form, json: serde_json::Result<String>) {
        let value = match json {
            Ok(json) => EditValue::Json(form, json),
            Err(error) => EditValue::Refused(error.to_string()),
        };
        self.0.push(Arc::new(Edit { object, key: key.into(), value }));
    }

    /// Adds properties in the artist's form. An error is kept under the key `blamed`.
    pub(crate) fn push_table(
        &mut self,
        object: NodeRef,
        blamed: &str,
        table: serde_json::Result<Map<String, Value>>,
    ) {
        match table {
            Ok(table) => table.iter().for_each(|(key, value)| {
                self.push(object.clone(), key, Form::Authored, Ok(value.to_string()));
            }),
            Err(error) => self.push(object, blamed, Form::Authored, Err(error)),
        }
    }
}

/// The changes in a table that an artist filled in, such as a field of a spawner. Its paths then
/// start at the asset root.
impl From<&Overrides> for Edits {
    fn from(overrides: &Overrides) -> Self {
        let mut edits = Self::new();
        match serde_json::from_str::<Map<_, _>>(overrides.json.as_deref().unwrap_or("{}")) {
            Ok(tables) => tables.into_iter().for_each(|(object, table)| {
                edits.push_table(object.as_str().into(), "overrides", Map::deserialize(table));
            }),
            Err(error) => edits.push_table(Edit::SCENE.into(), "overrides", Err(error)),
        }
        edits
    }
}

impl Extend<Self> for Edits {
    fn extend<I: IntoIterator<Item = Self>>(&mut self, later: I) {
        self.0.extend(later.into_iter().flat_map(|edits| edits.0));
    }
}

impl FromIterator<Self> for Edits {
    fn from_iter<I: IntoIterator<Item = Self>>(all: I) -> Self {
        Self(all.into_iter().flat_map(|edits| edits.0).collect())
    }
}

impl Edit {
    /// The path of no steps, which stands for the scene.
    const SCENE: &str = "/";

    pub(crate) fn is_for_scene(&self) -> bool {
        self.object.key().is_none() && self.object.name() == Self::SCENE
    }

    /// The value as JSON, with its form, unless there is a [`refusal`](Self::refusal).
    pub(crate) fn json(&self) -> Option<(Form, &str)> {
        if let EditValue::Json(form, json) = &self.value { Some((*form, json)) } else { None }
    }

    /// The error, if the value could not be written as JSON.
    pub(crate) fn refusal(&self) -> Option<Problem> {
        let EditValue::Refused(why) = &self.value else { return None };
        let object = quote(&self.object.to_string());
        let message = format!("the program cannot set it on {object}: {why}");
        Some(Problem::error(code::INVALID_VALUE, message).key(&*self.key))
    }
}

/// JSON writes NaN, infinity and a unit struct as `null`, which would remove a component.
fn to_json(value: &impl Serialize) -> serde_json::Result<String> {
    finite::check(value)?;
    // `to_string` would start with 128 bytes, which each spawn would then hold on to.
    let mut json = Vec::with_capacity(16);
    serde_json::to_writer(&mut json, value)?;
    let json = String::from_utf8(json).expect("JSON is UTF-8");
    // As a serialiser, a formatter takes a unit struct and refuses `None`.
    let is_unit_struct =
        || write!(String::new(), "{}", fmt::from_fn(|f| value.serialize(f))).is_ok();
    Ok(if json == "null" && is_unit_struct() { "true".into() } else { json })
}

impl Serialize for Edits {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(Arc::as_ref))
    }
}

impl<'de> Deserialize<'de> for Edits {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Vec::<Edit>::deserialize(deserializer)?.into_iter().map(Arc::new).collect()))
    }
}

/// Stands in front of a saved value that is in the game's form. No JSON starts like this.
const GAME_FORM: &str = "game:";

// The JSON is saved as a string, since a format such as bincode cannot read a `Value` back.
impl Serialize for EditValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&match self {
            Self::Json(Form::Authored, json) => Cow::Borrowed(&**json),
            Self::Json(Form::Game, json) => format!("{GAME_FORM}{json}").into(),
            Self::Refused(why) => return Err(ser::Error::custom(why)),
        })
    }
}

impl<'de> Deserialize<'de> for EditValue {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let (form, json) = match text.strip_prefix(GAME_FORM) {
            Some(json) => (Form::Game, json),
            None => (Form::Authored, &*text),
        };
        serde_json::from_str::<Value>(json).map_err(de::Error::custom)?;
        Ok(Self::Json(form, json.trim().into()))
    }
}
