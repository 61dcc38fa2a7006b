"""Writes the samples of a new release, for `tests/data/released/`. Give it a new folder there.

    .venvs/bpy-4.2/bin/python blender/tests/make_samples.py FOLDER

Add what the release stores that is new, here and in `entered.json`.
"""

import json
import os
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

# The add-on is installed in settings of its own, which Blender reads as it is imported.
os.environ["BLENDER_USER_RESOURCES"] = tempfile.mkdtemp()

import bpy
from harness import REPOSITORY, install, new_cube, new_instance, new_object, press
from ingredients import (
    add_node,
    animate,
    new_collection,
    new_image,
    new_material,
    new_rig,
    new_road,
)
from test_world import feed, new_world

FOLDER = Path(sys.argv[-1]).resolve()
ART = FOLDER / "blender"


def write_from_rust(file: Path, *arguments: str | Path) -> None:
    file.write_bytes(subprocess.check_output(["cargo", "run", "-q", *arguments], cwd=REPOSITORY))


def start(name: str) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(ART / name), compress=True)
    bpy.context.scene.gltf_components_level.manifest = "//manifest.json"


def write_sounds() -> None:
    (FOLDER / "sound/clips").mkdir(parents=True)
    for name in ("horn", "hum"):
        with wave.open(str(FOLDER / f"sound/clips/{name}.wav"), "wb") as clip:
            clip.setparams((1, 1, 8000, 0, "NONE", ""))
            clip.writeframes(bytes([64] * 8 + [192] * 8) * 10)
    events = {"event:/car/horn": {"clip": "clips/horn.wav", "gain": 0.5}}
    bank = {"format": "gltf-components-sound-bank", "version": 1, "events": events}
    (FOLDER / "sound/bank.json").write_text(json.dumps(bank, indent=2) + "\n")


def make_library() -> None:
    """A collection to link, and a prefab."""
    start("kit.blend")
    kit = new_collection("Kit")
    kit.use_fake_user = True
    nest = new_object("Nest", collection=kit)
    nest.gltf_components.set("spawner", radius=4, level=3)
    new_cube("Pole").gltf_components.set("physics", body_type="DYNAMIC", mass=20)
    bpy.context.scene.gltf_components_level.path = "//lamp.glb"
    assert bpy.context.scene.gltf_components_level.export() == []
    bpy.ops.wm.save_mainfile(compress=True)


def add_field_types() -> None:
    hatch, gun = new_object("Hatch"), new_object("Gun")
    hatch.gltf_components.set("hatch")
    gun.gltf_components.set(
        "turret",
        reload=0.25,
        reach=[2, 8.5],
        burst=[1, 3],
        pauses=[2.5],
        floors=[1, 4],
        hurts=["Fire", "Acid"],
        sees=["CARS", "BIRDS"],
        damage={"Ice": 0.5},
        drops={7: "key"},
        spin=-2,
        barrels=4,
        shield=150,
        muzzles=[(1, 2, 3)],
    )
    flicker = {"t": "Every", "c": 0.5}
    gun.gltf_components.set("torch", watts=90, kind="Spot", angle=30, aim=hatch, flicker=flicker)
    gun.gltf_components.set("lever", opens=hatch, springs_back=True, held_for=4)
    gun.gltf_components.set("sound", sound_event="event:/car/horn")
    hatch.gltf_components.set("sound", sound_event="file:sound/clips/hum.wav")


def add_physics() -> None:
    """A textured crate that collides as a mesh which is left out of the level."""
    proxy = new_cube("Proxy")
    for vertex in proxy.data.vertices:
        vertex.co *= 1.5
    proxy.gltf_components.leave_out = True
    crate, paint = new_cube("Crate"), new_material("Paint")
    crate.data.uv_layers.new()
    crate.data.materials.append(paint)
    image = new_image(ART / "paint.png", size=2)
    add_node(paint, "TexImage", "Base Color", image=image)
    image.pack()
    image.filepath_raw = "//paint.png"
    (ART / "paint.png").unlink()
    paint.gltf_components.set("team", "Blue")
    crate.gltf_components.set(
        "physics",
        body_type="DYNAMIC",
        physics_mesh="Proxy",
        physics_density=500,
        physics_linear_velocity=(1, 2, 3),
        physics_angular_velocity=(0, 0, 4),
        physics_gravity_factor=0.5,
    )


