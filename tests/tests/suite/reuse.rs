//! A reload does again only the work whose inputs changed, and gives what a fresh load would.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{self, Cursor};
use std::pin::pin;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, Mutex};
use std::task::{self, Poll, Waker};

use gltf_components::file::ReadSeek;
use gltf_components::{
    AssetPath, AsyncSource, Build, Changes, Context, Edits, Level, Loader, Memory, Problem,
    Registry, Source, extras_component,
};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::meshes::Probe;
use crate::support::{Requests, document, glb, quiet, registry, seeded};

thread_local! {
    static BUILDS: Cell<usize> = const { Cell::new(0) };
}

/// Sums its numbers, and whatever else it is told to read.
#[extras_component(key = "sum", build, manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Sum {
    numbers: Vec<f32>,
    #[serde(default)]
    reads: String,
    #[serde(default)]
    total: f32,
    file: Option<AssetPath>,
}

impl Build for Sum {
    fn build(mut sum: Self, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        BUILDS.set(BUILDS.get() + 1);
        sum.total = sum.numbers.iter().sum::<f32>()
            + match &*sum.reads {
                "mesh" => cx.mesh_data()?.map_or(-1.0, |mesh| mesh.positions()[2].y),
                "world" => cx.world_transform().translation.x,
                "name" => cx.name().map_or(0, str::len) as f32,
                _ => 0.0,
            };
        Ok(Some(sum))
    }
}

/// Files that can be changed under a loader, which note each time that one is opened.
#[derive(Clone, Default)]
struct Disk(Arc<Mutex<DiskState>>);

#[derive(Default)]
struct DiskState {
    files: BTreeMap<String, (Arc<[u8]>, u64)>,
    writes: u64,
    opened: Vec<String>,
}

impl Disk {
    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let mut state = self.0.lock().unwrap();
        if state.files.get(path).is_none_or(|(old, _)| **old != *bytes.as_ref()) {
            state.writes += 1;
            let file = (bytes.as_ref().into(), state.writes);
            state.files.insert(path.to_owned(), file);
        }
    }

    fn get(&self, path: &str) -> io::Result<(Arc<[u8]>, u64)> {
        self.0.lock().unwrap().files.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn bytes(&self, path: &str) -> io::Result<Arc<[u8]>> {
        self.0.lock().unwrap().opened.push(path.to_owned());
        Ok(self.get(path)?.0)
    }

    /// The files that were opened, and the builds that ran, since the last call.
    fn work(&self) -> (String, usize) {
        let mut opened = std::mem::take(&mut self.0.lock().unwrap().opened);
        opened.sort();
        opened.dedup();
        (opened.join(" "), BUILDS.take())
    }
}

impl Source for Disk {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        Ok(Box::new(Cursor::new(self.bytes(path)?)))
    }

    fn version(&self, path: &str) -> io::Result<Option<u64>> {
        Ok(Some(self.get(path)?.1))
    }
}

impl AsyncSource for Disk {
    async fn read(&mut self, path: &str) -> io::Result<Arc<[u8]>> {
        let mut has_waited = false;
        let wait = |_: &mut task::Context<'_>| {
            if std::mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }
        };
        std::future::poll_fn(wait).await;
        self.bytes(path)
    }

    async fn exists(&mut self, path: &str) -> io::Result<()> {
        self.get(path).map(drop)
    }
}

/// It takes only futures that an engine could move to another thread.
fn block_on<T>(future: impl Future<Output = T> + Send) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(value) =
            future.as_mut().poll(&mut task::Context::from_waker(Waker::noop()))
        {
            return value;
        }
    }
}

/// A level in the editor: two hills with a mesh each, a curve, and a prefab with another curve.
#[derive(Clone, Debug)]
struct Draft {
    has_hashes: bool,
    peaks: [u8; 2],
    meshes_are_swapped: bool,
    x: u8,
    name: String,
    curves: [u8; 2],
    reads: &'static str,
    texture: u8,
    sound_is_there: bool,
}

const DRAFT: Draft = Draft {
    has_hashes: true,
    peaks: [1, 2],
    meshes_are_swapped: false,
    x: 0,
    name: String::new(),
    curves: [1, 2],
    reads: "",
    texture: 0,
    sound_is_there: true,
};

