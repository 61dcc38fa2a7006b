//! Describing a type that holds itself, without going round for ever.

use std::cell::{Cell, RefCell};

use super::types::{Recursion, Type};

thread_local! {
    /// The names of the types that are being described, outermost first.
    static BEING_DESCRIBED: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
    static SKIPS_DEFAULTS: Cell<bool> = const { Cell::new(false) };
}

/// Calls `describe`, unless the type called `name` is already being described further out.
pub(super) fn describe_once(
    name: &'static str,
    schema: fn() -> Type,
    describe: fn() -> Type,
) -> Type {
    struct Close;
    impl Drop for Close {
        fn drop(&mut self) {
            BEING_DESCRIBED.with_borrow_mut(Vec::pop);
        }
    }

    if BEING_DESCRIBED.with_borrow(|open| open.contains(&name)) {
        return Type::Recursive(Recursion::new(name, schema));
    }
    BEING_DESCRIBED.with_borrow_mut(|open| open.push(name));
    let _close = Close;
    describe()
}

/// Whether fields are being described for [`Recursion::without_defaults`].
pub(super) fn skips_defaults() -> bool {
    SKIPS_DEFAULTS.get()
}

impl Recursion {
    /// The type, even while it is being described. It has no defaults, since a default can hold
    /// the type again, without end.
    pub(super) fn without_defaults(&self) -> Type {
        let Some(describe) = self.describe else { return Type::Opaque };
        let (open, skipped) = (BEING_DESCRIBED.take(), SKIPS_DEFAULTS.replace(true));
        let ty = describe();
        BEING_DESCRIBED.set(open);
        SKIPS_DEFAULTS.set(skipped);
        ty
    }
}
