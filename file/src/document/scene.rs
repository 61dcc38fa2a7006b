//! A scene's nodes in depth-first order, checked to be a tree.

use glam::Affine3A;

use super::imports::Target;
use super::lists::Span;
use super::parsed::{Document, GltfScene};
use crate::diagnostic::{Problem, alternatives, code, nearest, quote};
use crate::ids::{GltfNodeId, IdVec};
use crate::source::path::composed;

/// The scene of a file that a level uses.
#[derive(Default)]
pub struct SceneNodes {
    pub name: Option<String>,
    pub extras: Span,
    /// The properties that importers gave it.
    pub imported: Span,
    /// Its nodes, depth first.
    pub nodes: Vec<SceneNode>,
    /// The local transform of each of those, or of none.
    transforms: Vec<Affine3A>,
}

#[derive(Clone, Copy)]
pub struct SceneNode {
    pub node: GltfNodeId,
    /// How many ancestors it has. In depth-first order, that tells which node is its parent.
    pub depth: u32,
}

impl SceneNodes {
    /// The scene called `name`, or else the default one. A bad link is reported and left out.
    pub fn new(
        document: &Document,
        name: Option<&str>,
        problems: &mut Vec<Problem>,
    ) -> Result<Self, Problem> {
        let Some(scene) = choose_scene(document, name)? else {
            return Ok(Self { nodes: walk_all(document, problems), ..Self::default() });
        };
        let (imported, scene) = (document.imported(Target::Scene(scene)), &document.scenes[scene]);
        let nodes = walk(document, scene.roots.iter().map(|root| root.index()), problems);
        let (name, transforms) = (scene.name.clone(), Vec::new());
        Ok(Self { name, extras: scene.extras, imported, nodes, transforms })
    }

    /// Works out the local transforms now, for a scene that will be placed many times.
    pub fn keep_transforms(&mut self, document: &Document) {
        self.transforms = (0..self.nodes.len()).map(|at| self.transform(document, at)).collect();
    }

    /// The local transform of the node at `position`. It may not be finite.
    #[inline]
    pub fn transform(&self, document: &Document, position: usize) -> Affine3A {
        let from_file = || document.transform(&document.nodes()[self.nodes[position].node]);
        self.transforms.get(position).copied().unwrap_or_else(from_file)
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
    let exact = scenes.iter().position(|scene| scene.name.as_deref() == Some(name));
    let is_alike = |scene: &GltfScene| scene.name.as_deref().map(composed) == Some(composed(name));
    let found = exact.or_else(|| scenes.iter().position(is_alike));
    found.map(Some).ok_or_else(|| {
        let names = document.scene_names();
        let choices = alternatives(document.scene_names());
        missing(format!("there is no scene {}; the choice is {choices}", quote(name)))
            .suggest(nearest(name, names))
    })
}

/// Walks a file that has no scenes. Such a file is a library of nodes, and all of them load.
pub(super) fn walk_all(document: &Document, problems: &mut Vec<Problem>) -> Vec<SceneNode> {
    let count = document.nodes().len();
    let mut is_unreached_child = vec![false; count];
    for child in document.lists.children.iter().filter(|child| child.index() < count) {
        is_unreached_child[child.index()] = true;
    }
    let nodes = walk(document, (0..count).filter(|&node| !is_unreached_child[node]), problems);
    nodes.iter().for_each(|reached| is_unreached_child[reached.node.index()] = false);
    problems.extend(is_unreached_child.iter().position(|&is_lost| is_lost).map(|node| {
        Problem::error(code::INVALID_HIERARCHY, "it is in, or below, a loop of parents")
            .with_node(document.label(node.into()))
    }));
    nodes
}

fn walk(
    document: &Document,
    roots: impl DoubleEndedIterator<Item = usize>,
    problems: &mut Vec<Problem>,
) -> Vec<SceneNode> {
    let nodes = document.nodes();
    let describe = |parent: Option<GltfNodeId>| {
        parent.map_or("the scene".to_owned(), |parent| quote(&document.label(parent)))
    };
    let mut walked = Vec::with_capacity(nodes.len());
    let mut is_walked: IdVec<GltfNodeId, bool> = vec![false; nodes.len()].into();
    let mut parents: IdVec<GltfNodeId, Option<GltfNodeId>> = vec![None; nodes.len()].into();
    let mut pending: Vec<_> = roots.rev().map(|root| (root, None, 0)).collect();

    while let Some((index, parent, depth)) = pending.pop() {
        let node = GltfNodeId::from(index);
        if index >= nodes.len() {
            let (lister, count) = (describe(parent), nodes.len());
            let message = format!("{lister} lists node {index}, but there are {count} nodes");
            let problem = Problem::error(code::INVALID_HIERARCHY, message);
            problems.push(problem.with_node(parent.map(|parent| document.label(parent))));
        } else if is_walked[node] {
            let (first, second) = (describe(parents[node]), describe(parent));
            let message = format!("it is a child of both {first} and {second}");
            let problem = Problem::error(code::INVALID_HIERARCHY, message)
                .help("a node has one parent, and cannot be its own ancestor");
            problems.push(problem.with_node(document.label(node)));
        } else {
            (is_walked[node], parents[node]) = (true, parent);
            walked.push(SceneNode { node, depth });
            let children = document.lists.children[nodes[node].children.range()].iter().rev();
            pending.extend(children.map(|child| (child.index(), Some(node), depth + 1)));
        }
    }
    walked
}
