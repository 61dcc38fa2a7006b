//! The commands that there are.

use std::io;
use std::path::PathBuf;

use clap::{Parser, Subcommand};
use gltf_components::Registry;

use crate::commands::{check, curves, explain, inspect, map, schema};
use crate::output::Console;

const EXAMPLES: &str = "\
Examples:
  gltf-components inspect assets/track.glb
  gltf-components check --strict --root assets assets
  gltf-components check --manifest components.json assets
  gltf-components explain assets/track.glb Crate
  gltf-components schema > components.json

Exit status: 0 with warnings at most, 1 with errors, 2 for wrong usage.";

/// Shows and checks the components of glTF levels.
#[derive(Parser)]
#[command(name = "gltf-components", version, propagate_version = true, after_help = EXAMPLES)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Use the components of a game's manifest, which its `schema` command printed
    #[arg(long, value_name = "FILE", global = true)]
    pub(crate) manifest: Option<PathBuf>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Print a level's tree with its components
    Inspect(inspect::Inspect),
    /// Report what is wrong with levels
    Check(check::Check),
    /// Show where an object's properties came from, and what was built from them
    Explain(explain::Explain),
    /// Print every curve, in world space
    Curves(curves::Curves),
    /// Draw a level from above, as SVG
    Map(map::Map),
    /// Print the manifest of components that the Blender add-on reads
    Schema(schema::Schema),
}

impl Command {
    pub(crate) fn run(self, registry: Registry, console: &mut Console<'_>) -> io::Result<()> {
        match self {
            Self::Inspect(command) => command.run(registry, console),
            Self::Check(command) => command.run(&registry, console),
            Self::Explain(command) => command.run(registry, console),
            Self::Curves(command) => command.run(registry, console),
            Self::Map(command) => command.run(registry, console),
            Self::Schema(command) => command.run(&registry, console),
        }
    }
}
