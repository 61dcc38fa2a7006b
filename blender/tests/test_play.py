"""Play and Stop: what runs, what is shown of it, and how it ends."""

import json
import math
import os
import shutil
import signal
import subprocess
import sys
import unittest
from types import SimpleNamespace
from unittest import mock

import bpy
import numpy as np
from harness import add_on, new_cube, new_object, select
from mathutils import Euler, Matrix, Quaternion, Vector
from playing import Playing, is_running, python

WAIT = "sleep 600"
# It and its child both refuse to end when they are asked to. Each prints its id.
STUBBORN = """sh -c 'trap "" TERM; sleep 600 & echo $!; echo $$; wait'"""


class Running(Playing):
    def assert_cannot_play(self, *words):
        with self.assertRaises(RuntimeError) as caught:
            bpy.ops.gltf_components.play()
        for word in words:
            self.assertIn(word, str(caught.exception))
        self.assertEqual((self.session.current, self.level.live), (None, False))
        self.assertEqual(list(self.folder.rglob("*.play.json")), [])

    def ended(self):
        self.until(lambda: self.session.current is None)
        return self.session.shown

    def test_a_project_runs_only_once_the_user_has_allowed_it(self):
        self.assert_cannot_play("not been allowed", str(self.folder))
        self.play(python("import os; print(os.getcwd(), os.environ['GLTF_COMPONENTS_PLAY'])"))
        self.assertEqual(self.ended().errors, [])
        self.assertIn("debug build", self.session.shown.warnings[0])
        self.assertEqual(self.printed(), [f"{self.folder} {self.file}"])
        self.assertTrue(self.file.exists(), "the level was exported first")

    def test_an_allowed_project_does_not_vouch_for_another_inside_it_or_behind_a_link(self):
        self.allow(WAIT)
        (inner := self.folder / "downloads/other").mkdir(parents=True)
        (inner / "Cargo.toml").touch()
        shutil.copy(self.manifest, inner)
        (self.folder / "link").symlink_to(inner)
        for path in ("downloads/other", "link"):
            self.level.manifest = f"//../{path}/components.json"
            self.assert_cannot_play("not been allowed", str(inner))

    def test_opening_a_file_runs_nothing_and_no_file_holds_the_command(self):
        self.play(python("open('ran', 'w') # unmistakable"))
        self.ended()
        (self.folder / "ran").unlink()
        bpy.ops.wm.save_as_mainfile(filepath=str(self.blend), compress=False)
        self.assertNotIn(b"unmistakable", self.blend.read_bytes())
        self.reopen()
        self.assertEqual((self.session.tick(), (self.folder / "ran").exists()), (None, False))

    def test_a_program_is_not_looked_for_beside_the_level(self):
        (program := self.folder / "stray").write_text("#!/bin/sh\necho here")
        program.chmod(0o755)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        self.allow("stray")
        with mock.patch.dict(os.environ, PATH=f".{os.pathsep}{os.environ['PATH']}"):
            self.assert_cannot_play("Cannot find the program 'stray'")
        self.play("./stray")
        self.ended()
        self.assertEqual(self.printed(), ["here"])

    def test_a_level_without_a_game_goes_to_the_viewer(self):
        (self.folder / "Cargo.toml").unlink()
        self.addCleanup(self.preferences.property_unset, "viewer")
        self.preferences.viewer = "no-such-viewer"
        self.assert_cannot_play("no game", "no-such-viewer")
        self.preferences.viewer, self.level.asset_root = shutil.which("echo"), "//../assets"
        bpy.ops.gltf_components.play()
        self.ended()
        self.assertEqual(self.printed(), [f"{self.file} --root {self.assets}"])

    def test_a_level_with_an_error_is_not_played(self):
        self.allow(WAIT)
        new_object("Gate").gltf_components.set("prefab", "//missing.glb")
        self.assert_cannot_play("Gate", "missing.glb")
        self.level.path = ""
        self.assert_cannot_play("Export To")

    @unittest.skipUnless(shutil.which("cargo") and shutil.which("cc"), "needs Cargo and a linker")
    def test_cargo_s_errors_and_a_game_s_panic_are_shown(self):
        manifest = '[package]\nname = "tiny"\nedition = "2021"\n[workspace]\n'
        (self.folder / "Cargo.toml").write_text(manifest)
        (main := self.folder / "src/main.rs").parent.mkdir()
        main.write_text("fn main() {\n    jump();\n}\n")
        self.play("cargo run")
        shown = self.ended()
        self.assertEqual(shown.status, "The build failed")
        self.assertRegex(shown.errors[0], r"cannot find function `jump`.*\(src/main.rs:2:5\)")

        main.write_text('fn main() { eprintln!("error: no sound");\npanic!("no track") }')
        self.play("cargo run")
        shown = self.ended()
        self.assertEqual(shown.status, "Ended with status 101")
        self.assertRegex(shown.errors[0], "panicked at src/main.rs:2:1: no track")

    def test_a_build_s_progress_is_shown_while_blender_goes_on(self):
        line = "    Building [==>    ] 12/345: bevy_ecs\\r    Building [==>    ] 13/345\\r "
        self.play(python(f'import time; print("{line}", flush=True); time.sleep(600)'))
        self.until(lambda: self.session.shown.status == "Building 13/345")
        self.assertEqual(self.printed(), [])

    def test_a_game_that_prints_without_end_is_neither_held_up_nor_kept_whole(self):
        self.play(python('print("x" * 10**6); [print(n) for n in range(20000)]; exit(3)'))
        shown = self.ended()
        self.assertEqual(shown.errors, ["19997", "19998", "19999"])
        self.assertEqual(len(self.printed()), 2000)

    def play_stubbornly(self):
        self.play(STUBBORN)
        self.until(lambda: len(self.printed()) == 2)
        self.assertTrue(all(map(is_running, self.printed())))
        return self.printed()

    def test_stop_ends_every_process_and_leaves_no_file(self):
        processes = self.play_stubbornly()
        self.assertTrue(self.level.live)
        bpy.ops.gltf_components.stop()
        self.until(lambda: not any(map(is_running, processes)) and self.session.tick() is None)
        self.assertEqual((self.level.live, self.session.shown.errors), (False, []))
        self.assertEqual(list(self.folder.rglob("*.play.json")), [])

    def test_playing_again_replaces_the_game_and_live_stays_as_the_artist_had_it(self):
        self.level.live = True
        processes = self.play_stubbornly()
        self.play(WAIT)
        self.until(lambda: not any(map(is_running, processes)))
        self.session.tick()
        self.assertTrue(self.beside("editor").exists())
        self.stop()
        self.assertTrue(self.level.live)

    def test_opening_a_file_ends_the_game(self):
        processes = self.play_stubbornly()
        self.reopen()
        self.until(lambda: not any(map(is_running, processes)))

    def test_the_game_goes_on_while_a_prefab_s_own_file_is_edited(self):
        level, lamp = self.blend, self.assets / "lamp.glb"
        self.save()
        self.blend = self.folder / "art/lamp.blend"
        self.save()
        self.level.path = str(lamp)
        new_cube("Pole")
        self.level.export()
        self.save()
        bpy.ops.wm.open_mainfile(filepath=str(level))
        new_object("Post").gltf_components.set("prefab", lamp)
        select(bpy.data.objects["Post"])
        bpy.ops.wm.save_mainfile()
        self.play(WAIT)
        self.tell("game", marked=marked())
        for step in (bpy.ops.gltf_components.edit_prefab, bpy.ops.gltf_components.leave_prefab):
            before = bpy.data.filepath
            step()
            self.assertNotEqual(bpy.data.filepath, before)
            self.assertTrue(self.session.current and self.trails and self.level.live)
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        self.assertFalse(self.session.current or self.trails)

    def test_the_game_ends_when_blender_is_killed(self):
        start = "import subprocess, sys, time; p = subprocess.Popen(sys.argv[1:], stdin=-1)"
        supervisor = add_on("play.supervisor").__file__
        game = ["sh", "-c", "sleep 600 & echo $!; wait"]
        command = [sys.executable, "-c", f"{start}; time.sleep(600)", sys.executable, supervisor]
        with subprocess.Popen([*command, *game], stdout=subprocess.PIPE) as blender:
            child = int(blender.stdout.readline())
            blender.send_signal(signal.SIGKILL)
        self.until(lambda: not is_running(child))


