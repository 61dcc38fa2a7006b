"""Live, the files that it leaves, the other ways to start an export, and the game's report."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import unittest.mock

import bmesh
import bpy
import ingredients as make
from drawing import Gltf, assert_same_picture, in_viewport
from harness import REPOSITORY, Project, add_on, game, latest_report, new_cube, new_object, select


class LiveProject(Project):
    def setUp(self):
        super().setUp()
        self.file = self.file.with_suffix(".gltf")
        self.parts = self.file.with_suffix(".files")
        self.level.path = "//../assets/levels/level.gltf"
        self.crate = new_cube("Crate")
        self.level.live = True
        self.level.sync()

    def synced(self):
        self.level.sync()
        return Gltf(self.file)

    def problems(self):
        return [str(problem) for problem in latest_report().problems]

    def statuses(self):
        files = (file for file in self.file.parent.rglob("*") if file.is_file())
        return {file.name: (file.stat().st_ino, file.stat().st_mtime_ns) for file in files}

    def sculpt(self):
        self.crate.data.vertices[0].co.z -= 1
        self.crate.data.update()
        self.level.sync()


class Live(LiveProject):
    def test_a_move_rewrites_only_the_json_and_no_change_nothing(self):
        self.crate.data.materials.append(paint := make.new_material("Paint"))
        image = make.new_image(self.folder / "wood.png")
        make.add_node(paint, "TexImage", "Base Color", image=image)
        self.level.sync()
        before = self.statuses()
        select(self.crate)
        self.level.sync()
        self.assertEqual(self.statuses(), before)
        self.crate.location.x = 4
        self.assertEqual(self.synced().nodes[0]["translation"], [4, 0, 0])
        changed = self.statuses().items() ^ before.items()
        self.assertEqual({name for name, _ in changed}, {"level.gltf"})

    def test_a_move_reads_no_mesh_and_runs_no_exporter(self):
        for index in range(5):
            new_cube(f"Other{index}").data.materials.append(make.new_material("Paint"))
        make.animate(new_object("Lift"), "location", (1, (0, 0, 0)), (3, (0, 0, 1)))
        self.level.sync()
        self.crate.location.x = 4
        with (
            unittest.mock.patch.object(add_on("export.meshes.shapes"), "MeshArrays", None),
            unittest.mock.patch.object(add_on("export.blender_exporter.runner"), "run", None),
            unittest.mock.patch.object(add_on("export.builder"), "Composition", None),
        ):
            self.assertEqual(self.synced().nodes[0]["translation"], [4, 0, 0])

    def test_a_texture_that_is_painted_or_reloaded(self):
        self.crate.data.materials.append(paint := make.new_material("Paint"))
        image = make.new_image(self.folder / "wood.png")
        make.add_node(paint, "TexImage", "Base Color", image=image)

        def picture():
            gltf = self.synced()
            return gltf.data(gltf.json["images"][0])

        self.assertEqual(picture(), (self.folder / "wood.png").read_bytes())
        make.new_image(self.folder / "wood.png", seed=1)
        image.reload()
        self.assertEqual(picture(), reloaded := (self.folder / "wood.png").read_bytes())
        image.pixels[0] = 1 - image.pixels[0]
        image.update_tag()
        self.assertNotEqual(picture(), reloaded)

    def test_edit_mode_and_the_selection_stay(self):
        other, road = new_cube("Other"), make.new_road("Road")
        new_object("Twin", self.crate.data).location.x = 5
        select(self.crate, other)
        bpy.ops.object.mode_set(mode="EDIT")
        draft = bmesh.from_edit_mesh(self.crate.data)
        bmesh.ops.poke(draft, faces=draft.faces[:2], offset=1)
        bmesh.update_edit_mesh(self.crate.data)
        # A new material makes Live run Blender's exporter, which leaves Edit Mode when it can.
        self.crate.data.materials.append(make.new_material("Paint"))
        assert_same_picture(self.synced().triangles(), in_viewport())
        self.assertEqual((bpy.context.mode, bpy.context.object), ("EDIT_MESH", self.crate))
        self.assertEqual(set(bpy.context.selected_objects), {self.crate, other})
        bpy.ops.object.mode_set(mode="OBJECT")
        select(road)
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.curve.select_all(action="SELECT")
        bpy.ops.curve.subdivide()
        assert_same_picture(self.synced().triangles(), in_viewport())
        self.assertEqual(self.extras()["Road"]["bezier_curve_knot_count"], [5])
        self.assertEqual(bpy.context.mode, "EDIT_CURVE")

    def test_undo_and_redo_are_followed_and_do_not_switch_it_off(self):
        self.level.live = False
        bpy.ops.ed.undo_push(message="Before")
        self.level.live = True
        new_cube("Barrel").data.materials.append(make.new_material("Paint"))
        bpy.ops.ed.undo_push(message="Add")
        added = self.synced().nodes
        bpy.ops.ed.undo()
        self.assertEqual([node["name"] for node in self.synced().nodes], ["Crate"])
        bpy.ops.ed.redo()
        self.assertEqual(self.synced().nodes, added)

    def test_what_comes_back_into_the_level_reaches_nested_instances_and_skins(self):
        inner, outer = make.new_collection("Inner"), make.new_collection("Outer")
        rigs = make.new_collection("Rigs", bpy.context.scene.collection)
        bolt = new_cube("Bolt", collection=inner)
        make.instance_of(inner, "Nested", collection=outer)
        make.instance_of(outer, "House")
        body = make.new_skinned("Body", make.new_rig("Rig", rigs))
        body.parent = None
        bolt.gltf_components.leave_out = rigs.gltf_components.leave_out = True
        self.assertEqual((self.synced().named("Bolt"), self.synced().json["skins"]), ([], []))
        bolt.gltf_components.leave_out = rigs.gltf_components.leave_out = False
        gltf = self.synced()
        self.assertEqual((len(gltf.named("Bolt")), len(gltf.json["skins"])), (1, 1))

    def test_an_error_keeps_the_last_level_until_it_is_mended(self):
        def is_paused():
            return add_on("live").is_paused(bpy.context.scene)

        good = self.file.read_bytes()
        self.crate.gltf_components.set("prefab", self.assets / "lamp.glb")
        self.crate.location.x = 4
        self.level.sync()
        self.assertEqual((self.file.read_bytes(), is_paused()), (good, True))
        self.assert_one(self.problems(), "'Crate'", "lamp.glb does not exist")
        shutil.copy(REPOSITORY / "tests/data/levels/props/cone.glb", self.assets / "lamp.glb")
        self.assertEqual(self.synced().nodes[0]["translation"], [4, 0, 0])
        self.assertEqual((self.problems(), is_paused()), ([], False))

    def test_a_level_that_was_deleted_or_given_another_path_is_written(self):
        shutil.rmtree(self.assets)
        self.assertEqual(len(self.synced().triangles()[""]), 12)
        self.level.path = str(file := self.file.with_suffix(".glb"))
        self.level.sync()
        self.assertEqual(len(Gltf(file).triangles()[""]), 12)

    def test_it_is_off_in_a_file_that_is_opened(self):
        self.reopen()
        self.assertFalse(self.level.live)
        self.file.unlink()
        self.level.sync()
        self.assertFalse(self.file.exists())

    def test_a_manifest_that_the_game_rewrites_is_used_at_once(self):
        shutil.copy(REPOSITORY / "blender/gltf_components/builtins.json", self.manifest)
        self.crate.gltf_components.data = '{"boost": {}}'
        self.assertNotIn("boost", self.synced().nodes[0]["extras"])
        self.manifest.write_text(game("schema"))
        self.assertIn("boost", self.synced().nodes[0]["extras"])


class Files(LiveProject):
    def test_a_replaced_buffer_stays_for_a_while_and_only_ours_are_removed(self):
        first = Gltf(self.file).json["buffers"][0]["uri"]
        theirs = {"notes.txt", "0123456789abcdef.bin"}
        for name in theirs:
            (self.parts / name).write_text("not from an export")
        self.sculpt()
        self.assertTrue((self.file.parent / first).exists())
        shutil.copy(self.file, copy := self.file.with_name("copy.gltf"))
        self.sculpt()
        with unittest.mock.patch("time.monotonic", return_value=time.monotonic() + 60):
            add_on("export.level").clean_up()
        used = {
            os.path.basename(Gltf(each).json["buffers"][0]["uri"]) for each in (self.file, copy)
        }
        self.assertEqual(set(os.listdir(self.parts)), theirs | used)

    def test_a_damaged_buffer_is_written_again(self):
        (buffer,) = self.parts.iterdir()
        whole = buffer.read_bytes()
        self.reopen()
        buffer.write_bytes(b"version https://git-lfs")
        self.level.export()
        self.assertEqual(buffer.read_bytes(), whole)

    def test_the_level_is_whole_wherever_blender_is_killed(self):
        script = f"""
