//! Reading the later half of a large file's nodes on a second thread.
//!
//! That thread starts at a guess: a place past the middle that looks like the gap between two
//! nodes. Its work is used only if this thread, reading in order, comes to a node at that very
//! byte. It stops before any mistake, and leaves that to this thread. So the result is the same
//! with it or without.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::json_file::JsonFile;
use super::nodes::NodeParser;
use super::stream::{ParseError, Stream};
use crate::limits::Limits;

/// A smaller file can be read before the system has moved a new thread to an idle core.
const WORTH_A_THREAD: usize = if cfg!(fuzzing) { 256 } else { 4 << 20 };
/// How many bytes past the middle are searched for a gap between nodes.
const SEARCHED: usize = 1 << 15;

/// Reads the list of nodes that comes next.
pub(super) fn read_nodes(
    stream: &mut Stream<'_>,
    parser: &mut NodeParser,
    json_file: &JsonFile,
    limits: &Limits,
) -> Result<(), ParseError> {
    let (from, limit) = (stream.window().start, limits.nodes);
    let left = json_file.len() - from;
    let may_split = limits.threads > 1 && left >= WORTH_A_THREAD && has_cores();
    let guess = if may_split { gap_after(json_file, from + left / 2) } else { None };
    let Some(guess) = guess else {
        return stream.list(|stream| parser.node(stream, limit));
    };

    let is_done = AtomicBool::new(false);
    thread::scope(|scope| {
        let work = || read_from(json_file, guess, limit, &is_done);
        let mut helper = thread::Builder::new().spawn_scoped(scope, work).ok();
        let result = stream.list(|stream| {
            stream.peek()?;
            let here = helper.take_if(|_| stream.window().start == guess);
            let Some((later, end)) = here.and_then(|helper| helper.join().ok()?) else {
                return parser.node(stream, limit);
            };
            parser.append(later);
            stream.skip_to(end)?;
            parser.check_count(stream, limit)
        });
        is_done.store(true, Ordering::Relaxed);
        result
    })
}

fn has_cores() -> bool {
    thread::available_parallelism().is_ok_and(|cores| cores.get() > 1)
}

/// The first `{` after `offset` that follows a `}` and a comma.
fn gap_after(json_file: &JsonFile, offset: usize) -> Option<usize> {
    let bytes = json_file.bytes(offset..offset + SEARCHED)?;
    let follows_an_object = |before: &[u8]| {
        before
            .trim_ascii_end()
            .strip_suffix(b",")
            .is_some_and(|rest| rest.trim_ascii_end().ends_with(b"}"))
    };
    (0..bytes.len())
        .find(|&at| bytes[at] == b'{' && follows_an_object(&bytes[..at]))
        .map(|at| offset + at)
}

/// Reads the nodes from `start` on. Returns them, and where the last good one ends, if any is good.
fn read_from(
    json_file: &JsonFile,
    start: usize,
    limit: usize,
    is_done: &AtomicBool,
) -> Option<(NodeParser, usize)> {
    let mut file = json_file.open_at(start).ok()?;
    let mut stream = Stream::new(&mut *file, start..json_file.len());
    let (mut parser, mut end) = (NodeParser::default(), None);
    while !is_done.load(Ordering::Relaxed) && parser.node(&mut stream, limit).is_ok() {
        end = Some(stream.window().start);
        if !matches!(stream.take(b','), Ok(true)) {
            break;
        }
    }
    Some((parser, end?))
}
