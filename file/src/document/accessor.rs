//! Reading the numbers of one accessor, and only the bytes that hold them.
//!
//! A collider needs a few meshes of a file that may never be drawn. So this does not go through the
//! gltf crate, which would parse the file again, and which panics on much that is wrong.

use std::array::from_fn;
use std::ops::Range;

use glam::{Mat4, Vec3, Vec4};

use super::buffer::Buffers;
use super::json::{Accessor, BufferView, Sparse, Uint};
use super::mesh::{Bounds, invalid};
use super::parsed::Document;
use crate::diagnostic::{Problem, clip};
use crate::limits::Budget;

// These are glTF's numbers for the types of an accessor's components.
const I8: u64 = 5120;
const U8: u64 = 5121;
const I16: u64 = 5122;
const U16: u64 = 5123;
const U32: u64 = 5125;
pub(crate) const F32: u64 = 5126;

impl Document {
    pub(crate) fn accessor(&self, index: Uint) -> Result<&Accessor, Problem> {
        self.accessors.get(index.index()).ok_or_else(|| {
            let count = self.accessors.len();
            invalid(format!("it uses accessor {}, but the file has {count}", index.0))
        })
    }

    pub(crate) fn view(&self, index: Uint) -> Result<&BufferView, Problem> {
        let missing = || invalid(format!("there is no buffer view {}", index.0));
        self.views.get(index.index()).ok_or_else(missing)
    }

    /// Where `count` elements of `size` bytes each lie in a view, and the stride between them.
    /// There must be at least one.
    pub(crate) fn locate_elements(
        &self,
        index: Uint,
        Uint(offset): Uint,
        count: u64,
        size: u64,
    ) -> Result<(Range<u64>, u64), Problem> {
        const LONGEST_STRIDE: u64 = 252;
        let view = self.view(index)?;
        let stride = view.byte_stride.map(|stride| stride.0).filter(|&s| s > 0).unwrap_or(size);
        if !(size..=LONGEST_STRIDE).contains(&stride) {
            return Err(invalid(format!("buffer view {} has a stride of {stride} bytes", index.0)));
        }
        let end = stride.saturating_mul(count - 1).saturating_add(size).saturating_add(offset);
        if end > view.byte_length.0 {
            return Err(too_short(index, count));
        }
        Ok((offset..end, stride))
    }

    /// Whether the data is compressed, so that it cannot be read through a view. Draco leaves an
    /// accessor without one, and meshopt marks the view.
    pub(crate) fn is_compressed(&self, accessor: &Accessor) -> bool {
        match accessor.buffer_view {
            None => accessor.sparse.is_none() && accessor.count.0 > 0,
            Some(_) if cfg!(feature = "meshopt") => false,
            Some(view) => self.view(view).is_ok_and(|view| view.meshopt().is_some()),
        }
    }
}

impl Accessor {
    /// The box from `min` to `max`, if both are there and make one.
    pub(crate) fn bounds(&self) -> Option<Bounds> {
        let corner = |values: &Option<Vec<Option<f32>>>| match values.as_deref()? {
            &[x, y, z] => Some([x?, y?, z?]),
            _ => None,
        };
        let (min, max) = (self.dequantize(corner(&self.min)?), self.dequantize(corner(&self.max)?));
        (min.is_finite() && max.is_finite() && min.cmple(max).all()).then_some(Bounds { min, max })
    }

