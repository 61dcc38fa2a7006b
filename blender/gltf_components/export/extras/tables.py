"""The extras of a node, or of any other part of the file: custom properties, then components."""

import contextlib
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ... import holders, project, storage
from ...model import prefabs, splines, units
from ...model.gltf import GltfError
from ...model.place import Place
from ...model.schema import Member, Type, fold
from ...model.values import is_finite, short_float
from ..file.assets import META, Json
from ..file.source import source
from ..report import Problems
from ..scene.contents import instanced
from ..scene.tree import Node
from .components import Encoder, claimed, is_claimed, read_prefab
from .overrides import follow_renames
from .properties import custom, stamp, suspects
from .references import References

FORMAT_VERSION = 1
_PHYSICS = "physics"


class Tables:
    """Makes the extras within one exported scene."""

    def __init__(
        self, references: References, file: Path, problems: Problems, in_metres: bool
    ) -> None:
        """Blender's exporter does not apply the Unit Scale, so its tables are not `in_metres`."""
        self._references, self._file, self._problems = references, file, problems
        self._in_metres = in_metres
        # Counts the tables that had a problem, or that another object or a file can outdate.
        self.dependent = 0
        holders.library().refresh()

    def of(self, owner: Any, users: Sequence[Node | None], properties: Json | None = None) -> Json:
        """`users` get the table, and None stands for the whole file. It may have `extras_meta`."""
        problems = Problems()
        extras = custom(owner) if properties is None else properties
        for key in suspects(owner) if owner else ():
            advice = "delete it, or name it in Also Export"
            problems.warn(owner, f"the custom property '{key}' is left out as private; {advice}")
        for key in [key for key, value in extras.items() if not is_finite(value)]:
            problems.error(owner, f"the custom property '{key}' is not finite")
            # Blender's exporter does not fail on text, and the game refuses it.
            extras[key] = str(extras[key])
        if storage.has_components(owner):
            try:
                self._add_components(owner, users, extras, problems)
            except storage.StorageError as error:
                problems.error(owner, str(error))
        self.dependent += bool(problems)
        self._problems |= problems
        return units.to_metres(project.manifest.table, extras) if self._in_metres else extras

    def _add_components(
        self, owner: Any, users: Sequence[Node | None], extras: Json, problems: Problems
    ) -> None:
        root, targets = self._with_targets(owner, project.components(owner))
        keys = claimed(root) if extras else set()
        for key in [key for key in extras if is_claimed(key, keys)]:
            problems.warn(owner, f"the custom property '{key}' gives way to the component")
            del extras[key]
        encoder = Encoder(owner, users, self._references, self._file, problems)
        extras.update(encoder.table(root))
        if targets:
            extras[META] = {"targets": targets}
        self.dependent += not encoder.is_self_contained

    def _with_targets(self, owner: Any, root: Place) -> tuple[Place, dict[str, list[str]]]:
        match root.value.get(prefabs.KEY):
            case {prefabs.OVERRIDES: dict(overrides)} if overrides:
                # The encoder reports a prefab that cannot be read.
                with contextlib.suppress(GltfError, KeyError):
                    if prefab := read_prefab(root.find((prefabs.KEY,)), owner, self._file):
                        return follow_renames(owner, root, prefab)
        return root, {}

    def of_object(self, node: Node, properties: Json | None = None) -> Json:
        """An object's table, over that of the collection that it instances."""
        obj = node.obj
        extras = self.of(obj, [node], properties)
        if obj.type == "CURVE":
            extras = {
                k: v for k, v in extras.items() if not fold(k).startswith(fold(splines.PREFIX))
            }
        if not (collection := instanced(obj)):
            return extras
        # An instance's own component replaces the collection's whole, as its panel shows it.
        own = set(map(fold, extras)) | (claimed(root) if (root := _components(obj)) else set())
        below = self.of(collection, [node])
        if prefabs.KEY in own:
            below.pop(META, None)
        return {key: value for key, value in below.items() if not is_claimed(key, own)} | extras

    def of_bone(self, node: Node, armature: Any) -> Json:
        bone, posed = armature.data.bones[node.name], armature.pose.bones[node.name]
        return self.of(bone, [node], custom(bone) | custom(posed))


def bone_stamp(armature: Any, name: str) -> Hashable:
    return "bone", stamp(armature.data.bones[name]), stamp(armature.pose.bones[name])


def empty_meta(obj: Any, metres: float = 1) -> Json:
    meta: Json = {"size": short_float(obj.empty_display_size * metres)}
    if obj.empty_display_type != "PLAIN_AXES":
        meta["display"] = obj.empty_display_type
    return meta


def asset_meta(scene: Any, file: Path) -> Json:
    """`extras_meta` of the file as a whole."""
    return {"version": FORMAT_VERSION, "source": source(scene, file)}


def has_collider(obj: Any) -> bool:
    owners = (obj, instanced(obj), obj.data)
    return any(each.name == _PHYSICS for owner in owners if owner for each in _used_by(owner))


def has_axes(obj: Any) -> bool:
    """Whether the game would read an object's components differently if its node were turned."""
    owners = (obj, obj.data)
    values = [value for owner in owners for value in custom(owner).values()]
    if any(isinstance(value, list) and len(value) in (3, 4) for value in values):
        return True
    used = (each for owner in owners for each in _used_by(owner))
    return any(each.name == prefabs.KEY or _has_direction(each.type) for each in used)


def _has_direction(type_: Type) -> bool:
    if type_.kind == "quaternion" or (type_.kind == "vector" and type_.size == 3):
        return True
    parts = [*type_.items, *(member.type for member in type_.members.values())]
    return type_.kind != "overrides" and any(map(_has_direction, parts))


def _used_by(owner: Any) -> Iterator[Member]:
    """The manifest's components that an owner has, in its panel or as custom properties."""
    root = _components(owner)
    keys = [*(root.value if root else ()), *custom(owner)]
    return filter(None, map(project.manifest.table.member, keys))


def _components(owner: Any) -> Place | None:
    # `Tables.of` reports components that cannot be read.
    with contextlib.suppress(storage.StorageError):
        if storage.has_components(owner):
            return project.components(owner)
    return None
