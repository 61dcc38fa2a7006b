"""The mistakes that an export finds."""

from dataclasses import dataclass
from typing import Any, ClassVar

import bpy

from .. import storage


@dataclass(frozen=True)
class Problem:
    is_error: bool
    # "Object 'Crate'", or nothing for a problem with the export as a whole.
    owner: str
    message: str
    # What to select to mend it.
    object_name: str = ""

    def __str__(self) -> str:
        return f"{self.owner}: {self.message}" if self.owner else self.message


class Report:
    """One export's problems. Those of an object that is instanced many times count once."""

    # Of the latest export, for the panel.
    latest: ClassVar["Report | None"] = None

    def __init__(self) -> None:
        self._problems: dict[Problem, None] = {}
        Report.latest = self

    @property
    def problems(self) -> list[Problem]:
        return sorted(self._problems, key=lambda problem: not problem.is_error)

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self._problems if problem.is_error]

    def error(self, owner: Any, message: str) -> None:
        """The game would refuse the level, or misread it."""
        self._add(True, owner, message)

    def warn(self, owner: Any, message: str) -> None:
        """The level loads, but may not be what the artist sees."""
        self._add(False, owner, message)

    def _add(self, is_error: bool, owner: Any, message: str) -> None:
        described = storage.describe(owner) if owner else ""
        name = owner.name if isinstance(owner, bpy.types.Object) else ""
        self._problems[Problem(is_error, described, message, name)] = None

    def announce(self) -> None:
        """Show the problems of an export that another operator ran."""
        for problem in self.problems:
            print(f"glTF Components {'error' if problem.is_error else 'warning'}: {problem}")
        if self._problems and not bpy.app.background:
            bpy.context.window_manager.popup_menu(self._draw, title="glTF Components", icon="ERROR")

    def _draw(self, menu: Any, _context: Any) -> None:
        shown = self.problems[:10]
        for problem in shown:
            menu.layout.label(text=str(problem), icon="CANCEL" if problem.is_error else "ERROR")
        if len(shown) < len(self._problems):
            menu.layout.label(text="The Level panel has the rest")
