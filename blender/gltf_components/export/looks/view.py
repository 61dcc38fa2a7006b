"""The view transform as a table, which Blender makes by showing every colour through it."""

import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import bpy
import numpy as np

from . import png
from .emission import read_image
from .worker import Files

# The table's steps, as `RenderWorld::view_table` describes them.
_STEPS = 0.18 * 2 ** np.linspace(-11, 12, 64)
_WHITE_BALANCE = ("use_white_balance", "white_balance_temperature", "white_balance_tint")
_CURVE_MAPPING = ("tone", "extend", "use_clip", "black_level", "white_level")

Settings = tuple[tuple[str, Any], ...]


class View(NamedTuple):
    """A scene's colour management, apart from the exposure that comes before all of it."""

    configuration: str
    display: str
    # In the order in which they can be set.
    settings: Settings
    mapping: Settings = ()
    # For each curve, each point's place and handle type.
    curves: tuple[tuple[tuple[Any, str], ...], ...] = ()

    @staticmethod
    def of(scene: Any) -> "View":
        settings, names = scene.view_settings, ["view_transform", "look", "gamma"]
        if getattr(settings, "use_white_balance", False):
            names += _WHITE_BALANCE
        view = View(os.environ.get("OCIO", ""), scene.display_settings.display_device, ())
        if settings.use_curve_mapping:
            # Curves come before the exposure, so with them the table depends on it.
            names += ["exposure", "use_curve_mapping"]
            mapping = settings.curve_mapping
            points = (((p.location[:], p.handle_type) for p in c.points) for c in mapping.curves)
            curves = tuple(map(tuple, points))
            view = view._replace(mapping=_read(mapping, _CURVE_MAPPING), curves=curves)
        return view._replace(settings=_read(settings, names))

    @property
    def only_clips(self) -> bool:
        return self.settings == (("view_transform", "Standard"), ("look", "None"), ("gamma", 1))


def _read(struct: Any, names: Any) -> Settings:
    values = ((name, getattr(struct, name)) for name in names)
    return tuple((name, value[:] if hasattr(value, "__len__") else value) for name, value in values)


def make_table(_block: None, view: View) -> Files:
    """Runs in the baker's Blender."""
    scene = bpy.context.scene
    try:
        _apply(view, scene.view_settings)
    except TypeError:
        # A game's window is sRGB, but some views exist only for another display.
        scene.display_settings.display_device = view.display
        _apply(view, scene.view_settings)
    blue, green, red = np.meshgrid(_STEPS, _STEPS, _STEPS, indexing="ij")
    colors = np.stack([red, green, blue], axis=-1).reshape(-1, len(_STEPS), 3)
    colors = np.insert(colors / 2**scene.view_settings.exposure, 3, 1, axis=2)
    image = bpy.data.images.new("Colors", colors.shape[1], colors.shape[0], float_buffer=True)
    image.pixels.foreach_set(colors.astype("f").ravel())
    scene.render.dither_intensity = 0
    with tempfile.TemporaryDirectory() as folder:
        file = str(Path(folder, "table.png"))
        image.save_render(file, scene=scene)
        # Blender's own file is larger, and may hold a date.
        return {"view_table": png.encode(np.rint(255 * read_image(file)).astype("u1"))}


def _apply(view: View, settings: Any) -> None:
    for name, value in view.settings:
        setattr(settings, name, value)
    if not view.curves:
        return
    mapping = settings.curve_mapping
    for name, value in view.mapping:
        setattr(mapping, name, value)
    for curve, points in zip(mapping.curves, view.curves, strict=True):
        while len(curve.points) < len(points):
            curve.points.new(0.5, 0.5)
        for point, (location, handle_type) in zip(curve.points, points, strict=True):
            point.location, point.handle_type = location, handle_type
    mapping.update()
