//! The list of components, and the keys that each claims.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;

use super::component::{Entry, Linked, Register};
use crate::diagnostic::{readable_error, typos};
use crate::document::META_KEY;
use crate::hash::HashMap;
use crate::ids::{ComponentId, IdVec};
use crate::import::{Importer, LinkedImporter};
use crate::layers::RawProperty;
use crate::level::ComponentType;
use crate::schema::{ComponentSchema, Field, Manifest, Named, spelling};
use crate::value::Slot;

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
    pub(crate) entries: IdVec<ComponentId, Entry>,
    /// Who reads each key, by the key's normalised spelling.
    claims: HashMap<String, Claimant>,
    /// In the order in which they run.
    pub(crate) importers: Vec<Importer>,
    pub(crate) is_partial: bool,
    /// Whether it began as [`linked`](Self::linked).
    pub(crate) is_linked: bool,
}

/// A component *claims* the keys that it reads: its own, and those of its sibling fields.
#[derive(Clone)]
struct Claimant {
    ty: Arc<ComponentType>,
    slot: Slot,
}

/// The part of a component that a key in a file stands for.
#[derive(Clone, Copy)]
pub(crate) struct Claim {
    pub(crate) component: ComponentId,
    pub(crate) slot: Slot,
    /// Whether the key has Blender 5's `.001` after it.
    pub(crate) renumbered: bool,
}

impl Registry {
    /// No components.
    pub fn new() -> Self {
        Self::default()
    }

    /// Every component and importer linked into this program, except those marked `manual`.
    ///
    /// A dependency that the program never names is not linked: write `use that_crate as _;`.
    /// In a static library that may not be enough, so [`add`](Self::add) each type there,
    /// or call the crate's `register` function.
    pub fn linked() -> Result<Self, RegistryError> {
        let mut entries: Vec<Entry> =
            inventory::iter::<Linked>().map(|linked| linked.0()).collect();
        // Link order differs between profiles, and must not decide anything.
        entries.sort_by(|a, b| {
            let (a, b) = (&a.ty.schema, &b.ty.schema);
            (&a.key, &a.type_name).cmp(&(&b.key, &b.type_name))
        });
        let mut registry = Self { is_linked: true, ..Self::new() };
        inventory::iter::<LinkedImporter>().for_each(|it| _ = registry.add_importer(it.0));
        let mut errors: Vec<_> =
            entries.into_iter().filter_map(|entry| Some(registry.insert(entry).err()?.0)).collect();
        errors.extend(registry.schemas().filter_map(|it| Some(registry.refuse_typos(it).err()?.0)));
        if errors.is_empty() { Ok(registry) } else { Err(RegistryError(errors.join("\n"))) }
    }

    /// Adds `T`. Adding it twice is harmless; a clash with another type is an error.
    pub fn add<T: Register>(&mut self) -> Result<&mut Self, RegistryError> {
        let entry = Entry::of::<T>();
        self.refuse_typos(&entry.ty.schema)?;
        self.insert(entry)?;
        Ok(self)
    }

    /// Adds `T` in place of the component that has its key, if any. On an error nothing changes.
    pub fn replace<T: Register>(&mut self) -> Result<&mut Self, RegistryError> {
        let (mut replaced, entry) = (self.clone(), Entry::of::<T>());
        replaced.remove(&entry.ty.schema.key);
        replaced.insert(entry)?;
        *self = replaced;
        Ok(self)
    }

    /// Removes the component with this key, and says whether there was one.
    pub fn remove(&mut self, key: &str) -> bool {
        let key = spelling::normalize(key);
        let position =
            self.entries.position(|entry| spelling::normalize(&entry.ty.schema.key) == key);
        let Some(removed) = position.map(|position| self.entries.remove(position)) else {
            return false;
        };
        self.claims.retain(|_, claimant| !Arc::ptr_eq(&claimant.ty, &removed.ty));
        true
    }

    /// Adds an importer, in place of any other for the same format.
    pub fn add_importer(&mut self, importer: &Importer) -> &mut Self {
        self.importers.retain(|other| other.format != importer.format);
        self.importers.push(*importer);
        self.importers.sort_by_key(|importer| (importer.is_last, importer.format));
        self
    }

    /// Whether an importer answers to the glTF extension `name`.
    pub fn reads_extension(&self, name: &str) -> bool {
        self.importers.iter().any(|importer| importer.reads_extension(name))
    }

    /// Says whether the registry is meant to lack some of the game's components, as a tool's is.
    ///
    /// A component that an artist added and that is not registered is then a note, not a warning.
    pub fn set_partial(&mut self, is_partial: bool) -> &mut Self {
        self.is_partial = is_partial;
        self
    }

    /// The schema of each component.
    pub fn schemas(&self) -> impl ExactSizeIterator<Item = &ComponentSchema> + Clone {
        self.entries.iter().map(|entry| &entry.ty.schema)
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
        let schema = self.schema(claim.component);
        Some((schema, claim.slot.sibling(schema)))
    }

    pub(crate) fn schema(&self, component: ComponentId) -> &ComponentSchema {
        &self.entries[component].ty.schema
    }

