//! Files are rewritten under a running game, in the ways that exporters and other tools do it.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use gltf_components::file::ReadSeek;
use gltf_components::{
    Build, Context, Level, LoadError, Loader, Memory, Problem, Source, Spawned, Watcher,
    extras_component,
};
use hecs::{Entity, World};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::TempDir;

use crate::support::{Requests, document, registry};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(20);
/// Longer than the watcher takes to settle.
const A_WHILE: Duration = Duration::from_millis(300);

#[extras_component(key = "coins", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Coins(u8);

/// The height of the mesh's last vertex, which only its buffer knows.
#[extras_component(key = "peak", build = (), manual)]
#[derive(Clone, Serialize)]
struct Peak(f32);

impl Build<()> for Peak {
    fn build((): (), cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        Ok(cx.mesh_data()?.map(|mesh| Self(mesh.positions()[2].y)))
    }
}

struct Game {
    folder: TempDir,
    loader: Loader,
    watcher: Watcher,
    world: World,
    spawned: Spawned<Entity>,
}

fn level(chest: u8, prefab: &str) -> String {
    let mut file = document(json!([
        {"name": "Chest", "extras": {"coins": chest}},
        {"name": "Car", "extras": {"coins": 0}},
        {"name": "Post", "extras": {"prefab": prefab}},
        {"name": "Hill", "mesh": 0, "extras": {"peak": true}},
    ]));
    file["meshes"] = json!([{"primitives": [{"attributes": {"POSITION": 0}}]}]);
    file["accessors"] = json!([{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3",
                                "min": [0, 0, 0], "max": [1, 9, 0]}]);
    file["bufferViews"] = json!([{"buffer": 0, "byteLength": 36}]);
    file["buffers"] = json!([{"byteLength": 36, "uri": "level.bin"}]);
    file.to_string()
}

fn buffer(peak: f32) -> Vec<u8> {
    [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, peak, 0.0].iter().flat_map(|n| n.to_le_bytes()).collect()
}

fn lamp(coins: u8) -> String {
    document(json!([{"name": "Pole", "extras": {"coins": coins}}])).to_string()
}

const LAMP: &str = "props/street/lamp.gltf";

fn write(path: PathBuf, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

fn export(root: PathBuf, coins: u8) {
    write(root.join("level.gltf"), level(coins, LAMP));
    write(root.join("level.bin"), buffer(1.0));
    write(root.join(LAMP), lamp(coins));
}

impl Game {
    /// A running game, in which the car has picked up 99 coins.
    fn start() -> Self {
        let folder = TempDir::new().unwrap();
        export(folder.path().join("assets"), 1);
        let loader = Loader::new(registry!(Coins, Peak), folder.path().join("assets"));
        let (level, mut world) = (loader.load("level.gltf").unwrap(), World::new());
        let (watcher, spawned) = (Watcher::new(&loader, &level).unwrap(), level.spawn(&mut world));
        world.insert_one(spawned.find("Car").unwrap(), Coins(99)).unwrap();
        Self { folder, loader, watcher, world, spawned }
    }

    fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join("assets").join(file)
    }

    fn coins(&self, name: &str) -> Option<u8> {
        Some(self.world.get::<&Coins>(self.spawned.find(name)?).ok()?.0)
    }

    /// Runs frames until `done`. On a busy machine one export may be seen as several.
    #[track_caller]
    fn run_until(&mut self, done: impl Fn(&Self, &Result<Level, LoadError>) -> bool) {
        let start = Instant::now();
        loop {
            let left = PATIENCE.saturating_sub(start.elapsed());
            let reload = self.watcher.wait(self.spawned.level(), left).expect("a reload");
            if let Ok(level) = &reload {
                self.spawned.update(&mut self.world, level);
            }
            assert_eq!(self.coins("Car"), Some(99));
            if done(self, &reload) {
                return;
            }
        }
    }

    #[track_caller]
    fn sees(&mut self, name: &str, coins: u8) {
        self.run_until(|game, _| game.coins(name) == Some(coins));
    }

    #[track_caller]
    fn reports(&mut self, code: &str) {
        self.run_until(|_, reload| {
            reload.as_ref().is_err_and(|error| error.diagnostics().iter().any(|d| d.code == code))
        });
    }
}

