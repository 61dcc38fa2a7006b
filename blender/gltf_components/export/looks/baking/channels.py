"""Rewiring a material so that it emits what glTF wants to know of it.

Each BSDF gives way to an Emission node. The Mix and Add Shader nodes stay, so Cycles itself weighs
the BSDFs, in groups too.
"""

from collections.abc import Sequence
from typing import Any

from .. import graph
from ..patterns import named_input, output_of

# A number, or the names that an input has had.
Rule = float | tuple[str, ...]

# "gloss" is 1 for a BSDF that has a highlight. Only those have a say in the roughness.
_GLOSSY: dict[str, Rule] = {
    "color": ("Base Color", "Color"),
    "gloss": 1,
    "roughness": ("Roughness",),
    "specular": 0.5,
    "ior": 1.5,
}
_METAL: dict[str, Rule] = {**_GLOSSY, "metal": 1}
_GLASS: dict[str, Rule] = {**_GLOSSY, "transmission": 1, "ior": ("IOR",)}
_GLOWING: dict[str, Rule] = {"emission": ("Color",), "strength": ("Strength",)}
_MATT: dict[str, Rule] = {"color": ("Color",)}
_RULES: dict[str, dict[str, Rule]] = {
    "BSDF_PRINCIPLED": {
        **_GLOSSY,
        "metal": ("Metallic",),
        "ior": ("IOR",),
        "specular": ("Specular IOR Level", "Specular"),
        "transmission": ("Transmission Weight", "Transmission"),
        "coat": ("Coat Weight", "Clearcoat"),
        "coat_roughness": ("Coat Roughness", "Clearcoat Roughness"),
        "emission": ("Emission Color", "Emission"),
        "strength": ("Emission Strength",),
    },
    "EEVEE_SPECULAR": {**_GLOSSY, "emission": ("Emissive Color",), "strength": 1},
    **dict.fromkeys(("BSDF_GLOSSY", "BSDF_ANISOTROPIC", "BSDF_METALLIC"), _METAL),
    **dict.fromkeys(("BSDF_GLASS", "BSDF_REFRACTION"), _GLASS),
    **dict.fromkeys(("EMISSION", "BACKGROUND"), _GLOWING),
    "BSDF_TRANSPARENT": {"transparency": ("Color",)},
    "HOLDOUT": {"transparency": 1},
}


def is_bsdf(node: Any) -> bool:
    return node.type in _RULES or node.type.startswith(("BSDF_", "SUBSURFACE"))


def inputs_of(bsdf: Any) -> list[Any]:
    """The inputs that have a part in a bake."""
    rules = (*_RULES.get(bsdf.type, _MATT).values(), ("Alpha",), ("Normal",))
    return list(filter(None, (named_input(bsdf, *r) for r in rules if isinstance(r, tuple))))


def occlusion_of(material: Any) -> Any:
    """The linked Occlusion input of the group that glTF's exporter reads it from, or None."""
    groups = (n for n in material.node_tree.nodes if n.type == "GROUP" and n.node_tree)
    settings = (n for n in groups if n.node_tree.name.lower().startswith("gltf "))
    found = (node.inputs.get("Occlusion") for node in settings)
    return next((socket for socket in found if socket and socket.is_linked), None)


def feed(socket: Any, value: Any) -> None:
    """Give an input a constant, another input's value or link, or a link from an output."""
    links = socket.id_data.links
    for link in socket.links:
        links.remove(link)
    if getattr(value, "is_output", False):
        links.new(value, socket)
    elif hasattr(value, "links") and value.links and not value.links[0].is_muted:
        links.new(value.links[0].from_socket, socket)
    else:
        value = getattr(value, "default_value", value)
        numbers = tuple(value)[:3] if hasattr(value, "__len__") else (value,) * 3
        shapes = {"RGBA": (*numbers, 1), "VECTOR": numbers}
        socket.default_value = shapes.get(socket.type, sum(numbers) / 3)


def bypass(output: Any, other: Any) -> None:
    """Link all that takes `output` to `other`."""
    for link in output.links:
        if not link.is_muted:
            output.id_data.links.new(other, link.to_socket)


