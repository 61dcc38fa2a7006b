//! A piece of a node's look, as reflected components that belong to no world.

use std::any::TypeId;
use std::collections::HashMap;

use bevy::asset::{LoadedAsset, UntypedAssetId};
use bevy::camera::ScalingMode;
use bevy::ecs::component::ComponentCloneBehavior;
use bevy::ecs::entity::EntityMapper;
use bevy::gltf::Gltf;
use bevy::prelude::*;
use bevy::reflect::TypeRegistry;

use super::extension::NodeIndex;
use crate::reflect::ReflectedComponent;

/// Either a node's mesh with its materials and skin, or all else: its camera, light and extras.
///
/// An entity in one of its components is a [`stand_in`].
#[derive(Default)]
pub(super) struct Piece {
    /// What goes on the node's own entity.
    pub(super) components: Vec<ReflectedComponent>,
    /// Its primitives or its light.
    pub(super) children: Vec<PieceChild>,
    /// With GPU instances, each child is there once at each of these. Bevy batches them again.
    instances: Option<Vec<Transform>>,
}

impl Piece {
    /// What each child entity shows, and where if it is an instance.
    pub(super) fn placed_children(&self) -> impl Iterator<Item = (&PieceChild, Option<Transform>)> {
        let places = self.instances.iter().flatten().copied().map(Some);
        let places = places.chain(self.instances.is_none().then_some(None));
        places.flat_map(|place| self.children.iter().map(move |child| (child, place)))
    }
}

/// What becomes a child of the node's entity.
pub(super) struct PieceChild {
    /// Bevy names one after its mesh and material, or after its light.
    pub(super) name: Option<Name>,
    pub(super) kind: ChildKind,
    pub(super) components: Vec<ReflectedComponent>,
    /// The place of each of those that holds a material, with that material.
    pub(super) materials: Vec<(usize, UntypedAssetId)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ChildKind {
    /// It has this place in the mesh.
    Primitive(usize),
    Light,
    /// A glTF extension has added it.
    Other,
}

/// A piece that is in a subset.
pub(super) struct NewPiece {
    pub(super) key: u64,
    /// Its node in the subset.
    pub(super) node: usize,
    /// How many of the nodes before that are its joints.
    pub(super) joints: usize,
    pub(super) is_mesh: bool,
    pub(super) instances: Option<Vec<Transform>>,
}

/// What a piece has in place of an entity. Number 0 is the node, and the rest are its joints.
pub(super) fn stand_in(number: usize) -> Entity {
    u32::try_from(number).ok().and_then(Entity::from_raw_u32).unwrap_or(Entity::PLACEHOLDER)
}

const LIGHTS: [TypeId; 3] =
    [TypeId::of::<DirectionalLight>(), TypeId::of::<PointLight>(), TypeId::of::<SpotLight>()];

/// Reads pieces out of the scene that Bevy made from a subset.
pub(super) struct SceneReader<'a> {
    scene: &'a World,
    registry: &'a TypeRegistry,
    nodes: HashMap<usize, EntityRef<'a>>,
}

impl<'a> SceneReader<'a> {
    /// Returns each piece with its key.
    pub(super) fn read_all(
        gltf: &'a LoadedAsset<Gltf>,
        pieces: Vec<NewPiece>,
        registry: &'a TypeRegistry,
    ) -> Vec<(u64, Piece)> {
        let scene = gltf.get_labeled("Scene0").and_then(|scene| scene.get());
        let Some(WorldAsset { world: scene }) = scene else { return Vec::new() };
        let node = |entity: EntityRef<'a>| Some((entity.get::<NodeIndex>()?.0, entity));
        let reader =
            Self { scene, registry, nodes: scene.iter_entities().filter_map(node).collect() };
        pieces.into_iter().map(|piece| (piece.key, reader.read(piece))).collect()
    }

    fn read(&self, NewPiece { node: index, joints, is_mesh, instances, .. }: NewPiece) -> Piece {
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
        set_by_level.extend(is_mesh.then(TypeId::of::<Visibility>));
        let mut components = self.components(node, &set_by_level, &mut mapper);
        for camera in components.iter_mut().filter_map(|own| own.value.downcast_mut::<Camera>()) {
            camera.is_active = false;
        }
        // Bevy's loader takes `xmag` for the width of the view, and glTF means half of it.
        for projection in components.iter_mut().filter_map(|own| own.value.downcast_mut()) {
            if let Projection::Orthographic(lens) = projection
                && let ScalingMode::FixedHorizontal { viewport_width } = &mut lens.scaling_mode
            {
                *viewport_width *= 2.0;
            }
        }
        let (mut children, mut primitives) = (Vec::new(), 0..);
        for child in node.get::<Children>().into_iter().flatten() {
            let child = self.scene.entity(*child);
            let kind = if child.contains::<Mesh3d>() {
                ChildKind::Primitive(primitives.next().unwrap_or_default())
            } else if LIGHTS.iter().any(|&light| child.contains_type_id(light)) {
                ChildKind::Light
            } else {
                ChildKind::Other
            };
            let components = self.components(child, &[], &mut mapper);
            children.push(PieceChild {
                name: child.get().cloned(),
                kind,
                components,
                materials: Vec::new(),
            });
        }
        Piece { components, children, instances }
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
