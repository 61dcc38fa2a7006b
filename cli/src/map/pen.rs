//! The SVG elements of a map, in page coordinates.

use std::fmt::Display;

use gltf_components::glam::{Vec2, vec2};
use svg::node::element::path::Data;
use svg::node::element::{Circle, Group, Path, Text};

use super::feature::LegendRow;
use crate::output::escape;

pub(super) const PAPER: &str = "#fcfcfa";
pub(super) const MARKER_RADIUS: f32 = 6.0;

/// A group in whose colour the other elements are drawn.
pub(super) fn styled(kind: LegendRow) -> Group {
    let opacity = if kind == LegendRow::Static { 0.12 } else { 0.25 };
    let group = Group::new().set("class", kind.caption().to_lowercase().replace(' ', "-"));
    let group =
        if kind == LegendRow::Sensor { group.set("stroke-dasharray", "4 2") } else { group };
    group.set("stroke", kind.colour()).set("fill", kind.colour()).set("fill-opacity", opacity)
}

pub(super) fn area(outlines: impl IntoIterator<Item = impl IntoIterator<Item = Vec2>>) -> Path {
    let data = outlines.into_iter().fold(Data::new(), |data, outline| trace(data, outline).close());
    Path::new().set("d", data)
}

pub(super) fn line(points: impl IntoIterator<Item = Vec2>) -> Path {
    Path::new().set("d", trace(Data::new(), points)).set("fill", "none").set("stroke-width", 2)
}

/// Marks where a curve starts, and which way it goes.
pub(super) fn arrow(at: Vec2, heading: Vec2) -> Path {
    let heading = heading.normalize_or(Vec2::X) * MARKER_RADIUS;
    let corners = [vec2(1.2, 0.0), vec2(-1.0, 0.8), vec2(-0.4, 0.0), vec2(-1.0, -0.8)];
    area([corners.map(|corner| at + heading.rotate(corner))]).set("fill-opacity", 1)
}

/// A sound is a ring and a prefab a diamond, so that they differ without colour too.
pub(super) fn marker(kind: LegendRow, at: Vec2) -> Box<dyn svg::Node> {
    if kind == LegendRow::Sound {
        let (x, y) = rounded(at);
        let ring = Circle::new().set("cx", x).set("cy", y).set("r", MARKER_RADIUS - 2.0);
        ring.set("stroke-width", 2).into()
    } else {
        let corners = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
        area([corners.map(|corner| at + corner * MARKER_RADIUS)]).set("stroke-width", 1.5).into()
    }
}

/// `at` is the left end of the baseline.
pub(super) fn text(content: &str, at: Vec2) -> Text {
    let (x, y) = rounded(at);
    Text::new(content).set("x", x).set("y", y)
}

/// Text from a file, without the characters that XML cannot hold. The `svg` crate escapes markup.
pub(super) fn printable(text: impl Display) -> String {
    escape(&text.to_string()).to_string().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn trace(data: Data, points: impl IntoIterator<Item = Vec2>) -> Data {
    let mut points = points.into_iter().filter(|point| point.is_finite()).map(rounded);
    let start = points.next().unwrap_or_default();
    points.fold(data.move_to(start), Data::line_to)
}

/// Hundredths of a pixel leave room to zoom in, and keep the file short.
fn rounded(point: Vec2) -> (f32, f32) {
    ((point * 100.0).round() / 100.0).into()
}
