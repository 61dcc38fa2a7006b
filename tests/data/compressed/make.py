"""Exports `recorded.glb`, and has gltfpack write the other files here.

Run it with Blender 4.5's Python, with gltfpack on the PATH and BLENDER_USER_RESOURCES set to an
empty folder.
"""

import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[2] / "blender/tests"))

import bpy  # noqa: E402
import harness  # noqa: E402

harness.install()
bpy.ops.wm.read_homefile(use_empty=True)
stand = harness.new_object("Stand")
stand.location, stand.rotation_euler = (0.1, 1e-7, -3), (0.3, 0, 2)
wall = harness.new_cube("Wall", parent=stand)
wall.location, wall.scale = (3, 4, 1), (4, 0.2, 1)
wall.gltf_components.set("physics", mass=3)
wall["painted_by"] = "another tool"
harness.new_object("Crowd").gltf_components.set("sound", sound_event="event:/crowd")
bpy.context.scene.gltf_components_level.export(HERE / "recorded.glb")

for command in (
    "gltfpack -i ../levels/track-4.5.glb -o track-defaults.glb -cc",
    "gltfpack -i ../levels/track-4.5.glb -o track-ext.glb -ke -kn -km -vpf -cc",
    "gltfpack -i ../levels/track-4.5-edited-in-5.3.glb -o track-edited-khr.glb -ke -kn -km -vpf"
    " -cz",
):
    subprocess.run(command.split(), cwd=HERE, check=True)
# bpy can hang in an ordinary exit.
os._exit(0)
