"""The plain numbers of a glTF material, written as Blender's exporter writes them."""

from collections.abc import Sequence
from typing import NamedTuple

from ..file.assets import Json

PBR = "pbrMetallicRoughness"
_STRENGTH = "KHR_materials_emissive_strength"


class Factors(NamedTuple):
    """None leaves a number as it is."""

    color: Sequence[float] | None = None
    alpha: float | None = None
    metal: float | None = None
    roughness: float | None = None
    emission: Sequence[float] | None = None

    def put_in(self, material: Json) -> Json:
        """The result is the same whichever numbers `material` had."""
        pbr, extensions = dict(material.get(PBR, {})), dict(material.get("extensions", {}))
        *color, alpha = pbr.get("baseColorFactor", (1, 1, 1, 1))
        rgba = [*(self.color or color), alpha if self.alpha is None else self.alpha]
        _put(pbr, "baseColorFactor", list(map(fraction, rgba)), [1, 1, 1, 1])
        for name, value in (("metallicFactor", self.metal), ("roughnessFactor", self.roughness)):
            _put(pbr, name, fraction(pbr.get(name, 1) if value is None else value), 1)
        fields = dict(material)
        if self.emission is not None:
            strength = max(1, *self.emission)
            glow = [fraction(channel / strength) for channel in self.emission]
            _put(fields, "emissiveFactor", glow, [0, 0, 0])
            _put(extensions, _STRENGTH, {"emissiveStrength": strength}, {"emissiveStrength": 1})
        _put(fields, PBR, dict(sorted(pbr.items())), {})
        _put(fields, "extensions", dict(sorted(extensions.items())), {})
        return dict(sorted(fields.items()))


def fraction(number: float) -> float:
    """Blender's sliders can be typed past the range that glTF allows."""
    return 0 if not number > 0 else 1 if number >= 1 else number


def _put(fields: Json, name: str, value: object, default: object) -> None:
    fields[name] = value
    if value == default:
        del fields[name]
