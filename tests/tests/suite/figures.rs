//! What a type asks an editor to draw, on its way into the manifest.

use gltf_components::glam::{Vec2, Vec3};
use gltf_components::schema::{Figure, Manifest};
use gltf_components::{NodeRef, Registry, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::json;

#[extras_component(key = "sentry", icon = "HIDE_OFF", color = "#ff8000", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Sentry {
    #[extras(draw = "radius", min = 0.0)]
    sight: Option<f32>,
    #[extras(draw = "box")]
    zone: [f32; 3],
    #[extras(draw = "point", blender_axes)]
    posts: Vec<Vec3>,
    #[extras(draw = "path")]
    route: Vec<NodeRef>,
    name: String,
}

#[extras_component(key = "wind", draw = "direction", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Wind(Vec3);

fn manifest() -> serde_json::Value {
    let mut registry = Registry::new();
    registry.add::<Sentry>().unwrap();
    registry.add::<Wind>().unwrap();
    serde_json::to_value(registry.manifest()).unwrap()
}

#[test]
fn figures_icons_and_colours_are_in_the_manifest() {
    let manifest = manifest();
    let (sentry, wind) = (&manifest["components"][0], &manifest["components"][1]);
    assert_eq!(
        [&sentry["icon"], &sentry["color"], &wind["draw"]],
        ["HIDE_OFF", "#ff8000", "direction"]
    );
    let fields = sentry["type"]["fields"].as_array().unwrap();
    let figures = Vec::from_iter(fields.iter().map(|field| field.get("draw")));
    assert_eq!(json!(figures), json!(["radius", "box", "point", "path", null]));
}

#[test]
fn a_figure_of_a_later_release_is_passed_over() {
    let text = manifest().to_string().replace("\"direction\"", "\"cone\"");
    let manifest = Manifest::from_json(&text).unwrap();
    assert_eq!(manifest.components()[1].draw, Some(Figure::Unknown));
}

#[test]
fn a_figure_that_does_not_suit_its_type_is_refused() {
    #[extras_component(key = "flat", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Flat {
        #[extras(draw = "path")]
        corners: Vec<Vec2>,
    }
    #[extras_component(key = "label", draw = "radius", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Label(String);

    let error = Registry::new().add::<Flat>().unwrap_err().to_string();
    assert!(error.contains("`draw` on `corners` needs a list of 3D vectors"), "{error}");
    let error = Registry::new().add::<Label>().unwrap_err().to_string();
    assert!(error.contains("`draw` on `label` needs a number"), "{error}");
}
