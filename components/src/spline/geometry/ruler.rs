//! Arc length: a curve cut into pieces so gentle that one quadrature measures any part of each.

use super::AuthoredCurve;
use super::cubic::{Cubic, rising_root};

/// The cosine of the most that a leg of a piece's control polygon turns from its chord: 11°.
/// Comparing two quadratures is not enough, as both can step over a cusp near an end.
const GENTLE: f64 = 0.98;
/// The error allowed in the length of a piece, as a share of its segment's size.
const ACCURACY: f64 = 1e-9;
/// A cusp never becomes gentle. Cutting stops at this share of the segment's size.
const SMALLEST: f64 = 1e-7;
/// A segment counts as at least this share of its distance from the origin in size, or else a
/// tiny one far away would be cut up in pursuit of rounding errors.
const LEAST_SIZE: f64 = 1e-5;

/// A stretch of one segment, in world space.
pub(super) struct RulerPiece {
    pub(super) cubic: Cubic,
    pub(super) bulge: f64,
    /// The distance along the curve at which it starts.
    pub(super) start: f64,
    pub(super) length: f64,
    segment: usize,
    /// The segment's parameter at its start, and how much of that parameter it covers.
    from: f64,
    span: f64,
}

impl RulerPiece {
    /// The piece's own parameter `length` metres into it.
    pub(super) fn parameter(&self, length: f64) -> f64 {
        if length >= self.length {
            1.0
        } else if length > 0.0 {
            let excess = |t| (self.cubic.length_to(t) - length, self.cubic.velocity(t).length());
            rising_root(length / self.length, excess)
        } else {
            0.0
        }
    }
}

/// A point of a measured curve.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CurvePoint {
    pub(super) piece: usize,
    pub(super) t: f64,
    pub(crate) distance: f64,
}

/// Converts between distance and parameter.
pub(crate) struct Ruler {
    /// In order, and never empty.
    pub(super) pieces: Vec<RulerPiece>,
    pub(crate) length: f64,
}

impl Ruler {
    pub(crate) fn new(shape: &AuthoredCurve) -> Self {
        let mut ruler = Self { pieces: Vec::new(), length: 0.0 };
        for (segment, cubic) in shape.world_segments().enumerate() {
            // A segment between repeated knots has no direction, so no distance should land on it.
            if cubic.size() > 0.0 {
                let size = cubic.size().max(LEAST_SIZE * cubic.0[0].length());
                ruler.cut(cubic, segment, 0.0, 1.0, size);
            }
        }
        if ruler.pieces.is_empty() {
            ruler.cut(shape.world(0), 0, 0.0, 1.0, f64::INFINITY);
        }
        ruler
    }

    fn cut(&mut self, cubic: Cubic, segment: usize, from: f64, span: f64, segment_size: f64) {
        let (length, [before, after]) = (cubic.length_to(1.0), cubic.split(0.5));
        let error = (before.length_to(1.0) + after.length_to(1.0) - length).abs();
        let rough = error > ACCURACY * segment_size || !is_gentle(&cubic);
        if rough && cubic.size() > SMALLEST * segment_size {
            self.cut(before, segment, from, span / 2.0, segment_size);
            self.cut(after, segment, from + span / 2.0, span / 2.0, segment_size);
        } else {
            let (start, bulge) = (self.length, cubic.bulge());
            self.pieces.push(RulerPiece { cubic, bulge, start, length, segment, from, span });
            self.length += length;
        }
    }

    /// The place `distance` along, wrapped or clamped. NaN is the start.
    pub(crate) fn at_distance(&self, distance: f64, wraps: bool) -> CurvePoint {
        let distance = confine(distance, self.length, wraps);
        let index = self.pieces.partition_point(|piece| piece.start <= distance).saturating_sub(1);
        let piece = &self.pieces[index];
        CurvePoint { piece: index, t: piece.parameter(distance - piece.start), distance }
    }

    /// The place at a segment's index plus the parameter within it.
    pub(crate) fn at_parameter(&self, parameter: f64) -> CurvePoint {
        let start = |piece: &RulerPiece| piece.segment as f64 + piece.from;
        let index = self.pieces.partition_point(|piece| start(piece) <= parameter).max(1) - 1;
        let piece = &self.pieces[index];
        self.place(index, ((parameter - start(piece)) / piece.span).clamp(0.0, 1.0))
    }

    pub(super) fn place(&self, index: usize, t: f64) -> CurvePoint {
        let piece = &self.pieces[index];
        CurvePoint { piece: index, t, distance: piece.start + piece.cubic.length_to(t) }
    }

    /// The segment that holds `place`, and the parameter within it.
    pub(crate) fn segment(&self, place: CurvePoint) -> (usize, f64) {
        let piece = &self.pieces[place.piece];
        (piece.segment, piece.from + piece.span * place.t)
    }
}

fn is_gentle(cubic: &Cubic) -> bool {
    let along = cubic.chord().normalize_or_zero();
    cubic.legs().iter().all(|leg| leg.dot(along) >= GENTLE * leg.length())
}

/// `value` wrapped or clamped into `0..=end`. NaN gives 0.
pub(crate) fn confine(value: f64, end: f64, wraps: bool) -> f64 {
    let value = if wraps { value.rem_euclid(end) } else { value };
    if value > 0.0 { value.min(end) } else { 0.0 }
}
