//! The game's side of Play, with the test in Blender's place.

mod keep;

use std::f32::consts::FRAC_PI_2;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use gltf_components::glam::{Affine3A, Quat, Vec3};
use gltf_components::play::{Lens, Play};
use serde_json::{Value, json};
use tempfile::TempDir;

const LEVEL: &str = "levels/cave.gltf";
const NOBODY: [(u32, &str, Affine3A); 0] = [];

struct Blender(TempDir);

impl Blender {
    fn new() -> Self {
        let blender = Self(TempDir::new().unwrap());
        blender.write(LEVEL, "");
        blender.say(json!({}));
        blender
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn beside(&self, name: &str) -> PathBuf {
        self.path(&format!("{LEVEL}.{name}.play.json"))
    }

    fn write(&self, file: &str, text: impl ToString) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path("unfinished"), text.to_string()).unwrap();
        fs::rename(self.path("unfinished"), self.path(file)).unwrap();
    }

    fn say(&self, members: Value) {
        let mut file = json!({"version": 1, "session": "first"});
        file.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
        self.write(&format!("{LEVEL}.editor.play.json"), file);
    }

    fn hear(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.beside(name)).unwrap()).unwrap()
    }

    fn play(&self) -> std::io::Result<Play> {
        Play::open(self.0.path(), self.path(LEVEL))
    }

    /// Runs frames until the game's report passes the test, and returns that.
    #[track_caller]
    fn run_until(&self, mut frame: impl FnMut(), is_done: impl Fn(&Value) -> bool) -> Value {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            frame();
            let report = self.hear("game");
            if is_done(&report) {
                return report;
            }
            assert!(Instant::now() < deadline, "{report}");
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

fn at(x: f32) -> Affine3A {
    Affine3A::from_translation(Vec3::X * x)
}

fn view(x: f32) -> Value {
    json!({"position": [x, 0, 0], "rotation": [0, 0, 0, 2], "yfov": 0.5})
}

#[test]
fn the_game_gets_the_level_and_says_that_it_is_there() {
    let blender = Blender::new();
    let play = blender.play().unwrap();
    assert_eq!((play.level(), play.start(), play.view()), (LEVEL, None, None));
    let report = json!({"version": 1, "session": "first", "problems": [], "marked": []});
    assert_eq!(blender.hear("game"), report);
}

#[test]
fn a_level_outside_the_root_is_refused() {
    let blender = Blender::new();
    blender.write("assets/other.glb", "");
    let error = Play::open(blender.path("assets"), blender.path(LEVEL)).unwrap_err().to_string();
    assert!(error.contains("cave.gltf") && error.ends_with("assets"), "{error}");
}

#[test]
fn a_player_starts_upright_and_a_camera_as_the_view_is() {
    let blender = Blender::new();
    // From straight above, with the top of the screen towards -X.
    let rotation = Quat::from_rotation_y(FRAC_PI_2) * Quat::from_rotation_x(-FRAC_PI_2);
    for (from, eye_height) in [("view", 2.0), ("cursor", 3.7)] {
        blender.say(json!({"start": {"from": from, "position": [1, 2, 3], "rotation": rotation}}));
        let start = blender.play().unwrap().start().unwrap();
        let points = [start.feet, start.eye].map(|place| place.transform_point3(Vec3::NEG_Z));
        assert!(points[0].abs_diff_eq(Vec3::new(0.0, 2.0, 3.0), 1e-5), "{points:?}");
        assert!(points[1].abs_diff_eq(Vec3::new(1.0, eye_height - 1.0, 3.0), 1e-5), "{points:?}");
    }
}

#[test]
fn the_view_is_followed_until_another_game_is_started() {
    let blender = Blender::new();
    let mut play = blender.play().unwrap();
    blender.say(json!({"view": view(4.0)}));
    play.update(NOBODY);
    let seen = play.view().unwrap();
    assert_eq!((seen.eye, seen.lens), (at(4.0), Lens::Perspective { yfov: 0.5 }));

    blender.say(json!({"session": "second", "view": view(5.0)}));
    fs::remove_file(blender.beside("game")).unwrap();
    std::thread::sleep(Duration::from_millis(120));
    play.update([(0, "Player", at(1.0))]);
    assert!(play.view().is_none() && !blender.beside("game").exists());
}

#[test]
fn a_bad_file_is_reported_and_changes_nothing() {
    let with = |key: &str, value: Value| {
        let mut view = view(1.0);
        view[key] = value;
        json!({"view": view})
    };
    let cases = [
        (json!({"version": 2}), "newer add-on"),
        (json!({"version": null}), "no version"),
        (json!({"session": "x".repeat(9 << 20)}), "too large"),
        (json!({"keep": {"request": -1, "objects": []}}), "-1"),
        (with("position", json!([1e39, 0, 0])), "from the origin"),
        (with("rotation", json!([0, 0, 0, 0])), "no rotation"),
        (with("yfov", json!(4)), "`yfov`"),
        (with("height", json!(4)), "`yfov`"),
    ];
    for (members, expected) in cases {
        let blender = Blender::new();
        blender.say(json!({"view": view(4.0)}));
        let mut play = blender.play().unwrap();
        blender.say(members);
        let report = blender.run_until(|| play.update(NOBODY), |it| it["problems"] != json!([]));
        let problem = report["problems"][0].as_str().unwrap();
        assert!(problem.contains(expected) && problem.contains("editor.play.json"), "{problem}");
        assert_eq!(play.view().unwrap().eye, at(4.0));
        assert_eq!(blender.play().unwrap_err().to_string(), problem);
    }
}

#[test]
fn a_trail_has_each_place_once_and_ends_with_its_entity() {
    let blender = Blender::new();
    let mut play = blender.play().unwrap();
    let mut report = Value::Null;
    for x in [1.0, 1.01, 2.0] {
        let marked = [("a", "Car", at(x)), ("b", "Lost", at(f32::NAN))];
        let is_there =
            |it: &Value| it["marked"][0]["position"][0].as_f64().map(|x| x as f32) == Some(x);
        report = blender.run_until(|| play.update(marked), is_there);
    }
    let car = json!({
        "id": 1, "name": "Car", "position": [2.0, 0.0, 0.0], "rotation": [0.0, 0.0, 0.0, 1.0],
        "first": 0, "trail": [[1.0, 0.0, 0.0], [2.0, 0.0, 0.0]],
    });
    assert_eq!(report["marked"], json!([car]));
    blender.run_until(|| play.update(NOBODY), |it| it["marked"] == json!([]));
}

#[test]
fn too_many_marked_entities_are_a_problem() {
    let blender = Blender::new();
    let mut play = blender.play().unwrap();
    let frame = || play.update((0..300).map(|id| (id, "Ant", at(0.0))));
    let report = blender.run_until(frame, |it| it["problems"] != json!([]));
    assert_eq!(report["marked"].as_array().unwrap().len(), 256);
}
