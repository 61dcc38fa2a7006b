use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use gltf_components::Registry;

use crate::loading::Loading;
use crate::output::{Console, Tally};

#[derive(Args)]
pub(crate) struct Check {
    /// Files
    #[arg(required = true, value_name = "LEVEL")]
    levels: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    loading: Loading,
}

impl Check {
    pub(crate) fn run(self, registry: &Registry, console: &mut Console<'_>) -> io::Result<()> {
        let loaded: Vec<_> =
            self.levels.iter().map(|path| self.loading.load(registry.clone(), path)).collect();
        let all: Vec<_> = loaded.iter().flat_map(|one| one.level.diagnostics()).cloned().collect();
        if self.json {
            return console.json(&all, ());
        }
        console.fail_on_errors(&all);
        for one in &loaded {
            console.out.diagnostics(&one.root, one.level.diagnostics())?;
        }
        writeln!(console.out, "{}", Tally::of(&all))
    }
}
