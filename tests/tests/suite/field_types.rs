//! The standard library's types as fields, newtypes, and serde's `tag`, `flatten` and `try_from`.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::num::NonZero;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use gltf_components::glam::Vec3;
use gltf_components::schema::Manifest;
use gltf_components::{
    Changes, Edits, NodeRef, Overrides, Property, Register, Registry, conformance, extras_component,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{document, faults, load, load_one, loader, only, quiet, read, registry};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Property, Serialize, Deserialize,
)]
enum Element {
    Fire = 1,
    IceCold = 4,
}

#[extras_component(key = "turret", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Turret {
    #[extras(default = 1.5, max = 60)]
    reload: Duration,
    #[extras(default = 1.0..2.0, min = 0, unit = "m")]
    reach: Range<f32>,
    burst: Option<RangeInclusive<u8>>,
    #[extras(default)]
    pauses: VecDeque<Duration>,
    #[extras(default = [Element::Fire, Element::IceCold].into())]
    hurts: HashSet<Element>,
    #[serde(default)]
    tags: BTreeSet<String>,
    #[extras(default, max = 1)]
    armour: HashMap<Element, f32>,
    #[extras(default)]
    drops: BTreeMap<i8, String>,
    #[extras(default = 2)]
    barrels: NonZero<u8>,
    spin: Option<NonZero<i32>>,
    #[extras(default = 1)]
    scale: f32,
}

/// Asserts the code and the key of the one fault that each value gives under `key`.
#[track_caller]
fn refuses<T: Register>(key: &str, cases: &[(Value, &str, &str)]) {
    for (value, code, path) in cases {
        assert_eq!(faults(&load_one::<T>(json!({key: value}))), [(*code, *path)], "{value}");
    }
}

#[test]
fn everyday_types_take_every_spelling() {
    let turret: Turret = read(json!({"turret": {
        "Reload": "0.1", "reach": ["0.5", 4], "burst": {"Start": 2, "end": "2"},
        "pauses": [2, {"secs": 1, "nanos": 5}], "hurts": ["ice cold", 1], "tags": ["b", "a"],
        "armour": {"FIRE": "0.5", "4": 1}, "drops": {"-3": "key", "7.0": "coin"},
        "barrels": 3.0, "spin": "-1",
    }}));
    let expected = Turret {
        reload: Duration::from_millis(100),
        reach: 0.5..4.0,
        burst: Some(2..=2),
        pauses: [Duration::from_secs(2), Duration::new(1, 5)].into(),
        hurts: [Element::Fire, Element::IceCold].into(),
        tags: ["a".into(), "b".into()].into(),
        armour: [(Element::Fire, 0.5), (Element::IceCold, 1.0)].into(),
        drops: [(-3, "key".into()), (7, "coin".into())].into(),
        barrels: NonZero::new(3).unwrap(),
        spin: NonZero::new(-1),
        scale: 1.0,
    };
    assert_eq!(turret, expected);

    let plain: Turret = read(json!({"turret": true}));
    assert_eq!(
        (plain.reload, plain.reach, plain.barrels.get()),
        (Duration::from_millis(1500), 1.0..2.0, 2)
    );
}

#[test]
fn a_mistake_in_an_everyday_type_is_located() {
    refuses::<Turret>(
        "turret",
        &[
            (json!({"reload": -1}), "out-of-range", "turret.reload"),
            (json!({"reload": 61}), "out-of-range", "turret.reload"),
            (json!({"reload": {"secs": 61, "nanos": 0}}), "out-of-range", "turret.reload"),
            (json!({"pauses": [1, 1e30]}), "out-of-range", "turret.pauses[1]"),
            (json!({"reach": [3, 2]}), "out-of-range", "turret.reach"),
            (json!({"reach": [-1, 2]}), "out-of-range", "turret.reach[0]"),
            (json!({"reach": 2}), "wrong-type", "turret.reach"),
            (json!({"hurts": ["Fire", "Wind"]}), "unknown-variant", "turret.hurts[1]"),
            (json!({"hurts": ["Fire", "fire"]}), "repeated-item", "turret.hurts[1]"),
            (json!({"armour": {"Fier": 1}}), "unknown-variant", "turret.armour.Fier"),
            (json!({"armour": {"Fire": 2}}), "out-of-range", "turret.armour.Fire"),
            (json!({"armour": {"1": 1, "Fire": 0}}), "conflicting-spellings", "turret.armour.1"),
            (json!({"drops": {"200": "a"}}), "out-of-range", "turret.drops.200"),
            (json!({"drops": {"a\"b": "a"}}), "wrong-type", "turret.drops.a\"b"),
            (json!({"barrels": 0}), "out-of-range", "turret.barrels"),
            (json!({"spin": 0}), "out-of-range", "turret.spin"),
        ],
    );
}

