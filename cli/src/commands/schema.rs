use std::io::{self, Write};

use clap::Args;
use gltf_components::Registry;

use crate::output::Console;

#[derive(Args)]
pub(crate) struct Schema {}

impl Schema {
    pub(crate) fn run(self, registry: &Registry, console: &mut Console<'_>) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut console.out, &registry.manifest())?;
        writeln!(console.out)
    }
}
