#!/usr/bin/env python3
"""Author the level in Blender and export it, then edit it and export it again.

    python author.py FOLDER                             with the bpy package
    blender --background --python author.py -- FOLDER   with Blender itself

It writes FOLDER/released and FOLDER/edited, as in assets/. The objects get new ids at each run, so
a save from the files in assets/ does not fit the new ones.
"""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy  # isort: skip  (the package must be imported before Blender's other modules)
import addon_utils

HERE = Path(__file__).resolve().parent
FOLDER = Path(sys.argv[-1]).resolve()


def empty(name: str, x: float = 0.0, z: float = 0.0, parent: Any = None) -> Any:
    thing = bpy.data.objects.new(name, None)
    thing.location, thing.parent = (x, 0.0, z), parent
    bpy.context.scene.collection.objects.link(thing)
    return thing


def place_room(name: str, x: float) -> None:
    empty(name, x).gltf_components.set("prefab", "//room.glb")


def room() -> None:
    empty("Switch", 1).gltf_components.set("target", empty("Door", 2))


def edit_room() -> None:
    bpy.data.objects["Door"].name = "Gate"
    empty("Door", 3)


def turret() -> None:
    empty("Gun", z=1, parent=empty("Base")).gltf_components.set("health", 10)


def vault() -> None:
    place_room("Hall", 10)
    place_room("Cellar", 20)
    empty("Treasure", 30)
    empty("Barrel", 1).gltf_components.set("health", 1)
    empty("Cart", 2).gltf_components.set("health", 9)


def edit_vault() -> None:
    """Every name that the save knew now means another object, and the order is another too."""
    hall, cellar, treasure, barrel, cart = (
        bpy.data.objects[name] for name in ("Hall", "Cellar", "Treasure", "Barrel", "Cart")
    )
    cellar.name, cellar.location.x = "Armoury", 40
    place_room("Cellar", 20)
    treasure.name = "Hoard"
    empty("Treasure", 50)
    barrel.name, cart.name = "Old", "Barrel"
    barrel.name, barrel.parent = "Cart", hall


def export(name: str, version: str, work: Callable[[], None]) -> None:
    bpy.ops.wm.save_as_mainfile(filepath=str(FOLDER / version / f"{name}.blend"))
    level = bpy.context.scene.gltf_components_level
    level.manifest, level.path = str(FOLDER / "components.json"), f"//{name}.glb"
    work()
    # An edited level uses the edited prefabs, which are beside it.
    for holder in bpy.data.objects:
        if "prefab" in holder.gltf_components.read():
            holder.gltf_components.set("prefab", "//room.glb")
    for warning in level.export():
        print(warning)


def main() -> None:
    for version in ("released", "edited"):
        (FOLDER / version).mkdir(parents=True, exist_ok=True)
    schema = ["cargo", "run", "--quiet", "--package", "saved-game", "--", "schema"]
    (FOLDER / "components.json").write_bytes(subprocess.check_output(schema, cwd=HERE))
    sys.path.insert(0, str(HERE.parents[1] / "blender"))
    addon_utils.enable("gltf_components", default_set=True)
    for author, edit in ((room, edit_room), (turret, lambda: None), (vault, edit_vault)):
        bpy.ops.wm.read_homefile(use_empty=True)
        export(author.__name__, "released", author)
        export(author.__name__, "edited", edit)


if __name__ == "__main__":
    main()
    # Some versions of the bpy package crash on their way out.
    sys.stdout.flush()
    os._exit(0)
