"""Putting objects where the game has them. Their scale stays as the artist has set it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mathutils import Matrix

from ..export.motion.actions import Actions
from ..export.scene import transforms
from ..export.scene.stage import Stage
from ..model.references import lineage
from ..model.values import short_float
from .files import Numbers

# An axis that is shorter than this has no direction to speak of.
_FLAT = 1e-9
_TRANSFORM = ("location", "rotation_", "scale", "delta_")


def from_file(numbers: Numbers, metres: float) -> Any:
    """A node's matrix in Blender's axes, and in a unit that is this many metres long."""
    matrix = Matrix(np.reshape(numbers, (4, 4)).T.tolist())
    matrix = transforms.UPRIGHT.transposed() @ matrix @ transforms.UPRIGHT
    matrix.translation /= metres
    return matrix


def part_fields(local: Any, scale: Sequence[float]) -> dict[str, list[float]]:
    """The override that puts a part of this scale at a matrix. Raises ValueError."""
    if transforms.is_sheared(local):
        raise ValueError(
            "its holder or its parent is stretched, which would distort it when turned"
        )
    fields = {"location": local.translation, "rotation": _rotation(local, scale).to_euler()}
    return {name: [short_float(round(n, 6)) for n in numbers] for name, numbers in fields.items()}


def _refusal(obj: Any, scene: Any) -> str:
    """Why a pose would not last on this object, or nothing."""
    if obj.library:
        return "it belongs to another file; make a library override to move it here"
    for constraint in obj.constraints:
        if constraint.enabled and constraint.influence:
            return f"its constraint '{constraint.name}' places it"
    drivers = obj.animation_data.drivers if obj.animation_data else ()
    if any(each.data_path.startswith(_TRANSFORM) and not each.mute for each in drivers):
        return "a driver places it"
    for play in Actions(scene).of(obj):
        if any(path.startswith(_TRANSFORM) for path in play.paths):
            return f"its action '{play.action.name}' places it"
    return ""


def place(scene: Any, wanted: dict[Any, Any]) -> dict[Any, str]:
    """Give objects the places and rotations of these matrices. Returns why some were left."""
    left = {obj: reason for obj in wanted if (reason := _refusal(obj, scene))}
    if not (wanted := {obj: matrix for obj, matrix in wanted.items() if obj not in left}):
        return left
    # A level stands at its first frame, where an animated parent may be elsewhere than now.
    with Stage(scene) as stage:
        stage.reveal(wanted)
        stage.rewind()
        depsgraph = stage.depsgraph()
        before = {obj: obj.evaluated_get(depsgraph).matrix_world.copy() for obj in wanted}
    moves: dict[Any, Any] = {}
    for obj in sorted(wanted, key=lambda each: len([*lineage(each)])):
        # It has gone along with the nearest object above it that was placed.
        carried = next((moves[each] for each in lineage(obj.parent) if each in moves), Matrix())
        try:
            world = _rigidly_moved(before[obj], wanted[obj])
            _set_world(obj, world, carried @ before[obj] @ obj.matrix_basis.inverted_safe())
            moves[obj] = world @ before[obj].inverted_safe()
        except ValueError as error:
            left[obj] = str(error)
    return left


def _rigidly_moved(matrix: Any, to: Any) -> Any:
    """`matrix` with its own size and shear, turned and placed as `to` is. Raises ValueError."""
    own, other = np.array(matrix.to_3x3()), np.array(to.to_3x3())
    if min(np.linalg.svd(each, compute_uv=False).min() for each in (own, other)) < _FLAT:
        raise ValueError("it has a scale of 0")
    # The rotation that is nearest to the change between them.
    left, _, right = np.linalg.svd(other @ np.linalg.inv(own))
    if np.linalg.det(turn := left @ right) < 0:
        raise ValueError("it is mirrored in only one of Blender and the game")
    moved = Matrix((turn @ own).tolist()).to_4x4()
    moved.translation = to.translation
    return moved


def _rotation(matrix: Any, scale: Sequence[float]) -> Any:
    """The one that makes this scale most like a matrix. Raises ValueError."""
    stretch = Matrix.Diagonal(scale)
    return (_rigidly_moved(stretch.to_4x4(), matrix).to_3x3() @ stretch.inverted()).to_quaternion()


def _set_world(obj: Any, world: Any, space: Any) -> None:
    """`space` is that of the object's location. Assigning a matrix would respell its scale."""
    scale = [own * delta for own, delta in zip(obj.scale, obj.delta_scale, strict=True)]
    basis = space.inverted_safe() @ world
    rotation = _rotation(basis, scale)
    if obj.override_library:
        # Blender discards the edits of an override that it made only to complete a hierarchy.
        obj.override_library.is_system_override = False
    obj.location = basis.translation - obj.delta_location
    _set_rotation(obj, rotation)
    # A turn under a stretched parent would shear the object, which only this matrix can undo.
    rest = basis @ obj.matrix_basis.inverted_safe()
    if obj.parent and np.abs(np.array(rest.to_3x3()) - np.eye(3)).max() > transforms.SHEAR:
        obj.matrix_parent_inverse = obj.matrix_parent_inverse @ rest


def _set_rotation(obj: Any, rotation: Any) -> None:
    """In the object's own mode, beneath its delta, and spelled most like the one that it has."""
    if obj.rotation_mode == "QUATERNION":
        own = obj.delta_rotation_quaternion.normalized().inverted() @ rotation
        obj.rotation_quaternion = -own if own.dot(obj.rotation_quaternion) < 0 else own
    elif obj.rotation_mode == "AXIS_ANGLE":
        obj.rotation_axis_angle = rotation.angle, *rotation.axis
    else:
        own = obj.delta_rotation_euler.to_quaternion().inverted() @ rotation
        obj.rotation_euler = own.to_euler(obj.rotation_mode, obj.rotation_euler)
