"""Export Level, and the mistakes that an export reports."""

import math
import unittest

import bpy
from harness import (
    Project,
    enter,
    latest_report,
    new_cube,
    new_instance,
    new_object,
    read_gltf,
    select,
)


class ExportLevel(Project):
    def files(self):
        return sorted(file.name for file in self.file.parent.iterdir())

    def test_the_path_is_remembered_relative_to_the_blend(self):
        new_cube("Crate")
        self.file = self.assets / "new/other.gltf"
        bpy.ops.gltf_components.export_level(filepath=str(self.file))
        self.reopen()
        self.assertEqual(self.level.path, "//../assets/new/other.gltf")
        new_object("Later")
        bpy.ops.gltf_components.export_level()
        self.assertEqual(self.files(), ["other.files", "other.gltf"])
        self.assertEqual(set(self.loaded_components()), {"Crate", "Later"})

    def test_a_reader_of_the_old_file_is_not_disturbed(self):
        new_cube("Crate")
        self.level.export()
        before = self.file.read_bytes()
        with self.file.open("rb") as reader:
            new_cube("Barrel")
            self.level.export()
            self.assertEqual(reader.read(), before)
        self.assertIn("Barrel", self.extras())
        self.assertEqual(self.files(), ["level.glb"])

    def test_errors_come_all_at_once_and_leave_the_last_good_file(self):
        first, second = new_object("First"), new_object("Second")
        self.level.export()
        before = self.file.read_bytes()
        first.gltf_components.set("prefab", "//nowhere.glb")
        second.gltf_components.set("spawner")
        enter(second, "spawner", "trigger", value="Near")
        self.assert_refused(
            "Object 'First': prefab:",
            "Object 'Second': spawner.trigger.Near.target: pick an object",
        )
        self.assertEqual(self.file.read_bytes(), before)
        self.assertEqual(self.files(), ["level.glb"])

    def test_paths_that_cannot_be_written(self):
        self.level.path = ""
        self.assert_refused("set Export To")
        self.level.path = "//level.blend"
        self.assert_refused("choose a .glb or .gltf file")
        self.level.path = "//level.blend/level.glb"
        self.assert_refused("cannot write")
        bpy.ops.wm.read_homefile(use_empty=True)
        self.level.path = "//level.glb"
        self.assert_refused("save the .blend first")

    def test_an_empty_scene(self):
        self.assertEqual(self.level.export(), [])
        self.assertEqual(self.load()["entities"], [])

    @unittest.skipIf(bpy.app.version < (4, 2), "collections have no exporters")
    def test_a_collection_is_exported_without_the_components_of_its_scene(self):
        kit = bpy.data.collections.new("Kit")
        bpy.context.scene.collection.children.link(kit)
        bpy.context.scene.gltf_components.set("weather")
        new_cube("Part", collection=kit).gltf_components.set("boost")
        new_cube("Outside").gltf_components.set("boost")
        self.assertEqual(self.stock_export(collection="Kit", export_extras=True), [])
        self.assertEqual([*self.extras("scenes").values()], [None])
        self.assertEqual(self.loaded_components(), {"Part": {"boost": {"boost_speed": 10}}})

    def test_hidden_objects_are_exported_where_they_are_and_stay_hidden(self):
        for name in ("Excluded", "Disabled", "Plain"):
            collection = bpy.data.collections.new(name)
            bpy.context.scene.collection.children.link(collection)
            cube = new_cube(name, collection=collection)
            cube.location = (1, 2, 3)
            cube.modifiers.new("Twice", "ARRAY")
        bpy.context.view_layer.layer_collection.children["Excluded"].exclude = True
        self.level.keep_unticked(bpy.data.collections["Excluded"])
        bpy.data.collections["Disabled"].hide_viewport = True
        bpy.data.objects["Plain"].hide_viewport = True
        self.reopen()
        self.assertEqual(self.level.export(), [])
        gltf = read_gltf(self.file)
        found = {}
        for node in gltf["nodes"]:
            positions = gltf["meshes"][node["mesh"]]["primitives"][0]["attributes"]["POSITION"]
            found[node["name"]] = node.get("translation"), gltf["accessors"][positions]["max"][0]
        self.assertEqual(found, dict.fromkeys(("Excluded", "Disabled", "Plain"), ([1, 3, -2], 3)))
        self.assertTrue(bpy.context.view_layer.layer_collection.children["Excluded"].exclude)
        self.assertTrue(bpy.data.collections["Disabled"].hide_viewport)
        self.assertTrue(bpy.data.objects["Plain"].hide_viewport)
        self.assertEqual(list(bpy.context.scene.collection.objects), [])

    def test_edit_mode(self):
        select(new_cube("Crate"))
        bpy.context.object.data.gltf_components.set("boost")
        bpy.ops.object.mode_set(mode="EDIT")
        self.assertEqual(self.level.export(), [])
        self.assertIn("boost", self.loaded_components()["Crate"])

    def test_a_scene_that_is_not_shown_is_exported_as_it_is_now(self):
        arena = bpy.data.scenes.new("Arena")
        new_cube("Crate", collection=arena.collection).location.x = 3
        self.reopen()
        window = bpy.context.window_manager.windows[0]
        window.view_layer = window.scene.view_layers.new("Blockout")
        for x in (3, 5):
            self.assertEqual(bpy.data.scenes["Arena"].gltf_components_level.export(self.file), [])
            self.assertEqual(read_gltf(self.file)["nodes"][0]["translation"], [x, 0, 0])
            bpy.data.objects["Crate"].location.x = 5
        self.assertEqual((window.scene.name, window.view_layer.name), ("Scene", "Blockout"))

    def test_a_mesh_in_edit_mode_in_another_scene(self):
        arena, crate = bpy.data.scenes.new("Arena"), new_cube("Crate")
        new_object("Twin", crate.data, collection=arena.collection)
        select(crate)
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_all(action="SELECT")
        bpy.ops.mesh.subdivide()
        self.assertEqual(arena.gltf_components_level.export(self.file), [])
        gltf = read_gltf(self.file)
        indices = gltf["accessors"][gltf["meshes"][0]["primitives"][0]["indices"]]
        self.assertEqual(indices["count"], 6 * 4 * 6)

    def test_disabled_objects_deep_inside_instances(self):
        kit, group, parts = (bpy.data.collections.new(name) for name in ("Kit", "Group", "Parts"))
        kit.children.link(parts)
        bolt = new_cube("Bolt", collection=parts)
        bolt.location.x, bolt.hide_viewport, parts.hide_viewport = 3, True, True
        inner = new_object("Inner", collection=group)
        inner.instance_type, inner.instance_collection = "COLLECTION", kit
        new_instance("Outer", group)
        self.reopen()
        self.assertEqual(self.level.export(), [])
        places = {entity["name"]: entity["world"][12] for entity in self.load()["entities"]}
        self.assertEqual(places["Bolt"], 3)
        self.assertTrue(bpy.data.collections["Parts"].hide_viewport)
        self.assertTrue(bpy.data.objects["Bolt"].hide_viewport)


