//! Writes the 500 extra component types, in modules so that they compile in parallel.

use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let component = |n| {
        format!(
            "mod extra_{n} {{
                #[gltf_components::extras_component(key = \"extra_{n}\", flag)]
                #[derive(Clone, serde::Serialize, serde::Deserialize)]
                struct Extra {{ extra_{n}_strength: f32 }}
            }}"
        )
    };
    println!("cargo::rerun-if-changed=build.rs");
    let path = Path::new(&env::var("OUT_DIR")?).join("extra.rs");
    Ok(fs::write(path, (0..500).map(component).collect::<String>())?)
}