impl Draft {
    fn export(&self, disk: &Disk) {
        let curve = |nth: usize| json!({"sum": {"numbers": vec![self.curves[nth]; 300], "reads": self.reads}});
        let place = |nth: usize| nth ^ usize::from(self.meshes_are_swapped);
        let hill = |nth| {
            let extras = json!({"sum": {"numbers": [], "reads": "mesh"}, "probe": "Data"});
            json!({"name": format!("Hill{nth}"), "mesh": place(nth), "extras": extras})
        };
        let mut level = document(json!([
            hill(0),
            hill(1),
            {"name": format!("Road{}", self.name), "translation": [self.x, 0, 0], "extras": curve(0)},
            {"name": "Spot", "translation": [self.x, 0, 0], "extras": {"prefab": "lamp.gltf"}},
            {"name": "Horn", "extras": {"sum": {"numbers": vec![0; 300], "file": if self.sound_is_there { "horn.wav" } else { "gone.wav" }}}},
        ]));
        let meta = |hash: String| json!({"extras_meta": {"hash": hash}});
        let each = |entry: &dyn Fn(usize, u8) -> Value| {
            json!([0, 1].map(|at| entry(at, self.peaks[place(at)])))
        };
        // The add-on names a buffer by its content. Other tools write over it.
        let name = |at, peak| {
            if self.has_hashes { format!("peak{peak}.bin") } else { format!("{at}.bin") }
        };
        level["meshes"] = each(
            &|at, peak| json!({"primitives": [{"attributes": {"POSITION": at}, "material": 0}], "extras": meta(peak.to_string())}),
        );
        level["accessors"] = each(
            &|at, _| json!({"bufferView": at, "componentType": 5126, "count": 3, "type": "VEC3"}),
        );
        level["bufferViews"] = each(&|at, _| json!({"buffer": at, "byteLength": 36}));
        level["buffers"] = each(&|at, peak| {
            let corners = [0, 0, 0, 1, 0, 0, 0, peak, 0].map(|it| f32::from(it).to_le_bytes());
            disk.write(&name(at, peak), corners.as_flattened());
            json!({"uri": name(at, peak)})
        });
        let hash = if self.has_hashes { format!("grass{}", self.texture) } else { String::new() };
        level["materials"] = json!([{"emissiveTexture": {"index": 0}, "extras": meta(hash)}]);
        (level["textures"], level["images"]) =
            (json!([{"source": 0}]), json!([{"uri": "grass.png"}]));
        level["asset"]["generator"] =
            json!(if self.has_hashes { "gltf-components" } else { "gltfpack" });

        disk.write("level.gltf", level.to_string());
        disk.write(
            "lamp.gltf",
            document(json!([{"name": "Wire", "extras": curve(1)}])).to_string(),
        );
        disk.write("grass.png", [self.texture]);
        disk.write("horn.wav", "");
    }
}

fn components() -> Registry {
    registry!(Sum, Probe)
}

/// A first load of `draft`, and a way to export another and reload.
fn start(
    draft: &Draft,
    with: fn(Loader) -> Loader,
) -> (Disk, impl FnMut(&Draft) -> Changes + use<>) {
    let disk = Disk::default();
    draft.export(&disk);
    let loader = with(Loader::with_source(components(), disk.clone()));
    let mut level = loader.load("level.gltf").unwrap();
    disk.work();
    (disk.clone(), move |draft: &Draft| {
        draft.export(&disk);
        let newer = loader.reload(&level).unwrap();
        Changes::between(&std::mem::replace(&mut level, newer.clone()), &newer)
    })
}

#[test]
fn a_reload_reads_and_builds_only_what_changed() {
    // The horn names a file, so it is always built.
    let (disk, mut reload) = start(&DRAFT, |loader| loader);
    let mut work = |draft| (reload(&draft), disk.work()).1;
    assert_eq!(work(DRAFT), ("".into(), 1));
    assert_eq!(work(Draft { x: 5, ..DRAFT }), ("level.gltf".into(), 1));
    assert_eq!(work(Draft { meshes_are_swapped: true, ..DRAFT }), ("level.gltf".into(), 1));
    assert_eq!(work(Draft { peaks: [1, 9], ..DRAFT }), ("level.gltf peak9.bin".into(), 2));
    assert_eq!(work(Draft { peaks: [1, 9], curves: [1, 7], ..DRAFT }), ("lamp.gltf".into(), 2));
}

#[test]
fn without_hashes_a_mesh_is_read_again_and_still_shared() {
    let draft = Draft { has_hashes: false, ..DRAFT };
    let (disk, mut reload) = start(&draft, |loader| loader);
    let changes = reload(&Draft { x: 5, ..draft });
    assert_eq!(disk.work(), ("0.bin 1.bin level.gltf".into(), 1));
    let hill = changes.level().find("Hill0").unwrap();
    let [old, new] = [changes.before(hill).unwrap(), hill].map(|it| it.get::<Probe>().unwrap());
    assert!(Arc::ptr_eq(old.data.as_ref().unwrap(), new.data.as_ref().unwrap()));
}

