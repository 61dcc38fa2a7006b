//! Measures the processor time that one component type adds to a release build. Needs Linux.
//!
//! It writes two programs with the same three-field structs. In one they are components, and in the
//! other serde_json reads and writes them. This crate has no dependencies, so that a change to the
//! library is compiled only once before it is measured.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// How many types are built, unless the caller chooses.
pub const TYPES: NonZeroUsize = NonZeroUsize::new(100).unwrap();

/// The most that a component may cost, as a ratio to the plain struct.
pub const TARGET: f64 = 2.0;

/// Milliseconds of processor time for each type.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    /// For a struct with `#[extras_component]`.
    pub component: f64,
    /// For the same struct, read and written with serde_json alone.
    pub plain: f64,
}

/// Builds both programs with one type and with `types` more, and divides the difference by `types`.
///
/// The build with one type holds all that is paid only once: Cargo, the linker and shared code.
pub fn measure(types: NonZeroUsize) -> Result<Cost> {
    let package = write_package()?;
    // The dependencies are compiled here, where nothing is timed.
    build(&package, Program::Component, 1)?;
    let per_type = |program| -> Result<f64> {
        let (one, more) =
            (build(&package, program, 1)?, build(&package, program, 1 + types.get())?);
        Ok((more - one) / types.get() as f64)
    };
    Ok(Cost { plain: per_type(Program::Plain)?, component: per_type(Program::Component)? })
}

#[derive(Clone, Copy)]
enum Program {
    Component,
    Plain,
}

impl Program {
    /// Returns a program that uses `types` structs, and prints how many it could use.
    fn source(self, types: usize) -> String {
        let modules: String = (0..types).map(|n| self.module(n)).collect();
        let count = match self {
            Self::Component => {
                "gltf_components::Registry::linked().unwrap().schemas().len()".into()
            }
            Self::Plain => {
                let copies: String = (0..types).map(|n| format!("type_{n}::copy(),")).collect();
                format!("[{copies}].into_iter().flatten().count()")
            }
        };
        format!("{modules}\nfn main() {{ print!(\"{{}}\", {count}); }}\n")
    }

    /// Each struct has its own field names, so that the optimiser cannot merge two of them.
    fn module(self, n: usize) -> String {
        let definition = format!(
            "#[derive(Clone, serde::Serialize, serde::Deserialize)]
            struct Thing {{ speed_{n}: f32, count_{n}: u32, label_{n}: String }}"
        );
        match self {
            Self::Component => format!(
                r#"mod type_{n} {{
                    #[gltf_components::extras_component(key = "thing_{n}")]
                    {definition}
                }}"#
            ),
            Self::Plain => format!(
                r##"mod type_{n} {{
                    {definition}
                    pub fn copy() -> serde_json::Result<String> {{
                        let json = r#"{{"speed_{n}": 1.5, "count_{n}": 2, "label_{n}": "a"}}"#;
                        let thing: Thing = serde_json::from_str(std::hint::black_box(json))?;
                        std::hint::black_box(serde_json::to_string(&thing))
                    }}
                }}"##
            ),
        }
    }
}

/// Writes a package outside the workspace, as a game would be, with the workspace's locked versions.
fn write_package() -> Result<PathBuf> {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize()?;
    let (package, core) = (repository.join("target/build-cost"), repository.join("core"));
    let manifest = format!(
        r#"package = {{ name = "game", edition = "2024" }}
        workspace = {{}}
        [dependencies]
        gltf-components = {{ path = {core:?} }}
        serde = {{ version = "1", features = ["derive"] }}
        serde_json = "1"
        "#
    );
    fs::create_dir_all(package.join("src"))?;
    fs::write(package.join("Cargo.toml"), manifest)?;
    fs::copy(repository.join("Cargo.lock"), package.join("Cargo.lock"))?;
    Ok(package)
}

/// Builds the program and checks that it has all its types. Returns the build's milliseconds.
fn build(package: &Path, program: Program, types: usize) -> Result<f64> {
    fs::write(package.join("src/main.rs"), program.source(types))?;
    let before = child_milliseconds()?;
    let status = Command::new(env!("CARGO"))
        .args(["build", "--quiet", "--release", "--target-dir=target"])
        .env("CARGO_INCREMENTAL", "0")
        .current_dir(package)
        .status()?;
    let spent = child_milliseconds()? - before;
    if !status.success() {
        return Err(format!("{} did not build", package.display()).into());
    }
    let used =
        String::from_utf8(Command::new(package.join("target/release/game")).output()?.stdout)?;
    if used != types.to_string() {
        return Err(format!("the program used {used:?} types, not {types}").into());
    }
    Ok(spent)
}

/// Returns the user and system time of all child processes that have ended.
fn child_milliseconds() -> Result<f64> {
    /// Linux gives these times in hundredths of a second, whatever its own clock rate.
    const MILLISECONDS_PER_TICK: f64 = 10.0;
    let stat = fs::read_to_string("/proc/self/stat")?;
    // The second field is the program's name, in brackets. `cutime` and `cstime` are fields 16 and 17.
    let (_, from_third) = stat.rsplit_once(')').ok_or("/proc/self/stat has no name in it")?;
    let ticks = from_third.split_whitespace().skip(13).take(2).map(str::parse::<f64>);
    Ok(ticks.sum::<std::result::Result<f64, _>>()? * MILLISECONDS_PER_TICK)
}
