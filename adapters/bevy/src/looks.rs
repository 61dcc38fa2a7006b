//! Giving a level's entities the meshes, materials, lights and cameras that Bevy's loader made.
//!
//! They are copied from Bevy's scenes by reflection, so whatever a renderer or another glTF
//! extension put there comes along, and this crate needs to name none of it.

use std::any::TypeId;
use std::collections::HashMap;

use bevy::asset::LoadContext;
use bevy::ecs::entity::EntityMapper;
use bevy::gltf::extensions::{ErasedGltfExtensionHandler, GltfExtensionHandler};
use bevy::prelude::*;
use bevy::reflect::TypeRegistry;
use gltf_components::Node;
use gltf_components_std::physics::Physics;

use crate::InLevel;
use crate::build::Loaded;
use crate::copy::{Copier, Template};

/// The glTF node that an entity of a Bevy scene stands for. Bevy's own spawner leaves it behind.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
struct NodeIndex(usize);

#[derive(Clone)]
pub(crate) struct MarkNodes;

impl GltfExtensionHandler for MarkNodes {
    fn dyn_clone(&self) -> Box<dyn ErasedGltfExtensionHandler> {
        Box::new(Self)
    }

    fn on_gltf_node(
        &mut self,
        _: &mut LoadContext<'_>,
        node: &gltf::Node,
        entity: &mut EntityWorldMut,
    ) {
        entity.insert(NodeIndex(node.index()));
    }
}

/// An entity of a Bevy scene.
#[derive(Clone, PartialEq)]
struct Original {
    scene: Handle<WorldAsset>,
    entity: Entity,
}

/// What a node's entity was last given.
#[derive(Component)]
struct Look {
    original: Original,
    hides_meshes: bool,
    /// Its primitives and its light: each entity in the scene, and the copy.
    parts: Vec<(Entity, Entity)>,
}

/// A glTF node within one instance of its file: the holder's index, the file, and the node's index.
type Place<'a> = (Option<usize>, &'a str, usize);

