//! Gives keys to the pieces of one file, and writes those that are not loaded into a subset.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;
use std::sync::Arc;

use gltf_components::Node;
use gltf_components::file::{AssetKind, hash, instance_transforms};
use gltf_components_std::physics::Physics;
use serde_json::{Value, json};

use super::cache::{KeysByLabel, LoadedPieces};
use super::extension::{ALREADY_LOADED, REWOUND};
use super::materials::{Palette, SourceMaterial};
use super::piece::NewPiece;
use super::textures::{Texture, Textures, visit_textures};
use crate::subset::{Subset, SubsetSource, index, items};
use crate::transform::to_transform;

/// The members of a node that belong to the level, or to the piece for its mesh.
const NOT_IN_OWN_PIECE: [&str; 8] =
    ["translation", "rotation", "scale", "matrix", "children", "mesh", "skin", "weights"];

/// Each is an entity, and a few bytes of a file can ask for any number.
const MOST_INSTANCED_PRIMITIVES: usize = 1_000_000;

pub(super) fn is_drawn(node: Node<'_>) -> bool {
    !node.get::<Physics>().is_some_and(Physics::is_collision_only)
}

/// Bevy culls the other side of a mirrored mesh, and a holder or an override can mirror a part.
pub(super) fn is_mirrored(node: Node<'_>) -> bool {
    node.world_transform().matrix3.determinant() < 0.0
}

/// What to take from the scene that Bevy makes of a subset.
#[derive(Default)]
pub(super) struct SubsetContents {
    pub(super) pieces: Vec<NewPiece>,
    pub(super) labels: KeysByLabel,
}

/// A mesh with the materials that some node draws it in.
struct PlannedMesh<'a> {
    at: usize,
    /// The key and the material of each primitive.
    primitives: Vec<(u64, Option<SourceMaterial<'a>>)>,
    /// A hash of all that Bevy puts on its entities, which includes names and extras.
    key: u64,
}

pub(super) struct Planner<'a, 'p> {
    document: &'a SubsetSource<'a>,
    /// The materials of that file, and of all the level's.
    palette: &'a Palette<'a>,
    palettes: &'a [Palette<'a>],
    loaded: &'p mut LoadedPieces,
    subset: Subset<'a>,
    contents: SubsetContents,
    /// The keys of the pieces and meshes that are loaded or in the subset.
    planned: HashSet<u64>,
    /// Each mesh that has come up, by its index and the materials that overrides have given it.
    meshes: HashMap<(usize, u64), Arc<PlannedMesh<'a>>>,
    /// The materials of the subset.
    materials: Vec<SourceMaterial<'a>>,
    instanced_primitives: usize,
}

