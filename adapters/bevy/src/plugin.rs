//! The plugin that a game adds to its `App`.

use std::any::TypeId;
use std::collections::HashSet;
use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy::asset::{AssetMetaCheck, AssetServerMode};
use bevy::prelude::*;
use bevy::reflect::GetTypeRegistration;
use gltf_components::schema::Manifest;
use gltf_components::{Diagnostic, Loader, Memory, Registry, RegistryError, Severity};
use gltf_components_std::physics::{Joint, Physics, Surface};
use gltf_components_std::render::{RenderLight, RenderWorld};
use gltf_components_std::{prefab::Prefab, sound::Sound, spline::Spline};

use crate::bind::{BindComponents, ComponentBindings, LinkedBinding};
use crate::camera::CameraPlugin;
use crate::follower::FollowerPlugin;
use crate::hook::LevelHooks;
use crate::load::{self, LoadSettings, poll_loads};
use crate::looks::LooksPlugin;
use crate::play::{self, PlayPlugin};
use crate::ready::ReadyPlugin;
use crate::reflect::Offer;
use crate::spawn::{self, LevelSystems, poll_roots};

/// Makes [`LevelRoot`](crate::LevelRoot) work. Add it after Bevy's `AssetPlugin`.
///
/// It binds each type that derives [`Bind`](crate::Bind), and the built-in components, each as an
/// [`Authored`](crate::Authored).
///
/// ```no_run
/// use bevy::light::NotShadowCaster;
/// use bevy::prelude::*;
/// use gltf_components_bevy::LevelPlugin;
///
/// let levels = LevelPlugin::default().offer::<NotShadowCaster>().on_meshes::<NotShadowCaster>();
/// App::new().add_plugins((DefaultPlugins, levels)).run();
/// ```
pub struct LevelPlugin(Options);

#[derive(Clone)]
struct Options {
    registry: Registry,
    /// Why `registry` is empty, if the linked components do not fit together.
    conflict: Option<String>,
    /// Whether a development build writes the manifest and the reports without being asked.
    tells_blender: bool,
    configure: Arc<dyn Fn(Loader) -> Loader + Send + Sync>,
    offers: Vec<Offer>,
    on_meshes: HashSet<TypeId>,
    manifest: Option<PathBuf>,
    reports: Option<PathBuf>,
    #[cfg(feature = "render")]
    blender_look: bool,
    #[cfg(feature = "audio")]
    sound_bank: Option<String>,
}

/// The plugin's registry with the reflected components that it offers. It is there once the `App`
/// has finished its plugins.
#[derive(Resource, Clone, Debug, Deref)]
pub struct LevelRegistry(Registry);

impl Default for LevelPlugin {
    /// Builds every component that is linked into the game. If two have the same key, it logs
    /// that and ends the app with an error.
    ///
    /// In a debug build, or when Bevy watches for changes, it also writes what the Blender add-on
    /// reads into the asset folder: the [manifest](Self::write_manifest), as `components.json`, and
    /// the [reports](Self::write_reports).
    fn default() -> Self {
        let linked = Registry::linked();
        let conflict = linked.as_ref().err().map(RegistryError::to_string);
        Self(Options { conflict, tells_blender: true, ..Self::new(linked.unwrap_or_default()).0 })
    }
}

impl LevelPlugin {
    /// Builds the components of this registry, and writes no file unless it is asked to.
    pub fn new(registry: Registry) -> Self {
        Self(Options {
            registry,
            conflict: None,
            tells_blender: false,
            configure: Arc::new(|loader| loader),
            offers: Vec::new(),
            on_meshes: HashSet::new(),
            manifest: None,
            reports: None,
            #[cfg(feature = "render")]
            blender_look: true,
            #[cfg(feature = "audio")]
            sound_bank: None,
        })
    }

    /// Sets the options of every loader, as in `|loader| loader.ignore_keys(["mask"])`. Calls add up.
    #[must_use]
    pub fn loader(self, configure: impl Fn(Loader) -> Loader + Send + Sync + 'static) -> Self {
        let earlier = self.0.configure;
        Self(Options { configure: Arc::new(move |loader| configure(earlier(loader))), ..self.0 })
    }

