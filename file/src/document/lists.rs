//! A file's nodes and extras, in flat lists so that none needs an allocation of its own.

use std::ops::Range;

use glam::{Affine3A, Quat, Vec3};

use super::json::Uint;
use crate::ids::{GltfNodeId, IdVec, KeyId, MeshId, RareId};

/// A node as its file has it. Each [`Span`] is a part of one of the document's lists.
pub struct GltfNode {
    /// The name, which is empty if the node has none.
    pub(super) name: Span,
    pub mesh: Option<MeshId>,
    pub(super) children: Span,
    pub extras: Span,
    pub(super) rare: Option<RareId>,
    pub(super) translation: [f32; 3],
    pub(super) rotation: [f32; 4],
    pub(super) scale: [f32; 3],
}

impl GltfNode {
    /// The node `{}`.
    pub(super) const EMPTY: Self = Self {
        name: Span::EMPTY,
        mesh: None,
        children: Span::EMPTY,
        extras: Span::EMPTY,
        rare: None,
        translation: [0.0; 3],
        rotation: [0.0, 0.0, 0.0, 1.0],
        scale: [1.0; 3],
    };

    /// Whether both have the same translation, rotation and scale, and neither can have a matrix.
    #[inline]
    pub fn has_same_trs(&self, other: &Self) -> bool {
        let trs = |node: &Self| (node.translation, node.rotation, node.scale);
        self.rare.is_none() && other.rare.is_none() && trs(self) == trs(other)
    }
}

/// The members that few nodes have. They are stored apart, so that the other nodes stay small.
#[derive(Default)]
pub(super) struct RareMembers {
    pub(super) matrix: Option<Affine3A>,
    pub(super) skin: Option<Uint>,
    /// The weights of the mesh's morph targets, in place of the mesh's own.
    pub(super) weights: Option<Vec<f32>>,
    pub(super) camera: Option<Uint>,
    pub(super) light: Option<Uint>,
    /// Whether a renderer draws the node many times.
    pub(super) is_gpu_instanced: bool,
}

/// One member of an `extras` object, its value not yet read.
#[derive(Clone, Copy)]
pub struct Extra {
    pub key: KeyId,
    /// Where the value is in [`ExtraList::values`].
    pub(super) value: Span,
    /// Where the value stood in the file's JSON. It is 0 for a value that an importer made.
    pub(super) offset: usize,
}

/// The members of every `extras` object of a file. Those of one object are together.
#[derive(Default)]
pub(super) struct ExtraList {
    members: Vec<StoredExtra>,
    /// The JSON of each member, in the same order.
    pub(super) values: Text,
}

/// An [`Extra`] in twelve bytes. Its value starts where that of the member before it ends.
#[derive(Clone, Copy)]
struct StoredExtra {
    key: KeyId,
    end: u32,
    offset: u32,
}

impl ExtraList {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.members.len()
    }

    /// Adds a member, and returns where its value is.
    pub(super) fn push(&mut self, key: KeyId, json: &str, offset: usize) -> Span {
        debug_assert!(u32::try_from(offset).is_ok(), "the JSON limit keeps offsets small");
        let value = self.values.push(json);
        self.members.push(StoredExtra { key, end: value.end, offset: offset as u32 });
        value
    }

    /// The members of one `extras` object.
    #[inline]
    pub(super) fn table(&self, table: Span) -> impl Iterator<Item = Extra> {
        let mut start = self.start_of(table.range().start);
        self.members[table.range()].iter().map(move |&StoredExtra { key, end, offset }| {
            let value = Span { start: std::mem::replace(&mut start, end), end };
            Extra { key, value, offset: offset as usize }
        })
    }

    /// Where the byte at `position` in the values stood in the file's JSON, if it is from there.
    pub(super) fn offset_in_file(&self, position: usize) -> Option<usize> {
        let index = self.members.partition_point(|member| member.end as usize <= position);
        let offset = self.members.get(index)?.offset as usize;
        (offset > 0).then(|| offset + position - self.start_of(index) as usize)
    }

    /// Where the value of the member at `index` starts.
    #[inline]
    fn start_of(&self, index: usize) -> u32 {
        self.members[..index].last().map_or(0, |before| before.end)
    }

    fn truncate(&mut self, length: usize) {
        self.values.0.truncate(self.start_of(length) as usize);
        self.members.truncate(length);
    }

    fn append(&mut self, later: Self, keys: &IdVec<KeyId, KeyId>) {
        let before = self.values.push(&later.values.0).start;
        self.members.extend(later.members.into_iter().map(|member| StoredExtra {
            key: keys[member.key],
            end: member.end + before,
            ..member
        }));
    }
}

