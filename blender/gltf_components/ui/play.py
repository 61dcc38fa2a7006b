"""Play, Stop and Keep: the buttons, the popover, and the question before a project first runs."""

import textwrap
import time
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, PointerProperty, StringProperty

from .. import preferences, project
from ..hooks import Hooks
from ..play import commands, session, trails, viewpoint
from ..play.files import Changed, Json
from ..play.keep import Question
from ..play.session import PlayError
from ..prefab_tools import trail
from .text import BOX, ICON, paragraph

_STARTS = [
    ("LEVEL", "Level", "Start where the game does by itself"),
    ("CURSOR", "3D Cursor", "Start at the 3D cursor, facing as the view does"),
    ("VIEW", "View", "Start at the viewport's eye"),
]
# That many of the widest letters fit.
_DIALOG_PIXELS, _DIALOG_LETTERS = 540, 46
_POLL_SECONDS = 0.02
_LINES_SHOWN = 10


class Settings(bpy.types.PropertyGroup):
    """They are the window manager's, so that a change is no edit of the .blend."""

    follows_view: BoolProperty(
        name="Camera Follows View",
        description="Have the game's camera look as the viewport does",
        get=lambda _settings: session.follows_view,
        set=lambda _settings, follows: setattr(session, "follows_view", follows),
    )


def _start(context: Any, start: str) -> Json | None:
    views = (view for scene, view in viewpoint.viewports() if scene == context.scene)
    view = getattr(context.space_data, "region_3d", None) or next(views, None)
    if start == "VIEW" and view is None:
        raise PlayError("There is no 3D viewport to start from")
    find = viewpoint.start_at_view if start == "VIEW" else viewpoint.start_at_cursor
    return None if start == "LEVEL" else find(context.scene, view)


# None of these but Keep is a step to undo, so none marks the .blend as changed.
class Play(bpy.types.Operator):
    bl_idname = "gltf_components.play"
    bl_label = "Play"

    start: EnumProperty(name="From", items=_STARTS, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, _context: Any, properties: Any) -> str:
        where = next(text for name, _, text in _STARTS if name == properties.start)
        title = "" if properties.start == "LEVEL" else "Play From Here. "
        return f"{title}Export the level, turn Live on, and run the game or the viewer. {where}"

    def invoke(self, context: Any, _event: Any) -> set[str]:
        folder = commands.project_folder()
        if folder is None or commands.allowed(folder):
            return self.execute(context)
        bpy.ops.gltf_components.allow_game("INVOKE_DEFAULT", folder=str(folder), start=self.start)
        return {"CANCELLED"}

    def execute(self, context: Any) -> set[str]:
        return _play(self, context)


def _play(operator: Any, context: Any) -> set[str]:
    try:
        session.play(context.scene, _start(context, operator.start))
    except PlayError as error:
        operator.report({"ERROR"}, str(error))
        return {"CANCELLED"}
    return {"FINISHED"}


class AllowGame(bpy.types.Operator):
    """Let Play run this project from now on"""

    bl_idname = "gltf_components.allow_game"
    bl_label = "Run This Project?"
    bl_options = {"INTERNAL"}

    folder: StringProperty(options={"SKIP_SAVE"})
    command: StringProperty(
        name="Command",
        description=preferences.COMMAND_HELP,
        default=preferences.DEFAULT_COMMAND,
        options={"SKIP_SAVE"},
    )
    start: EnumProperty(items=_STARTS, options={"SKIP_SAVE"})

    def invoke(self, context: Any, _event: Any) -> Any:
        return context.window_manager.invoke_props_dialog(self, width=_DIALOG_PIXELS)

    def draw(self, _context: Any) -> None:
        layout = self.layout
        layout.label(text="This file's manifest is in the project")
        path = layout.box().column(align=True)
        # Blender would cut a long path short, and a hidden letter could disguise one.
        shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in self.folder)
        for line in textwrap.wrap(shown, _DIALOG_LETTERS, drop_whitespace=False):
            path.label(text=line, translate=False)
        layout.label(
            text="Its code can do all that you can. Run it only if you trust it.", icon="ERROR"
        )
        layout.prop(self, "command")

    def execute(self, context: Any) -> set[str]:
        if not commands.allowed(Path(self.folder)):
            preferences.add_game(self.folder, self.command)
        return _play(self, context)


