//! A stand-in for any component that keeps what was read, and skips the build step.

use std::any::TypeId;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Context, Entry, Hooks, Registry, RegistryError};
use crate::diagnostic::{Problem, code};
use crate::schema::{ComponentSchema, ExtrasComponent, Layout, Type, describe};

/// A component's properties, as their own `Serialize` writes them.
#[derive(Clone, Serialize)]
pub(crate) struct Echo(pub(crate) Value);

impl Echo {
    pub(super) fn hooks<P: Serialize + DeserializeOwned + 'static>() -> Hooks<Self> {
        let build = |properties: P, _: &mut Context<'_>| match serde_json::to_value(properties) {
            Ok(value) => Ok(Some(Self(value))),
            Err(error) => Err(Problem::error(code::INVALID_VALUE, error.to_string())),
        };
        Hooks::new(build, None)
    }
}

impl ExtrasComponent for Echo {
    /// Hands the JSON to serde as it stands.
    fn schema() -> ComponentSchema {
        describe::component::<Self>("echo", &[], "", Layout::Value, Type::Opaque)
    }
}

impl Entry {
    /// A registry of one [`Echo`], which reads this component's properties as `schema` lays them out.
    pub(crate) fn echo(&self, schema: ComponentSchema) -> Result<Registry, RegistryError> {
        let mut registry = Registry::new();
        registry.insert(Self {
            schema: Arc::new(schema),
            type_id: TypeId::of::<Echo>(),
            steps: Arc::new(self.steps.echo()),
            ..self.clone()
        })?;
        Ok(registry)
    }
}
