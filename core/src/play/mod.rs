//! The game's side of Blender's Play button: which level to load, where to start, and the way back
//! for trails, poses and tuned values. Start at [`Play`].
//!
//! It all travels in three small files beside the level:
//!
//! | File | Written by | Has |
//! |---|---|---|
//! | `track.glb.editor.play.json` | Blender | The starting place, the view, and the objects to keep |
//! | `track.glb.game.play.json` | The game | The marked entities, with the ends of their trails |
//! | `track.glb.kept.play.json` | The game | How those objects differ from the level |

mod editor;
mod keep;
mod session;
mod state;
mod trails;
mod values;

pub use editor::{Lens, StartingPlace, View};
pub use session::{Play, VARIABLE};
pub use state::ObjectState;
