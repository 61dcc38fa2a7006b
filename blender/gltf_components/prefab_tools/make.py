"""Make Prefab: the level looks and plays as before, or nothing changes and the artist is told why.

Modifiers, constraints and drivers can depend on a place or a time in too many ways to list. So the
objects are measured before and after, over the whole timeline, and Blender gives the answer.
"""

import contextlib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .. import holders, project, storage
from ..export.file import ownership
from ..export.file.source import source
from ..export.scene.contents import objects_of
from ..export.scene.stage import Stage
from ..export.scene.timeline import copied
from ..model import gltf
from ..model.gltf import Array
from ..previews import is_preview
from . import crossings, files
from .users import Users

# How many frames the objects are measured at, if anything in the file is animated.
_FRAMES = 9
# A millimetre, and the rounding of a 32-bit float after a few transforms.
_TOLERANCE = {"atol": 1e-3, "rtol": 1e-5}
_PARENTING = ("parent", "parent_type", "parent_bone", "parent_vertices")
_TRANSFORM = ("location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale")
# The shader sockets that depend on where an object is, by the type of their node.
_WORLD_SOCKETS = {
    "NEW_GEOMETRY": ("Position", "Normal", "True Normal"),
    "OBJECT_INFO": ("Location",),
}

# For each frame and each object, points that tell where it is and what shape it has.
_Measures = list[dict[Any, Array]]


def make(selection: list[Any], file: Path, level: Any) -> tuple[Any, list[str]]:
    """Move objects with their children to a new scene that exports to `file`.

    Returns the holder that takes their place, and the export's warnings. On errors, raises
    RuntimeError and changes nothing. The first object's place becomes the prefab's origin.
    """
    family = (obj for chosen in selection for obj in (chosen, *chosen.children_recursive))
    objects = dict.fromkeys(obj for obj in family if not is_preview(obj))
    roots = [obj for obj in objects if obj.parent not in objects]
    project.refresh()
    if refusal := project.error or _refusal(objects, roots):
        raise RuntimeError(refusal)
    shipped = objects_of(level)

    with contextlib.ExitStack() as undo:
        holder = files.place(file, [], Matrix())
        undo.callback(bpy.data.objects.remove, holder)
        for owner, old, new in crossings.rewritten(objects, holder.name):
            undo.callback(storage.write, owner, old)
            storage.write(owner, new)
        users = Users(objects, level)
        if refusal := users.refusal():
            raise RuntimeError(refusal)
        helpers = users.helpers(shipped)
        moved = {**objects, **helpers}
        # The others were out of the level through their collections, which stay behind.
        for obj in moved.keys() - shipped.keys() if shipped.keys() & objects.keys() else helpers:
            _set(undo, obj.gltf_components, "leave_out", True)

        for name in _PARENTING:
            setattr(holder, name, getattr(roots[0], name))
        level.collection.objects.link(holder)
        frames, before = _measure(level, [holder, *moved], None)
        level.collection.objects.unlink(holder)
        spaces = [_frame_of(each.pop(holder)) for each in before]

        scene = _new_scene(file, level, moved)
        undo.callback(bpy.data.scenes.remove, scene)
        if (refusal := ownership.refusal(file, None)) and not _is_left_over(file, scene, holder):
            raise RuntimeError(f"{refusal.partition(';')[0]}; choose another file")
        tops = {obj: Matrix() for obj in helpers if obj.parent not in moved}
        tops |= dict.fromkeys(roots, spaces[0])
        for origin in _origins(roots, before[0], spaces[0], users):
            with contextlib.ExitStack() as attempt:
                _detach(attempt, tops, origin.inverted_safe(), scene)
                # The holder carries the prefab along with the parent.
                carried = [space @ spaces[0].inverted_safe() @ origin for space in spaces]
                changed = _first_changed(before, _measure(scene, moved, frames)[1], carried)
                if changed is None:
                    undo.push(attempt.pop_all())
                    break
        else:
            raise RuntimeError(
                f"'{changed.name}' would look or move differently in a prefab, as it depends on"
                " its parent or on this scene; select its parent too, or apply what changes it"
            )
        warnings = scene.gltf_components_level.export()
        undo.pop_all()

    holder.matrix_basis = origin
    local = spaces[0].inverted_safe() @ origin
    holder.matrix_parent_inverse = local @ holder.matrix_basis.inverted_safe()
    _replace(moved, objects, holder, scene, level)
    return holder, warnings


