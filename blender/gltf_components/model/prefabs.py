"""A prefab as one holder has it: its objects, the overrides that reach them, and its own prefabs.

Everything is cached until `Library.refresh` finds that a file has changed, so a thousand holders
of one prefab read it once.
"""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from . import gltf, units
from .gltf import Array, GltfError
from .layers import Layer, Properties, Table
from .references import Scope, Unnamed, composed, exact_path, lineage, steps
from .schema import Type
from .values import as_json

KEY = "prefab"
OVERRIDES = f"{KEY}_overrides"

# Python's stack holds this many with room to spare.
_DEEPEST = 100

# The way to an object of a prefab: the nested holders around it, and then the object itself.
Route = tuple["PrefabNode", ...]


@dataclass(eq=False)
class PrefabNode:
    """An object of a prefab."""

    index: int
    node: Table
    name: str
    parent: "PrefabNode | None"
    # From its own space to its holder's.
    matrix: Array
    # Those of the collection instances around it in its file, then its own. "" stands for none.
    ids: tuple[str, ...]
    layers: list[Layer]
    manifest: Type
    overrides: list["_Override"] = field(default_factory=list)
    prefab: "Prefab | None" = None

    @property
    def is_shear(self) -> bool:
        return gltf.meta(self.node).get("shear") is True

    @cached_property
    def properties(self) -> Properties:
        below = [self.prefab.scene] if self.prefab else []
        return Properties(self.manifest, self.layers + below)


@dataclass(eq=False)
class Prefab:
    file: gltf.File
    # Changes when the file does.
    file_key: str
    # The properties of the file's scene, which go to the holder.
    scene: Layer
    # Each after its parent.
    parts: list[PrefabNode]
    # Its own file, and every one that is nested in it or should be.
    files: set[Path]
    # Why nested prefabs are missing.
    problems: list[GltfError]

    @cached_property
    def key(self) -> str:
        """Equal for prefabs that look the same."""
        return _digest(self.file_key, [part.prefab and part.prefab.key for part in self.parts])

    @cached_property
    def scope(self) -> Scope:
        inner: dict[Any, Scope] = {part: part.prefab.scope for part in self.parts if part.prefab}
        return Scope(self.parts, inner.get)

    def routes(self) -> Iterator[Route]:
        for part in self.parts:
            yield (part,)
            yield from ((part, *route) for route in (part.prefab.routes() if part.prefab else ()))

    def reached_by(self, target: str) -> list[Route]:
        """The objects that get the holder's override of this name."""
        return self._reached.get(target, [])

    @cached_property
    def _reached(self) -> dict[str, list[Route]]:
        found: dict[str, list[Route]] = {}
        for route in self.routes():
            for override in route[-1].overrides:
                # Nested holders have overrides too, which have come through fewer holders.
                if len(override.way) == len(route) - 1:
                    found.setdefault(override.target, []).append(route)
        return found

    def named_by(self, target: str) -> list[Route]:
        """The objects that an override would reach by its name alone."""
        return [route for route in self.routes() if _is_named(tuple(map(steps, route)), target)]

    def target(self, route: Route) -> str:
        """A name by which an override reaches this object alone."""
        name = _short_name(route)
        return name if len(self.named_by(name)) == 1 else exact_path(route)

    def targets(self) -> list[str]:
        """For each object, a name that an override can use."""
        named = {r: _short_name(r) for r in self.routes() if not isinstance(r[-1].name, Unnamed)}
        counts = Counter(named.values())
        return [name if counts[name] == 1 else exact_path(route) for route, name in named.items()]


def ids_of(route: Route) -> list[str]:
    return [each for part in route for each in part.ids]


def _short_name(route: Route) -> str:
    return "/".join(part.name for part in route)


# In each file on the way to an object, the names from a root down to the next holder or the object.
_Way = tuple[tuple[str, ...], ...]


