"""Edit Prefab and Back: going to a prefab's own scene and returning, with the picture unchanged.

`trail` knows where the artist has come from, and `previews.surroundings` shows the level.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix

from .. import holders, importing, live, previews, project
from ..export.level import export_scenes, export_unasked
from ..export.scene import ids
from ..hooks import Hooks
from . import files, trail
from .trail import Stop

_POLL_SECONDS = 0.25


@dataclass
class _Journey:
    """What to do once another .blend is open. Blender may first ask about unsaved changes."""

    blend: Path
    arrive: Callable[[], None]
    is_live: bool


_journey: _Journey | None = None
# For each window in turn, its stops, and the way from the space of its views to the level's.
_seen: list[tuple[list[Stop], Any]] = []


def enter(holder: Any) -> None:
    """Open a holder's prefab. Raises ValueError."""
    file = holders.file_of(holder)
    assert file is not None
    blend, name = files.source(file)
    stops = _stops_to(holder)
    # Live leaves the level alone from here on, so it must have the last edit.
    live.sync(project.window().scene)

    def arrive() -> None:
        scene = files.scene_of(file) or bpy.data.scenes.get((name, None)) or project.window().scene
        trail.arrive(scene, stops)
        _open(scene, file, stops)

    if blend is None:
        _open(bpy.data.scenes[name, None], file, stops)
        push_undo("Edit Prefab")
    else:
        # There is no way back to a file that was never saved.
        stops = [stop.from_outside() for stop in stops] if bpy.data.filepath else []
        _travel(blend, arrive, asks=True)


def enter_imported(holder: Any) -> list[str]:
    """Open a prefab that has no source in a new scene. Returns warnings, or raises ValueError."""
    file, level, stops = holders.file_of(holder), project.window().scene, _stops_to(holder)
    assert file is not None
    scene = files.new_scene(file, level)
    project.window().scene = scene
    try:
        warnings = importing.import_level(file, scene)
    except ValueError:
        project.window().scene = level
        bpy.data.batch_remove([*scene.objects, scene])
        raise
    project.window().scene = level
    _open(scene, file, stops)
    push_undo("Edit Prefab")
    return warnings


def leave() -> None:
    """Export the open prefab, and go to its holder. A prefab's own .blend is saved."""
    scene = project.window().scene
    *stops, last = trail.stops(scene)
    exported = [scene] if holders.export_file(scene) else []
    if project.window().view_layer.objects.active and bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    if last.blend is None:
        export_unasked(exported)
        _return_to(last, stops)
        push_undo("Leave Prefab")
        return
    if not last.blend.is_file():
        raise ValueError(f"{last.blend} is no longer there")
    is_changed = needs_saving()
    report = export_scenes(exported)
    # Or else the prefab's file would have edits that its source has lost.
    if is_changed:
        bpy.ops.wm.save_mainfile()

    def arrive() -> None:
        inside: list[Stop] = []
        while stops and stops[-1].blend == last.blend:
            inside.insert(0, replace(stops.pop(), blend=None, exported=None))
        if outermost := (inside or [last])[0].scene:
            trail.arrive(outermost, stops)
        _return_to(last, inside)
        if report.errors:
            bpy.app.timers.register(partial(_in_window, report.announce))

    # Blender does not know yet that the file has been saved.
    _travel(last.blend, arrive, asks=any(image.is_dirty for image in bpy.data.images))


@contextlib.contextmanager
def visiting(blend: Path) -> Iterator[None]:
    """Save, and have another .blend open inside this. It is saved too, unless that raises."""
    if not bpy.data.filepath or any(image.is_dirty for image in bpy.data.images):
        raise ValueError(f"save this file and its images first, as {blend.name} has to be opened")
    scene = project.window().scene
    here, name, is_live = Path(bpy.data.filepath), scene.name, live.is_on(scene)
    outer = [stop for stop in trail.stops(scene) if stop.blend]
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=str(blend), load_ui=False)
    try:
        # Saving would drop what this Blender does not know, and the artist never sees its warning.
        if bpy.data.version[:2] > bpy.app.version[:2]:
            raise ValueError(f"{blend.name} is from a newer Blender; change it in that one")
        yield
        bpy.ops.wm.save_mainfile()
    finally:
        bpy.ops.wm.open_mainfile(filepath=str(here), load_ui=False)
        project.window().scene = scene = bpy.data.scenes[name, None]
        trail.arrive(trail.level(scene), outer)
        # The views have not moved.
        _seen.clear()
        live.switch(scene, is_live)


def needs_saving() -> bool:
    """Without a window, Blender does not know whether anything has changed."""
    return bool(bpy.data.is_dirty or bpy.app.background)


