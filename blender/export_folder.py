"""Export the levels of every .blend in a folder and below it. Exits with 1 if any has an error.

    blender --background --python-exit-code 1 --python export_folder.py -- FOLDER

Each scene that has an Export To path is exported to it. Scripts in the files are not run.
"""

import argparse
import os
import sys
import time
from pathlib import Path

import bpy  # isort: skip  (the bpy package must be imported before addon_utils)
import addon_utils


def enable_add_on() -> None:
    """Use the installed add-on, or else the one beside this script."""
    if hasattr(bpy.types.Scene, "gltf_components_level"):
        return
    names = (module.__name__ for module in addon_utils.modules())
    name = next((name for name in names if name.rpartition(".")[2] == "gltf_components"), None)
    if name is None:
        sys.path.append(str(Path(__file__).resolve().parent))
    if not addon_utils.enable(name or "gltf_components", default_set=True):
        sys.exit("The glTF Components add-on is not installed")


def export_file(blend: Path, done: set[tuple[Path, str]]) -> list[str]:
    """Export the scenes that are not in `done`, and add those that succeed. Returns the errors."""
    try:
        bpy.ops.wm.open_mainfile(filepath=str(blend), load_ui=False, use_scripts=False)
    except RuntimeError as error:
        return [f"error: {blend}: {str(error).strip()}"]
    errors = []
    for scene in list(bpy.data.scenes):
        level, where = scene.gltf_components_level, f"{blend}: {scene.name}"
        if scene.library or not level.path or (blend, scene.name) in done:
            continue
        try:
            for warning in level.export():
                print(f"warning: {where}: {warning}", file=sys.stderr)
        except RuntimeError as error:
            errors += [f"error: {where}: {line}" for line in str(error).splitlines()]
        else:
            print(f"exported: {where}: {level.path}", file=sys.stderr)
            done.add((blend, scene.name))
    return errors


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    arguments = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else sys.argv[1:]
    folder = parser.parse_args(arguments).folder.resolve()
    blends = sorted(folder.rglob("*.blend"))
    if not blends:
        sys.exit(f"There is no .blend in {folder}")
    enable_add_on()
    done: set[tuple[Path, str]] = set()
    # A level fails if it comes before a prefab that it uses, so it is tried again after the others.
    while True:
        count = len(done)
        errors = {blend: found for blend in blends if (found := export_file(blend, done))}
        if not errors or len(done) == count:
            break
        blends = list(errors)
    for found in errors.values():
        print(*found, sep="\n", file=sys.stderr)
    # Closing a file removes the buffers and images that no level has used for five seconds.
    time.sleep(5)
    bpy.ops.wm.read_homefile(use_empty=True)
    return int(bool(errors))


if __name__ == "__main__":
    try:
        status = main()
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
        status = stop.code if isinstance(stop.code, int) else 1
    sys.stdout.flush()
    sys.stderr.flush()
    # At an ordinary exit, the bpy package may crash or hang.
    os._exit(status)
