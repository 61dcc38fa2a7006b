//! However a level is spelt, it gives the same components.

use std::collections::BTreeMap;

use gltf_components::glam::Vec3;
use gltf_components::{Loader, Memory, NodeRef, Property, extras_component};
use proptest::prelude::*;
use proptest::test_runner::TestRng;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{Requests, glb, quiet, registry, seeded};

#[derive(Clone, Copy, Debug, PartialEq, Property, Serialize, Deserialize)]
enum Pace {
    Slow = 3,
    VeryFast = 7,
}

#[derive(Clone, Debug, PartialEq, Property, Serialize, Deserialize)]
enum Step {
    SetPace(Pace),
    GoTo { way_point: Vec3, is_armed: bool },
}

#[extras_component(key = "guard_duty", flag, manual)]
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Guard {
    hit_points: i32,
    reports_to: NodeRef,
    patrol_routes: BTreeMap<String, Vec<Step>>,
}

/// Writes JSON, choosing at random among the spellings that the data format allows.
struct Typist(TestRng);

impl Typist {
    fn pick<T, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices.into_iter().nth(self.0.next_u32() as usize % N).unwrap()
    }

    /// The same string, perhaps with escapes.
    fn exact(&mut self, text: &str) -> String {
        let escaped: String = text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect();
        self.pick([json!(text).to_string(), json!(text).to_string(), format!("\"{escaped}\"")])
    }

    fn name(&mut self, name: &str) -> String {
        let letter = |c: char| match c {
            '_' => self.pick(["_", "-", " ", ""]).to_owned(),
            _ => self.pick([c.to_ascii_lowercase(), c.to_ascii_uppercase()]).to_string(),
        };
        name.chars().map(letter).collect()
    }

    fn boolean(&mut self, value: bool) -> String {
        let word = self.name(&value.to_string());
        let choices =
            [value.to_string(), self.exact(&word), self.number(f64::from(u8::from(value)))];
        self.pick(choices)
    }

    fn number(&mut self, value: f64) -> String {
        let digits = self.pick([format!("{value}"), format!("{value:?}"), format!("{value:e}")]);
        let quoted = self.exact(&digits);
        self.pick([digits, quoted])
    }

    fn join(&mut self, open: char, parts: Vec<String>, close: char) -> String {
        let space = self.pick(["", " ", "\n\t", "\r\n"]);
        format!("{open}{space}{}{space}{close}", parts.join(&format!("{space},{space}")))
    }

    /// In any order.
    fn object(&mut self, members: Vec<(String, String)>) -> String {
        let mut parts: Vec<_> =
            members.iter().map(|(key, value)| format!("{}: {value}", self.exact(key))).collect();
        parts.sort_by_cached_key(|_| self.0.next_u32());
        self.join('{', parts, '}')
    }

    /// A field may be there twice and agree, or be renumbered by Blender 5 beside a stale value.
    fn fields<const N: usize>(&mut self, fields: [(&str, String); N]) -> Vec<(String, String)> {
        let spell = |(field, value): (&str, String)| {
            let (one, other) = (self.name(field), self.name(field));
            self.pick([
                vec![(one.clone(), value.clone())],
                vec![(one.clone(), value.clone()), (other.clone(), value.clone())],
                vec![(one + ".001", value), (other, "\"stale\"".to_owned())],
            ])
        };
        fields.into_iter().flat_map(spell).collect()
    }

    fn table<const N: usize>(&mut self, fields: [(&str, String); N]) -> String {
        let members = self.fields(fields);
        self.object(members)
    }

    fn step(&mut self, step: &Step) -> String {
        let (variant, data) = match *step {
            Step::SetPace(pace) => {
                let name = self.name(if pace == Pace::Slow { "slow" } else { "very_fast" });
                let choices = [self.exact(&name), self.number(f64::from(pace as u8))];
                ("set_pace", self.pick(choices))
            }
            Step::GoTo { way_point, is_armed } => {
                let [x, y, z] = way_point.to_array().map(|number| self.number(number.into()));
                let list = self.join('[', vec![x.clone(), y.clone(), z.clone()], ']');
                let table = self.table([("x", x), ("y", y), ("z", z)]);
                let fields =
                    [("way_point", self.pick([list, table])), ("is_armed", self.boolean(is_armed))];
                ("go_to", self.table(fields))
            }
        };
        let variant = self.name(variant);
        self.object(vec![(variant, data)])
    }

    fn level(&mut self, hit_points: i32, routes: &BTreeMap<String, Vec<Step>>) -> Vec<u8> {
        let route = |(name, steps): (&String, &Vec<Step>)| {
            let steps = steps.iter().map(|step| self.step(step)).collect();
            (name.clone(), self.join('[', steps, ']'))
        };
        let routes = routes.iter().map(route).collect();
        let boss =
            [self.exact("Big Boss"), json!({"name": "Big Boss", "type": "Object"}).to_string()];
        let fields = [
            ("guard_duty", self.boolean(true)),
            ("hit_points", self.number(hit_points.into())),
            ("reports_to", self.pick(boss)),
            ("patrol_routes", self.object(routes)),
        ];
        let mut members = self.fields(fields);
        members.push(("another_tool".to_owned(), self.pick(["{\"a\": [1]}", "null"]).to_owned()));
        let extras = self.object(members);
        let (own, on_mesh) = self.pick([(&*extras, "{}"), ("{}", &*extras)]);

        let asset = json!({"version": "2.0", "generator": "Khronos glTF Blender I/O v5.3.18"});
        let text = self.object(vec![
            ("asset".into(), asset.to_string()),
            ("meshes".into(), format!(r#"[{{"extras": {on_mesh}}}]"#)),
            (
                "nodes".into(),
                format!(r#"[{{"mesh": 0, "extras": {own}}}, {{"name": "Big Boss"}}]"#),
            ),
        ]);
        self.pick([glb(&text, &[]), format!("\u{feff}{text}").into_bytes(), text.into_bytes()])
    }
}

fn step() -> impl Strategy<Value = Step> {
    let go_to = |(point, is_armed)| Step::GoTo { way_point: Vec3::from_array(point), is_armed };
    prop_oneof![
        Just(Step::SetPace(Pace::Slow)),
        Just(Step::SetPace(Pace::VeryFast)),
        (prop::array::uniform3(-1e6..1e6_f32), any::<bool>()).prop_map(go_to),
    ]
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn respelling_never_changes_the_result(
        hit_points: i32,
        routes in prop::collection::btree_map("[aA_ é\"]{0,3}", prop::collection::vec(step(), 0..3), 0..3),
        rng in Just(()).prop_perturb(|(), rng| rng),
    ) {
        let files = Memory::new().with("level", Typist(rng).level(hit_points, &routes));
        let level = Loader::with_source(registry!(Guard), files).load_lenient("level");
        let (_, guard) = quiet(&level).query::<Guard>().next().unwrap();
        prop_assert_eq!((guard.hit_points, &guard.patrol_routes), (hit_points, &routes));
        prop_assert_eq!(level.resolve(&guard.reports_to), level.find("Big Boss"));
    }
}
