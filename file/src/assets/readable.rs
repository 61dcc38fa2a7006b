//! Checking that the gltf crate's readers can read a mesh or a skin.
//!
//! They trust the file. On data of another type they panic or give noise, and on data that is cut
//! short they give nothing, as if the mesh had none.

use gltf::accessor::DataType::{self, F32, U8, U16, U32};
use gltf::accessor::Dimensions::{self, Mat4, Scalar, Vec2, Vec3, Vec4};
use gltf::{Accessor, Semantic};

use crate::diagnostic::Problem;
use crate::document::json::Uint;
use crate::document::{Buffers, Document, invalid_mesh};
use crate::limits::Limits;

/// The data that the accessors of a file lead to.
#[derive(Clone, Copy)]
pub(super) struct Stored<'a> {
    pub(super) document: &'a Document,
    pub(super) buffers: &'a Buffers,
    pub(super) limits: &'a Limits,
}

/// The shapes, and the types of number, that a reader takes.
type Forms = (&'static [Dimensions], &'static [DataType]);

const VECTORS: Forms = (&[Vec3], &[F32]);

pub(super) fn check_mesh(mesh: &gltf::Mesh<'_>, stored: Stored<'_>) -> Result<(), Problem> {
    mesh.primitives().try_for_each(|primitive| check_primitive(&primitive, stored))
}

pub(super) fn check_skin(skin: &gltf::Skin<'_>, stored: Stored<'_>) -> Result<(), Problem> {
    let Some(matrices) = skin.inverse_bind_matrices() else { return Ok(()) };
    stored.check(&matrices, "inverse bind matrices", (&[Mat4], &[F32]))?;
    if matrices.count() < skin.joints().count() {
        return Err(invalid_mesh("it has more joints than inverse bind matrices".into()));
    }
    Ok(())
}

fn check_primitive(primitive: &gltf::Primitive<'_>, stored: Stored<'_>) -> Result<(), Problem> {
    let vertices = primitive.get(&Semantic::Positions).map_or(0, |positions| positions.count());
    let per_vertex = |accessor: &Accessor<'_>, what: &str, forms| {
        stored.check(accessor, what, forms)?;
        if accessor.count() != vertices {
            return Err(invalid_mesh(format!("its {what} are not one for each vertex")));
        }
        Ok(())
    };
    for (semantic, accessor) in primitive.attributes() {
        let (what, forms): (_, Forms) = match semantic {
            Semantic::Positions => ("positions", VECTORS),
            Semantic::Normals => ("normals", VECTORS),
            Semantic::Tangents => ("tangents", (&[Vec4], &[F32])),
            Semantic::Colors(_) => ("colours", (&[Vec3, Vec4], &[U8, U16, F32])),
            Semantic::TexCoords(_) => ("UVs", (&[Vec2], &[U8, U16, F32])),
            Semantic::Joints(_) => ("joints", (&[Vec4], &[U8, U16])),
            Semantic::Weights(_) => ("weights", (&[Vec4], &[U8, U16, F32])),
            Semantic::Extras(_) => continue,
        };
        per_vertex(&accessor, what, forms)?;
    }
    let targets =
        primitive.morph_targets().flat_map(|it| [it.positions(), it.normals(), it.tangents()]);
    // A target without data moves nothing, and the reader rightly gives none.
    for offsets in targets.flatten().filter(|it| it.view().is_some() || it.sparse().is_some()) {
        per_vertex(&offsets, "morph targets", VECTORS)?;
    }

    let Some(indices) = primitive.indices() else { return Ok(()) };
    stored.check(&indices, "indices", (&[Scalar], &[U8, U16, U32]))?;
    let reader = primitive.reader(|buffer| stored.buffers.whole(buffer.index()).ok());
    match reader.read_indices().and_then(|indices| indices.into_u32().max()) {
        Some(last) if last as usize >= vertices => {
            Err(invalid_mesh(format!("a face uses vertex {last} of {vertices}")))
        }
        _ => Ok(()),
    }
}

impl Stored<'_> {
    /// Messages call the accessor's elements `what`.
    fn check(self, accessor: &Accessor<'_>, what: &str, forms: Forms) -> Result<(), Problem> {
        let document = self.document;
        let json = document.accessor(Uint(accessor.index() as u64))?;
        let is_meshopt = |view| document.view(view).is_ok_and(|view| view.meshopt().is_some());
        if json.buffer_view.map_or(json.sparse.is_none(), is_meshopt) {
            return Err(packed(format!("its {what} are compressed")));
        }
        if !forms.0.contains(&accessor.dimensions()) {
            return Err(json.cannot_hold(what));
        }
        if !forms.1.contains(&accessor.data_type()) {
            return Err(packed(format!("its {what} are stored as {:?}", accessor.data_type())));
        }
        self.limits.mesh_budget().spend(json.count.0)?;
        let size = accessor.size() as u64;
        if let Some(view) = json.buffer_view {
            self.check_fit(view, json.byte_offset, json.count, size)?;
        }
        if let Some((sparse, typed)) = json.sparse.as_deref().zip(accessor.sparse()) {
            let index_size = typed.indices().index_type().size() as u64;
            for (part, size) in [(&sparse.indices, index_size), (&sparse.values, size)] {
                self.check_fit(part.buffer_view, part.byte_offset, sparse.count, size)?;
            }
        }
        Ok(())
    }

    fn check_fit(self, view: Uint, offset: Uint, count: Uint, size: u64) -> Result<(), Problem> {
        if count.0 == 0 {
            return Err(invalid_mesh("an accessor is empty".into()));
        }
        self.document.locate_elements(view, offset, count.0, size)?;
        let view = self.document.view(view)?;
        self.buffers.in_memory(view.buffer.index(), view.range()).map(drop)
    }
}

fn packed(how: String) -> Problem {
    invalid_mesh(format!("{how}, which the gltf crate does not read"))
        .help("export it without compression or quantisation, or decode it from `GltfFile::gltf`")
}
