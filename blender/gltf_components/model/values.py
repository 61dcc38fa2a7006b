"""What a value of each type looks like.

A value is JSON, except that a reference to a Blender object is a `Link`. A struct holds only the
fields that were set, and an enum its variant's name. No function here drops what it cannot read.
"""

import json
import math
import struct
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import Any

from . import tags
from .schema import MISSING, UNIT, Member, Type, suggestion

RECORDS = ("struct", "marker", "table")
KEYED = ("map", "overrides")
VECTORS = ("vector", "quaternion", "color")
# The largest 32-bit float, as its shortest decimal.
FLOAT_MAX = 3.4028235e38


@dataclass
class Link:
    """A reference to an object or a material. If that is deleted, only its name remains."""

    target: Any
    name: str = field(compare=False)


def as_json(value: Any) -> str:
    """A value as text, with each link as its target's name."""
    return json.dumps(value, default=lambda link: link.name, ensure_ascii=False)


def short_float(number: float) -> float:
    """The shortest decimal for one of Blender's 32-bit floats: 0.1, not 0.10000000149."""
    if abs(number) < 3.4e38:
        bits = struct.pack("f", number)
        for digits in range(6, 10):
            rounded = float(f"{number:.{digits}g}")
            if struct.pack("f", rounded) == bits:
                return rounded + 0.0
    return number


def is_finite(value: Any) -> bool:
    """Whether there is no NaN or infinity anywhere in a value."""
    if isinstance(value, dict):
        return all(map(is_finite, value.values()))
    if isinstance(value, list):
        return all(map(is_finite, value))
    return not isinstance(value, float) or math.isfinite(value)


def clamp(type_: Type, number: float) -> float:
    return max(type_.minimum, min(type_.maximum, number))


def soft_range(type_: Type) -> tuple[float, float]:
    """How far a number can be dragged."""
    return clamp(type_, type_.soft_minimum), clamp(type_, type_.soft_maximum)


def default(member: Member) -> Any:
    """What a field has when it is not set."""
    if member.default is MISSING:
        return initial(member.type)
    return conform(member.type, member.default)


def start(component: Member) -> Any:
    """What a component has when it is added."""
    value = default(component)
    return initial_present(component.type) if value is None else value


def initial(type_: Type) -> Any:
    """Where a value without a default starts."""
    return None if type_.optional else initial_present(type_)


def initial_present(type_: Type) -> Any:
    """Where a value starts when an optional is switched on."""
    match type_.kind:
        case "bool":
            return False
        case "integer" if type_.nonzero:
            return clamp(type_, 1) or -1
        case "integer" | "float":
            return clamp(type_, 0)
        case "text" | "asset":
            return ""
        case "vector":
            return [clamp(type_, 0.0)] * type_.size
        case "color":
            return [1.0] * 4
        case "quaternion":
            return [1.0, 0.0, 0.0, 0.0] if type_.blender_axes else [0.0, 0.0, 0.0, 1.0]
        case "list" | "flags":
            return []
        case "tuple":
            return [initial(item) for item in type_.items]
        case "enum":
            return initial_variant(next(iter(type_.members.values())))
        case kind:
            return {} if kind in RECORDS + KEYED else None


def next_item(type_: Type, items: list[Any]) -> Any:
    """The item to add to a list. For a set of numbers it is one that is not there yet."""
    item = initial(type_.items[0])
    while type_.unique and _is_number(item) and item in items:
        item += 1
    return item


def initial_variant(variant: Member) -> Any:
    return variant.name if variant.type.kind == UNIT else {variant.name: initial(variant.type)}


def variant_name(value: Any) -> Any:
    return next(iter(value)) if isinstance(value, dict) and len(value) == 1 else value


