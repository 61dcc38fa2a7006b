//! Shows a level as a Bevy game with no code of its own would.

mod cameras;
mod screenshot;
mod window;

use std::error::Error;
use std::path::{Path, PathBuf};

use bevy::audio::AudioPlugin;
use bevy::log::LogPlugin;
use bevy::prelude::*;
use clap::Parser;
use gltf_components_bevy::gltf_components::Registry;
use gltf_components_bevy::gltf_components::play::{self, Play};
use gltf_components_bevy::play::BlenderPlay;
use gltf_components_bevy::{LevelPlugin, LevelRoot, gltf_components_std};

/// Shows a level as a game would, and follows Blender's edits.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The .glb or .gltf file
    level: PathBuf,
    /// The asset root. The default is the nearest folder around the level that is called assets or
    /// has the add-on's shared textures, or else the current folder, or else the level's
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// Save the view from the level's camera once all has loaded, and exit. This opens no window
    #[arg(long, value_name = "FILE.png")]
    screenshot: Option<PathBuf>,
    /// The size of the screenshot or the window, in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = parse_size)]
    size: UVec2,
}

/// Every GPU that Bevy runs on with a window has textures this large.
const LARGEST_SIDE: u32 = 8192;

fn main() -> AppExit {
    match build_app(Arguments::parse()) {
        Ok(mut app) => app.run(),
        Err(why) => {
            eprintln!("error: {why}");
            AppExit::error()
        }
    }
}

fn build_app(arguments: Arguments) -> Result<App, Box<dyn Error>> {
    let (root, level) = locate(&arguments.level, arguments.root.as_deref())?;
    let assets = AssetPlugin {
        file_path: root.to_str().ok_or("the asset root's path is not Unicode")?.to_owned(),
        watch_for_changes_override: Some(arguments.screenshot.is_none()),
        ..default()
    };
    let log = LogPlugin { level: bevy::log::Level::WARN, ..default() };
    let plugins = DefaultPlugins.set(assets).set(log).disable::<AudioPlugin>();

    let mut app = App::new();
    // The plugin connects by itself only in a debug build, and the viewer is installed as a release.
    if let Some(played) = std::env::var_os(play::VARIABLE).filter(|played| !played.is_empty()) {
        app.insert_resource(BlenderPlay(Play::open(&root, played)?));
    }
    match arguments.screenshot {
        Some(file) => screenshot::set_up(&mut app, plugins, file, arguments.size),
        None => window::set_up(&mut app, plugins, &level, arguments.size),
    }
    // `LevelPlugin::default` would write its manifest over the game's.
    let mut registry = Registry::new();
    gltf_components_std::register(&mut registry)?.set_partial(true);
    app.add_plugins((LevelPlugin::new(registry), cameras::plugin));
    app.add_systems(Startup, move |mut commands: Commands, assets: Res<AssetServer>| {
        commands.spawn(LevelRoot::new(assets.load(level.clone())));
    });
    Ok(app)
}

/// The asset root, and the level's path from there.
fn locate(level: &Path, root: Option<&Path>) -> Result<(PathBuf, PathBuf), String> {
    let real = |path: &Path| {
        path.canonicalize().map_err(|why| format!("cannot open {}: {why}", path.display()))
    };
    let (file, current) = (real(level)?, real(Path::new("."))?);
    let folders = || file.ancestors().skip(1);
    let is_root =
        |folder: &&Path| folder.ends_with("assets") || folder.join("textures.shared").is_dir();
    let guess =
        folders().find(is_root).or(folders().find(|&it| it == current)).or(folders().next());
    let root = real(root.or(guess).unwrap_or(&current))?;
    let outside = |_| format!("{} is not inside the root {}", level.display(), root.display());
    let inside = file.strip_prefix(&root).map_err(outside)?.to_owned();
    Ok((root, inside))
}

fn parse_size(text: &str) -> Result<UVec2, String> {
    let side = |text: &str| text.parse().ok().filter(|side| (1..=LARGEST_SIDE).contains(side));
    let size = text.split_once('x').and_then(|(x, y)| Some(UVec2::new(side(x)?, side(y)?)));
    size.ok_or_else(|| format!("give two numbers from 1 to {LARGEST_SIDE}, such as 1280x720"))
}