class Stop(bpy.types.Operator):
    """End the game, or its build. The trails stay"""

    bl_idname = "gltf_components.stop"
    bl_label = "Stop"

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return session.current is not None

    def execute(self, _context: Any) -> set[str]:
        session.stop()
        return {"FINISHED"}


class _Keep:
    bl_options = {"UNDO"}
    takes_poses: bool

    @classmethod
    def poll(cls: Any, context: Any) -> bool:
        if reason := _why_not_keep(context):
            cls.poll_message_set(reason)
        return not reason

    def invoke(self: Any, context: Any, _event: Any) -> set[str]:
        try:
            self._question = Question(context.scene, context.selected_objects)
        except PlayError as error:
            return _fail(self, error)
        self._timer = context.window_manager.event_timer_add(_POLL_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self: Any, context: Any, _event: Any) -> set[str]:
        try:
            if (changes := self._question.answer()) is None:
                return {"PASS_THROUGH"}
            result: set[str] = self._take(context, changes)
        except PlayError as error:
            result = _fail(self, error)
        self.cancel(context)
        return result

    def cancel(self: Any, context: Any) -> None:
        context.window_manager.event_timer_remove(self._timer)

    def execute(self: Any, context: Any) -> Any:
        """A script expects the change to be there when its call returns."""
        try:
            self._question = Question(context.scene, context.selected_objects)
            while (changes := self._question.answer()) is None:
                time.sleep(_POLL_SECONDS)
            return self._take(context, changes)
        except PlayError as error:
            return _fail(self, error)

    def _take(self: Any, context: Any, changes: list[Changed]) -> set[str]:
        if not self._question.is_about(context.scene) or context.mode != "OBJECT":
            raise PlayError("Nothing was kept, as the scene or the mode changed meanwhile")
        outcome = self._question.keep(context.scene, changes, self.takes_poses)
        session.shown.unkept = outcome.left
        project.redraw()
        for reason in outcome.left[:_LINES_SHOWN]:
            self.report({"WARNING"}, f"Not kept: {reason}")
        if not outcome.left:
            what = "poses" if self.takes_poses else "values"
            kept = f"Kept the {what} of {textwrap.shorten(', '.join(sorted(outcome.kept)), 200)}"
            self.report({"INFO"}, kept if outcome.kept else f"The game has the same {what}")
        return {"FINISHED" if outcome.kept else "CANCELLED"}


def _fail(operator: Any, error: PlayError) -> set[str]:
    operator.report({"ERROR"}, str(error))
    return {"CANCELLED"}


def _why_not_keep(context: Any) -> str:
    if not (session.current and session.current.has_answered):
        return "The game must be playing"
    if trail.stops(context.scene) or not session.current.is_in(context.scene):
        return "Go back to the level that the game is playing"
    # A step of undo in another mode would not hold the objects.
    if context.mode != "OBJECT":
        return "Go to Object Mode"
    return "" if context.selected_objects else "Select the objects to keep"


class KeepPoses(_Keep, bpy.types.Operator):
    """Move and turn the selected objects to where they now are in the game"""

    bl_idname = "gltf_components.keep_poses"
    bl_label = "Keep Poses"
    takes_poses = True


class KeepValues(_Keep, bpy.types.Operator):
    """Give the selected objects' components the values that they now have in the game"""

    bl_idname = "gltf_components.keep_values"
    bl_label = "Keep Values"
    takes_poses = False


class ClearTrails(bpy.types.Operator):
    """Remove the trails that the game has left so far"""

    bl_idname = "gltf_components.clear_trails"
    bl_label = "Clear Trails"

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return bool(trails.trails)

    def execute(self, _context: Any) -> set[str]:
        if session.current:
            trails.clear()
        else:
            trails.start(None)
        project.redraw()
        return {"FINISHED"}


