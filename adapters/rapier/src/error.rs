use std::fmt;

use gltf_components::Node;

/// Something in a level that rapier cannot hold. The simulation is as it was before the call.
#[derive(Clone, PartialEq, Eq)]
pub struct SimulationError(String);

impl SimulationError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    pub(crate) fn at(self, node: Node<'_>, property: &str) -> Self {
        Self(format!("{}: {node}: {property}: {self}", node.file()))
    }
}

impl fmt::Display for SimulationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The same as `Display`, since this is what `main` prints.
impl fmt::Debug for SimulationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for SimulationError {}
