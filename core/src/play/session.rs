//! One run of a game that Blender has started.

use std::fmt::Display;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, io};

use glam::Affine3A;
use serde::Serialize;

use super::editor::{EditorFile, StartingPlace, VERSION, View};
use super::keep::{KeptObject, kept_objects};
use super::state::ObjectState;
use super::trails::{MOST_MARKED, Trails};
use crate::hash::hash;
use crate::level::{Level, Node};
use crate::load::{Loader, replace_file};
use crate::source::stamp_of;

/// The environment variable in which Play gives the path of the level's file.
pub const VARIABLE: &str = "GLTF_COMPONENTS_PLAY";

/// At 50 m/s, a car's trail has a point every 1.7 m.
const BETWEEN_POINTS: Duration = Duration::from_millis(33);
/// Blender draws the marked entities no more often than this.
const BETWEEN_REPORTS: Duration = Duration::from_millis(100);

/// The link to the Blender that has started this game.
///
/// ```no_run
/// use gltf_components::play::{ObjectState, Play};
/// use gltf_components::{Loader, Registry};
///
/// let loader = Loader::new(Registry::linked()?, "assets");
/// let mut play = Play::from_env("assets")?;
/// let level = loader.load(play.as_ref().map_or("track.glb", Play::level))?;
/// let player = play.as_ref().and_then(Play::start).map(|start| start.feet).unwrap_or_default();
/// loop {
///     if let Some(play) = &mut play {
///         play.update([(0, "Player", player)]);
///         play.answer(&loader, &level, |node| Some(ObjectState::at(node.world_transform())));
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Play {
    level: String,
    /// The level's file, beside which the others are.
    file: PathBuf,
    session: String,
    start: Option<StartingPlace>,
    /// What Blender last said. It is `None` once Blender has stopped, or has started another game.
    editor: Option<EditorFile>,
    editor_stamp: Option<u64>,
    /// Why Blender's latest file was not taken.
    editor_fault: Option<String>,
    /// The number of the last request for Keep that has been answered.
    answered: Option<u64>,
    trails: Trails,
    last_point: Option<Instant>,
    last_report: Option<Instant>,
    has_news: bool,
    /// An answer that is yet to be written. On Windows that fails while Blender reads the last.
    unsent_answer: Option<Answer>,
}

/// What both of the game's files start with.
#[derive(Serialize)]
struct GameFile<'a, T> {
    version: u32,
    session: &'a str,
    #[serde(flatten)]
    content: T,
}

#[derive(Serialize)]
struct Report<'a> {
    problems: Vec<String>,
    marked: &'a Trails,
}

#[derive(Debug, Serialize)]
struct Answer {
    request: u64,
    objects: Vec<KeptObject>,
}

impl Play {
    /// Connects to Blender, if its Play button has started this game. `root` is the asset root.
    ///
    /// In a release build and on wasm it is always `None`, and looks at nothing.
    ///
    /// # Errors
    ///
    /// As for [`open`](Self::open).
    pub fn from_env(root: impl AsRef<Path>) -> io::Result<Option<Self>> {
        if cfg!(any(not(debug_assertions), target_family = "wasm")) {
            return Ok(None);
        }
        let level = env::var_os(VARIABLE).filter(|level| !level.is_empty());
        level.map(|level| Self::open(root, level)).transpose()
    }

    /// Connects through the files beside `level`, in any build. This is for a tool, which reads
    /// [`VARIABLE`] itself. Unless Blender has left a file there, nothing is ever written.
    ///
    /// # Errors
    ///
    /// If the level is not a file under `root`, or Blender's file cannot be understood.
    pub fn open(root: impl AsRef<Path>, level: impl AsRef<Path>) -> io::Result<Self> {
        let (file, editor_path) = (level.as_ref(), beside(level.as_ref(), "editor"));
        let editor_stamp = stamp_of(&editor_path);
        let editor = editor_stamp.map(|_| EditorFile::read(&editor_path)).transpose()?;
        let mut play = Self {
            level: path_from_root(root.as_ref(), file)?,
            file: std::path::absolute(file)?,
            session: editor.as_ref().map(|editor| editor.session.clone()).unwrap_or_default(),
            start: editor.as_ref().and_then(|editor| editor.start),
            editor,
            editor_stamp,
            editor_fault: None,
            answered: None,
            trails: Trails::default(),
            last_point: None,
            last_report: None,
            has_news: true,
            unsent_answer: None,
        };
        play.write_files();
        Ok(play)
    }

    /// The level that Blender has open, relative to the asset root. Load it in place of your first.
    pub fn level(&self) -> &str {
        &self.level
    }

