//! The command as its users run it.

mod support;

mod answers;
mod check;
mod explain;
mod formats;
mod inspect;
mod manifest;
mod manual;
mod map;
mod output;
mod process;
mod released;
mod schema;
