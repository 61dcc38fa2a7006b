//! The physics component by itself. The rapier adapter's tests run it on an engine.

mod bodies;
mod fitting;
mod scene;
mod warnings;
