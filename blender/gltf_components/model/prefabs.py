"""The objects inside a prefab file, which are what an override or a typed name can aim at."""

import json
import re
import struct
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from .schema import fold

KEY = "prefab"
OVERRIDES = f"{KEY}_overrides"

# The binary container's header and its first chunk's: magic, version, length, chunk length, type.
_GLB_HEADER = struct.Struct("<4sIII4s")


class _Index(str):
    """Stands for the name of an unnamed object, as `#3`. Only an exact path can pass through it."""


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
        if isinstance(self.names[-1], _Index) or not target.endswith(self.names[-1]):
            return False
        if target.startswith("/") and target != self.names[-1]:
            return target == self.path
        # A name may hold a `/`, or be an ancestor's too, so every reading is kept open.
        readings = {f"/{target}"}
        for index, name in reversed(list(enumerate(self.names))):
            named = {r.removesuffix(f"/{name}") for r in readings if r.endswith(f"/{name}")}
            named = set() if isinstance(name, _Index) else named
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
        named = (part for part in self.parts if not isinstance(part.names[-1], _Index))
        return [part.short_name if counts[part.short_name] == 1 else part.path for part in named]

    def target(self, part: Part) -> str:
        """A name by which an override reaches this object alone."""
        return part.short_name if len(self.matches(part.short_name)) == 1 else part.path

    def with_ids(self, ids: tuple[str, ...]) -> Part | None:
        return next((part for part in self.parts if part.ids == ids), None)


class _Layer(NamedTuple):
    """One holder's overrides."""

    # Property tables with folded keys, and the ids of their objects, by the override's name.
    tables: dict[str, Any]
    ids: dict[str, Any]
    # Where its paths start.
    folder: Path
    # The holder, or None for that of the outermost file.
    holder: Part | None

    def view(self, part: Part) -> Part:
        """A part as the holder's own prefab has it."""
        if self.holder is None:
            return part
        depth = len(self.holder.names)
        holders = tuple(index - depth for index in part.holders if index >= depth)
        return Part(part.names[depth:], holders, part.keys, part.ids[len(self.holder.ids) :])

    def matches(self, parts: list[Part]) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each table, with the index of each of one file's parts that it goes to."""
        views = list(map(self.view, parts))
        for target, table in self.tables.items():
            ids = self.ids.get(target)
            by_id = [index for index, part in enumerate(views) if list(part.ids) == ids]
            by_name = (index for index, part in enumerate(views) if part.is_meant_by(target))
            yield from ((index, table) for index in by_id or by_name)


def read(
    file: Path, holders: tuple[Path, ...] = (), swaps: dict[str, Path | None] | None = None
) -> Contents:
    """Raises OSError or ValueError if `file` is not glTF or contains itself.

    `swaps` has the prefabs that its holder's overrides give to its objects, or take from them.
    """
    contents = Contents()
    tables = {target: {KEY: path and str(path)} for target, path in (swaps or {}).items()}
    contents.keys = _expand(contents, file, holders, [_Layer(tables, {}, Path(), None)])
    return contents


def _expand(
    contents: Contents, file: Path, holders: tuple[Path, ...], layers: list[_Layer]
) -> frozenset[str]:
    """Add a file's objects under the last layer's holder, and return its scene's keys."""
    file, holder = file.resolve(), layers[-1].holder
    if file in holders:
        raise ValueError("a prefab cannot contain itself")
    scene_keys, is_renumbered, nodes = _parse(file, file.stat().st_mtime_ns)
    parts = [_held(node.part, holder) if holder else node.part for node in nodes]
    # Each of an object's properties, with the folder that a path in it starts at.
    tables = [{key: (value, file.parent) for key, value in node.table.items()} for node in nodes]
    for layer in reversed(layers):
        for index, table in layer.matches(parts) if layer.tables else ():
            tables[index] |= {key: (value, layer.folder) for key, value in table.items()}
    for node, part, table in zip(nodes, parts, tables, strict=True):
        keys = frozenset(key for key, (value, _) in table.items() if value is not None)
        place = len(contents.parts)
        contents.parts.append(replace(part, keys=keys))
        nested, folder = table.get(KEY, (None, file.parent))
        if not nested or not isinstance(nested, str):
            continue
        path = folder / nested.removeprefix("//").replace("\\", "/")
        if not path.is_file():
            contents.missing.append(path)
            continue
        overrides, folder = table.get(fold(OVERRIDES), (None, folder))
        folded = {
            target: _folded(each, is_renumbered) for target, each in _table(overrides).items()
        }
        layer = _Layer(folded, node.targets, folder, part)
        keys |= _expand(contents, path, (*holders, file), [*layers, layer])
        contents.parts[place] = replace(part, keys=keys)
    return scene_keys


