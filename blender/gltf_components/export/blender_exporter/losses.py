"""What Blender's exporter loses of a whole scene, by its options or by its own faults."""

from collections.abc import Iterable
from typing import Any

import bpy
from mathutils import Matrix

from ... import storage
from ..extras.used import has_axes
from ..looks import patterns
from ..report import Problems
from ..scene import checks
from ..scene.checks import has_components
from ..scene.contents import objects_of
from ..scene.transforms import is_sheared
from ..scene.tree import Tree

# The exporter's settings that leave objects out on purpose.
_FILTERS = ("selected", "visible", "renderable", "active_collection", "collection")
# Well above what rounding does to a matrix of unit scale, and below what can be seen.
_TOLERANCE = 1e-3


def check_scene(scene: Any, tree: Tree, settings: dict[str, Any], report: Problems) -> None:
    checks.check_libraries(report)
    checks.check_units(scene, report)
    if not any(settings.get(f"gltf_{name}") for name in (*_FILTERS, "gpu_instances")):
        for obj in objects_of(scene):
            if not tree.nodes_of(obj):
                _check_left_out(obj, scene, report)
    for node in tree.nodes:
        if node.obj is None:
            continue
        _check_object(node.obj, settings, report)
        data = node.obj.data
        if node.obj.type == "MESH" and storage.has_components(data) and node.gltf.mesh is None:
            report.warn(data, "it has components, but no faces to export them with")
    for obj in filter(has_components, tree.repeated()):
        report.warn(obj, "Blender exports it more than once; keep it in its parent's collection")
    if scene == bpy.context.scene:
        _check_instances(tree, report)


def check_gpu_instances(dropped: Iterable[Any], report: Problems) -> None:
    for obj in filter(has_components, dropped):
        report.error(obj, "GPU Instances drops its components; turn that option off")


def check_material(exported: Any, material: Any, report: Problems) -> None:
    if not patterns.match(material):
        report.warn(material, "glTF cannot hold its nodes, and Blender's exporter does not bake")
    if _drop_unmapped(vars(exported)):
        report.warn(material, "its textures are left out on a mesh that has no UV map")


def _drop_unmapped(fields: dict[str, Any]) -> bool:
    """Blender 5.3 gives such a texture the UV map -1, for which a game refuses the whole file."""
    found = False
    for name, value in fields.items():
        if getattr(value, "tex_coord", None) == -1:
            fields[name], found = None, True
        elif isinstance(inner := getattr(value, "__dict__", value), dict):
            found |= _drop_unmapped(inner)
    return found


def _check_object(obj: Any, settings: dict[str, Any], report: Problems) -> None:
    checks.check_kind(obj, report)
    # The exporter would put the object at the origin without a word.
    if not checks.check_transform(obj, obj.matrix_world, report):
        return
    if _is_unplaced(obj):
        report.error(obj, "it is disabled or in another scene, so Blender exports it at the origin")
    elif obj.parent and is_sheared(obj.parent.matrix_world.inverted_safe() @ obj.matrix_world):
        report.warn(obj, "Blender's exporter drops its shear; apply the scale of its parent")
    is_turned = settings.get({"LIGHT": "gltf_lights", "CAMERA": "gltf_cameras"}.get(obj.type, ""))
    if is_turned and has_axes(obj):
        message = "Blender's exporter turns it, and its components' shapes and vectors with it"
        report.warn(obj, f"{message}; put them on an empty")
    if obj.type not in ("CURVE", "CURVES") and not settings["gltf_apply"]:
        for name in (m.name for m in obj.modifiers if m.show_viewport and m.type != "ARMATURE"):
            report.warn(obj, f"the modifier '{name}' is ignored, because Apply Modifiers is off")


def _is_unplaced(obj: Any) -> bool:
    """Whether Blender has not worked out where an object is since the file was opened."""
    if obj.constraints or obj.parent_type != "OBJECT" or obj.matrix_world != Matrix():
        return False
    parent = obj.parent.matrix_world @ obj.matrix_parent_inverse if obj.parent else Matrix()
    difference = parent @ obj.matrix_basis - Matrix()
    return bool(max(abs(number) for row in difference for number in row) > _TOLERANCE)


def _check_left_out(obj: Any, scene: Any, report: Problems) -> None:
    if obj.parent and scene not in obj.parent.users_scene:
        report.warn(
            obj, f"it was not exported, as its parent '{obj.parent.name}' is not in the scene"
        )
    elif has_components(obj):
        option = {"LIGHT": "; turn on Punctual Lights", "CAMERA": "; turn on Cameras"}
        report.warn(obj, f"it has components but was not exported{option.get(obj.type, '')}")


def _check_instances(tree: Tree, report: Problems) -> None:
    """Geometry nodes and particles make copies that get no node, or one with only a mesh."""
    copied = {
        (instance.parent.original, instance.object.original)
        for instance in bpy.context.evaluated_depsgraph_get().object_instances
        if instance.is_instance
    }
    sources = {source for _, source in copied if has_components(source)}
    exported = {
        (ancestor.obj, source)
        for source in sources
        for node in tree.nodes_of(source)
        for ancestor in node.ancestors()
    }
    for parent, source in sorted(copied - exported, key=lambda pair: (pair[0].name, pair[1].name)):
        if source in sources and source != parent and tree.nodes_of(parent):
            report.warn(
                parent,
                f"its instances of '{source.name}' lose their components;"
                " use Object > Apply > Make Instances Real",
            )
