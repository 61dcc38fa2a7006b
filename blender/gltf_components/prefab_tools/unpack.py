"""Make Instances Real, for a holder.

Blender copies the objects of the preview, which are only shapes and colours. So the prefab is
imported below its holder, with its lights, rigs and components, and each copy takes the place of
the object that it shows. In a window that happens at once, but a script may edit a copy first.
"""

import contextlib
from collections import defaultdict
from collections.abc import Container, Iterator
from typing import Any

import bpy
import numpy as np

from .. import holders, importing, previews, project, rules, storage
from ..export.report import Report
from ..export.scene import modes
from ..hooks import Hooks
from ..importing.objects import copy_animation
from ..model import gltf, prefabs
from ..model.layers import Properties
from ..model.place import Path, Place
from ..model.prefabs import Prefab
from ..model.values import Link
from ..placed import Level
from ..previews.mark import MARK, ORIGIN, PART, PREFIX, is_preview, unmark

# A node of the level, and then the parts of prefabs on the way to an object.
_Route = tuple[Any, ...]


def unpack(copies: list[Any], shown: Container[Any]) -> None:
    """`shown` has the holders that were there before the copies."""
    window = bpy.context.window or bpy.context.window_manager.windows[0]
    report = Report()
    with bpy.context.temp_override(window=window), modes.left():
        objects = window.view_layer.objects
        selected, active = [obj for obj in objects.selected if obj not in copies], objects.active
        unpacking = _Unpacking(copies, report)
        unpacking.run(shown)
        window.view_layer.update()
        for obj in objects:
            obj.select_set(obj in selected or obj in unpacking.objects.values())
        with contextlib.suppress(ReferenceError):
            objects.active = active
    report.announce()


