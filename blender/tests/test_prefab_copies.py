"""Holders that geometry nodes scatter, and holders whose instances are made real."""

import itertools
import json

import bpy
import numpy as np
from harness import (
    Project,
    add_on,
    figures,
    game,
    new_cube,
    new_instance,
    new_object,
    read_gltf,
    select,
)


def key(owner, path, *pairs):
    for frame, value in pairs:
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)
    bpy.context.scene.frame_set(1)


def new_rig(name):
    rig = new_object(name, bpy.data.armatures.new(name))
    select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    bone = rig.data.edit_bones.new("Hand")
    bone.head, bone.tail = (1, 0, 0), (1, 1, 2)
    bpy.ops.object.mode_set(mode="OBJECT")
    return rig


def new_path(name):
    curve = bpy.data.curves.new(name, "CURVE")
    points = curve.splines.new("POLY").points
    points.add(2)
    points.foreach_set("co", [0, 0, 0, 1, 5, 5, 0, 1, 10, 0, 0, 1])
    return new_object(name, curve)


def scatter(field, source, kind="ObjectInfo", as_instance=False, after=()):
    """Instance a source on the field's vertices, turned and scaled, and then run more nodes."""
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    if hasattr(tree, "interface"):
        for side in ("INPUT", "OUTPUT"):
            tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    else:
        for sockets in (tree.inputs, tree.outputs):
            sockets.new("NodeSocketGeometry", "Geometry")
    new, join = tree.nodes.new, tree.links.new
    info, last = new(f"GeometryNode{kind}"), new("GeometryNodeInstanceOnPoints")
    info.inputs[0].default_value, info.inputs[1].default_value = source, as_instance
    last.inputs["Rotation"].default_value, last.inputs["Scale"].default_value = (0, 0, 1), (2, 2, 2)
    join(new("NodeGroupInput").outputs[0], last.inputs[0])
    join(next(each for each in info.outputs if each.type == "GEOMETRY"), last.inputs["Instance"])
    for name in after:
        join(last.outputs[0], (last := new(f"GeometryNode{name}")).inputs[0])
    join(last.outputs[0], new("NodeGroupOutput").inputs[0])
    field.modifiers.new("Scatter", "NODES").node_group = tree
    return last


class Scattered(Project):
    def setUp(self):
        super().setUp()

        def lamp(collection):
            pole = new_cube("Pole", collection=collection)
            pole.location = (3, 0, 5)
            pole.gltf_components.set("physics")

        self.kit = bpy.data.collections.new("Kit")
        self.holder = new_object("Lamp", collection=self.kit)
        self.holder.gltf_components.set("prefab", self.export_prefab("lamp.glb", lamp))
        self.holder.gltf_components.override("Pole", "health", 7)
        self.field = new_cube("Field")
        self.field.location.x = 10

    def poles(self):
        self.assertEqual(self.level.export(), [])
        found = [entity for entity in self.load()["entities"] if entity["name"] == "Pole"]
        self.assertEqual({entity["components"]["health"] for entity in found}, {7})
        return sorted(
            (round(x, 3), round(-z, 3), round(y, 3))
            for x, y, z in (e["world"][12:15] for e in found)
        )

    def test_every_way_of_scattering_gives_the_same_holders_with_or_without_previews(self):
        step = 2 * np.array([3 * np.cos(1), 3 * np.sin(1), 5])
        expected = sorted(
            tuple(np.round(step + v.co + (10, 0, 0), 3)) for v in self.field.data.vertices
        )
        sources = ((self.holder, "ObjectInfo"), (self.kit, "CollectionInfo"))
        for source, as_instance, after in itertools.product(
            sources, (False, True), ((), ["RealizeInstances"])
        ):
            with self.subTest(source[1], as_instance=as_instance, after=after):
                self.field.modifiers.clear()
                scatter(self.field, *source, as_instance, after)
                files = []
                for self.level.show_prefabs in (False, True):
                    self.assertEqual(self.poles(), expected)
                    files.append(self.file.read_bytes())
                self.assertEqual(files[0], files[1])
                self.assertNotIn("meshes", read_gltf(self.file))
                self.assertTrue(add_on("previews").is_preview(self.holder.instance_collection))
                if not after:
                    self.assertEqual(len(figures(self.field)["Pole", "physics"]), 8)

    def test_live_follows_a_scattered_holder(self):
        scatter(self.field, self.holder, after=["RealizeInstances"])
        self.level.show_prefabs = self.level.live = True
        self.level.sync()
        self.holder.gltf_components.override("Pole", "health", 2)
        self.level.sync()
        self.assertEqual(self.loaded_components()["Field/Lamp/Pole"]["health"], 2)

    def test_the_preview_of_a_mesh_that_holds_a_prefab_is_not_realized(self):
        plinth = new_cube("Plinth", collection=self.kit)
        plinth.gltf_components.set("prefab", self.assets / "lamp.glb")
        scatter(self.field, self.kit, "CollectionInfo", after=["RealizeInstances"])
        self.level.export()
        without = self.file.read_bytes()
        self.level.show_prefabs = True
        self.level.export()
        self.assertEqual(self.file.read_bytes(), without)

    def test_nodes_that_take_a_prefab_apart_are_refused(self):
        merge = scatter(self.field, self.holder, after=["RealizeInstances", "MergeByDistance"])
        merge.inputs["Distance"].default_value = 3
        self.assert_refused("'Field'", "take prefabs apart")


