use crate::*;

#[test]
fn every_clip_that_cannot_be_played_is_named() {
    let error = load_clips(&[
        ("tone", wav(sine(500.0, 0.01))),
        ("text", b"not audio".to_vec()),
        ("empty", wav([])),
        ("poison", wav([[0.0, f32::NAN]])),
    ]);
    let error = error.unwrap_err();
    let [empty, poison, text] = Vec::from_iter(error.lines())[..] else { panic!("{error}") };
    assert_eq!(empty, r#"cannot play "empty" for "empty": it holds no sound"#);
    assert!(poison.contains("poison") && poison.contains("not a finite number"), "{poison}");
    assert!(text.contains("text") && text.contains("`ogg`"), "{text}");
}

#[test]
fn no_cut_of_a_file_panics() {
    let whole = wav(sine(500.0, 0.001));
    let loads = |length: usize| load_clips(&[("tone", whole[..length].to_vec())]).is_ok();
    let loaded = Vec::from_iter((0..=whole.len()).filter(|&length| loads(length)));
    assert!(loaded[0] > 44 && loaded.ends_with(&[whole.len()]), "{loaded:?}");
}

/// A WAV file of floats whose channel `n`, from 1, is a tone of `200 * n` Hz. `speakers` is the
/// channel mask, and without one the file has the older, plain header.
fn surround_wav(channels: u32, speakers: Option<u32>) -> Vec<u8> {
    let tones =
        Vec::from_iter((1..=channels).map(|n| Vec::from_iter(sine(200.0 * n as f32, 0.02))));
    let samples = (0..tones[0].len()).flat_map(|at| tones.iter().map(move |tone| tone[at][0]));
    let data = Vec::from_iter(samples.flat_map(f32::to_le_bytes));
    let tag = if speakers.is_some() { 0xFFFE } else { 3 };
    let mut format =
        vec![channels << 16 | tag, RATE, RATE * 4 * channels, 0x20_0000 | (4 * channels)];
    let float_guid = [3, 0x10_0000, 0xAA00_0080, 0x719B_3800];
    format.extend(
        speakers.into_iter().flat_map(|mask| [0x20_0016, mask].into_iter().chain(float_guid)),
    );
    let format = Vec::from_iter(format.into_iter().flat_map(u32::to_le_bytes));
    let chunk =
        |name: &[u8], body: &[u8]| [name, &(body.len() as u32).to_le_bytes(), body].concat();
    chunk(b"RIFF", &[b"WAVE", &*chunk(b"fmt ", &format), &chunk(b"data", &data)].concat())
}

#[test]
fn more_than_two_channels_are_mixed_down_to_their_own_sides() {
    let half_power = 0.5_f32.sqrt();
    let [front_left, front_right] = [[1.0, 0.0], [0.0, 1.0]];
    let [left, right, both] = [[half_power, 0.0], [0.0, half_power], [half_power; 2]];
    for (speakers, expected) in [
        (None, &[front_left, front_right, both][..]),
        (Some(0x33), &[front_left, front_right, left, right]),
        (None, &[front_left, front_right, both, both, left, right]),
        (Some(0x63F), &[front_left, front_right, both, both, left, right, left, right]),
    ] {
        let clips = load_clips(&[("tone", surround_wav(expected.len() as u32, speakers))]);
        let music = emitter("Music", [0.0; 3], json!({"sound_spatial": false}));
        let heard = Game::with_clips(clips.unwrap(), 1, level([music])).listen();
        for (n, expected) in (1..).zip(expected) {
            let ears = heard.ears(200.0 * n as f32);
            let error = (ears[0] - expected[0]).hypot(ears[1] - expected[1]);
            assert!(error < 0.01, "channel {n} of {speakers:?} is at {ears:?}");
        }
    }
}
