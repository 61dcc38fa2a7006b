//! Why a level, or one object of it, has no components.

use gltf_components::raw::RawProperty;
use gltf_components::{Diagnostic, Level, Material, Node, Problem, Registry};
use gltf_components_std::spline::Spline;

use crate::formats::{self, all_properties};

pub(crate) const CODE: &str = "no-components";

/// The add-on's own key, which is no property of an artist's.
const META_KEY: &str = "extras_meta";

const EXTRAS_OFF: &str = "Blender exports no properties unless Include > Custom Properties is \
    ticked, and it is off by default: tick it, or export with the gltf-components add-on";
const DROPPED_BY_5_0: &str = "this file is from Blender 5.0, which does not export properties \
    that a script registered with `bpy.props`: set them with the gltf-components add-on";
const NOT_REGISTERED: &str = "this program has no component for those keys. The installed command \
    knows only the built-ins, so run the tool from the game; there, a crate that is never named \
    is not linked, so write `use that_crate as _;`";
const NOT_EXPORTED: &str = "Blender does not export its own rigid body settings, properties on \
    curve data, or a registered property that was never touched";

pub(crate) fn is_authored(property: &RawProperty<'_>) -> bool {
    property.key != META_KEY
}

/// The exporter's version is Blender's.
fn blender_version(level: &Level) -> Option<&str> {
    Some(level.generator()?.split_once("Blender I/O v")?.1)
}

/// An export hook writes curves whatever the Custom Properties box says.
fn has_custom_properties(level: &Level) -> bool {
    all_properties(level).any(|property| !property.key.starts_with("bezier_curve_"))
}

/// The loader's advice, if it found that another tool has stripped or damaged the level's file.
fn optimiser_advice(level: &Level) -> Option<&str> {
    let mut own = level.diagnostics().iter().filter(|it| it.file == level.path());
    own.find(|it| [CODE, "damaged-level"].contains(&it.code))?.help.as_deref()
}

/// What may have lost properties on their way from Blender.
fn export_causes(level: &Level) -> Vec<&str> {
    if let Some(advice) = optimiser_advice(level) {
        return vec![advice];
    }
    let is_5_0 = blender_version(level).is_some_and(|version| version.starts_with("5.0."));
    let causes = [(is_5_0, DROPPED_BY_5_0), (!has_custom_properties(level), EXTRAS_OFF)];
    causes.into_iter().filter_map(|(applies, cause)| applies.then_some(cause)).collect()
}

/// A warning where a file that was `named` as a level seems to have lost its properties in Blender.
pub(crate) fn no_components(level: &Level, registry: &Registry, named: bool) -> Option<Diagnostic> {
    let mut components = (level.scene().components())
        .chain(level.materials().flat_map(Material::components))
        .chain(level.nodes().flat_map(Node::components))
        .peekable();
    let has_curves = components.peek().is_some();
    if level.has_errors() || components.any(|component| component.downcast::<Spline>().is_none()) {
        return None;
    }
    // The format has a warning of its own, or was read, and either way nothing was lost in Blender.
    if formats::is_from_other_tool(level, registry) || optimiser_advice(level).is_some() {
        return None;
    }
    let mut causes = export_causes(level);
    let seems_lost = !causes.is_empty() && blender_version(level).is_some();
    let problem = if has_curves {
        let has_meshes = level.nodes().any(|node| node.mesh_index().is_some());
        let note = Problem::note(CODE, "the level has no components but its curves");
        (seems_lost && has_meshes).then_some(note)?
    } else {
        causes.extend(registry_cause(level, registry));
        let say = if seems_lost && named { Problem::warning } else { Problem::note };
        say(CODE, "the level has no components at all")
    };
    Some(Diagnostic::new(level.path(), problem.help(causes.join("; also, "))))
}

/// Why the properties that were exported built nothing.
fn registry_cause(level: &Level, registry: &Registry) -> Option<&'static str> {
    if all_properties(level).any(|property| registry.reader_of(&property).is_some()) {
        Some("the components that it names are turned off, empty or ignored")
    } else if all_properties(level).any(|property| is_authored(&property)) {
        Some(NOT_REGISTERED)
    } else {
        has_custom_properties(level).then_some("add them in the add-on's panel in Blender")
    }
}

/// The likely causes of an object with no property that a component reads.
pub(crate) struct Bare<'a> {
    pub(crate) level: &'a Level,
    pub(crate) registry: &'a Registry,
}

impl Bare<'_> {
    pub(crate) fn causes(&self, node: Option<Node<'_>>, has_other_keys: bool) -> Vec<String> {
        if formats::is_from_other_tool(self.level, self.registry) {
            let unread = formats::warnings(self.level, self.registry).into_iter();
            let mut causes = Vec::from_iter(
                unread.map(|it| format!("{}: {}", it.message, it.help.unwrap_or_default())),
            );
            causes.extend(has_other_keys.then(|| NOT_REGISTERED.to_owned()));
            causes.extend(node.into_iter().flat_map(|node| self.misplaced(node)));
            causes.extend(causes.is_empty().then(|| "it has no data that is read".to_owned()));
            return causes;
        }
        let mut causes = Vec::from_iter(has_other_keys.then_some(NOT_REGISTERED));
        causes.extend(export_causes(self.level));
        let mut causes: Vec<_> = causes.into_iter().map(str::to_owned).collect();
        causes.extend(node.into_iter().flat_map(|node| self.misplaced(node)));
        if !has_other_keys {
            causes.push(format!("no property was exported for it. {NOT_EXPORTED}"));
        }
        causes
    }

    /// Components that are near the node, and so may have been meant for it.
    fn misplaced(&self, node: Node<'_>) -> Vec<String> {
        let key = |other: Node<'_>| Some(other.components().next()?.schema().key.clone());
        let parent = node.parent().and_then(|parent| {
            let key = key(parent)?;
            Some(format!("its parent \"{parent}\" has `{key}`, and children inherit nothing"))
        });
        let child = node
            .children()
            .find_map(|child| Some(format!("`{}` is on its child \"{child}\"", key(child)?)));
        let mut on_materials = node.materials().flatten().flat_map(Material::properties);
        let material = on_materials.find_map(|property| self.registry.reader_of(&property));
        let material = material.map(|(schema, _)| {
            format!("`{}` is on its material, whose properties never reach an object", schema.key)
        });
        [parent, child, material].into_iter().flatten().collect()
    }
}
