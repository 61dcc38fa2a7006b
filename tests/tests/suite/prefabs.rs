//! Prefabs, their overrides, and edits from code.

mod parts;

use std::io;
use std::sync::{Arc, Mutex};

use gltf_components::file::ReadSeek;
use gltf_components::glam::Vec3;
use gltf_components::raw::Origin;
use gltf_components::{AssetPath, Changes, Level, Loader, Memory, Source, extras_component};
use gltf_components_std::prefab::Prefab;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{Requests, document, faults, load, loader, only, quiet, registry, seeded};

#[extras_component(key = "light", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Light {
    watts: u32,
    #[extras(default = 1)]
    rays: u32,
    cookie: Option<AssetPath>,
}

#[extras_component(key = "hum", flag, manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Hum {
    hum_pitch: u32,
}

/// A street of `holders`, whose lamps hold bulbs. The nested prefab overrides its bulb to 40 watts.
fn files(holders: Value) -> Vec<(&'static str, Value)> {
    let socket =
        json!({"prefab": "bulb.gltf", "prefab_overrides": {"Bulb": {"light": {"watts": 40}}}});
    let pole = json!({"name": "Pole", "extras": {"hum": true, "hum_pitch": 50}, "translation": [0, 2, 0],
        "children": [{"name": "Socket", "extras": socket}]});
    vec![
        ("street.gltf", document(holders)),
        ("props/lamp.gltf", document(json!([pole]))),
        (
            "props/bulb.gltf",
            document(json!([{"name": "Bulb", "extras": {"light": {"watts": 10, "rays": 7}}}])),
        ),
        ("star.png", json!(null)),
    ]
}

fn street(holders: Value) -> Level {
    load(registry!(Light, Hum), &files(holders))
}

fn lamp(name: &str, overrides: Value) -> Value {
    json!({"name": name, "extras": {"prefab": "props/lamp.gltf", "prefab_overrides": overrides}})
}

fn light(level: &Level, path: &str) -> Option<(u32, u32)> {
    level.find(path).unwrap().get::<Light>().map(|light| (light.watts, light.rays))
}

#[test]
fn roots_hang_from_the_holder() {
    let level = street(
        json!([{"name": "A", "scale": [2, 2, 2], "extras": {"prefab": "//props\\lamp.gltf"}}]),
    );
    let bulb = quiet(&level).find("/A/Pole/Socket/Bulb").unwrap();
    assert_eq!(Vec3::from(bulb.world_transform().translation), Vec3::new(0.0, 4.0, 0.0));
    assert_eq!((bulb.file(), bulb.holder().unwrap().name()), ("props/bulb.gltf", Some("Socket")));
    assert_eq!(bulb.holder().unwrap().get::<Prefab>().unwrap().path().as_str(), "props/bulb.gltf");
    assert!(level.files().eq(["props/bulb.gltf", "props/lamp.gltf", "street.gltf"]));
}

#[test]
fn the_outermost_override_wins_field_by_field_and_only_in_its_instance() {
    let level = street(json!([
        lamp("Plain", json!({})),
        lamp(
            "Bright",
            json!({"Socket/Bulb": {"light": {"watts": 90}}, "Pole": {"Hum Pitch": "60"}})
        ),
        lamp("Later", json!({})),
    ]));
    let lights = ["Plain/Bulb", "Bright/Bulb", "Later/Bulb"].map(|path| light(quiet(&level), path));
    assert_eq!(lights, [Some((40, 7)), Some((90, 7)), Some((40, 7))]);
    assert!(level.query::<Hum>().map(|(_, hum)| hum.hum_pitch).eq([50, 60, 50]));
}

#[test]
fn overrides_add_and_remove_components() {
    let overrides =
        json!({"Pole": {"hum": false, "light": {"watts": 5}}, "Pole/Socket/Bulb": {"light": null}});
    let level = street(json!([lamp("A", overrides)]));
    assert_eq!((light(quiet(&level), "Pole"), light(&level, "Bulb")), (Some((5, 1)), None));
    assert_eq!(level.query::<Hum>().len(), 0);
}

