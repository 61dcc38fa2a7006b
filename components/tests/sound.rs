//! The sound component and its bank.

use gltf_components::{Level, LoadError, Loader, Memory, Registry, Severity};
use gltf_components_std::sound::{Bank, DistanceLaw, Sound};
use serde_json::{Value, json};

fn loader(files: Memory) -> Loader {
    Loader::with_source(Registry::linked().unwrap(), files)
}

fn horn(mut extras: Value) -> Result<Level, LoadError> {
    extras["sound"] = json!(true);
    let level = json!({"asset": {"version": "2.0"}, "nodes": [{"name": "Horn", "extras": extras}]});
    loader(Memory::new().with("a.gltf", level.to_string())).load("a.gltf")
}

fn bank_text(events: &str) -> String {
    format!(r#"{{"format": "gltf-components-sound-bank", "version": 1, "events": {events}}}"#)
}

fn load_bank(text: impl AsRef<[u8]>) -> Result<Bank, String> {
    let files = Memory::new().with("audio/bank.json", text.as_ref()).with("audio/a.wav", []);
    Bank::load(&loader(files), "audio/bank.json").map_err(|error| error.to_string())
}

#[test]
fn the_files_of_release_0_1_keep_their_meaning() {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/data/released/0.1/sound");
    let loader = Loader::new(Registry::linked().unwrap(), root);
    let bank = Bank::load(&loader, "bank.json").unwrap();
    let events = Vec::from_iter(bank.events().map(|(name, e)| (name, e.clip.as_str(), e.gain)));
    assert_eq!(
        events,
        [("event:/ambience/hum", "clips/hum.wav", 1.0), ("event:/car/horn", "clips/horn.wav", 0.5)]
    );

    let level = loader.load("level.gltf").unwrap();
    assert_eq!((level.diagnostics(), &*bank.check(&level)), (&[][..], &[][..]));
    let fields = |name| {
        let s = level.find(name).unwrap().get::<Sound>().unwrap();
        let numbers = [s.gain, s.pitch, s.reference_distance, s.max_distance, s.rolloff];
        (s.event.as_str(), numbers, [s.looping, s.autoplay, s.spatial], s.distance_law)
    };
    let defaults =
        ("event:/ambience/hum", [1.0, 1.0, 1.0, 0.0, 1.0], [true; 3], DistanceLaw::Inverse);
    let all_set =
        ("event:/car/horn", [0.25, 1.5, 3.0, 40.0, 2.0], [false; 3], DistanceLaw::Exponential);
    assert_eq!([fields("Transformer"), fields("Horn")], [defaults, all_set]);
}

#[test]
fn a_sound_stays_small() {
    assert!(size_of::<Sound>() <= 48);
}

#[test]
fn a_sound_that_cannot_work_as_meant_loads_with_a_warning() {
    let fades = ("sound-never-fades", "sound_max_distance");
    for (extras, (code, key)) in [
        (json!({}), ("silent-sound", "sound_event")),
        (json!({"sound_event": "a", "sound_max_distance": 1}), fades),
        (json!({"sound_event": "a", "sound_distance_law": "LINEAR"}), fades),
    ] {
        let level = horn(extras).unwrap();
        let [warning] = level.diagnostics() else { panic!("{:?}", level.diagnostics()) };
        assert_eq!((warning.severity, warning.code), (Severity::Warning, code));
        assert_eq!((warning.node.as_deref(), warning.key.as_deref()), (Some("Horn"), Some(key)));
        assert_eq!(level.query::<Sound>().len(), 1);
    }
    let music = json!({"sound_event": "a", "sound_spatial": false, "sound_max_distance": 1});
    assert_eq!(horn(music).unwrap().diagnostics(), []);
}

#[test]
fn numbers_that_no_law_can_use_are_errors() {
    for (key, value) in [
        ("sound_gain", -1),
        ("sound_pitch", 0),
        ("sound_reference_distance", 0),
        ("sound_max_distance", -1),
        ("sound_rolloff", -1),
    ] {
        let error = horn(json!({"sound_event": "a", key: value})).unwrap_err();
        let first = &error.diagnostics()[0];
        assert_eq!((first.code, first.key.as_deref()), ("out-of-range", Some(key)));
    }
}

#[test]
fn every_law_falls_steadily_and_stays_finite() {
    let extremes = [0.0, 0.001, 1.0, 7.0, 1e30, f32::MAX];
    let mut sound = Sound::default();
    for law in [DistanceLaw::Linear, DistanceLaw::Inverse, DistanceLaw::Exponential] {
        for &near in &extremes[1..] {
            for (far, rolloff) in extremes.into_iter().flat_map(|far| extremes.map(|r| (far, r))) {
                (sound.distance_law, sound.rolloff) = (law, rolloff);
                (sound.reference_distance, sound.max_distance) = (near, far);
                let gains = extremes.map(|distance| sound.gain_at(distance));
                assert!(gains[0] == 1.0 && gains[5] >= 0.0, "{sound:?}: {gains:?}");
                assert!(gains.is_sorted_by(|a, b| a >= b), "{sound:?}: {gains:?}");
            }
        }
    }
}

#[test]
fn a_newer_bank_is_refused_for_its_version_whatever_its_shape() {
    let newer =
        r#"{"events": [], "buses": 3, "version": 2, "format": "gltf-components-sound-bank"}"#;
    assert_eq!(
        load_bank(newer).unwrap_err(),
        "cannot load the sound bank \"audio/bank.json\": it is version 2, and this program reads \
         version 1: update gltf-components"
    );
}

#[test]
fn a_bad_bank_says_what_is_wrong() {
    for (text, expected) in [
        (String::new(), "not JSON"),
        ("[]".into(), "not a sound bank"),
        (r#"{"format": "gltf-components-sound-bank"}"#.into(), "`version` must be"),
        (bank_text("[]"), "a member for each event"),
        (bank_text(r#"{"a": "a.wav"}"#), r#"such as {"clip""#),
        (bank_text(r#"{"a": {"clip": "a.wav", "gian": 2}}"#), "unknown field `gian`"),
        (bank_text(r#"{"a": {"clip": "a.wav", "gain": -1}}"#), r#"event "a": `gain` is -1"#),
        (bank_text(r#"{"a": {"clip": "../../a.wav"}}"#), "leaves the asset root"),
        (bank_text(r#"{"a": {"clip": "b.wav"}}"#), r#"no file "audio/b.wav""#),
        (bank_text(r#"{"": {"clip": "a.wav"}}"#), "no name"),
        (bank_text(r#"{"a": {"clip": "a.wav"}, "a": {"clip": "a.wav"}}"#), "listed twice"),
    ] {
        let error = load_bank(&text).unwrap_err();
        assert!(error.contains("audio/bank.json") && error.contains(expected), "{error}");
    }
    let error = load_bank(bank_text(r#"{"x": {"clip": "x"}, "y": {"clip": "y"}}"#)).unwrap_err();
    assert!(error.contains(r#"event "x""#) && error.contains(r#"event "y""#), "{error}");
}

#[test]
fn a_bank_saved_on_windows_loads() {
    let bank =
        load_bank(format!("\u{feff}{}\r\n", bank_text(r#"{"a": {"clip": "..\\audio\\a.wav"}}"#)));
    assert_eq!(bank.unwrap().get("a").unwrap().clip.as_str(), "audio/a.wav");
}

#[test]
fn a_check_locates_unknown_events_on_nodes_and_on_the_scene() {
    let sound = |event| json!({"sound": true, "sound_event": event});
    let level = json!({
        "asset": {"version": "2.0"},
        "scenes": [{"name": "Day", "nodes": [0, 1, 2], "extras": sound("music")}],
        "nodes": [
            {"name": "Good", "extras": sound("event:/horn")},
            {"name": "Slip", "extras": sound("event:/hron")},
            {"name": "Empty", "extras": sound("")},
        ],
    });
    let level = loader(Memory::new().with("a.gltf", level.to_string())).load("a.gltf").unwrap();
    let bank = load_bank(bank_text(r#"{"event:/horn": {"clip": "a.wav"}}"#)).unwrap();
    assert_eq!(
        Vec::from_iter(bank.check(&level).iter().map(ToString::to_string)),
        [
            "error[unknown-sound-event]: a.gltf, \"Slip\", `sound_event`: audio/bank.json has no \
             event \"event:/hron\"\n  help: did you mean \"event:/horn\"?",
            "error[unknown-sound-event]: a.gltf, \"scene Day\", `sound_event`: audio/bank.json has \
             no event \"music\"\n  help: add it to the bank, or correct the name",
        ]
    );
}

#[test]
fn a_bank_in_another_encoding_is_told_which() {
    let plain = bank_text("{\n\"Tür\": {\"clip\": \"a.wav\"}}");
    for text in [format!("\u{feff}{plain}"), plain.clone()] {
        assert!(load_bank(&text).unwrap().get("Tür").is_some());
        let (units, chars) = (text.encode_utf16(), text.chars().map(u32::from));
        for (bytes, encoding) in [
            (Vec::from_iter(units.clone().flat_map(u16::to_le_bytes)), "UTF-16"),
            (Vec::from_iter(units.flat_map(u16::to_be_bytes)), "UTF-16"),
            (Vec::from_iter(chars.clone().flat_map(u32::to_le_bytes)), "UTF-32"),
            (Vec::from_iter(chars.flat_map(u32::to_be_bytes)), "UTF-32"),
        ] {
            let error = load_bank(bytes).unwrap_err();
            assert!(error.ends_with(&format!("it is {encoding}: save it as UTF-8")), "{error}");
        }
    }
    let error = load_bank(Vec::from_iter(plain.chars().map(|latin| latin as u8))).unwrap_err();
    assert!(error.ends_with("(see line 2): save it as UTF-8"), "{error}");
}

#[test]
fn only_the_first_unknown_events_are_compared_with_the_whole_bank() {
    let bank = load_bank(bank_text(r#"{"engine": {"clip": "a.wav"}}"#)).unwrap();
    // Each of 50 slips is on two nodes.
    let node = |n| json!({"extras": {"sound": true, "sound_event": format!("engine{}", n % 50)}});
    let level = json!({"asset": {"version": "2.0"}, "nodes": Vec::from_iter((0..100).map(node))});
    let level = loader(Memory::new().with("a.gltf", level.to_string())).load("a.gltf").unwrap();
    let found = bank.check(&level);
    let suggested =
        found.iter().filter(|it| it.help.as_deref() == Some("did you mean \"engine\"?"));
    assert_eq!((found.len(), suggested.count()), (100, 40));
}
