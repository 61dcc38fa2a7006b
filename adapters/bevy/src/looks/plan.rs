//! Works out which pieces each node of a level needs, and loads those that are new.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use bevy::asset::{LoadContext, LoadedAsset};
use bevy::gltf::Gltf;
use bevy::prelude::*;
use gltf_components::{Level, Node, NodeKey};
use gltf_components_std::physics::Physics;
use serde_json::{Value, json};

use super::cache::{Batch, NewPieces};
#[cfg(feature = "animation")]
use super::clips::{Animations, Motion};
use super::document::{Document, hash, hash_without, index, items};
use super::excerpt::{Excerpt, Primitive};
use super::piece::{Piece, SceneReader};
use crate::load::{Files, Services};

/// The members of a node that belong to the level, or to the piece for its mesh.
const NOT_IN_OWN_PIECE: [&str; 8] =
    ["translation", "rotation", "scale", "matrix", "children", "mesh", "skin", "weights"];

/// What the nodes of a level look like.
#[derive(Default)]
pub(crate) struct Looks {
    /// In the order of the level's nodes. It is empty in an app that draws nothing.
    pub(crate) nodes: Vec<Look>,
    /// The textures that are files of their own.
    pub(crate) textures: Vec<Handle<Image>>,
}

/// What one node looks like. Comparing two is cheap, since equal pieces are shared.
#[derive(Default, PartialEq)]
pub(crate) struct Look {
    pub(super) own: Option<SharedPiece>,
    pub(super) mesh: Option<SharedPiece>,
    pub(super) joints: Vec<Option<NodeKey>>,
    #[cfg(feature = "animation")]
    pub(crate) motion: Option<Box<Motion>>,
}

#[cfg(feature = "avian")]
impl Look {
    pub(crate) fn has_same_mesh(&self, other: &Self) -> bool {
        self.mesh == other.mesh
    }
}

#[derive(Deref)]
pub(super) struct SharedPiece(Arc<Piece>);

impl PartialEq for SharedPiece {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(self, other)
    }
}

impl Looks {
    pub(crate) async fn load(
        level: &Level,
        services: &Services,
        files: &mut Files<'_>,
        cx: &mut LoadContext<'_>,
    ) -> Result<Self, String> {
        // An app without `GltfPlugin`, such as a server, draws nothing.
        if services.server.get_asset_loader_with_asset_type::<Gltf>().await.is_err() {
            return Ok(Self::default());
        }
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for node in level.nodes() {
            by_file.entry(node.file()).or_default().extend(node.gltf_index().map(|at| (at, node)));
        }
        let mut looks = Self::default();
        looks.nodes.resize_with(level.nodes().len(), Look::default);
        let mut batch = Batch::new(&services.cache);
        let mut piece_keys = Vec::new();
        #[cfg(feature = "animation")]
        let mut animated_files = Vec::new();

        for (file, nodes) in by_file {
            let mut document = Document::read(file, files).await?;
            let mut planner = Planner::new(&document, &mut batch);
            for &(at, node) in &nodes {
                piece_keys.push((
                    node.index(),
                    planner.own_piece(at),
                    planner.mesh_piece(at, node),
                ));
            }
            let Planner { mut excerpt, pending, .. } = planner;
            let instances = Instances::new(&nodes);
            for &(at, node) in &nodes {
                let skin = document.get("skins", &document.json["nodes"][at]["skin"]);
                let joint = |joint| instances.find(node, index(joint)?);
                looks.nodes[node.index()].joints =
                    items(&skin["joints"]).iter().map(joint).collect();
            }
            #[cfg(feature = "animation")]
            let animations = Animations::plan(&document, &mut batch, &mut excerpt);

            if !excerpt.is_empty() {
                let gltf = excerpt.load(&mut document, files, cx).await?;
                let pieces = read_pieces(&gltf, pending, &services.types);
                #[cfg(feature = "animation")]
                let clips = animations.new_clips(gltf.get());
                #[cfg(not(feature = "animation"))]
                let clips = Vec::new();
                batch.add(NewPieces { labels: excerpt.labels, pieces, clips });
                // This call has Bevy store the meshes and materials. It frees what no piece holds.
                cx.add_loaded_labeled_asset(format!("Excerpt of {file}"), gltf);
            }
            let images = items(&document.json["images"]).iter();
            let paths = images.filter_map(|image| document.file_named(image["uri"].as_str()?));
            looks.textures.extend(paths.filter_map(|path| services.server.get_handle(path)));
            #[cfg(feature = "animation")]
            animated_files.push((animations, nodes, instances));
        }
        for texture in &looks.textures {
            // Bevy logs a texture that fails, and marks the level's dependencies as failed.
            _ = services.server.wait_for_asset(texture).await;
        }

        batch.commit();
        let piece = |key| batch.pieces.get(&key).cloned().map(SharedPiece);
        for (node, own, mesh) in piece_keys {
            (looks.nodes[node].own, looks.nodes[node].mesh) = (piece(own), mesh.and_then(piece));
        }
        #[cfg(feature = "animation")]
        for (animations, nodes, instances) in animated_files {
            for (at, node) in nodes {
                let motion = animations.motion(at, |root| instances.find(node, root), &batch);
                looks.nodes[node.index()].motion = motion.map(Box::new);
            }
        }
        Ok(looks)
    }
}