#[test]
fn a_path_in_an_override_is_relative_to_the_file_that_holds_it() {
    let level =
        street(json!([lamp("A", json!({"Socket/Bulb": {"light": {"cookie": "star.png"}}}))]));
    assert_eq!(quiet(&level).query::<Light>().next().unwrap().1.cookie, Some("star.png".into()));
}

#[test]
fn a_holder_may_share_its_name_with_a_node_inside() {
    let outer = json!([{"extras": {"prefab": "b.gltf", "prefab_overrides": {"X/Y": {"light": {"watts": 1}}}}}]);
    let middle = json!([{"name": "X", "extras": {"prefab": "c.gltf"}}]);
    let inner = json!([{"name": "X", "children": [{"name": "Y"}]}]);
    let level = load(
        registry!(Light),
        &[("a.gltf", document(outer)), ("b.gltf", document(middle)), ("c.gltf", document(inner))],
    );
    assert_eq!(light(quiet(&level), "Y"), Some((1, 1)));
}

#[test]
fn mistakes_in_overrides_are_reported_where_they_were_typed() {
    let unmatched = street(json!([lamp("A", json!({"Pale": {"hum": false}}))]));
    assert_eq!(faults(&unmatched), [("unmatched-override", "prefab_overrides.Pale")]);
    assert_eq!(only(&unmatched).help.as_deref(), Some("did you mean \"Pole\"?"));

    let wrong = street(json!([lamp("A", json!({"Pole": {"hum_pitch": "low"}}))]));
    let error = only(&wrong);
    assert_eq!((&*error.file, error.node.as_deref()), ("street.gltf", Some("Pole")));
    assert!(error.excerpt.as_ref().unwrap().text.contains("\"low\""));
    assert_eq!(
        faults(&street(json!([lamp("A", json!({"Pole": {"colour": 1}}))]))),
        [("unknown-key", "colour")]
    );
}

#[test]
fn scene_extras_go_to_the_holder_which_wins_key_by_key() {
    let holder = |name, extras| json!({"name": name, "extras": extras});
    let mut files = files(json!([
        holder("A", json!({"prefab": "props/bulb.gltf"})),
        holder("B", json!({"prefab": "props/bulb.gltf", "hum_pitch": 2, "light": {"watts": 3}})),
        holder("C", json!({"prefab": "props/bulb.gltf", "hum": false})),
    ]));
    files[2].1["scenes"][0]["extras"] = json!({"hum": true, "hum_pitch": 1});
    let level = load(registry!(Light, Hum), &files);
    let hums: Vec<_> =
        quiet(&level).query::<Hum>().map(|(node, hum)| (node.to_string(), hum.hum_pitch)).collect();
    assert_eq!(hums, [("A".to_owned(), 1), ("B".to_owned(), 2)]);
    assert_eq!(
        (level.query::<Prefab>().len(), level.query::<Light>().len(), level.nodes().len()),
        (3, 4, 6)
    );
}

#[test]
fn a_mistake_in_a_prefab_is_listed_once_with_its_chain_and_a_count() {
    let mut files = files((0..30).map(|n| lamp(&format!("L{n}"), json!({}))).collect());
    files[2].1["nodes"][0]["extras"]["light"]["rays"] = "many".into();
    let level = load(registry!(Light, Hum), &files);
    let error = only(&level);
    assert_eq!((&*error.file, error.count), ("props/bulb.gltf", 30));
    let chain: Vec<_> = error.prefab_chain.iter().map(|link| (&*link.file, &*link.node)).collect();
    assert_eq!(chain, [("street.gltf", "L0"), ("props/lamp.gltf", "Socket")]);
}

#[test]
fn a_cycle_is_reported_with_its_chain() {
    let to = |path| document(json!([{"name": "Hop", "extras": {"prefab": path}}]));
    let level = load(
        registry!(),
        &[("a.gltf", to("b.gltf")), ("b.gltf", to("c.gltf")), ("c.gltf", to("./b.gltf"))],
    );
    assert_eq!(only(&level).message, "a file instantiates itself: b.gltf -> c.gltf -> b.gltf");
}

