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
from typing import Any, TypeVar

import numpy as np

from . import gltf, units
from .gltf import Array, GltfError
from .layers import Layer, Properties, Table
from .parts import ANY_MATERIAL, KEYS, Material, Pose
from .references import Scope, Unnamed, composed, exact_path, lineage, steps
from .schema import MATERIAL, TRANSFORM, VISIBLE, Type
from .values import as_json

KEY = "prefab"
OVERRIDES = f"{KEY}_overrides"
# The component that has the overrides of a collection instance.
COLLECTION = f"{KEY}_collection"
# The paths of the two tables of overrides among an owner's components.
IN_PREFAB, IN_COLLECTION = (KEY, OVERRIDES), (COLLECTION,)

# Python's stack holds this many with room to spare.
_DEEPEST = 100

# The way to an object of a prefab: the nested holders around it, and then the object itself.
Route = tuple["PrefabNode", ...]


@dataclass(eq=False)
class PrefabNode:
    """An object of a prefab, or of a collection instance."""

    index: int
    node: Table
    name: str
    parent: "PrefabNode | None"
    # From its own space to its holder's, with the overrides.
    matrix: Array
    # Those of the collection instances around it in its file, then its own. "" stands for none.
    ids: tuple[str, ...]
    layers: list[Layer]
    manifest: Type
    # From its own space to its parent's, without the overrides.
    rest: Array
    # The names of the materials that it has without them.
    own_materials: tuple[str, ...] = ()
    # In a collection instance of the .blend, the object or the bone.
    owner: Any = None
    overrides: list["_Override"] = field(default_factory=list)
    prefab: "Prefab | None" = None
    # False if it is hidden, or a part above it in its own file is.
    is_visible: bool = True

    @property
    def is_shear(self) -> bool:
        return gltf.meta(self.node).get("shear") is True

    @property
    def has_mesh(self) -> bool:
        return "mesh" in self.node

    @property
    def is_skinned(self) -> bool:
        return "skin" in self.node

    @cached_property
    def properties(self) -> Properties:
        below = [self.prefab.scene] if self.prefab else []
        return Properties(self.manifest, self.layers + below)

    @cached_property
    def rest_pose(self) -> Pose:
        is_in_file = self.index >= 0
        return (
            Pose.of_node(self.node, self.manifest.metres)
            if is_in_file
            else Pose.of_matrix(self.rest)
        )

    @cached_property
    def local(self) -> Array:
        """From its own space to its parent's, with the overrides."""
        fields = self.altered(TRANSFORM)
        return self.rest_pose.changed(fields).matrix if fields else self.rest

    @cached_property
    def materials(self) -> dict[str, Material]:
        """Those that replace its own, by the names of those or by `ANY_MATERIAL`."""
        named = _table(self.altered(MATERIAL))
        file = self.properties.origin((MATERIAL,)).file if named else None
        names = {old: getattr(new, "name", new) for old, new in named.items()}
        return {
            composed(old): Material(file, new) for old, new in names.items() if isinstance(new, str)
        }

    def material_for(self, own: str | None) -> Material | None:
        return self.materials.get(composed(own or ANY_MATERIAL), self.materials.get(ANY_MATERIAL))

    def altered(self, key: str) -> Any:
        """Its component of this key, or None. This is quick for the many parts that have none."""
        has_key = any(key in layer.slots for layer in self.layers)
        return self.properties.components.get(key) if has_key else None


@dataclass(eq=False)
class Parts:
    """The objects that the overrides of one holder or collection instance can reach."""

    # Of the file or the collection.
    name: str
    # Each after its parent.
    parts: list[PrefabNode]
    # Its own file, and every one that is nested in it or should be.
    files: set[Path]
    # Why nested prefabs are missing.
    problems: list[GltfError]

    @cached_property
    def looks(self) -> str:
        """Equal for the same objects if overrides leave them looking the same."""
        return digest([(part.prefab and part.prefab.key, _looks(part)) for part in self.parts])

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
            for override in _from_holder(route):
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
        return list(self.by_target())

    def by_target(self) -> dict[str, Route]:
        """Each object, under a name that an override can use."""
        named = {r: _short_name(r) for r in self.routes() if not isinstance(r[-1].name, Unnamed)}
        counts = Counter(named.values())
        return {name if counts[name] == 1 else exact_path(r): r for r, name in named.items()}


