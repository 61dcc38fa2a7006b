"""Live: each edit is exported as it is made, and a game that watches the file follows.

Handlers only note what Blender reports. A timer then exports all of it at once, and rests in
between so that the viewport stays smooth.
"""

import math
import time
from dataclasses import dataclass, field
from typing import Any

import bpy

from . import project, storage
from .export.blender_exporter import whole_scene
from .export.level import export_level, export_unasked
from .export.looks import baker, image_files
from .export.report import Report
from .export.scene.contents import collections_of, scene_key, uid
from .export.scene.entries import Changes
from .export.scene.patrol import Patrol
from .export.scene.stage import Stage
from .hooks import Hooks
from .prefab_tools import trail

_TICK_SECONDS = 1 / 60
# After an export, Live rests this many times as long as it took.
_REST = 2
# An export that takes longer than this is felt, so while edits keep coming the rest is longer.
_SLOW_SECONDS, _LONG_REST = 0.1, 8
# Edits that have stopped for this long are exported without a rest.
_PAUSE_SECONDS = 0.2
# With nothing reported, Live looks this often for unreported edits and for mended files.
_IDLE_SECONDS = 0.5
# Up to this many objects are read again though Blender does not say what has changed in them.
_FEW = 100


@dataclass
class _Session:
    # The `scene_key` of the level, or of the prefab that is open in it.
    exported: Any
    # None if anything may have changed.
    changes: Changes | None = None
    # All in seconds of `time.monotonic`.
    last_edit: float = 0
    last_export: float = -math.inf
    cost: float = 0
    problems: list[Any] = field(default_factory=list)
    # Whether some reports were passed over, so that the level is due a look once edits pause.
    has_skipped: bool = False
    patrol: Patrol = field(default_factory=Patrol)
    # The `uid` of each collection of the level. Blender's report of unticking one names none.
    collections: list[int] = field(default_factory=list)

    @property
    def is_idle(self) -> bool:
        return self.changes is not None and not self.changes

    def is_due(self, now: float) -> bool:
        rested = now - self.last_export
        if self.is_idle:
            return rested >= max(_IDLE_SECONDS, 20 * self.cost)
        rest = _LONG_REST if self.cost > _SLOW_SECONDS else _REST
        return rested >= rest * self.cost or now - self.last_edit >= _PAUSE_SECONDS


# For each scene that is live, by `_key`. This is not in the .blend, so that an undo does not
# switch Live off, and opening a file does not start writing others.
_sessions: dict[Any, _Session] = {}


def _key(scene: Any) -> Any:
    """A level has one switch, also for the prefabs that are opened in it."""
    return scene_key(trail.level(scene))


def is_on(scene: Any) -> bool:
    return _key(scene) in _sessions


def is_paused(scene: Any) -> bool:
    """Whether an error keeps the last good level in place."""
    session = _sessions.get(_key(scene))
    return bool(session and any(problem.is_error for problem in session.problems))


def switch(scene: Any, on: bool) -> None:
    if not on:
        # The level must not be left with an outdated bake.
        if _sessions.pop(_key(scene), None) and baker.behind():
            export_unasked([scene])
        return
    _sessions.setdefault(_key(scene), _Session(scene_key(scene)))
    if not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick)


def sync(scene: Any) -> None:
    """Export what has changed, if the scene is live."""
    session = _sessions.get(_key(scene))
    if session is None:
        return
    if session.exported != scene_key(scene):
        session = _sessions[_key(scene)] = _Session(scene_key(scene))
    start = time.monotonic()
    # This makes Blender report the edits that it has not evaluated yet.
    project.window().view_layer.update()
    before, session.collections = session.collections, list(map(uid, collections_of(scene)))
    if session.changes is not None and before != session.collections:
        session.changes.has_regrouped = True
    if session.is_idle:
        _look_around(session)
    reason = whole_scene.reason(scene)
    if reason and session.is_idle and not is_paused(scene):
        session.last_export = time.monotonic()
        return
    if reason and any(obj.mode != "OBJECT" for obj in project.window().view_layer.objects):
        report = Report.begin(scene)
        report.error(None, f"Live waits for Object Mode, as Blender's exporter is used: {reason}")
    else:
        changes, session.changes = session.changes, Changes()
        # Blender reports nothing for a scene that it does not show.
        changes = changes if scene == project.window().scene else None
        # Later exports may come in the middle of one of a mode's tools, but the first cannot.
        keeps_mode = session.last_export > -math.inf
        with baker.patience(baker.Patience.DO_WITHOUT):
            report = export_level(scene, scene.gltf_components_level.path, changes, keeps_mode)
    session.last_export = time.monotonic()
    session.cost = session.last_export - start
    if report.problems != session.problems or baker.progress():
        session.problems = report.problems
        project.redraw()