def _is_named(way: _Way, target: str) -> bool:
    """An object's name may follow any of its ancestors' names, and must follow every holder's."""
    target = composed(target)
    if isinstance(way[-1][-1], Unnamed) or not target.endswith(composed(way[-1][-1])):
        return False
    if target == composed("".join(f"/{name}" for names in way for name in names)):
        return True
    # A name may hold a `/`, or be an ancestor's too, so every reading is kept open.
    readings = {f"/{target}"}
    for names in reversed(way):
        for height, name in enumerate(reversed(names)):
            step = f"/{composed(name)}"
            named = {r.removesuffix(step) for r in readings if r.endswith(step)}
            named = set() if isinstance(name, Unnamed) else named
            readings = readings | named if height else named
    return "" in readings


@dataclass(frozen=True)
class _Override:
    """One entry of a holder's overrides, on its way down through the nested prefabs."""

    target: str
    layer: Layer = field(compare=False)
    # What `layer` is made from, by which the library knows an override again.
    source: tuple[str, Path, int]
    # The ids that the export recorded, less those that the files above have had.
    ids: tuple[str, ...]
    # To the holder of the present file, from the prefab of the holder that has the override.
    way: _Way = ()

    def follow(
        self, by_id: dict[tuple[str, ...], PrefabNode]
    ) -> tuple[PrefabNode | None, tuple[str, ...]]:
        """The last object that its ids lead to in one file, and the ids that are left."""
        found = 0
        while found < len(self.ids) and self.ids[: found + 1] in by_id:
            found += 1
        return by_id.get(self.ids[:found]), self.ids[found:]


def _apply(
    override: _Override, parts: list[PrefabNode], inner: dict[PrefabNode, list[_Override]]
) -> None:
    """Lay an override on the objects of one file, and note where it may reach further."""
    counts = Counter(part.ids for part in parts if override.ids and all(part.ids))
    anchor, ids = override.follow({part.ids: part for part in parts if counts[part.ids] == 1})
    if anchor and not ids:
        anchor.overrides.append(override)
        return
    # Ids beat names, which count only below the last object that an id has found.
    target = composed(override.target)
    for part in parts:
        is_on_the_way = part is anchor or composed(part.name) in target
        if not is_on_the_way or (anchor and anchor not in lineage(part)):
            continue
        way = (*override.way, steps(part))
        if part is not anchor and _is_named(way, target):
            part.overrides.append(override)
        if part is anchor or f"{composed(part.name)}/" in target:
            further = replace(override, way=way, ids=ids if part is anchor else ())
            inner.setdefault(part, []).append(further)


def file_of(properties: Properties) -> Path | None:
    """The prefab that a node with these properties holds."""
    path = properties.components.get(KEY, {}).get(KEY)
    if not isinstance(path, str) or not path.removeprefix("//"):
        return None
    return gltf.located(path, properties.origin((KEY, KEY)).folder)