    pub(crate) fn cannot_hold(&self, what: &str) -> Problem {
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

pub(crate) struct AccessorReader<'a, 'b> {
    pub(crate) document: &'a Document,
    pub(crate) buffers: &'b mut Buffers,
    pub(crate) budget: &'b mut Budget,
    /// The values of the accessors that Draco had packed, in the primitive that is being read.
    pub(crate) decoded: Vec<(&'a Accessor, Vec<f32>)>,
}

impl<'a, 'b> AccessorReader<'a, 'b> {
    pub(crate) fn new(
        document: &'a Document,
        buffers: &'b mut Buffers,
        budget: &'b mut Budget,
    ) -> Self {
        Self { document, buffers, budget, decoded: Vec::new() }
    }

    /// Reads the times or the values of an animation, `N` numbers to an element, into one list.
    pub(crate) fn keys<const N: usize>(&mut self, index: Uint) -> Result<Vec<f32>, Problem> {
        let accessor = self.document.accessor(index)?;
        if self.document.is_compressed(accessor) {
            return Err(invalid("its data is compressed".into()));
        }
        self.budget.spend(accessor.count.0)?;
        let shape = if N == 1 { "SCALAR".to_owned() } else { format!("VEC{N}") };
        let stored = self.numbers::<N>(accessor, &shape, "keys")?.into_flattened();
        Ok(stored.into_iter().map(|number| accessor.dequantize([number; 3]).x).collect())
    }

    pub(crate) fn positions(&mut self, accessor: &Accessor) -> Result<Vec<Vec3>, Problem> {
        let stored = self.numbers(accessor, "VEC3", "positions")?;
        Ok(stored.into_iter().map(|vector| accessor.dequantize(vector)).collect())
    }

    pub(crate) fn indices(&mut self, accessor: &Accessor) -> Result<Vec<u32>, Problem> {
        match index_size(accessor.component_type).filter(|_| accessor.shape == "SCALAR") {
            Some(size) => self.read(accessor, size, read_index),
            None => Err(accessor.cannot_hold("indices")),
        }
    }

    /// Reads the joints of each vertex, or their weights. Only the ratios of weights count, so
    /// they need not be dequantised.
    pub(crate) fn fours(&mut self, accessor: &Accessor) -> Result<Vec<Vec4>, Problem> {
        let stored = self.numbers(accessor, "VEC4", "joints or weights")?;
        Ok(stored.into_iter().map(Vec4::from).collect())
    }

    /// Reads vectors of three or four numbers, such as rotations.
    pub(crate) fn vectors(&mut self, accessor: &Accessor) -> Result<Vec<Vec4>, Problem> {
        if accessor.shape == "VEC3" {
            return Ok(self.positions(accessor)?.iter().map(|vector| vector.extend(0.0)).collect());
        }
        let scaled = |[x, y, z, w]: [f32; 4]| {
            accessor.dequantize([x, y, z]).extend(accessor.dequantize([w; 3]).x)
        };
        Ok(self.numbers(accessor, "VEC4", "vectors")?.into_iter().map(scaled).collect())
    }

    pub(crate) fn matrices(&mut self, accessor: &Accessor) -> Result<Vec<Mat4>, Problem> {
        if accessor.component_type.0 != F32 {
            return Err(accessor.cannot_hold("matrices"));
        }
        Ok(self.numbers(accessor, "MAT4", "matrices")?.iter().map(Mat4::from_cols_array).collect())
    }

    /// The elements as they are stored, if they have this `shape`. Messages call them `what`.
    fn numbers<const N: usize>(
        &mut self,
        accessor: &Accessor,
        shape: &str,
        what: &str,
    ) -> Result<Vec<[f32; N]>, Problem> {
        if accessor.shape != shape {
            return Err(accessor.cannot_hold(what));
        }
        if let Some((_, values)) = self.decoded.iter().find(|(it, _)| std::ptr::eq(*it, accessor)) {
            return Ok(values.as_chunks().0.to_vec());
        }
        match accessor.component_type.0 {
            F32 => self.read_each(accessor, f32::from_le_bytes),
            I8 => self.read_each(accessor, i8::from_le_bytes),
            U8 => self.read_each(accessor, u8::from_le_bytes),
            I16 => self.read_each(accessor, i16::from_le_bytes),
            U16 => self.read_each(accessor, u16::from_le_bytes),
            _ => Err(accessor.cannot_hold(what)),
        }
    }

    /// Reads elements of `N` numbers, each of `SIZE` bytes.
    fn read_each<const N: usize, const SIZE: usize, T: Into<f32>>(
        &mut self,
        accessor: &Accessor,
        number: impl Fn([u8; SIZE]) -> T,
    ) -> Result<Vec<[f32; N]>, Problem> {
        self.read(accessor, N * SIZE, |bytes| from_fn(|at| number(bytes.as_chunks().0[at]).into()))
    }

    /// Reads elements of `size` bytes each.
    fn read<T: Clone>(
        &mut self,
        accessor: &Accessor,
        size: usize,
        element: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<T>, Problem> {
        let Accessor { count, byte_offset, .. } = *accessor;
        let mut all = match (accessor.buffer_view, &accessor.sparse) {
            (Some(view), _) => self.elements(view, byte_offset, count, size, &element)?,
            (None, None) if count.0 > 0 => return Err(invalid("an accessor has no data".into())),
            (None, _) => vec![element(&vec![0; size]); count.index()],
        };
        let Some(Sparse { count, indices, values }) = accessor.sparse.as_deref() else {
            return Ok(all);
        };
        let width = index_size(indices.component_type).ok_or_else(|| {
            invalid(format!("sparse indices cannot be of type {}", indices.component_type.0))
        })?;
        let indices =
            self.elements(indices.buffer_view, indices.byte_offset, *count, width, read_index)?;
        let values =
            self.elements(values.buffer_view, values.byte_offset, *count, size, element)?;
        if !indices
            .iter()
            .map(|&index| index as usize)
            .chain([all.len()])
            .is_sorted_by(|a, b| a < b)
        {
            return Err(invalid("sparse indices must rise, and be in range".into()));
        }
        indices.into_iter().zip(values).for_each(|(index, value)| all[index as usize] = value);
        Ok(all)
    }

    /// Reads `count` elements of `size` bytes each from a view.
    fn elements<T>(
        &mut self,
        view: Uint,
        offset: Uint,
        Uint(count): Uint,
        size: usize,
        element: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<T>, Problem> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let (bytes, stride) = self.bytes(view, offset, count, size as u64)?;
        Ok(bytes.chunks(stride as usize).map(|bytes| element(&bytes[..size])).collect())
    }

    /// The bytes of `count` elements of `size` bytes each, and the stride between them.
    fn bytes(
        &mut self,
        index: Uint,
        offset: Uint,
        count: u64,
        size: u64,
    ) -> Result<(Vec<u8>, u64), Problem> {
        let (Range { start, end }, stride) =
            self.document.locate_elements(index, offset, count, size)?;
        let view = self.document.view(index)?;
        #[cfg(feature = "meshopt")]
        if let Some(extension) = view.meshopt() {
            let decode = |from: &mut _| super::meshopt::decode(extension, from, self.budget);
            let bytes = self
                .buffers
                .decoded_view(index.0, decode)?
                .get(Uint(start).index()..Uint(end).index());
            return Ok((bytes.ok_or_else(|| too_short(index, count))?.to_vec(), stride));
        }
        let [start, end] = [start, end].map(|at| view.byte_offset.0.saturating_add(at));
        Ok((self.buffers.read(view.buffer.index(), start..end)?, stride))
    }
}

fn too_short(Uint(view): Uint, count: u64) -> Problem {
    invalid(format!("{count} elements do not fit in buffer view {view}"))
}

/// The bytes in an index of this type, if it is one that indices may have.
fn index_size(Uint(component_type): Uint) -> Option<usize> {
    match component_type {
        U8 => Some(1),
        U16 => Some(2),
        U32 => Some(4),
        _ => None,
    }
}

#[inline]
fn read_index(bytes: &[u8]) -> u32 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
        [a, b] => u16::from_le_bytes([a, b]).into(),
        _ => bytes[0].into(),
    }
}
