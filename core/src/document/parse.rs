//! One borrowed pass over a file's JSON.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use super::container::{Container, ends_early};
use super::json::{self, Whole};
use super::nodes::{Nodes, Reader};
use super::text::Text;
use super::{Document, Material, Mesh, Scene, label, version};
use crate::diagnostic::{Excerpt, Problem, code};
use crate::limits::Limits;

#[derive(Default)]
struct Root<'a> {
    asset: Option<json::Asset<'a>>,
    scene: Option<Whole>,
    scenes: Vec<json::Scene<'a>>,
    meshes: Vec<json::Mesh<'a>>,
    materials: Vec<json::Material<'a>>,
    accessors: Vec<json::Accessor>,
    views: Vec<json::View>,
    buffers: Vec<json::Buffer<'a>>,
    required_extensions: Vec<String>,
}

struct RootVisitor<'r, 'a>(&'r mut Reader<'a>);

impl<'a> Visitor<'a> for RootVisitor<'_, 'a> {
    type Value = Root<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a glTF document")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<Root<'a>, A::Error> {
        let (mut root, mut has_nodes) = (Root::default(), false);
        while let Some(json::Str(key)) = members.next_key()? {
            match &*key {
                "asset" => root.asset = members.next_value()?,
                "scene" => root.scene = members.next_value()?,
                "scenes" => root.scenes = members.next_value()?,
                "nodes" if std::mem::replace(&mut has_nodes, true) => {
                    return Err(serde::de::Error::duplicate_field("nodes"));
                }
                "nodes" => members.next_value_seed(Nodes(self.0))?,
                "meshes" => root.meshes = members.next_value()?,
                "materials" => root.materials = members.next_value()?,
                "accessors" => root.accessors = members.next_value()?,
                "bufferViews" => root.views = members.next_value()?,
                "buffers" => root.buffers = members.next_value()?,
                "extensionsRequired" => root.required_extensions = members.next_value()?,
                _ => _ = members.next_value::<IgnoredAny>()?,
            }
        }
        Ok(root)
    }
}

/// Gives the document, and pushes what is wrong with it that does not stop it from being read.
pub(super) fn parse(
    path: &str,
    Container { json, binary }: Container,
    limits: &Limits,
    problems: &mut Vec<Problem>,
) -> Result<Document, Problem> {
    let mut reader = Reader::new(&json, limits.nodes);
    let mut parser = serde_json::Deserializer::from_str(&json);
    let parsed = parser.deserialize_map(RootVisitor(&mut reader));
    let root = match parsed.and_then(|root| parser.end().map(|()| root)) {
        Ok(root) => root,
        Err(_) if reader.over_limit => {
            return Err(limits.too_many_nodes());
        }
        Err(error) => return Err(explain(&json, &error, reader)),
    };
    version::check(root.asset.as_ref())?;
    problems.extend(version::unknown_extensions(&root.required_extensions));

    let mut document = assemble(root, &mut reader)
        .map_err(|error| Problem::error(code::INVALID_JSON, format!("in extras: {error}")))?;
    let Reader { lists, unescaped, keys, odd_extras, .. } = reader;
    let mut keys: Vec<_> = keys.into_iter().collect();
    keys.sort_unstable_by_key(|&(_, index)| index);
    document.keys = keys.into_iter().map(|(key, _)| key).collect();
    document.meta_key = document.keys.iter().position(|key| &**key == super::META_KEY);
    (document.path, document.binary, document.lists) = (path.to_owned(), binary, lists);
    document.text = Text::new(json, unescaped);

    problems.extend(odd_extras.map(|node| {
        Problem::note(code::EXTRAS_NOT_A_TABLE, "extras that are not a table hold no properties")
            .node(document.label(node))
    }));
    Ok(document)
}

/// Everything that is not in the reader's lists.
fn assemble<'a>(root: Root<'a>, reader: &mut Reader<'a>) -> serde_json::Result<Document> {
    let generator = root.asset.and_then(|asset| asset.generator);
    let mut document = Document {
        renumbers_keys: generator.as_deref().is_some_and(version::is_blender_5),
        generator,
        default_scene: root.scene,
        accessors: root.accessors,
        views: root.views,
        ..Document::default()
    };
    for json::Scene { name, nodes, extras } in root.scenes {
        let (roots, extras) = (nodes.unwrap_or_default(), reader.split(extras)?);
        document.scenes.push(Scene { name, roots, extras });
    }
    for json::Mesh { name, primitives, extras } in root.meshes {
        document.meshes.push(Mesh { name, primitives, extras: reader.split(extras)? });
    }
    for json::Material { name, extras } in root.materials {
        document.materials.push(Material { name, extras: reader.split(extras)? });
    }
    let uris = root.buffers.into_iter().map(|buffer| buffer.uri.map(|uri| reader.keep(&uri.0)));
    document.buffers = uris.collect();
    Ok(document)
}

/// Names the cause of a failed parse.
fn explain(json: &str, error: &serde_json::Error, reader: Reader<'_>) -> Problem {
    #[derive(Deserialize)]
    struct OnlyAsset<'a> {
        #[serde(borrow)]
        asset: Option<json::Asset<'a>>,
    }

    if error.is_eof() {
        return ends_early();
    }
    // glTF 1.0 and other JSON formats fail on their shape, but their version is the real cause.
    if error.is_data()
        && let Ok(OnlyAsset { asset }) = serde_json::from_str(json)
        && let Err(problem) = version::check(asset.as_ref())
    {
        return problem;
    }

    let line = json.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default().trim_end();
    let at = line.floor_char_boundary(error.column().saturating_sub(1));
    let (problem, highlight) = match non_finite_word(line, at) {
        Some(word) => {
            let message = format!("{} is not a finite number", &line[word.clone()]);
            let problem = Problem::error(code::NOT_FINITE, message)
                .help("JSON has no NaN or infinity: give it an ordinary value");
            let key =
                line[..word.start].rsplit_once(':').and_then(|(key, _)| key.rsplit('"').nth(1));
            (key.into_iter().fold(problem, Problem::key), word)
        }
        None if error.is_data() => {
            (Problem::error(code::INVALID_GLTF, error.to_string()), at..at + 1)
        }
        None => (Problem::error(code::INVALID_JSON, format!("invalid JSON: {error}")), at..at + 1),
    };
    let problem = problem.excerpt(Some(Excerpt::new(line, error.line(), highlight)));
    let Some(name) = reader.current else { return problem };
    let text = Text::new(json.to_owned(), reader.unescaped);
    problem.node(label(text.get(name), reader.lists.nodes.len()))
}

/// The `NaN` or `Infinity`, however its writer spells it, at which a parse stopped.
fn non_finite_word(line: &str, at: usize) -> Option<std::ops::Range<usize>> {
    let is_letter = |c: char| c.is_ascii_alphabetic();
    let start = line[..at].trim_end_matches(is_letter).len();
    let end = line.len() - line[at..].trim_start_matches(is_letter).len();
    let is_word = |word: &&str| word.eq_ignore_ascii_case(&line[start..end]);
    ["nan", "inf", "infinity"].iter().any(is_word).then_some(start..end)
}