    /// Where to start, after Play From Here.
    pub fn start(&self) -> Option<StartingPlace> {
        self.start
    }

    /// Blender's viewport, for as long as the game's camera is to follow it.
    pub fn view(&self) -> Option<View> {
        self.editor.as_ref()?.view
    }

    /// Hears from Blender, and shows it the `marked` entities. Call it in every frame.
    ///
    /// Each has an id that tells it from the others, a name, and its transform in the level's space.
    pub fn update<I: Hash, N: Display>(
        &mut self,
        marked: impl IntoIterator<Item = (I, N, Affine3A)>,
    ) {
        self.read_editor();
        if is_due(&mut self.last_point, BETWEEN_POINTS) {
            let marked = marked.into_iter();
            let marked = marked.map(|(id, name, place)| (hash(id), name.to_string(), place));
            let trails = self.trails.extended(marked);
            self.has_news |= trails != self.trails;
            self.trails = trails;
        }
        self.write_files();
    }

    /// Answers Keep, if Blender is waiting for that. Call it in every frame in which the level runs.
    ///
    /// `level` is the running one, which `loader` has loaded. `state` says how the game has one of
    /// its nodes now, or gives `None` if the game has removed it.
    pub fn answer(
        &mut self,
        loader: &Loader,
        level: &Level,
        mut state: impl FnMut(Node<'_>) -> Option<ObjectState>,
    ) {
        let keep = self.editor.as_ref().and_then(|editor| editor.keep.as_ref());
        let Some(keep) = keep.filter(|keep| Some(keep.request) != self.answered) else { return };
        let objects = kept_objects(loader, level, &keep.objects, &mut state);
        self.answered = Some(keep.request);
        self.unsent_answer = Some(Answer { request: keep.request, objects });
        self.write_files();
    }

    fn read_editor(&mut self) {
        let path = beside(&self.file, "editor");
        let stamp = stamp_of(&path);
        if stamp == self.editor_stamp {
            return;
        }
        let fault = match stamp.map(|_| EditorFile::read(&path)).transpose() {
            Ok(editor) => {
                self.editor = editor.filter(|editor| editor.session == self.session);
                None
            }
            Err(why) if is_for_good(&why) => Some(why.to_string()),
            // Blender was replacing the file.
            Err(_) => return,
        };
        self.has_news |= fault != self.editor_fault;
        (self.editor_stamp, self.editor_fault) = (stamp, fault);
    }

    /// Writes what Blender has not been told. After a failure, the next call tries again.
    fn write_files(&mut self) {
        if self.editor.is_none() {
            return;
        }
        if self.unsent_answer.as_ref().is_some_and(|answer| self.write("kept", answer).is_ok()) {
            self.unsent_answer = None;
        }
        if self.has_news && is_due(&mut self.last_report, BETWEEN_REPORTS) {
            let too_many = || format!("only {MOST_MARKED} of the marked entities are shown");
            let problems = [self.editor_fault.clone(), self.trails.is_cut.then(too_many)];
            let problems = problems.into_iter().flatten().collect();
            self.has_news = self.write("game", Report { problems, marked: &self.trails }).is_err();
        }
    }

    fn write(&self, name: &str, content: impl Serialize) -> io::Result<()> {
        let file = GameFile { version: VERSION, session: &self.session, content };
        replace_file(&beside(&self.file, name), &serde_json::to_string(&file)?)
    }
}

/// Whether reading the same file again would fail in the same way.
fn is_for_good(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof)
}

fn beside(level: &Path, name: &str) -> PathBuf {
    level.with_added_extension(format!("{name}.play.json"))
}

/// Whether `pause` has passed since `last`, which then becomes now.
fn is_due(last: &mut Option<Instant>, pause: Duration) -> bool {
    let is_due = last.is_none_or(|last| last.elapsed() >= pause);
    if is_due {
        *last = Some(Instant::now());
    }
    is_due
}

fn path_from_root(root: &Path, level: &Path) -> io::Result<String> {
    let refuse = |why: &dyn Display| format!("cannot play {}: {why}", level.display());
    let file = level.canonicalize().map_err(|why| io::Error::new(why.kind(), refuse(&why)))?;
    let root = std::path::absolute(root)?;
    let inside = root.canonicalize().ok().and_then(|root| file.strip_prefix(root).ok());
    // Bevy also follows a link that leads out of the root.
    let Some(inside) = inside.or(level.strip_prefix(&root).ok()) else {
        let why = format!("export it into the game's asset folder, {}", root.display());
        return Err(io::Error::other(refuse(&why)));
    };
    Ok(Vec::from_iter(inside.iter().map(|part| part.to_string_lossy())).join("/"))
}