    /// Offers a reflected component in Blender. Its key is its name in snake case. If another
    /// component has that key, the name of its crate goes in front.
    #[must_use]
    pub fn offer<T: Component + GetTypeRegistration>(self) -> Self {
        self.offer_one::<T>(None)
    }

    /// [Offers](Self::offer) a reflected component under a key of your choice.
    #[must_use]
    pub fn offer_as<T: Component + GetTypeRegistration>(self, key: impl Into<String>) -> Self {
        self.offer_one::<T>(Some(key.into()))
    }

    fn offer_one<T: Component + GetTypeRegistration>(mut self, key: Option<String>) -> Self {
        let register = bevy::reflect::TypeRegistry::register::<T>;
        self.0.offers.push(Offer::One { id: TypeId::of::<T>(), register, key });
        self
    }

    /// [Offers](Self::offer) every registered component whose type path passes the filter, as in
    /// `|path| path.starts_with("my_game::")`. Those that cannot be authored are left out.
    #[must_use]
    pub fn offer_matching(mut self, filter: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        self.0.offers.push(Offer::Matching(Arc::new(filter)));
        self
    }

    /// Puts a `T` that is set on an object or its mesh on the entities that have the `Mesh3d`, in
    /// place of the object's own. An object that draws nothing keeps it.
    #[must_use]
    pub fn on_meshes<T: 'static>(mut self) -> Self {
        self.0.on_meshes.insert(TypeId::of::<T>());
        self
    }

    /// Writes the manifest for the Blender add-on when the app starts, if the file differs.
    #[must_use]
    pub fn write_manifest(self, path: impl Into<PathBuf>) -> Self {
        Self(Options { manifest: Some(path.into()), ..self.0 })
    }

    /// Writes what each load found beside the level, for the add-on's Level panel. `folder` is
    /// where the assets are on disk.
    #[must_use]
    pub fn write_reports(self, folder: impl Into<PathBuf>) -> Self {
        Self(Options { reports: Some(folder.into()), ..self.0 })
    }

    /// Whether levels [look as in Blender](crate::render), which they do by default. Otherwise
    /// lights are as Bevy's glTF loader makes them, and no camera gets a world or a view.
    #[cfg(feature = "render")]
    #[must_use]
    pub fn blender_look(self, is_on: bool) -> Self {
        Self(Options { blender_look: is_on, ..self.0 })
    }

    /// Plays the sounds of all levels from the bank at this asset path.
    #[cfg(feature = "audio")]
    #[must_use]
    pub fn sound_bank(self, path: impl Into<String>) -> Self {
        Self(Options { sound_bank: Some(path.into()), ..self.0 })
    }
}

impl Plugin for LevelPlugin {
    fn build(&self, app: &mut App) {
        if let Some(conflict) = &self.0.conflict {
            error!("{conflict}");
            app.world_mut().write_message(AppExit::error());
        }
        let asset_plugins = app.get_added_plugins::<AssetPlugin>();
        let meta_check = asset_plugins.first().map(|it| it.meta_check.clone()).unwrap_or_default();
        let folder = asset_plugins.first().copied().and_then(asset_folder);
        load::build(app);
        spawn::build(app);
        app.insert_resource(Unfinished {
            options: self.0.clone(),
            meta_check,
            folder: folder.clone(),
        })
        // An app that is driven by hand may never finish its plugins.
        .add_systems(First, finish.run_if(resource_exists::<Unfinished>))
        .add_systems(SpawnScene, (poll_loads, poll_roots()).chain().in_set(LevelSystems))
        .bind_wrapped::<Physics>()
        .bind_wrapped::<Joint>()
        .bind_wrapped::<Prefab>()
        .bind_wrapped::<RenderLight>()
        .bind_wrapped::<RenderWorld>()
        .bind_wrapped::<Sound>()
        .bind_wrapped::<Spline>()
        .bind_wrapped::<Surface>();
        inventory::iter::<LinkedBinding>().for_each(|LinkedBinding(bind)| bind(app));

        #[cfg(feature = "render")]
        if self.0.blender_look {
            crate::hook::LevelApp::add_level_hook(app, crate::render::NoteLights);
        }
        app.add_plugins((LooksPlugin { on_meshes: self.0.on_meshes.clone() }, CameraPlugin));
        #[cfg(feature = "render")]
        if self.0.blender_look {
            app.add_plugins(crate::render::plugin);
        }
        #[cfg(feature = "animation")]
        app.add_plugins(crate::animation::ClipsPlugin);
        #[cfg(feature = "avian")]
        app.add_plugins(crate::avian::AvianPlugin);
        #[cfg(feature = "audio")]
        app.add_plugins(crate::audio::SoundPlugin { bank: self.0.sound_bank.clone() });
        app.add_plugins((FollowerPlugin, ReadyPlugin, PlayPlugin { folder }));
    }

