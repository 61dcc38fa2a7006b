//! Prefabs: another glTF file, loaded as children of the object that names it.
//!
//! ```json
//! {"prefab": "props/lamp.glb", "prefab_overrides": {"Pole": {"mass": 5}}}
//! ```

use gltf_components::{
    AssetPath, Build, Context, Instance, Overrides, Problem, Property, extras_component,
};
use serde::{Deserialize, Serialize};

/// Loads another glTF file as children of this object.
#[extras_component(key = "prefab", siblings, build = PrefabProperties, icon = "PACKAGE")]
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Prefab {
    #[serde(rename = "prefab")]
    path: AssetPath,
    #[serde(rename = "prefab_overrides", skip_serializing_if = "Overrides::is_empty")]
    overrides: Overrides,
}

impl Prefab {
    /// The file, relative to the asset root. To swap it from code, give the holder's `prefab`
    /// property another path with [`Edits`](gltf_components::Edits).
    pub fn path(&self) -> &AssetPath {
        &self.path
    }

    /// What this instance changes in the file's objects.
    pub fn overrides(&self) -> &Overrides {
        &self.overrides
    }
}

#[derive(Property, Serialize, Deserialize)]
struct PrefabProperties {
    /// The glTF file to load. Empty means none.
    prefab: Option<AssetPath>,
    /// Properties to change on the objects inside, for this instance only.
    #[serde(default)]
    prefab_overrides: Overrides,
}

impl Build<PrefabProperties> for Prefab {
    fn build(properties: PrefabProperties, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        let PrefabProperties { prefab: Some(path), prefab_overrides: overrides } = properties
        else {
            return Ok(None);
        };
        cx.instantiate(Instance::new(&path).overrides(&overrides))?;
        Ok(Some(Self { path, overrides }))
    }
}
