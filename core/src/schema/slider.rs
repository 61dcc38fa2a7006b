//! How a number is dragged in an editor. None of this changes how a level loads.

use serde::{Deserialize, Serialize};

/// The step and the soft range of a number, in the number's own unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Slider {
    /// What one click on an arrow adds or takes away.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<f64>,
    /// The least value that a drag reaches. A smaller one can still be typed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub soft_min: Option<f64>,
    /// The greatest value that a drag reaches. A greater one can still be typed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub soft_max: Option<f64>,
}

impl Slider {
    /// The macro checks the same of literals, but it cannot see the value of a constant.
    pub(super) fn validate(self) -> Result<(), &'static str> {
        let Self { step, soft_min, soft_max } = self;
        if [step, soft_min, soft_max].into_iter().flatten().any(|number| !number.is_finite()) {
            Err("a field's `step`, `soft_min` or `soft_max` is not finite")
        } else if step.is_some_and(|step| step <= 0.0) {
            Err("a field's `step` is not above 0")
        } else if soft_min.zip(soft_max).is_some_and(|(min, max)| min > max) {
            Err("a field's `soft_min` is above its `soft_max`")
        } else {
            Ok(())
        }
    }
}
