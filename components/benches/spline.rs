//! Times curve queries beside a linear scan of Blender's 12 points a segment.
//!
//! `cargo bench -p gltf-components-std --bench spline`

use std::f32::consts::TAU;
use std::hint::black_box;
use std::time::Instant;

use glam::Vec3;
use gltf_components::file::Bounds;
use gltf_components_std::spline::{Curve, Knot, Progress, Status, Track};

const SEGMENT_METRES: f32 = 10.0;
/// A car at 50 m/s, 60 times a second.
const DT: f32 = 1.0 / 60.0;
const STEP_METRES: f32 = 50.0 * DT;
const STEPS: usize = 12_000;
/// Jobs take turns and the fastest round counts, so a busy machine slows none of them unfairly.
const ROUNDS: usize = 40;

/// A hilly, banked loop, 10 m wide, that swings from side to side every 32 segments.
fn circuit(segments: usize) -> Curve {
    let radius = segments as f32 * SEGMENT_METRES / TAU;
    let at = |knot: f32| {
        let (sin, cos) = (knot / segments as f32 * TAU).sin_cos();
        let swing = knot / 32.0 * TAU;
        Vec3::new(cos, 0.0, sin) * (radius + 30.0 * swing.sin()) + Vec3::Y * 5.0 * swing.cos()
    };
    Curve::closed((0..segments).map(|index| {
        let knot = index as f32;
        let handle = (at(knot + 1.0) - at(knot - 1.0)) / 6.0;
        Knot::new(at(knot), -handle, handle).with_radius(5.0).with_tilt(0.2 * (knot / 5.0).sin())
    }))
}

/// Where a car is at each step, as it weaves from one edge of the road to the other.
fn drive(curve: &Curve) -> Vec<Vec3> {
    let place = |step: usize| {
        let frame = curve.frame(step as f32 * STEP_METRES);
        frame.offset(5.0 * (step as f32 / 50.0).sin()) + frame.up * 0.5
    };
    (0..STEPS).map(place).collect()
}

/// Points spread evenly through a box, in no order that a cache could use.
fn scatter(Bounds { min, max }: Bounds) -> Vec<Vec3> {
    let stride = Vec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5);
    (0..STEPS).map(|index| min + (max - min) * (stride * index as f32).fract()).collect()
}

fn scan(points: &[Vec3], query: Vec3) -> usize {
    let mut best = (0, f32::INFINITY);
    for (index, point) in points.iter().enumerate() {
        let gap = point.distance_squared(query);
        if gap < best.1 {
            best = (index, gap);
        }
    }
    best.0
}

/// Nanoseconds per call.
fn time<T>(queries: &[Vec3], mut query: impl FnMut(Vec3) -> T) -> f64 {
    let start = Instant::now();
    for &point in queries {
        black_box(query(black_box(point)));
    }
    start.elapsed().as_secs_f64() * 1e9 / queries.len() as f64
}

type Job<'a> = (String, Box<dyn Fn() -> f64 + 'a>);

fn job<'a>(name: &str, run: impl Fn() -> f64 + 'a) -> Job<'a> {
    (name.to_owned(), Box::new(run))
}

fn progress_job(segments: usize) -> Job<'static> {
    let track = Track::builder(circuit(segments)).build().expect("the circuit has a length");
    let path = drive(track.curve());
    job(&format!("Progress update, {segments} segments"), move || {
        let mut progress = Progress::new(&track, path[0]);
        let nanoseconds = time(&path, |position| progress.update(position, DT));
        assert_eq!(progress.status(), Status::Racing);
        assert!((progress.distance() - (STEPS - 1) as f32 * STEP_METRES).abs() < 0.1);
        nanoseconds
    })
}

fn main() {
    let curve = circuit(1024);
    let points: Vec<Vec3> = curve.points().collect();
    let (anywhere, path) = (scatter(curve.bounds()), drive(&curve));
    let on_road: Vec<Vec3> = (0..STEPS).map(|index| path[index * 7919 % STEPS]).collect();

    let jobs = [
        job("Linear scan of 12288 points", || time(&on_road[..200], |at| scan(&points, at))),
        job("Exact nearest, from the road", || time(&on_road, |at| curve.nearest(at))),
        job("Exact nearest, from anywhere", || time(&anywhere, |at| curve.nearest(at))),
        progress_job(64),
        progress_job(1024),
        progress_job(16384),
        job("Frame at a distance", || time(&anywhere, |at| curve.frame(at.x * 4.0))),
        job("Measuring the curve, once", || time(&path[..1], |_| circuit(1024).length())),
    ];
    let mut best = jobs.each_ref().map(|_| f64::INFINITY);
    for _ in 0..ROUNDS {
        for (best, (_, run)) in best.iter_mut().zip(&jobs) {
            *best = best.min(run());
        }
    }
    println!("A track of 1024 segments and {:.0} m.\n", curve.length());
    println!("| {:<32} | {:>9} | {:>13} |\n|---|--:|--:|", "Query", "ns", "Times faster");
    for ((name, _), nanoseconds) in jobs.iter().zip(best) {
        println!("| {name:<32} | {nanoseconds:>9.0} | {:>13.1} |", best[0] / nanoseconds);
    }
}
