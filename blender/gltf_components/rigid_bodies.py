"""Blender's own rigid bodies and constraints, as the components that behave most like them."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import bpy
from mathutils import Vector

from .model.values import short_float

Fields = dict[str, Any]

# Blender's collision shapes that have another name, or no equal.
_SHAPES = {"CONVEX_HULL": "CONVEX", "CONE": "CONVEX"}
# Full damping would be an infinite rate.
_LEAST_KEPT = 1e-6
_SLIDES, _TURNS = ("lin_x", "lin_y", "lin_z"), ("ang_x", "ang_y", "ang_z")
# The axes that each type of constraint leaves free. A generic one says so itself.
_FREE = {"FIXED": (), "POINT": _TURNS, "HINGE": ("ang_z",), "SLIDER": ("lin_x",)}
# The cosine of the angle within which a motor's axis is a joint's.
_ALIGNED = 0.999


def settings_of(owner: Any) -> Iterator[tuple[str, str, Callable[[Any], Fields]]]:
    """What an owner has of these: the component's key, Blender's name, and the conversion."""
    if getattr(owner, "rigid_body", None):
        yield "physics", "Rigid Body settings", _physics
    if getattr(owner, "rigid_body_constraint", None) and not _is_part_of_a_joint(owner):
        yield "physics_joint", "Rigid Body Constraint", _joint


def _physics(obj: Any) -> Fields:
    """The fields of the physics component for an object's rigid body."""
    body, above = obj.rigid_body, obj.parent and obj.parent.rigid_body
    # Under a moving body, a static one is a part of it, as the child of a compound is in Blender.
    is_part = bool(above and above.collision_shape == "COMPOUND")
    is_dynamic = body.type == "ACTIVE" and body.enabled and not is_part
    body_type = (
        "KINEMATIC" if body.kinematic and not is_part else "DYNAMIC" if is_dynamic else "STATIC"
    )
    fields: Fields = {"body_type": body_type, "friction": short_float(body.friction)}
    if body.collision_shape == "COMPOUND":
        fields["physics_shapeless"] = True
    else:
        fields["shape_type"] = _SHAPES.get(body.collision_shape, body.collision_shape)
    if body.restitution:
        fields["physics_restitution"] = short_float(min(body.restitution, 1))
    if body_type == "DYNAMIC":
        fields["mass"] = short_float(body.mass)
        for name in ("linear_damping", "angular_damping"):
            # Blender gives the share of speed that a second takes away, and we the rate of decay.
            kept = max(1 - getattr(body, name), _LEAST_KEPT)
            fields[f"physics_{name}"] = round(-math.log(kept), 6) + 0.0
    layers = [
        str(n + 1) if n else "default" for n, on in enumerate(body.collision_collections) if on
    ]
    if layers != ["default"]:
        fields["physics_layers"] = fields["physics_collides_with"] = layers
    return fields


def _joint(obj: Any) -> Fields:
    """The fields of the joint for an object's constraint. Raises ValueError if there is none."""
    constraint = obj.rigid_body_constraint
    if not (constraint.enabled and constraint.object1 and constraint.object2):
        raise ValueError("it is switched off, or lacks one of its two objects")
    fields: Fields = {"anchor": constraint.object1, "body": constraint.object2}
    match free := _free_axes(constraint):
        case ():
            fields["kind"] = "FIXED"
        case (axis,):
            fields |= _along_one_axis(obj, axis)
        case _ if free == _TURNS and not any(_has_settings(constraint, axis) for axis in free):
            fields["kind"] = "BALL"
        case _ if constraint.type == "MOTOR":
            raise ValueError("a motor needs a hinge or a slider on its X axis, with its objects")
        case _:
            raise ValueError("it moves like no fixed, ball, hinge or slider joint")
    if constraint.use_breaking:
        most = _as_force(constraint.breaking_threshold)
        fields |= {"breaking_force": most, "breaking_torque": most}
    return fields if constraint.disable_collisions else fields | {"collide": True}


