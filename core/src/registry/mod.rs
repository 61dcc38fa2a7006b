//! Which key builds which component.

mod component;
mod context;
mod echo;

use std::fmt;
use std::sync::Arc;

pub(crate) use component::Entry;
pub use component::{Build, Builds, BuildsNot, Check, Hooked, Hooks, Linked, Register, as_read};
pub(crate) use context::Output;
pub use context::{Context, Instance};
pub(crate) use echo::Echo;

use crate::diagnostic::{readable_error, slips};
use crate::document::META_KEY;
use crate::hash::HashMap;
use crate::level::RawProperty;
use crate::properties::KEY_SLOT;
use crate::schema::{ComponentSchema, Field, Layout, Manifest, Named, spelling};

/// The components that a [`Loader`](crate::Loader) can build, sorted by key.
///
/// ```
/// use gltf_components::{Registry, extras_component};
/// use serde::{Deserialize, Serialize};
///
/// #[extras_component(key = "spawn_point", manual)]
/// #[derive(Clone, Serialize, Deserialize)]
/// struct SpawnPoint;
///
/// let mut registry = Registry::linked()?;
/// registry.add::<SpawnPoint>()?;
/// assert!(registry.remove("spawn_point"));
/// # Ok::<(), gltf_components::RegistryError>(())
/// ```
#[derive(Clone, Default)]
pub struct Registry {
    pub(crate) entries: Vec<Entry>,
    /// By normalised name.
    claims: HashMap<String, Claimant>,
}

#[derive(Clone)]
struct Claimant {
    schema: Arc<ComponentSchema>,
    slot: u32,
}

/// The part of a component that a key stands for.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    pub(crate) entry: u32,
    pub(crate) slot: u32,
    pub(crate) renumbered: bool,
}

impl Registry {
    /// No components.
    pub fn new() -> Self {
        Self::default()
    }

    /// Every component linked into this program, except those marked `manual`.
    ///
    /// A dependency that the program never names is not linked: write `use that_crate as _;`.
    /// On wasm and in a static library that may not be enough, so [`add`](Self::add) each type there.
    pub fn linked() -> Result<Self, RegistryError> {
        let mut entries: Vec<Entry> =
            inventory::iter::<Linked>().map(|linked| linked.0()).collect();
        // Link order differs between profiles, and must not decide anything.
        entries.sort_by(|a, b| {
            (&a.schema.key, &a.schema.type_name).cmp(&(&b.schema.key, &b.schema.type_name))
        });
        let mut registry = Self::new();
        let errors: Vec<_> =
            entries.into_iter().filter_map(|entry| Some(registry.insert(entry).err()?.0)).collect();
        if errors.is_empty() { Ok(registry) } else { Err(RegistryError(errors.join("\n"))) }
    }

    /// Adds `T`. Adding it twice is harmless; a clash with another type is an error.
    pub fn add<T: Register>(&mut self) -> Result<&mut Self, RegistryError> {
        self.insert(Entry::new::<T>())?;
        Ok(self)
    }

    /// Adds `T` in place of the component that has its key, if any. On an error nothing changes.
    pub fn replace<T: Register>(&mut self) -> Result<&mut Self, RegistryError> {
        let mut replaced = self.clone();
        replaced.remove(&T::schema().key);
        replaced.add::<T>()?;
        *self = replaced;
        Ok(self)
    }

    /// Removes the component with this key, and says whether there was one.
    pub fn remove(&mut self, key: &str) -> bool {
        let key = spelling::normalize(key);
        let position =
            self.entries.iter().position(|entry| spelling::normalize(&entry.schema.key) == key);
        let Some(removed) = position.map(|position| self.entries.remove(position)) else {
            return false;
        };
        self.claims.retain(|_, claimant| !Arc::ptr_eq(&claimant.schema, &removed.schema));
        true
    }

    /// The schema of each component.
    pub fn schemas(&self) -> impl ExactSizeIterator<Item = &ComponentSchema> + Clone {
        self.entries.iter().map(|entry| &*entry.schema)
    }

    /// The schemas in the form that the Blender add-on reads. Serialise it as JSON.
    pub fn manifest(&self) -> Manifest {
        Manifest::new(self.schemas().cloned().collect())
    }

