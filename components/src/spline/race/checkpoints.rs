//! From where checkpoints stand to how far along the track they are.

use glam::Vec3;

use super::TrackError;
use super::track::Course;

/// Checkpoints, or a sprint's start and finish, nearer than this are in the same place.
pub(super) const APART: f64 = 1e-3;

/// One place that a checkpoint could have, after the best places for those before it.
struct Choice {
    distance: f64,
    /// How far it and they are from the centre line, in all.
    gaps: f64,
    /// Which choice the one before it has.
    after: Option<usize>,
}

/// The road goes by a crossing twice, and by the start line at both ends of a lap. Of the ways to
/// place the checkpoints in order, this is the one that has them nearest to the centre line.
pub(super) fn place(layout: &Course, positions: &[Vec3]) -> Result<Vec<f64>, TrackError> {
    let mut rows: Vec<Vec<Choice>> = Vec::with_capacity(positions.len());
    for (index, &position) in positions.iter().enumerate() {
        let passes = layout.passes(position, 0.0..layout.lap_length).into_iter();
        let choices = passes.filter_map(|pass| {
            let distance = pass.advance.clamp(0.0, layout.lap_length);
            let Some(row) = rows.last() else {
                return Some(Choice { distance, gaps: pass.gap, after: None });
            };
            let after = best(row, distance - APART)?;
            Some(Choice { distance, gaps: row[after].gaps + pass.gap, after: Some(after) })
        });
        let row: Vec<_> = choices.collect();
        if row.is_empty() {
            let route = &layout.route;
            return Err(match route.search_everywhere(position, route.spot(0.0)).near_road {
                true => TrackError::CheckpointOutOfOrder(index),
                false => TrackError::CheckpointOffRoad(index),
            });
        }
        rows.push(row);
    }

    let mut next = rows.last().and_then(|row| best(row, f64::INFINITY));
    let backwards = rows.iter().rev().map_while(|row| {
        let Choice { distance, after, .. } = row[next?];
        next = after;
        Some(distance)
    });
    let mut distances: Vec<_> = backwards.collect();
    distances.reverse();
    Ok(distances)
}

/// The position of the best choice that is no further on than `limit`.
fn best(row: &[Choice], limit: f64) -> Option<usize> {
    let allowed = (0..row.len()).filter(|&at| row[at].distance <= limit);
    allowed.min_by(|&a, &b| row[a].gaps.total_cmp(&row[b].gaps))
}
