//! Where bytes come from.

mod locate;
pub(crate) mod path;
mod sources;

pub(crate) use locate::{Located, Locator};
pub(crate) use sources::{Directory, unreadable};
pub use sources::{Memory, ReadSeek, Source};
