//! One module for each command: its options, and what it prints.

pub(crate) mod check;
pub(crate) mod curves;
pub(crate) mod explain;
pub(crate) mod inspect;
pub(crate) mod map;
pub(crate) mod schema;
