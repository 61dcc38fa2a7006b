//! What there is to draw in a level, in world space.

use gltf_components::glam::{Vec2, Vec3, vec3};
use gltf_components::{Level, Node};
use gltf_components_std::physics::{BodyType, Physics, body_of};
use gltf_components_std::prefab::Prefab;
use gltf_components_std::sound::Sound;
use gltf_components_std::spline::{Curve, Spline};

use super::footprint::footprint;

/// The rows of the legend, from the bottom layer to the top.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum LegendRow {
    Static,
    Curve,
    Sensor,
    Kinematic,
    Dynamic,
    Prefab,
    Sound,
}

impl LegendRow {
    pub(super) fn caption(self) -> &'static str {
        match self {
            Self::Static => "Static colliders",
            Self::Curve => "Curves",
            Self::Sensor => "Sensors",
            Self::Kinematic => "Kinematic colliders",
            Self::Dynamic => "Dynamic colliders",
            Self::Prefab => "Prefabs",
            Self::Sound => "Sounds",
        }
    }

    /// Dark enough to read as text.
    pub(super) fn colour(self) -> &'static str {
        match self {
            Self::Static => "#5f6670",
            Self::Curve => "#1660b8",
            Self::Sensor => "#12805c",
            Self::Kinematic => "#8a6d00",
            Self::Dynamic => "#c8480c",
            Self::Prefab => "#6f3fc0",
            Self::Sound => "#c02672",
        }
    }

    fn of_collider(node: Node<'_>, physics: &Physics) -> Self {
        match body_of(node).map(|(_, body)| body.body_type()) {
            _ if physics.is_sensor() => Self::Sensor,
            Some(BodyType::Dynamic) => Self::Dynamic,
            Some(BodyType::Kinematic) => Self::Kinematic,
            _ => Self::Static,
        }
    }
}

pub(super) struct Feature<'a> {
    pub(super) node: Node<'a>,
    pub(super) kind: LegendRow,
    pub(super) form: MapShape,
    /// Where its marker and its name go.
    pub(super) anchor: Vec3,
}

pub(super) enum MapShape {
    /// Outlines in world `x` and `z`.
    Area(Vec<Vec<Vec2>>),
    Curve(Curve),
    Point,
}

impl Feature<'_> {
    /// Points that the page must hold to show all of it.
    pub(super) fn extent(&self) -> Vec<Vec3> {
        match &self.form {
            MapShape::Area(outlines) => outlines.iter().flatten().copied().map(on_ground).collect(),
            MapShape::Curve(curve) => {
                let knots = (0..curve.knots().len()).filter(|_| is_road(curve));
                let widths = knots.map(|knot| curve.frame(curve.distance_at(knot as f32)).width);
                let (bounds, verge) = (curve.bounds(), widths.fold(0.0, f32::max) / 2.0);
                vec![bounds.min - verge, bounds.max + verge]
            }
            MapShape::Point => vec![self.anchor],
        }
    }
}

/// Everything to draw, from the bottom layer to the top.
pub(super) fn gather(level: &Level) -> Vec<Feature<'_>> {
    let colliders = level.query::<Physics>().filter_map(|(node, physics)| {
        let outlines = footprint(&physics.shape(node.world_transform())?);
        // On its edge, since the middle of a road or a floor is somewhere else's place.
        let anchor = on_ground(*outlines.iter().flatten().max_by(|a, b| a.x.total_cmp(&b.x))?);
        let kind = LegendRow::of_collider(node, physics);
        Some(Feature { node, kind, anchor, form: MapShape::Area(outlines) })
    });
    let curves = level.query::<Spline>().flat_map(|(node, spline)| {
        spline.transformed(node.world_transform()).map(move |curve| {
            let anchor = curve.frame(0.0).position;
            Feature { node, kind: LegendRow::Curve, anchor, form: MapShape::Curve(curve) }
        })
    });
    let prefabs = level.query::<Prefab>().map(|(node, _)| point(node, LegendRow::Prefab));
    let sounds = level.query::<Sound>().map(|(node, _)| point(node, LegendRow::Sound));
    let mut features: Vec<_> = colliders.chain(curves).chain(prefabs).chain(sounds).collect();
    features.sort_by_key(|feature| feature.kind);
    features
}

fn point(node: Node<'_>, kind: LegendRow) -> Feature<'_> {
    Feature { node, kind, anchor: node.world_transform().translation.into(), form: MapShape::Point }
}

/// A curve whose radius nobody has set is a line, not a road two metres wide.
pub(super) fn is_road(curve: &Curve) -> bool {
    curve.knots().iter().any(|knot| knot.radius != 1.0)
}

pub(super) fn on_ground(point: Vec2) -> Vec3 {
    vec3(point.x, 0.0, point.y)
}
