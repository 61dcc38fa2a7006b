//! What is wrong with a node's physics.

use std::fmt;

use gltf_components::Node;

/// Something in a level that an engine cannot hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    /// Puts the file, the object and the property before the message.
    pub fn at(node: Node<'_>, property: &str, message: impl fmt::Display) -> Self {
        Self(format!("{}: {node}: {property}: {message}", node.file()))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}