def _refusal(objects: Collection[Any], roots: list[Any]) -> str:
    for obj in objects:
        if not storage.is_own(obj):
            return f"'{obj.name}' belongs to another file; make it local first"
        body = obj.rigid_body
        is_simulated = body and body.type == "ACTIVE" and body.enabled and not body.kinematic
        if is_simulated and "physics" not in holders.read(obj)[0].components:
            return (
                f"'{obj.name}' is in this scene's rigid body simulation; adopt it as Physics first"
            )
    for obj in roots:
        if _parenting(obj) != _parenting(roots[0]):
            return (
                f"'{roots[0].name}' and '{obj.name}' have different parents, and a holder can"
                " follow only one; select their parents too"
            )
    return ""


def _is_left_over(file: Path, scene: Any, holder: Any) -> bool:
    """Whether a file is that of a Make Prefab which was undone."""
    try:
        noted = gltf.meta(gltf.File(file).json["asset"]).get("source")
    except gltf.GltfError:
        return False
    others = (owner for owner in files.used_owners() if owner != holder)
    return noted == source(scene, file) and file not in map(holders.file_of, others)


def _parenting(obj: Any) -> Any:
    if obj.parent is None or obj.parent_type == "OBJECT":
        return obj.parent
    return obj.parent, obj.parent_type, obj.parent_bone, tuple(obj.parent_vertices)


def _set(undo: contextlib.ExitStack, struct: Any, name: str, value: Any) -> None:
    _keep(undo, struct, name)
    setattr(struct, name, value)


def _keep(undo: contextlib.ExitStack, struct: Any, *names: str) -> None:
    for name in names:
        undo.callback(setattr, struct, name, copied(struct, name))


def _new_scene(file: Path, level: Any, objects: Collection[Any]) -> Any:
    scene = files.new_scene(file, level)
    for obj in objects:
        scene.collection.objects.link(obj)
    if level.camera in objects:
        scene.camera = level.camera
    return scene


def _origins(roots: list[Any], measures: dict[Any, Array], space: Any, users: Users) -> list[Any]:
    """Where the prefab's origin may be, the best first. At the world's, nothing has to move."""
    nodes = (node for tree in users.node_trees() for node in tree.nodes)
    sockets = (n.outputs[name] for n in nodes for name in _WORLD_SOCKETS.get(n.type, ()))
    # Neither a material nor a limit that is not reached shows in the measures.
    if any(socket.is_linked for socket in sockets) or any(obj.constraints for obj in measures):
        return [Matrix()]
    # Below a parent that is scaled unevenly, only a holder that takes that scale has no shear.
    above = Matrix() if _is_close(space.to_scale(), space.to_scale().x) else space
    position, rotation, _ = (above.inverted_safe() @ _frame_of(measures[roots[0]])).decompose()
    own = Matrix.LocRotScale(position, rotation if len(roots) == 1 else None, None)
    return [above @ own, Matrix()]


def _detach(undo: contextlib.ExitStack, tops: dict[Any, Any], shift: Any, scene: Any) -> None:
    """Take objects off their parents, whose spaces `tops` has, and move them by `shift`."""
    anchor = None
    for obj, space in tops.items():
        before = shift @ space @ obj.matrix_parent_inverse if obj.parent else shift.copy()
        matrix = before @ obj.matrix_basis
        # Setting a parent resets the others, so it is put back first.
        _keep(undo, obj, *_TRANSFORM, "matrix_parent_inverse", *reversed(_PARENTING))
        obj.parent_type, obj.parent = "OBJECT", None
        if _is_close(before, Matrix()):
            continue
        if not obj.animation_data and _is_close(Matrix.LocRotScale(*matrix.decompose()), matrix):
            obj.matrix_basis = matrix
            continue
        # Keyframes and shear stay as they are below a parent, which the game does not get.
        if anchor is None:
            anchor = bpy.data.objects.new(f"{scene.name} Origin", None)
            undo.callback(bpy.data.objects.remove, anchor)
            anchor.gltf_components.leave_out = True
            scene.collection.objects.link(anchor)
        obj.parent, obj.matrix_parent_inverse = anchor, before