class Library:
    """The prefab files that have been read, with one manifest's components."""

    def __init__(self, manifest: Type) -> None:
        self.manifest = manifest
        # Changes whenever `refresh` finds that a file has.
        self.version = object()
        self._signatures: dict[Path, str] = {}
        self._files: dict[Path, Prefab | GltfError] = {}
        self._prefabs: dict[tuple[Path, tuple[_Override, ...]], Prefab] = {}

    def refresh(self) -> None:
        """Forget what has changed on disk."""
        changed = {path for path, known in self._signatures.items() if _signature(path) != known}
        if not changed:
            return
        for path, read in list(self._files.items()):
            if isinstance(read, GltfError) or changed & {path, *read.file.side_files()}:
                del self._files[path]
        for path in changed:
            del self._signatures[path]
        self._prefabs.clear()
        self.version = object()

    def held(self, layers: list[Layer], targets: Any = None) -> Prefab | None:
        """The prefab of a node that has these layers, if it has one. Raises GltfError.

        `targets` has the ids of the objects that its overrides are for.
        """
        return self._held(layers, targets, [], ())

    def _held(
        self, layers: list[Layer], targets: Any, outer: list[_Override], around: tuple[Path, ...]
    ) -> Prefab | None:
        if not any(KEY in layer.slots for layer in layers):
            return None
        properties = Properties(self.manifest, layers)
        if not (path := file_of(properties)):
            return None
        if path in around:
            raise GltfError(f"a prefab cannot contain itself, and {path} does")
        if len(around) > _DEEPEST:
            raise GltfError(f"{path} is nested in more than {_DEEPEST} prefabs")
        overrides = (*outer, *self._overrides(properties, targets))
        if (path, overrides) not in self._prefabs:
            self._prefabs[path, overrides] = self._expand(
                self._read(path), overrides, (*around, path)
            )
        return self._prefabs[path, overrides]

    def _overrides(self, holder: Properties, targets: Any) -> Iterator[_Override]:
        origin = holder.origin((KEY, OVERRIDES))
        for target, table in _table(holder.components[KEY].get(OVERRIDES)).items():
            # In JSON a picked object is its name, so the cache holds nothing of Blender's.
            text = as_json(_table(table))
            layer = Layer.read(self.manifest, json.loads(text), origin.folder, origin.renumbers)
            ids = _table(targets).get(target)
            yield _Override(
                target,
                replace(layer, depth=origin.depth + 1, is_override=True),
                (text, origin.folder, origin.depth),
                tuple(map(str, ids)) if isinstance(ids, list) else (),
            )

    def _expand(
        self, bare: Prefab, overrides: tuple[_Override, ...], around: tuple[Path, ...]
    ) -> Prefab:
        copies: dict[PrefabNode | None, PrefabNode] = {}
        for part in bare.parts:
            copies[part] = replace(part, parent=copies.get(part.parent), overrides=[])
        prefab = replace(bare, parts=list(copies.values()), files={around[-1]}, problems=[])
        inner: dict[PrefabNode, list[_Override]] = {}
        for override in overrides:
            _apply(override, prefab.parts, inner)
        for part in prefab.parts:
            above = (replace(o.layer, depth=o.layer.depth + len(o.way)) for o in part.overrides)
            part.layers = [*above, *part.layers]
            targets = gltf.meta(part.node).get("targets")
            try:
                part.prefab = self._held(part.layers, targets, inner.get(part, []), around)
            except GltfError as error:
                prefab.problems.append(error)
                prefab.files.update(filter(None, [file_of(part.properties)]))
            if part.prefab:
                prefab.problems += (p for p in part.prefab.problems if p not in prefab.problems)
                prefab.files |= part.prefab.files
        return prefab

    def _read(self, path: Path) -> Prefab:
        """A file without overrides, and without the prefabs in it."""
        if path not in self._files:
            self._signatures[path] = _signature(path)
            try:
                file = gltf.File(path, self.manifest.metres)
                with file.reading():
                    self._signatures |= {side: _signature(side) for side in file.side_files()}
                    versions = [self._signatures[each] for each in (path, *file.side_files())]
                    scene = replace(self._layer(file, file.scene), depth=-1)
                    parts = list(self._parts(file))
                self._files[path] = Prefab(
                    file, _digest(path, versions, file.metres), scene, parts, set(), []
                )
            except GltfError as error:
                self._files[path] = error
        if isinstance(found := self._files[path], GltfError):
            raise found.with_traceback(None)
        return found

    def _parts(self, file: gltf.File) -> Iterator[PrefabNode]:
        parts: dict[int | None, PrefabNode] = {}
        # The ids of the collection instances that a node's children are in.
        instances: dict[int | None, tuple[str, ...]] = {None: ()}
        for index, parent in file.walk():
            node = file.json["nodes"][index]
            name = str(node["name"]) if "name" in node else Unnamed(f"#{index}")
            ids = (*instances[parent], str(gltf.meta(node).get("id", "")))
            instances[index] = ids if gltf.meta(node).get("instance") else instances[parent]
            layers = [self._layer(file, owner) for owner in (node, *file.data_of(node))]
            parts[index] = PrefabNode(
                index,
                node,
                name,
                parts.get(parent),
                file.matrices[index],
                ids,
                layers,
                self.manifest,
            )
            yield parts[index]

    def _layer(self, file: gltf.File, owner: Table) -> Layer:
        table = units.from_metres(self.manifest, gltf.extras(owner))
        return Layer.read(self.manifest, table, file.path.parent, file.renumbers)


def _table(value: Any) -> Table:
    return value if isinstance(value, dict) else {}


def _signature(path: Path) -> str:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ""
    return f"{status.st_mtime_ns} {status.st_size} {status.st_ino}"


def _digest(*parts: Any) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=6).hexdigest()
