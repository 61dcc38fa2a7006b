//! Bevy's `World` as a [`Backend`].

use bevy::ecs::world::CommandQueue;
use bevy::prelude::*;
use gltf_components::glam::Affine3A;
use gltf_components::{AnyComponent, Backend};

use crate::InLevel;
use crate::bind::ComponentBindings;

/// Lets the library spawn and update one root's level in a Bevy world.
pub(crate) struct BevyBackend<'w> {
    pub(crate) world: &'w mut World,
    /// The entity with the [`LevelRoot`](crate::LevelRoot).
    pub(crate) root: Entity,
    /// The entity that stands for the level itself, which is the first that it spawns.
    pub(crate) scene: Option<Entity>,
    /// Inserts and removals of the level's components, for the caller to apply.
    pub(crate) components: CommandQueue,
}

impl<'w> BevyBackend<'w> {
    pub(crate) fn new(world: &'w mut World, root: Entity) -> Self {
        Self { world, root, scene: None, components: CommandQueue::default() }
    }

    /// Inserts a bundle if the entity still exists. An observer can despawn it between two calls.
    fn try_insert(&mut self, entity: Entity, bundle: impl Bundle) {
        if let Ok(mut entity) = self.world.get_entity_mut(entity) {
            entity.insert(bundle);
        }
    }
}

impl Backend for BevyBackend<'_> {
    type Entity = Entity;

    fn spawn(&mut self) -> Entity {
        let bundle = (InLevel(self.root), Transform::default(), Visibility::default());
        let entity = self.world.spawn(bundle).id();
        self.scene.get_or_insert(entity);
        entity
    }

    fn despawn(&mut self, entity: Entity) {
        _ = self.world.try_despawn(entity);
    }

    fn contains(&self, entity: Entity) -> bool {
        self.world.get_entity(entity).is_ok()
    }

    fn set_name(&mut self, entity: Entity, name: &str) {
        self.try_insert(entity, Name::new(name.to_owned()));
    }

    fn set_parent(&mut self, entity: Entity, parent: Entity) {
        self.try_insert(entity, ChildOf(parent));
    }

    fn set_local_transform(&mut self, entity: Entity, transform: Affine3A) {
        self.try_insert(entity, decompose(transform));
    }

    // Bevy computes world transforms from the local ones.
    fn set_world_transform(&mut self, _: Entity, _: Affine3A) {}

    // A node's components that are bound to meshes come with its look.
    fn insert(&mut self, entity: Entity, component: AnyComponent<'_>) {
        let bindings = self.world.resource::<ComponentBindings>();
        if self.scene == Some(entity) || !bindings.is_for_meshes(component) {
            bindings.insert(&mut self.components, entity, component);
        }
    }

    fn remove(&mut self, entity: Entity, component: AnyComponent<'_>) {
        let bindings = self.world.resource::<ComponentBindings>();
        if self.scene == Some(entity) || !bindings.is_for_meshes(component) {
            bindings.remove(&mut self.components, entity, component);
        }
    }
}

/// Splits a matrix into translation, rotation and scale. Unlike `Transform::from_matrix`, it gives
/// a valid rotation to an object whose scale is zero along an axis.
pub(crate) fn decompose(transform: Affine3A) -> Transform {
    // The values go through arrays, because Bevy has another version of glam.
    let [x, y, z, translation] = transform.to_cols_array_2d().map(Vec3::from);
    let handedness = if x.cross(y).dot(z) < 0.0 { -1.0 } else { 1.0 };
    let scale = Vec3::new(handedness * x.length(), y.length(), z.length());

    // An axis of zero length has no direction, so it is made up from the axes that have one.
    let axes = [handedness * x, y, z].map(Vec3::try_normalize);
    let first = axes.iter().position(Option::is_some).unwrap_or(0);
    let [u, v, w] = [0, 1, 2].map(|step| axes[(first + step) % 3]);
    let u = u.unwrap_or(Vec3::X);
    let v = v.or(w.map(|w| w.cross(u))).unwrap_or_else(|| u.any_orthonormal_vector());
    let mut axes = [u, v, u.cross(v)];
    axes.rotate_right(first);
    let rotation = Quat::from_mat3(&Mat3::from_cols(axes[0], axes[1], axes[2])).normalize();
    Transform { translation, rotation, scale }
}

#[cfg(test)]
mod tests {
    use gltf_components::conformance::{self, Inspect};
    use gltf_components::{ExtrasComponent, glam};

    use super::*;
    use crate::Authored;

    #[test]
    fn conformance() {
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TransformPlugin))
            .init_resource::<ComponentBindings>()
            .update();
        conformance::backend(&mut BevyBackend::new(app.world_mut(), Entity::PLACEHOLDER)).unwrap();
    }

    #[test]
    fn flat_and_mirrored_transforms_survive() {
        let rotation = glam::Quat::from_euler(glam::EulerRot::XYZ, 0.3, -1.1, 2.0);
        for combination in 0..27 {
            let scale = [1, 3, 9].map(|digit| [2.0, 0.0, -0.5][combination / digit % 3]);
            let authored =
                Affine3A::from_scale_rotation_translation(scale.into(), rotation, glam::Vec3::X);
            let transform = decompose(authored);
            assert!(transform.rotation.is_normalized(), "{scale:?}");
            assert!(affine(transform.compute_affine()).abs_diff_eq(authored, 1e-5), "{scale:?}");
        }
    }

    fn affine(bevy: bevy::math::Affine3A) -> Affine3A {
        Affine3A::from_cols_array(&bevy.to_cols_array())
    }

    impl Inspect for BevyBackend<'_> {
        fn bind<T: ExtrasComponent>(&mut self) {
            self.world.resource_mut::<ComponentBindings>().bind_wrapped::<T>();
        }

        fn settle(&mut self) {
            self.components.apply(self.world);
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
