use std::fmt;

use crate::diagnostic::readable_error;

/// What one check found wrong first.
pub(super) type Outcome<T = ()> = Result<T, String>;

/// Fails the check, with a message, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+));
        }
    };
}
pub(super) use ensure;

/// The checks that failed, each with what it found. `unwrap` and `?` print them readably.
#[derive(Clone)]
pub struct Failures(Vec<Failure>);

#[derive(Clone)]
struct Failure {
    subject: String,
    check: &'static str,
    message: String,
}

impl Failures {
    /// The name of each check that failed.
    pub fn checks(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.iter().map(|failure| failure.check)
    }

    pub(super) fn none() -> Self {
        Self(Vec::new())
    }

    pub(super) fn record(&mut self, subject: &str, check: &'static str, outcome: Outcome) {
        let failure = |message| Failure { subject: subject.to_owned(), check, message };
        self.0.extend(outcome.err().map(failure));
    }

    pub(super) fn into_result(self) -> Result<(), Self> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl fmt::Display for Failures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("conformance failed")?;
        self.0.iter().try_for_each(|Failure { subject, check, message }| {
            write!(f, "\n{subject} fails `{check}`: {}", message.replace('\n', "\n    "))
        })
    }
}

readable_error!(Failures);