@dataclass(eq=False)
class Prefab(Parts):
    file: gltf.File
    # The properties of the file's scene, which go to the holder.
    scene: Layer

    @cached_property
    def key(self) -> str:
        """Equal for prefabs that look the same."""
        return digest(self.file.key, self.looks)


AnyParts = TypeVar("AnyParts", bound=Parts)


def _looks(part: PrefabNode) -> Any:
    if not any(key in layer.slots for layer in part.layers for key in KEYS):
        return None
    materials = [(old, file and file.key, new) for old, (file, new) in part.materials.items()]
    changes = part.altered(TRANSFORM), not part.is_visible, materials
    return changes if any(changes) else None


def _from_holder(route: Route) -> list["_Override"]:
    # Nested holders have overrides too, which have come through fewer holders.
    return [o for o in route[-1].overrides if len(o.way) == len(route) - 1 and not o.is_inner]


def is_shown_differently(route: Route) -> bool:
    """Whether the outermost holder's overrides change how an object looks."""
    return any(key in each.layer.slots for each in _from_holder(route) for key in (*KEYS, KEY))


def beneath(route: Route) -> Properties:
    """The components that an object would have without the overrides of the outermost holder."""
    part = route[-1]
    below = [part.prefab.scene] if part.prefab else []
    return Properties(part.manifest, part.layers[len(_from_holder(route)) :] + below)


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
    source: tuple[str, Path, int, str]
    # The ids that the export recorded, less those that the files above have had.
    ids: tuple[str, ...]
    # To the holder of the present file, from the prefab of the holder that has the override.
    way: _Way = ()
    # Whether it is from a collection instance among the parts, and not from their holder.
    is_inner: bool = False

    def follow(
        self, by_id: dict[tuple[str, ...], PrefabNode]
    ) -> tuple[PrefabNode | None, tuple[str, ...]]:
        """The last object that its ids lead to in one file, and the ids that are left."""
        found = 0
        while found < len(self.ids) and self.ids[: found + 1] in by_id:
            found += 1
        return by_id.get(self.ids[:found]), self.ids[found:]


def _apply(
    override: _Override,
    parts: list[PrefabNode],
    inner: dict[PrefabNode, list[_Override]],
    top: PrefabNode | None = None,
) -> None:
    """Lay an override on the objects of one file, and note where it may reach further.

    If it is from the collection instance `top`, the parts are those below that.
    """
    skipped_ids, skipped_steps = (len(top.ids), len(steps(top))) if top else (0, 0)
    known = [(part.ids[skipped_ids:], part) for part in parts if override.ids]
    counts = Counter(ids for ids, _ in known if all(ids))
    anchor, ids = override.follow({ids: part for ids, part in known if counts[ids] == 1})
    if anchor and not ids:
        anchor.overrides.append(override)
        return
    # Ids beat names, which count only below the last object that an id has found.
    target = composed(override.target)
    for part in parts:
        is_on_the_way = part is anchor or composed(part.name) in target
        if not is_on_the_way or (anchor and anchor not in lineage(part)):
            continue
        way = (*override.way, steps(part)[skipped_steps:])
        if part is not anchor and _is_named(way, target):
            part.overrides.append(override)
        if part is anchor or f"{composed(part.name)}/" in target:
            further = replace(override, way=way, ids=ids if part is anchor else ())
            inner.setdefault(part, []).append(further)


