//! How the conformance kit sees the fields that serde skips: as text, if they are `Debug`.

use std::any::Any;
use std::fmt::Debug;

/// Gives the name and the text of each such field of a component.
pub(crate) type SkippedFields = fn(&dyn Any) -> Vec<(&'static str, String)>;

/// `Skipped(&field).text()` takes the inherent method if the field is `Debug`, and else the trait's.
pub struct Skipped<'a, T>(pub &'a T);

#[doc(hidden)]
impl<T: Debug> Skipped<'_, T> {
    pub fn text(&self) -> String {
        format!("{:?}", self.0)
    }
}

#[doc(hidden)]
pub trait WithoutDebug {
    fn text(&self) -> String {
        String::new()
    }
}

impl<T> WithoutDebug for Skipped<'_, T> {}
