//! Files as people save them, and as they get broken.

use gltf_components::glam::Affine3A;
use gltf_components::{Changes, Level, Node};
use gltf_components_std::sound::Sound;
use serde_json::{Value, json};

use crate::support::{document, faults, glb, load_bytes, only, quiet};

const NAME: &str = "Zürich 🏁";

fn horn() -> Value {
    let extras = json!({"sound": true, "sound_event": "a\"b", "sound_gain": 1.25e-1, "other": [-1.5e30, null]});
    document(json!([{"name": NAME, "translation": [-1.5, 2e-30, 0], "extras": extras}]))
}

fn event(level: &Level) -> &str {
    &level.find(NAME).unwrap().get::<Sound>().unwrap().event
}

fn with(member: &str, value: Value) -> Level {
    let mut file = horn();
    file[member] = value;
    load_bytes(file.to_string())
}

#[test]
fn every_way_of_saving_loads() {
    let text = format!("{:#}", horn());
    let forms = [
        format!("\u{feff}{text}"),
        format!("{}{text}\n\n", "\n \t".repeat(100)),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replace("sound", "\\u0073ound").replace("nodes", "n\\u006fdes"),
        format!("{text}\0\0"),
    ];
    for form in forms {
        let trailed = [glb(&form, &[]), vec![0; 7]].concat();
        for bytes in [glb(&form, &[1, 2, 3]), trailed, form.clone().into_bytes()] {
            assert_eq!(event(quiet(&load_bytes(bytes))), "a\"b", "{form:?}");
        }
    }
}

#[test]
fn what_only_a_renderer_needs_is_no_obstacle() {
    let parts = [
        (
            "extensionsRequired",
            json!(["KHR_lights_punctual", "KHR_texture_basisu", "KHR_materials_unlit"]),
        ),
        ("animations", json!([{"channels": [{"target": {"path": "pointer"}}]}])),
        ("images", json!([{"uri": "absent.png"}])),
        ("materials", Value::Null),
        // JavaScript writes the bounds of nothing as null.
        ("accessors", json!([{"type": "SCALAR", "min": [null], "max": [null]}])),
    ];
    for (member, value) in parts {
        assert_eq!(event(quiet(&with(member, value))), "a\"b");
    }
    let unknown = with("extensionsRequired", json!(["ACME_portals"]));
    assert!(only(&unknown).message.contains("ACME_portals") && !unknown.has_errors());
}

