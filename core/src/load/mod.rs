//! The loader: every step that can fail, from a path to a [`Level`](crate::Level).
//!
//! Start at `driver.rs`. It has the order of the steps, and calls the other files, each of which
//! has one job. Only it, `queueing.rs` and `editing.rs` change the `UnfinishedLevel`.
//!
//! # A reference in a prefab
//!
//! docs/contributing.md follows a plain property from the file to an entity. A reference takes a
//! longer way. Take a holder with
//! `{"prefab": "gate.glb", "prefab_overrides": {"Switch": {"opens": "Door"}}}`.
//!
//! 1. `components/src/prefab.rs`: the holder's build step calls `Context::instantiate`, and the
//!    builder returns an `Instantiation`.
//! 2. `queueing.rs`, `Queue::add`: the file is opened, and its instance is queued.
//!    `OverrideRules::add` keeps the overrides.
//! 3. `overrides.rs`, `OverrideRules::apply`: when `expand` has placed the instance, `{"opens":
//!    "Door"}` becomes an overlay on `Switch`.
//! 4. `builder.rs`, `build_from`: the component holds a reference, so `Pass::Plain` leaves it out,
//!    and the node's `Draft` waits.
//! 5. `driver.rs`, `build_everything`: when no instance is left to place, the nodes are indexed by
//!    name, and `Pass::References` builds the component.
//! 6. `references.rs`, `LevelResolver::node`: `Search::resolve` looks for `Door` from where the
//!    value is written. For an override that is the holder, not `Switch`.
//! 7. `value/reader.rs`, `reference`: the name and the target's `NodeKey` go on the tape as one
//!    text, from which serde reads a `NodeRef`.
//! 8. `world/spawned.rs`, `Spawned::resolve`: the game turns the `NodeRef` into an entity, by that
//!    key.
//!
//! # What makes a load fast
//!
//! Almost half of a load on one thread is parsing JSON. Most of the rest is checking and building.
//!
//! - The JSON is parsed in pieces, and only names and extras are kept. That saves two fifths of the
//!   memory. A message reads its excerpt from the file again.
//! - In a node with no white space, numbers and plain text are read without serde_json. That saves
//!   about a quarter of the instructions.
//! - Each distinct key of a file is looked up once, so the size of the registry hardly counts.
//! - Vertices are read only for a component that asks, and once for each mesh.
//! - A prefab's components are built once and cloned, and so are holders that are alike.
//! - A second thread parses the later half of the nodes of a large file, which saves a tenth to a
//!   fifth at 100,000 nodes.
//! - Keys, names and children are indexed on first use.

mod builder;
mod built;
mod caches;
mod claims;
mod driver;
mod editing;
mod error;
mod feedback;
mod files;
mod importing;
mod instances;
mod loader;
mod overrides;
mod queueing;
mod references;
mod request;
mod reuse;
mod rules;
mod scouting;
mod settings;
mod spawn;
mod unfinished;
mod warnings;

pub use error::LoadError;
pub(crate) use feedback::replace_file;
pub use loader::Loader;
pub use request::Request;
