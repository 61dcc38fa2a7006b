"""The parts of a glTF file as finished bytes and JSON, before they have indices in a file."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, cast

import numpy as np

Json = dict[str, Any]
# A numpy array.
Array = Any

META = "extras_meta"
LIGHTS = "KHR_lights_punctual"
# What a buffer view holds, as the glTF specification numbers it. Other data has no target.
VERTICES, INDICES = 34962, 34963
NUMBER_TYPES = {5120: "i1", 5121: "u1", 5122: "i2", 5123: "u2", 5125: "u4", 5126: "f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_TYPE_NUMBERS = {np.dtype(kind): number for number, kind in NUMBER_TYPES.items()}
_WIDTH_NAMES = {width: name for name, width in WIDTHS.items()}

compact = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode


def digest(parts: Iterable[Any]) -> str:
    """64 bits of SHA-256 over some buffers, in hexadecimal."""
    state = hashlib.sha256()
    for part in parts:
        state.update(part)
    return state.hexdigest()[:16]


@dataclass(eq=False)
class View:
    """A buffer view. Its data is padded to four bytes, so that views can stand in any order."""

    data: bytes
    target: int | None = None

    def __post_init__(self) -> None:
        self.length = len(self.data)
        self.data += bytes(-self.length % 4)


@dataclass(eq=False)
class Accessor:
    # The JSON, with `%d` for the index of each of `views`.
    template: str
    views: tuple[View, ...]
    _scaled: tuple[Any, "Accessor | None"] = 1, None

    @staticmethod
    def of(
        values: Array, target: int | None = None, bounded: bool = False, is_count: bool = False
    ) -> "Accessor":
        """`values` has a row for each element.

        Whole numbers in vertices are fractions of 1, unless they count something, as joints do.
        """
        text = (
            f'{{"bufferView":%d,"componentType":{_TYPE_NUMBERS[values.dtype]},'
            f'"count":{len(values)},"type":"{_WIDTH_NAMES[values.shape[1]]}"'
        )
        if target == VERTICES and values.dtype.kind == "u" and not is_count:
            text += ',"normalized":true'
        if bounded:
            # Reducing along a contiguous axis is many times faster.
            columns = np.ascontiguousarray(values.T)
            for name, bound in (("min", columns.min(axis=1)), ("max", columns.max(axis=1))):
                text += f',"{name}":[{",".join(f"{number:.9g}" for number in bound.tolist())}]'
        return Accessor(text + "}", (View(values.tobytes(), target),))

    @cached_property
    def hash(self) -> str:
        fields = self.template, [view.target for view in self.views]
        return digest([repr(fields).encode(), *(view.data for view in self.views)])

    def values(self) -> Array:
        """The rows of an accessor that is not sparse."""
        fields = json.loads(self.template % 0)
        kind, width = NUMBER_TYPES[fields["componentType"]], WIDTHS[fields["type"]]
        return np.frombuffer(self.views[0].data, kind, fields["count"] * width).reshape(-1, width)

    def rows(self, indices: Array) -> "Accessor":
        """An accessor like this one, of these of its rows."""
        fields = json.loads(self.template % 0)
        values, is_count = self.values()[indices], "normalized" not in fields
        return Accessor.of(values, self.views[0].target, "min" in fields, is_count)

    def scaled(self, factors: float | tuple[float, ...]) -> "Accessor":
        """The same with its columns multiplied. The last answer is kept for the next export."""
        if factors == 1:
            return self
        if self._scaled[0] != factors:
            values = (self.values() * np.array(factors)).astype(np.float32)
            bounded = '"min"' in self.template
            self._scaled = factors, Accessor.of(values, self.views[0].target, bounded)
        return cast(Accessor, self._scaled[1])

    @cached_property
    def sparse(self) -> "Accessor":
        """The same with only its rows that are not 0, if they are few, as in most morph targets."""
        values = self.values()
        rows = np.flatnonzero(values.any(axis=1)).astype("u4")
        if not 0 < 2 * len(rows) < len(values):
            return self
        indices = f'"indices":{{"bufferView":%d,"componentType":{_TYPE_NUMBERS[rows.dtype]}}}'
        sparse = f'"sparse":{{"count":{len(rows)},{indices},"values":{{"bufferView":%d}}}}'
        views = View(rows.tobytes()), View(values[rows].tobytes())
        return Accessor(self.template.replace('"bufferView":%d', sparse), views)


@dataclass(eq=False)
class Image:
    name: str
    mime_type: str
    view: View
    hash: str

    @staticmethod
    def of(name: str, mime_type: str, data: bytes) -> "Image":
        return Image(name, mime_type, View(data), digest([data]))


@dataclass(eq=False)
class Material:
    """A material without its extras. One in Blender gives several if its meshes' UV maps differ."""

    # In place of each texture's index is the texture, with its sampler and `Image` in place too.
    json: Json
    # The extensions that a reader has to know.
    required: frozenset[str]

    @cached_property
    def hash(self) -> str:
        unnamed = {key: value for key, value in self.json.items() if key != "name"}
        return digest([json.dumps(unnamed, default=lambda image: image.hash).encode()])


@dataclass(eq=False)
class Primitive:
    attributes: dict[str, Accessor]
    indices: Accessor
    targets: list[dict[str, Accessor]] = field(default_factory=list)

    @cached_property
    def hash(self) -> str:
        tables = (self.attributes, {"": self.indices}, *self.targets)
        return digest(f"{k}{v.hash}".encode() for table in tables for k, v in table.items())


class Channel(NamedTuple):
    """One property of a node through one animation."""

    path: str
    times: Accessor
    values: Accessor
    interpolation: str

    @property
    def hash(self) -> str:
        return f"{self.path}{self.times.hash}{self.values.hash}{self.interpolation}"

    def scaled(self, factor: float) -> "Channel":
        is_length = self.path == "translation"
        return self._replace(values=self.values.scaled(factor)) if is_length else self


@dataclass
class Mesh:
    name: str
    primitives: list[Primitive]
    # For each primitive, its material's index in the file.
    materials: list[int | None]
    extras: Json = field(default_factory=dict)
    weights: tuple[float, ...] = ()
