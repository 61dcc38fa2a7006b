//! The tools that are known to damage a level, and how to keep each from doing so.

/// A tool that is known to lose or bend components unless it is told not to.
#[derive(Clone, Copy)]
pub(super) enum Optimiser {
    Gltfpack,
    GltfTransform,
}

impl Optimiser {
    pub(super) fn of(generator: &str) -> Option<Self> {
        let known = [("gltfpack", Self::Gltfpack), ("glTF-Transform", Self::GltfTransform)];
        known.into_iter().find_map(|(name, tool)| generator.starts_with(name).then_some(tool))
    }

    /// The settings that keep a level whole.
    pub(super) fn advice(self) -> &'static str {
        match self {
            Self::Gltfpack => {
                "run gltfpack with `-ke -kn -km -vpf`, or with `-ke -kn -km -noq` if your \
                 renderer reads no quantised meshes. It always drops properties on mesh data and the \
                 colliders of collection instances; for those use \
                 `gltf-transform weld` or `gltf-transform draco`"
            }
            Self::GltfTransform => {
                "of gltf-transform's commands use `weld`, `draco` and those for textures, and not \
                 `optimize`, `prune`, `dedup`, `flatten`, `join`, `instance`, `quantize` or `meshopt`"
            }
        }
    }
}
