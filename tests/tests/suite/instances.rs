//! Files that a user's own component instantiates, and what a prefab's scene gives its holder.

use std::sync::atomic::{AtomicUsize, Ordering};

use gltf_components::glam::Affine3A;
use gltf_components::{
    AssetPath, Build, Changes, Context, Instance, Level, Limits, NodeRef, Overrides, Problem,
    Severity, extras_component,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{Requests, document, faults, load, loader, only, quiet, registry};

/// One copy of a file for each name.
#[extras_component(key = "row", build, manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Row {
    file: AssetPath,
    names: Vec<String>,
    #[serde(default)]
    overrides: Overrides,
}

impl Build for Row {
    fn build(row: Self, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        for name in &row.names {
            let copy = Instance::new(&row.file).overrides(&row.overrides);
            cx.instantiate(copy.at(name, Affine3A::IDENTITY))?;
        }
        Ok(Some(row))
    }
}

/// It holds a reference, so its file comes after all others.
#[extras_component(key = "turret", build, manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Turret {
    file: AssetPath,
    aim: NodeRef,
}

impl Build for Turret {
    fn build(turret: Self, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        cx.instantiate(Instance::new(&turret.file))?;
        Ok(Some(turret))
    }
}

#[extras_component(key = "target", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Target(NodeRef);

#[extras_component(key = "health", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Health(u32);

fn level(roots: Value, part: Value) -> Level {
    let files = [("level.gltf", document(roots)), ("part.gltf", part)];
    load(registry!(Row, Turret, Target, Health), &files)
}

fn row(names: &[&str], overrides: Value) -> Value {
    let row = json!({"file": "part.gltf", "names": names, "overrides": overrides});
    json!([{"name": "Row", "extras": {"row": row}}])
}

fn with_scene(roots: Value, extras: Value) -> Value {
    let mut file = document(roots);
    file["scenes"][0]["extras"] = extras;
    file
}

fn kit(name: &str) -> Value {
    json!({"name": name, "children": [{"name": "Door"}]})
}

#[track_caller]
fn targets(level: &Level) -> Vec<String> {
    let each = quiet(level).query::<Target>();
    each.map(|(_, target)| level.resolve(&target.0).unwrap().path()).collect()
}

fn healths(level: &Level) -> Vec<String> {
    level.query::<Health>().map(|(node, health)| format!("{} {}", node.path(), health.0)).collect()
}

#[test]
fn an_exact_path_starts_below_the_placement() {
    let part = document(json!([kit("One"), kit("Two"), {"extras": {"target": "/Two/Door"}}]));
    let level = level(row(&["A", "B"], json!({})), part);
    assert_eq!(targets(&level), ["/Row/A/Two/Door", "/Row/B/Two/Door"]);
}

#[test]
fn a_placement_may_share_its_name_with_a_node_inside() {
    let part = document(json!([{"name": "Tree"}, {"extras": {"target": "Tree"}}]));
    assert_eq!(targets(&level(row(&["Tree"], json!({})), part)), ["/Row/Tree/Tree"]);
}

#[test]
fn a_scene_or_material_refers_from_its_whole_file() {
    let holder = json!([{"name": "H", "extras": {"prefab": "part.gltf"}}, {"name": "Two"}]);
    let kits = || json!([kit("One"), kit("Two")]);
    let scene = |target| level(holder.clone(), with_scene(kits(), json!({"target": target})));
    assert_eq!(targets(&scene("Two")), ["/H/Two"]);
    assert_eq!(only(&scene("Door")).code, "ambiguous-reference");

    let mut part = document(kits());
    part["materials"] = json!([{"extras": {"target": "Door"}}]);
    assert_eq!(only(&level(holder, part)).code, "ambiguous-reference");
}

#[test]
fn an_override_may_single_out_one_copy() {
    let part = || document(json!([{"name": "Tree"}]));
    let one = level(row(&["A", "B", "C"], json!({"B/Tree": {"health": 2}})), part());
    assert_eq!(healths(quiet(&one)), ["/Row/B/Tree 2"]);

    let none = level(row(&["A", "B", "C"], json!({"D/Tree": {"health": 2}})), part());
    assert_eq!((only(&none).code, only(&none).count), ("unmatched-override", 1));
}

