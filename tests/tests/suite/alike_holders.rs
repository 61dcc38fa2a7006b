//! Holders with equal properties are built once in a load, and nothing shows that they were.

use std::cell::Cell;

use gltf_components::glam::Affine3A;
use gltf_components::{AssetPath, Build, Context, Instance, Level, Problem, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{document, load, loud, quiet, registry};

thread_local! {
    static BUILDS: Cell<usize> = const { Cell::new(0) };
}

#[extras_component(key = "plant", siblings, build, manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Plant {
    plant: AssetPath,
    /// Whether the file hangs from a node that is named after the holder.
    #[serde(default)]
    potted: bool,
}

impl Build for Plant {
    fn build(plant: Self, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        BUILDS.set(BUILDS.get() + 1);
        let mut instance = Instance::new(&plant.plant);
        if plant.potted {
            instance = instance.at(format!("{} pot", cx.name().unwrap()), Affine3A::IDENTITY);
        }
        cx.instantiate(instance)?;
        Ok(Some(plant))
    }
}

fn holders(tables: &[(&str, Value)]) -> Value {
    document(tables.iter().map(|(name, extras)| json!({"name": name, "extras": extras})).collect())
}

fn model(name: &str) -> Value {
    document(json!([{"name": name}]))
}

fn leaves(level: &Level) -> Vec<String> {
    let leaves = level.nodes().filter(|node| node.children().next().is_none());
    leaves.map(|node| node.path()).collect()
}

#[test]
fn equal_holders_share_one_build_and_each_has_its_own_nodes() {
    let (oak, elm) = (json!({"plant": "oak"}), json!({"plant": "elm"}));
    let level = holders(&[("A", oak.clone()), ("B", elm.clone()), ("C", oak), ("D", elm)]);
    let files = [("level", level), ("oak", model("Oak")), ("elm", model("Elm"))];
    let level = load(registry!(Plant), &files);

    assert_eq!(leaves(quiet(&level)), ["/A/Oak", "/B/Elm", "/C/Oak", "/D/Elm"]);
    assert_eq!((level.query::<Plant>().len(), BUILDS.get()), (4, 2));
    assert_ne!(level.find("A/Oak").unwrap().key(), level.find("C/Oak").unwrap().key());
}

#[test]
fn one_path_means_another_file_in_another_folder() {
    let tree = json!({"plant": "tree"});
    let files = [
        ("level", holders(&[("A", tree.clone()), ("Park", json!({"prefab": "north/park"}))])),
        ("north/park", holders(&[("B", tree)])),
        ("tree", model("Oak")),
        ("north/tree", model("Fir")),
    ];
    assert_eq!(leaves(quiet(&load(registry!(Plant), &files))), ["/A/Oak", "/Park/B/Fir"]);
}

#[test]
fn a_build_that_reads_its_holder_runs_for_each() {
    let potted = json!({"plant": "oak", "potted": true});
    let files =
        [("level", holders(&[("A", potted.clone()), ("B", potted)])), ("oak", model("Oak"))];
    let level = load(registry!(Plant), &files);
    assert_eq!(leaves(quiet(&level)), ["/A/A pot/Oak", "/B/B pot/Oak"]);
}

#[test]
fn each_holder_is_blamed_for_its_own_property() {
    for (path, code) in [("gone", "missing-file"), ("OAK", "letter-case")] {
        let level = holders(&[("A", json!({"plant": path})), ("B", json!({"Plant": path}))]);
        let level = load(registry!(Plant), &[("level", level), ("oak", model("Oak"))]);
        let [a, b] = loud(&level)[..] else { panic!("{:#?}", level.diagnostics()) };
        for (found, node, key) in [(a, "A", "plant"), (b, "B", "Plant")] {
            let place = (found.node.as_deref(), found.key.as_deref());
            assert_eq!((found.code, place), (code, (Some(node), Some(key))));
        }
        assert!(a.excerpt.as_ref().unwrap().column < b.excerpt.as_ref().unwrap().column);
    }
}
