//! Writes the JavaScript for a module, as the `wasm-bindgen` command would: `bind MODULE FOLDER`.
//!
//! Built here, it always has the version that the module was built with.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, folder] = &Vec::from_iter(std::env::args())[..] else {
        return Err("give a module and a folder".into());
    };
    Ok(wasm_bindgen_cli_support::Bindgen::new()
        .input_path(module)
        .nodejs(true)?
        .generate(folder)?)
}
