"""Unpack, and Blender's Make Instances Real: a holder's parts become ordinary objects below it.

They are copies of the originals if this .blend has those, and otherwise the prefab is imported.

Make Instances Real copies the objects of the preview, which are only shapes and colours. Each such
copy then takes the place of the imported object that it shows. In a window that happens at once,
but a script may edit a copy first.
"""

import contextlib
from collections import defaultdict
from collections.abc import Container, Iterator, Set
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .. import holders, importing, members, overrides, previews, project, rules, storage
from ..export.level import export_scenes
from ..export.report import Report
from ..export.scene import contents, modes
from ..export.scene.contents import instanced
from ..hooks import Hooks
from ..importing.objects import copy_animation
from ..model import gltf, prefabs
from ..model.place import Path, Place
from ..model.prefabs import IN_PREFAB, Prefab
from ..model.values import Link
from ..overrides import Section
from ..placed import Level, Placed
from ..previews import attach
from ..previews.mark import MARK, ORIGIN, PART, PREFIX, is_preview, unmark
from . import files, originals
from .alterations import Alterations, absolute, effective, stored_by
from .originals import Owners

# A node of the level, and then the parts of prefabs on the way to an object.
_Route = tuple[Any, ...]


def unpack(chosen: list[Any]) -> Report:
    """Unpack holders and collection instances."""
    # A prefab's scene may have changed since its export, by which the overrides are measured.
    held = filter(None, (holders.read(obj)[1] for obj in chosen))
    scenes = {files.scene_of(file) for prefab in held for file in prefab.files} - {None}
    sources = {scene for scene in scenes if not export_scenes([scene]).errors}
    project.refresh()
    holders.library().refresh()
    with _unpacking([], sources) as unpacking:
        unpacking.unpack([obj for obj in chosen if unpacking.accepts(obj)])
    return unpacking.report


def _take_over(copies: list[Any], shown: Container[Any]) -> None:
    """`shown` has the holders that were there before Make Instances Real made the copies."""
    with _unpacking(copies, ()) as unpacking:
        unpacking.take_over(shown)
    unpacking.report.announce()


@contextlib.contextmanager
def _unpacking(copies: list[Any], sources: Container[Any]) -> Iterator["_Unpacking"]:
    window = project.window()
    with bpy.context.temp_override(window=window), modes.left():
        objects = window.view_layer.objects
        selected, active = [obj for obj in objects.selected if obj not in copies], objects.active
        yield (unpacking := _Unpacking(copies, sources, Report.begin(window.scene)))
        window.view_layer.update()
        for obj in objects:
            obj.select_set(obj in selected or obj in unpacking.objects.values())
        with contextlib.suppress(ReferenceError):
            objects.active = active


