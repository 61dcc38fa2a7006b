"""What the tests of Play share."""

import json
import os
import shlex
import sys
import time
from pathlib import Path

import bpy
from harness import Project, add_on

GAME = shlex.quote(str(Path(os.environ["SOAK_GAME"]).with_name("play-game")))


def python(code):
    """A command that runs some Python."""
    return shlex.join([sys.executable, "-c", code])


def is_running(process):
    """One that has ended and that nobody has waited for does not count."""
    try:
        with open(f"/proc/{process}/stat") as status:
            return status.read().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Playing(Project):
    """The project is a Rust one, and its game is `play-game` in `soak/`."""

    def setUp(self):
        super().setUp()
        (self.folder / "Cargo.toml").write_text("")
        self.session, self.trails = add_on("play.session"), add_on("play.trails").trails
        self.preferences = add_on("preferences").get()
        self.addCleanup(self.preferences.games.clear)
        self.addCleanup(self.stop)

    def allow(self, command=None):
        self.preferences.games.clear()
        add_on("preferences").add_game(str(self.folder), command or GAME)

    def play(self, command=None, **options):
        self.allow(command)
        self.assertEqual(bpy.ops.gltf_components.play(**options), {"FINISHED"})

    def stop(self):
        self.session.stop()
        self.until(lambda: self.session.tick() is None)

    def until(self, condition):
        """Do what Blender's timers would, which do not run without a window."""
        deadline = time.monotonic() + 120
        while not (found := condition()):
            self.assertLess(time.monotonic(), deadline, self.session.shown)
            time.sleep(0.02)
            self.session.tick()
        return found

    def printed(self):
        return list(self.session.shown.output.lines)

    def beside(self, name):
        return self.file.with_name(f"{self.file.name}.{name}.play.json")

    def request(self):
        return json.loads(self.beside("editor").read_text())

    def tell(self, name, **members):
        """Write one of the game's files, for what no real game would write or be sure to."""
        document = {"version": 1, "session": self.request()["session"], **members}
        self.beside(name).unlink(missing_ok=True)
        self.beside(name).write_text(json.dumps(document))
        self.session.tick()
