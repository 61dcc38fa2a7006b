//! The answer to Keep: how the chosen objects differ in the game from what their files say.
//!
//! A changed value is offered only if the level loads with it, and then has the very value that the
//! game has. That one test covers ranges, checks, build steps and hand-written serde.

use glam::{Affine3A, Mat4};
use serde::Serialize;
use serde_json::{Map, Value};

use super::editor::IdChain;
use super::state::{ObjectState, RunningValue};
use super::values::{Change, compare};
use crate::diagnostic::{Diagnostic, Severity};
use crate::edits::Edits;
use crate::hash::{HashMap, HashSet};
use crate::level::{Level, Node};
use crate::load::{LoadError, Loader};
use crate::schema::spelling;

/// A move of fewer metres, or a turn of fewer radians, is rounding or a resting body's jitter.
const STILL: f32 = 1e-4;
/// The share of its distance from the origin by which products of matrices can shift an object.
const ROUNDING: f32 = 1e-6;

#[derive(Debug, Default, Serialize)]
pub(super) struct KeptObject {
    ids: IdChain,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    world: Option<Mat4>,
    #[serde(skip_serializing_if = "Option::is_none")]
    local: Option<Mat4>,
    components: Map<String, Value>,
    notes: Vec<String>,
}

/// Lists the objects that `chains` ask for and that differ. `state` takes the nodes of `running`.
pub(super) fn kept_objects(
    loader: &Loader,
    running: &Level,
    chains: &[IdChain],
    state: &mut dyn FnMut(Node<'_>) -> Option<ObjectState>,
) -> Vec<KeptObject> {
    // The programmer has heard the level's warnings, and those of a trial are for the designer.
    let loader = loader.clone().on_diagnostics(|_| {});
    // What the program has changed through edits counts as tuned too.
    let level = match running.data.layers.edits().len() == 0 {
        true => running.clone(),
        false => loader.request(running).without_edits().load().unwrap_or_else(|_| running.clone()),
    };
    let (chosen, mut objects) = choose(&level, chains);
    let mut changes = Vec::new();
    for (node, ids) in chosen {
        let mut object = KeptObject { ids, name: node.to_string(), ..KeptObject::default() };
        let in_game = running.node(node.key());
        let Some((in_game, now)) = in_game.and_then(|node| Some((node, state(node)?))) else {
            objects.push(object.with_note("the game has removed it"));
            continue;
        };
        let parent = node.parent().map_or(Affine3A::IDENTITY, |parent| {
            let now = running.node(parent.key()).and_then(&mut *state);
            now.map_or(parent.world_transform(), |now| now.place)
        });
        object.note_pose(node, now.place, parent);
        for loaded in node.components() {
            let key = &loaded.schema().key;
            let edited = || in_game.components().find(|other| other.schema().key == *key);
            let value = now.components.get(key).cloned();
            let Some(value) = value.or_else(|| edited().as_ref().map(RunningValue::new)) else {
                continue;
            };
            let (change, refusal) = compare(&level, loaded, &value);
            object.notes.extend(refusal.map(|why| not_kept(key, &why)));
            changes.extend(change.map(|change| (objects.len(), node, change)));
        }
        objects.push(object);
    }

    if !changes.is_empty() {
        let mut edits = Edits::new();
        for (_, node, change) in &changes {
            edits.push_table(node.reference(), &change.schema.key, Ok(change.properties()));
        }
        let trial = loader.request(&level).edit(&edits).load();
        let trial = trial.unwrap_or_else(LoadError::into_partial);
        for (position, node, change) in changes {
            let (object, key) = (&mut objects[position], change.schema.key.clone());
            match refusal(&trial, node, &change) {
                Some(why) => object.notes.push(not_kept(&key, &why)),
                None => _ = object.components.insert(key, change.into_written(&level)),
            }
        }
    }
    objects.retain(|it| it.world.is_some() || !it.components.is_empty() || !it.notes.is_empty());
    objects
}

fn not_kept(key: &str, why: &str) -> String {
    format!("a change to `{key}` cannot be kept: {why}")
}

/// Why a change did not come through the `trial`, which is the level with all the changes made.
fn refusal(trial: &Level, node: Node<'_>, change: &Change<'_>) -> Option<String> {
    let (tree, schema) = (&node.level().data.tree, change.schema);
    let is_about_it = |found: &&Diagnostic| {
        let is_its_key = |key: &str| {
            let key = spelling::first_key(key);
            key == schema.key || spelling::find(schema.sibling_fields(), key).is_some()
        };
        found.severity == Severity::Error
            && found.key.as_deref().is_none_or(is_its_key)
            && found.node == Some(tree.label(node.id))
            && found.prefab_chain == tree.prefab_chain(node.holder().map(|holder| holder.id))
    };
    if let Some(error) = trial.diagnostics().iter().find(is_about_it) {
        let key = error.key.iter().map(|key| format!("`{key}`: "));
        return Some(key.chain([error.message.clone()]).collect());
    }
    let mut components = trial.node(node.key()).into_iter().flat_map(Node::components);
    let loaded = components.find(|component| component.schema().key == schema.key);
    let is_faithful = loaded.is_some_and(|loaded| change.is_in(trial, loaded));
    (!is_faithful).then(|| "the level would not load it as the game has it".into())
}

/// The nodes that `chains` name or lead into, and a note for each chain that has no one node.
fn choose<'a>(level: &'a Level, chains: &[IdChain]) -> (Vec<(Node<'a>, IdChain)>, Vec<KeptObject>) {
    let asked = HashSet::from_iter(chains.iter().map(Vec::as_slice));
    let is_asked = |chain: &IdChain| (1..=chain.len()).any(|end| asked.contains(&chain[..end]));
    let with_chains = level.nodes().zip(id_chains(level));
    let mut chosen = Vec::from_iter(
        with_chains.filter_map(|(node, chain)| Some((node, chain.filter(is_asked)?))),
    );
    let mut counts = HashMap::<IdChain, usize>::default();
    chosen.iter().for_each(|(_, chain)| *counts.entry(chain.clone()).or_default() += 1);
    chosen.retain(|(_, chain)| counts[chain] == 1);

    let note = |chain: &IdChain| {
        let object = KeptObject { ids: chain.clone(), ..KeptObject::default() };
        match counts.get(chain) {
            None => Some(object.with_note("it is not in the level that the game has loaded")),
            Some(1) => None,
            Some(_) => Some(object.with_note("several objects of the level have its id")),
        }
    };
    (chosen, chains.iter().filter_map(note).collect())
}

/// The chain of each node. A node has none if it, or a holder or instance above it, has no id.
fn id_chains(level: &Level) -> Vec<Option<IdChain>> {
    let (mut chains, mut scopes_below) = (Vec::<Option<IdChain>>::new(), Vec::new());
    for node in level.nodes() {
        let scope = match node.parent() {
            Some(parent) if parent.holder() == node.holder() => scopes_below[parent.index()],
            _ => node.holder().map(Node::index),
        };
        let meta = level.data.tree.gltf_node(node.id).map(|(document, node)| document.meta(node));
        let meta = meta.unwrap_or_default();
        scopes_below.push(if meta.instance { Some(node.index()) } else { scope });

        let id = meta.id.and_then(|id| serde_json::from_str(id.get()).ok());
        let above = scope.map_or(Some(&[][..]), |scope| chains[scope].as_deref());
        chains.push(above.zip(id).map(|(above, id)| [above, &[id]].concat()));
    }
    chains
}

impl KeptObject {
    fn with_note(mut self, note: &str) -> Self {
        self.notes.push(note.into());
        self
    }

    /// `place` is where the node is now, and `parent` where its parent is.
    fn note_pose(&mut self, node: Node<'_>, place: Affine3A, parent: Affine3A) {
        if !place.is_finite() {
            return self.notes.push("its pose cannot be kept: it is not finite".into());
        }
        let has_left_parent = !is_same_pose(place, parent * node.local_transform());
        if has_left_parent || !is_same_pose(place, node.world_transform()) {
            self.world = Some(place.into());
        }
        let local = Some(parent.inverse() * place).filter(Affine3A::is_finite);
        self.local = local.filter(|_| has_left_parent).map(Into::into);
    }
}

fn is_same_pose(a: Affine3A, b: Affine3A) -> bool {
    let axes = [(a.x_axis, b.x_axis), (a.y_axis, b.y_axis), (a.z_axis, b.z_axis)];
    a.translation.distance(b.translation) <= STILL + ROUNDING * b.translation.length()
        && axes.iter().all(|(a, b)| a.distance(*b) <= STILL * b.length())
}
