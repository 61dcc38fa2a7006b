"""What a material's nodes read, which decides what it is baked on and who can share the bake."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from mathutils import Euler, Matrix

from ...file.assets import Array
from .. import graph
from ..graph import Source
from ..patterns import has_own_mapping, output_of, uv_map_of
from . import channels

# About how many pixels one period of a procedural texture needs.
_PIXELS_PER_PERIOD = 16
# The flags that each node sets. A pair of a node and an output comes before the node alone.
_FLAGS: dict[Any, str] = {
    **dict.fromkeys(("TEX_COORD", "NEW_GEOMETRY", "TANGENT", "WIREFRAME"), "mesh"),
    **dict.fromkeys(("AMBIENT_OCCLUSION", "BEVEL"), "mesh rays size"),
    **dict.fromkeys(("BUMP", "DISPLACEMENT", "VECTOR_DISPLACEMENT"), "size"),
    **dict.fromkeys(("FRESNEL", "LAYER_WEIGHT", "CAMERA", "SHADERTORGB"), "view"),
    **{("TEX_COORD", name): "view" for name in ("Camera", "Window", "Reflection")},
    **{("NEW_GEOMETRY", name): "view" for name in ("Incoming", "Backfacing")},
    **{("NEW_GEOMETRY", name): "mesh turn" for name in ("Normal", "True Normal", "Tangent")},
    ("NEW_GEOMETRY", "Position"): "mesh turn position",
    "VECT_TRANSFORM": "mesh turn position",
}


class Pattern(NamedTuple):
    """A texture whose coordinates are known, so that it is known how fine it is."""

    # "UV", "Generated", "Object" or "Position", and the name of the UV map.
    space: str
    uv_map: str
    # From that space to the texture's, 4 by 4.
    matrix: Array
    # The Image Texture node, or None for a procedural texture.
    node: Any
    periods: float = 1

    @property
    def pixels(self) -> Array:
        """How many there are along each axis of the texture, for one unit."""
        if self.node is None:
            return np.full(2, abs(self.periods) * _PIXELS_PER_PERIOD)
        return np.array(self.node.image.size)


@dataclass
class Reads:
    # By name. "" is the one that renders use.
    uv_maps: set[str] = field(default_factory=set)
    attributes: set[str] = field(default_factory=set)
    # The attributes that images use as UV maps. They are in `uv_maps` too.
    uv_attributes: set[str] = field(default_factory=set)
    # The outputs of Object Info, and the properties that Attribute nodes look up, with their type.
    object_info: set[str] = field(default_factory=set)
    properties: set[tuple[str, str]] = field(default_factory=set)
    # The other objects whose space it uses.
    anchors: set[Any] = field(default_factory=set)
    patterns: list[Pattern] = field(default_factory=list)
    # "mesh": the shape of the mesh. "size", "turn", "position": those of the object.
    # "uv": UVs, for more than to look up an image. "rays": it casts some, and needs many samples.
    # "view": the camera or the lights. "normal": it has normals of its own. "volume": only that.
    flags: set[str] = field(default_factory=set)

    @property
    def is_uniform(self) -> bool:
        return not (self.uv_maps or self.attributes or "mesh" in self.flags)

    @property
    def depends_on_place(self) -> bool:
        return bool(self.object_info or self.properties or "turn" in self.flags)


def of(material: Any, with_occlusion: bool = True) -> Reads:
    found, output = Reads(), output_of(material)
    if not output:
        return found
    surface, volume, displacement = map(graph.source, output.inputs[:3])
    if displacement.kind:
        found.flags |= {"normal", "size"}
    if volume.kind and not surface.kind:
        found.flags.add("volume")
    pending, seen = [surface, displacement], set()
    if with_occlusion and (occlusion := channels.occlusion_of(material)):
        pending.append(graph.source(occlusion))
    while pending:
        source = pending.pop()
        if source.kind and (key := (source.socket, source.groups)) not in seen:
            seen.add(key)
            pending += _visit(source, found)
    return found


def _visit(source: Source, found: Reads) -> list[Source]:
    """Note what one node reads, and return the sources that it leads on to."""
    kind, node, output = source.kind, source.node, source.socket.name
    if channels.is_bsdf(node):
        if "Normal" in node.inputs and source.input("Normal").kind:
            found.flags.add("normal")
        return list(map(source.follow, channels.inputs_of(node)))
    if kind == "UVMAP" or (kind, output) == ("TEX_COORD", "UV"):
        found.uv_maps.add(uv_map_of(source) or "")
        found.flags.add("uv")
    elif (kind, output) == ("TEX_COORD", "Object") and node.object:
        found.anchors.add(node.object)
        found.flags |= {"mesh", "turn", "position"}
    elif kind.startswith("TEX_") and kind != "TEX_COORD":
        return _visit_texture(source, found)
    elif kind == "NORMAL_MAP" and node.space != "TANGENT":
        found.flags |= {"mesh", "turn"} if "WORLD" in node.space else {"mesh"}
    elif kind == "NORMAL_MAP":
        found.uv_maps.add(node.uv_map)
    elif kind == "VERTEX_COLOR":
        found.attributes.add(node.layer_name)
    elif kind == "ATTRIBUTE" and node.attribute_type != "GEOMETRY":
        found.properties.add((node.attribute_type, node.attribute_name))
    elif kind == "ATTRIBUTE" and node.attribute_name:
        found.attributes.add(node.attribute_name)
    elif kind == "OBJECT_INFO":
        found.object_info.add(output)
    else:
        found.flags.update(_FLAGS.get((kind, output), _FLAGS.get(kind, "")).split())
    return list(source.inputs())


def _visit_texture(source: Source, found: Reads) -> list[Source]:
    node, inputs = source.node, list(source.inputs())
    is_image = source.kind == "TEX_IMAGE"
    if not any(socket.name == "Vector" and socket.enabled for socket in node.inputs):
        return inputs
    given = source.input("Vector")
    vector, matrix = _unmapped(given)
    is_flat = is_image and node.projection == "FLAT"
    uv_map = uv_map_of(vector) if vector.kind or (is_image and not given.kind) else None
    space = "UV" if uv_map is not None else vector.socket.name if vector.kind else "Generated"
    scale = source.input("Scale").constant if "Scale" in node.inputs else None
    if is_image and node.image:
        found.patterns.append(Pattern(space, uv_map or "", matrix, node))
    elif isinstance(scale, float):
        found.patterns.append(Pattern(space, uv_map or "", matrix, None, scale))
    if is_flat and uv_map is not None:
        found.uv_maps.add(uv_map)
        found.uv_attributes.update([uv_map] if vector.kind == "ATTRIBUTE" else [])
        found.flags.update(["uv"] if has_own_mapping(node) else [])
        return []
    if is_image and not given.kind:
        found.uv_maps.add("")
    if is_image != is_flat or not given.kind:
        found.flags.add("mesh")
    return inputs


def _unmapped(vector: Source) -> tuple[Source, Array]:
    """What lies behind some Mapping nodes that have constant settings, and their matrix."""
    matrix = Matrix()
    while vector.kind == "MAPPING" and vector.node.vector_type != "NORMAL":
        values = [vector.input(index).constant for index in (1, 2, 3)]
        if None in values or not vector.input(0).kind:
            break
        offset, turn, scale = (v[:3] if isinstance(v, tuple) else (v,) * 3 for v in values)
        kind = vector.node.vector_type
        own = Matrix.LocRotScale(None if kind == "VECTOR" else offset, Euler(turn), scale)
        matrix = matrix @ (own.inverted_safe() if kind == "TEXTURE" else own)
        vector = vector.input(0)
    return vector, np.array(matrix)