def _is_part_of_a_joint(motor: Any) -> bool:
    """Whether this is a Motor constraint that drives a hinge or a slider."""
    others = _constrained() if motor.rigid_body_constraint.type == "MOTOR" else []
    axes = ((obj, _free_axes(obj.rigid_body_constraint)) for obj in others)
    return any(len(free) == 1 and _sense(motor, obj, free[0]) for obj, free in axes)


def _constrained() -> list[Any]:
    return [obj for obj in bpy.data.objects if obj.rigid_body_constraint]


def _free_axes(constraint: Any) -> tuple[str, ...]:
    if not constraint.type.startswith("GENERIC"):
        return _FREE.get(constraint.type, _SLIDES + _TURNS)
    return tuple(axis for axis in _SLIDES + _TURNS if _limits(constraint, axis) != [0, 0])


def _limits(constraint: Any, axis: str) -> list[float] | None:
    if constraint.type == "POINT" or not getattr(constraint, f"use_limit_{axis}"):
        return None
    low, high = (short_float(getattr(constraint, f"limit_{axis}_{e}")) for e in ("lower", "upper"))
    if low > high:
        return None
    # Blender counts a turn clockwise.
    return [max(0 - high, -math.pi), min(0 - low, math.pi)] if axis in _TURNS else [low, high]


def _spring(constraint: Any, axis: str) -> Fields:
    name = axis.removeprefix("lin_")
    if constraint.type != "GENERIC_SPRING" or not getattr(constraint, f"use_spring_{name}"):
        return {}
    numbers = {key: getattr(constraint, f"spring_{key}_{name}") for key in ("stiffness", "damping")}
    return {key: short_float(number) for key, number in numbers.items()}


def _has_settings(constraint: Any, axis: str) -> bool:
    return bool(_limits(constraint, axis) or _spring(constraint, axis))


def _direction(axis: str) -> Any:
    return Vector([float(axis.endswith(name)) for name in "xyz"])


def _along_one_axis(obj: Any, axis: str) -> Fields:
    constraint, is_turn = obj.rigid_body_constraint, axis in _TURNS
    fields: Fields = {"kind": "HINGE" if is_turn else "SLIDER", **_spring(constraint, axis)}
    if axis not in ("ang_z", "lin_x"):
        fields["axis"] = _direction(axis)
    if limits := _limits(constraint, axis):
        fields["angle_limits" if is_turn else "distance_limits"] = limits
    for motor in _constrained():
        if sense := _sense(motor, obj, axis):
            settings, kind = motor.rigid_body_constraint, axis[:3]
            speed = short_float(sense * getattr(settings, f"motor_{kind}_target_velocity"))
            fields["turn_speed" if is_turn else "slide_speed"] = speed
            fields["max_force"] = _as_force(getattr(settings, f"motor_{kind}_max_impulse"))
    return fields


def _sense(motor: Any, obj: Any, axis: str) -> int:
    """1 or -1 as a Motor constraint drives an object's constraint along this axis, or else 0."""
    settings, held = motor.rigid_body_constraint, obj.rigid_body_constraint
    is_on = settings.enabled and getattr(settings, f"use_motor_{axis[:3]}")
    pair = settings.object1, settings.object2
    orders = {(held.object1, held.object2): 1, (held.object2, held.object1): -1}
    own = motor.matrix_world.to_quaternion() @ Vector((1, 0, 0))
    agreement: float = own @ (obj.matrix_world.to_quaternion() @ _direction(axis))
    if settings.type != "MOTOR" or not is_on or abs(agreement) < _ALIGNED:
        return 0
    return orders.get(pair, 0) * round(agreement) * (-1 if axis in _TURNS else 1)


def _as_force(impulse: float) -> float:
    """Blender limits the impulse of each of its substeps."""
    scene = bpy.context.scene
    world = scene.rigidbody_world
    substeps = world.substeps_per_frame / (world.time_scale or 1) if world else 10
    return short_float(impulse * substeps * scene.render.fps / scene.render.fps_base)
