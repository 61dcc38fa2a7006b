"""A curve's middle line after the modifiers that work on its drawn points, such as Mirror.

Blender gives the result only as a *wire*: a mesh of edges. For a curve that has a surface, the
surface is switched off for a moment. Each vertex of the wire becomes a knot.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
from mathutils.kdtree import KDTree

from ...model import banking
from ...model.gltf import Array
from ...model.splines import Knots
from . import curves

_ALWAYS_ON_CONTROL_POINTS = {"HOOK", "SOFT_BODY", "MESH_DEFORM"}
# Other modifiers, such as Solidify, only build on the line.
_MOVING_OR_REPEATING = {
    *("ARMATURE", "CAST", "CURVE", "LATTICE", "MESH_CACHE", "SHRINKWRAP", "SIMPLE_DEFORM"),
    *("SMOOTH", "WARP", "WAVE", "ARRAY", "MIRROR", *_ALWAYS_ON_CONTROL_POINTS),
}
_SWEEP = "CURVE_TO_MESH"
_BUILDING_NODES = {_SWEEP, "CURVE_TO_POINTS", "FILL_CURVE", "INSTANCE_ON_POINTS"}
_RESHAPING_NODES = {
    *("SET_POSITION", "TRANSFORM", "TRANSFORM_GEOMETRY", "FILLET_CURVE", "TRIM_CURVE"),
    *("REVERSE_CURVE", "CURVE_SPLINE_TYPE", "SET_SPLINE_CYCLIC", "SET_CURVE_HANDLES"),
    *("CURVE_SET_HANDLES", "CURVE_SET_HANDLE_TYPE", "DELETE_GEOMETRY"),
}
_WITHOUT_SURFACE = {"bevel_depth": 0, "bevel_object": None, "extrude": 0, "offset": 0}
# A turn of more than this between two edges is a corner, and not a step of a bend.
_CORNER = np.radians(30)


class Wire(NamedTuple):
    points: Array
    edges: Array


def reshaping(obj: Any) -> list[Any]:
    """The modifiers that change a curve's line after Blender has drawn it."""
    found = []
    for modifier in (each for each in obj.modifiers if each.show_viewport):
        kind = modifier.type
        if kind == "NODES":
            if modifier.node_group and _fates(modifier.node_group) == {"reshaped"}:
                found.append(modifier)
        elif kind in _MOVING_OR_REPEATING and not spaces_by_surface(modifier):
            is_early = modifier.use_apply_on_spline or kind in _ALWAYS_ON_CONTROL_POINTS
            if found or not is_early:
                found.append(modifier)
    return found


def spaces_by_surface(modifier: Any) -> bool:
    """Whether this is an Array whose copies would stand elsewhere without the curve's surface."""
    if modifier.type != "ARRAY" or not modifier.use_relative_offset:
        return False
    obj = modifier.id_data
    return any(getattr(obj.data, name) for name in _WITHOUT_SURFACE) or any(
        each.show_viewport and each.type not in _MOVING_OR_REPEATING for each in obj.modifiers
    )


def _fates(tree: Any) -> set[str]:
    """What becomes of the curve that enters a node group: "built on", "reshaped" or "given out"."""
    fates = set()
    reached = [node for node in tree.nodes if node.type == "GROUP_INPUT"]
    for node in reached:
        links = (link for out in node.outputs if out.type == "GEOMETRY" for link in out.links)
        for user in (link.to_node for link in links if not link.is_muted):
            if user.mute:
                own = {"given out"}
            elif user.type == "GROUP" and user.node_tree:
                own = _fates(user.node_tree)
            elif user.type in _BUILDING_NODES:
                own = {"built on"}
            else:
                own = {"reshaped" if user.type in _RESHAPING_NODES else "given out"}
            fates |= own if user.type == "GROUP_OUTPUT" else own - {"given out"}
            if "given out" in own and user not in reached:
                reached.append(user)
    return fates


def _surface_settings(obj: Any, kept: list[Any]) -> Iterator[tuple[Any, str, Any]]:
    """Each struct, property and value that takes a part of a curve's surface away."""
    yield from ((obj.data, name, value) for name, value in _WITHOUT_SURFACE.items())
    if obj.data.dimensions == "2D":
        yield obj.data, "fill_mode", "NONE"
    for modifier in obj.modifiers:
        is_moving = modifier.type in _MOVING_OR_REPEATING and not spaces_by_surface(modifier)
        if modifier not in kept and not is_moving:
            yield modifier, "show_viewport", False
    trees = [modifier.node_group for modifier in kept if modifier.type == "NODES"]
    for node in (node for tree in trees for node in tree.nodes):
        if node.type == "GROUP" and node.node_tree and node.node_tree not in trees:
            trees.append(node.node_tree)
        elif node.type == _SWEEP:
            yield node, "mute", True


def read(blocks: Iterable[Any], depsgraph: Any) -> dict[Any, Wire]:
    """The wire of each curve among these data-blocks that has `reshaping` modifiers."""
    found = (block for block in blocks if getattr(block, "type", "") == "CURVE")
    wanted = {obj: kept for obj in found if (kept := reshaping(obj))}
    if not wanted:
        return {}
    settings = [each for obj, kept in wanted.items() for each in _surface_settings(obj, kept)]
    with ExitStack() as put_back:
        put_back.callback(depsgraph.update)
        for struct, name, value in settings:
            if getattr(struct, name) != value:
                put_back.callback(setattr, struct, name, getattr(struct, name))
                setattr(struct, name, value)
        depsgraph.update()
        return {obj: as_shown(obj, depsgraph) for obj in wanted}


