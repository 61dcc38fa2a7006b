use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::io::Read;

use gltf_components::{AssetPath, Diagnostic, Level, Loader, Problem};
use serde::{Deserialize, Deserializer, de};

use super::Sound;

const FORMAT: &str = "gltf-components-sound-bank";
const VERSION: u64 = 1;

/// Room for 100,000 events, and a stop before a clip that was named by mistake fills the memory.
const LARGEST_FILE: u64 = 16 << 20;

/// A suggestion compares a name with every event, so only this many unknown names get one.
const MOST_SUGGESTIONS: usize = 20;

/// Which clip each [`Sound::event`] stands for.
///
/// ```
/// use gltf_components::{Loader, Memory, Registry};
/// use gltf_components_std::sound::Bank;
///
/// let bank = r#"{
///     "format": "gltf-components-sound-bank",
///     "version": 1,
///     "events": {"event:/horn": {"clip": "horn.wav", "gain": 0.5}}
/// }"#;
/// let files = Memory::new().with("audio/bank.json", bank).with("audio/horn.wav", []);
/// let bank = Bank::load(&Loader::with_source(Registry::new(), files), "audio/bank.json")?;
/// assert_eq!(bank.get("event:/horn").unwrap().clip.as_str(), "audio/horn.wav");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bank {
    path: AssetPath,
    events: BTreeMap<String, SoundEvent>,
}

/// One entry of a [`Bank`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SoundEvent {
    /// The audio file, relative to the asset root.
    pub clip: AssetPath,
    /// Multiplies the clip's amplitude wherever it is played.
    pub gain: f32,
}

impl Bank {
    /// What stands before the path in an event that names a file.
    pub const FILE_PREFIX: &str = "file:";

    /// Reads the bank at `path` under the loader's asset root, and checks that its clips exist.
    pub fn load(loader: &Loader, path: &str) -> Result<Self, BankError> {
        let fail = |faults| BankError { path: path.to_owned(), faults };
        let file = read(loader, path)
            .and_then(|bytes| parse(&bytes))
            .map_err(|fault| fail(vec![fault]))?;

        let (mut bank, mut faults) =
            (Self { path: path.into(), events: BTreeMap::new() }, Vec::new());
        for (name, entry) in file.events.0 {
            match bank.check_entry(loader, &name, entry) {
                Ok(event) => _ = bank.events.insert(name, event),
                Err(fault) => faults.push(format!("event {name:?}: {fault}")),
            }
        }
        if faults.is_empty() { Ok(bank) } else { Err(fail(faults)) }
    }

    /// A bank of only the clips that the level names itself. See [`with_files`](Self::with_files).
    pub fn of_files(loader: &Loader, level: &Level) -> Self {
        Self { path: level.path().into(), events: BTreeMap::new() }.with_files(loader, level)
    }

    /// Adds each event of the level that names a file, as `file:sounds/horn.wav` does. That path
    /// starts at the asset root. A file that is missing is left out.
    #[must_use]
    pub fn with_files(mut self, loader: &Loader, level: &Level) -> Self {
        let on_nodes = level.query::<Sound>().map(|(_, sound)| sound);
        for Sound { event, .. } in on_nodes.chain(level.scene().get()) {
            if let Some(clip) = event.strip_prefix(Self::FILE_PREFIX)
                && !self.events.contains_key(event)
                && loader.open(clip).is_ok()
            {
                self.events.insert(event.clone(), SoundEvent { clip: clip.into(), gain: 1.0 });
            }
        }
        self
    }

    fn check_entry(
        &self,
        loader: &Loader,
        name: &str,
        WrittenEvent { clip, gain }: WrittenEvent,
    ) -> Result<SoundEvent, String> {
        if name.is_empty() {
            return Err("it has no name".into());
        }
        if self.events.contains_key(name) {
            return Err("it is listed twice".into());
        }
        let gain = gain.unwrap_or(1.0);
        if !(0.0..=100.0).contains(&gain) {
            return Err(format!("`gain` is {gain}, and must be from 0 to 100"));
        }
        let clip =
            self.path.resolve(&clip).and_then(|clip| loader.open(clip.as_str()).map(|_| clip));
        Ok(SoundEvent { clip: clip.map_err(|problem| format!("`clip`: {problem}"))?, gain })
    }

    /// The event with exactly this name.
    pub fn get(&self, name: &str) -> Option<&SoundEvent> {
        self.events.get(name)
    }

    /// Every event, sorted by name.
    pub fn events(&self) -> impl ExactSizeIterator<Item = (&str, &SoundEvent)> {
        self.events.iter().map(|(name, event)| (name.as_str(), event))
    }

