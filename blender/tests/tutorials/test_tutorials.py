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
from harness import add_on
from reader import Reader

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
        lines = re.findall(r"^frame (.*)\n", self.reader.output()[-20_000:], re.M)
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

    def distance(self, *names):
        (frame,) = self.frames(1)
        is_there = all(name in frame for name in names)
        return math.dist(*(frame[name]["at"] for name in names)) if is_there else math.nan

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

        reader.follow(until="pick an object")
        self.assertTrue(add_on("live").is_paused(bpy.context.scene))
        self.wait_for_number(self.turns_a_second, -0.6)
        reader.follow(until="Set **Around**")
        self.wait_for_number(lambda: self.distance("Suzanne", "Cube"), 3)
        reader.follow()
        self.wait_for_number(lambda: self.distance("Suzanne", "Cube"), 2.2)
        cube.name, cube.location.x = "Planet", 7
        self.wait_for_number(lambda: self.distance("Suzanne", "Planet"), 2.2)

        report = reader.wait_for(lambda: add_on("game_report").read(bpy.context.scene))
        self.assertEqual(report[:2], (True, ()))
        self.assertNotRegex(reader.output(), "WARN gltf_components|ERROR")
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
