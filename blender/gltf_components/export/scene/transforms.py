"""Transforms in Blender's axes, and as a glTF node has them."""

import math
from typing import Any

import numpy as np
from mathutils import Matrix, Quaternion, Vector

# A matrix in a form that can be hashed.
Rows = tuple[tuple[float, ...], ...]

# A quarter turn back about X. It takes Z up to Y up. On a node, it keeps Blender's own axes in
# glTF, as a bone needs, and a light or a camera to look along -Z.
UPRIGHT = Matrix(((1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)))
UPRIGHT_ARRAY = np.array(UPRIGHT)

# Stands in for a scale of 0, which would erase the rotation from a matrix.
_TINY = 1e-10
# What rounding leaves of a 0, and beside a 1, in Blender's 32-bit floats.
_NOISE = 2e-6
# Well above what rounding does to a right angle, and below what can be seen.
SHEAR = 2e-4
# Each sweep of `split_shear` doubles the digits that are right, and 32-bit floats have seven.
_SWEEPS = 5


def follows_parent_alone(obj: Any) -> bool:
    """Whether an object's place is just its parent's and its own location, rotation and scale."""
    if obj.constraints or obj.rigid_body:
        return False
    if (parent := obj.parent) is None:
        return True
    # A child of a curve may travel along it.
    return obj.parent_type in ("OBJECT", "ARMATURE", "LATTICE") and parent.type != "CURVE"


def from_anchor(obj: Any, anchor: Any, depsgraph: Any) -> Any:
    """An object's transform from one of its ancestors, or from the world if that is None.

    From its own parent, it starts at the bone that it hangs from, if there is one.
    """
    shown = obj.evaluated_get(depsgraph)
    if anchor == obj.parent:
        return _own_transform(shown)
    above = anchor.evaluated_get(depsgraph).matrix_world.inverted_safe() if anchor else Matrix()
    return above @ _parent_space(shown) @ _own_transform(shown)


def as_entered(obj: Any, anchor: Any) -> Any:
    """Like `from_anchor`, from what the object has stored, which needs no depsgraph."""
    if anchor == obj.parent:
        return _own_transform(obj)
    above = as_entered(obj.parent, anchor)
    bone = parent_bone(obj)
    return (above @ bone.matrix @ UPRIGHT if bone else above) @ _own_transform(obj)


def _own_transform(obj: Any) -> Any:
    """An evaluated object's transform from `_parent_space`."""
    if not follows_parent_alone(obj):
        return _parent_space(obj).inverted_safe() @ obj.matrix_world
    return entered_transform(obj)


def entered_transform(obj: Any) -> Any:
    """From the parent, without an inverse, so it is exact far away and under a scale of 0."""
    basis = obj.matrix_basis.copy()
    if not basis.determinant():
        scale = [a * b or _TINY for a, b in zip(obj.scale, obj.delta_scale, strict=True)]
        basis = Matrix.LocRotScale(basis.translation, _rotation(obj), scale)
    return obj.matrix_parent_inverse @ basis if obj.parent else basis


def _rotation(obj: Any) -> Any:
    if obj.rotation_mode == "QUATERNION":
        return (obj.delta_rotation_quaternion @ obj.rotation_quaternion).normalized()
    if obj.rotation_mode == "AXIS_ANGLE":
        return Quaternion(obj.rotation_axis_angle[1:], obj.rotation_axis_angle[0])
    return obj.delta_rotation_euler.to_quaternion() @ obj.rotation_euler.to_quaternion()


def parent_bone(obj: Any) -> Any:
    """The pose bone that an object hangs from, or None."""
    pose = obj.parent.pose if obj.parent and obj.parent_type == "BONE" else None
    return pose and pose.bones.get(obj.parent_bone)


def _parent_space(obj: Any) -> Any:
    """The world transform of an evaluated object's parent or parent bone."""
    if bone := parent_bone(obj):
        return obj.parent.matrix_world @ bone.matrix @ UPRIGHT
    return obj.parent.matrix_world.copy() if obj.parent else Matrix()


