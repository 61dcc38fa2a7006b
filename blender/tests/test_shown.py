"""Export Level writes what the viewport shows, and the artist decides what that includes."""

import math
import os
import sys
import types
import unittest

import bpy
import ingredients as make
import numpy as np
from drawing import Gltf, assert_same_picture, in_viewport, validation_errors
from harness import Project, add_on, latest_report, new_cube, new_object, select
from ingredients import animate, instance_of, new_collection, scatter


class Shown(Project):
    def export(self, *warning):
        """Export with no warning or with one that has these words, and return the file."""
        problems = self.level.export()
        self.assert_one(problems, *warning) if warning else self.assertEqual(problems, [])
        return Gltf(self.file)

    def assert_as_shown(self, *warning):
        gltf = self.export(*warning)
        assert_same_picture(gltf.triangles(), in_viewport())
        return gltf

    def names(self, *warning):
        return sorted(node["name"] for node in self.export(*warning).nodes)

    def box(self, path):
        """The corners of a loaded box collider, in its node's space and glTF's axes."""
        shape = self.loaded_components()[path]["physics"]["shape"]
        center, half = np.array(shape["center"]), np.array(shape["half_extents"])
        return [(center - half).round(4).tolist(), (center + half).round(4).tolist()]

    def fix(self):
        """Press the button of the one problem that the panel shows."""
        (problem,) = latest_report().problems
        bpy.ops.gltf_components.fix(kind=problem.kind, owner=problem.owner)


class Faces(Shown):
    def test_a_folded_quad_is_split_as_in_the_viewport(self):
        bpy.ops.mesh.primitive_uv_sphere_add()
        mesh = bpy.context.object.data
        for pulled in (1, 20, 50):
            mesh.vertices[pulled].co.z += 4
            mesh.update()
            self.assert_as_shown()


class Instances(Shown):
    def test_scattered_copies_have_their_sources_components_and_lasting_ids(self):
        rock = new_cube("Rock", collection=new_collection("Kit"))
        rock.gltf_components.set("health", 7)
        rock.data.gltf_components.set("boost")
        for as_instance in (False, True):
            scatter(new_cube(f"Field {as_instance}"), rock, as_instance)
        make.add_particles(new_cube("Emitter"), rock, 3)

        def ids():
            gltf = self.assert_as_shown()
            worlds = gltf.worlds()
            nodes = ((gltf.nodes[index], worlds[index]) for index in gltf.named(rock.name))
            return {n["extras"]["extras_meta"]["id"]: w[:3, 3].round(3).tolist() for n, w in nodes}

        before = ids()
        self.assertEqual(len(before), 8 + 8 + 3)
        entities = [each for each in self.load()["entities"] if each["name"] == "Rock"]
        components = {"health": 7, "boost": {"boost_speed": 10}}
        self.assertEqual([each["components"] for each in entities], [components] * 19)
        rock.name = "Boulder"
        new_cube("Another")
        self.reopen()
        rock = bpy.data.objects["Boulder"]
        self.assertEqual(ids(), before)

    def test_a_disabled_member_is_scattered_whether_or_not_an_instance_has_it_too(self):
        kit = new_collection("Kit")
        new_cube("Rock", collection=kit).hide_viewport = True
        scatter(new_cube("Field"), kit)
        self.assertEqual(self.names().count("Rock"), 8)
        instance_of(kit, "Heap")
        self.assertEqual(self.names().count("Rock"), 9)

    def test_bare_geometry_is_stored_once(self):
        field = make.new_ball("Field", segments=60)
        link, start, end, points, cone = make.geometry_nodes(field, "InstanceOnPoints", "MeshCone")
        link(start.outputs[0], points.inputs["Points"])
        link(cone.outputs[0], points.inputs["Instance"])
        link(points.outputs[0], end.inputs[0])
        gltf = self.export()
        self.assertEqual(len(gltf.named("Field.Instance")), len(field.data.vertices))
        self.assertEqual(len(gltf.json["meshes"]), 1)
        self.assertLess(self.file.stat().st_size / len(gltf.nodes), 150)

    def test_a_collections_components_go_to_each_instance_that_has_not_its_own(self):
        kit = new_collection("Kit")
        door = new_object("Door", collection=kit)
        kit.gltf_components.set("checkpoint", order=1, next=door)
        kit.gltf_components.set("boost", boost_speed=4)
        kit["health"] = 9
        instance_of(kit, "Left")
        instance_of(kit, "Right").gltf_components.set("boost")
        self.export()
        for name, speed in (("Left", 4), ("Right", 10)):
            self.assertEqual(
                self.loaded_components()[name],
                {
                    "checkpoint": {"order": 1, "next": f"/{name}/Door"},
                    "boost": {"boost_speed": speed},
                    "health": 9,
                },
            )
        before = self.loaded_components()
        self.assertEqual(self.stock_export(export_extras=True), [])
        self.assertEqual(self.loaded_components(), before)

    def test_a_collider_on_an_instance_fits_all_that_it_shows(self):
        kit, inner = new_collection("Kit"), new_collection("Inner")
        kit.instance_offset = (10, 0, 0)
        new_cube("Near", collection=kit).location = (10, 0, 0)
        new_cube("Far", collection=inner).scale = (1, 1, -3)
        instance_of(inner, "Nested", collection=kit).location = (15, 0, 0)
        crate = instance_of(kit, "Crate")
        crate.gltf_components.set("physics")
        new_cube("Sign", parent=crate).location = (0, 50, 0)
        self.assert_as_shown()
        self.assertEqual(validation_errors(self.file), [])
        self.assertEqual(self.box("Crate"), [[-1, -3, -1], [6, 3, 1]])
        crate.gltf_components.set("physics", shape_type="MESH")
        self.export()
        self.assertIn("physics", self.loaded_components()["Crate"])

    def test_background_scenes_and_members_whose_parent_is_elsewhere(self):
        backdrop, kit = bpy.data.scenes.new("Backdrop"), new_collection("Kit")
        bpy.context.scene.background_set = backdrop
        handle = new_object("Handle", collection=new_collection("Elsewhere"))
        handle.location, handle.rotation_euler = (1, 2, 3), (0, 0, 1)
        new_cube("Barrel", parent=handle, collection=kit).location.x = 2
        new_cube("Door", parent=handle).modifiers.new("Twice", "ARRAY")
        instance_of(kit, "Turret", collection=backdrop.collection).location.y = 40
        self.assertEqual(
            sorted(n["name"] for n in self.assert_as_shown().nodes), ["Barrel", "Door", "Turret"]
        )