#[extras_component(key = "health", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Health(#[extras(default = 100, min = 0)] f32);

#[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
struct Offset(Vec3);

#[extras_component(key = "boss", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Boss {
    #[extras(max = 500, unit = "hp")]
    health: Health,
    #[extras(blender_axes)]
    weak_spot: Option<Offset>,
}

#[test]
fn a_newtype_has_a_default_and_passes_attributes_on() {
    assert_eq!(read::<Health>(json!({"health": true})), Health(100.0));
    assert_eq!(read::<Health>(json!({"health": 1})), Health(1.0));
    let boss = Boss { health: Health(100.0), weak_spot: Some(Offset(Vec3::new(1.0, 3.0, -2.0))) };
    assert_eq!(read::<Boss>(json!({"boss": {"weak_spot": [1, 2, 3]}})), boss);
    let level = load_one::<Boss>(json!({"boss": {"health": -1}}));
    assert_eq!(only(&level).message, "must be from 0 to 500 hp, found -1");
}

#[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Beam {
    Point,
    SpotLight {
        #[extras(default = 45, max = 180)]
        angle: f32,
        aim: Option<NodeRef>,
        element: Option<Element>,
        #[extras(default)]
        levels: BTreeMap<u8, Duration>,
        #[extras(default)]
        changes: Overrides,
    },
    Area(Size),
}

#[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
struct Size {
    width: u8,
    #[extras(default = 1)]
    height: u8,
}

#[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
#[serde(tag = "t", content = "c")]
enum Flicker {
    Never,
    Every(Duration),
}

#[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
struct Power {
    #[extras(default = 60, min = 1)]
    watts: u16,
}

#[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
enum Mount {
    Loose,
    Raised(f32),
}

#[extras_component(key = "lamp", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Lamp {
    #[serde(flatten)]
    power: Power,
    #[serde(flatten)]
    kind: Beam,
    #[serde(flatten)]
    mount: Option<Mount>,
    #[extras(default = Flicker::Every(Duration::from_secs(2)))]
    flicker: Flicker,
    #[extras(default = vec![Beam::Point, Beam::Area(Size { width: 2, height: 3 })])]
    spares: Vec<Beam>,
}

#[test]
fn tags_and_flattened_fields_read_as_serde_has_them() {
    let cases = [
        json!({"watts": 5, "kind": "point", "flicker": {"t": "Never"}, "spares": []}),
        json!({"watts": 5, "kind": "area", "width": 1, "height": 2, "spares": [],
               "flicker": {"t": "Every", "c": {"secs": 1, "nanos": 0}}}),
        json!({"watts": 5, "kind": "point", "Loose": null, "flicker": {"t": "Never"},
               "spares": [{"kind": "area", "width": 1, "height": 2}]}),
    ];
    for case in cases {
        assert_eq!(read::<Lamp>(json!({"lamp": case})), serde_json::from_value(case).unwrap());
    }
}

#[test]
fn spellings_and_references_work_under_a_tag() {
    let lamp = json!({"Kind": "Spot Light", "ANGLE": "30", "aim": {"name": "Thing"}, "element": 4,
        "levels": {"2": "0.5"}, "changes": {"A": {}}, "raised": "2", "flicker": {"T": 1, "C": "3"}});
    let level = load_one::<Lamp>(json!({"lamp": lamp}));
    let (node, lamp) = quiet(&level).query::<Lamp>().next().unwrap();
    let Beam::SpotLight { angle, aim, element, levels, changes } = &lamp.kind else {
        panic!("{lamp:?}")
    };
    assert_eq!(
        (*angle, *element, levels[&2]),
        (30.0, Some(Element::IceCold), Duration::from_millis(500))
    );
    assert_eq!(level.resolve(aim.as_ref().unwrap()), Some(node));
    assert!(!changes.is_empty());
    assert_eq!((lamp.power.watts, &lamp.mount), (60, &Some(Mount::Raised(2.0))));
    assert_eq!(lamp.flicker, Flicker::Every(Duration::from_secs(3)));
    assert_eq!(lamp.spares, [Beam::Point, Beam::Area(Size { width: 2, height: 3 })]);
}