#[test]
fn a_change_arrives_with_state_intact_after_a_broken_export() {
    let mut game = Game::start();
    let chest = game.spawned.find("Chest");
    write(game.path("level.gltf"), level(2, LAMP).replace(r#""coins":2"#, r#""coins":"lots""#));
    game.reports("wrong-type");
    assert_eq!(game.coins("Chest"), Some(1));

    write(game.path("level.gltf"), level(3, LAMP));
    game.sees("Chest", 3);
    assert_eq!(game.spawned.find("Chest"), chest);
}

#[test]
fn a_half_written_file_is_read_again_once_it_is_whole() {
    let (mut game, text) = (Game::start(), level(2, LAMP));
    let (first, second) = text.split_at(text.len() / 2);
    let mut file = fs::File::create(game.path("level.gltf")).unwrap();
    file.write_all(first.as_bytes()).unwrap();
    game.reports("truncated-file");
    file.write_all(second.as_bytes()).unwrap();
    drop(file);
    game.sees("Chest", 2);
}

#[test]
fn a_file_may_be_renamed_into_place_again_and_again() {
    let mut game = Game::start();
    for coins in 2..5 {
        write(game.path("level.tmp"), level(coins, LAMP));
        fs::rename(game.path("level.tmp"), game.path("level.gltf")).unwrap();
        game.sees("Chest", coins);
    }
}

#[test]
fn a_buffer_is_followed() {
    let mut game = Game::start();
    write(game.path("level.bin"), &buffer(5.0)[..20]);
    game.run_until(|_, reload| reload.is_err());
    write(game.path("level.bin"), buffer(5.0));
    game.run_until(|game, _| game.world.query::<&Peak>().iter().any(|peak| peak.0 == 5.0));
}

#[test]
fn a_prefab_is_followed_though_it_is_missing_for_a_while() {
    let mut game = Game::start();
    fs::remove_file(game.path(LAMP)).unwrap();
    game.reports("missing-file");
    write(game.path(LAMP), lamp(2));
    game.sees("Pole", 2);
}

#[test]
fn a_prefab_may_be_named_before_its_folder_exists() {
    let mut game = Game::start();
    write(game.path("level.gltf"), level(1, "new/deep/cone.gltf"));
    game.reports("missing-file");
    for coins in [2, 3] {
        write(game.path("new/deep/cone.gltf"), lamp(coins));
        game.sees("Pole", coins);
    }
}

#[test]
fn a_prefab_swapped_in_from_code_is_followed() {
    let mut game = Game::start();
    write(game.path("other/cone.gltf"), lamp(2));
    let post = game.spawned.level().find("Post").unwrap().key();
    let swapped =
        game.loader.edit(game.spawned.level(), post, "prefab", "other/cone.gltf").unwrap();
    game.spawned.update(&mut game.world, &swapped);
    // The watcher has not seen this level yet, so only the file's time can tell it.
    thread::sleep(Duration::from_millis(50));
    write(game.path("other/cone.gltf"), lamp(3));
    game.sees("Pole", 3);
}

#[test]
fn a_folder_may_be_replaced() {
    for folder in ["props/street", "props", ""] {
        let mut game = Game::start();
        let (old, new) = (game.folder.path().join("old"), game.folder.path().join("new"));
        export(new.clone(), 2);
        fs::rename(game.path(folder), &old).unwrap();
        fs::rename(new.join(folder), game.path(folder)).unwrap();
        game.sees("Pole", 2);
        fs::remove_dir_all(old).unwrap();
        write(game.path(LAMP), lamp(3));
        game.sees("Pole", 3);
    }
}

#[test]
fn the_asset_root_may_be_deleted_and_made_again() {
    let mut game = Game::start();
    fs::remove_dir_all(game.path("")).unwrap();
    game.run_until(|_, reload| reload.is_err());
    for coins in [2, 3] {
        export(game.path(""), coins);
        game.sees("Pole", coins);
    }
}

#[test]
fn reading_and_other_files_cause_no_reload() {
    let mut game = Game::start();
    write(game.path("level.blend"), "saved");
    write(game.path("props/street/lamp.gltf.bak"), "copied");
    write(game.folder.path().join("level.gltf"), "outside");
    game.loader.load("level.gltf").unwrap();
    assert!(game.watcher.wait(game.spawned.level(), A_WHILE).is_none());
}

#[test]
fn a_level_that_never_loaded_can_be_watched() {
    let folder = TempDir::new().unwrap();
    let loader = Loader::new(registry!(Coins, Peak), folder.path());
    let nothing = loader.load_lenient("level.gltf");
    let mut watcher = Watcher::new(&loader, &nothing).unwrap();
    export(folder.path().to_owned(), 4);
    let level =
        std::iter::from_fn(|| watcher.wait(&nothing, PATIENCE)).find_map(Result::ok).unwrap();
    assert_eq!(level.find("Chest").unwrap().get(), Some(&Coins(4)));
}

#[test]
fn a_level_that_changed_before_it_was_watched_is_reloaded() {
    let mut game = Game::start();
    // A file that is renamed into place keeps its time, which is from before the load.
    write(game.path("level.tmp"), level(2, LAMP));
    let loaded = game.loader.load("level.gltf").unwrap();
    fs::rename(game.path("level.tmp"), game.path("level.gltf")).unwrap();
    game.spawned.update(&mut game.world, &loaded);
    game.watcher = Watcher::new(&game.loader, &loaded).unwrap();
    game.sees("Chest", 2);

    fs::remove_file(game.path(LAMP)).unwrap();
    game.watcher = Watcher::new(&game.loader, game.spawned.level()).unwrap();
    game.reports("missing-file");
}

#[test]
fn a_drag_is_followed_with_the_events_of_windows_and_with_none() {
    for has_events in [true, false] {
        let (mut game, start) = (Game::start(), Instant::now());
        let (file, elsewhere) =
            (game.path("level.gltf"), game.folder.path().join("far/level.gltf"));
        fs::create_dir(elsewhere.parent().unwrap()).unwrap();
        fs::hard_link(&file, &elsewhere).unwrap();
        let mut reloads = 0;
        while reloads < 4 {
            assert!(start.elapsed() < PATIENCE);
            if has_events {
                write(game.path("level.tmp"), level(2, LAMP));
                fs::remove_file(&file).unwrap();
                fs::rename(game.path("level.tmp"), &file).unwrap();
            } else {
                write(elsewhere.clone(), level(2, LAMP));
            }
            let reload = game.watcher.wait(game.spawned.level(), Duration::from_millis(2));
            reloads += usize::from(reload.is_some_and(|reload| reload.is_ok()));
        }
    }
}

#[test]
fn a_watcher_that_was_not_polled_through_many_events_still_finds_the_change() {
    let mut game = Game::start();
    (0..2000).for_each(|number| write(game.path(&format!("{number}.tmp")), ""));
    assert!(game.watcher.wait(game.spawned.level(), A_WHILE).is_none());
    (0..2000).for_each(|number| write(game.path(&format!("{number}.tmp")), ""));
    write(game.path("level.gltf"), level(2, LAMP));
    game.sees("Chest", 2);
}

#[test]
fn a_new_file_is_found_in_a_folder_whose_time_does_not_change() {
    /// Its files are in one folder, and its times are those of another, which is left alone.
    struct Fat(PathBuf, TempDir);

    impl Source for Fat {
        fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
            Ok(Box::new(fs::File::open(self.0.join(path))?))
        }

        fn list(&self, folder: &str) -> io::Result<Vec<String>> {
            let name =
                |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().display().to_string());
            fs::read_dir(self.0.join(folder))?.map(name).collect()
        }

        fn directory(&self) -> Option<&std::path::Path> {
            Some(self.1.path())
        }
    }

    let (game, times) = (Game::start(), TempDir::new().unwrap());
    let loader = Loader::with_source(registry!(Coins, Peak), Fat(game.path(""), times));
    thread::sleep(A_WHILE);
    let first = loader.load("level.gltf").unwrap();
    write(game.path("cone.gltf"), lamp(5));
    write(game.path("level.gltf"), level(1, "cone.gltf"));
    assert_eq!(loader.reload(&first).unwrap().find("Pole").unwrap().get(), Some(&Coins(5)));
}

