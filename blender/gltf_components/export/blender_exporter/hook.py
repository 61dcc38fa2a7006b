"""The user extension that Blender's glTF exporter calls, in every export."""

import traceback
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import bpy

from ... import project, storage
from ..extras.properties import without_private
from ..extras.references import References
from ..extras.tables import Tables, asset_meta, empty_meta
from ..file import record
from ..file.assets import META, Json
from ..looks.lighting import Lighting
from ..report import Problems, Report
from ..scene import ids, splines, wires
from ..scene.contents import is_left_out, members, objects_of, uid
from ..scene.tree import Node, Tree
from . import losses


@dataclass
class Job:
    """A run of the exporter that the add-on has started."""

    # Where its file will be in the end.
    file: Path
    report: Problems
    # Whether only materials are wanted, of the samples in a scene of their own.
    is_for_samples: bool = False
    # For Export Level, what the exporter lacks or misreads of the lights and the world.
    lighting: Lighting | None = None
    # The exporter swallows a hook's exceptions, so only this shows that the hook did all its work.
    finished: bool = False
    # The results. For each node by its index, its object, and its bone's name if it is a bone.
    sources: dict[int, tuple[Any, str]] = field(default_factory=dict)
    gltf: Any = None


class ExportedNode(Node):
    """A node that the exporter has made."""

    def __init__(self, gltf: Any, source: tuple[Any, str], parent: Node | None) -> None:
        obj, bone = source
        super().__init__(str(gltf.name or ""), None if bone else obj, parent)
        self.gltf = gltf
        self.bone_of = obj if bone else None


class Hook:
    """Notes where each part of the glTF comes from, and writes all extras once the whole exists."""

    # Set while the add-on runs the exporter.
    job: ClassVar[Job | None] = None

    def __init__(self) -> None:
        # Each of the exporter's nodes by its `id`, which holding the node keeps from being reused.
        self._nodes: dict[int, tuple[Any, Any, str]] = {}
        self._scenes: dict[int, Any] = {}
        self._materials: list[Any] = []

    def gather_tree_filter_tag_hook(self, tree: Any, settings: dict[str, Any]) -> None:
        if Hook.job and Hook.job.is_for_samples:
            return
        kept: dict[Any, Container[Any]] = {None: objects_of(bpy.context.scene)}
        # A kit that is left out of the level can still be exported by itself.
        is_part = settings.get("gltf_collection") or settings.get("gltf_active_collection")
        in_scene = set() if is_part else set(bpy.context.scene.objects)
        for node in tree.nodes.values():
            obj = node.blender_object
            if isinstance(obj, bpy.types.Collection) and is_left_out(obj):
                node.keep_tag = False
            elif isinstance(obj, bpy.types.Object):
                collection = _collection_around(tree, node)
                if collection not in kept:
                    kept[collection] = members(collection)
                is_member = collection is not None or obj in in_scene
                if is_left_out(obj) or (is_member and obj not in kept[collection]):
                    node.keep_tag = False

    def gather_node_hook(self, node: Any, source: Any, _settings: Any) -> None:
        if isinstance(source, bpy.types.Object):
            self._nodes[id(node)] = node, source.original, ""

    def gather_joint_hook(self, node: Any, bone: Any, _settings: Any) -> None:
        # The exporter can add a joint at a bone's tip, under another name.
        if node.name == bone.name:
            self._nodes[id(node)] = node, bone.id_data.original, bone.name

    def gather_scene_hook(self, scene: Any, source: Any, _settings: Any) -> None:
        self._scenes[id(scene)] = source.original

    def gather_material_hook(self, material: Any, source: Any, _settings: Any) -> None:
        # Blender 5.2.0 hands over its own wrapper, or a copy of the nodes, and not the material.
        source = getattr(source, "material", source)
        if not isinstance(source, bpy.types.Material):
            source = _material_named(material.name)
        if source:
            # The exporter may copy a material after this, so the note has to travel inside it.
            material.extras = {**(material.extras or {}), META: len(self._materials)}
            self._materials.append(source.original)

    def gather_gltf_extensions_hook(self, gltf: Any, settings: dict[str, Any]) -> None:
        file = Path(settings["gltf_filepath"]).absolute()
        job = Hook.job or Job(file, Report.begin(bpy.context.scene))
        try:
            found = (self._nodes.get(id(node)) for node in gltf.nodes)
            job.sources = {index: each[1:] for index, each in enumerate(found) if each}
            job.gltf = gltf
            if not job.is_for_samples:
                self._write(gltf, settings, job)
            job.finished = True
        except Exception as error:
            traceback.print_exc()
            job.report.error(None, f"the add-on failed, and components are missing: {error!r}")
        # Someone who exports a plain model has no use for advice on levels.
        if isinstance(job.report, Report) and Hook.job is None and any(storage.owners()):
            job.report.announce()

    def _write(self, gltf: Any, settings: dict[str, Any], job: Job) -> None:
        project.refresh()
        if project.error:
            job.report.error(None, project.error)
        if not settings["gltf_yup"]:
            job.report.error(None, "+Y Up is off, so the level would lie on its side in the game")
        main = self._scenes[id(gltf.scenes[gltf.scene or 0])]
        stored = ids.assign()
        trees = [Tree(_nodes_of(gltf, scene, job), stored) for scene in gltf.scenes]
        references = [References(tree) for tree in trees]
        tables = [Tables(each, job.file, job.report, in_metres=False) for each in references]
        # The `id` of each mesh, camera and light that has its extras.
        done: set[int] = set()
        for scene, tree, table in zip(gltf.scenes, trees, tables, strict=True):
            source = self._scenes[id(scene)]
            # A collection's own exporter makes a prefab, which is not the level around it.
            name = settings.get("gltf_collection")
            _fill(scene, bpy.data.collections[name] if name else source, [None], table)
            losses.check_scene(source, tree, settings, job.report)
            _fill_nodes(gltf, tree, table, done, job)
        written = {material.name for material in gltf.materials}
        for name, (material, _) in references[gltf.scene or 0].materials.items():
            if name not in written:
                reason = "Blender's exporter writes only the materials of objects"
                job.report.warn(material, f"the overrides that have it will not show it: {reason}")
        if job.lighting:
            scene, folder = gltf.scenes[0], f"{job.file.stem}.files"
            extras = job.lighting.scene_extras(scene.extras or {}, references[0], folder)
            scene.extras = extras or None
        for mesh in gltf.meshes:
            if id(mesh) not in done:
                mesh.extras = without_private(mesh.extras, bpy.data.meshes.get(mesh.name)) or None
        for clip in (each for each in gltf.animations if each.extras):
            clip.extras = without_private(clip.extras, bpy.data.actions.get(clip.name)) or None
        for material in gltf.materials:
            if META in (material.extras or {}):
                source = self._materials[material.extras[META]]
                losses.check_material(material, source, job.report)
                _fill(material, source, [None], tables[gltf.scene or 0])
        for each in references:
            each.check_typed(job.report)
        meta = asset_meta(main, job.file) | references[gltf.scene or 0].moved(main, job.file)
        gltf.asset.extras = {**(gltf.asset.extras or {}), META: meta}
        kept = {id(node.gltf) for tree in trees for node in tree.nodes}
        dropped = (
            obj for key, (_, obj, bone) in self._nodes.items() if key not in kept and not bone
        )
        losses.check_gpu_instances(dropped, job.report)
        gltf.asset.extras[META]["record"] = record.of_stock_export(gltf)