    /// An error for each sound of the level, on a node or on its scene, whose event is not here.
    ///
    /// An empty event is left out: the load has warned of it. So is one that names a file.
    pub fn check(&self, level: &Level) -> Vec<Diagnostic> {
        // One slip is often on many nodes, and they all share its suggestion.
        let mut problems = HashMap::new();
        let mut problem_with = |Sound { event, .. }: &Sound| {
            if event.is_empty()
                || event.starts_with(Self::FILE_PREFIX)
                || self.events.contains_key(event)
            {
                return None;
            }
            let suggests = problems.len() < MOST_SUGGESTIONS;
            let problem = problems.entry(event.clone());
            Some(problem.or_insert_with(|| self.unknown_event(event, suggests)).clone())
        };
        let scene = level.scene();
        let on_scene = scene.get::<Sound>().and_then(&mut problem_with);
        let on_nodes = level.query::<Sound>();
        let mut diagnostics =
            level.diagnose(on_nodes.filter_map(|(node, sound)| Some((node, problem_with(sound)?))));
        diagnostics.extend(scene.diagnose(on_scene));
        diagnostics
    }

    fn unknown_event(&self, event: &str, suggests: bool) -> Problem {
        let problem =
            Problem::error("unknown-sound-event", format!("{} has no event {event:?}", self.path));
        let problem = problem.key("sound_event").help("add it to the bank, or correct the name");
        if suggests {
            problem.did_you_mean(event, self.events.keys().map(String::as_str))
        } else {
            problem
        }
    }
}

fn read(loader: &Loader, path: &str) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    let file = loader.open(path).map_err(|problem| problem.to_string())?;
    file.take(LARGEST_FILE + 1).read_to_end(&mut bytes).map_err(|error| error.to_string())?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(format!("it is over the limit of {} MiB", LARGEST_FILE >> 20));
    }
    Ok(bytes)
}

/// Reads the header first, so that a newer file is refused for its version and not for its shape.
fn parse(bytes: &[u8]) -> Result<File, String> {
    let json = utf8(bytes)?.trim_start_matches('\u{feff}');
    let header: serde_json::Value =
        serde_json::from_str(json).map_err(|error| format!("it is not JSON: {error}"))?;
    if header["format"] != FORMAT {
        return Err(format!("it is not a sound bank, which has \"format\": \"{FORMAT}\""));
    }
    match header["version"].as_u64() {
        Some(VERSION) => serde_json::from_str(json).map_err(|error| error.to_string()),
        Some(newer) if newer > VERSION => Err(format!(
            "it is version {newer}, and this program reads version {VERSION}: update gltf-components"
        )),
        _ => Err(format!("`version` must be the number {VERSION}")),
    }
}

/// Returns the file as text, or says which other encoding it seems to have.
fn utf8(bytes: &[u8]) -> Result<&str, String> {
    // JSON starts with ASCII, so zeros give a wider encoding away even with no byte order mark.
    let fault = match bytes {
        [0xFF, 0xFE, 0, 0, ..]
        | [0, 0, 0xFE, 0xFF, ..]
        | [1..=0x7F, 0, 0, 0, ..]
        | [0, 0, 0, 1..=0x7F, ..] => "it is UTF-32".into(),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [1..=0x7F, 0, ..] | [0, 1..=0x7F, ..] => {
            "it is UTF-16".into()
        }
        _ => match str::from_utf8(bytes) {
            Ok(text) => return Ok(text),
            Err(error) => {
                let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
                format!("it is in another encoding, or is not text (see line {line})")
            }
        },
    };
    Err(format!("{fault}: save it as UTF-8"))
}

// People type this file, so a member that nobody reads is a slip.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: de::IgnoredAny,
    #[serde(rename = "version")]
    _version: de::IgnoredAny,
    events: Entries,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an object such as {"clip": "horn.wav"}"#)]
struct WrittenEvent {
    clip: String,
    gain: Option<f32>,
}

/// An object's members as a list, since a map would drop one of two with the same name.
struct Entries(Vec<(String, WrittenEvent)>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> de::Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with a member for each event")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some(member) = members.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// Why a [`Bank`] did not load.
#[derive(Clone, PartialEq, Eq)]
pub struct BankError {
    path: String,
    faults: Vec<String>,
}

impl fmt::Display for BankError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot load the sound bank {:?}:", self.path)?;
        let separator = if self.faults.len() == 1 { " " } else { "\n  " };
        // serde quotes member names as they stand, and they could drive a terminal.
        let printable = |fault: &String| fault.replace(char::is_control, "\u{fffd}");
        self.faults.iter().try_for_each(|fault| write!(f, "{separator}{}", printable(fault)))
    }
}

impl fmt::Debug for BankError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for BankError {}
