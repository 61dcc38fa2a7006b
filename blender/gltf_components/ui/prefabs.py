"""The commands for prefabs, and their menus and buttons."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty
from mathutils import Matrix

from .. import holders, previews, project, storage
from ..export.scene.contents import instanced
from ..hooks import Hooks
from ..model import gltf
from ..model.place import Path as Steps
from ..model.place import Place, parse_path, path_text
from ..prefab_tools import apply, assets, files, in_place, make, trail, unpack
from . import editing, widgets
from .files import ChoosesFile
from .selection import collection_for_new, select_only
from .text import paragraph

# A longer menu would not fit on a screen.
_MENU_ENTRIES = 150
# How much of the viewport's height a new Asset Browser takes.
_BROWSER_SHARE = 0.33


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
        file = project.absolute(self.filepath)
        try:
            _check_placeable(file, context.scene)
            cursor = Matrix.Translation(context.scene.cursor.location)
            holder = files.place(file, [collection_for_new(context)], cursor)
        except ValueError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        select_only(context.view_layer, [holder])
        previews.sync()
        return {"FINISHED"}


class BrowsePrefabs(bpy.types.Operator):
    """Show the prefabs near the level in an Asset Browser, from which they can be dragged in"""

    bl_idname = "gltf_components.browse_prefabs"
    bl_label = "Prefabs in the Asset Browser"

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Set Export To first, since prefabs are looked for near that file")
        return bool(trail.level_file(context.scene))

    def invoke(self, context: Any, _event: Any) -> set[str]:
        if not assets.browsers():
            before = set(context.screen.areas)
            bpy.ops.screen.area_split(direction="HORIZONTAL", factor=_BROWSER_SHARE)
            for area in set(context.screen.areas) - before:
                area.ui_type = "ASSETS"
        return {"FINISHED"}

    def execute(self, context: Any) -> set[str]:
        assets.update(context.scene)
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
    """Edit the active object's prefab where it stands, with the level around it"""

    bl_idname = "gltf_components.edit_prefab"
    bl_label = "Edit Prefab"

    use_import: BoolProperty(
        description="Import the prefab into a new scene, as it has no source",
        options={"HIDDEN", "SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.mode == "OBJECT" and _held_file(context))

    def invoke(self, context: Any, _event: Any) -> Any:
        # `execute` reports a file that cannot be read.
        with contextlib.suppress(gltf.GltfError):
            try:
                files.source(_held_file(context))
            except files.UnknownSourceError:
                self.use_import = True
                return context.window_manager.invoke_props_dialog(self)
        return self.execute(context)

    def draw(self, _context: Any) -> None:
        column = self.layout.column(align=True)
        column.label(text="The source of this prefab is not known.")
        column.label(text="Import it into a new scene, and edit that?")

    def execute(self, context: Any) -> set[str]:
        widgets.clear_pickers()
        try:
            if self.use_import:
                for warning in in_place.enter_imported(context.object):
                    self.report({"WARNING"}, warning)
            else:
                in_place.enter(context.object)
        except ValueError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class LeavePrefab(bpy.types.Operator):
    """Export the prefab, and go back to its holder. A prefab with a .blend of its own is saved"""

    bl_idname = "gltf_components.leave_prefab"
    bl_label = "Back from Prefab"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(trail.stops(context.scene))

    def execute(self, _context: Any) -> set[str]:
        try:
            in_place.leave()
        except (RuntimeError, ValueError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


def _held_file(context: Any) -> Any:
    return context.object and holders.file_of(context.object)


class UnpackPrefab(bpy.types.Operator):
    """Turn the selected holders and instances into ordinary objects, with their overrides"""

    bl_idname = "gltf_components.unpack_prefab"
    bl_label = "Unpack Prefab"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.mode == "OBJECT" and any(map(_has_parts, context.selected_objects)))

    def execute(self, context: Any) -> set[str]:
        report = unpack.unpack(list(filter(_has_parts, _selection(context))))
        for problem in report.problems:
            self.report({"ERROR" if problem.is_error else "WARNING"}, str(problem))
        previews.sync()
        return {"FINISHED"}


def _has_parts(obj: Any) -> bool:
    return bool(instanced(obj) or holders.file_of(obj))


class ApplyOverride(editing.OwnerOperator, bpy.types.Operator):
    """Move this change into the prefab, so that every holder has it"""

    bl_idname = "gltf_components.apply_override"
    bl_label = "Apply to Prefab"

    def invoke(self, context: Any, _event: Any) -> Any:
        # `execute` reports a prefab that has no source.
        with contextlib.suppress(ValueError):
            if apply.other_blend(editing.owner_of(self), parse_path(self.path)):
                return context.window_manager.invoke_props_dialog(self)
        return self.execute(context)

    def draw(self, _context: Any) -> None:
        column = self.layout.column(align=True)
        column.label(text="The prefab has a .blend of its own.")
        column.label(text="That and this one are saved, with no undo.")

    def execute(self, _context: Any) -> set[str]:
        widgets.clear_pickers()
        try:
            apply.apply(editing.owner_of(self), parse_path(self.path))
        except (RuntimeError, ValueError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        project.redraw()
        return {"FINISHED"}


class ChooseOverride(editing.OwnerOperator, bpy.types.Operator):
    """Move this part's changes into the prefab, so that every holder has them"""

    bl_idname = "gltf_components.choose_override"
    bl_label = "Apply to Prefab"
    bl_options = {"INTERNAL"}

    def execute(self, context: Any) -> set[str]:
        owner, whole = editing.owner_of(self), editing.place_of(self)

        def draw(menu: Any, _context: Any) -> None:
            menu.layout.operator_context = "INVOKE_DEFAULT"
            for text, path in _changes(whole):
                entry = menu.layout.operator(ApplyOverride.bl_idname, text=text, translate=False)
                entry.owner_type, entry.owner_name, entry.bone = storage.address(owner)
                entry.path = path_text(path)

        context.window_manager.popup_menu(draw, title=self.bl_label)
        return {"FINISHED"}


def _changes(part: Place) -> Iterator[tuple[str, Steps]]:
    """What can be applied of one part's overrides."""
    yield "All Changes", part.path
    for component in part.children():
        # A component that the part lacks goes in whole.
        is_divisible = component.type.kind == "struct" and component.path in (part.beneath or ())
        fields = [each for each in component.children() if each.is_set and is_divisible]
        for field in fields:
            yield f"{component.type.label}: {field.type.label}", field.path
        if not fields:
            yield component.type.label or str(component.path[-1]), component.path


class RelinkPrefab(ChoosesFile, bpy.types.Operator):
    """Choose where the active object's prefab is now, for every holder of that file"""

    bl_idname = "gltf_components.relink_prefab"
    bl_label = "Relink Prefab"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(_held_file(context))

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


class OpenPrefabPanel(bpy.types.Panel):
    """Which prefab is open, and the holders that have led to it."""

    bl_idname = "GLTF_COMPONENTS_PT_open_prefab"
    bl_label = "Open Prefab"
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "Level"
    # A panel without a header stands above all others.
    bl_options = {"HIDE_HEADER"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return LeavePrefab.poll(context)

    def draw(self, context: Any) -> None:
        column = self.layout.box().column(align=True)
        path = " > ".join(stop.holder_name for stop in trail.stops(context.scene))
        paragraph(column, f"Editing {path}", "PACKAGE")
        _draw_back(column, context)


def draw_commands(layout: Any, context: Any) -> None:
    """For the active object, if it has parts."""
    if _has_parts(context.object):
        row = layout.row(align=True)
        if _held_file(context):
            row.operator(EditPrefab.bl_idname)
        row.operator(UnpackPrefab.bl_idname, text="Unpack")


def _draw_back(layout: Any, context: Any) -> None:
    if stops := trail.stops(context.scene):
        text = "Save, Go Back" if stops[-1].blend and in_place.needs_saving() else "Back"
        layout.operator(LeavePrefab.bl_idname, text=text, icon="BACK", depress=True)


def _draw_in_header(menus: Any, context: Any) -> None:
    row = menus.layout.row()
    row.emboss = "NORMAL"
    _draw_back(row, context)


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
        layout.operator(BrowsePrefabs.bl_idname, text="Asset Browser", icon="ASSET_MANAGER")


def _draw_in_add_menu(menu: Any, _context: Any) -> None:
    menu.layout.menu(AddMenu.bl_idname, icon="PACKAGE")


def _draw_in_object_menu(menu: Any, context: Any) -> None:
    menu.layout.separator()
    menu.layout.operator_context = "INVOKE_DEFAULT"
    menu.layout.operator(MakePrefab.bl_idname)
    menu.layout.operator(EditPrefab.bl_idname)
    if LeavePrefab.poll(context):
        menu.layout.operator(LeavePrefab.bl_idname)
    menu.layout.operator(UnpackPrefab.bl_idname)
    menu.layout.operator(RelinkPrefab.bl_idname)


CLASSES = (
    AddPrefab,
    BrowsePrefabs,
    MakePrefab,
    EditPrefab,
    LeavePrefab,
    UnpackPrefab,
    ApplyOverride,
    ChooseOverride,
    RelinkPrefab,
    OpenPrefabPanel,
    AddMenu,
)
HOOKS = Hooks(
    menus={
        "VIEW3D_MT_add": _draw_in_add_menu,
        "VIEW3D_MT_object": _draw_in_object_menu,
        "VIEW3D_MT_editor_menus": _draw_in_header,
    },
)
