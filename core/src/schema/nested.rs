//! Where a value lies inside a component, and the walk that finds the components nested there.

use std::any::Any;
use std::fmt;

/// Where a value lies in a property table. It lives on the stack, and is spelt only in a message.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum KeyPath<'p> {
    Root,
    Key(&'p KeyPath<'p>, &'p str),
    Index(&'p KeyPath<'p>, usize),
}

impl KeyPath<'_> {
    pub(crate) fn depth(&self) -> usize {
        match self {
            Self::Root => 0,
            Self::Key(outer, _) | Self::Index(outer, _) => outer.depth() + 1,
        }
    }
}

impl fmt::Display for KeyPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Key(Self::Root, key) => f.write_str(key),
            Self::Key(outer, key) => write!(f, "{outer}.{key}"),
            Self::Index(outer, index) => write!(f, "{outer}[{index}]"),
        }
    }
}

/// Is told of each component, inside another, that has a build step or a check.
pub trait Nest {
    /// Runs `steps`, whose type only the registry knows. Returns whether the component stays.
    fn found(&mut self, component: &mut dyn Any, steps: &dyn Any, path: KeyPath<'_>) -> bool;
}
