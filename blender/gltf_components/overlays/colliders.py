"""The shape of a `physics` component, fitted by the rules of `components/src/physics`."""

from itertools import combinations
from typing import Any

import numpy as np

from ..model.gltf import Array
from ..model.schema import Color
from . import wires

KEY = "physics"

BODY_COLORS = {
    "STATIC": (0.25, 0.7, 1.0),
    "DYNAMIC": (1.0, 0.3, 0.25),
    "KINEMATIC": (0.8, 0.45, 1.0),
}
SENSOR_COLOR = (0.3, 1.0, 0.35)

# Half the side of a shape that has nothing to fit, and half the least thickness, in metres.
_STAND_IN, _THINNEST = 0.5, 0.001
# A distortion below a millimetre in a metre is taken for rounding.
_TOLERANCE = 1e-3


def color(physics: dict[str, Any], body_type: str) -> Color:
    return SENSOR_COLOR if physics["physics_sensor"] else BODY_COLORS[body_type]


def box(
    physics: dict[str, Any], surface: wires.Surface | None, empty_size: float | None
) -> tuple[Array, Array]:
    """The centre and the half size that a simple shape is fitted to, in its object's space."""
    centre = np.array(physics["physics_offset"], float)
    half = np.full(3, _STAND_IN if empty_size is None else abs(empty_size))
    if surface:
        low, high = surface.bounds
        centre, half = centre + (low + high) / 2, (high - low) / 2
    if physics["physics_size"] is not None:
        half = np.abs(physics["physics_size"]) / 2
    return centre, half


def outline(
    physics: dict[str, Any],
    body_type: str,
    matrix: Array,
    surface: wires.Surface | None,
    empty_size: float | None,
) -> Array:
    """The collider in the world. `body_type` is that of the body which carries it."""
    shape, offset = physics["shape_type"], np.array(physics["physics_offset"], float)
    if surface and shape in ("CONVEX", "MESH"):
        is_hull = shape == "CONVEX" or body_type == "DYNAMIC" or not len(surface.triangles)
        return wires.placed(matrix, (surface.hull if is_hull else surface.edges) + offset)

    offset, half = box(physics, surface, empty_size)
    linear = matrix[:3, :3]
    products = (linear.T @ linear).tolist()
    scale = np.sqrt([products[axis][axis] for axis in range(3)])
    if _is_distorted(shape, products, scale.tolist()):
        return wires.placed(matrix, _primitive(shape, half) + offset)
    # Scale changes the size before the shape is made, so a capsule keeps its round ends.
    sized = _primitive(shape, np.maximum(half * scale, _THINNEST))
    return sized @ (linear / np.where(scale, scale, 1)).T + wires.placed(matrix, offset)


def _primitive(shape: str, half: Array) -> Array:
    x, y, z = half.tolist()
    radius = max(x, y)
    match shape:
        case "SPHERE":
            return wires.SPHERE * max(radius, z)
        case "CAPSULE":
            return wires.capsule(radius, max(z - radius, 0))
        case "CYLINDER":
            return wires.CYLINDER * (radius, radius, z)
    return wires.BOX * half


def _is_distorted(shape: str, products: list[list[float]], scale: list[float]) -> bool:
    """Whether the shape is sheared, or round and stretched. `products` are those of its axes."""
    pairs = combinations(range(3), 2)
    if any(abs(products[a][b]) > _TOLERANCE * scale[a] * scale[b] for a, b in pairs):
        return True
    others = {"SPHERE": scale[1:], "CAPSULE": scale[1:2], "CYLINDER": scale[1:2]}.get(shape, [])
    return any(abs(other - scale[0]) > _TOLERANCE * max(other, scale[0]) for other in others)
