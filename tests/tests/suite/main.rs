//! The library as its users see it.

mod support;

mod fields;

mod prefabs;

mod references;