    fn finish(&self, app: &mut App) {
        finish(app.world_mut());
    }
}

#[derive(Resource)]
struct Unfinished {
    options: Options,
    meta_check: AssetMetaCheck,
    folder: Option<PathBuf>,
}

/// Where the default asset source has its files, on a platform where artists can export to it.
fn asset_folder(assets: &AssetPlugin) -> Option<PathBuf> {
    cfg_select! {
        any(target_family = "wasm", target_os = "android", target_os = "ios") => {
            _ = assets;
            None
        }
        _ => Some(bevy::asset::io::file::FileAssetReader::get_base_path().join(&assets.file_path)),
    }
}

impl Options {
    /// Has the files for Blender written to the asset folder, unless the game chose another place.
    fn tell_blender(&mut self, folder: &Path, is_watching: bool) {
        // After a conflict, the manifest would lose all of the game's components.
        if !self.tells_blender || self.conflict.is_some() {
            return;
        }
        if is_watching || cfg!(debug_assertions) {
            // If this fails, so does writing the manifest, which is reported.
            _ = fs::create_dir_all(folder);
            self.manifest.get_or_insert_with(|| folder.join("components.json"));
            self.reports.get_or_insert_with(|| folder.into());
        }
        if !is_watching && cfg!(debug_assertions) {
            info!("levels follow Blender only with Bevy's `file_watcher` feature");
        }
    }
}

/// Completes the registry, now that every plugin has registered its types, and lets loads begin.
fn finish(world: &mut World) {
    let Some(Unfinished { mut options, meta_check, folder }) = world.remove_resource() else {
        return;
    };
    let server = world.resource::<AssetServer>().clone();
    let is_watching = server.watching_for_changes();
    if let Some(folder) = &folder {
        options.tell_blender(folder, is_watching);
    }
    let Options { mut registry, configure, offers, mut manifest, reports, .. } = options;
    let types = world.resource::<AppTypeRegistry>().clone();
    let last_manifest = manifest.as_ref().and_then(|path| fs::read_to_string(path).ok());
    let last_manifest = last_manifest.and_then(|json| Manifest::from_json(&json).ok());
    for offered in Offer::resolve(&offers, &mut types.write(), &mut registry) {
        if let Some(Err(why)) =
            last_manifest.as_ref().map(|last| offered.check_key(last, &registry))
        {
            error!("{why}");
            world.write_message(AppExit::error());
            manifest = None;
        }
        world.resource_mut::<ComponentBindings>().bind_offered(offered);
    }
    let reporter = reports.map(|folder| configure(Loader::new(registry.clone(), folder)));
    // Files come from Bevy, so the loader's own source is empty.
    let loader = Loader::with_source(registry.clone(), Memory::new());
    let loader = configure(loader.keep_assets().leave_image_files().on_diagnostics(log));
    if let Some(path) = manifest {
        match loader.write_manifest(&path) {
            Ok(true) => info!("wrote the manifest for Blender to {}", path.display()),
            Ok(false) => {}
            Err(why) => warn!("cannot write the manifest to {}: {why}", path.display()),
        }
    }
    world.insert_resource(LevelRegistry(registry));
    play::give_loader(world, &loader);

    let watched_folder =
        folder.filter(|_| is_watching && server.mode() == AssetServerMode::Unprocessed);
    let hooks = world.resource::<LevelHooks>().clone();
    LoadSettings { loader, reporter, watched_folder, meta_check, hooks }.install(world);
}

fn log(diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics {
        match diagnostic.severity {
            Severity::Note => debug!("{diagnostic}"),
            Severity::Warning | Severity::Error => warn!("{diagnostic}"),
        }
    }
}

impl fmt::Debug for LevelPlugin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LevelPlugin").field(&self.0.registry).finish()
    }
}
