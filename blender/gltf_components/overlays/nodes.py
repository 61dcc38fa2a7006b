"""The nodes that the game gets for an object: itself, its bones, its instances and its prefab."""

import contextlib
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any
from weakref import WeakKeyDictionary

import bpy
import numpy as np

from .. import holders, project, storage
from ..export.extras.properties import stamp
from ..export.meshes import collision_meshes
from ..export.scene import contents, splines
from ..export.scene.contents import instanced
from ..members import MESHED, object_matrix, overridden
from ..model import gltf
from ..model.gltf import Array, GltfError
from ..model.layers import Components, Properties
from ..model.place import Place
from ..model.prefabs import ALTERATIONS, Prefab, PrefabNode
from ..model.references import Route, lineage
from ..model.splines import KEY as CURVE_KEY
from ..model.values import as_json
from ..placed import Level, Placed, scatters
from ..previews import is_preview
from . import colliders, figures, followers, wires
from .figures import Node

_prefab_surfaces: WeakKeyDictionary[gltf.File, dict[int, wires.Surface | None]]
_prefab_surfaces = WeakKeyDictionary()


class Walk:
    """Reads the scene in one state. Make another when Blender has changed it."""

    def __init__(self, depsgraph: Any, surfaces: dict[int, wires.Surface | None]) -> None:
        """`surfaces` is a cache by the address of a data-block, which the caller keeps fresh."""
        self._depsgraph, self._surfaces = depsgraph, surfaces
        self._level = Level(depsgraph, self._note)
        self._owners: dict[Any, tuple[Properties, Prefab | None]] = {}
        # The address of each data-block that was read. The caller may clear it.
        self.read: set[int] = set()

    def nodes(self, obj: Any) -> Iterator[Node]:
        """Those of an object of the scene, its own first. A preview has none."""
        for block in contents.named_by_nodes(obj):
            self._note(block)
        for placed in self._level.nodes(obj):
            yield from self._node(placed)

    def _note(self, owner: Any) -> None:
        self.read.add(owner.id_data.as_pointer())

    def _read(self, owner: Any) -> tuple[Properties, Prefab | None]:
        sources = holders.sources(owner)
        for source in sources:
            self._note(source)
        if owner not in self._owners:
            # Most objects have the same components as many others.
            key = owner if holders.may_hold(owner) else (*map(type, sources), *map(stamp, sources))
            self._owners[owner] = self._owners[key] = self._owners.get(key) or holders.read(owner)
        return self._owners[owner]

    def _read_node(self, placed: Placed) -> tuple[Properties, Prefab | None]:
        own, part = self._read(placed.owner), placed.part
        return (part.properties, part.prefab) if part else own

    def own_values(self, owner: Any) -> Components:
        """The components of a scene or a material."""
        return self._read(owner)[0].components

    def _values(self, placed: Placed) -> Components:
        """Its components, with the spline that the export will give a curve."""
        obj, values = placed.obj, self._read_node(placed)[0].components
        if obj and obj.type == "CURVE":
            self._note(obj.data)
            if arrays := splines.as_drawn(obj, self._depsgraph):
                return {**values, CURVE_KEY: arrays}
        return values

    def _node(self, placed: Placed) -> Iterator[Node]:
        obj, (properties, prefab) = placed.obj, self._read_node(placed)
        values, collection = self._values(placed), obj and instanced(obj)
        if collection:
            self._level.members(collection)
        if not (values or collection or (obj and obj.pose)):
            return
        is_visible = placed.part is None or placed.part.is_visible
        components, locate = (
            _components(values, is_visible),
            partial(self._locate, (placed,), properties),
        )
        node = Node(placed.name, placed.matrix(), components, self._body_type(placed), locate)
        node.path = partial(self._path, (placed,), properties)
        if name := (components.physics or {}).get(collision_meshes.FIELD):
            node.surface = partial(self._named_surface, name)
        elif obj:
            node.surface = partial(self._surface, obj)
        node.empty_size = obj.empty_display_size if obj and obj.type == "EMPTY" else None
        yield node
        if prefab:
            yield from self._parts(prefab, (placed,), node, is_visible)

    def _parts(
        self, prefab: Prefab, around: Route, holder: Node, is_holder_visible: bool
    ) -> Iterator[Node]:
        body_types: dict[PrefabNode | None, str] = {None: holder.body_type}
        for part in prefab.parts:
            body_types[part] = body_types[part.parent]
            if not part.properties.components:
                continue
            is_visible, route = is_holder_visible and part.is_visible, (*around, part)
            components = _components(part.properties.components, is_visible)
            body_types[part] = components.body_type(body_types[part])
            locate = partial(self._locate, route, part.properties)
            node = Node(
                part.name, holder.matrix @ part.matrix, components, body_types[part], locate
            )
            node.path = partial(self._path, route, part.properties)
            node.surface = partial(_part_surface, prefab.file, part)
            node.empty_size = prefab.file.size_of(part.node)
            yield node
            if part.prefab:
                yield from self._parts(part.prefab, route, node, is_visible)

    def _body_type(self, placed: Placed) -> str:
        """That of the nearest moving body at or above a node."""
        above = (_components(self._read_node(node)[0].components) for node in lineage(placed))
        return next(filter(None, (each.body_type("") for each in above)), "STATIC")

    def _locate(self, route: Any, properties: Properties, reference: Place) -> Array | None:
        found = self._target(route, properties, reference)
        return _matrix(found)[:3, 3] if found else None

    def _path(self, route: Any, properties: Properties, reference: Place) -> followers.Path | None:
        if not (reference.value and (found := self._target(route, properties, reference))):
            return None
        placed, *parts = found
        values = parts[-1].properties.components if parts else self._values(placed)
        return _components(values).path(_matrix(found))

    def _target(self, route: Any, properties: Properties, reference: Place) -> Any:
        """The route to the object that a reference means, which stands on the end of `route`."""
        depth = properties.origin(reference.path).depth
        is_in_scene = depth == len(route) - 1
        if is_in_scene and (picked := _picked(route[0].owner, reference.value)):
            found: Any = self._level.linked(route[0], *picked) if picked[0] else []
        else:
            found = self._level.scope.resolve(reference.value, route, depth)
        if len(found) != 1:
            return None
        placed = found[0][0]
        for above in lineage(placed):
            self._read(above.owner)
        # Blender does not keep up the places of what a disabled object instances.
        if any(instance.obj.hide_viewport for instance in placed.instances()):
            return None
        return found[0]

    def _surface(self, obj: Any) -> wires.Surface | None:
        """What a collider is fitted to: an object's mesh, or else all that it instances."""
        is_instancer = obj.instance_type != "NONE" or obj.particle_systems
        if obj.type in MESHED and (obj.show_instancer_for_viewport or not is_instancer):
            is_shared = obj.type == "MESH" and not obj.modifiers
            key = (obj.data if is_shared else obj).as_pointer()
            if key not in self._surfaces:
                self._surfaces[key] = _read_surface(obj.evaluated_get(self._depsgraph))
            if self._surfaces[key]:
                return self._surfaces[key]
        parts = [
            gltf.Primitive(wires.placed(matrix, surface.positions), surface.triangles, None)
            for surface, matrix in self._instanced_surfaces(obj)
            if surface
        ]
        return wires.Surface(*gltf.joined(parts)) if parts else None

    def _named_surface(self, name: str) -> wires.Surface | None:
        if not (mesh := bpy.data.meshes.get(name)):
            return None
        self._note(mesh)
        return _mesh_surface(mesh)

    def _instanced_surfaces(self, obj: Any) -> Iterator[tuple[wires.Surface | None, Array]]:
        if parts := overridden(obj):
            for part in parts.values():
                if part.has_mesh and part.is_visible:
                    yield self._surface(part.owner), object_matrix(part)
        elif collection := instanced(obj):
            for member in self._level.members(collection):
                yield self._surface(member), self._level.matrix(member, collection)
        elif scatters(obj):
            inverse, read = obj.evaluated_get(self._depsgraph).matrix_world.inverted_safe(), {}
            for copy in self._depsgraph.object_instances:
                if copy.is_instance and copy.parent.original == obj and copy.object.type == "MESH":
                    if (key := copy.object.data.as_pointer()) not in read:
                        read[key] = _read_surface(copy.object)
                    if not is_preview(copy.object.original):
                        yield read[key], np.array(inverse @ copy.matrix_world)