#[test]
fn each_file_is_opened_as_often_for_many_instances_as_for_one() {
    struct Counting(Memory, Mutex<usize>);
    impl Source for Counting {
        fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
            *self.1.lock().unwrap() += 1;
            self.0.open(path)
        }
    }
    let opens = |count| {
        let files = files((0..count).map(|_| lamp("L", json!({}))).collect());
        let memory =
            files.iter().fold(Memory::new(), |all, (path, json)| all.with(*path, json.to_string()));
        let source = Arc::new(Counting(memory, Mutex::new(0)));
        Loader::with_source(registry!(Light, Hum), source.clone()).load("street.gltf").unwrap();
        *source.1.lock().unwrap()
    };
    assert_eq!(opens(50), opens(1));
}

#[test]
fn an_edit_swaps_a_prefab_and_lasts_through_reloads() {
    let loader =
        loader(registry!(Light, Hum), &files(json!([lamp("A", json!({})), lamp("B", json!({}))])));
    let level = loader.load("street.gltf").unwrap();
    let holder = level.find("A").unwrap().key();

    let swapped =
        loader.reload(&loader.edit(&level, holder, "prefab", "props/bulb.gltf").unwrap()).unwrap();
    assert!(swapped.node(holder).unwrap().children().map(|child| child.path()).eq(["/A/Bulb"]));
    assert_eq!(light(&swapped, "B/Bulb"), Some((40, 7)));
    assert_eq!(
        loader.edit(&level, holder, "prefab", "gone.gltf").unwrap_err().diagnostics()[0].code,
        "missing-file"
    );
}

#[test]
fn an_exact_path_overrides_a_root_whose_name_recurs_below() {
    let car = json!([{"name": "Wheel"}, {"name": "Boot", "children": [{"name": "Wheel"}]}]);
    let overrides = json!({"/Wheel": {"light": {"watts": 1}}});
    let holder =
        json!([{"name": "A", "extras": {"prefab": "b.gltf", "prefab_overrides": overrides}}]);
    let level = load(registry!(Light), &[("a.gltf", document(holder)), ("b.gltf", document(car))]);
    assert!(quiet(&level).query::<Light>().map(|(node, _)| node.path()).eq(["/A/Wheel"]));
}

#[test]
fn overrides_of_one_holder_must_agree_field_by_field() {
    let both = |other: Value| {
        let first = json!({"light": {"watts": 1}});
        street(json!([lamp("A", json!({"Socket/Bulb": first, "Pole/Socket/Bulb": other}))]))
    };
    assert_eq!(light(quiet(&both(json!({"light": {"rays": 2}}))), "Bulb"), Some((1, 2)));
    let clash = both(json!({"light": {"watts": 2}}));
    assert_eq!(faults(&clash), [("conflicting-spellings", "light.watts")]);
    assert_eq!(faults(&both(json!({"light": 5}))), [("wrong-type", "light")]);
}

#[test]
fn a_renumbered_key_wins_in_an_override_too() {
    let overrides = json!({"Pole": {"hum_pitch": 1, "hum_pitch.001": 2}});
    let mut files = files(json!([lamp("A", overrides)]));
    files[0].1["asset"]["generator"] = "Khronos glTF Blender I/O v5.0.21".into();
    let level = load(registry!(Light, Hum), &files);
    let (pole, hum) = quiet(&level).query::<Hum>().next().unwrap();
    assert_eq!((hum.hum_pitch, pole.properties().next().unwrap().json), (2, "2"));
}

#[test]
fn indenting_overrides_changes_no_component() {
    let files = files(json!([lamp("A", json!({"Pole": {"hum_pitch": 60}}))]));
    let pretty =
        files.iter().fold(Memory::new(), |all, (path, json)| all.with(*path, format!("{json:#}")));
    let indented = Loader::with_source(registry!(Light, Hum), pretty).load("street.gltf").unwrap();
    let changes = Changes::between(&load(registry!(Light, Hum), &files), &indented);
    assert_eq!(changes.to_string(), "no changes");
}

