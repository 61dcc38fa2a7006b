"""What the island is modelled with: painted shapes, and materials of nodes."""

import random
from collections.abc import Sequence
from math import pi, tau
from typing import Any

import bpy  # isort: skip  (the package must be imported before Blender's other modules)
import bmesh
from mathutils import Color, Euler, Matrix, Vector

Triple = Sequence[float]
ZERO = (0.0, 0.0, 0.0)


def rgb(code: str) -> Vector:
    """The linear colour of an sRGB code such as "ff8000"."""
    return Vector(Color([byte / 255 for byte in bytes.fromhex(code)]).from_srgb_to_scene_linear())


def place(name: str, data: Any, at: Triple = ZERO, turn: float = 0.0, size: float = 1.0) -> Any:
    obj = bpy.data.objects.new(name, data)
    obj.location, obj.rotation_euler.z, obj.scale = at, turn, (size,) * 3
    bpy.context.scene.collection.objects.link(obj)
    return obj


class Model:
    """A mesh that is put together from shapes. Each has a vertex colour and a material."""

    def __init__(self, name: str, material: str = "Paint") -> None:
        self.name, self.material = name, material
        self.bmesh = bmesh.new()
        self.colors = self.bmesh.loops.layers.float_color.new("Color")
        self.materials: list[str] = []

    def box(self, color: str, size: Triple, at: Triple, turn: Triple = ZERO) -> None:
        self._add(bmesh.ops.create_cube(self.bmesh, size=1), color, size, at, turn)

    def cone(
        self, color: str, size: Triple, at: Triple, turn: Triple = ZERO, sides: int = 8
    ) -> None:
        """`size` is the lower radius, the upper one and the height. `at` is the base."""
        options = {"radius1": size[0], "radius2": size[1], "depth": size[2], "segments": sides}
        raised = Matrix.Translation((0, 0, size[2] / 2))
        made = bmesh.ops.create_cone(self.bmesh, cap_ends=True, matrix=raised, **options)
        self._add(made, color, (1, 1, 1), at, turn)

    def lump(self, color: str, size: Triple, at: Triple, detail: int = 2) -> None:
        made = bmesh.ops.create_icosphere(self.bmesh, subdivisions=detail, radius=1)
        for vertex in made["verts"]:
            vertex.co *= random.uniform(0.86, 1.1)
        self._add(made, color, size, at, (0, 0, random.uniform(0, pi / 8)))

    def _add(self, made: Any, color: str, size: Triple, at: Triple, turn: Triple) -> None:
        vertices = made["verts"]
        matrix = Matrix.LocRotScale(Vector(at), Euler(turn), Vector(size))
        bmesh.ops.transform(self.bmesh, matrix=matrix, verts=vertices)
        if self.material not in self.materials:
            self.materials.append(self.material)
        # No two shapes have quite the same colour, and each is darker at its foot.
        tint = rgb(color) * random.uniform(0.8, 1.1)
        low, high = (pick(vertex.co.z for vertex in vertices) for pick in (min, max))
        for vertex in vertices:
            shade = 0.6 + 0.4 * (vertex.co.z - low) / (high - low)
            for loop in vertex.link_loops:
                loop[self.colors] = (*(tint * shade), 1)
                loop.face.material_index = self.materials.index(self.material)

    def mesh(self) -> Any:
        mesh = bpy.data.meshes.new(self.name)
        self.bmesh.to_mesh(mesh)
        for name in self.materials:
            mesh.materials.append(bpy.data.materials[name])
        return mesh

    def place(self, at: Triple = ZERO, turn: float = 0.0) -> Any:
        obj = place(self.name, self.mesh(), at, turn)
        bevel = obj.modifiers.new("Bevel", "BEVEL")
        bevel.width, bevel.segments = 0.025, 1
        return obj


def disc(name: str, material: str, radii: Sequence[float], spokes: int, point: Any) -> Any:
    """Rings of triangles. `point` gives the place and the colour for a radius and an angle."""
    corners = [
        point(radius, tau * (spoke + ring % 2 / 2 + random.uniform(-0.25, 0.25)) / spokes)
        for ring, radius in enumerate(radii)
        for spoke in range(spokes)
    ]
    faces = [tuple(range(spokes))]
    for ring in range(len(radii) - 1):
        for spoke in range(spokes):
            a, b = (ring * spokes + (spoke + step) % spokes for step in (0, 1))
            c, d = a + spokes, b + spokes
            faces += [(a, c, d), (a, d, b)] if ring % 2 else [(a, c, b), (b, c, d)]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata([at for at, _ in corners], [], faces)
    colors = mesh.color_attributes.new("Color", "FLOAT_COLOR", "POINT")
    colors.data.foreach_set("color", [part for _, color in corners for part in (*color, 1)])
    mesh.materials.append(bpy.data.materials[material])
    return place(name, mesh)


class Nodes:
    """The node tree of a material or a world."""

    def __init__(self, owner: Any) -> None:
        owner.use_nodes = True
        self.tree = owner.node_tree
        self.shader = self.tree.nodes.get("Principled BSDF") or self.tree.nodes["Background"]

    def feed(self, node: Any, **inputs: Any) -> Any:
        """An input is a value, a socket, or a node for its first output."""
        for name, value in inputs.items():
            socket = node.inputs[name.replace("_", " ")]
            if isinstance(value, bpy.types.Node):
                value = value.outputs[0]
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
            else:
                socket.default_value = value
        return node

    def add(self, kind: str, **inputs: Any) -> Any:
        return self.feed(self.tree.nodes.new(f"ShaderNode{kind}"), **inputs)

    def mix(self, blend: str, factor: Any, first: Any, second: Any) -> Any:
        node = self.add("MixRGB", Fac=factor, Color1=first, Color2=second)
        node.blend_type = blend
        return node

    def ramp(self, factor: Any, stops: dict[float, str]) -> Any:
        node = self.add("ValToRGB", Fac=factor)
        elements = node.color_ramp.elements
        elements.remove(elements[1])
        elements[0].position = min(stops)
        for position, code in stops.items():
            element = elements[0] if position == min(stops) else elements.new(position)
            element.color = (*rgb(code), 1)
        return node

    def noise(self, stretch: Triple, detail: float = 3.0, space: str = "Object") -> Any:
        where = self.add("Mapping", Vector=self.add("TexCoord").outputs[space], Scale=stretch)
        return self.add("TexNoise", Vector=where, Scale=1, Detail=detail)
