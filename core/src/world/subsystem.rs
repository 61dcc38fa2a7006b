//! What holds a level beside the world, such as physics, sound or a renderer.

use glam::Affine3A;

use super::backend::Backend;
use super::spawned::{SpawnId, Spawned};
use crate::diagnostic::Problem;
use crate::field::NodeKey;
use crate::level::{Changes, Level};

/// A part of a game that follows what is spawned, such as physics, sound or a renderer.
///
/// [`SpawnedLevels::with`](crate::SpawnedLevels::with) takes one, or a tuple of up to four, and
/// then tells each of every spawn, reload and despawn. If one refuses a spawn or a reload, it must
/// leave itself as it was. Those before it are then put back, and the world is not touched.
pub trait Subsystem {
    /// Follows a reload of the spawn `id`.
    fn on_update(&mut self, id: SpawnId, changes: &Changes) -> Result<(), Problem>;

    /// Takes in a level or a prefab, whose root is at `placement` in the world. By default that is
    /// an update from nothing, in which every node and every asset is new.
    fn on_spawn(&mut self, id: SpawnId, level: &Level, placement: Affine3A) -> Result<(), Problem> {
        _ = placement;
        self.on_update(id, &Changes::between(&level.emptied(), level))
    }

    /// Lets go of a spawn, which had this `level`. By default that is an update to nothing.
    fn on_despawn(&mut self, id: SpawnId, level: &Level) {
        _ = self.on_update(id, &Changes::between(level, &level.emptied()));
    }

    /// The first half of a [`sync`](crate::SpawnedLevels::sync): writes the transforms of the
    /// entities that it moves. An entity that it adds to `pinned` keeps the world transform that it
    /// was given, wherever its parent goes.
    fn write_transforms<B: Backend>(
        &mut self,
        spawned: &Spawned<B::Entity>,
        world: &mut B,
        pinned: &mut Vec<B::Entity>,
    ) {
        _ = (spawned, world, pinned);
    }

    /// Adds the nodes that it has just put somewhere else in one go, as at the end of a loop.
    fn take_jumps(&mut self, id: SpawnId, jumped: &mut Vec<NodeKey>) {
        _ = (id, jumped);
    }

    /// Hears that these nodes, and all below them, did not travel to where they now are. So a body
    /// gets no velocity from that. It is called just before [`read_transforms`](Self::read_transforms).
    fn on_jumps<B: Backend>(
        &mut self,
        spawned: &Spawned<B::Entity>,
        world: &B,
        jumped: &[NodeKey],
    ) {
        _ = (spawned, world, jumped);
    }

    /// The second half, when every world transform is right: looks at where things are. It is also
    /// called right after a spawn.
    fn read_transforms<B: Backend>(&mut self, spawned: &Spawned<B::Entity>, world: &B) {
        _ = (spawned, world);
    }
}

/// No subsystem.
impl Subsystem for () {
    fn on_update(&mut self, _: SpawnId, _: &Changes) -> Result<(), Problem> {
        Ok(())
    }

    fn on_spawn(&mut self, _: SpawnId, _: &Level, _: Affine3A) -> Result<(), Problem> {
        Ok(())
    }

    fn on_despawn(&mut self, _: SpawnId, _: &Level) {}
}

/// One that may be absent, as sound is on a server.
impl<S: Subsystem> Subsystem for Option<S> {
    fn on_update(&mut self, id: SpawnId, changes: &Changes) -> Result<(), Problem> {
        self.iter_mut().try_for_each(|present| present.on_update(id, changes))
    }

    fn on_spawn(&mut self, id: SpawnId, level: &Level, placement: Affine3A) -> Result<(), Problem> {
        self.iter_mut().try_for_each(|present| present.on_spawn(id, level, placement))
    }

    fn on_despawn(&mut self, id: SpawnId, level: &Level) {
        self.iter_mut().for_each(|present| present.on_despawn(id, level));
    }

    fn write_transforms<B: Backend>(
        &mut self,
        spawned: &Spawned<B::Entity>,
        world: &mut B,
        pinned: &mut Vec<B::Entity>,
    ) {
        self.iter_mut().for_each(|present| present.write_transforms(spawned, world, pinned));
    }

    fn read_transforms<B: Backend>(&mut self, spawned: &Spawned<B::Entity>, world: &B) {
        self.iter_mut().for_each(|present| present.read_transforms(spawned, world));
    }

    fn take_jumps(&mut self, id: SpawnId, jumped: &mut Vec<NodeKey>) {
        self.iter_mut().for_each(|present| present.take_jumps(id, jumped));
    }

    fn on_jumps<B: Backend>(
        &mut self,
        spawned: &Spawned<B::Entity>,
        world: &B,
        jumped: &[NodeKey],
    ) {
        self.iter_mut().for_each(|present| present.on_jumps(spawned, world, jumped));
    }
}

/// Each member is told in turn. After a refusal, those that were told are put back.
macro_rules! tuple {
    ($($member:ident $at:tt),*) => {
        impl<$($member: Subsystem),*> Subsystem for ($($member,)*) {
            fn on_update(&mut self, id: SpawnId, changes: &Changes) -> Result<(), Problem> {
                let mut told = 0;
                let result = Ok(()) $(.and_then(|()| self.$at.on_update(id, changes).map(|()| told += 1)))*;
                result.inspect_err(|_| {
                    let back = changes.reversed();
                    $(if told > $at { _ = self.$at.on_update(id, &back) })*
                })
            }

            fn on_spawn(&mut self, id: SpawnId, level: &Level, at: Affine3A) -> Result<(), Problem> {
                let mut told = 0;
                let result = Ok(()) $(.and_then(|()| self.$at.on_spawn(id, level, at).map(|()| told += 1)))*;
                result.inspect_err(|_| { $(if told > $at { self.$at.on_despawn(id, level) })* })
            }

            fn on_despawn(&mut self, id: SpawnId, level: &Level) {
                $(self.$at.on_despawn(id, level);)*
            }

            fn write_transforms<W: Backend>(
                &mut self,
                spawned: &Spawned<W::Entity>,
                world: &mut W,
                pinned: &mut Vec<W::Entity>,
            ) {
                $(self.$at.write_transforms(spawned, world, pinned);)*
            }

            fn read_transforms<W: Backend>(&mut self, spawned: &Spawned<W::Entity>, world: &W) {
                $(self.$at.read_transforms(spawned, world);)*
            }

            fn take_jumps(&mut self, id: SpawnId, jumped: &mut Vec<NodeKey>) {
                $(self.$at.take_jumps(id, jumped);)*
            }

            fn on_jumps<W: Backend>(&mut self, spawned: &Spawned<W::Entity>, world: &W, jumped: &[NodeKey]) {
                $(self.$at.on_jumps(spawned, world, jumped);)*
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
