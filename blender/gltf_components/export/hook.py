"""The user extension that Blender's glTF exporter calls, in every export."""

import traceback
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import bpy

from .. import project, storage
from ..model.schema import fold
from ..model.values import is_finite, short_float
from . import checks, curves, ids
from .extras import Encoder, claimed, is_claimed
from .references import References
from .report import Report
from .tree import Node, Tree

META = "extras_meta"
FORMAT_VERSION = 1
_OWN_PROPERTIES = (storage.PROPERTY, f"{storage.PROPERTY}_level")


@dataclass
class Job:
    """An export, and where its file will be in the end."""

    file: Path
    report: Report
    # The exporter swallows a hook's exceptions, so only this shows that the extras are complete.
    finished: bool = False


class Hook:
    """Notes where each part of the glTF comes from, and writes all extras once the whole exists."""

    # Set while Export Level runs the exporter on a temporary file.
    job: ClassVar[Job | None] = None

    def __init__(self) -> None:
        self._nodes: list[tuple[Any, Any]] = []
        self._scenes: dict[int, Any] = {}
        self._materials: list[Any] = []

    def gather_node_hook(self, node: Any, source: Any, _settings: Any) -> None:
        if isinstance(source, bpy.types.Object):
            self._nodes.append((node, source.original))

    def gather_scene_hook(self, scene: Any, source: Any, _settings: Any) -> None:
        self._scenes[id(scene)] = source.original

    def gather_material_hook(self, material: Any, source: Any, _settings: Any) -> None:
        # The exporter may copy a material after this, so the note has to travel inside it.
        material.extras = {**(material.extras or {}), META: len(self._materials)}
        self._materials.append(source.original)

    def gather_gltf_extensions_hook(self, gltf: Any, settings: dict[str, Any]) -> None:
        job = Hook.job or Job(Path(settings["gltf_filepath"]).absolute(), Report())
        try:
            self._write(gltf, settings, job)
            job.finished = True
        except Exception as error:
            traceback.print_exc()
            job.report.error(None, f"the add-on failed, and components are missing: {error!r}")
        # Someone who exports a plain model has no use for advice on levels.
        if Hook.job is None and any(storage.owners()):
            job.report.announce()

    def _write(self, gltf: Any, settings: dict[str, Any], job: Job) -> None:
        project.refresh()
        if project.error:
            job.report.error(None, project.error)
        if not settings["gltf_yup"]:
            job.report.error(None, "+Y Up is off, so the level would lie on its side in the game")
        gltf.asset.extras = {**(gltf.asset.extras or {}), META: {"version": FORMAT_VERSION}}

        objects = {id(node): obj for node, obj in self._nodes}
        stored = ids.assign()
        trees = [Tree(gltf, scene, objects, stored) for scene in gltf.scenes]
        references = [References(tree) for tree in trees]
        meshes_done: set[int] = set()
        for scene, tree, names in zip(gltf.scenes, trees, references, strict=True):
            source = self._scenes[id(scene)]
            if settings.get("gltf_collection"):
                # A collection's own exporter makes a prefab, which is not the level around it.
                scene.extras = _custom(scene.extras) or None
            else:
                _fill(scene, source, [None], names, job)
            checks.check_scene(source, tree, settings, job.report)
            mesh_users: dict[int, list[Node]] = defaultdict(list)
            for node in tree.nodes:
                _fill_node(node, names, job)
                if node.obj is None:
                    continue
                checks.check_object(node.obj, settings, job.report)
                if node.gltf.mesh is not None and node.gltf.mesh not in meshes_done:
                    mesh_users[node.gltf.mesh].append(node)
            for index, users in mesh_users.items():
                _fill(gltf.meshes[index], users[0].obj.data, users, names, job)
            meshes_done.update(mesh_users)
        for index in set(range(len(gltf.meshes))) - meshes_done:
            gltf.meshes[index].extras = _custom(gltf.meshes[index].extras) or None
        for material in gltf.materials:
            if META in (material.extras or {}):
                source = self._materials[material.extras[META]]
                _fill(material, source, [None], references[gltf.scene or 0], job)
        for names in references:
            names.check_typed(job.report)
        _check_cameras_and_lights(gltf, job.report)

        kept = {id(node.gltf) for tree in trees for node in tree.nodes}
        for node, obj in self._nodes:
            if id(node) not in kept and checks.has_components(obj):
                job.report.error(obj, "GPU Instances drops its components; turn that option off")


def _fill_node(node: Node, names: References, job: Job) -> None:
    obj = node.obj
    _fill(node.gltf, obj, [node], names, job)
    extras = node.gltf.extras = node.gltf.extras or {}
    extras[META] = {"id": node.id}
    if node.is_instance:
        extras[META]["instance"] = True
    if obj and obj.type == "EMPTY":
        extras[META]["size"] = short_float(obj.empty_display_size)
    if obj and obj.type == "CURVE":
        for key in [key for key in extras if fold(key).startswith(fold(curves.PREFIX))]:
            del extras[key]
        arrays = curves.properties(obj.data)
        if is_finite(arrays):
            extras.update(arrays)
        else:
            job.report.error(obj, "a point of its curve is not finite")
        if min(arrays.get(f"{curves.PREFIX}radius", [0])) < 0:
            job.report.error(obj, "a point of its curve has a negative radius")


def _fill(part: Any, owner: Any, users: Sequence[Node | None], names: References, job: Job) -> None:
    """Lay an owner's components over the custom properties that the exporter gave its part."""
    extras = _custom(part.extras)
    for key in _defuse(extras):
        job.report.error(owner, f"the custom property '{key}' is not finite")
    if storage.has_components(owner):
        try:
            root = project.components(owner)
        except storage.StorageError as error:
            job.report.error(owner, str(error))
        else:
            keys = claimed(root)
            for key in [key for key in extras if is_claimed(key, keys)]:
                job.report.warn(owner, f"the custom property '{key}' gives way to the component")
                del extras[key]
            extras.update(Encoder(owner, users, names, job.file, job.report).table(root))
    part.extras = extras or None


def _check_cameras_and_lights(gltf: Any, report: Report) -> None:
    lights = (gltf.extensions or {}).get("KHR_lights_punctual", {}).get("lights", [])
    parts = [(f"Camera '{camera.name}'", camera.extras) for camera in gltf.cameras]
    parts += [(f"Light '{light['name']}'", light.get("extras")) for light in lights]
    for name, extras in parts:
        for key in _defuse(extras or {}):
            report.error(None, f"{name}: the custom property '{key}' is not finite")


def _defuse(extras: dict[str, Any]) -> list[str]:
    """Turn what is not finite into text, on which the exporter does not fail. Returns its keys."""
    keys = [key for key, value in extras.items() if not is_finite(value)]
    extras.update({key: str(extras[key]) for key in keys})
    return keys


def _custom(extras: dict[str, Any] | None) -> dict[str, Any]:
    """Extras without the add-on's own storage, which some versions of Blender export."""
    return {
        key: value
        for key, value in (extras or {}).items()
        if key != META and key.removesuffix(".001") not in _OWN_PROPERTIES
    }
