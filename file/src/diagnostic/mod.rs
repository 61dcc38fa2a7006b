//! What every stage says when something is wrong.

pub mod code;
mod log;
mod problem;
mod wording;

pub use log::Log;
pub use log::{Diagnostic, Holder};
pub use problem::{Details, Excerpt, Problem, Severity};
pub use wording::{Suggestions, alternatives, clip, escape, nearest, quote, typos};

/// Implements `Error`, with `Debug` as `Display`, since that is what `main` prints.
#[doc(hidden)]
#[macro_export]
macro_rules! readable_error {
    ($type:ty) => {
        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }

        impl std::error::Error for $type {}
    };
}
pub use crate::readable_error;
