//! The kit passes the built-ins and every kind of field, and each check catches a broken component.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::atomic::{AtomicU32, Ordering};

use gltf_components::glam::{DVec3, IVec2, Quat, Vec2, Vec3};
use gltf_components::schema::Type;
use gltf_components::{
    AssetPath, Build, Color, Context, NodeRef, Problem, Property, Register, Registry, conformance,
    extras_component,
};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use crate::support::registry;

#[test]
fn the_built_ins_pass() {
    let registry = Registry::linked().unwrap();
    for key in ["bezier_curve_point", "physics", "prefab", "sound"] {
        assert!(registry.schemas().any(|schema| schema.key == key), "{key} is not linked");
    }
    conformance::components(&registry).unwrap();
}

#[test]
fn every_kind_of_field_and_layout_passes() {
    #[derive(Clone, Property, Serialize, Deserialize)]
    #[serde(rename_all = "kebab-case", rename_all_fields = "camelCase")]
    enum Step {
        Nested(Vec<Step>),
        #[extras(alias = "pause")]
        StandStill,
        Say(String, u64),
        Walk {
            #[extras(blender_axes, default = Vec3::X)]
            walk_by: Vec3,
        },
    }

    #[derive(Clone, Property, Serialize, Deserialize)]
    struct Unit;

    #[extras_component(key = "everything", alias = "all", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Everything {
        steps: BTreeMap<String, Step>,
        grid: Vec<Vec<i64>>,
        names: HashMap<String, Option<bool>>,
        #[extras(min = -1.5, max = 0.3, alias = "size")]
        extent: Vec2,
        #[extras(max = -7.0)]
        deep: DVec3,
        cell: IVec2,
        #[extras(blender_axes)]
        turn: Quat,
        plain_turn: Option<Quat>,
        #[extras(default = Color::WHITE)]
        tint: Color,
        #[extras(default = "Player")]
        follow: NodeRef,
        others: Vec<Option<NodeRef>>,
        #[extras(default = "sky/day.hdr")]
        sky: AssetPath,
        pair: (u8, [f32; 5]),
        unit: Unit,
        maybe: Option<Unit>,
        #[serde(with = "gltf_components::as_vector")]
        corner: (f32, f32),
        #[extras(opaque)]
        address: Option<std::net::Ipv4Addr>,
        #[extras(default = json!({"b": 1, "a": [true]}))]
        any: Value,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        rare: Vec<f64>,
    }

    #[extras_component(key = "lit", flag, manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Lit;

    #[extras_component(key = "mood", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    enum Mood {
        Calm = -1,
        Wild = 7,
    }

    #[extras_component(key = "limit", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Limit(Option<f32>);

    #[extras_component(key = "team", siblings, alias = "side", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Team {
        team: u8,
        #[serde(skip_deserializing)]
        score: u32,
    }

    #[extras_component(key = "tags", build = Vec<String>, manual)]
    #[derive(Clone, Serialize)]
    struct Tags(HashSet<String>);

    impl Build<Vec<String>> for Tags {
        fn build(tags: Vec<String>, _: &mut Context<'_>) -> Result<Option<Self>, Problem> {
            Ok(Some(Self(tags.into_iter().chain(["a", "b", "c"].map(String::from)).collect())))
        }
    }

    conformance::components(&registry!(Everything, Lit, Mood, Limit, Team, Tags)).unwrap();
}

#[test]
fn an_empty_registry_fails() {
    let failures = conformance::components(&Registry::new()).unwrap_err();
    assert_eq!(Vec::from_iter(failures.checks()), ["registry"]);
    assert!(failures.to_string().contains("use that_crate as _;"));
}

/// `T` fails just these checks, and the report has these words.
#[track_caller]
fn fails<T: Register>(checks: &[&str], words: &str) {
    let failures = conformance::components(Registry::new().add::<T>().unwrap()).unwrap_err();
    assert_eq!(Vec::from_iter(failures.checks()), checks, "{failures}");
    assert!(failures.to_string().contains(words), "{failures}");
    assert!(failures.to_string().contains(std::any::type_name::<T>()), "{failures}");
}

/// A component that serde reads as one type, with the schema of another.
macro_rules! misdescribed {
    ($name:ident: $real:ty as $claimed:ty) => {
        #[derive(Clone, Serialize, Deserialize)]
        #[serde(transparent)]
        struct Inner($real);

        impl Property for Inner {
            fn schema() -> Type {
                <$claimed>::schema()
            }
        }

        #[extras_component(key = "broken", manual)]
        #[derive(Clone, Serialize, Deserialize)]
        struct $name(Inner);
    };
}

