"""What the export and the game found wrong with a scene's level."""

from collections.abc import Sequence
from typing import Any

import bpy

from .. import game_report, live
from ..export.report import ADOPT, LEAVE_OUT, TAKE_OVER, Problem, Report
from . import editing
from .exporting import Fix, SelectObject, TakeOver
from .text import paragraph

_MOST_SHOWN = 50
_FIX_LABELS = {LEAVE_OUT: "Leave Out of Level", ADOPT: "Adopt as Physics"}


def draw(layout: Any, scene: Any, starts_open: bool) -> None:
    if live.is_paused(scene):
        paragraph(layout, "The game keeps the last good level", "PAUSE")
    _draw_list(layout, Report.latest(scene).problems, "export", starts_open)
    if report := game_report.read(scene):
        # During a drag the report is always a moment behind, and the words would flicker.
        is_behind = live.is_paused(scene) if live.is_on(scene) else report.is_outdated
        which = "an earlier export" if is_behind else "the level"
        if report.is_loaded:
            paragraph(layout, f"The game loaded {which}", "CHECKMARK")
        else:
            paragraph(layout, f"The game refused {which}", "CANCEL", alert=True)
        _draw_list(layout, report.problems, "game", starts_open)


def _draw_list(layout: Any, problems: Sequence[Problem], source: str, starts_open: bool) -> None:
    """While it is closed, it shows how many there are, and the first error."""
    errors = [problem for problem in problems if problem.is_error]
    name = f"{source} {starts_open}"
    is_open = editing.is_open((), name, starts_open)
    if len(problems) > len(errors[:1]):
        counts = {"error": len(errors), "warning": len(problems) - len(errors)}
        text = ", ".join(f"{n} {word}{'s' * (n > 1)}" for word, n in counts.items() if n)
        row = layout.row()
        row.alignment, row.alert = "LEFT", bool(errors)
        icon = editing.arrow(is_open)
        row.operator(editing.Collapse.bl_idname, text=text, icon=icon, emboss=False).group = name
    for problem in problems[:_MOST_SHOWN] if is_open else errors[:1]:
        _draw_problem(layout.box(), problem)
    if is_open and len(problems) > _MOST_SHOWN:
        layout.label(text=f"And {len(problems) - _MOST_SHOWN} more")


def _draw_problem(box: Any, problem: Problem) -> None:
    paragraph(box, str(problem), "CANCEL" if problem.is_error else "ERROR", problem.is_error)
    buttons = box.column(align=True)
    if problem.object_name in bpy.data.objects:
        select = buttons.operator(SelectObject.bl_idname, text="Select", icon="RESTRICT_SELECT_OFF")
        select.name, select.kind, select.owner = problem.object_name, problem.kind, problem.owner
    if problem.fix == TAKE_OVER:
        buttons.operator(TakeOver.bl_idname).owner = problem.owner
    elif problem.fix:
        count = f" ({len(problem.others) + 1})" if problem.others else ""
        fix = buttons.operator(Fix.bl_idname, text=_FIX_LABELS[problem.fix] + count)
        fix.kind, fix.owner = problem.kind, problem.owner
