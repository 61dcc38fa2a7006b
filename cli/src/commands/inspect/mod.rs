mod outline;

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use gltf_components::glam::{Affine3A, Mat4};
use gltf_components::{AnyComponent, Level, Node, Registry};
use serde::Serialize;

use self::outline::Digest;
use super::curves::too_many_points;
use crate::loading::{Loaded, Loading};
use crate::output::{ASIDE, Components, Console, Each, KEY, NAME, Printer, count, escape};

/// Below this the depth is given as a number, or the output would grow with its square.
const DEEPEST_DRAWN: usize = 24;

#[derive(Args)]
#[command(after_help = "\
Examples:
  gltf-components inspect assets/track.glb
  gltf-components inspect assets/track.glb --json | jq '.entities[].name'")]
pub(crate) struct Inspect {
    /// A .glb or .gltf file
    level: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    loading: Loading,
}

impl Inspect {
    pub(crate) fn run(self, registry: Registry, console: &mut Console<'_>) -> io::Result<()> {
        let Loaded { root, level, .. } = self.loading.load(registry, &self.level);
        if self.json {
            console.json(level.diagnostics(), report(&level))
        } else {
            let limit = self.loading.limits().sampled_points;
            let measures_curves = too_many_points(&level, limit).is_none();
            console.text(&root, level.diagnostics(), |out| print(&level, measures_curves, out))
        }
    }
}

#[derive(Serialize)]
struct Report<'a, E, M> {
    entities: E,
    scene: OwnerJson<'a>,
    materials: M,
}

#[derive(Serialize)]
struct Entity<'a> {
    name: Option<&'a str>,
    parent: Option<usize>,
    file: &'a str,
    world: [f32; 16],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    hidden: bool,
    components: Components<'a>,
}

#[derive(Serialize)]
struct OwnerJson<'a> {
    name: Option<&'a str>,
    file: &'a str,
    components: Components<'a>,
}

fn report(level: &Level) -> impl Serialize {
    let entities = Each(|| {
        level.nodes().map(|node| Entity {
            name: node.name(),
            parent: node.parent().map(Node::index),
            file: node.file(),
            world: Mat4::from(node.world_transform()).to_cols_array(),
            hidden: !node.is_visible(),
            components: Components(node.components().collect()),
        })
    });
    let materials = Each(|| {
        level.materials().map(|material| OwnerJson {
            name: material.name(),
            file: material.file(),
            components: Components(material.components().collect()),
        })
    });
    let components = Components(level.scene().components().collect());
    let scene = OwnerJson { name: level.scene().name(), file: level.path(), components };
    Report { entities, scene, materials }
}

fn print(level: &Level, measures_curves: bool, out: &mut Printer<'_>) -> io::Result<()> {
    if level.has_errors() && level.nodes().len() == 0 {
        return Ok(());
    }
    let size = out.paint(ASIDE, count(level.nodes().len(), "node"));
    writeln!(out, "{}  {size}", out.paint(NAME, escape(level.path())))?;
    let outline = |component| Digest::of(component, Affine3A::IDENTITY, measures_curves);
    print_components(level.scene().components(), outline, "│   ", out)?;
    print_tree(level, measures_curves, out)?;
    for material in level.materials().filter(|material| material.components().next().is_some()) {
        let name = out.paint(NAME, escape(material.name().unwrap_or_default()));
        writeln!(out, "material {name}  {}", out.paint(ASIDE, escape(material.file())))?;
        print_components(material.components(), outline, "    ", out)?;
    }
    Ok(())
}

fn print_tree(level: &Level, measures_curves: bool, out: &mut Printer<'_>) -> io::Result<()> {
    // The nodes still to print, the next one last: each with its depth, and if it ends its family.
    let mut pending = Vec::new();
    push_family(&mut pending, level.roots(), 0);
    let mut rails = Vec::new();
    while let Some((node, depth, is_last)) = pending.pop() {
        rails.truncate(depth.min(DEEPEST_DRAWN));
        let branch = if is_last { "└─ " } else { "├─ " };
        write!(out, "{}{branch}{}", rails.concat(), out.paint(NAME, node))?;
        if depth > DEEPEST_DRAWN {
            write!(out, "  {}", out.paint(ASIDE, format_args!("depth {depth}")))?;
        }
        if !node.is_visible() {
            write!(out, "  {}", out.paint(ASIDE, "hidden"))?;
        }
        writeln!(out)?;

        rails.push(if is_last { "   " } else { "│  " });
        let below = if node.children().next().is_some() { "│   " } else { "    " };
        let outline = |component| Digest::of(component, node.world_transform(), measures_curves);
        print_components(node.components(), outline, &(rails.concat() + below), out)?;
        push_family(&mut pending, node.children(), depth + 1);
    }
    Ok(())
}

fn push_family<'a>(
    pending: &mut Vec<(Node<'a>, usize, bool)>,
    family: impl Iterator<Item = Node<'a>>,
    depth: usize,
) {
    let start = pending.len();
    let mut family = family.peekable();
    while let Some(node) = family.next() {
        pending.push((node, depth, family.peek().is_none()));
    }
    pending[start..].reverse();
}

fn print_components<'a>(
    mut components: impl Iterator<Item = AnyComponent<'a>>,
    outline: impl Fn(AnyComponent<'a>) -> Digest,
    margin: &str,
    out: &mut Printer<'_>,
) -> io::Result<()> {
    components.try_for_each(|component| {
        let key = out.paint(KEY, &component.schema().key);
        write!(out, "{margin}{key}")?;
        outline(component).print(margin, out)
    })
}