class MadeReal(Project):
    def setUp(self):
        super().setUp()
        (horn := self.assets / "horn.ogg").parent.mkdir()
        horn.touch()

        def bulb(collection):
            new_cube("Glass", collection=collection).gltf_components.set("spawner", jingle=horn)

        def lamp(collection):
            pole = new_cube("Pole", collection=collection)
            pole.location, pole.rotation_euler.x = (3, 0, 5), 0.5
            pole.gltf_components.set("physics", mass=4)
            pole.data.materials.append(paint := bpy.data.materials.new("Paint"))
            paint.gltf_components.set("team", "Blue")
            pole["maker"] = "Acme"
            socket = new_object("Socket", parent=pole, collection=collection)
            socket.gltf_components.set("prefab", inner)
            light = bpy.data.lights.new("Light", "POINT")
            new_object("Light", light, socket, collection).gltf_components.set(
                "checkpoint", order=1, next=pole
            )
            bpy.data.scenes["Prefab"].gltf_components.set("health", 3)

        inner = self.export_prefab("props/small/bulb.glb", bulb)
        self.holder, self.bell = new_object("Lamp"), new_object("Bell")
        self.holder.location, self.holder.rotation_euler.z = (1, 2, 3), 1
        components = self.holder.gltf_components
        components.set("prefab", self.export_prefab("props/lamp.glb", lamp))
        components.override("Pole", "physics", friction=0.25)
        components.override("Socket/Glass", "checkpoint", order=2, next=self.bell)
        self.bell.gltf_components.set("checkpoint", order=3, next="/Lamp/Pole/Socket/Glass")
        self.level.show_prefabs = True

    def played(self):
        """Each node by its name, with what it is, and where its reference leads."""
        self.assertEqual(self.level.export(), [])
        loaded = self.load()
        entities, nodes = (
            loaded["entities"],
            json.loads(game("nodes", self.assets, "levels/level.glb")),
        )
        names = {node["key"]: entity["name"] for node, entity in zip(nodes, entities, strict=True)}
        found = {"materials": [each["components"] for each in loaded["materials"]]}
        for entity, node in zip(entities, nodes, strict=True):
            components, parent = entity["components"], entity["parent"]
            components.pop("prefab", None)
            components.get("checkpoint", {})["next"] = names.get(node["next"])
            found[entity["name"]] = {
                "components": components,
                "parent": None if parent is None else entities[parent]["name"],
                "world": np.round(entity["world"], 3).tolist(),
            }
        self.assertEqual(len(found), len(entities) + 1)
        return found

    def make_real(self, *objects, **options):
        select(*objects)
        bpy.ops.object.duplicates_make_real(**options)

    def test_the_game_gets_the_same_objects_and_they_are_saved(self):
        for options in ({}, {"use_base_parent": True, "use_hierarchy": True}):
            with self.subTest(options):
                self.setUp()
                before = self.played()
                self.make_real(self.holder, **options)
                self.reopen()
                self.assertEqual(self.played(), before)
                self.assertEqual(set(bpy.data.objects.keys()), before.keys() - {"materials"})
                self.assertEqual(bpy.data.objects["Light"].type, "LIGHT")
                self.assertEqual(self.extras()["Pole"]["maker"], "Acme")
                self.assertNotIn("prefab", self.extras()["Lamp"])

    def test_a_prefab_of_this_blend_with_a_rig_a_curve_an_instance_and_a_world(self):
        bpy.data.batch_remove([self.holder, self.bell])
        bpy.context.scene.unit_settings.scale_length = 0.5
        rig, kit = new_rig("Rig"), bpy.data.collections.new("Kit")
        key(rig.pose.bones["Hand"], "location", (1, (0, 0, 1)), (25, (3, 0, 0)))
        body, path = new_cube("Body", parent=rig), new_path("Path")
        body.vertex_groups.new(name="Hand").add(range(8), 1, "REPLACE")
        body.modifiers.new("Skin", "ARMATURE").object = rig
        body.gltf_components.set("checkpoint", order=1, next=path)
        key(lift := new_cube("Lift"), "location", (1, (2, 0, 0)), (25, (2, 0, 4)))
        new_cube("Crate", collection=kit).gltf_components.set("health", 1)
        select(rig, path, lift, new_instance("Store", kit))
        bpy.ops.gltf_components.make_prefab(filepath=str(self.assets / "props/yard.glb"))
        bpy.data.scenes["yard"].world = bpy.data.worlds.new("Sky")
        holder = bpy.context.object
        holder.parent, holder.rotation_euler.z = new_object("Squash"), 0.5
        holder.parent.scale.y = 2

        def played():
            self.level.export()
            file = (
                self.file
                if "prefab" not in self.extras()["yard"]
                else self.assets / "props/yard.glb"
            )
            clips = read_gltf(file)["animations"]
            nodes = {
                entity["name"].partition(".")[0]: (
                    sorted(entity["components"].keys() - {"prefab", "render_world"}),
                    np.round(entity["world"], 3).tolist(),
                )
                for entity in self.load()["entities"]
            }
            return nodes, len(clips), len(read_gltf(file)["skins"])

        before = played()
        self.level.sync()
        self.make_real(holder)
        self.reopen()
        self.assertEqual(played(), before)
        self.assertEqual(self.extras()["Body.001"]["checkpoint"]["next"], "Path.001")

    def test_what_a_script_does_to_a_copy_is_kept(self):
        self.make_real(self.holder)
        pole = next(obj for obj in bpy.context.scene.objects if "Pole" in obj.name)
        pole.name, pole.location = "Bent", (7, 8, 9)
        pole.data.vertices[0].co.z = -6
        pole.gltf_components.set("secret")
        bpy.context.view_layer.update()
        bent = self.played()["Bent"]
        self.assertEqual(
            (sorted(bent["components"]), bent["world"][12:15]), (["physics", "secret"], [7, 9, -8])
        )
        self.assertEqual(min(vertex.co.z for vertex in pole.data.vertices), -6)

    def test_undo_brings_the_holder_back_and_redo_the_objects(self):
        before = self.played()
        bpy.ops.ed.undo_push()
        self.make_real(self.holder)
        bpy.ops.ed.undo_push()
        for step, is_prefab in (
            (lambda: None, False),
            (bpy.ops.ed.undo, True),
            (bpy.ops.ed.redo, False),
        ):
            step()
            self.level.sync()
            self.assertEqual("Pole" not in bpy.data.objects, is_prefab)
            self.assertEqual(self.played(), before)

    def test_two_holders_share_their_meshes_and_a_third_stays_a_prefab(self):
        others = [self.holder.copy() for _ in range(2)]
        for x, other in enumerate(others, 1):
            other.location.x += 20 * x
            bpy.context.scene.collection.objects.link(other)
        self.level.sync()
        self.make_real(self.holder, others[0])
        self.level.sync()
        self.assertEqual(bpy.data.objects["Pole"].data, bpy.data.objects["Pole.001"].data)
        self.assertEqual(self.level.export(), [])
        self.assertEqual(sum("physics" in each for each in self.loaded_components().values()), 3)
        self.assertIn("prefab", others[1].gltf_components.read())

    def test_holders_in_an_instance_or_a_scatter_stay_holders(self):
        self.bell.gltf_components.remove("checkpoint")
        kit, field = bpy.data.collections.new("Kit"), new_cube("Field")
        kit.objects.link(self.holder)
        bpy.context.scene.collection.objects.unlink(self.holder)
        scatter(field, self.holder)
        room = new_instance("Room", kit)
        self.level.sync()
        self.make_real(room, field)
        field.modifiers.clear()
        self.reopen()
        self.level.export()
        self.assertEqual(sum("prefab" in extras for extras in self.extras().values()), 9)
        self.assertEqual(len(self.extras()), 9 + len(("Bell", "Room", "Field")))
