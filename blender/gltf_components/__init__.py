"""Edit a Rust game's components in Blender, and export them with the level.

The way of the data: `model` reads the manifest and knows what values mean, `storage` keeps them
in the .blend, `ui` and `api` edit them, `export` writes them as glTF extras, and `importing`
reads them back. `previews` and `overlays` show them in the viewport, and `play` runs the game.
"""

from . import (
    api,
    game_report,
    live,
    migrations,
    overlays,
    override_backup,
    overrides,
    play,
    preferences,
    previews,
    project,
    relocation,
    storage,
    ui,
)
from .export import level

# Blender's glTF exporter and importer look for these names on an add-on's top-level module.
from .export.blender_exporter.hook import Hook as glTF2ExportUserExtension
from .export.scene import ids
from .importing.stock import Hook as glTF2ImportUserExtension
from .prefab_tools import assets, in_place, unpack
from .previews import after_export as glTF2_post_export_callback
from .previews import before_export as glTF2_pre_export_callback
from .previews import instances

__all__ = [
    "glTF2ExportUserExtension",
    "glTF2ImportUserExtension",
    "glTF2_post_export_callback",
    "glTF2_pre_export_callback",
    "register",
    "unregister",
]

bl_info = {
    "name": "glTF Components",
    "description": "Edit a Rust game's components and export them with the level",
    "author": "The gltf-components contributors",
    "version": (0, 3, 0),
    "blender": (3, 4, 0),
    "location": "Properties > Object, Mesh, Material and Scene",
    "category": "Import-Export",
}

_PARTS = (
    preferences,
    storage,
    api,
    project,
    relocation,
    migrations,
    ids,
    level,
    live,
    game_report,
    overrides,
    previews,
    instances,
    unpack,
    in_place,
    assets,
    overlays,
    override_backup,
    play,
    ui,
)


def register() -> None:
    for part in _PARTS:
        part.register()


def unregister() -> None:
    for part in reversed(_PARTS):
        part.unregister()
