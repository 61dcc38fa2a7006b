//! The nearest place on a curve: anywhere, or within a window of distance.

use glam::DVec3;

use super::closest::closest;
use super::ruler::{CurvePoint, Ruler, RulerPiece};

/// The answer to a search.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub(crate) place: CurvePoint,
    /// The straight distance from the point that was asked about.
    pub(crate) gap: f64,
}

impl Candidate {
    /// Stands in until something is found, and stays if the point is not finite.
    fn none(place: CurvePoint) -> Self {
        Self { place, gap: f64::INFINITY }
    }

    /// A cheap test that spares most pieces the exact one.
    fn might_lose_to(&self, piece: &RulerPiece, point: DVec3) -> bool {
        piece.cubic.chord_gap_squared(point) < (self.gap + piece.bulge).powi(2)
    }
}

#[derive(Clone, Copy)]
struct Box3 {
    min: DVec3,
    max: DVec3,
}

impl Box3 {
    const EMPTY: Self = Self { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    fn gap_squared(&self, point: DVec3) -> f64 {
        (self.min - point).max(point - self.max).max(DVec3::ZERO).length_squared()
    }
}

/// Boxes round runs of pieces. Neighbours along a curve are neighbours in space, so the pieces
/// need no sorting.
pub(crate) struct BoxTree {
    /// Box `n` holds boxes `2n` and `2n + 1`. The second half is the pieces, padded with empties.
    boxes: Vec<Box3>,
}

impl BoxTree {
    pub(crate) fn new(ruler: &Ruler) -> Self {
        let leaves = ruler.pieces.len().next_power_of_two();
        let mut boxes = vec![Box3::EMPTY; 2 * leaves];
        for (leaf, piece) in boxes[leaves..].iter_mut().zip(&ruler.pieces) {
            let corners = piece.cubic.0.map(|point| Box3 { min: point, max: point });
            *leaf = corners.into_iter().fold(Box3::EMPTY, Box3::union);
        }
        for node in (1..leaves).rev() {
            boxes[node] = boxes[2 * node].union(boxes[2 * node + 1]);
        }
        Self { boxes }
    }

    pub(crate) fn nearest(&self, ruler: &Ruler, point: DVec3) -> Candidate {
        let mut best = Candidate::none(CurvePoint::default());
        if point.is_finite() {
            self.descend(1, ruler, point, &mut best);
        }
        Candidate { place: ruler.place(best.place.piece, best.place.t), ..best }
    }

    /// Leaves the distance of `best` unset: only the winner is worth measuring.
    fn descend(&self, node: usize, ruler: &Ruler, point: DVec3, best: &mut Candidate) {
        if let Some(index) = node.checked_sub(self.boxes.len() / 2) {
            let piece = ruler.pieces.get(index).filter(|piece| best.might_lose_to(piece, point));
            if let Some((t, gap_squared)) = piece.map(|piece| closest(&piece.cubic, point))
                && gap_squared < best.gap * best.gap
            {
                let place = CurvePoint { piece: index, t, distance: 0.0 };
                *best = Candidate { place, gap: gap_squared.sqrt() };
            }
            return;
        }
        let gap = |child: usize| (child, self.boxes[child].gap_squared(point));
        let (left, right) = (gap(2 * node), gap(2 * node + 1));
        for (child, gap_squared) in if left.1 <= right.1 { [left, right] } else { [right, left] } {
            if gap_squared < best.gap * best.gap {
                self.descend(child, ruler, point, best);
            }
        }
    }
}

/// A stretch of curve on either side of a place. Searching it costs the same on any curve.
pub(crate) struct Window {
    pub(crate) centre: CurvePoint,
    /// Metres before the centre. Neither this nor `ahead` is negative, or more than a lap.
    pub(crate) behind: f64,
    pub(crate) ahead: f64,
    pub(crate) wraps: bool,
}

impl Window {
    /// The nearest place in the window, and how far ahead of the centre it is.
    pub(crate) fn nearest(&self, ruler: &Ruler, point: DVec3) -> (Candidate, f64) {
        let mut best = (Candidate::none(self.centre), 0.0);
        let mut visit = |index: usize, start: f64| {
            if best.0.might_lose_to(&ruler.pieces[index], point) {
                let hit = self.nearest_in(ruler, index, start, point);
                if hit.gap < best.0.gap {
                    best = (hit, start + hit.place.distance - ruler.pieces[index].start);
                }
            }
        };
        let (count, first) = (ruler.pieces.len(), self.centre.piece);
        let first_start = ruler.pieces[first].start - self.centre.distance;

        let mut start = first_start;
        for index in (first..count).chain(0..if self.wraps { first + 1 } else { 0 }) {
            visit(index, start);
            start += ruler.pieces[index].length;
            if start > self.ahead {
                break;
            }
        }
        let mut start = first_start;
        for index in (if self.wraps { first } else { count }..count).chain(0..first).rev() {
            if start <= -self.behind {
                break;
            }
            start -= ruler.pieces[index].length;
            visit(index, start);
        }
        best
    }

    /// The nearest place in the window's part of a piece that begins `start` past the centre.
    fn nearest_in(&self, ruler: &Ruler, index: usize, start: f64, point: DVec3) -> Candidate {
        let piece = &ruler.pieces[index];
        let hit = |t, gap_squared: f64| Candidate {
            place: ruler.place(index, t),
            gap: gap_squared.sqrt(),
        };
        let (low, high) = (-self.behind - start, self.ahead - start);

        // Clipping is the dear part, and rarely changes the answer.
        let (t, gap_squared) = closest(&piece.cubic, point);
        let whole = hit(t, gap_squared);
        if (low..=high).contains(&(whole.place.distance - piece.start)) {
            return whole;
        }
        let (from, to) = (piece.parameter(low), piece.parameter(high));
        let [head, _] = piece.cubic.split(to);
        let [_, inside] = head.split(if to > 0.0 { from / to } else { 0.0 });
        let (t, gap_squared) = closest(&inside, point);
        hit(from + (to - from) * t, gap_squared)
    }
}