class Places(Playing):
    def test_the_cursor_is_sent_in_metres_with_y_up_and_is_not_in_the_level(self):
        new_cube("Crate")
        bpy.context.scene.unit_settings.scale_length = 0.01
        self.level.export()
        plain = self.file.read_bytes()
        bpy.context.scene.cursor.location = 100, 200, 300
        self.play(WAIT, start="CURSOR")
        self.assert_holds(self.request()["start"], {"from": "cursor", "position": [1.0, 3.0, -2.0]})
        self.assertEqual(self.file.read_bytes(), plain)

    def test_a_view_is_sent_as_a_camera_there_would_be_exported(self):
        viewpoint, scene = add_on("play.viewpoint"), bpy.context.scene
        scene.unit_settings.scale_length = 0.5
        camera = scene.camera = new_object("Camera", bpy.data.cameras.new("Camera"))
        for pitch in (0, 1.2, 2.5):
            eye = Matrix.LocRotScale((1, 2, 3), Euler((pitch, 0, 0.7)), None)
            camera.matrix_world = eye
            self.level.export()
            exported = np.reshape(self.load()["entities"][0]["world"], (4, 4)).T
            view = SimpleNamespace(view_matrix=eye.inverted(), view_perspective="PERSP")
            start = viewpoint.start_at_view(scene, view)
            x, y, z, w = start["rotation"]
            sent = Matrix.LocRotScale(start["position"], Quaternion((w, x, y, z)), None)
            np.testing.assert_allclose(sent, exported, atol=1e-5)
            x, y, z, w = viewpoint.start_at_cursor(scene, view)["rotation"]
            ahead = Quaternion((w, x, y, z)) @ Vector((0, 0, -1))
            np.testing.assert_allclose(ahead, (-math.sin(0.7), 0, -math.cos(0.7)), atol=1e-5)

    def test_a_real_game_s_player_starts_at_the_cursor_and_leaves_a_trail(self):
        new_object("Player")
        bpy.context.scene.cursor.location = 5, 6, 7
        self.play(start="CURSOR")
        (trail,) = self.until(lambda: [t for t in self.trails.values() if len(t.points) > 5])
        self.stop()
        self.assertEqual((trail.latest.name, list(self.trails.values())), ("Player", [trail]))
        np.testing.assert_allclose(trail.points[0], (5, 7, -6), atol=0.1)
        np.testing.assert_allclose(trail.points[:, 1], 7, atol=1e-4)


