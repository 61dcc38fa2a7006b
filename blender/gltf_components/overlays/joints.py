"""A joint's axis and the room that its limits leave, by the rules of `physics/joint.rs`."""

from typing import Any

import numpy as np

from ..model.gltf import Array
from ..model.splines import unit
from . import wires

KEY = "physics_joint"

# In metres. A joint has no size of its own.
_SIZE = 0.5
_ARC_STEPS = 24


def outline(fields: dict[str, Any], matrix: Array, towards: Array | None, metres: float) -> Array:
    """`towards` is a place on the body, which shows where an angle counts from."""
    kind, origin, size = fields["kind"], matrix[:3, 3], _SIZE / metres
    if kind in ("FIXED", "ROPE"):
        return wires.BOX * size / 4 + origin
    usual = (1, 0, 0) if kind == "SLIDER" else (0, 0, 1)
    axis = unit(matrix[:3, :3] @ (fields["axis"] if any(fields["axis"] or ()) else usual))
    across = _across(axis, np.zeros(3) if towards is None else towards - origin)
    # A mirrored joint turns the other way.
    onwards = np.cross(axis, across) * (-1 if np.linalg.det(matrix[:3, :3]) < 0 else 1)
    ring = wires.RING @ np.array([across, onwards, axis])
    if kind == "SLIDER":
        ends = np.outer(fields["distance_limits"] or (-size, size), axis)
        stops = [ring * size / 4 + end for end in ends] if fields["distance_limits"] else []
        return np.concatenate([wires.arrow(*ends), *stops]) + origin

    parts = [wires.arrow(-axis * size, axis * size)]
    if limits := fields["angle_limits"]:
        angles = np.linspace(limits[0], limits[1], _ARC_STEPS + 1)
        arc = (np.outer(np.cos(angles), across) + np.outer(np.sin(angles), onwards)) * size
        parts.append(wires.polyline([np.zeros(3), *arc, np.zeros(3)]))
    else:
        parts.append(ring * size / 2)
    if kind == "BALL" and (swing := fields["swing_limit"]) is not None:
        rim = (ring * np.sin(swing) + axis * np.cos(swing)) * size
        parts += [rim, rim[::8] * [[0], [1]]]
    elif kind == "BALL":
        parts.append(wires.SPHERE * size / 4)
    return np.concatenate(parts) + origin


def _across(axis: Array, wanted: Array) -> Array:
    """The direction at right angles to the axis that is nearest to the wanted one."""
    candidates = (each - axis * (each @ axis) for each in (wanted, *np.eye(3)))
    return unit(next(each for each in candidates if np.linalg.norm(each) > 1e-3))
