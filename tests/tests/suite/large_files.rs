//! A file is read in pieces. Where a piece ends must change nothing.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread::{self, ThreadId};

use gltf_components::file::ReadSeek;
use gltf_components::{Level, Limits, Loader, Memory, Source, extras_component};
use serde::{Deserialize, Serialize};

use crate::support::{Requests, only, quiet, registry};

#[extras_component(key = "label", manual)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Label(String);

/// One file, which notes the thread and the length of each read.
#[derive(Clone)]
struct Spy {
    file: Cursor<Arc<[u8]>>,
    reads: Arc<Mutex<Vec<(ThreadId, usize)>>>,
}

impl Source for Spy {
    fn open(&self, _: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        Ok(Box::new(self.clone()))
    }
}

impl Read for Spy {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        self.reads.lock().unwrap().push((thread::current().id(), length));
        Ok(length)
    }
}

impl Seek for Spy {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

/// The length of each read that a load makes on the caller's thread.
fn own_reads(text: &str, threads: usize) -> Vec<usize> {
    let spy = Spy { file: Cursor::new(text.as_bytes().into()), reads: Arc::default() };
    let mut limits = Limits::default();
    limits.threads = threads;
    Loader::with_source(registry!(Label), spy.clone()).limits(limits).load("a.gltf").unwrap();
    let reads = spy.reads.lock().unwrap();
    reads.iter().filter(|(by, _)| *by == thread::current().id()).map(|read| read.1).collect()
}

/// The size of a piece, as the loader is seen to read it.
static PIECE: LazyLock<usize> = LazyLock::new(|| {
    let text = format!(r#"{{"asset": {{"version": "2.0"}}{}}}"#, " ".repeat(2 << 20));
    let longest = own_reads(&text, 1).into_iter().max().unwrap();
    assert!(longest < text.len() / 2, "the file was not read in pieces");
    longest
});

fn load(text: impl AsRef<[u8]>) -> Level {
    Loader::with_source(registry!(Label), Memory::new().with("a.gltf", text)).load_lenient("a.gltf")
}

#[test]
fn a_piece_may_end_at_any_byte() {
    let scenes = format!("[{}{{\"nodes\": [1]}}]", "{},".repeat(10));
    let rest = format!(
        r#""scene": 10, "scenes": {scenes}, "other": [-1.5e3, true, null], "asset": {{"version": "2.0"}},
        "nodes": [{{"name": "東京 \ud83c\udfc1", "extras": {{"label": "é\n"}}}}, {{"children": [0], "translation": [-12.5, 0, 1e1]}}]}}"#
    );
    for cut in 0..=rest.len() {
        let level = load(format!("{{\"pad\": \"{}\",{rest}", "x".repeat(*PIECE - 11 - cut)));
        let (node, label) = quiet(&level).query::<Label>().next().unwrap();
        assert_eq!((node.name(), &*label.0), (Some("東京 🏁"), "é\n"), "{cut}");
        assert_eq!(node.world_transform().translation.to_array(), [-12.5, 0.0, 10.0]);
    }
}

