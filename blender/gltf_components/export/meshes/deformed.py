"""Meshes that the game deforms, by a skin or by morph targets.

A copy of the object is evaluated without its armature and with every shape key at 0. A morph
target is what one key at 1 adds to that. So vertex groups, relative keys and modifiers all count.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from ..file.assets import Array
from ..looks.baking.surface import Surface
from ..motion.sandbox import Sandbox
from ..report import Problems
from ..scene.fingerprint import fingerprint
from ..scene.stage import Stage
from . import skins
from .geometry import MeshArrays, Morph, numbers
from .skins import Binding, Influences, Skin

# After an Armature modifier, these give nearly what they would give before it.
_FOLLOWING = {
    *("SUBSURF", "MULTIRES", "BEVEL", "SOLIDIFY", "WIREFRAME", "TRIANGULATE", "EDGE_SPLIT", "MASK"),
    *("WEIGHTED_NORMAL", "NORMAL_EDIT", "DATA_TRANSFER", "UV_PROJECT", "COLLISION", "NODES"),
    "PARTICLE_SYSTEM",
}
# The share of a mesh's size by which a vertex may be off, for rounding.
_TOLERANCE = 1e-4
# The share of a vertex's weight that can go unseen.
_SMALL_WEIGHT = 0.2
# A joint that is bent double flattens its vertices. They are not corrected along that direction.
_FLAT = 0.05

# Takes from a mesh what its materials need.
Read = Callable[[Any], tuple[MeshArrays, Surface | None]]


@dataclass(eq=False)
class Rest:
    """A mesh at rest, with its morph targets and its weights."""

    arrays: MeshArrays
    influences: Influences | None
    # False if a modifier gives other vertices for some shape key.
    has_morphs: bool


class Deformed(NamedTuple):
    arrays: MeshArrays
    surface: Surface | None
    # The value of each shape key that is a morph target, by name.
    weights: tuple[tuple[str, float], ...]
    skin: Skin | None
    # Holding it keeps it in the cache.
    rest: Rest


def morph_keys(obj: Any) -> list[Any]:
    """The shape keys of a mesh object that morph targets can stand for."""
    keys = obj.data.shape_keys
    return (
        [key for key in keys.key_blocks[1:] if not key.mute] if keys and keys.use_relative else []
    )


class DeformedMeshes:
    """Evaluates the shape keys and the weights of only those meshes that it has not seen."""

    def __init__(self) -> None:
        self._known: WeakValueDictionary[str, Rest] = WeakValueDictionary()

    def read(
        self, obj: Any, binding: Binding | None, read: Read, stage: Stage, problems: Problems
    ) -> Deformed | None:
        """None if the game cannot deform it into what it is at the first frame."""
        depsgraph = stage.view_layer.depsgraph
        offset = binding and binding.offset(obj, depsgraph)
        rest, surface = self._rest(obj, binding, offset, read, stage)
        shown = numbers(obj.evaluated_get(depsgraph).data.vertices, "co", 3)
        has_same_vertices = rest.arrays.positions.shape == shown.shape
        # Edge Split gives other vertices in each pose, and still they lie where a skin puts them.
        is_skin = binding and rest.influences and not _hindrances(obj, binding)
        if not has_same_vertices and not (is_skin and rest.has_morphs):
            message = "its modifiers give it other vertices as it deforms, which glTF cannot hold"
            problems.warn(obj, f"{message}; the game has it as it is at the first frame")
            return None
        if not rest.has_morphs:
            message = "its modifiers give it other vertices for a shape key, which glTF cannot hold"
            problems.warn(obj, f"{message}; the game has its keys as they are at the first frame")
        weights: tuple[tuple[str, float], ...] = ()
        if rest.has_morphs and (keys := morph_keys(obj)):
            values = obj.data.shape_keys.evaluated_get(depsgraph).key_blocks
            weights = tuple((key.name, values[key.name].value) for key in keys)
        skin = None
        if binding and rest.influences:
            skin = Skin.of(binding.armature, rest.influences.names, offset)
        # Whatever a skin cannot do, the first frame is as Blender shows it.
        posed = skin and (skin.matrices(depsgraph), offset)
        errors = _errors(rest, weights, posed, shown) if has_same_vertices else np.zeros(0)
        distance = obj.evaluated_get(depsgraph).matrix_world.inverted_safe().translation.length
        size = np.abs(shown).max(initial=0) + distance / 50
        is_off = bool(np.abs(errors).max(initial=0) > _TOLERANCE * size)
        if binding and (lost := list(_beyond_a_skin(obj, binding, rest, is_off))):
            message = f"a skin cannot hold {' or '.join(lost)}"
            problems.warn(obj, f"{message}, so it is exact only at the first frame")
        arrays = rest.arrays.moved(errors) if is_off else rest.arrays
        return Deformed(arrays, surface, weights, skin, rest)

    def _rest(
        self, obj: Any, binding: Binding | None, offset: Any, read: Read, stage: Stage
    ) -> tuple[Rest, Surface | None]:
        with Sandbox(stage.scene) as sandbox:
            copy = _at_rest(obj, binding, sandbox)
            depsgraph = sandbox.at(stage.first_frame)
            shown = copy.evaluated_get(depsgraph)
            # Blender 3.4 drops the UV maps and the vertex groups that it does not draw.
            mesh = shown.to_mesh(preserve_all_data_layers=True, depsgraph=depsgraph)
            arrays, surface = read(mesh)
            if rest := self._known.get(key := _key(obj, binding, offset, arrays)):
                return rest, surface
            arrays = arrays.detached()
            groups = shown.vertex_groups.keys()
            found = binding and skins.influences(mesh, groups, binding, offset)
            shown.to_mesh_clear()
            morphs = list(_morphs(copy, arrays, sandbox, stage.first_frame))
        has_morphs = len(morphs) == len(morph_keys(obj))
        skin = (found.joints, found.weights) if found else ()
        arrays = arrays.deformed(morphs if has_morphs else (), skin)
        rest = self._known[key] = Rest(arrays, found, has_morphs)
        return rest, surface


def _at_rest(obj: Any, binding: Binding | None, sandbox: Sandbox) -> Any:
    copy = sandbox.add_copy(obj)
    if binding:
        for modifier in filter(binding.stands_for, copy.modifiers):
            sandbox.set(modifier, "show_viewport", False)
        if copy.parent == binding.armature and copy.parent_type == "ARMATURE":
            sandbox.set(copy, "parent_type", "OBJECT")
    for key in morph_keys(copy):
        for name, value in (("slider_min", -1), ("slider_max", 1), ("value", 0)):
            sandbox.set(key, name, value)
    return copy


def _key(obj: Any, binding: Binding | None, offset: Any, arrays: MeshArrays) -> str:
    """Of all that a `Rest` is made from. A new pose or slider value leaves it as it is."""
    keys = obj.data.shape_keys.key_blocks if obj.data.shape_keys else ()
    inputs = [arrays.hash, obj.modifiers, [key.name for key in morph_keys(obj)]]
    inputs += [
        (k.name, k.vertex_group, k.relative_key.name, numbers(k.data, "co", 3)) for k in keys
    ]
    if obj.vertex_groups:
        inputs += [obj.vertex_groups.keys(), skins.group_weights(obj.data)]
    if binding:
        bones = binding.armature.data.bones
        has_envelopes = binding.uses_envelopes or any(bone.use_envelope_multiply for bone in bones)
        inputs += [binding[1:], [bone.name for bone in bones if bone.use_deform]]
        inputs += [offset, bones] if has_envelopes else []
    return fingerprint(*inputs, without=binding and binding.armature).hash


def _morphs(copy: Any, rest: MeshArrays, sandbox: Sandbox, frame: int) -> Iterator[Morph]:
    """Stops at a key with which the mesh has other vertices."""
    for key in morph_keys(copy):
        sandbox.set(key, "value", 1)
        morph = rest.morph_to(copy.evaluated_get(sandbox.at(frame)).data)
        sandbox.set(key, "value", 0)
        if morph is None:
            return
        yield morph


def _errors(rest: Rest, weights: tuple[tuple[str, float], ...], posed: Any, shown: Array) -> Array:
    """How far each vertex at rest has to move, for the game to put it where Blender does."""
    points = rest.arrays.positions.astype(float)
    for (_, weight), morph in zip(weights, rest.arrays.morphs, strict=True):
        points += weight * morph.positions
    if not posed or rest.influences is None:
        return shown - points
    joints, offset = posed
    if not offset.determinant():
        return np.zeros_like(points)
    joints = (np.array(offset.inverted()) @ joints)[:, :3].astype("f4")
    blended = np.einsum("vj,vjab->vab", rest.influences.weights, joints[rest.influences.joints])
    errors = shown - np.einsum("vab,vb->va", blended[..., :3], points) - blended[..., 3]
    # Inverting a matrix is slow, and most vertices need none.
    off = np.abs(errors).max(axis=1) > _TOLERANCE * np.abs(points).max() / 10
    errors[off] = np.einsum("vab,vb->va", np.linalg.pinv(blended[off, :, :3], _FLAT), errors[off])
    return errors


def _beyond_a_skin(obj: Any, binding: Binding, rest: Rest, is_off: bool) -> Iterator[str]:
    if rest.influences is None:
        return
    bones = binding.armature.data.bones
    if bendy := [name for name in rest.influences.names if name and bones[name].bbone_segments > 1]:
        yield f"the Bendy Bone '{bendy[0]}'"
    if rest.influences.lost > _SMALL_WEIGHT:
        yield f"more than {skins.JOINTS} bones on a vertex"
    own = (each for each in obj.modifiers if each.show_viewport and binding.stands_for(each))
    if any(each.use_deform_preserve_volume for each in own):
        yield "Preserve Volume"
    later = _after_armature(obj, binding)
    # Geometry nodes may only set the shading, as Shade Auto Smooth does.
    is_by_nodes = is_off and all(each.type == "NODES" for each in later)
    if suspects := later if is_by_nodes else _hindrances(obj, binding):
        yield f"the modifier '{suspects[0].name}' after the armature"


def _after_armature(obj: Any, binding: Binding) -> list[Any]:
    modifiers = [each for each in obj.modifiers if each.show_viewport]
    start = next((n for n, each in enumerate(modifiers) if binding.stands_for(each)), 0)
    return [each for each in modifiers[start:] if not binding.stands_for(each)]


def _hindrances(obj: Any, binding: Binding) -> list[Any]:
    return [each for each in _after_armature(obj, binding) if each.type not in _FOLLOWING]
