"""Connect to Game: fills in the Level panel from the folder that the .blend is saved in."""

import contextlib
import json
from pathlib import Path
from typing import Any

import bpy

from .. import project
from ..model.schema import FORMAT
from .text import paragraph

_ASSETS = "assets"
_MANIFESTS = (f"{_ASSETS}/components.json", "components.json")
# Other tools have a `components.json` too. A manifest names its format in its first lines.
_HEAD_BYTES = 400


def nearest_manifest() -> Path | None:
    """The manifest in the open file's folder, or in the nearest folder above it that has one."""
    folders = Path(bpy.data.filepath).parents if bpy.data.filepath else ()
    return next(filter(_is_manifest, (f / name for f in folders for name in _MANIFESTS)), None)


def _is_manifest(file: Path) -> bool:
    with contextlib.suppress(OSError), file.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
        # PowerShell 5 writes UTF-16.
        return f'"{FORMAT}"' in head.decode(json.detect_encoding(head), "replace")
    return False


class Connect(bpy.types.Operator):
    """Use the components of the game in whose folder this file is, and export to its assets"""

    bl_idname = "gltf_components.connect"
    bl_label = "Connect to Game"
    bl_options = {"UNDO"}

    def execute(self, context: Any) -> set[str]:
        manifest = nearest_manifest()
        if manifest is None:
            message = "There is no components.json in or above this file's folder"
            self.report({"ERROR"}, f"{message}. Run the game once, and save the file in its folder")
            return {"CANCELLED"}
        level = context.scene.gltf_components_level
        level.manifest = project.portable(str(manifest))
        assets = manifest.parent if manifest.parent.name == _ASSETS else manifest.parent / _ASSETS
        file = assets / f"{Path(bpy.data.filepath).stem}.gltf"
        # A file that is there already is another's, and Live would overwrite it.
        if not level.path and assets.is_dir() and not file.exists():
            level.path = project.portable(str(file))
        if level.path:
            self.report({"INFO"}, f"Using {level.manifest}, and exporting to {level.path}")
        else:
            self.report({"WARNING"}, f"Using {level.manifest}. Choose a file as Export To")
        return {"FINISHED"}


def draw_button(layout: Any, explains: bool = False) -> None:
    """Offer the game's components to a file that has no manifest."""
    if project.manifest_path():
        return
    if nearest_manifest():
        layout.operator(Connect.bl_idname, icon="LINKED")
    elif explains:
        advice = "For your game's components, run it once and save this file in its folder"
        paragraph(layout, advice, "INFO")


CLASSES = (Connect,)