/// The key of each glTF node in each instance of one file, by the holder's index and its own.
struct Instances(HashMap<(Option<usize>, usize), NodeKey>);

impl Instances {
    fn new(nodes: &[(usize, Node<'_>)]) -> Self {
        let entry =
            |&(at, node): &(_, Node<'_>)| ((node.holder().map(Node::index), at), node.key());
        Self(nodes.iter().map(entry).collect())
    }

    /// Finds the glTF node `at` in the same instance as `member`.
    fn find(&self, member: Node<'_>, at: usize) -> Option<NodeKey> {
        self.0.get(&(member.holder().map(Node::index), at)).copied()
    }
}

/// A piece that is in the excerpt.
struct PendingPiece {
    key: u64,
    node: usize,
    joints: usize,
    /// The key of each primitive's material, if it is the piece for a mesh.
    materials: Option<Vec<u64>>,
}

fn read_pieces(
    gltf: &LoadedAsset<Gltf>,
    pending: Vec<PendingPiece>,
    types: &AppTypeRegistry,
) -> Vec<(u64, Piece)> {
    let scene = gltf.get_labeled("Scene0").and_then(|scene| scene.get::<WorldAsset>());
    let (Some(scene), types) = (scene, types.read()) else { return Vec::new() };
    let reader = SceneReader::new(&scene.world, &types);
    let read = |it: PendingPiece| (it.key, reader.read(it.node, it.joints, it.materials));
    pending.into_iter().map(read).collect()
}

/// Gives keys to the pieces of one file, and writes those that are not loaded into an excerpt.
struct Planner<'a, 'b> {
    document: &'a Document,
    batch: &'a mut Batch<'b>,
    excerpt: Excerpt,
    pending: Vec<PendingPiece>,
    /// The keys of the pieces and meshes that are loaded or in the excerpt.
    planned: HashSet<u64>,
    /// The key of each material of the file.
    materials: Vec<u64>,
    /// For each mesh that has come up, the keys of its primitives and a hash of the whole.
    meshes: HashMap<usize, (Vec<u64>, u64)>,
}

impl<'a, 'b> Planner<'a, 'b> {
    fn new(document: &'a Document, batch: &'a mut Batch<'b>) -> Self {
        let materials = 0..items(&document.json["materials"]).len();
        Self {
            document,
            batch,
            excerpt: Excerpt::default(),
            pending: Vec::new(),
            planned: HashSet::new(),
            materials: materials.map(|at| document.hash_material(at)).collect(),
            meshes: HashMap::new(),
        }
    }

    fn is_new(&mut self, piece: u64) -> bool {
        self.planned.insert(piece) && !self.batch.find_piece(piece)
    }

    /// Returns the key of all that a node has beside its mesh.
    fn own_piece(&mut self, at: usize) -> u64 {
        let Document { json, seed, .. } = self.document;
        let node = &json["nodes"][at];
        let camera = self.document.get("cameras", &node["camera"]);
        let light = index(&node["extensions"]["KHR_lights_punctual"]["light"])
            .map(|light| &json["extensions"]["KHR_lights_punctual"]["lights"][light]);
        let key = hash((seed, hash_without(node, &NOT_IN_OWN_PIECE), camera, light));
        if self.is_new(key) {
            let members = node.as_object().into_iter().flatten();
            let own = members.filter(|(name, _)| !NOT_IN_OWN_PIECE.contains(&name.as_str()));
            let node = self.excerpt.add_node(own.map(|(name, it)| (name, it.clone())).collect());
            self.pending.push(PendingPiece { key, node, joints: 0, materials: None });
        }
        key
    }

    /// Returns the key of a node's mesh with its materials and skin, unless it draws nothing.
    fn mesh_piece(&mut self, at: usize, node: Node<'_>) -> Option<u64> {
        let document = self.document;
        let json = &document.json["nodes"][at];
        let is_drawn = !node.get::<Physics>().is_some_and(Physics::is_collision_only);
        let mesh = index(&json["mesh"]).filter(|_| is_drawn)?;
        let skin = json.get("skin").map(|skin| document.get("skins", skin));
        let joints = skin.map_or(0, |skin| items(&skin["joints"]).len());
        let skin_key = skin.map(|skin| {
            hash((document.seed, document.hash_accessor(&skin["inverseBindMatrices"]), joints))
        });
        // Bevy culls the other side of a mirrored mesh, and a holder can mirror a prefab.
        let is_mirrored = node.world_transform().matrix3.determinant() < 0.0;
        let key = hash((self.hash_mesh(mesh), skin_key, is_mirrored, &json["weights"]));
        if !self.is_new(key) {
            return Some(key);
        }

        let mut copy = document.json["meshes"][mesh].clone();
        if let Some(weights) = json.get("weights") {
            copy["weights"] = weights.clone();
        }
        let mut primitives = Vec::new();
        for (json, key) in items(&copy["primitives"]).iter().zip(&self.meshes[&mesh].0) {
            // Without a skin, Bevy leaves the joints out of a mesh.
            let key = hash((key, skin.is_some()));
            let is_loaded = !self.planned.insert(key) || self.batch.find_asset(key);
            let material_key = material_key(&self.materials, json).unwrap_or(document.seed);
            primitives.push(Primitive { key, is_loaded, material_key });
        }
        let mut piece = json!({
            "mesh": self.excerpt.add_mesh(document, copy, &primitives),
            "scale": [if is_mirrored { -1 } else { 1 }, 1, 1],
        });
        if let Some((skin, key)) = skin.zip(skin_key) {
            piece["skin"] = self.excerpt.add_skin(document, skin, key).into();
        }
        let materials = Some(primitives.iter().map(|it| it.material_key).collect());
        let node = self.excerpt.add_node(piece);
        self.pending.push(PendingPiece { key, node, joints, materials });
        Some(key)
    }

    /// Hashes all that Bevy puts on the entities of a mesh, which includes names and extras.
    fn hash_mesh(&mut self, at: usize) -> u64 {
        let (document, mesh) = (self.document, &self.document.json["meshes"][at]);
        let hashes = self.meshes.entry(at).or_insert_with(|| {
            let keys = document.hash_primitives(mesh);
            let materials = Vec::from_iter(items(&mesh["primitives"]).iter().map(|primitive| {
                let extras = &document.get("materials", &primitive["material"])["extras"];
                (material_key(&self.materials, primitive), extras, &primitive["extras"])
            }));
            let whole =
                hash((document.seed, &keys, materials, hash_without(mesh, &["primitives"])));
            (keys, whole)
        });
        hashes.1
    }
}

fn material_key(materials: &[u64], primitive: &Value) -> Option<u64> {
    materials.get(index(&primitive["material"])?).copied()
}
