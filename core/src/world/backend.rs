//! What a world must do for a level to be spawned into it.

use std::any::TypeId;
use std::fmt::Debug;
use std::hash::Hash;

use glam::Affine3A;

use crate::hash::HashMap;
use crate::level::{AnyComponent, ComponentType, Level, Node};

/// A world that levels can be spawned into. Implement it to use any ECS.
///
/// Every entity passed in is one that [`contains`](Self::contains) holds for.
pub trait Backend {
    /// The world's handle to an entity. One that was despawned must never mean another.
    type Entity: Copy + Eq + Hash + Debug;

    /// Makes an empty entity.
    fn spawn(&mut self) -> Self::Entity;

    /// Removes an entity. The level's own entities below it have been moved or removed already.
    fn despawn(&mut self, entity: Self::Entity);

    /// Whether the entity is still there. The game may have despawned it.
    fn contains(&self, entity: Self::Entity) -> bool;

    /// Sets its name, which is empty for a node that has none.
    fn set_name(&mut self, entity: Self::Entity, name: &str);

    /// Sets its parent, and leaves its local transform as it is.
    fn set_parent(&mut self, entity: Self::Entity, parent: Self::Entity);

    /// Sets its transform relative to its parent.
    fn set_local_transform(&mut self, entity: Self::Entity, transform: Affine3A);

    /// Sets its transform in the world. An engine that derives that from the local ones can do nothing.
    fn set_world_transform(&mut self, entity: Self::Entity, transform: Affine3A);

    /// Its transform in the world, if the world keeps one. A prefab that is spawned under the entity
    /// starts from this, or else from where the level put it.
    fn place_in_world(&self, entity: Self::Entity) -> Option<Affine3A> {
        _ = entity;
        None
    }

    /// Works out every world transform from the local ones, if the world leaves that to its user.
    /// An entity that is `pinned` keeps its world transform, and gets the local one that fits.
    fn propagate_transforms(&mut self, pinned: &[Self::Entity]) {
        _ = pinned;
    }

    /// Gives it a copy of a component, in place of any of that type. See [`Bindings`].
    fn insert(&mut self, entity: Self::Entity, component: AnyComponent<'_>);

    /// Takes away its component of that type, if it still has one.
    fn remove(&mut self, entity: Self::Entity, component: AnyComponent<'_>);

    /// Spawns every node under `root`, and gives the entities in the order of [`Level::nodes`].
    /// Override it only if the world has a faster way than one at a time.
    fn spawn_nodes(
        &mut self,
        level: &Level,
        root: Self::Entity,
        placement: Affine3A,
    ) -> Vec<Self::Entity> {
        let mut entities = Vec::with_capacity(level.nodes().len());
        for node in level.nodes() {
            let entity = spawn_node(self, node, placement);
            self.set_parent(entity, node.parent().map_or(root, |parent| entities[parent.index()]));
            self.set_local_transform(entity, node.local_transform());
            entities.push(entity);
        }
        entities
    }
}

/// Makes the entity of a node, with everything but its parent and its local transform.
pub(super) fn spawn_node<B: Backend + ?Sized>(
    world: &mut B,
    node: Node<'_>,
    placement: Affine3A,
) -> B::Entity {
    let entity = world.spawn();
    world.set_name(entity, node.name().unwrap_or_default());
    world.set_world_transform(entity, placement * node.world_transform());
    node.components().for_each(|component| world.insert(entity, component));
    entity
}

/// For each component type, how to put it on an entity `E` of a world `W`, and take it off.
///
/// A [`Backend`] keeps one when its ECS must be told each type.
pub struct Bindings<W: ?Sized, E> {
    by_type: HashMap<TypeId, Binding<W, E>>,
    by_key: HashMap<String, Binding<W, E>>,
}

struct Binding<W: ?Sized, E> {
    insert: Insert<W, E>,
    remove: Remove<W, E>,
}

type Insert<W, E> = Box<dyn Fn(&mut W, E, AnyComponent<'_>) + Send + Sync>;
type Remove<W, E> = Box<dyn Fn(&mut W, E) + Send + Sync>;

impl<W: ?Sized + 'static, E: 'static> Bindings<W, E> {
    /// No types bound.
    pub fn new() -> Self {
        Self { by_type: HashMap::default(), by_key: HashMap::default() }
    }

    /// Binds `T`, in place of any earlier binding of it.
    pub fn bind<T: Clone + 'static>(
        &mut self,
        insert: fn(&mut W, E, T),
        remove: fn(&mut W, E),
    ) -> &mut Self {
        let insert: Insert<W, E> = Box::new(move |world, entity, component| {
            if let Some(component) = component.downcast::<T>() {
                insert(world, entity, component.clone());
            }
        });
        self.by_type.insert(TypeId::of::<T>(), Binding { insert, remove: Box::new(remove) });
        self
    }

    /// Binds the component with this key, such as one that was added from a
    /// [schema](crate::Registry::add_schema). A binding of its type comes first.
    pub fn bind_key(
        &mut self,
        key: impl Into<String>,
        insert: impl Fn(&mut W, E, AnyComponent<'_>) + Send + Sync + 'static,
        remove: impl Fn(&mut W, E) + Send + Sync + 'static,
    ) -> &mut Self {
        let binding = Binding { insert: Box::new(insert), remove: Box::new(remove) };
        self.by_key.insert(key.into(), binding);
        self
    }

    /// Does [`Backend::insert`], if the type is bound.
    pub fn insert(&self, world: &mut W, entity: E, component: AnyComponent<'_>) {
        if let Some(binding) = self.get(&component.rows.ty) {
            (binding.insert)(world, entity, component);
        }
    }

    /// Does [`Backend::remove`], if the type is bound.
    pub fn remove(&self, world: &mut W, entity: E, component: AnyComponent<'_>) {
        if let Some(binding) = self.get(&component.rows.ty) {
            (binding.remove)(world, entity);
        }
    }

    /// The names of the types on the level's nodes and scene that are not bound. Report them.
    pub fn unbound<'a>(&self, level: &'a Level) -> Vec<&'a str> {
        let on_nodes = level.data.nodes.0.iter().map(|column| &column.rows.ty);
        let types = on_nodes.chain(level.data.scene.0.iter().map(|column| &column.rows.ty));
        let unbound = types.filter(|ty| self.get(ty).is_none());
        let mut names: Vec<_> = unbound.map(|ty| &*ty.schema.type_name).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    fn get(&self, ty: &ComponentType) -> Option<&Binding<W, E>> {
        self.by_type.get(&ty.type_id).or_else(|| self.by_key.get(&ty.schema.key))
    }
}

impl<W: ?Sized + 'static, E: 'static> Default for Bindings<W, E> {
    fn default() -> Self {
        Self::new()
    }
}

impl<W: ?Sized, E> Debug for Bindings<W, E> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Bindings({} types)", self.by_type.len() + self.by_key.len())
    }
}
