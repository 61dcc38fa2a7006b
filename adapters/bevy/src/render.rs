//! Gives a level's entities the meshes, materials, lights and cameras that Bevy's loader made.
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
use crate::load::LoadedLevel;
use crate::reflect::{ComponentCopier, SceneEntity};

/// The glTF node that an entity of a Bevy scene stands for. Bevy's own spawner does not copy it.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
struct NodeIndex(usize);

/// Makes Bevy's glTF loader put a [`NodeIndex`] on the entity of each node.
#[derive(Clone)]
pub(crate) struct NodeIndexHandler;

impl GltfExtensionHandler for NodeIndexHandler {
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

/// Names a [`SceneEntity`], and keeps its scene loaded so that the next export can be compared with
/// it.
#[derive(Clone, PartialEq)]
struct SceneEntityId {
    scene: Handle<WorldAsset>,
    entity: Entity,
}

/// Records what was last copied to a node's entity.
#[derive(Component)]
struct AttachedComponents {
    source_id: SceneEntityId,
    hides_meshes: bool,
    /// The node's primitives and its light. Each pair is the entity in the scene, and its copy.
    parts: Vec<(Entity, Entity)>,
}

/// A glTF node within one instance of its file: the holder's index, the file, and the node's index.
type NodeInInstance<'a> = (Option<usize>, &'a str, usize);

