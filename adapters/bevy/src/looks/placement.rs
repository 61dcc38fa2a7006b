//! Which of a node's entities gets each of the level's components.
//!
//! Bevy looks for a component beside the `Mesh3d` or the light that it affects, and those are on
//! children of the node's entity.

use std::any::TypeId;
use std::collections::HashSet;

use gltf_components::raw::Origin;
use gltf_components::{AnyComponent, Node};
use heck::ToSnakeCase;

use super::look::Look;
use super::piece::ChildKind;
use crate::bind::ComponentBindings;

#[derive(Clone, Copy, PartialEq)]
enum Destination {
    Primitives,
    Light,
}

/// The components of one node that go to a child, each with where it goes.
#[derive(Default)]
pub(super) struct ChildComponents<'a> {
    node: Option<Node<'a>>,
    components: Vec<(AnyComponent<'a>, Destination)>,
}

impl<'a> ChildComponents<'a> {
    pub(super) fn new(
        node: Node<'a>,
        look: &Look,
        bindings: &ComponentBindings,
        on_meshes: &HashSet<TypeId>,
    ) -> Self {
        let is_for_meshes = !on_meshes.is_empty() && look.has_primitives();
        let has_light = look.has_light();
        let destination = |component: AnyComponent<'a>| {
            let ty = bindings.type_of(component)?;
            if is_for_meshes && on_meshes.contains(&ty.authored) {
                return Some((component, Destination::Primitives));
            }
            // A built-in component, such as a sound, is about the object wherever it is set.
            let is_moved = has_light && ty.stored == ty.authored && is_for_light(node, component);
            is_moved.then_some((component, Destination::Light))
        };
        let mut components = Vec::new();
        if is_for_meshes || has_light {
            components.extend(node.components().filter_map(destination));
        }
        Self { node: Some(node), components }
    }

    pub(super) fn moved(&self) -> impl Iterator<Item = AnyComponent<'a>> {
        self.components.iter().map(|&(component, _)| component)
    }

    /// The component with this key, if it stays on the node's own entity.
    pub(super) fn kept(&self, key: &str) -> Option<AnyComponent<'a>> {
        let has_key = |component: &AnyComponent<'_>| component.schema().key == key;
        self.node?.components().find(has_key).filter(|_| self.moved().find(has_key).is_none())
    }

    /// What a child gets. A primitive also has those of its material that the node does not give it.
    pub(super) fn of_child(&self, kind: ChildKind) -> Vec<AnyComponent<'a>> {
        match kind {
            ChildKind::Primitive(place) => {
                let mut components = Vec::from_iter(self.at(Destination::Primitives));
                let material = self.node.and_then(|node| node.materials().nth(place).flatten());
                for component in material.into_iter().flat_map(|material| material.components()) {
                    if !components.iter().any(|own| own.schema().key == component.schema().key) {
                        components.push(component);
                    }
                }
                components
            }
            ChildKind::Light => self.at(Destination::Light).collect(),
            ChildKind::Other => Vec::new(),
        }
    }

    fn at(&self, destination: Destination) -> impl Iterator<Item = AnyComponent<'a>> {
        let found = self.components.iter().filter(move |(_, to)| *to == destination);
        found.map(|&(component, _)| component)
    }
}

/// Whether a component is one of Bevy's for lights, or was set on the light's data in Blender.
fn is_for_light(node: Node<'_>, component: AnyComponent<'_>) -> bool {
    let schema = component.schema();
    // An edit or an override changes a component, and does not move it.
    let mut in_file = node.properties().filter(|property| {
        !matches!(property.origin, Origin::Edit | Origin::Override)
            && property.key.to_snake_case() == schema.key.to_snake_case()
    });
    schema.type_name.starts_with("bevy_light::")
        || in_file.next().is_some_and(|property| property.origin == Origin::Light)
}
