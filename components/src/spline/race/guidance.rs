use glam::Vec3;

use super::bends::{Bends, CarAbility};
use super::route::Route;
use super::track::Course;
use crate::spline::Vector;
use crate::spline::vector::theirs;

/// Advice for an AI driver on the way that it means to take, from [`Progress::via`].
///
/// [`Progress::via`]: super::Progress::via
#[derive(Clone, Copy, Debug)]
pub struct Guidance<'a, V = Vec3> {
    /// The rest of the car's branch, the main road, the chosen branch, and the main road again.
    /// Those that it does not take have no length.
    legs: [Leg<'a>; 4],
    top_speed: f64,
    vectors: std::marker::PhantomData<V>,
}

/// A stretch of one road.
#[derive(Clone, Copy, Debug)]
struct Leg<'a> {
    route: &'a Route,
    bends: &'a Bends,
    /// How far before the start of the route its bends begin.
    lead: f64,
    from: f64,
    length: f64,
}

impl<'a, V: Vector> Guidance<'a, V> {
    /// For a car that is `along` the main road, or on the branch `on`, and means to take `chosen`.
    pub(super) fn new(
        layout: &'a Course,
        along: f64,
        on: Option<usize>,
        chosen: Option<usize>,
    ) -> Self {
        let Course { route, bends, branches, top_speed, .. } = layout;
        let main = |from, length| Leg { route, bends, lead: 0.0, from, length };
        let side = |index: usize, since_fork: f64| {
            let branch = &branches[index];
            let (route, bends, from) = (&branch.route, &branch.bends, branch.place_for(since_fork));
            let leg = Leg { route, bends, lead: branch.lead, from, length: route.length - from };
            (leg, branch.fork + branch.bypassed)
        };
        let (mut legs, mut along) = ([main(along, 0.0); 4], along);
        if let Some(on) = on {
            (legs[0], along) = side(on, branches[on].since_fork(route, along));
        }
        if let Some(chosen) = chosen {
            let branch = &branches[chosen];
            let mut since_fork = branch.since_fork(route, along);
            // A car that is too late to turn in does so on its next lap.
            let is_late = since_fork > 0.0 && branch.place_for(since_fork) > branch.mouth;
            let is_late = is_late || since_fork >= branch.bypassed;
            since_fork -= if is_late { route.length } else { 0.0 };
            if route.loops || !is_late {
                legs[1] = main(along, (-since_fork).max(0.0));
                (legs[2], along) = side(chosen, since_fork);
            }
        }
        legs[3] = main(along, f64::INFINITY);
        Self { legs, top_speed: *top_speed, vectors: std::marker::PhantomData }
    }

    /// Each leg that the car takes, with the metres to its start.
    fn ahead(&self) -> impl Iterator<Item = (Leg<'a>, f64)> {
        let taken = self.legs.into_iter().filter(|leg| leg.length > 0.0);
        taken.scan(0.0, |start, leg| Some((leg, std::mem::replace(start, *start + leg.length))))
    }

    /// A point to steer at, `look_ahead` metres on and `lateral` metres right of the centre line.
    pub fn target(&self, look_ahead: f32, lateral: f32) -> V {
        let look_ahead = f64::from(look_ahead);
        let reached = self.ahead().find(|(leg, start)| look_ahead <= start + leg.length);
        let (leg, start) = reached.unwrap_or((self.legs[3], 0.0));
        theirs(leg.route.frame(leg.from + look_ahead - start).offset(lateral))
    }

    /// The greatest speed from which the car can still take every bend ahead, in m/s.
    ///
    /// `grip` is the sideways acceleration that it can hold and `braking` its deceleration, both
    /// in m/s². Bends are measured in the plane of the road; gravity is left out.
    pub fn safe_speed(&self, grip: f32, braking: f32) -> f32 {
        let [grip, braking] = [grip, braking].map(|limit| f64::from(limit.max(0.0)));
        let limit = |top, (Leg { route, bends, lead, from, length }, start): (Leg<'_>, f64)| {
            let car = lead + from - start;
            let stretch = car.max(from)..from + length + 2.0 * lead;
            bends.speed(car, stretch, route.loops, CarAbility { grip, braking, top })
        };
        self.ahead().fold(self.top_speed, limit) as f32
    }
}
