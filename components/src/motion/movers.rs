//! Running the followers and players of every spawn.
//!
//! Each has a playhead, kept under its node's key, and a plan that is worked out from the level. A
//! reload makes new plans and keeps the playheads, so an edit does not send anything back to its
//! start. The plans write only local transforms. Physics then drives each kinematic body to its
//! entity, which gives the body its true velocity, unless the entity has jumped.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use glam::Affine3A;
use gltf_components::{
    Backend, Changes, Level, Node, NodeKey, Problem, SpawnId, Spawned, Subsystem,
};

use super::follower::{FollowerPath, SplineFollower};
use super::player::{ClipPlayer, subtree};
use super::timeline::{Playhead, Timeline};
use crate::spline::Spline;

/// The [`Subsystem`] that moves each [`SplineFollower`] and [`ClipPlayer`]. A level that has a
/// player needs [`Loader::keep_assets`](gltf_components::Loader::keep_assets).
#[derive(Debug, Default)]
pub struct Movers {
    spawns: BTreeMap<SpawnId, SpawnMovers>,
}

#[derive(Debug)]
struct SpawnMovers {
    level: Level,
    /// Where its root was last seen in the world.
    root: Affine3A,
    /// Players come first, and parents before children. A later one wins.
    movers: Vec<Mover>,
}

#[derive(Debug)]
struct Mover {
    node: NodeKey,
    playhead: Playhead,
    plan: Plan,
    /// For how many more syncs it is put in its place, and not driven there.
    jumps: u8,
}

#[derive(Debug)]
enum Plan {
    /// There is no path while the curve's level is not in the world.
    Follow(Option<Box<FollowerPath>>),
    Play(Playing),
}

#[derive(Debug)]
struct Playing {
    timeline: Timeline,
    /// Each clip, as the index of a node that it moves and its own index in that node's file.
    clips: Vec<(usize, usize)>,
    /// The indices of the nodes that it may move.
    nodes: BTreeSet<usize>,
    /// Whether the clip ends in another pose than it begins in.
    loop_jumps: bool,
}

impl Movers {
    /// Nothing to move yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets time pass. The next [`sync`](gltf_components::SpawnedLevels::sync) moves the entities.
    pub fn advance(&mut self, seconds: f32) {
        for mover in self.spawns.values_mut().flat_map(|spawn| &mut spawn.movers) {
            let has_jumped = match &mover.plan {
                Plan::Follow(path) => {
                    path.as_ref().is_some_and(|path| path.advance(&mut mover.playhead, seconds))
                }
                Plan::Play(playing) => {
                    playing.timeline.advance(&mut mover.playhead, seconds) && playing.loop_jumps
                }
            };
            mover.jumps = mover.jumps.max(has_jumped.into());
        }
    }

    /// How far an object has come, to save it. If it both follows and plays, this is the follower's.
    pub fn playhead(&self, spawn: SpawnId, node: NodeKey) -> Option<Playhead> {
        Some(self.spawns.get(&spawn)?.movers.iter().rfind(|it| it.node == node)?.playhead)
    }

    /// Pauses an object, starts it again, or puts it where a saved game had it.
    pub fn set_playhead(&mut self, spawn: SpawnId, node: NodeKey, playhead: Playhead) {
        let movers = self.spawns.get_mut(&spawn).map(|spawn| &mut spawn.movers);
        if let Some(mover) = movers.and_then(|all| all.iter_mut().rfind(|it| it.node == node)) {
            (mover.playhead, mover.jumps) = (playhead, mover.jumps.max(1));
        }
    }

    /// The time in the clip that an object plays, for a renderer that needs its morph weights.
    pub fn clip_time(&self, spawn: SpawnId, node: NodeKey) -> Option<f32> {
        let mover = self.spawns.get(&spawn)?.movers.iter().find(|it| it.node == node)?;
        let Plan::Play(playing) = &mover.plan else { return None };
        Some(playing.timeline.position(mover.playhead))
    }

    /// The movers of a level whose root is at `root`, each at its start.
    fn plan(&self, level: &Level, root: Affine3A) -> Result<Vec<Mover>, Problem> {
        let mut plans = Vec::new();
        for (node, player) in level.query::<ClipPlayer>() {
            plans.push((node, Plan::Play(Playing::new(node, player)?)));
        }
        for (node, follower) in level.query::<SplineFollower>() {
            plans.push((node, Plan::Follow(self.path(node, follower, root).map(Box::new))));
        }
        let mover = |(node, plan): (Node<'_>, Plan)| Mover {
            node: node.key(),
            playhead: Playhead::default(),
            plan,
            jumps: 1,
        };
        Ok(plans.into_iter().map(mover).collect())
    }

    fn path(
        &self,
        node: Node<'_>,
        follower: &SplineFollower,
        root: Affine3A,
    ) -> Option<FollowerPath> {
        if let Some((curve, ())) = follower.curve.resolve_among([(node.level(), ())], []) {
            return Some(follower.path(node, curve.get::<Spline>()?, curve.world_transform()));
        }
        // A spawned prefab may follow a curve of the level around it, as that level is now.
        let then = node.level().resolve(&follower.curve)?;
        let mut hosts =
            self.spawns.values().rev().filter(|it| it.level.path() == then.level().path());
        let (host, curve) = hosts.find_map(|host| Some((host, host.level.node(then.key())?)))?;
        let placement = root.inverse() * host.root * curve.world_transform();
        placement.is_finite().then_some(())?;
        Some(follower.path(node, curve.get::<Spline>()?, placement))
    }

