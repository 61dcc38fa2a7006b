//! The options that every command on a level shares, and the way from a path to a [`Level`].

use std::path::{Component, Path, PathBuf};

use clap::Args;
use gltf_components::{Level, Limits, LoadError, Loader, Registry};

#[derive(Args)]
#[command(next_help_heading = "Loading")]
pub(crate) struct Loading {
    /// The asset root [default: the current folder if the level is under it, else the level's]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Load this scene, not the default one
    #[arg(long, value_name = "NAME")]
    scene: Option<String>,
    /// Pass over these keys without a word
    #[arg(long, value_name = "KEY,...", value_delimiter = ',')]
    ignore: Vec<String>,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
struct LimitFlags {
    /// Bytes of JSON in a level and its prefabs
    #[arg(long, value_name = "N", default_value_t = Limits::default().json_bytes)]
    max_json_bytes: usize,
    /// Lists and tables inside one another in a property
    #[arg(long, value_name = "N", default_value_t = Limits::default().value_depth)]
    max_value_depth: usize,
    /// Prefabs inside one another
    #[arg(long, value_name = "N", default_value_t = Limits::default().prefab_depth)]
    max_prefab_depth: usize,
    /// Nodes, with prefabs expanded
    #[arg(long, value_name = "N", default_value_t = Limits::default().nodes)]
    max_nodes: usize,
    /// Vertices and triangles that components read
    #[arg(long, value_name = "N", default_value_t = Limits::default().mesh_elements)]
    max_mesh_elements: usize,
    /// Points that one component samples along its curves
    #[arg(long, value_name = "N", default_value_t = Limits::default().sampled_points)]
    max_sampled_points: usize,
}

impl LimitFlags {
    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.json_bytes = self.max_json_bytes;
        limits.value_depth = self.max_value_depth;
        limits.prefab_depth = self.max_prefab_depth;
        limits.nodes = self.max_nodes;
        limits.mesh_elements = self.max_mesh_elements;
        limits.sampled_points = self.max_sampled_points;
        limits
    }
}

/// As much of a level as would load. Its errors are in its diagnostics.
#[derive(Clone)]
pub(crate) struct Loaded {
    pub(crate) root: PathBuf,
    pub(crate) loader: Loader,
    pub(crate) level: Level,
}

impl Loading {
    pub(crate) fn ignored(&self) -> &[String] {
        &self.ignore
    }

    pub(crate) fn has_scene(&self) -> bool {
        self.scene.is_some()
    }

    pub(crate) fn limits(&self) -> Limits {
        self.limits.limits()
    }

    pub(crate) fn load(&self, registry: Registry, level: &Path) -> Loaded {
        let root = self.root_for(level);
        self.load_with(self.loader(registry, &root), root, level)
    }

    /// The asset root for a level, or for a folder of levels.
    pub(crate) fn root_for(&self, path: &Path) -> PathBuf {
        let (current, path) = (real(Path::new(".")), real(path));
        match (&self.root, path.parent()) {
            (Some(root), _) => real(root),
            _ if path.starts_with(&current) => current,
            (_, Some(folder)) if !path.is_dir() => folder.to_owned(),
            _ => path,
        }
    }

    pub(crate) fn loader(&self, registry: Registry, root: &Path) -> Loader {
        // Each command prints the diagnostics in its own way.
        let loader = Loader::new(registry, root).on_diagnostics(|_| {});
        loader.limits(self.limits()).ignore_keys(&self.ignore)
    }

    /// Loads `level` with a loader whose asset root is `root`.
    pub(crate) fn load_with(&self, loader: Loader, root: PathBuf, level: &Path) -> Loaded {
        let path = from_root(&root, level);
        let level = match &self.scene {
            Some(scene) => loader.request(path).scene(scene).load(),
            None => loader.load(path),
        };
        Loaded { root, loader, level: level.unwrap_or_else(LoadError::into_partial) }
    }
}

/// The path as a game would give it. One outside `root` starts with `..`, which the loader refuses.
pub(crate) fn from_root(root: &Path, path: &Path) -> PathBuf {
    // A link under the root keeps its own name, since its prefabs are relative to that.
    let named = path.parent().zip(path.file_name()).map(|(folder, name)| real(folder).join(name));
    let path = named.filter(|named| named.starts_with(root)).unwrap_or_else(|| real(path));
    let shared = root.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = root.components().skip(shared).map(|_| Component::ParentDir);
    let relative: PathBuf = up.chain(path.components().skip(shared)).collect();
    // Without this, `a:b.glb` would be taken for a drive.
    if relative.to_string_lossy().contains(':') { Path::new(".").join(relative) } else { relative }
}

/// The absolute path, with links followed as far as it exists.
fn real(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    let mut resolved = path.ancestors().filter_map(|existing| {
        let missing = path.strip_prefix(existing).ok()?;
        Some(existing.canonicalize().ok()?.components().chain(missing.components()).collect())
    });
    resolved.next().unwrap_or_else(|| path.clone())
}
