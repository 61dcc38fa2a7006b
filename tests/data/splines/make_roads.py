"""Have Blender's geometry nodes sweep a road along some curves, and record its edges.

    python make_roads.py        with the `bpy` package, 4.5 or later

Writes roads.json beside this file, in glTF axes. Knots are local, with handles as offsets. Each
rib is the left and the right edge of the road in world space, at a Bézier parameter.
"""

import json
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy

Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Road:
    name: str
    knots: list[Triple]
    cyclic: bool = False
    resolution: int = 12
    vector_knots: tuple[int, ...] = ()
    rotation: Triple = (0, 0, 0)
    scale: Triple = (1, 1, 1)


def around(count: int, place: Callable[[float], Triple]) -> list[Triple]:
    return [place(math.tau * index / count) for index in range(count)]


def roads() -> Iterator[Road]:
    eight = around(8, lambda a: (80 * math.sin(a), 40 * math.sin(2 * a), 6 * math.cos(a)))
    yield Road("figure_of_eight", eight, cyclic=True)
    knotted = around(
        9,
        lambda a: (
            30 * math.sin(2 * a),
            30 * math.cos(2 * a) + 15 * math.cos(a),
            14 * math.sin(3 * a),
        ),
    )
    yield Road("twisted_loop", knotted, cyclic=True)
    yield Road("coarse_loop", knotted, cyclic=True, resolution=4)
    yield Road("loop_with_straight", knotted, cyclic=True, vector_knots=(2, 3))
    yield Road("helix", around(8, lambda a: (20 * math.cos(2 * a), 20 * math.sin(2 * a), 8 * a)))
    yield Road(
        "vertical_start", [(0, 0, 0), (0, 0, 20), (15, 10, 35), (40, -5, 30)], vector_knots=(0,)
    )
    hill = Road("hill", [(0, 0, 0), (30, 10, 8), (50, 45, 2), (20, 70, 15), (-20, 60, 5)])
    yield hill
    yield replace(hill, name="rotated", rotation=(0.6, -0.4, 1.0))
    yield replace(hill, name="stretched", rotation=(0.2, 0.1, 0.5), scale=(2, 0.8, 0.5))
    yield replace(hill, name="mirrored", rotation=(0, 0.2, 0.3), scale=(-1, 1.5, 1))


def sweep() -> Any:
    """A node group that sweeps a line from -1 to 1, scaled by the radius, along a curve."""
    group = bpy.data.node_groups.new("Road", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        group.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    add, link = group.nodes.new, group.links.new
    profile, to_mesh = add("GeometryNodeCurvePrimitiveLine"), add("GeometryNodeCurveToMesh")
    profile.inputs["Start"].default_value = (-1, 0, 0)
    profile.inputs["End"].default_value = (1, 0, 0)
    link(add("NodeGroupInput").outputs[0], to_mesh.inputs["Curve"])
    link(profile.outputs[0], to_mesh.inputs["Profile Curve"])
    link(add("GeometryNodeInputRadius").outputs[0], to_mesh.inputs["Scale"])
    link(to_mesh.outputs[0], add("NodeGroupOutput").inputs[0])
    return group


def author(road: Road) -> Any:
    curve = bpy.data.curves.new(road.name, "CURVE")
    curve.dimensions = "3D"
    spline = curve.splines.new("BEZIER")
    spline.use_cyclic_u, spline.resolution_u = road.cyclic, road.resolution
    spline.bezier_points.add(len(road.knots) - 1)
    for index, (knot, position) in enumerate(zip(spline.bezier_points, road.knots, strict=True)):
        knot.co = position
        knot.handle_left_type = knot.handle_right_type = (
            "VECTOR" if index in road.vector_knots else "AUTO"
        )
        knot.tilt, knot.radius = 0.5 * math.sin(1.0 + 2.0 * index), 3.0 + index % 3
    holder = bpy.data.objects.new(road.name, curve)
    holder.location, holder.rotation_euler, holder.scale = (5, -3, 2), road.rotation, road.scale
    holder.modifiers.new("Road", "NODES").node_group = sweep()
    bpy.context.scene.collection.objects.link(holder)
    return holder


def parameters(road: Road) -> Iterator[float]:
    """Where Blender evaluates: once on a segment between vector handles, else by resolution."""
    count = len(road.knots)
    for segment in range(count if road.cyclic else count - 1):
        straight = {segment, (segment + 1) % count} <= set(road.vector_knots)
        steps = 1 if straight else road.resolution
        yield from (segment + step / steps for step in range(steps))
    if not road.cyclic:
        yield count - 1


def y_up(vector: Any) -> list[float]:
    return [round(value, 5) for value in (vector.x, vector.z, -vector.y)]


def record(road: Road) -> dict[str, object]:
    holder = author(road)
    evaluated = holder.evaluated_get(bpy.context.evaluated_depsgraph_get())
    geometry, world = evaluated.evaluated_geometry(), evaluated.matrix_world
    edges = [y_up(world @ vertex.co) for vertex in geometry.mesh.vertices]
    knots = [
        [
            y_up(k.co),
            y_up(k.handle_left - k.co),
            y_up(k.handle_right - k.co),
            round(k.tilt, 6),
            k.radius,
        ]
        for k in holder.data.splines[0].bezier_points
    ]
    return {
        "name": road.name,
        "cyclic": road.cyclic,
        "resolution": road.resolution,
        "world": [
            *y_up(world.col[0]),
            *y_up(world.col[2]),
            *y_up(-world.col[1]),
            *y_up(world.col[3]),
        ],
        "knots": knots,
        "ribs": list(
            zip((round(t, 7) for t in parameters(road)), edges[::2], edges[1::2], strict=True)
        ),
    }


def main() -> None:
    lines = ",\n".join(json.dumps(record(road), separators=(",", ":")) for road in roads())
    text = f'{{"blender":"{bpy.app.version_string}","roads":[\n{lines}\n]}}\n'
    Path(__file__).with_name("roads.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
    # Some builds of bpy crash while the interpreter shuts down.
    os._exit(0)