class _Unpacking:
    def __init__(self, copies: list[Any], sources: Container[Any], report: Report) -> None:
        """`sources` has the scenes of prefabs whose objects may be copied."""
        self._sources, self.report = sources, report
        self._level = Level(bpy.context.evaluated_depsgraph_get(), lambda _block: None)
        # Those that are not yet accounted for, by their prefab's key and their part's index.
        self._copies: dict[tuple[str, int], list[Any]] = defaultdict(list)
        for copy, matrix in [(copy, copy.matrix_world.copy()) for copy in copies]:
            # With Keep Hierarchy they hang from copies that are about to go.
            copy.parent, copy.matrix_world = None, matrix
            self._copies[copy[MARK], copy.get(PART)].append(copy)
        self.objects: dict[_Route, Any] = {}
        # A file's meshes and materials are imported with each of its holders, and kept once.
        self._shared: dict[Any, Any] = {}

    def accepts(self, holder: Any) -> bool:
        overrides.forget()
        sections = overrides.sections(holder) if storage.is_own(holder) else []
        if not (sections and self._level.nodes(holder)):
            reason = "it is not in the level, or has its prefab from elsewhere"
        elif not all(section.parts for section in sections):
            reason = "its file cannot be read"
        else:
            return True
        self.report.warn(holder, f"it is still a prefab, as {reason}")
        return False

    def unpack(self, chosen: list[Any]) -> None:
        nodes = [self._level.nodes(holder) for holder in chosen]
        references = list(self._references({node: made[0] for made in nodes for node in made}))
        for node, *below in nodes:
            for section in overrides.sections(node.obj):
                if isinstance(section.parts, Prefab):
                    self._unpack_prefab(node.obj, (node,), section.parts)
                else:
                    self._unpack_instance(node.obj, section, below)
        for owner, path, target in references:
            self._link(self.objects.get(owner) if isinstance(owner, tuple) else owner, path, target)

    def take_over(self, shown: Container[Any]) -> None:
        in_scene = set(bpy.context.scene.objects)
        # Blender has taken away the preview that showed an instance with its overrides.
        chosen = [o for o in in_scene if o.gltf_components.instanced and not o.instance_collection]
        attach.recover()
        for instance in chosen:
            shows = members.parts_of(instance)
            for part in shows.parts if shows else ():
                if part.prefab:
                    self._take_origins(part.prefab, np.array(instance.matrix_world) @ part.matrix)
        held = {obj: holders.read(obj)[1] for obj in bpy.data.objects if holders.may_hold(obj)}
        for holder in sorted(held, key=lambda obj: obj.instance_type != "NONE"):
            prefab = held[holder] if holder in in_scene else None
            # A holder that is itself a copy, out of a collection instance, stays a holder.
            if prefab and self._take_origins(prefab, holder.matrix_world) and holder in shown:
                chosen.append(holder)
        self.unpack(list(filter(self.accepts, dict.fromkeys(chosen))))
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

    def _unpack_instance(self, holder: Any, section: Section, below: list[Placed]) -> None:
        collection = instanced(holder)
        assert section.parts is not None
        objects, offset = contents.members(collection), -collection.instance_offset
        owners = originals.match(section.parts, objects)
        copies = originals.copy_below(objects, holder, Matrix.Translation(offset))
        originals.relink(holder, copies)
        self._alter(holder, section, _copied(owners, copies), {})
        given = {key for layer in holders.layers(holder) for key in layer.slots}
        self._release(holder, given, prefabs.COLLECTION)
        # What an instance among them shows has another instance around it.
        own = (node for node in below if next(node.instances()).obj == holder)
        self.objects |= {(node,): copies[node.obj] for node in own if node.obj in copies}
        holder.instance_type, holder.instance_collection = "NONE", None

    def _unpack_prefab(self, holder: Any, around: _Route, shown: Prefab) -> None:
        """`shown` is the prefab as it was first seen, before its holder got the outer overrides."""
        section = next((s for s in overrides.sections(holder) if s.path == IN_PREFAB), None)
        if not (section and isinstance(prefab := section.parts, Prefab)):
            return
        try:
            owners = self._copy(prefab, holder) or self._import(prefab, holder)
        except ValueError as error:
            self.report.error(holder, f"it is still a prefab, as {error}")
            return
        self.objects[around] = holder
        path, names = prefab.file.path, enumerate(prefab.file.material_names)
        imported = {self._shared.get((path, "materials", index)): name for index, name in names}
        self._alter(holder, section, owners, imported)
        self._release(holder, prefab.scene.slots.keys(), prefabs.KEY)
        bpy.context.view_layer.update()
        for part, first in zip(prefab.parts, shown.parts, strict=True):
            if not isinstance(obj := owners.get(part), bpy.types.Object):
                continue
            if obj.type == "MESH" and (copy := self._take(shown, part.index, obj.matrix_world)):
                obj = _swap(obj, copy, gltf.joined(prefab.file.shape(part.index))[0])
            route = (*around, first)
            self.objects[route] = obj
            if first.prefab and first.is_visible:
                self._unpack_prefab(obj, route, first.prefab)

    def _copy(self, prefab: Prefab, holder: Any) -> Owners:
        """The originals have their modifiers and node trees. Nothing if they will not do."""
        scene = files.scene_of(prefab.file.path)
        if scene not in self._sources or project.metres(scene) != prefab.file.metres:
            return {}
        objects = contents.objects_of(scene)
        owners = originals.match(prefab, objects)
        if not owners or any(map(originals.depends_on_place, scene.objects)):
            return {}
        return _copied(owners, originals.copy_below(objects, holder, Matrix()))

    def _import(self, prefab: Prefab, holder: Any) -> Owners:
        nodes, owners = importing.import_below(prefab.file, holder, self._shared), Owners()
        for part in prefab.parts:
            if (node := nodes.get(part.index)) is None or node.instance or node.owner is None:
                continue
            if node.is_object:
                owners[part] = node.owner
                # While the members of an instance still have the ids of the file.
                overrides.follow_renames(node.owner)
            else:
                armature = next(each.owner for each in node.ancestors() if each.is_object)
                owners[part] = armature.pose.bones[node.owner.name]
        return owners

    def _alter(self, holder: Any, section: Section, owners: Owners, names: dict[Any, str]) -> None:
        def warn(reason: str) -> None:
            self.report.warn(holder, f"an override is not kept as it was, as {reason}")

        alterations = Alterations(owners, warn, material_names=names)
        tables = section.tables(project.components(holder))
        routes = {target: section.route(target) or () for target in tables}
        for target in sorted(tables, key=lambda target: len(routes[target])):
            if routes[target] and isinstance(tables[target], dict):
                alterations.make(routes[target], absolute(tables[target], holder))
            else:
                warn(f"there is no one part '{target}'")

    @staticmethod
    def _release(holder: Any, given: Set[str], key: str) -> None:
        """Take a component away. The holder keeps those that it was `given` through that."""
        root = project.components(holder)
        # A prefab's scene may have a world, which means nothing on an object.
        keys = {each for each in given if not rules.misplacement(root.type.members[each], "Object")}
        kept = stored_by(holder, effective(holders.read(holder)[0], keys - root.value.keys()))
        values = {name: value for name, value in (root.value | kept).items() if name != key}
        storage.write(holder, root.replaced(values))

    def _references(self, unpacked: dict[Any, Placed]) -> Iterator[tuple[Any, Path, _Route]]:
        """Names change on the way into the level, so each reference is looked up beforehand.

        `unpacked` has the holders and the members of instances, each with its holder.
        """
        routes: Iterator[_Route] = self._level.scope.routes()
        for route in routes:
            is_inside = route[0] in unpacked
            if route[1:] and not is_inside:
                continue
            properties = route[-1].properties if route[1:] else holders.read(route[0].owner)[0]
            for place in Place(project.manifest.table, properties.components).walk():
                if place.type.kind != "node" or not place.value:
                    continue
                if isinstance(place.value, str):
                    depth = properties.origin(place.path).depth
                    found = self._level.scope.resolve(place.value, route, depth)
                elif isinstance(place.value, Link) and place.value.target:
                    found = self._level.linked(route[0], place.value.target, False)
                else:
                    continue
                if len(found) == 1 and (is_inside or found[0][0] in unpacked):
                    is_made = route[1:] or unpacked.get(route[0], route[0]) is not route[0]
                    yield route if is_made else route[0].owner, place.path, found[0]

    def _link(self, owner: Any, path: Path, route: _Route) -> None:
        target = self.objects.get(route) or (len(route) == 1 and route[0].obj)
        # The component may be on the object's data, where other objects share it.
        with contextlib.suppress(KeyError, storage.StorageError):
            if owner and target:
                place = project.components(owner).find(path)
                storage.write(owner, place.replaced(Link(target, target.name)))


def _copied(owners: Owners, copies: dict[Any, Any]) -> Owners:
    def copy_of(owner: Any) -> Any:
        copy = copies[owner.id_data]
        return copy if owner.id_data == owner else copy.pose.bones[owner.name]

    return {part: copy_of(owner) for part, owner in owners.items()}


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
        for slot, own in zip(copy.material_slots, imported.material_slots, strict=False):
            if slot.link == "OBJECT" and is_preview(slot.material):
                slot.material = own.material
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


_HOOKS = Hooks(listeners=[(previews.copy_listeners, _take_over)])
register, unregister = _HOOKS.register, _HOOKS.unregister