class Transforms(Shown):
    def test_scales_of_zero_and_below(self):
        for index, scale in enumerate([(1, 0, 1), (0, 0, 2), (-1, 0, 1), (-1, 2, 1), (0, 0, 0)]):
            cube = new_cube(f"Cube{index}")
            cube.scale, cube.rotation_euler = scale, (0.3, 0.6, 1)
        new_cube("Child", parent=cube).location = (0, 0, 2)
        gltf = self.assert_as_shown()
        child, parent = (gltf.nodes[gltf.named(name)[0]] for name in ("Child", "Cube4"))
        w, x, y, z = cube.rotation_euler.to_quaternion()
        self.assert_holds(parent, {"scale": [0, 0, 0], "rotation": [x, z, -y, w]})
        self.assertEqual((child["translation"], child.get("scale")), ([0, 2, 0], None))

    def test_a_light_with_a_shape_has_its_own_axes_and_still_shines_the_same_way(self):
        lamp = new_object("Spot", bpy.data.lights.new("Spot", "SPOT"))
        lamp.location, lamp.rotation_euler = (0, 0, 6), (0.4, 0, 1)
        new_cube("Shade", parent=lamp).location = (1, 2, 3)
        turned = self.assert_as_shown().worlds()[0]
        lamp.gltf_components.set("physics", physics_size=(1, 2, 6), physics_offset=(0, 0, -3))
        gltf = self.assert_as_shown()
        self.assertEqual(self.box("Spot"), [[-0.5, -6, -1], [0.5, 0, 1]])
        (light,) = gltf.named("Spot.Light")
        self.assertIn("KHR_lights_punctual", gltf.nodes[light]["extensions"])
        np.testing.assert_allclose(gltf.worlds()[light], turned, atol=1e-5)
        # glTF's Y is the object's Z.
        np.testing.assert_allclose(
            gltf.worlds()[0][:, 1], np.array(lamp.matrix_world)[:, 2], atol=1e-5
        )
        self.assert_one(self.stock_export(export_lights=True), "'Spot'", "turns it")

    def test_animations_play_as_in_blender_on_and_below_turned_and_offset_nodes(self):
        kit = new_collection("Kit")
        kit.instance_offset = (3, 2, 1)
        lamp = new_object("Lamp", bpy.data.lights.new("Lamp", "SPOT"), collection=kit)
        shade = new_cube("Shade", parent=lamp, collection=kit)
        holder = instance_of(kit, "Left")
        instance_of(kit, "Right").location.x = 9
        sign = new_cube("Sign", parent=holder)
        for index, obj in enumerate((lamp, shade, holder, sign)):
            animate(obj, "location", (1, (index, 0, 1)), (5, (2, index, 3)))
            animate(obj, "rotation_euler", (1, (0, 0, 0)), (5, (1, index / 2, 0.5)))
        animate(shade, "scale", (1, (1, 1, 1)), (5, (1, 2, 3)))
        gltf = self.export()
        for frame in (1, 3, 5):
            bpy.context.scene.frame_set(frame)
            assert_same_picture(gltf.triangles(frame / 24), in_viewport(), f"frame {frame}")

    def test_an_animated_member_under_an_animated_object_is_animated_once(self):
        kit, ship = new_collection("Kit"), new_cube("Ship")
        instance_of(kit, "Cargo", parent=ship)
        for obj in (ship, new_cube("Lid", collection=kit)):
            animate(obj, "location", (5, (1, 2, 3)), (1, (0, 0, 1)))
        animations = self.export().json["animations"]
        self.assertEqual([len(each["channels"]) for each in animations], [1, 1])
        self.assertEqual(validation_errors(self.file), [])

    def test_scrubbing_changes_nothing_and_an_export_keeps_what_is_not_keyed_yet(self):
        lift, rig = new_cube("Lift"), make.new_rig("Rig")
        animate(lift, "location", (-3, (0, 0, 2)), (50, (0, 0, 9)))
        animate(rig.pose.bones["Root"], "location", (1, (0, 0, 0)), (9, (1, 0, 0)))
        lift.data.materials.append(paint := make.new_material("Paint"))
        animate(make.shader(paint).inputs["Roughness"], "default_value", (1, 0.25), (50, 1))
        bpy.context.scene.frame_set(1)
        rig.pose.bones["Arm"].location.y = 4
        self.assertEqual(self.export("'Paint'").nodes[0]["translation"], [0, 2, 0])
        before = self.file.read_bytes()
        bpy.context.scene.frame_set(30, subframe=0.5)
        lift.location.z, rig.pose.bones["Root"].location.x = 77, 66
        add_on("export.level").close()
        self.export("'Paint'")
        self.assertEqual(self.file.read_bytes(), before)
        self.assertEqual(bpy.context.scene.frame_current_final, 30.5)
        bones = rig.pose.bones
        self.assertEqual(
            (lift.location.z, bones["Root"].location.x, bones["Arm"].location.y), (77, 66, 4)
        )


