"""Baking one plan into a glTF material, in the second Blender."""

import json
from typing import Any

import bpy
import numpy as np

from ...file.assets import Array, Json
from .. import png
from ..factors import PBR, Factors, fraction
from ..worker import Files
from . import canvas, channels, reads
from .plan import Plan, Sheet
from .surface import Surface

# Besides its PNG files, a bake has these. In the material, a texture is its file's name.
MATERIAL, MEAN_MATERIAL, UVS = "material.json", "mean.json", "uvs"
# The side of the textures of which only the mean is used.
_MEAN_SIDE = 64
# Half a step of a byte.
_UNSEEN = 0.5 / 255


def bake(material: Any, plan: Plan, surface: Surface | None) -> Files:
    found, files = reads.of(material), {}
    channels.make_explicit(material)
    canvas.put_in_place(material, plan)
    if surface is None:
        obj = canvas.of_sheet(material, plan.sheet, plan.scale[0])
    else:
        obj, uvs = canvas.of_surface(material, surface, plan, found)
        files[UVS] = uvs[surface.triangles_of(plan.slot or 0)].astype("f4").tobytes()
    maps = _Oven(material, obj, plan).maps(has_normals="normal" in found.flags)
    means = {name: values.mean(axis=(0, 1), keepdims=True) for name, values in maps.items()}
    for name, each in ((MATERIAL, maps), (MEAN_MATERIAL, means)):
        files[name] = json.dumps(_material(each, files)).encode()
    return files


class _Oven:
    def __init__(self, material: Any, obj: Any, plan: Plan) -> None:
        self._material, self._obj, self._plan = material, obj, plan
        self._swatch = canvas.of_sheet(material, Sheet())
        # True displacement needs a finer mesh than the game has, so it becomes a bump.
        settings = material if bpy.app.version >= (4, 1) else material.cycles
        settings.displacement_method = "BUMP"

    def maps(self, has_normals: bool) -> dict[str, Array]:
        """Each has rows from the bottom up, columns and channels. An even one has one pixel."""
        size, maps = self._plan.size, {}
        if has_normals:
            maps["normal"] = self._bake("NORMAL", self._obj, size)
        rewired = channels.Channels(self._material)

        def numbers(*names: str, size: tuple[int, int] = size) -> list[Array]:
            rewired.show_numbers(names)
            return list(np.split(self._emitted(size), 3, axis=2))

        for name in ("color", "emission"):
            rewired.show_color(name)
            maps[name] = self._emitted(size)
        roughness, metal, gloss = numbers("roughness", "metal", "gloss")
        transparency = numbers("transparency", "", "")[0]
        small = min(size[0], _MEAN_SIDE), min(size[1], _MEAN_SIDE)
        maps["alpha"] = alpha = (1 - transparency).clip(0, 1)
        # Each BSDF has emitted by its weight, and glTF multiplies by alpha once more.
        maps |= {name: _divided(maps[name], alpha) for name in ("color", "emission")}
        maps["metal"] = _divided(metal, alpha)
        maps["roughness"] = _divided(roughness, gloss) if gloss.any() else np.ones((1, 1, 1))
        for names in (("transmission", "specular", "coat"), ("ior", "coat_roughness", "")):
            weight = (gloss if "ior" in names else alpha).mean() or 1
            baked = zip(names, numbers(*names, size=small), strict=True)
            maps |= {name: each.mean(keepdims=True) / weight for name, each in baked if name}
        if channels.occlusion_of(self._material):
            rewired.show_occlusion()
            maps["occlusion"] = self._emitted(size)[..., :1]
        return maps

    def _emitted(self, size: tuple[int, int]) -> Array:
        if reads.of(self._material, with_occlusion=False).is_uniform:
            return self._bake("EMIT", self._swatch, (1, 1))
        return self._bake("EMIT", self._obj, size)

    def _bake(self, kind: str, obj: Any, size: tuple[int, int]) -> Array:
        image = bpy.data.images.new("Baked", *size, alpha=True, float_buffer=True, is_data=True)
        image.generated_color = (0, 0, 0, 0)
        canvas.aim(self._material, image)
        for each in (self._obj, self._swatch):
            each.hide_render = each != obj
            each.select_set(each == obj)
        bpy.context.view_layer.objects.active = obj
        bpy.context.scene.cycles.samples = self._plan.samples
        bpy.ops.object.bake(type=kind, uv_layer=canvas.BAKED, margin=0, use_clear=False)
        pixels = np.empty(len(image.pixels), "f4")
        image.pixels.foreach_get(pixels)
        bpy.data.images.remove(image)
        pixels = np.nan_to_num(pixels.reshape(size[1], size[0], 4), posinf=0, neginf=0)
        return _filled(pixels[..., :3], pixels[..., 3:] > 0.5)


