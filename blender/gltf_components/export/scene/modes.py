"""Edit, Sculpt and paint modes, in which Blender may evaluate less than the finished object."""

import contextlib
from collections.abc import Iterator
from typing import Any

import bmesh
import bpy

from .temporary import temp_data

# Pose Mode evaluates everything, as Object Mode does.
_COMPLETE = ("OBJECT", "POSE")


class UnfinishedError(Exception):
    """Live needs an object that Blender cannot give in the mode that the artist is in."""


def unfinished() -> list[Any]:
    """The objects that Blender now evaluates otherwise than it would in Object Mode."""
    edited = {obj.data for obj in _in_modes() if obj.mode not in _COMPLETE}
    users = [obj for obj in bpy.data.objects if obj.data in edited] if edited else []
    found = list(filter(_is_unfinished, users))
    # Vertices and faces make no instances of a child that is in Edit Mode.
    for obj in (each for each in users if each.mode == "EDIT"):
        while obj := obj.parent:
            found += [obj] if obj.instance_type in ("VERTS", "FACES") else []
    return found


def _is_unfinished(obj: Any) -> bool:
    is_edited = getattr(obj.data, "is_editmode", False)
    if not is_edited and obj.mode in _COMPLETE:
        return False
    # Bones that are being edited deform nothing, and a mode shows the active shape key alone.
    if obj.type == "ARMATURE" or getattr(obj.data, "shape_keys", None):
        return True
    modifiers = [each for each in obj.modifiers if each.show_viewport]
    if is_edited:
        # The weights of a skin cannot be read in Edit Mode.
        is_skinned = obj.parent_type == "ARMATURE"
        return is_skinned or any(m.type == "ARMATURE" or not m.show_in_editmode for m in modifiers)
    if obj.mode == "SCULPT" and not obj.use_dynamic_topology_sculpting:
        # `context.tool_settings` leaves this scene's address in the context, which outlives it.
        skips_modifiers = bpy.context.scene.tool_settings.sculpt.use_deform_only
        return any(skips_modifiers or each.type == "MULTIRES" for each in modifiers)
    return bool(modifiers)


@contextlib.contextmanager
def stored_mesh(mesh: Any) -> Iterator[Any]:
    """A mesh whose arrays can be read. In Edit Mode its own are out of date or missing."""
    if not mesh.is_editmode:
        yield mesh
        return
    with temp_data() as data:
        copy = data.meshes.new(mesh.name)
        bmesh.from_edit_mesh(mesh).to_mesh(copy)
        yield copy


@contextlib.contextmanager
def left(wholly: bool = False) -> Iterator[None]:
    """Inside this every object is finished, and `wholly` in Object Mode. Then the modes return."""
    busy = _in_modes()
    if any(obj.use_dynamic_topology_sculpting for obj in busy):
        bpy.ops.ed.flush_edits()
    with contextlib.ExitStack() as back:
        # Leaving Weight Paint also ends the Pose Mode of its armature, so that comes last.
        for obj in sorted(busy, key=lambda each: each.mode == "POSE"):
            # Entering Sculpt Mode is slow on a large mesh, so it is left only where that matters.
            if obj.mode != "OBJECT" and (wholly or obj.mode == "EDIT" or _is_unfinished(obj)):
                _leave(obj, busy, back)
        yield


def _in_modes() -> list[Any]:
    """An object from another file can claim a mode too, which then does nothing."""
    found = [obj for obj in bpy.data.objects if obj.mode != "OBJECT" and not obj.library]
    active = {layer.objects.active for layer in _view_layers()} if found else ()
    return [obj for obj in found if obj in active or not obj.mode.endswith("PAINT")]


def _view_layers() -> list[Any]:
    others = (layer for scene in bpy.data.scenes for layer in scene.view_layers)
    return [bpy.context.view_layer, *others]


def _leave(obj: Any, busy: list[Any], back: contextlib.ExitStack) -> None:
    """Several objects can be in a mode together, and they leave it and enter it as one."""
    layers = (each for each in _view_layers() if obj in each.objects[:])
    layer = next(layers, bpy.context.view_layer)
    mode, has_dynamic_topology = obj.mode, obj.use_dynamic_topology_sculpting
    before = [each for each in busy if each.mode != "OBJECT"]
    with _chosen(obj, [obj], layer):
        bpy.ops.object.mode_set(mode="OBJECT")
    together = [each for each in before if each.mode == "OBJECT"]

    def enter() -> None:
        with _chosen(obj, together, layer):
            bpy.ops.object.mode_set(mode=mode)
            if has_dynamic_topology and not obj.use_dynamic_topology_sculpting:
                bpy.ops.sculpt.dynamic_topology_toggle()

    back.callback(enter)


@contextlib.contextmanager
def _chosen(active: Any, objects: list[Any], layer: Any) -> Iterator[None]:
    """Inside this, Blender's operators act on these objects alone, though they may be hidden."""
    with contextlib.ExitStack() as back:
        selected = set(layer.objects.selected)
        top = layer.id_data.collection.objects
        for obj in set(objects) - set(layer.objects):
            top.link(obj)
            back.callback(top.unlink, obj)
        for obj in objects:
            if obj.hide_viewport:
                obj.hide_viewport = False
                back.callback(setattr, obj, "hide_viewport", True)
            if obj.hide_get(view_layer=layer):
                obj.hide_set(False, view_layer=layer)
                back.callback(obj.hide_set, True, view_layer=layer)
        layer.update()
        for obj in selected ^ set(objects):
            obj.select_set(obj not in selected, view_layer=layer)
            back.callback(obj.select_set, obj in selected, view_layer=layer)
        back.callback(setattr, layer.objects, "active", layer.objects.active)
        layer.objects.active = active
        context = {"scene": layer.id_data, "view_layer": layer, "active_object": active}
        with bpy.context.temp_override(**context, object=active):
            yield