#[test]
fn changes_say_which_meshes_and_materials_look_different() {
    for has_hashes in [true, false] {
        let draft = Draft { has_hashes, ..DRAFT };
        let (_, mut reload) = start(&draft, Loader::compare_assets);
        let mut looks = |draft: &Draft| {
            let changes = reload(draft);
            let redrawn = Vec::from_iter(changes.redrawn().map(|node| node.to_string())).join(" ");
            let meshes = Vec::from_iter(changes.new_meshes().map(|mesh| mesh.gltf_index()));
            (meshes, changes.new_materials().count(), redrawn)
        };
        let draft = Draft { x: 5, meshes_are_swapped: true, ..draft };
        assert_eq!(looks(&draft), (vec![], 0, "".into()));
        let draft = Draft { peaks: [1, 9], ..draft };
        assert_eq!(looks(&draft), (vec![0], 0, "Hill1".into()));
        assert_eq!(looks(&Draft { texture: 1, ..draft }), (vec![], 1, "Hill0 Hill1".into()));
    }
}

#[test]
fn a_file_that_is_not_compared_counts_as_changed_when_it_is_written() {
    let draft = Draft { has_hashes: false, ..DRAFT };
    let (_, mut reload) = start(&draft, |loader| loader);
    assert_eq!(reload(&draft).new_meshes().count(), 0);
    assert_eq!(reload(&Draft { x: 5, ..draft }).new_meshes().count(), 2);
}

#[test]
fn an_unrelated_override_does_not_build_a_curve_again() {
    let holder =
        json!({"extras": {"prefab": "b.gltf", "prefab_overrides": {"Wire": {"probe": "Bounds"}}}});
    let wire = json!({"name": "Wire", "extras": {"sum": {"numbers": vec![1; 300]}}});
    let files =
        [("a.gltf", document(vec![holder; 50].into())), ("b.gltf", document(json!([wire])))];
    let level = crate::support::load(components(), &files);
    assert_eq!((quiet(&level).query::<Sum>().len(), BUILDS.take()), (50, 1));
}

#[test]
fn an_asynchronous_load_fetches_each_file_once_and_only_those_that_it_reads() {
    let (mut disk, loader) = (Disk::default(), Loader::with_source(components(), Memory::new()));
    DRAFT.export(&disk);
    let level = block_on(loader.request("level.gltf").load_async(&mut disk)).unwrap();
    assert_eq!(disk.0.lock().unwrap().opened.len(), 4);
    assert_eq!(disk.work().0, "lamp.gltf level.gltf peak1.bin peak2.bin");

    // The level has its files, so a plain edit works, unless it needs another file.
    let spot = quiet(&level).find("Spot").unwrap().key();
    assert_eq!(loader.edit(&level, spot, "prefab", "").unwrap().find("Wire"), None);
    disk.write("cone.gltf", document(json!([{"name": "Cone"}])).to_string());
    assert!(loader.edit(&level, spot, "prefab", "cone.gltf").is_err());
    let swap = loader.request(&level).edit(&Edits::new().set(spot, "prefab", "cone.gltf"));
    let swap = swap.load_async(&mut disk);
    assert!(block_on(swap).unwrap().find("Cone").is_some());

    let error = block_on(loader.request("gone.gltf").load_async(&mut disk)).unwrap_err();
    assert_eq!(error.diagnostics()[0].code, "missing-file");
}

#[test]
fn a_file_on_disk_that_is_written_twice_in_one_tick_is_read_both_times() {
    let folder = TempDir::new().unwrap();
    let loader = Loader::new(components(), folder.path());
    let mut level = loader.load_lenient("a.gltf");
    for number in 100..200 {
        let file = document(json!([{"name": number.to_string()}])).to_string();
        std::fs::write(folder.path().join("a.gltf"), file).unwrap();
        level = loader.reload(&level).unwrap();
        assert!(level.find(&number.to_string()).is_some());
    }
}

