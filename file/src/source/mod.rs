//! Where bytes come from.

mod fetch;
mod locate;
pub mod path;
mod pinned;
mod sources;
#[cfg(all(feature = "web", target_family = "wasm"))]
mod web;

pub use fetch::{AsyncSource, Fetched, Need};
pub use locate::{Dependencies, Listings, Located, Locator};
pub use pinned::Pinned;
pub use sources::{Directory, stamp_of, unreadable};
pub use sources::{Memory, ReadSeek, Source};
#[cfg(all(feature = "web", target_family = "wasm"))]
pub use web::Web;
