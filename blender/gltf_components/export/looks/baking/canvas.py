"""The objects that a material is baked on, in the second Blender."""

import math
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...file.assets import Array
from ...meshes.geometry import numbers
from .. import graph
from .channels import bypass, constant, feed
from .plan import Plan, Sheet, areas
from .reads import Reads
from .surface import ATTRIBUTE_TYPES, Surface

# Names that no artist's UV map or attribute has.
BAKED, _DEFAULT, _GENERATED = ("gltf_components " + n for n in ("baked", "default", "generated"))
_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], "f4")
# The textures that read Generated coordinates unless they are given others.
_PROCEDURAL = (
    *("TEX_BRICK", "TEX_CHECKER", "TEX_GABOR", "TEX_GRADIENT", "TEX_MAGIC", "TEX_MUSGRAVE"),
    *("TEX_NOISE", "TEX_VORONOI", "TEX_WAVE"),
)
# The gap between two islands of UVs, as a share of the texture. Mipmaps blur across a narrow one.
_GAP = 1 / 128


def put_in_place(material: Any, plan: Plan) -> None:
    """Give the material what it reads of its object, and of others."""
    values = dict(plan.context.values)
    anchors = {name: _empty(Matrix(rows)) for name, rows in plan.context.anchors}
    for tree in graph.trees(material.node_tree):
        for node in [node for node in tree.nodes if not node.mute]:
            if node.type == "OBJECT_INFO":
                for output in (output for output in node.outputs if output.name in values):
                    bypass(output, constant(tree, (values[output.name] * 3)[:3]))
            elif node.type == "ATTRIBUTE" and node.attribute_type != "GEOMETRY":
                value = values.get((node.attribute_type, node.attribute_name)) or (0, 0, 0, 0)
                for output in node.outputs:
                    number = value[3] if output.name == "Alpha" else sum(value[:3]) / 3
                    bypass(output, constant(tree, number if output.type == "VALUE" else value))
            elif node.type == "TEX_COORD" and node.object:
                node.object = anchors.get(node.object.name)
            elif node.type == "VERTEX_COLOR" and not node.layer_name:
                node.layer_name = _DEFAULT


def _empty(matrix: Any) -> Any:
    return _new_object(None, matrix)


def _new_object(mesh: Any, matrix: Any) -> Any:
    obj = bpy.data.objects.new("Canvas", mesh)
    obj.matrix_world = matrix
    bpy.context.scene.collection.objects.link(obj)
    return obj


def _add_uv_map(mesh: Any, name: str, uvs: Array) -> Any:
    layer = mesh.uv_layers.new(name=name or _DEFAULT + " map")
    layer.data.foreach_set("uv", np.ascontiguousarray(uvs, "f4").ravel())
    return layer


def of_sheet(material: Any, sheet: Sheet, scale: float = 1) -> Any:
    to_uv = np.array(sheet.to_uv)
    # A mirrored mapping must not turn the sheet upside down.
    square = _SQUARE if np.linalg.det(to_uv[:, :2]) > 0 else _SQUARE[::-1]
    uvs = square @ to_uv[:, :2].T + to_uv[:, 2]
    mesh = bpy.data.meshes.new("Sheet")
    mesh.from_pydata([(*point, 0) for point in uvs * sheet.spans / scale], [], [range(4)])
    mesh.materials.append(material)
    for name in dict.fromkeys(("", *sheet.names)):
        _add_uv_map(mesh, name, uvs if name in sheet.names else 0 * uvs)
    mesh.uv_layers.active = _add_uv_map(mesh, BAKED, square)
    return _new_object(mesh, Matrix.Scale(scale, 4))


def of_surface(material: Any, surface: Surface, plan: Plan, reads: Reads) -> tuple[Any, Array]:
    """The object, and the UVs that each corner of a face has in the bake."""
    uvs = _unwrap(surface, plan)
    placed = Matrix(plan.context.matrix) if plan.context.matrix else Matrix()
    matrix, stretch = placed @ Matrix.Diagonal((*plan.scale, 1)), np.ones(3)
    if "normal" in reads.flags and len(set(plan.scale)) > 1:
        # Engines do not stretch a normal map with its object as Blender does. So the mesh takes
        # the stretch, and Object coordinates come from an empty that has the real matrix.
        mean = math.prod(plan.scale) ** (1 / 3)
        real, stretch = _empty(matrix), np.array(plan.scale) / mean
        matrix = placed @ Matrix.Scale(mean, 4)
        for tree in graph.trees(material.node_tree):
            for node in (node for node in tree.nodes if node.type == "TEX_COORD"):
                node.object = node.object or real
    mesh = _mesh(surface, surface.positions * stretch)
    # Faces of other slots stay, since they shade those that are baked.
    mesh.materials.append(material)
    mesh.materials.append(_bystander())
    mesh.polygons.foreach_set("material_index", (surface.slots != plan.slot).astype("i4"))
    for name, (data_type, domain, values) in surface.attributes.items():
        data = mesh.attributes.new(name or _DEFAULT, data_type, domain).data
        data.foreach_set(ATTRIBUTE_TYPES[data_type][0], values.ravel())
    _add_uv_map(mesh, "", surface.uv_maps.get("", 0 * uvs))
    for name in sorted((reads.uv_maps | reads.attributes) - {"", *surface.attributes}):
        if name in surface.uv_maps:
            _add_uv_map(mesh, name, surface.uv_maps[name])
    _add_uv_map(mesh, BAKED, uvs)
    mesh.uv_layers.active = mesh.uv_layers[BAKED]
    if bpy.app.version < (4, 1):
        mesh.use_auto_smooth = True
    normals = surface.normals / stretch
    mesh.normals_split_custom_set(normals / np.linalg.norm(normals, axis=1)[:, None].clip(1e-9))
    generated = mesh.attributes.new(_GENERATED, "FLOAT_VECTOR", "POINT")
    generated.data.foreach_set("vector", surface.generated.ravel())
    _use_generated_attribute(material)
    return _new_object(mesh, matrix), uvs


