//! Which changes to a manifest break the levels that were made with it.

use gltf_components::Diagnostic;
use gltf_components::schema::Manifest;
use serde_json::{Value, json};

/// Each breaking change between two lists of components, as "path: message".
fn between(old: Value, new: Value) -> Vec<String> {
    let [old, new] = [old, new].map(|components| {
        let json =
            json!({"format": "gltf-components-manifest", "version": 1, "components": components});
        Manifest::from_json(&json.to_string()).unwrap()
    });
    assert_eq!(old.breaking_changes_since(&old), []);
    let found =
        new.breaking_changes_since(&old).into_iter().map(|problem| Diagnostic::new("", problem));
    found.map(|found| format!("{}: {}", found.key.unwrap(), found.message)).collect()
}

fn with(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

fn door(ty: Value) -> Value {
    json!({"key": "door", "type_name": "Door", "layout": "value", "type": ty})
}

fn kind(kind: &str) -> Value {
    json!({"kind": kind})
}

fn of(outer: &str, item: Value) -> Value {
    json!({"kind": outer, "item": item})
}

fn float(more: Value) -> Value {
    with(kind("float"), more)
}

fn integer(min: i64, max: u64) -> Value {
    json!({"kind": "integer", "min": min, "max": max})
}

fn vector(size: usize, blender_axes: bool) -> Value {
    json!({"kind": "vector", "size": size, "blender_axes": blender_axes})
}

/// A struct of one field, `a`, which is a number unless `more` says otherwise.
fn field(more: Value) -> Value {
    json!({"kind": "struct", "fields": [with(json!({"name": "a", "type": kind("float")}), more)]})
}

fn no_fields() -> Value {
    json!({"kind": "struct", "fields": []})
}

fn variants(each: Value) -> Value {
    let numbered =
        |(variant, number): (&Value, u8)| with(json!({"number": number}), variant.clone());
    json!({"kind": "enum", "variants": Value::from_iter(each.as_array().unwrap().iter().zip(0..).map(numbered))})
}

fn a_or_b() -> Value {
    variants(json!([{"name": "A"}, {"name": "B"}]))
}

#[test]
fn changes_that_break_levels() {
    let required = field(json!({}));
    let default = |value: Value| field(json!({"default": value}));
    let optional = of("optional", kind("float"));
    let choice = |name| field(json!({"type": a_or_b(), "default": name}));
    let nested = |a| field(json!({"type": required, "default": {"a": a}}));
    let array = |length| with(of("array", kind("bool")), json!({"length": length}));
    let changes = [
        (required.clone(), no_fields(), "door.a: the field was removed"),
        (field(json!({"aliases": ["b"]})), required.clone(), "door.a: its alias `b` was removed"),
        (no_fields(), required.clone(), "door.a: it is new, and required"),
        (kind("marker"), required.clone(), "door.a: it is new, and required"),
        (default(json!(1)), required.clone(), "door.a: it is now required"),
        (default(json!(1)), default(json!(1.5)), "door.a: its default changed from 1 to 1.5"),
        (
            field(json!({"type": optional})),
            field(json!({"type": optional, "default": 1})),
            "from null to 1",
        ),
        (choice("A"), choice("B"), "its default changed"),
        (nested(1), nested(2), "its default changed"),
        (no_fields(), with(no_fields(), json!({"strict": true})), "now an error"),
        (a_or_b(), variants(json!([{"name": "A"}])), "door.B: the variant was removed"),
        (
            a_or_b(),
            variants(json!([{"name": "A"}, {"name": "New"}, {"name": "B"}])),
            "renumbered from 1 to 2",
        ),
        (
            a_or_b(),
            variants(json!([{"name": "A"}, {"name": "B", "data": kind("text")}])),
            "from nothing to text",
        ),
        (kind("float"), float(json!({"min": 0})), "the minimum went from none to 0"),
        (integer(0, u64::MAX), integer(0, u64::MAX - 1), "the maximum"),
        (integer(-1, 1), float(json!({"min": 0})), "the minimum"),
        (
            float(json!({"unit": "m"})),
            float(json!({"unit": "cm"})),
            "its unit changed from m to cm",
        ),
        (float(json!({"double": true})), kind("float"), "precision"),
        (kind("float"), integer(0, 9), "from a number to a whole number"),
        (optional.clone(), kind("float"), "its type changed"),
        (of("list", kind("text")), of("list", kind("node")), "door[]: its type changed"),
        (kind("float"), optional.clone(), "its `null` changed from no component"),
        (
            with(
                no_fields(),
                json!({"fields": [{"name": "a", "type": kind("float")}, {"name": "b", "type": kind("float")}]}),
            ),
            field(json!({"aliases": ["b"]})),
            "door.b: it is now another name for `a`",
        ),
        (array(2), array(3), "its length changed"),
        (vector(2, false), vector(3, false), "its size changed"),
        (vector(3, false), vector(3, true), "its axes changed"),
        (
            kind("quaternion"),
            json!({"kind": "quaternion", "blender_axes": true}),
            "its axes changed",
        ),
    ];
    for (old, new, words) in changes {
        let found = between(json!([door(old)]), json!([door(new)]));
        assert!(found.len() == 1 && found[0].contains(words), "{words}: {found:?}");
    }
}

#[test]
fn changes_that_do_not() {
    let renamed = variants(json!([{"name": "A"}, {"name": "C", "aliases": ["B"]}, {"name": "D"}]));
    let renamed_field = field(json!({"name": "b", "aliases": ["a"]}));
    let changes = [
        (field(json!({})), renamed_field.clone()),
        (
            field(json!({"name": "top_speed"})),
            field(json!({"name": "topSpeed", "description": "Fast."})),
        ),
        (field(json!({})), field(json!({"default": 1}))),
        (field(json!({"default": 1})), field(json!({"default": 1.0}))),
        (no_fields(), field(json!({"type": of("optional", kind("text"))}))),
        (kind("marker"), field(json!({"default": 1}))),
        (
            field(json!({"type": a_or_b(), "default": "B"})),
            field(json!({"type": renamed, "default": "C"})),
        ),
        (
            field(json!({"type": field(json!({})), "default": {"a": 1}})),
            field(json!({"type": renamed_field, "default": {"b": 1}})),
        ),
        (
            float(json!({"min": 0, "max": 1})),
            float(json!({"min": -1, "unit": "m", "double": true})),
        ),
        (integer(0, 9), kind("float")),
        (field(json!({})), field(json!({"type": of("optional", kind("float"))}))),
    ];
    for (old, new) in changes {
        assert_eq!(between(json!([door(old)]), json!([door(new)])), [""; 0]);
    }
}

#[test]
fn a_component_keeps_its_key_or_an_alias_and_its_layout() {
    let changed =
        |more| between(json!([door(no_fields())]), json!([with(door(no_fields()), more)]));
    assert_eq!(changed(json!({"key": "gate"})), ["door: the component was removed"]);
    assert_eq!(changed(json!({"key": "gate", "aliases": ["door"], "type_name": "Gate"})), [""; 0]);
    assert!(changed(json!({"layout": "flag"}))[0].contains("layout"));
    let gate = with(door(no_fields()), json!({"key": "gate"}));
    let both = with(door(no_fields()), json!({"aliases": ["gate"]}));
    let merged = between(json!([door(no_fields()), gate]), json!([both]));
    assert_eq!(merged, ["gate: it is now another name for `door`"]);
    assert_eq!(between(json!([]), json!([door(field(json!({})))])), [""; 0]);
}