def as_shown(obj: Any, depsgraph: Any) -> Wire:
    """The edges of an evaluated curve that belong to no face."""
    shown = obj.evaluated_get(depsgraph)
    try:
        mesh = shown.to_mesh()
        vertices, edges = (mesh.vertices, mesh.edges) if mesh else ((), ())
        points = np.array([vertex.co for vertex in vertices], float).reshape(-1, 3)
        loose = [edge.vertices[:] for edge in edges if edge.is_loose or not mesh.polygons]
        return Wire(points, np.array(loose, int).reshape(-1, 2))
    finally:
        shown.to_mesh_clear()


def knots(wire: Wire, sources: list[tuple[Any, Knots]]) -> list[Knots]:
    """A wire's curves. `sources` has each spline that it was made from, and that one's knots."""
    before = [_samples(spline, curve) for spline, curve in sources if len(curve.points) > 1]
    if not before:
        return []
    rows = np.concatenate([rows for rows, _ in before])
    firsts = np.cumsum([0, *(len(rows) for rows, _ in before)])
    source_edges = np.concatenate([edges + firsts[i] for i, (_, edges) in enumerate(before)])
    if np.array_equal(wire.edges, source_edges) and np.allclose(wire.points, rows[:, :3], 0, 1e-5):
        return [curve for _, curve in sources]

    ups, radii = _inherited(wire, rows, source_edges)
    is_polyline = all(spline.type == "POLY" for spline, _ in sources)
    corner = 0 if is_polyline and len(wire.edges) % len(source_edges) == 0 else _CORNER
    found = {}
    for chain in _chains(wire.edges.tolist()):
        is_cyclic = chain[0] == chain[-1]
        own = chain[: len(chain) - is_cyclic]
        curve = Knots.through(wire.points[own], radii[own], is_cyclic, corner)
        # Nodes may sweep one curve twice, for a road and its kerb.
        found[curve.points.tobytes()] = banking.banked(
            curve, banking.ribs(curve), ups[chain], radii[chain]
        )
    return list(found.values())


def _samples(spline: Any, curve: Knots) -> tuple[Array, Array]:
    """For each point that Blender draws, its position, up and radius. Then the edges."""
    points, found = curves.drawn_points(spline), banking.ribs(curve)
    rows = np.column_stack(
        [np.cross(found.right(curve), found.forward), found.blended(curve.radii)]
    )
    line = np.resize(np.arange(len(points)), len(points) + curve.is_cyclic)
    rows = curves.resampled(rows, found.points, points[line])[: len(points)]
    return np.column_stack([points, rows]), np.column_stack([line[:-1], line[1:]])


def _inherited(wire: Wire, rows: Array, source_edges: Array) -> tuple[Array, Array]:
    """Each vertex's up and radius, which a wire does not keep, from the point that it was."""
    if len(wire.edges) % len(source_edges):
        tree = KDTree(len(rows))
        for index, point in enumerate(rows[:, :3].tolist()):
            tree.insert(point, index)
        tree.balance()
        nearest = rows[[tree.find(point)[1] for point in wire.points.tolist()]]
        return nearest[:, 3:6], nearest[:, 6]
    # Mirror and Array list the edges copy by copy.
    copies, was = wire.edges.reshape(-1, source_edges.size), rows[source_edges.ravel()]
    ups, radii = np.zeros_like(wire.points), np.zeros(len(wire.points))
    for copy in copies[::-1]:
        ups[copy] = was[:, 3:6] @ _turn(wire.points[copies[0]], wire.points[copy])
        radii[copy] = was[:, 6]
    return ups, radii


def _turn(points: Array, copy: Array) -> Array:
    """The rotation or mirroring of row vectors that best takes points to their copy."""
    fit = (points - points.mean(axis=0)).T @ (copy - copy.mean(axis=0))
    # Flat or straight points leave some of it open. Then the copy stays as upright as it can.
    left, _, right = np.linalg.svd(fit + np.diag([1, 1, 10]) * 1e-6 * (abs(fit).max() or 1))
    return left @ right


def _chains(edges: list[list[int]]) -> list[list[int]]:
    """The vertices of each line, in the direction of its first edge. A loop repeats its first."""
    runs: list[list[int]] = []
    for start, end in edges:
        if runs and runs[-1][-1] == start != runs[-1][0]:
            runs[-1].append(end)
        else:
            runs.append([start, end])
    # Two halves that Mirror has welded are one line.
    meeting = defaultdict(list)
    for index, run in enumerate(runs):
        for vertex in (run[0], run[-1]) if run[0] != run[-1] else ():
            meeting[vertex].append(index)
    chains, unused = [], dict(enumerate(runs))
    while unused:
        chain = unused.pop(next(iter(unused)))
        for _ in range(2):
            while len(pair := meeting[chain[-1]]) == 2 and (others := unused.keys() & pair):
                run = unused.pop(others.pop())
                chain = chain + (run[1:] if run[0] == chain[-1] else run[-2::-1])
            chain = chain[::-1]
        chains.append(chain)
    return chains
