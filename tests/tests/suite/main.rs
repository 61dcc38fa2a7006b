//! The library as its users see it.

mod backend_conformance;
mod checks;
mod compatibility;
mod component_conformance;
mod fields;
mod figures;
mod files;
mod instances;
mod large_files;
mod limits;
mod macros;
mod manual;
mod meshes;
mod mutation;
mod opaque;
mod paths;
mod prefabs;
mod references;
mod registry;
mod reload;
mod reload_properties;
mod respelling;
mod structure;
mod support;
mod watching;
