//! What lies deep inside a component: other components, and links in opaque fields.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gltf_components::schema::Type;
use gltf_components::{
    AssetPath, Build, Context, Level, Node, NodeRef, Problem, Property, Registry, conformance,
    extras_component,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{document, faults, load, load_one, only, quiet, read, registry};

#[extras_component(key = "gate", manual, build, check = is_wide_enough)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Gate {
    width: u8,
    #[serde(skip)]
    label: String,
}

impl Build for Gate {
    fn build(gate: Self, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        match gate.width {
            0 => Ok(None),
            13 => Err(Problem::error("unlucky", "not 13").key("width")),
            width => Ok(Some(Self { width, label: gate.label + cx.name().unwrap_or_default() })),
        }
    }
}

fn is_wide_enough(gate: &Gate, node: Node<'_>, problems: &mut Vec<Problem>) {
    assert_eq!(Some(&*gate.label), node.name());
    problems
        .extend((gate.width == 1).then(|| Problem::warning("narrow", "too narrow").key("width")));
}

#[extras_component(key = "gates", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Gates(Vec<Gate>);

#[derive(Clone, Property, Serialize, Deserialize)]
enum Wall {
    Solid,
    Open(u8, Box<Gate>),
}

#[extras_component(key = "fort", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Fort {
    back: Option<Gate>,
    #[extras(default)]
    walls: BTreeMap<String, Wall>,
}

#[test]
fn a_nested_component_is_built_once() {
    let gate = |width| Gate { width, label: "Thing".into() };
    assert_eq!(read::<Gate>(json!({"gate": {"width": 2}})), gate(2));
    let Gates(gates) = read(json!({"gates": [{"width": 2}, {"width": 0}, {"width": 3}]}));
    assert_eq!(gates, [gate(2), gate(3)]);
    assert_eq!(read::<Fort>(json!({"fort": {"back": {"width": 0}}})).back, None);
}

#[test]
fn the_problems_of_a_nested_component_are_located() {
    let gates = |width| load_one::<Gates>(json!({"gates": [{"width": 2}, {"width": width}]}));
    assert_eq!(faults(&gates(13)), [("unlucky", "gates[1].width")]);
    assert_eq!(gates(13).query::<Gates>().len(), 0);
    assert_eq!(faults(&gates(1)), [("narrow", "gates[1].width")]);
    let fort = load_one::<Fort>(json!({"fort": {"walls": {"north": {"Open": [0, {"width": 1}]}}}}));
    assert_eq!(faults(&fort), [("narrow", "fort.walls.north.Open[1].width")]);
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Step {
    Wait(u8),
    Open { door: NodeRef, remark: String },
    Play { sound: AssetPath },
    Weigh(HashMap<NodeRef, u8>),
}

#[extras_component(key = "script", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Script {
    #[extras(opaque)]
    steps: Vec<Step>,
    icon: Option<AssetPath>,
}

/// Two instances of a room, whose switch has this script.
fn rooms(script: Value) -> Level {
    let holder = |name| json!({"name": name, "extras": {"prefab": "props/room.gltf"}});
    let room = json!([{"name": "Switch", "extras": {"script": script}}, {"name": "Tür\\1"}]);
    let files = [
        ("level.gltf", document(json!([holder("A"), holder("B")]))),
        ("props/room.gltf", document(room)),
        ("props/a.ogg", json!(0)),
        ("a.ogg", json!(0)),
    ];
    load(registry!(Script), &files)
}

#[test]
fn links_in_an_opaque_field_resolve_as_any_others() {
    let steps = json!([{"door": "Tür\\1", "remark": "Tür\\1"}, {"sound": "a.ogg"}, {"Tür\\1": 2}]);
    let level = rooms(json!({"steps": steps, "icon": "../a.ogg"}));
    assert_eq!(quiet(&level).query::<Script>().len(), 2);
    for (switch, Script { steps, icon }) in level.query::<Script>() {
        let [Step::Open { door, remark }, Step::Play { sound }, Step::Weigh(weights)] = &steps[..]
        else {
            panic!("other steps");
        };
        assert_eq!(level.resolve(door).unwrap().holder(), switch.holder());
        assert_eq!((&**remark, weights[door]), ("Tür\\1", 2));
        assert_eq!((sound.as_str(), icon.as_ref().unwrap().as_str()), ("props/a.ogg", "a.ogg"));
    }
    assert_eq!(quiet(&rooms(json!({"steps": [1]}))).query::<Script>().len(), 2);
}

#[test]
fn a_bad_link_in_an_opaque_field_is_located() {
    for (step, code, key) in [
        (json!({"door": "Nowhere", "remark": ""}), "dangling-reference", "script.steps[1].door"),
        (json!({"Nowhere": 1}), "dangling-reference", "script.steps[1].Nowhere"),
        (json!({"sound": "../../../x"}), "forbidden-path", "script.steps[1].sound"),
        (json!({"sound": "b.ogg"}), "missing-file", "script.steps[1].sound"),
    ] {
        let level = rooms(json!({"steps": [1, step]}));
        assert_eq!((faults(&level), only(&level).count), (vec![(code, key)], 2));
    }
}

#[extras_component(key = "pace", manual, build)]
#[derive(Clone, Serialize, Deserialize)]
struct Pace {
    seconds: f32,
}

impl Build for Pace {
    fn build(pace: Self, _: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        Ok(Some(Self { seconds: 1.0 / pace.seconds }))
    }
}

#[extras_component(key = "code", manual, build)]
#[derive(Clone, Serialize, Deserialize)]
struct Code(u16);

impl Build for Code {
    fn build(code: Self, _: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        if code.0 == 1234 {
            Ok(Some(code))
        } else {
            Err(Problem::error("wrong-code", "it is wrong"))
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Floors(BTreeSet<u8>);

impl Property for Floors {
    fn schema() -> Type {
        Vec::<u8>::schema()
    }
}

#[extras_component(key = "lift", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Lift(Floors);

#[test]
fn the_conformance_kit_finds_infinity_and_a_build_that_always_fails_and_passes_a_set() {
    let failure = |registry: Registry| conformance::components(&registry).unwrap_err().to_string();
    assert!(failure(registry!(Pace)).contains("builds inf in `seconds`"));
    assert!(failure(registry!(Code)).contains("fails for every value"));
    conformance::components_with(&registry!(Code, Lift), &json!({"code": 1234})).unwrap();
}
