//! What the loader adds to a problem from a component's check.

use gltf_components::{Node, Problem, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{document, load, only, registry};

#[extras_component(key = "guard", manual, check = blame)]
#[derive(Clone, Serialize, Deserialize)]
struct Guard {
    culprit: Option<String>,
}

fn blame(guard: &Guard, _: Node<'_>, problems: &mut Vec<Problem>) {
    let problem = Problem::warning("asleep", "the guard is asleep");
    problems.push(guard.culprit.iter().fold(problem, Problem::key));
}

#[test]
fn a_check_blames_a_property_as_a_build_does() {
    for (field, property) in [(Some("culprit"), "guard.culprit"), (None, "guard")] {
        let file = document(json!([{"name": "Captain", "extras": {"guard": {"culprit": field}}}]));
        let level = load(registry!(Guard), &[("level.gltf", file)]);
        assert_eq!(only(&level).key.as_deref(), Some(property));
        assert!(only(&level).excerpt.is_some());
    }
}
