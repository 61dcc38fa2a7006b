"""Saving a preset, and the two menus that add one."""

from typing import Any

import bpy
from bpy.props import BoolProperty, BoolVectorProperty, StringProperty

from .. import presets, previews, project, storage
from ..hooks import Hooks
from ..model.place import Place
from . import editing
from .rows import button
from .selection import collection_for_new, select_only

# Blender's longest array of booleans. Components after that many are always saved.
_MOST_CHECKBOXES = 32


def _read(name: str) -> Place:
    found = presets.files()
    if name not in found:
        raise ValueError(f"there is no preset called '{name}'")
    return presets.read(found[name])


class SavePreset(editing.OwnerOperator, bpy.types.Operator):
    """Keep these components under a name, for every file of the game"""

    bl_idname = "gltf_components.save_preset"
    bl_label = "Save as Preset"
    bl_options = {"INTERNAL"}
    bl_property = "name"

    name: StringProperty(name="Name", options={"SKIP_SAVE"})
    saved: BoolVectorProperty(
        size=_MOST_CHECKBOXES, default=[True] * _MOST_CHECKBOXES, options={"SKIP_SAVE"}
    )
    replace: BoolProperty(name="Replace a Preset of This Name", options={"SKIP_SAVE"})

    def invoke(self, context: Any, _event: Any) -> Any:
        self.name = bpy.path.clean_name(editing.owner_of(self).name, replace=" ").strip()
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, _context: Any) -> None:
        self.layout.prop(self, "name")
        column = self.layout.column(align=True)
        for index, place in enumerate(self._components()[:_MOST_CHECKBOXES]):
            text = place.type.label or str(place)
            column.prop(self, "saved", index=index, text=text, translate=False)
        self.layout.prop(self, "replace")

    def _components(self) -> list[Place]:
        return list(project.components(editing.owner_of(self)).children())

    def execute(self, _context: Any) -> set[str]:
        try:
            file, keys = presets.file_for(self.name), [str(place) for place in self._components()]
            if file.is_file() and not self.replace:
                raise ValueError(f"there is a preset called '{self.name}'; tick Replace to lose it")
            unticked = {key for key, saved in zip(keys, self.saved, strict=False) if not saved}
            presets.save(editing.owner_of(self), set(keys) - unticked, file)
        except (ValueError, OSError) as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Saved {file}")
        return {"FINISHED"}


class ApplyPreset(editing.OwnerOperator, bpy.types.Operator):
    """Add the preset's components here and to the selection, in place of any of the same kind"""

    bl_idname = "gltf_components.apply_preset"
    bl_label = "Apply Preset"

    name: StringProperty()

    def execute(self, context: Any) -> set[str]:
        try:
            preset = _read(self.name)
        except ValueError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        first, warnings, refusals = editing.owner_of(self), set(), []
        owners = [first, *editing.selected_like(first, context)]
        for owner in owners:
            try:
                warnings.update(presets.add(preset, owner))
            except ValueError as error:
                refusals.append(f"{storage.describe(owner)}: {error}")
        count = len(owners) - len(refusals)
        self.report({"INFO"}, f"Added '{self.name}' to {count}")
        for warning in (*sorted(warnings), *refusals):
            self.report({"WARNING" if count else "ERROR"}, warning)
        project.redraw()
        return {"FINISHED" if count else "CANCELLED"}


class AddPreset(bpy.types.Operator):
    """Add an empty with the preset's components at the 3D cursor"""

    bl_idname = "gltf_components.add_preset"
    bl_label = "Add Preset"
    bl_options = {"UNDO"}

    name: StringProperty()

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.mode == "OBJECT")

    def execute(self, context: Any) -> set[str]:
        empty = bpy.data.objects.new(self.name, None)
        try:
            for warning in presets.add(_read(self.name), empty):
                self.report({"WARNING"}, warning)
        except ValueError as error:
            bpy.data.objects.remove(empty)
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        empty.location = context.scene.cursor.location
        collection_for_new(context).objects.link(empty)
        select_only(context.view_layer, [empty])
        previews.sync()
        return {"FINISHED"}


class Menu(bpy.types.Menu):
    """Add a set of components, or save these as one"""

    bl_idname = "GLTF_COMPONENTS_MT_presets"
    bl_label = "Presets"

    def draw(self, context: Any) -> None:
        layout, owner = self.layout, context.gltf_components_owner
        root = project.components(owner)
        layout.operator_context = "INVOKE_DEFAULT"
        for name in presets.files():
            button(layout, owner, "apply_preset", root, "PRESET", text=name).name = name
        layout.separator()
        if root.value:
            button(layout, owner, "save_preset", root, "PRESET_NEW", text="Save as Preset...")
        button(layout, owner, "adopt", root, "IMPORT", text=editing.Adopt.bl_label)


def draw_button(layout: Any, owner: Any) -> None:
    layout.context_pointer_set("gltf_components_owner", owner)
    layout.menu(Menu.bl_idname, text="", icon="PRESET")


class AddMenu(bpy.types.Menu):
    bl_idname = "GLTF_COMPONENTS_MT_add_preset"
    bl_label = "Component Preset"

    def draw(self, _context: Any) -> None:
        names = list(presets.files())
        for name in names:
            self.layout.operator(AddPreset.bl_idname, text=name, translate=False).name = name
        if not names:
            self.layout.label(text="Save one from the Components panel")


def _draw_in_add_menu(menu: Any, _context: Any) -> None:
    menu.layout.menu(AddMenu.bl_idname, icon="PRESET")


CLASSES = (SavePreset, ApplyPreset, AddPreset, Menu, AddMenu)
HOOKS = Hooks(menus={"VIEW3D_MT_add": _draw_in_add_menu})
