//! What a build step has changed in one node, for one instance of its file.

use glam::{Affine3A, Quat, Vec3};

use crate::ids::MaterialId;

/// What it does not set is as the file has it.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Alteration {
    pub(crate) translation: Option<Vec3>,
    pub(crate) rotation: Option<Quat>,
    pub(crate) scale: Option<Vec3>,
    pub(crate) is_hidden: bool,
    /// For each primitive of the node's mesh, or for none, the material in place of its own.
    pub(crate) materials: Vec<Option<MaterialId>>,
}

/// A scale, a rotation and a translation.
type Pose = (Vec3, Quat, Vec3);

impl Alteration {
    /// Adds what another component of the node asks for.
    pub(crate) fn merge(&mut self, other: Self) {
        self.translation = other.translation.or(self.translation);
        self.rotation = other.rotation.or(self.rotation);
        self.scale = other.scale.or(self.scale);
        self.is_hidden |= other.is_hidden;
        if !other.materials.is_empty() {
            self.materials = other.materials;
        }
    }

    /// The pose of a node that has the pose `written` in its file.
    pub(crate) fn pose(&self, written: Pose) -> Pose {
        let (mut scale, mut rotation, translation) = written;
        // Blender exports a mirror in X as a half turn and three negative scales. Half of that
        // would stand the node on its head, so it is read as the mirror that it was.
        if scale.max_element() < 0.0 && (self.rotation.is_some() || self.scale.is_some()) {
            scale *= Vec3::new(1.0, -1.0, -1.0);
            rotation *= Quat::from_xyzw(1.0, 0.0, 0.0, 0.0);
        }
        let translation = self.translation.unwrap_or(translation);
        (self.scale.unwrap_or(scale), self.rotation.unwrap_or(rotation), translation)
    }

    /// The local transform of such a node, unless this leaves it where it is.
    pub(crate) fn transform(&self, written: Pose) -> Option<Affine3A> {
        let is_moved = self.translation.or(self.scale).is_some() || self.rotation.is_some();
        let (scale, rotation, translation) = is_moved.then(|| self.pose(written))?;
        Some(Affine3A::from_scale_rotation_translation(scale, rotation, translation))
    }
}