def add_owners() -> None:
    """Components on a light, a bone, a collection and the scene."""
    new_object("Sun", bpy.data.lights.new("Sun", "SUN")).data.gltf_components.set("health", 1)
    new_object("Eye", bpy.data.cameras.new("Eye")).gltf_components.set("health", 2)
    new_rig("Rig").data.bones["Arm"].gltf_components.set("health", 3)
    room = new_collection("Room", bpy.context.scene.collection)
    room.gltf_components.leave_out = True
    room.gltf_components.set("physics")
    door = new_cube("Door", collection=room)
    door.scale = (1, 0.25, 2)
    new_object("Switch", collection=room).gltf_components.set("checkpoint", order=1, next=door)
    for name in ("East", "West"):
        new_instance(name, room)
    bpy.context.scene.gltf_components.set("fog")


def add_overrides() -> None:
    """An override of a prefab, and a library override."""
    lamp = new_object("Lamp")
    lamp.empty_display_type = "SPHERE"
    lamp.gltf_components.set("prefab", "//lamp.glb")
    lamp.gltf_components.override("Pole", "physics", mass=5)
    with bpy.data.libraries.load(str(ART / "kit.blend"), link=True, relative=True) as (_, linked):
        linked.collections = ["Kit"]
    kit, scene = linked.collections[0], bpy.context.scene
    scene.collection.children.link(kit)
    kit.override_hierarchy_create(scene, bpy.context.view_layer)
    if kit in list(scene.collection.children):
        scene.collection.children.unlink(kit)
    bpy.data.objects["Nest", None].gltf_components.set("spawner", radius=9, guard=lamp)


def add_part_overrides() -> None:
    """A prefab's part that is moved and painted, and a collection's part that is hidden."""
    tall = new_object("Tall")
    tall.gltf_components.set("prefab", "//lamp.glb")
    tall.gltf_components.override("Pole", "prefab_transform", location=(1, 2, 3))
    tall.gltf_components.override("Pole", "prefab_material", bpy.data.materials["Paint"])
    north = new_instance("North", bpy.data.collections["Room"])
    north.gltf_components.override("Switch", "checkpoint", order=4)
    north.gltf_components.override("Switch", "prefab_visible", False)


def add_motion() -> None:
    """A hinge, a follower, and a clip that plays by itself in a collection that is unticked."""
    hinge = new_object("Hinge", parent=bpy.data.objects["Crate"])
    hinge.gltf_components.set("physics_joint", angle_limits=(0, 1.5), stiffness=20)
    rail = new_road("Rail", depth=0)
    new_object("Lift").gltf_components.set("spline_follower", curve=rail, speed=3)
    yard = new_collection("Yard", bpy.context.scene.collection)
    animate(mill := new_object("Mill", collection=yard), "location", (1, (0, 0, 0)), (9, (0, 0, 2)))
    mill.gltf_components.set("animation_player", speed=0.5)
    bpy.context.scene.gltf_components_level.keep_unticked(yard)
    bpy.context.view_layer.layer_collection.children["Yard"].exclude = True


def add_preset() -> None:
    press("save_preset", bpy.data.objects["Gun"], name="Armed")


def add_look() -> None:
    """A sky and a view's table, which are files of their own, and a material that is baked."""
    feed(new_world().inputs[0], "TexGradient")
    view = bpy.context.scene.view_settings
    view.view_transform, view.exposure = "AgX", 1
    add_node(tiles := new_material("Tiles"), "TexChecker", "Base Color")
    tiles.gltf_components_bake = "256"
    bpy.data.objects["Door"].data.materials.append(tiles)
    bpy.data.lights["Sun"].energy = 3


def make_level() -> None:
    start("level.blend")
    add_field_types()
    add_physics()
    add_owners()
    add_overrides()
    add_part_overrides()
    add_motion()
    add_look()
    add_preset()
    level = bpy.context.scene.gltf_components_level
    level.show_prefabs, level.overlays = False, "SELECTED"
    level.use_cameras = False
    assert level.export("//level.glb") == []
    level.path, level.live = "//level.gltf", True
    level.sync()
    bpy.data.objects["Crate"].location = (4, 5, 6)
    level.sync()
    level.live = False
    assert level.export("//level.glb") == []
    level.export_on_save = True
    bpy.ops.wm.save_mainfile(compress=True)


install()
ART.mkdir(parents=True)
write_from_rust(ART / "manifest.json", "--bin", "blender-test-game", "schema")
write_from_rust(FOLDER / "manifest.json", "--bin", "gltf-components", "schema")
write_sounds()
make_library()
make_level()
write_from_rust(FOLDER / "save.json", "--example", "save_sample", FOLDER)
# bpy 4.2 crashes in an ordinary exit after any export.
os._exit(0)
