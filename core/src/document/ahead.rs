//! Reading the later half of a large file's nodes on a second thread.
//!
//! That thread starts at a guess: a place past the middle that looks like the gap between two
//! nodes. Its work is used only if this thread, reading in order, comes to a node at that very
//! byte. It stops before any mistake, and leaves that to this thread. So the result is the same
//! with it or without.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::nodes::Reader;
use super::original::Original;
use super::stream::{Stop, Stream};
use crate::limits::Limits;

/// A smaller file can be read before the system has moved a new thread to an idle core.
const WORTH_A_THREAD: usize = if cfg!(fuzzing) { 256 } else { 4 << 20 };
/// How far past the middle a gap between nodes is looked for.
const SEARCHED: usize = 1 << 15;

/// Reads the list of nodes that comes next.
pub(super) fn read_nodes(
    stream: &mut Stream<'_>,
    reader: &mut Reader,
    original: &Original,
    limits: &Limits,
) -> Result<(), Stop> {
    let (from, most_nodes) = (stream.window().start, limits.nodes);
    let left = original.len() - from;
    let may_split = limits.threads > 1 && left >= WORTH_A_THREAD && has_cores();
    let Some(guess) = may_split.then(|| gap_after(original, from + left / 2)).flatten() else {
        return stream.list(|stream| reader.node(stream, most_nodes));
    };

    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        let work = || read_from(original, guess, most_nodes, &is_over);
        let mut helper = thread::Builder::new().spawn_scoped(scope, work).ok();
        let result = stream.list(|stream| {
            stream.peek()?;
            let here = helper.take_if(|_| stream.window().start == guess);
            let Some((later, end)) = here.and_then(|helper| helper.join().ok()?) else {
                return reader.node(stream, most_nodes);
            };
            reader.append(later);
            stream.skip_to(end)?;
            reader.check_count(stream, most_nodes)
        });
        is_over.store(true, Ordering::Relaxed);
        result
    })
}

fn has_cores() -> bool {
    thread::available_parallelism().is_ok_and(|cores| cores.get() > 1)
}

/// The first `{` after `offset` that follows a `}` and a comma.
fn gap_after(original: &Original, offset: usize) -> Option<usize> {
    let bytes = original.bytes(offset..offset + SEARCHED)?;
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

/// The nodes from `start` on, and where the last good one ends. `None` if there is not one.
fn read_from(
    original: &Original,
    start: usize,
    most_nodes: usize,
    is_over: &AtomicBool,
) -> Option<(Reader, usize)> {
    let mut file = original.open_at(start).ok()?;
    let mut stream = Stream::new(&mut *file, start..original.len());
    let (mut reader, mut end) = (Reader::default(), None);
    while !is_over.load(Ordering::Relaxed) && reader.node(&mut stream, most_nodes).is_ok() {
        end = Some(stream.window().start);
        if !matches!(stream.take(b','), Ok(true)) {
            break;
        }
    }
    Some((reader, end?))
}
