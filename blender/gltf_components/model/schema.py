"""The manifest that `gltf-components schema` writes, as a tree of types."""

import hashlib
import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import reduce
from operator import or_
from typing import Any

FORMAT = "gltf-components-manifest"
VERSION = 1

# The absence of a value, where None is a value.
MISSING: Any = object()

# Red, green and blue from 0 to 1, as a screen shows them.
Color = tuple[float, float, float]

# This key names the spline's first array, and would puzzle an artist.
SPLINE_KEY = "bezier_curve_point"
# The components with which an override changes a part itself.
TRANSFORM, VISIBLE, MATERIAL = "prefab_transform", "prefab_visible", "prefab_material"
# Blender's longest array of booleans. More flags than this get a list of dropdowns.
_MOST_FLAGS = 32
_PLAIN_KINDS = {"bool", "integer", "float", "text", "node", "asset", "marker", "vector"}


class ManifestError(ValueError):
    """A manifest cannot be used."""


@dataclass(eq=False, repr=False)
class Type:
    """One use of a type: each field has its own, which carries the field's tooltip.

    Kinds are the manifest's, simplified. An optional is a flag on its item, an array is a tuple,
    and whatever has no widget is opaque. A `table` is a set of components, and `flags` are
    a set of variants without data.
    """

    kind: str
    label: str = ""
    description: str = ""
    optional: bool = False
    minimum: float = -math.inf
    maximum: float = math.inf
    # How a number is dragged. A step of 0 leaves that to Blender.
    step: float = 0
    soft_minimum: float = -math.inf
    soft_maximum: float = math.inf
    unit: str = ""
    # For a length, and for the manifest's table, how many metres Blender's unit is. See `units`.
    metres: float = 1
    size: int = 0
    blender_axes: bool = False
    # What the viewport draws for it or for its items: a `schema::Figure`, or nothing.
    draw: str = ""
    # What a text is the name of, such as "mesh". See `ui.choices`.
    pick: str = ""
    nonzero: bool = False
    # Whether a list is a set, whether flags are bits, and whether a tuple is a range.
    unique: bool = False
    bits: bool = False
    is_range: bool = False
    # Of a map whose keys are whole numbers or variants.
    key: "Type | None" = None
    # The keys under which a level has an enum's variant and data.
    tag: str = ""
    content: str = ""
    # The component that a reference's target must have, and what a path may end with.
    target: str = ""
    extensions: tuple[str, ...] = ()
    # Whether a reference may lead to an object that is not in the level.
    other_level: bool = False
    # Of a list, flags, a map or overrides; of a tuple, one for each position.
    items: list["Type"] = field(default_factory=list)
    # Fields, variants, components, or the flags that have a tick box.
    members: dict[str, "Member"] = field(default_factory=dict)
    # In a table of overrides, what is not set stays as the prefab has it.
    partial: bool = False

    @property
    def innermost(self) -> "Type":
        """This type, or what it is a list, a map or an array of."""
        is_container = self.kind in ("list", "map", "tuple") and len(set(self.items)) == 1
        return self.items[0].innermost if is_container else self

    def member(self, spelling: str) -> "Member | None":
        """Find a member by its name or an alias, spelled as loosely as the loader allows."""
        if spelling in self.members:
            return self.members[spelling]
        return next((m for m in self.members.values() if fold(spelling) in m.spellings), None)


@dataclass(eq=False, repr=False)
class Member:
    """A field, a variant or a component."""

    name: str
    spellings: set[str]
    type: Type
    default: Any = MISSING
    number: int | None = None
    # Whether a level has a field's members beside the other fields.
    flatten: bool = False
    # Another field, and the values for which this one is shown.
    shown_if: tuple[str, list[Any]] | None = None
    # The heading that a field is under, and whether that starts closed.
    group: str = ""
    advanced: bool = False
    # The rest are a component's.
    type_name: str = ""
    layout: str = "value"
    icon: str = ""
    color: Color | None = None
    requires: tuple[str, ...] = ()
    on: tuple[str, ...] = ()

    @property
    def required(self) -> bool:
        return self.default is MISSING and not self.type.optional


# The type of data that the manifest does not mention, and of a variant without data.
UNKNOWN = Type("unknown")
UNIT = "unit"


def fold(name: str) -> str:
    """Drop what the loader ignores in a key: letter case, spaces, `-` and `_`."""
    return "".join(c for c in name.lower() if c not in " -_")


def suggestion(name: str, names: Iterable[str]) -> str:
    """The end of a message about a name that is not among `names`."""
    close = get_close_matches(name, list(names), n=1)
    return f"; did you mean '{close[0]}'?" if close else ""


