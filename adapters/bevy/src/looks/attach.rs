//! Puts the looks of a level on its entities. After a reload, it touches only those that differ.

use std::collections::BTreeSet;

use bevy::ecs::entity::EntityMapper;
use bevy::ecs::world::CommandQueue;
use bevy::prelude::*;
use bevy::reflect::TypeRegistry;
use gltf_components::{AnyComponent, Node};

use super::piece::{Piece, stand_in};
use super::plan::Look;
use crate::InLevel;
use crate::bind::ComponentBindings;
use crate::reflect::ReflectedComponent;
use crate::update::Update;

/// The children that a node's entity has for the parts of its two pieces, in their order.
#[derive(Component, Default)]
struct Parts {
    own: Vec<Entity>,
    mesh: Vec<Entity>,
}

/// Gives each node its meshes, materials, light and camera. The level's components that belong on
/// its primitives go to `queue`.
pub(crate) fn attach(world: &mut World, update: &Update<'_>, queue: &mut CommandQueue) {
    let bindings = world.resource::<ComponentBindings>();
    let mut stale = BTreeSet::new();
    if let Some((_, changes)) = update.old {
        if bindings.has_types_for_meshes() {
            stale.extend(changes.components().map(|(node, _)| node.index()));
        }
        if changes.materials_changed() {
            stale.extend(0..update.entities.len());
        }
    }
    let registry = world.resource::<AppTypeRegistry>().clone();
    let mut attacher = Attacher { world, update, registry: &registry.read(), queue };
    let nothing = Look::default();
    for node in update.new.level.nodes() {
        let new = update.new.looks.nodes.get(node.index()).unwrap_or(&nothing);
        let old = update.old.zip(update.before(node)).map(|((old, _), before)| {
            (before, old.looks.nodes.get(before.index()).unwrap_or(&nothing))
        });
        if old.is_none_or(|(_, old)| old != new) || stale.contains(&node.index()) {
            attacher.attach(old, (node, new));
        }
    }
}

type NodeAndLook<'a> = (Node<'a>, &'a Look);

struct Attacher<'a> {
    world: &'a mut World,
    update: &'a Update<'a>,
    registry: &'a TypeRegistry,
    queue: &'a mut CommandQueue,
}

/// A piece, with the entities that its stand-ins mean.
#[derive(Clone, Copy)]
struct Placed<'a> {
    piece: &'a Piece,
    entities: &'a [Entity],
}

/// The entity of a part, and which of the old piece's parts it was.
type PartEntity = (Entity, Option<usize>);

