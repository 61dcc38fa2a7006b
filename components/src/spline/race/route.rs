use std::ops::Range;

use glam::Vec3;

use crate::spline::geometry::{Candidate, CurvePoint, Window, confine};
use crate::spline::{Curve, Frame};

/// Ends this close are meant to meet: a millimetre, or a centimetre per hundred metres of curve.
const ENDS_MEET: f32 = 1e-3;
const ENDS_MEET_PER_METRE: f32 = 1e-4;

/// However small the margin, a car may be this many metres above the road, since its origin is
/// never on the surface, and this many below it, since the road's mesh only comes close to the curve.
const LEAST_ABOVE: f64 = 2.0;
const LEAST_BELOW: f64 = 0.1;

/// A curve as cars drive it: round and round if its ends meet, and otherwise straight on past
/// both ends, so that there is room for a grid and for stopping.
#[derive(Debug)]
pub(super) struct Route {
    pub(super) curve: Curve,
    pub(super) length: f64,
    pub(super) loops: bool,
    /// How far beyond the edge of the road a car still counts as on it.
    pub(super) margin: f64,
}

/// A place on a route.
#[derive(Clone, Copy, Debug)]
pub(super) struct RoutePoint {
    place: CurvePoint,
    /// Metres past an end: negative before the first knot. Always zero on a loop.
    overrun: f64,
}

impl RoutePoint {
    pub(super) fn along(&self) -> f64 {
        self.place.distance + self.overrun
    }
}

/// Where a search put a point.
pub(super) struct Sighting {
    pub(super) spot: RoutePoint,
    /// Metres from the spot that the search began at.
    pub(super) advance: f64,
    /// Metres from the centre line.
    pub(super) gap: f64,
    /// Whether the gap is within half the width plus the margin, in any direction. That is enough
    /// for a start or a checkpoint, whose origin may be at the top of a gantry.
    pub(super) near_road: bool,
    /// Whether the point is also within the margin of the road's plane, as a car must be.
    pub(super) on_road: bool,
    /// For a point that is not on the road: whether it is over the road or its margin.
    pub(super) above_road: bool,
    /// Which branch it is on. `spot` and `advance` are then those of the place that it stands for.
    pub(super) branch: Option<usize>,
    /// On the road that it was found on.
    pub(super) place: CurvePoint,
}

impl Route {
    pub(super) fn new(curve: Curve, margin: f64) -> Self {
        let [start, end] = [0.0, curve.length()].map(|distance| curve.frame(distance).position);
        let meet = start.distance(end) <= ENDS_MEET.max(ENDS_MEET_PER_METRE * curve.length());
        Self { length: curve.ruler().length, loops: curve.is_closed() || meet, margin, curve }
    }

    pub(super) fn spot(&self, along: f64) -> RoutePoint {
        let place = self.curve.ruler().at_distance(along, self.loops);
        let overruns = !self.loops && along.is_finite();
        RoutePoint { place, overrun: if overruns { along - place.distance } else { 0.0 } }
    }

    pub(super) fn frame(&self, along: f64) -> Frame {
        let RoutePoint { place, overrun } = self.spot(along);
        let mut frame = self.curve.frame_at(place);
        if overrun != 0.0 {
            frame.position += frame.forward * overrun as f32;
            frame.curvature = 0.0;
        }
        frame
    }

    /// `advance` by the shorter way round.
    pub(super) fn shortest(&self, advance: f64) -> f64 {
        if self.loops { advance - (advance / self.length).round() * self.length } else { advance }
    }

    /// Looks for `point` from `behind` metres before `from` to `ahead` metres after it.
    pub(super) fn search_near(
        &self,
        point: Vec3,
        from: RoutePoint,
        behind: f64,
        ahead: f64,
    ) -> Sighting {
        let [behind, ahead] = [behind, ahead].map(|reach| confine(reach, self.length, false));
        let window = Window { centre: from.place, behind, ahead, wraps: self.loops };
        let (hit, advance) = window.nearest(self.curve.ruler(), point.as_dvec3());
        let found = self.sighting(point, hit);
        Sighting { advance: advance + found.spot.overrun - from.overrun, ..found }
    }

    pub(super) fn search_everywhere(&self, point: Vec3, from: RoutePoint) -> Sighting {
        let found = self.sighting(point, self.curve.search(point));
        Sighting { advance: self.shortest(found.spot.along() - from.along()), ..found }
    }

    /// Each time that a `stretch` of road, in metres from `origin`, goes by `point`: twice at a
    /// crossing. The nearest comes first, and sightings less than `apart` from each other are one.
    pub(super) fn passes(
        &self,
        point: Vec3,
        origin: f64,
        stretch: Range<f64>,
        apart: f64,
    ) -> Vec<Sighting> {
        let (mut passes, mut pending) = (Vec::new(), vec![stretch]);
        while let Some(Range { start, end }) = pending.pop() {
            let from = self.spot(origin + start);
            let found = self.search_near(point, from, 0.0, end - start + from.overrun.min(0.0));
            if found.near_road {
                let advance = start + found.advance;
                let at = advance.clamp(start, end);
                let rest = [start..at - apart, at + apart..end];
                pending.extend(rest.into_iter().filter(|part| !part.is_empty()));
                passes.push(Sighting { advance, ..found });
            }
        }
        passes
    }

    /// Works out how `point` lies to the road at its nearest place. The caller sets `advance`.
    fn sighting(&self, point: Vec3, hit: Candidate) -> Sighting {
        let Candidate { place, mut gap } = hit;
        // Lengths are sums, so the last place can fall short of the whole by a rounding error.
        let at_end = place.distance == 0.0 || place.distance >= self.length * (1.0 - 1e-12);
        let mut overrun = 0.0;
        if at_end && !self.loops && gap.is_finite() {
            let end = self.curve.frame_at(place);
            let past = f64::from((point - end.position).dot(end.forward));
            overrun = if place.distance == 0.0 { past.min(0.0) } else { past.max(0.0) };
            gap = (point - end.position).distance(end.forward * overrun as f32).into();
        }
        // Most cars are within the margin of the centre line, which spares working out the frame.
        let (near_road, on_road, above_road) = if gap <= self.margin {
            (true, true, false)
        } else {
            let frame = self.curve.frame_at(place);
            let reach = self.margin + f64::from(frame.width) / 2.0;
            let height = f64::from((point - frame.position).dot(frame.up));
            let heights = -self.margin.max(LEAST_BELOW)..=self.margin.max(LEAST_ABOVE);
            let is_above = height > 0.0 && gap * gap - height * height <= reach * reach;
            let is_on = gap <= reach && heights.contains(&height);
            (gap <= reach, is_on, is_above && !is_on)
        };
        let spot = RoutePoint { place, overrun };
        Sighting {
            spot,
            advance: 0.0,
            gap: hit.gap,
            near_road,
            on_road,
            above_road,
            branch: None,
            place,
        }
    }

    /// How far beyond the edge of this road a point that was found on it is, or 0.
    pub(super) fn beyond_edge(&self, found: &Sighting) -> f64 {
        (found.gap - f64::from(self.curve.frame_at(found.place).width) / 2.0).max(0.0)
    }
}