def _look_around(session: _Session) -> None:
    """Note the changes that Blender does not report."""
    assert session.changes is not None
    session.changes.has_regrouped, session.has_skipped = session.has_skipped, False
    if images := image_files.reload_changed():
        # This has the whole level checked again, for an image that has gone.
        _note(Changes(changed=images, has_regrouped=True))
    session.changes.changed |= session.patrol.changed(project.window().view_layer.depsgraph)


def _tick() -> float | None:
    scene = project.window().scene
    session = _sessions.get(_key(scene))
    if session and session.is_due(time.monotonic()) and not _is_blender_busy():
        try:
            sync(scene)
        except Exception as error:
            # Blender drops a timer that raises, which would leave the switch on and nothing behind.
            _sessions.clear()
            message = f"Live has stopped, because the add-on failed: {error!r}"
            Report.begin(scene).error(None, message)
            project.redraw()
            raise
    return _TICK_SECONDS if _sessions else None


def _is_blender_busy() -> bool:
    """Whether a render or a brush stroke is using data that an export would evaluate again."""
    if bpy.app.is_job_running("RENDER") or bpy.app.is_job_running("OBJECT_BAKE"):
        return True
    window = project.window()
    if hasattr(window, "modal_operators"):
        names = (operator.bl_idname for operator in window.modal_operators)
        return any(name.startswith(("PAINT_OT", "SCULPT_OT")) for name in names)
    active = window.view_layer.objects.active
    return bool(active and active.mode == "TEXTURE_PAINT")


def _note(edit: Changes) -> None:
    for session in _sessions.values():
        session.last_edit = time.monotonic()
        session.patrol.forget(edit.changed)
        if session.changes is not None:
            session.changes.add(edit)


def _after_update(_scene: Any, depsgraph: Any) -> None:
    if not _sessions or Stage.is_open or depsgraph.mode != "VIEWPORT":
        return
    edit, mentioned, shaded, kinds = Changes(), [], set(), set()
    for update in depsgraph.updates:
        kinds.add(type(block := update.id.original))
        if isinstance(block, bpy.types.Object):
            is_reshaped = update.is_updated_geometry
            if not is_reshaped and not update.is_updated_transform:
                mentioned.append(block)
                continue
            (edit.changed if is_reshaped else edit.moved).add(key := uid(block))
            edit.objects.add(key)
            # A brush changes a mesh, and reports its object.
            if is_reshaped and block.mode != "OBJECT" and block.data:
                edit.changed.add(uid(block.data))
        elif isinstance(block, bpy.types.Collection):
            edit.has_regrouped = True
            edit.changed.add(uid(block))
        elif isinstance(block, bpy.types.Mesh) and not update.is_updated_geometry:
            shaded.add(uid(block))
        else:
            edit.changed.add(uid(block))
    # Blender mentions all that has an edited material. Only a script can also have changed those.
    is_repainted = bpy.types.Material in kinds and bpy.types.Scene not in kinds
    if is_repainted and len(mentioned) > _FEW:
        mentioned, shaded = [], set()
        for session in _sessions.values():
            session.has_skipped = True
    edit.changed |= shaded
    # Blender mentions every object when one is added, deleted or given another parent.
    if len(mentioned) > _FEW:
        edit.has_regrouped = True
    else:
        edit.changed.update(map(uid, mentioned))
        edit.objects.update(map(uid, mentioned))
    _note(edit)


def _written(owner: Any) -> None:
    if _sessions:
        _note(Changes(changed={uid(owner.id_data)}))


def _regrouped(block: Any) -> None:
    _note(Changes(changed={uid(block)}, has_regrouped=True))


def _after_undo(*_: Any) -> None:
    for session in _sessions.values():
        session.changes, session.patrol = None, Patrol()


def _before_load(*_: Any) -> None:
    _sessions.clear()


_HOOKS = Hooks(
    handlers={
        "depsgraph_update_post": _after_update,
        # A change of frame takes along the edits that Blender has not evaluated yet.
        "frame_change_post": _after_update,
        "undo_post": _after_undo,
        "redo_post": _after_undo,
        "load_pre": _before_load,
    },
    listeners=[(storage.listeners, _written), (storage.leave_out_listeners, _regrouped)],
    timers=[_tick],
)
register = _HOOKS.register


def unregister() -> None:
    _sessions.clear()
    _HOOKS.unregister()
