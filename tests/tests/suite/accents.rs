//! macOS writes `ü` as `u` and an accent. Both spellings are one name.

use gltf_components::{NodeRef, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{document, load, loader, quiet, registry};

#[extras_component(key = "opens", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Opens(NodeRef);

const BOTH_WAYS: [(&str, &str); 2] = [("T\u{fc}r", "Tu\u{308}r"), ("Tu\u{308}r", "T\u{fc}r")];

#[test]
fn paths_overrides_and_references_match_either_spelling() {
    for (real, typed) in BOTH_WAYS {
        for target in [typed.to_owned(), format!("/{typed}")] {
            let overrides = json!({&target: {"opens": typed}});
            let holder =
                json!({"prefab": format!("{typed}/{typed}.gltf"), "prefab_overrides": overrides});
            let files = [
                ("a.gltf", document(json!([{"name": "Spot", "extras": holder}]))),
                (&*format!("{real}/{real}.gltf"), document(json!([{"name": real}]))),
            ];
            let level = load(registry!(Opens), &files);
            let (door, opens) = quiet(&level).query::<Opens>().next().unwrap();
            assert_eq!((door.name(), level.resolve(&opens.0)), (Some(real), Some(door)));
            assert_eq!(level.find(&format!("/Spot/{typed}")), Some(door));
        }
    }
}

#[test]
fn a_scene_is_found_by_either_spelling() {
    for (real, typed) in BOTH_WAYS {
        let file =
            json!({"asset": {"version": "2.0"}, "scenes": [{"name": "First"}, {"name": real}]});
        let level =
            loader(registry!(), &[("a.gltf", file)]).request("a.gltf").scene(typed).load().unwrap();
        assert_eq!(level.scene().name(), Some(real));
        assert_eq!(Vec::from_iter(level.scene().others()), ["First"]);
    }
}
