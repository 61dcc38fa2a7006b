"""The operators behind a component panel's buttons."""

from functools import cache
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from .. import adopt, overrides, project, rules, storage
from ..export.looks.devices import LIGHT_KEY
from ..export.looks.world import WORLD_KEY
from ..model import prefabs, values
from ..model.place import Path, Place, parse_path
from ..model.schema import MISSING, Type
from ..model.splines import KEY as CURVE_KEY
from . import widgets


class OwnerOperator:
    # By name, because a popup does not have the context of the panel that opened it.
    owner_type: StringProperty(default="Object", options={"HIDDEN", "SKIP_SAVE"})
    owner_name: StringProperty(options={"HIDDEN", "SKIP_SAVE"})
    bone: StringProperty(options={"HIDDEN", "SKIP_SAVE"})
    path: StringProperty(default="[]", options={"HIDDEN", "SKIP_SAVE"})

    bl_options = {"UNDO", "INTERNAL"}


def owner_of(operator: Any) -> Any:
    return storage.find(operator.owner_type, operator.owner_name, operator.bone)


def place_of(operator: Any) -> Place:
    return overrides.find(owner_of(operator), parse_path(operator.path))


def selected_like(owner: Any, context: Any) -> list[Any]:
    """The selected objects or bones, or the objects' data or materials, whichever `owner` is."""
    candidates = [
        *(context.selected_editable_bones or ()),
        *(pose_bone.bone for pose_bone in context.selected_pose_bones or ()),
    ]
    for obj in context.view_layer.objects.selected:
        candidates += (obj, obj.data, obj.active_material)
    return [
        other
        for other in dict.fromkeys(candidates)
        if hasattr(other, storage.PROPERTY)
        and storage.kind(other) == storage.kind(owner)
        and other != owner
    ]


class Edit(OwnerOperator):
    """An operator that replaces the value at one place."""

    def edited(self, place: Place) -> Any:
        raise NotImplementedError

    def result(self, place: Place) -> Place:
        """The owner's components afterwards."""
        return place.replaced(self.edited(place))

    def execute(self: Any, _context: Any) -> set[str]:
        try:
            storage.write(owner_of(self), self.result(place_of(self)))
        except ValueError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        widgets.prepare(owner_of(self))
        project.redraw()
        return {"FINISHED"}


_Item = tuple[str, str, str, str, int]


def component_items(with_splines: bool, owner_kind: str = "Object") -> list[_Item]:
    return _items(project.manifest.table, with_splines, owner_kind)


# Blender does not keep the strings of dynamic items alive.
@cache
def _items(table: Type, with_splines: bool, owner_kind: str) -> list[_Item]:
    return [
        (member.name, member.type.label, member.type.description, project.icon_of(member), index)
        for index, member in enumerate(table.members.values())
        # Blender has panels of its own for these.
        if member.name not in (LIGHT_KEY, WORLD_KEY, *prefabs.ALTERATIONS)
        if (with_splines or member.name != CURVE_KEY) and not rules.misplacement(member, owner_kind)
    ]


def _addable(operator: Any, _context: Any) -> list[_Item]:
    # An override is for an object, whatever holds the prefab.
    return component_items(False, operator.owner_type if operator.path == "[]" else "Object")


class AddComponent(Edit, bpy.types.Operator):
    """Search the game's components and add one"""

    bl_idname = "gltf_components.add_component"
    bl_label = "Add Component"
    bl_property = "key"

    key: EnumProperty(name="Component", items=_addable)

    def invoke(self, context: Any, _event: Any) -> set[str]:
        context.window_manager.invoke_search_popup(self)
        return {"RUNNING_MODAL"}

    def edited(self, place: Place) -> Any:
        if self.key in place.value:
            raise ValueError(f"'{self.key}' is already there")
        value = values.start(place.type.members[self.key])
        if place.parent is None and not storage.is_own(owner_of(self)):
            # A component that a library override had removed returns as the library has it.
            value = storage.read_linked(owner_of(self), place.type).value.get(self.key, value)
        added = {**place.value, self.key: value}
        return added if place.parent else rules.with_required(owner_of(self), added, self.key)


class Remove(Edit, bpy.types.Operator):
    """Remove this"""

    bl_idname = "gltf_components.remove"
    bl_label = "Remove"

    def edited(self, _place: Place) -> Any:
        return MISSING


