"""A game that is being built or is running, and what it prints."""

import contextlib
import os
import re
import subprocess
import sys
import threading
from collections import deque
from pathlib import Path
from typing import NamedTuple

from .files import printable

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
# Without a terminal, Cargo shows progress only if it is asked to.
_CARGO_SETTINGS = {
    "CARGO_TERM_PROGRESS_WHEN": "always",
    "CARGO_TERM_PROGRESS_WIDTH": "80",
    "CARGO_TERM_COLOR": "never",
}
_LINES_KEPT, _ERRORS_KEPT, _LAST_LINES = 2000, 5, 3
_LONGEST_LINE = 4096
_DRAIN_SECONDS = 0.2
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_PROGRESS = re.compile(r"\s*Building \[[ =>]*\] (\d+/\d+)")
_CARGO_STEP = re.compile(r"\s+(Blocking|Updating|Downloading|Compiling|Running) ")
_ERROR = re.compile(r"error(\[\w+\])?: ")
# What Rust prints when `main` gives an error, and at a panic.
_FATAL = re.compile(r"Error: |thread .* panicked at ")
_PLACE = re.compile(r"\s*--> (.*)")


class Command(NamedTuple):
    # The first is the absolute path of a program.
    arguments: list[str]
    folder: Path


class Output:
    """What a game and its build have printed. One thread adds to it while another reads it."""

    def __init__(self) -> None:
        self.lines: deque[str] = deque(maxlen=_LINES_KEPT)
        # What Cargo is doing, until it runs the game.
        self.progress = ""
        self._errors: list[str] = []
        # Whether the line before began an error, which the next line may complete.
        self._is_in_error = False

    def add(self, text: str) -> None:
        line = printable(_ESCAPES.sub("", text)).rstrip()
        if counts := _PROGRESS.match(line):
            self.progress = f"Building {counts[1]}"
        elif line:
            self.lines.append(line)
            self._note_step(line)
            self._note_error(line)

    def _note_step(self, line: str) -> None:
        match (step := _CARGO_STEP.match(line)) and step[1]:
            case "Running":
                self.progress = ""
            case "Blocking":
                self.progress = "Waiting for another build"
            case str() if not self.progress.startswith("Building"):
                self.progress = "Building"

    def _note_error(self, line: str) -> None:
        was_in_error, self._is_in_error = self._is_in_error, False
        is_fatal = _FATAL.match(line)
        # Graphics drivers print errors that do no harm, which must not hide the cause.
        if is_fatal and not any(map(_FATAL.match, self._errors)):
            self._errors = []
        if (is_fatal or _ERROR.match(line)) and len(self._errors) < _ERRORS_KEPT:
            self._errors.append(line)
            self._is_in_error = True
        elif was_in_error and (place := _PLACE.match(line)):
            self._errors[-1] += f" ({place[1]})"
        elif was_in_error and self._errors[-1].endswith(":"):
            self._errors[-1] += f" {line}"

    def reasons(self) -> list[str]:
        """The lines that best say why it has failed."""
        return self._errors[:] or list(self.lines)[-_LAST_LINES:]


class Process:
    def __init__(self, command: Command, variables: dict[str, str]) -> None:
        """Raises OSError."""
        self.output = Output()
        self._supervisor = subprocess.Popen(
            # With -I, Python imports nothing from the folder or the environment.
            [sys.executable, "-I", _SUPERVISOR, *command.arguments],
            cwd=command.folder,
            env=os.environ | _CARGO_SETTINGS | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            # Cargo ends a line of progress with a carriage return, which text mode takes for one.
            encoding="utf-8",
            errors="replace",
            # Ctrl-C in Blender's terminal would end the supervisor, and leave the game running.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        assert self._supervisor.stdout
        with self._supervisor.stdout as stream:
            while line := stream.readline(_LONGEST_LINE):
                self.output.add(line)

    @property
    def status(self) -> int | None:
        """Its exit status, once it has ended."""
        if (status := self._supervisor.poll()) is not None:
            # Its last words may still be in the pipe, which a daemon that it started can hold open.
            self._reader.join(_DRAIN_SECONDS)
        return status

    def stop(self) -> None:
        assert self._supervisor.stdin
        self._supervisor.stdin.close()

    def wait(self, seconds: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._supervisor.wait(seconds)
