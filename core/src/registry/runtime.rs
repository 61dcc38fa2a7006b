//! Components that the macro has not seen: another crate's types, and bare schemas.

use std::any::{TypeId, type_name};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::component::{Entry, Steps};
use super::context::Context;
use super::entries::{Registry, RegistryError};
use crate::diagnostic::Problem;
use crate::level::{ComponentType, Untyped, WithProperties};
use crate::schema::ComponentSchema;
use crate::schema::property::Property;
use crate::value::CheckedValue;

impl Registry {
    /// Adds a type that you do not own, with a function that builds it from your properties.
    ///
    /// [`Level::query`](crate::Level::query) and the back ends give the `T` itself. It need not be
    /// `Serialize`: where a component is shown, its properties stand in for it.
    ///
    /// ```
    /// use gltf_components::{Loader, Memory, Registry};
    /// use std::net::Ipv4Addr;
    ///
    /// let mut registry = Registry::new();
    /// registry.add_foreign("terminal", |number: u8, _| Ok(Some(Ipv4Addr::new(10, 0, 0, number))))?;
    ///
    /// let file = r#"{"asset": {"version": "2.0"}, "nodes": [{"extras": {"terminal": 7}}]}"#;
    /// let level = Loader::with_source(registry, Memory::new().with("lab", file)).load("lab")?;
    /// assert_eq!(level.query::<Ipv4Addr>().next().unwrap().1.octets(), [10, 0, 0, 7]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn add_foreign<P, T>(
        &mut self,
        key: &str,
        build: impl Fn(P, &mut Context<'_>) -> Result<Option<T>, Problem> + Send + Sync + 'static,
    ) -> Result<&mut Self, RegistryError>
    where
        P: Property + Serialize + DeserializeOwned + 'static,
        T: Clone + Send + Sync + 'static,
    {
        self.add_foreign_with(ComponentSchema::new(key, P::schema()), build)
    }

    /// As [`add_foreign`](Self::add_foreign), with a schema of `P` that you have given a
    /// description, aliases or another layout. Its type name becomes that of `T`.
    pub fn add_foreign_with<P, T>(
        &mut self,
        mut schema: ComponentSchema,
        build: impl Fn(P, &mut Context<'_>) -> Result<Option<T>, Problem> + Send + Sync + 'static,
    ) -> Result<&mut Self, RegistryError>
    where
        P: Serialize + DeserializeOwned + 'static,
        T: Clone + Send + Sync + 'static,
    {
        schema.type_name = type_name::<T>().to_owned();
        schema.supply_defaults();
        // Unlike a derived type, it cannot be added twice, since the functions may differ.
        self.refuse_type(TypeId::of::<T>(), &schema)?;
        let steps = Steps {
            read: |tape| Ok(Box::new(tape.deserialize::<P>()?)),
            build: Box::new(move |tape, cx, values| {
                let Some(built) = build(tape.deserialize()?, cx)? else { return Ok(false) };
                WithProperties::push(values, built, CheckedValue::new(tape)?);
                Ok(true)
            }),
            check: None,
            skipped: None,
        };
        self.insert(Entry::new(ComponentType::with_properties::<T>(schema), steps))?;
        Ok(self)
    }

    /// Adds a component that has no Rust type. It is checked, reloaded and offered in Blender as
    /// any other, and [`AnyComponent::value`](crate::AnyComponent::value) gives what was read.
    ///
    /// Adding an equal schema again is harmless.
    ///
    /// ```
    /// use gltf_components::schema::{ComponentSchema, Field, Type};
    /// use gltf_components::{Loader, Memory, Property, Registry};
    ///
    /// let fields = [Field::new("hits", u8::schema()).with_default(3), Field::new("loot", Type::Text)];
    /// let mut registry = Registry::new();
    /// registry.add_schema(ComponentSchema::new("chest", Type::structure(fields)))?;
    ///
    /// let file = r#"{"asset": {"version": "2.0"}, "nodes": [{"extras": {"chest": {"Loot": "key"}}}]}"#;
    /// let level = Loader::with_source(registry, Memory::new().with("cave", file)).load("cave")?;
    /// let (_, chest) = level.query_key("chest").next().unwrap();
    /// assert_eq!(chest.value().unwrap().json(), &serde_json::json!({"hits": 3, "loot": "key"}));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn add_schema(&mut self, schema: ComponentSchema) -> Result<&mut Self, RegistryError> {
        self.add_schema_with(schema, |_, _| Ok(()))
    }

    /// As [`add_schema`](Self::add_schema), with a function that can refuse a value, as a
    /// [`Build`](crate::Build) can. If the schema is there already, it keeps its first function.
    pub fn add_schema_with(
        &mut self,
        mut schema: ComponentSchema,
        check: impl Fn(&CheckedValue, &mut Context<'_>) -> Result<(), Problem> + Send + Sync + 'static,
    ) -> Result<&mut Self, RegistryError> {
        schema.supply_defaults();
        let steps = Steps {
            read: |tape| Ok(Box::new(CheckedValue::new(tape)?)),
            build: Box::new(move |tape, cx, values| {
                let value = CheckedValue::new(tape)?;
                check(&value, cx)?;
                WithProperties::push(values, Untyped, value);
                Ok(true)
            }),
            check: None,
            skipped: None,
        };
        self.insert(Entry::new(ComponentType::with_properties::<Untyped>(schema), steps))?;
        Ok(self)
    }
}
