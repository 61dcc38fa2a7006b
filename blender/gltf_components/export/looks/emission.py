"""What the nodes of a light or a world emit, where that is plain to see."""

from typing import Any

Rgb = tuple[float, float, float]
WHITE, BLACK = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)


def has_nodes(block: Any) -> bool:
    """From Blender 5 on, a tree that is there is in use, and the switch is deprecated."""
    switch = block.bl_rna.properties.get("use_nodes")
    is_always_on = switch is None or getattr(switch, "is_deprecated", False)
    return bool(block.node_tree and (is_always_on or block.use_nodes))


def plain_emission(tree: Any) -> Rgb | None:
    """The colour times the strength, or None if other nodes work either of them out."""
    output = tree.get_output_node("CYCLES")
    shader = output and _feeder(output.inputs["Surface"])
    if not shader:
        return BLACK
    if shader.type not in ("EMISSION", "BACKGROUND") or shader.mute:
        return None
    if any(map(_feeder, shader.inputs)):
        return None
    (red, green, blue, _), strength = (each.default_value for each in shader.inputs[:2])
    return red * strength, green * strength, blue * strength


def _feeder(socket: Any) -> Any:
    return next((link.from_node for link in socket.links if not link.is_muted), None)
