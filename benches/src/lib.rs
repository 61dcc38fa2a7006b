//! Prints the table of `docs/performance.md`. Needs Linux, for peak memory, and Python 3.
//!
//! `load-benchmark [ROUNDS]` measures everything. `load-benchmark PIPELINE FILE` takes one sample,
//! which is what to run under a profiler. `load-benchmark spawns` measures only run-time prefabs
//! and edits.

mod baseline;
mod edits;
mod levels;
mod sample;
mod spawns;
mod totals;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use levels::Fixture;
use sample::{Pipeline, Sample};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Does what the arguments say.
pub fn main() -> Result<()> {
    match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => print_table(15),
        [only] if only == "spawns" => print_spawns(100),
        [rounds] => print_table(rounds.parse()?),
        [pipeline, file] => {
            let sample =
                sample::take(serde_json::from_value(pipeline.as_str().into())?, file.as_ref())?;
            println!("{}", serde_json::to_string(&sample)?);
            Ok(())
        }
        _ => Err("usage: load-benchmark [ROUNDS]".into()),
    }
}

/// The least time and memory of a case over all rounds.
#[derive(Clone, Copy)]
struct Best {
    milliseconds: f64,
    mebibytes: f64,
}

fn print_table(rounds: usize) -> Result<()> {
    let folder = env::current_exe()?.with_file_name("benchmark-levels");
    fs::create_dir_all(&folder)?;
    let [tiny, small, large, huge] =
        [10, 10_000, 100_000, 1_000_000].map(|nodes| levels::generated(&folder, nodes));
    let (small, large) = (small?, large?);

    let [
        small_baseline,
        small_level,
        small_hecs,
        baseline,
        level,
        hecs,
        padded,
        crowded,
        prefabs,
        update,
        huge,
        alone,
    ] = measure(
        rounds,
        [
            (Pipeline::Baseline, &small),
            (Pipeline::Level, &small),
            (Pipeline::Hecs, &small),
            (Pipeline::Baseline, &large),
            (Pipeline::Level, &large),
            (Pipeline::Hecs, &large),
            (Pipeline::Level, &large.padded(500_000_000)?),
            (Pipeline::Crowded, &large),
            (Pipeline::Level, &tiny?.instanced(10_000)?),
            (Pipeline::Update, &large.edited()?),
            (Pipeline::Level, &huge?),
            (Pipeline::OneThread, &large),
        ],
    )?;

    println!("| Measure | Ours | Against | Ratio | Target |\n|---|--:|--:|--:|--:|");
    let time = |what, ours: Best, other: Best, most| {
        row(what, ours.milliseconds, other.milliseconds, "ms", most)
    };
    let memory = |what, ours: Best, other: Best, most| {
        row(what, ours.mebibytes, other.mebibytes, "MiB", most)
    };
    time("To a `Level`, 10,000 nodes, against the baseline", small_level, small_baseline, 0.6);
    time("To a `Level`, 100,000 nodes, against the baseline", level, baseline, 0.6);
    time("On into hecs, 10,000 nodes, against the baseline", small_hecs, small_baseline, 0.7);
    time("On into hecs, 100,000 nodes, against the baseline", hecs, baseline, 0.7);
    memory("Peak memory to a `Level`, 100,000 nodes, against the baseline", level, baseline, 0.85);
    memory("Peak memory on into hecs, 100,000 nodes, against the baseline", hecs, baseline, 0.85);
    time("1,000,000 nodes against 100,000: time", huge, level, 11.0);
    memory("1,000,000 nodes against 100,000: memory", huge, level, 11.0);
    time("With an unread 500 MB binary chunk: time", padded, level, 1.1);
    memory("With an unread 500 MB binary chunk: memory", padded, level, 1.1);
    time("With 500 more components, their registration included", crowded, level, 1.05);
    time("10,000 instances of a 10-node prefab, against 100,000 nodes", prefabs, level, 0.5);
    time("Applying a reload with one edited node, against the load", update, level, 0.25);
    time("On one thread, 100,000 nodes, against the baseline", alone, baseline, 0.6);

    print_spawns(rounds)?;

    let cost = build_cost::measure(build_cost::TYPES)?;
    let what = "A release build of one component type, against serde_json alone";
    row(what, cost.component, cost.plain, "ms", build_cost::TARGET);
    Ok(())
}

fn print_spawns(rounds: usize) -> Result<()> {
    let [varied, plain, bare] = spawns::measure(rounds)?;
    row("1,000 varied spawns of a 10-node prefab, against plain ones", varied, plain, "ms", 1.5);
    row("1,000 plain spawns under an entity, against `spawn_at`", plain, bare, "ms", 1.5);
    let [thousand, hundred] = edits::measure(rounds)?;
    row("1,000 edits of 1,000 nodes, against 100 of 100", thousand, hundred, "ms", 12.0);
    Ok(())
}

fn row(what: &str, ours: f64, other: f64, unit: &str, most: f64) {
    let (ratio, verdict) = (ours / other, if ours / other <= most { "" } else { ", missed" });
    println!("| {what} | {ours:.1} {unit} | {other:.1} {unit} | {ratio:.2} | {most:.2}{verdict} |");
}

/// `cargo run` builds only this program, and the other takes minutes.
fn build_crowded() -> Result<PathBuf> {
    let arguments = ["build", "--release", "--package", "load-benchmark", "--bin", "crowded"];
    let built = Command::new(env!("CARGO"))
        .args(arguments)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .status()?;
    if built.success() {
        Ok(env::current_exe()?.with_file_name("crowded"))
    } else {
        Err("the build failed".into())
    }
}

/// The cases take turns, so that a slow spell of the machine falls on all alike.
fn measure<const N: usize>(rounds: usize, cases: [(Pipeline, &Fixture); N]) -> Result<[Best; N]> {
    let (plain, crowded) = (env::current_exe()?, build_crowded()?);
    let mut best = [Best { milliseconds: f64::INFINITY, mebibytes: f64::INFINITY }; N];
    for _ in 0..rounds {
        for ((pipeline, fixture), best) in cases.iter().zip(&mut best) {
            let program = if *pipeline == Pipeline::Crowded { &crowded } else { &plain };
            let run =
                Command::new(program).arg(format!("{pipeline:?}")).arg(&fixture.path).output()?;
            let failed = |_| String::from_utf8_lossy(&run.stderr).into_owned();
            let sample: Sample = serde_json::from_slice(&run.stdout).map_err(failed)?;
            if !sample.totals.agree(&fixture.totals) {
                return Err(format!(
                    "{pipeline:?} found {:?}, not {:?}",
                    sample.totals, fixture.totals
                )
                .into());
            }
            best.milliseconds = best.milliseconds.min(sample.milliseconds);
            best.mebibytes = best.mebibytes.min(sample.peak_mebibytes);
        }
    }
    Ok(best)
}
