"""Doing to real objects what an override does to a part, for Apply and for Unpack."""

import contextlib
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .. import holders, members, overrides, project, storage
from ..export.scene import transforms
from ..export.scene.contents import instanced
from ..export.scene.stage import Stage
from ..export.scene.timeline import copied
from ..model import gltf, prefabs
from ..model.layers import Components, Properties
from ..model.parts import ANY_MATERIAL
from ..model.place import Place
from ..model.prefabs import IN_COLLECTION, IN_PREFAB, PrefabNode, Route, ids_of
from ..model.references import composed, lineage, steps
from ..model.schema import MATERIAL, TRANSFORM, VISIBLE
from ..overrides import with_paths
from .originals import Owners

# What a hidden part loses in the game, besides its looks.
_HIDDEN_WITH_IT = ("physics", prefabs.KEY)
# Below what a 32-bit float keeps of a transform.
_SAME = 1e-6


def absolute(table: Components, owner: Any) -> Components:
    """Components that an owner stores, with paths that hold for any other."""
    return with_paths(table, lambda path, _place: project.absolute(path, owner))


def effective(properties: Properties, keys: Container[str]) -> Components:
    """Some of the components that layers add up to, with absolute paths."""

    def located(path: str, place: Place) -> Path:
        return gltf.located(path, properties.origin(place.path).folder)

    return with_paths({k: v for k, v in properties.components.items() if k in keys}, located)


def stored_by(owner: Any, table: Components) -> Components:
    """The inverse of `absolute`."""
    return with_paths(table, lambda path, _place: project.portable(path, owner))


