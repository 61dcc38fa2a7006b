//! Reading one accessor through the gltf crate.
//!
//! The crate trusts its input, and panics on much that is wrong. So each accessor is checked here,
//! and handed over as a document of its own that holds just the bytes it needs.

use glam::{Mat4, Vec3, Vec4};
use gltf::accessor::{Item, Iter};
use serde_json::{Value, json};

use super::buffer::Buffers;
use super::document::Document;
use super::json::{Accessor, Uint, View};
use super::mesh::{Bounds, invalid};
use crate::diagnostic::{Problem, clip};
use crate::limits::Budget;

// These are glTF's numbers for the types of an accessor's components.
const I8: u64 = 5120;
const U8: u64 = 5121;
const I16: u64 = 5122;
const U16: u64 = 5123;
const U32: u64 = 5125;
pub(super) const F32: u64 = 5126;

impl Document {
    pub(super) fn accessor(&self, index: Uint) -> Result<&Accessor, Problem> {
        self.accessors.get(index.index()).ok_or_else(|| {
            let count = self.accessors.len();
            invalid(format!("it uses accessor {}, but the file has {count}", index.0))
        })
    }

    pub(super) fn view(&self, index: Uint) -> Result<&View, Problem> {
        let missing = || invalid(format!("there is no buffer view {}", index.0));
        self.views.get(index.index()).ok_or_else(missing)
    }

    /// Whether the data is compressed, so that it cannot be read through a view. Draco leaves an
    /// accessor without one, and meshopt marks the view.
    pub(super) fn is_compressed(&self, accessor: &Accessor) -> bool {
        match accessor.buffer_view {
            None => accessor.sparse.is_none() && accessor.count.0 > 0,
            Some(_) if cfg!(feature = "meshopt") => false,
            Some(view) => self.view(view).is_ok_and(|view| view.meshopt().is_some()),
        }
    }
}

impl Accessor {
    /// The box from `min` to `max`, if both are there and make one.
    pub(super) fn bounds(&self) -> Option<Bounds> {
        let corner = |values: &Option<Vec<Option<f32>>>| match values.as_deref()? {
            &[x, y, z] => Some([x?, y?, z?]),
            _ => None,
        };
        let (min, max) = (self.dequantize(corner(&self.min)?), self.dequantize(corner(&self.max)?));
        (min.is_finite() && max.is_finite() && min.cmple(max).all()).then_some(Bounds { min, max })
    }

    pub(super) fn cannot_hold(&self, what: &str) -> Problem {
        invalid(format!("{what} cannot be {} of type {}", clip(&self.shape), self.component_type.0))
    }

    /// Undoes the quantisation of a position.
    fn dequantize(&self, stored: [impl Into<f32>; 3]) -> Vec3 {
        let stored = Vec3::from(stored.map(Into::into));
        let largest = match (self.normalized, self.component_type.0) {
            (true, I8) => f32::from(i8::MAX),
            (true, U8) => f32::from(u8::MAX),
            (true, I16) => f32::from(i16::MAX),
            (true, U16) => f32::from(u16::MAX),
            _ => return stored,
        };
        (stored / largest).max(Vec3::NEG_ONE)
    }
}

pub(super) struct AccessorReader<'a, 'b> {
    pub(super) document: &'a Document,
    pub(super) buffers: &'b mut Buffers,
    pub(super) budget: &'b mut Budget,
    /// The values of the accessors that Draco had packed, in the primitive that is being read.
    pub(super) decoded: Vec<(&'a Accessor, Vec<f32>)>,
}

impl AccessorReader<'_, '_> {
    pub(super) fn positions(&mut self, accessor: &Accessor) -> Result<Vec<Vec3>, Problem> {
        if let Some(values) = self.decoded::<3>(accessor) {
            return Ok(values.iter().map(|&v| accessor.dequantize(v)).collect());
        }
        match (accessor.shape.as_str(), accessor.component_type.0) {
            ("VEC3", F32) => self.read(accessor, |v: [f32; 3]| accessor.dequantize(v)),
            ("VEC3", I8) => self.read(accessor, |v: [i8; 3]| accessor.dequantize(v)),
            ("VEC3", U8) => self.read(accessor, |v: [u8; 3]| accessor.dequantize(v)),
            ("VEC3", I16) => self.read(accessor, |v: [i16; 3]| accessor.dequantize(v)),
            ("VEC3", U16) => self.read(accessor, |v: [u16; 3]| accessor.dequantize(v)),
            _ => Err(accessor.cannot_hold("positions")),
        }
    }

