"""One owner's components as a property table in the loader's data format."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from ... import holders, project, rules, storage
from ...model import prefabs, tags, values
from ...model.gltf import GltfError, located
from ...model.layers import written_fields
from ...model.place import Place
from ...model.prefabs import Prefab
from ...model.schema import UNKNOWN, fold, suggestion
from ..report import Problems
from ..scene.tree import Node
from .overrides import check_overrides
from .references import References


@dataclass
class Encoder:
    """Writes a faulty value as text, so that the game refuses it too rather than go without."""

    owner: Any
    # The nodes that get the table: an object's, all of a mesh's, or None for the file as a whole.
    users: Sequence[Node | None]
    references: References
    # The file being exported.
    file: Path
    report: Problems
    # Whether the table depends on the owner's components alone, and on no other object or file.
    is_self_contained: bool = True

    def table(self, place: Place) -> dict[str, Any]:
        table: dict[str, Any] = {}
        for component in self._known(place):
            key = str(component.path[-1])
            layout = place.type.members[key].layout
            self._check_rules(component)
            # What it requires may be on its data.
            self.is_self_contained &= not place.type.members[key].requires
            if layout == "value" or component.is_removal or component.fault:
                table[key] = self._value(component)
                continue
            if layout == "flag":
                table[key] = True
            table.update(self._fields(component))
        return table

    def _check_rules(self, place: Place) -> None:
        if fault := rules.fault(self.owner, place):
            self.report.error(self.owner, f"{place}: {fault}")

    def _known(self, place: Place) -> list[Place]:
        known = []
        for child in place.children():
            if child.type is UNKNOWN:
                advice = project.advice() if place.type.kind == "table" else ""
                self.report.warn(self.owner, f"{child} is left out: {child.fault}{advice}")
            else:
                known.append(child)
        return known

    def _fields(self, place: Place) -> dict[str, Any]:
        names = self._written(place)
        return {
            str(child.path[-1]): self._value(child)
            for child in self._known(place)
            if child.path[-1] in names
        }

    def _written(self, place: Place) -> set[str]:
        """The fields to write. Leaving the rest to the game's defaults keeps files small."""
        # What an object leaves out it gets from its data, which is not what its panel shows.
        data = getattr(self.owner, "data", None)
        is_whole = len(place.path) == 1 and storage.mentions(data, str(place.path[0]))
        return written_fields(place, is_whole)

    def _value(self, place: Place) -> Any:
        if fault := place.fault:
            self.report.error(self.owner, f"{place}: {fault}")
            return values.to_text(
                place.value.name if isinstance(place.value, values.Link) else place.value
            )
        if place.value is None:
            return None
        match place.type.kind:
            case "marker":
                self._known(place)
                return True
            # An override's flattened field stays under its name, which replaces it whole.
            case "struct" if place.is_override:
                return self._fields(place)
            case "struct":
                return tags.written(place.type, self._fields(place))
            case "enum":
                data = {child.path[-1]: self._value(child) for child in place.children()}
                return tags.written(place.type, data or place.value)
            case "table":
                return self.table(place)
            case "list" | "tuple":
                return [self._value(child) for child in place.children()]
            case "map" | "overrides":
                return {child.path[-1]: self._value(child) for child in place.children()}
            case "node":
                return self._reference(place)
            case "asset":
                return self._asset(place)
            case "material":
                return self._material(place)
            case "opaque":
                # A value that was a reference under an earlier manifest is a name now.
                return values.from_text(values.as_json(place.value))
        return place.value

    def _reference(self, place: Place) -> str:
        self.is_self_contained = False
        if isinstance(place.value, str):
            self.references.typed.append((self.owner, self.users, place))
            return place.value
        self._check_rules(place)
        try:
            is_collections = isinstance(self.owner, bpy.types.Collection)
            inside = is_collections or place.path[0] == prefabs.COLLECTION
            return self.references.name(self.users, place.value.target, inside)
        except LookupError as error:
            if not place.type.other_level or self.references.has(place.value.target):
                self.report.error(self.owner, f"{place}: {error}")
            return str(place.value.name)

    def _material(self, place: Place) -> str:
        """A typed name is for one of the prefab's own materials."""
        if isinstance(place.value, str):
            return place.value
        self.is_self_contained = False
        material = place.value.target
        if (
            self.references.materials.setdefault(material.name, (material, self.users))[0]
            != material
        ):
            reason = f"another override has a linked material called '{material.name}' too"
            self.report.error(self.owner, f"{place}: {reason}; rename one")
        return str(material.name)

    def _asset(self, place: Place) -> str:
        if not place.value:
            return ""
        self.is_self_contained = False
        if project.is_unreachable(place.value):
            self.report.error(self.owner, f"{place}: {place.value} {project.UNREACHABLE}")
            return str(place.value)
        file = located(place.value, _folder(self.owner, self.file))
        if place.path[-1] == prefabs.KEY and place.parent and place.parent.path[-1] == prefabs.KEY:
            self._check_prefab(place, file)
        elif not file.exists():
            self.report.warn(self.owner, f"{place}: {_missing(file)}")
        try:
            return Path(os.path.relpath(file, self.file.parent)).as_posix()
        except ValueError:
            self.report.error(self.owner, f"{place}: {file} is on another drive than the level")
            return str(file)

    def _check_prefab(self, place: Place, file: Path) -> None:
        assert place.parent is not None
        if isinstance(self.owner, (bpy.types.Scene, bpy.types.Material)):
            self.report.error(self.owner, f"{place.parent}: only an object can hold a prefab")
        try:
            prefab = read_prefab(place.parent, self.owner, self.file)
        except GltfError as error:
            reason = f"cannot use {file.name}: {error}"
            if error.missing:
                reason = f"{_missing(file)}; if it has moved, use Relink Prefab"
            self.report.error(self.owner, f"{place.parent}: {reason}")
            return
        if prefab is None:
            return
        if self.file.resolve() in map(Path.resolve, prefab.files):
            reason = "a prefab cannot contain itself"
            self.report.error(self.owner, f"{place.parent}: cannot use {file.name}: {reason}")
            return
        for problem in prefab.problems:
            # A warning, because it is the prefab's own file that needs mending.
            if problem.missing:
                reason = _missing(problem.missing)
                self.report.warn(self.owner, f"{place.parent}: in {file.name}, {reason}")
            else:
                self.report.error(self.owner, f"{place.parent}: cannot use {file.name}: {problem}")
        for holder in self.users if len(place.path) == 2 else ():
            self.references.add_prefab(holder, prefab)
        for overrides in place.parent.children():
            if overrides.type.kind == "overrides":
                check_overrides(self.owner, overrides, prefab, self.report)


def _folder(owner: Any, level: Path) -> Path:
    """Where an owner's paths start, in an export to `level`."""
    # With no .blend to be relative to, a path can only mean what it says in the export.
    is_placed = bpy.data.filepath or storage.library_of(owner)
    return project.absolute("//", owner) if is_placed else level.parent


def read_prefab(component: Place, owner: Any, level: Path) -> Prefab | None:
    """What a Prefab component brings into `level`. Raises GltfError."""
    return holders.prefab_in(component, owner, _folder(owner, level))


def claimed(root: Place) -> set[str]:
    """Every folded key that the loader would read as part of one of these components."""
    keys: set[str] = set()
    for key in root.value.keys() & root.type.members.keys():
        component = root.type.members[key]
        keys |= component.spellings
        for field in component.type.members.values() if component.layout != "value" else ():
            keys |= field.spellings
    return keys


def is_claimed(key: str, keys: set[str]) -> bool:
    return fold(key.removesuffix(".001")) in keys


def _missing(file: Path) -> str:
    neighbours = os.listdir(file.parent) if file.parent.is_dir() else []
    return f"{project.portable(str(file))} does not exist{suggestion(file.name, neighbours)}"
