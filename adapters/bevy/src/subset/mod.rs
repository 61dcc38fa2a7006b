//! Has Bevy's glTF loader make a part of a file.
//!
//! Bevy's loader makes every mesh, material and clip of a file, and gives them new content at each
//! reload. So it never sees a level's file. It gets a *subset*: a `.glb` written in memory, with
//! only what is not loaded yet. What it makes from that is kept in a [`WeakCache`], under a *key*
//! that is a hash of all that it was made from. After a move, Bevy's loader does not run at all.

mod cache;
mod document;
mod writer;

pub(crate) use cache::WeakCache;
pub(crate) use document::{SubsetSource, index, items};
pub(crate) use writer::Subset;