def _use_generated_attribute(material: Any) -> None:
    """Cycles would take Generated coordinates from the finished mesh, and not the stored one."""
    for tree in graph.trees(material.node_tree):
        attribute = tree.nodes.new("ShaderNodeAttribute")
        attribute.attribute_name = _GENERATED
        for node in tree.nodes:
            if node.type == "TEX_COORD" and not node.mute:
                bypass(node.outputs["Generated"], attribute.outputs["Vector"])
            elif node.type in _PROCEDURAL and "Vector" in node.inputs:
                vector = node.inputs["Vector"]
                if not graph.source(vector).kind:
                    feed(vector, attribute.outputs["Vector"])


def _mesh(surface: Surface, positions: Array) -> Any:
    mesh = bpy.data.meshes.new("Surface")
    mesh.vertices.add(len(positions))
    mesh.vertices.foreach_set("co", positions.astype("f4").ravel())
    mesh.loops.add(len(surface.vertices))
    mesh.loops.foreach_set("vertex_index", surface.vertices)
    mesh.polygons.add(len(surface.starts))
    mesh.polygons.foreach_set("loop_start", surface.starts)
    if bpy.app.version < (4, 0):
        totals = np.diff(surface.starts, append=len(surface.vertices))
        mesh.polygons.foreach_set("loop_total", totals.astype("i4"))
    mesh.polygons.foreach_set("use_smooth", np.ones(len(surface.starts), bool))
    mesh.update(calc_edges=True)
    return mesh


def _bystander() -> Any:
    material = bpy.data.materials.new("Bystander")
    aim(material, bpy.data.images.new("Bystander", 1, 1))
    return material


def aim(material: Any, image: Any) -> None:
    """Have Cycles bake a material into this image."""
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    nodes = material.node_tree.nodes
    nodes.active = target = nodes.new("ShaderNodeTexImage")
    target.image, target.select = image, True


def _unwrap(surface: Surface, plan: Plan) -> Array:
    """The artist's UVs if they give each point a pixel of its own, and otherwise new ones."""
    own = surface.uv_maps.get("", np.zeros((len(surface.vertices), 2), "f4"))
    corners = surface.triangles_of(plan.slot or 0)
    positions = surface.positions * plan.scale
    if _is_even(areas(positions[surface.vertices[corners]]), own[corners]):
        return own
    obj = _new_object(mesh := _mesh(surface, positions), Matrix())
    _add_uv_map(mesh, BAKED, 0 * own - 1)
    bpy.context.view_layer.objects.active = obj
    bpy.context.scene.tool_settings.mesh_select_mode = (False, False, True)
    # Blender 5.0 crashes if the selection of edges is cleared with `foreach_set`.
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    bpy.ops.object.mode_set(mode="OBJECT")
    for index in np.flatnonzero(surface.slots == plan.slot):
        mesh.polygons[index].select = True
    # Among thousands of islands, the gaps would leave no room.
    for gap in (max(_GAP, 3 / plan.size[0]), 2 / plan.size[0], 0):
        bpy.ops.object.mode_set(mode="EDIT")
        margin = gap / 2
        bpy.ops.uv.smart_project(
            margin_method="FRACTION", island_margin=margin, correct_aspect=False
        )
        bpy.ops.object.mode_set(mode="OBJECT")
        uvs = numbers(mesh.uv_layers[BAKED].data, "uv", 2)
        # A long, thin island gains from being stretched to fill the square.
        used = uvs[corners].reshape(-1, 2)
        is_inside = used.min() >= 0 and used.max() <= 1
        uvs = uvs * ((1 - margin) / used.max(axis=0).clip(1e-6)).astype("f4")
        if is_inside and areas(uvs[corners]).sum() > 0.1:
            break
    bpy.data.objects.remove(obj)
    return uvs


def _is_even(sizes: Array, uvs: Array) -> bool:
    """Whether these triangles, of these sizes in space, share the unit square fairly."""
    shares = areas(uvs)
    if uvs.min() < -1e-4 or uvs.max() > 1 + 1e-4 or not 0.25 < shares.sum() < 1.001:
        return False
    starved = shares * sizes.sum() < sizes * shares.sum() / 16
    return bool(sizes[starved].sum() <= sizes.sum() / 1000) and not _overlap(uvs)


def _overlap(uvs: Array) -> bool:
    mesh = bpy.data.meshes.new("Triangles")
    points = np.pad(uvs.reshape(-1, 2), ((0, 0), (0, 1)))
    mesh.from_pydata(points, [], np.arange(len(points)).reshape(-1, 3).tolist())
    _add_uv_map(mesh, BAKED, points[:, :2])
    bpy.context.view_layer.objects.active = obj = _new_object(mesh, Matrix())
    bpy.context.scene.tool_settings.use_uv_select_sync = True
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="DESELECT")
    bpy.ops.uv.select_overlap()
    found = mesh.total_face_sel > 0
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.data.objects.remove(obj)
    return bool(found)
