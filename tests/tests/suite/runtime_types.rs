//! Components that the macro has not seen: foreign types and bare schemas.

use std::time::Duration;

use gltf_components::glam::Vec3;
use gltf_components::hecs::SchemaComponents;
use gltf_components::schema::{ComponentSchema, Field, Layout, Manifest, Type, Variant};
use gltf_components::{
    Bindings, Changes, Level, NodeRef, Problem, Property, Registry, conformance, extras_component,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{document, faults, load, quiet, registry};

/// Stands for another crate's type: it has no serde and no schema.
#[derive(Clone, Debug, PartialEq)]
struct Fuse(Duration);

#[derive(Property, Serialize, Deserialize)]
struct FuseProperties {
    #[extras(default = 1.5, min = 0.0, max = 60.0)]
    seconds: f32,
}

fn with_fuse() -> Registry {
    let mut registry = registry!();
    let build = |fuse: FuseProperties| Fuse(Duration::from_secs_f32(fuse.seconds));
    registry.add_foreign("fuse", move |fuse, _| Ok(Some(build(fuse)))).unwrap();
    registry
}

fn level(registry: &Registry, extras: Value) -> Level {
    let nodes = json!([{"name": "Thing", "extras": extras}, {"name": "Door"}]);
    load(registry.clone(), &[("level.gltf", document(nodes))])
}

#[test]
fn a_foreign_type_reaches_queries_and_worlds_as_itself() {
    let registry = with_fuse();
    let old = level(&registry, json!({"fuse": true}));
    let (node, fuse) = quiet(&old).query::<Fuse>().next().unwrap();
    assert_eq!(fuse, &Fuse(Duration::from_millis(1500)));
    assert_eq!(json!(node.components().next()), json!({"seconds": 1.5}));

    let mut world = hecs::World::new();
    let mut spawned = old.spawn(&mut world);
    let thing = spawned.find("Thing").unwrap();
    assert_eq!(*world.get::<&Fuse>(thing).unwrap(), *fuse);
    let changes = spawned.update(&mut world, &level(&registry, json!({"fuse": {"Seconds": "3"}})));
    assert_eq!(changes.changed::<Fuse>().count(), 1);
    assert_eq!(world.get::<&Fuse>(thing).unwrap().0, Duration::from_secs(3));
    spawned.update(&mut world, &level(&registry, json!({})));
    assert!(world.get::<&Fuse>(thing).is_err());

    let bad = level(&registry, json!({"fuse": {"seconds": -1}}));
    assert_eq!(faults(&bad), [("out-of-range", "fuse.seconds")]);
    conformance::components(&registry).unwrap();
}

#[test]
fn a_foreign_type_is_shared_by_prefab_instances_and_takes_any_layout() {
    let mut schema = ComponentSchema::new("lit", FuseProperties::schema());
    schema.layout = Layout::Flag;
    let mut registry = registry!();
    let build = |fuse: FuseProperties| Fuse(Duration::from_secs_f32(fuse.seconds));
    registry.add_foreign_with(schema, move |fuse, _| Ok(Some(build(fuse)))).unwrap();
    let holder = |overrides| json!({"extras": {"prefab": "bomb", "prefab_overrides": overrides}});
    let holders =
        json!([holder(json!({})), holder(json!({"Bomb": {"seconds": 9}})), holder(json!({}))]);
    let bomb = json!([{"name": "Bomb", "extras": {"lit": true, "seconds": 2}}]);
    let level = load(registry, &[("level", document(holders)), ("bomb", document(bomb))]);
    assert_eq!(Vec::from_iter(level.query::<Fuse>().map(|(_, it)| it.0.as_secs())), [2, 9, 2]);
    let shown = level.query_key("lit").map(|(_, fuse)| json!(fuse)["seconds"].clone());
    assert_eq!(Vec::from_iter(shown), [2.0, 9.0, 2.0]);
}

#[test]
fn a_rust_type_has_one_key() {
    let error = with_fuse().add_foreign("wick", |(), _| Ok(None::<Fuse>)).unwrap_err().to_string();
    assert!(error.contains("`fuse`") && error.contains("`wick`"), "{error}");
}

#[extras_component(key = "trap", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Trap {
    #[extras(default = 0.1, min = 0.0)]
    delay: f32,
    #[serde(default)]
    #[extras(blender_axes)]
    push: Vec3,
    opens: Option<NodeRef>,
    effects: Vec<Effect>,
}

#[derive(Clone, Property, Serialize, Deserialize)]
enum Effect {
    Smoke,
    Fire {
        #[serde(default)]
        heat: u8,
    },
}

