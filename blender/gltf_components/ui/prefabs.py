"""Add > Prefab, Make Prefab, Edit Prefab and Relink Prefab."""

import os
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty
from mathutils import Matrix

from .. import holders, previews, project
from ..hooks import Hooks
from ..model import gltf
from ..prefab_tools import files, make
from . import widgets
from .files import ChoosesFile
from .selection import select_only

# A longer menu would not fit on a screen.
_MENU_ENTRIES = 150


def _check_placeable(file: Path, scene: Any) -> None:
    if file == holders.export_file(scene):
        raise ValueError(f"{file.name} is this level, and a prefab cannot contain itself")
    gltf.File(file)  # Raises if it is not glTF.


class AddPrefab(ChoosesFile, bpy.types.Operator):
    """Place a prefab at the 3D cursor"""

    bl_idname = "gltf_components.add_prefab"
    bl_label = "Add Prefab"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.mode == "OBJECT")

    def invoke(self, context: Any, _event: Any) -> set[str]:
        return self.execute(context) if self.filepath else self.browse(context)

    def execute(self, context: Any) -> set[str]:
        file, collection = project.absolute(self.filepath), context.collection
        if collection.library or collection.override_library:
            collection = context.scene.collection
        try:
            _check_placeable(file, context.scene)
            cursor = Matrix.Translation(context.scene.cursor.location)
            holder = files.place(file, [collection], cursor)
        except ValueError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        select_only(context.view_layer, [holder])
        previews.sync()
        return {"FINISHED"}


class MakePrefab(ChoosesFile, bpy.types.Operator):
    """Move the selection to a scene of its own, export that, and hold it here as a prefab"""

    bl_idname = "gltf_components.make_prefab"
    bl_label = "Make Prefab"

    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.mode == "OBJECT" and _selection(context))

    def invoke(self, context: Any, _event: Any) -> set[str]:
        level = holders.export_file(context.scene) or Path(bpy.data.filepath or "level")
        name = bpy.path.clean_name(_selection(context)[0].name).lower()
        self.filepath = str(level.with_name(f"{name}.glb"))
        return self.browse(context)

    def execute(self, context: Any) -> set[str]:
        file = project.absolute(self.filepath + ("" if Path(self.filepath).suffix else ".glb"))
        context.view_layer.update()
        widgets.clear_pickers()
        try:
            holder, warnings = make.make(_selection(context), file, context.scene)
        except RuntimeError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        for warning in warnings:
            self.report({"WARNING"}, warning)
        select_only(context.view_layer, [holder])
        previews.sync()
        return {"FINISHED"}


def _selection(context: Any) -> list[Any]:
    """With the active object first."""
    objects = context.view_layer.objects
    chosen = (obj for obj in objects.selected if not previews.is_preview(obj))
    return sorted(chosen, key=lambda obj: obj != objects.active)


class EditPrefab(bpy.types.Operator):
    """Go to the scene or the .blend that the active object's prefab was exported from"""

    bl_idname = "gltf_components.edit_prefab"
    bl_label = "Edit Prefab"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.object and holders.file_of(context.object))

    def execute(self, context: Any) -> set[str]:
        file = holders.file_of(context.object)
        assert file is not None
        try:
            blend, scene = files.source(file)
        except ValueError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if blend is None:
            _show_scene(scene)
        else:
            _opening[:] = [blend, scene]
            # Invoked, Blender asks what to do with unsaved changes.
            bpy.ops.wm.open_mainfile(
                "INVOKE_DEFAULT", filepath=str(blend), display_file_selector=False
            )
        return {"FINISHED"}


class RelinkPrefab(ChoosesFile, bpy.types.Operator):
    """Choose where the active object's prefab is now, for every holder of that file"""

    bl_idname = "gltf_components.relink_prefab"
    bl_label = "Relink Prefab"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return EditPrefab.poll(context)

    def invoke(self, context: Any, _event: Any) -> set[str]:
        self.filepath = str(holders.file_of(context.object))
        return self.browse(context)

    def execute(self, context: Any) -> set[str]:
        old, new = holders.file_of(context.object), project.absolute(self.filepath)
        assert old is not None
        try:
            _check_placeable(new, context.scene)
        except ValueError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        count, linked = files.relink(old, new)
        for owner in linked:
            self.report({"WARNING"}, f"{owner} belongs to another file; relink it there")
        self.report({"INFO"}, f"Holders relinked: {count}")
        previews.sync()
        return {"FINISHED"}


# The .blend that Edit Prefab has asked for, and the scene to show in it.
_opening: list[Any] = []


def _after_load(*_: Any) -> None:
    if _opening and _opening[0] == Path(bpy.data.filepath):
        _show_scene(_opening[1])
    _opening.clear()


def _show_scene(name: str) -> None:
    if name in bpy.data.scenes:
        window = bpy.context.window or bpy.context.window_manager.windows[0]
        window.scene = bpy.data.scenes[name]


class AddMenu(bpy.types.Menu):
    bl_idname = "GLTF_COMPONENTS_MT_add_prefab"
    bl_label = "Prefab"

    def draw(self, context: Any) -> None:
        layout, near = self.layout, files.near(context.scene)[:_MENU_ENTRIES]
        layout.operator_context = "INVOKE_DEFAULT"
        common = os.path.commonpath([file.parent for file in near]) if near else ""
        for file in near:
            name = file.relative_to(common).with_suffix("").as_posix()
            entry = layout.operator(AddPrefab.bl_idname, text=name, translate=False)
            entry.filepath = str(file)
        layout.separator()
        layout.operator(AddPrefab.bl_idname, text="Browse...", icon="FILEBROWSER")


def _draw_in_add_menu(menu: Any, _context: Any) -> None:
    menu.layout.menu(AddMenu.bl_idname, icon="PACKAGE")


def _draw_in_object_menu(menu: Any, _context: Any) -> None:
    menu.layout.separator()
    menu.layout.operator_context = "INVOKE_DEFAULT"
    menu.layout.operator(MakePrefab.bl_idname)
    menu.layout.operator(EditPrefab.bl_idname)
    menu.layout.operator(RelinkPrefab.bl_idname)


CLASSES = (AddPrefab, MakePrefab, EditPrefab, RelinkPrefab, AddMenu)
HOOKS = Hooks(
    handlers={"load_post": _after_load},
    menus={"VIEW3D_MT_add": _draw_in_add_menu, "VIEW3D_MT_object": _draw_in_object_menu},
)