#[test]
fn edits_of_one_struct_add_up() {
    let loader = loader(registry!(Light, Hum), &files(json!([lamp("A", json!({}))])));
    let mut level = loader.load("street.gltf").unwrap();
    let bulb = level.find("Bulb").unwrap().key();
    let mut edit = |value| {
        level = loader.edit(&level, bulb, "light", value).unwrap();
        light(quiet(&level), "Bulb")
    };
    assert_eq!(edit(json!({"watts": 1})), Some((1, 7)));
    assert_eq!(edit(json!({"rays": 2})), Some((1, 2)));
    assert_eq!(edit(json!({"Watts": 3})), Some((3, 2)));
    assert_eq!(edit(json!(null)), None);
}

#[test]
fn overrides_that_could_not_be_written_back_are_refused() {
    for value in [r#""\ud83c""#, "1e999"] {
        let file = document(json!([lamp("A", json!({"Pole": {"other": "@"}}))]));
        let files = Memory::new().with("a.gltf", file.to_string().replace("\"@\"", value));
        let level = Loader::with_source(registry!(), files).load_lenient("a.gltf");
        assert_eq!(faults(&level)[0], ("invalid-value", "prefab_overrides"));
        assert_eq!(level.query::<Prefab>().len(), 0);
    }
}

/// Whether an override's `steps` lead to the end of `line`: names, each with whether it is a holder's.
fn leads_to(steps: &[&str], line: &[(&str, bool)]) -> bool {
    if let ["", exact @ ..] = steps {
        return line.iter().map(|(name, _)| name).eq(exact);
    }
    (0..1_u32 << line.len()).any(|chosen| {
        let is_chosen = |at: usize| chosen >> at & 1 == 1;
        let is_needed = |at: usize| line[at].1 || at + 1 == line.len();
        (0..line.len()).all(|at| is_chosen(at) || !is_needed(at))
            && (0..line.len()).filter(|&at| is_chosen(at)).map(|at| &line[at].0).eq(steps)
    })
}

proptest::proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn overrides_reach_the_nodes_that_brute_force_finds(
        names in proptest::collection::vec("[ab]", 7),
        paths in proptest::collection::btree_set("/?[ab](/[ab]){0,4}", 1..12),
    ) {
        let chain = |names: &[String], end: Value| {
            let link = |below, name| json!([{"name": name, "children": below}]);
            document(names.iter().rfold(json!([end]), link))
        };
        let rules = paths.iter().map(|path| (path.clone(), json!({path: 1})));
        let extras = json!({"prefab": "b", "prefab_overrides": Value::from_iter(rules)});
        let level = load(registry!(), &[
            ("a", chain(&names[..1], json!({"name": "a", "extras": extras}))),
            ("b", chain(&names[1..3], json!({"name": names[3], "extras": {"prefab": "c"}}))),
            ("c", chain(&names[4..6], json!({"name": names[6]}))),
        ]);

        let inside: Vec<_> = level.nodes().skip(2).collect();
        let line: Vec<_> = inside.iter().map(|it| (it.name().unwrap(), *it == inside[2])).collect();
        for (at, node) in inside.iter().enumerate() {
            let laid = node.properties().filter(|it| it.origin == Origin::Override);
            let leads = |path: &&String| leads_to(&Vec::from_iter(path.split('/')), &line[..=at]);
            let expected: Vec<_> = paths.iter().filter(leads).collect();
            assert_eq!(laid.map(|it| it.key).collect::<Vec<_>>(), expected);
        }
    }
}

#[test]
fn thousands_of_overrides_may_end_in_one_name() {
    let car = |n| json!({"name": format!("Car{n}"), "children": [{"name": "Wheel"}]});
    let rule = |n| (format!("Car{n}/Wheel"), json!({"light": {"watts": n}}));
    let extras = json!({"prefab": "b", "prefab_overrides": Value::from_iter((0..5000).map(rule))});
    let files = [
        ("a", document(json!([{"extras": extras}]))),
        ("b", document((0..5000).map(car).collect())),
    ];
    let level = load(registry!(Light), &files);
    assert!(quiet(&level).query::<Light>().map(|(_, light)| light.watts).eq(0..5000));
}