def _replace(
    moved: Iterable[Any], objects: Iterable[Any], holder: Any, scene: Any, level: Any
) -> None:
    """Take the objects out of the level's collections, and put the holder in those."""
    stays = (scene.collection, level.rigidbody_world and level.rigidbody_world.collection)
    homes = {obj: [each for each in obj.users_collection if each not in stays] for obj in moved}
    hidden = [obj for obj in moved if obj.name in bpy.context.view_layer.objects and obj.hide_get()]
    chosen = [obj for obj in objects if not obj.gltf_components.leave_out] or objects
    for collection in dict.fromkeys(each for obj in chosen for each in homes[obj]):
        collection.objects.link(holder)
    for obj, collections in homes.items():
        for collection in collections:
            collection.objects.unlink(obj)
    for obj in hidden:
        obj.hide_set(True, view_layer=scene.view_layers[0])


def _measure(
    scene: Any, objects: Collection[Any], frames: list[int] | None
) -> tuple[list[int], _Measures]:
    with Stage(scene) as stage:
        stage.reveal(objects)
        if frames is None:
            ends = [scene.frame_end, *(action.frame_range[1] for action in bpy.data.actions)]
            frames = sorted({*map(round, np.linspace(stage.first_frame, max(ends), _FRAMES))})
            is_animated = bpy.data.actions or any(obj.animation_data for obj in objects)
            frames = frames if is_animated else frames[:1]
        stage.depsgraph()
        return frames, [_points(objects, depsgraph) for depsgraph in stage.frames(frames)]


def _points(objects: Iterable[Any], depsgraph: Any) -> dict[Any, Array]:
    """In the world: the ends of each object's axes, its origin, its vertices, and its instances."""
    found: dict[Any, list[Array]] = {obj: [] for obj in objects}
    for obj, points in found.items():
        shown = obj.evaluated_get(depsgraph)
        local = [np.eye(4)[:, :3]]
        if obj.type in ("MESH", "CURVE", "SURFACE", "FONT") and (mesh := shown.to_mesh()):
            local.append(np.empty((len(mesh.vertices), 3), np.float32))
            mesh.vertices.foreach_get("co", local[-1].ravel())
            shown.to_mesh_clear()
        points.append(_placed(shown.matrix_world, np.concatenate(local)))
    for instance in depsgraph.object_instances:
        maker = instance.is_instance and instance.parent.original
        if maker in found and not is_preview(instance.object.original):
            found[maker].append(_placed(instance.matrix_world, np.eye(4)[:, :3]))
    return {obj: np.concatenate(points) for obj, points in found.items()}


def _placed(matrix: Any, points: Array) -> Array:
    return points @ np.array(matrix)[:3, :3].T + np.array(matrix)[:3, 3]


def _frame_of(points: Array) -> Any:
    """An object's matrix, from its measures."""
    matrix = Matrix((points[:3] - points[3]).T.tolist()).to_4x4()
    matrix.translation = points[3].tolist()
    return matrix


def _first_changed(before: _Measures, after: _Measures, holder: list[Any]) -> Any:
    """An object that the holder, with these matrices, does not put where it was."""
    for old, new, matrix in zip(before, after, holder, strict=True):
        for obj, points in old.items():
            # A Boolean may give the same vertices in another order.
            pair = np.sort(points, axis=0), np.sort(_placed(matrix, new[obj]), axis=0)
            if len(points) != len(new[obj]) or not _is_close(*pair):
                return obj
    return None


def _is_close(first: Any, second: Any) -> bool:
    return bool(np.allclose(first, second, **_TOLERANCE))
