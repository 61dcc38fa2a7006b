//! A scene's nodes in depth-first order, checked to be a tree.

use super::{Document, NONE, Span};
use crate::diagnostic::{Problem, alternatives, code, nearest, quote};

#[derive(Clone, Copy)]
pub(crate) struct Branch {
    /// An index into the document's nodes.
    pub(crate) node: u32,
    /// A position in the tree, or [`NONE`].
    pub(crate) parent: u32,
}

#[derive(Default)]
pub(crate) struct Tree {
    pub(crate) branches: Vec<Branch>,
    pub(crate) scene_name: Option<String>,
    pub(crate) scene_extras: Span,
}

impl Tree {
    /// The scene called `name`, or else the default one. A bad link is reported and left out.
    pub(crate) fn new(
        document: &Document,
        name: Option<&str>,
        problems: &mut Vec<Problem>,
    ) -> Result<Self, Problem> {
        let Some(scene) = choose_scene(document, name)? else {
            return Ok(Self { branches: walk_all(document, problems), ..Self::default() });
        };
        let scene = &document.scenes[scene];
        let roots = scene.roots.iter().map(|root| root.index());
        Ok(Self {
            branches: walk(document, roots, problems),
            scene_name: scene.name.clone(),
            scene_extras: scene.extras,
        })
    }
}

fn choose_scene(document: &Document, name: Option<&str>) -> Result<Option<usize>, Problem> {
    let (scenes, count) = (&document.scenes, document.scenes.len());
    let missing = |message| Problem::error(code::MISSING_SCENE, message);
    let Some(name) = name else {
        return match document.default_scene.map(|scene| scene.index()) {
            Some(scene) if scene >= count => {
                Err(missing(format!("the default scene is number {scene}, but there are {count}")))
            }
            scene => Ok(scene.or((count > 0).then_some(0))),
        };
    };
    let found = scenes.iter().position(|scene| scene.name.as_deref() == Some(name));
    found.map(Some).ok_or_else(|| {
        let names = scenes.iter().filter_map(|scene| scene.name.as_deref());
        let choices = alternatives(names.clone());
        missing(format!("there is no scene {}; the choice is {choices}", quote(name)))
            .suggest(nearest(name, names))
    })
}

/// A file without scenes is a library of nodes, and all of them load.
fn walk_all(document: &Document, problems: &mut Vec<Problem>) -> Vec<Branch> {
    let count = document.lists.nodes.len();
    let mut unreached = vec![false; count];
    for &child in document.lists.children.iter().filter(|&&child| (child as usize) < count) {
        unreached[child as usize] = true;
    }
    let branches = walk(document, (0..count).filter(|&node| !unreached[node]), problems);
    branches.iter().for_each(|branch| unreached[branch.node as usize] = false);
    problems.extend(unreached.iter().position(|&lost| lost).map(|node| {
        Problem::error(code::INVALID_HIERARCHY, "it is in, or below, a loop of parents")
            .node(document.label(node))
    }));
    branches
}

fn walk(
    document: &Document,
    roots: impl DoubleEndedIterator<Item = usize>,
    problems: &mut Vec<Problem>,
) -> Vec<Branch> {
    let (nodes, children) = (&document.lists.nodes, &document.lists.children);
    let mut branches: Vec<Branch> = Vec::with_capacity(nodes.len());
    let mut positions = vec![NONE; nodes.len()];
    let mut pending: Vec<(usize, u32)> = roots.rev().map(|root| (root, NONE)).collect();

    while let Some((node, parent)) = pending.pop() {
        let label =
            |position: u32| Some(document.label(branches.get(position as usize)?.node as usize));
        let describe =
            |position| label(position).map_or("the scene".to_owned(), |name| quote(&name));
        match positions.get(node) {
            Some(&NONE) => {
                let position = branches.len() as u32;
                positions[node] = position;
                branches.push(Branch { node: node as u32, parent });
                let below = children[nodes[node].children.range()].iter().rev();
                pending.extend(below.map(|&child| (child as usize, position)));
            }
            Some(&earlier) => {
                let (first, second) =
                    (describe(branches[earlier as usize].parent), describe(parent));
                let message = format!("it is a child of both {first} and {second}");
                let problem = Problem::error(code::INVALID_HIERARCHY, message)
                    .help("a node has one parent, and cannot be its own ancestor");
                problems.push(problem.node(document.label(node)));
            }
            None => {
                let (parent_name, count) = (describe(parent), nodes.len());
                let message =
                    format!("{parent_name} lists node {node}, but there are {count} nodes");
                let problem = Problem::error(code::INVALID_HIERARCHY, message);
                problems.push(label(parent).into_iter().fold(problem, Problem::node));
            }
        }
    }
    branches
}
