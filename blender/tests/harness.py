"""Installs the add-on as a user would, and gives each test an empty project."""

import functools
import importlib
import json
import os
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import bpy

REPOSITORY = Path(__file__).resolve().parents[2]
IS_EXTENSION = bpy.app.version >= (4, 2)
MODULE = "bl_ext.user_default.gltf_components" if IS_EXTENSION else "gltf_components"


def install():
    if "BLENDER_USER_RESOURCES" not in os.environ:
        sys.exit("Run blender/test, which keeps the tests away from your own Blender settings")
    with tempfile.TemporaryDirectory() as folder:
        archive = f"{folder}/add-on.zip"
        subprocess.run([sys.executable, REPOSITORY / "blender/package.py", archive], check=True)
        if IS_EXTENSION:
            bpy.ops.extensions.package_install_files(
                filepath=archive, repo="user_default", enable_on_install=True
            )
        else:
            bpy.ops.preferences.addon_install(filepath=archive)
            bpy.ops.preferences.addon_enable(module=MODULE)
    bpy.context.preferences.filepaths.save_version = 0


def add_on(module):
    """One of the installed add-on's modules."""
    return importlib.import_module(f"{MODULE}.{module}")


def latest_report():
    """The problems that the Level panel shows."""
    return add_on("export.report").Report.latest(bpy.context.scene)


def figures(obj):
    """What the viewport draws for an object: each figure by its node's name and its own."""
    overlays = add_on("overlays.figures")
    walk, found = add_on("overlays.nodes").Walk(bpy.context.evaluated_depsgraph_get(), {}), {}
    for node in walk.nodes(obj):
        for figure in overlays.figures(node):
            found.setdefault((node.name, figure.name), []).append(figure)
    return found


def game(*arguments):
    """What the test game's command line prints."""
    return subprocess.run([os.environ["GAME"], *arguments], capture_output=True, text=True).stdout


@functools.cache
def game_manifest():
    return game("schema")


def read_gltf(file):
    data = Path(file).read_bytes()
    if data.startswith(b"glTF"):
        data = data[20 : 20 + struct.unpack_from("<I", data, 12)[0]]
    return json.loads(data)


def new_object(name, data=None, parent=None, collection=None):
    obj = bpy.data.objects.new(name, data)
    obj.parent = parent
    (collection or bpy.context.scene.collection).objects.link(obj)
    return obj


def new_cube(name, **options):
    mesh = bpy.data.meshes.new(name)
    corners = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    mesh.from_pydata(corners, [], faces)
    return new_object(name, mesh, **options)


def new_instance(name, collection):
    obj = new_object(name)
    obj.instance_type, obj.instance_collection = "COLLECTION", collection
    return obj


def select(*objects):
    """Select these alone, with the first one active."""
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]


def press(button, owner, *path, **properties):
    """Run the operator behind one of a panel's buttons."""
    kind, name, bone = add_on("storage").address(owner)
    return getattr(bpy.ops.gltf_components, button)(
        owner_type=kind, owner_name=name, bone=bone, path=json.dumps(path), **properties
    )


def widget(owner, *path, switch=False):
    """The data and the property name of the widget that a panel draws for a place."""
    widgets = add_on("ui.widgets")
    widgets.prepare(owner, [path])
    names = widgets.find(owner, add_on("overrides").find(owner, path))
    return owner.gltf_components, names.switch if switch else names.value


def enter(owner, *path, value, switch=False):
    """Change a widget, through the property that Blender's interface would set."""
    setattr(*widget(owner, *path, switch=switch), value)


class Project(unittest.TestCase):
    """A saved, empty `art/level.blend` with the game's manifest, exporting to `assets/levels`."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.assets = self.folder / "assets"
        self.file = self.assets / "levels/level.glb"
        self.blend = self.folder / "art/level.blend"
        self.manifest = self.folder / "components.json"
        self.blend.parent.mkdir()
        self.manifest.write_text(game_manifest())
        bpy.ops.wm.read_homefile(use_empty=True)
        self.save()
        self.level.manifest = "//../components.json"
        self.level.path = "//../assets/levels/level.glb"

    @property
    def level(self):
        return bpy.context.scene.gltf_components_level

    def save(self):
        bpy.ops.wm.save_as_mainfile(filepath=str(self.blend))

    def reopen(self):
        self.save()
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))

    def export_prefab(self, path, author):
        """Export a scene of its own, whose objects `author` makes, and then delete it."""
        scene = bpy.data.scenes.new("Prefab")
        author(scene.collection)
        self.assertEqual(scene.gltf_components_level.export(self.assets / path), [])
        bpy.data.batch_remove([*scene.objects, scene])
        return self.assets / path

    def stock_export(self, **options):
        """Run File > Export > glTF 2.0, and return what the add-on reported."""
        self.file.parent.mkdir(parents=True, exist_ok=True)
        bpy.ops.export_scene.gltf(filepath=str(self.file), **options)
        return [str(problem) for problem in latest_report().problems]

    def extras(self, part="nodes"):
        """The exported extras by name, without the hashes of meshes and materials."""
        found = {item["name"]: item.get("extras") for item in read_gltf(self.file)[part]}
        for extras in found.values() if part in ("meshes", "materials") else ():
            (extras or {}).pop("extras_meta", None)
        return found

    def exported(self):
        """Export without a warning, and return the nodes' extras apart from the add-on's own."""
        self.assertEqual(self.level.export(), [])
        return {
            name: {key: value for key, value in extras.items() if key != "extras_meta"}
            for name, extras in self.extras().items()
        }

    def load(self, command="inspect"):
        """What the Rust loader makes of the exported file, in which it must find no fault."""
        loaded = json.loads(game(command, self.file, "--root", self.assets, "--json"))
        self.assertEqual([d for d in loaded["diagnostics"] if d["severity"] != "note"], [])
        return loaded

    def loaded_components(self):
        """Each loaded entity's components, by its path of names."""
        entities = self.load()["entities"]

        def path(entity):
            parent = entity["parent"]
            return ("" if parent is None else f"{path(entities[parent])}/") + entity["name"]

        return {path(entity): entity["components"] for entity in entities}

    def assert_holds(self, found, expected, where=""):
        """`found` has everything in `expected`, with numbers as close as 32 bits allow."""
        if isinstance(expected, dict) and isinstance(found, dict):
            for key, value in expected.items():
                self.assertIn(key, found, where)
                self.assert_holds(found[key], value, f"{where}.{key}")
        elif isinstance(expected, list) and isinstance(found, list):
            self.assertEqual(len(found), len(expected), where)
            for index, pair in enumerate(zip(found, expected, strict=True)):
                self.assert_holds(*pair, f"{where}[{index}]")
        elif isinstance(expected, float):
            self.assertAlmostEqual(found, expected, delta=1e-6 * (1 + abs(expected)), msg=where)
        else:
            self.assertEqual(found, expected, where)
            self.assertEqual(isinstance(found, bool), isinstance(expected, bool), where)

    def assert_refused(self, *words):
        """Export Level fails with all of these in its message."""
        with self.assertRaises(RuntimeError) as caught:
            bpy.ops.gltf_components.export_level()
        for word in words:
            self.assertIn(word, str(caught.exception))

    def assert_one(self, problems, *words):
        self.assertEqual(len(problems), 1, problems)
        for word in words:
            self.assertIn(word, problems[0])