    /// Makes new plans for a spawn, and keeps its playheads.
    fn replan(
        &mut self,
        id: SpawnId,
        level: &Level,
        moved: &BTreeSet<NodeKey>,
    ) -> Result<(), Problem> {
        let Some(root) = self.spawns.get(&id).map(|spawn| spawn.root) else { return Ok(()) };
        let mut movers = self.plan(level, root)?;
        let before = &self.spawns[&id];
        let identity = |mover: &Mover| (mover.node, matches!(mover.plan, Plan::Play(_)));
        let old = HashMap::<_, _>::from_iter(before.movers.iter().map(|it| (identity(it), it)));
        for mover in &mut movers {
            let Some(old) = old.get(&identity(mover)) else { continue };
            mover.playhead = old.playhead;
            let is_same = is_same_pose(&old.poses(&before.level), &mover.poses(level));
            mover.jumps = old.jumps.max((!is_same).into());
            // Physics puts a body where the artist has moved it, and holds it there for one sync.
            if moved.contains(&mover.node) {
                mover.jumps = 2;
            }
        }
        self.spawns.insert(id, SpawnMovers { level: level.clone(), root, movers });
        Ok(())
    }
}

impl Playing {
    fn new(node: Node<'_>, player: &ClipPlayer) -> Result<Self, Problem> {
        let (mut clips, mut duration) = (Vec::new(), 0.0_f32);
        for clip in player.clips(node) {
            duration = duration.max(clip.duration()?);
            clips.extend(clip.nodes().next().map(|moved| (moved.index(), clip.gltf_index())));
        }
        let nodes = subtree(node).map(Node::index).collect();
        let playing = Self { timeline: player.timeline(duration), clips, nodes, loop_jumps: false };
        let [first, last] = [0.0, duration].map(|time| playing.poses(node.level(), time));
        Ok(Self { loop_jumps: !is_same_pose(&first, &last), ..playing })
    }

    fn poses(&self, level: &Level, time: f32) -> Vec<(NodeKey, Affine3A)> {
        let clips = self.clips.iter().filter_map(|&(node, index)| {
            level.node_at(node)?.clips().find(|clip| clip.gltf_index() == index)
        });
        // A clip that cannot be sampled has no duration, and was refused with its level.
        let poses = clips.filter_map(|clip| clip.sample(time).ok()).flatten();
        let own = poses.filter(|(node, _)| self.nodes.contains(&node.index()));
        own.map(|(node, pose)| (node.key(), pose.transform)).collect()
    }
}

impl Mover {
    /// The local transform of each node that it moves.
    fn poses(&self, level: &Level) -> Vec<(NodeKey, Affine3A)> {
        match &self.plan {
            Plan::Follow(path) => {
                path.iter().map(|path| (self.node, path.local_transform(self.playhead))).collect()
            }
            Plan::Play(playing) => playing.poses(level, playing.timeline.position(self.playhead)),
        }
    }
}

fn is_same_pose(a: &[(NodeKey, Affine3A)], b: &[(NodeKey, Affine3A)]) -> bool {
    /// A millimetre, or a twentieth of a degree.
    const NEAR: f32 = 1e-3;
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && a.1.abs_diff_eq(b.1, NEAR))
}

impl Subsystem for Movers {
    fn on_spawn(&mut self, id: SpawnId, level: &Level, root: Affine3A) -> Result<(), Problem> {
        let movers = self.plan(level, root)?;
        self.spawns.insert(id, SpawnMovers { level: level.clone(), root, movers });
        Ok(())
    }

    fn on_update(&mut self, id: SpawnId, changes: &Changes) -> Result<(), Problem> {
        self.replan(id, changes.level(), &changes.moved().map(Node::key).collect())?;
        // The prefabs that were spawned since may follow its curves.
        let later = self.spawns.range(id..).skip(1).filter(|(_, it)| !it.movers.is_empty());
        let later = Vec::from_iter(later.map(|(&id, spawn)| (id, spawn.level.clone())));
        later.iter().try_for_each(|(id, level)| self.replan(*id, level, &BTreeSet::new()))
    }

    fn on_despawn(&mut self, id: SpawnId, _: &Level) {
        self.spawns.remove(&id);
    }

    fn write_transforms<B: Backend>(
        &mut self,
        spawned: &Spawned<B::Entity>,
        world: &mut B,
        _: &mut Vec<B::Entity>,
    ) {
        let Some(spawn) = self.spawns.get(&spawned.id()) else { return };
        for (node, transform) in spawn.movers.iter().flat_map(|mover| mover.poses(&spawn.level)) {
            if let Some(entity) = spawned.entity(node).filter(|&entity| world.contains(entity)) {
                world.set_local_transform(entity, transform);
            }
        }
    }

    fn take_jumps(&mut self, id: SpawnId, jumped: &mut Vec<NodeKey>) {
        let movers = self.spawns.get_mut(&id).into_iter().flat_map(|spawn| &mut spawn.movers);
        for mover in movers.filter(|mover| mover.jumps > 0) {
            mover.jumps -= 1;
            jumped.push(mover.node);
        }
    }

    fn read_transforms<B: Backend>(&mut self, spawned: &Spawned<B::Entity>, world: &B) {
        let root = Some(spawned.root()).filter(|&root| world.contains(root));
        let root = root.and_then(|root| world.place_in_world(root));
        if let Some((spawn, root)) = self.spawns.get_mut(&spawned.id()).zip(root) {
            spawn.root = root;
        }
    }
}
