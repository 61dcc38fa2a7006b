"""Clips as the animations of a file, in glTF's axes. Each object has animations of its own."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from mathutils import Matrix

from ..file.assets import Accessor, Array, Channel
from ..scene import transforms
from ..scene.objects import SceneNode
from ..scene.tree import Tree
from .actions import TIMELINE
from .clips import NOISE, Clip

# The start of the names of the properties that each kind of channel is made from.
_KEYED_AS = {
    "translation": ("location", "delta_location"),
    "rotation": ("rotation_", "delta_rotation_"),
    "scale": ("scale", "delta_scale"),
    "weights": ("key_blocks[",),
}


class Target(NamedTuple):
    node: SceneNode
    # Whether it is the extra node above, which holds the node's shear.
    is_shear: bool


class Animation(NamedTuple):
    name: str
    channels: list[tuple[Target, Channel]]


@dataclass
class _Track:
    """The values that one clip has for one property of a node."""

    path: str
    seconds: Array
    rows: Array
    # Whether the clip keys it, or has it anywhere else than the node stands.
    is_needed: bool

    @cached_property
    def channel(self) -> Channel:
        rows = np.broadcast_to(self.rows, (len(self.seconds), self.rows.shape[1]))
        steps = np.abs(np.diff(rows, axis=0)).max(axis=1) > 0
        is_kept = np.ones(len(rows), bool)
        is_kept[1:-1] = steps[:-1] | steps[1:]
        # Keyframes with constant interpolation show as jumps between frames that stand still.
        jumps = len(steps) > 1 and steps.any() and not (steps[:-1] & steps[1:]).any()
        times = Accessor.of(self.seconds[is_kept, None].astype("f4"), bounded=True)
        # Adding zero turns -0 into 0.
        values = (
            rows[is_kept].astype("f4").reshape(-1, 1 if self.path == "weights" else rows.shape[1])
        )
        return Channel(self.path, times, Accessor.of(values + 0), "STEP" if jumps else "LINEAR")


# By whether it is for the extra node of a shear, and by its path.
_Tracks = dict[tuple[bool, str], _Track]


def animations(moving: Iterable[SceneNode], tree: Tree) -> list[Animation]:
    """`moving` has each parent before its children."""
    found: dict[SceneNode, dict[str, list[tuple[Target, Channel]]]] = defaultdict(dict)
    for node in moving:
        owner = _owner(node)
        rigs = [] if node.bone_of or node.bones else list(_rigs(node, tree))
        for name, target, channel in _channels(node):
            # What an armature's action does to the character's meshes belongs to the same clip.
            home = next((rig for rig in rigs if name in _clip_names(rig)), owner)
            found[home].setdefault(name, []).append((target, channel))
    return [
        Animation(name, clips[name])
        for owner, clips in found.items()
        for name in _in_order(owner, clips)
    ]


def _owner(node: SceneNode) -> SceneNode:
    while node.bone_of and node.parent:
        node = node.parent
    return node


def _rigs(node: SceneNode, tree: Tree) -> Iterator[Any]:
    """The armature that deforms a node, and those that it hangs from."""
    if skin := node.assets.skin:
        yield tree.copies_for(node, skin.armature)[0]
    yield from (above for above in node.ancestors() if above.bones)  # type: ignore[attr-defined]


def summary(node: SceneNode) -> list[Any]:
    """Changes whenever the animations have to, for a change to this node."""
    if not node.clips and not node.morph_clips:
        return []
    made = [(name, target.is_shear, channel.hash) for name, target, channel in _channels(node)]
    return [*made, *(clip.name for clip in (*node.clips, *node.morph_clips))]


def _clip_names(node: SceneNode) -> list[str]:
    bones = next(iter(node.bones.values())).clips if node.bones else ()
    return [clip.name for clip in (*node.morph_clips, *node.clips, *bones)]


def _in_order(owner: SceneNode, names: Iterable[str]) -> list[str]:
    """What the scene plays comes last, so a viewer that plays all at once shows that."""
    ranks = {name: rank for rank, name in enumerate(_clip_names(owner))}
    return sorted(names, key=lambda name: (name == TIMELINE, ranks[name]))


def _channels(node: SceneNode) -> list[tuple[str, Target, Channel]]:
    """A node's channels, each with the name of its clip."""
    # A bone that one action moves has to come back when another is played, and so has a shear.
    found, is_whole = [], node.bone_of or node.is_sheared
    for clips in (_of_transform(node), _of_weights(node)):
        shared = {key for _, tracks in clips for key, track in tracks.items() if track.is_needed}
        for name, tracks in clips:
            for (is_shear, path), track in tracks.items():
                if track.is_needed or (is_whole and (is_shear, path) in shared):
                    found.append((name, Target(node, is_shear), track.channel))
    return found


