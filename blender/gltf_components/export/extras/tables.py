"""The extras of a node, or of any other part of the file: custom properties, then components."""

import contextlib
from collections.abc import Hashable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ... import holders, members, project, storage
from ...model import prefabs, splines, units
from ...model.gltf import GltfError
from ...model.place import Place
from ...model.prefabs import Parts
from ...model.schema import fold
from ...model.values import is_finite, short_float
from ..file.assets import META, Json
from ..file.source import source
from ..report import Problems
from ..scene import ids
from ..scene.contents import instanced
from ..scene.tree import Node
from .components import Encoder, claimed, is_claimed, read_prefab
from .overrides import check_overrides, follow_renames
from .properties import custom, stamp, suspects
from .references import References
from .used import readable_components

FORMAT_VERSION = 1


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
        found = self._overridden(owner, root := project.components(owner))
        root, targets = follow_renames(owner, root, found) if found else (root, {})
        if parts := found.get(prefabs.IN_COLLECTION):
            check_overrides(owner, root.find(prefabs.IN_COLLECTION), parts, problems)
            self.dependent += 1
        elif prefabs.COLLECTION in root.value and storage.kind(owner) == "Object":
            reason = "it instances no collection, so these overrides have no effect"
            problems.warn(owner, f"{prefabs.COLLECTION}: {reason}")
        keys = claimed(root) if extras else set()
        for key in [key for key in extras if is_claimed(key, keys)]:
            problems.warn(owner, f"the custom property '{key}' gives way to the component")
            del extras[key]
        encoder = Encoder(owner, users, self._references, self._file, problems)
        extras.update(encoder.table(root))
        if targets:
            extras[META] = {"targets": targets}
        self.dependent += not encoder.is_self_contained

    def _overridden(self, owner: Any, root: Place) -> dict[tuple[str, ...], Parts]:
        """The parts that each of an owner's tables of overrides is for, by that table's path."""
        found: dict[tuple[str, ...], Parts | None] = {}
        match root.value.get(prefabs.KEY):
            case {prefabs.OVERRIDES: dict(overrides)} if overrides:
                # The encoder reports a prefab that cannot be read.
                with contextlib.suppress(GltfError, KeyError):
                    component = root.find((prefabs.KEY,))
                    found[prefabs.IN_PREFAB] = read_prefab(component, owner, self._file)
        is_known = prefabs.COLLECTION in root.type.members
        if is_known and isinstance(root.value.get(prefabs.COLLECTION), dict):
            found[prefabs.IN_COLLECTION] = self._collections.parts_of(owner)
        return {path: parts for path, parts in found.items() if parts}

    @cached_property
    def _collections(self) -> members.Collections:
        return members.Collections(ids.assign())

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
        own = set(map(fold, extras)) | (
            claimed(root) if (root := readable_components(obj)) else set()
        )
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
