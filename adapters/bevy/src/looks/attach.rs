//! Puts the looks of a level on its entities. After a reload, it touches only those that differ.

use std::any::TypeId;
use std::collections::{HashMap, HashSet, VecDeque};

use bevy::ecs::entity::EntityMapper;
use bevy::prelude::*;
use bevy::reflect::TypeRegistry;
use gltf_components::{AnyComponent, Changes, Node};

use super::look::{Look, Looks};
use super::piece::{ChildKind, Piece, PieceChild, stand_in};
use super::placement::ChildComponents;
use crate::hook::LevelUpdate;
use crate::levels::InLevel;
use crate::reflect::ReflectedComponent;

/// The entities for the children of a node's two pieces, in their order.
#[derive(Component, Default)]
struct LookChildren {
    own: Vec<Entity>,
    mesh: Vec<Entity>,
    light: Option<Entity>,
}

/// The child of an object's entity that has its light.
pub fn light_of(world: &World, object: Entity) -> Option<Entity> {
    world.get::<LookChildren>(object)?.light
}

/// The nodes of the level that have a camera.
pub fn camera_nodes<'a>(update: &LevelUpdate<'a>) -> impl Iterator<Item = Node<'a>> + use<'a> {
    let (level, looks) = (update.level(), update.get::<Looks>());
    looks.into_iter().flat_map(|looks| &looks.cameras).filter_map(|&at| level.node_at(at))
}

/// Whether a node draws another mesh, or has other materials, than before the update.
pub fn has_new_mesh(update: &LevelUpdate<'_>, node: Node<'_>) -> bool {
    let old = update.get_old::<Looks>().zip(update.before(node));
    let new = update.get::<Looks>().and_then(|looks| looks.of(node).mesh.as_ref());
    new != old.and_then(|(looks, before)| looks.of(before).mesh.as_ref())
}

/// Gives each node its meshes, materials, light and camera, and their share of its components.
pub(super) fn attach(world: &mut World, update: &mut LevelUpdate<'_>, on_meshes: &HashSet<TypeId>) {
    let (Some(looks), old_looks) = (update.get::<Looks>(), update.get_old::<Looks>()) else {
        return;
    };
    let changes = update.changes();
    let level = update.level();
    let mut is_stale = vec![changes.is_none_or(Changes::materials_changed); level.nodes().len()];
    // A component can move between an object and its light's data without changing.
    looks.lights.iter().for_each(|&at| is_stale[at] = true);
    if let Some(changes) = changes.filter(|_| !on_meshes.is_empty()) {
        changes.components().for_each(|(node, _)| is_stale[node.index()] = true);
    }

    let registry = world.resource::<AppTypeRegistry>().clone();
    let mut attacher = Attacher { world, update, registry: &registry.read(), on_meshes };
    let earlier = changes.zip(old_looks);
    for (node, is_stale) in level.nodes().zip(is_stale) {
        let old = earlier.and_then(|(changes, looks)| {
            changes.before(node).map(|before| (before, looks.of(before)))
        });
        let new = looks.of(node);
        if is_stale || old.is_none_or(|(_, old)| old != new) {
            attacher.attach(old, (node, new));
        }
        // Only a change is applied, so what the game has hidden or shown stays so.
        if old.is_none_or(|(before, _)| before.is_visible()) != node.is_visible()
            && let Ok(mut entity) = attacher.world.get_entity_mut(attacher.update.entity(node))
        {
            entity.insert(if node.is_visible() {
                Visibility::Inherited
            } else {
                Visibility::Hidden
            });
        }
    }
}

type NodeAndLook<'a> = (Node<'a>, &'a Look);

struct Attacher<'a, 'u> {
    world: &'a mut World,
    update: &'a mut LevelUpdate<'u>,
    registry: &'a TypeRegistry,
    on_meshes: &'a HashSet<TypeId>,
}

/// The entities that the stand-ins of a node's old and new pieces mean.
type StandIns<'a> = [&'a [Entity]; 2];

/// A child of a new piece, with its entity, and with what that entity showed before.
type MatchedChild<'a> = (&'a PieceChild, Entity, Option<&'a PieceChild>);

impl Attacher<'_, '_> {
    /// Brings one entity and its children up to date. Returns `None` if the entity is gone.
    fn attach(&mut self, old: Option<NodeAndLook<'_>>, new: NodeAndLook<'_>) -> Option<()> {
        let entity = self.update.entity(new.0);
        let mut existing = self.world.get_entity_mut(entity).ok()?;
        let children = existing.get_mut::<LookChildren>().map(|mut had| std::mem::take(&mut *had));
        let children = children.unwrap_or_default();

        let (nothing, empty) = (Look::default(), Piece::default());
        let looks = [old.map_or(&nothing, |(_, look)| look), new.1];
        let entities = looks.map(|look| {
            let joints = look.joints.iter().map(|&joint| self.update.level().node(joint?));
            let joints =
                joints.map(|joint| joint.map_or(Entity::PLACEHOLDER, |at| self.update.entity(at)));
            Vec::from_iter([entity].into_iter().chain(joints))
        });
        let stand_ins = entities.each_ref().map(Vec::as_slice);
        let [own, mesh] = [looks.map(|look| &look.own), looks.map(|look| &look.mesh)]
            .map(|pieces| pieces.map(|piece| piece.as_ref().map_or(&empty, |piece| piece)));
        let own = self.replace_piece(entity, own, stand_ins, &children.own);
        let mesh = self.replace_piece(entity, mesh, stand_ins, &children.mesh);

        let place =
            |(node, look)| ChildComponents::new(node, look, self.world.resource(), self.on_meshes);
        let placements = [old.map(place).unwrap_or_default(), place(new)];
        self.move_components(new.0, &placements);
        for &child in own.iter().chain(&mesh) {
            self.update_child(child, &placements, stand_ins);
        }

        let light =
            own.iter().find(|(child, ..)| child.kind == ChildKind::Light).map(|found| found.1);
        let [own, mesh] = [own, mesh].map(|all| Vec::from_iter(all.iter().map(|child| child.1)));
        if !(own.is_empty() && mesh.is_empty()) {
            self.world.get_entity_mut(entity).ok()?.insert(LookChildren { own, mesh, light });
        }
        Some(())
    }

