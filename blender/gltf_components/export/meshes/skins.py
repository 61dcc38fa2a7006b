"""Which bones move each vertex of a mesh, and how much, by the rules of the Armature modifier."""

from typing import Any, NamedTuple

import numpy as np
from mathutils import Matrix

from ..file.assets import Array
from ..scene import transforms
from .geometry import numbers

# What Bevy, and most other engines, give a vertex.
JOINTS = 4
# Blender leaves a vertex alone if its weights add up to no more than this.
_WEIGHTLESS = 1e-4


class Binding(NamedTuple):
    """How an armature deforms a mesh object."""

    armature: Any
    uses_groups: bool = True
    uses_envelopes: bool = True
    # The vertex group that limits it, if any.
    mask: str = ""
    is_mask_inverted: bool = False

    @staticmethod
    def of(obj: Any) -> "Binding | None":
        if obj.type != "MESH":
            return None
        bound = [m for m in obj.modifiers if m.type == "ARMATURE" and m.show_viewport and m.object]
        if bound:
            last = next((m for m in reversed(bound) if not m.use_multi_modifier), bound[0])
            uses = last.use_vertex_groups, last.use_bone_envelopes
            return Binding(last.object, *uses, last.vertex_group, last.invert_vertex_group)
        is_bound = obj.parent and obj.parent.pose and obj.parent_type == "ARMATURE"
        return Binding(obj.parent) if is_bound else None

    def stands_for(self, modifier: Any) -> bool:
        return bool(modifier.type == "ARMATURE" and modifier.object == self.armature)

    def offset(self, obj: Any, depsgraph: Any) -> Any:
        """From a mesh's space to the armature's. That of a child is exact wherever both stand."""
        shown = obj.evaluated_get(depsgraph)
        if obj.parent == self.armature and transforms.follows_parent_alone(obj):
            return transforms.entered_transform(shown)
        rig = self.armature.evaluated_get(depsgraph)
        return rig.matrix_world.inverted_safe() @ shown.matrix_world


class Influences(NamedTuple):
    # The bones' names. "" is the armature itself, which holds what no bone does.
    names: tuple[str, ...]
    # A row for each vertex, of places in `names` and of weights that add up to 1.
    joints: Array
    weights: Array
    # The largest share of one vertex's weight that did not fit in its row.
    lost: float


class Skin(NamedTuple):
    armature: Any
    names: tuple[str, ...]
    # For each joint, the matrix from the mesh's space to the joint's, in Blender's axes.
    binds: tuple[transforms.Rows, ...]

    @staticmethod
    def of(armature: Any, names: tuple[str, ...], offset: Any) -> "Skin":
        bones = armature.data.bones
        binds = (
            (bones[name].matrix_local @ transforms.UPRIGHT).inverted() @ offset if name else offset
            for name in names
        )
        return Skin(armature, names, tuple(map(transforms.rows, binds)))

    def matrices(self, depsgraph: Any) -> Array:
        """For each joint as it is posed, the matrix from the mesh's space to the armature's."""
        bones = self.armature.evaluated_get(depsgraph).pose.bones
        posed = [
            bones[name].matrix @ transforms.UPRIGHT if name else Matrix() for name in self.names
        ]
        return np.array(posed) @ np.array(self.binds)

    def inverse_binds(self) -> Array:
        """As a file has them: with Y up, and column by column."""
        matrices = transforms.UPRIGHT_ARRAY @ np.array(self.binds) @ transforms.UPRIGHT_ARRAY.T
        matrices[:, 3] = 0, 0, 0, 1
        return matrices.transpose(0, 2, 1).reshape(-1, 16).astype("f4") + 0


def group_weights(mesh: Any) -> Array:
    """A row with a vertex, a group and a weight for each member of each vertex group."""
    rows = [(v.index, g.group, g.weight) for v in mesh.vertices for g in v.groups]
    return np.array(rows, float).reshape(-1, 3)


def influences(mesh: Any, groups: list[str], binding: Binding, offset: Any) -> Influences | None:
    """`groups` has the names of the mesh's vertex groups. None if no bone moves any vertex."""
    count, members = len(mesh.vertices), group_weights(mesh)
    bones = [bone for bone in binding.armature.data.bones if bone.use_deform]
    vertices, joints, weights = _by_bone(mesh, members, groups, bones, binding, offset)
    totals = np.bincount(vertices, weights, count)
    shares = (totals > _WEIGHTLESS).astype(float)
    if binding.mask in groups:
        inside = members[members[:, 1] == groups.index(binding.mask)]
        mask = np.bincount(inside[:, 0].astype(int), inside[:, 2], count)
        shares *= 1 - mask if binding.is_mask_inverted else mask
    weights = weights * (shares / np.maximum(totals, _WEIGHTLESS))[vertices]
    if not weights.any():
        return None
    return _strongest(
        np.concatenate([vertices, np.arange(count)]),
        np.concatenate([joints, np.full(count, len(bones))]),
        np.concatenate([weights, 1 - shares]),
        [*(bone.name for bone in bones), ""],
    )


def _by_bone(
    mesh: Any, members: Array, groups: list[str], bones: list[Any], binding: Binding, offset: Any
) -> tuple[Array, Array, Array]:
    """Three columns: a vertex, the index of a bone, and the bone's weight on that vertex."""
    places = {bone.name: index for index, bone in enumerate(bones) if binding.uses_groups}
    # A vertex may still be a member of a group that has been removed.
    of_group = np.array([*(places.get(name, -1) for name in groups), -1])
    rows = members.copy()
    rows[:, 1] = of_group.take(members[:, 1].astype(int), mode="clip")
    found = [rows := rows[rows[:, 1] >= 0]]
    matrix = np.array(offset)
    points = numbers(mesh.vertices, "co", 3) @ matrix[:3, :3].T + matrix[:3, 3]
    # Envelopes take only the vertices that are in no group of a bone.
    free = np.setdiff1d(np.arange(len(points)), rows[:, 0].astype(int))
    for index, bone in enumerate(bones):
        if bone.use_envelope_multiply:
            own = rows[:, 1] == index
            rows[own, 2] *= _envelope(bone, points[rows[own, 0].astype(int)])
        if binding.uses_envelopes:
            weights = _envelope(bone, points[free]) * bone.envelope_weight
            found.append(np.column_stack([free, np.full(len(free), index), weights])[weights > 0])
    vertices, joints, weights = np.concatenate(found).T
    return vertices.astype(int), joints.astype(int), weights


def _envelope(bone: Any, points: Array) -> Array:
    return np.array([bone.evaluate_envelope(point) for point in points.tolist()], float)


def _strongest(vertices: Array, joints: Array, weights: Array, names: list[str]) -> Influences:
    order = np.lexsort((-weights, vertices))
    order = order[weights[order] > 0]
    vertices, joints, weights = vertices[order], joints[order], weights[order]
    ranks = np.arange(len(vertices)) - np.searchsorted(vertices, vertices)
    fits = ranks < JOINTS
    # A skin lists only the bones that it needs, since Bevy allows it 256.
    used, renumbered = np.unique(joints[fits], return_inverse=True)
    size, cells = (vertices[-1] + 1, JOINTS), (vertices[fits], ranks[fits])
    table, shares = np.zeros(size, "u1" if len(used) <= 256 else "u2"), np.zeros(size)
    table[cells], shares[cells] = renumbered, weights[fits]
    kept = shares.sum(axis=1, keepdims=True)
    listed = tuple(names[index] for index in used)
    return Influences(listed, table, (shares / kept).astype("f4"), float(1 - kept.min()))
