//! Each limit at its edge, and the sizes that must load below them.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use gltf_components::file::ReadSeek;
use gltf_components::{Level, Limits, Loader, Memory, Source};
use gltf_components_std::sound::Sound;
use serde_json::{Value, json};

use crate::support::{
    Requests, built_ins, document, faults, glb, load, load_bytes, loader, only, quiet,
};

fn holder(path: &str) -> Value {
    json!({"name": "Holder", "extras": {"prefab": path}})
}

/// The first of `files` loads with a limit of `needed`, and not with one less.
#[track_caller]
fn assert_needs(files: &[(&str, Value)], needed: usize, limit: fn(&mut Limits) -> &mut usize) {
    let load = |value| {
        let mut limits = Limits::default();
        *limit(&mut limits) = value;
        loader(built_ins(), files).limits(limits).load_lenient(files[0].0)
    };
    quiet(&load(needed));
    let refused = load(needed - 1);
    assert!(only(&refused).message.contains(&format!("limit of {}", needed - 1)));
}

#[test]
fn limits_hold_to_the_unit_across_a_level_and_its_prefabs() {
    let overridden = json!({"prefab": "c", "prefab_overrides": {"Leaf": {"sound": false}}});
    let files = [
        ("a", document(json!([holder("b")]))),
        ("b", document(json!([{"extras": overridden}, {}]))),
        ("c", document(json!([{"name": "Leaf"}]))),
    ];
    let bytes = files.iter().map(|(_, json)| json.to_string().len()).sum();
    assert_needs(&files, bytes, |limits| &mut limits.json_bytes);
    assert_needs(&files, 4, |limits| &mut limits.nodes);
    assert_needs(&files[2..], 1, |limits| &mut limits.nodes);
    assert_needs(&files, 2, |limits| &mut limits.prefab_depth);
    assert_needs(&files, 2, |limits| &mut limits.value_depth);
}

#[test]
fn sampled_points_are_limited() {
    let zeros = [0; 6];
    let extras = json!({
        "bezier_curve_point": [0, 0, 0, 1, 0, 0],
        "bezier_curve_handle_left": zeros,
        "bezier_curve_handle_right": zeros,
    });
    assert_needs(&[("a", document(json!([{"extras": extras}])))], 13, |it| &mut it.sampled_points);
}

#[test]
fn a_few_small_files_cannot_ask_for_a_trillion_nodes() {
    let names: Vec<_> = (0..=12).map(|depth| format!("fan{depth}")).collect();
    let fan = |pair: &'_ [String]| document(json!(vec![holder(&pair[1]); 10]));
    let mut files: Vec<_> = names.windows(2).map(|pair| (&*pair[0], fan(pair))).collect();
    files.push(("fan12", document(json!([{}]))));
    let mut limits = Limits::default();
    limits.nodes = 10_000;
    let level = loader(built_ins(), &files).limits(limits).load_lenient("fan0");
    assert_eq!(only(&level).code, "limit-exceeded");
    assert!(level.nodes().len() <= 10_000);
}

#[test]
fn prefabs_nest_as_deep_as_the_default_allows() {
    let names: Vec<_> = (0..=1000).map(|depth| depth.to_string()).collect();
    let link = |pair: &[String]| document(json!([holder(&pair[1])]));
    let mut files: Vec<_> = names.windows(2).map(|pair| (&*pair[0], link(pair))).collect();
    files.push(("1000", document(json!([{"name": "Leaf"}]))));
    assert_eq!(quiet(&load(built_ins(), &files)).find("Leaf").unwrap().ancestors().count(), 1000);
}

fn of_nodes(nodes: &str) -> Level {
    load_bytes(format!(r#"{{"asset": {{"version": "2.0"}}, "nodes": [{nodes}]}}"#))
}

const HORN: &str = r#"{"name": "Horn", "extras": {"sound": true, "sound_event": "a"}}"#;

#[test]
fn a_million_nodes_load() {
    let level = of_nodes(&("{},".repeat(999_999) + HORN));
    assert_eq!((quiet(&level).nodes().len(), level.query::<Sound>().len()), (1_000_000, 1));
}

#[test]
fn a_hierarchy_100_000_deep_needs_no_stack() {
    let link = |next| format!(r#"{{"translation": [1, 0, 0], "children": [{next}]}},"#);
    let chain: String = (1..=100_000).map(link).collect();
    let load_walk_print_and_drop = move || {
        let level = of_nodes(&(chain + HORN));
        let horn = quiet(&level).find("Horn").unwrap();
        assert_eq!(horn.world_transform().translation.x, 100_000.0);
        assert_eq!(level.roots().next().unwrap().descendants().len(), 100_000);
        assert!(horn.path().ends_with("/Horn") && level.node(horn.key()) == Some(horn));
        assert!(format!("{level:?} {horn:?}").len() < 200);
    };
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    small_stack.spawn(load_walk_print_and_drop).unwrap().join().unwrap();
}

#[test]
fn a_deep_value_is_an_error_only_where_a_component_reads_it() {
    let deep = "[".repeat(100_000) + &"]".repeat(100_000);
    quiet(&of_nodes(&format!(r#"{{"extras": {{"other": {deep}}}, "extensions": {deep}}}"#)));
    quiet(&of_nodes(&format!(r#"{{"extras": {deep}}}"#)));
    let read = of_nodes(&format!(r#"{{"extras": {{"sound": true, "sound_event": {deep}}}}}"#));
    assert_eq!(faults(&read), [("wrong-type", "sound_event")]);
}

#[test]
fn other_tools_keys_get_a_few_notes_however_many_there_are() {
    let keys: Vec<_> = (0..20_000).map(|number| format!(r#""key_{number}": 0"#)).collect();
    let level = of_nodes(&format!(r#"{{"extras": {{{}}}}}"#, keys.join(",")));
    assert!((1..=30).contains(&quiet(&level).diagnostics().len()));
}

/// A file that is 3 GiB long, of which only the start can be read.
#[derive(Clone)]
struct Huge(Cursor<Vec<u8>>);

const HUGE: u32 = 3 << 30;

impl Read for Huge {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into)
    }
}

impl Seek for Huge {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(if to == SeekFrom::End(0) { SeekFrom::Start(HUGE.into()) } else { to })
    }
}

impl Source for Huge {
    fn open(&self, _: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        Ok(Box::new(self.clone()))
    }
}

#[test]
fn gigabytes_are_skipped_or_refused_without_being_read() {
    let load = |start| Loader::with_source(built_ins(), Huge(Cursor::new(start))).load_lenient("a");
    let text = format!(r#"{{"asset": {{"version": "2.0"}}, "nodes": [{HORN}]}}"#);
    let mut start = glb(&text, &[]);
    let length = start.len();
    start[8..12].copy_from_slice(&HUGE.to_le_bytes());
    start[length - 8..length - 4].copy_from_slice(&(HUGE - length as u32).to_le_bytes());
    assert_eq!(quiet(&load(start.clone())).query::<Sound>().len(), 1);
    assert_eq!(only(&load(text.into_bytes())).code, "limit-exceeded");

    let claimed =
        Loader::with_source(built_ins(), Memory::new().with("a", start)).load_lenient("a");
    assert_eq!(only(&claimed).code, "truncated-file");
}