impl Attacher<'_> {
    /// Brings one entity and its parts up to date. Returns `None` if the entity is gone.
    fn attach(&mut self, old: Option<NodeAndLook<'_>>, new: NodeAndLook<'_>) -> Option<()> {
        let entity = self.update.entity(new.0);
        let parts = self.world.get_entity_mut(entity).ok()?.take::<Parts>().unwrap_or_default();
        let (nothing, empty) = (Look::default(), Piece::default());
        let looks = [old.map_or(&nothing, |(_, look)| look), new.1];
        let entities = looks.map(|look| {
            let joints = look.joints.iter().map(|&joint| self.update.find(joint?));
            let joints = joints.map(|joint| joint.unwrap_or(Entity::PLACEHOLDER));
            Vec::from_iter([entity].into_iter().chain(joints))
        });
        let [own, mesh] = [looks.map(|it| &it.own), looks.map(|it| &it.mesh)].map(|pieces| {
            [0, 1].map(|age| Placed {
                piece: pieces[age].as_ref().map_or(&empty, |piece| piece),
                entities: &entities[age],
            })
        });

        let own_parts = self.replace_piece(entity, own, &parts.own);
        let mesh_parts = self.replace_piece(entity, mesh, &parts.mesh);
        let nodes = (old.map(|(node, _)| node), new.0);
        self.update_level_components(entity, nodes, mesh.map(|it| it.piece), &mesh_parts);

        let [own, mesh] = [own_parts, mesh_parts]
            .map(|parts| Vec::from_iter(parts.into_iter().map(|(part, _)| part)));
        if !(own.is_empty() && mesh.is_empty()) {
            self.world.get_entity_mut(entity).ok()?.insert(Parts { own, mesh });
        }
        Some(())
    }

    /// Changes an entity from one piece to another. A part that both have keeps its entity.
    fn replace_piece(
        &mut self,
        entity: Entity,
        [old, new]: [Placed<'_>; 2],
        old_parts: &[Entity],
    ) -> Vec<PartEntity> {
        if std::ptr::eq(old.piece, new.piece) && old.entities == new.entities {
            return old_parts.iter().enumerate().map(|(at, &part)| (part, Some(at))).collect();
        }
        let entities = [old.entities, new.entities];
        self.replace_components(entity, [&old.piece.components, &new.piece.components], entities);
        let mut unmatched = Vec::from_iter(old.piece.parts.iter().zip(old_parts).enumerate());
        let mut parts = Vec::new();
        for part in &new.piece.parts {
            let (child, before) =
                match unmatched.iter().position(|(_, (it, _))| it.name == part.name) {
                    Some(position) => {
                        let (at, (_, &child)) = unmatched.remove(position);
                        (child, Some(at))
                    }
                    None => {
                        let bundle =
                            (InLevel(self.update.root), Visibility::default(), ChildOf(entity));
                        (self.world.spawn(bundle).id(), None)
                    }
                };
            let old_components = before.map_or(&[][..], |at| &old.piece.parts[at].components);
            self.replace_components(child, [old_components, &part.components], entities);
            parts.push((child, before));
        }
        unmatched.into_iter().for_each(|(_, (_, &child))| _ = self.world.try_despawn(child));
        parts
    }

    /// Applies what differs between two lists of components, so the game's changes to the rest stay.
    fn replace_components(
        &mut self,
        entity: Entity,
        [old, new]: [&[ReflectedComponent]; 2],
        [old_entities, new_entities]: [&[Entity]; 2],
    ) {
        for gone in old.iter().filter(|old| !new.iter().any(|new| new.is_same_type(old))) {
            gone.remove(self.world, entity);
        }
        for component in new {
            let Some(mapped) = component.mapped(&mut FromStandIns(new_entities), self.registry)
            else {
                continue;
            };
            let before = old.iter().find(|old| old.is_same_type(component));
            match before.and_then(|it| it.mapped(&mut FromStandIns(old_entities), self.registry)) {
                // A component that the game removed, such as a material, stays away.
                Some(before) => _ = mapped.merge(&before, self.world, entity, self.registry),
                None => mapped.insert(self.world, entity, self.registry),
            }
        }
    }

    /// Gives each primitive the components of its material, and those of its node that are bound
    /// to meshes. A node that draws nothing keeps the latter itself.
    fn update_level_components(
        &mut self,
        entity: Entity,
        (old_node, new_node): (Option<Node<'_>>, Node<'_>),
        [old, new]: [&Piece; 2],
        parts: &[PartEntity],
    ) {
        let bindings = self.world.resource::<ComponentBindings>();
        let mut replace = |entity, old: Vec<AnyComponent<'_>>, new: Vec<_>, is_forced: bool| {
            let key = |component: &AnyComponent<'_>| component.schema().key.clone();
            let value = |component: &AnyComponent<'_>| serde_json::to_value(component).ok();
            for &gone in old.iter().filter(|&old| !new.iter().any(|new| key(new) == key(old))) {
                bindings.remove(self.queue, entity, gone);
            }
            for component in new {
                let before = old.iter().find(|&old| key(old) == key(&component));
                if is_forced || before.is_none_or(|before| value(before) != value(&component)) {
                    bindings.insert(self.queue, entity, component);
                }
            }
        };
        let kept_by = |node: Option<_>, piece: &Piece| {
            let draws = piece.parts.iter().any(|part| part.is_primitive);
            let node = node.filter(|_| !draws);
            node.map(|node| level_components(bindings, node, None)).unwrap_or_default()
        };
        replace(entity, kept_by(old_node, old), kept_by(Some(new_node), new), false);

        for (at, &(part, before)) in parts.iter().enumerate() {
            if new.parts[at].is_primitive {
                let had =
                    old_node.zip(before).map(|(it, at)| level_components(bindings, it, Some(at)));
                // An observer that swaps the material must get to swap the new one too.
                let is_repainted =
                    before.is_some_and(|it| old.materials.get(it) != new.materials.get(at));
                let has = level_components(bindings, new_node, Some(at));
                replace(part, had.unwrap_or_default(), has, is_repainted);
            }
        }
    }
}

/// The components of a node that are bound to meshes, and those of one primitive's material.
fn level_components<'a>(
    bindings: &ComponentBindings,
    node: Node<'a>,
    primitive: Option<usize>,
) -> Vec<AnyComponent<'a>> {
    let mut components = Vec::new();
    if bindings.has_types_for_meshes() {
        components.extend(node.components().filter(|&it| bindings.is_for_meshes(it)));
    }
    let material = primitive.and_then(|at| node.materials().nth(at).flatten());
    for component in material.into_iter().flat_map(|material| material.components()) {
        if !components.iter().any(|own| own.schema().key == component.schema().key) {
            components.push(component);
        }
    }
    components
}

struct FromStandIns<'a>(&'a [Entity]);

impl EntityMapper for FromStandIns<'_> {
    fn get_mapped(&mut self, entity: Entity) -> Entity {
        let number = entity.index_u32() as usize;
        let found = self.0.get(number).filter(|_| stand_in(number) == entity);
        found.copied().unwrap_or(Entity::PLACEHOLDER)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
