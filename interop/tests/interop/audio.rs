use gltf_components::Memory;
use gltf_components_std::sound::{DistanceLaw, Sound};
use serde_json::{Value, json};

use crate::{assert_warns, load_with};

fn radio(emitter: Value, audio: Value) -> Value {
    let sources = json!([
        {"audio": 0, "gain": 0.5, "playbackRate": 2},
        {"audio": 0, "pitchSpeed": 3, "loop": true, "autoplay": true},
    ]);
    json!({
        "nodes": [{"name": "Radio", "extensions": {"KHR_audio_emitter": {"emitters": [0]}}}],
        "extensions": {
            "KHR_audio_emitter": {"emitters": [emitter], "sources": sources, "audio": [audio]},
        },
    })
}

fn clips() -> Memory {
    Memory::new().with("levels/a b.mp3", [])
}

#[test]
fn each_source_is_a_sound() {
    let positional = json!({"distanceModel": "linear", "maxDistance": 20, "refDistance": 2});
    let emitter =
        json!({"type": "positional", "gain": 0.5, "sources": [0, 1], "positional": positional});
    let level = load_with(clips(), radio(emitter, json!({"uri": "a%20b.mp3"})));
    assert_warns(&level, &[]);
    let [(_, first), (child, second)] = *Vec::from_iter(level.query::<Sound>()) else { panic!() };
    assert_eq!((&*first.event, first.gain, first.pitch), ("file:levels/a b.mp3", 0.25, 2.0));
    assert_eq!((first.looping, first.autoplay), (false, false));
    assert_eq!((first.distance_law, first.gain_at(11.0)), (DistanceLaw::Linear, 0.125));
    assert_eq!((second.looping, second.autoplay, second.gain), (true, true, 0.5));
    assert_eq!(second.pitch, 3.0);
    assert_eq!(child.parent(), level.find("Radio"));
}

#[test]
fn what_cannot_play_is_named_in_a_warning() {
    let plain = json!({"type": "global", "sources": [0]});
    let cone = json!({"type": "positional", "sources": [0], "positional": {"shapeType": "cone"}});
    for (emitter, audio, word) in [
        (&cone, json!({"uri": "a b.mp3"}), "a cone"),
        (&plain, json!({"bufferView": 0}), "embedded audio"),
        (&plain, json!({"uri": "gone.mp3"}), "gone.mp3"),
        (&plain, json!({"uri": "../../out.mp3"}), "leaves the asset root"),
    ] {
        assert_warns(&load_with(clips(), radio(emitter.clone(), audio)), &[word]);
    }
}
