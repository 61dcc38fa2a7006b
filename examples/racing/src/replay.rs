//! Draws the race from above, as an animated SVG. A game with a window would not need this.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use gltf_components::glam::{Vec2, Vec3};
use gltf_components::hecs::WorldTransform;
use gltf_components::{Color, Node};
use gltf_components_std::physics::{BodyType, Physics};
use gltf_components_std::sound::Sound;
use gltf_components_std::spline::{Minimap, Track};
use hecs::Entity;

use crate::components::{Boost, Checkpoint, Driver};
use crate::{Car, Race};

const SECONDS_A_SAMPLE: f32 = 0.2;
/// The animation runs this much faster than the race.
const PACE: f32 = 3.0;
/// Road above this height is a bridge, and hides what is under it.
const DECK: f32 = 5.0;

/// Where each moving body was, sample by sample.
#[derive(Debug, Default)]
pub struct Replay {
    paths: BTreeMap<Entity, Vec<Vec3>>,
    samples: usize,
}

impl Replay {
    /// Call this after every step.
    pub fn record(&mut self, race: &Race) {
        if race.time < self.samples as f32 * SECONDS_A_SAMPLE {
            return;
        }
        self.samples += 1;
        for (entity, physics, at) in &mut race.world.query::<(Entity, &Physics, &WorldTransform)>()
        {
            if physics.body_type() != BodyType::Static {
                // A body that a reload added waits where it appeared.
                self.paths.entry(entity).or_default().resize(self.samples, at.0.translation.into());
            }
        }
    }

    /// The animation, with the standings under it. Without animation it shows an early moment.
    pub fn svg(&self, race: &Race) -> Result<String, fmt::Error> {
        let map = Minimap::fit(race.track.curves(), Vec2::splat(50.0), Vec2::new(800.0, 340.0));
        let cars = race.standings();
        let height = 460 + 22 * cars.len();
        let mut svg = format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 {height}" font-family="sans-serif" font-size="14" fill="#e8eee6">
<title>A replay of the race</title><rect width="900" height="{height}" rx="10" fill="#1d3324"/>
"##
        );
        svg += &road(&race.track, &map, f32::NEG_INFINITY);
        for lane in &race.track.curves()[1..] {
            let line = points(map.outline(lane));
            writeln!(
                svg,
                r##"<polyline points="{line}" fill="none" stroke="#3b3f46" stroke-width="16"/>"##
            )?;
        }
        svg += &self.layer(race, &map, |_| true)?;
        svg += &road(&race.track, &map, DECK);
        // From a little below the deck, so that a car is in full view before it gets there.
        svg += &self.layer(race, &map, |height| height > DECK - 1.5)?;
        for (line, row) in race.to_string().lines().zip(0..) {
            let color = (race.world.query::<(&Car, &Driver)>().iter())
                .find_map(|(car, driver)| (car.name == cars[row].name).then_some(driver.color));
            let (y, color, line) = (455 + 22 * row, css(color.unwrap_or_default()), escaped(line));
            writeln!(svg, r#"<circle cx="215" cy="{}" r="6" fill="{color}"/>"#, y - 5)?;
            writeln!(
                svg,
                r#"<text x="230" y="{y}" font-family="monospace" xml:space="preserve">{line}</text>"#
            )?;
        }
        Ok(svg + "</svg>\n")
    }

