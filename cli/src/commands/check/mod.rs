mod folders;
mod watch;

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use gltf_components::{Diagnostic, Level, Loader, Problem, Registry, Severity};
use gltf_components_std::sound::{Bank, BankError};
use serde::Serialize;

use crate::causes;
use crate::loading::{Loaded, Loading, from_root};
use crate::output::{Console, Tally, count, escape};

#[derive(Args)]
#[command(after_help = "\
Examples:
  gltf-components check assets/track.glb
  gltf-components check --strict --root assets assets --bank assets/sounds.json
  gltf-components check --watch --ignore mask,lod assets/track.glb")]
pub(crate) struct Check {
    /// Files, or folders to search for .glb and .gltf files
    #[arg(required = true, value_name = "LEVEL")]
    levels: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Check that this sound bank has every sound's event
    #[arg(long, value_name = "FILE")]
    bank: Option<PathBuf>,
    /// Keep running, and check a level again when its files change
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    loading: Loading,
}

/// How a file came to be checked. One from a folder may be plain art, without components.
#[derive(Clone, Copy, PartialEq)]
enum Chosen {
    ByName,
    ByFolder,
}

/// The sound bank under each asset root, so that it is read once and not for every level.
type Banks = HashMap<PathBuf, Result<Bank, BankError>>;

/// What was found in one level.
#[derive(Serialize)]
struct Verdict {
    root: String,
    path: String,
    #[serde(flatten)]
    tally: Tally,
    #[serde(skip)]
    diagnostics: Vec<Diagnostic>,
    /// The files that it depends on, itself included.
    #[serde(skip)]
    files: HashSet<PathBuf>,
    /// Kept only to be watched, since a folder's levels may not fit in memory together.
    #[serde(skip)]
    loaded: Option<(Loaded, Chosen)>,
}

impl Verdict {
    fn new(root: &Path, path: &str, diagnostics: Vec<Diagnostic>) -> Self {
        let (root, path) = (root.to_string_lossy().into_owned(), path.to_owned());
        let tally = Tally::of(&diagnostics);
        Self { root, path, tally, diagnostics, files: HashSet::new(), loaded: None }
    }

    fn file(&self) -> PathBuf {
        Path::new(&self.root).join(&self.path)
    }
}

impl Check {
    pub(crate) fn run(self, registry: &Registry, console: &mut Console<'_>) -> io::Result<()> {
        if self.watch {
            self.keep_watch(registry, console)
        } else {
            self.report(&self.judge_all(registry), console)
        }
    }

    fn judge_all(&self, registry: &Registry) -> Vec<Verdict> {
        let (mut verdicts, mut banks) = (Vec::new(), Banks::new());
        for path in &self.levels {
            if path.is_dir() {
                verdicts.extend(self.judge_folder(registry, path, &mut banks));
            } else {
                let loaded = self.loading.load(registry.clone(), path);
                verdicts.push(self.judge(loaded, Chosen::ByName, &mut banks));
            }
        }
        verdicts
    }

    fn judge(&self, loaded: Loaded, chosen: Chosen, banks: &mut Banks) -> Verdict {
        let Loaded { root, loader, level } = &loaded;
        let mut diagnostics = level.diagnostics().to_vec();
        // In a folder, a file without components may well be a plain model.
        let is_excused = |it: &&mut Diagnostic| it.code == causes::CODE && chosen != Chosen::ByName;
        diagnostics.iter_mut().filter(is_excused).for_each(|it| it.severity = Severity::Note);
        diagnostics.extend(crate::formats::warnings(level, loader.registry()));
        diagnostics.extend(causes::no_components(
            level,
            loader.registry(),
            chosen == Chosen::ByName,
        ));
        if !self.loading.has_scene() {
            diagnostics.extend(errors_in_other_scenes(loader, level));
        }
        if let Some(bank) = &self.bank {
            let bank = from_root(root, bank).to_string_lossy().into_owned();
            match banks.entry(root.clone()).or_insert_with(|| Bank::load(loader, &bank)) {
                Ok(bank) => diagnostics.extend(bank.check(level)),
                Err(error) => {
                    let message = error.to_string().replace("\n  ", " · ");
                    diagnostics
                        .push(Diagnostic::new(bank, Problem::error("invalid-bank", message)));
                }
            }
        }
        diagnostics.sort_by_key(|found| std::cmp::Reverse(found.severity));
        let files = level.files().map(|file| root.join(file)).collect();
        let verdict = Verdict::new(root, level.path(), diagnostics);
        Verdict { files, loaded: self.watch.then_some((loaded, chosen)), ..verdict }
    }

    fn report(&self, verdicts: &[Verdict], console: &mut Console<'_>) -> io::Result<()> {
        #[derive(Serialize)]
        struct Report<'a> {
            levels: &'a [Verdict],
        }

        // Levels that share a bank would each repeat what is wrong with it.
        let mut said = HashSet::new();
        let all = verdicts.iter().flat_map(|verdict| {
            verdict.diagnostics.iter().map(move |found| (Path::new(&verdict.root), found))
        });
        let all: Vec<_> =
            all.filter(|&(root, found)| said.insert((root, found.to_string()))).collect();
        let tally = Tally::of(all.iter().map(|&(_, found)| found));
        let only_strictly = self.strict && tally.errors == 0 && tally.warnings > 0;
        console.failed = tally.errors > 0 || only_strictly;

        if self.json {
            let all: Vec<_> = all.into_iter().map(|(_, found)| found.clone()).collect();
            return console.json(&all, Report { levels: verdicts });
        }
        console.out.diagnostics(all)?;
        let checked = match verdicts {
            [only] => escape(&only.path).to_string(),
            _ => count(verdicts.len(), "level"),
        };
        let why = if only_strictly { ", which --strict does not allow" } else { "" };
        writeln!(console.out, "{checked}: {tally}{why}")
    }
}

/// A game may never load a file's other scenes, so their errors are only warnings.
fn errors_in_other_scenes(loader: &Loader, level: &Level) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for scene in level.scene().others() {
        let Err(failed) = loader.request(level.path()).scene(scene).load() else { continue };
        let errors = failed.diagnostics().iter().filter(|found| found.severity == Severity::Error);
        for error in errors.filter(|error| !level.diagnostics().contains(error)) {
            let mut warning = error.clone();
            warning.severity = Severity::Warning;
            warning.message += &format!(" (so the scene \"{scene}\" does not load)");
            warnings.push(warning);
        }
    }
    warnings
}