def _stops_to(holder: Any) -> list[Stop]:
    window = project.window()
    window.view_layer.update()
    matrix, metres = holder.matrix_world.copy(), project.metres(window.scene)
    # A holder that is scaled to nothing has no space to show the level in.
    if not matrix.determinant():
        matrix = Matrix.Translation(matrix.translation)
    names = window.scene.name, window.view_layer.name, holder.name, ids.assign()[holder]
    return [*trail.stops(window.scene), Stop(*names, matrix, metres)]


def _open(scene: Any, file: Path, stops: list[Stop]) -> None:
    if any(stop.scene == scene for stop in stops if not stop.blend):
        raise ValueError(f"a prefab cannot contain itself, and {file.name} does")
    files.choose_file(scene, file)
    # What moves in the level is then where the artist last saw it.
    if stops and not stops[-1].blend:
        scene.frame_current = project.window().scene.frame_current
    _show(scene, stops)


def _return_to(stop: Stop, stops: list[Stop]) -> None:
    _show(stop.scene or project.window().scene, stops)
    layer = project.window().view_layer = stop.layer_of(project.window().scene)
    if (holder := stop.holder) in layer.objects[:]:
        layer.objects.active = holder
        holder.select_set(True, view_layer=layer)


def _show(scene: Any, stops: list[Stop]) -> None:
    window = project.window()
    _follow_windows()
    for area in _viewports(window):
        # No object of another scene is in a local view.
        if area.spaces.active.local_view:
            with bpy.context.temp_override(window=window, area=area, region=area.regions[-1]):
                bpy.ops.view3d.localview(frame_selected=False)
    trail.set_stops(scene, stops)
    window.scene = scene
    project.refresh(scene)
    _follow_windows()
    # The prefab's file may just have been exported.
    previews.refresh()


def _travel(blend: Path, arrive: Callable[[], None], asks: bool) -> None:
    """Open another .blend in the same views. Blender `asks` what to do with unsaved changes."""
    global _journey
    _follow_windows()
    _journey = _Journey(blend, arrive, live.is_on(project.window().scene))
    how = "INVOKE_DEFAULT" if asks else "EXEC_DEFAULT"
    bpy.ops.wm.open_mainfile(how, filepath=str(blend), display_file_selector=False, load_ui=False)


def _after_load(*_: Any) -> None:
    global _journey
    journey, _journey = _journey, None
    trail.forget_arrival()
    if journey is None or journey.blend != Path(bpy.data.filepath):
        _seen.clear()
        _follow_windows()
        return
    _in_window(journey.arrive)
    if journey.is_live and holders.export_file(project.window().scene):
        live.switch(project.window().scene, True)


def _follow_windows(*_arguments: Any) -> None:
    """Notice that a window shows another scene, also through an undo or Blender's own menu."""
    windows = list(bpy.context.window_manager.windows)
    shown = [window.scene for window in windows]
    for scene in project.local_scenes():
        if scene not in shown:
            trail.set_stops(scene, [])
    before = _seen.copy()
    _seen[:] = [(trail.stops(scene), trail.to_level(scene)) for scene in shown]
    for window, (_, old), (_, new) in zip(windows, before, _seen, strict=False):
        for area in _viewports(window) if old != new else ():
            _move_view(area.spaces.active.region_3d, new.inverted_safe() @ old)
    if before and before != _seen:
        previews.sync()


def _move_view(view: Any, matrix: Any) -> None:
    if view.view_perspective == "CAMERA":
        view.view_perspective = "PERSP"
    # No view can undo a mirroring.
    turn = matrix @ Matrix.Scale(-1, 4, (1, 0, 0)) if matrix.is_negative else matrix
    view.view_location = matrix @ view.view_location
    view.view_rotation = turn.to_quaternion() @ view.view_rotation
    view.view_distance *= abs(matrix.determinant()) ** (1 / 3)


def _viewports(window: Any) -> list[Any]:
    return [area for area in window.screen.areas if area.type == "VIEW_3D"]


def _in_window(function: Callable[[], None]) -> None:
    """Handlers and timers have no window, and Blender's operators need one."""
    with bpy.context.temp_override(window=project.window()):
        function()


def push_undo(name: str) -> None:
    """The operators do not ask for this, as it would mark a file that they open as changed."""
    if bpy.ops.ed.undo_push.poll():
        bpy.ops.ed.undo_push(message=name)


def _poll() -> float:
    _follow_windows()
    return _POLL_SECONDS


_HOOKS = Hooks(
    handlers={
        "load_post": _after_load,
        **dict.fromkeys(("undo_post", "redo_post"), _follow_windows),
    },
    timers=[_poll],
)
unregister = _HOOKS.unregister


def register() -> None:
    _HOOKS.register()
    bpy.app.timers.register(_poll, persistent=True)
