mod account;
mod print;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use gltf_components::{Diagnostic, Level, Problem, Registry, Severity};
use serde::Serialize;

use self::account::{Account, Accountant, Explained};
use crate::loading::{Loaded, Loading};
use crate::output::{Console, Tally, count};

/// A prefab's object is there once for each instance, and a few show the pattern.
const MOST_EXPLAINED: usize = 10;

#[derive(Args)]
#[command(after_help = "\
Examples:
  gltf-components explain assets/track.glb Crate
  gltf-components explain assets/track.glb LampSpot/Pole")]
pub(crate) struct Explain {
    /// A .glb or .gltf file
    level: PathBuf,
    /// The name of an object, a material or the scene; a path such as Lamp/Bulb; or #3 for node 3
    object: String,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    loading: Loading,
}

#[derive(Serialize)]
struct Report<'a> {
    matches: usize,
    objects: Vec<Account<'a>>,
}

impl Explain {
    pub(crate) fn run(self, registry: Registry, console: &mut Console<'_>) -> io::Result<()> {
        let Loaded { root, loader, level } = self.loading.load(registry, &self.level);
        let subjects = find(&level, &self.object);
        let accountant = Accountant {
            level: &level,
            registry: loader.registry(),
            ignored: self.loading.ignored(),
        };
        let objects = subjects.iter().take(MOST_EXPLAINED).map(|&one| accountant.account(one));
        let report = Report { matches: subjects.len(), objects: objects.collect() };

        let mut diagnostics = level.diagnostics().to_vec();
        let was_read = level.nodes().len() > 0 || !level.has_errors();
        if subjects.is_empty() && was_read {
            diagnostics.insert(0, not_found(&level, &self.object));
        }
        if self.json {
            return console.json(&diagnostics, report);
        }
        if subjects.is_empty() {
            diagnostics.retain(|found| found.severity == Severity::Error);
            return console.text(&root, &diagnostics, |_| Ok(()));
        }

        console.fail_on_errors(&diagnostics);
        let out = &mut console.out;
        for account in &report.objects {
            print::account(account, out)?;
        }
        let about_them = |found: &&Diagnostic| report.objects.iter().any(|one| one.concerns(found));
        let (own, others): (Vec<_>, Vec<_>) = diagnostics.iter().partition(about_them);
        out.diagnostics(own.into_iter().map(|found| (&*root, found)))?;
        if let more @ 1.. = report.matches - report.objects.len() {
            writeln!(out, "And {more} more. To pick one, put an ancestor in front: Lamp/Bulb.")?;
        }
        if let errors @ 1.. = Tally::of(others).errors {
            let errors = count(errors, "other error");
            writeln!(out, "The level does not load: `check` shows {errors}.")?;
        }
        Ok(())
    }
}

fn find<'a>(level: &'a Level, name: &str) -> Vec<Explained<'a>> {
    let mut found: Vec<_> = level.find_all(name).map(Explained::Node).collect();
    if let Some(index) = name.strip_prefix('#').and_then(|digits| digits.parse().ok()) {
        let own = level.nodes().filter(|node| node.holder().is_none());
        found.extend(own.filter(|node| node.gltf_index() == Some(index)).map(Explained::Node));
    }
    if found.is_empty() {
        let materials = level.materials().filter(|material| material.name() == Some(name));
        found.extend(materials.map(Explained::Material));
        found.extend(
            (level.scene().name() == Some(name)).then_some(Explained::Scene(level.scene())),
        );
    }
    found
}

fn not_found(level: &Level, name: &str) -> Diagnostic {
    let problem = Problem::error("unknown-object", format!("no object is called \"{name}\""))
        .help(
            "it may be in another scene, or left out by the export's Limit To options; \
             lights and cameras are exported only when ticked",
        )
        .did_you_mean(name, level.nodes().filter_map(|node| node.name()));
    Diagnostic::new(level.path(), problem)
}