#[test]
fn a_scene_cannot_change_how_its_own_file_was_instantiated() {
    let overrides = json!({"prefab_overrides": {"Tree": {"health": 2}}});
    let part = with_scene(json!([{"name": "Tree"}]), overrides);
    let level = level(json!([{"name": "H", "extras": {"prefab": "part.gltf"}}]), part);
    assert_eq!(faults(&level), [("unused-field", "prefab")]);
}

#[test]
fn a_holder_with_a_reference_gets_its_scene_properties() {
    let turret = |name, health: Value| {
        let turret = json!({"file": "part.gltf", "aim": "A"});
        json!({"name": name, "extras": {"turret": turret, "Health": health, "target": name}})
    };
    let mut roots = json!([turret("A", json!(1)), turret("B", json!(0)), turret("C", json!(null))]);
    roots[1]["extras"].as_object_mut().unwrap().remove("Health");
    let level = level(roots, with_scene(json!([{"name": "Gun"}]), json!({"health": 9})));
    assert_eq!(healths(&level), ["/A 1", "/B 9"]);
    assert_eq!(targets(&level), ["/A", "/B", "/C"]);
    assert_eq!((level.query::<Turret>().len(), level.nodes().len()), (3, 6));
}

#[test]
fn other_tools_keys_on_a_scene_do_not_build_its_holders_twice() {
    static BUILDS: AtomicUsize = AtomicUsize::new(0);

    #[extras_component(key = "counted", build, manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Counted;

    impl Build for Counted {
        fn build(_: Self, _: &mut Context<'_>) -> Result<Option<Self>, Problem> {
            BUILDS.fetch_add(1, Ordering::Relaxed);
            Ok(Some(Self))
        }
    }

    let holders = vec![json!({"extras": {"prefab": "part.gltf", "counted": true}}); 10];
    let part = with_scene(json!([{}]), json!({"bake_settings": {}}));
    let level =
        load(registry!(Counted), &[("a.gltf", document(holders.into())), ("part.gltf", part)]);
    assert_eq!(level.diagnostics()[0].key.as_deref(), Some("bake_settings"));
    // The first holder finds out whose the key is.
    assert_eq!(BUILDS.load(Ordering::Relaxed), 11);
}

#[test]
fn a_build_that_passes_the_node_limit_ends_all_instantiating() {
    let mut limits = Limits::default();
    limits.nodes = 20;
    let mut roots = vec![row(&["Copy"; 30], json!({}))[0].clone(); 3];
    roots.push(row(&["Copy"], json!({}))[0].clone());
    let files = [("a.gltf", document(roots.into())), ("part.gltf", document(json!([{}])))];
    let level = loader(registry!(Row), &files).limits(limits).load_lenient("a.gltf");
    assert_eq!((only(&level).code, only(&level).count), ("limit-exceeded", 1));
    assert_eq!(level.nodes().len(), 4);
}

#[test]
fn each_mention_of_a_missing_file_is_one_error() {
    #[extras_component(key = "kit", build, manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Kit(Vec<AssetPath>);

    impl Build for Kit {
        fn build(kit: Self, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
            kit.0.iter().try_for_each(|file| cx.instantiate(Instance::new(file)))?;
            Ok(Some(kit))
        }
    }

    let roots = json!([{"extras": {"kit": ["gone.glb", "gone.glb"]}}]);
    let level = load(registry!(Kit), &[("a.gltf", document(roots))]);
    assert_eq!(faults(&level), [("missing-file", "kit[0]"), ("missing-file", "kit[1]")]);
    assert!(level.diagnostics().iter().all(|found| found.severity == Severity::Error));
}

#[test]
fn a_lenient_load_gives_only_finite_transforms() {
    let load = || level(json!([{"rotation": [0, 0, 0, 0]}]), json!(null));
    let level = load();
    assert_eq!(only(&level).code, "not-finite");
    assert_eq!(level.nodes().next().unwrap().local_transform(), Affine3A::IDENTITY);
    assert!(Changes::between(&level, &load()).is_empty());
}
