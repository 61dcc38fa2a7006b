"""The node patterns that glTF holds exactly, and that Blender's exporter reads rightly.

The list is short on purpose. The exporter takes the first image that it finds behind an input and
passes over all else, so any other material is baked.
"""

from typing import Any, NamedTuple

import bpy

from . import graph
from .graph import Source

# From this version on, the exporter follows groups, and knows UDIM tiles and alpha clipping.
_IS_RECENT = bpy.app.version >= (4, 2)
# Inputs for which glTF has extensions. Blender 4.0 renamed most of them.
_FINISHES = (
    *("IOR", "Transmission", "Transmission Weight", "Specular", "Specular IOR Level"),
    *("Clearcoat", "Coat Weight", "Clearcoat Roughness", "Coat Roughness"),
)


class Exact(NamedTuple):
    """A material that fits the patterns."""

    # The colour attributes that its meshes must have. "" is the one that renders use.
    colors: tuple[str, ...] = ()
    # The numbers of its UDIM tiles, and the UV map that picks one. "" is the one that renders use.
    tiles: tuple[int, ...] = ()
    tile_map: str = ""
    # Whether an image takes its coordinates from an Attribute node.
    has_uv_attributes: bool = False
    # The UV maps that its images read. "" is the one that renders use.
    uv_maps: tuple[str, ...] = ()


class _Unknown(Exception):
    """The nodes fit no pattern."""


def _require(condition: Any) -> None:
    if not condition:
        raise _Unknown