def _collection_around(tree: Any, node: Any) -> Any:
    """The instanced collection that one of the exporter's nodes is a member of, or None."""
    obj = node.blender_object
    while node.parent_uuid is not None:
        node = tree.nodes[node.parent_uuid]
        collection = getattr(node.blender_object, "instance_collection", None)
        if collection and obj in collection.all_objects[:]:
            return collection
    return None


def _material_named(name: str) -> Any:
    found = [material for material in bpy.data.materials if material.name == name]
    return max(found, key=storage.has_components, default=None)


def _nodes_of(gltf: Any, scene: Any, job: Job) -> list[ExportedNode]:
    nodes = []
    pending: list[tuple[int, Node | None]] = [(root, None) for root in reversed(scene.nodes or [])]
    while pending:
        index, parent = pending.pop()
        nodes.append(
            node := ExportedNode(gltf.nodes[index], job.sources.get(index, (None, "")), parent)
        )
        pending += [(child, node) for child in reversed(node.gltf.children or [])]
    return nodes


def _fill_nodes(gltf: Any, tree: Tree, tables: Tables, done: set[int], job: Job) -> None:
    """Give extras to a scene's nodes, and to the meshes, cameras and lights that have none yet."""
    lights = (gltf.extensions or {}).get("KHR_lights_punctual", {}).get("lights", [])
    parts: dict[int, Any] = {}
    users: dict[int, list[Any]] = defaultdict(list)
    for node in tree.nodes:
        node.gltf.extras = _node_extras(node, tables, job.report)
        if node.obj is None:
            continue
        light = (node.gltf.extensions or {}).get("KHR_lights_punctual")
        light = getattr(light, "extension", light)
        for index, among in (
            (node.gltf.mesh, gltf.meshes),
            (node.gltf.camera, gltf.cameras),
            (light and light["light"], lights),
        ):
            if index is not None and id(among[index]) not in done:
                parts[id(among[index])] = among[index]
                users[id(among[index])].append(node)
    # A light whose type has been changed for the exporter is no longer equal to itself.
    ours = {uid(data): data for data in job.lighting.lights} if job.lighting else {}
    for key, part in parts.items():
        _fill(part, data := users[key][0].obj.data, users[key], tables)
        if job.lighting and uid(data) in ours:
            device = job.lighting.devices[ours[uid(data)]]
            part |= device.fields
            for node in users[key]:
                node.gltf.extras |= device.extras
    done.update(parts)


def _node_extras(node: ExportedNode, tables: Tables, report: Problems) -> Json:
    obj, properties = node.obj, without_private(node.gltf.extras, node.obj)
    if node.bone_of:
        bone, posed = node.bone_of.data.bones[node.name], node.bone_of.pose.bones[node.name]
        extras = tables.of(bone, [node], without_private(without_private(properties, posed), bone))
    else:
        extras = tables.of_object(node, properties) if obj else properties
    meta = extras[META] = {"id": node.id, **extras.pop(META, {})}
    if node.is_instance:
        meta["instance"] = True
    if obj and obj.type == "EMPTY":
        meta |= empty_meta(obj)
    if obj and obj.type == "CURVE":
        depsgraph = bpy.context.evaluated_depsgraph_get()
        extras |= splines.properties(obj, depsgraph, wires.read([obj], depsgraph).get(obj), report)
    return extras


def _fill(part: Any, owner: Any, users: list[Any], tables: Tables) -> None:
    """Lay an owner's components over the custom properties that the exporter gave its part."""
    # The exporter has made a dictionary of a light by now.
    fields = part if isinstance(part, dict) else vars(part)
    extras = tables.of(owner, users, without_private(fields.get("extras"), owner))
    extras.pop(META, None)
    fields["extras"] = extras or None