    pub(super) fn indices(&mut self, accessor: &Accessor) -> Result<Vec<u32>, Problem> {
        match (accessor.shape.as_str(), accessor.component_type.0) {
            ("SCALAR", U8) => self.read::<u8, _>(accessor, u32::from),
            ("SCALAR", U16) => self.read::<u16, _>(accessor, u32::from),
            ("SCALAR", U32) => self.read::<u32, _>(accessor, u32::from),
            _ => Err(accessor.cannot_hold("indices")),
        }
    }

    /// Reads the joints of each vertex, or their weights. Only the ratios of weights count, so
    /// they need not be dequantised.
    pub(super) fn fours(&mut self, accessor: &Accessor) -> Result<Vec<Vec4>, Problem> {
        if let Some(values) = self.decoded::<4>(accessor) {
            return Ok(values.iter().map(|&v| v.into()).collect());
        }
        match (accessor.shape.as_str(), accessor.component_type.0) {
            ("VEC4", F32) => self.read(accessor, |v: [f32; 4]| v.into()),
            ("VEC4", U8) => self.read(accessor, |v: [u8; 4]| v.map(f32::from).into()),
            ("VEC4", U16) => self.read(accessor, |v: [u16; 4]| v.map(f32::from).into()),
            _ => Err(accessor.cannot_hold("joints or weights")),
        }
    }

    /// Reads vectors of three or four numbers, such as rotations.
    pub(super) fn vectors(&mut self, accessor: &Accessor) -> Result<Vec<Vec4>, Problem> {
        let scaled = |[x, y, z, w]: [f32; 4]| {
            accessor.dequantize([x, y, z]).extend(accessor.dequantize([w; 3]).x)
        };
        match (accessor.shape.as_str(), accessor.component_type.0) {
            ("VEC3", _) => Ok(self.positions(accessor)?.iter().map(|v| v.extend(0.0)).collect()),
            ("VEC4", F32) => self.read(accessor, scaled),
            ("VEC4", I8) => self.read(accessor, |v: [i8; 4]| scaled(v.map(f32::from))),
            ("VEC4", I16) => self.read(accessor, |v: [i16; 4]| scaled(v.map(f32::from))),
            _ => Err(accessor.cannot_hold("vectors")),
        }
    }

    pub(super) fn matrices(&mut self, accessor: &Accessor) -> Result<Vec<Mat4>, Problem> {
        match (accessor.shape.as_str(), accessor.component_type.0) {
            ("MAT4", F32) => self.read(accessor, |m: [[f32; 4]; 4]| Mat4::from_cols_array_2d(&m)),
            _ => Err(accessor.cannot_hold("matrices")),
        }
    }

    fn decoded<const N: usize>(&self, accessor: &Accessor) -> Option<&[[f32; N]]> {
        let (_, values) = self.decoded.iter().find(|(it, _)| std::ptr::eq(*it, accessor))?;
        (accessor.shape == format!("VEC{N}")).then(|| values.as_chunks().0)
    }

    fn read<T: Item, U>(
        &mut self,
        accessor: &Accessor,
        convert: impl Fn(T) -> U,
    ) -> Result<Vec<U>, Problem> {
        if accessor.count.0 == 0 {
            return Ok(Vec::new());
        }
        let (root, data) = self.isolate(accessor, size_of::<T>() as u64)?;
        let root = serde_json::from_value(root).map_err(|error| invalid(error.to_string()))?;
        let isolated = gltf::Document::from_json_without_validation(root);
        let items = isolated.accessors().next().and_then(|accessor| {
            Iter::<T>::new(accessor, |buffer| data.get(buffer.index()).map(Vec::as_slice))
        });
        let items = items.ok_or_else(|| invalid("an accessor cannot be read".into()))?;
        Ok(items.map(convert).collect())
    }