def output_of(material: Any) -> Any:
    """The Material Output node that renders use, or None if there is none."""
    uses_nodes = bpy.app.version >= (5, 0) or material.use_nodes
    tree = material.node_tree if uses_nodes else None
    return tree and (tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE"))


def named_input(node: Any, *names: str) -> Any:
    """The first of these inputs that a node has, or None."""
    return next((node.inputs[name] for name in names if name in node.inputs), None)


def has_own_mapping(node: Any) -> bool:
    """Whether a texture node moves its coordinates by the settings in its sidebar."""
    own = node.texture_mapping
    moves = (*own.translation, *own.rotation, *own.scale) != (0, 0, 0, 0, 0, 0, 1, 1, 1)
    return moves or (own.mapping_x, own.mapping_y, own.mapping_z) != ("X", "Y", "Z")


def match(material: Any) -> Exact | None:
    if not (output := output_of(material)):
        return Exact()
    matcher = _Matcher()
    try:
        _require(output.is_active_output and not graph.source(output.inputs["Displacement"]).kind)
        matcher.surface(_plain(graph.source(output.inputs["Surface"])))
        return matcher.result()
    except _Unknown:
        return None


def _plain(source: Source) -> Source:
    """The exporter ignores muting, and does not find a value that is typed into a group node."""
    follows_groups = _IS_RECENT and source.kind
    _require(source.detours <= ({"GROUP"} if follows_groups else set()))
    return source


def _input(source: Source, key: str | int) -> Source:
    return _plain(source.input(key))


def _is_constant(source: Source, socket_type: str) -> bool:
    return source.constant is not None and source.socket.type == socket_type


def _is_math(source: Source, operation: str) -> bool:
    return source.kind == "MATH" and source.node.operation == operation


def _is_for_camera(mix: Source) -> bool:
    return bool(_input(mix, 0).socket.name == "Is Camera Ray")


def _factors(source: Source, socket_type: str) -> tuple[Source, ...]:
    """The two sides of a product, or nothing if this is not one."""
    node = source.node
    if socket_type == "VALUE" and _is_math(source, "MULTIPLY"):
        return _input(source, 0), _input(source, 1)
    is_mix = socket_type == "RGBA" and source.kind == "MIX" and node.data_type == "RGBA"
    if is_mix and node.blend_type == "MULTIPLY" and _input(source, 0).constant == 1:
        return _input(source, 6), _input(source, 7)
    return ()


def _unscaled(source: Source, socket_type: str) -> Source | None:
    """What is left without a constant factor, which is nothing of a constant."""
    if _is_constant(source, socket_type):
        return None
    sides = _factors(source, socket_type)
    others = [side for side in sides if not _is_constant(side, socket_type)]
    return others[0] if len(others) == 1 else source


def _unclipped(alpha: Source) -> Source:
    """What is left without the nodes by which glTF's importer cuts alpha off."""
    if _is_math(alpha, "ROUND"):
        return _input(alpha, 0)
    test, operation = alpha, "GREATER_THAN"
    if _is_math(alpha, "SUBTRACT") and _input(alpha, 0).constant == 1:
        test, operation = _input(alpha, 1), "LESS_THAN"
    is_clip = _is_math(test, operation) and _is_constant(_input(test, 1), "VALUE")
    return _input(test, 0) if is_clip else alpha


class _Lookup(NamedTuple):
    """How an image is read. Two that glTF packs into one texture must be read alike."""

    uv_map: str
    mapping: tuple[Any, ...]
    extension: str


class _Matcher:
    def __init__(self) -> None:
        self._colors: set[str] = set()
        self._tilings: set[tuple[tuple[int, ...], str]] = set()
        self._has_uv_attributes = False
        self._lookups: set[_Lookup] = set()

    def result(self) -> Exact:
        _require(len(self._tilings) <= 1)
        tiles, tile_map = next(iter(self._tilings), ((), ""))
        colors = tuple(sorted(self._colors))
        uv_maps = tuple(sorted({lookup.uv_map for lookup in self._lookups}))
        return Exact(colors, tiles, tile_map, self._has_uv_attributes, uv_maps)

    def surface(self, shader: Source) -> None:
        if shader.kind == "BSDF_PRINCIPLED":
            self._principled(shader)
        elif shader.kind == "EMISSION":
            self._emission(_input(shader, "Color"), _input(shader, "Strength"))
            self._require_mapping_of(None)
        else:
            self._unlit(shader)

    def _principled(self, shader: Source) -> None:
        color = self._color(_input(shader, "Base Color"))
        alpha = self._alpha(_input(shader, "Alpha"))
        _alike(color, alpha)
        _alike(*(self._number(_input(shader, name)) for name in ("Metallic", "Roughness")))
        glow = shader.follow(named_input(shader.node, "Emission Color", "Emission"))
        self._emission(_plain(glow), _input(shader, "Emission Strength"))
        if (normal := _input(shader, "Normal")).kind:
            _require(normal.kind == "NORMAL_MAP" and normal.node.space == "TANGENT")
            _require(getattr(normal.node, "convention", "OPENGL") == "OPENGL")
            _require(_is_constant(_input(normal, "Strength"), "VALUE"))
            self._image(_input(normal, "Color"), is_color=False)
        self._require_mapping_of(color or alpha)
        for socket in shader.links[shader.node.id_data]:
            if socket.name in _FINISHES and socket.node == shader.node:
                # A bake would give only their mean, so any colour space is better kept.
                self._number(_plain(shader.follow(socket)), is_color=None)

    def _require_mapping_of(self, base_color: _Lookup | None) -> None:
        """Bevy gives every texture the transform of the base colour's, or else none."""
        mapping = base_color.mapping if base_color else ()
        _require(all(lookup.mapping == mapping for lookup in self._lookups))

    def _unlit(self, shader: Source) -> None:
        """A colour that is linked to the output, as glTF's importer or the manual has it."""
        alpha = None
        if shader.kind == "MIX_SHADER" and not _is_for_camera(shader):
            _require(_input(shader, 1).kind == "BSDF_TRANSPARENT")
            alpha, shader = self._alpha(_input(shader, 0)), _input(shader, 2)
        if shader.kind == "MIX_SHADER" and _is_for_camera(shader):
            shader, glowing = _input(shader, 2), "EMISSION"
        else:
            glowing = "BACKGROUND"
        if shader.kind == glowing:
            _require(_input(shader, "Strength").constant == 1)
            shader = _input(shader, "Color")
        _alike(self._color(shader), alpha)

    def _emission(self, color: Source, strength: Source) -> None:
        _require(_is_constant(strength, "VALUE"))
        if strength.constant and (rest := _unscaled(color, "RGBA")):
            self._image(rest, is_color=True)

    def _color(self, source: Source) -> _Lookup | None:
        rest = self._untinted(_unscaled(source, "RGBA"), "RGBA", "Color")
        return self._image(rest, is_color=True) if rest else None

    def _alpha(self, source: Source) -> _Lookup | None:
        source = _unclipped(source) if _IS_RECENT else source
        rest = self._untinted(_unscaled(source, "VALUE"), "VALUE", "Alpha")
        _require(not rest or rest.socket.name == "Alpha")
        return self._channel(rest, is_color=False) if rest else None

    def _untinted(self, source: Source | None, socket_type: str, output: str) -> Source | None:
        """What is left without a factor that is a colour attribute."""
        sides = (_factors(source, socket_type) or (source,)) if source else ()
        for side in sides:
            is_attribute = side.kind == "ATTRIBUTE" and side.node.attribute_type == "GEOMETRY"
            if (is_attribute or side.kind == "VERTEX_COLOR") and side.socket.name == output:
                self._colors.add(side.node.attribute_name if is_attribute else side.node.layer_name)
                return next((other for other in sides if other is not side), None)
        return source

    def _number(self, source: Source, is_color: bool | None = False) -> _Lookup | None:
        rest = _unscaled(source, "VALUE")
        return self._channel(rest, is_color) if rest else None

    def _channel(self, source: Source, is_color: bool | None) -> _Lookup:
        if source.kind == "SEPARATE_COLOR" and source.node.mode == "RGB":
            return self._image(_input(source, 0), is_color)
        if source.socket.name == "Alpha":
            return self._image(source, None, "Alpha")
        return self._image(source, is_color)

    def _image(self, source: Source, is_color: bool | None, output: str = "Color") -> _Lookup:
        """glTF reads colours as sRGB and numbers as they are, whatever the image says."""
        node = source.node
        _require(source.kind == "TEX_IMAGE" and node.image and source.socket.name == output)
        _require(node.projection == "FLAT" and node.extension != "CLIP")
        _require(not has_own_mapping(node))
        space = node.image.colorspace_settings
        is_linear = space.is_data or space.name in ("Non-Color", "Linear", "Linear Rec.709")
        _require(is_color is None or (space.name == "sRGB" if is_color else is_linear))
        vector, mapping = _unmapped(_input(source, "Vector"))
        uv_map, is_attribute = uv_map_of(vector), vector.kind == "ATTRIBUTE"
        _require(uv_map is not None and (_IS_RECENT or not is_attribute))
        self._has_uv_attributes |= is_attribute
        lookup = _Lookup(uv_map or "", mapping, node.extension)
        self._lookups.add(lookup)
        if node.image.source == "TILED":
            _require(_IS_RECENT and not lookup.mapping)
            self._tilings.add((tuple(tile.number for tile in node.image.tiles), lookup.uv_map))
        return lookup


def _alike(*lookups: _Lookup | None) -> None:
    _require(len(set(filter(None, lookups))) <= 1)


def _unmapped(vector: Source) -> tuple[Source, tuple[Any, ...]]:
    """What lies behind a Mapping node, if this is one, and that node's settings."""
    mapping: tuple[Any, ...] = ()
    if vector.kind == "MAPPING":
        sockets, kind = vector.node.inputs, vector.node.vector_type
        _require(kind != "NORMAL" and not any(socket.is_linked for socket in sockets[1:]))
        offset, turn, scale = (socket.default_value[:] for socket in sockets[1:])
        # The inverse of a turn and an uneven scale is a shear.
        is_invertible = scale[0] and scale[1] and (scale[0] == scale[1] or not turn[2])
        _require(turn[:2] == (0, 0) and (kind != "TEXTURE" or is_invertible))
        if (offset[:2], turn[2], scale[:2]) != ((0, 0), 0, (1, 1)):
            mapping = kind, offset[:2], turn[2], scale[:2]
        _require((vector := _input(vector, "Vector")).kind)
    return vector, mapping


def uv_map_of(vector: Source) -> str | None:
    """The UV map or attribute that an image's vector is, if it is one. "" is what renders use."""
    if not vector.kind or (vector.kind == "TEX_COORD" and vector.socket.name == "UV"):
        return ""
    if vector.kind == "UVMAP":
        return str(vector.node.uv_map)
    is_attribute = vector.kind == "ATTRIBUTE" and vector.node.attribute_type == "GEOMETRY"
    return vector.node.attribute_name if is_attribute and vector.socket.type != "VALUE" else None
