//! What a game would write by hand: the gltf crate, a `Value` for each node, an if-chain, and hecs.

use std::path::Path;

use glam::{Affine3A, Mat4, Vec3};
use hecs::{Entity, EntityBuilder, World};
use serde_json::Value;

use crate::Result;
use crate::totals::Totals;

#[expect(dead_code, reason = "a game would read these")]
mod components {
    use super::{Affine3A, Entity, Vec3};

    pub(super) struct Name(pub(super) String);
    pub(super) struct Parent(pub(super) Entity);
    pub(super) struct Transform {
        pub(super) local: Affine3A,
        pub(super) world: Affine3A,
    }
    pub(super) struct Physics {
        pub(super) body_type: u8,
        pub(super) shape_type: u8,
        pub(super) mass: f32,
        pub(super) friction: f32,
        pub(super) bounds: Option<(Vec3, Vec3)>,
    }
    pub(super) struct Sound(pub(super) String);
    pub(super) struct Spline {
        pub(super) points: Vec<Vec3>,
        pub(super) left: Vec<Vec3>,
        pub(super) right: Vec<Vec3>,
    }
}
use components::{Name, Parent, Physics, Sound, Spline, Transform};

/// Gives the document too, so that freeing it is not timed.
pub(crate) fn load(path: &Path) -> Result<(World, gltf::Gltf)> {
    let gltf = gltf::Gltf::open(path)?;
    let mut world = World::new();
    let mut builder = EntityBuilder::new();
    for root in gltf.default_scene().ok_or("no scene")?.nodes() {
        spawn(&mut world, &mut builder, &root, None)?;
    }
    Ok((world, gltf))
}

fn spawn(
    world: &mut World,
    builder: &mut EntityBuilder,
    node: &gltf::Node<'_>,
    parent: Option<(Entity, Affine3A)>,
) -> Result<()> {
    let local = Affine3A::from_mat4(Mat4::from_cols_array_2d(&node.transform().matrix()));
    let in_world = parent.map_or(local, |(_, above)| above * local);
    builder.add(Name(node.name().unwrap_or_default().to_owned()));
    builder.add(Transform { local, world: in_world });
    if let Some((parent, _)) = parent {
        builder.add(Parent(parent));
    }
    if let Some(extras) = node.extras() {
        add_components(builder, node, &serde_json::from_str(extras.get())?);
    }
    let entity = world.spawn(builder.build());
    node.children().try_for_each(|child| spawn(world, builder, &child, Some((entity, in_world))))
}

fn add_components(builder: &mut EntityBuilder, node: &gltf::Node<'_>, extras: &Value) {
    let number = |key: &str, default| extras[key].as_f64().unwrap_or(default) as f32;
    let choice = |key: &str, names: &[&str]| {
        names.iter().position(|name| extras[key] == *name).unwrap_or(0) as u8
    };
    let points = |key: &str| {
        let triples = extras[key].as_array().map_or(&[][..], Vec::as_slice).chunks_exact(3);
        triples
            .map(|xyz| Vec3::from([0, 1, 2].map(|axis| xyz[axis].as_f64().unwrap_or(0.0) as f32)))
            .collect()
    };
    if extras["physics"] == true {
        let bounds = node.mesh().and_then(|mesh| Some(mesh.primitives().next()?.bounding_box()));
        builder.add(Physics {
            body_type: choice("body_type", &["STATIC", "DYNAMIC", "KINEMATIC"]),
            shape_type: choice(
                "shape_type",
                &["BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONVEX", "MESH"],
            ),
            mass: number("mass", 1.0),
            friction: number("friction", 0.5),
            bounds: bounds.map(|bounds| (bounds.min.into(), bounds.max.into())),
        });
    }
    if extras["sound"] == true {
        builder.add(Sound(extras["sound_event"].as_str().unwrap_or_default().to_owned()));
    }
    if extras.get("bezier_curve_point").is_some() {
        builder.add(Spline {
            points: points("bezier_curve_point"),
            left: points("bezier_curve_handle_left"),
            right: points("bezier_curve_handle_right"),
        });
    }
}

pub(crate) fn totals(world: &mut World) -> Totals {
    Totals::new(
        world.len() as usize,
        world.query::<&Physics>().iter().map(|body| body.mass),
        world.query::<&Sound>().iter().count(),
        world.query::<&Spline>().iter().map(|spline| spline.points.len()),
    )
}