import os, signal, sys
import bpy, addon_utils
sys.path.insert(0, {str(REPOSITORY / "blender")!r})
addon_utils.enable("gltf_components", default_set=True)
bpy.ops.wm.open_mainfile(filepath={str(self.blend)!r})
bpy.data.meshes["Crate"].vertices[0].co.z -= 5
left = int(os.environ["STEPS"])
def count(event, arguments):
    global left
    if event in ("open", "os.rename", "os.remove") and "/levels/" in str(arguments[0]):
        left -= 1
        if left < 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
bpy.context.scene.gltf_components_level.export()
os._exit(0)
"""
        self.save()
        shutil.copytree(self.assets, good := self.folder / "good")
        heights = set()
        for steps in range(1, 20):
            shutil.copytree(good, self.assets, dirs_exist_ok=True)
            status = run_blender("--python-expr", script, STEPS=str(steps)).returncode
            heights.add(Gltf(self.file).triangles()[""][..., 2].min())
            if status != -signal.SIGKILL:
                break
        self.assertEqual((status, heights), (0, {-1, -6}))
        with unittest.mock.patch("time.time", return_value=time.time() + 600):
            self.level.export()
        self.assertEqual(list(self.assets.rglob("*.unfinished")), [])


def run_blender(option, script, *arguments, **variables):
    """Run a script in a new Blender of this version, without the add-on installed."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", **variables}
    environment["BLENDER_USER_RESOURCES"] = os.path.join(os.environ["TMPDIR"], "bare")
    if bpy.app.binary_path:
        command = [bpy.app.binary_path, "--factory-startup", "--background", option, script]
    else:
        command = [sys.executable, *(["-c"] if option == "--python-expr" else []), script]
    command += ["--", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


class Commands(Project):
    def test_export_on_save(self):
        new_cube("Crate")
        self.save()
        self.assertFalse(self.file.exists())
        self.level.export_on_save = True
        self.save()
        self.assertEqual(list(self.loaded_components()), ["Crate"])

    def add_prefab_scene(self):
        """The level uses a prefab whose scene comes after its own."""
        scene = bpy.data.scenes.new("Workshop")
        scene.gltf_components_level.path = "//../assets/lamp.glb"
        new_cube("Pole", collection=scene.collection)
        new_object("Spot").gltf_components.set("prefab", "//../assets/lamp.glb")

    def test_all_scenes_with_a_path_are_exported_whatever_their_order(self):
        self.add_prefab_scene()
        bpy.data.scenes.new("Sketches")
        bpy.ops.gltf_components.export_all()
        self.assertEqual(list(self.loaded_components()), ["Spot", "Spot/Pole"])
        new_object("Broken").gltf_components.set("prefab", "//nowhere.glb")
        (self.assets / "lamp.glb").unlink()
        with self.assertRaisesRegex(RuntimeError, "Scene 'Scene': Object 'Broken'"):
            bpy.ops.gltf_components.export_all()
        self.assertTrue((self.assets / "lamp.glb").exists())

    def test_the_script_exports_a_folder_and_goes_on_after_an_error(self):
        self.add_prefab_scene()
        self.save()
        script = str(REPOSITORY / "blender/export_folder.py")
        done = run_blender("--python", script, str(self.folder))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(list(self.loaded_components()), ["Spot", "Spot/Pole"])
        self.file.unlink()
        (self.folder / "a damaged.blend").write_text("no")
        done = run_blender("--python", script, str(self.folder))
        self.assertEqual(done.returncode, 1)
        self.assertIn("a damaged.blend", done.stderr)
        self.assertTrue(self.file.exists())


class GameReport(Project):
    def read(self, text):
        self.file.with_name("level.glb.report.json").write_text(text)
        return add_on("game_report").read(bpy.context.scene)

    def test_the_games_diagnostics_lead_to_their_objects(self):
        def lamp(collection):
            new_object("Pole", collection=collection)["health"] = "much"

        new_object("Spot").gltf_components.set("prefab", self.export_prefab("lamp.glb", lamp))
        kit = make.new_collection("Kit")
        new_cube("Wall", collection=kit)["helth"] = 1
        make.instance_of(kit, "House")["other_tool"] = 1
        self.level.export()
        self.assertIsNone(add_on("game_report").read(bpy.context.scene))
        found = json.loads(game("check", self.file, "--root", self.assets, "--json"))
        report = self.read(json.dumps({"version": 1, "loaded": False, **found}))
        self.assertEqual((report.is_loaded, report.is_outdated), (False, False))
        error, warning = report.problems
        self.assertIn("'Spot': 'Pole' in lamp.glb: health: expected a number", str(error))
        self.assertIn("did you mean `health`", str(warning))
        for problem, selected in ((error, "Spot"), (warning, "House")):
            bpy.ops.gltf_components.select_object(name=problem.object_name)
            self.assertEqual([obj.name for obj in bpy.context.selected_objects], [selected])

    def test_a_report_is_about_the_export_with_its_content(self):
        def is_outdated():
            return add_on("game_report").read(bpy.context.scene).is_outdated

        crate = new_cube("Crate")
        for x in (1, 2):
            crate.location.x = x
            self.level.export()
            self.assertTrue(x == 1 or is_outdated())
            game("report", self.assets, "levels/level.glb")
            self.assertFalse(is_outdated())
        later = self.file.stat().st_mtime + 60
        os.utime(self.file, (later, later))
        self.assertFalse(is_outdated())

    def test_a_report_that_cannot_be_read_says_so(self):
        self.level.export()
        for text in (
            "{",
            "[]",
            '{"version": 2}',
            '{"version": 1, "loaded": true, "diagnostics": [{"severity": "error", "message": 3}]}',
            "[" * 100_000,
        ):
            self.assert_one([str(each) for each in self.read(text).problems], "cannot read")
