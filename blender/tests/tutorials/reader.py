"""Does what a tutorial says, as its reader would.

Each code block and each numbered step of the page is an instruction. A `text` block is what the
reader should see next, in the game's terminal or in the Level panel, with `…` for any text.
"""

import json
import os
import re
import shlex
import subprocess
import time
from pathlib import Path

import bpy
from harness import REPOSITORY, add_on, enter, press, select

_INSTRUCTION = re.compile(r"^```(\w+)[^\n]*\n(.*?)^```|^\d+\. ([^\n]+)", re.M | re.S)
_PATIENCE_SECONDS = 60


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command} failed:\n{done.stderr}"
    return done.stdout


def snapshot(folder):
    """A repository of the files as they stand, since a checkout may have no history."""
    run("git", "init", folder)
    git = ["git", f"--git-dir={folder}/.git", f"--work-tree={REPOSITORY}"]
    run(*git, "add", "--all")
    author = ["-c", "user.name=CI", "-c", "user.email=ci@example.com"]
    run(*git, *author, "commit", "--no-gpg-sign", "-m", "Snapshot")
    return folder.as_uri()


def level():
    return bpy.context.scene.gltf_components_level


class Reader:
    """`build` takes the game's folder, and returns the program that `cargo run` would start."""

    def __init__(self, page, folder, build):
        self.page, self.build = (REPOSITORY / "docs" / page).read_text(encoding="utf-8"), build
        self.instructions = _INSTRUCTION.finditer(self.page)
        self.root = self.folder = Path(folder).resolve()
        self.url = snapshot(self.root / "origin")
        self.game = None
        self.log = self.root / "game.log"
        # How much of the log the page has quoted.
        self.quoted = 0

    def follow(self, until=None):
        """Do each instruction, up to the first that has these words or to the end of the page."""
        for found in self.instructions:
            language, block, step = found.groups()
            if step:
                self._in_blender(step)
            elif language == "sh":
                self._in_terminal(block)
            elif language == "text":
                self._look_for(block)
            else:
                name = re.findall(r"`(src/\w+\.rs)`", self.page[: found.start()])[-1]
                {"rust": Path.write_text, "diff": _patch}[language](self.folder / name, block)
            if until and until in found[0]:
                return
        assert until is None, f"the page never says {until!r}"

    def wait_for(self, condition):
        """Stand in for Blender's timers until `condition` returns something, and return that."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            add_on("project").refresh()
            level().sync()
            if result := condition():
                return result
            is_running = self.game.poll() is None
            assert is_running and time.monotonic() < deadline, self.output()[-3000:]
            time.sleep(0.02)

    def output(self):
        return self.log.read_text(encoding="utf-8", errors="replace")

    def stop_game(self):
        if self.game:
            self.game.kill()
            self.game.wait()

    def _in_terminal(self, block):
        for line in block.replace("REPOSITORY", self.url).splitlines():
            match shlex.split(line):
                case ["cd", name]:
                    self.folder /= name
                case ["cargo", "run"]:
                    self._start_game()
                case command:
                    run(*command, cwd=self.folder)

    def _start_game(self):
        self.stop_game()
        # The game never ends by itself, so it must die with a test that is killed.
        command = ["setpriv", "--pdeathsig=KILL", self.build(self.folder)]
        environment = os.environ | {"CARGO_MANIFEST_DIR": str(self.folder), "NO_COLOR": "1"}
        with self.log.open("w") as log:
            options = {"cwd": self.folder, "env": environment, "stdout": log, "stderr": log}
            self.game, self.quoted = subprocess.Popen(command, **options), 0

    def _look_for(self, block):
        for line in block.splitlines():
            pattern = re.compile(".*".join(map(re.escape, line.split("…"))))

            def is_shown(pattern=pattern):
                if found := pattern.search(self.output(), self.quoted):
                    self.quoted = found.end()
                report = add_on("export.report").Report.latest
                return found or any(pattern.search(str(problem)) for problem in report or ())

            try:
                self.wait_for(is_shown)
            except AssertionError as error:
                report = [*map(str, add_on("export.report").Report.latest or ())]
                raise AssertionError(f"never saw {line!r}:\n{error}\n{report}") from None

    def _in_blender(self, step):
        def says(pattern):
            return re.search(pattern, step)

        if found := says(r"Save Blender's default scene as `(.+)`, in the `(.+)` folder"):
            bpy.ops.wm.save_as_mainfile(filepath=str(self.root / found[2] / found[1]))
        elif found := says(r"open the \*\*(.+)\*\* tab, and press \*\*(.+)\*\*"):
            assert found[1] == bpy.types.GLTF_COMPONENTS_PT_level_sidebar.bl_category
            assert _operator(found[2])() == {"FINISHED"}
        elif says(r"Switch on \*\*Live\*\*"):
            level().live = True
        elif says(r"Add > Mesh > Monkey, move it .* to half its size"):
            bpy.ops.mesh.primitive_monkey_add(location=(0, 3, 0))
            bpy.context.view_layer.objects.active.scale *= 0.5
        elif found := says(r"Select `(.+)`, press \*\*Add Component\*\*, and choose \*\*(.+)\*\*"):
            self._add_component(bpy.data.objects[found[1]], found[2])
        elif found := says(r"Set \*\*(.+)\*\* to `(.+)`"):
            obj = bpy.context.view_layer.objects.active
            places = add_on("project").components(obj).walk()
            (place,) = (place for place in places if place.type.label == found[1])
            enter(obj, *place.path, value=bpy.data.objects.get(found[2]) or json.loads(found[2]))
        else:
            raise AssertionError(f"no way to do this step: {step}")

    def _add_component(self, obj, label):
        def offered():
            items = add_on("ui.editing").component_items(with_splines=False)
            return next((key for key, name, *_ in items if name == label), None)

        select(obj)
        assert press("add_component", obj, key=self.wait_for(offered)) == {"FINISHED"}


def _operator(label):
    group = bpy.ops.gltf_components
    operators = (getattr(group, name) for name in dir(group))
    return next(each for each in operators if each.get_rna_type().name == label)


def _patch(file, diff):
    lines, text = diff.splitlines(keepends=True), file.read_text()
    old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    assert text.count(old) == 1, f"{file.name} does not have this once:\n{old}"
    file.write_text(text.replace(old, new))