def constant(tree: Any, value: Any) -> Any:
    """A new output that gives a number, or three that may be negative."""
    node = tree.nodes.new("ShaderNodeCombineXYZ")
    numbers = value[:3] if hasattr(value, "__len__") else (value,) * 3
    for socket, number in zip(node.inputs, numbers, strict=True):
        socket.default_value = number
    return node.outputs[0]


def make_explicit(material: Any) -> None:
    """Put nodes in the place of what Blender implies, and of what Cycles lacks."""
    surface = output_of(material).inputs["Surface"]
    if not surface.is_linked and output_of(material).inputs["Volume"].is_linked:
        feed(surface, material.node_tree.nodes.new("ShaderNodeBsdfTransparent").outputs[0])
    for tree in graph.trees(material.node_tree):
        for node in [node for node in tree.nodes if node.type == "SHADERTORGB"]:
            shader = graph.source(node.inputs[0])
            is_near = shader.kind and not shader.groups
            color = named_input(shader.node, "Base Color", "Color") if is_near else None
            lit = tree.nodes.new("ShaderNodeVectorMath")
            feed(lit.inputs[0], color or 1.0)
            bypass(node.outputs["Color"], lit.outputs[0])
            bypass(node.outputs["Alpha"], constant(tree, 1.0))
        for link in list(tree.links):
            if link.to_socket.type == "SHADER" != link.from_socket.type and not link.is_muted:
                glow, shader_input = tree.nodes.new("ShaderNodeEmission"), link.to_socket
                feed(glow.inputs["Color"], link.from_socket)
                feed(shader_input, glow.outputs[0])


class Channels:
    """Takes a material apart for good. Its normals have to be baked before."""

    def __init__(self, material: Any) -> None:
        self._material = material
        self._output = output_of(material)
        for socket in self._output.inputs[1:]:
            for link in socket.links:
                material.node_tree.links.remove(link)
        # Each BSDF, with its Emission node and the node that packs three numbers for that.
        self._stand_ins: list[tuple[Any, Any, Any]] = []
        for tree in graph.trees(material.node_tree):
            for bsdf in [node for node in tree.nodes if is_bsdf(node) and not node.mute]:
                shader = self._stand_in(bsdf)
                if bsdf.type == "BSDF_PRINCIPLED":
                    mix = tree.nodes.new("ShaderNodeMixShader")
                    clear = self._stand_in(tree.nodes.new("ShaderNodeBsdfTransparent"))
                    sources = bsdf.inputs["Alpha"], clear, shader
                    for socket, value in zip(mix.inputs, sources, strict=True):
                        feed(socket, value)
                    shader = mix.outputs[0]
                bypass(bsdf.outputs[0], shader)

    def _stand_in(self, bsdf: Any) -> Any:
        new = bsdf.id_data.nodes.new
        self._stand_ins.append(
            (bsdf, glow := new("ShaderNodeEmission"), new("ShaderNodeCombineXYZ"))
        )
        return glow.outputs[0]

    def show_color(self, name: str) -> None:
        """Emit the "color" or the "emission"."""
        for bsdf, glow, _ in self._stand_ins:
            strength = _value(bsdf, "strength") if name == "emission" else 1.0
            is_dark = not getattr(strength, "is_linked", False) and not getattr(
                strength, "default_value", strength
            )
            feed(glow.inputs["Color"], 0.0 if is_dark else _value(bsdf, name))
            feed(glow.inputs["Strength"], strength)

    def show_numbers(self, names: Sequence[str]) -> None:
        """Emit three numbers as red, green and blue."""
        for bsdf, glow, pack in self._stand_ins:
            for socket, name in zip(pack.inputs, names, strict=True):
                feed(socket, _value(bsdf, name))
            feed(glow.inputs["Color"], pack.outputs[0])
            feed(glow.inputs["Strength"], 1.0)

    def show_occlusion(self) -> None:
        """This comes last, since it replaces the whole surface."""
        glow = self._material.node_tree.nodes.new("ShaderNodeEmission")
        feed(glow.inputs["Color"], occlusion_of(self._material))
        feed(self._output.inputs["Surface"], glow.outputs[0])


def _value(bsdf: Any, channel: str) -> Any:
    rule = _RULES.get(bsdf.type, _MATT).get(channel, 0.0)
    return (named_input(bsdf, *rule) or 0.0) if isinstance(rule, tuple) else rule
