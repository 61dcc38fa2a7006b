"""Reading a glTF file, for showing it. Whatever is wrong with one is a `GltfError`."""

import base64
import contextlib
import json
import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

# NumPy's types say nothing about shapes, which are what matters here.
Array = Any

# Takes a point in glTF's axes, with Y up, to Blender's.
TO_BLENDER = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])

META = "extras_meta"
# What Blender's exporter puts in extras for its importer to read.
EXPORTERS_EXTRAS = frozenset({"targetNames"})

# The binary container's header and its first chunk's: magic, version, length, chunk length, type.
_GLB_HEADER = struct.Struct("<4sIII4s")
_COMPONENT_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
# Of the corners that `itertools.product` makes of a box's two ends on each axis.
_BOX_SIDES = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)


class GltfError(ValueError):
    """A file cannot be read. The message names it."""

    @property
    def missing(self) -> Path | None:
        """The file, if the trouble is that it does not exist."""
        cause = self.__cause__
        return Path(cause.filename) if isinstance(cause, FileNotFoundError) else None


@dataclass
class Primitive:
    """A part of a mesh, in Blender's axes. One whose data is compressed is its bounding box."""

    positions: Array
    triangles: Array
    material: int | None
    normals: Array = None
    uvs: Array = None
    # Each vertex's first four, if it is skinned.
    joints: Array = None
    weights: Array = None


def from_y_up(vectors: Any) -> Array:
    return np.asarray(vectors, float).reshape(-1, 3) @ TO_BLENDER[:3, :3].T


def joined(primitives: list[Primitive]) -> tuple[Array, Array]:
    """The positions and the triangles of a whole mesh."""
    starts = np.cumsum([0, *(len(part.positions) for part in primitives)])
    triangles = [part.triangles + start for part, start in zip(primitives, starts, strict=False)]
    return np.concatenate([part.positions for part in primitives]), np.concatenate(triangles)


def extras(part: dict[str, Any]) -> dict[str, Any]:
    found = part.get("extras")
    return found if isinstance(found, dict) else {}


def meta(part: dict[str, Any]) -> dict[str, Any]:
    """What the add-on's export has noted about a part."""
    found = extras(part).get(META)
    return found if isinstance(found, dict) else {}


def located(path: str, folder: Path) -> Path:
    """Where a path in a property leads. Blender may have written it, on any system."""
    if not path.startswith("\\\\"):
        path = path.replace("\\", "/").removeprefix("//")
    return Path(os.path.abspath(folder / path))


def lights(extensions: dict[str, Any]) -> list[dict[str, Any]]:
    """A file's lights, from its extensions."""
    return list(extensions.get("KHR_lights_punctual", {}).get("lights", []))


