"""Extras as components again. What the manifest does not claim becomes custom properties."""

import contextlib
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import bpy

from .. import project, storage
from ..export.looks.devices import LIGHT_KEY
from ..export.looks.world import WORLD_KEY
from ..model import gltf, splines, units, values
from ..model.place import Place
from ..model.references import Scope
from ..model.schema import MISSING, UNKNOWN, Member
from ..model.table import gather
from . import looks
from .objects import Node
from .stock import Made

_NO_PROPERTIES = (gltf.META, *gltf.EXPORTERS_EXTRAS, LIGHT_KEY, WORLD_KEY)


class Properties:
    def __init__(self, level: gltf.File, nodes: list[Node], warnings: list[str]) -> None:
        self._level, self._nodes, self._warnings = level, nodes, warnings
        self._copies = Counter(node.owner for node in nodes)
        self._scope = Scope(nodes, lambda _node: None)
        # By their names in the file.
        self._materials: dict[str, Any] = {}

    def fill_all(self, made: Made) -> None:
        document = self._level.json
        lists = {**document, "lights": gltf.lights(document.get("extensions", {}))}
        for index, name in enumerate(self._level.material_names):
            self._materials.setdefault(name, next(iter(made.get(("materials", index), ())), None))
        # The materials come last, since a mesh or an override may be their only user.
        for (kind, index), blocks in made.items():
            if kind != "materials":
                self._fill_used(blocks, gltf.extras(lists[kind][index]))
        for node in self._nodes:
            if node.owner is not None and not node.is_copy:
                self._fill_node(node)
        for (kind, index), blocks in made.items():
            if kind == "materials":
                self._fill_used(blocks, gltf.extras(lists[kind][index]))
        self._restore_lights()

    def fill_scene(self, scene: Any) -> None:
        self._fill(scene, extras := gltf.extras(self._level.scene))
        if fields := extras.get(WORLD_KEY):
            with self._restoring_look(scene):
                camera = fields.get("camera") and self._reference(fields["camera"], None)
                if isinstance(camera, values.Link):
                    scene.camera = camera.target
                looks.restore_world(scene, fields, self._level.path.parent)

    def _fill_used(self, blocks: list[Any], extras: dict[str, Any]) -> None:
        for block in blocks:
            if block.users:
                self._fill(block, extras)
            else:
                bpy.data.batch_remove([block])

    def _fill_node(self, node: Node) -> None:
        extras = gltf.extras(node.json)
        if node.is_object and node.owner.type == "CURVE":
            extras = {key: value for key, value in extras.items() if splines.PREFIX not in key}
        below = gltf.extras(next(self._level.data_of((node.data_node or node).json), {}))
        self._fill(node.owner, extras, node, below)
        if isinstance(targets := node.meta.get("targets"), dict):
            node.owner.gltf_components.target_ids = json.dumps(targets)

    def _fill(
        self, owner: Any, extras: dict[str, Any], node: Node | None = None, below: Any = None
    ) -> None:
        """`below` has the extras of an object's data, from which it takes fields that it lacks."""
        rest = {k: v for k, v in extras.items() if k not in _NO_PROPERTIES}
        if not rest:
            return
        root = project.components(owner)
        rest, below = (units.from_metres(root.type, each or {}) for each in (rest, below))
        table = {**below, **rest}
        for key, component in root.type.members.items():
            try:
                value, used = gather(component, table, partial=False)
            except ValueError as error:
                self._warn(owner, f"{error}, so it stays a custom property")
                continue
            is_off = value is False and component.type.kind in values.RECORDS
            is_off |= value is None and not component.type.optional
            is_own = any(component is root.type.member(name) for name in used if name in rest)
            if value is not MISSING and is_own and not is_off and key != splines.KEY:
                root = root.replaced({**root.value, key: self._restored(component, value, node)})
                rest = {name: item for name, item in rest.items() if name not in used}
        for place in root.walk():
            if place.is_set and place.fault:
                advice = project.advice() if place.type is UNKNOWN else ""
                self._warn(owner, f"{place}: {place.fault}{advice}")
        if root.value:
            storage.write(owner, root)
        for key, value in rest.items():
            try:
                owner[key] = value
            except (TypeError, ValueError, KeyError, OverflowError):
                if value is not None:
                    self._warn(
                        owner, f"Blender cannot hold '{key}', so it is left out{project.advice()}"
                    )

    @contextlib.contextmanager
    def _restoring_look(self, owner: Any) -> Iterator[None]:
        """Another tool may have written anything under the keys of the look."""
        try:
            yield
        except (AttributeError, RuntimeError, TypeError, ValueError) as error:
            self._warn(owner, f"not all of its look could be restored: {error}")

    def _restore_lights(self) -> None:
        lit = (n for n in self._nodes if n.is_object and n.owner and n.owner.type == "LIGHT")
        for light, node in {node.owner.data: node for node in lit}.items():
            if fields := gltf.extras((node.data_node or node).json).get(LIGHT_KEY):
                with self._restoring_look(light):
                    looks.restore_light(light, fields, project.metres(bpy.context.scene))

    def _restored(self, component: Member, value: Any, node: Node | None) -> Any:
        """A component's value with its paths and references as the .blend keeps them."""
        root = Place(component.type, values.conform(component.type, value))
        for place in [place for place in root.walk() if place.is_set]:
            match place.type.kind, place.value:
                case "asset", str(path) if path:
                    file = gltf.located(path, self._level.path.parent)
                    root = root.find(place.path).replaced(project.portable(str(file)))
                case "material", str(name) if material := self._materials.get(name):
                    root = root.find(place.path).replaced(values.Link(material, material.name))
                case "node", str(name) | {"name": str(name)}:
                    root = root.find(place.path).replaced(self._reference(name, node))
        return root.value

    def _reference(self, name: str, source: Node | None) -> values.Link | str:
        """A link if that is sure to mean the same node, or else the name as if it were typed."""
        found: Any = self._scope.resolve(name, (source,) if source else ())
        if len(found) != 1 or not (target := found[0][0]).is_object:
            return name
        is_clear = self._copies[target.owner] == 1 or (
            source and target.instance is source.instance
        )
        return values.Link(target.owner, target.owner.name) if is_clear else name

    def _warn(self, owner: Any, message: str) -> None:
        self._warnings.append(f"{storage.describe(owner)}: {message}")