#[derive(Default)]
pub(super) struct Lists {
    pub(super) nodes: IdVec<GltfNodeId, GltfNode>,
    pub(super) children: Vec<GltfNodeId>,
    pub(super) extras: ExtraList,
    pub(super) rare: IdVec<RareId, RareMembers>,
    pub(super) names: Text,
}

/// The length of each list that a node adds to while it is being read.
#[derive(Clone, Copy)]
pub(super) struct Lengths {
    children: usize,
    extras: usize,
    rare: usize,
    names: usize,
}

impl Lists {
    #[inline]
    pub(super) fn rare(&self, node: &GltfNode) -> Option<&RareMembers> {
        Some(&self.rare[node.rare?])
    }

    pub(super) fn rare_mut(&mut self, node: &mut GltfNode) -> &mut RareMembers {
        let add = || self.rare.push_and_get_key(RareMembers::default());
        let id = *node.rare.get_or_insert_with(add);
        &mut self.rare[id]
    }

    #[inline]
    pub(super) fn transform(&self, node: &GltfNode) -> Affine3A {
        if let Some(matrix) = self.rare(node).and_then(|rare| rare.matrix) {
            return matrix;
        }
        let rotation = Quat::from_array(node.rotation);
        // `normalize` can panic on a zero rotation. This gives NaN, which the loader reports.
        let rotation = rotation * rotation.length().recip();
        if !rotation.is_normalized() {
            return Affine3A::NAN;
        }
        let (scale, translation) = (Vec3::from(node.scale), Vec3::from(node.translation));
        Affine3A::from_scale_rotation_translation(scale, rotation, translation)
    }

    pub(super) fn lengths(&self) -> Lengths {
        Lengths {
            children: self.children.len(),
            extras: self.extras.len(),
            rare: self.rare.len(),
            names: self.names.0.len(),
        }
    }

    pub(super) fn truncate(&mut self, to: Lengths) {
        self.children.truncate(to.children);
        self.extras.truncate(to.extras);
        self.rare.truncate(to.rare);
        self.names.0.truncate(to.names);
    }

    /// Adds the lists of a later part of the file. `keys` maps its keys to the ones here.
    pub(super) fn append(&mut self, later: Self, keys: &IdVec<KeyId, KeyId>) {
        let before = self.lengths();
        self.nodes.extend(later.nodes.into_iter().map(|node| GltfNode {
            name: node.name.shifted(before.names),
            children: node.children.shifted(before.children),
            extras: node.extras.shifted(before.extras),
            rare: node.rare.map(|rare| (rare.index() + before.rare).into()),
            ..node
        }));
        self.extras.append(later.extras, keys);
        self.children.extend(later.children);
        self.rare.extend(later.rare);
        self.names.push(&later.names.0);
    }
}

/// A run of bytes in a document's text, or of items in one of its flat lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    const EMPTY: Self = Self { start: 0, end: 0 };

    #[inline]
    pub(super) fn new(start: usize, end: usize) -> Self {
        debug_assert!(
            start <= end && u32::try_from(end).is_ok(),
            "the JSON limit keeps spans small"
        );
        Self { start: start as u32, end: end as u32 }
    }

    /// Where `part` lies in `whole`, if it is a slice of it.
    #[inline]
    pub fn within(whole: &str, part: &str) -> Option<Self> {
        let start = part.as_ptr().addr().checked_sub(whole.as_ptr().addr())?;
        (start + part.len() <= whole.len()).then(|| Self::new(start, start + part.len()))
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    fn shifted(self, by: usize) -> Self {
        Self::new(self.start as usize + by, self.end as usize + by)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// Strings end to end, so that none needs an allocation of its own.
#[derive(Default)]
pub(super) struct Text(pub(super) String);

impl Text {
    pub(super) fn push(&mut self, text: &str) -> Span {
        let start = self.0.len();
        self.0.push_str(text);
        Span::new(start, self.0.len())
    }

    #[inline]
    pub(super) fn get(&self, span: Span) -> &str {
        &self.0[span.range()]
    }
}