class File:
    def __init__(self, path: Path, metres: float = 1) -> None:
        """Places and shapes are given in a unit that is `metres` long."""
        self.path, self.metres = path, metres
        # Set by whoever keeps the file. It changes when the file does.
        self.key = ""
        self._buffers: dict[int, memoryview] = {}
        self._meshes: dict[int, list[Primitive]] = {}
        with self.reading(), path.open("rb") as stream:
            text = stream.read(_GLB_HEADER.size)
            if text.startswith(b"glTF"):
                text = stream.read(min(_GLB_HEADER.unpack(text)[3], path.stat().st_size))
            else:
                text += stream.read()
            self._json_end = stream.tell()
            self.json: dict[str, Any] = json.loads(text)
            if "asset" not in self.json:
                raise KeyError("asset")

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Inside this, the JSON may be used as if it were valid."""
        try:
            yield
        except GltfError:
            raise
        except OSError as error:
            raise GltfError(f"cannot read {error.filename}: {error.strerror}") from error
        except (ValueError, struct.error) as error:
            raise GltfError(f"{self.path} is not valid glTF: {error}") from error
        except (LookupError, TypeError, AttributeError) as error:
            raise GltfError(f"{self.path} is not valid glTF ({error!r})") from error

    @cached_property
    def _binary(self) -> memoryview:
        """What follows the JSON and the next chunk's header. An export's checks never need it."""
        return memoryview(self.path.read_bytes())[self._json_end + 8 :]

    @cached_property
    def renumbers(self) -> bool:
        """Whether it is from Blender 5, which may put the new value of `mass` in `mass.001`."""
        version = re.search(r"Blender I/O v(\d+)", self.json["asset"].get("generator", ""))
        return version is not None and int(version[1]) >= 5

    @cached_property
    def scene(self) -> dict[str, Any]:
        """The default scene. A file without scenes shows every node."""
        if self.json.get("scenes"):
            return dict(self.json["scenes"][self.json.get("scene", 0)])
        nodes = self.json.get("nodes", [])
        children = {child for node in nodes for child in node.get("children", [])}
        return {"nodes": [index for index in range(len(nodes)) if index not in children]}

    def walk(self) -> Iterator[tuple[int, int | None]]:
        """The index of each node of the scene, and of its parent, which comes before it."""
        pending = [(root, None) for root in reversed(self.scene.get("nodes", []))]
        seen = set()
        while pending:
            index, parent = pending.pop()
            if index in seen:
                raise ValueError("a node has two parents")
            seen.add(index)
            yield index, parent
            children = self.json["nodes"][index].get("children", [])
            pending += [(child, index) for child in reversed(children)]

    @cached_property
    def matrices(self) -> dict[int, Array]:
        """From the space of each node of the scene to the file's, in Blender's axes."""
        found: dict[int, Array] = {}
        for index, parent in self.walk():
            local = self.local(index)
            found[index] = local if parent is None else found[parent] @ local
        return found

    def local(self, index: int) -> Array:
        """From the space of a node to its parent's."""
        local = local_matrix(self.json["nodes"][index])
        local[:3, 3] /= self.metres
        return local

    def data_of(self, node: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """A node's mesh, light and camera, whose extras lie under the node's own in this order."""
        if "mesh" in node:
            yield self.json["meshes"][node["mesh"]]
        if light := node.get("extensions", {}).get("KHR_lights_punctual"):
            yield lights(self.json["extensions"])[light["light"]]
        if "camera" in node:
            yield self.json["cameras"][node["camera"]]

    @cached_property
    def material_names(self) -> list[str]:
        return [str(material.get("name", "")) for material in self.json.get("materials", [])]

    def materials_of(self, node: dict[str, Any]) -> tuple[str, ...]:
        """The names of the materials that a node's mesh has."""
        primitives = self.json["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []
        return tuple(self.material_names[p["material"]] for p in primitives if "material" in p)

    def animated(self, index: int) -> set[str]:
        """The properties of a node that its clips change, such as "rotation"."""
        with self.reading():
            clips = self.json.get("animations", [])
            targets = (channel["target"] for clip in clips for channel in clip["channels"])
            return {target["path"] for target in targets if target.get("node") == index}

    def size_of(self, node: dict[str, Any]) -> float | None:
        """An empty's display size."""
        size = meta(node).get("size")
        return size / self.metres if isinstance(size, int | float) else None

    def side_files(self) -> list[Path]:
        """The buffers and images that are files of their own."""
        parts = [*self.json.get("buffers", []), *self.json.get("images", [])]
        uris = [part["uri"] for part in parts if "uri" in part]
        return [self._beside(uri) for uri in uris if not uri.startswith("data:")]

    def image(self, index: int) -> bytes:
        image = self.json["images"][index]
        return bytes(self._view(image["bufferView"]) if "uri" not in image else self._load(image))

    def mesh(self, index: int) -> list[Primitive]:
        """A mesh with its default morph weights applied."""
        if index not in self._meshes:
            with self.reading():
                mesh = self.json["meshes"][index]
                self._meshes[index] = [
                    self._primitive(primitive, mesh.get("weights", []))
                    for primitive in mesh["primitives"]
                    if "POSITION" in primitive["attributes"]
                ]
        return self._meshes[index]

    def shape(self, index: int, matrices: dict[int, Array] | None = None) -> list[Primitive]:
        """A node's mesh in the node's space. A skinned one is where its joints put it.

        `matrices` stand in place of the file's own, where overrides have moved its nodes.
        """
        node, matrices = self.json["nodes"][index], matrices or self.matrices
        parts = self.mesh(node["mesh"])
        if "skin" not in node:
            return parts
        skin = self.json["skins"][node["skin"]]
        joints = np.array([matrices[joint] for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            binds = self._accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4)[: len(joints)]
            binds[:, 3, :3] /= self.metres
            joints = joints @ TO_BLENDER @ binds.transpose(0, 2, 1) @ TO_BLENDER.T
        joints = np.linalg.pinv(matrices[index]) @ joints
        return [_posed(part, joints) for part in parts]

    def _primitive(self, primitive: dict[str, Any], weights: list[float]) -> Primitive:
        attributes, material = primitive["attributes"], primitive.get("material")
        accessor = self.json["accessors"][attributes["POSITION"]]
        if self._is_compressed(primitive, accessor):
            ends = _scaled(np.array([accessor["min"], accessor["max"]]), accessor)
            sides = _BOX_SIDES[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
            return Primitive(from_y_up(list(product(*ends.T))) / self.metres, sides, material)
        positions = from_y_up(self._accessor(attributes["POSITION"]))
        for weight, target in zip(weights, primitive.get("targets", []), strict=False):
            if weight and "POSITION" in target:
                positions += weight * from_y_up(self._accessor(target["POSITION"]))
        positions /= self.metres
        corners = np.arange(len(positions))
        if "indices" in primitive:
            corners = corners[self._accessor(primitive["indices"]).ravel()]
        result = Primitive(positions, _triangles(corners, primitive.get("mode", 4)), material)
        if "NORMAL" in attributes:
            result.normals = from_y_up(self._accessor(attributes["NORMAL"]))
        if "JOINTS_0" in attributes:
            result.joints = self._accessor(attributes["JOINTS_0"])
            result.weights = self._accessor(attributes["WEIGHTS_0"])
        if "TEXCOORD_0" in attributes:
            result.uvs = self._accessor(attributes["TEXCOORD_0"]) * (1, -1) + (0, 1)
        return result

    def _is_compressed(self, primitive: dict[str, Any], accessor: dict[str, Any]) -> bool:
        view = self.json["bufferViews"][accessor["bufferView"]] if "bufferView" in accessor else {}
        used = (*primitive.get("extensions", {}), *view.get("extensions", {}))
        return any(name.endswith("_compression") for name in used)

    def _accessor(self, index: int) -> Array:
        accessor = self.json["accessors"][index]
        kind, width = accessor["componentType"], _WIDTHS[accessor["type"]]
        if "bufferView" in accessor:
            rows = self._rows(accessor, kind, accessor["count"], width)
        else:
            rows = np.zeros((accessor["count"], width), _COMPONENT_TYPES[kind])
        if sparse := accessor.get("sparse"):
            count, indices = sparse["count"], sparse["indices"]
            changed = self._rows(indices, indices["componentType"], count, 1).ravel()
            rows[changed] = self._rows(sparse["values"], kind, count, width)
        return _scaled(rows, accessor)

    def _rows(self, source: dict[str, Any], kind: int, count: int, width: int) -> Array:
        number = np.dtype(_COMPONENT_TYPES[kind])
        view = self.json["bufferViews"][source["bufferView"]]
        strides = (view.get("byteStride", width * number.itemsize), number.itemsize)
        data = self._view(source["bufferView"])
        return np.ndarray((count, width), number, data, source.get("byteOffset", 0), strides).copy()

    def _view(self, index: int) -> memoryview:
        view = self.json["bufferViews"][index]
        if view["buffer"] not in self._buffers:
            buffer = self.json["buffers"][view["buffer"]]
            self._buffers[view["buffer"]] = self._load(buffer) if "uri" in buffer else self._binary
        return self._buffers[view["buffer"]][view.get("byteOffset", 0) :][: view["byteLength"]]

    def _load(self, part: dict[str, Any]) -> memoryview:
        if part["uri"].startswith("data:"):
            return memoryview(base64.b64decode(part["uri"].partition(",")[2]))
        return memoryview(self._beside(part["uri"]).read_bytes())

    def _beside(self, uri: str) -> Path:
        return self.path.parent / unquote(uri)


def local_matrix(node: dict[str, Any]) -> Array:
    """A node's transform, in Blender's axes."""
    if "matrix" in node:
        matrix = np.array(node["matrix"], float).reshape(4, 4).T
    else:
        *axis, w = np.array(node.get("rotation", (0, 0, 0, 1)), float)
        cross = np.cross(np.eye(3), axis)
        matrix = np.eye(4)
        matrix[:3, :3] += 2 * (w * cross + cross @ cross)
        matrix[:3, :3] *= node.get("scale", 1)
        matrix[:3, 3] = node.get("translation", 0)
    return TO_BLENDER @ matrix @ TO_BLENDER.T


def _posed(part: Primitive, joints: Array) -> Primitive:
    """`joints` has each joint's matrix. A compressed part follows the first."""
    blend = joints[:1]
    if part.joints is not None:
        shares = part.weights / np.maximum(part.weights.sum(axis=1, keepdims=True), 1e-9)
        blend = (joints[part.joints] * shares[..., None, None]).sum(axis=1)

    def turned(vectors: Array) -> Array:
        return None if vectors is None else (blend[:, :3, :3] @ vectors[..., None])[..., 0]

    positions = turned(part.positions) + blend[:, :3, 3]
    return replace(part, positions=positions, normals=turned(part.normals))


def _scaled(numbers: Array, accessor: dict[str, Any]) -> Array:
    if not accessor.get("normalized"):
        return numbers
    return np.maximum(numbers / np.iinfo(_COMPONENT_TYPES[accessor["componentType"]]).max, -1)


def _triangles(corners: Array, mode: int) -> Array:
    if mode == _TRIANGLES:
        return corners[: len(corners) // 3 * 3].reshape(-1, 3)
    first = np.arange(len(corners) - 2 if mode in (_STRIP, _FAN) else 0)
    if mode == _FAN:
        return corners[np.stack([first * 0, first + 1, first + 2], axis=1)]
    return corners[np.stack([first, first + 1 + first % 2, first + 2 - first % 2], axis=1)]
