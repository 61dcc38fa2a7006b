"""The parts of a holder or a collection instance, each with its components and its overrides."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty, StringProperty

from .. import overrides, project, storage
from ..model import parts, prefabs, values
from ..model.place import Path, Place
from ..model.prefabs import Route
from ..model.schema import MATERIAL, TRANSFORM, VISIBLE
from ..overlays.handles import Handle, of_point
from ..overrides import Section
from ..previews import is_preview
from . import editing
from .fields import Painter
from .text import BOX, ICON, panel_width, paragraph, wrap

# More rows than this would be slow to draw, and to read. Past the second number there is a search.
_MOST_ROWS, _FEW_ROWS = 30, 8
_HANDLE_COLOR = (1.0, 0.6, 0.1)


def draw(layout: Any, owner: Any, root: Place) -> None:
    for section in overrides.sections(owner):
        _Parts(owner, section, root).draw(layout)


def handles_of(obj: Any) -> Iterator[Handle]:
    """One for each part that is open in the panel, by which it is moved."""
    with contextlib.suppress(storage.StorageError):
        can_move = storage.is_editable(obj) and TRANSFORM in project.manifest.table.members
        for section in overrides.sections(obj) if can_move else ():
            for target, route in _Parts(obj, section, project.components(obj)).listed().items():
                path = *section.path, target
                if route and editing.is_open(path, starts_open=False):
                    space = overrides.parent_space(obj, route)
                    location = next(overrides.find(obj, (*path, TRANSFORM)).children(), None)
                    if location and not location.fault and np.linalg.det(space):
                        yield replace(of_point(location, obj, _HANDLE_COLOR, space), name=target)


class _Parts:
    def __init__(self, owner: Any, section: Section, root: Place) -> None:
        self._owner, self._section, self._tables = owner, section, section.tables(root)
        self._painter = Painter(owner)

    def draw(self, layout: Any) -> None:
        path, listed = self._section.path, self.listed()
        if not listed:
            return
        row = layout.row(align=True)
        is_open = editing.is_open(path)
        self._toggle(row, path, f"Parts ({len(listed)})", is_open)
        if any(self._tables.values()):
            self._button(row, "revert_override", path, "LOOP_BACK")
        if not is_open:
            return
        manager = bpy.context.window_manager
        if len(listed) > _FEW_ROWS:
            layout.prop(manager, "gltf_components_part_search", text="", icon="VIEWZOOM")
            wanted = manager.gltf_components_part_search.casefold()
            listed = {name: route for name, route in listed.items() if wanted in name.casefold()}
        column = layout.column(align=True)
        # Those that have overrides are always there.
        first = set(list(listed)[:_MOST_ROWS]) | self._tables.keys()
        for target in (target for target in listed if target in first):
            self._part(column.box().column(), target, listed[target])
        if more := len(listed.keys() - first):
            paragraph(layout, f"Search to see {more} more", "THREE_DOTS")

    def listed(self) -> dict[str, Route | None]:
        """Each part under the name of its overrides, and then the overrides that have no part."""
        section = self._section
        stored = {section.route(target): target for target in reversed(self._tables)}
        routes = {name: r for name, r in section.targets.items() if not r[-1].is_shear}
        listed: dict[str, Route | None] = {stored.get(r, name): r for name, r in routes.items()}
        return listed | {target: section.route(target) for target in self._tables}

    def _part(self, layout: Any, target: str, route: Route | None) -> None:
        path, table = (*self._section.path, target), self._tables.get(target) or {}
        width = panel_width() - BOX
        has_fault = bool(table) and any(p.fault for p in overrides.find(self._owner, path).walk())
        is_open = editing.is_open(path, starts_open=route is None) or has_fault
        row = layout.row(align=True)
        row.alert = has_fault or route is None
        text, *rest = wrap(target.replace("/", "/ "), width - 3 * ICON - BOX)
        self._toggle(row, path, text.replace("/ ", "/"), is_open)
        if target in self._tables:
            self._button(row, "revert_override", path, "LOOP_BACK")
        if route and VISIBLE in project.manifest.table.members:
            eye = row.row(align=True)
            # A part above it may hide it.
            eye.active = all(part.is_visible for part in route) or _is_hidden(route)
            self._button(eye, "toggle_part", path, "HIDE_ON" if _is_hidden(route) else "HIDE_OFF")
        for line in rest:
            layout.label(text=line.replace("/ ", "/"), icon="BLANK1", translate=False)
        if is_open:
            self._components(layout, path, table, route, width)
        elif route and (
            keys := [k for k in route[-1].properties.components if k not in parts.KEYS]
        ):
            summary = layout.column()
            summary.active = False
            labels = (project.manifest.table.members[key].type.label for key in keys)
            paragraph(summary, ", ".join(labels), "BLANK1", width=width)

    def _components(
        self, layout: Any, path: Path, table: dict[str, Any], route: Route | None, width: float
    ) -> None:
        whole = overrides.find(self._owner, path)
        if route is None:
            paragraph(layout, "It is not the name of one part", "ERROR", alert=True, width=width)
            rename = self._button(layout, "name_entry", path[:-1], "NONE", "Choose a Part")
            rename.old = path[-1]
        if table and route:
            self._button(layout, "choose_override", path, "EXPORT", "Apply to Prefab")
        keys = [*(self._section.in_prefab(route) if route else ()), *table]
        for key in dict.fromkeys(keys):
            if key not in (VISIBLE, MATERIAL) or not route or whole.find((key,)).fault:
                place = overrides.find(self._owner, (*path, key))
                self._painter.component(layout, place, width)
        if route and route[-1].has_mesh and MATERIAL in project.manifest.table.members:
            self._materials(layout.box().column(), whole, route)
        self._painter.button(layout, "add_component", whole, "ADD", text="Add Component")

    def _materials(self, layout: Any, whole: Place, route: Route) -> None:
        part, stored = route[-1], whole.value.get(MATERIAL)
        stored = stored if isinstance(stored, dict) else {}
        layout.label(text="Materials", icon="MATERIAL")
        for own in dict.fromkeys([*(part.own_materials or [parts.ANY_MATERIAL]), *stored]):
            if own in stored:
                replaced = "any" if own == parts.ANY_MATERIAL else own
                layout.label(text=f"In place of {replaced}", translate=False)
            row, path = layout.row(align=True), (*whole.path, MATERIAL, own)
            row.active = own in stored
            shown = part.material_for(own)
            text = shown.name if shown else "None" if own == parts.ANY_MATERIAL else own
            self._button(row, "pick_material", whole.path, "DOWNARROW_HLT", text).own = own
            if own in stored:
                self._button(row, "revert_override", path, "LOOP_BACK")

    def _toggle(self, row: Any, path: Path, text: str, is_open: bool) -> None:
        title = row.row(align=True)
        title.alignment = "LEFT"
        self._button(title, "collapse", path, editing.arrow(is_open), text, emboss=False)
        row.label(text="")

    def _button(
        self, layout: Any, name: str, path: Path, icon: str, text: str = "", emboss: bool = True
    ) -> Any:
        place = Place(project.manifest.table, None, path=path)
        return self._painter.button(
            layout, name, place, icon, text=text, emboss=emboss and bool(text)
        )


def _is_hidden(route: Route) -> bool:
    return route[-1].altered(VISIBLE) is False


class RevertOverride(editing.Edit, bpy.types.Operator):
    """Drop this change, and go back to what the prefab has"""

    bl_idname = "gltf_components.revert_override"
    bl_label = "Revert"

    def result(self, place: Place) -> Place:
        return overrides.reverted(editing.owner_of(self), place.path)


class TogglePart(editing.Edit, bpy.types.Operator):
    """Hide or show this part and those below it. A hidden part does not collide"""

    bl_idname = "gltf_components.toggle_part"
    bl_label = "Hide or Show Part"

    def result(self, place: Place) -> Place:
        owner, target = editing.owner_of(self), str(place.path[-1])
        if not (route := overrides.section_for(owner, target).route(target)):
            raise ValueError(f"there is no one part '{target}'")
        in_prefab = prefabs.beneath(route).components.get(VISIBLE) is not False
        if _is_hidden(route) == in_prefab:
            return overrides.reverted(owner, (*place.path, VISIBLE))
        return place.replaced({**place.value, VISIBLE: not in_prefab})


def _material_items(_operator: Any, _context: Any) -> list[tuple[str, str, str]]:
    return _items(tuple(each.name_full for each in bpy.data.materials if not is_preview(each)))


# Blender does not keep the strings of dynamic items alive.
@cache
def _items(names: tuple[str, ...]) -> list[tuple[str, str, str]]:
    return [(name, name, "") for name in names]


class PickMaterial(editing.Edit, bpy.types.Operator):
    """Give this part one of this file's materials in place of its own"""

    bl_idname = "gltf_components.pick_material"
    bl_label = "Override Material"
    bl_property = "material"

    own: StringProperty(default=parts.ANY_MATERIAL, options={"HIDDEN", "SKIP_SAVE"})
    material: EnumProperty(name="Material", items=_material_items)

    def invoke(self, context: Any, _event: Any) -> set[str]:
        if not _material_items(self, context):
            self.report({"ERROR"}, "This file has no material yet; make one, or append one")
            return {"CANCELLED"}
        context.window_manager.invoke_search_popup(self)
        return {"RUNNING_MODAL"}

    def edited(self, place: Place) -> Any:
        material = next(each for each in bpy.data.materials if each.name_full == self.material)
        named = {
            **(place.value.get(MATERIAL) or {}),
            self.own: values.Link(material, material.name),
        }
        return {**place.value, MATERIAL: named}


CLASSES = (RevertOverride, TogglePart, PickMaterial)


def register() -> None:
    search = StringProperty(name="Search", description="Find a part", options={"TEXTEDIT_UPDATE"})
    bpy.types.WindowManager.gltf_components_part_search = search


def unregister() -> None:
    del bpy.types.WindowManager.gltf_components_part_search
