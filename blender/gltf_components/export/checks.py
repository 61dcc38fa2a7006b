"""What Blender shows and an export loses."""

from collections.abc import Iterator
from typing import Any

import bpy
from mathutils import Matrix

from .. import storage
from ..model.place import Place
from ..model.prefabs import Contents
from ..model.schema import suggestion
from ..model.values import is_finite
from .report import Report
from .tree import Tree

# The exporter's settings that leave objects out on purpose.
_FILTERS = ("selected", "visible", "renderable", "active_collection", "collection")
# Well above what rounding does to a matrix of unit scale, and below what can be seen.
_TOLERANCE = 1e-3


def check_override(owner: Any, table: Place, file: str, inside: Contents, report: Report) -> None:
    """`table` has the components that an override lays on one object of the prefab `file`."""
    target = str(table.path[-1])
    parts = inside.matches(target)
    if not parts:
        hint = suggestion(target, inside.targets())
        report.warn(owner, f"{table.parent}: {file} has no object '{target}'{hint}")
    elif len(parts) > 1:
        example = parts[0].path
        message = f"{file} has {len(parts)} objects '{target}'; give a path, such as '{example}'"
        report.error(owner, f"{table.parent}: {message}")
    else:
        for place in _without_value(table, parts[0].keys):
            report.error(owner, f"{place}: set it, as neither the prefab nor the game has a value")


def _without_value(table: Place, keys: frozenset[str]) -> Iterator[Place]:
    """The fields with no default that an override leaves to an object which does not have them."""
    for place in table.children():
        component = table.type.members.get(str(place.path[-1]))
        if component is None or component.spellings & keys:
            continue
        for field in (field for field in place.children() if field.is_inherited):
            member = component.type.members[str(field.path[-1])]
            if member.required and (component.layout == "value" or not member.spellings & keys):
                yield field


def check_object(obj: Any, settings: dict[str, Any], report: Report) -> None:
    # The exporter would put the object at the origin without a word.
    if not is_finite([list(row) for row in obj.matrix_world]):
        report.error(obj, "its transform is not finite")
    elif _is_unplaced(obj):
        report.error(obj, "it is disabled or in another scene, so Blender exports it at the origin")
    elif obj.parent and _is_sheared(obj.parent.matrix_world.inverted_safe() @ obj.matrix_world):
        report.warn(obj, "glTF cannot hold its shear; apply the scale of its parent")

    modifiers = [m.name for m in obj.modifiers if m.show_viewport and m.type != "ARMATURE"]
    if obj.type == "CURVE":
        for name in modifiers:
            report.warn(obj, f"its spline is exported without the modifier '{name}'")
        if obj.data.shape_keys:
            report.warn(obj, "its spline is exported without shape keys")
    elif obj.type == "CURVES":
        report.warn(obj, "hair curves are not exported as splines; use a Curve object")
    elif not settings["gltf_apply"]:
        for name in modifiers:
            report.warn(obj, f"the modifier '{name}' is ignored, because Apply Modifiers is off")


def _is_unplaced(obj: Any) -> bool:
    """Whether Blender has not worked out where an object is since the file was opened."""
    if obj.constraints or obj.parent_type != "OBJECT" or obj.matrix_world != Matrix():
        return False
    parent = obj.parent.matrix_world @ obj.matrix_parent_inverse if obj.parent else Matrix()
    return _largest(parent @ obj.matrix_basis - Matrix()) > _TOLERANCE


def _largest(matrix: Any) -> float:
    return float(max(abs(number) for row in matrix for number in row))


def _is_sheared(matrix: Any) -> bool:
    position, rotation, scale = matrix.decompose()
    difference = (matrix - Matrix.LocRotScale(position, rotation, scale)).to_3x3()
    return bool(_largest(difference) > _TOLERANCE * max(map(abs, scale)))


def has_components(obj: Any) -> bool:
    """Whether an object's node gets any component: its own, its mesh's or a spline."""
    return storage.has_components(obj) or storage.has_components(obj.data) or obj.type == "CURVE"


def check_scene(scene: Any, tree: Tree, settings: dict[str, Any], report: Report) -> None:
    if not any(settings.get(f"gltf_{name}") for name in (*_FILTERS, "gpu_instances")):
        for obj in scene.objects:
            if not tree.nodes_of(obj):
                _check_left_out(obj, scene, report)
    for node in tree.nodes:
        mesh = node.obj and node.obj.data
        if storage.has_components(mesh) and node.gltf.mesh is None:
            report.warn(mesh, "it has components, but no faces to export them with")
    for obj in filter(has_components, tree.repeated()):
        report.warn(obj, "Blender exports it more than once; keep it in its parent's collection")
    if scene == bpy.context.scene:
        _check_instances(tree, report)


def _check_left_out(obj: Any, scene: Any, report: Report) -> None:
    if obj.parent and scene not in obj.parent.users_scene:
        report.warn(
            obj, f"it was not exported, as its parent '{obj.parent.name}' is not in the scene"
        )
    elif has_components(obj):
        option = {"LIGHT": "; turn on Punctual Lights", "CAMERA": "; turn on Cameras"}
        report.warn(obj, f"it has components but was not exported{option.get(obj.type, '')}")


def _check_instances(tree: Tree, report: Report) -> None:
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
