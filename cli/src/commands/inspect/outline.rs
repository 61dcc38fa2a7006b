//! A component as people read it: without its defaults, and with shapes and curves summed up.

use std::fmt;
use std::io::{self, Write};

use gltf_components::glam::Affine3A;
use gltf_components::schema::{Field, Type};
use gltf_components::{AnyComponent, WithoutKeys};
use gltf_components_std::physics::{Geometry, Physics, ShapeType};
use gltf_components_std::spline::{Curve, Spline};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::output::{count, escape, terse};

/// A table or a list that takes more characters than this gets a line for each member.
const LINE_WIDTH: usize = 64;
/// How many items of a long list are shown.
const ITEMS_SHOWN: usize = 8;
/// Each level parses its text again, so a value below this depth is shown whole on one line.
const DEEPEST_SPLIT: usize = 6;
/// Bytes shown of one such value, or of one string.
const LONGEST_VALUE: usize = 1000;

pub(super) enum Digest {
    Text(String),
    Table(Vec<(String, Digest)>),
    List(Vec<Digest>),
}

impl Digest {
    /// Sizes are given under `transform`. Without `measures_curves`, curves get no length.
    pub(super) fn of(
        component: AnyComponent<'_>,
        transform: Affine3A,
        measures_curves: bool,
    ) -> Self {
        if let Some(spline) = component.downcast::<Spline>() {
            let describe =
                |curve: &Curve| curve_summary(&curve.transformed(transform), measures_curves);
            return match spline.curves() {
                [only] => describe(only),
                curves => Self::list(curves.iter().map(describe)),
            };
        }
        let mut outline = match to_raw_value(&WithoutKeys(component)) {
            Ok(json) => Self::of_json(&json, Some(&component.schema().ty), 0),
            Err(error) => Self::Text(format!("(cannot be shown: {})", escape(&error.to_string()))),
        };
        if let (Some(physics), Self::Table(members)) = (component.downcast(), &mut outline) {
            members.retain(|(name, _)| name != "shape");
            members.push(("shape".into(), Self::Text(shape_summary(physics, transform))));
        }
        outline
    }

    /// `ty` describes what was authored. A build step may have made something else of it, so it
    /// only serves to find the defaults of the fields that kept their names.
    fn of_json(json: &RawValue, ty: Option<&Type>, depth: usize) -> Self {
        let whole = || Self::Text(terse(&json, LONGEST_VALUE));
        let (fields, item): (&[Field], _) = match ty.map(without_option) {
            Some(Type::Struct { fields, .. }) => (fields, None),
            Some(Type::List { item, .. } | Type::Array { item, .. } | Type::Map { item, .. }) => {
                (&[], Some(&**item))
            }
            _ => (&[], None),
        };
        if depth > DEEPEST_SPLIT {
            whole()
        } else if let Ok(Members(members)) = serde_json::from_str(json.get()) {
            let members = members.into_iter().filter_map(|(name, json)| {
                let field = fields.iter().find(|field| field.name == name);
                if field.is_some_and(|field| is_default(field, json)) {
                    return None;
                }
                let ty = field.map(|field| &field.ty).or(item);
                Some((escape(&name).to_string(), Self::of_json(json, ty, depth + 1)))
            });
            Self::Table(members.collect())
        } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json.get()) {
            Self::list(items.into_iter().map(|json| Self::of_json(json, item, depth + 1)))
        } else {
            whole()
        }
    }

    fn list(items: impl ExactSizeIterator<Item = Self>) -> Self {
        let total = items.len();
        let rest = (total > ITEMS_SHOWN).then(|| Self::Text(format!("… {total} in all")));
        Self::List(items.take(ITEMS_SHOWN).chain(rest).collect())
    }

    /// Ends the line that holds the outline's name, and writes any further lines after `margin`.
    pub(super) fn print(&self, margin: &str, out: &mut impl Write) -> io::Result<()> {
        let line = self.to_string();
        let members: Vec<_> = match self {
            Self::Table(members) if line.chars().count() > LINE_WIDTH => {
                members.iter().map(|(name, value)| (format!("{name}:"), value)).collect()
            }
            Self::List(items) if line.chars().count() > LINE_WIDTH => {
                items.iter().map(|item| ("-".to_owned(), item)).collect()
            }
            _ => return writeln!(out, " {line}"),
        };
        writeln!(out)?;
        let margin = format!("{margin}  ");
        members.into_iter().try_for_each(|(label, value)| {
            write!(out, "{margin}{label}")?;
            value.print(&margin, out)
        })
    }
}

