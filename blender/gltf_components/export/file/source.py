"""What a level records of the scene that it came from."""

import os
from pathlib import Path
from typing import Any

import bpy

# `extras_meta.source`: the scene's name, and the .blend as `blend`, a path from the level, or as
# `name` alone. A .blend that was never saved has neither.
Source = dict[str, str]


def source(scene: Any, file: Path) -> Source:
    """What a level at `file` records of this scene."""
    if not bpy.data.filepath:
        return {"scene": scene.name}
    blend = Path(os.path.abspath(bpy.data.filepath))
    shared = next((folder for folder in blend.parents if folder in file.parents), None)
    # A path that comes down from above the project would show the artist's own folders.
    if shared is None or shared == shared.parent or _enters_home(shared, blend):
        return {"name": blend.name, "scene": scene.name}
    return {"blend": Path(os.path.relpath(blend, file.parent)).as_posix(), "scene": scene.name}


def _enters_home(start: Path, blend: Path) -> bool:
    """Whether the way from a folder down to a .blend names someone's home folder."""
    home = Path(os.path.expanduser("~"))
    named = (folder for folder in blend.parents if start in folder.parents)
    return any(each == home or each.parent.name in ("home", "Users") for each in named)
