"""Follows both tutorials from an empty folder, with their own commands, code and steps.

blender/test 4.5 -- -s blender/tests/tutorials
"""

import json
import math
import re
import tempfile
import unittest

import bpy
import building
from harness import add_on, read_gltf
from reader import Reader, level

# The length of a frame in `headless.rs`.
STEP_SECONDS = 0.01


class Tutorials(unittest.TestCase):
    def open(self, page, build):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        bpy.ops.wm.read_homefile()
        self.reader = Reader(page, folder.name, build)
        self.addCleanup(self.reader.stop_game)
        return self.reader

    def frames(self, count):
        """The Bevy game's last frames, each with its objects by name."""
        lines = re.findall(r"^frame (.*)\n", self.reader.output()[-40_000:], re.M)
        return [{}] * (count - len(lines)) + [json.loads(line) for line in lines[-count:]]

    def wait_for_object(self, name):
        return self.reader.wait_for(lambda: self.frames(1)[0].get(name))

    def wait_for_number(self, measure, expected):
        self.reader.wait_for(lambda: math.isclose(measure(), expected, abs_tol=1e-3))

    def turns_a_second(self):
        frames = self.frames(2)
        if any("Cube" not in frame for frame in frames):
            return math.nan
        rights = (frame["Cube"]["right"] for frame in frames)
        before, after = (math.atan2(-z, x) for x, _, z in rights)
        return math.remainder(after - before, math.tau) / math.tau / STEP_SECONDS

    def seesaw_s_tilt(self):
        """In radians, with its +X end down."""
        return -math.asin(self.wait_for_object("Cube.001")["right"][1])

    def has_settled(self, name):
        places = [frame.get(name, {}).get("at") for frame in self.frames(20)]
        return all(places) and math.dist(places[0], places[-1]) < 1e-4

    def test_bevy(self):
        reader = self.open("tutorial.md", building.with_our_bevy)
        reader.follow(until="Switch on **Live**")
        entity = self.wait_for_object("Cube")["entity"]
        self.wait_for_number(self.turns_a_second, 0)
        reader.follow(until="choose **Spin**")
        self.wait_for_number(self.turns_a_second, 0.25)
        reader.follow(until="Set **Speed**")
        self.wait_for_number(self.turns_a_second, -0.6)

        cube, seen = bpy.data.objects["Cube"], set()

        def drag():
            cube.location.z += 0.125
            seen.add(self.frames(1)[0]["Cube"]["at"][1])
            return len(seen) > 5

        reader.wait_for(drag)
        self.wait_for_number(lambda: self.frames(1)[0]["Cube"]["at"][1], cube.location.z)
        self.assertEqual(self.wait_for_object("Cube")["entity"], entity)

        reader.follow(until="World properties")
        self.wait_for_object("Plane")
        report = reader.wait_for(lambda: add_on("game_report").read(bpy.context.scene))
        self.assertEqual(report[:2], (True, ()))

        reader.follow(until="Press **Play**")
        # The hinge is 0.6 m above the floor, and the plank reaches 2 m along and 0.05 m down.
        tilt = math.asin(0.6 / math.hypot(2, 0.05)) - math.atan2(0.05, 2)
        reader.wait_for(lambda: self.has_settled("Suzanne") and self.seesaw_s_tilt() > 0.2)
        self.assertAlmostEqual(self.seesaw_s_tilt(), tilt, delta=0.01)
        self.assertLess(math.dist(self.wait_for_object("Cube.001")["at"], (1, -0.4, 3)), 0.01)
        x, y, z = self.wait_for_object("Suzanne")["at"]
        self.assertNotRegex(reader.output(), "WARN gltf_components|ERROR")
        reader.follow()
        self.assertLess(y, 0)
        self.assertLess(math.dist(bpy.data.objects["Suzanne"].location, (x, -z, y)), 0.01)

        self.assertEqual(level().export(), [])
        file = read_gltf(reader.folder / "assets/level.gltf")
        self.assertEqual(len(file["images"]), 1)
        (sun,) = file["extensions"]["KHR_lights_punctual"]["lights"]
        self.assertEqual(sun["type"], "directional")
        for file in re.findall(r"`(assets/\S+)`", reader.page):
            self.assertTrue((reader.folder / file).exists(), file)

    def test_hecs(self):
        reader = self.open("tutorial-hecs.md", building.with_cargo)
        reader.follow()
        height = 0
        for speed, found in re.findall(r"rises at (\S+) m/s, and is (\S+) m up", reader.output()):
            height += float(speed) / 4
            self.assertEqual(float(found), height)
        self.assertGreaterEqual(height, 1.5)
