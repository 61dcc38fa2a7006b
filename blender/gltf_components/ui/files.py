"""What the operators that ask for a glTF file share."""

from typing import Any

from bpy.props import StringProperty

from ..api import PATH_OPTIONS


class ChoosesFile:
    bl_options = {"UNDO"}

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", *PATH_OPTIONS})
    filter_glob: StringProperty(default="*.glb;*.gltf", options={"HIDDEN"})

    def browse(self, context: Any) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}
