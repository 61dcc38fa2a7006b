"""What an object draws: its geometry, with the material of each part."""

from collections.abc import Hashable
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import bpy
import numpy as np

from ..extras.properties import stamp
from ..looks.baking.surface import Surface
from ..looks.study import Study, surface_for
from ..report import Problems
from ..scene.contents import uid
from ..scene.fingerprint import fingerprint
from .geometry import Geometry, MeshArrays, numbers


class Deformed(NamedTuple):
    """An object whose mesh Blender's exporter makes, for its skin or shape keys."""

    obj: Any
    # Of all that the exporter reads for it, apart from its materials.
    hash: str
    armature: Any
    # The value of each shape key, by name.
    weights: tuple[tuple[str, float], ...]


class Shape(NamedTuple):
    """Nodes that have equal shapes share a mesh in the file."""

    name: str
    geometry: Geometry
    # For each part of the geometry, its material or None.
    materials: tuple[Any, ...]
    # The data-block whose properties are the mesh's extras, if any, and their `stamp`.
    owner: Any
    stamp: Any
    # Only if a material is baked on the mesh itself.
    surface: Surface | None
    deformed: Deformed | None = None


class Shapes:
    """Reads meshes, and encodes only those whose data it has not seen."""

    def __init__(self) -> None:
        self._geometries: WeakValueDictionary[Hashable, Geometry] = WeakValueDictionary()
        # Of meshes as they are stored, by their `uid` and then their materials.
        self._stored: dict[int, dict[tuple[Any, ...], Shape]] = {}
        self._studies: dict[int, Study] = {}

    def forget(self, changed: set[int] | None = None) -> None:
        """Read these meshes again when they are next asked for, or else everything."""
        if changed is None:
            self._stored, self._studies = {}, {}
        for key in changed or ():
            self._stored.pop(key, None)

    def _study(self, material: Any) -> Study:
        if uid(material) not in self._studies:
            self._studies[uid(material)] = Study.of(material)
        return self._studies[uid(material)]

    def have_needs_changed(self, changed: set[int]) -> bool:
        """Whether a material now asks something else of its meshes."""
        hit = {key for key, each in self._studies.items() if not each.sources.isdisjoint(changed)}
        before = {key: self._studies.pop(key).needs for key in hit}
        materials = (each for each in bpy.data.materials if uid(each) in hit) if hit else ()
        return any(self._study(each).needs != before[uid(each)] for each in materials)

    def stored(self, obj: Any) -> Shape:
        """The shape of a mesh object that nothing modifies, which needs no evaluation."""
        mesh = obj.data
        materials = tuple([slot.material for slot in obj.material_slots])
        shapes = self._stored.setdefault(uid(mesh), {})
        shape = shapes.get(materials)
        if shape is None:
            shape = shapes[materials] = self._read(mesh, materials, mesh.name, mesh)
        return shape

    def bare(self, mesh: Any) -> Shape:
        """The shape of a mesh by itself, without materials or properties."""
        return self._read(mesh, (), mesh.name, None)

    def evaluated(self, shown: Any, name: str, owner: Any, depsgraph: Any = None) -> Shape:
        """The shape of an evaluated mesh object, or of an instance of bare geometry."""
        materials = tuple(slot.material and slot.material.original for slot in shown.material_slots)
        # In Edit Mode the arrays are empty. Blender 3.4 drops the UV maps that it does not draw.
        if depsgraph is None or not (owner.is_editmode or bpy.app.version < (3, 5)):
            return self._read(shown.data, materials, name, owner)
        try:
            mesh = shown.to_mesh(
                preserve_all_data_layers=not owner.is_editmode, depsgraph=depsgraph
            )
            return self._read(mesh, materials, name, owner)
        finally:
            shown.to_mesh_clear()

    def _read(self, mesh: Any, slots: tuple[Any, ...], name: str, owner: Any) -> Shape:
        studies = [self._study(material) for material in slots if material]
        wanted = (name for each in studies for name in sorted(each.reads.uv_attributes))
        arrays = MeshArrays(mesh, tuple(dict.fromkeys(wanted)))
        geometry = self._geometries.get(key := arrays.key())
        if geometry is None:
            geometry = self._geometries[key] = arrays.encode()
        slots = slots or (None,)
        materials = tuple(slots[min(part.slot, len(slots) - 1)] for part in geometry.parts)
        surface = surface_for(studies, mesh, arrays, owner)
        return Shape(name, geometry, materials, owner, owner and stamp(owner), surface)


def is_as_stored(obj: Any) -> bool:
    """Whether a mesh object draws its mesh as it is."""
    mesh = obj.data
    if obj.modifiers or mesh.shape_keys or mesh.is_editmode or mesh.animation_data:
        return False
    return obj.parent_type not in ("ARMATURE", "LATTICE")


def armature_of(obj: Any) -> Any:
    """The armature that a mesh object's Armature modifier binds it to, or None."""
    bound = [m.object for m in obj.modifiers if m.type == "ARMATURE" and m.show_viewport]
    armature = bound[-1] if bound and obj.vertex_groups else None
    hangs_from_it = obj.parent == armature and obj.parent_type == "BONE"
    return armature if armature and armature.data.bones and not hangs_from_it else None


def keeps_shape_keys(obj: Any, problems: Problems) -> bool:
    """Whether a mesh object has shape keys that morph targets can stand for."""
    keys = obj.data.shape_keys
    if not keys or len(keys.key_blocks) < 2:
        return False
    lost = "its shape keys are exported as they stand and cannot be animated"
    modifiers = [m.name for m in obj.modifiers if m.show_viewport and m.type != "ARMATURE"]
    masked = [key.name for key in keys.key_blocks if key.vertex_group and key.value]
    if modifiers:
        problems.warn(obj, f"{lost}, because of the modifier '{modifiers[0]}'")
    elif masked:
        problems.warn(obj, f"{lost}, because '{masked[0]}' has a vertex group")
    elif not keys.use_relative or obj.show_only_shape_key:
        problems.warn(obj, f"{lost}, because they are absolute or one is pinned")
    else:
        return True
    return False


def deformed(shown: Any, shape: Shape, armature: Any, has_morphs: bool) -> Deformed:
    """`shown` is the evaluated object. A new pose or slider value leaves the hash as it is."""
    obj = shown.original
    if obj.data.is_editmode:
        obj.update_from_editmode()
    keys = obj.data.shape_keys.key_blocks if obj.data.shape_keys else ()
    inputs = [MeshArrays(obj.data).hash, [part.slot for part in shape.geometry.parts]]
    inputs += [(k.name, k.mute, k.relative_key.name, numbers(k.data, "co", 3)) for k in keys]
    if armature:
        groups = [(g.group, g.weight, v.index) for v in obj.data.vertices for g in v.groups]
        inputs += [np.array(groups), obj.vertex_groups.keys(), obj.modifiers, shown.matrix_world]
        inputs += [armature.name, armature.matrix_world, armature.data.bones]
    weights = tuple((key.name, key.value) for key in keys) if has_morphs else ()
    return Deformed(obj, fingerprint(*inputs, without=armature).hash, armature, weights)
