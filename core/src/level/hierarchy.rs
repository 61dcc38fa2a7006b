//! Every node of a level, with prefabs expanded. A node points into its file and copies nothing.

use std::ops::Range;
use std::sync::Arc;

use glam::Affine3A;

use crate::diagnostic::Holder;
use crate::document::{self, Document, NONE};

/// Parents come before their children, and the nodes of one instance are together.
#[derive(Default)]
pub(crate) struct Hierarchy {
    pub(crate) files: Vec<File>,
    pub(crate) instances: Vec<Instance>,
    pub(crate) links: Vec<Link>,
    /// Without the padding of an `Affine3A`, which is a quarter of it.
    pub(crate) worlds: Vec<[f32; 12]>,
}

pub(crate) struct File {
    pub(crate) document: Arc<Document>,
    pub(crate) scene_name: Option<String>,
    pub(crate) scene_extras: document::Span,
    /// The number of materials in the files before this one.
    pub(crate) first_material: u32,
}

/// One use of a file: the level itself, or a prefab under a holder.
pub(crate) struct Instance {
    pub(crate) file: u32,
    pub(crate) holder: u32,
    pub(crate) nodes: Range<u32>,
    /// A node of its own between the holder and the file's roots. It comes first in `nodes`.
    pub(crate) placement: Option<Box<Placement>>,
    /// Tells this instance from the holder's others, in a way that survives a reload.
    pub(crate) salt: u64,
}

impl Instance {
    /// The node that the file's roots hang from.
    pub(crate) fn top(&self) -> u32 {
        if self.placement.is_some() { self.nodes.start } else { self.holder }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Placement {
    pub(crate) name: String,
    pub(crate) transform: Affine3A,
}

#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub(crate) instance: u32,
    /// An index into the file's nodes, or [`NONE`] for a placement.
    pub(crate) source: u32,
    pub(crate) parent: u32,
}

impl Hierarchy {
    pub(crate) fn len(&self) -> u32 {
        self.links.len() as u32
    }

    pub(crate) fn link(&self, node: u32) -> Link {
        self.links[node as usize]
    }

    pub(crate) fn instance(&self, node: u32) -> &Instance {
        &self.instances[self.link(node).instance as usize]
    }

    pub(crate) fn file(&self, node: u32) -> &File {
        &self.files[self.instance(node).file as usize]
    }

    /// The node as its file has it. A placement is in no file.
    pub(crate) fn source(&self, node: u32) -> Option<(&Document, &document::Node)> {
        let document = &*self.file(node).document;
        Some((document, document.lists.nodes.get(self.link(node).source as usize)?))
    }

    pub(crate) fn name(&self, node: u32) -> Option<&str> {
        match self.source(node) {
            Some((document, source)) => document.name(source),
            None => Some(&self.instance(node).placement.as_ref()?.name),
        }
    }

    /// What messages call it.
    pub(crate) fn label(&self, node: u32) -> String {
        document::label(self.name(node).unwrap_or_default(), self.link(node).source as usize)
    }

    /// Its parent, that one's parent, and so on.
    pub(crate) fn ancestors(&self, node: u32) -> impl Iterator<Item = u32> {
        let parent = |node| Some(self.link(node).parent).filter(|&parent| parent != NONE);
        std::iter::successors(parent(node), move |&node| parent(node))
    }

    /// The labels from just below `top` down to `node`.
    pub(crate) fn path(&self, node: u32, top: u32) -> String {
        let above = self.ancestors(node).take_while(|&ancestor| ancestor != top);
        let line: Vec<u32> = std::iter::once(node).chain(above).collect();
        line.iter().rev().flat_map(|&node| ["/".to_owned(), self.label(node)]).collect()
    }

    /// One that is not finite has been reported, and counts as none.
    pub(crate) fn local(&self, node: u32) -> Affine3A {
        let local = match self.source(node) {
            Some((document, source)) => document.lists.transform(source),
            None => {
                self.instance(node).placement.as_ref().map_or(Affine3A::IDENTITY, |p| p.transform)
            }
        };
        if local.is_finite() { local } else { Affine3A::IDENTITY }
    }

    pub(crate) fn world(&self, node: u32) -> Affine3A {
        self.worlds.get(node as usize).map_or(Affine3A::IDENTITY, Affine3A::from_cols_array)
    }

    /// `node`, then the holder of its file, and so on outwards.
    pub(crate) fn outwards(&self, node: u32) -> impl Iterator<Item = u32> {
        let some = |node: u32| (node != NONE).then_some(node);
        std::iter::successors(some(node), move |&node| some(self.instance(node).holder))
    }

    /// `holder` and the holders around it, outermost first.
    pub(crate) fn prefab_chain(&self, holder: u32) -> Vec<Holder> {
        let link =
            |node| Holder { file: self.file(node).document.path.clone(), node: self.label(node) };
        let mut chain: Vec<_> = self.outwards(holder).map(link).collect();
        chain.reverse();
        chain
    }

    /// The file of a material, and the material's index there.
    pub(crate) fn material(&self, material: u32) -> (usize, usize) {
        let file = self.files.partition_point(|file| file.first_material <= material) - 1;
        (file, (material - self.files[file].first_material) as usize)
    }

    pub(crate) fn material_count(&self) -> u32 {
        self.files
            .last()
            .map_or(0, |last| last.first_material + last.document.materials.len() as u32)
    }
}
