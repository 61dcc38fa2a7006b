//! Reads the objects that Blender wants to keep.

use bevy::prelude::*;
use gltf_components::play::ObjectState;
use gltf_components::{Loader, Node, Spawned};

use super::level::{BlenderPlay, played_level};
use crate::bind::ComponentBindings;
use crate::levels::FindLevels;
use crate::transform::world_matrix;

#[derive(Resource)]
pub(super) struct LevelLoader(pub(super) Loader);

pub(super) fn answer(world: &mut World) {
    let Some(root) = played_level(world).map(|level| level.spawned.root()) else { return };
    world.try_resource_scope(|world, mut play: Mut<'_, BlenderPlay>| {
        let (spawned, loader) = (&world.below(root)?.spawned, world.get_resource::<LevelLoader>()?);
        play.0.answer(&loader.0, spawned.level(), |node| state(world, spawned, node));
        Some(())
    });
}

fn state(world: &World, spawned: &Spawned<Entity>, node: Node<'_>) -> Option<ObjectState> {
    let entity = world.get_entity(spawned.entity(node.key())?).ok()?;
    let to_level = world_matrix(world, spawned.root()).inverse();
    let mut state = ObjectState::at(to_level * world_matrix(world, entity.id()));

    // A component that is `on_meshes` is on the children that draw the object.
    let children = entity.get::<Children>().into_iter().flatten().copied();
    let parts = children.filter(|&child| spawned.node(child).is_none());
    let owners = [entity].into_iter().chain(parts.filter_map(|part| world.get_entity(part).ok()));
    let bindings = world.resource::<ComponentBindings>();
    for component in node.components() {
        let Some(ty) = bindings.type_of(component) else { continue };
        if let Some(owner) = owners.clone().find(|owner| owner.contains_type_id(ty.stored)) {
            state = bindings.read(state, world, owner, component);
        }
    }
    #[cfg(feature = "avian")]
    let state = crate::avian::with_tuned_physics(state, entity, node, bindings);
    Some(state)
}