def _matrix(route: Any) -> Array:
    """From the node at the end of a route to the world."""
    placed, *parts = route
    return reduce(np.matmul, (part.matrix for part in parts), placed.matrix())


def _components(values: Components, is_visible: bool = True) -> figures.Components:
    """Those that the game keeps. What an override hides has no collider."""
    dropped = ALTERATIONS if is_visible else (*ALTERATIONS, colliders.KEY)
    values = {key: value for key, value in values.items() if key not in dropped}
    return figures.components(project.manifest.table, as_json(values))


def _picked(owner: Any, name: str) -> tuple[Any, bool] | None:
    """The object of this name in an owner's pickers, and whether that is its collection's."""
    for source in filter(storage.has_components, holders.sources(owner)):
        for _, link in storage.links(project.components(source).value):
            if link.name == name and not isinstance(link.target, bpy.types.Material):
                return link.target, isinstance(source, bpy.types.Collection)
    return None


def _read_surface(obj: Any) -> wires.Surface | None:
    try:
        return _mesh_surface(obj.to_mesh())
    finally:
        obj.to_mesh_clear()


def _mesh_surface(mesh: Any) -> wires.Surface | None:
    if mesh is None or not mesh.polygons:
        return None
    mesh.calc_loop_triangles()
    positions = np.empty(len(mesh.vertices) * 3, np.float32)
    mesh.vertices.foreach_get("co", positions)
    corners = np.empty(len(mesh.loop_triangles) * 3, np.int32)
    mesh.loop_triangles.foreach_get("vertices", corners)
    # Vertices of no face are not exported.
    used, corners = np.unique(corners, return_inverse=True)
    return wires.Surface(positions.reshape(-1, 3)[used].astype(float), corners.reshape(-1, 3))


def _part_surface(file: gltf.File, part: PrefabNode) -> wires.Surface | None:
    surfaces = _prefab_surfaces.setdefault(file, {})
    if part.index not in surfaces:
        surfaces[part.index] = None
        with contextlib.suppress(GltfError), file.reading():
            if "mesh" in part.node:
                primitives = file.shape(part.index)
            else:
                # This mesh is all that a collection instance shows.
                primitives = (
                    file.mesh(gltf.meta(part.node)["mesh"])
                    if "mesh" in gltf.meta(part.node)
                    else []
                )
            if primitives := [each for each in primitives if len(each.positions)]:
                surfaces[part.index] = wires.Surface(*gltf.joined(primitives))
    return surfaces[part.index]
