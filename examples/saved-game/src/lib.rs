//! A small game that is saved, and restored after its level has been edited in Blender.

use std::collections::BTreeMap;
use std::path::Path;

use gltf_components::glam::{Affine3A, Vec3};
use gltf_components::hecs::LocalTransform;
use gltf_components::{
    Edits, Level, Loader, NodeKey, NodeRef, PrefabSpawn, Registry, Spawned, SpawnedLevels,
    extras_component,
};
use gltf_components_std as _;
use hecs::{Entity, World};
use serde::{Deserialize, Serialize};

/// Any error of the game.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// How many hits it can take.
#[extras_component(key = "health")]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Health(pub u32);

/// What a switch opens, or a turret guards.
#[extras_component(key = "target")]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Target(pub NodeRef);

/// The game adds this to a door that has been opened.
#[derive(Clone, Copy, Debug)]
pub struct Open;

/// The game adds this to a thing that has been pushed. All others stay where the artist puts them.
#[derive(Clone, Copy, Debug)]
pub struct Pushed;

/// How a turret was built, which is all that is needed to build it again.
#[derive(Clone, Serialize, Deserialize)]
struct Built {
    under: NodeKey,
    spawn: PrefabSpawn,
}

#[derive(Serialize, Deserialize)]
struct Save {
    level: Objects,
    turrets: Vec<(Built, Objects)>,
}

/// The state of each object of a level or a prefab. One that was destroyed has `None`.
type Objects = BTreeMap<NodeKey, Option<State>>;

#[derive(Serialize, Deserialize)]
struct State {
    health: Option<Health>,
    target: Option<Target>,
    is_open: bool,
    pushed_to: Option<LocalTransform>,
}

/// A running game.
pub struct Game {
    /// Its entities.
    pub world: World,
    /// The level, and the turrets that have been built in it.
    pub levels: SpawnedLevels<Entity>,
    root: Entity,
    turret: Level,
}

impl Game {
    /// Starts a new game with the assets in one of this example's folders.
    pub fn new(assets: &str) -> Result<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets").join(assets);
        let loader = Loader::new(Registry::linked()?, folder);
        let (mut world, mut levels) = (World::new(), SpawnedLevels::new());
        let root = levels.insert(loader.load("vault.glb")?.spawn(&mut world)).root();
        Ok(Self { world, levels, root, turret: loader.request("turret.glb").prefab().load()? })
    }

    /// Does what a player might, in the level as it was first released.
    pub fn play(&mut self) -> Result<()> {
        let find = |path| self.level().find(path).ok_or(format!("no {path}"));
        let [switch, other_switch, door, barrel, cart] =
            ["Cellar/Switch", "Hall/Switch", "Cellar/Door", "Barrel", "Cart"].map(find);
        let (switch, door, cart) = (switch?, door?, cart?);

        let opened = self.target_of(switch).ok_or("the switch opens nothing")?;
        self.world.insert_one(opened, Open)?;
        let rewired = Target(self.levels.node(door).ok_or("no door")?.reference());
        self.world.insert_one(other_switch?, rewired)?;
        self.world.despawn(barrel?)?;
        let pushed_to = LocalTransform(Affine3A::from_translation(Vec3::new(5.0, 0.0, 5.0)));
        self.world.insert(cart, (Pushed, pushed_to, Health(4)))?;

        let level = self.level().level();
        let under = level.find("Cellar").ok_or("no cellar")?.key();
        let treasure = level.find("Treasure").ok_or("no treasure")?.reference();
        for (x, health) in [(1.0, 7), (2.0, 50)] {
            let edits = Edits::new().set("Gun", "target", &treasure).set("Gun", "health", 50);
            let spawn = PrefabSpawn::at(Affine3A::from_translation(Vec3::X * x)).edit(edits);
            let turret = self.build_turret(Built { under, spawn })?.ok_or("no cellar")?;
            let gun = self.levels.get(turret).and_then(|turret| turret.find("Gun"));
            self.world.insert_one(gun.ok_or("no gun")?, Health(health))?;
        }
        Ok(())
    }

    /// The saved game, as JSON.
    pub fn save(&self) -> Result<String> {
        let turret =
            |spawned: &Spawned<_>| Some((self.get(spawned.root())?, self.objects(spawned)));
        let turrets = self.levels.iter().filter_map(turret).collect();
        let save = Save { level: self.objects(self.level()), turrets };
        Ok(serde_json::to_string_pretty(&save)?)
    }

    /// Puts a saved game onto a new one.
    pub fn restore(&mut self, json: &str) -> Result<()> {
        let Save { level, turrets } = serde_json::from_str(json)?;
        for (built, objects) in turrets {
            if let Some(turret) = self.build_turret(built)? {
                self.restore_objects(turret, objects)?;
            }
        }
        self.restore_objects(self.root, level)
    }

    /// The entity that the [`Target`] on `entity` means.
    pub fn target_of(&self, entity: Entity) -> Option<Entity> {
        self.levels.resolve(entity, &self.get::<Target>(entity)?.0)
    }

    /// A copy of one component of an entity.
    pub fn get<T: hecs::Component + Clone>(&self, entity: Entity) -> Option<T> {
        self.world.get::<&T>(entity).ok().as_deref().cloned()
    }

    fn level(&self) -> &Spawned<Entity> {
        self.levels.get(self.root).expect("the level is never despawned")
    }

    /// Returns the turret's root, or `None` if the artist has deleted what it stood on.
    fn build_turret(&mut self, built: Built) -> Result<Option<Entity>> {
        let Some(parent) = self.level().entity(built.under) else { return Ok(None) };
        let spawned = self.levels.spawn_prefab(&mut self.world, &self.turret, parent, &built.spawn);
        let root = spawned?.root();
        self.world.insert_one(root, built)?;
        Ok(Some(root))
    }

    fn objects(&self, spawned: &Spawned<Entity>) -> Objects {
        let state = |entity| State {
            health: self.get(entity),
            target: self.get(entity),
            is_open: self.get::<Open>(entity).is_some(),
            pushed_to: self.get::<Pushed>(entity).and(self.get(entity)),
        };
        let living = |entity| self.world.contains(entity).then(|| state(entity));
        spawned.entities().map(|(node, entity)| (node.key(), living(entity))).collect()
    }

    /// An object that the artist has deleted since is passed over, and a new one is left as it is.
    fn restore_objects(&mut self, root: Entity, objects: Objects) -> Result<()> {
        let spawned = self.levels.get(root).ok_or("not spawned")?;
        for (key, state) in objects {
            let Some(entity) = spawned.entity(key) else { continue };
            let Some(State { health, target, is_open, pushed_to }) = state else {
                self.world.despawn(entity)?;
                continue;
            };
            let mut parts = hecs::EntityBuilder::new();
            health.map(|health| parts.add(health));
            target.map(|target| parts.add(target));
            is_open.then(|| parts.add(Open));
            pushed_to.map(|transform| parts.add(transform).add(Pushed));
            self.world.insert(entity, parts.build())?;
        }
        Ok(())
    }
}
