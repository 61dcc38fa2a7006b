//! The marked entities, and where each has lately been.

use std::collections::{BTreeMap, VecDeque};

use glam::{Affine3A, Quat, Vec3};
use serde::{Serialize, Serializer};

/// The add-on refuses a file with more.
pub(super) const MOST_MARKED: usize = 256;
/// Blender keeps the whole trail. These cover the four seconds for which it may be busy.
const POINTS_SENT: usize = 128;
/// An entity that has moved fewer metres than this gets no new point.
const SHORTEST_STEP: f32 = 0.05;
/// The add-on refuses larger numbers, which only an entity that physics has thrown away has.
const FURTHEST: f32 = 1e9;

/// It serialises as a list.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Trails {
    /// By a hash of the game's own id.
    marked: BTreeMap<u64, Marked>,
    /// How many entities have been marked so far, which numbers them for Blender.
    count: u64,
    /// Whether there were more than [`MOST_MARKED`].
    pub(super) is_cut: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
struct Marked {
    id: u64,
    name: String,
    position: Vec3,
    rotation: Quat,
    /// How many points of the trail came before those that are listed.
    first: u64,
    trail: VecDeque<Vec3>,
}

impl Trails {
    /// These trails a moment later. An entity that is not among `marked` is forgotten.
    pub(super) fn extended(&self, marked: impl Iterator<Item = (u64, String, Affine3A)>) -> Self {
        let mut next = Self { count: self.count, ..Self::default() };
        for (key, name, place) in marked {
            if next.marked.len() == MOST_MARKED {
                next.is_cut = true;
                break;
            }
            let known = self.marked.get(&key).cloned();
            if !place.is_finite() || place.translation.abs().max_element() > FURTHEST {
                next.marked.extend(known.map(|known| (key, known)));
                continue;
            }
            let mut entity = known.unwrap_or_else(|| {
                next.count += 1;
                Marked { id: next.count, ..Marked::default() }
            });
            entity.name = name;
            entity.move_to(place);
            next.marked.insert(key, entity);
        }
        next
    }
}

impl Marked {
    fn move_to(&mut self, place: Affine3A) {
        self.position = place.translation.into();
        // An entity that is scaled to nothing has no rotation.
        if place.matrix3.determinant().is_normal() {
            let rotation = place.to_scale_rotation_translation().1.normalize();
            self.rotation = if rotation.is_finite() { rotation } else { self.rotation };
        }
        if self.trail.back().is_none_or(|last| last.distance(self.position) >= SHORTEST_STEP) {
            self.trail.push_back(self.position);
        }
        if self.trail.len() > POINTS_SENT {
            self.trail.pop_front();
            self.first += 1;
        }
    }
}

impl Serialize for Trails {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.marked.values())
    }
}
