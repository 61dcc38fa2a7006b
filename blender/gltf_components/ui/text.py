"""Text longer than a panel is wide."""

import textwrap
from typing import Any

import bpy

# At a UI scale of 1.
_PIXELS_PER_LETTER = 6.5
_MARGIN_PIXELS = 90


def paragraph(layout: Any, text: str, icon: str, alert: bool = False) -> None:
    region, scale = bpy.context.region, bpy.context.preferences.system.ui_scale or 1.0
    width = (region.width / scale - _MARGIN_PIXELS) / _PIXELS_PER_LETTER if region else 60
    column = layout.column(align=True)
    column.alert = alert
    column.scale_y = 0.8
    for index, line in enumerate(textwrap.wrap(text, max(int(width), 16), max_lines=8)):
        column.label(text=line, icon="BLANK1" if index else icon, translate=False)