/// The registry that a program without the type `Trap` makes from a manifest.
fn from_manifest() -> Registry {
    let manifest = serde_json::to_string(&Registry::new().add::<Trap>().unwrap().manifest());
    let schema = Manifest::from_json(&manifest.unwrap()).unwrap().components()[0].clone();
    let mut registry = Registry::new();
    registry.add_schema(schema.clone()).unwrap().add_schema(schema).unwrap();
    registry
}

#[test]
fn a_schema_reads_and_refuses_just_what_its_rust_type_does() {
    let shown = |level: &Level| {
        let components = Vec::from_iter(level.find("Thing").unwrap().components());
        let text = serde_json::to_string(&components).unwrap();
        (serde_json::from_str::<Value>(&text).unwrap(), level.diagnostics().to_vec())
    };
    for trap in [
        json!({"effects": []}),
        json!({"Effects": ["smoke", 1, {"Fire": {"heat": "7"}}], "push": [1, 2, 3], "opens": "Door"}),
        json!({"effects": ["Smok"], "delay": -1, "opens": "Nowhere", "dealy": 1}),
        json!({}),
    ] {
        let [typed, untyped] =
            [registry!(Trap), from_manifest()].map(|it| level(&it, json!({"trap": trap})));
        assert_eq!(shown(&untyped), shown(&typed));
    }
    conformance::components(&from_manifest()).unwrap();
}

#[test]
fn a_reference_in_a_checked_value_keeps_its_node() {
    let room = |name| {
        let switch = json!({"extras": {"trap": {"effects": [], "opens": "Door"}}});
        json!({"name": name, "children": [switch, {"name": "Door"}]})
    };
    let level = load(from_manifest(), &[("level", document(json!([room("A"), room("B")])))]);
    let doors = level.query_key("trap").map(|(_, trap)| {
        let trap = Trap::deserialize(trap.value().unwrap().json()).unwrap();
        level.resolve(&trap.opens.unwrap()).unwrap().path()
    });
    assert_eq!(Vec::from_iter(doors), ["/A/Door", "/B/Door"]);
}

fn by_hand() -> Registry {
    let modes = Type::enumeration([Variant::new("Slow", 0, None), Variant::new("Fast", 1, None)]);
    let fan = Type::structure([Field::new("mode", modes).with_default("Slow")]);
    let mut registry = Registry::new();
    registry.add_schema(ComponentSchema::new("fan", fan)).unwrap();
    let even = ComponentSchema::new("pair", u8::schema());
    let check = |number: &Value| match number.as_u64() {
        Some(number) if number % 2 == 0 => Ok(()),
        _ => Err(Problem::error("odd", "it is odd")),
    };
    registry.add_schema_with(even, move |value, _| check(value.json())).unwrap();
    registry
}

#[test]
fn schemas_are_reloaded_one_by_one() {
    let registry = by_hand();
    let old = level(&registry, json!({"fan": true, "pair": 2}));
    let respelt = level(&registry, json!({"Fan": {"mode": 0}, "pair": "2"}));
    assert!(Changes::between(&old, &respelt).is_empty());

    let mut world = hecs::World::new();
    let mut spawned = old.spawn(&mut world);
    let thing = spawned.find("Thing").unwrap();
    let held = |world: &hecs::World| json!(world.get::<&SchemaComponents>(thing).ok().as_deref());
    assert_eq!(held(&world), json!({"fan": {"mode": "Slow"}, "pair": 2}));
    let changes = spawned.update(&mut world, &level(&registry, json!({"fan": true, "pair": 4})));
    assert_eq!(Vec::from_iter(changes.components().map(|(_, key)| key)), ["pair"]);
    spawned.update(&mut world, &level(&registry, json!({"pair": 4})));
    assert_eq!(held(&world), json!({"pair": 4}));
    spawned.update(&mut world, &level(&registry, json!({})));
    assert_eq!(held(&world), Value::Null);

    assert_eq!(faults(&level(&registry, json!({"pair": 3}))), [("odd", "pair")]);
    assert!(by_hand().add_schema(ComponentSchema::new("fan", Type::Text)).is_err());
}

#[test]
fn a_schema_is_bound_by_its_key() {
    let level = level(&by_hand(), json!({"fan": true, "pair": 2}));
    let (mut bindings, mut log) = (Bindings::<Vec<Value>, ()>::new(), Vec::new());
    bindings.bind_key("pair", |log, (), pair| log.push(json!(pair)), |log, ()| log.clear());
    level.find("Thing").unwrap().components().for_each(|it| bindings.insert(&mut log, (), it));
    assert_eq!((log, bindings.unbound(&level)), (vec![json!(2)], vec!["fan"]));
}