class Reset(Edit, bpy.types.Operator):
    """Go back to the game's default"""

    bl_idname = "gltf_components.reset"
    bl_label = "Reset"

    def edited(self, place: Place) -> Any:
        is_field = place.parent is not None and place.parent.type.kind == "struct"
        is_component = place.parent is not None and place.parent.type.kind == "table"
        return (
            MISSING if is_field else place.default if is_component else values.initial(place.type)
        )


class Revert(Edit, bpy.types.Operator):
    """Go back to this component as the library has it"""

    bl_idname = "gltf_components.revert"
    bl_label = "Revert to the Library"

    def edited(self, place: Place) -> Any:
        linked = storage.read_linked(owner_of(self), project.manifest.table)
        return linked.value.get(place.path[0], MISSING)


class Override(Edit, bpy.types.Operator):
    """This value is the prefab's. Click to keep it as it is now, whatever the prefab does"""

    bl_idname = "gltf_components.override"
    bl_label = "Override"

    def edited(self, place: Place) -> Any:
        return place.value


class ToggleRemoval(Edit, bpy.types.Operator):
    """Take this component away from the prefab's object"""

    bl_idname = "gltf_components.toggle_removal"
    bl_label = "Remove from the Prefab"

    def edited(self, place: Place) -> Any:
        component = project.manifest.table.members.get(str(place.path[-1]))
        return values.start(component) if component and place.is_removal else None


class AddItem(Edit, bpy.types.Operator):
    """Add an item to the list"""

    bl_idname = "gltf_components.add_item"
    bl_label = "Add Item"

    def edited(self, place: Place) -> Any:
        return [*place.value, values.next_item(place.type, place.value)]


class MoveItem(Edit, bpy.types.Operator):
    """Move this item in its list"""

    bl_idname = "gltf_components.move_item"
    bl_label = "Move Item"

    index: IntProperty()
    to: IntProperty()

    def edited(self, place: Place) -> Any:
        items = list(place.value)
        items.insert(self.to % len(items), items.pop(self.index))
        return items


def _entry_names(operator: Any, _context: Any, _typed: str) -> list[str]:
    """For an override, the objects in the prefab."""
    path, sections = parse_path(operator.path), overrides.sections(owner_of(operator))
    return [name for section in sections if section.path == path for name in section.targets]


def _variant_keys(operator: Any, _context: Any) -> list[tuple[str, str, str]]:
    try:
        return _variant_items(place_of(operator).type.key)
    except (KeyError, ValueError):
        return []


@cache
def _variant_items(type_: Type | None) -> list[tuple[str, str, str]]:
    variants = type_.members.values() if type_ else ()
    return [(variant.name, variant.type.label, variant.type.description) for variant in variants]


class NameEntry(Edit, bpy.types.Operator):
    """Name an entry. For an override, that is an object in the prefab"""

    bl_idname = "gltf_components.name_entry"
    bl_label = "Name"
    bl_property = "key"

    # The entry to rename. If this is not set, one is added.
    old: StringProperty(options={"HIDDEN", "SKIP_SAVE"})
    key: StringProperty(name="Name", search=_entry_names, options={"SKIP_SAVE"})

    # In place of `key`, for a map whose keys are variants.
    variant: EnumProperty(name="Name", items=_variant_keys, options={"SKIP_SAVE"})

    def invoke(self, context: Any, _event: Any) -> Any:
        self.key, place = self.old, place_of(self)
        if variants := place.type.key and list(place.type.key.members):
            unused = (name for name in variants if name == self.old or name not in place.value)
            self.variant = self.old if self.old in variants else next(unused, variants[0])
        return context.window_manager.invoke_props_dialog(self)

    def draw(self, _context: Any) -> None:
        self.layout.activate_init = not self.properties.is_property_set("variant")
        self.layout.prop(self, "key" if self.layout.activate_init else "variant")

    def edited(self, place: Place) -> Any:
        is_variant = self.properties.is_property_set("variant")
        self.key = self.variant if is_variant else values.conform_key(place.type, self.key)
        if not self.key:
            raise ValueError("an entry needs a name")
        if fault := values.key_fault(place.type, self.key):
            raise ValueError(fault)
        renaming = self.properties.is_property_set("old")
        if self.key in place.value and not (renaming and self.key == self.old):
            raise ValueError(f"'{self.key}' is already there")
        if renaming:
            return {self.key if key == self.old else key: v for key, v in place.value.items()}
        return {**place.value, self.key: values.initial(place.type.items[0])}