class Manifest:
    """A game's components."""

    def __init__(self, text: bytes) -> None:
        self.digest = hashlib.blake2b(text, digest_size=8).hexdigest()
        self.table = Type("table")
        self._overrides = Type("table", members=self.table.members, partial=True)
        try:
            document = json.loads(text)
        except ValueError as error:
            raise ManifestError(f"it is not JSON: {error}") from error
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ManifestError("it is not a manifest; `gltf-components schema` writes one")
        try:
            if document["version"] > VERSION:
                raise ManifestError(
                    f"it has version {document['version']} and this add-on reads up to {VERSION};"
                    " update the add-on"
                )
            for entry in document["components"]:
                self.table.members[entry["key"]] = self._component(entry)
        except ManifestError:
            raise
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise ManifestError(f"it is damaged ({error!r}); write it again") from error

    def _component(self, entry: dict[str, Any]) -> Member:
        component = self._member(entry["key"], entry, entry["type"])
        component.layout, component.icon = entry["layout"], entry.get("icon", "")
        component.requires = tuple(entry.get("requires", ()))
        component.on = tuple(entry.get("on", ()))
        component.type_name = entry.get("type_name", "")
        if color := re.fullmatch("#(..)(..)(..)", entry.get("color", "")):
            red, green, blue = (int(digits, 16) / 255 for digits in color.groups())
            component.color = red, green, blue
        if component.name == SPLINE_KEY:
            component.type.label = "Spline"
        elif component.name == MATERIAL:
            # The game has a material's name, and the .blend a link to it.
            component.type.innermost.kind = "material"
        elif component.name == TRANSFORM:
            component.type.label = "Transform"
            # What an override does not set is the prefab's, so no field needs a switch.
            for field_ in component.type.members.values():
                field_.type.optional, field_.default = False, [float(field_.name == "scale")] * 3
        for member in component.type.members.values():
            member.type.label = _label(member.name.removeprefix(f"{component.name}_"))
        return component

    def _member(self, name: str, entry: dict[str, Any], type_: dict[str, Any] | None) -> Member:
        label, description = _label(name), entry.get("description", "")
        member = Member(
            name,
            {fold(spelling) for spelling in [name, *entry.get("aliases", [])]},
            self._type(type_, label, description) if type_ else Type(UNIT, label, description),
            entry.get("default", MISSING),
            entry.get("number"),
        )
        member.type.draw = entry.get("draw", "")
        member.type.innermost.pick = str(entry.get("pick", ""))
        member.flatten = entry.get("flatten", False)
        member.group, member.advanced = str(entry.get("group", "")), entry.get("advanced", False)
        if condition := entry.get("shown_if"):
            member.shown_if = condition["field"], condition["values"]
        return member

    def _type(self, entry: dict[str, Any], label: str, description: str) -> Type:
        kind = entry["kind"]
        if kind == "optional":
            item = self._type(entry["item"], label, description)
            item.optional = True
            return item

        type_ = Type(kind, label, description)
        type_.minimum = entry.get("min", -math.inf) + 0
        type_.maximum = entry.get("max", math.inf) + 0
        type_.step = entry.get("step", 0) + 0
        type_.soft_minimum = entry.get("soft_min", -math.inf) + 0
        type_.soft_maximum = entry.get("soft_max", math.inf) + 0
        type_.unit = entry.get("unit", "")
        type_.size = entry.get("size", 0)
        type_.blender_axes = entry.get("blender_axes", False)
        type_.nonzero, type_.unique = entry.get("nonzero", False), entry.get("unique", False)
        type_.tag, type_.content = entry.get("tag", ""), entry.get("content", "")
        type_.target, type_.extensions = entry.get("target", ""), tuple(entry.get("extensions", ()))
        type_.other_level = entry.get("other_level", False)
        if kind in ("color", "quaternion"):
            type_.size = 4
        elif kind in ("list", "map"):
            type_.items = [self._type(entry["item"], label, description)]
            type_.key = self._type(entry["key"], label, description) if "key" in entry else None
            if type_.unique:
                _offer_tick_boxes(type_, entry.get("bits", False))
        elif kind == "array" and entry.get("range"):
            type_.kind, type_.is_range = "tuple", True
            type_.items = [self._type(entry["item"], end, description) for end in ("Start", "End")]
        elif kind == "array":
            type_.kind = "tuple"
            type_.items = [self._type(entry["item"], label, description)] * entry["length"]
        elif kind == "tuple":
            type_.items = [self._type(item, label, description) for item in entry["items"]]
        elif kind == "overrides":
            type_.items = [self._overrides]
        elif kind == "struct":
            for member in entry["fields"]:
                type_.members[member["name"]] = self._member(member["name"], member, member["type"])
        elif kind == "enum" and entry["variants"]:
            for member in entry["variants"]:
                name = member["name"]
                type_.members[name] = self._member(name, member, member.get("data"))
        elif kind not in _PLAIN_KINDS:
            type_.kind = "opaque"
        return type_


def _offer_tick_boxes(type_: Type, bits: bool) -> None:
    """Make a set `flags`, if its items are variants without data."""
    (item,) = type_.items
    variants = list(item.members.values())
    if item.kind != "enum" or item.optional or any(v.type.kind != UNIT for v in variants):
        return
    if bits:
        # A flag that only stands for several others, or for none, has no box of its own.
        masks = {variant.number or 0 for variant in variants}
        parts = {m: reduce(or_, (o for o in masks if o != m and o | m == m), 0) for m in masks}
        firsts = {variant.number: variant for variant in reversed(variants)}
        variants = [
            v for v in variants if firsts[v.number] is v and parts[v.number or 0] != v.number
        ]
    if len(variants) <= _MOST_FLAGS and not item.tag:
        type_.kind, type_.bits = "flags", bits
        type_.members = {variant.name: variant for variant in variants}


def _label(name: str) -> str:
    """`body_type`, `BODY_TYPE` and `BodyType` all read "Body Type"."""
    spaced = "".join(
        f" {c}" if c.isupper() and before.islower() else c
        for before, c in zip(f" {name}", name, strict=False)
    )
    return (
        " ".join(word.capitalize() for word in spaced.replace("_", " ").lstrip("*").split()) or name
    )
