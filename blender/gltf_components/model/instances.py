"""A prefab as one holder has it: its objects, their components after overrides, and its prefabs.

Everything is cached until `Library.refresh` finds that a file has changed, so a thousand holders
of one prefab read it once.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import gltf, prefabs
from .gltf import Array, GltfError
from .schema import MISSING, Type
from .table import gather
from .values import as_json, conform

Components = dict[str, Any]


@dataclass(eq=False)
class Piece:
    """An object of a prefab."""

    index: int
    node: dict[str, Any]
    parent: "Piece | None"
    # The names from a root of its file down to its own.
    names: tuple[str, ...]
    # From its own space to its holder's.
    matrix: Array
    components: Components = field(default_factory=dict)
    nested: "Instance | None" = None

    @property
    def meta(self) -> dict[str, Any]:
        return gltf.meta(self.node)


@dataclass(eq=False)
class Instance:
    file: gltf.File
    # Changes when the file does.
    file_key: str
    # Those of the file's scene, which go to the holder.
    components: Components
    pieces: list[Piece] = field(default_factory=list)
    # Equal for instances that look the same.
    key: str = ""
    # Why nested prefabs are missing.
    problems: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class _Layer:
    """One holder's overrides, on their way down to the prefabs that are nested in its own."""

    # As JSON, so that a layer can be a key.
    overrides: str
    # The way from the holder's prefab to the present one, as a `prefabs.Part` has it.
    names: tuple[str, ...] = ()
    holders: tuple[int, ...] = ()

    def through(self, holder: Piece) -> "_Layer":
        names = self.names + holder.names
        return _Layer(self.overrides, names, (*self.holders, len(names) - 1))


def merged(table: Type, below: Components, above: Components) -> Components:
    """`below` with an override's components laid over it, by the loader's rules."""
    result = dict(below)
    for key, value in above.items():
        is_struct = key in table.members and table.members[key].type.kind == "struct"
        if value is None:
            result.pop(key, None)
        elif is_struct and isinstance(value, dict) and isinstance(result.get(key), dict):
            result[key] = {**result[key], **value}
        else:
            result[key] = value
    return result


def anchored(components: Any, folder: Path) -> Any:
    """Components in which the path of each prefab, in overrides too, is absolute."""
    prefab = components.get(prefabs.KEY) if isinstance(components, dict) else None
    if not isinstance(prefab, dict):
        return components
    prefab = dict(prefab)
    path, overrides = prefab.get(prefabs.KEY), prefab.get(prefabs.OVERRIDES)
    if path and isinstance(path, str):
        prefab[prefabs.KEY] = os.path.abspath(folder / path.removeprefix("//").replace("\\", "/"))
    if isinstance(overrides, dict):
        prefab[prefabs.OVERRIDES] = {k: anchored(v, folder) for k, v in overrides.items()}
    return {**components, prefabs.KEY: prefab}


class Library:
    """The prefab files that have been read, with one manifest's components."""

    def __init__(self, table: Type) -> None:
        self.table = table
        self._signatures: dict[Path, str] = {}
        self._files: dict[Path, gltf.File | GltfError] = {}
        self._instances: dict[tuple[Path, tuple[_Layer, ...]], Instance] = {}

    def refresh(self) -> bool:
        """Forget everything if a file has changed, and return whether one has."""
        changed = {path for path, known in self._signatures.items() if _signature(path) != known}
        if not changed:
            return False
        for path, file in list(self._files.items()):
            if path in changed or isinstance(file, GltfError) or changed & {*file.side_files()}:
                del self._files[path]
        for path in changed:
            del self._signatures[path]
        self._instances.clear()
        return True

    def held_by(self, components: Components) -> Instance | None:
        """The prefab that `anchored` components name, if any. Raises GltfError."""
        return self._held(components, (), ())

    def _held(
        self, components: Components, outer: tuple[_Layer, ...], around: tuple[Path, ...]
    ) -> Instance | None:
        prefab = components.get(prefabs.KEY)
        name = prefab.get(prefabs.KEY) if isinstance(prefab, dict) else None
        if not (prefab and name and isinstance(name, str)):
            return None
        path, overrides = Path(name), prefab.get(prefabs.OVERRIDES)
        if path in around:
            raise GltfError(f"{path} contains itself")
        has_overrides = overrides and isinstance(overrides, dict)
        layers = (_Layer(as_json(overrides)), *outer) if has_overrides else outer
        if (path, layers) not in self._instances:
            file = self._file(path)
            with file.reading():
                self._instances[path, layers] = self._expand(file, layers, (*around, path))
        return self._instances[path, layers]

    def _file(self, path: Path) -> gltf.File:
        if path not in self._files:
            self._signatures[path] = _signature(path)
            try:
                file = gltf.File(path)
                with file.reading():
                    self._signatures |= {side: _signature(side) for side in file.side_files()}
                self._files[path] = file
            except GltfError as error:
                self._files[path] = error
        if isinstance(found := self._files[path], GltfError):
            raise found.with_traceback(None)
        return found

    def _expand(
        self, file: gltf.File, layers: tuple[_Layer, ...], around: tuple[Path, ...]
    ) -> Instance:
        versions = [self._signatures[path] for path in (file.path, *file.side_files())]
        scene = self._components(file, gltf.extras(file.scene))
        instance = Instance(file, _digest(file.path, versions), scene)
        rules = [(layer, json.loads(layer.overrides)) for layer in layers]
        for piece in _pieces(file):
            table = {**gltf.extras(file.data_of(piece.node)), **gltf.extras(piece.node)}
            piece.components = self._components(file, table)
            for layer, overrides in rules:
                part = prefabs.Part(layer.names + piece.names, layer.holders, frozenset())
                for target, above in overrides.items():
                    if isinstance(above, dict) and part.is_meant_by(target):
                        piece.components = merged(self.table, piece.components, above)
            # An override can reach into a nested prefab only by naming its holder.
            inner = (
                layer.through(piece)
                for layer, overrides in rules
                if any(f"{piece.names[-1]}/" in target for target in overrides)
            )
            try:
                piece.nested = self._held(piece.components, tuple(inner), around)
            except GltfError as error:
                instance.problems.add(str(error))
            if piece.nested:
                piece.components = merged(self.table, piece.nested.components, piece.components)
                instance.problems |= piece.nested.problems
            instance.pieces.append(piece)
        nested = [piece.nested and piece.nested.key for piece in instance.pieces]
        instance.key = _digest(instance.file_key, nested)
        return instance

    def _components(self, file: gltf.File, table: dict[str, Any]) -> Components:
        """A component that cannot be read is not shown. The game's `check` reports it."""
        found = {}
        for key, component in self.table.members.items() if table else ():
            try:
                value, _ = gather(component, table, partial=False)
            except ValueError:
                continue
            if value is not MISSING and value is not None:
                found[key] = value
        return dict(anchored(conform(self.table, found), file.path.parent))


def _pieces(file: gltf.File) -> Iterator[Piece]:
    pieces: dict[int | None, Piece] = {}
    for index, parent_index in file.walk():
        node, parent = file.json["nodes"][index], pieces.get(parent_index)
        names = (*(parent.names if parent else ()), str(node.get("name", f"#{index}")))
        pieces[index] = Piece(index, node, parent, names, file.matrices[index])
        yield pieces[index]


def _signature(path: Path) -> str:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ""
    return f"{status.st_mtime_ns} {status.st_size} {status.st_ino}"


def _digest(*parts: Any) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=6).hexdigest()
