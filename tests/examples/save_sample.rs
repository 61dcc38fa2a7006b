//! Prints the saved game for a new release's samples: `save_sample FOLDER`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::env::args_os().nth(1).ok_or("give the release's folder")?;
    let save = gltf_components_tests::saved_game::play(folder.as_ref())?;
    println!("{}", serde_json::to_string_pretty(&save)?);
    Ok(())
}