#[test]
fn half_an_index_at_the_end_of_a_piece_is_forgotten() {
    // Without scenes, the roots are the nodes that are nobody's child. Node 1 is one of them.
    let rest = format!(r#""nodes": [{{"children": [12]}}{}]}}"#, ", {}".repeat(12));
    for cut in 0..30 {
        let start = r#"{"asset": {"version": "2.0"}, "pad": ""#;
        let level = load(format!("{start}{}\",{rest}", "x".repeat(*PIECE - start.len() - 2 - cut)));
        assert_eq!((quiet(&level).nodes().len(), level.roots().count()), (13, 12), "{cut}");
    }
}

/// Node `n` stands on line `n + 2`.
fn many_nodes(last: &str) -> String {
    let nodes = "{\"name\": \"Filler\", \"extras\": {\"label\": \"fine\"}},\r\n".repeat(9_000);
    format!("{{\"asset\": {{\"version\": \"2.0\"}}, \"nodes\": [\r\n{nodes}{last}\r\n]}}")
}

#[test]
fn a_value_may_be_longer_than_many_pieces() {
    let long = "ü".repeat(5 * *PIECE);
    let level = load(many_nodes(&format!(r#"{{"extras": {{"other": 1, "label": "{long}"}}}}"#)));
    assert_eq!(quiet(&level).query::<Label>().len(), 9_001);
    assert_eq!(level.query::<Label>().last().unwrap().1.0, long);
}

#[test]
fn a_mistake_far_into_a_file_has_its_line_and_column() {
    for (last, code, column, highlight) in [
        (r#"{"name": "Last", "extras": {"label": 77}}"#, "wrong-type", 38, "77"),
        (r#"{"name": "Last", "extras": {"label": NaN}}"#, "not-finite", 38, "NaN"),
        (r#"{"name": "Last" "mesh": 0}"#, "invalid-json", 17, "\""),
    ] {
        let level = load(many_nodes(last));
        let (error, excerpt) = (only(&level), only(&level).excerpt.clone().unwrap());
        assert_eq!((error.code, error.node.as_deref()), (code, Some("Last")));
        assert_eq!((excerpt.line, excerpt.column, &*excerpt.text), (9_002, column, last));
        assert_eq!(&excerpt.text[excerpt.highlight], highlight);
    }
}

#[test]
fn of_two_faults_the_first_is_reported_however_far_apart_they_are() {
    let (bad_json, bad_byte) =
        (&br#"{"name": "Json" 1}"#[..], &b"{\"name\": \"Byte\", \"x\": \"\xFC\"}"[..]);
    for gap in [0, 2 * *PIECE] {
        let between = format!(",{}", " ".repeat(gap));
        for (first, second, code, node) in [
            (bad_json, bad_byte, "invalid-json", "Json"),
            (bad_byte, bad_json, "wrong-encoding", "Byte"),
        ] {
            let start = br#"{"asset": {"version": "2.0"}, "nodes": ["#;
            let level = load([start, first, between.as_bytes(), second, b"]}"].concat());
            assert_eq!((only(&level).code, only(&level).node.as_deref()), (code, Some(node)));
        }
    }
}

#[test]
fn a_node_of_the_wrong_type_is_itself_highlighted() {
    let level = load(r#"{"asset": {"version": "2.0"}, "nodes": [{},   [1]]}"#);
    let excerpt = only(&level).excerpt.clone().unwrap();
    assert_eq!((excerpt.column, &excerpt.text[excerpt.highlight]), (47, "["));
}

#[test]
fn a_file_cut_anywhere_is_called_truncated() {
    let whole = r#"{"asset": {"version": "2.0"}, "scene": null, "nodes": [{"name": "é", "scale": [-1.5, 1, 1]}, {}]}"#;
    for length in 1..whole.len() {
        assert_eq!(only(&load(&whole.as_bytes()[..length])).code, "truncated-file", "{length}");
    }
}

#[test]
fn the_outermost_punctuation_is_checked() {
    for wrong in [
        r#"{"asset": {"version": "2.0"},}"#,
        r#"{"asset" {"version": "2.0"}}"#,
        r#"{"asset": {"version": "2.0"} "nodes": []}"#,
        r#"{"asset": {"version": "2.0"}, "nodes": [{},]}"#,
        r#"{"asset": {"version": "2.0"}, "nodes": [{} {}]}"#,
        r#"{"asset": {"version": "2.0"}} {}"#,
    ] {
        assert_eq!(only(&load(wrong)).code, "invalid-json", "{wrong}");
    }
}

/// Everything that a load gives, as text.
fn transcript(text: &str, threads: usize, most_nodes: usize) -> Vec<String> {
    let mut limits = Limits::default();
    (limits.threads, limits.nodes) = (threads, most_nodes);
    let loader = Loader::with_source(registry!(Label), Memory::new().with("a.gltf", text));
    let level = loader.limits(limits).load_lenient("a.gltf");
    let nodes = level.nodes().map(|node| {
        let properties: Vec<_> = node.properties().map(|raw| (raw.key, raw.json)).collect();
        let place = (node.path(), node.world_transform().translation);
        format!("{place:?} {properties:?} {:?}", node.get::<Label>())
    });
    nodes.chain(level.diagnostics().iter().map(|found| format!("{found:?}"))).collect()
}

#[test]
fn a_second_thread_changes_nothing() {
    const COUNT: usize = 2_000;
    // The padding makes the file large enough to split. Two fillers look like a gap between nodes.
    let padding = "x".repeat(2_100);
    for filler in ["0".to_owned(), "{},{}".to_owned(), "\"},{\"".to_owned()] {
        let node = |n: usize| {
            let place = match n % 2 {
                0 => format!(r#""children": [{}], "translation": [{n}, 0, 0]"#, n + 1),
                _ => format!(r#""matrix": [1,0,0,0, 0,1,0,0, 0,0,1,0, 0,{n},0,1]"#),
            };
            let extras = format!(r#"{{"label": "L{n}", "key{}": {n}}}"#, n / 300);
            format!(
                r#"{{"name": "N{n}", {place}, "filler": ["{padding}", {filler}], "extras": {extras}}}"#
            )
        };
        let nodes = (0..COUNT).map(node).collect::<Vec<_>>().join(",\n");
        let good = format!(r#"{{"nodes": [{nodes}], "asset": {{"version": "2.0"}}}}"#);
        assert!(good.len() > 4 << 20);
        let last = &transcript(&good, 2, COUNT)[COUNT - 1];
        assert!(last.starts_with("(\"/N1998/N1999\""), "{filler}: {last}");

        // The caller skips what a second thread has read, unless that one started at a false gap.
        let share = |threads| own_reads(&good, threads).iter().sum::<usize>() * 100 / good.len();
        assert!(share(1) >= 100);
        if filler == "0" && thread::available_parallelism().unwrap().get() > 1 {
            assert!(share(2) < 60, "no second thread read the later half");
        }

        let late = |mistake| good.replace("\"L1900\"", mistake);
        let cut = good[..good.len() * 3 / 4].to_owned();
        for text in [&good, &late("7"), &late("NaN"), &cut] {
            assert_eq!(transcript(text, 2, COUNT), transcript(text, 1, COUNT));
        }
        assert_eq!(transcript(&good, 2, COUNT - 1), transcript(&good, 1, COUNT - 1));
    }
}

/// A node with no white space is read by a shorter way than any other.
#[test]
fn white_space_in_a_node_changes_nothing() {
    let numbers = "0 -0 7 -12.5 0.10000000149011612 0.00012345678901234567891 9007199791611905 1.5.2 1e2 1E-2 2.5e+1 1e39 1e999 123456789012345678901234 \
                   01 -01 +1 .5 -.5 1. 1.e2 1e - inf NaN null 1,2 1] [1] \"1\" 0x1 1_0";
    let transforms = numbers.split_whitespace().flat_map(|number| {
        [
            format!(r#""translation":[{number},1,2]"#),
            format!(r#""scale":[1,2,{number}]"#),
            format!(r#""extras":{{"label":{number}}}"#),
            format!(r#""extras":{{"label":[1,{number}],"other":[{number},2]}}"#),
        ]
    });
    let others = [
        r#""name":null"#,
        r#""name":"\u00e9","name":"B""#,
        r#""mesh":1.5"#,
        r#""extras":7"#,
        r#""extras":{}"#,
        r#""extras":null"#,
        r#""extras":{"label":"é",}"#,
        r#""extras":{"l\u0061bel":"a\"b\\","label":[]}"#,
        r#""extras":{"label": "x" ,"other":truer}"#,
        r#""extras":{"label": true,"other":{"a":[1,]}}"#,
        "\"extras\":{\"label\":\"a\tb\"}",
        r#""extras":{"label":5}"#,
        r#""extras":{"label":"x"},"matrix":null"#,
        r#""children":[1],"rotation":[0,0.6,0,0.8],"other":1"#,
        r#""rotation":[0,0,1]"#,
        r#""name":"A","#,
    ];
    for members in transforms.chain(others.map(str::to_owned)) {
        let [compact, spaced] =
            [format!(" {{{members}}}"), format!("{{ {members}}}")].map(|node| {
                let level =
                    load(format!(r#"{{"asset":{{"version":"2.0"}},"nodes":[{node},{{}}]}}"#));
                let nodes = level.nodes().map(|it| {
                    (
                        it.path(),
                        it.local_transform(),
                        it.get::<Label>(),
                        Vec::from_iter(it.properties()),
                    )
                });
                let found = level.diagnostics().iter();
                let found = found.map(|it| {
                    (it.code, &it.message, &it.node, it.excerpt.as_ref().map(|it| it.column))
                });
                format!("{:?} {:?}", Vec::from_iter(nodes), Vec::from_iter(found))
            });
        assert_eq!(compact, spaced, "{members}");
    }
}