    /// The component that reads a property, and the field if the property is one of its siblings.
    pub fn reader_of(
        &self,
        property: &RawProperty<'_>,
    ) -> Option<(&ComponentSchema, Option<&Field>)> {
        let claim = self.claim(property.key, property.file_renumbers)?;
        let schema = &*self.entries[claim.entry as usize].schema;
        Some((schema, schema.sibling_fields().get(claim.slot as usize)))
    }

    pub(crate) fn claim(&self, key: &str, file_renumbers: bool) -> Option<Claim> {
        let (key, renumbered) = spelling::strip_renumbering(key, file_renumbers);
        let Claimant { schema, slot } = self.claims.get(&spelling::normalize(key))?;
        Some(Claim { entry: self.position(&schema.key) as u32, slot: *slot, renumbered })
    }

    /// The claimed key that `key` looks like a slip for.
    pub(crate) fn near_miss(&self, key: &str) -> Option<&str> {
        let is_number =
            |suffix: &str| suffix.len() == 3 && suffix.bytes().all(|b| b.is_ascii_digit());
        let stem = key
            .rsplit_once('.')
            .filter(|(_, suffix)| is_number(suffix))
            .map_or(key, |(stem, _)| stem);
        let typed = spelling::normalize(stem);
        let distances = self.claims.iter().filter_map(|(name, claimant)| {
            let tolerance = match name.len() {
                0..3 => 0,
                3..8 => 1,
                _ => 2,
            };
            Some((slips(&typed, name, tolerance)?, claimant.name()))
        });
        distances.min().map(|(_, name)| name)
    }

    fn position(&self, key: &str) -> usize {
        self.entries.partition_point(|entry| *entry.schema.key < *key)
    }

    fn insert(&mut self, entry: Entry) -> Result<(), RegistryError> {
        let (schema, position) = (&entry.schema, self.position(&entry.schema.key));
        if self.entries.get(position).is_some_and(|other| other.type_id == entry.type_id) {
            return Ok(());
        }
        let this = &schema.type_name;
        schema.validate().map_err(|why| RegistryError(format!("in `{this}`, {why}")))?;

        let mut claims = HashMap::<String, Claimant>::default();
        for (name, slot) in claimed_names(schema) {
            let normal = spelling::normalize(name);
            let own = claims.get(&normal).filter(|own| own.slot != slot);
            if let Some(other) = self.claims.get(&normal).or(own) {
                return Err(RegistryError(format!(
                    "`{}` and `{this}` both claim the key `{name}`: rename one, or mark one `manual` \
                     and choose with `Registry::replace`",
                    other.schema.type_name
                )));
            }
            if normal.is_empty() || normal == spelling::normalize(META_KEY) {
                return Err(RegistryError(format!(
                    "`{this}` claims the key `{name}`, which is reserved"
                )));
            }
            claims.insert(normal, Claimant { schema: schema.clone(), slot });
        }
        self.claims.extend(claims);
        self.entries.insert(position, entry);
        Ok(())
    }
}

impl Claimant {
    fn name(&self) -> &str {
        self.schema
            .sibling_fields()
            .get(self.slot as usize)
            .map_or(&self.schema.key, |field| &field.name)
    }
}

/// The slot that a component's key is read into.
pub(crate) fn key_slot(schema: &ComponentSchema) -> u32 {
    let fields = if schema.layout == Layout::Siblings { schema.sibling_fields() } else { &[] };
    fields.iter().position(|field| field.name == schema.key).map_or(KEY_SLOT, |slot| slot as u32)
}

pub(crate) fn claimed_names(schema: &ComponentSchema) -> impl Iterator<Item = (&str, u32)> {
    let fields = schema.sibling_fields().iter().zip(0..);
    let siblings = fields.flat_map(|(field, slot)| field.names().map(move |name| (name, slot)));
    schema.names().map(|name| (name, key_slot(schema))).chain(siblings)
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map()
            .entries(self.schemas().map(|schema| (&schema.key, &schema.type_name)))
            .finish()
    }
}

/// Two components clash, or one is defined in a way that could not load.
#[derive(Clone, PartialEq, Eq)]
pub struct RegistryError(String);

impl fmt::Display for RegistryError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

readable_error!(RegistryError);