#[test]
fn only_a_folder_can_be_watched() {
    let loader = Loader::with_source(registry!(), Memory::new());
    let error = Watcher::new(&loader, &loader.load_lenient("level.gltf")).unwrap_err();
    assert!(error.to_string().contains("folder on disk"));
}

#[test]
fn a_file_that_is_replaced_without_a_pause_is_reloaded_all_the_same() {
    let (mut game, start) = (Game::start(), Instant::now());
    let mut reloads = 0;
    // A drag in Blender leaves no quiet to wait for.
    while reloads < 5 {
        assert!(start.elapsed() < PATIENCE);
        write(game.path("level.tmp"), level(2, LAMP));
        fs::rename(game.path("level.tmp"), game.path("level.gltf")).unwrap();
        let reload = game.watcher.wait(game.spawned.level(), Duration::from_millis(2));
        reloads += usize::from(reload.is_some_and(|reload| reload.is_ok()));
    }
}

#[test]
fn a_load_in_the_background_runs_on_another_thread_and_keeps_a_later_edit() {
    static THREADS: Mutex<Vec<ThreadId>> = Mutex::new(Vec::new());

    #[extras_component(key = "peak", build, manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Spy;

    impl Build for Spy {
        fn build(_: Self, _: &mut Context<'_>) -> Result<Option<Self>, Problem> {
            THREADS.lock().unwrap().push(thread::current().id());
            Ok(None)
        }
    }

    let game = Game::start();
    let loader = Loader::new(registry!(Coins, Spy), game.path(""));
    let first = loader.load("level.gltf").unwrap();
    let mut watcher = Watcher::new(&loader, &first).unwrap().in_background();
    write(game.path("level.gltf"), level(2, LAMP));
    let start = Instant::now();
    while THREADS.lock().unwrap().len() < 2 && start.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(1));
        if THREADS.lock().unwrap().len() < 2 && watcher.poll(&first).is_some() {
            break;
        }
    }
    assert_ne!(THREADS.lock().unwrap()[1], thread::current().id());

    write(game.path("level.gltf"), level(3, LAMP));
    let edited = loader.edit(&first, first.find("Car").unwrap().key(), "coins", 7).unwrap();
    let reloaded = watcher.wait(&edited, PATIENCE).unwrap().unwrap();
    assert_eq!(reloaded.find("Car").unwrap().get(), Some(&Coins(7)));
}

