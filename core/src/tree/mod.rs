//! The nodes of a level, with prefabs expanded: how they hang together, and how one is found.

mod alteration;
mod hierarchy;
mod identity;
mod names;
mod outline;
mod owner;
mod paths;

pub(crate) use alteration::Alteration;
pub(crate) use hierarchy::{FileInstance, Placement, Tree, TreeFile};
pub(crate) use identity::{NodeKeys, NodesById, id_hash};
pub(crate) use names::{Names, Search};
pub(crate) use outline::Outline;
pub(crate) use paths::PathMatcher;
