//! The levels that are in a world, and the way from an entity to its node and its references.

use std::iter::successors;
use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gltf_components::{AssetPath, Node, NodeRef, Spawned};

use crate::source::asset_path;

/// Marks every entity that a level made.
#[derive(Component, Reflect, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(Component)]
pub struct InLevel(pub(crate) Entity);

impl InLevel {
    /// For an entity that a [hook](crate::LevelHook) adds to the level of this root.
    pub fn new(root: Entity) -> Self {
        Self(root)
    }

    /// The entity with the [`LevelRoot`](crate::LevelRoot) or the [`PrefabRoot`](crate::PrefabRoot).
    pub fn root(self) -> Entity {
        self.0
    }
}

/// What a root shows. It is empty until the first load has succeeded.
#[derive(Component, Default)]
pub(crate) struct RootContent(pub(crate) Option<RunningLevel>);

/// On a level's root: its child that has the level's top objects.
///
/// Bevy places every child of a parentless entity again in each frame in which anything below it
/// moves. With this entity between, it visits only what has moved.
#[derive(Component)]
pub(crate) struct TopObjects(pub(crate) Entity);

pub(crate) struct RunningLevel {
    pub(crate) spawned: Spawned<Entity>,
    /// Bevy's path of its file.
    pub(crate) path: bevy::asset::AssetPath<'static>,
    /// For a prefab, the root of the level or prefab that its references lead into.
    pub(crate) host: Option<Entity>,
    /// The types that it uses and that are not bound, sorted.
    pub(crate) unbound: Arc<[String]>,
}

/// The roots that show a level and no prefab, in the order in which their levels came.
#[derive(Resource, Default)]
pub(crate) struct LevelOrder(pub(crate) Vec<Entity>);

/// Finds the level of an entity, and so its node and the entities that its references mean.
///
/// ```
/// use bevy::prelude::*;
/// use gltf_components_bevy::{InLevel, Levels};
///
/// fn list_objects(entities: Query<Entity, Added<InLevel>>, levels: Levels) {
///     for node in entities.iter().filter_map(|entity| levels.node(entity)) {
///         println!("{} came from {}", node.path(), node.file());
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct Levels<'w, 's> {
    members: Query<'w, 's, &'static InLevel>,
    roots: Query<'w, 's, &'static RootContent>,
    order: Res<'w, LevelOrder>,
    server: Res<'w, AssetServer>,
}

impl Levels<'_, '_> {
    /// The level or prefab of which the entity is the root, or else the one that made the entity.
    pub fn of(&self, entity: Entity) -> Option<&Spawned<Entity>> {
        self.around(entity).next().map(|level| &level.spawned)
    }

    /// The node that an entity came from.
    pub fn node(&self, entity: Entity) -> Option<Node<'_>> {
        self.node_of(entity)
    }

    /// The entity that a reference in one of `entity`'s components means.
    ///
    /// It may be in the level that a prefab was spawned into. A reference into another level gives
    /// `None` for as long as that level is not in the world.
    pub fn resolve(&self, entity: Entity, reference: &NodeRef) -> Option<Entity> {
        self.follow(entity, reference)
    }

    /// Loads the asset that a path in one of `entity`'s components means, from its level's source.
    pub fn load<A: Asset>(&self, entity: Entity, path: &AssetPath) -> Handle<A> {
        self.server.load(self.asset_path(entity, path.as_str()))
    }

    /// The types that [that level](Self::of) uses and that are not [bound](crate::BindComponents).
    pub fn unbound(&self, entity: Entity) -> Vec<&str> {
        let names = self.around(entity).take(1).flat_map(|level| &*level.unbound);
        names.map(String::as_str).collect()
    }
}

/// The lookups that a system makes through [`Levels`], and a command through the `World`.
pub(crate) trait FindLevels {
    fn below(&self, root: Entity) -> Option<&RunningLevel>;
    fn root_of(&self, member: Entity) -> Option<Entity>;
    fn order(&self) -> &[Entity];

    fn node_of(&self, member: Entity) -> Option<Node<'_>> {
        self.below(self.root_of(member)?)?.spawned.node(member)
    }

    /// The levels whose components an entity can have: the one below it, and the one that made it.
    fn around(&self, entity: Entity) -> impl Iterator<Item = &RunningLevel> {
        [Some(entity), self.root_of(entity)].into_iter().filter_map(|root| self.below(root?))
    }

    fn follow(&self, entity: Entity, reference: &NodeRef) -> Option<Entity> {
        /// The game can move two prefabs below each other, and their hosts then form a loop.
        const MOST_HOSTS: usize = 256;
        fn tag(level: &RunningLevel) -> (&gltf_components::Level, &Spawned<Entity>) {
            (level.spawned.level(), &level.spawned)
        }
        self.around(entity).find_map(|own| {
            let outwards = successors(Some(own), |level| self.below(level.host?)).take(MOST_HOSTS);
            let levels = self.order().iter().filter_map(|&root| self.below(root));
            let (node, spawned) = reference.resolve_among(outwards.map(tag), levels.map(tag))?;
            spawned.entity(node.key())
        })
    }

    /// Bevy's path for a file under the asset root that an entity's level is in.
    fn asset_path(&self, entity: Entity, file: &str) -> bevy::asset::AssetPath<'static> {
        asset_path(self.around(entity).next().map_or(&default(), |level| &level.path), file)
    }
}

impl FindLevels for Levels<'_, '_> {
    fn below(&self, root: Entity) -> Option<&RunningLevel> {
        self.roots.get(root).ok()?.0.as_ref()
    }

    fn root_of(&self, member: Entity) -> Option<Entity> {
        self.members.get(member).ok().map(|member| member.0)
    }

    fn order(&self) -> &[Entity] {
        &self.order.0
    }
}

impl FindLevels for World {
    fn below(&self, root: Entity) -> Option<&RunningLevel> {
        self.get::<RootContent>(root)?.0.as_ref()
    }

    fn root_of(&self, member: Entity) -> Option<Entity> {
        self.get::<InLevel>(member).map(|member| member.0)
    }

    fn order(&self) -> &[Entity] {
        &self.resource::<LevelOrder>().0
    }
}