#[test]
fn a_mistake_under_a_tag_is_located() {
    refuses::<Lamp>(
        "lamp",
        &[
            (json!({}), "missing-field", "lamp.kind"),
            (json!({"kind": "pint"}), "unknown-variant", "lamp.kind"),
            (json!({"kind": "point", "Kind": "area"}), "conflicting-spellings", "lamp.Kind"),
            (json!({"kind": "point", "watts": 0}), "out-of-range", "lamp.watts"),
            (json!({"kind": "point", "angle": 3}), "unknown-field", "lamp.angle"),
            (json!({"kind": "point", "wats": 3}), "unknown-field", "lamp.wats"),
            (json!({"kind": "spot_light", "angle": 200}), "out-of-range", "lamp.angle"),
            (json!({"kind": "spot_light", "aim": "Nobody"}), "dangling-reference", "lamp.aim"),
            (json!({"kind": "area"}), "missing-field", "lamp.width"),
            (
                json!({"kind": 0, "spares": [{"kind": "area", "width": -1}]}),
                "out-of-range",
                "lamp.spares[0].width",
            ),
            (json!({"kind": 0, "flicker": {"t": "Every"}}), "wrong-type", "lamp.flicker"),
            (
                json!({"kind": 0, "flicker": {"t": "Every", "c": "x"}}),
                "wrong-type",
                "lamp.flicker.c",
            ),
        ],
    );
}

#[test]
fn an_override_can_change_a_flattened_variant_or_one_of_its_fields() {
    let lamp = json!({"lamp": {"watts": 7, "kind": "area", "width": 4, "height": 5}});
    let prefab = document(json!([{"name": "Bulb", "extras": lamp}]));
    for (change, expected) in [
        (json!({"kind": "point"}), Beam::Point),
        (json!({"width": 9}), Beam::Area(Size { width: 9, height: 5 })),
    ] {
        let holder = json!({"prefab": "lamp.gltf", "prefab_overrides": {"Bulb": {"lamp": change}}});
        let files =
            [("level.gltf", document(json!([{"extras": holder}]))), ("lamp.gltf", prefab.clone())];
        let level = load(registry!(Lamp), &files);
        let (_, lamp) = quiet(&level).query::<Lamp>().next().unwrap();
        assert_eq!((lamp.power.watts, &lamp.kind), (7, &expected));
    }
}

#[extras_component(key = "stats", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Stats {
    name: String,
    #[serde(flatten)]
    rest: BTreeMap<String, u8>,
}

#[extras_component(key = "heater", flag, manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Heater {
    #[serde(flatten)]
    power: Power,
}

#[test]
fn a_flattened_map_takes_the_rest_and_a_flattened_struct_can_stand_beside_a_flag() {
    let stats: Stats = read(json!({"stats": {"Name": "Orc", "rest": "1", "Max HP": 9}}));
    assert_eq!(stats.rest, [("rest".into(), 1), ("Max HP".into(), 9)].into());
    refuses::<Stats>("stats", &[(json!({"name": "", "hp": 300}), "out-of-range", "stats.hp")]);
    assert_eq!(read::<Heater>(json!({"heater": 1, "Watts": "9"})).power.watts, 9);
}

#[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
#[serde(try_from = "u8")]
struct Even(#[extras(max = 100)] u8);

impl TryFrom<u8> for Even {
    type Error = String;

    fn try_from(number: u8) -> Result<Self, String> {
        if number.is_multiple_of(2) { Ok(Self(number)) } else { Err(format!("{number} is odd")) }
    }
}

#[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
#[serde(try_from = "Size", into = "Size")]
struct Square {
    side: u8,
}

impl TryFrom<Size> for Square {
    type Error = &'static str;

    fn try_from(size: Size) -> Result<Self, Self::Error> {
        if size.width == size.height {
            Ok(Self { side: size.width })
        } else {
            Err("it is no square")
        }
    }
}

impl From<Square> for Size {
    fn from(Square { side }: Square) -> Self {
        Self { width: side, height: side }
    }
}

#[extras_component(key = "court", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Court {
    #[extras(default)]
    players: Vec<Even>,
    #[extras(default)]
    floors: BTreeMap<Element, Square>,
}