def conform(type_: Type, value: Any) -> Any:
    """Respell a value in the one form that is stored: current names, real booleans and numbers."""
    match type_.kind, value:
        case "bool", 0 | 1:
            return bool(value)
        case "bool", str():
            return {"true": True, "1": True, "false": False, "0": False}.get(value.lower(), value)
        case "float", {"secs": int(seconds), "nanos": int(nanoseconds)} if type_.unit == "s":
            return seconds + nanoseconds / 1e9
        case (("integer" | "float"), _):
            return _conform_number(type_.kind, value)
        case "node", "":
            return None
        case "enum", _:
            return _conform_variant(type_, tags.untagged(type_, value))
        case "flags", _:
            return _conform_flags(type_, value)
        case "tuple", {"start": first, "end": last} if type_.is_range and len(value) == 2:
            return conform(type_, [first, last])
        case (("struct" | "marker"), True | 1):
            return {}
        case kind, dict() if kind in RECORDS:
            return _conform_record(type_, tags.nested(type_, value))
        case kind, dict() if kind in KEYED:
            keys = [conform_key(type_, key) for key in value]
            # Two spellings of one key stay as they are, and are a fault.
            keys = keys if len(set(keys)) == len(keys) else list(value)
            items = (conform(type_.items[0], item) for item in value.values())
            return dict(zip(keys, items, strict=True))
        case "list", list():
            return [conform(type_.items[0], item) for item in value]
        case "tuple", list() if len(value) == len(type_.items):
            return [conform(*pair) for pair in zip(type_.items, value, strict=True)]
        case "vector", dict() if set(value) == set("xyzw"[: type_.size]):
            return conform(type_, [value[axis] for axis in "xyzw"[: type_.size]])
        case kind, list() if kind in VECTORS:
            return [_conform_number("float", item) for item in value]
    return value


def conform_key(type_: Type, key: str) -> str:
    """The one spelling of a map's key."""
    respelled = conform(type_.key, key) if type_.key else key
    return str(respelled) if type_.key and fits(type_.key, respelled) else key


def key_fault(type_: Type, key: str) -> str | None:
    """What is wrong with a map's key."""
    if type_.key is None:
        return None
    if conform_key(type_, key) != key:
        return f"'{key}' is another spelling of '{conform_key(type_, key)}'"
    wrong = fault(type_.key, conform(type_.key, key))
    return wrong and f"as a key, {wrong}"


def _conform_flags(type_: Type, value: Any) -> Any:
    """Each flag once, in the order of declaration. Bits may be a mask, or `A | B`."""
    mask = _conform_number("integer", value) if type_.bits else None
    if isinstance(mask, bool) or not isinstance(mask, int):
        is_text = type_.bits and isinstance(value, str)
        items = [name for name in value.split("|") if name.strip()] if is_text else value
        if not isinstance(items, list):
            return value
        names, every = [conform(type_.items[0], item) for item in items], type_.items[0].members
        if not all(isinstance(name, str) and name in every for name in names):
            return value
        if not type_.bits:
            return [name for name in every if name in names]
        mask = reduce(or_, (every[name].number or 0 for name in names), 0)
    ticked = [flag for flag in type_.members.values() if (flag.number or 0) | mask == mask]
    is_whole = reduce(or_, (flag.number or 0 for flag in ticked), 0) == mask
    return [flag.name for flag in ticked] if is_whole else value


def _conform_number(kind: str, value: Any) -> Any:
    if isinstance(value, str):
        try:
            number = json.loads(value)
        except ValueError:
            return value
        value = number if _is_number(number) else value
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def _conform_variant(type_: Type, value: Any) -> Any:
    name = variant_name(value)
    variant = type_.member(name) if isinstance(name, str) else None
    if variant is None and name is not None:
        number = _conform_number("integer", name)
        variant = next((v for v in type_.members.values() if v.number == number), None)
    if variant is None:
        return value
    if isinstance(value, dict) and not (variant.type.kind == UNIT and value[name] is None):
        return {variant.name: conform(variant.type, value[name])}
    return initial_variant(variant)


