"""Reading prefabs, and laying overrides on their objects as the loader does.

Everything is cached until `Library.refresh` finds that a file has changed, so a thousand holders
of one prefab read it once.
"""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from . import gltf, units
from .gltf import GltfError
from .layers import Layer, Properties, Table, as_table
from .prefabs import (
    COLLECTION,
    IN_COLLECTION,
    IN_PREFAB,
    KEY,
    Override,
    Parts,
    Prefab,
    PrefabNode,
    digest,
    file_of,
    is_named,
)
from .references import Unnamed, composed, lineage, steps
from .schema import TRANSFORM, VISIBLE, Type
from .values import as_json

# Python's stack holds this many with room to spare.
_DEEPEST = 100

AnyParts = TypeVar("AnyParts", bound=Parts)


class Library:
    """The prefab files that have been read, with one manifest's components."""

    def __init__(self, manifest: Type) -> None:
        self.manifest = manifest
        # Changes whenever `refresh` finds that a file has.
        self.version = object()
        self._signatures: dict[Path, str] = {}
        self._files: dict[Path, Prefab | GltfError] = {}
        self._prefabs: dict[tuple[Path, tuple[Override, ...]], Prefab] = {}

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
        self, layers: list[Layer], targets: Any, outer: list[Override], around: tuple[Path, ...]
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
    ) -> Iterator[Override]:
        tables = holder.components
        for step in path:
            tables = as_table(tables.get(step))
        for target, table in tables.items():
            origin = holder.origin(path)
            # A collection's members are in the same file as their instance.
            depth = origin.depth + (path == IN_PREFAB)
            # In JSON a picked object is its name, so the cache holds nothing of Blender's.
            text = as_json(as_table(table))
            layer = Layer.read(self.manifest, json.loads(text), origin.folder, origin.renumbers)
            ids = as_table(targets).get(target)
            yield Override(
                target,
                replace(layer, depth=depth, is_override=True, file=origin.file),
                (text, origin.folder, depth, origin.file.key if origin.file else ""),
                tuple(map(str, ids)) if isinstance(ids, list) else (),
            )

    def _expand(
        self, bare: AnyParts, overrides: tuple[Override, ...], around: tuple[Path, ...]
    ) -> AnyParts:
        copies: dict[PrefabNode | None, PrefabNode] = {}
        for part in bare.parts:
            copies[part] = replace(part, parent=copies.get(part.parent), overrides=[])
        prefab = replace(bare, parts=list(copies.values()), files=set(around[-1:]), problems=[])
        inner: dict[PrefabNode, list[Override]] = {}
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


def _apply(
    override: Override,
    parts: list[PrefabNode],
    inner: dict[PrefabNode, list[Override]],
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
        if part is not anchor and is_named(way, target):
            part.overrides.append(override)
        if part is anchor or f"{composed(part.name)}/" in target:
            further = replace(override, way=way, ids=ids if part is anchor else ())
            inner.setdefault(part, []).append(further)


def _drop_settled(inner: dict[PrefabNode, list[Override]], holder: PrefabNode) -> None:
    """An override whose ids lead on into a holder's prefab reaches no other prefab by its name."""
    assert holder.prefab is not None
    for override in (each for each in inner.get(holder, ()) if each.ids):
        if sum(part.ids == override.ids[:1] for part in holder.prefab.parts) == 1:
            for other in inner.keys() - {holder}:
                inner[other] = [each for each in inner[other] if each.layer is not override.layer]


def _signature(path: Path) -> str:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ""
    return f"{status.st_mtime_ns} {status.st_size} {status.st_ino}"
