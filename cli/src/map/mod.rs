//! A level from above, as SVG. Features are gathered in world space, fitted to the page and drawn.

mod feature;
mod footprint;
mod labels;
mod legend;
mod pen;

use std::collections::HashSet;

use gltf_components::Level;
use gltf_components::glam::{Vec2, vec2};
use gltf_components_std::spline::{Curve, Minimap};
use svg::node::element::{Group, Rectangle, Title};
use svg::{Document, Node as _};

use feature::{Feature, MapShape};
use labels::{Labels, Mark};

/// The page is the map, with the legend to its right.
const MAP: Vec2 = vec2(840.0, 720.0);
const PAGE: Vec2 = vec2(MAP.x + 220.0, MAP.y);
/// Room round the level for its outermost markers and names.
const MARGIN: Vec2 = Vec2::splat(44.0);

pub(crate) fn draw(level: &Level) -> Document {
    let features = feature::gather(level);
    let extent = features.iter().flat_map(Feature::extent);
    let view = Minimap::fit_points(extent, MARGIN, MAP - 2.0 * MARGIN);

    let mut page = Document::new()
        .set("viewBox", (0, 0, PAGE.x, PAGE.y))
        .set("width", PAGE.x)
        .set("height", PAGE.y)
        .set("font-family", "sans-serif")
        .set("font-size", labels::FONT_SIZE)
        .set("stroke-linejoin", "round")
        .add(Title::new(pen::printable(level.path())))
        .add(Rectangle::new().set("width", PAGE.x).set("height", PAGE.y).set("fill", pen::PAPER));
    for feature in &features {
        page.append(draw_feature(feature, &view));
    }
    let (names, crowded_out) = draw_names(&features, &view);
    page.add(names).add(legend::draw(level.path(), &features, crowded_out, view.scale()))
}

/// Its name is its tooltip, whether or not there is room to print it.
fn draw_feature(feature: &Feature<'_>, view: &Minimap) -> Group {
    let group = pen::styled(feature.kind).add(Title::new(pen::printable(feature.node)));
    match &feature.form {
        MapShape::Area(outlines) => {
            group.add(pen::area(outlines.iter().map(|outline| {
                outline.iter().map(|&point| view.project(feature::on_ground(point)))
            })))
        }
        MapShape::Curve(curve) => draw_curve(group, curve, view),
        MapShape::Point => group.add(pen::marker(feature.kind, view.project(feature.anchor))),
    }
}

fn draw_curve(mut group: Group, curve: &Curve, view: &Minimap) -> Group {
    const ROAD_STEP: f32 = 3.0;
    const MOST_ROAD_STEPS: f32 = 4000.0;

    if feature::is_road(curve) {
        let steps = (curve.length() * view.scale() / ROAD_STEP).ceil().clamp(1.0, MOST_ROAD_STEPS);
        let edge = |side: f32| {
            (0..=steps as u32).map(move |step| {
                let frame = curve.frame(curve.length() * step as f32 / steps);
                view.project(frame.offset(side * frame.width))
            })
        };
        group.append(pen::area([edge(-0.5).chain(edge(0.5).rev())]).set("stroke", "none"));
    }
    let start = curve.frame(0.0);
    let heading = vec2(start.forward.x, start.forward.z);
    group.add(pen::line(view.outline(curve))).add(pen::arrow(view.project(start.position), heading))
}

/// The names that fit, and how many did not. The insides of prefabs go unnamed.
fn draw_names(features: &[Feature<'_>], view: &Minimap) -> (Group, usize) {
    let mut labels = Labels::new(MAP);
    features.iter().for_each(|feature| labels.keep_clear(mark(feature, view)));
    let (mut names, mut crowded_out) = (Group::new(), 0);
    let mut seen = HashSet::new();
    // What is drawn on top is named first.
    for feature in features.iter().rev() {
        let Some(name) = feature.node.name() else { continue };
        if feature.node.holder().is_none() && seen.insert(feature.node.index()) {
            match labels.place(name, mark(feature, view)) {
                Some(text) => names.append(text.set("fill", feature.kind.colour())),
                None => crowded_out += 1,
            }
        }
    }
    (names, crowded_out)
}

/// All of a small collider, or else the feature's anchor.
fn mark(feature: &Feature<'_>, view: &Minimap) -> Mark {
    const SMALL: f32 = 64.0;

    let centre = view.project(feature.anchor);
    let MapShape::Area(outlines) = &feature.form else {
        return Mark { centre, half_size: Vec2::splat(pen::MARKER_RADIUS) };
    };
    let points = outlines.iter().flatten().map(|&point| view.project(feature::on_ground(point)));
    let (min, max) = points.fold((centre, centre), |(min, max), at| (min.min(at), max.max(at)));
    match (max - min).max_element() <= SMALL {
        true => Mark { centre: min.midpoint(max), half_size: (max - min) / 2.0 },
        false => Mark { centre, half_size: Vec2::ZERO },
    }
}
