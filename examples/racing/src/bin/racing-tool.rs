//! The `gltf-components` command line, with this game's components as well as the built-in ones.

use std::process::ExitCode;

use gltf_components::{Registry, RegistryError};
use racing as _; // links the game's components

fn main() -> Result<ExitCode, RegistryError> {
    Registry::linked().map(gltf_components_cli::main)
}
