"""The mistakes that an export finds."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import bpy

from .. import storage
from .scene.contents import scene_key

# What a button beside a problem can do about it.
LEAVE_OUT, ADOPT, TAKE_OVER = "leave_out", "adopt", "take_over"

# A name in a message. An apostrophe inside a word neither opens nor closes one.
_QUOTED = re.compile(r"(?<!\w)'.*?'(?!\w)")
# How many warnings of one kind keep a line each, and how many more a summary names.
_LISTED = 3


@dataclass(frozen=True)
class Problem:
    is_error: bool
    # "Object 'Crate'", or nothing for a problem with the export as a whole.
    owner: str
    message: str
    # What to select to mend it.
    object_name: str = ""
    collection_name: str = ""
    fix: str = ""
    # In a report, the further warnings of its kind that this one stands for.
    others: tuple["Problem", ...] = ()

    @cached_property
    def kind(self) -> str:
        """The same for problems that differ only in the names that they quote."""
        return _QUOTED.sub("''", self.message)

    def __str__(self) -> str:
        text = f"{self.owner}: {self.message}" if self.owner else self.message
        if not self.others:
            return text
        owners = list(dict.fromkeys(other.owner for other in self.others if other.owner))
        named = ", ".join(owners[:_LISTED] + ["..."] * (len(owners) > _LISTED))
        return f"{text}. And {len(self.others)} more like it{named and ': '}{named}"


class Problems(dict[Problem, None]):
    """An ordered set, so those of an object that is instanced many times count once."""

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self if problem.is_error]

    def error(self, owner: Any, message: str, fix: str = "") -> None:
        """The game would refuse the level or misread it, or writing it would lose work."""
        self._add(True, owner, message, fix)

    def warn(self, owner: Any, message: str, fix: str = "") -> None:
        """The level loads, but may not be what the artist sees."""
        self._add(False, owner, message, fix)

    def _add(self, is_error: bool, owner: Any, message: str, fix: str) -> None:
        described = storage.describe(owner) if owner else ""
        obj = owner.name if isinstance(owner, bpy.types.Object) else ""
        collection = owner.name if isinstance(owner, bpy.types.Collection) else ""
        self[Problem(is_error, described, message, obj, collection, fix)] = None


class Report(Problems):
    """One export's problems."""

    # For the panel: that of each scene's latest export, by `scene_key`.
    by_scene: ClassVar[dict[Any, "Report"]] = {}

    @staticmethod
    def begin(scene: Any) -> "Report":
        """An empty report, which the scene shows in place of its last."""
        report = Report.by_scene[scene_key(scene)] = Report()
        return report

    @staticmethod
    def latest(scene: Any) -> "Report":
        return Report.by_scene.get(scene_key(scene), Report())

    @staticmethod
    def merged(reports: list[tuple[Any, "Report"]]) -> "Report":
        """One report for several scenes' exports, in which each problem names its scene."""
        merged = Report()
        for scene, report in reports:
            for problem in report:
                where = storage.describe(scene)
                is_named = problem.owner in ("", where)
                merged[
                    replace(problem, owner=where if is_named else f"{where}: {problem.owner}")
                ] = None
        return merged

    @property
    def problems(self) -> list[Problem]:
        """Each error, and then the warnings, with one line for a kind that has many."""
        kinds = defaultdict(list)
        for problem in self:
            if not problem.is_error:
                kinds[problem.kind].append(problem)
        lines = self.errors
        for first, *others in kinds.values():
            is_many = len(others) >= _LISTED
            lines += [replace(first, others=tuple(others))] if is_many else [first, *others]
        return lines

    def group(self, kind: str, owner: str) -> list[Problem]:
        """The problems that one line stands for."""
        lines = (line for line in self.problems if (line.kind, line.owner) == (kind, owner))
        return [each for line in lines for each in (replace(line, others=()), *line.others)]

    def announce(self) -> None:
        """Show the problems of an export that another operator ran."""
        for problem in self.problems:
            print(f"glTF Components {'error' if problem.is_error else 'warning'}: {problem}")
        if self and not bpy.app.background and bpy.context.window:
            bpy.context.window_manager.popup_menu(self._draw, title="glTF Components", icon="ERROR")

    def _draw(self, menu: Any, _context: Any) -> None:
        problems = self.problems
        for problem in problems[:10]:
            menu.layout.label(text=str(problem), icon="CANCEL" if problem.is_error else "ERROR")
        if len(problems) > 10:
            menu.layout.label(text="The Level panel has the rest")
