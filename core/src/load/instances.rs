//! The files that builds ask to instantiate, and the rules for granting that.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use crate::diagnostic::{Problem, code};
use crate::hash::{StableHash, hash};
use crate::ids::{ComponentId, FileId, GltfNodeId, IdVec, NodeId};
use crate::level::{NewComponent, Recipe};
use crate::limits::Limits;
use crate::registry::Instance;
use crate::source::path::composed;
use crate::tree::Tree;
use crate::value::KeyedValue;

/// A file that a component asks to have under its node.
pub(super) struct Instantiation {
    pub(super) component: ComponentId,
    pub(super) instance: Instance,
    /// The property that names the file. Whatever goes wrong is blamed on it.
    pub(super) cause: KeyedValue,
    /// The table of overrides for the file's objects, if there is one.
    pub(super) overrides: Option<KeyedValue>,
}

/// What each component of one holder has asked for so far.
///
/// A holder is built again once it has the properties of its prefab's scene, and then asks again.
#[derive(Default)]
pub(super) struct InstantiationHistory {
    /// A hash of each component's instantiations.
    asked: SmallVec<[(ComponentId, u64); 1]>,
    /// The hash of the first instance's component, file and placement name. Most holders have no
    /// other instance, and are spared the map.
    first: Option<StableHash>,
    /// How many of the later instances have each such hash.
    later: BTreeMap<StableHash, u64>,
}

impl InstantiationHistory {
    /// Whether these are the first that their component asks for. It is too late for different ones.
    pub(super) fn is_new(&mut self, instantiations: &[Instantiation]) -> Result<bool, Problem> {
        let component = instantiations[0].component;
        let asked =
            instantiations.iter().fold(0, |all, next| hash((all, next.instance.fingerprint())));
        let Some(&(_, earlier)) = self.asked.iter().find(|(other, _)| *other == component) else {
            self.asked.push((component, asked));
            return Ok(true);
        };
        if earlier == asked {
            return Ok(false);
        }
        let message = "the scene of a file that it brings in would change how that file is brought \
                       in, which has no effect";
        Err(Problem::warning(code::UNUSED_FIELD, message)
            .help("set those properties on this object instead"))
    }

    /// A number that tells an instance from the holder's others, and goes into its nodes' keys.
    pub(super) fn salt(&mut self, key: &str, path: &str, instance: &Instance) -> u64 {
        let file = StableHash::default().text(key).text(&composed(path));
        let name = instance.placement.as_ref().map_or(file, |placement| file.text(&placement.name));
        let Some(first) = self.first else { return self.first.insert(name).number(0).0 };
        let later = self.later.entry(name);
        name.number(*later.and_modify(|count| *count += 1).or_insert((name == first).into())).0
    }
}

/// The salt of the file that was asked for. A run-time prefab has its own, so that none of its keys
/// is also one of the level that it is spawned into.
pub(super) fn root_salt(recipe: &Recipe) -> u64 {
    if recipe.is_prefab() { StableHash::default().text(&composed(&recipe.path)).0 } else { 0 }
}

/// Refuses to put the file at `path` inside itself, or too deep.
pub(super) fn check_nesting(
    tree: &Tree,
    holder: NodeId,
    path: &str,
    limits: &Limits,
) -> Result<(), Problem> {
    let around = || tree.holders(Some(holder)).map(|node| &*tree.file(node).document.path);
    if let Some(length) = around().position(|outer| outer == path) {
        let mut cycle: Vec<_> = [path].into_iter().chain(around().take(length + 1)).collect();
        cycle.reverse();
        let message = format!("a file instantiates itself: {}", cycle.join(" -> "));
        return Err(Problem::error(code::PREFAB_CYCLE, message));
    }
    if around().count() > limits.prefab_depth {
        return Err(Problem::limit("the nesting of prefabs", limits.prefab_depth, "prefab_depth"));
    }
    Ok(())
}

type NodeComponents<'a> = Box<[NewComponent<'a>]>;

/// For the nodes of each prefab, the components that every instance gets alike. They are built for
/// the first instance, and copied to the others.
#[derive(Default)]
pub(super) struct SharedComponents<'a>(
    IdVec<FileId, IdVec<GltfNodeId, Option<NodeComponents<'a>>>>,
);

impl<'a> SharedComponents<'a> {
    pub(super) fn get(&self, file: FileId, node: GltfNodeId) -> Option<&NodeComponents<'a>> {
        self.0.get(file)?.get(node)?.as_ref()
    }

    pub(super) fn insert(
        &mut self,
        file: FileId,
        node: GltfNodeId,
        components: NodeComponents<'a>,
    ) {
        self.0.resize_with(self.0.len().max(file.index() + 1), IdVec::new);
        let nodes = &mut self.0[file];
        nodes.resize(nodes.len().max(node.index() + 1), None);
        nodes[node] = Some(components);
    }
}
