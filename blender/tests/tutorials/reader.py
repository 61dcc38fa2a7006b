"""Does what a tutorial says, as its reader would.

Each code block and each numbered step of the page is an instruction. A `text` block is what the
reader should see next, in the game's terminal, with `…` for any text.
"""

import json
import math
import os
import re
import shlex
import subprocess
import time
from pathlib import Path

import bpy
from harness import REPOSITORY, add_on, enter, press, select
from mathutils import Color

_INSTRUCTION = re.compile(r"^```(\w+)[^\n]*\n(.*?)^```|^\d+\. (.+?)\n(?! )", re.M | re.S)
_SETTING = re.compile(r"\*\*([^*]+)\*\* to `([^`]+)`")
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
        self.game = self.program = None
        self.log = self.root / "game.log"
        # How much of the log the page has quoted.
        self.quoted = 0

    def follow(self, until=None):
        """Do each instruction, up to the first that has these words or to the end of the page."""
        for found in self.instructions:
            language, block, step = found.groups()
            if step:
                self._in_blender(" ".join(step.split()))
            elif language == "sh":
                self._in_terminal(block)
            elif language == "text":
                self._look_for(block)
            else:
                name = re.findall(r"`(src/\w+\.rs)`", self.page[: found.start()])[-1]
                (self.folder / name).write_text(block)
            if until and until in found[0]:
                return
        assert until is None, f"the page never says {until!r}"

    def wait_for(self, condition):
        """Stand in for Blender's timers until `condition` returns something, and return that."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            add_on("project").refresh()
            level().sync()
            add_on("play.session").tick()
            if result := condition():
                return result
            is_running = add_on("play.session").current or self.game.poll() is None
            assert is_running and time.monotonic() < deadline, self.output()[-3000:]
            time.sleep(0.02)

    def output(self):
        return self.log.read_text(encoding="utf-8", errors="replace")

    def stop_game(self):
        add_on("play.session").stop()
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
        self.program = self.build(self.folder)
        # The game never ends by itself, so it must die with a test that is killed.
        command = ["setpriv", "--pdeathsig=KILL", self.program]
        environment = os.environ | {"CARGO_MANIFEST_DIR": str(self.folder), "NO_COLOR": "1"}
        with self.log.open("w") as log:
            options = {"cwd": self.folder, "env": environment, "stdout": log, "stderr": log}
            self.game, self.quoted = subprocess.Popen(command, **options), 0

    def _play(self):
        """The dialog's command stands for `cargo run`, which would build another Bevy."""
        script = f'CARGO_MANIFEST_DIR="$PWD" NO_COLOR=1 exec "{self.program}" >"{self.log}" 2>&1'
        folder = add_on("play.commands").project_folder()
        assert folder == self.folder, folder
        allow = _operator("Run This Project?")
        assert allow(folder=str(folder), command=f"sh -c '{script}'") == {"FINISHED"}

    def _look_for(self, block):
        for line in block.splitlines():
            pattern = re.compile(".*".join(map(re.escape, line.split("…"))))
            try:
                found = self.wait_for(lambda it=pattern: it.search(self.output(), self.quoted))
            except AssertionError as error:
                raise AssertionError(f"never saw {line!r}:\n{error}") from None
            self.quoted = found.end()

    def _in_blender(self, step):
        """A step may select objects, then do one thing, and then give some settings."""

        def says(pattern):
            return re.search(pattern, step)

        if found := says(r"^Select (`[^`]+`( and `[^`]+`)?)"):
            select(*(bpy.data.objects[name] for name in found[1].split("`")[1::2]))
        if found := says(r"Save Blender's default scene as `(.+)`, in the `(.+)` folder"):
            bpy.ops.wm.save_as_mainfile(filepath=str(self.root / found[2] / found[1]))
        elif found := says(r"open the \*\*(.+)\*\* tab, and press \*\*(.+)\*\*"):
            assert found[1] == bpy.types.GLTF_COMPONENTS_PT_level_sidebar.bl_category
            assert _operator(found[2])() == {"FINISHED"}
        elif says(r"Switch on \*\*Live\*\*"):
            level().live = True
        elif found := says(r"Add > Mesh > (\w+)"):
            getattr(bpy.ops.mesh, f"primitive_{found[1].lower()}_add")()
        elif found := says(r"(?:Add Component\*\*, and choose|Add the component) \*\*(.+?)\*\*"):
            self._add_component(_active(), found[1])
        elif says(r"press \*\*New\*\*.* \*\*Base Color\*\*, and choose \*\*Brick Texture\*\*"):
            _add_bricks(_active())
        elif says(r"Data properties, choose \*\*Sun\*\*"):
            _active().data.type = "SUN"
        elif says("Close the game's window"):
            self.stop_game()
        elif says(r"Press \*\*Play\*\*.* press \*\*OK\*\*"):
            self._play()
        elif found := says(r"[Pp]ress \*\*(.+?)\*\*"):
            assert _operator(found[1])() == {"FINISHED"}
        else:
            assert _SETTING.search(step), f"no way to do this step: {step}"
        for label, text in _SETTING.findall(step):
            _set(_active(), label, text)

    def _add_component(self, obj, label):
        def offered():
            items = add_on("ui.editing").component_items(with_splines=False)
            return next((key for key, name, *_ in items if name == label), None)

        assert press("add_component", obj, key=offered() or self.wait_for(offered)) == {"FINISHED"}


def _operator(label):
    group = bpy.ops.gltf_components
    operators = (getattr(group, name) for name in dir(group))
    return next(each for each in operators if each.get_rna_type().name == label)


def _active():
    return bpy.context.view_layer.objects.active


def _add_bricks(obj):
    obj.active_material = material = bpy.data.materials.new("Material")
    material.use_nodes = True
    tree = material.node_tree
    bricks = tree.nodes.new("ShaderNodeTexBrick")
    tree.links.new(bricks.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])


def _linear(code):
    return (*Color([byte / 255 for byte in bytes.fromhex(code)]).from_srgb_to_scene_linear(), 1)


def _set(obj, label, text):
    """Type into the field with this label: one of Blender's, or else one of a component."""
    match label:
        case "Location" | "Scale":
            setattr(obj, label.lower(), json.loads(f"[{text}]"))
        case "Rotation":
            obj.rotation_euler = [*map(math.radians, json.loads(f"[{text}]"))]
        case "Strength":
            obj.data.energy = float(text)
        case "Color1" | "Color2":
            bricks = obj.active_material.node_tree.nodes["Brick Texture"]
            bricks.inputs[label].default_value = _linear(text)
        case "Color":
            background = bpy.context.scene.world.node_tree.nodes["Background"]
            background.inputs[label].default_value = _linear(text)
        case _:
            places = add_on("project").components(obj).walk()
            (place,) = (place for place in places if place.type.label == label)
            enter(obj, *place.path, value=text.upper() if text.isalpha() else float(text))
