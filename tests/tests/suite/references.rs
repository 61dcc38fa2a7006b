//! Which node a name means.

use gltf_components::{AssetPath, Level, NodeRef, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{document, faults, load, load_one, only, quiet, registry};

#[extras_component(key = "target", manual)]
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Target(Option<NodeRef>);

fn level(roots: Value, lamp: Value) -> Level {
    load(registry!(Target), &[("level.gltf", document(roots)), ("lamp.gltf", document(lamp))])
}

/// The path of each node with a reference, and of the node that it means.
#[track_caller]
fn links(level: &Level) -> Vec<String> {
    let resolve = |target: &Target| Some(level.resolve(target.0.as_ref()?).unwrap().path());
    let each = quiet(level).query::<Target>();
    each.map(|(node, target)| format!("{} -> {}", node.path(), resolve(target).unwrap_or_default()))
        .collect()
}

fn aims(name: &str, target: impl Into<Value>) -> Value {
    json!({"name": name, "extras": {"target": target.into()}})
}

fn lamp(name: &str) -> Value {
    json!({"name": name, "extras": {"prefab": "lamp.gltf"}})
}

#[test]
fn a_reference_is_a_name_a_pointer_or_nothing() {
    let pointer = json!({"name": "a/b", "type": "Object"});
    let roots = json!([aims("A", "a/b"), aims("B", pointer), aims("C", ""), aims("D", Value::Null), {"name": "a/b"}]);
    assert_eq!(links(&level(roots, json!([]))), ["/A -> /a/b", "/B -> /a/b", "/C -> ", "/D -> "]);
    let material = json!([aims("A", json!({"name": "A", "type": "Material"}))]);
    assert_eq!(only(&level(material, json!([]))).code, "wrong-type");
}

#[test]
fn the_worked_example_of_the_manual_holds() {
    let page = include_str!("../../../docs/data-format.md");
    let rows = page.lines().filter(|line| line.starts_with("| `/"));
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split('`').skip(1).step_by(2))));
    assert!(!rows.is_empty());
    for row in rows {
        let [from, reference, expected, ..] = row[..] else { panic!("{row:?}") };
        let node = |path: &str| {
            aims(path.rsplit('/').next().unwrap(), if path == from { reference } else { "" })
        };
        let room = |name: &str| {
            let children = ["Door", "Switch"].map(|child| node(&format!("/{name}/{child}")));
            json!({"name": name, "children": children})
        };
        let castle =
            [node("/Bell"), node("/Gate"), room("EastRoom"), room("WestRoom"), lamp("TowerSpot")];
        let tower = ["Flag", "Gate", "Guard"].map(|name| node(&format!("/TowerSpot/{name}")));
        let level = level(json!(castle), json!(tower));
        if expected.starts_with('/') {
            assert!(links(&level).contains(&format!("{from} -> {expected}")), "{row:?}");
        } else {
            assert_eq!(only(&level).code, expected, "{row:?}");
        }
    }
}

#[test]
fn each_prefab_instance_resolves_inside_itself_first() {
    let roots = json!([lamp("L1"), lamp("L2"), {"name": "Bulb"}, aims("Eye", "Bulb")]);
    let got = links(&level(roots, json!([aims("Switch", "Bulb"), {"name": "Bulb"}])));
    assert_eq!(got, ["/Eye -> /Bulb", "/L1/Switch -> /L1/Bulb", "/L2/Switch -> /L2/Bulb"]);
}

#[test]
fn references_cross_into_and_out_of_prefabs() {
    let got =
        links(&level(json!([lamp("L"), aims("Eye", "Switch")]), json!([aims("Switch", "Eye")])));
    assert_eq!(got, ["/Eye -> /L/Switch", "/L/Switch -> /Eye"]);
}

#[test]
fn collection_instances_resolve_under_the_nearest_ancestor() {
    let kit = |name| json!({"name": name, "children": [aims("Key", "Door"), {"name": "Door"}]});
    let got = links(&level(json!([kit("One"), kit("Two"), aims("Eye", "/Two/Door")]), json!([])));
    assert_eq!(got, ["/One/Key -> /One/Door", "/Two/Key -> /Two/Door", "/Eye -> /Two/Door"]);

    let ambiguous = level(json!([kit("One"), kit("Two"), aims("Eye", "Door")]), json!([]));
    assert_eq!(only(&ambiguous).code, "ambiguous-reference");
    assert!(only(&ambiguous).to_string().contains("\"/One/Door\" or \"/Two/Door\""));
}

#[test]
fn a_dangling_reference_suggests_a_name() {
    let level = level(json!([aims("Eye", "gate.002"), {"name": "Gate.002"}]), json!([]));
    let error = only(&level);
    assert_eq!((error.code, error.node.as_deref()), ("dangling-reference", Some("Eye")));
    assert_eq!(error.help.as_deref(), Some("did you mean \"Gate.002\"?"));
}

#[test]
fn an_override_refers_from_its_holder() {
    let overrides = json!({"Switch": {"target": "Bulb"}});
    let holder =
        json!({"name": "L", "extras": {"prefab": "lamp.gltf", "prefab_overrides": overrides}});
    let got = links(&level(
        json!([holder, {"name": "Bulb"}]),
        json!([aims("Switch", ""), {"name": "Bulb"}]),
    ));
    assert_eq!(got, ["/L/Switch -> /Bulb"]);
}

