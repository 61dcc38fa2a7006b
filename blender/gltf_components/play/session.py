"""One press of Play, until its game ends. Nothing of it is in the .blend."""

import atexit
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy

from .. import holders, live, project
from ..export.report import Report
from ..hooks import Hooks
from ..prefab_tools import trail
from . import commands, trails, viewpoint
from .files import VARIABLE, BadFileError, Files, Ids, Json, Request
from .process import Output, Process

PLAYING = "Playing"

_TICK_SECONDS = 1 / 30
# A game that has run for this long without a word will hardly say one.
_SILENT_SECONDS = 15
_SILENCE = "The game has not answered. It must be a debug build that supports Play"
# More than the supervisor gives a game to end.
_QUIT_SECONDS = 3


class PlayError(Exception):
    """Play cannot do as it is asked."""


@dataclass
class Shown:
    """What the panels show. It outlasts the game, until the next Play."""

    status: str = ""
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    # What the last Keep left out.
    unkept: list[str] = field(default_factory=list)
    output: Output | None = None


class Session:
    def __init__(self, level: Path, asset_root: Path | None, start: Json | None) -> None:
        """Starts the game. Raises CommandError or OSError."""
        command = commands.command(level, asset_root)
        self.files, self.has_answered = Files(level), False
        # Whether Play turned Live on, and so turns it off again.
        self.owns_live = False
        # How many times Keep has asked. The game answers only the last.
        self.questions = 0
        self._request = Request(start)
        self._cameras: dict[int, Json] = {}
        self._followed = 0
        self._built = time.monotonic()
        self._problems: list[str] = []
        self.files.remove()
        self._request.view = self._camera()
        try:
            self.files.write(self._request)
            self.process = Process(command, {VARIABLE: str(level)})
        except OSError:
            self.files.remove()
            raise

    def is_in(self, scene: Any) -> bool:
        """Whether a scene is the level, or a prefab that is open in it."""
        return trail.level_file(scene) == self.files.level

    def ask(self, objects: list[Ids]) -> None:
        """Ask how these objects have changed in the game. Raises OSError."""
        self.questions += 1
        self._request.keep = {"request": self.questions, "objects": objects}
        self.files.write(self._request)

    def send_view(self) -> None:
        if (view := self._camera()) != self._request.view:
            before, self._request.view = self._request.view, view
            try:
                self.files.write(self._request)
            except OSError:
                # On Windows the game may have the file open. The next tick tries again.
                self._request.view = before

    def _camera(self) -> Json | None:
        """That of the viewport that was moved last."""
        if not follows_view:
            return None
        views = [(scene, view) for scene, view in viewpoint.viewports() if self.is_in(scene)]
        now = {view.as_pointer(): viewpoint.camera(scene, view) for scene, view in views}
        moved = [key for key in now if self._cameras.get(key, now[key]) != now[key]]
        self._followed = next((key for key in (*moved, self._followed, *now) if key in now), 0)
        self._cameras = now
        return now.get(self._followed, self._request.view)

    def listen(self) -> bool:
        """Take in what the game has told, and return whether there was anything."""
        try:
            state = self.files.new_state()
        except BadFileError as error:
            self._problems = [str(error)]
            return True
        if state:
            self.has_answered, self._problems = True, state.problems
            trails.follow(state.marked)
        return state is not None

    def describe(self) -> tuple[str, list[str]]:
        """A word or two on what the game is doing, and the warnings."""
        if self.has_answered:
            return PLAYING, self._problems
        if progress := self.process.output.progress:
            self._built = time.monotonic()
            return progress, self._problems
        if time.monotonic() - self._built < _SILENT_SECONDS:
            return "Starting", self._problems
        return "Running", self._problems or [_SILENCE]


current: Session | None = None
shown = Shown()
# Whether the game's camera follows the viewport.
follows_view = False

# Those whose games have been told to end, and may still write.
_ending: list[Session] = []
_was_in_prefab = False