class _Unpacking:
    def __init__(self, copies: list[Any], report: Report) -> None:
        self._report = report
        self._level = Level(bpy.context.evaluated_depsgraph_get(), lambda _block: None)
        # Those that are not yet accounted for, by their prefab's key and their part's index.
        self._copies: dict[tuple[str, int], list[Any]] = defaultdict(list)
        # What a script has given to them.
        self._given = {each: project.components(each).value for each in copies}
        for copy, matrix in [(copy, copy.matrix_world.copy()) for copy in copies]:
            # With Keep Hierarchy they hang from copies that are about to go.
            copy.parent, copy.matrix_world = None, matrix
            self._copies[copy[MARK], copy.get(PART)].append(copy)
        self.objects: dict[_Route, Any] = {}
        # A file's meshes and materials are imported with each of its holders, and kept once.
        self._shared: dict[Any, Any] = {}

    def run(self, shown: Container[Any]) -> None:
        held = {obj: holders.read(obj)[1] for obj in bpy.data.objects if holders.may_hold(obj)}
        wanted, in_scene = {}, set(bpy.context.scene.objects)
        for holder, prefab in sorted(
            held.items(), key=lambda pair: pair[0].instance_type != "NONE"
        ):
            if prefab and holder in in_scene and self._take_origins(prefab, holder.matrix_world):
                # A holder that is itself a copy, out of a collection instance, stays a holder.
                is_own = storage.is_own(holder) and storage.mentions(holder, prefabs.KEY)
                if holder in shown and is_own and (nodes := self._level.nodes(holder)):
                    wanted[nodes[0]] = prefab
                elif holder in shown:
                    reason = "it is not in the level, or has its prefab from elsewhere"
                    self._report.warn(holder, f"it is still a prefab, as {reason}")
        references = list(self._references(wanted))
        for node, prefab in wanted.items():
            self._unpack(node.obj, (node,), prefab)
        for route, obj in self.objects.items():
            self._give_components(route, obj, route[-1].prefab if route[1:] else wanted[route[0]])
        for owner, path, target in references:
            self._link(self.objects.get(owner) if isinstance(owner, tuple) else owner, path, target)
        self._hold_scattered(held)
        for copy in (copy for left in self._copies.values() for copy in left):
            if _is_edited(copy):
                _make_own(copy)
            else:
                bpy.data.objects.remove(copy)

    def _take(self, prefab: Prefab, index: int, matrix: Any) -> Any:
        """The copy of a part that is nearest to where that part is."""
        left = self._copies[prefab.key, index]
        distances = [np.abs(np.subtract(copy.matrix_world, matrix)).max() for copy in left]
        return left.pop(int(np.argmin(distances))) if left else None

    def _take_origins(self, prefab: Prefab, matrix: Any) -> bool:
        """Remove the copies that only mark where a prefab and those in it are, if it has any."""
        # Only positions are compared, since a copy cannot hold shear.
        places = (copy.matrix_world.translation for copy in self._copies[prefab.key, ORIGIN])
        if not any(np.allclose(place, np.array(matrix)[:3, 3], atol=1e-3) for place in places):
            return False
        bpy.data.objects.remove(self._take(prefab, ORIGIN, matrix))
        for part in prefab.parts:
            if part.prefab:
                self._take_origins(part.prefab, np.array(matrix) @ part.matrix)
        return True

    def _hold_scattered(self, held: dict[Any, Prefab | None]) -> None:
        """Geometry nodes show a holder's preview without the holder, so each copy needs one."""
        models = {prefab: holder for holder, prefab in held.items() if prefab}
        for prefab in sorted(models, key=lambda prefab: -len(prefab.files)):
            for origin in list(self._copies[prefab.key, ORIGIN]):
                holder = bpy.data.objects.new(models[prefab].name, None)
                storage.write(holder, project.components(models[prefab]))
                holder.matrix_world = origin.matrix_world
                for collection in origin.users_collection:
                    collection.objects.link(holder)
                self._take_origins(prefab, holder.matrix_world)

    def _unpack(self, holder: Any, around: _Route, prefab: Prefab) -> None:
        try:
            nodes = importing.import_below(prefab.file, holder, self._shared)
        except ValueError as error:
            self._report.error(holder, f"it is still a prefab, as {error}")
            return
        self.objects[around] = holder
        bpy.context.view_layer.update()
        for part in prefab.parts:
            node = nodes.get(part.index)
            if node is None or node.instance or not node.is_object:
                if part.overrides:
                    self._report.warn(holder, f"'{part.name}' cannot keep its override")
                continue
            obj = node.owner
            if obj.type == "MESH" and (copy := self._take(prefab, part.index, obj.matrix_world)):
                obj = _swap(obj, copy, gltf.joined(prefab.file.shape(part.index))[0])
            route = (*around, part)
            self.objects[route] = obj
            if part.prefab:
                self._unpack(obj, route, part.prefab)

    def _properties(self, route: _Route) -> Properties:
        return route[-1].properties if route[1:] else holders.read(route[0].owner)[0]

    def _give_components(self, route: _Route, obj: Any, held: Prefab | None) -> None:
        """Give an object what it got from overrides, and from the scene of the prefab it held."""
        layers = [each for each in route[-1].layers if each.is_override] if route[1:] else []
        keys = {key for each in [*layers, *([held.scene] if held else ())] for key in each.slots}
        manifest, properties = project.manifest.table, self._properties(route)
        # A prefab's scene may have a world, which means nothing on an object.
        keys = {key for key in keys if not rules.misplacement(manifest.members[key], "Object")}
        given = Place(manifest, {k: v for k, v in properties.components.items() if k in keys})
        for place in list(given.walk()):
            if place.type.kind == "asset" and place.is_set and place.value:
                file = gltf.located(place.value, properties.origin(place.path).folder)
                given = given.find(place.path).replaced(project.portable(str(file)))
        values = {k: v for k, v in project.components(obj).value.items() if k not in keys}
        values |= given.value | self._given.get(obj, {})
        values.pop(prefabs.KEY, None)
        storage.write(obj, Place(manifest, values))
        for key in keys & holders.read(obj)[0].components.keys() - values.keys():
            self._report.warn(obj, f"an override removed '{key}', which it has again from its data")

    def _references(self, unpacked: Container[Any]) -> Iterator[tuple[Any, Path, _Route]]:
        """Names change on the way into the .blend, so each typed one is looked up beforehand."""
        routes: Iterator[_Route] = self._level.scope.routes()
        for route in routes:
            is_inside = len(route) > 1
            if is_inside and route[0] not in unpacked:
                continue
            properties = self._properties(route)
            for place in Place(project.manifest.table, properties.components).walk():
                if place.type.kind == "node" and place.value and isinstance(place.value, str):
                    depth = properties.origin(place.path).depth
                    found = self._level.scope.resolve(place.value, route, depth)
                    if len(found) == 1 and (is_inside or found[0][0] in unpacked):
                        yield route if is_inside else route[0].owner, place.path, found[0]

    def _link(self, owner: Any, path: Path, route: _Route) -> None:
        target = self.objects.get(route) or (len(route) == 1 and route[0].obj)
        # The component may be on the object's data, where other objects share it.
        with contextlib.suppress(KeyError, storage.StorageError):
            if owner and target:
                place = project.components(owner).find(path)
                storage.write(owner, place.replaced(Link(target, target.name)))


