//! The library as its users see it.

mod support;

mod backend_conformance;

mod component_conformance;

mod fields;

mod large_files;

mod manual;

mod prefabs;

mod references;

mod macros;

mod registry;

mod reload;

mod reload_properties;

mod watching;
