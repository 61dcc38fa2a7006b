//! The column beside the map: what each mark means, and the scale.

use gltf_components::glam::{Vec2, vec2};
use svg::Node as _;
use svg::node::element::Group;

use super::feature::{Feature, LegendRow};
use super::{MAP, labels, pen};
use crate::output::count;

const INK: &str = "#22262b";
const LEFT: f32 = MAP.x + 18.0;
const ROW: f32 = 24.0;
const LONGEST_BAR: f32 = 180.0;

/// `features` are sorted by kind, and `scale` is in pixels to the metre.
pub(super) fn draw(path: &str, features: &[Feature<'_>], crowded_out: usize, scale: f32) -> Group {
    let row = |index: usize| vec2(LEFT, 36.0 + ROW * index as f32);
    let file = labels::shortened(path.rsplit('/').next().unwrap_or(path));
    let divider = pen::line([vec2(MAP.x, 0.0), MAP]).set("stroke", "#dcdee0");
    let mut legend = Group::new().set("id", "legend").set("fill", INK).set("font-size", 12);
    legend = legend.add(divider).add(pen::text(&file, row(0)).set("font-weight", "bold"));
    if features.is_empty() {
        return legend.add(pen::text("Nothing to draw", row(1)));
    }

    let mut rows = (1..).map(row);
    for (same, at) in features.chunk_by(|a, b| a.kind == b.kind).rev().zip(&mut rows) {
        let caption = format!("{} ({})", same[0].kind.caption(), same.len());
        legend.append(swatch(same[0].kind, at + vec2(9.0, -4.0)));
        legend.append(pen::text(&caption, at + vec2(28.0, 0.0)));
    }
    if let Some(at) = rows.next().filter(|_| crowded_out > 0) {
        legend.append(pen::text(&format!("No room for {}", count(crowded_out, "name")), at));
    }
    legend.add(scale_bar(scale)).add(pen::text("+X is right, +Z is down", vec2(LEFT, MAP.y - 24.0)))
}

fn swatch(kind: LegendRow, at: Vec2) -> Group {
    let (group, half) = (pen::styled(kind), vec2(9.0, 5.0));
    match kind {
        LegendRow::Prefab | LegendRow::Sound => group.add(pen::marker(kind, at)),
        LegendRow::Curve => {
            let line = pen::line([at - half.with_y(0.0), at + half.with_y(0.0)]);
            group.add(line).add(pen::arrow(at, Vec2::X))
        }
        _ => group
            .add(pen::area([[half, half * vec2(-1.0, 1.0), -half, half * vec2(1.0, -1.0)]
                .map(|corner| at + corner)])),
    }
}

/// As long a bar as fits of 1, 2 or 5 times a power of ten metres.
fn scale_bar(scale: f32) -> Group {
    let most = f64::from(LONGEST_BAR / scale);
    let power = 10_f64.powf(most.log10().floor());
    let metres = [5.0, 2.0].into_iter().map(|step| step * power).find(|&metres| metres <= most);
    let metres = metres.unwrap_or(power) as f32;

    let (start, tick) = (vec2(LEFT, MAP.y - 52.0), vec2(0.0, -5.0));
    let end = start + Vec2::X * metres * scale;
    let bar = pen::line([start + tick, start, end, end + tick]).set("stroke", INK);
    let caption = pen::text(&format!("{metres} m"), start + vec2(6.0, -7.0));
    Group::new().set("id", "scale").add(bar).add(caption)
}
