//! Writes the JavaScript for a module, as the `wasm-bindgen` command would.
//!
//! Built with the module's lock file, it has the version that the module was built with.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, target, module, folder] = &Vec::from_iter(std::env::args())[..] else {
        return Err("give `node` or `web`, a module and a folder".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).nodejs(target == "node")?.web(target == "web")?;
    bindgen.omit_default_module_path(false).remove_name_section(target == "web");
    Ok(bindgen.generate(folder)?)
}
