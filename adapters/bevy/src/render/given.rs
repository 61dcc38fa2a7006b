//! Tells a setting that a level has made from one that the game has.

/// The value that a setting was last given here, or else its default.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Given<T>(pub(super) T);

impl<T: Copy + PartialEq> Given<T> {
    /// Whether a setting is to be changed to `wanted`, which it is not if the game has set it.
    pub(super) fn should_change(&mut self, current: T, wanted: T) -> bool {
        let should = current == self.0 && current != wanted;
        if should {
            self.0 = wanted;
        }
        should
    }
}
