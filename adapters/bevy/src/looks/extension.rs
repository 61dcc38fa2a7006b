//! What this crate adds to Bevy's glTF loader.

use bevy::asset::{LoadContext, RenderAssetUsages};
use bevy::gltf::extensions::{ErasedGltfExtensionHandler, GltfExtensionHandler};
use bevy::mesh::{MeshVertexAttribute, PrimitiveTopology, VertexAttributeValues};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use gltf_components::file::gltf;

/// The extension that marks a primitive of an excerpt whose `Mesh` is loaded already.
pub(super) const ALREADY_LOADED: &str = "GLTF_COMPONENTS_already_loaded";

/// The glTF node that an entity of a Bevy scene stands for. Bevy's own spawner does not copy it.
#[derive(Component)]
#[component(clone_behavior = Ignore)]
pub(super) struct NodeIndex(pub(super) usize);

/// Puts a [`NodeIndex`] on the entity of each node, and skips the meshes that are loaded already.
#[derive(Clone)]
pub(super) struct ExcerptHandler;

impl GltfExtensionHandler for ExcerptHandler {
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
