"""The record in `asset.extras`, from which the game tells what an optimiser has lost or moved.

docs/for-tools.md describes it, and the loader makes the same marks.
"""

import json
import struct
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from ... import project
from .assets import LIGHTS, META, Json, compact

# A mark has each number of a transform in steps of this inverse, since tools drop a number that is
# nearly its default.
_STEPS = 4096
# Enough for the nodes of a very large level, so that another export works out only the changed.
_CACHED = 1 << 17

Keys = tuple[str, ...]


class Record:
    """Keeps the part of each node, so that an edit costs one node's work."""

    def __init__(self, generator: str, node_count: int) -> None:
        self._generator = generator
        self._marks = [""] * node_count
        self._keys: list[Keys] = [()] * node_count
        self._counts: dict[str, Counter[str]] = {}
        self._are_keys_counted = False
        # The second mark of each node whose mesh has properties.
        self._mesh_marks: dict[int, str] = {}

    def count(self, kind: str, tables: Iterable[Json | None]) -> None:
        """Note the extras of all the "data", "materials" or "scenes". Data counts for each node."""
        self._counts[kind] = Counter(key for table in tables if table for key in _own(table))

    def add_mesh(self, index: int, name: str, mesh_name: str) -> None:
        """Note that a node has a mesh with properties. This comes before its `set_node`."""
        self._mesh_marks[index] = _mark(name, mesh_name)

    def set_node(
        self,
        index: int,
        names: tuple[str, str],
        transform: str,
        extras: str,
        has_mesh: bool,
        has_children: bool,
    ) -> None:
        """`names` are its own and its parent's. The texts are JSON members, with a spare comma."""
        if extras or has_children or index in self._mesh_marks:
            self._marks[index] = _place_mark(names, transform, has_mesh)
        else:
            self._marks[index] = ""
        keys = _keys_in(extras) if extras else ()
        if keys != self._keys[index]:
            self._keys[index], self._are_keys_counted = keys, False

    def json(self) -> Json:
        if not self._are_keys_counted:
            objects = self._counts["objects"] = Counter()
            for keys, count in Counter(self._keys).items():
                for key in keys:
                    objects[key] += count
            self._are_keys_counted = True
        counts = {kind: dict(sorted(each.items())) for kind, each in sorted(self._counts.items())}
        used = {key for each in counts.values() for key in each}
        return {
            "generator": self._generator,
            "components": sorted(used & project.manifest.table.members.keys()),
            "keys": {kind: each for kind, each in counts.items() if each},
            "marks": "".join(self._marks) + "".join(self._mesh_marks.values()),
        }

    def add_assets(
        self,
        indices: Mapping[Any, int],
        shapes: Mapping[Any, Sequence[Any]],
        devices: Mapping[Any, Sequence[Any]],
        extras: Mapping[Any, Json],
        scene: Any,
    ) -> None:
        """Note all but the nodes of our own export. `shapes` and `devices` map to their nodes."""
        data = [extras[device] for device, nodes in devices.items() for _ in nodes]
        for shape, nodes in shapes.items():
            for node in nodes if extras.get(shape.owner) else ():
                data.append(extras[shape.owner])
                self.add_mesh(indices[node], node.name, shape.name)
        self.count("data", data)
        self.count("materials", map(extras.get, {m for shape in shapes for m in shape.materials}))
        self.count("scenes", [extras[scene]])


def of_stock_export(gltf: Any) -> Json:
    """The record of a file that Blender's exporter is about to write."""
    record, data = Record(gltf.asset.generator, len(gltf.nodes)), []
    lights = _member(_member(gltf.extensions, LIGHTS), "lights")
    parents = {child: node.name for node in gltf.nodes for child in node.children or ()}
    for index, node in enumerate(gltf.nodes):
        if node.mesh is not None and _own((mesh := gltf.meshes[node.mesh]).extras or {}):
            data.append(mesh.extras)
            record.add_mesh(index, node.name or "", mesh.name or "")
        if node.camera is not None:
            data.append(gltf.cameras[node.camera].extras)
        if isinstance(light := _member(_member(node.extensions, LIGHTS), "light"), int):
            data.append(_member(lights[light], "extras"))
        parts = {name: getattr(node, name) for name in ("translation", "rotation", "scale")}
        transform = compact({name: list(value) for name, value in parts.items() if value})
        keys = compact(dict.fromkeys(_own(node.extras or {})))[1:-1]
        names = node.name or "", parents.get(index) or ""
        flags = node.mesh is not None, bool(node.children)
        record.set_node(index, names, transform[1:-1], keys, *flags)
    record.count("data", data)
    record.count("materials", (material.extras for material in gltf.materials))
    record.count("scenes", (scene.extras for scene in gltf.scenes))
    return record.json()


def _member(table: Any, name: str) -> Any:
    """The exporter has an extension as a dict, or as an object that holds one."""
    table = getattr(table, "extension", table)
    return table.get(name) if isinstance(table, dict) else getattr(table, name, None)


def _own(table: Json) -> Keys:
    """The keys that an artist set."""
    return tuple(key for key in table if key not in (META, "targetNames"))


def _parsed(members: str) -> Any:
    return json.loads("{" + members.strip(",") + "}")


@lru_cache(maxsize=_CACHED)
def _keys_in(members: str) -> Keys:
    return _own(_parsed(members))


@lru_cache(maxsize=_CACHED)
def _place_mark(names: tuple[str, str], transform: str, has_mesh: bool) -> str:
    part = _parsed(transform).get
    numbers = *part("translation", (0, 0, 0)), *part("rotation", (0, 0, 0, 1))
    # The game has them in 32 bits, and must round them alike.
    steps = [(x * _STEPS + 0.5) // 1 for x in array("f", (*numbers, *part("scale", (1, 1, 1))))]
    return _mark(*names, struct.pack("<10d?", *steps, has_mesh))


def _mark(name: str, other_name: str, rest: bytes = b"") -> str:
    text = f"{name}\n{other_name}".encode(errors="replace")
    return f"{zlib.crc32(text + rest):08x}"