def _drop_settled(inner: dict[PrefabNode, list[_Override]], holder: PrefabNode) -> None:
    """An override whose ids lead on into a holder's prefab reaches no other prefab by its name."""
    assert holder.prefab is not None
    for override in (each for each in inner.get(holder, ()) if each.ids):
        if sum(part.ids == override.ids[:1] for part in holder.prefab.parts) == 1:
            for other in inner.keys() - {holder}:
                inner[other] = [each for each in inner[other] if each.layer is not override.layer]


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

    def shown(self, members: Parts, layers: list[Layer], targets: Any) -> Parts:
        """The members of a collection as an instance that has these layers shows them."""
        overrides = self._overrides(Properties(self.manifest, layers), IN_COLLECTION, targets)
        return self._expand(members, tuple(overrides), ())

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
        overrides = (*outer, *self._overrides(properties, IN_PREFAB, targets))
        if (path, overrides) not in self._prefabs:
            self._prefabs[path, overrides] = self._expand(
                self._read(path), overrides, (*around, path)
            )
        return self._prefabs[path, overrides]

    def _overrides(
        self, holder: Properties, path: tuple[str, ...], targets: Any
    ) -> Iterator[_Override]:
        tables = holder.components
        for step in path:
            tables = _table(tables.get(step))
        for target, table in tables.items():
            origin = holder.origin(path)
            # A collection's members are in the same file as their instance.
            depth = origin.depth + (path == IN_PREFAB)
            # In JSON a picked object is its name, so the cache holds nothing of Blender's.
            text = as_json(_table(table))
            layer = Layer.read(self.manifest, json.loads(text), origin.folder, origin.renumbers)
            ids = _table(targets).get(target)
            yield _Override(
                target,
                replace(layer, depth=depth, is_override=True, file=origin.file),
                (text, origin.folder, depth, origin.file.key if origin.file else ""),
                tuple(map(str, ids)) if isinstance(ids, list) else (),
            )

    def _expand(
        self, bare: AnyParts, overrides: tuple[_Override, ...], around: tuple[Path, ...]
    ) -> AnyParts:
        copies: dict[PrefabNode | None, PrefabNode] = {}
        for part in bare.parts:
            copies[part] = replace(part, parent=copies.get(part.parent), overrides=[])
        prefab = replace(bare, parts=list(copies.values()), files=set(around[-1:]), problems=[])
        inner: dict[PrefabNode, list[_Override]] = {}
        for override in overrides:
            _apply(override, prefab.parts, inner)
        moved: set[PrefabNode | None] = set()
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
                _drop_settled(inner, part)
            if part.altered(COLLECTION):
                below = [each for each in prefab.parts if part in lineage(each.parent)]
                for override in self._overrides(part.properties, IN_COLLECTION, targets):
                    _apply(replace(override, is_inner=True), below, inner, part)
            parent = part.parent
            part.is_visible = part.altered(VISIBLE) is not False and (
                not parent or parent.is_visible
            )
            if parent in moved or part.altered(TRANSFORM):
                part.matrix = (parent.matrix if parent else np.eye(4)) @ part.local
                moved.add(part)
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
                    file.key = digest(path, versions, file.metres)
                    scene = replace(self._layer(file, file.scene), depth=-1)
                    parts = list(self._parts(file))
                self._files[path] = Prefab(path.name, parts, set(), [], file, scene)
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
                file.local(index),
                file.materials_of(node),
            )
            yield parts[index]

    def _layer(self, file: gltf.File, owner: Table) -> Layer:
        table = units.from_metres(self.manifest, gltf.extras(owner))
        layer = Layer.read(self.manifest, table, file.path.parent, file.renumbers)
        return replace(layer, file=file)


def _table(value: Any) -> Table:
    return value if isinstance(value, dict) else {}


def _signature(path: Path) -> str:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ""
    return f"{status.st_mtime_ns} {status.st_size} {status.st_ino}"


def digest(*parts: Any) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=6).hexdigest()
