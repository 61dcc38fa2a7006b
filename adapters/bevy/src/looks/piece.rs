//! A piece of a node's look, as reflected components that belong to no world.

use std::any::TypeId;
use std::collections::HashMap;

use bevy::ecs::component::ComponentCloneBehavior;
use bevy::ecs::entity::EntityMapper;
use bevy::prelude::*;
use bevy::reflect::TypeRegistry;

use super::handler::NodeIndex;
use crate::reflect::ReflectedComponent;

/// Either a node's mesh with its materials and skin, or all else: its camera, light and extras.
///
/// An entity in one of its components is a [`stand_in`].
#[derive(Default)]
pub(super) struct Piece {
    /// What goes on the node's own entity.
    pub(super) components: Vec<ReflectedComponent>,
    /// Its primitives or its light, each of which becomes a child.
    pub(super) parts: Vec<Part>,
    /// The key of each primitive's material.
    pub(super) materials: Vec<u64>,
}

pub(super) struct Part {
    /// Bevy names a part after its mesh and material, or after its light.
    pub(super) name: Option<Name>,
    pub(super) is_primitive: bool,
    pub(super) components: Vec<ReflectedComponent>,
}

/// What a piece has in place of an entity. Number 0 is the node, and the rest are its joints.
pub(super) fn stand_in(number: usize) -> Entity {
    u32::try_from(number).ok().and_then(Entity::from_raw_u32).unwrap_or(Entity::PLACEHOLDER)
}

/// Reads pieces out of the scene that Bevy made from an excerpt.
pub(super) struct SceneReader<'a> {
    scene: &'a World,
    registry: &'a TypeRegistry,
    nodes: HashMap<usize, EntityRef<'a>>,
}

impl<'a> SceneReader<'a> {
    pub(super) fn new(scene: &'a World, registry: &'a TypeRegistry) -> Self {
        let node = |entity: EntityRef<'a>| Some((entity.get::<NodeIndex>()?.0, entity));
        Self { scene, registry, nodes: scene.iter_entities().filter_map(node).collect() }
    }

    /// Reads the piece of a node, whose `joints` joints are the nodes before it.
    pub(super) fn read(&self, index: usize, joints: usize, materials: Option<Vec<u64>>) -> Piece {
        let Some(&node) = self.nodes.get(&index) else { return Piece::default() };
        let mut mapper = ToStandIns { scene: self.scene, index, joints };
        let mut set_by_level = vec![
            TypeId::of::<Name>(),
            TypeId::of::<Transform>(),
            TypeId::of::<GlobalTransform>(),
            TypeId::of::<TransformTreeChanged>(),
            TypeId::of::<InheritedVisibility>(),
            TypeId::of::<ViewVisibility>(),
        ];
        // A node can lose its mesh, and must not lose this with it.
        set_by_level.extend(materials.is_some().then(TypeId::of::<Visibility>));
        let mut components = self.components(node, &set_by_level, &mut mapper);
        for camera in components.iter_mut().filter_map(|it| it.value.downcast_mut::<Camera>()) {
            camera.is_active = false;
        }
        let children = node.get::<Children>().into_iter().flatten();
        let parts =
            children.filter_map(|&child| self.scene.get_entity(child).ok()).map(|part| Part {
                name: part.get().cloned(),
                is_primitive: part.contains::<Mesh3d>(),
                components: self.components(part, &[], &mut mapper),
            });
        Piece { components, parts: parts.collect(), materials: materials.unwrap_or_default() }
    }

    /// Clones the components that Bevy's own spawner would copy, except the hierarchy.
    fn components(
        &self,
        entity: EntityRef<'_>,
        except: &[TypeId],
        mapper: &mut ToStandIns<'_>,
    ) -> Vec<ReflectedComponent> {
        let hierarchy = [TypeId::of::<ChildOf>(), TypeId::of::<Children>()];
        let ids = entity.archetype().iter_components();
        ids.filter_map(|id| self.scene.components().get_info(id))
            .filter(|info| !matches!(info.clone_behavior(), ComponentCloneBehavior::Ignore))
            .filter_map(|info| Some((info.type_id()?, info)))
            .filter(|(id, _)| !hierarchy.contains(id) && !except.contains(id))
            .filter_map(|(id, info)| {
                let component = ReflectedComponent::of(entity, id, self.registry);
                if component.is_none() {
                    let name = info.name();
                    warn_once!(
                        "cannot copy {name} into a level: is Bevy's `reflect_auto_register` on?"
                    );
                }
                component?.mapped(mapper, self.registry)
            })
            .collect()
    }
}

struct ToStandIns<'a> {
    scene: &'a World,
    index: usize,
    joints: usize,
}

impl EntityMapper for ToStandIns<'_> {
    fn get_mapped(&mut self, entity: Entity) -> Entity {
        let first_joint = self.index - self.joints;
        match self.scene.get(entity) {
            Some(&NodeIndex(node)) if node == self.index => stand_in(0),
            Some(&NodeIndex(node)) if (first_joint..self.index).contains(&node) => {
                stand_in(1 + node - first_joint)
            }
            _ => Entity::PLACEHOLDER,
        }
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
