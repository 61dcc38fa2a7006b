//! Whether this library can read a file: its glTF version, its format version, its extensions.

use serde_json::Value;

use super::container::unsupported_version;
use super::json::{self, META_KEY};
use super::optimiser::Optimiser;
use crate::diagnostic::{Problem, clip, code};

/// The newest `asset.extras.extras_meta.version` that this release reads.
const FORMAT_VERSION: u64 = 1;

/// Extensions that change only how a level looks or how its vertices are packed.
const RENDERING_EXTENSIONS: &[&str] = &[
    "KHR_animation_",
    "KHR_draco_",
    "KHR_gaussian_",
    "KHR_lights_",
    "KHR_materials_",
    "KHR_mesh_quantization",
    "KHR_meshopt_",
    "KHR_node_visibility",
    "KHR_techniques_",
    "KHR_texture_",
    "KHR_xmp",
    "EXT_lights_",
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_",
    "EXT_texture_",
    "MSFT_packing_",
    "MSFT_texture_",
];

pub(super) fn check(asset: Option<&json::Asset>) -> Result<(), Problem> {
    let Some((asset, version)) = asset.and_then(|asset| Some((asset, asset.version.as_ref()?)))
    else {
        let message = "this JSON is not glTF: it has no `asset.version`";
        return Err(Problem::error(code::NOT_GLTF, message));
    };
    let version = version.get().trim_matches('"');
    if version.split('.').next() != Some("2") {
        return Err(unsupported_version(&clip(version)));
    }

    let extras =
        asset.extras.as_ref().and_then(|raw| serde_json::from_str::<Value>(raw.get()).ok());
    let format = extras.as_ref().and_then(|extras| extras.get(META_KEY)?.get("version"));
    let Some(format) = format else { return Ok(()) };
    let number = format.as_f64().or_else(|| format.as_str()?.parse().ok());
    if number.is_some_and(|number| number <= FORMAT_VERSION as f64) {
        return Ok(());
    }
    let found = clip(&format.to_string());
    let message =
        format!("the level is in format version {found}; this release reads {FORMAT_VERSION}");
    Err(Problem::error(code::UNSUPPORTED_VERSION, message)
        .help("it was exported by a newer add-on: update gltf-components"))
}

/// A file that needs more than glTF 2.0 has loaded in every release, so that is only a warning.
pub(super) fn unmet_minimum(asset: &json::Asset) -> Option<Problem> {
    let minimum = asset.min_version.as_ref()?.get().trim_matches('"');
    let mut numbers = minimum.split('.').map(|number| number.trim().parse::<u32>().unwrap_or(0));
    ((numbers.next()?, numbers.next().unwrap_or(0)) > (2, 0)).then(|| {
        let message = format!("the file needs glTF {}, and was read as 2.0", clip(minimum));
        Problem::warning(code::UNSUPPORTED_VERSION, message)
            .key("asset.minVersion")
            .help("parts of it may be missing: export it again as glTF 2.0")
    })
}

pub(super) fn unknown_extensions(required: &[String]) -> impl Iterator<Item = Problem> {
    let is_known = |name: &str| RENDERING_EXTENSIONS.iter().any(|known| name.starts_with(known));
    required.iter().filter(move |name| !is_known(name)).map(|name| {
        let message =
            format!("the file requires {}, an unknown extension; it was ignored", clip(name));
        Problem::warning(code::UNKNOWN_EXTENSION, message)
    })
}

/// Whether `generator` is the exporter of Blender 5 or later, which has Blender's version number,
/// or an optimiser, which hides what exported the file.
pub(super) fn may_be_blender_5(generator: &str) -> bool {
    let version = generator.split_once("Blender I/O v").map(|(_, version)| version);
    version.and_then(|version| version.split('.').next()?.parse::<u32>().ok()) >= Some(5)
        || Optimiser::of(generator).is_some()
}
