use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use gltf_components::{Diagnostic, Registry};

use crate::manifest;
use crate::output::{Console, count, escape};

#[derive(Args)]
#[command(after_help = "\
Examples:
  gltf-components schema > components.json
  gltf-components schema --check components.json")]
pub(crate) struct Schema {
    /// Print no manifest, but fail if levels made with the manifest OLD would now load differently
    #[arg(long, value_name = "OLD")]
    check: Option<PathBuf>,
    /// With --check, print one JSON object
    #[arg(long)]
    json: bool,
}

impl Schema {
    pub(crate) fn run(self, registry: &Registry, console: &mut Console<'_>) -> io::Result<()> {
        let Some(path) = &self.check else {
            serde_json::to_writer_pretty(&mut console.out, &registry.manifest())?;
            return writeln!(console.out);
        };
        let (file, old) = (path.to_string_lossy(), manifest::read(path));
        let problems = match &old {
            Ok(old) => registry.manifest().breaking_changes_since(old),
            Err(problem) => vec![problem.clone()],
        };
        let diagnostics: Vec<_> =
            problems.into_iter().map(|problem| Diagnostic::new(&*file, problem)).collect();
        if self.json {
            return console.json(&diagnostics, ());
        }
        console.fail_on_errors(&diagnostics);
        console.out.diagnostics(diagnostics.iter().map(|found| (Path::new(""), found)))?;
        let changes = count(diagnostics.len(), "breaking change");
        old.map_or(Ok(()), |_| writeln!(console.out, "{changes} since {}", escape(&file)))
    }
}
