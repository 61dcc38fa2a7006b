//! Where bytes come from.

mod fetch;
mod locate;
pub(crate) mod path;
mod pinned;
mod sources;
#[cfg(all(feature = "web", target_family = "wasm"))]
mod web;

pub use fetch::AsyncSource;
pub(crate) use fetch::Fetched;
pub(crate) use locate::{Listings, Located, Locator};
pub(crate) use pinned::Pinned;
#[cfg(feature = "watch")]
pub(crate) use sources::stamp;
pub(crate) use sources::{Directory, unreadable};
pub use sources::{Memory, ReadSeek, Source};
#[cfg(all(feature = "web", target_family = "wasm"))]
pub use web::Web;