#[derive(Clone, Property, Serialize, Deserialize)]
struct Door {
    #[extras(default = 2)]
    width: u8,
}

#[test]
fn a_range_that_serde_does_not_have() {
    misdescribed!(Narrow: u8 as u32);
    fails::<Narrow>(&["schema"], r#"{"broken":4294967295} gives the error"#);
}

#[test]
fn a_field_that_the_schema_lacks() {
    #[derive(Clone, Default, Serialize, Deserialize)]
    #[serde(default)]
    struct TallDoor {
        width: u8,
        height: u8,
    }
    misdescribed!(Partial: TallDoor as Door);
    fails::<Partial>(&["schema"], "serde reads `height` in `broken`");
}

#[test]
fn a_variant_that_the_schema_lacks() {
    #[derive(Clone, Serialize, Deserialize)]
    enum Three {
        A,
        B,
        C,
    }
    #[derive(Property)]
    #[expect(dead_code)]
    enum Two {
        A,
        B,
    }
    misdescribed!(Partial: Three as Two);
    fails::<Partial>(&["schema"], "serde reads `C` in `broken`");
}

#[test]
fn values_that_cannot_be_made_up_need_an_example() {
    misdescribed!(Address: std::net::Ipv4Addr as String);
    #[extras_component(key = "timer", flag, manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Timer {
        #[extras(opaque)]
        delay: std::time::Duration,
    }
    fails::<Address>(&["schema"], "components_with");
    fails::<Timer>(&["schema"], "components_with");
    let examples = json!({"broken": "127.0.0.1", "delay": {"secs": 1, "nanos": 2}});
    conformance::components_with(&registry!(Address, Timer), &examples).unwrap();
}

#[test]
fn a_default_out_of_range() {
    #[extras_component(key = "lives", flag, manual)]
    #[derive(Clone, Default, Serialize, Deserialize)]
    #[serde(default)]
    struct Lives {
        #[extras(min = 1)]
        count: u8,
    }
    fails::<Lives>(&["defaults"], "the default of `count`, 0, is not valid");
}

#[test]
fn a_default_that_is_not_the_one_promised() {
    #[derive(Default, Property, Serialize)]
    #[serde(default)]
    struct Closed {
        width: u8,
    }
    #[derive(Clone, Serialize, Deserialize)]
    struct Open {
        #[serde(default = "u8::max_value")]
        width: u8,
    }
    misdescribed!(Gate: Open as Closed);
    fails::<Gate>(&["defaults"], "`broken.width` defaults to 0");
}

#[test]
fn a_field_that_is_not_written_back() {
    #[extras_component(key = "secret", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Secret {
        #[serde(skip_serializing)]
        code: u8,
    }
    fails::<Secret>(&["round-trip"], r#"{"code":2} comes back as {}"#);
}

#[test]
fn a_field_that_serde_ignores() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Wall {}
    misdescribed!(Deaf: Wall as Door);
    fails::<Deaf>(&["round-trip"], r#"{"width":1} comes back as {"width":2}"#);
}

#[test]
fn a_variant_named_as_the_number_of_another() {
    #[extras_component(key = "lanes", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    enum Lanes {
        #[serde(rename = "1")]
        One,
        #[serde(rename = "2")]
        Two,
    }
    fails::<Lanes>(&["spellings"], r#"but {"lanes":"1"} as "1""#);
}

#[test]
fn a_wrong_value_that_is_swallowed_or_panics() {
    fn swallow<'de, D: Deserializer<'de>>(value: D) -> Result<u8, D::Error> {
        Ok(u8::deserialize(Value::deserialize(value)?).unwrap_or_default())
    }
    fn trust<'de, D: Deserializer<'de>>(value: D) -> Result<u8, D::Error> {
        Ok(u8::deserialize(value).expect("a byte"))
    }
    #[extras_component(key = "lax", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Lax {
        #[serde(deserialize_with = "swallow", default)]
        #[extras(opaque)]
        level: u8,
    }
    #[extras_component(key = "rash", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Rash {
        #[serde(deserialize_with = "trust", default)]
        #[extras(opaque)]
        level: u8,
    }
    fails::<Lax>(&["errors"], r#"gives no error, and reads as {"level":0}"#);
    fails::<Rash>(&["errors"], "it panics on");
}

