//! A game with a renderer of its own: what it gets from a level, and what a reload tells it.

mod exporter;
mod odd_files;
mod reloading;

use gltf_components::Material;
use gltf_components::draw::Mesh;

fn peak(mesh: Mesh<'_>) -> u8 {
    let mesh = mesh.gltf().unwrap();
    let primitive = mesh.primitives().next().unwrap();
    primitive.reader(mesh.buffers()).read_positions().unwrap().last().unwrap()[1] as u8
}

/// The colour of a material, and the fingerprint of its picture.
fn paint(material: Material<'_>) -> (u8, Option<u64>) {
    let pbr = material.gltf().unwrap().pbr_metallic_roughness();
    let image = pbr.base_color_texture().map(|it| material.image(&it.texture()).fingerprint());
    ((pbr.base_color_factor()[0] * 8.0) as u8, image)
}
