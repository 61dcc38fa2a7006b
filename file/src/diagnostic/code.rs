//! The codes that the loader reports. They are stable, and listed in `docs/diagnostics.md`.

pub(crate) const UNREADABLE_FILE: &str = "unreadable-file";
pub(crate) const MISSING_FILE: &str = "missing-file";
pub const FORBIDDEN_PATH: &str = "forbidden-path";
pub(crate) const LETTER_CASE: &str = "letter-case";

pub(crate) const EMPTY_FILE: &str = "empty-file";
pub(crate) const TRUNCATED_FILE: &str = "truncated-file";
pub(crate) const WRONG_ENCODING: &str = "wrong-encoding";
pub(crate) const LFS_POINTER: &str = "lfs-pointer";
pub(crate) const NOT_GLTF: &str = "not-gltf";
pub(crate) const INVALID_JSON: &str = "invalid-json";
pub const NOT_FINITE: &str = "not-finite";
pub(crate) const UNSUPPORTED_VERSION: &str = "unsupported-version";
pub(crate) const UNKNOWN_EXTENSION: &str = "unknown-extension";
pub const NOT_IMPORTED: &str = "not-imported";
pub(crate) const GPU_INSTANCES: &str = "gpu-instances";
pub(crate) const DAMAGED_LEVEL: &str = "damaged-level";
pub(crate) const NO_COMPONENTS: &str = "no-components";
pub(crate) const INVALID_GLTF: &str = "invalid-gltf";
pub(crate) const INVALID_HIERARCHY: &str = "invalid-hierarchy";
pub(crate) const INVALID_MESH: &str = "invalid-mesh";
pub(crate) const MISSING_SCENE: &str = "missing-scene";
pub const ASSETS_NOT_KEPT: &str = "assets-not-kept";
pub const LIMIT_EXCEEDED: &str = "limit-exceeded";

pub const WRONG_TYPE: &str = "wrong-type";
pub const OUT_OF_RANGE: &str = "out-of-range";
pub const UNKNOWN_VARIANT: &str = "unknown-variant";
pub const MISSING_FIELD: &str = "missing-field";
pub const UNKNOWN_FIELD: &str = "unknown-field";
pub const CONFLICTING_SPELLINGS: &str = "conflicting-spellings";
pub const INVALID_VALUE: &str = "invalid-value";
pub const NEAR_MISS: &str = "near-miss";
pub const UNKNOWN_KEY: &str = "unknown-key";
pub const UNUSED_FIELD: &str = "unused-field";
pub(crate) const EXTRAS_NOT_A_TABLE: &str = "extras-not-a-table";
pub const DANGLING_REFERENCE: &str = "dangling-reference";
pub const AMBIGUOUS_REFERENCE: &str = "ambiguous-reference";
pub const REPEATED_ITEM: &str = "repeated-item";

pub const WRONG_TARGET: &str = "wrong-target";
pub const WRONG_EXTENSION: &str = "wrong-extension";
pub const WRONG_OWNER: &str = "wrong-owner";
pub const MISSING_COMPONENT: &str = "missing-component";
pub const UNCHECKED: &str = "unchecked";

pub const PREFAB_CYCLE: &str = "prefab-cycle";
pub const NOT_AN_OBJECT: &str = "not-an-object";
pub const MISSING_PARENT: &str = "missing-parent";
pub const NOT_SPAWNED: &str = "not-spawned";
pub const UNMATCHED_OVERRIDE: &str = "unmatched-override";
pub const AMBIGUOUS_OVERRIDE: &str = "ambiguous-override";

pub const WATCH_FAILED: &str = "watch-failed";

pub const BREAKING_CHANGE: &str = "breaking-change";