/// Brings every entity's look in line with `loaded`.
pub(crate) fn dress(
    world: &mut World,
    root: Entity,
    spawned: &[(Node<'_>, Entity)],
    loaded: &Loaded,
) {
    let registry = world.resource::<AppTypeRegistry>().clone();
    world.try_resource_scope(|world, scenes: Mut<Assets<WorldAsset>>| {
        let originals = originals(loaded, &scenes);
        let placed = |&(node, entity)| Some((place(node, Node::gltf_index(node)?), entity));
        let entities = spawned.iter().filter_map(placed).collect();
        let mut tailor =
            Tailor { world, root, scenes: &scenes, registry: &registry.read(), entities };
        for &(node, entity) in spawned {
            match node.gltf_index().and_then(|index| originals.get(&(node.file(), index))) {
                Some(original) => _ = tailor.dress(node, entity, original),
                None if node.mesh_index().is_some() && loaded.scenes.contains_key(node.file()) => {
                    warn!("{}: Bevy does not draw \"{node}\", which is in no scene", node.file());
                }
                None => {}
            }
        }
    });
}

fn place(beside: Node<'_>, gltf_index: usize) -> Place<'_> {
    (beside.holder().map(Node::index), beside.file(), gltf_index)
}

fn originals<'a>(
    loaded: &'a Loaded,
    scenes: &Assets<WorldAsset>,
) -> HashMap<(&'a str, usize), Original> {
    let mut originals = HashMap::new();
    for (file, handles) in &loaded.scenes {
        for scene in handles {
            for entity in
                scenes.get(scene).into_iter().flat_map(|scene| scene.world.iter_entities())
            {
                if let Some(&NodeIndex(index)) = entity.get() {
                    let original = || Original { scene: scene.clone(), entity: entity.id() };
                    originals.entry((file.as_str(), index)).or_insert_with(original);
                }
            }
        }
    }
    originals
}

struct Tailor<'a> {
    world: &'a mut World,
    root: Entity,
    scenes: &'a Assets<WorldAsset>,
    registry: &'a TypeRegistry,
    entities: HashMap<Place<'a>, Entity>,
}

impl<'a> Tailor<'a> {
    /// Gives up, with `None`, on an entity that is gone.
    fn dress(&mut self, node: Node<'a>, entity: Entity, original: &Original) -> Option<()> {
        let hides_meshes = node.get::<Physics>().is_some_and(Physics::is_collision_only);
        let mut target = self.world.get_entity_mut(entity).ok()?;
        let is_current =
            |look: &Look| look.original == *original && look.hides_meshes == hides_meshes;
        if target.get().is_some_and(is_current) {
            return Some(());
        }
        let old = target.take::<Look>();
        let posed = target.get::<MorphWeights>().map(|posed| posed.weights().to_vec());
        let before = old.as_ref().and_then(|old| self.template(&old.original));
        let now = self.template(original)?;
        let set_by_level = [TypeId::of::<Name>(), TypeId::of::<Transform>()];
        self.copy(node, before, now, entity, &set_by_level);
        // The weights come with a mesh's handle, so every export replaces them.
        let authored = |template: Template<'a>| template.get().map(MorphWeights::weights);
        if let Some(posed) = posed.filter(|_| before.and_then(authored) == authored(now))
            && let Some(mut fresh) = self.world.get_mut::<MorphWeights>(entity)
        {
            fresh.weights_mut().iter_mut().zip(posed).for_each(|(weight, posed)| *weight = posed);
        }

        let old_parts = old.into_iter().flat_map(|old| old.parts);
        let mut old_parts =
            Vec::from_iter(old_parts.map(|(was, copy)| (before.and_then(|b| b.beside(was)), copy)));
        let mut parts = Vec::new();
        for part in now.children().filter(|child| child.get::<NodeIndex>().is_none()) {
            if hides_meshes && part.get::<Mesh3d>().is_some() {
                continue;
            }
            // A part is named after its mesh and material, or after its light.
            let is_same = |was: Template<'_>| was.get::<Name>() == part.get();
            let (was, copy) = match old_parts.iter().position(|(was, _)| was.is_some_and(is_same)) {
                Some(index) => old_parts.remove(index),
                None => (
                    None,
                    self.world
                        .spawn((InLevel(self.root), Visibility::default(), ChildOf(entity)))
                        .id(),
                ),
            };
            self.copy(node, was, part, copy, &[]);
            parts.push((part.id(), copy));
        }
        old_parts.into_iter().for_each(|(_, copy)| _ = self.world.try_despawn(copy));
        let look = Look { original: original.clone(), hides_meshes, parts };
        self.world.get_entity_mut(entity).ok()?.insert(look);
        Some(())
    }

    fn template(&self, original: &Original) -> Option<Template<'a>> {
        Template::new(&self.scenes.get(&original.scene)?.world, original.entity)
    }

    fn copy(
        &mut self,
        node: Node<'a>,
        before: Option<Template<'_>>,
        now: Template<'a>,
        to: Entity,
        except: &[TypeId],
    ) {
        let mapper = &mut SameInstance { node, template: now, entities: &self.entities };
        Copier { world: self.world, registry: self.registry, mapper }.copy(before, now, to, except);
    }
}

/// Points what names an entity of the scene, as a skin names its joints, at this instance's own.
struct SameInstance<'a, 'b> {
    node: Node<'a>,
    template: Template<'a>,
    entities: &'b HashMap<Place<'a>, Entity>,
}

impl EntityMapper for SameInstance<'_, '_> {
    fn get_mapped(&mut self, original: Entity) -> Entity {
        let index = self.template.beside(original).and_then(|template| template.get::<NodeIndex>());
        let entity = index.and_then(|index| self.entities.get(&place(self.node, index.0)));
        entity.copied().unwrap_or(Entity::PLACEHOLDER)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
