"""Skins, morph targets and animations, which Blender's exporter makes from the real objects."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Matrix, Quaternion

from ..blender_exporter import runner
from ..file.assets import Accessor, Json, Material, Primitive
from ..meshes.shapes import Shape
from ..scene import transforms
from ..scene.contents import uid
from ..scene.fingerprint import Fingerprint, fingerprint
from ..scene.stage import Stage


class Skin(NamedTuple):
    name: str
    # The bones' names. "" is the armature itself, which holds the vertices that no bone does.
    joints: tuple[str, ...]
    inverse_binds: Accessor


class DeformedMesh(NamedTuple):
    primitives: list[Primitive]
    # For each primitive, its material in Blender by name and library, and as exported.
    materials: list[tuple[Any, Material | None]]
    target_names: list[str]
    skin: Skin | None


class Channel(NamedTuple):
    # The object's `uid`, and the name of its bone if a bone is animated.
    target: tuple[int, str]
    path: str
    times: Accessor
    values: Accessor
    interpolation: str


class Animation(NamedTuple):
    # Its name and extras.
    json: Json
    channels: list[Channel]


class Rigs:
    def __init__(self) -> None:
        self._meshes: dict[Any, DeformedMesh] = {}
        self.animations: list[Animation] = []
        # What the animations were made from, and whether any of that may have changed since.
        self._played: Fingerprint | None = None
        self._played_by: list[int] = []
        self._is_stale = True

    def forget(self, changed: set[int] | None = None) -> bool:
        """Check the animations again if these data-blocks go into them, and return whether so."""
        is_hit = changed is None or bool(self._played and self._played.sources & changed)
        self._is_stale |= is_hit
        return is_hit

    def meshes(self, stage: Stage, shapes: Iterable[Shape]) -> dict[Shape, DeformedMesh]:
        keys = {shape: shape.deformed.hash for shape in shapes if shape.deformed}
        if new := {key: shape.deformed for shape, key in keys.items() if key not in self._meshes}:
            objects = [obj for each in new.values() if each for obj in (each.obj, each.armature)]
            output = _export(stage, filter(None, objects), export_extras=False)
            self._meshes |= {key: _mesh(output, each.obj) for key, each in new.items() if each}
        self._meshes = {key: self._meshes[key] for key in keys.values()}
        return {shape: self._meshes[key] for shape, key in keys.items()}

    def animate(self, stage: Stage, candidates: Collection[Any]) -> None:
        """Bring `animations` up to date for these objects."""
        objects = [obj for obj in candidates if _has_actions(obj)]
        if objects:
            # What the exporter does with an action depends on how many armatures there are, and a
            # bone can drive a shape key.
            objects = [o for o in candidates if _has_actions(o) or o.pose or _key_animation(o)]
        played_by = list(map(uid, objects))
        if not self._is_stale and played_by == self._played_by:
            return
        if objects:
            stage.rewind()
        has_armature = any(obj.pose for obj in objects)
        actions = list(bpy.data.actions) if has_armature else []
        played = fingerprint(played_by, objects, actions, runner.scene_settings(stage.scene))
        if played != self._played:
            self.animations = _animations(stage, objects) if objects else []
        self._played, self._played_by, self._is_stale = played, played_by, False


def _key_animation(obj: Any) -> Any:
    keys = obj.data.shape_keys if obj.type == "MESH" else None
    return keys and keys.animation_data


def _has_actions(obj: Any) -> bool:
    # An armature can play every action in the file.
    if obj.pose and obj.animation_data and bpy.data.actions:
        return True
    both = (obj.animation_data, _key_animation(obj))
    return any(each and (each.action or each.nla_tracks) for each in both)


def _export(stage: Stage, objects: Iterable[Any], **options: Any) -> runner.Output:
    """The exporter gets the objects with their ancestors, and with nothing that they instance."""
    family: dict[Any, None] = {}
    for obj in objects:
        while obj and obj not in family:
            family[obj], obj = None, obj.parent
    stage.rewind()
    stage.keep_poses(family)
    for obj in family:
        for name, value in (("instance_collection", None), ("instance_type", "NONE")):
            if getattr(obj, name) != value:
                stage.set(obj, name, value)
        if obj.hide_viewport:
            stage.set(obj, "hide_viewport", False)
    # Without these two options the exporter turns no node, so its transforms are the objects' own.
    return runner.export_alone(stage, family, export_cameras=False, export_lights=False, **options)


def _mesh(output: runner.Output, obj: Any) -> DeformedMesh:
    mesh, node = output.mesh(obj), output.node(obj)
    primitives = list(map(output.primitive, mesh["primitives"]))
    materials = []
    for primitive in mesh["primitives"]:
        source = output.blender_material(primitive)
        materials.append((source and source.name_full, output.material(primitive)))
    skin = _skin(output, output.json["skins"][node["skin"]], primitives) if "skin" in node else None
    return DeformedMesh(primitives, materials, mesh.get("extras", {}).get("targetNames", []), skin)


def _skin(output: runner.Output, skin: Json, primitives: list[Primitive]) -> Skin:
    joints = [output.sources.get(index, (None, ""))[1] for index in skin["joints"]]
    binds = output.accessor(skin["inverseBindMatrices"]).values().copy()
    if not joints[-1]:
        # The exporter adds a joint for vertices without weights, also to meshes that have none.
        used = max(int(each.attributes["JOINTS_0"].values().max()) for each in primitives)
        if used < len(joints) - 1:
            joints, binds = joints[:-1], binds[:-1]
        else:
            x, y, z, w = output.json["nodes"][skin["joints"][-1]].get("rotation", (0, 0, 0, 1))
            turn = np.array(Quaternion((w, x, y, z)).to_matrix().to_4x4())
            binds[-1] = (turn @ binds[-1].reshape(4, 4).T).T.ravel()
    return Skin(skin.get("name", ""), tuple(joints), Accessor.of(binds))


def _animations(stage: Stage, objects: list[Any]) -> list[Animation]:
    output = _export(stage, objects, export_animations=True, export_materials="NONE")
    animations = []
    for animation in output.json.get("animations", ()):
        channels = []
        for channel in animation["channels"]:
            sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
            obj, bone = output.sources[target["node"]]
            times, values = output.accessor(sampler["input"]), output.accessor(sampler["output"])
            interpolation = sampler.get("interpolation", "LINEAR")
            channels.append(Channel((uid(obj), bone), target["path"], times, values, interpolation))
        labels = {key: animation[key] for key in ("name", "extras") if key in animation}
        animations.append(Animation(labels, channels))
    return animations


def moved(channel: Channel, before: Any, is_turned: bool) -> Channel:
    """The channel of a node whose transform is `before`, the object's own, and perhaps a turn."""
    if channel.path == "weights" or (before is None and not is_turned):
        return channel
    upright = transforms.UPRIGHT
    matrix = upright @ (before or Matrix()) @ upright.transposed()
    _, rotation, scale = transforms.decompose(matrix)
    values = channel.values.values().astype(float)
    if channel.path == "translation":
        values = values @ np.array(matrix.to_3x3()).T
        # A spline's tangents stand before and after each value, and are not moved.
        rows = slice(1, None, 3) if channel.interpolation == "CUBICSPLINE" else slice(None)
        values[rows] += np.array(matrix.translation)
    elif channel.path == "scale":
        # That is exact if `before` scales evenly. Otherwise the result has shear in Blender.
        values = (values[:, [0, 2, 1]] if is_turned else values) * np.array(scale)
    else:
        turn = upright.to_quaternion() if is_turned else Quaternion()
        turned = [rotation @ Quaternion((w, x, y, z)) @ turn for x, y, z, w in values]
        values = np.array(turned)[:, [1, 2, 3, 0]]
    return channel._replace(values=Accessor.of(values.astype(np.float32)))
