//! How a build step changes its own object, and those below it.
//!
//! The changes are made when the object's components have been built, and those are then built
//! again. So each of them, and each object below, sees the object as it ends up.

use std::hash::Hash as _;
use std::sync::Arc;

use glam::{Quat, Vec3};

use super::context::Context;
use crate::diagnostic::{Problem, code, quote};
use crate::field::Overrides;
use crate::ids::MaterialId;
use crate::level::Inputs;
use crate::source::path::composed;
use crate::tree::TreeFile;

impl<'a> Context<'a> {
    /// Whether the object is [visible](crate::Node::is_visible).
    pub fn is_visible(&mut self) -> bool {
        self.effects.inputs.insert(Inputs::VISIBLE);
        let is_visible = self.node.is_none_or(|node| !self.tree.is_hidden(node));
        is_visible.hash(&mut self.fingerprint);
        is_visible
    }

    /// Replaces some of the object's local transform. The objects below it follow.
    ///
    /// This, [`hide`](Self::hide), [`replace_material`](Self::replace_material) and
    /// [`override_descendants`](Self::override_descendants) are an error on a scene or a material,
    /// and in a component that holds a reference.
    pub fn place(
        &mut self,
        translation: Option<Vec3>,
        rotation: Option<Quat>,
        scale: Option<Vec3>,
    ) {
        let alteration = self.effects.alteration.get_or_insert_default();
        (alteration.translation, alteration.rotation) = (translation, rotation);
        alteration.scale = scale;
    }

    /// Makes the object, and all below it, not [visible](crate::Node::is_visible).
    pub fn hide(&mut self) {
        self.effects.alteration.get_or_insert_default().is_hidden = true;
    }

    /// Draws the object with the material `new` where its mesh has `old`, or else everywhere.
    ///
    /// `new` is a material of the file that the component is written in, or else of the object's
    /// own file. For an edit from code, the first of those is the level's file.
    pub fn replace_material(&mut self, old: Option<&str>, new: &str) -> Result<(), Problem> {
        let new = self.material(new)?;
        let (document, mut found) = (self.document, Vec::new());
        let mesh = self.node.and_then(|node| document.shape_of(self.tree.gltf_id(node)?));
        let primitives = mesh.map_or(&[][..], |mesh| &document.meshes[mesh].primitives);
        let names = primitives
            .iter()
            .map(|primitive| document.materials[primitive.material?.index()].name.as_deref());
        for (position, name) in names.clone().enumerate() {
            if old.is_none_or(|old| name.is_some_and(|name| composed(name) == composed(old))) {
                found.push(position);
            }
        }
        if found.is_empty() {
            let what = old.map_or("mesh".into(), |old| format!("material {}", quote(old)));
            let problem =
                Problem::warning(code::UNMATCHED_OVERRIDE, format!("the object has no {what}"));
            return Err(problem.did_you_mean(old.unwrap_or_default(), names.flatten()));
        }
        let materials = &mut self.effects.alteration.get_or_insert_default().materials;
        materials.resize(primitives.len(), None);
        found.into_iter().for_each(|position| materials[position] = Some(new));
        Ok(())
    }

    /// Lays properties over those of the objects below this one, as
    /// [`Instance::overrides`](crate::Instance::overrides) does for the objects of a file.
    pub fn override_descendants(&mut self, overrides: &Overrides) {
        self.effects.overrides = overrides.clone();
    }

    fn material(&self, name: &str) -> Result<MaterialId, Problem> {
        let is_written_in = |file: &&TreeFile| {
            self.written_in.is_none_or(|document| Arc::ptr_eq(document, &file.document))
        };
        let own = self.node.map(|node| self.tree.file(node));
        let files = self.tree.files.iter().find(is_written_in).into_iter().chain(own);
        let materials = files.flat_map(|file| {
            let named = file.document.materials.iter().enumerate();
            named.filter_map(|(at, material)| {
                Some((material.name.as_deref()?, file.material_id(at)))
            })
        });
        let found = materials.clone().find(|(other, _)| composed(other) == composed(name));
        found.map(|(_, id)| id).ok_or_else(|| {
            let message = format!("no material is called {}", quote(name));
            Problem::warning(code::UNMATCHED_OVERRIDE, message)
                .help("check that it is exported, and that no optimiser has dropped it as unused")
                .did_you_mean(name, materials.map(|(name, _)| name))
        })
    }
}
