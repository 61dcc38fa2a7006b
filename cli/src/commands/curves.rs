use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use gltf_components::{Diagnostic, Level, Node, Problem, Registry};
use gltf_components_std::spline::{Curve, Spline};
use serde::Serialize;

use crate::loading::{Loaded, Loading};
use crate::output::{Console, Each, NAME, Printer, count, escape};

#[derive(Args)]
#[command(after_help = "\
Examples:
  gltf-components curves assets/track.glb
  gltf-components curves assets/track.glb --json | jq '.curves[0].points'")]
pub(crate) struct Curves {
    /// A .glb or .gltf file
    level: PathBuf,
    /// Print one JSON object, with every point
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    loading: Loading,
}

#[derive(Serialize)]
struct Report<C> {
    curves: C,
}

#[derive(Serialize)]
struct Listed<'a, P> {
    node: Option<&'a str>,
    file: &'a str,
    closed: bool,
    length: f32,
    points: P,
}

impl Curves {
    pub(crate) fn run(self, registry: Registry, console: &mut Console<'_>) -> io::Result<()> {
        let Loaded { root, level, .. } = self.loading.load(registry, &self.level);
        if !self.json {
            return console.text(&root, level.diagnostics(), |out| print(&level, out));
        }
        if let Some(refusal) = too_many_points(&level, self.loading.limits().sampled_points) {
            let diagnostics = [&[refusal], level.diagnostics()].concat();
            return console.json(&diagnostics, Report { curves: [(); 0] });
        }
        let curves = Each(|| {
            in_world(&level).map(|(node, curve)| Listed {
                node: node.name(),
                file: node.file(),
                closed: curve.is_closed(),
                length: curve.length(),
                points: Each(move || curve.points().collect::<Vec<_>>()),
            })
        });
        console.json(level.diagnostics(), Report { curves })
    }
}

fn in_world(level: &Level) -> impl Iterator<Item = (Node<'_>, Curve)> {
    level.query::<Spline>().flat_map(|(node, spline)| {
        spline.transformed(node.world_transform()).map(move |curve| (node, curve))
    })
}

/// Instances of a prefab share their curves, so a level that loads may still be endless to print.
pub(super) fn too_many_points(level: &Level, limit: usize) -> Option<Diagnostic> {
    let mut curves = level.query::<Spline>().flat_map(|(_, spline)| spline.curves());
    let left = curves.try_fold(limit, |left, curve| left.checked_sub(curve.points().len()));
    left.is_none().then(|| {
        let message = format!("the number of points on all curves is over the limit of {limit}");
        let problem = Problem::error("limit-exceeded", message);
        Diagnostic::new(
            level.path(),
            problem.help("if that is intended, pass --max-sampled-points"),
        )
    })
}

fn print(level: &Level, out: &mut Printer<'_>) -> io::Result<()> {
    if level.query::<Spline>().len() == 0 && !level.has_errors() {
        let hint = "Blender's own exporter drops them; the gltf-components add-on writes them";
        return writeln!(out, "{} has no curves. {hint}.", escape(level.path()));
    }
    in_world(level).try_for_each(|(node, curve)| {
        let form = if curve.is_closed() { "closed" } else { "open" };
        let (knots, points) = (curve.knots().len(), curve.points().len());
        let size = format!("{}, {}", count(knots, "knot"), count(points, "point"));
        let name = out.paint(NAME, format!("{node:<24}"));
        writeln!(out, "{name} {form:<6} {:>12.3} m   {size}", curve.length())
    })
}
