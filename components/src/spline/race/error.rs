use std::error::Error;
use std::fmt;

/// Why a [`Track`](super::Track) could not be built.
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TrackError {
    /// There is no road between the start and the finish.
    NoLength,
    /// A setting is out of range, as the text says.
    Setting(&'static str),
    /// The start is further from the road than the margin.
    StartOffRoad,
    /// The checkpoint with this index is further from the road than the margin.
    CheckpointOffRoad(usize),
    /// The checkpoint with this index does not come after the one before it.
    CheckpointOutOfOrder(usize),
    /// Several laps were asked for, and the ends of the curve do not meet.
    NotALoop,
    /// An end of the branch with this index is further from the road than the margin.
    BranchOffRoad(usize),
    /// The branch with this index ends where it starts.
    BranchLeadsNowhere(usize),
}

impl fmt::Display for TrackError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const OFF_ROAD: &str = "is not on the road: move it closer, or widen the track's margin";
        match self {
            Self::NoLength => f.write_str("the track has no length between its start and finish"),
            Self::NotALoop => f.write_str(
                "the curve is open, so it has only one lap: close it (Toggle Cyclic in Blender)",
            ),
            Self::BranchOffRoad(index) => write!(f, "an end of branch {index} (from 0) {OFF_ROAD}"),
            Self::BranchLeadsNowhere(index) => write!(
                f,
                "branch {index} (from 0) ends where it starts: it must rejoin the road further on"
            ),
            Self::Setting(rule) => f.write_str(rule),
            Self::StartOffRoad => write!(f, "the start {OFF_ROAD}"),
            Self::CheckpointOffRoad(index) => write!(f, "checkpoint {index} (from 0) {OFF_ROAD}"),
            Self::CheckpointOutOfOrder(index) => write!(
                f,
                "checkpoint {index} (from 0) is out of order: list checkpoints from the start \
                 line, in the direction of the curve"
            ),
        }
    }
}

/// The same as `Display`, because this is what `main` prints.
impl fmt::Debug for TrackError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error for TrackError {}
