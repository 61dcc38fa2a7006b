//! The codes that the loader reports. They are stable, and listed in `docs/diagnostics.md`.

pub(crate) const UNREADABLE_FILE: &str = "unreadable-file";
pub(crate) const MISSING_FILE: &str = "missing-file";
pub(crate) const FORBIDDEN_PATH: &str = "forbidden-path";
pub(crate) const LETTER_CASE: &str = "letter-case";

pub(crate) const EMPTY_FILE: &str = "empty-file";
pub(crate) const TRUNCATED_FILE: &str = "truncated-file";
pub(crate) const WRONG_ENCODING: &str = "wrong-encoding";
pub(crate) const LFS_POINTER: &str = "lfs-pointer";
pub(crate) const NOT_GLTF: &str = "not-gltf";
pub(crate) const INVALID_JSON: &str = "invalid-json";
pub(crate) const NOT_FINITE: &str = "not-finite";
pub(crate) const UNSUPPORTED_VERSION: &str = "unsupported-version";
pub(crate) const UNKNOWN_EXTENSION: &str = "unknown-extension";
pub(crate) const NOT_IMPORTED: &str = "not-imported";
pub(crate) const GPU_INSTANCES: &str = "gpu-instances";
pub(crate) const DAMAGED_LEVEL: &str = "damaged-level";
pub(crate) const NO_COMPONENTS: &str = "no-components";
pub(crate) const INVALID_GLTF: &str = "invalid-gltf";
pub(crate) const INVALID_HIERARCHY: &str = "invalid-hierarchy";
pub(crate) const INVALID_MESH: &str = "invalid-mesh";
pub(crate) const MISSING_SCENE: &str = "missing-scene";
pub(crate) const LIMIT_EXCEEDED: &str = "limit-exceeded";

pub(crate) const WRONG_TYPE: &str = "wrong-type";
pub(crate) const OUT_OF_RANGE: &str = "out-of-range";
pub(crate) const UNKNOWN_VARIANT: &str = "unknown-variant";
pub(crate) const MISSING_FIELD: &str = "missing-field";
pub(crate) const UNKNOWN_FIELD: &str = "unknown-field";
pub(crate) const CONFLICTING_SPELLINGS: &str = "conflicting-spellings";
pub(crate) const INVALID_VALUE: &str = "invalid-value";
pub(crate) const NEAR_MISS: &str = "near-miss";
pub(crate) const UNKNOWN_KEY: &str = "unknown-key";
pub(crate) const UNUSED_FIELD: &str = "unused-field";
pub(crate) const EXTRAS_NOT_A_TABLE: &str = "extras-not-a-table";
pub(crate) const DANGLING_REFERENCE: &str = "dangling-reference";
pub(crate) const AMBIGUOUS_REFERENCE: &str = "ambiguous-reference";
pub(crate) const REPEATED_ITEM: &str = "repeated-item";

pub(crate) const WRONG_TARGET: &str = "wrong-target";
pub(crate) const WRONG_EXTENSION: &str = "wrong-extension";
pub(crate) const WRONG_OWNER: &str = "wrong-owner";
pub(crate) const MISSING_COMPONENT: &str = "missing-component";
pub(crate) const UNCHECKED: &str = "unchecked";

pub(crate) const PREFAB_CYCLE: &str = "prefab-cycle";
pub(crate) const NOT_AN_OBJECT: &str = "not-an-object";
pub(crate) const MISSING_PARENT: &str = "missing-parent";
pub(crate) const UNMATCHED_OVERRIDE: &str = "unmatched-override";
pub(crate) const AMBIGUOUS_OVERRIDE: &str = "ambiguous-override";

#[cfg(feature = "watch")]
pub(crate) const WATCH_FAILED: &str = "watch-failed";

pub(crate) const BREAKING_CHANGE: &str = "breaking-change";
