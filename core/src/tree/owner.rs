//! Where a node, a material or the scene is in the level, and logging a problem under its name.

use super::hierarchy::Tree;
use crate::diagnostic::{Log, Severity, code};
use crate::document::label_of;
use crate::ids::{FileId, NodeId, OwnerId};
use crate::value::{Finding, Origin, OwnedRaw};

impl OwnerId {
    pub(crate) fn file(self, tree: &Tree) -> FileId {
        match self {
            Self::Node(node) => tree.instance(node).file,
            Self::Material(material) => tree.material(material).0,
            Self::Scene => FileId::LEVEL,
        }
    }

    /// The node that brought the owner's file into the level.
    fn holder(self, tree: &Tree) -> Option<NodeId> {
        match self {
            Self::Node(node) => tree.instance(node).holder,
            _ => tree.files[self.file(tree)].first_holder,
        }
    }

    /// What messages call the owner.
    pub(crate) fn label(self, tree: &Tree) -> String {
        match self {
            Self::Node(node) => tree.label(node),
            Self::Material(material) => {
                let (_, index, material) = tree.material(material);
                label_of("material", material.name.as_deref(), index)
            }
            Self::Scene => {
                label_of("scene", tree.files.first().and_then(|it| it.scene_name.as_deref()), 0)
            }
        }
    }

    /// Logs a problem with one of the owner's properties, under the file where that is written.
    pub(crate) fn log(self, tree: &Tree, finding: Finding, log: &mut Log) {
        let origin = finding.origin();
        let at = finding.at.as_ref().map(OwnedRaw::as_raw);
        let home = &tree.files[self.file(tree)].document;
        let document = at.and_then(|raw| raw.place.document).unwrap_or(home);
        let holder = if origin == Origin::PrefabScene { self.node() } else { self.holder(tree) };

        let mut problem = finding.problem.with_node(self.label(tree));
        problem.details.message += match origin {
            Origin::Own | Origin::Imported => "",
            Origin::Edit => " (set from code)",
            Origin::Override => " (set by an override)",
            Origin::Mesh => " (set on its mesh)",
            Origin::Light => " (set on its light)",
            Origin::Camera => " (set on its camera)",
            Origin::PrefabScene => " (set on the scene of its prefab)",
        };
        let format = at.and_then(|raw| document.format_of(raw.json));
        problem.details.message.extend(format.map(|format| format!(" (read from {format})")));
        // Another tool's data must not fail the load, unless it stopped the load short at a limit.
        if origin == Origin::Imported && problem.details.code != code::LIMIT_EXCEEDED {
            problem.soften();
        }
        log.add(&document.path, problem, |diagnostic| {
            diagnostic.prefab_chain = tree.prefab_chain(holder);
            // Finding a line means scanning the file, which a level with only notes is spared.
            if diagnostic.severity > Severity::Note {
                diagnostic.excerpt = at.and_then(|raw| document.excerpt(raw.json));
            }
        });
    }
}
