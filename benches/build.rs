//! Writes the 500 extra component types.

use std::fmt::Write;
use std::{env, fs, path::Path};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (mut types, mut additions) = (String::new(), String::new());
    for n in 0..500 {
        writeln!(
            types,
            "#[gltf_components::extras_component(key = \"extra_{n}\", flag, manual)]
             #[derive(Clone, serde::Serialize, serde::Deserialize)]
             struct Extra{n} {{ extra_{n}_strength: f32 }}"
        )?;
        writeln!(additions, "registry.add::<Extra{n}>()?;")?;
    }
    let add =
        format!("fn add_extra(registry: &mut Registry) -> Result<()> {{ {additions} Ok(()) }}");
    println!("cargo::rerun-if-changed=build.rs");
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("extra.rs"), types + &add)?)
}
