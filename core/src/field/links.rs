//! How the loader sees, and answers for, a reference or a path that is read from an opaque value.
//!
//! The schema says nothing about an opaque value, so the loader cannot tell which of its strings
//! are *links*: references and paths. Only the type's own `Deserialize` knows. So that runs twice.
//! In the first run, each `NodeRef` and `AssetPath` calls [`Links::meet`] with its text, and gets
//! no answer. The loader then resolves those texts, and [answers](Links::answer) them. In the second
//! run the same calls return the results. serde passes no context to a nested `Deserialize`, so the
//! current `Links` is kept in a variable of the thread.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;

use crate::hash::{HashMap, HashSet};

thread_local! {
    static CURRENT: RefCell<Option<Rc<Links>>> = const { RefCell::new(None) };
}

/// What a text resolves to, once that is known.
type Resolution = Option<Box<dyn Any>>;

/// The links in the opaque values of one component.
pub(crate) struct Links {
    /// The addresses of the texts that the loader has resolved by the schema. An equal text in an
    /// opaque value may mean something else.
    resolved: HashSet<usize>,
    met: RefCell<HashMap<(TypeId, String), Resolution>>,
}

impl Links {
    pub(crate) fn apart_from<'a>(resolved: impl Iterator<Item = &'a str>) -> Self {
        let resolved = resolved.map(|text| text.as_ptr().addr()).collect();
        Self { resolved, met: RefCell::default() }
    }

    /// Makes these the links that a `Deserialize` on this thread meets, until the guard is dropped.
    pub(crate) fn enter(self: &Rc<Self>) -> Entered {
        Entered(CURRENT.replace(Some(self.clone())))
    }

    /// Notes that `text` is being read as a `T`. Returns what it resolves to, if that is known.
    pub(super) fn meet<T: Any + Clone>(text: &str) -> Option<T> {
        CURRENT.with_borrow(|links| {
            let links = links.as_ref().filter(|it| !it.resolved.contains(&text.as_ptr().addr()))?;
            let mut met = links.met.borrow_mut();
            let answer = met.entry((TypeId::of::<T>(), text.to_owned())).or_default();
            answer.as_ref()?.downcast_ref().cloned()
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.met.borrow().is_empty()
    }

    pub(crate) fn has_met(&self, ty: TypeId) -> bool {
        self.met.borrow().keys().any(|(met, _)| *met == ty)
    }

    /// Calls `resolve` if `text` has been read as a `ty`, and has no answer yet.
    pub(crate) fn answer(&self, ty: TypeId, text: &str, resolve: impl FnOnce() -> Resolution) {
        if let Some(answer @ None) = self.met.borrow_mut().get_mut(&(ty, text.to_owned())) {
            *answer = resolve();
        }
    }
}

/// Puts the earlier links back, after a panic too.
pub(crate) struct Entered(Option<Rc<Links>>);

impl Drop for Entered {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}
