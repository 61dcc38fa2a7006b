"""The tables of properties that reach a node, and the components that they add up to."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from .gltf import File
from .place import Path as Steps
from .place import Place
from .schema import Member, Type, fold
from .values import conform, default

# Properties by their keys, as `extras` has them.
Table = dict[str, Any]
# Values by the keys of their components, as the .blend stores them.
Components = dict[str, Any]

_BOOL = Type("bool")


@dataclass(frozen=True, eq=False)
class Layer:
    """One table."""

    # For each component, what the table has under that component's key and under its siblings.
    slots: dict[str, Table]
    # Where its paths start.
    folder: Path
    # Whether `mass.001` wins over `mass`, as it does in a file from Blender 5.
    renumbers: bool = False
    # Where its references start: 0 at the node, 1 at the holder around that, 2 at the next holder.
    # The scene of the node's own prefab has -1.
    depth: int = 0
    is_override: bool = False
    # Where the materials that it names are. None is the .blend.
    file: File | None = None

    @staticmethod
    def read(manifest: Type, table: Table, folder: Path, renumbers: bool = False) -> "Layer":
        readers, slots = claims(manifest), dict[str, Table]()
        for key in sorted(table, key=lambda key: key.endswith(".001")):
            if claim := readers.get(fold(key.removesuffix(".001") if renumbers else key)):
                slots.setdefault(claim[0], {})[claim[1]] = table[key]
        return Layer(slots, folder, renumbers)

    def without(self, keys: Container[str]) -> "Layer":
        return replace(self, slots={k: v for k, v in self.slots.items() if k not in keys})


def as_table(value: Any) -> Table:
    """Anything else counts as empty. The export and the loader say what is wrong with it."""
    return value if isinstance(value, dict) else {}


@lru_cache(maxsize=4)
def claims(manifest: Type) -> dict[str, tuple[str, str]]:
    """For each folded key, the component that reads it and the name that it has there."""
    return {
        spelling: (key, member.name)
        for key, component in manifest.members.items()
        for member in (component, *_siblings(component))
        for spelling in member.spellings
    }


def _siblings(component: Member) -> Iterable[Member]:
    return () if component.layout == "value" else component.type.members.values()


class Properties:
    """The components that a node gets from its layers, of which the first is the strongest."""

    def __init__(self, manifest: Type, layers: list[Layer]) -> None:
        self.components: Components = {}
        self._origins: dict[Steps, Layer] = {}
        for key in dict.fromkeys(key for layer in layers for key in layer.slots):
            component = manifest.members[key]
            keyed = [layer for layer in layers if key in layer.slots.get(key, ())]
            if not keyed or _turns_off(component, keyed[0]):
                continue
            self._origins[key,] = keyed[0]
            if component.layout != "value":
                self.components[key] = self._from_siblings(component, layers)
            elif component.type.kind == "struct":
                self.components[key] = self._from_tables(component, keyed)
            else:
                self.components[key] = _read(component.type, keyed[0].slots[key][key])

    def origin(self, path: Steps) -> Layer:
        """The layer that gave the value at a path, which starts with a component's key."""
        return self._origins.get(path[:2]) or self._origins[path[:1]]

    def _from_siblings(self, component: Member, layers: list[Layer]) -> Table:
        """Each sibling is a property of its own, so each has its own winner."""
        fields = {}
        for layer in reversed(layers):
            for name, value in layer.slots.get(component.name, {}).items():
                if member := component.type.members.get(name):
                    fields[name] = _read(member.type, value)
                    self._origins[component.name, name] = layer
        return fields

    def _from_tables(self, component: Member, keyed: list[Layer]) -> Any:
        """An override changes some fields of the table beneath it. Any other layer replaces it."""
        key, type_ = component.name, component.type
        stack = []
        for layer in keyed:
            if isinstance(table := layer.slots[key][key], dict):
                stack.append((layer, table))
            if not isinstance(table, dict) or not layer.is_override:
                break
        value = {} if stack else conform(type_, keyed[0].slots[key][key])
        for layer, table in reversed(stack):
            named = {m.name if (m := type_.member(k)) else k: v for k, v in table.items()}
            value = conform(type_, value | named)
            self._origins |= {(key, name): layer for name in conform(type_, named)}
        return value


def _read(type_: Type, value: Any) -> Any:
    """Overrides stay as they are laid out, since each becomes a layer."""
    return value if type_.kind == "overrides" else conform(type_, value)


def _turns_off(component: Member, layer: Layer) -> bool:
    value = layer.slots[component.name][component.name]
    if component.layout == "value" and component.type.optional:
        return value is None and layer.is_override
    if component.layout == "flag":
        return conform(_BOOL, value) is not True
    is_switch = component.layout == "value" and component.type.kind in ("struct", "marker")
    return value is None or (is_switch and conform(_BOOL, value) is False)


def written_fields(place: Place, is_whole: bool = False) -> set[str]:
    """The fields of a struct that an export writes. The game's defaults give the rest.

    `is_whole` is for a component that must take no field from the layers beneath it.
    """
    names, members = set(place.value), place.type.members
    if place.is_override:
        return names
    names |= {name for name, member in members.items() if member.required}
    if place.parent and place.parent.type.kind == "table":
        key = str(place.path[-1])
        if place.parent.type.members[key].layout == "siblings":
            names.add(key)
    if is_whole:
        names |= {name for name, member in members.items() if member.type.kind != "asset"}
    return names


def laid_out(components: Place, whole: Container[str] = ()) -> Table:
    """Stored components with their siblings beside them, as an export lays them out."""
    table: Table = {}
    for place in components.children():
        key = str(place.path[-1])
        component = components.type.members.get(key)
        if not component or component.layout == "value" or not isinstance(place.value, dict):
            table[key] = _laid_out_value(place)
            continue
        if component.layout == "flag":
            table[key] = True
        for name in written_fields(place, key in whole) & component.type.members.keys():
            member = component.type.members[name]
            is_set = name in place.value
            table[name] = _laid_out_value(place.find((name,))) if is_set else default(member)
    return table


def _laid_out_value(place: Place) -> Any:
    if place.type.kind == "overrides" and place.value:
        return {target.path[-1]: laid_out(target) for target in place.children()}
    return place.value
