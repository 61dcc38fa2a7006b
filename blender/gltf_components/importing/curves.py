"""A spline component as a curve."""

from typing import Any

import bpy
import numpy as np

from .. import project
from ..model import splines

# The sine of an angle below which two handles are in line.
_IN_LINE = 1e-6


def from_extras(name: str, extras: dict[str, Any]) -> Any:
    """New curve data, or None if the extras have no spline or a ragged one."""
    found = splines.read(extras, project.manifest.table.metres) if splines.KEY in extras else []
    if not found:
        return None
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    for knots in found:
        spline = curve.splines.new("BEZIER")
        spline.use_cyclic_u, spline.resolution_u = knots.is_cyclic, knots.resolution
        spline.bezier_points.add(len(knots.points) - 1)
        for index, point in enumerate(spline.bezier_points):
            co, left, right = knots.points[index], knots.left[index], knots.right[index]
            point.co, point.handle_left, point.handle_right = co, co + left, co + right
            point.tilt, point.radius = knots.tilts[index], knots.radii[index]
            if np.linalg.norm(np.cross(left, right)) < _IN_LINE * -(left @ right):
                point.handle_left_type = point.handle_right_type = "ALIGNED"
    return curve


def give_surface(obj: Any, source: Any) -> None:
    """Make a curve object show the mesh of `source`, as the file does not say how that was made."""
    source.name, source.parent = f"{source.name} Surface", None
    source.animation_data_clear()
    tree = bpy.data.node_groups.new("Imported Surface", "GeometryNodeTree")
    if hasattr(tree, "interface"):
        tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    else:
        tree.outputs.new("NodeSocketGeometry", "Geometry")
    info, output = tree.nodes.new("GeometryNodeObjectInfo"), tree.nodes.new("NodeGroupOutput")
    info.inputs["Object"].default_value, output.location.x = source, 200
    tree.links.new(info.outputs["Geometry"], output.inputs[0])
    obj.modifiers.new(tree.name, "NODES").node_group = tree
