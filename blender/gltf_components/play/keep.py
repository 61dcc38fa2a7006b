"""Keep: asks the game how some objects have changed there, and makes the same changes here."""

import contextlib
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from .. import holders, project, storage
from ..export.scene.transforms import UPRIGHT
from ..model.gltf import GltfError
from ..model.library import Library
from ..model.prefabs import ids_of
from ..model.references import lineage
from ..model.schema import TRANSFORM
from ..prefab_tools import files
from . import poses, session, tuning, viewpoint
from .exported import Exported, Subject
from .files import BadFileError, Changed, Ids, printable
from .session import PlayError

# A debug build takes a while over many objects.
_PATIENCE_SECONDS = 20


@dataclass
class Outcome:
    # The names of what has changed, parts of prefabs included.
    kept: set[str] = field(default_factory=set)
    # Why the rest has not.
    left: list[str] = field(default_factory=list)

    def leave(self, name: str, reason: object) -> None:
        self.left.append(printable(f"'{name}': {reason}"))


class Question:
    """It knows objects by their ids, since the artist can work on while the game answers."""

    def __init__(self, scene: Any, objects: list[Any]) -> None:
        """Raises PlayError."""
        if not (playing := session.current):
            raise PlayError("No game is playing")
        self._session, self._outcome = playing, Outcome()
        self._names: dict[Ids, str] = {}
        try:
            self._level = files.read(playing.files.level, Library(project.manifest.table))
            exported = Exported(scene, self._level)
            for obj in objects:
                if ids := exported.ids_of(obj):
                    self._names[ids] = obj.name
                else:
                    self._outcome.leave(obj.name, "it is not in the level that the game has")
            playing.ask(list(self._names))
        except (GltfError, OSError) as error:
            raise PlayError(f"Cannot ask the game: {error}") from error
        self._number, self._deadline = playing.questions, time.monotonic() + _PATIENCE_SECONDS

    def is_about(self, scene: Any) -> bool:
        return holders.export_file(scene) == self._session.files.level

    def answer(self) -> list[Changed] | None:
        """None until the game has answered. Raises PlayError if it never will."""
        if self._number != self._session.questions:
            raise PlayError("Keep was pressed again before the game answered")
        try:
            changes = self._session.files.new_answer(self._number)
        except BadFileError as error:
            raise PlayError(str(error)) from error
        if changes is None and session.current is not self._session:
            raise PlayError("The game ended before it answered")
        if changes is None and time.monotonic() > self._deadline:
            raise PlayError("The game does not answer")
        return changes

    def keep(self, scene: Any, changes: list[Changed], takes_poses: bool) -> Outcome:
        """Take either the poses or the values of an answer."""
        level, outcome = Exported(scene, self._level), self._outcome
        asked = {ids: level.subject(ids) for ids in self._names}
        chosen = {each.obj: each for each in asked.values() if each and not each.inside}
        for each in filter(_has_nameless_parts, chosen.values()):
            outcome.leave(each.name, "its prefab's parts have no ids; export it with this add-on")
        found = []
        for change in changes:
            subject = level.subject(change.ids)
            if change.ids in asked and (not subject or subject.inside):
                outcome.leave(self._names[change.ids], "it is no longer in the level")
            elif subject and subject.obj in chosen:
                found.append((subject, change))
                for note in change.notes:
                    outcome.leave(subject.name, note)
            elif not subject and change.ids[:1] in asked:
                outcome.leave(change.name, "it is no longer in its prefab")
        if takes_poses:
            _keep_poses(level, [(each, change) for each, change in found if change.world], outcome)
        else:
            for subject, change in found:
                _keep_values(level, subject, change, outcome)
        return outcome


def _has_nameless_parts(holder: Subject) -> bool:
    """Whether a game may change parts of it that it cannot tell of."""
    prefab = holder.route[-1].prefab
    routes = prefab.routes() if prefab else ()
    return any(not all(ids_of(route)) and route[-1].properties.components for route in routes)


@contextlib.contextmanager
def _storing(subject: Subject, outcome: Outcome) -> Iterator[None]:
    """Note whether what is inside changes an object's components, or why it cannot."""
    before = storage.fingerprint(subject.obj)
    try:
        yield
    except (ValueError, OverflowError) as error:
        outcome.leave(subject.name, str(error).removeprefix(f"{storage.describe(subject.obj)}: "))
    if storage.fingerprint(subject.obj) != before:
        outcome.kept.add(subject.name)


def _keep_values(level: Exported, subject: Subject, change: Changed, outcome: Outcome) -> None:
    for key, given in change.components.items():
        with _storing(subject, outcome):
            component = tuning.component_of(key)
            value = tuning.from_file(component, given, level, subject)
            if subject.inside:
                override = partial(subject.obj.gltf_components.override, level.part(subject)[0])
                tuning.apply(override, component, value)
            else:
                tuning.put(subject.obj, component, value)


def _keep_poses(level: Exported, moved: list[tuple[Subject, Changed]], outcome: Outcome) -> None:
    metres, wanted, carried = viewpoint.metres(level.scene), {}, []
    for subject, change in moved:
        if subject.inside and change.local:
            with _storing(subject, outcome):
                _override_pose(level, subject, poses.from_file(change.local, metres))
        elif change.world and change.local:
            matrix = poses.from_file(change.world, metres)
            wanted[subject.obj] = matrix @ UPRIGHT.transposed() if _is_turned(subject) else matrix
        elif not subject.inside and subject.obj.parent:
            carried.append(subject.obj)
    left = poses.place(level.scene, wanted)
    placed = wanted.keys() - left.keys()
    outcome.kept.update(obj.name for obj in placed)
    for obj in (each for each in carried if placed.isdisjoint(lineage(each))):
        left[obj] = f"it has only moved with its parent; keep '{obj.parent.name}'"
    for obj, reason in left.items():
        outcome.leave(obj.name, reason)


def _override_pose(level: Exported, subject: Subject, local: Any) -> None:
    if level.is_animated(subject.route):
        raise ValueError("its animation places it")
    target, part = level.part(subject)
    scale = part.rest_pose.changed(part.altered(TRANSFORM)).scale
    subject.obj.gltf_components.override(target, TRANSFORM, **poses.part_fields(local, scale))


def _is_turned(subject: Subject) -> bool:
    """Whether its node is a light's or a camera's, which looks along -Z in glTF too."""
    node = subject.route[-1].node
    return "camera" in node or "KHR_lights_punctual" in node.get("extensions", {})
