use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use gltf_components::{Diagnostic, Level, Problem, Registry};
use gltf_components_std::physics::Physics;

use super::curves::too_many_points;
use crate::loading::{Loaded, Loading};
use crate::map::draw;
use crate::output::Console;

#[derive(Args)]
#[command(after_help = "\
Examples:
  gltf-components map assets/track.glb -o map.svg")]
pub(crate) struct Map {
    /// A .glb or .gltf file
    level: PathBuf,
    /// The SVG file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    loading: Loading,
}

impl Map {
    pub(crate) fn run(self, registry: Registry, console: &mut Console<'_>) -> io::Result<()> {
        let Loaded { root, level, .. } = self.loading.load(registry, &self.level);
        let limits = self.loading.limits();
        let refusal = too_many_points(&level, limits.sampled_points)
            .or_else(|| too_many_triangles(&level, limits.mesh_elements));
        let diagnostics = [refusal.as_slice(), level.diagnostics()].concat();
        console.text(&root, &diagnostics, |out| match &self.output {
            // A map with parts missing would pass for the level, and replace a good one.
            _ if level.has_errors() || refusal.is_some() => Ok(()),
            Some(path) => save(&level, &root, path),
            None => writeln!(out, "{}", draw(&level)),
        })
    }
}

fn save(level: &Level, root: &Path, path: &Path) -> io::Result<()> {
    let is_input = path.canonicalize().is_ok_and(|output| {
        level.files().any(|file| root.join(file).canonicalize().is_ok_and(|file| file == output))
    });
    let written = match is_input {
        true => Err(io::Error::other("it is part of the level")),
        false => std::fs::write(path, format!("{}\n", draw(level))),
    };
    written.map_err(|error| {
        io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
    })
}

/// Nodes share their meshes, so a level that loads may still be endless to draw.
fn too_many_triangles(level: &Level, limit: usize) -> Option<Diagnostic> {
    let mut meshes = level.query::<Physics>().filter_map(|(_, physics)| physics.mesh());
    let left = meshes.try_fold(limit, |left, mesh| {
        left.checked_sub(mesh.positions().len() + mesh.triangles().len())
    });
    left.is_none().then(|| {
        let message = format!("the vertices and triangles to draw are over the limit of {limit}");
        let problem = Problem::error("limit-exceeded", message);
        Diagnostic::new(level.path(), problem.help("if that is intended, pass --max-mesh-elements"))
    })
}