def _divided(values: Array, weights: Array) -> Array:
    """Where the weight is nothing, the neighbours' values stand in."""
    values, weights = np.broadcast_arrays(values, weights)
    known = weights[..., :1] > _UNSEEN
    return _filled(values / np.where(known, weights, 1), known)


def _filled(values: Array, known: Array) -> Array:
    """With the nearest known values in the gaps, so that filtering and mipmaps hide them."""
    if known.all() or not known.any():
        return values
    steps = [min(side, 2) for side in known.shape[:2]]

    def halved(array: Array) -> Array:
        return array.reshape(
            -1, steps[0], array.shape[1] // steps[1], steps[1], array.shape[2]
        ).sum(axis=(1, 3), dtype="f4")

    values, known = values.copy(), known.copy()
    # One ring of direct neighbours comes first, since it is the ring that filtering reads.
    was_known = known.copy()
    for axis, step in ((0, 1), (0, -1), (1, 1), (1, -1)):
        gained = np.roll(was_known, step, axis) & ~known
        gained[(slice(None),) * axis + (0 if step > 0 else -1,)] = False
        np.copyto(values, np.roll(values, step, axis), where=gained)
        known |= gained
    counts = halved(known)
    coarse = _filled(halved(values * known) / counts.clip(1), counts > 0)
    return np.where(known, values, coarse.repeat(steps[0], axis=0).repeat(steps[1], axis=1))


def _varies(values: Array) -> bool:
    return bool((np.ptp(values, axis=(0, 1)) > _UNSEEN / 4).any())


def _mean(values: Array) -> list[float]:
    return [round(float(number), 5) for number in values.mean(axis=(0, 1), dtype=float)]


def _srgb(linear: Array) -> Array:
    linear = linear.clip(0, 1)
    return np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)


def _material(maps: dict[str, Array], files: Files) -> Json:
    """A map that is the same all over becomes a factor. The others are added to `files`."""

    def texture(name: str, *layers: Array) -> Json:
        shape = np.broadcast_shapes(*(layer.shape[:2] for layer in layers))
        pixels = np.dstack([np.broadcast_to(each, (*shape, each.shape[2])) for each in layers])
        files[f"{name}.png"] = png.encode((pixels[::-1].clip(0, 1) * 255 + 0.5).astype("u1"))
        return {"index": f"{name}.png"}

    white = np.ones((1, 1, 1))
    varying = {name for name, values in maps.items() if _varies(values)}
    layers = {name: maps[name] if name in varying else white for name in ("metal", "roughness")}
    means = {name: [1.0] * 3 if name in varying else _mean(each) for name, each in maps.items()}
    fields: Json = {PBR: {}, "extensions": _finishes({k: v[0] for k, v in means.items()})}
    if varying & {"color", "alpha"}:
        color = _srgb(maps["color"]) if "color" in varying else np.ones((1, 1, 3))
        alpha = [maps["alpha"]] if "alpha" in varying else []
        fields[PBR]["baseColorTexture"] = texture("color", color, *alpha)
    if varying & {"metal", "roughness"}:
        packed = texture("roughness", white, layers["roughness"], layers["metal"])
        fields[PBR]["metallicRoughnessTexture"] = packed
    if "occlusion" in varying:
        fields["occlusionTexture"] = texture("occlusion", *[maps["occlusion"]] * 3)
    if "emission" in varying:
        means["emission"] = [brightest := float(maps["emission"].max())] * 3
        fields["emissiveTexture"] = texture("emission", _srgb(maps["emission"] / brightest))
    if "normal" in varying:
        fields["normalTexture"] = texture("normal", maps["normal"])
    if maps["alpha"].min() < 1 - _UNSEEN:
        # A cut-out needs no sorting, and casts a shadow of its shape. Only its rim is in between.
        is_cut_out = (abs(maps["alpha"] - 0.5) < 0.45).mean() < (maps["alpha"] < 0.05).mean() / 8
        fields["alphaMode"] = "MASK" if is_cut_out else "BLEND"
    opacity, metal, roughness = (means[name][0] for name in ("alpha", "metal", "roughness"))
    return Factors(means["color"], opacity, metal, roughness, means["emission"]).put_in(fields)


def _finishes(means: dict[str, float]) -> Json:
    extensions: Json = {}
    if means["specular"] < 0.5 - _UNSEEN:
        extensions["KHR_materials_specular"] = {"specularFactor": fraction(2 * means["specular"])}
    elif means["specular"] > 0.5 + _UNSEEN:
        extensions["KHR_materials_specular"] = {"specularColorFactor": [2 * means["specular"]] * 3}
    if transmission := fraction(means["transmission"]):
        extensions["KHR_materials_transmission"] = {"transmissionFactor": transmission}
        extensions["KHR_materials_ior"] = {"ior": max(means["ior"], 1)}
    if coat := fraction(means["coat"]):
        extensions["KHR_materials_clearcoat"] = {
            "clearcoatFactor": coat,
            "clearcoatRoughnessFactor": fraction(means["coat_roughness"]),
        }
    return extensions