#[test]
fn a_file_that_cannot_be_read_is_told_the_cause() {
    let text = horn().to_string();
    let utf16 =
        |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let marked = format!("\u{feff}{text}");
    let mut version_one = glb(&text, &[]);
    version_one[4] = 1;
    let causes: [(Vec<u8>, _, _); _] = [
        (vec![], "empty-file", "empty"),
        (" \r\n".into(), "empty-file", "empty"),
        ("\u{feff}".into(), "empty-file", "empty"),
        (vec![0; 4096], "empty-file", "zeros"),
        (utf16(&marked, u16::to_le_bytes), "wrong-encoding", "UTF-16"),
        (utf16(&marked, u16::to_be_bytes), "wrong-encoding", "UTF-16"),
        (utf16(&text, u16::to_le_bytes), "wrong-encoding", "UTF-16"),
        (utf16(&text, u16::to_be_bytes), "wrong-encoding", "UTF-16"),
        (
            marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
            "wrong-encoding",
            "UTF-32",
        ),
        (b"{\"nodes\": [{\"name\": \"Z\xFCrich\"}]}".into(), "wrong-encoding", "UTF-8"),
        (
            "version https://git-lfs.github.com/spec/v1\r\noid sha256:0\r\n".into(),
            "lfs-pointer",
            "LFS",
        ),
        ("BLENDER-v405".into(), "not-gltf", ".blend"),
        ("<!DOCTYPE html>".into(), "not-gltf", "web page"),
        (b"PK\x03\x04".into(), "not-gltf", "archive"),
        ("Kaydara FBX Binary  \0".into(), "not-gltf", "FBX"),
        ("[1, 2]".into(), "not-gltf", "not a glTF"),
        (r#"{"name": "package"}"#.into(), "not-gltf", "asset.version"),
        (
            r#"{"nodes": {"a": {}}, "asset": {"version": "1.0"}}"#.into(),
            "unsupported-version",
            "1.0",
        ),
        (version_one, "unsupported-version", "1.0"),
        (text.replace("\"2.0\"", "\"3.0\"").into(), "unsupported-version", "3.0"),
        (text.replace("null]", "null,]").into(), "invalid-json", "line 1"),
        (format!("{text}{text}").into(), "invalid-json", "end of the file"),
        (text.replace("\"nodes\":[0]", "\"nodes\":[-1]").into(), "invalid-gltf", "whole number"),
    ];
    for (bytes, code, words) in causes {
        let level = load_bytes(&bytes);
        let found = only(&level);
        assert!(found.code == code && found.message.contains(words), "{code}, {words}: {found}");
    }
}

#[test]
fn slips_in_a_text_editor_get_help() {
    let text = format!("{:#}", horn());
    let slips = [
        ("\"extras\"", "<<<<<<< HEAD\n\"extras\"", "merge conflict"),
        ("\"scenes\"", "// Day\n\"scenes\"", "no comments"),
        ("true", "True", "`true`"),
        ("\"sound\"", "'sound'", "double quotes"),
        ("\"sound\"", "“sound”", "double quotes"),
    ];
    for (right, wrong, help) in slips {
        let level = load_bytes(text.replace(right, wrong));
        assert!(only(&level).to_string().contains(help), "{}", only(&level));
    }
}

#[test]
fn a_level_from_a_newer_add_on_is_refused() {
    let asset =
        |version| json!({"version": "2.0", "extras": {"extras_meta": {"version": version}}});
    quiet(&with("asset", asset(1)));
    assert_eq!(only(&with("asset", asset(2))).code, "unsupported-version");
}

#[test]
fn a_file_cut_anywhere_is_called_truncated() {
    let text = horn().to_string();
    for whole in [glb(&text, &[0; 8]), text.into_bytes()] {
        for length in 1..whole.len() {
            let cut = &whole[..length];
            assert_eq!(only(&load_bytes(cut)).code, "truncated-file", "{}", cut.escape_ascii());
        }
    }
}

#[test]
fn nan_and_infinity_are_named_with_their_object_and_property() {
    for word in ["NaN", "-NaN", "nan", "Infinity", "-Infinity", "inf", "-inf"] {
        // Blender writes the name after the extras.
        let node = format!(r#"{{"extras": {{"mass": {word}, "size": [{word}]}}, "name": "Nan"}}"#);
        let level = load_bytes(format!(r#"{{"asset": {{"version": "2.0"}}, "nodes": [{node}]}}"#));
        assert_eq!(faults(&level), [("not-finite", "mass")], "{word}");
        assert_eq!(only(&level).node.as_deref(), Some("Nan"), "{word}");
    }
    for transform in [json!({"scale": [1e39, 1, 1]}), json!({"rotation": [0, 0, 0, 0]})] {
        assert_eq!(only(&load_bytes(document(json!([transform])).to_string())).code, "not-finite");
    }
}

#[test]
fn a_lenient_load_hands_on_no_transform_that_is_not_finite() {
    let file = document(json!([{"scale": [1e39, 1, 1]}, {"rotation": [0, 0, 0, 0]}])).to_string();
    let (level, again) = (load_bytes(&file), load_bytes(&file));
    assert!(level.nodes().map(Node::local_transform).eq([Affine3A::IDENTITY; 2]));
    assert!(Changes::between(&level, &again).is_empty());
}

#[test]
fn a_hierarchy_must_be_a_tree() {
    let broken = [
        json!([{"children": [0]}]),
        json!([{"children": [1, 1]}, {}]),
        json!([{"children": [1]}, {"children": [2]}, {"children": [1]}]),
        json!([{"children": [4_294_967_296_u64]}]),
    ];
    for nodes in broken {
        assert_eq!(only(&with("nodes", nodes.clone())).code, "invalid-hierarchy");
        let without_scene = json!({"asset": {"version": "2.0"}, "nodes": nodes});
        assert_eq!(only(&load_bytes(without_scene.to_string())).code, "invalid-hierarchy");
    }
    assert_eq!(only(&with("scene", json!(1))).code, "missing-scene");
}

#[test]
fn a_lenient_load_keeps_the_good_components() {
    let mut file = horn();
    file["nodes"]
        .as_array_mut()
        .unwrap()
        .push(json!({"extras": {"sound": true, "sound_event": 5}}));
    file["scenes"][0]["nodes"] = json!([1, 0]);
    let level = load_bytes(file.to_string());
    assert_eq!(faults(&level), [("wrong-type", "sound_event")]);
    assert_eq!((event(&level), level.query::<Sound>().len()), ("a\"b", 1));
}

#[test]
fn extras_that_are_not_a_table_are_noted_wherever_they_stand() {
    let owners = [
        ("nodes", "#1"),
        ("meshes", "mesh #1"),
        ("materials", "material #1"),
        ("scenes", "scene #1"),
    ];
    for (list, owner) in owners {
        let file = json!({"asset": {"version": "2.0"}, list: [{}, {"extras": "sound"}]});
        let level = load_bytes(file.to_string());
        let notes = level.diagnostics().iter().map(|note| (note.code, note.node.as_deref()));
        assert_eq!(notes.collect::<Vec<_>>(), [("extras-not-a-table", Some(owner))]);
    }
}

#[test]
fn a_file_that_needs_a_newer_gltf_loads_with_a_warning() {
    let codes = |minimum: &str| {
        let file = format!(r#"{{"asset": {{"version": "2.10", "minVersion": "{minimum}"}}}}"#);
        let level = crate::support::load_bytes(file);
        assert!(!level.has_errors());
        Vec::from_iter(level.diagnostics().iter().map(|it| (it.code, it.message.contains(minimum))))
    };
    assert_eq!(codes("2.0"), []);
    assert_eq!(codes("2.10"), [("unsupported-version", true)]);
}
