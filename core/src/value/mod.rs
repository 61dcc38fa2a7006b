//! From raw JSON to the values that a schema asks for. Every spelling rule is applied here.
//!
//! A [`Reader`] walks a value and its schema together, gathering every mistake, and writes what it
//! understood to a [`Tape`]. The component's own `Deserialize` then reads the tape. So
//! `{"Speed": "25"}` and `{"speed": 25.0}` both reach serde as the field `speed` and the number 25.

mod checked;
mod choice;
mod collection;
mod deserializer;
mod entry;
mod flat;
mod opaque;
mod raw;
mod reader;
mod scalar;
mod table;
mod tape;
mod vector;

pub use checked::CheckedValue;
pub(crate) use deserializer::invalid_value;
pub use raw::Origin;
pub(crate) use raw::{Finding, Form, KeyedValue, Location, OwnedRaw, Raw, Scope, keys_of_table};
pub(crate) use reader::{AssetUse, Reader, Reading, Resolver, TargetUse};
pub(crate) use table::{Member, Slot};
pub(crate) use tape::Tape;
