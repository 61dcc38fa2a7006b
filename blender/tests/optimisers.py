"""Levels after gltfpack and gltf-transform. `.ci/optimisers` installs those, and runs this."""

import json
import subprocess

import bpy
from harness import Project, game, new_cube, new_instance, new_object

# The manual's safe settings.
PACK = "gltfpack -i IN -o OUT -ke -kn -km"
SAFE_PACK = [f"{PACK} -vpf -cc", f"{PACK} -vpf -cz", f"{PACK} -noq"]
SAFE_TRANSFORM = ["gltf-transform weld IN OUT", "gltf-transform draco IN OUT"]


class Optimisers(Project):
    def setUp(self):
        super().setUp()
        ground = new_cube("Ground")
        ground.data.vertices[7].co = (30, 20, 0.5)
        ground.data.materials.append(bpy.data.materials.new("Ice"))
        ground.data.materials[0].gltf_components.set("team", "Blue")
        ground.gltf_components.set("physics", shape_type="MESH")
        stand = new_object("Stand")
        stand.location, stand.rotation_euler = (0.1, 1e-7, -3), (0.3, 0, 2)
        wall = new_cube("Wäll", parent=stand)
        wall.location, wall.scale = (3, 4, 1), (4, 0.2, 1)
        wall.gltf_components.set("physics", mass=3)
        new_object("Pad", parent=wall).gltf_components.set("boost", boost_speed=4)
        new_object("Crowd").gltf_components.set("sound", sound_event="event:/crowd")
        bpy.context.scene.gltf_components.set("weather", rain=0.5)

    def optimise(self, command):
        """Rewrite the level with a command, and return the warnings that it then has."""
        small = self.file.with_name("small.glb")
        words = [{"IN": self.file, "OUT": small}.get(word, word) for word in command.split()]
        subprocess.run(words, check=True, capture_output=True)
        self.small = json.loads(game("inspect", small, "--root", self.assets, "--json"))
        return [each for each in self.small["diagnostics"] if each["severity"] != "note"]

    def assert_safe(self, *commands):
        def by_name(level):
            return {each["name"]: each for each in level["entities"] if each["components"]}

        before = by_name(self.load())
        for command in commands:
            with self.subTest(command):
                self.assertEqual(self.optimise(command), [])
                after = by_name(self.small)
                self.assertEqual(after.keys(), before.keys())
                for name, entity in before.items():
                    for part in ("components", "world"):
                        self.assertEqual(rounded(after[name][part]), rounded(entity[part]), name)

    def assert_warns(self, command, node, *words):
        found = [each for each in self.optimise(command) if each.get("node") == node]
        self.assertTrue(
            any(
                all(word in f"{each['message']} {each['help']}" for word in words) for each in found
            ),
            self.small["diagnostics"],
        )

    def test_the_safe_settings_keep_the_level(self):
        self.level.export()
        self.assert_safe(*SAFE_PACK, *SAFE_TRANSFORM)

    def test_the_other_settings_are_reported(self):
        self.level.export()
        self.assert_warns("gltfpack -i IN -o OUT", None, "gltfpack 1.3", "2 of 2", "-ke -kn -km")
        self.assert_warns(PACK, "Ground", "taken its mesh away", "-vpf")
        self.assert_warns("gltf-transform quantize IN OUT", "Ground", "scaled", "`weld`")
        self.assert_warns("gltf-transform center IN OUT", "Stand", "moved")
        self.assert_warns("gltf-transform prune IN OUT", None, "`sound` from 1 of 1 objects")

    def test_file_export_is_recorded_too(self):
        lamp = new_object("Lamp", bpy.data.lights.new("Lamp", "POINT"))
        lamp.data.gltf_components.set("boost")
        self.stock_export(export_lights=True)
        self.assert_safe(SAFE_TRANSFORM[0])
        self.assert_warns("gltf-transform quantize IN OUT", "Ground", "scaled")
        self.assert_warns(SAFE_PACK[0], None, "`boost` from 1 of 1 objects' meshes, lights")

    def test_components_on_mesh_data_survive_or_are_reported(self):
        for name, speed in ("Slow", 1), ("Fast", 9):
            mesh = new_cube(name).data
            mesh.vertices[0].co.x = -2
            mesh.gltf_components.set("boost", boost_speed=speed)
        self.level.export()
        self.assert_safe(SAFE_TRANSFORM[1])
        self.assert_warns(SAFE_PACK[0], None, "`boost` from 2 of 2 objects' meshes")
        self.assertIn("another mesh", str(self.optimise("gltf-transform dedup IN OUT")))

    def test_the_collider_of_an_instance_survives_or_is_reported(self):
        kit = bpy.data.collections.new("Kit")
        new_cube("Part", collection=kit).location = (5, 0, 0)
        new_instance("Hut", kit).gltf_components.set("physics")
        self.level.export()
        self.assert_safe(SAFE_TRANSFORM[1])
        for command in SAFE_PACK[0], "gltf-transform quantize IN OUT":
            self.assert_warns(command, "Hut", "this instance's collider")

    def test_a_skinned_collider_keeps_its_pose_when_it_is_compressed(self):
        rig = new_object("Rig", bpy.data.armatures.new("Rig"))
        bpy.context.view_layer.objects.active = rig
        bpy.ops.object.mode_set(mode="EDIT")
        for name in "Low", "High":
            rig.data.edit_bones.new(name).tail = (0, 0, 1)
        bpy.ops.object.mode_set(mode="OBJECT")
        rig.pose.bones["High"].location = (0, 6, 0)
        body = new_cube("Body", parent=rig)
        body.vertex_groups.new(name="Low").add([0, 2, 4, 6], 1, "REPLACE")
        body.vertex_groups.new(name="High").add([1, 3, 5, 7], 1, "REPLACE")
        body.modifiers.new("Rig", "ARMATURE").object = rig
        body.gltf_components.set("physics")
        self.level.export()
        self.assert_safe(SAFE_TRANSFORM[1], SAFE_PACK[0])


def rounded(value):
    """To the centimetre. Tools merge and reorder vertices, so those are left out."""
    if isinstance(value, dict):
        return {key: rounded(each) for key, each in value.items() if key != "vertices"}
    if isinstance(value, list):
        return list(map(rounded, value))
    return round(value, 2) if isinstance(value, float) else value
