use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use gltf_components::schema::Manifest;
use gltf_components::{Diagnostic, Problem, Registry};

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
        let (file, old) = (path.to_string_lossy(), read(path));
        let problems = match &old {
            Ok(old) => registry.manifest().breaking_changes_since(old),
            Err(why) => vec![Problem::error("invalid-manifest", why)],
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

fn read(path: &Path) -> Result<Manifest, String> {
    let bytes = std::fs::read(path).map_err(|error| format!("cannot read it: {error}"))?;
    // Windows PowerShell's `>` writes UTF-16.
    let text = match bytes.strip_prefix(b"\xFF\xFE") {
        Some(rest) => {
            let units = rest.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit));
            String::from_utf16(&units.collect::<Vec<_>>()).ok()
        }
        None => String::from_utf8(bytes).ok(),
    };
    Manifest::from_json(&text.ok_or("it is not UTF-8 text")?).map_err(|error| error.to_string())
}
