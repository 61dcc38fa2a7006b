//! `KHR_audio_emitter`: each source of each emitter is a `sound`.

use glam::Affine3A;
use gltf_components::file::Target;
use gltf_components::{Import, Problem};
use gltf_components_std::sound::Bank;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::reading::{entry, invalid, node_name, not_imported, parse};

pub(crate) const NAME: &str = "KHR_audio_emitter";

/// What a node or a scene has.
#[derive(Deserialize)]
struct EmitterList {
    #[serde(default)]
    emitters: Vec<usize>,
    /// Earlier drafts give a node only one.
    emitter: Option<usize>,
}

#[derive(Deserialize)]
struct KhrEmitter {
    #[serde(rename = "type")]
    kind: EmitterKind,
    gain: Option<f64>,
    #[serde(default)]
    sources: Vec<usize>,
    #[serde(default)]
    positional: Positional,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum EmitterKind {
    Global,
    Positional,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Positional {
    shape_type: Option<String>,
    distance_model: Option<Value>,
    ref_distance: Option<Value>,
    max_distance: Option<Value>,
    rolloff_factor: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct KhrSource {
    audio: Option<usize>,
    gain: Option<f64>,
    #[serde(alias = "pitchSpeed")]
    playback_rate: Option<Value>,
    #[serde(default, rename = "loop")]
    looping: bool,
    #[serde(default, alias = "autoPlay")]
    autoplay: bool,
}

#[derive(Deserialize)]
struct Audio {
    uri: Option<String>,
}

type Properties = Vec<(&'static str, Value)>;

pub(crate) fn translate(file: &mut Import<'_>) {
    for (target, json) in file.targets() {
        if let Some(json) = json["extensions"].get(NAME) {
            let added = parse(json, "the list of emitters").and_then(|it| add(file, target, it));
            added.unwrap_or_else(|problem| file.report(target, problem));
        }
    }
}

fn add(file: &mut Import<'_>, owner: Target, listed: EmitterList) -> Result<(), Problem> {
    let (tables, mut count) = (&file.json()["extensions"][NAME], 0);
    for index in listed.emitters.into_iter().chain(listed.emitter) {
        let emitter = entry::<KhrEmitter>(tables, "emitters", index);
        let Ok(emitter) = emitter.map_err(|problem| file.report(owner, problem)) else { continue };
        file.spend(emitter.sources.len())?;
        if emitter.positional.shape_type.as_deref() == Some("cone") {
            file.report(owner, not_imported("a cone", "the sound is as loud in every direction"));
        }
        for &source in &emitter.sources {
            let sound = sound(file, owner, &emitter, source);
            let Ok(sound) = sound.map_err(|problem| file.report(owner, problem)) else { continue };
            // An owner has one `sound`, so the others go on children.
            let target = match owner {
                _ if count == 0 => owner,
                Target::Node(node) => {
                    let name = format!("{} sound {count}", node_name(file.json(), node));
                    file.add_child(node, &name, Affine3A::IDENTITY)?
                }
                _ => return Err(not_imported("a second sound on a scene", "only the first plays")),
            };
            sound.into_iter().for_each(|(key, value)| file.set(target, key, value));
            count += 1;
        }
    }
    Ok(())
}

fn sound(
    file: &mut Import<'_>,
    owner: Target,
    emitter: &KhrEmitter,
    source: usize,
) -> Result<Properties, Problem> {
    let tables = &file.json()["extensions"][NAME];
    let source: KhrSource = entry(tables, "sources", source)?;
    let audio = source.audio.ok_or_else(|| invalid("a source names no audio"))?;
    let uri = entry::<Audio>(tables, "audio", audio)?.uri.filter(|uri| !uri.starts_with("data:"));
    let uri = uri.ok_or_else(|| {
        not_imported("embedded audio", "the sound is left out").help("export the clip as a file")
    })?;
    let event = format!("{}{}", Bank::FILE_PREFIX, file.file(owner, &uri)?);

    let mut sound = vec![
        ("sound", json!(true)),
        ("sound_event", json!(event)),
        ("sound_gain", json!(emitter.gain.unwrap_or(1.0) * source.gain.unwrap_or(1.0))),
        ("sound_loop", json!(source.looping)),
        ("sound_autoplay", json!(source.autoplay)),
        ("sound_spatial", json!(emitter.kind == EmitterKind::Positional)),
    ];
    // These have the same defaults in both formats.
    let optional = [
        ("sound_pitch", &source.playback_rate),
        ("sound_distance_law", &emitter.positional.distance_model),
        ("sound_reference_distance", &emitter.positional.ref_distance),
        ("sound_max_distance", &emitter.positional.max_distance),
        ("sound_rolloff", &emitter.positional.rolloff_factor),
    ];
    sound.extend(optional.into_iter().filter_map(|(key, value)| Some((key, value.clone()?))));
    Ok(sound)
}
