"""The objects inside a prefab file, which are what an override or a typed name can aim at."""

import json
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from .schema import fold
from .values import from_text

KEY = "prefab"
OVERRIDES = f"{KEY}_overrides"

# The binary container's header and its first chunk's: magic, version, length, chunk length, type.
_GLB_HEADER = struct.Struct("<4sIII4s")


@dataclass(frozen=True)
class Part:
    """An object in a prefab, or in a prefab nested in it."""

    # The names from a root of the outermost file down to its own.
    names: tuple[str, ...]
    # The places in `names` of the objects that hold a nested prefab on the way.
    holders: tuple[int, ...]
    # The folded keys of its properties.
    keys: frozenset[str]
    # The ids of the collection instances and holders on the way, then its own. "" stands for none.
    ids: tuple[str, ...] = ()

    @property
    def path(self) -> str:
        """The exact path from the roots of the outermost file."""
        return "/" + "/".join(self.names)

    @property
    def short_name(self) -> str:
        """Its name; in a nested prefab, `Holder/Name`."""
        return "/".join(self.names[index] for index in (*self.holders, -1))

    def is_meant_by(self, target: str) -> bool:
        """The loader's rule: its name after any of its ancestors, which include every holder."""
        if not target.endswith(self.names[-1]):
            return False
        if target.startswith("/") and target != self.names[-1]:
            return target == self.path
        # A name may hold a `/`, or be an ancestor's too, so every reading is kept open.
        readings = {f"/{target}"}
        for index, name in reversed(list(enumerate(self.names))):
            named = {r.removesuffix(f"/{name}") for r in readings if r.endswith(f"/{name}")}
            is_needed = index in self.holders or index == len(self.names) - 1
            readings = named if is_needed else readings | named
        return "" in readings


@dataclass
class Contents:
    parts: list[Part] = field(default_factory=list)
    # The nested prefabs that do not exist.
    missing: list[Path] = field(default_factory=list)
    # The folded keys of its scene's properties, which go to the holder.
    keys: frozenset[str] = frozenset()

    def matches(self, target: str) -> list[Part]:
        return [part for part in self.parts if part.is_meant_by(target)]

    def targets(self) -> list[str]:
        """For each object, a name that an override can use."""
        counts = Counter(part.short_name for part in self.parts)
        return [
            part.short_name if counts[part.short_name] == 1 else part.path for part in self.parts
        ]

    def target(self, part: Part) -> str:
        """A name by which an override reaches this object alone."""
        return part.short_name if len(self.matches(part.short_name)) == 1 else part.path

    def with_ids(self, ids: tuple[str, ...]) -> Part | None:
        return next((part for part in self.parts if part.ids == ids), None)


def read(file: Path, holders: tuple[Path, ...] = ()) -> Contents:
    """Raises OSError or ValueError if `file` is not glTF or contains itself."""
    file = file.resolve()
    if file in holders:
        raise ValueError("a prefab cannot contain itself")
    scene_keys, nodes = _parse(file, file.stat().st_mtime_ns)
    contents = Contents(keys=scene_keys)
    for part, nested, overrides in nodes:
        inner = Contents()
        if nested:
            path = file.parent / nested.removeprefix("//").replace("\\", "/")
            inner = read(path, (*holders, file)) if path.is_file() else Contents(missing=[path])
        contents.missing += inner.missing
        contents.parts.append(replace(part, keys=part.keys | inner.keys) if inner.keys else part)
        contents.parts += (_held(below, part, overrides) for below in inner.parts)
    return contents


def _held(part: Part, holder: Part, overrides: dict[str, Any]) -> Part:
    """A part of a nested prefab, as the file that has its holder sees it."""
    depth, keys = len(holder.names), part.keys
    for target, table in overrides.items():
        if part.is_meant_by(target):
            keys = keys - {fold(key) for key in _table(table)} | _keys(table)
    holders = (depth - 1, *(depth + index for index in part.holders))
    return Part(holder.names + part.names, holders, keys, holder.ids + part.ids)


# An object, the prefab that it names, and its overrides.
_Node = tuple[Part, str, dict[str, Any]]


@lru_cache(maxsize=256)
def _parse(file: Path, _modified: int) -> tuple[frozenset[str], list[_Node]]:
    """The keys and the objects of a file's default scene."""
    with file.open("rb") as stream:
        text = stream.read(_GLB_HEADER.size)
        if text.startswith(b"glTF") and len(text) == _GLB_HEADER.size:
            text = stream.read(min(_GLB_HEADER.unpack(text)[3], file.stat().st_size))
        else:
            text += stream.read()
    try:
        gltf = json.loads(text)
        scene = (gltf.get("scenes") or [{"nodes": _roots(gltf)}])[gltf.get("scene", 0)]
        return _keys(scene.get("extras")), list(_nodes(gltf, scene.get("nodes", [])))
    except (ValueError, AttributeError, TypeError, LookupError) as error:
        raise ValueError("it is not a glTF file") from error


def _roots(gltf: dict[str, Any]) -> list[int]:
    nodes = gltf.get("nodes", [])
    children = {child for node in nodes for child in node.get("children", [])}
    return [index for index in range(len(nodes)) if index not in children]


def _nodes(gltf: dict[str, Any], roots: list[int]) -> Iterator[_Node]:
    # Each node comes with its ancestors' names, and the ids of the instances among them.
    pending: list[tuple[int, Any, Any]] = [(root, (), ()) for root in reversed(roots)]
    seen = set()
    while pending:
        index, above, around = pending.pop()
        if index in seen:
            raise ValueError("a node has two parents")
        seen.add(index)
        node = gltf["nodes"][index]
        names = (*above, str(node.get("name", f"#{index}")))
        mesh = gltf["meshes"][node["mesh"]] if "mesh" in node else {}
        extras = {**_table(mesh.get("extras")), **_table(node.get("extras"))}
        nested, overrides = extras.get(KEY), extras.get(OVERRIDES)
        meta = _table(_table(node.get("extras")).get("extras_meta"))
        ids = (*around, str(meta.get("id", "")))
        yield (
            Part(names, (), _keys(extras), ids),
            nested if isinstance(nested, str) else "",
            _table(from_text(overrides) if isinstance(overrides, str) else overrides),
        )
        around = ids if meta.get("instance") else around
        pending += [(child, names, around) for child in reversed(node.get("children", []))]


def _table(extras: Any) -> dict[str, Any]:
    return extras if isinstance(extras, dict) else {}


def _keys(extras: Any) -> frozenset[str]:
    return frozenset(fold(key) for key, value in _table(extras).items() if value is not None)
