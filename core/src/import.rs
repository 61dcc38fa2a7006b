//! Reading the data of other tools, by translating it into properties.

use std::cell::OnceCell;
use std::fmt;

use glam::{Affine3A, Vec4};
use serde_json::Value;

use crate::diagnostic::{Problem, code};
use crate::document::{AddedCopies, MeshStore, MeshUse, Target};
use crate::document::{AddedNode, Additions, Bounds, Document, MeshReader};
use crate::field::AssetPath;
use crate::limits::{Budget, Limits};
use crate::schema::ComponentSchema;
use crate::schema::spelling::{self, IgnoredKeys};
use crate::source::path;

/// Translates a glTF extension, or another tool's keys, into properties.
///
/// It runs once for each file that uses one of its extensions or keys, and other files pay nothing.
/// What it sets lies beneath the file's own properties, and is checked, overridden and reloaded as
/// they are. A problem with it is at most a warning, unless it is over a [limit](Limits).
///
/// ```
/// use gltf_components::{Import, Importer, link_importer};
///
/// static TEAMS: Importer = Importer::new("ACME_teams", translate).extensions(&["ACME_teams"]);
/// link_importer!(TEAMS);
///
/// fn translate(file: &mut Import<'_>) {
///     let teams = &file.json()["extensions"]["ACME_teams"]["teams"];
///     for (target, json) in file.targets() {
///         if let Some(index) = json["extensions"]["ACME_teams"]["team"].as_u64() {
///             file.set(target, "team", teams[index as usize]["name"].clone());
///         }
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Importer {
    pub(crate) format: &'static str,
    extensions: &'static [&'static str],
    keys: &'static [&'static str],
    pub(crate) is_last: bool,
    pub(crate) translate: fn(&mut Import<'_>),
}

impl Importer {
    /// An importer that answers to nothing yet. Messages call its data `format`.
    pub const fn new(format: &'static str, translate: fn(&mut Import<'_>)) -> Self {
        Self { format, extensions: &[], keys: &[], is_last: false, translate }
    }

    /// Answers to a file that lists one of these extensions as used or required.
    #[must_use]
    pub const fn extensions(self, extensions: &'static [&'static str]) -> Self {
        Self { extensions, ..self }
    }

    /// Answers to a file that has one of these keys, spelt exactly so, in any `extras`.
    #[must_use]
    pub const fn keys(self, keys: &'static [&'static str]) -> Self {
        Self { keys, ..self }
    }

    /// Runs after the others, so that it sees what they set. Importers otherwise run by name.
    #[must_use]
    pub const fn last(self) -> Self {
        Self { is_last: true, ..self }
    }

    pub(crate) fn reads_extension(&self, name: &str) -> bool {
        self.extensions.contains(&name)
    }

    pub(crate) fn answers_to(&self, document: &Document, ignored: &IgnoredKeys) -> bool {
        let keys = document.keys.iter().map(|key| &**key).filter(|key| self.keys.contains(key));
        let extensions = document.extensions().filter(|name| self.reads_extension(name));
        keys.chain(extensions).any(|name| !ignored.contains(name))
    }
}

/// What [`link_importer!`](crate::link_importer) submits.
pub struct LinkedImporter(pub &'static Importer);

inventory::collect!(LinkedImporter);

/// Puts a `static` [`Importer`] in [`Registry::linked`](crate::Registry::linked).
#[macro_export]
macro_rules! link_importer {
    ($importer:path) => {
        $crate::__link!(importer, $crate::__private::LinkedImporter(&$importer));
    };
}

/// What an import needs from the load that it is part of.
pub(crate) trait ImportHost {
    /// Finds a file, and returns its true path.
    fn find(&mut self, path: &str) -> Result<String, Problem>;
    fn geometry(&mut self) -> (&mut MeshReader, &mut MeshStore);
    /// Whether the component with the key `component` reads the property `key`.
    fn reads(&self, component: &str, key: &str) -> bool;
}

/// One file, as an [`Importer`] reads it and adds to it.
pub struct Import<'a> {
    pub(crate) document: &'a Document,
    pub(crate) json: &'a OnceCell<Result<Value, String>>,
    pub(crate) schemas: &'a [&'a ComponentSchema],
    pub(crate) ignored: &'a IgnoredKeys,
    pub(crate) limits: &'a Limits,
    pub(crate) host: &'a mut dyn ImportHost,
    pub(crate) format: &'static str,
    pub(crate) additions: Additions,
    /// For the bytes of JSON that are set, and for what [`spend`](Self::spend) counts.
    pub(crate) room: Budget,
    pub(crate) steps: Budget,
    pub(crate) is_over_a_limit: bool,
    pub(crate) problems: Vec<Problem>,
}