#[test]
fn try_from_takes_the_spellings_of_its_source_and_its_refusal_is_located() {
    let court: Court = read(json!({"court": {"players": ["4"], "floors": {"fire": {"Width": 1}}}}));
    assert_eq!((&court.players[0], &court.floors[&Element::Fire]), (&Even(4), &Square { side: 1 }));
    refuses::<Court>(
        "court",
        &[
            (json!({"players": [2, 3, 4]}), "invalid-value", "court.players[1]"),
            (json!({"players": [102]}), "out-of-range", "court.players[0]"),
            (
                json!({"floors": {"1": {"width": 1}, "4": {"width": 2}}}),
                "invalid-value",
                "court.floors.IceCold",
            ),
        ],
    );
}

fn all() -> Registry {
    registry!(Turret, Health, Boss, Lamp, Stats, Heater, Court)
}

#[test]
fn the_conformance_kit_passes_them_all() {
    conformance::components_with(&all(), &json!({"court": {"players": [2]}})).unwrap();
}

#[test]
fn a_manifest_equals_itself_after_a_round_trip() {
    let (manifest, text) = (all().manifest(), serde_json::to_string(&all().manifest()).unwrap());
    let back = Manifest::from_json(&text).unwrap();
    assert_eq!((&back, back.components()), (&manifest, manifest.components()));
    assert_eq!(manifest.breaking_changes_since(&back), []);
    assert_ne!(Manifest::from_json(&text.replace("1.5", "1.6")).unwrap(), manifest);
}

#[test]
fn a_schema_alone_reads_what_the_types_read() {
    let text = serde_json::to_string(&all().manifest()).unwrap();
    let mut bare = Registry::new();
    for schema in Manifest::from_json(&text).unwrap().components() {
        bare.add_schema(schema.clone()).unwrap();
    }
    let extras = json!({"health": true, "lamp": {"kind": 2, "width": "3", "loose": true},
        "turret": {"hurts": [4], "armour": {"1": 1}, "drops": {"1": "a"}, "burst": [1, 2]}});
    let files = [("level.gltf", document(json!([{"extras": extras}])))];
    let [typed, untyped] = [all(), bare].map(|registry| {
        let level = load(registry, &files);
        json!(Vec::from_iter(quiet(&level).nodes().flat_map(|node| node.components())))
    });
    assert_eq!(typed, untyped);
}

#[test]
fn an_edit_gives_back_the_component_that_it_was_given() {
    let extras =
        json!({"turret": {"burst": [1, 2]}, "lamp": {"kind": "area", "width": 3, "loose": true}});
    let (turret, lamp) = (read::<Turret>(extras.clone()), read::<Lamp>(extras));
    let old = json!({"lamp": {"kind": "spot_light", "angle": 3, "raised": 1}});
    let loader = loader(all(), &[("level.gltf", document(json!([{"name": "A", "extras": old}])))]);
    let level = loader.load("level.gltf").unwrap();
    let key = level.find("A").unwrap().key();
    let level = loader.request(&level).edit(&Edits::new().insert(key, &turret)).load().unwrap();
    let level = loader.request(&level).edit(&Edits::new().insert(key, &lamp)).load().unwrap();
    let node = quiet(&level).find("A").unwrap();
    assert_eq!((node.get(), node.get()), (Some(&turret), Some(&lamp)));
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Property, Serialize, Deserialize)]
struct Shield {
    #[serde(default)]
    armour: u8,
}

/// `damage` and `armour` are each the first field of their struct. The `Option` keeps the schema
/// from making one struct of the two.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Property, Serialize, Deserialize)]
struct Item {
    #[serde(default)]
    damage: u8,
    #[serde(flatten)]
    shield: Option<Shield>,
}

#[extras_component(key = "loot", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Loot(HashSet<Item>);

#[test]
fn a_flattened_field_is_not_taken_for_another_with_the_same_value() {
    let level = |item: Value| {
        let file = document(json!([{"name": "Chest", "extras": {"loot": [item]}}]));
        loader(registry!(Loot), &[("level.gltf", file)]).load("level.gltf").unwrap()
    };
    let changes = Changes::between(&level(json!({"damage": 3})), &level(json!({"armour": 3})));
    assert_eq!(changes.to_string(), "1 edited");
}

#[test]
fn a_set_keeps_items_that_differ_only_in_which_flattened_field_is_given() {
    let loot: Loot = read(json!({"loot": [{"damage": 3}, {"armour": 3}]}));
    let item = |damage, armour| Item { damage, shield: Some(Shield { armour }) };
    assert_eq!(loot.0, [item(3, 0), item(0, 3)].into());
}