class Control(Shown):
    def test_objects_and_collections_can_be_left_out(self):
        top = bpy.context.scene.collection
        kit = new_collection("Kit", top)
        helpers = new_collection("Helpers", kit)
        new_cube("Wall", collection=kit)
        new_cube("Guide", collection=helpers)
        dummy = new_cube("Dummy", collection=kit)
        instance_of(kit, "House")
        handle = new_object("Handle")
        handle.location.x = 5
        new_cube("Held", parent=handle).location.x = 1
        for block in (kit, helpers, dummy, handle):
            block.gltf_components.leave_out = True
        self.reopen()
        self.assertEqual(self.names(), ["Held", "House", "Wall"])
        self.assertEqual(self.export().nodes[2]["translation"], [6, 0, 0])
        self.assertEqual(self.stock_export(), [])
        self.assertEqual(sorted(self.extras()), ["Held", "House", "Wall"])

    @unittest.skipIf(bpy.app.version < (4, 2), "collections have no exporters")
    def test_a_collection_that_is_left_out_can_be_exported_by_itself(self):
        kit = new_collection("Kit", bpy.context.scene.collection)
        new_cube("Wall", collection=kit)
        kit.gltf_components.leave_out = True
        kit.gltf_components.set("health", 3)
        self.assertEqual(self.stock_export(collection="Kit"), [])
        self.assertEqual(list(self.extras()), ["Wall"])
        self.assertEqual([*self.extras("scenes").values()], [{"health": 3}])

    def test_a_cutter_is_reported_and_one_click_leaves_it_out(self):
        wall, cutter = new_cube("Wall"), new_cube("Cutter")
        cutter.location = (1, 1, 1)
        wall.modifiers.new("Door", "BOOLEAN").object = cutter
        cut = self.export("'Cutter'", "cuts 'Wall'").json["meshes"][0]["extras"]
        self.fix()
        self.assertEqual(self.names(), ["Wall"])
        self.assertEqual(self.export().json["meshes"][0]["extras"], cut)

    def test_so_is_what_is_disabled_in_renders_unless_it_is_for_collisions(self):
        blockout = new_collection("Blockout", bpy.context.scene.collection)
        new_cube("Box", collection=blockout)
        blockout.hide_render = True
        self.export("Collection 'Blockout'", "disabled in renders")
        self.fix()
        new_cube("Hull").hide_render = True
        self.export("'Hull'", "disabled in renders")
        bpy.data.objects["Hull"].gltf_components.set("physics", physics_collision_only=True)
        self.assertEqual(self.names(), ["Hull"])

    def test_cameras_lights_and_animations_can_be_switched_off(self):
        new_object("Lamp", bpy.data.lights.new("Lamp", "SUN"))
        animate(
            new_object("Eye", bpy.data.cameras.new("Eye")),
            "location",
            (1, (0, 0, 0)),
            (3, (1, 0, 0)),
        )
        parts = {
            "use_cameras": "cameras",
            "use_lights": "extensions",
            "use_animations": "animations",
        }
        for option, part in parts.items():
            self.assertIn(part, self.export().json)
            setattr(self.level, option, False)
            self.assertNotIn(part, self.export().json)
        self.assertEqual(self.names(), ["Eye", "Lamp"])

    def test_a_panoramic_camera_is_reported(self):
        new_object("Dome", bpy.data.cameras.new("Dome")).data.type = "PANO"
        self.export("'Dome'", "no cameras of its type")

    def test_components_on_data_that_is_not_exported_are_reported(self):
        (dome := bpy.data.cameras.new("Dome")).type = "PANO"
        for kind, data in (
            ("light", bpy.data.lights.new("Spot", "SPOT")),
            ("camera", dome),
            ("camera", bpy.data.cameras.new("Eye")),
        ):
            obj = new_object(data.name, data)
            data.gltf_components.set("health", 1)
            self.level.use_lights, self.level.use_cameras = False, data == dome
            self.assertIn(f"of its {kind} data are not exported", self.level.export()[-1])
            data.gltf_components.remove("health")
            self.assertNotIn("not exported", str(self.level.export()))
            bpy.data.objects.remove(obj)

    def test_a_missing_library_or_linked_collection_is_refused(self):
        kit, library = new_collection("Bridge"), self.folder / "kit.blend"
        new_cube("Deck", collection=kit)
        bpy.data.libraries.write(str(library), {kit})
        kit.name = "Renamed"
        bpy.data.libraries.write(str(self.folder / "other.blend"), {kit})
        bpy.data.batch_remove([*kit.objects, kit])
        with bpy.data.libraries.load(str(library), link=True) as (_, linked):
            linked.collections = ["Bridge"]
        instance_of(linked.collections[0], "Crossing")
        self.assertEqual(self.names(), ["Crossing", "Deck"])
        good = self.file.read_bytes()
        self.save()
        library.unlink()
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        self.assert_refused("kit.blend is missing")
        (self.folder / "other.blend").rename(library)
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        self.assert_refused("'Bridge' was not found in", "kit.blend")
        self.assertEqual(self.file.read_bytes(), good)

    def test_two_scenes_cannot_export_to_one_file(self):
        bpy.data.scenes.new("Copy").gltf_components_level.path = str(self.file)
        self.assert_refused("'Scene' and 'Copy' both export to")
        self.assertFalse(self.file.exists())

    def test_a_rigid_body_is_reported_and_adopted(self):
        select(crate := new_cube("Crate"))
        bpy.ops.rigidbody.object_add()
        body = crate.rigid_body
        body.mass, body.friction, body.linear_damping, body.collision_shape = 7, 0.25, 0.5, "SPHERE"
        self.export("'Crate'", "Rigid Body")
        self.fix()
        self.export()
        adopted = {"body_type": "DYNAMIC", "shape_type": "SPHERE", "mass": 7.0, "friction": 0.25}
        # Half of the speed is left after a second.
        adopted["physics_linear_damping"] = math.log(2)
        self.assert_holds(self.loaded_components()["Crate"]["physics"], adopted)

    @unittest.skipIf(os.name == "nt", "Windows would look for the server")
    def test_a_network_path_is_not_taken_for_a_relative_one(self):
        self.level.path = path = r"\\nas\game\level.glb"
        self.blend = self.folder / "moved.blend"
        self.save()
        self.assertEqual(self.level.path, path)
        self.assert_refused(path, "network path")
        self.assertEqual(list(self.folder.rglob("nas")), [])

    def test_an_export_is_no_step_to_undo_and_leaves_no_data_behind(self):
        animate(crate := new_cube("Crate"), "scale", (1, (1, 1, 1)), (3, (2, 2, 2)))
        crate.data.materials.append(make.new_material("Paint"))
        bpy.context.scene.frame_set(1)
        bpy.ops.ed.undo_push(message="Before")
        crate.location.x = 5
        bpy.ops.ed.undo_push(message="Move")
        blocks = len(bpy.data.user_map())
        bpy.ops.gltf_components.export_level("EXEC_DEFAULT", True)
        self.assertEqual(len(bpy.data.user_map()), blocks)
        bpy.ops.ed.undo()
        self.assertEqual(bpy.data.objects["Crate"].location.x, 0)
        self.assert_as_shown()