class EditText(Edit, bpy.types.Operator):
    """Type the value: a number too large for the slider, or the name of an object in a prefab"""

    bl_idname = "gltf_components.edit_text"
    bl_label = "Edit as Text"
    bl_property = "text"

    text: StringProperty(name="Value", options={"SKIP_SAVE"})

    def invoke(self, context: Any, _event: Any) -> Any:
        value = place_of(self).value
        self.text = value.name if isinstance(value, values.Link) else values.to_text(value)
        if value is None:
            self.text = ""
        return context.window_manager.invoke_props_dialog(self, width=400)

    def edited(self, place: Place) -> Any:
        is_text = place.type.kind in ("node", "text", "asset")
        return values.conform(place.type, self.text if is_text else values.from_text(self.text))


def _with_paths_moved(component: Place, source: Any, destination: Any) -> Any:
    """A component's value for another owner, whose paths may start at another file."""
    root = Place(component.type, component.value)
    for place in list(root.walk()):
        if place.type.kind == "asset" and place.is_set and isinstance(place.value, str):
            path = project.portable(project.from_open_file(place.value, source), destination)
            root = root.find(place.path).replaced(path)
    return root.value


class CopyToSelected(OwnerOperator, bpy.types.Operator):
    """Copy this component to the selected objects"""

    bl_idname = "gltf_components.copy_to_selected"
    bl_label = "Copy to Selected"

    def execute(self, context: Any) -> set[str]:
        owner, place = owner_of(self), place_of(self)
        copies = 0
        for other in selected_like(owner, context):
            try:
                root = project.components(other)
                value = _with_paths_moved(place, owner, other)
                key = str(place.path[0])
                components = rules.with_required(other, {**root.value, key: value}, key)
                storage.write(other, root.replaced(components))
                copies += 1
            except storage.StorageError as error:
                self.report({"WARNING"}, f"{storage.describe(other)}: {error}")
        self.report({"INFO"}, f"Copied {place} to {copies} more")
        return {"FINISHED"}


class Adopt(OwnerOperator, bpy.types.Operator):
    """Turn custom properties that match a component into that component, on the selection too"""

    bl_idname = "gltf_components.adopt"
    bl_label = "Adopt Custom Properties"

    def execute(self, context: Any) -> set[str]:
        project.refresh()
        first = owner_of(self) if self.owner_name else context.object
        count = 0
        for owner in [first, *selected_like(first, context)] if first else []:
            try:
                adopted, refused = adopt.adopt(owner)
            except storage.StorageError as error:
                adopted, refused = [], [str(error)]
            count += len(adopted)
            for reason in refused:
                self.report({"WARNING"}, f"{storage.describe(owner)}: not adopted: {reason}")
        self.report({"INFO"}, f"Components adopted: {count}")
        project.redraw()
        return {"FINISHED"}


# The components and groups that have been opened or closed, in every owner's panel.
_toggled: set[tuple[Path, str]] = set()


def is_open(path: Path, group: str = "", starts_open: bool = True) -> bool:
    return starts_open != ((path, group) in _toggled)


def toggled() -> frozenset[tuple[Path, str]]:
    """A value that changes when anything is opened or closed."""
    return frozenset(_toggled)


def arrow(is_open: bool) -> str:
    return "DISCLOSURE_TRI_DOWN" if is_open else "DISCLOSURE_TRI_RIGHT"


class _HasTooltip:
    tooltip: StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        # Blender adds the full stop.
        return str(properties.tooltip).removesuffix(".") or " "


class Collapse(OwnerOperator, _HasTooltip, bpy.types.Operator):
    bl_idname = "gltf_components.collapse"
    bl_label = "Show or Hide"
    bl_options = {"INTERNAL"}

    group: StringProperty(options={"HIDDEN", "SKIP_SAVE"})

    def execute(self, _context: Any) -> set[str]:
        _toggled.symmetric_difference_update({(parse_path(self.path), self.group)})
        project.redraw()
        return {"FINISHED"}


class Describe(_HasTooltip, bpy.types.Operator):
    """An icon with a tooltip, which Blender's own labels cannot have."""

    bl_idname = "gltf_components.describe"
    bl_label = ""
    bl_options = {"INTERNAL"}

    def execute(self, _context: Any) -> set[str]:
        return {"CANCELLED"}


CLASSES = (
    AddComponent,
    Remove,
    Reset,
    Revert,
    Override,
    ToggleRemoval,
    AddItem,
    MoveItem,
    NameEntry,
    EditText,
    CopyToSelected,
    Adopt,
    Collapse,
    Describe,
)