#[test]
fn nodes_are_found_by_name_or_path() {
    let level = level(
        json!([lamp("L1"), lamp("L2")]),
        json!([{"name": "Pole", "children": [{"name": "Bulb"}]}]),
    );
    let paths = |query| level.find_all(query).map(|node| node.path()).collect::<Vec<_>>();
    assert_eq!(paths("Bulb"), ["/L1/Pole/Bulb", "/L2/Pole/Bulb"]);
    assert_eq!(paths("L2/Bulb"), ["/L2/Pole/Bulb"]);
    assert_eq!(paths("/L2/Pole/Bulb"), ["/L2/Pole/Bulb"]);
    assert!(paths("/L2/Bulb").is_empty() && paths("bulb").is_empty());
}

#[test]
fn nearest_ancestor_agrees_with_brute_force_on_deep_trees() {
    let mut seed = 7_u64;
    let mut random = |below: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % below
    };
    let parents: Vec<usize> =
        (0..400).map(|node| node - random(3).min(node.max(1) - 1) - node.min(1)).collect();
    let is_door: Vec<bool> = parents.iter().map(|_| random(25) == 0).collect();
    let nodes = (0..parents.len()).map(|node| {
        let children: Vec<_> = (1..parents.len()).filter(|&child| parents[child] == node).collect();
        json!({"name": if is_door[node] { "Door" } else { "Key" }, "children": children, "extras": {"target": "Door"}})
    });
    let file = json!({"asset": {"version": "2.0"}, "nodes": nodes.collect::<Vec<_>>()});
    let level = load(registry!(Target), &[("a.gltf", file)]);

    for node in level.nodes() {
        let doors = [node].into_iter().chain(node.ancestors()).map(|top| {
            [top]
                .into_iter()
                .chain(top.descendants())
                .filter(|next| next.name() == Some("Door"))
                .collect::<Vec<_>>()
        });
        let nearest = doors.into_iter().find(|doors| !doors.is_empty()).unwrap();
        let got = node.get::<Target>().and_then(|target| level.resolve(target.0.as_ref()?));
        assert_eq!(got, (nearest.len() == 1).then(|| nearest[0]));
    }
    assert!(level.query::<Target>().len() > 20);
}

#[test]
fn the_paths_offered_for_an_ambiguous_name_resolve_it() {
    let kit = |name| json!({"name": name, "children": [{"name": "Door"}]});
    let from_outside =
        |target| level(json!([lamp("L"), aims("Eye", target)]), json!([kit("One"), kit("")]));
    assert!(only(&from_outside("Door")).to_string().contains(r#""/L/One/Door" or "/L/#3/Door""#));
    assert_eq!(links(&from_outside("/L/One/Door")), ["/Eye -> /L/One/Door"]);
    assert_eq!(links(&from_outside("/L/#3/Door")), ["/Eye -> /L/#3/Door"]);

    let from_inside =
        |target| level(json!([lamp("L")]), json!([kit("One"), kit("Two"), aims("Eye", target)]));
    assert!(only(&from_inside("Door")).to_string().contains(r#""/One/Door" or "/Two/Door""#));
    assert_eq!(links(&from_inside("/Two/Door")), ["/L/Eye -> /L/Two/Door"]);
}

#[test]
fn a_step_of_an_exact_path_may_hold_a_slash() {
    let roots = json!([{"name": "a/b", "children": [{"name": "c/d"}]}, aims("Eye", "/a/b/c/d")]);
    assert_eq!(links(&level(roots, json!([]))), ["/Eye -> /a/b/c/d"]);
}

#[test]
fn an_exact_path_starts_at_the_roots_of_its_own_file() {
    let kit = |eye| json!({"name": "Kit", "children": [{"name": "Door"}, aims(eye, "/Kit/Door")]});
    let mut holder = lamp("L");
    holder["children"] = json!([{"name": "Kit", "children": [{"name": "Door"}]}]);
    let level = level(json!([holder, lamp("L"), kit("Out")]), json!([{}, kit("In")]));
    assert_eq!(quiet(&level).query::<Target>().len(), 3);
    for (eye, target) in level.query::<Target>() {
        assert_eq!(level.resolve(target.0.as_ref().unwrap()).unwrap().parent(), eye.parent());
    }
}

#[test]
fn thousands_of_exact_paths_may_start_with_one_name() {
    let kit =
        |n| json!({"name": "Kit", "children": [aims(&format!("D{n}"), format!("/Kit/D{n}"))]});
    let level = level((0..8000).map(kit).collect(), json!([]));
    let targets = quiet(&level).query::<Target>();
    assert_eq!(targets.len(), 8000);
    for (door, target) in targets {
        assert_eq!(level.resolve(target.0.as_ref().unwrap()), Some(door));
    }
}

#[test]
fn a_reference_or_a_path_in_a_serde_default_is_checked() {
    #[extras_component(key = "follow", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(default)]
    struct Follow {
        whom: Vec<NodeRef>,
        icon: AssetPath,
    }
    impl Default for Follow {
        fn default() -> Self {
            Self { whom: vec!["Player".into()], icon: "eye.png".into() }
        }
    }
    let level = load_one::<Follow>(json!({"follow": true}));
    let expected = [("dangling-reference", "follow.whom[0]"), ("missing-file", "follow.icon")];
    assert_eq!(faults(&level), expected);
}