    /// All that stands or moves at the heights that `shows` accepts.
    fn layer(
        &self,
        race: &Race,
        map: &Minimap,
        shows: fn(f32) -> bool,
    ) -> Result<String, fmt::Error> {
        let level = race.spawned().level();
        let nodes = level.nodes().filter(|node| shows(node.world_transform().translation.y));
        let mut svg: String = nodes.filter_map(|node| landmark(node, map)).collect();
        for (&entity, path) in
            self.paths.iter().filter(|(_, path)| path.iter().any(|at| shows(at.y)))
        {
            let (radius, color) = match race.world.get::<&Driver>(entity) {
                Ok(driver) => (6.5, css(driver.color)),
                Err(_) => (3.0, "#d9a066".into()),
            };
            write!(svg, r##"<circle r="{radius}" fill="{color}" stroke="#111""##)?;
            let series =
                |value: &dyn Fn(Vec3) -> f32| path.iter().map(|&at| value(at).round()).collect();
            let attributes: [(_, Vec<f32>); 3] = [
                ("cx", series(&|at| map.project(at).x)),
                ("cy", series(&|at| map.project(at).y)),
                ("opacity", series(&|at| shows(at.y).into())),
            ];
            let mut animations = String::new();
            for (name, values) in attributes {
                write!(svg, r#" {name}="{}""#, values[values.len() / 7])?;
                animations += &self.animate(name, &values);
            }
            writeln!(svg, ">{animations}</circle>")?;
        }
        Ok(svg)
    }

    /// Leaves out the samples in which nothing moves.
    fn animate(&self, attribute: &str, values: &[f32]) -> String {
        let last = values.len() - 1;
        let moves = |&i: &usize| i == 0 || i == last || values[i - 1..=i + 1] != [values[i]; 3];
        let key = |i: usize| (format!("{:.3}", i as f32 / last as f32), values[i].to_string());
        let (times, values): (Vec<_>, Vec<_>) = (0..=last).filter(moves).map(key).unzip();
        let (times, values) = (times.join(";"), values.join(";"));
        let seconds = self.samples as f32 * SECONDS_A_SAMPLE / PACE;
        format!(
            r#"<animate attributeName="{attribute}" dur="{seconds:.1}s" repeatCount="indefinite" keyTimes="{times}" values="{values}"/>"#
        )
    }
}

/// The stretches of road above a height: verges, kerbs, tarmac and the centre line.
fn road(track: &Track, map: &Minimap, above: f32) -> String {
    let frames: Vec<_> =
        (0..=300_u16).map(|i| track.frame(track.lap_length() * f32::from(i) / 300.0)).collect();
    let stretches =
        frames.split(|frame| frame.position.y <= above).filter(|frames| frames.len() > 1);
    let path: String = stretches
        .map(|frames| {
            format!("M{}", points(frames.iter().map(|frame| map.project(frame.position))))
        })
        .collect();
    let width = frames[0].width * map.scale();
    let verge = if above.is_finite() { "#8b9096" } else { "#2c4d35" };
    let stroke = |(color, share): (&str, f32)| {
        format!(
            r#"<path d="{path}" fill="none" stroke="{color}" stroke-width="{:.1}"/>"#,
            width * share
        ) + "\n"
    };
    [(verge, 1.6), ("#d8dcd6", 1.07), ("#3b3f46", 1.0)].map(stroke).concat()
}

/// A gate, a boost pad or a fixed sound, with the outline of its shape.
fn landmark(node: Node<'_>, map: &Minimap) -> Option<String> {
    let color = (node.get::<Checkpoint>().map(|_| "#ffffff"))
        .or(node.get::<Boost>().map(|_| "#35d0e0"))
        .or(node.get::<Sound>().map(|_| "#b79ae8"))?;
    let physics = node.get::<Physics>().filter(|it| it.body_type() == BodyType::Static)?;
    let transform = node.world_transform();
    let corners = physics.shape(transform)?.points();
    let outline =
        points([0, 1, 5, 4].into_iter().filter_map(|i| Some(map.project(*corners.get(i)?))));
    // The name of something on the road goes beside it, towards the middle of the map.
    let aside = Vec3::from(transform.x_axis) * if physics.is_sensor() { 19.0 } else { 0.0 };
    let at = Vec3::from(transform.translation);
    let Vec2 { x, y } = map.project(at - aside * aside.dot(at).signum());
    let name = escaped(&node.to_string());
    Some(format!(
        r#"<polygon points="{outline}" fill="{color}" fill-opacity="0.5" stroke="{color}" stroke-width="2"/><text x="{x:.0}" y="{y:.0}" dy="5" text-anchor="middle">{name}</text>
"#
    ))
}

fn points(on_map: impl IntoIterator<Item = Vec2>) -> String {
    on_map.into_iter().map(|Vec2 { x, y }| format!("{x:.1},{y:.1} ")).collect()
}

fn css(Color { r, g, b, .. }: Color) -> String {
    let [r, g, b] = [r, g, b].map(|linear| (linear.powf(1.0 / 2.2) * 255.0) as u8);
    format!("#{r:02x}{g:02x}{b:02x}")
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
