//! The suite for back ends passes good ones, and catches each kind of bad one.

use std::any::{Any, TypeId};
use std::collections::HashMap;

use gltf_components::conformance::{self, Inspect};
use gltf_components::glam::{Affine3A, Quat, Vec3};
use gltf_components::{AnyComponent, Backend, Bindings, ExtrasComponent};

/// A scene graph as most engines have one: it keeps scale, rotation and translation apart, derives
/// world transforms, despawns recursively, and must be told each type.
#[derive(Default)]
struct Graph {
    objects: Objects,
    bindings: Bindings<Objects, u32>,
    next: u32,
    flaw: Option<Flaw>,
}

type Objects = HashMap<u32, Object>;

#[derive(Default)]
struct Object {
    name: String,
    parent: Option<u32>,
    children: Vec<u32>,
    pose: (Vec3, Quat, Vec3),
    components: HashMap<TypeId, Box<dyn Any>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    LosesMirroring,
    ForgetsThePlacement,
    ReusesHandles,
    NeverDespawns,
    KeepsAChildInItsOldParent,
    NeverRemoves,
    IgnoresAnEmptyName,
    ResetsThePoseOnReparenting,
    ThinksEverythingIsThere,
}

impl Graph {
    fn has(&self, flaw: Flaw) -> bool {
        self.flaw == Some(flaw)
    }

    fn object(&mut self, entity: u32) -> &mut Object {
        self.objects.entry(entity).or_default()
    }
}

impl Backend for Graph {
    type Entity = u32;

    fn spawn(&mut self) -> u32 {
        if self.has(Flaw::ReusesHandles) && self.objects.is_empty() {
            self.next = 0;
        }
        self.next += 1;
        self.objects.insert(self.next, Object::default());
        self.next
    }

    fn despawn(&mut self, entity: u32) {
        if !self.has(Flaw::NeverDespawns)
            && let Some(object) = self.objects.remove(&entity)
        {
            object.children.into_iter().for_each(|child| self.despawn(child));
        }
    }

    fn contains(&self, entity: u32) -> bool {
        self.objects.contains_key(&entity) || self.has(Flaw::ThinksEverythingIsThere)
    }

    fn set_name(&mut self, entity: u32, name: &str) {
        if !(name.is_empty() && self.has(Flaw::IgnoresAnEmptyName)) {
            self.object(entity).name = name.to_owned();
        }
    }

    fn set_parent(&mut self, entity: u32, parent: u32) {
        if let Some(old) = self.object(entity).parent.replace(parent) {
            if !self.has(Flaw::KeepsAChildInItsOldParent) {
                self.object(old).children.retain(|&child| child != entity);
            }
            if self.has(Flaw::ResetsThePoseOnReparenting) {
                self.set_local_transform(entity, Affine3A::IDENTITY);
            }
        }
        self.object(parent).children.push(entity);
    }

    fn set_local_transform(&mut self, entity: u32, transform: Affine3A) {
        let (scale, rotation, translation) = transform.to_scale_rotation_translation();
        let scale = if self.has(Flaw::LosesMirroring) { scale.abs() } else { scale };
        self.object(entity).pose = (scale, rotation, translation);
    }

    fn set_world_transform(&mut self, _: u32, _: Affine3A) {}

    fn insert(&mut self, entity: u32, component: AnyComponent<'_>) {
        self.bindings.insert(&mut self.objects, entity, component);
    }

    fn remove(&mut self, entity: u32, component: AnyComponent<'_>) {
        if !self.has(Flaw::NeverRemoves) {
            self.bindings.remove(&mut self.objects, entity, component);
        }
    }
}

impl Inspect for Graph {
    fn bind<T: ExtrasComponent>(&mut self) {
        self.bindings.bind::<T>(
            |objects, entity, value| {
                let components = &mut objects.entry(entity).or_default().components;
                components.insert(TypeId::of::<T>(), Box::new(value));
            },
            |objects, entity| {
                objects.entry(entity).or_default().components.remove(&TypeId::of::<T>());
            },
        );
    }

    fn entity_count(&mut self) -> usize {
        self.objects.len()
    }

    fn name(&self, entity: u32) -> Option<String> {
        Some(self.objects[&entity].name.clone())
    }

    fn parent(&self, entity: u32) -> Option<u32> {
        self.objects[&entity].parent
    }

    fn local_transform(&self, entity: u32) -> Option<Affine3A> {
        let (scale, rotation, translation) = self.objects[&entity].pose;
        Some(Affine3A::from_scale_rotation_translation(scale, rotation, translation))
    }

    fn world_transform(&self, entity: u32) -> Option<Affine3A> {
        match self.parent(entity) {
            Some(parent) => Some(self.world_transform(parent)? * self.local_transform(entity)?),
            None if self.has(Flaw::ForgetsThePlacement) => Some(Affine3A::IDENTITY),
            None => self.local_transform(entity),
        }
    }

    fn component<T: ExtrasComponent>(&self, entity: u32) -> Option<T> {
        self.objects[&entity].components.get(&TypeId::of::<T>())?.downcast_ref().cloned()
    }
}

#[test]
fn hecs_passes() {
    conformance::backend(&mut hecs::World::new()).unwrap();
}

#[test]
fn a_scene_graph_with_bindings_passes() {
    conformance::backend(&mut Graph::default()).unwrap();
}

#[test]
fn each_flaw_is_caught() {
    for (flaw, check, words) in [
        (Flaw::LosesMirroring, "spawn", "has the local transform"),
        (Flaw::ForgetsThePlacement, "placement", "the root entity has the world transform"),
        (Flaw::ReusesHandles, "despawn", "was despawned, but `contains` finds it"),
        (Flaw::NeverDespawns, "despawn", "the world has the entity count"),
        (Flaw::KeepsAChildInItsOldParent, "update", "keeping its child, /Gate is gone"),
        (Flaw::NeverRemoves, "update", "Some(Health(7)), but should have None"),
        (Flaw::IgnoresAnEmptyName, "update", "after taking a name away"),
        (Flaw::ResetsThePoseOnReparenting, "state", "as the game left it"),
        (Flaw::ThinksEverythingIsThere, "absence", "that the game despawned is there"),
    ] {
        let mut world = Graph { flaw: Some(flaw), ..Graph::default() };
        let failures = conformance::backend(&mut world).unwrap_err();
        assert!(failures.checks().any(|failed| failed == check), "{flaw:?}: {failures}");
        assert!(failures.to_string().contains(words), "{flaw:?}: {failures}");
    }
}