class CopyOutput(bpy.types.Operator):
    """Copy what the game and its build have printed to the clipboard"""

    bl_idname = "gltf_components.copy_game_output"
    bl_label = "Copy Output"

    @classmethod
    def poll(cls, _context: Any) -> bool:
        return session.shown.output is not None

    def execute(self, context: Any) -> set[str]:
        assert session.shown.output
        context.window_manager.clipboard = "\n".join(session.shown.output.lines.copy())
        return {"FINISHED"}


def draw_buttons(layout: Any) -> None:
    """A row of buttons, and only as much more as the moment needs, since components come next."""
    row, shown = layout.row(align=True), session.shown
    if session.current:
        row.operator(Stop.bl_idname, icon="SNAP_FACE", depress=True)
    else:
        row.operator(Play.bl_idname, icon="PLAY")
    row.operator(Play.bl_idname, text="", icon="PIVOT_CURSOR").start = "CURSOR"
    row.operator(Play.bl_idname, text="", icon="HIDE_OFF").start = "VIEW"
    arrow = row.row(align=True)
    arrow.ui_units_x = 1
    arrow.popover(PlayPopover.bl_idname, text="")
    if shown.status == session.PLAYING:
        row = layout.row(align=True)
        row.operator(KeepPoses.bl_idname)
        row.operator(KeepValues.bl_idname)
    elif shown.status:
        layout.label(text=shown.status, icon="TIME" if session.current else "NONE")
    if messages := _messages():
        paragraph(layout, *messages[0])
    if len(messages) > 1:
        layout.popover(PlayPopover.bl_idname, text=f"And {len(messages) - 1} more")


def _messages() -> list[tuple[str, str, bool]]:
    """Each with its icon, and whether it is an error."""
    shown = session.shown
    warnings = [*shown.warnings, *(f"Not kept: {reason}" for reason in shown.unkept)]
    return [(e, "CANCEL", True) for e in shown.errors] + [(w, "ERROR", False) for w in warnings]


def _draw_in_view_menu(menu: Any, _context: Any) -> None:
    """Blender's search finds only what is in a menu."""
    layout = menu.layout
    layout.separator()
    layout.operator_context = "INVOKE_DEFAULT"
    layout.operator(Play.bl_idname, icon="PLAY")
    for start, name, _ in _STARTS[1:]:
        layout.operator(Play.bl_idname, text=f"Play From {name}").start = start
    for operator in (Stop, KeepPoses, KeepValues):
        layout.operator(operator.bl_idname)


class PlayPopover(bpy.types.Panel):
    """The game's camera, command, trails and messages"""

    bl_idname = "GLTF_COMPONENTS_PT_play"
    bl_label = "Play"
    bl_space_type, bl_region_type = "VIEW_3D", "HEADER"
    bl_ui_units_x = 20

    def draw(self, context: Any) -> None:
        layout, messages = self.layout, _messages()
        layout.prop(context.window_manager.gltf_components_play, "follows_view")
        if (folder := commands.project_folder()) and (game := commands.allowed(folder)):
            layout.prop(game, "command")
        row = layout.row()
        row.operator(ClearTrails.bl_idname, icon="TRASH")
        row.operator(CopyOutput.bl_idname, icon="COPYDOWN")
        for message in messages[:_LINES_SHOWN]:
            paragraph(layout, *message, width=self.bl_ui_units_x * ICON - BOX)
        if len(messages) > _LINES_SHOWN:
            layout.label(text=f"And {len(messages) - _LINES_SHOWN} more")


CLASSES = (Settings, Play, AllowGame, Stop, KeepPoses, KeepValues, ClearTrails, CopyOutput)
_register, _unregister = bpy.utils.register_classes_factory((*CLASSES, PlayPopover))
_HOOKS = Hooks(menus={"VIEW3D_MT_view": _draw_in_view_menu})


def register() -> None:
    _register()
    _HOOKS.register()
    bpy.types.WindowManager.gltf_components_play = PointerProperty(type=Settings)


def unregister() -> None:
    del bpy.types.WindowManager.gltf_components_play
    _HOOKS.unregister()
    _unregister()
