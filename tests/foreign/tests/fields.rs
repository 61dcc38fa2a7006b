//! Other crates' types as fields.

use bevy_color::{Color, LinearRgba, Srgba};
use bevy_reflect::{FromReflect, Reflect};
use gltf_components::schema::Manifest;
use gltf_components::{
    AssetPath, LoadError, Loader, Memory, NodeRef, Property, Register, Registry, conformance,
    extras_component,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// What `value` loads as, or the code of its error. The type must pass the conformance kit too.
fn read<T: Register>(value: Value) -> Result<T, &'static str> {
    let mut registry = Registry::new();
    registry.add::<T>().unwrap();
    conformance::components(&registry).unwrap();
    let manifest = registry.manifest();
    assert_eq!(Manifest::from_json(&json!(manifest).to_string()), Ok(manifest));

    let file = json!({"asset": {"version": "2.0"}, "nodes": [{"extras": {"it": value}}]});
    let level = Loader::with_source(registry, Memory::new().with("a", file.to_string()))
        .load("a")
        .unwrap_or_else(LoadError::into_partial);
    let found = level.query::<T>().next().map(|(_, it)| it.clone());
    found.ok_or_else(|| level.diagnostics()[0].code)
}

#[test]
fn vectors_and_rotations_work_inside_containers() {
    macro_rules! check {
        ($($vector:ty, $rotation:ty;)*) => {$({
            #[extras_component(key = "it", manual)]
            #[derive(Clone, Serialize, Deserialize)]
            struct Path {
                #[extras(blender_axes, max = 9)]
                points: Vec<$vector>,
                #[extras(blender_axes)]
                turn: Option<$rotation>,
            }

            let path: Path = read(json!({"points": [{"x": 1, "y": "2", "z": 3}], "turn": [0.6, 0, 0, 0.8]})).unwrap();
            assert_eq!(<[f32; 3]>::from(path.points[0]), [1.0, 3.0, -2.0]);
            assert_eq!(path.turn.map(Into::into), Some([0.0_f32, 0.8, 0.0, 0.6]));
        })*};
    }
    check! {
        glam_0_27::Vec3, glam_0_27::Quat;
        glam_0_29::Vec3, glam_0_29::Quat;
        glam_0_30::Vec3, glam_0_30::Quat;
        glam_0_31::Vec3, glam_0_31::Quat;
        glam_0_32::Vec3, glam_0_32::Quat;
        glam_0_34::Vec3, glam_0_34::Quat;
        mint::Vector3<f32>, mint::Quaternion<f32>;
        mint::Point3<f32>, mint::Quaternion<f32>;
    }
}

#[test]
fn bevy_colours_are_authored_in_linear_light() {
    #[extras_component(key = "it", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Paint {
        #[extras(default = Color::hsl(120.0, 1.0, 0.25))]
        base: Color,
        #[extras(default = Srgba::rgb(0.5, 0.0, 1.0))]
        label: Srgba,
        glow: Vec<LinearRgba>,
        stripe: Option<Srgba>,
    }

    let is_near = |a: LinearRgba, b: LinearRgba| {
        [a.red - b.red, a.green - b.green, a.blue - b.blue, a.alpha - b.alpha]
            .iter()
            .all(|it| it.abs() < 1e-6)
    };
    let paint: Paint =
        read(json!({"glow": [{"r": 4, "g": 0, "b": 1}], "stripe": [0.2, 0.001, 1, 0.5]})).unwrap();
    assert_eq!(paint.glow, [LinearRgba::rgb(4.0, 0.0, 1.0)]);
    assert!(is_near(paint.stripe.unwrap().into(), LinearRgba::new(0.2, 0.001, 1.0, 0.5)));
    assert!(is_near(paint.base.into(), Color::hsl(120.0, 1.0, 0.25).into()));
    assert!(is_near(paint.label.into(), Srgba::rgb(0.5, 0.0, 1.0).into()));
}

#[test]
fn our_field_types_are_reflected() {
    #[derive(Reflect, Debug, PartialEq)]
    struct Sign(Option<NodeRef>, Vec<AssetPath>, gltf_components::Color);

    let sign = Sign(Some("Door".into()), vec!["a.png".into()], gltf_components::Color::WHITE);
    assert_eq!(Sign::from_reflect(&sign), Some(sign));
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Property)]
    #[extras(flags)]
    struct Sees: u64 {
        const PLAYERS = 1;
        const FAST_CARS = 2;
        const GROUND = 3;
        const BIRDS = 1 << 63;
    }
}

#[test]
fn flags_are_listed_by_name() {
    #[extras_component(key = "it", manual)]
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Eye(#[extras(default = Sees::GROUND)] Sees);

    for (value, expected) in [
        (json!([]), Ok(Sees::empty())),
        (json!(["fast cars", "Birds"]), Ok(Sees::FAST_CARS | Sees::BIRDS)),
        (json!("PLAYERS | fast_cars"), Ok(Sees::GROUND)),
        (json!(1_u64 << 63 | 1), Ok(Sees::PLAYERS | Sees::BIRDS)),
        (json!(true), Ok(Sees::GROUND)),
        (json!(["Bats"]), Err("unknown-variant")),
        (json!(4), Err("unknown-variant")),
        (json!({}), Err("wrong-type")),
    ] {
        assert_eq!(read::<Eye>(value), expected.map(Eye));
    }
}
