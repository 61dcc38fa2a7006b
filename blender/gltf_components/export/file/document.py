"""All of a glTF file but its nodes and devices: assets get their indices, and their buffers."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from .assets import (
    META,
    Accessor,
    Channel,
    Image,
    Json,
    Material,
    Mesh,
    Primitive,
    View,
    compact,
    digest,
)

# In a .gltf, a mesh or an animation of this size has a buffer to itself. Smaller ones share
# buffers of about this size, so that an edit rewrites little and a game opens few files.
_BUFFER_BYTES = 2 << 20
_SUFFIXES = {"image/png": ".png", "image/jpeg": ".jpg", "image/webp": ".webp"}

# The hash of each buffer that is made of these views.
BufferHashes = dict[tuple[View, ...], str]


@dataclass
class Body:
    # Members of the file's top object, each after a comma.
    text: bytes
    # The binary chunk of a .glb, in pieces.
    chunk: list[bytes]
    # The buffers and images of a .gltf, in pieces, by their names.
    files: dict[str, Sequence[Any]]
    # Likewise, the images that are in the folder which levels share.
    textures: dict[str, Sequence[Any]]
    hashes: BufferHashes
    document: "Document"


class Document:
    def __init__(self, metres: float, folder: str | None, shared: str | None) -> None:
        """`folder` is where a .gltf keeps its other files. A .glb has none.

        Its images go to the folder `shared`, if there is one.
        """
        self._folder, self._shared = folder, shared
        # Assets come in Blender's unit, which is this long, and leave in metres.
        self._metres = metres
        # For each of the file's lists, the text of its items, each with its index.
        self._lists: dict[str, dict[Any, tuple[int, str]]] = defaultdict(dict)
        self._views: dict[View, int] = {}
        # The views of each mesh, skin or animation, by its name.
        self._groups: dict[str, list[View]] = defaultdict(list)
        self._files: dict[str, Sequence[Any]] = {}
        self._textures: dict[str, Sequence[Any]] = {}
        # Images that differ only in name share their bytes.
        self._pixels: dict[str, View] = {}
        self._material_extras: dict[Material, Json] = {}
        self._used: set[str] = set()
        self._required: set[str] = set()

    def _add(self, name: str, text: str, key: Any = None) -> int:
        """The index of an item in a list. Items with the same key, or else text, are one."""
        items = self._lists[name]
        return items.setdefault(text if key is None else key, (len(items), text))[0]

    def _view(self, view: View, group: str) -> int:
        if view not in self._views:
            self._views[view] = len(self._views)
            self._groups[group].append(view)
        return self._views[view]

    def _accessor(self, accessor: Accessor, group: str) -> int:
        """Accessors with the same data are one, so meshes that differ in shape share their UVs."""
        if known := self._lists["accessors"].get(accessor.hash):
            return known[0]
        views = tuple([self._view(view, group) for view in accessor.views])
        return self._add("accessors", accessor.template % views, accessor.hash)

    def _accessors(self, table: dict[str, Accessor], group: str) -> str:
        """The members of a JSON object."""
        return ",".join([f'"{name}":{self._accessor(each, group)}' for name, each in table.items()])

    def _in_metres(self, primitive: Primitive) -> Primitive:
        def scaled(table: dict[str, Accessor]) -> dict[str, Accessor]:
            return table | {"POSITION": table["POSITION"].scaled(self._metres)}

        targets = list(map(scaled, primitive.targets))
        return Primitive(scaled(primitive.attributes), primitive.indices, targets)

    def mesh(self, mesh: Mesh) -> int:
        if self._metres != 1:
            mesh = replace(mesh, primitives=list(map(self._in_metres, mesh.primitives)))
        pairs = zip(mesh.primitives, mesh.materials, strict=True)
        primitives = ",".join([self._primitive(*pair, mesh.name) for pair in pairs])
        content = digest([repr(([each.hash for each in mesh.primitives], mesh.weights)).encode()])
        # A large level has thousands of these, and an f-string is several times as fast as JSON.
        weights = f',"weights":{compact(mesh.weights)}' if mesh.weights else ""
        own = compact(mesh.extras)[1:-1] + "," if mesh.extras else ""
        extras = f'"extras":{{{own}"{META}":{{"hash":"{content}"}}}}'
        text = f'{{"name":{compact(mesh.name)},"primitives":[{primitives}]{weights},{extras}}}'
        return self._add("meshes", text)

    def _primitive(self, primitive: Primitive, material: int | None, group: str) -> str:
        text = f'"attributes":{{{self._accessors(primitive.attributes, group)}}}'
        text += f',"indices":{self._accessor(primitive.indices, group)}'
        if material is not None:
            text += f',"material":{material}'
        if primitive.targets:
            tables = ({k: v.sparse for k, v in each.items()} for each in primitive.targets)
            targets = ",".join(f"{{{self._accessors(table, group)}}}" for table in tables)
            text += f',"targets":[{targets}]'
        return f"{{{text}}}"

    def material(self, material: Material, extras: Json) -> int:
        self._required |= material.required
        self._material_extras[material] = extras
        return self._add("materials", self._material_text(material))

    def _material_text(self, material: Material) -> str:
        extras = _extras(self._material_extras[material], material.hash)
        return compact(self._indexed(material.json) | extras)

    def retouched(self, body: Body, swaps: dict[Material, Material]) -> Body:
        """This document's body, with some materials replaced by others of the same textures."""
        text = body.text
        for old, new in swaps.items():
            # A UDIM tile that no face is on has no material in the file.
            if old in self._material_extras:
                self._material_extras[new] = self._material_extras[old]
                was, now = (self._material_text(each).encode() for each in (old, new))
                text = text.replace(was, now)
                del self._material_extras[old]
        return replace(body, text=text)

    def _indexed(self, fields: Json) -> Json:
        """The same, with an index in the place of each texture, sampler and image."""
        indexed: Json = {}
        self._used.update(fields.get("extensions", ()))
        for key, value in fields.items():
            if isinstance(value, Image):
                value = self._image(value)
            elif isinstance(value, dict):
                value = self._indexed(value)
                if name := {"index": "textures", "sampler": "samplers"}.get(key):
                    value = self._add(name, compact(value))
            indexed[key] = value
        return indexed

    def _image(self, image: Image) -> int:
        key = image.name, image.hash
        if key in self._lists["images"]:
            return self._lists["images"][key][0]
        fields: Json = {"name": image.name, "mimeType": image.mime_type}
        name = image.hash + _SUFFIXES.get(image.mime_type, ".bin")
        data = memoryview(image.view.data)[: image.view.length]
        if self._folder is None:
            fields["bufferView"] = self._view(self._pixels.setdefault(image.hash, image.view), "")
        elif self._shared is None:
            fields["uri"] = self._file(name, [data])
        else:
            self._textures[name], fields["uri"] = [data], quote(f"{self._shared}/{name}")
        return self._add("images", compact(fields | _extras({}, image.hash)), key)

    def _file(self, name: str, pieces: Sequence[Any]) -> str:
        self._files[name] = pieces
        return quote(f"{self._folder}/{name}")

    def require(self, extension: str) -> None:
        self._used.add(extension)
        self._required.add(extension)

    def skin(self, name: str, joints: list[int], inverse_binds: Accessor) -> int:
        if self._metres != 1:
            inverse_binds = inverse_binds.scaled((*[1] * 12, *[self._metres] * 3, 1))
        binds = self._accessor(inverse_binds, name)
        fields = {"name": name, "joints": joints, "inverseBindMatrices": binds}
        return self._add("skins", compact(fields | _extras({}, inverse_binds.hash)))

    def animation(self, name: str, channels: list[tuple[int, Channel]]) -> None:
        """Each channel comes with the index of its node."""
        channels = [(node, channel.scaled(self._metres)) for node, channel in channels]
        samplers: dict[tuple[int, int, str], int] = {}
        targets = []
        for node, channel in channels:
            ends = self._accessor(channel.times, name), self._accessor(channel.values, name)
            sampler = samplers.setdefault((*ends, channel.interpolation), len(samplers))
            targets.append({"sampler": sampler, "target": {"node": node, "path": channel.path}})
        keys = ("input", "output", "interpolation")
        listed = [dict(zip(keys, sampler, strict=True)) for sampler in samplers]
        fields = {"name": name, "channels": targets, "samplers": listed}
        content = digest(channel.hash.encode() for _, channel in channels)
        self._add("animations", compact(fields | _extras({}, content)))

    def finish(self, known: BufferHashes) -> Body:
        """`known` are the hashes of an earlier body, which need not be worked out again."""
        buffers = [tuple(self._views)] if self._folder is None else self._split()
        places, hashes = {}, {}
        for index, views in enumerate(filter(None, buffers)):
            size = 0
            for view in views:
                places[view] = f'{{"buffer":{index},"byteOffset":{size},"byteLength":{view.length}'
                size += len(view.data)
            fields: Json = {"byteLength": size}
            if self._folder is not None:
                pieces = [view.data for view in views]
                content = hashes[views] = known.get(views) or digest(pieces)
                fields |= {"uri": self._file(f"{content}.bin", pieces)} | _extras({}, content)
            self._add("buffers", compact(fields), index)
        lists = {name: [text for _, text in items.values()] for name, items in self._lists.items()}
        lists["bufferViews"] = [
            places[view] + (f',"target":{view.target}}}' if view.target else "}")
            for view in self._views
        ]
        lists["extensionsUsed"] = list(map(compact, sorted(self._used)))
        lists["extensionsRequired"] = list(map(compact, sorted(self._required)))
        text = "".join(f',\n"{name}":[{",".join(items)}]' for name, items in lists.items() if items)
        chunk = [view.data for view in self._views] if self._folder is None else []
        return Body(text.encode(), chunk, self._files, self._textures, hashes, self)

    def _split(self) -> list[tuple[View, ...]]:
        """The views of each buffer. A name decides which small groups share one, so few move."""
        sizes = {name: sum(len(v.data) for v in views) for name, views in self._groups.items()}
        small = [name for name, size in sizes.items() if size < _BUFFER_BYTES]
        count = 1 << (sum(sizes[name] for name in small) // _BUFFER_BYTES).bit_length()
        shared: list[list[View]] = [[] for _ in range(count)]
        for name in small:
            shared[zlib.crc32(name.encode()) % count] += self._groups[name]
        large = (self._groups[name] for name, size in sizes.items() if size >= _BUFFER_BYTES)
        return [tuple(views) for views in (*large, *shared)]


def _extras(extras: Json, content: str) -> Json:
    return {"extras": extras | {META: {"hash": content}}}
