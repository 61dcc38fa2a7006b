//! A file's nodes and extras, in flat lists so that none needs an allocation of its own.

use glam::{Affine3A, Quat, Vec3};

use super::text::{Span, Text};

/// Stands for no index, where an `Option` would make every node larger.
pub(crate) const NONE: u32 = u32::MAX;

pub(crate) struct Node {
    /// Empty if it has none.
    pub(crate) name: Span,
    pub(crate) mesh: u32,
    pub(super) children: Span,
    pub(crate) extras: Span,
    /// An index into [`Lists::matrices`], for the rare node that has one.
    pub(super) matrix: u32,
    pub(super) translation: [f32; 3],
    pub(super) rotation: [f32; 4],
    pub(super) scale: [f32; 3],
}

/// One member of an `extras` object, its value not yet read.
#[derive(Clone, Copy)]
pub(crate) struct Extra {
    /// An index into the document's distinct keys.
    pub(crate) key: u32,
    pub(crate) value: Span,
    /// Where the value stood in the file's JSON.
    pub(super) offset: u32,
}

#[derive(Default)]
pub(crate) struct Lists {
    pub(crate) nodes: Vec<Node>,
    pub(super) children: Vec<u32>,
    pub(super) extras: Vec<Extra>,
    pub(super) matrices: Vec<Affine3A>,
    pub(super) names: Text,
    pub(super) values: Text,
}

impl Lists {
    pub(crate) fn transform(&self, node: &Node) -> Affine3A {
        if node.matrix != NONE {
            return self.matrices[node.matrix as usize];
        }
        let rotation = Quat::from_array(node.rotation);
        // Written out so that a zero rotation gives NaN, which is reported, and never a panic.
        let rotation = rotation * rotation.length().recip();
        let (scale, translation) = (Vec3::from(node.scale), Vec3::from(node.translation));
        if !rotation.is_normalized() {
            return Affine3A::NAN;
        }
        Affine3A::from_scale_rotation_translation(scale, rotation, translation)
    }

    /// The length of each list that a node adds to while it is being read.
    pub(super) fn mark(&self) -> [usize; 5] {
        let (names, values) = (self.names.0.len(), self.values.0.len());
        [self.children.len(), self.extras.len(), self.matrices.len(), names, values]
    }

    pub(super) fn rewind(&mut self, [children, extras, matrices, names, values]: [usize; 5]) {
        self.children.truncate(children);
        self.extras.truncate(extras);
        self.matrices.truncate(matrices);
        self.names.0.truncate(names);
        self.values.0.truncate(values);
    }

    /// Adds the lists of a later part of the file. `keys` gives each of its keys' index here.
    pub(super) fn append(&mut self, later: Self, keys: &[u32]) {
        let [children, extras, matrices, names, values] = self.mark();
        self.nodes.extend(later.nodes.into_iter().map(|node| Node {
            name: node.name.shifted(names),
            children: node.children.shifted(children),
            extras: node.extras.shifted(extras),
            matrix: node.matrix.saturating_add(matrices as u32),
            ..node
        }));
        self.extras.extend(later.extras.into_iter().map(|extra| Extra {
            key: keys[extra.key as usize],
            value: extra.value.shifted(values),
            ..extra
        }));
        self.children.extend(later.children);
        self.matrices.extend(later.matrices);
        self.names.keep(&later.names.0);
        self.values.keep(&later.values.0);
    }
}