#[test]
fn a_table_that_is_read_by_position() {
    struct InOrder;
    impl<'de> serde::de::Visitor<'de> for InOrder {
        type Value = BTreeMap<String, u8>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("two numbers")
        }

        fn visit_map<A: serde::de::MapAccess<'de>>(
            self,
            mut map: A,
        ) -> Result<Self::Value, A::Error> {
            let mut next = || Ok(map.next_entry::<String, u8>()?.unwrap_or_default().1);
            Ok([("from".into(), next()?), ("to".into(), next()?)].into())
        }
    }
    fn in_order<'de, D: Deserializer<'de>>(table: D) -> Result<BTreeMap<String, u8>, D::Error> {
        table.deserialize_map(InOrder)
    }
    fn one_to_nine() -> BTreeMap<String, u8> {
        [("from".into(), 1), ("to".into(), 9)].into()
    }
    #[extras_component(key = "span", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Span {
        #[serde(deserialize_with = "in_order", default = "one_to_nine")]
        #[extras(opaque)]
        ends: BTreeMap<String, u8>,
    }
    fails::<Span>(&["order"], r#"as {"ends":{"from":9,"to":1}}"#);
}

#[test]
fn a_key_that_blender_5_gives_to_another_component() {
    #[extras_component(key = "light", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Light;
    #[extras_component(key = "lamp", alias = "light.001", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Lamp;

    let failures = conformance::components(&registry!(Light, Lamp)).unwrap_err();
    assert!(failures.checks().any(|check| check == "clashes"), "{failures}");
    let words = format!("`light.001` goes to {}", std::any::type_name::<Light>());
    assert!(failures.to_string().contains(&words), "{failures}");
}

/// A component made of one number by a build step.
macro_rules! built {
    ($name:ident: $type:ty = |$number:pat_param, $cx:pat_param| $value:expr) => {
        #[extras_component(key = "built", build = u8, manual)]
        #[derive(Clone, Serialize)]
        struct $name($type);

        impl Build<u8> for $name {
            fn build($number: u8, $cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
                Ok(Some(Self($value)))
            }
        }
    };
}

#[test]
fn a_build_that_panics() {
    built!(Share: u8 = |parts, _| 100 / parts);
    built!(Height: f32 = |_, cx| cx.mesh_bounds()?.expect("a mesh").max.y);
    built!(Label: String = |_, cx| cx.name().expect("a name").into());
    built!(Flat: bool = |_, cx| cx.mesh_data()?.is_some_and(|_| panic!("it has vertices")));
    fails::<Share>(&["build"], r#"on an empty, it panics on {"built":0}"#);
    fails::<Height>(&["build"], "a mesh");
    fails::<Label>(&["build"], "on a material, it panics");
    fails::<Flat>(&["build"], "it has vertices");
}

#[test]
fn a_build_that_depends_on_more_than_its_inputs() {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    built!(Serial: u32 = |_, _| NEXT.fetch_add(1, Ordering::Relaxed));
    fails::<Serial>(&["build"], "and the next time");
}

#[test]
fn a_component_that_cannot_be_shown() {
    built!(Cells: BTreeMap<[u8; 2], u8> = |number, _| [([0, 0], number)].into());
    fails::<Cells>(&["build"], "cannot be serialised as JSON");
}

#[test]
fn a_check_runs_beside_what_its_component_requires() {
    use gltf_components_std::physics::Physics;

    #[extras_component(key = "door", manual, requires = Physics, check = jams)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Door;

    fn jams(_: &Door, node: gltf_components::Node<'_>, _: &mut Vec<Problem>) {
        assert!(node.get::<Physics>().is_none(), "it jams");
    }

    let failures = conformance::components(&registry!(Physics, Door)).unwrap_err();
    assert_eq!(Vec::from_iter(failures.checks()), ["build"]);
    assert!(failures.to_string().contains("it jams"), "{failures}");
    fails::<Door>(&["rules"], "`physics`, which is no component's key");
}

#[test]
fn an_infinity_in_a_skipped_field() {
    #[derive(Clone, Default)]
    struct NoDebug;

    #[extras_component(key = "pulse", build, manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Pulse {
        beats: u8,
        #[serde(skip)]
        state: NoDebug,
        #[serde(skip)]
        label: String,
        #[serde(skip)]
        period: Option<Vec2>,
    }

    impl Build for Pulse {
        fn build(pulse: Self, _: &mut Context<'_>) -> Result<Option<Self>, Problem> {
            let period = Some(Vec2::splat(-1.0 / f32::from(pulse.beats)));
            Ok(Some(Self { label: "a \" NaN".into(), period, ..pulse }))
        }
    }

    fails::<Pulse>(&["build"], r#"{"pulse":{"beats":0}} builds inf in `period`"#);
}