impl<'a, 'p> Planner<'a, 'p> {
    pub(super) fn new(
        palette: &'a Palette<'a>,
        palettes: &'a [Palette<'a>],
        loaded: &'p mut LoadedPieces,
    ) -> Self {
        let (document, subset) = (palette.document, Subset::new(palette.document));
        let (contents, planned, meshes, materials) = Default::default();
        Self {
            document,
            palette,
            palettes,
            loaded,
            subset,
            contents,
            planned,
            meshes,
            materials,
            instanced_primitives: 0,
        }
    }

    /// Returns the key of all that a node has beside its mesh.
    pub(super) fn own_piece(&mut self, at: usize) -> u64 {
        let SubsetSource { json, seed, .. } = self.document;
        let node = &json["nodes"][at];
        let camera = self.document.get("cameras", &node["camera"]);
        let light = index(&node["extensions"]["KHR_lights_punctual"]["light"])
            .map(|light| &json["extensions"]["KHR_lights_punctual"]["lights"][light]);
        let members = node.as_object().into_iter().flatten();
        let own = members.filter(|(name, _)| !NOT_IN_OWN_PIECE.contains(&name.as_str()));
        let key = own.clone().fold(hash((seed, camera, light)), |sum, member| hash((sum, member)));
        if self.is_new(key) {
            let node =
                self.subset.add_node(own.map(|(name, json)| (name, json.clone())).collect(), None);
            self.contents.pieces.push(NewPiece {
                key,
                node,
                joints: 0,
                is_mesh: false,
                instances: None,
            });
        }
        key
    }

    /// Returns the key of a node's mesh with its materials and skin, unless it draws nothing.
    pub(super) fn mesh_piece(&mut self, at: usize, node: Node<'_>) -> Result<Option<u64>, String> {
        let document = self.document;
        let json = &document.json["nodes"][at];
        let Some(mesh) = index(&json["mesh"]).filter(|_| is_drawn(node)) else { return Ok(None) };
        let joints = items(&document.get("skins", &json["skin"])["joints"]).len();
        let skin_key = index(&json["skin"]).map(|skin| {
            hash((document.seed, document.file.fingerprint(AssetKind::Skin, skin), joints))
        });
        let is_mirrored = is_mirrored(node);
        let instancing = json["extensions"].get("EXT_mesh_gpu_instancing");
        let instances_key = instancing.map(|extension| self.hash_instances(extension, mesh));
        let refuse = |why: &dyn Display| {
            format!("cannot draw the GPU instances of {node} in {}: {why}", node.file())
        };
        if self.instanced_primitives > MOST_INSTANCED_PRIMITIVES {
            return Err(refuse(&format_args!("there are more than {MOST_INSTANCED_PRIMITIVES}")));
        }
        let placing = (is_mirrored, instances_key);
        let mesh = self.plan_mesh(mesh, node);
        let key = hash((mesh.key, skin_key, placing, &json["weights"]));
        if self.is_new(key) {
            let read = |extension| instance_transforms(extension, |at| document.file.vectors(at));
            let instances = instancing.map(read).transpose().map_err(|why| refuse(&why))?;
            let instances = instances.map(|all| all.into_iter().map(to_transform).collect());
            let mut piece = json!({
                "mesh": self.add_mesh(&mesh, json.get("weights"), skin_key.is_some(), is_mirrored),
                "scale": [if is_mirrored { -1 } else { 1 }, 1, 1],
            });
            if let Some(key) = skin_key {
                piece["skin"] = self.add_skin(document.get("skins", &json["skin"]), key).into();
            }
            let node = self.subset.add_node(piece, None);
            self.contents.pieces.push(NewPiece { key, node, joints, is_mesh: true, instances });
        }
        Ok(Some(key))
    }

    /// The textures of every mesh that has come up.
    pub(super) fn textures(&self) -> Vec<(&'a SubsetSource<'a>, &'a Texture)> {
        let primitives = self.meshes.values().flat_map(|mesh| &mesh.primitives);
        let materials = primitives.filter_map(|&(_, material)| material);
        let materials = BTreeMap::from_iter(materials.map(|material| (material.id(), material)));
        let of_material = |material: SourceMaterial<'a>| {
            material.textures().iter().map(move |texture| (material.document(), texture))
        };
        materials.into_values().flat_map(of_material).collect()
    }

    /// Writes the materials, now that it is known where Bevy finds each of their textures.
    pub(super) fn finish(mut self, textures: &Textures) -> (Subset<'a>, SubsetContents) {
        let mut written = HashMap::new();
        for &source in &self.materials {
            let (mut material, mut of_material) = (source.json().clone(), source.textures().iter());
            visit_textures(&mut material, &mut |_, slot| {
                if let Some(texture) = of_material.next() {
                    let write = || textures.write(texture, source.document(), &mut self.subset);
                    *slot = (*written.entry(texture.key).or_insert_with(write)).into();
                }
            });
            self.subset.push("materials", material);
        }
        (self.subset, self.contents)
    }

    fn is_new(&mut self, piece: u64) -> bool {
        self.planned.insert(piece) && !self.loaded.find_piece(piece)
    }

    /// Adds a mesh in which each primitive that is loaded has no data.
    fn add_mesh(
        &mut self,
        planned: &PlannedMesh<'a>,
        weights: Option<&Value>,
        has_skin: bool,
        is_mirrored: bool,
    ) -> usize {
        let mut mesh = self.document.json["meshes"][planned.at].clone();
        if let Some(weights) = weights {
            mesh["weights"] = weights.clone();
        }
        let mut keys = Vec::new();
        let primitives = mesh.get_mut("primitives").and_then(Value::as_array_mut);
        for (primitive, &(key, material)) in
            primitives.into_iter().flatten().zip(&planned.primitives)
        {
            let is_rewound = is_mirrored
                && material.is_some_and(|material| material.json()["doubleSided"] == true);
            // Without a skin, Bevy leaves the joints out of a mesh.
            let key = hash((key, has_skin, is_rewound));
            keys.push(key);
            if !self.planned.insert(key) || self.loaded.find_asset(key) {
                primitive["extensions"] = json!({ALREADY_LOADED: {}});
            } else {
                accessors_of(primitive).for_each(|accessor| self.subset.need_accessor(accessor));
                self.subset.need_views_in(&primitive["extensions"]);
                if is_rewound {
                    let mut extensions =
                        primitive["extensions"].as_object().cloned().unwrap_or_default();
                    extensions.insert(REWOUND.into(), json!({}));
                    primitive["extensions"] = extensions.into();
                }
            }
            let mut label = "DefaultMaterial".to_owned();
            if let Some(material) = material {
                let known = self.materials.iter().position(|other| other.id() == material.id());
                let copy = known.unwrap_or_else(|| {
                    self.materials.push(material);
                    self.materials.len() - 1
                });
                (primitive["material"], label) = (copy.into(), format!("Material{copy}"));
            }
            self.contents.labels.insert(label, self.material_key(material));
        }
        let added = self.subset.push("meshes", mesh);
        let labels = (0..).map(|place| format!("Mesh{added}/Primitive{place}"));
        self.contents.labels.extend(labels.zip(keys));
        added
    }

    /// Adds a skin whose joints are the next nodes, in order.
    fn add_skin(&mut self, skin: &Value, key: u64) -> usize {
        let joints = items(&skin["joints"]).iter().map(|_| self.subset.add_node(json!({}), None));
        let mut copy = json!({"joints": Vec::from_iter(joints)});
        if let Some(matrices) = skin.get("inverseBindMatrices") {
            self.subset.need_accessor(matrices);
            copy["inverseBindMatrices"] = matrices.clone();
        }
        let added = self.subset.push("skins", copy);
        self.contents.labels.insert(format!("Skin{added}"), key);
        added
    }

    /// Hashes the transforms of a node's GPU instances, and counts them.
    fn hash_instances(&mut self, extension: &Value, mesh: usize) -> u64 {
        let (SubsetSource { file, json, .. }, mut count, mut sum) = (self.document, 0, 0);
        for (name, accessor) in extension["attributes"].as_object().into_iter().flatten() {
            let Some(at) = index(accessor) else { continue };
            count = count.max(index(&json["accessors"][at]["count"]).unwrap_or(0));
            sum = hash((sum, name, file.fingerprint(AssetKind::Accessor, at)));
        }
        let primitives = count.saturating_mul(items(&json["meshes"][mesh]["primitives"]).len());
        self.instanced_primitives = self.instanced_primitives.saturating_add(primitives);
        sum
    }

    /// Bevy gives a primitive that has no material a default one.
    fn material_key(&self, material: Option<SourceMaterial<'_>>) -> u64 {
        material.map_or(self.document.seed, SourceMaterial::key)
    }

    fn plan_mesh(&mut self, at: usize, node: Node<'_>) -> Arc<PlannedMesh<'a>> {
        let replaced = node.replaced_materials().fold(0, |sum, material| {
            hash((sum, material.map(|material| (material.file(), material.gltf_index()))))
        });
        if let Some(known) = self.meshes.get(&(at, replaced)) {
            return known.clone();
        }
        let (document, mesh) = (self.document, &self.document.json["meshes"][at]);
        let names = (&mesh["name"], &mesh["extras"]["targetNames"]);
        let shape = hash((document.seed, document.file.fingerprint(AssetKind::Mesh, at), names));
        let (mut primitives, mut key) =
            (Vec::new(), hash((shape, &mesh["extras"], &mesh["weights"])));
        let materials = SourceMaterial::of_mesh(mesh, node, self.palette, self.palettes);
        for (place, source) in materials.into_iter().enumerate() {
            // Bevy adds tangents for a normal map.
            let material = source.map_or(&Value::Null, SourceMaterial::json);
            let clearcoat = &material["extensions"]["KHR_materials_clearcoat"];
            let normal_maps = [&material["normalTexture"], &clearcoat["clearcoatNormalTexture"]];
            primitives.push((hash((shape, place, normal_maps.map(Value::is_null))), source));
            let extras = (&material["extras"], &mesh["primitives"][place]["extras"]);
            key = hash((key, self.material_key(source), extras));
        }
        let planned = Arc::new(PlannedMesh { at, primitives, key });
        self.meshes.insert((at, replaced), planned.clone());
        planned
    }
}

/// The index of each accessor of a primitive.
fn accessors_of(primitive: &Value) -> impl Iterator<Item = &Value> {
    let tables = items(&primitive["targets"]).iter().chain([&primitive["attributes"]]);
    let attributes = tables.filter_map(Value::as_object).flat_map(|table| table.values());
    attributes.chain(primitive.get("indices"))
}
