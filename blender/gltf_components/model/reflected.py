"""Values from Bevy's reflection as components, by the rules of `interop/src/reflected.rs`."""

from typing import Any

from .schema import Member, Type

_BUILT_IN = "gltf_components_std::"
_CHANNELS = ("red", "green", "blue", "alpha")


def short_name(path: str) -> str:
    return path.split("<")[0].rsplit("::", 1)[-1]


def component_of(table: Type, path: str) -> Member | None:
    """The component whose type has this path, or else the only one with its last segment."""
    own = [each for each in table.members.values() if not each.type_name.startswith(_BUILT_IN)]
    found = [each for each in own if each.type_name == path]
    found = found or [each for each in own if short_name(each.type_name) == short_name(path)]
    return found[0] if len(found) == 1 else None


def respell(type_: Type, value: Any) -> Any:
    """The value as it is stored. What does not fit is left as it is."""
    match type_.kind, value:
        case "color", dict():
            return _color(value)
        case (("vector" | "quaternion"), _):
            return _vector(type_, _without_type_name(value))
        case "list", list():
            return [respell(type_.items[0], item) for item in value]
        case "tuple", list() if len(value) == len(type_.items):
            return [respell(*pair) for pair in zip(type_.items, value, strict=True)]
        case "map", dict():
            return {key: respell(type_.items[0], item) for key, item in value.items()}
        case (("struct" | "enum"), dict()):
            members = type_.members
            if type_.kind == "struct" and members.keys().isdisjoint(value):
                value = _without_type_name(value)
            if isinstance(value, dict):
                return {
                    key: respell(members[key].type, item) if key in members else item
                    for key, item in value.items()
                }
    return value


def _without_type_name(value: Any) -> Any:
    """RON may name a struct, as in `Vec3(x: 1, y: 2, z: 3)`."""
    is_named = isinstance(value, dict) and len(value) == 1 and next(iter(value))[:1].isupper()
    return next(iter(value.values())) if is_named else value


def _vector(type_: Type, value: Any) -> Any:
    """These tools keep Bevy's axes."""
    if isinstance(value, dict) and set(value) == set("xyzw"[: type_.size]):
        value = [value[axis] for axis in "xyzw"[: type_.size]]
    match value:
        case [x, y, int() | float() as z, *w] if type_.blender_axes:
            # Blender's quaternions start with w.
            return [*w, x, 0 - z, y]
    return value


def _color(value: dict[str, Any]) -> Any:
    srgb = value.get("Srgba") or value.get("Rgba")
    # Blenvy names both the variant and the struct in it.
    table = _without_type_name(srgb or value.get("LinearRgba") or value.get("RgbaLinear") or value)
    channels = [table.get(name) for name in _CHANNELS] if isinstance(table, dict) else []
    numbers = [each for each in channels if isinstance(each, int | float)]
    if len(numbers) < len(_CHANNELS):
        return value
    return [*map(_linear, numbers[:3]), numbers[3]] if srgb else numbers


def _linear(srgb: float) -> float:
    return srgb / 12.92 if srgb <= 0.04045 else float(((srgb + 0.055) / 1.055) ** 2.4)
