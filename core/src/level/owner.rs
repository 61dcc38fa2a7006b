//! Whatever has components, for code that treats nodes, materials and the scene alike.

use std::fmt;

use super::column::AnyComponent;
use super::data::{Level, Site};
use super::views::{Material, Node, Scene};
use crate::diagnostic::{Log, Problem, escape};
use crate::ids::OwnerId;
use crate::layers::RawProperty;
use crate::value::Finding;

/// What a component is on. A `check` that takes this runs for materials and the scene too.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Owner<'a> {
    /// An object.
    Node(Node<'a>),
    /// A material.
    Material(Material<'a>),
    /// The level's scene.
    Scene(Scene<'a>),
}

impl<'a> Owner<'a> {
    /// The level that it is in.
    pub fn level(self) -> &'a Level {
        match self {
            Self::Node(Node { level, .. }) | Self::Material(Material { level, .. }) => level,
            Self::Scene(Scene(level)) => level,
        }
    }

    /// The node, if it is one.
    pub fn node(self) -> Option<Node<'a>> {
        if let Self::Node(node) = self { Some(node) } else { None }
    }

    /// Its component of type `T`.
    pub fn get<T: 'static>(self) -> Option<&'a T> {
        self.find(|component| component.downcast())
    }

    pub(crate) fn new(level: &'a Level, id: OwnerId) -> Self {
        match id {
            OwnerId::Node(id) => Self::Node(Node { level, id }),
            OwnerId::Material(id) => Self::Material(Material { level, id }),
            OwnerId::Scene => Self::Scene(Scene(level)),
        }
    }

    pub(crate) fn id(self) -> OwnerId {
        match self {
            Self::Node(node) => OwnerId::Node(node.id),
            Self::Material(material) => OwnerId::Material(material.id),
            Self::Scene(_) => OwnerId::Scene,
        }
    }

    /// Whether it has the component with this key.
    pub(crate) fn has(self, key: &str) -> bool {
        self.find(|component| (component.schema().key == key).then_some(())).is_some()
    }

    pub(crate) fn properties(self) -> Vec<RawProperty<'a>> {
        self.level().data.properties(self.id())
    }

    pub(crate) fn log(self, problem: Problem, log: &mut Log) {
        match self {
            Self::Node(node) => node.log(problem, log),
            _ => self.id().log(&self.level().data.tree, Finding { problem, at: None }, log),
        }
    }

    fn find<R>(self, test: impl FnMut(AnyComponent<'a>) -> Option<R>) -> Option<R> {
        match self {
            Self::Node(node) => node.components().find_map(test),
            Self::Material(material) => material.components().find_map(test),
            Self::Scene(scene) => scene.components().find_map(test),
        }
    }
}

impl From<Owner<'_>> for Site {
    fn from(parent: Owner<'_>) -> Self {
        Self { level: parent.level().clone(), near: parent.id().node() }
    }
}

/// Displays as messages name it: `Door`, `material Tarmac` or `scene Main`.
impl fmt::Display for Owner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&escape(&self.id().label(&self.level().data.tree)))
    }
}
