//! The `gltf-components` command as a library.
//!
//! An installed binary knows a game's types only by their manifest. This program, as
//! `src/bin/levels.rs` in the game, is the same tool with their build steps and checks too:
//!
//! ```no_run
//! use gltf_components::{Registry, RegistryError};
//! // And `use my_game as _;`, which links the game's components.
//!
//! fn main() -> Result<std::process::ExitCode, RegistryError> {
//!     Registry::linked().map(gltf_components_cli::main)
//! }
//! ```

mod arguments;
mod causes;
mod commands;
mod formats;
mod loading;
mod manifest;
mod map;
mod output;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use clap::Parser;
use gltf_components::{Diagnostic, Problem, Registry};

use crate::arguments::Arguments;
use crate::output::{Console, Printer};

const USAGE: u8 = 2;

/// Runs the command that this process was started with, on its standard output and error.
pub fn main(registry: Registry) -> ExitCode {
    let console = Console::new(standard(io::stdout()), standard(io::stderr()));
    execute(registry, std::env::args_os().collect(), console).into()
}

/// Runs a command, and gives its exit status: 0, 1 if it found errors, or 2 for wrong usage.
///
/// `arguments` leaves out the program's name. The output has no colour.
///
/// ```
/// let (mut out, mut err) = (Vec::new(), Vec::new());
/// let registry = gltf_components::Registry::linked()?;
/// let status = gltf_components_cli::run(registry, ["check", "absent.glb"], &mut out, &mut err);
/// assert_eq!(status, 1);
/// assert!(String::from_utf8(out)?.contains("missing-file"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn run(
    registry: Registry,
    arguments: impl IntoIterator<Item = impl Into<OsString>>,
    stdout: impl Write,
    stderr: impl Write,
) -> u8 {
    let program = std::iter::once("gltf-components".into());
    let console = Console::new(Printer::new(stdout, false), Printer::new(stderr, false));
    execute(registry, program.chain(arguments.into_iter().map(Into::into)).collect(), console)
}

fn standard(
    stream: impl anstream::stream::RawStream + anstream::stream::AsLockedWrite + 'static,
) -> Printer<'static> {
    match AutoStream::choice(&stream) {
        ColorChoice::Never => Printer::new(stream, false),
        choice => Printer::new(AutoStream::new(stream, choice), true),
    }
}

fn execute(registry: Registry, arguments: Vec<OsString>, mut console: Console<'_>) -> u8 {
    let wants_json = arguments.iter().any(|argument| argument == "--json");
    let written = match Arguments::try_parse_from(&arguments) {
        Ok(Arguments { command, manifest: None }) => command.run(registry, &mut console),
        Ok(Arguments { command, manifest: Some(path) }) => {
            match manifest::registry(&path, registry) {
                Ok(registry) => command.run(registry, &mut console),
                Err(problem) => report(&path, problem, wants_json, &mut console),
            }
        }
        Err(help) if !help.use_stderr() => console.out.styled(&help.render()),
        Err(mistake) => {
            _ = refuse(&mistake, wants_json, &mut console);
            return USAGE;
        }
    };
    match written.and_then(|()| console.flush()) {
        // Whoever closed the pipe has read all that they want.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            _ = writeln!(console.err, "error: {}", output::escape(&error.to_string()));
            _ = console.err.flush();
            1
        }
        _ => console.failed.into(),
    }
}

/// Reports a problem with `file` that keeps any command from starting.
fn report(
    file: &Path,
    problem: Problem,
    wants_json: bool,
    console: &mut Console<'_>,
) -> io::Result<()> {
    let diagnostics = [Diagnostic::new(file.to_string_lossy(), problem)];
    if wants_json {
        console.json(&diagnostics, ())
    } else {
        console.text(Path::new(""), &diagnostics, |_| Ok(()))
    }
}

fn refuse(mistake: &clap::Error, wants_json: bool, console: &mut Console<'_>) -> io::Result<()> {
    console.err.styled(&mistake.render())?;
    if wants_json {
        let text = mistake.to_string();
        let message = text.lines().take_while(|line| !line.is_empty()).map(str::trim);
        let message = message.collect::<Vec<_>>().join(" ");
        let problem = Problem::error("usage", message.trim_start_matches("error: "));
        console.json(&[Diagnostic::new("", problem)], ())?;
    }
    console.flush()
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/command-line.md")]
mod manual {}