def _held(part: Part, holder: Part) -> Part:
    """A part of a nested prefab, as the outermost file sees it."""
    holders = (*holder.holders, len(holder.names) - 1)
    return Part(holder.names + part.names, holders, part.keys, holder.ids + part.ids)


class _Node(NamedTuple):
    part: Part
    # Its own properties over its mesh's, by their folded keys.
    table: dict[str, Any]
    # The ids of the objects that its overrides are for.
    targets: dict[str, Any]


@lru_cache(maxsize=256)
def _parse(file: Path, _modified: int) -> tuple[frozenset[str], bool, list[_Node]]:
    """The keys and the objects of a file's default scene, and whether it is from Blender 5."""
    with file.open("rb") as stream:
        text = stream.read(_GLB_HEADER.size)
        if text.startswith(b"glTF") and len(text) == _GLB_HEADER.size:
            text = stream.read(min(_GLB_HEADER.unpack(text)[3], file.stat().st_size))
        else:
            text += stream.read()
    try:
        gltf = json.loads(text)
        version = re.search(r"Blender I/O v(\d+)", gltf.get("asset", {}).get("generator", ""))
        is_renumbered = version is not None and int(version[1]) >= 5
        scene = (gltf.get("scenes") or [{"nodes": _roots(gltf)}])[gltf.get("scene", 0)]
        table = _folded(scene.get("extras"), is_renumbered)
        keys = frozenset(key for key, value in table.items() if value is not None)
        return keys, is_renumbered, list(_nodes(gltf, scene.get("nodes", []), is_renumbered))
    except (ValueError, AttributeError, TypeError, LookupError) as error:
        raise ValueError("it is not a glTF file") from error


def _roots(gltf: dict[str, Any]) -> list[int]:
    nodes = gltf.get("nodes", [])
    children = {child for node in nodes for child in node.get("children", [])}
    return [index for index in range(len(nodes)) if index not in children]


def _nodes(gltf: dict[str, Any], roots: list[int], is_renumbered: bool) -> Iterator[_Node]:
    # Each node comes with its ancestors' names, and the ids of the instances among them.
    pending: list[tuple[int, Any, Any]] = [(root, (), ()) for root in reversed(roots)]
    seen = set()
    while pending:
        index, above, around = pending.pop()
        if index in seen:
            raise ValueError("a node has two parents")
        seen.add(index)
        node = gltf["nodes"][index]
        names = (*above, str(node["name"]) if "name" in node else _Index(f"#{index}"))
        mesh = gltf["meshes"][node["mesh"]] if "mesh" in node else {}
        table = _folded(mesh.get("extras"), is_renumbered)
        table |= _folded(node.get("extras"), is_renumbered)
        meta = _table(_table(node.get("extras")).get("extras_meta"))
        ids = (*around, str(meta.get("id", "")))
        yield _Node(Part(names, (), frozenset(), ids), table, _table(meta.get("targets")))
        around = ids if meta.get("instance") else around
        pending += [(child, names, around) for child in reversed(node.get("children", []))]


def _table(extras: Any) -> dict[str, Any]:
    return extras if isinstance(extras, dict) else {}


def _folded(extras: Any, is_renumbered: bool) -> dict[str, Any]:
    """A property table by folded keys. From Blender 5, `mass.001` wins over `mass`."""
    items = sorted(_table(extras).items(), key=lambda item: item[0].endswith(".001"))
    return {fold(key.removesuffix(".001") if is_renumbered else key): value for key, value in items}