def _is_edited(copy: Any) -> bool:
    is_renamed = not copy.name.startswith(PREFIX)
    return is_renamed or bool(copy.modifiers) or storage.has_components(copy)


def _make_own(copy: Any) -> None:
    """Make a copy an ordinary object, with a mesh and materials of its own."""
    unmark(copy)
    copy.hide_render = False
    if is_preview(copy.data):
        copy.data = unmark(copy.data.copy())
        for slot in (slot for slot in copy.material_slots if is_preview(slot.material)):
            slot.material = unmark(slot.material.copy())


def _swap(imported: Any, copy: Any, positions: gltf.Array) -> Any:
    """Put a copy in the place of an imported object. What a script has changed in it stays."""
    name = imported.name if copy.name.startswith(PREFIX) else copy.name
    now = np.array([vertex.co for vertex in copy.data.vertices]).reshape(-1, 3)
    if (
        is_preview(copy.data)
        and now.shape == positions.shape
        and np.allclose(now, positions, atol=1e-4)
    ):
        copy.data = imported.data
    _make_own(copy)
    skins = [modifier for modifier in imported.modifiers if modifier.type == "ARMATURE"]
    for modifier in skins:
        copy.modifiers.new(modifier.name, "ARMATURE").object = modifier.object
    # A copy cannot hold the shear that a part gets from its parents.
    shown = imported.matrix_world
    shown = type(shown).LocRotScale(*shown.decompose())
    moved = shown.inverted_safe() @ copy.matrix_world
    is_moved = not skins and not np.allclose(moved, np.eye(4), atol=1e-3)
    for setting in (
        "parent",
        "parent_type",
        "parent_bone",
        "matrix_parent_inverse",
        "rotation_mode",
    ):
        setattr(copy, setting, getattr(imported, setting))
    copy.matrix_basis = imported.matrix_basis @ moved if is_moved else imported.matrix_basis
    if imported.animation_data:
        copy_animation(imported.animation_data, copy.animation_data_create())
    for key in set(imported.keys()) - {storage.PROPERTY, *copy.keys()}:
        copy[key] = imported[key]
    root = project.components(imported)
    storage.write(copy, root.replaced(root.value | project.components(copy).value))
    for collection in imported.users_collection:
        collection.objects.unlink(imported)
    imported.user_remap(copy)
    bpy.data.objects.remove(imported)
    copy.name = name
    return copy


_HOOKS = Hooks(listeners=[(previews.copy_listeners, unpack)])
register, unregister = _HOOKS.register, _HOOKS.unregister