def play(scene: Any, start: Json | None = None) -> None:
    """Export the level, and start its game in place of any other. Raises PlayError."""
    global current, shown
    if (stops := trail.stops(scene)) and stops[0].blend:
        raise PlayError("The level is in another .blend. Go back to it first")
    scene = trail.level(scene)
    stop()
    shown, was_live = Shown(), live.is_on(scene)
    root = scene.gltf_components_level.asset_root
    try:
        # Live does not wait for bakes, and has the game follow them when they are done.
        live.switch(scene, True)
        live.sync(scene)
        level = holders.export_file(scene)
        if (errors := Report.latest(scene).errors) or not level:
            raise PlayError("\n".join(["The level cannot be exported", *map(str, errors)]))
        current = Session(level, project.absolute(root) if root else None, start)
    except commands.CommandError as error:
        shown = Shown("Cannot start", errors=[str(error)])
        raise PlayError(str(error)) from error
    except OSError as error:
        raise PlayError(f"Cannot start the game: {error}") from error
    finally:
        if current is None and not was_live:
            live.switch(scene, False)
        project.redraw()
    current.owns_live = not was_live
    shown = Shown("Starting", output=current.process.output)
    trails.start(level)
    if not bpy.app.timers.is_registered(tick):
        bpy.app.timers.register(tick, persistent=True)


def stop() -> None:
    if session := _let_go():
        shown.status, shown.warnings, shown.unkept = "", [], []
        for scene in filter(live.is_on, project.local_scenes()) if session.owns_live else ():
            if session.is_in(scene):
                live.switch(scene, False)
        project.redraw()


def _let_go() -> Session | None:
    """Tell the game to end, and touch none of Blender's data."""
    global current
    session, current = current, None
    if session:
        session.process.stop()
        _ending.append(session)
    return session


def tick() -> float | None:
    if current:
        _follow(current)
    _tidy()
    return _TICK_SECONDS if current or _ending else None


def _follow(session: Session) -> None:
    session.send_view()
    if session.listen():
        _redraw_viewports()
    if (status := session.process.status) is not None:
        stop()
        if status:
            is_unbuilt = session.process.output.progress and not session.has_answered
            shown.status = "The build failed" if is_unbuilt else f"Ended with status {status}"
            shown.errors = session.process.output.reasons() or ["It printed nothing"]
        elif not session.has_answered:
            shown.status, shown.warnings = "Ended", [_SILENCE, *session.process.output.reasons()]
    elif (now := session.describe()) != (shown.status, shown.warnings):
        shown.status, shown.warnings = now
        project.redraw()


def _redraw_viewports() -> None:
    """Their panels are slower to draw, and have not changed."""
    for window in bpy.context.window_manager.windows:
        for area in (area for area in window.screen.areas if area.type == "VIEW_3D"):
            for region in (region for region in area.regions if region.type == "WINDOW"):
                region.tag_redraw()


def _tidy() -> None:
    for session in [each for each in _ending if each.process.status is not None]:
        _ending.remove(session)
        if not current or current.files.level != session.files.level:
            session.files.remove()


def _before_load(*_: Any) -> None:
    global _was_in_prefab
    _was_in_prefab = bool(trail.stops(bpy.context.scene))


def _after_load(*_: Any) -> None:
    """Opening a file ends the game, unless that is a step of Edit Prefab or of its Back."""
    global shown
    scene = bpy.context.window_manager.windows[0].scene
    is_of_level = trails.is_of(trail.level_file(scene))
    if not is_of_level or not (_was_in_prefab or trail.stops(scene)):
        stop()
        trails.start(None)
        shown = Shown()


def _quit() -> None:
    _let_go()
    for session in _ending:
        session.process.wait(_QUIT_SECONDS)
    _tidy()


# Edit Prefab's handler has to come first, as it says where the file is seen from.
_HOOKS = Hooks(handlers={"load_pre": _before_load, "load_post": _after_load}, timers=[tick])


def register() -> None:
    _HOOKS.register()
    atexit.register(_quit)


def unregister() -> None:
    atexit.unregister(_quit)
    _quit()
    _HOOKS.unregister()
