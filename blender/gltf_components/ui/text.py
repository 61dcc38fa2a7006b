"""Fitting text to a panel. Blender cuts what is too long, and wraps nothing.

Widths are in pixels at a UI scale of 1.
"""

from functools import lru_cache
from typing import Any

import blf
import bpy

# The width of an icon, of a checkbox, and of a button that has only an icon.
ICON = 20
# What a box takes from the width of its contents.
BOX = 10
# The space that Blender leaves round the text of a label.
PADDING = 9
# What a region takes from the width of a panel's contents. The sidebar also has its tabs.
_MARGINS = {"UI": 54, "WINDOW": 32}
_POPUP_WIDTH = 300
_MOST_LETTERS = 400


def panel_width() -> float:
    """The room in the panel that is being drawn."""
    region = bpy.context.region
    if region is None or region.type not in _MARGINS:
        return _POPUP_WIDTH
    # An artist can zoom a region.
    left, right = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
    return float((right - left) / _scale() - _MARGINS[region.type])


def _scale() -> float:
    return bpy.context.preferences.system.ui_scale or 1.0


def width_of(text: str) -> float:
    return _measure(text, bpy.context.preferences.ui_styles[0].widget.points * _scale()) / _scale()


@lru_cache(maxsize=4096)
def _measure(text: str, size: float) -> float:
    blf.size(0, size)
    return float(blf.dimensions(0, text)[0])


def wrap(text: str, width: float) -> list[str]:
    """The lines of a text. A word that is wider than a line, such as a path, is broken."""
    lines, width = [""], max(width, 3 * ICON)
    for word in text[:_MOST_LETTERS].split():
        if width_of(joined := f"{lines[-1]} {word}".lstrip()) <= width:
            lines[-1] = joined
            continue
        if lines[-1]:
            lines.append("")
        for letter in word:
            if width_of(lines[-1] + letter) > width:
                lines.append("")
            lines[-1] += letter
    return [*lines, "..."] if len(text) > _MOST_LETTERS else lines


def paragraph(layout: Any, text: str, icon: str, alert: bool = False, width: float = 0) -> None:
    """`width` is the room that it has. If none is given, that is a box in the panel."""
    column = layout.column(align=True)
    column.alert = alert
    column.scale_y = 0.8
    for index, line in enumerate(wrap(text, (width or panel_width() - BOX) - ICON - BOX)):
        column.label(text=line, icon="BLANK1" if index else icon, translate=False)