/// Gives each spawned node the meshes, materials, light and camera that it has in `loaded`.
pub(crate) fn attach_render_components(
    world: &mut World,
    root: Entity,
    spawned: &[(Node<'_>, Entity)],
    loaded: &LoadedLevel,
) {
    let registry = world.resource::<AppTypeRegistry>().clone();
    world.try_resource_scope(|world, scenes: Mut<Assets<WorldAsset>>| {
        let scene_entities = scene_entities(loaded, &scenes);
        let keyed =
            |&(node, entity)| Some((node_in_instance(node, Node::gltf_index(node)?), entity));
        let entities = spawned.iter().filter_map(keyed).collect();
        let mut copier =
            NodeCopier { world, root, scenes: &scenes, registry: &registry.read(), entities };
        for &(node, entity) in spawned {
            match node.gltf_index().and_then(|index| scene_entities.get(&(node.file(), index))) {
                Some(source_id) => _ = copier.attach(node, entity, source_id),
                None if node.mesh_index().is_some() && loaded.scenes.contains_key(node.file()) => {
                    warn!("{}: Bevy does not draw \"{node}\", which is in no scene", node.file());
                }
                None => {}
            }
        }
    });
}

/// Names the glTF node `gltf_index` in the same instance of the same file as `member`.
fn node_in_instance(member: Node<'_>, gltf_index: usize) -> NodeInInstance<'_> {
    (member.holder().map(Node::index), member.file(), gltf_index)
}

/// Finds the entity that Bevy's loader made for each glTF node, by file and node index.
fn scene_entities<'a>(
    loaded: &'a LoadedLevel,
    scenes: &Assets<WorldAsset>,
) -> HashMap<(&'a str, usize), SceneEntityId> {
    let mut scene_entities = HashMap::new();
    for (file, handles) in &loaded.scenes {
        for scene in handles {
            for entity in
                scenes.get(scene).into_iter().flat_map(|scene| scene.world.iter_entities())
            {
                if let Some(&NodeIndex(index)) = entity.get() {
                    let source_id = || SceneEntityId { scene: scene.clone(), entity: entity.id() };
                    scene_entities.entry((file.as_str(), index)).or_insert_with(source_id);
                }
            }
        }
    }
    scene_entities
}

/// Copies nodes from Bevy's scenes onto the entities of one level.
struct NodeCopier<'a> {
    world: &'a mut World,
    root: Entity,
    scenes: &'a Assets<WorldAsset>,
    registry: &'a TypeRegistry,
    entities: HashMap<NodeInInstance<'a>, Entity>,
}

impl<'a> NodeCopier<'a> {
    /// Brings one entity and its parts up to date. Returns `None` if the entity or its scene is
    /// gone.
    fn attach(&mut self, node: Node<'a>, entity: Entity, source_id: &SceneEntityId) -> Option<()> {
        let hides_meshes = node.get::<Physics>().is_some_and(Physics::is_collision_only);
        let mut target = self.world.get_entity_mut(entity).ok()?;
        let is_current = |attached: &AttachedComponents| {
            attached.source_id == *source_id && attached.hides_meshes == hides_meshes
        };
        if target.get().is_some_and(is_current) {
            return Some(());
        }
        let old = target.take::<AttachedComponents>();
        let game_weights = target.get::<MorphWeights>().map(|morph| morph.weights().to_vec());
        let previous = old.as_ref().and_then(|old| self.scene_entity(&old.source_id));
        let source = self.scene_entity(source_id)?;
        let set_by_level = [TypeId::of::<Name>(), TypeId::of::<Transform>()];
        self.copy(node, previous, source, entity, &set_by_level);
        // `MorphWeights` holds a mesh's handle, so every export replaces it. The weights that the
        // game set are put back, unless the artist changed them.
        let authored =
            |scene_entity: SceneEntity<'a>| scene_entity.get().map(MorphWeights::weights);
        if let Some(game_weights) =
            game_weights.filter(|_| previous.and_then(authored) == authored(source))
            && let Some(mut fresh) = self.world.get_mut::<MorphWeights>(entity)
        {
            fresh
                .weights_mut()
                .iter_mut()
                .zip(game_weights)
                .for_each(|(weight, kept)| *weight = kept);
        }

        let old_parts = old
            .into_iter()
            .flat_map(|old| old.parts)
            .map(|(id, copy)| (previous.and_then(|previous| previous.other_entity(id)), copy));
        let parts = self.copy_parts(node, entity, source, hides_meshes, old_parts.collect());
        let attached = AttachedComponents { source_id: source_id.clone(), hides_meshes, parts };
        self.world.get_entity_mut(entity).ok()?.insert(attached);
        Some(())
    }

    /// Gives `entity` a child for each primitive and light of `source`. A part that the last export
    /// had too keeps its entity, and the other old parts are despawned.
    fn copy_parts(
        &mut self,
        node: Node<'a>,
        entity: Entity,
        source: SceneEntity<'a>,
        hides_meshes: bool,
        mut old_parts: Vec<(Option<SceneEntity<'a>>, Entity)>,
    ) -> Vec<(Entity, Entity)> {
        let mut parts = Vec::new();
        for part in source.children().filter(|child| child.get::<NodeIndex>().is_none()) {
            if hides_meshes && part.get::<Mesh3d>().is_some() {
                continue;
            }
            // A part is named after its mesh and material, or after its light.
            let is_same = |old: SceneEntity<'_>| old.get::<Name>() == part.get();
            let (previous, copy) =
                match old_parts.iter().position(|(old, _)| old.is_some_and(is_same)) {
                    Some(index) => old_parts.remove(index),
                    None => {
                        let bundle = (InLevel(self.root), Visibility::default(), ChildOf(entity));
                        (None, self.world.spawn(bundle).id())
                    }
                };
            self.copy(node, previous, part, copy, &[]);
            parts.push((part.id(), copy));
        }
        old_parts.into_iter().for_each(|(_, copy)| _ = self.world.try_despawn(copy));
        parts
    }

    fn scene_entity(&self, source_id: &SceneEntityId) -> Option<SceneEntity<'a>> {
        SceneEntity::new(&self.scenes.get(&source_id.scene)?.world, source_id.entity)
    }

    fn copy(
        &mut self,
        node: Node<'a>,
        previous: Option<SceneEntity<'_>>,
        source: SceneEntity<'a>,
        target: Entity,
        except: &[TypeId],
    ) {
        let mapper = &mut InstanceMapper { node, scene_entity: source, entities: &self.entities };
        ComponentCopier { world: self.world, registry: self.registry, mapper }
            .copy(previous, source, target, except);
    }
}

/// Maps entities of a scene to those of one spawned instance, such as the joints that a skin names.
struct InstanceMapper<'a, 'b> {
    node: Node<'a>,
    scene_entity: SceneEntity<'a>,
    entities: &'b HashMap<NodeInInstance<'a>, Entity>,
}

impl EntityMapper for InstanceMapper<'_, '_> {
    fn get_mapped(&mut self, source_id: Entity) -> Entity {
        let index = self
            .scene_entity
            .other_entity(source_id)
            .and_then(|scene_entity| scene_entity.get::<NodeIndex>());
        let entity =
            index.and_then(|index| self.entities.get(&node_in_instance(self.node, index.0)));
        entity.copied().unwrap_or(Entity::PLACEHOLDER)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