#[test]
fn a_glb_that_is_replaced_during_a_load_is_read_as_one_version() {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());
    static RUNS: AtomicU32 = AtomicU32::new(0);

    fn export(peak: f32, name: &str) {
        let mut file = document(
            json!([{"name": name, "mesh": 0, "extras": {"export": true, "probe": "Data"}}]),
        );
        file["meshes"] = json!([{"primitives": [{"attributes": {"POSITION": 0}}]}]);
        file["accessors"] =
            json!([{"bufferView": 0, "componentType": 5126, "count": 1, "type": "VEC3"}]);
        (file["bufferViews"], file["buffers"]) = (json!([{"byteLength": 12}]), json!([{}]));
        let bytes = glb(&file.to_string(), [0.0, peak, 0.0].map(f32::to_le_bytes).as_flattened());
        std::fs::write(FOLDER.path().join("next"), bytes).unwrap();
        std::fs::rename(FOLDER.path().join("next"), FOLDER.path().join("a.glb")).unwrap();
    }

    /// It is built just before `probe` reads the mesh.
    #[extras_component(key = "export", build, manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Export;

    impl Build for Export {
        fn build(_: Self, _: &mut Context<'_>) -> Result<Option<Self>, Problem> {
            let run = RUNS.fetch_add(1, Ordering::Relaxed) + 1;
            // On Windows, Blender could not replace the file if it were open.
            #[cfg(target_os = "linux")]
            {
                let open = std::fs::read_dir("/proc/self/fd").unwrap();
                let mut open = open.flat_map(|entry| entry?.path().read_link());
                assert_eq!(
                    open.any(|file| file.ends_with("a.glb") && file.starts_with(FOLDER.path())),
                    run > 1
                );
            }
            export(
                1.0 + run as f32,
                &format!("Hill, whose longer name moves the binary chunk {run}"),
            );
            Ok(None)
        }
    }

    export(1.0, "Hill");
    let level = Loader::new(registry!(Export, Probe), FOLDER.path()).load("a.glb").unwrap();
    // The second run had the second version, and kept it although a third came.
    let (node, probe) = level.query::<Probe>().next().unwrap();
    assert_eq!((node.name().unwrap().ends_with('1'), probe.bounds.unwrap().max.y), (true, 2.0));
    std::fs::remove_dir_all(FOLDER.path()).unwrap();
}

#[test]
fn an_asynchronous_load_of_nested_prefabs_builds_each_a_few_times_at_any_depth() {
    let builds_for_each = |depth: usize| {
        let (mut disk, loader) =
            (Disk::default(), Loader::with_source(components(), Memory::new()));
        for number in 0..depth {
            let inner = if number + 1 < depth { format!("{}.gltf", number + 1) } else { "".into() };
            let nodes = json!([{"extras": {"prefab": inner, "sum": {"numbers": [number]}}}]);
            disk.write(&format!("{number}.gltf"), document(nodes).to_string());
        }
        let level = block_on(loader.request("0.gltf").load_async(&mut disk)).unwrap();
        assert_eq!(quiet(&level).query::<Sum>().len(), depth);
        assert_eq!(disk.0.lock().unwrap().opened.len(), depth);
        disk.work().1 as f64 / depth as f64
    };
    assert!(builds_for_each(20) < 3.0 && builds_for_each(200) < 3.0);
}

fn transcript(level: &Level) -> String {
    let nodes = level.nodes().map(|node| (node.path(), Vec::from_iter(node.components())));
    format!("{:?} {:?}", Vec::from_iter(nodes), level.diagnostics())
}

fn drafts() -> impl Strategy<Value = Draft> {
    let reads = prop::sample::select(&["", "mesh", "world", "name"][..]);
    let flags = any::<[bool; 3]>();
    (flags, [1..3_u8, 1..3, 1..3, 1..3, 1..3], "a?", reads).prop_map(
        |(flags, [a, b, c, d, x], name, reads)| {
            let [has_hashes, meshes_are_swapped, sound_is_there] = flags;
            Draft {
                has_hashes,
                meshes_are_swapped,
                sound_is_there,
                peaks: [a, b],
                curves: [c, d],
                x,
                name,
                reads,
                texture: 0,
            }
        },
    )
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn every_reload_equals_a_fresh_load(drafts in prop::collection::vec(drafts(), 8)) {
        let (mut disk, mut reload) = start(&DRAFT, |loader| loader);
        let fetcher = Loader::with_source(components(), Memory::new());
        let mut fetched = block_on(fetcher.request("level.gltf").load_async(&mut disk)).unwrap();
        for draft in drafts {
            let changes = reload(&draft);
            fetched = block_on(fetcher.request(&fetched).load_async(&mut disk)).unwrap();
            let fresh = Loader::with_source(components(), disk.clone()).load("level.gltf").unwrap();
            for level in [changes.level(), &fetched] {
                prop_assert_eq!(transcript(level), transcript(&fresh));
            }
            prop_assert!(Changes::between(changes.level(), &fresh).is_empty());
            // Two sources number their versions differently, so meshes without a hash may differ.
            let summary = Changes::between(&fetched, &fresh).to_string();
            prop_assert!(summary == "no changes" || (!draft.has_hashes && summary.ends_with("may differ")));
        }
    }
}
