//! Runs the `physics` component on [avian](https://docs.rs/avian3d/0.7).
//!
//! With avian's `PhysicsPlugins` in the app, each object that has physics gets avian's components on
//! its own entity. So a collision names the entity that has the object's other components.

mod bodies;
mod frame;
mod hierarchy;
mod joints;
mod kinematic;
mod play;
mod shapes;

use std::any::TypeId;

use avian3d::prelude::*;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gltf_components_physics::{LayerBits, SourceTriangles};
use gltf_components_std::physics::{Surface, body_of};

pub use self::joints::JointBroke;
pub(crate) use self::play::{depth_below, rest_at_transforms, with_tuned_physics};
use crate::hook::{LevelApp, LevelHook, LevelLoad, LevelUpdate};
use crate::levels::Levels;
use crate::reflect::StartingValue;

pub(crate) struct AvianPlugin;

impl Plugin for AvianPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<LayerNames>()
            .add_observer(hierarchy::hold_until_spawned)
            .add_observer(joints::end_with_body)
            .add_plugins(kinematic::plugin)
            .add_systems(
                FixedPostUpdate,
                (
                    joints::tune_springs.before(PhysicsSystems::StepSimulation),
                    joints::break_joints.after(PhysicsSystems::StepSimulation),
                )
                    .run_if(resource_exists::<SubstepCount>),
            )
            .add_level_hook(Self);

        // A joint has no `Default`, since it needs two bodies. Offered, its axis would start at zero.
        let mut types = app.world().resource::<AppTypeRegistry>().write();
        macro_rules! start_as_new {
            ($($joint:ty),*) => {$(
                let new = StartingValue(|| Box::new(<$joint>::new(Entity::PLACEHOLDER, Entity::PLACEHOLDER)));
                types.register::<$joint>();
                types.get_mut(TypeId::of::<$joint>()).into_iter().for_each(|ty| ty.insert(new.clone()));
            )*};
        }
        start_as_new!(DistanceJoint, FixedJoint, PrismaticJoint, RevoluteJoint, SphericalJoint);
    }
}

impl LevelHook for AvianPlugin {
    async fn load(&self, load: &mut LevelLoad<'_, '_>) -> Result<(), String> {
        // The level finds its bodies on first use, which would otherwise be on the main thread.
        _ = load.level().roots().next().map(body_of);
        Ok(())
    }

    fn apply(&self, world: &mut World, update: &mut LevelUpdate<'_>) {
        // avian's plugins add this resource.
        if world.contains_resource::<Gravity>() {
            joints::detach(world, update);
            bodies::attach(world, update);
            joints::attach(world, update);
        }
        hierarchy::release(world, update);
    }
}

/// Gives each collision layer that a level names one of avian's 32 bits.
///
/// ```
/// use avian3d::prelude::*;
/// use bevy::prelude::*;
/// use gltf_components_bevy::avian::LayerNames;
///
/// fn only_cars(mut layers: ResMut<LayerNames>) -> Option<SpatialQueryFilter> {
///     layers.mask("cars").map(SpatialQueryFilter::from_mask)
/// }
/// ```
#[derive(Resource, Debug, Default)]
pub struct LayerNames(LayerBits);

impl LayerNames {
    /// The bit of a layer. A new name takes the next free one, or gets `None` if there is none.
    pub fn mask(&mut self, name: &str) -> Option<LayerMask> {
        self.0.bit(name).ok().map(LayerMask)
    }
}

/// For each triangle of an entity's collider, which of its node's triangles it came from.
#[derive(Component)]
struct TriangleSources(SourceTriangles);

/// Tells what a collider of a level is made of, where a ray hit it or a body touches it.
///
/// ```
/// use avian3d::prelude::*;
/// use bevy::prelude::*;
/// use gltf_components_bevy::avian::Surfaces;
///
/// fn describe_ground(rays: SpatialQuery, surfaces: Surfaces) {
///     if let Some(hit) = rays.cast_ray(Vec3::Y, Dir3::NEG_Y, 2.0, true, &default()) {
///         println!("{:?}", surfaces.at(hit.entity, Vec3::Y - Vec3::Y * hit.distance));
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct Surfaces<'w, 's> {
    levels: Levels<'w, 's>,
    meshes: Query<'w, 's, (&'static Collider, &'static TriangleSources, &'static GlobalTransform)>,
}

impl Surfaces<'_, '_> {
    /// The surface tag of a collider near a point in the world. See [`Surface::of`].
    pub fn at(&self, collider: Entity, point: Vec3) -> Option<&str> {
        use avian3d::parry::query::PointQueryWithLocation;

        let triangle = self.meshes.get(collider).ok().and_then(|(shape, sources, transform)| {
            let (_, rotation, position) = transform.to_scale_rotation_translation();
            let local = rotation.inverse() * (point - position);
            let mesh = shape.shape_scaled().as_trimesh()?;
            let (_, (triangle, _)) = mesh.project_local_point_and_get_location(local, false);
            sources.0.get(triangle as usize).copied()
        });
        Surface::of(self.levels.node(collider)?, triangle).map(Surface::name)
    }
}
