//! Buffer views that `EXT_meshopt_compression` or `KHR_meshopt_compression` has packed.

use meshoptimizer_rs::{Limits, Workspace, codec};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::buffer::Buffers;
use super::json::Uint;
use super::mesh::invalid;
use crate::diagnostic::Problem;
use crate::limits::Budget;

/// A vertex and a triangle each take this many bytes once read, so as many count as one of them.
const BYTES_IN_AN_ELEMENT: u64 = 12;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MeshoptView {
    buffer: Uint,
    #[serde(default)]
    byte_offset: Uint,
    byte_length: Uint,
    byte_stride: Uint,
    count: Uint,
    mode: Mode,
    #[serde(default)]
    filter: MeshoptFilter,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

/// The other filters are for normals, rotations and colours, which the loader never reads.
#[derive(Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum MeshoptFilter {
    #[default]
    None,
    Exponential,
}

/// Decodes the whole view that has this `extension`. Its size is taken from `budget` first.
pub(super) fn decode(
    extension: &RawValue,
    buffers: &mut Buffers,
    budget: &mut Budget,
) -> Result<Vec<u8>, Problem> {
    let MeshoptView {
        buffer,
        byte_offset: Uint(start),
        byte_length,
        byte_stride,
        count,
        mode,
        filter,
    } = serde_json::from_str(extension.get()).map_err(damaged)?;
    budget.spend(count.0.saturating_mul(byte_stride.0) / BYTES_IN_AN_ELEMENT)?;
    let packed = buffers.read(buffer.index(), start..start.saturating_add(byte_length.0))?;

    let (count, stride) = (count.index(), byte_stride.index());
    // The budget is the only limit.
    let workspace = &mut Workspace::new(Limits { max_bytes: usize::MAX, max_work: u64::MAX });
    let decoder = match mode {
        Mode::Attributes => codec::decode_vertex_buffer,
        Mode::Triangles => codec::decode_index_buffer,
        Mode::Indices => codec::decode_index_sequence,
    };
    let mut bytes = decoder(count, stride, &packed, workspace).map_err(damaged)?;
    if let MeshoptFilter::Exponential = filter {
        codec::decode_filter_exp(&mut bytes, count, stride, workspace).map_err(damaged)?;
    }
    Ok(bytes)
}

fn damaged(why: impl std::fmt::Display) -> Problem {
    invalid(format!("its meshopt data cannot be decoded: {why}"))
}
