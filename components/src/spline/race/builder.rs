use std::sync::Arc;

use glam::Vec3;

use super::bends::Bends;
use super::branch::Branch;
use super::checkpoints::{self, APART};
use super::error::TrackError;
use super::route::Route;
use super::track::{Course, Track};
use crate::spline::vector::ours;
use crate::spline::{Curve, Vector};

/// The settings of a [`Track`], from [`Track::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct TrackBuilder<V = Vec3> {
    curve: Curve<V>,
    branches: Vec<Curve<V>>,
    start: Option<Vec3>,
    checkpoints: Vec<Vec3>,
    laps: Option<u32>,
    margin: f32,
    top_speed: f32,
}

impl<V: Vector> Track<V> {
    /// Begins a track on a curve in world space.
    pub fn builder(curve: Curve<V>) -> TrackBuilder<V> {
        TrackBuilder::new(curve)
    }
}

impl<V: Vector> TrackBuilder<V> {
    fn new(curve: Curve<V>) -> Self {
        let (branches, checkpoints) = (Vec::new(), Vec::new());
        Self {
            curve,
            branches,
            start: None,
            checkpoints,
            laps: None,
            margin: 5.0,
            top_speed: 200.0,
        }
    }

    /// Puts the start line at the place nearest a world position, instead of at the first knot.
    pub fn start(self, position: V) -> Self {
        Self { start: Some(ours(position)), ..self }
    }

    /// Sets the checkpoints by their world positions, in the order in which cars pass them.
    ///
    /// The first or the last may stand on the start line, and is moved onto it from the wrong side
    /// by up to half the road's width plus the margin. One at a crossing is on the road that keeps
    /// them in order.
    pub fn checkpoints(self, positions: impl IntoIterator<Item = V>) -> Self {
        Self { checkpoints: positions.into_iter().map(ours).collect(), ..self }
    }

    /// Sets the curves that leave the road and rejoin it, such as a pit lane or a legal shortcut.
    ///
    /// Both ends of each must be on the road. They are numbered from 0, in this order.
    pub fn branches(self, curves: impl IntoIterator<Item = Curve<V>>) -> Self {
        Self { branches: curves.into_iter().collect(), ..self }
    }

    /// Sets how many laps finish the race. Without this, a loop is raced for ever.
    /// An open curve has only one.
    pub fn laps(self, laps: u32) -> Self {
        Self { laps: Some(laps), ..self }
    }

    /// Sets how far a car may be beside, above or below the road before it is lost: 5 m unless set.
    /// Up to 2 m above it always counts. Keep the margin less than the gap between two stretches
    /// that run side by side, or one over the other.
    pub fn margin(self, metres: f32) -> Self {
        Self { margin: metres, ..self }
    }

    /// Sets a speed that no car exceeds: 200 m/s unless set. A faster move is a jump, and is
    /// reported as a shortcut. [`Progress::safe_speed`](super::Progress::safe_speed) stops here.
    pub fn top_speed(self, metres_per_second: f32) -> Self {
        Self { top_speed: metres_per_second, ..self }
    }

    /// Measures the track.
    ///
    /// # Errors
    ///
    /// If the curve has no length, a setting is out of range, the start or a checkpoint is off
    /// the road or out of order, or a branch does not leave the road and rejoin it.
    pub fn build(self) -> Result<Track<V>, TrackError> {
        require(self.margin >= 0.0, TrackError::Setting("the margin must not be negative"))?;
        require(self.top_speed > 0.0, TrackError::Setting("the top speed must be above zero"))?;
        require(self.laps != Some(0), TrackError::Setting("a race needs at least one lap"))?;
        require(self.curve.length().is_normal(), TrackError::NoLength)?;

        let route = Route::new(self.curve.cast(), self.margin.into());
        require(route.loops || self.laps.is_none_or(|laps| laps == 1), TrackError::NotALoop)?;
        let start = self.start.map(|start| route.search_everywhere(start, route.spot(0.0)));
        require(start.as_ref().is_none_or(|start| start.near_road), TrackError::StartOffRoad)?;
        let line = start.map_or(0.0, |start| start.spot.along());
        let lap_length = if route.loops { route.length } else { route.length - line };
        require(lap_length > APART, TrackError::NoLength)?;

        let bends = Bends::new(route.length, |along| route.frame(along));
        let mut layout = Course {
            line,
            lap_length,
            checkpoints: Vec::new(),
            laps: if route.loops { self.laps } else { Some(1) },
            top_speed: self.top_speed.min(f32::MAX).into(),
            slack: bends.widest + 2.0 * route.margin,
            route,
            bends,
            branches: Vec::new(),
        };
        layout.checkpoints = checkpoints::place(&layout, &self.checkpoints)?;
        let lines = [0.0].iter().chain(&layout.checkpoints).map(|after_line| line + after_line);
        let lines: Vec<_> = lines.collect();
        for (index, curve) in self.branches.into_iter().enumerate() {
            let branch = Branch::new(index, curve.cast(), &layout.route, &lines, layout.slack)?;
            layout.branches.push(branch);
        }

        let routes =
            [&layout.route].into_iter().chain(layout.branches.iter().map(|branch| &branch.route));
        let curves = routes.map(|route| route.curve.clone().cast()).collect();
        Ok(Track { layout: Arc::new(layout), curves })
    }
}

fn require(holds: bool, otherwise: TrackError) -> Result<(), TrackError> {
    if holds { Ok(()) } else { Err(otherwise) }
}
