"""The mistakes that an export finds."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import bpy

from .. import storage

# What a button beside a problem can do about it.
LEAVE_OUT, ADOPT = "leave_out", "adopt"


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

    def __str__(self) -> str:
        return f"{self.owner}: {self.message}" if self.owner else self.message


class Problems(dict[Problem, None]):
    """An ordered set, so those of an object that is instanced many times count once."""

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self if problem.is_error]

    def error(self, owner: Any, message: str) -> None:
        """The game would refuse the level, or misread it."""
        self._add(True, owner, message, "")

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

    # Of the latest export, for the panel.
    latest: ClassVar["Report | None"] = None

    def __init__(self) -> None:
        super().__init__()
        Report.latest = self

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
        return sorted(self, key=lambda problem: not problem.is_error)

    def announce(self) -> None:
        """Show the problems of an export that another operator ran."""
        for problem in self.problems:
            print(f"glTF Components {'error' if problem.is_error else 'warning'}: {problem}")
        if self and not bpy.app.background and bpy.context.window:
            bpy.context.window_manager.popup_menu(self._draw, title="glTF Components", icon="ERROR")

    def _draw(self, menu: Any, _context: Any) -> None:
        shown = self.problems[:10]
        for problem in shown:
            menu.layout.label(text=str(problem), icon="CANCEL" if problem.is_error else "ERROR")
        if len(shown) < len(self):
            menu.layout.label(text="The Level panel has the rest")
