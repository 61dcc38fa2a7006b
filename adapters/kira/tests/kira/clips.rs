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
