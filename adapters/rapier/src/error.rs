//! The error of a spawn or an update.

use std::fmt;

/// Something in a level that rapier cannot hold. The simulation is as it was before the call.
#[derive(Clone, PartialEq, Eq)]
pub struct SimulationError(String);

impl SimulationError {
    pub(crate) fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }
}

impl fmt::Display for SimulationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `Debug` is the same as `Display`, since `main` prints an error with `Debug`.
impl fmt::Debug for SimulationError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for SimulationError {}
