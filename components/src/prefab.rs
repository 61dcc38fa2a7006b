//! Prefabs: another glTF file, loaded as children of the object that names it.
//!
//! ```json
//! {"prefab": "props/lamp.glb", "prefab_overrides": {"Pole": {"mass": 5}}}
//! ```
//!
//! [`PartTransform`], [`PartVisibility`] and [`PartMaterials`] are for overrides. They change the
//! node itself, so no node keeps them as components: ask it for its transform or its materials.

use std::collections::BTreeMap;

use glam::{EulerRot, Quat, Vec3};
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

/// What this collection instance changes in the objects that it shows.
#[extras_component(
    key = "prefab_collection",
    build,
    on = "object",
    icon = "OUTLINER_OB_GROUP_INSTANCE"
)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CollectionOverrides(Overrides);

impl Build<Self> for CollectionOverrides {
    fn build(Self(overrides): Self, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        cx.override_descendants(&overrides);
        Ok(None)
    }
}

/// Moves a part relative to its parent. The parts below it follow.
#[extras_component(key = "prefab_transform", build, on = "object", icon = "OBJECT_ORIGIN")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartTransform {
    /// Its place.
    #[extras(blender_axes, unit = "m")]
    location: Option<Vec3>,
    /// Its turns about X, then Y, then Z.
    #[extras(blender_axes, unit = "rad")]
    rotation: Option<Vec3>,
    /// Its size along its own axes.
    #[extras(blender_axes)]
    scale: Option<Vec3>,
}

impl Build<Self> for PartTransform {
    fn build(entered: Self, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        // Blender's Z is now Y, and its Y is -Z. That sign is right for a turn, but not for a scale.
        let turn = |angles: Vec3| Quat::from_euler(EulerRot::YZX, angles.y, angles.z, angles.x);
        let scale = entered.scale.map(|scale| scale.with_z(-scale.z));
        cx.place(entered.location, entered.rotation.map(turn), scale);
        Ok(None)
    }
}

/// Whether a part, and all below it, is drawn and collides.
#[extras_component(key = "prefab_visible", build, on = "object", icon = "HIDE_OFF")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartVisibility(#[extras(default = true)] bool);

impl Build<Self> for PartVisibility {
    fn build(Self(is_visible): Self, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        if !is_visible {
            cx.hide();
        }
        Ok(None)
    }
}

/// The materials that a part has in place of its own, by their names. `*` stands for all others.
#[extras_component(key = "prefab_material", build, on = "object", icon = "MATERIAL")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PartMaterials(BTreeMap<String, String>);

impl Build<Self> for PartMaterials {
    fn build(Self(mut named): Self, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        let all = named.remove("*").map(|new| (None, new));
        for (old, new) in
            all.into_iter().chain(named.into_iter().map(|(old, new)| (Some(old), new)))
        {
            // The part is still worth having with its own material.
            if let Err(problem) = cx.replace_material(old.as_deref(), &new) {
                cx.report(problem);
            }
        }
        Ok(None)
    }
}
