//! From raw JSON to the values that a schema asks for. Every spelling rule is applied here.
//!
//! A [`Reader`] walks a value and its schema together, gathering every mistake, and writes what it
//! understood to a [`Tape`]. The component's own `Deserialize` then reads the tape.

mod path;
mod raw;
mod reader;
mod scalar;
mod table;
mod tape;
mod vector;

pub(crate) use path::KeyPath;
pub use raw::Origin;
pub(crate) use raw::{Layer, Raw, Scope};
pub(crate) use reader::{Finding, Links, Reader};
pub(crate) use table::{KEY_SLOT, Member};
pub(crate) use tape::Tape;