def _of_weights(node: SceneNode) -> list[tuple[str, _Tracks]]:
    standing = node.assets.shape.weights if node.assets.shape else ()
    for clip in node.morph_clips:
        if standing not in clip.made:
            rest = np.array([value for _, value in standing])
            clip.made[standing] = {
                (False, "weights"): _track(clip, "", "weights", clip.values[""], rest)
            }
    return [(clip.name, clip.made[standing]) for clip in node.morph_clips]


def _of_transform(node: SceneNode) -> list[tuple[str, _Tracks]]:
    if not node.clips:
        return []
    track = node.track
    before, after = node.turns()
    before = before @ node.origin if node.origin else before
    rest = node.turned()
    key = track, node.is_sheared, *map(transforms.rows, (before, after, rest))
    for clip in node.clips:
        if key not in clip.made:
            matrices = np.array(before) @ clip.values[track] @ np.array(after)
            # The node itself is the first row, so that rotations and mirrors are chosen like its.
            rows = np.concatenate([np.array(rest)[None], matrices])
            parts = dict(zip((True, False), _split(rows), strict=True)) if node.is_sheared else None
            clip.made[key] = {
                (is_shear, path): _track(
                    clip, None if is_shear or node.copy else track, path, values[1:], values[0]
                )
                for is_shear, part in (parts or {False: rows}).items()
                for path, values in _decomposed(part).items()
            }
    return [(clip.name, clip.made[key]) for clip in node.clips]


def _track(clip: Clip, bone: str | None, path: str, rows: Array, rest: Array) -> _Track:
    """`bone` is "" for the object itself, and None for a node that no action can key."""
    keyed = () if bone is None else clip.keyed.get(bone, ())
    is_keyed = any(name.startswith(_KEYED_AS[path]) for name in keyed)
    if np.abs(rows - rows[0]).max() < NOISE / 10:
        rows = rows[:1]
    return _Track(path, clip.seconds, rows, is_keyed or bool(np.abs(rows - rest).max() > NOISE))


def _split(matrices: Array) -> tuple[Array, Array]:
    """Each frame starts from the axes of the last, so that neither node jumps."""
    pairs: list[Any] = []
    for matrix in matrices:
        pairs.append(transforms.split_shear(Matrix(matrix), pairs[-1][0] if pairs else None))
    shears, turns = np.array(pairs).transpose(1, 0, 2, 3)
    return shears, turns


def _decomposed(matrices: Array) -> dict[str, Array]:
    """As `transforms.as_members` does for one matrix, and with Y up."""
    axes = matrices[:, :3, :3]
    scales = np.linalg.norm(axes, axis=1) * np.where(np.linalg.det(axes) < 0, -1, 1)[:, None]
    is_regular = scales.all(axis=1)
    turns = _quaternions(axes / np.where(is_regular[:, None], scales, 1)[:, None])
    for row in np.flatnonzero(~is_regular):
        _, turns[row], scales[row] = transforms.decompose(Matrix(matrices[row]))
    # A scale of 0 on all axes has no rotation, so it takes that of the next frame.
    if len(turning := np.flatnonzero(scales.any(axis=1))):
        rows = np.searchsorted(turning, np.arange(1, len(turns)))
        turns[1:] = turns[turning.take(rows, mode="clip")]
    # Of the two quaternions for a rotation, each is the one nearer to the last.
    turns[1:] *= np.cumprod(np.where((turns[1:] * turns[:-1]).sum(axis=1) < 0, -1, 1))[:, None]
    return {
        "translation": matrices[:, [0, 2, 1], 3] * (1, 1, -1),
        "rotation": turns[:, [1, 3, 2, 0]] * (1, 1, -1, 1),
        "scale": scales[:, [0, 2, 1]],
    }


def _quaternions(rotations: Array) -> Array:
    """Each as w, x, y and z."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotations.transpose(1, 2, 0)
    # Each row is the quaternion times four times one of its numbers. The largest is the most exact.
    multiples = np.array([
        (1 + xx + yy + zz, zy - yz, xz - zx, yx - xy),
        (zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx),
        (xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy),
        (yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz),
    ]).transpose(2, 0, 1)  # fmt: skip
    best = multiples[np.arange(len(multiples)), multiples.diagonal(0, 1, 2).argmax(axis=1)]
    return best / np.linalg.norm(best, axis=1, keepdims=True)