class OtherAddOns(Shown):
    def setUp(self):
        super().setUp()

        class Stamp:
            def gather_node_hook(self, node, _obj, _settings):
                node.extras = {**(node.extras or {}), "stamped": 1}

        sys.modules["stamper"] = module = types.ModuleType("stamper")
        module.glTF2ExportUserExtension = Stamp
        add_ons = bpy.context.preferences.addons
        add_ons.new().module = "stamper"
        self.addCleanup(lambda: add_ons.remove(add_ons["stamper"]))

    def test_their_hooks_run_and_the_report_says_why(self):
        crate = new_cube("Crate")
        crate.gltf_components.set("boost")
        crate.data.materials.append(make.new_material("Paint"))
        crate.active_material.gltf_components.set("team", "Blue")
        new_cube("Dummy").gltf_components.leave_out = True
        new_object("Lamp", bpy.data.lights.new("Lamp", "SPOT"), parent=crate).location.z = 2
        self.assertEqual(self.names("Blender's own exporter", "'stamper'"), ["Crate", "Lamp"])
        self.assert_holds(self.extras()["Crate"], {"stamped": 1, "boost": True})
        self.assertEqual(self.extras("materials"), {"Paint": {"team": "Blue"}})

    def test_a_texture_replaces_no_file_beside_the_level(self):
        (crate := new_cube("Crate")).data.materials.append(paint := make.new_material("Paint"))
        crate.data.uv_layers.new()
        image = make.new_image(self.folder / "wood.png")
        make.add_node(paint, "TexImage", "Base Color", image=image)
        self.assets.mkdir(exist_ok=True)
        (theirs := self.assets / "wood.png").write_text("another level's")
        self.level.export(file := self.assets / "old town.gltf")
        gltf = Gltf(file)
        self.assertEqual(gltf.data(gltf.json["images"][0]), (self.folder / "wood.png").read_bytes())
        self.assertEqual(theirs.read_text(), "another level's")

    def test_each_difference_from_the_scene_is_reported(self):
        backdrop = bpy.context.scene.background_set = bpy.data.scenes.new("Backdrop")
        new_cube("Hill", collection=backdrop.collection)
        scatter(new_cube("Field"), new_cube("Rock"))
        gate = new_cube("Gate")
        gate.scale.y, gate.rotation_euler.z = 0, 1
        new_cube("Plain").rotation_euler = (1, 2, 3)
        found = [each for each in self.level.export() if "as it is shown" in each]
        self.assertEqual(sorted(each.split("'")[1] for each in found), ["Gate", "Hill", "Rock"])