class Mistakes(Project):
    def test_a_dangling_reference(self):
        gate, goal = new_object("Gate"), new_object("Goal")
        gate.gltf_components.set("checkpoint", next=goal)
        select(goal)
        bpy.ops.object.delete()
        self.assert_refused("'Gate'", "checkpoint.next", "'Goal'")
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj != gate])
        self.assert_refused("'Gate'", "checkpoint.next", "'Goal' was deleted")

    def test_a_reference_to_one_of_several_instances(self):
        kit = bpy.data.collections.new("Kit")
        new_object("Gate").gltf_components.set(
            "checkpoint", next=new_object("Goal", collection=kit)
        )
        new_instance("Left", kit)
        self.assertEqual(self.exported()["Gate"]["checkpoint"]["next"], "Goal")
        new_instance("Right", kit)
        self.assert_refused("'Gate'", "'Goal' is instanced several times")

    def test_a_reference_from_a_mesh_or_a_scene_to_an_instanced_object(self):
        kit = bpy.data.collections.new("Kit")
        goal = new_object("Goal", collection=kit)
        new_cube("Inside", collection=kit).data.gltf_components.set("checkpoint", next=goal)
        new_instance("Left", kit)
        new_instance("Right", kit)
        self.assertEqual(self.level.export(), [])
        self.assertEqual(self.loaded_components()["Right/Inside"]["checkpoint"]["next"], "Goal")

        new_cube("Outside").data.gltf_components.set("checkpoint", next=goal)
        bpy.context.scene.gltf_components.set("weather", sun=goal)
        unclear = "'Goal' is instanced several times"
        self.assert_refused(f"'Outside': checkpoint.next: {unclear}", f"weather.sun: {unclear}")

        bpy.context.scene.collection.objects.link(goal)
        self.assertEqual(self.level.export(), [])
        self.assertEqual(self.loaded_components()["Outside"]["checkpoint"]["next"], "/Goal")

    def test_a_reference_to_an_object_with_the_name_of_a_bone_beside_it(self):
        select(rig := new_object("Rig", bpy.data.armatures.new("Rig")))
        bpy.ops.object.mode_set(mode="EDIT")
        rig.data.edit_bones.new("Arm").tail = (0, 0, 1)
        bpy.ops.object.mode_set(mode="OBJECT")
        new_object("Gate").gltf_components.set("checkpoint", next=new_object("Arm", parent=rig))
        self.assert_refused("'Gate'", "is called 'Arm' too")

    def test_a_typed_name_that_is_not_in_the_file(self):
        new_object("Gate").gltf_components.set("checkpoint", next="Elsewhere")
        self.assert_one(self.level.export(), "'Gate'", "'Elsewhere' is not in this file")

    def test_nan_wherever_it_is(self):
        new_object("Field").gltf_components.set("health", 1)
        enter(bpy.data.objects["Field"], "health", value=math.nan)
        new_object("Custom")["speed"] = [1.0, math.inf]
        new_object("Moved").location.x = math.nan
        new_object("Lamp", bpy.data.lights.new("Lamp", "POINT")).data["reach"] = math.nan
        new_object("Eye", bpy.data.cameras.new("Eye")).data["zoom"] = math.inf
        self.assert_refused(
            "Light 'Lamp': the custom property 'reach' is not finite",
            "Camera 'Eye': the custom property 'zoom' is not finite",
            "'Field': health: NaN is not finite",
            "'Custom': the custom property 'speed' is not finite",
            "'Moved': its transform is not finite",
        )

    def test_json_that_does_not_parse_is_kept_and_refused(self):
        obj = new_object("Odd")
        obj.gltf_components.set("oddments")
        enter(obj, "oddments", "extra", value='{"a": 1')
        self.assertEqual(obj.gltf_components.read()["oddments"]["extra"], '{"a": 1')
        self.assert_refused("'Odd'", "oddments.extra", "not valid JSON")

    def test_numbers_that_the_loader_would_refuse(self):
        obj = new_object("Odd")
        with self.assertRaisesRegex(ValueError, "below the minimum"):
            obj.gltf_components.set("spawner", tint=(-1, 0, 0))
        with self.assertRaisesRegex(ValueError, "the alpha 7 is above"):
            obj.gltf_components.set("spawner", tint=(1, 0, 0, 7))
        with self.assertRaisesRegex(ValueError, "too large"):
            obj.gltf_components.set("oddments", wind=(1e39, 0, 0))
        obj.gltf_components.set("oddments")
        enter(obj, "oddments", "turn", value=(0, 0, 0, 0))
        self.assert_refused("'Odd'", "oddments.turn", "not a rotation")

    def test_y_up_off(self):
        new_object("Gate").gltf_components.set("boost")
        self.assert_one(self.stock_export(export_yup=False), "+Y Up is off")

    def test_apply_modifiers_off(self):
        new_cube("Road").modifiers.new("Repeat", "ARRAY")
        self.assert_one(self.stock_export(), "'Road'", "'Repeat'", "Apply Modifiers")

    def test_a_light_that_is_left_out(self):
        new_object("Lamp", bpy.data.lights.new("Lamp", "POINT")).gltf_components.set("boost")
        problems = self.stock_export(export_lights=False)
        if "nodes" in read_gltf(self.file):
            self.assertIn("boost", self.extras()["Lamp"])
        else:
            self.assert_one(problems, "'Lamp'", "Punctual Lights")

    def test_a_disabled_object_that_blender_would_misplace(self):
        hidden = new_object("Hidden")
        hidden.location, hidden.hide_viewport = (1, 2, 3), True
        self.reopen()
        self.assert_one(self.stock_export(), "'Hidden'", "at the origin")

    def test_an_object_whose_parent_is_in_another_scene(self):
        kit = bpy.data.scenes.new("Kit")
        new_cube("Door", parent=new_object("House", collection=kit.collection))
        self.assert_one(self.stock_export(), "'Door'", "its parent 'House' is not in the scene")

    def test_an_object_that_the_exporter_repeats(self):
        kit, parts = bpy.data.collections.new("Kit"), bpy.data.collections.new("Parts")
        kit.children.link(parts)
        coin = new_cube("Coin", parent=new_object("Chest", collection=kit), collection=parts)
        coin.gltf_components.set("boost")
        new_instance("Left", kit)
        problems = self.stock_export()
        if [node["name"] for node in read_gltf(self.file)["nodes"]].count("Coin") == 1:
            self.assertEqual(problems, [])
        else:
            self.assert_one(problems, "'Coin'", "more than once")

    def test_the_problems_of_one_file_are_not_shown_in_the_next(self):
        new_object("Gate").gltf_components.set("prefab", "//nowhere.glb")
        self.assert_refused("'Gate'")
        bpy.ops.wm.read_homefile(use_empty=True)
        self.assertFalse(latest_report())

    def test_a_custom_property_that_a_component_would_read(self):
        crate = new_cube("Crate")
        crate["Mass"], crate["other_tool"] = 99, 1
        crate.gltf_components.set("physics")
        self.assert_one(self.level.export(), "'Crate'", "'Mass' gives way")
        self.assertEqual(self.extras()["Crate"]["other_tool"], 1)
        self.assertEqual(self.loaded_components()["Crate"]["physics"]["mass"], 1)

    @unittest.skipIf(bpy.app.version < (4, 0), "the exporter has no such option")
    def test_gpu_instancing(self):
        parent = new_object("Coins")
        first = new_cube("Coin", parent=parent)
        new_object("Plain", first.data, parent=parent)
        first.gltf_components.set("boost")
        self.assert_one(self.stock_export(export_gpu_instances=True), "'Coin'", "GPU Instances")

    def test_geometry_nodes_instancing(self):
        coin, field = new_cube("Coin"), new_cube("Field")
        coin.gltf_components.set("boost")
        group = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
        if bpy.app.version < (4, 0):
            group.outputs.new("NodeSocketGeometry", "Geometry")
        else:
            group.interface.new_socket(
                "Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry"
            )
        info = group.nodes.new("GeometryNodeObjectInfo")
        info.inputs["Object"].default_value = coin
        info.inputs["As Instance"].default_value = True
        group.links.new(info.outputs["Geometry"], group.nodes.new("NodeGroupOutput").inputs[0])
        field.modifiers.new("Scatter", "NODES").node_group = group
        problems = self.stock_export(export_apply=True)
        self.assert_one(problems, "'Field'", "instances of 'Coin' lose their components")
