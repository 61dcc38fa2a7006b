"""Import Level: a level that is imported into an empty file and exported again loads the same."""

import json
import shutil

import bpy
from harness import (
    REPOSITORY,
    Project,
    add_on,
    game,
    new_cube,
    new_instance,
    new_object,
    read_gltf,
    select,
)
from test_round_trip import fill_oddments, fill_spawner


def new_road(name, **options):
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    loop, line = curve.splines.new("BEZIER"), curve.splines.new("POLY")
    loop.bezier_points.add(2)
    loop.use_cyclic_u, loop.resolution_u = True, 5
    for index, point in enumerate(loop.bezier_points):
        point.co, point.tilt, point.radius = (index * 4, index**2, index), index / 4, index + 1
        point.handle_left_type = point.handle_right_type = "AUTO"
    line.points.add(1)
    line.points[1].co = (3, 4, 0, 1)
    return new_object(name, curve, **options)


class Import(Project):
    def as_loaded(self):
        """Each entity by its path, and each node's id, size and display by its name."""
        loaded = json.loads(game("inspect", self.file, "--root", self.assets, "--json"))
        entities = loaded["entities"]

        def path(entity):
            above = entity["parent"]
            return ("" if above is None else path(entities[above])) + "/" + entity["name"]

        metas = [(n["name"], n.get("extras", {}).get("extras_meta", {})) for n in self.nodes()]
        return {
            "entities": {path(e): [e["world"], e["components"]] for e in entities},
            "scene": loaded["scene"]["components"],
            "materials": {m["name"]: m["components"] for m in loaded["materials"]},
            "metas": sorted(
                [name, m.get("id"), m.get("size"), m.get("display")] for name, m in metas
            ),
        }

    def nodes(self):
        return read_gltf(self.file)["nodes"]

    def assert_same(self, found, expected, where=""):
        self.assertEqual(type(found), type(expected), where)
        if isinstance(expected, dict):
            self.assertEqual(found.keys(), expected.keys(), where)
            for key in expected:
                self.assert_same(found[key], expected[key], f"{where}.{key}")
        elif isinstance(expected, list):
            self.assertEqual(len(found), len(expected), where)
            for index, pair in enumerate(zip(found, expected, strict=True)):
                self.assert_same(*pair, f"{where}[{index}]")
        elif isinstance(expected, float):
            self.assertAlmostEqual(found, expected, delta=2e-5 * (1 + abs(expected)), msg=where)
        else:
            self.assertEqual(found, expected, where)

    def import_afresh(self, manifest=True):
        """Returns the warnings."""
        bpy.ops.wm.read_homefile(use_empty=True)
        self.blend = self.folder / "again.blend"
        self.save()
        self.level.manifest = "//components.json" if manifest else ""
        return add_on("importing").import_level(self.file, bpy.context.scene)

    def round_trip(self, **options):
        self.level.export()
        before = self.as_loaded()
        warnings = self.import_afresh(**options)
        self.reopen()
        self.file.unlink()
        self.level.export()
        self.assert_same(self.as_loaded(), before)
        return warnings

    def test_components_references_sizes_curves_and_ids(self):
        lamp = self.export_prefab("props/lamp.glb", lambda c: new_cube("Pole", collection=c))
        (self.assets / "horn.ogg").touch()
        trigger, nest, crate = new_object("Trigger"), new_object("Nest"), new_cube("Crate")
        trigger.empty_display_type, trigger.empty_display_size = "CUBE", 6
        trigger.gltf_components.set("physics", physics_sensor=True)
        trigger["other_tool"] = {"layer": 3, "tags": ["a", "b"]}
        fill_spawner(nest, trigger, "//../assets/horn.ogg")
        fill_oddments(nest)
        nest.gltf_components.set("prefab", lamp)
        nest.gltf_components.override("Pole", "checkpoint", order=2, next=crate)
        nest.gltf_components.override("Pole", "boost", None)
        crate.gltf_components.set("checkpoint", order=1, next="Pole")
        crate.data.gltf_components.set("physics", shape_type="CONVEX", mass=3)
        crate.data.materials.append(bpy.data.materials.new("Paint"))
        crate.data.materials[0].gltf_components.set("team", "Blue")
        bpy.context.scene.gltf_components.set("weather", rain=0.5, sun=crate)
        road = crate.parent = new_road("Road", parent=trigger)
        road.location, road.rotation_euler, crate.location = (1, 2, 3), (0.1, 0.2, 0.3), (4, 5, 6)
        # Ids that do not come of the names that the objects have now.
        self.level.export()
        trigger.name, road.name = "Zone", "Track"

        self.assertEqual(self.round_trip(), [])
        objects = bpy.data.objects
        self.assertEqual(sorted(objects.keys()), ["Crate", "Nest", "Track", "Zone"])
        self.assertEqual((objects["Track"].type, objects["Zone"].empty_display_size), ("CURVE", 6))
        self.assertEqual(
            objects["Nest"].gltf_components.read()["spawner"]["guard"], objects["Zone"]
        )
        self.assertEqual(objects["Crate"].data.gltf_components.read()["physics"]["mass"], 3)
        self.assertEqual(list(objects["Crate"].gltf_components.read()), ["checkpoint"])
        self.assertEqual(self.extras()["Zone"]["other_tool"], {"layer": 3, "tags": ["a", "b"]})
        self.assertEqual([key for key in objects["Nest"].keys() if key != "gltf_components"], [])  # noqa: SIM118

    def test_collection_instances_are_instances_again(self):
        kit, room = bpy.data.collections.new("Kit"), bpy.data.collections.new("Room")
        bpy.context.scene.collection.children.link(kit)
        kit.instance_offset = (1, 2, 3)
        door = new_cube("Door", collection=kit)
        switch = new_object("Switch", parent=door, collection=kit)
        door.location, switch.location = (2, 0, 0), (0, 0, 1)
        switch.gltf_components.set("checkpoint", order=1, next=door)
        inner = new_object("Inner", collection=room)
        inner.instance_type, inner.instance_collection, inner.location = (
            "COLLECTION",
            kit,
            (0, 9, 0),
        )
        new_road("Path", collection=room)
        room.gltf_components.set("physics")
        room.gltf_components.set("checkpoint", order=2, next=inner)
        for index, collection in enumerate((kit, kit, room, room)):
            instance = new_instance(f"Instance {index}", collection)
            instance.location.x, instance.rotation_euler.z = 10 * index, index
        new_object("Extra", parent=bpy.data.objects["Instance 1"]).location.z = 4

        self.assertEqual(self.round_trip(), [])
        self.assertEqual(len(bpy.data.objects), 9)
        shown = [bpy.data.objects[f"Instance {index}"].instance_collection for index in (2, 3)]
        self.assertEqual(shown[0], shown[1])

    def test_lights_cameras_bones_and_animation(self):
        spot = new_object("Spot", bpy.data.lights.new("Spot", "SPOT"))
        spot.rotation_euler, spot.location = (0.3, 0.2, 0.1), (1, 2, 3)
        spot.gltf_components.set("sentry", gaze=(0, 0, 1))
        spot.data.gltf_components.set("health", 4)
        new_object("Moth", parent=spot).location.z = -2
        camera = new_object("Camera", bpy.data.cameras.new("Camera"))
        camera.rotation_euler.x = 1
        camera.data.gltf_components.set("team", "Red")
        rig = new_object("Rig", bpy.data.armatures.new("Rig"))
        select(rig)
        bpy.ops.object.mode_set(mode="EDIT")
        bone = rig.data.edit_bones.new("Hand")
        bone.head, bone.tail = (1, 0, 0), (1, 1, 1)
        bpy.ops.object.mode_set(mode="OBJECT")
        rig.data.bones["Hand"].gltf_components.set("checkpoint", order=3, next=spot)
        skin = new_cube("Skin", parent=rig)
        skin.vertex_groups.new(name="Hand").add(range(8), 1, "REPLACE")
        skin.modifiers.new("Rig", "ARMATURE").object = rig
        for frame in (1, 10):
            spot.keyframe_insert("location", frame=frame)
            spot.location.x += 1

        self.assertEqual(self.round_trip(), [])
        objects = bpy.data.objects
        self.assertEqual(sorted(objects.keys()), ["Camera", "Moth", "Rig", "Skin", "Spot"])
        self.assertEqual(objects["Spot"].data.gltf_components.read(), {"health": 4})
        self.assertEqual(objects["Camera"].data.gltf_components.read(), {"team": "Red"})
        checkpoint = objects["Rig"].data.bones["Hand"].gltf_components.read()["checkpoint"]
        self.assertEqual(checkpoint, {"order": 3, "next": objects["Spot"]})
        self.assertEqual(len(read_gltf(self.file)["animations"]), 1)

    def test_a_curve_keeps_its_surface(self):
        road = new_road("Road")
        road.data.bevel_depth = 0.5
        road.gltf_components.set("physics")
        self.assert_one(self.round_trip(), "'Road'", "no longer follows")
        self.assertEqual([obj.type for obj in bpy.context.scene.objects], ["CURVE"])

    def test_without_the_manifest_the_games_components_pass_through(self):
        gate = new_object("Gate")
        gate.gltf_components.set("checkpoint", order=1, next=new_object("Goal"))
        gate.gltf_components.set("boost", boost_speed=3)
        self.assertEqual(self.round_trip(manifest=False), [])
        self.assertEqual(bpy.data.objects["Gate"].gltf_components.read(), {})

    def test_a_level_of_the_first_release_and_one_of_plain_properties(self):
        data = REPOSITORY / "tests/data"
        shutil.copytree(data / "released/0.1/blender", self.assets)
        shutil.copytree(data / "levels", self.assets / "levels")
        for name in ("level.glb", "levels/track-5.0-plain.glb"):
            self.file = self.assets / name
            before = self.as_loaded()["entities"]
            self.import_afresh()
            self.level.export(take_over=True)
            after = self.as_loaded()["entities"]
            self.assertEqual(len(after), len(before))
            for path in before.keys() & after.keys():
                self.assert_holds(after[path][1], before[path][1], path)
            self.assertGreater(len(before.keys() & after.keys()), 0.8 * len(before))

    def test_names_that_are_taken_are_reported_and_references_stay_in_the_import(self):
        new_object("Gate").gltf_components.set("checkpoint", order=1, next=new_object("Goal"))
        self.level.export()
        warnings = add_on("importing").import_level(self.file, bpy.context.scene)
        self.assert_one(warnings, "2 have changed")
        exported = self.exported()
        self.assertEqual(exported["Gate"]["checkpoint"]["next"], "Goal")
        self.assertEqual(exported["Gate.001"]["checkpoint"]["next"], "Goal.001")

    def test_a_bad_file_is_refused_and_leaves_nothing(self):
        self.assets.mkdir()
        asset = {"version": "2.0"}
        for document, reason in (
            ({"asset": {**asset, "extras": {"extras_meta": {"version": 2}}}}, "update the add-on"),
            ({"asset": asset, "nodes": [{"name": "A"}, {"mesh": 4}]}, "importer failed"),
            ({"nodes": []}, "not valid glTF"),
        ):
            (self.assets / "bad.gltf").write_text(json.dumps(document))
            with self.subTest(reason), self.assertRaisesRegex(RuntimeError, reason):
                bpy.ops.gltf_components.import_level(filepath=str(self.assets / "bad.gltf"))
            self.assertEqual(list(bpy.data.objects), [])


class IntoAScene(Project):
    def test_a_scene_with_objects_of_its_own_does_not_get_the_file_as_its_path(self):
        lamp = self.export_prefab("lamp.glb", lambda into: new_cube("Lamp", collection=into))
        self.level.path = ""
        new_cube("House")
        bpy.ops.gltf_components.import_level(filepath=str(lamp))
        self.assertEqual(self.level.path, "")

    def test_a_scene_gets_its_own_level_back_with_the_ids(self):
        new_cube("Crate")
        self.level.export()
        before = self.extras()
        bpy.data.objects.remove(bpy.data.objects["Crate"])
        self.reopen()
        bpy.ops.gltf_components.import_level(filepath=str(self.file))
        self.level.export()
        self.assertEqual(self.extras(), before)