    pub(crate) fn claim(&self, key: &str, file_renumbers: bool) -> Option<Claim> {
        let (key, renumbered) = spelling::strip_renumbering(key, file_renumbers);
        let Claimant { ty, slot } = self.claims.get(&*spelling::normalize(key))?;
        Some(Claim { component: self.position(&ty.schema.key), slot: *slot, renumbered })
    }

    /// The claimed key that `key` is probably a typing mistake for.
    pub(crate) fn near_miss(&self, key: &str) -> Option<&str> {
        let is_number =
            |suffix: &str| suffix.len() == 3 && suffix.bytes().all(|b| b.is_ascii_digit());
        let stem = match key.rsplit_once('.') {
            Some((stem, suffix)) if is_number(suffix) => stem,
            _ => key,
        };
        let typed = spelling::normalize(stem);
        let distances = self.claims.iter().filter_map(|(name, claimant)| {
            let tolerance = match name.len() {
                0..3 => 0,
                3..8 => 1,
                _ => 2,
            };
            Some((typos(&typed, name, tolerance)?, claimant.name()))
        });
        distances.min().map(|(_, name)| name)
    }

    fn position(&self, key: &str) -> ComponentId {
        self.entries.partition_point(|entry| *entry.ty.schema.key < *key)
    }

    /// The keys in the rules of `schema` that no component has.
    pub(crate) fn unknown_keys<'a>(&self, schema: &'a ComponentSchema) -> Vec<&'a str> {
        let has = |key: &str| {
            self.entries.get(self.position(key)).is_some_and(|it| it.ty.schema.key == key)
        };
        schema.named_keys().into_iter().filter(|&key| key != schema.key && !has(key)).collect()
    }

    /// Fails if a rule names a key that is nearly one of ours. Any other may yet be added.
    fn refuse_typos(&self, schema: &ComponentSchema) -> Result<(), RegistryError> {
        let mut unknown = self.unknown_keys(schema).into_iter();
        let Some((key, near)) = unknown.find_map(|key| Some((key, self.near_miss(key)?))) else {
            return Ok(());
        };
        Err(RegistryError(format!(
            "a rule of `{}` names `{key}`, which is no component's key; did you mean `{near}`? If \
             not, add that component first",
            schema.type_name
        )))
    }

    /// Fails if a component has this Rust type, since an entity holds only one value of each.
    pub(super) fn refuse_type(
        &self,
        type_id: TypeId,
        schema: &ComponentSchema,
    ) -> Result<(), RegistryError> {
        let Some(other) = self.entries.iter().find(|other| other.ty.type_id == type_id) else {
            return Ok(());
        };
        Err(RegistryError(format!(
            "`{}` is built from the key `{}` already, so it cannot be added for `{}`: remove that \
             one first, or wrap the type",
            schema.type_name, other.ty.schema.key, schema.key
        )))
    }

    pub(crate) fn insert(&mut self, entry: Entry) -> Result<(), RegistryError> {
        let (schema, position) = (&entry.ty.schema, self.position(&entry.ty.schema.key));
        let is_same = |other: &Entry| other.ty.is(&entry.ty) && other.ty.schema == *schema;
        if self.entries.get(position).is_some_and(is_same) {
            return Ok(());
        }
        if entry.ty.is_typed() {
            self.refuse_type(entry.ty.type_id, schema)?;
        }
        let this = &schema.type_name;
        schema.validate().map_err(|why| RegistryError(format!("in `{this}`, {why}")))?;

        let mut claims = HashMap::<String, Claimant>::default();
        for (name, slot) in claimed_names(schema) {
            let normal = spelling::normalize(name).into_owned();
            let own = claims.get(&normal).filter(|own| own.slot != slot);
            if let Some(other) = self.claims.get(&normal).or(own) {
                return Err(RegistryError(format!(
                    "`{}` and `{this}` both claim the key `{name}`: rename one, or mark one `manual` \
                     and choose with `Registry::replace`",
                    other.ty.schema.type_name
                )));
            }
            if normal.is_empty() || normal == spelling::normalize(META_KEY) {
                return Err(RegistryError(format!(
                    "`{this}` claims the key `{name}`, which is reserved"
                )));
            }
            claims.insert(normal, Claimant { ty: entry.ty.clone(), slot });
        }
        self.claims.extend(claims);
        self.entries.insert(position, entry);
        Ok(())
    }
}

impl Claimant {
    fn name(&self) -> &str {
        self.slot.sibling(&self.ty.schema).map_or(&self.ty.schema.key, |field| &field.name)
    }
}

/// Every key that a component reads, with the slot that it goes to.
pub(crate) fn claimed_names(schema: &ComponentSchema) -> impl Iterator<Item = (&str, Slot)> {
    let fields = schema.sibling_fields().iter().zip((0..).map(Slot::field));
    let siblings = fields.flat_map(|(field, slot)| field.names().map(move |name| (name, slot)));
    schema.names().map(|name| (name, Slot::of_key(schema))).chain(siblings)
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