    /// A glTF document with this accessor alone, and the bytes of its buffers.
    fn isolate(
        &mut self,
        accessor: &Accessor,
        size: u64,
    ) -> Result<(Value, Vec<Vec<u8>>), Problem> {
        let (mut views, mut data) = (Vec::new(), Vec::new());
        let mut add_view = |view, offset, count, size| {
            let (bytes, stride) = self.elements(view, offset, count, size)?;
            views.push(
                json!({"buffer": data.len(), "byteLength": bytes.len(), "byteStride": stride}),
            );
            data.push(bytes);
            Ok::<_, Problem>(data.len() - 1)
        };

        let (count, kind) = (accessor.count.0, accessor.component_type.0);
        let mut isolated = json!({"count": count, "componentType": kind, "type": accessor.shape});
        if let Some(view) = accessor.buffer_view {
            isolated["bufferView"] = add_view(view, accessor.byte_offset, count, size)?.into();
        }
        if let Some(sparse) = accessor.sparse.as_deref().filter(|sparse| sparse.count.0 > 0) {
            let (indices, values, count) = (&sparse.indices, &sparse.values, sparse.count.0);
            let index_size = match indices.component_type.0 {
                U8 => 1,
                U16 => 2,
                U32 => 4,
                other => return Err(invalid(format!("sparse indices cannot be of type {other}"))),
            };
            let index_view = add_view(indices.buffer_view, indices.byte_offset, count, index_size)?;
            let value_view = add_view(values.buffer_view, values.byte_offset, count, size)?;
            isolated["sparse"] = json!({
                "count": count,
                "indices": {"bufferView": index_view, "componentType": indices.component_type.0},
                "values": {"bufferView": value_view},
            });
            let width = index_size as usize;
            let stride = views[index_view]["byteStride"].as_u64().map_or(width, |it| it as usize);
            check_sparse_indices(data[index_view].chunks(stride).map(|it| &it[..width]), accessor)?;
        }
        let buffers: Vec<_> = data.iter().map(|bytes| json!({"byteLength": bytes.len()})).collect();
        let root = json!({
            "asset": {"version": "2.0"},
            "accessors": [isolated],
            "bufferViews": views,
            "buffers": buffers,
        });
        Ok((root, data))
    }

    /// The bytes of `count` elements of `size` bytes each, and the stride between them.
    fn elements(
        &mut self,
        Uint(index): Uint,
        Uint(offset): Uint,
        count: u64,
        size: u64,
    ) -> Result<(Vec<u8>, u64), Problem> {
        const LONGEST_STRIDE: u64 = 252;
        let view = self.document.view(Uint(index))?;
        let stride = view.byte_stride.map(|stride| stride.0).filter(|&s| s > 0).unwrap_or(size);
        if !(size..=LONGEST_STRIDE).contains(&stride) {
            return Err(invalid(format!("buffer view {index} has a stride of {stride} bytes")));
        }
        let length = stride.saturating_mul(count - 1).saturating_add(size);
        let too_short = || invalid(format!("{count} elements do not fit in buffer view {index}"));
        if offset.saturating_add(length) > view.byte_length.0 {
            return Err(too_short());
        }
        #[cfg(feature = "meshopt")]
        if let Some(extension) = view.meshopt() {
            let decode = |from: &mut _| super::meshopt::decode(extension, from, self.budget);
            let range = Uint(offset).index()..Uint(offset.saturating_add(length)).index();
            let bytes = self.buffers.decoded_view(index, decode)?.get(range);
            return Ok((bytes.ok_or_else(too_short)?.to_vec(), stride));
        }
        let start = view.byte_offset.0.saturating_add(offset);
        Ok((self.buffers.read(view.buffer.index(), start..start.saturating_add(length))?, stride))
    }
}

/// The gltf crate passes over an index that is out of order or out of range, and so would lose vertices.
fn check_sparse_indices<'b>(
    indices: impl Iterator<Item = &'b [u8]>,
    accessor: &Accessor,
) -> Result<(), Problem> {
    let read = |bytes: &[u8]| bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
    let is_sound = indices.map(read).chain([accessor.count.0]).is_sorted_by(|a, b| a < b);
    if is_sound { Ok(()) } else { Err(invalid("sparse indices must rise, and be in range".into())) }
}