def bone_transform(bone: Any) -> Any:
    """A pose bone's transform from its parent bone, or from its armature."""
    posed = bone.matrix @ UPRIGHT
    return (bone.parent.matrix @ UPRIGHT).inverted_safe() @ posed if bone.parent else posed


def rows(matrix: Any) -> Rows:
    return tuple(row[:] for row in matrix)


def is_sheared(matrix: Any) -> bool:
    x, y, z = (axis.normalized() for axis in matrix.to_3x3().col)
    return bool(max(abs(x @ y), abs(y @ z), abs(z @ x)) > SHEAR)


def split_shear(matrix: Any, near: Any = None) -> tuple[Any, Any]:
    """A transform without shear and a rotation, whose product is `matrix`.

    This is its singular value decomposition, by Jacobi's method. Of the many that there are, that
    finds the one whose first part is turned most like `near`, or else is turned least.
    """
    linear = matrix.to_3x3()
    axes = decompose(near)[1].to_matrix() if near else Matrix.Identity(3)
    for i, j in ((0, 1), (1, 2), (0, 2)) * _SWEEPS:
        first, second = axes.col[i].copy(), axes.col[j].copy()
        a, b = first @ linear, second @ linear
        if abs(a @ b) > _NOISE * a.length * b.length:
            gap = a @ a - b @ b
            angle = math.atan(2 * (a @ b) / gap) / 2 if gap else math.pi / 4
            axes.col[i] = math.cos(angle) * first + math.sin(angle) * second
            axes.col[j] = math.cos(angle) * second - math.sin(angle) * first
    _, back, scale = decompose((linear.transposed() @ axes).to_4x4())
    stretch = Matrix.LocRotScale(matrix.translation, axes.to_quaternion(), scale)
    return stretch, back.inverted().to_matrix().to_4x4()


def decompose(matrix: Any) -> tuple[Any, Any, Any]:
    """Like `Matrix.decompose`, which gives a wrong rotation where one axis has no length."""
    position, rotation, scale = matrix.decompose()
    if all(scale):
        return position, rotation, scale
    axes = [axis.normalized() for axis in matrix.to_3x3().col]
    for _ in range(2):
        for index in (index for index in range(3) if not axes[index].length):
            following, last = axes[(index + 1) % 3], axes[(index + 2) % 3]
            if following.length:
                axes[index] = following.cross(last) if last.length else following.orthogonal()
                axes[index].normalize()
    if not axes[0].length:
        return position, Quaternion(), Vector()
    return position, Matrix(axes).transposed().to_quaternion(), Vector(map(abs, scale))


def as_members(matrix: Any, metres: float) -> str:
    """A node's `translation`, `rotation` and `scale` as JSON, each after a comma, with Y up.

    `metres` is the length of Blender's unit.
    """
    (x, y, z), rotation, (sx, sy, sz) = decompose(matrix)
    x, y, z = x * metres, y * metres, z * metres
    text = f',"translation":[{x + 0:.8g},{z + 0:.8g},{0 - y:.8g}]' if x or y or z else ""
    w, x, y, z = rotation.normalized()
    if abs(x) + abs(y) + abs(z) > _NOISE / 10:
        text += f',"rotation":[{x + 0:.7g},{z + 0:.7g},{0 - y:.7g},{w + 0:.7g}]'
    if abs(sx - 1) + abs(sy - 1) + abs(sz - 1) > _NOISE:
        text += f',"scale":[{round(sx, 9) + 0:.7g},{round(sz, 9) + 0:.7g},{round(sy, 9) + 0:.7g}]'
    return text


def from_members(translation: Any, rotation: Any, scale: Any) -> Any:
    """The matrix, in Blender's axes, of a glTF node's members. Any of them may be None."""
    x, y, z, w = rotation or (0, 0, 0, 1)
    matrix = Matrix.LocRotScale(translation or None, Quaternion((w, x, y, z)), scale or None)
    return UPRIGHT.transposed() @ matrix @ UPRIGHT