def _conform_record(type_: Type, value: dict[str, Any]) -> dict[str, Any]:
    record = {}
    for key, item in value.items():
        member = type_.member(key)
        # Of two spellings of one member, the second stays behind as unknown data.
        if member is None or (
            key != member.name and (member.name in value or member.name in record)
        ):
            record[key] = item
        else:
            record[member.name] = conform(member.type, item)
    return record


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def fits(type_: Type, value: Any) -> bool:
    """Whether a value has the outward shape of its type, so that a widget can show it."""
    if value is None:
        return type_.optional or type_.kind in ("node", "opaque")
    match type_.kind:
        case "bool":
            return isinstance(value, bool)
        case "integer":
            return _is_number(value) and isinstance(value, int)
        case "float":
            return _is_number(value)
        case "text" | "asset":
            return isinstance(value, str)
        case "node" | "material":
            return isinstance(value, str | Link)
        case "list":
            return isinstance(value, list)
        case "flags":
            return isinstance(value, list) and all(flag in [*type_.members] for flag in value)
        case "tuple":
            return isinstance(value, list) and len(value) == len(type_.items)
        case "enum":
            name = variant_name(value)
            variant = type_.members.get(name) if isinstance(name, str) else None
            return variant is not None and (variant.type.kind == UNIT) == isinstance(value, str)
        case kind if kind in VECTORS:
            sizes = (3, 4) if kind == "color" else (type_.size,)
            return isinstance(value, list) and len(value) in sizes and all(map(_is_number, value))
        case kind:
            return kind == "opaque" or (kind in RECORDS + KEYED and isinstance(value, dict))


def fault(type_: Type, value: Any) -> str | None:
    """What is wrong with a value itself, leaving its parts aside."""
    if not fits(type_, value):
        return f"found {as_json(value)}, expected {_expected(type_, value)}"
    if value is None:
        return "pick an object" if type_.kind == "node" and not type_.optional else None
    if isinstance(value, Link) and value.target is None:
        what = "material" if type_.kind == "material" else "object"
        return f"the {what} '{value.name}' was deleted"
    if type_.kind in ("integer", "float", "opaque", *VECTORS) and not is_finite(value):
        return f"{as_json(value)} is not finite"
    if type_.kind in ("integer", "float", "vector"):
        for number in value if isinstance(value, list) else [value]:
            if number < type_.minimum:
                return f"{number} is below the minimum, {type_.minimum}"
            if number > type_.maximum:
                return f"{number} is above the maximum, {type_.maximum}"
    if type_.nonzero and value == 0:
        return "it must not be 0"
    if type_.is_range and all(map(_is_number, value)) and value[0] > value[1]:
        return f"the range starts at {value[0]}, which is after its end, {value[1]}"
    if type_.unique and (twice := [v for i, v in enumerate(value) if v in value[:i]]):
        return f"{as_json(twice[0])} is in the set twice"
    if type_.key and (keys := [wrong for key in value if (wrong := key_fault(type_, key))]):
        return keys[0]
    endings = tuple(f".{extension}" for extension in type_.extensions)
    if endings and value and not value.lower().endswith(endings):
        return f"found {value}, expected a {' or '.join(endings)} file"
    if type_.kind in VECTORS and max(map(abs, value)) > FLOAT_MAX:
        return f"{as_json(value)} is too large for 32 bits"
    if type_.kind == "color" and min(value) < 0:
        return f"{min(value)} is below the minimum, 0"
    if type_.kind == "color" and value[3:] > [1]:
        return f"the alpha {value[3]} is above the maximum, 1"
    if type_.kind == "quaternion" and not any(value):
        return f"{as_json(value)} is not a rotation"
    if type_.kind == "opaque" and isinstance(value, str) and value.startswith(("{", "[")):
        return None if from_text(value) != value else "this is not valid JSON"
    return None


def from_text(text: str) -> Any:
    """Read typed JSON. What is not JSON stays text, so a slip loses nothing."""
    try:
        return json.loads(text)
    except ValueError:
        return text


def to_text(value: Any) -> str:
    """The inverse of `from_text`."""
    return value if isinstance(value, str) and from_text(value) == value else as_json(value)


def _expected(type_: Type, value: Any) -> str:
    if type_.kind == "enum":
        hint = suggestion(str(variant_name(value)), type_.members)
        return f"one of {', '.join(type_.members)}{hint}"
    if type_.kind == "flags":
        return f"a list of {', '.join(type_.members)}"
    return {
        "bool": "true or false",
        "integer": "a whole number",
        "float": "a number",
        "text": "text",
        "asset": "a path",
        "node": "an object",
        "material": "a material",
        "list": "a list",
        "tuple": f"{len(type_.items)} values",
        "color": "3 or 4 numbers",
        "vector": f"{type_.size} numbers",
        "quaternion": "4 numbers",
    }.get(type_.kind, "named values")