@dataclass
class Alterations:
    owners: Owners
    # Called with what cannot be done as the override has it.
    object_to: Callable[[str], None]
    # Takes the changes back.
    undo: contextlib.ExitStack = field(default_factory=contextlib.ExitStack)
    # The names that imported materials have in their file.
    material_names: Mapping[Any, str] = field(default_factory=dict)

    def make(self, route: Route, table: Components) -> None:
        """`table` has the overrides of one part, with absolute paths."""
        part = route[0]
        top = next((each for each in lineage(part) if each in self.owners), None)
        owner = top and self.owners[top]
        if owner and not storage.is_editable(_components_owner(owner)):
            self.object_to(f"'{owner.name}' belongs to another file")
        elif top is part and not route[1:]:
            self._alter(part, table)
        elif not (top and self._hand_down(top, route, table)):
            self.object_to(f"'{route[-1].name}' is no object of its own")

    def _alter(self, part: PrefabNode, table: Components) -> None:
        owner, rest = self.owners[part], dict(table)
        # First, since a light's components decide how its node is turned.
        if fields := rest.pop(TRANSFORM, None):
            self._move(owner, part, part.rest_pose.changed(fields).matrix)
        if materials := rest.pop(MATERIAL, None):
            self._repaint(owner, {composed(own): new for own, new in materials.items()})
        is_hidden = rest.pop(VISIBLE, None) is False
        if rest:
            self._give(_components_owner(owner), rest)
        if is_hidden:
            self._hide(part)

    def _hand_down(self, top: PrefabNode, route: Route, table: Components) -> bool:
        """What is inside a holder or an instance becomes an override on that."""
        obj, is_held = self.owners[top], top is route[0]
        way = [*map(steps, route[1:])]
        way = way if is_held else [steps(route[0])[len(steps(top)) :], *way]
        ids = ids_of(route)[len(top.ids) :]
        for section in overrides.sections(obj) if isinstance(obj, bpy.types.Object) else ():
            if section.path != (IN_PREFAB if is_held else IN_COLLECTION) or not section.parts:
                continue
            # An import may have had to rename the members of an instance.
            for inner in section.parts.routes():
                if [*map(steps, inner)] == way or (all(ids) and ids_of(inner) == ids):
                    tables = section.tables(root := project.components(obj))
                    named = (name for name in tables if section.route(name) == inner)
                    name = next(named, None) or section.parts.target(inner)
                    merged = _merged(tables.get(name) or {}, stored_by(obj, table))
                    self._write(obj, section.stored(root, tables | {name: merged}))
                    return True
        return False

    def _give(self, owner: Any, table: Components) -> None:
        root = project.components(owner)
        # A component of its own replaces the whole of one that it has from elsewhere.
        beneath = effective(holders.read(owner)[0], table.keys() - root.value.keys())
        merged = _merged(root.value | stored_by(owner, beneath), stored_by(owner, table))
        removed = [key for key, value in table.items() if value is None]
        self._write(owner, root.replaced({k: v for k, v in merged.items() if k not in removed}))
        for key in holders.read(owner)[0].components.keys() & removed:
            self.object_to(f"'{owner.name}' has '{key}' from its data or a custom property")

    def _move(self, owner: Any, part: PrefabNode, local: gltf.Array) -> None:
        """The change is made on the right, where parents and offsets have no bearing on it."""
        is_bone = isinstance(owner, bpy.types.PoseBone)
        turn = transforms.UPRIGHT_ARRAY if is_bone or members.is_turned(owner) else np.eye(4)
        before = np.array(owner.matrix_basis if part.owner else _basis_at_start(owner))
        if np.linalg.det(part.rest):
            after = before @ turn @ np.linalg.inv(part.rest) @ local @ turn.T
        else:
            after = local @ turn.T
        for name in ("location", "rotation_euler", "rotation_quaternion", "scale"):
            self.undo.callback(setattr, owner, name, copied(owner, name))
        matrix = Matrix(after.tolist())
        if np.allclose(before[:3, :3], after[:3, :3], atol=_SAME):
            # A whole turn, or a scale of -1, stays as the artist entered it.
            owner.location += matrix.translation - owner.matrix_basis.translation
        elif transforms.is_sheared(matrix) and not is_bone and owner.parent:
            inverse = owner.matrix_parent_inverse @ matrix @ owner.matrix_basis.inverted_safe()
            self._set(owner, "matrix_parent_inverse", inverse)
        else:
            owner.matrix_basis = matrix

    def _repaint(self, obj: Any, materials: dict[str, Any]) -> None:
        """The materials go on the object, as others may share its mesh."""
        if not hasattr(getattr(obj, "data", None), "materials"):
            self.object_to(f"'{obj.name}' has no mesh to give a material to")
            return
        if not obj.material_slots and obj.data.library is None:
            obj.data.materials.append(None)
            self.undo.callback(obj.data.materials.pop)
        for slot in obj.material_slots:
            own = slot.material and self.material_names.get(slot.material, slot.material.name)
            named = materials.get(composed(own or ANY_MATERIAL), materials.get(ANY_MATERIAL))
            if named is None:
                continue
            if material := getattr(named, "target", None) or _material_called(named):
                self._set(slot, "link", "OBJECT")
                self._set(slot, "material", material)
            else:
                self.object_to(f"there is no material '{getattr(named, 'name', named)}'")

    def _hide(self, top: PrefabNode) -> None:
        """An object is in the level whole or not at all, so one that only marks a place stays."""
        for obj in self._below(top):
            keys = holders.read(obj)[0].components.keys()
            is_marker = obj.type in ("EMPTY", "ARMATURE", "CAMERA") and not instanced(obj)
            if is_marker and keys.isdisjoint(_HIDDEN_WITH_IT):
                continue
            if lost := sorted(keys - {*_HIDDEN_WITH_IT, prefabs.COLLECTION}):
                self.object_to(f"leaving '{obj.name}' out of the level takes its '{lost[0]}' along")
            self._set(obj.gltf_components, "leave_out", True)
            self._set(obj, "hide_viewport", True)
            self._set(obj, "hide_render", True)

    def _below(self, top: PrefabNode) -> Iterator[Any]:
        for part, owner in self.owners.items():
            if isinstance(owner, bpy.types.Object) and top in lineage(part):
                yield owner

    def _set(self, struct: Any, name: str, value: Any) -> None:
        self.undo.callback(setattr, struct, name, copied(struct, name))
        setattr(struct, name, value)

    def _write(self, owner: Any, root: Place) -> None:
        self.undo.callback(storage.write, owner, project.components(owner))
        storage.write(owner, root)


def _components_owner(owner: Any) -> Any:
    return owner.bone if isinstance(owner, bpy.types.PoseBone) else owner


def _merged(beneath: Components, table: Components) -> Components:
    """An override changes some fields of a struct, and replaces any other value."""
    merged = beneath | table
    for key in beneath.keys() & table.keys() & project.manifest.table.members.keys():
        is_struct = project.manifest.table.members[key].type.kind == "struct"
        if is_struct and isinstance(beneath[key], dict) and isinstance(table[key], dict):
            merged[key] = beneath[key] | table[key]
    return merged


def _material_called(name: Any) -> Any:
    return bpy.data.materials.get(name) if isinstance(name, str) else None


def _basis_at_start(owner: Any) -> Any:
    """A file has the pose of the first frame."""
    obj = owner.id_data
    if not (obj.animation_data and obj.users_scene):
        return owner.matrix_basis
    with Stage(obj.users_scene[0]) as stage:
        stage.reveal([obj])
        stage.rewind()
        stage.depsgraph()
        return owner.matrix_basis.copy()
