"""What an object draws: its geometry, with the material of each part."""

from collections.abc import Hashable
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import bpy

from ..extras.properties import stamp
from ..looks.baking.surface import Origin, Surface
from ..looks.study import Study, surface_for
from ..report import Problems
from ..scene.contents import uid
from ..scene.stage import Stage
from .deformed import Deformed, DeformedMeshes
from .geometry import Geometry, MeshArrays
from .skins import Binding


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
    # The value of each shape key that is a morph target, by name.
    weights: tuple[tuple[str, float], ...] = ()


class Shapes:
    """Reads meshes, and encodes only those whose data it has not seen."""

    def __init__(self) -> None:
        self._geometries: WeakValueDictionary[Hashable, Geometry] = WeakValueDictionary()
        # Of meshes as they are stored, by their `uid` and then their materials.
        self._stored: dict[int, dict[tuple[Any, ...], Shape]] = {}
        self._studies: dict[int, Study] = {}
        self._deformed = DeformedMeshes()

    def forget(self, changed: set[int] | None = None) -> None:
        """Read these meshes again when they are next asked for, or else everything."""
        if changed is None:
            self._stored, self._studies = {}, {}
        for key in changed or ():
            self._stored.pop(key, None)

    def study(self, material: Any) -> Study:
        if uid(material) not in self._studies:
            self._studies[uid(material)] = Study.of(material)
        return self._studies[uid(material)]

    def have_needs_changed(self, changed: set[int]) -> bool:
        """Whether a material now asks something else of its meshes."""
        hit = {key for key, each in self._studies.items() if not each.sources.isdisjoint(changed)}
        before = {key: self._studies.pop(key).needs for key in hit}
        materials = (each for each in bpy.data.materials if uid(each) in hit) if hit else ()
        return any(self.study(each).needs != before[uid(each)] for each in materials)

    def stored(self, obj: Any) -> Shape:
        """The shape of a mesh object that nothing modifies, which needs no evaluation."""
        mesh = obj.data
        materials = tuple([slot.material for slot in obj.material_slots[:]])
        shapes = self._stored.setdefault(uid(mesh), {})
        shape = shapes.get(materials)
        if shape is None:
            shape = shapes[materials] = self._read(mesh, materials, mesh.name, mesh)
        return shape

    def bare(self, mesh: Any, materials: tuple[Any, ...] = ()) -> Shape:
        """The shape of a mesh by itself, without its own materials or properties."""
        return self._read(mesh, materials, mesh.name, None)

    def evaluated(self, shown: Any, name: str, owner: Any, depsgraph: Any = None) -> Shape:
        """The shape of an evaluated mesh object, or of an instance of bare geometry."""
        is_remade = any(modifier.type == "NODES" for modifier in shown.modifiers)
        # In Edit Mode the arrays are empty. Blender 3.4 drops the UV maps that it does not draw.
        if depsgraph is None or not (owner.is_editmode or bpy.app.version < (3, 5)):
            return self._read(shown.data, _slots(shown), name, owner, is_remade)
        try:
            mesh = shown.to_mesh(
                preserve_all_data_layers=not owner.is_editmode, depsgraph=depsgraph
            )
            return self._read(mesh, _slots(shown), name, owner, is_remade)
        finally:
            shown.to_mesh_clear()

    def deformed(
        self, obj: Any, binding: Binding | None, stage: Stage, problems: Problems
    ) -> tuple[Shape, Deformed] | None:
        """A mesh object's shape at rest, unless the game cannot deform that as Blender does."""
        slots = _slots(obj.evaluated_get(stage.view_layer.depsgraph))
        made = self._deformed.read(
            obj, binding, lambda mesh: self._arrays(mesh, slots, obj.data), stage, problems
        )
        if made is None:
            return None
        shape = self._shape(made.arrays, made.surface, slots, obj.data.name, obj.data)
        return shape._replace(weights=made.weights), made

    def _read(
        self, mesh: Any, slots: tuple[Any, ...], name: str, owner: Any, is_remade: bool = False
    ) -> Shape:
        return self._shape(*self._arrays(mesh, slots, owner, is_remade), slots, name, owner)

    def _arrays(
        self, mesh: Any, slots: tuple[Any, ...], owner: Any, is_remade: bool = False
    ) -> tuple[MeshArrays, Surface | None]:
        studies = [self.study(material) for material in slots if material]
        wanted = (name for each in studies for name in sorted(each.reads.uv_attributes))
        arrays = MeshArrays(mesh, tuple(dict.fromkeys(wanted)), max(len(slots) - 1, 0))
        return arrays, surface_for(studies, mesh, arrays, Origin(owner, is_remade))

    def _shape(
        self,
        arrays: MeshArrays,
        surface: Surface | None,
        slots: tuple[Any, ...],
        name: str,
        owner: Any,
    ) -> Shape:
        geometry = self._geometries.get(arrays.key)
        if geometry is None:
            geometry = self._geometries[arrays.key] = arrays.encode()
        slots = slots or (None,)
        materials = tuple(slots[part.slot] for part in geometry.parts)
        return Shape(name, geometry, materials, owner, owner and stamp(owner), surface)


def _slots(shown: Any) -> tuple[Any, ...]:
    return tuple(slot.material and slot.material.original for slot in shown.material_slots)


def is_as_stored(obj: Any) -> bool:
    """Whether a mesh object draws its mesh as it is."""
    is_deformed = obj.modifiers or obj.parent_type in ("ARMATURE", "LATTICE")
    return not is_deformed and is_still(obj.data)


def is_still(mesh: Any) -> bool:
    """Whether Blender evaluates a mesh by itself to what is stored."""
    return not (mesh.shape_keys or mesh.is_editmode or mesh.animation_data)