/// A write through another name of the file raises no event in its folder, as on a network drive.
#[test]
fn a_change_without_an_event_is_found_by_polling() {
    let mut game = Game::start();
    let elsewhere = game.folder.path().join("elsewhere/level.gltf");
    fs::create_dir(elsewhere.parent().unwrap()).unwrap();
    fs::hard_link(game.path("level.gltf"), &elsewhere).unwrap();
    while game.watcher.wait(game.spawned.level(), 3 * A_WHILE).is_some() {}
    write(elsewhere, level(12, LAMP));
    game.sees("Chest", 12);
}

#[cfg(unix)]
#[test]
fn a_root_that_is_a_link_is_followed_to_its_new_target() {
    let mut game = Game::start();
    let [link, next, other] = ["link", "next", "other"].map(|it| game.folder.path().join(it));
    std::os::unix::fs::symlink(game.path(""), &link).unwrap();
    game.loader = Loader::new(registry!(Coins, Peak), &link);
    game.watcher = Watcher::new(&game.loader, game.spawned.level()).unwrap();

    export(other.clone(), 2);
    std::os::unix::fs::symlink(&other, &next).unwrap();
    fs::rename(next, link).unwrap();
    game.sees("Pole", 2);
    write(other.join(LAMP), lamp(3));
    game.sees("Pole", 3);
}

#[test]
fn a_file_that_the_level_no_longer_uses_is_no_longer_followed() {
    let mut game = Game::start();
    write(game.path("cone.gltf"), lamp(2));
    write(game.path("level.gltf"), level(1, "cone.gltf"));
    game.sees("Pole", 2);
    while game.watcher.wait(game.spawned.level(), A_WHILE).is_some() {}
    fs::remove_file(game.path(LAMP)).unwrap();
    assert!(game.watcher.wait(game.spawned.level(), A_WHILE).is_none());
}

/// Linux allows a user 128 system watchers by default.
#[cfg(target_os = "linux")]
#[test]
fn the_watchers_of_one_root_share_a_system_watcher() {
    let system_watchers = || {
        let links = fs::read_dir("/proc/self/fd").unwrap().flat_map(|it| it?.path().read_link());
        links.filter(|target| target.to_string_lossy().contains("inotify")).count()
    };
    let game = Game::start();
    let new = |_| Watcher::new(&game.loader, game.spawned.level()).unwrap();
    let mut watchers = Vec::from_iter((0..200).map(new));
    assert!(system_watchers() < 100);
    write(game.path("level.gltf"), level(2, LAMP));
    assert!(watchers.iter_mut().all(|it| it.wait(game.spawned.level(), PATIENCE).is_some()));
}