/// Writes the outline on one line.
impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Table(members) => {
                let members = members.iter().map(|(name, value)| format!("{name}: {value}"));
                write!(f, "{{{}}}", Vec::from_iter(members).join(", "))
            }
            Self::List(items) => {
                write!(f, "[{}]", Vec::from_iter(items.iter().map(Self::to_string)).join(", "))
            }
        }
    }
}

fn without_option(ty: &Type) -> &Type {
    if let Type::Optional { item, .. } = ty { item } else { ty }
}

fn is_default(field: &Field, json: &RawValue) -> bool {
    let Ok(value) = serde_json::from_str::<Value>(json.get()) else { return false };
    match &field.default {
        None => value.is_null() && matches!(field.ty, Type::Optional { .. }),
        // The default is in Blender's axes and the value is not, so they can only match by chance.
        Some(_) if has_blender_axes(&field.ty) && !value.is_null() => false,
        Some(default) => is_same(default, &value),
    }
}

fn has_blender_axes(ty: &Type) -> bool {
    match ty {
        Type::Vector { blender_axes, .. } | Type::Quaternion { blender_axes, .. } => *blender_axes,
        Type::Optional { item, .. } | Type::List { item, .. } | Type::Array { item, .. } => {
            has_blender_axes(item)
        }
        Type::Struct { fields, .. } => fields.iter().any(|field| has_blender_axes(&field.ty)),
        _ => false,
    }
}

/// Compares JSON values. An `f32` default may have been widened, so that 0.3 is 0.30000001192.
fn is_same(default: &Value, value: &Value) -> bool {
    match (default, value) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Number(a), Value::Number(b)) if a != b && b.is_f64() => {
            a.as_f64() == b.as_f64().map(|b| f64::from(b as f32))
        }
        _ => default == value,
    }
}

fn curve_summary(curve: &Curve, is_measured: bool) -> Digest {
    let form = if curve.is_closed() { "closed" } else { "open" };
    let length = is_measured.then(|| format!(", {} m long", metres(curve.length())));
    let knots = count(curve.knots().len(), "knot");
    Digest::Text(format!("{form} curve of {knots}{}", length.unwrap_or_default()))
}

fn shape_summary(physics: &Physics, transform: Affine3A) -> String {
    // A mesh is only counted, since many nodes may share it and transforming it would copy it.
    if let Some(mesh) = physics.mesh() {
        return match (physics.shape_type(), mesh.triangles().len()) {
            (ShapeType::Mesh, triangles @ 1..) => {
                format!("mesh of {}", count(triangles, "triangle"))
            }
            _ => format!("hull of {}", count(mesh.positions().len(), "point")),
        };
    }
    let round = |name, radius: f32, half_height: f32| {
        format!("{name} {} m wide and {} m high", metres(2.0 * radius), metres(2.0 * half_height))
    };
    match physics.shape(transform).map(|shape| shape.geometry) {
        None => "none".into(),
        Some(Geometry::Box { half_extents }) => {
            let [x, y, z] = (2.0 * half_extents).to_array().map(metres);
            format!("box {x} × {y} × {z} m")
        }
        Some(Geometry::Sphere { radius }) => format!("sphere {} m wide", metres(2.0 * radius)),
        Some(Geometry::Capsule { radius, half_height }) => {
            round("capsule", radius, half_height + radius)
        }
        Some(Geometry::Cylinder { radius, half_height }) => round("cylinder", radius, half_height),
        Some(Geometry::Hull { .. } | Geometry::Mesh { .. }) => "hull of the distorted shape".into(),
    }
}

/// Rounds to a millimetre.
fn metres(length: f32) -> f64 {
    (f64::from(length) * 1000.0).round() / 1000.0
}

/// The members of a JSON object, in the order in which the component's type declares them.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Self)
    }
}
