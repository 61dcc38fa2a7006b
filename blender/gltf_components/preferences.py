"""The user's own settings, which no .blend can change. They alone say what Play may run."""

from typing import Any

import bpy
from bpy.props import CollectionProperty, IntProperty, StringProperty

DEFAULT_COMMAND = "cargo run"
COMMAND_HELP = "What Play runs in this folder. No shell reads it, but quotes keep words together"


def _note_change(_changed: Any, context: Any) -> None:
    # Blender saves its preferences at exit only if it knows of a change.
    context.preferences.is_dirty = True


class Game(bpy.types.PropertyGroup):
    """A project that the user lets Play run."""

    # Blender's own file browser could make these paths relative to whichever .blend is open.
    folder: StringProperty(
        name="Folder", description="The whole path of the game's project", update=_note_change
    )
    command: StringProperty(
        name="Command", description=COMMAND_HELP, default=DEFAULT_COMMAND, update=_note_change
    )


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    games: CollectionProperty(type=Game)
    viewer: StringProperty(
        name="Viewer",
        description="The program that Play starts if there is no game: its name or its whole path",
        default="gltf-components-viewer",
    )

    def draw(self, _context: Any) -> None:
        self.layout.label(text="Games That Play May Run")
        for index, game in enumerate(self.games):
            row = self.layout.row(align=True)
            row.prop(game, "folder", text="", icon="FILE_FOLDER")
            row.prop(game, "command", text="", icon="CONSOLE")
            row.operator(RemoveGame.bl_idname, text="", icon="X").index = index
        self.layout.operator(AddGame.bl_idname, icon="ADD")
        self.layout.prop(self, "viewer")


def get() -> Any:
    return bpy.context.preferences.addons[__package__].preferences


def add_game(folder: str, command: str = DEFAULT_COMMAND) -> None:
    game = get().games.add()
    game.folder, game.command = folder, command


class AddGame(bpy.types.Operator):
    """Give a folder and a command, such as those of a game that is already built"""

    bl_idname = "gltf_components.add_game"
    bl_label = "Add Game"
    bl_options = {"INTERNAL"}

    def execute(self, _context: Any) -> set[str]:
        add_game("")
        return {"FINISHED"}


class RemoveGame(bpy.types.Operator):
    """Have Play ask again before it runs this project"""

    bl_idname = "gltf_components.remove_game"
    bl_label = "Remove Game"
    bl_options = {"INTERNAL"}

    index: IntProperty()

    def execute(self, context: Any) -> set[str]:
        get().games.remove(self.index)
        _note_change(self, context)
        return {"FINISHED"}


register, unregister = bpy.utils.register_classes_factory((Game, AddGame, RemoveGame, Preferences))
