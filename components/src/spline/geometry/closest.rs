//! The exact closest point on one cubic.
//!
//! The slope of the squared distance is a quintic. In Bernstein form it has no more roots than
//! its coefficients have changes of sign, so halving it until one change is left finds every dip.

use glam::DVec3;

use super::cubic::{Cubic, rising_root};

/// Roots closer together than 2 to the minus this are one root, for any purpose of ours.
const MOST_HALVINGS: u32 = 24;

/// The parameter of the point of `cubic` closest to `point`, and the squared distance to it.
pub(super) fn closest(cubic: &Cubic, point: DVec3) -> (f64, f64) {
    let [start, end] = [cubic.0[0], cubic.0[3]].map(|end| end.distance_squared(point));
    let mut best = if end < start { (1.0, end) } else { (0.0, start) };
    Quintic::distance_slope(cubic, point).visit_dips(0.0, 1.0, MOST_HALVINGS, &mut |t| {
        let gap_squared = cubic.position(t).distance_squared(point);
        if gap_squared < best.1 {
            best = (t, gap_squared);
        }
    });
    best
}

/// A polynomial of degree five, by its Bernstein coefficients.
struct Quintic([f64; 6]);

impl Quintic {
    /// `(position(t) - point) · velocity(t)`, up to a positive factor.
    fn distance_slope(cubic: &Cubic, point: DVec3) -> Self {
        let [a, b, c, d] = cubic.0.map(|control| control - point);
        let [u, v, w] = cubic.legs();
        Self([
            a.dot(u),
            0.4 * a.dot(v) + 0.6 * b.dot(u),
            0.1 * a.dot(w) + 0.6 * b.dot(v) + 0.3 * c.dot(u),
            0.3 * b.dot(w) + 0.6 * c.dot(v) + 0.1 * d.dot(u),
            0.6 * c.dot(w) + 0.4 * d.dot(v),
            d.dot(w),
        ])
    }

    /// Visits every rising root, and perhaps other parameters, mapped to `from..from + span`.
    fn visit_dips(&self, from: f64, span: f64, halvings: u32, visit: &mut impl FnMut(f64)) {
        match self.sign_changes() {
            (0, _) | (1, false) => {}
            (1, true) => {
                let guess = self.0[0] / (self.0[0] - self.0[5]);
                visit(from + span * rising_root(guess, |t| self.value_and_slope(t)));
            }
            _ => {
                let half = span / 2.0;
                visit(from + half);
                if halvings > 0 {
                    let [before, after] = self.halves();
                    before.visit_dips(from, half, halvings - 1, visit);
                    after.visit_dips(from + half, half, halvings - 1, visit);
                }
            }
        }
    }

    /// How often the coefficients change sign, and whether they end positive.
    fn sign_changes(&self) -> (u32, bool) {
        let mut signs = self.0.iter().filter(|&&value| value != 0.0).map(|&value| value > 0.0);
        let first = signs.next().unwrap_or_default();
        signs.fold((0, first), |(changes, last), sign| (changes + u32::from(sign != last), sign))
    }

    fn value_and_slope(&self, t: f64) -> (f64, f64) {
        let ([a, b, c, d, e, f], s) = (self.0, 1.0 - t);
        let (ss, st, tt) = (s * s, s * t, t * t);
        let basis = [ss * ss, 4.0 * ss * st, 6.0 * st * st, 4.0 * st * tt, tt * tt];
        let quartic = |row: [f64; 5]| row.iter().zip(basis).map(|(x, y)| x * y).sum::<f64>();
        let (before, after) = (quartic([a, b, c, d, e]), quartic([b, c, d, e, f]));
        (before * s + after * t, 5.0 * (after - before))
    }

    fn halves(&self) -> [Self; 2] {
        let (mut before, mut after) = (self.0, self.0);
        for (level, first) in before.iter_mut().enumerate().skip(1) {
            for index in 0..6 - level {
                after[index] = after[index].midpoint(after[index + 1]);
            }
            *first = after[0];
        }
        [Self(before), Self(after)]
    }
}
