//! Bevy's `World` as a [`Backend`].

use bevy::prelude::*;
use gltf_components::glam::Affine3A;
use gltf_components::{AnyComponent, Backend};

use crate::bind::{ComponentBindings, ComponentQueue};
use crate::levels::{InLevel, TopObjects};
use crate::transform::to_transform;

/// Lets the library spawn and update one root's level in a Bevy world.
///
/// The root stands for the level itself, but it is the game's: its name, its place and its end are
/// left to the game.
pub(super) struct BevyBackend<'w> {
    world: &'w mut World,
    root: Entity,
    /// The first entity that a level spawns is its root, which is there already.
    pub(super) is_root_next: bool,
    /// A prefab's few objects are the root's own children, as those of a placed one are.
    pub(super) is_level: bool,
    /// Inserts and removals of the level's components, for the caller to apply.
    pub(super) components: ComponentQueue,
    /// The transforms that have been replaced, if the caller wants them.
    pub(super) replaced: Option<Vec<(Entity, Transform)>>,
}

impl<'w> BevyBackend<'w> {
    pub(super) fn new(world: &'w mut World, root: Entity) -> Self {
        Self {
            world,
            root,
            is_root_next: false,
            is_level: false,
            components: default(),
            replaced: None,
        }
    }

    fn top_objects(&mut self) -> Entity {
        let known = self.world.get::<TopObjects>(self.root).map(|top| top.0);
        known.filter(|&top| self.contains(top)).unwrap_or_else(|| {
            let top = self.spawn();
            self.try_insert(top, ChildOf(self.root));
            if let Ok(mut root) = self.world.get_entity_mut(self.root) {
                root.insert(TopObjects(top));
            }
            top
        })
    }

    /// Inserts a bundle if the entity still exists. An observer can despawn it between two calls.
    fn try_insert(&mut self, entity: Entity, bundle: impl Bundle) {
        if entity != self.root
            && let Ok(mut entity) = self.world.get_entity_mut(entity)
        {
            entity.insert(bundle);
        }
    }
}

impl Backend for BevyBackend<'_> {
    type Entity = Entity;

    fn spawn(&mut self) -> Entity {
        if std::mem::take(&mut self.is_root_next) {
            return self.root;
        }
        self.world.spawn((InLevel(self.root), Transform::default(), Visibility::default())).id()
    }

    fn despawn(&mut self, entity: Entity) {
        if entity != self.root {
            _ = self.world.try_despawn(entity);
        }
    }

    fn contains(&self, entity: Entity) -> bool {
        self.world.get_entity(entity).is_ok()
    }

    fn set_name(&mut self, entity: Entity, name: &str) {
        self.try_insert(entity, Name::new(name.to_owned()));
    }

    fn set_parent(&mut self, entity: Entity, parent: Entity) {
        let parent = if self.is_level && parent == self.root { self.top_objects() } else { parent };
        self.try_insert(entity, ChildOf(parent));
    }

    fn set_local_transform(&mut self, entity: Entity, transform: Affine3A) {
        if let Some(replaced) = &mut self.replaced {
            replaced.extend(self.world.get(entity).map(|&old| (entity, old)));
        }
        self.try_insert(entity, to_transform(transform));
    }

    // Bevy computes world transforms from the local ones.
    fn set_world_transform(&mut self, _: Entity, _: Affine3A) {}

    fn insert(&mut self, entity: Entity, component: AnyComponent<'_>) {
        self.world.resource::<ComponentBindings>().insert(&mut self.components, entity, component);
    }

    fn remove(&mut self, entity: Entity, component: AnyComponent<'_>) {
        self.world.resource::<ComponentBindings>().remove(&mut self.components, entity, component);
    }
}

#[cfg(test)]
mod tests {
    use gltf_components::ExtrasComponent;
    use gltf_components::conformance::{self, Inspect};

    use super::*;
    use crate::bind::Authored;

    #[test]
    fn conformance() {
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TransformPlugin))
            .init_resource::<ComponentBindings>()
            .update();
        conformance::backend(&mut BevyBackend::new(app.world_mut(), Entity::PLACEHOLDER)).unwrap();
    }

    fn affine(bevy: bevy::math::Affine3A) -> Affine3A {
        Affine3A::from_cols_array(&bevy.to_cols_array())
    }

    impl Inspect for BevyBackend<'_> {
        fn bind<T: ExtrasComponent>(&mut self) {
            let mut bindings = self.world.resource_mut::<ComponentBindings>();
            bindings.bind::<T, Authored<T>>(T::schema().type_name);
        }

        fn settle(&mut self) {
            self.components.apply(self.world, &default());
            self.world.run_schedule(PostUpdate);
        }

        fn entity_count(&mut self) -> usize {
            self.world.query::<&Transform>().iter(self.world).len()
        }

        fn name(&self, entity: Entity) -> Option<String> {
            self.world.get::<Name>(entity).map(|name| name.as_str().into())
        }

        fn parent(&self, entity: Entity) -> Option<Entity> {
            self.world.get(entity).map(ChildOf::parent)
        }

        fn local_transform(&self, entity: Entity) -> Option<Affine3A> {
            self.world.get(entity).map(Transform::compute_affine).map(affine)
        }

        fn world_transform(&self, entity: Entity) -> Option<Affine3A> {
            self.world.get(entity).map(GlobalTransform::affine).map(affine)
        }

        fn component<T: ExtrasComponent>(&self, entity: Entity) -> Option<T> {
            self.world.get::<Authored<T>>(entity).map(|component| component.0.clone())
        }
    }
}
