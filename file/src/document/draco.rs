//! Primitives that `KHR_draco_mesh_compression` has packed.

use draco_core::{DecodeLimits, DecoderBuffer, ErrorKind, Mesh, MeshDecoder};
use serde::Deserialize;

use super::accessor::AccessorReader;
use super::json::{Primitive, Uint, VertexAttributes, lenient};
use super::mesh::invalid;
use crate::diagnostic::Problem;

/// Draco decodes normals, UVs and colours too. They get this much room for each vertex or triangle.
const BYTES_FOR_AN_ELEMENT: u64 = 64;

#[derive(Default, Deserialize)]
struct Extensions {
    #[serde(rename = "KHR_draco_mesh_compression")]
    draco: Option<Packed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Packed {
    buffer_view: Uint,
    /// The id of each attribute in the packed data.
    attributes: VertexAttributes,
}

impl Packed {
    pub(super) fn of(primitive: &Primitive) -> Option<Self> {
        let packed = lenient::<Extensions>(primitive.extensions.as_deref()?).draco;
        packed.filter(|packed| packed.attributes.position.is_some())
    }

    /// Gives `reader` the values of the primitive's attributes, and returns the corners of its
    /// triangles.
    pub(super) fn decode(
        &self,
        primitive: &Primitive,
        reader: &mut AccessorReader<'_, '_>,
    ) -> Result<Vec<u32>, Problem> {
        let mesh = self.mesh(reader)?;
        let (ids, accessors) = (self.attributes.all(), primitive.attributes.all());
        reader.decoded.clear();
        for ((id, accessor), width) in ids.into_iter().zip(accessors).zip([3, 4, 4, 4, 4]) {
            let Some((id, accessor)) = id.zip(accessor) else { continue };
            let accessor = reader.document.accessor(accessor)?;
            if accessor.shape != format!("VEC{width}") {
                return Err(accessor.cannot_hold("this attribute"));
            }
            let attribute = u32::try_from(id.0).ok().and_then(|id| mesh.attribute_by_unique_id(id));
            let attribute = attribute.filter(|it| usize::from(it.num_components()) == width);
            let attribute = attribute
                .ok_or_else(|| damaged(format!("it has no fitting attribute {}", id.0)))?;
            reader.decoded.push((accessor, attribute.read_f32s(mesh.num_points(), width)));
        }
        Ok(mesh.faces().as_flattened().iter().map(|point| point.0).collect())
    }

    /// The packed data has counts of its own, so the decoder is held to what the budget has left.
    fn mesh(&self, reader: &mut AccessorReader<'_, '_>) -> Result<Mesh, Problem> {
        let view = reader.document.view(self.buffer_view)?;
        let bytes = reader.buffers.read(view.buffer.index(), view.range())?;

        let left = reader.budget.left();
        let limits = DecodeLimits::default()
            .with_max_faces(left)
            .with_max_decoded_bytes(left * BYTES_FOR_AN_ELEMENT);
        let (mut mesh, mut buffer) = (Mesh::new(), DecoderBuffer::new(&bytes).with_limits(limits));
        MeshDecoder::new().decode(&mut buffer, &mut mesh).map_err(|error| match error.kind() {
            ErrorKind::LimitExceeded => reader.budget.exceeded(),
            _ => damaged(error),
        })?;
        reader.budget.spend(mesh.num_points() as u64 + mesh.num_faces() as u64)?;
        Ok(mesh)
    }
}

impl VertexAttributes {
    fn all(&self) -> [Option<Uint>; 5] {
        [self.position, self.joints_0, self.weights_0, self.joints_1, self.weights_1]
    }
}

fn damaged(why: impl std::fmt::Display) -> Problem {
    invalid(format!("its Draco data cannot be decoded: {why}"))
}