impl<'a> Import<'a> {
    /// The file's path, relative to the asset root.
    pub fn path(&self) -> &'a str {
        &self.document.path
    }

    /// The program that wrote the file.
    pub fn generator(&self) -> Option<&'a str> {
        self.document.generator.as_deref()
    }

    /// All of the file's JSON. The first call parses it, which is the cost of an import.
    pub fn json(&self) -> &'a Value {
        self.json.get_or_init(|| self.document.read_json()).as_ref().unwrap_or(&Value::Null)
    }

    /// Each node, mesh, material, scene, camera and light, with its JSON.
    pub fn targets(&self) -> impl Iterator<Item = (Target, &'a Value)> + use<'a> {
        let json = self.json();
        let lists = [
            (Target::Node as fn(usize) -> Target, &json["nodes"]),
            (Target::Mesh, &json["meshes"]),
            (Target::Material, &json["materials"]),
            (Target::Scene, &json["scenes"]),
            (Target::Camera, &json["cameras"]),
            (Target::Light, &json["extensions"]["KHR_lights_punctual"]["lights"]),
        ];
        lists
            .into_iter()
            .flat_map(|(target, list)| (0..).map(target).zip(list.as_array().into_iter().flatten()))
    }

    /// The nodes that a renderer draws many times. Finding them costs no parse.
    pub fn gpu_instanced_nodes(&self) -> impl Iterator<Item = usize> + use<'a> {
        self.document.gpu_instanced_nodes().map(usize::from)
    }

    /// The schema of each registered component.
    pub fn schemas(&self) -> &'a [&'a ComponentSchema] {
        self.schemas
    }

    /// Whether `name` is on the loader's [ignore list](crate::Loader::ignore_keys).
    pub fn is_ignored(&self, name: &str) -> bool {
        self.ignored.contains(name)
    }

    /// Whether `key`, however spelt, is in the `extras` of a node or of its mesh.
    pub fn has_own(&self, node: usize, key: &str) -> bool {
        self.own_keys(node).any(|typed| {
            let (typed, _) = spelling::strip_renumbering(typed, self.document.renumbers_keys);
            spelling::find(&[key], typed).is_some()
        })
    }

    /// The transform of a node of the file, relative to its parent.
    pub fn local_transform(&self, node: usize) -> Option<Affine3A> {
        Some(self.document.transform(self.document.nodes().raw.get(node)?))
    }

    /// What [`Context::mesh_bounds`](crate::Context::mesh_bounds) gives for a node of the file.
    pub fn mesh_bounds(&mut self, node: usize) -> Result<Option<Bounds>, Problem> {
        let node = (node < self.document.nodes().len()).then(|| node.into());
        let Some(mesh) = node.and_then(|it| MeshUse::of(self.document, it)) else {
            return Ok(None);
        };
        let (geometry, store) = self.host.geometry();
        geometry.bounds(mesh, store)
    }

    /// The elements of an accessor of three or four numbers. A missing fourth is 0.
    pub fn vectors(&mut self, accessor: usize) -> Result<Vec<Vec4>, Problem> {
        let (geometry, store) = self.host.geometry();
        geometry.vectors(accessor, store)
    }

    /// The file that a URI in this file names. One that is missing is reported, and still returned.
    pub fn file(&mut self, target: Target, uri: &str) -> Result<AssetPath, Problem> {
        let path = path::resolve_uri(self.path(), uri)?;
        let found = self.host.find(&path).map_err(|problem| self.report(target, problem));
        Ok(found.unwrap_or(path).as_str().into())
    }

    /// Gives `target` a property, spelt as an artist would. It replaces an earlier imported one.
    pub fn set(&mut self, target: Target, key: &str, value: impl Into<Value>) {
        let json = value.into().to_string();
        if let Err(problem) = self.room.spend((key.len() + json.len()) as u64) {
            return self.report(target, problem);
        }
        let table = self.additions.properties.entry(target).or_default();
        table.insert(key.to_owned(), (self.format, json));
    }

    /// Counts things that a small file can multiply, such as instances, against the limit on nodes.
    /// Call it before the work, and [`report`](Self::report) its error.
    pub fn spend(&mut self, count: usize) -> Result<(), Problem> {
        self.steps.spend(count as u64)
    }

    /// Takes a key that has been translated out of the target's `extras`.
    pub fn consume(&mut self, target: Target, key: &str) {
        self.additions.consumed.entry(target).or_default().insert(key.to_owned());
    }

    /// Adds an empty node under the node `parent`, for what one node's properties cannot hold.
    pub fn add_child(
        &mut self,
        parent: usize,
        name: &str,
        transform: Affine3A,
    ) -> Result<Target, Problem> {
        let index = self.reserve(&[transform])?;
        self.additions.nodes.push(AddedNode { parent, name: name.to_owned(), transform });
        Ok(Target::Node(index))
    }

    /// Whether a node of the file, or its mesh, has a property of the component with this key.
    pub fn has_component(&self, node: usize, component: &str) -> bool {
        let Some(written) = self.document.nodes().raw.get(node) else { return false };
        let targets = [Some(Target::Node(node)), written.mesh.map(|it| Target::Mesh(it.index()))];
        let imported = targets.into_iter().filter_map(|it| self.additions.properties.get(&it?));
        let imported = imported.flat_map(|table| table.keys().map(String::as_str));
        self.own_keys(node).chain(imported).any(|key| self.host.reads(component, key))
    }

    /// Adds a child at each transform, called `NAME instance 0` and so on. The children have the
    /// node's `components` in its place, fitted to its mesh. They do not draw that mesh.
    pub fn repeat(
        &mut self,
        node: usize,
        transforms: &[Affine3A],
        components: &[&str],
    ) -> Result<(), Problem> {
        let Some(label) = self.document.target_label(Target::Node(node)) else { return Ok(()) };
        let first = self.reserve(transforms)?;
        self.additions.nodes.extend(transforms.iter().enumerate().map(|(index, &transform)| {
            AddedNode { parent: node, name: format!("{label} instance {index}"), transform }
        }));
        let components = components.iter().map(|&key| key.to_owned()).collect();
        let copies = first..first + transforms.len();
        self.additions.repeats.push(AddedCopies { node, copies, components });
        Ok(())
    }

    /// Reports a problem with `target`, or with the whole file. An error counts as a warning,
    /// unless it is that of a limit.
    pub fn report(&mut self, target: impl Into<Option<Target>>, problem: Problem) {
        if self.is_over_a_limit {
            return;
        }
        self.is_over_a_limit = problem.is_limit();
        let label = target.into().and_then(|target| self.document.target_label(target));
        let mut problem = problem.with_node(label);
        if !self.is_over_a_limit {
            problem.soften();
        }
        problem.details.key.get_or_insert_with(|| self.format.to_owned());
        self.problems.push(problem);
    }

    /// The keys in the `extras` of a node and of its mesh.
    fn own_keys(&self, node: usize) -> impl Iterator<Item = &str> {
        let (document, node) = (self.document, self.document.nodes().raw.get(node));
        let tables = node.into_iter().flat_map(|node| [node.extras, document.mesh_extras(node)]);
        tables.flat_map(|table| document.extras(table)).map(|extra| &*document.keys[extra.key])
    }

    /// Checks that nodes can be added at `transforms`, and returns the index of the first.
    fn reserve(&self, transforms: &[Affine3A]) -> Result<usize, Problem> {
        let first = self.document.nodes().len() + self.additions.nodes.len();
        if first + transforms.len() > self.limits.nodes {
            Err(self.limits.too_many_nodes())
        } else if transforms.iter().all(Affine3A::is_finite) {
            Ok(first)
        } else {
            Err(Problem::error(code::NOT_FINITE, "a transform is not finite"))
        }
    }
}

impl fmt::Debug for Import<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Import").field(&self.path()).finish()
    }
}