def marked(**members):
    entity = {"id": 1, "name": "Car", "position": [0, 0, 0], "rotation": [0, 0, 0, 1]}
    return [entity | {"first": 0, "trail": []} | members]


class Hearsay(Playing):
    """What the game writes is checked."""

    def setUp(self):
        super().setUp()
        self.play(WAIT)

    def test_a_trail_is_joined_from_its_latest_points_and_outlasts_its_entity(self):
        points = [[n, 0, 0] for n in range(9)]
        for first, last in ((0, 3), (1, 5), (1, 5), (7, 9)):
            self.tell("game", marked=marked(first=first, trail=points[first:last]))
        self.tell("game", marked=[])
        self.assertEqual(self.trails[1].points[:, 0].tolist(), [0, 1, 2, 3, 4, 7, 8])
        self.assertEqual(self.session.shown.status, "Playing")

    def test_another_session_s_file_is_passed_over(self):
        self.tell("game", marked=marked(), session="yesterday")
        self.assertEqual((self.trails, self.session.shown.warnings), ({}, []))

    def test_bad_files_are_named_and_change_nothing(self):
        bad = [
            *(marked(position=[n, 0, 0]) for n in (math.nan, math.inf, 1e30, 10**400, "1", True)),
            *(marked(position=[0, 0]), marked(name=3), marked(id=[]), marked(first=-1)),
            *(marked(trail=[[0, 0, 0]] * 5000), marked() * 300, [None], {"a": 1}),
        ]
        for entities in bad:
            self.tell("game", marked=entities)
            self.assert_one(self.session.shown.warnings, "cannot read level.glb.game.play.json")
            self.assertEqual(self.trails, {})
            self.tell("game", marked=[])
            self.assertEqual(self.session.shown.warnings, [])
        whole = json.dumps({"version": 1, "session": self.request()["session"], "marked": marked()})
        for text in (whole[:-9], "[" * 10**5, whole + " " * (8 << 20), "7", ""):
            self.beside("game").write_text(text)
            self.session.tick()
            self.assert_one(self.session.shown.warnings, "cannot read")
        self.tell("game", marked=marked(), version=2)
        self.assert_one(self.session.shown.warnings, "update the add-on")
        self.beside("game").unlink()
        os.mkfifo(self.beside("game"))
        self.session.tick()
        self.assertEqual(self.trails, {})

    def test_text_is_one_printable_line(self):
        self.tell("game", marked=marked(name="a\nb\0\ud800"), problems=["x\x1b[2Jy"])
        self.assertEqual(self.trails[1].latest.name, "a b  ")
        self.assertEqual(self.session.shown.warnings, ["x [2Jy"])
