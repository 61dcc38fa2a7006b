//! What this crate adds to Bevy's glTF loader.

use bevy::asset::{LoadContext, RenderAssetUsages};
use bevy::gltf::GltfMesh;
use bevy::gltf::extensions::{ErasedGltfExtensionHandler, GltfExtensionHandler};
use bevy::mesh::{Indices, MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use gltf_components::file::gltf;

/// The extension that marks a primitive of a subset whose `Mesh` is loaded already.
pub(super) const ALREADY_LOADED: &str = "GLTF_COMPONENTS_already_loaded";

/// The extension that marks a primitive whose triangles must be wound the other way.
///
/// A mirror swaps the front of a face with its back. Bevy makes up for that by culling the other
/// side, but lights a double-sided material from behind, and the object is black.
pub(super) const REWOUND: &str = "GLTF_COMPONENTS_rewound";

/// The glTF node that an entity of a Bevy scene stands for. Bevy's own spawner does not copy it.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(super) struct NodeIndex(pub(super) usize);

/// Puts a [`NodeIndex`] on the entity of each node, and obeys the two extensions above.
#[derive(Clone)]
pub(super) struct SubsetHandler;

impl GltfExtensionHandler for SubsetHandler {
    fn dyn_clone(&self) -> Box<dyn ErasedGltfExtensionHandler> {
        Box::new(Self)
    }

    fn on_gltf_node(
        &mut self,
        _: &mut LoadContext<'_>,
        node: &gltf::Node,
        entity: &mut EntityWorldMut,
    ) {
        entity.insert(NodeIndex(node.index()));
    }

    // By now Bevy has made any missing normals and tangents, which need the file's winding.
    fn on_gltf_mesh(
        &mut self,
        context: &mut LoadContext<'_>,
        mesh: &gltf::Mesh,
        _: Handle<GltfMesh>,
    ) {
        for primitive in mesh.primitives().filter(|part| part.extension_value(REWOUND).is_some()) {
            let label =
                GltfAssetLabel::Primitive { mesh: mesh.index(), primitive: primitive.index() };
            let made = context.get_labeled(label.to_string()).and_then(|made| made.get::<Mesh>());
            let Some(mut rewound) = made.cloned() else { continue };
            if rewound.indices().is_none() {
                rewound
                    .insert_indices(Indices::U32((0..).take(rewound.count_vertices()).collect()));
            }
            if rewound.invert_winding().is_ok() {
                context.add_labeled_asset(label.to_string(), rewound);
            }
        }
    }

    async fn on_gltf_primitive(
        &mut self,
        _: &mut LoadContext<'_>,
        _: &gltf::Gltf,
        _: &gltf::Mesh<'_>,
        primitive: &gltf::Primitive<'_>,
        _: &[Vec<u8>],
        _: &HashMap<Box<str>, MeshVertexAttribute>,
        _: bool,
        _: bool,
        mesh: &mut Option<Mesh>,
    ) {
        if primitive.extension_value(ALREADY_LOADED).is_some() {
            *mesh = Some(placeholder());
        }
    }
}

/// A mesh that is never drawn. It has what Bevy's loader looks for in a skinned one.
fn placeholder() -> Mesh {
    let joints = VertexAttributeValues::Uint16x4(vec![[0; 4]]);
    Mesh::new(PrimitiveTopology::PointList, RenderAssetUsages::MAIN_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, vec![[0.0_f32; 3]])
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_INDEX, joints)
        .with_inserted_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT, vec![[1.0_f32, 0.0, 0.0, 0.0]])
}