    /// Changes an entity from one piece to another. A child that both have keeps its entity.
    fn replace_piece<'p>(
        &mut self,
        entity: Entity,
        [old, new]: [&'p Piece; 2],
        stand_ins: StandIns<'_>,
        old_children: &[Entity],
    ) -> Vec<MatchedChild<'p>> {
        let had = old.placed_children().zip(old_children.iter().copied());
        if std::ptr::eq(old, new) && stand_ins[0] == stand_ins[1] {
            return had.map(|((child, _), entity)| (child, entity, Some(child))).collect();
        }
        self.replace_components(entity, [&old.components, &new.components], stand_ins);
        let mut unmatched = HashMap::<_, VecDeque<_>>::new();
        for (placed, entity) in had {
            unmatched.entry(placed.0.name.as_ref()).or_default().push_back((placed, entity));
        }
        let mut matched = Vec::new();
        for (child, place) in new.placed_children() {
            let found = unmatched.get_mut(&child.name.as_ref()).and_then(VecDeque::pop_front);
            let (placed, kept) = found.unzip();
            let (before, old_place) = placed.unzip();
            let bundle = (InLevel::new(self.update.root()), Visibility::default(), ChildOf(entity));
            let child_entity = kept.unwrap_or_else(|| self.world.spawn(bundle).id());
            let had = before.map_or(&[][..], |before| &before.components);
            self.replace_components(child_entity, [had, &child.components], stand_ins);
            if place != old_place.flatten()
                && let Ok(mut moved) = self.world.get_entity_mut(child_entity)
            {
                moved.insert(place.unwrap_or_default());
            }
            matched.push((child, child_entity, before));
        }
        unmatched.into_values().flatten().for_each(|(_, child)| _ = self.world.try_despawn(child));
        matched
    }

    /// Applies what differs between two lists of components, so the game's changes to the rest stay.
    fn replace_components(
        &mut self,
        entity: Entity,
        [old, new]: [&[ReflectedComponent]; 2],
        [old_entities, new_entities]: StandIns<'_>,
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
            match before.and_then(|old| old.mapped(&mut FromStandIns(old_entities), self.registry))
            {
                // A component that the game has removed stays away.
                Some(before) => _ = mapped.merge(&before, self.world, entity, self.registry),
                None => mapped.insert(self.world, entity, self.registry),
            }
        }
    }

    /// Keeps the components that go to a child off the node's own entity.
    fn move_components(&mut self, node: Node<'_>, [old, new]: &[ChildComponents<'_>; 2]) {
        let entity = self.update.entity(node);
        for moved in old.moved().chain(new.moved()) {
            self.update.withhold(self.world, node, moved);
            if let Some(had) = old.kept(&moved.schema().key) {
                self.update.remove(self.world, entity, had);
            } else if let Some(has) = new.kept(&moved.schema().key) {
                self.update.insert(self.world, entity, has);
            }
        }
    }

    /// Gives a child the level's components that belong on it.
    ///
    /// A game swaps a material in an observer of such a component, and reads the original there. So
    /// when either of the two is edited, the original returns, and the observer runs again.
    fn update_child(
        &mut self,
        (child, entity, before): MatchedChild<'_>,
        [old, new]: &[ChildComponents<'_>; 2],
        [_, entities]: StandIns<'_>,
    ) {
        let had = before.map(|before| old.of_child(before.kind)).unwrap_or_default();
        let has = new.of_child(child.kind);
        let is_same_type =
            |a: &AnyComponent<'_>, b: &AnyComponent<'_>| a.schema().key == b.schema().key;
        let is_kept = |old: &AnyComponent<'_>, new: &AnyComponent<'_>| {
            is_same_type(old, new) && old.fingerprint() == new.fingerprint()
        };
        let is_repainted = before.is_some_and(|before| {
            !child.materials.iter().all(|new| before.materials.iter().any(|old| old.1 == new.1))
        });

        let mut is_edited = is_repainted;
        for &gone in had.iter().filter(|old| !has.iter().any(|new| is_same_type(old, new))) {
            self.update.remove(self.world, entity, gone);
            is_edited = true;
        }
        for &new in
            has.iter().filter(|new| is_repainted || !had.iter().any(|old| is_kept(old, new)))
        {
            self.update.insert(self.world, entity, new);
            is_edited = true;
        }
        for &(place, _) in child.materials.iter().filter(|_| is_edited) {
            let material = &child.components[place];
            if !material.is_on(self.world, entity)
                && let Some(mapped) = material.mapped(&mut FromStandIns(entities), self.registry)
            {
                mapped.insert(self.world, entity, self.registry);
            }
        }
    }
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
