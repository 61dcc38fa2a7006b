//! The manual against the sources.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::support::{repository, run};

/// The codes that the Rust files under `folder` make problems with.
fn gather_codes(folder: &Path, codes: &mut BTreeSet<String>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            gather_codes(&path, codes);
            continue;
        }
        let source = fs::read_to_string(&path).unwrap();
        let lines = source.lines().filter(|line| !line.trim_start().starts_with("//"));
        let code: String = lines.flat_map(str::split_whitespace).collect();
        let is_list = path.ends_with("diagnostic/code.rs");
        let constant = if is_list { ":&str=\"" } else { "CODE:&str=\"" };
        for opening in ["::error(\"", "::warning(\"", "::note(\"", constant] {
            let after = code.split(opening).skip(1);
            codes.extend(after.filter_map(|rest| Some(rest.split_once('"')?.0.to_owned())));
        }
    }
}

fn page(name: &str) -> String {
    fs::read_to_string(repository().join("docs").join(name)).unwrap()
}

#[test]
fn the_codes_in_the_sources_are_the_codes_in_the_manual() {
    let adapters =
        fs::read_dir(repository().join("adapters")).unwrap().map(|it| it.unwrap().path());
    let mut in_sources = BTreeSet::new();
    for folder in ["file", "core", "components", "interop", "cli"]
        .map(|name| repository().join(name))
        .into_iter()
        .chain(adapters.filter(|folder| folder.join("src").exists()))
    {
        gather_codes(&folder.join("src"), &mut in_sources);
    }
    let page = page("diagnostics.md");
    let rows = page.split_once("## Codes").unwrap().1.lines();
    let listed =
        rows.filter_map(|row| Some(row.strip_prefix("| `")?.split_once('`')?.0.to_owned()));
    let listed: BTreeSet<_> = listed.collect();
    let differences: Vec<_> = in_sources.symmetric_difference(&listed).collect();
    assert!(
        differences.is_empty(),
        "docs/diagnostics.md and the sources differ in {differences:?}"
    );
}

#[test]
fn every_command_and_flag_is_in_the_manual() {
    let page = page("command-line.md");
    let help = run(&["--help"]).out;
    let listed =
        help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    let commands = Vec::from_iter(listed.filter_map(|line| line.split_whitespace().next()));
    assert!(commands.contains(&"map"), "{help}");
    for command in commands.into_iter().filter(|&command| command != "help") {
        assert!(page.contains(&format!("| `{command}")), "{command}");
        let help = run(&[command, "--help"]).out;
        for flag in help.split_whitespace().filter(|word| word.starts_with("--")) {
            assert!(page.contains(flag.trim_end_matches(',')), "{command} {flag}");
        }
    }
}
