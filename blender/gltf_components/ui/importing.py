"""File > Import > Level with Components."""

from typing import Any

import bpy

from .. import project
from ..hooks import Hooks
from ..importing import import_level
from .files import ChoosesFile


class ImportLevel(ChoosesFile, bpy.types.Operator):
    """Add an exported level to the scene, with its components, curves, references and ids"""

    bl_idname = "gltf_components.import_level"
    bl_label = "Import Level"

    def invoke(self, context: Any, _event: Any) -> set[str]:
        return self.browse(context)

    def execute(self, context: Any) -> set[str]:
        try:
            warnings = import_level(project.absolute(self.filepath), context.scene)
        except ValueError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        for warning in warnings:
            self.report({"WARNING"}, warning)
        return {"FINISHED"}


def _draw_in_import_menu(menu: Any, _context: Any) -> None:
    menu.layout.operator(ImportLevel.bl_idname, text="Level with Components (.glb/.gltf)")


CLASSES = (ImportLevel,)
HOOKS = Hooks(menus={"TOPBAR_MT_file_import": _draw_in_import_menu})
