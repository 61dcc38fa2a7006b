//! A `KHR_audio_emitter` file, with no bank written for it.

use gltf_components_interop as _;

use super::*;

#[test]
fn an_emitter_plays_its_own_clip() {
    let tables = json!({
        "audio": [{"uri": "tone.wav"}],
        "sources": [{"audio": 0, "gain": 0.5, "loop": true, "autoplay": true}],
        "emitters": [{"type": "global", "gain": 0.5, "sources": [0]}],
    });
    let file = json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_audio_emitter"],
        "extensions": {"KHR_audio_emitter": tables},
        "scenes": [{"extensions": {"KHR_audio_emitter": {"emitters": [0]}}}],
    });
    let files = Memory::new().with("music/a.gltf", file.to_string());
    let files = files.with("music/tone.wav", wav(sine(500.0, 0.02)));
    let loader = Loader::with_source(Registry::linked().unwrap(), files);
    let level = loader.load("music/a.gltf").unwrap();
    let clips = Clips::load(&loader, Bank::of_files(&loader, &level)).unwrap();

    let mut game = Game::with_clips(clips, 4, level);
    game.run(20);
    let frames = game.manager.backend_mut().render(FRAME);
    let peak = frames.iter().map(|frame| frame.left).fold(0.0, f32::max);
    assert!((peak - PEAK * 0.25).abs() < 1e-3, "{peak}");
}
