"""Prefabs in the viewport. What is shown is read from the depsgraph, as the viewport reads it."""

import json
import math
import os
import random
import unittest

import bpy
from harness import Project, add_on, new_cube, new_instance, new_object, read_gltf, select
from mathutils import Vector


def shown():
    """The bounds of every mesh that is instanced, by the name of the object that instances it."""
    found = {}
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.is_instance and instance.object.type == "MESH":
            points = [instance.matrix_world @ v.co for v in instance.object.data.vertices]
            ends = [[round(end(p[i] for p in points), 3) for i in range(3)] for end in (min, max)]
            holder = instance.parent.original
            holder = holder.parent if add_on("previews").is_preview(holder) else holder
            found.setdefault(holder.name, []).append(ends)
    return {name: sorted(bounds) for name, bounds in found.items()}


def cube_at(x, y, z):
    return [[x - 1, y - 1, z - 1], [x + 1, y + 1, z + 1]]


def previews():
    lists = (bpy.data.collections, bpy.data.objects, bpy.data.meshes, bpy.data.materials)
    return [b for blocks in lists for b in blocks if add_on("previews").is_preview(b)]


def hold(holder, file, location=(0, 0, 0)):
    holder.gltf_components.set("prefab", file)
    holder.location = location
    return holder


class Previews(Project):
    def setUp(self):
        super().setUp()
        self.lamp = self.export_lamp(height=3)

    def export_lamp(self, height, name="lamp.glb"):
        def lamp(collection):
            pole = new_cube("Pole", collection=collection)
            pole.location.z = height
            paint = bpy.data.materials.new("Paint")
            paint.diffuse_color = (1, 0.5, 0, 1)
            if paint.node_tree:
                paint.node_tree.nodes["Principled BSDF"].inputs[0].default_value = (1, 0.5, 0, 1)
            pole.data.materials.append(paint)

        return self.export_prefab(f"props/{name}", lamp)

    def export_street(self):
        def street(collection):
            for name, x in (("West", -5), ("East", 5)):
                hold(new_object(name, collection=collection), self.lamp, (x, 0, 0))

        return self.export_prefab("street.gltf", street)

    def test_every_kind_of_holder_shows_its_prefab_with_nested_ones(self):
        street = self.export_street()
        hold(new_object("Street"), street, (0, 10, 0)).rotation_euler.z = math.pi / 2
        hold(new_cube("Plinth"), self.lamp, (7, 0, 0))
        kit = bpy.data.collections.new("Kit")
        hold(new_object("Member", collection=kit), self.lamp, (0, 0, 20))
        hold(new_instance("Both", kit), self.lamp)
        lit = bpy.data.collections.new("Lit")
        lit.gltf_components.set("prefab", self.lamp)
        new_instance("Lit", lit).location.x = -9
        self.level.show_prefabs = True
        self.assertEqual(
            shown(),
            {
                "Lit": [cube_at(-9, 0, 3)],
                "Street": [cube_at(0, 5, 3), cube_at(0, 15, 3)],
                "Plinth": [cube_at(7, 0, 3)],
                "Both": [cube_at(0, 0, 3), cube_at(0, 0, 23)],
            },
        )
        (paint,) = (block for block in previews() if isinstance(block, bpy.types.Material))
        self.assertEqual(tuple(paint.diffuse_color), (1, 0.5, 0, 1))
        # Snapping casts the same ray.
        depsgraph = bpy.context.evaluated_depsgraph_get()
        hit = bpy.context.scene.ray_cast(depsgraph, (0, 15, 50), (0, 0, -1))
        self.assertLess((hit[1] - Vector((0, 15, 4))).length, 1e-4)

        self.level.show_prefabs = False
        self.assertEqual(shown(), {})
        self.assertEqual(previews(), [])
        self.assertEqual(bpy.data.objects["Both"].instance_collection, kit)

    def test_linked_holders_show_the_prefab_that_their_library_names(self):
        kit = bpy.data.collections.new("Kit")
        kit.use_fake_user, kit.instance_offset = True, (1, 0, 0)
        for name, y in (("Left", -4), ("Right", 4)):
            hold(new_object(name, collection=kit), self.lamp, (0, y, 0))
        self.save()
        library, self.blend = self.blend, self.folder / "main.blend"
        bpy.ops.wm.read_homefile(use_empty=True)
        self.save()
        with bpy.data.libraries.load(str(library), link=True) as (_, linked):
            linked.collections = ["Kit"]
        new_instance("Street", linked.collections[0]).location.z = 10
        bpy.context.scene.collection.objects.link(bpy.data.objects["Left"])
        self.level.show_prefabs = True
        expected = {
            "Street": [cube_at(-1, -4, 13), cube_at(-1, 4, 13)],
            "Left": [cube_at(0, -4, 3)],
        }
        self.assertEqual(shown(), expected)
        self.reopen()
        self.assertEqual(shown(), expected)
        self.level.export(self.file)
        self.assertEqual(sorted(self.extras()), ["Left", "Right", "Street"])

    def test_shear_mirrors_and_textures_are_as_in_the_prefab(self):
        expected = []

        def sign(collection):
            post = new_object("Post", collection=collection)
            post.scale, post.rotation_euler = (-1, 2, 3), (0.3, 0.2, 0.1)
            board = new_cube("Board", parent=post, collection=collection)
            board.location, board.rotation_euler = (1, 2, 3), (0.5, 0.6, 0.7)
            matrix = post.matrix_basis @ board.matrix_basis
            points = [matrix @ vertex.co for vertex in board.data.vertices]
            expected.extend([end(p[i] for p in points) for i in range(3)] for end in (min, max))
            board.data.uv_layers.new()
            poster = bpy.data.materials.new("Poster")
            if poster.node_tree is None:
                poster.use_nodes = True
            nodes = poster.node_tree.nodes
            texture = nodes.new("ShaderNodeTexImage")
            texture.image = bpy.data.images.new("Poster", 4, 2)
            poster.node_tree.links.new(texture.outputs[0], nodes["Principled BSDF"].inputs[0])
            board.data.materials.append(poster)

        scene = bpy.data.scenes.new("Sign")
        sign(scene.collection)
        # The export may warn of the shear, which here comes of two plain transforms.
        scene.gltf_components_level.export(self.assets / "sign.glb")
        hold(new_object("Sign"), self.assets / "sign.glb")
        self.level.show_prefabs = True
        for found, wanted in zip(sum(shown()["Sign"][0], []), sum(expected, []), strict=True):
            self.assertAlmostEqual(found, wanted, delta=2e-3)
        (image,) = filter(add_on("previews").is_preview, bpy.data.images)
        self.assertEqual(tuple(image.size), (4, 2))

        scene.gltf_components_level.export(self.assets / "sign.gltf")
        next(self.assets.rglob("*.png")).unlink()
        hold(bpy.data.objects["Sign"], self.assets / "sign.gltf")
        add_on("previews").sync()
        self.assertEqual(list(shown()), ["Sign"])
        self.assert_one(add_on("previews").problems(bpy.context.scene), "cannot read", ".png")

    def test_an_override_that_swaps_or_removes_a_nested_prefab_is_shown(self):
        street, tall = self.export_street(), self.export_lamp(height=9, name="tall.glb")
        hold(new_object("Plain"), street)
        changed = hold(new_object("Changed"), street).gltf_components
        changed.override("West", "prefab", tall)
        changed.override("East", "prefab", None)
        self.level.show_prefabs = True
        self.assertEqual(
            shown(),
            {"Plain": [cube_at(-5, 0, 3), cube_at(5, 0, 3)], "Changed": [cube_at(-5, 0, 9)]},
        )

    def test_previews_follow_a_nested_file(self):
        hold(new_object("Street"), self.export_street())
        self.level.show_prefabs = True
        count = len(previews())
        self.export_lamp(height=6)
        add_on("previews").sync()
        self.assertEqual(shown(), {"Street": [cube_at(-5, 0, 6), cube_at(5, 0, 6)]})
        self.assertEqual(len(previews()), count)

    def test_a_thousand_holders_share_one_preview(self):
        for index in range(1000):
            holder = hold(new_object(f"Lamp {index}"), self.lamp)
            if index % 100 == 0:
                holder.gltf_components.override("Pole", "health", index)
        self.level.show_prefabs = True
        self.assertEqual(len({obj.instance_collection for obj in bpy.context.scene.objects}), 1)
        self.assertEqual(len(shown()), 1000)
        self.assertEqual(sum(isinstance(block, bpy.types.Mesh) for block in previews()), 1)

    def test_no_export_has_a_preview_and_no_name_is_taken(self):
        hold(new_object("Lamp"), self.lamp)
        hold(new_cube("Plinth"), self.lamp)
        self.level.show_prefabs = False
        self.level.export()
        without = self.file.read_bytes()
        self.stock_export()
        stock = read_gltf(self.file)
        self.level.show_prefabs = True
        self.assertEqual(self.level.export(), [])
        self.assertEqual(self.file.read_bytes(), without)
        self.assertEqual(self.stock_export(), [])
        self.assertEqual(read_gltf(self.file), stock)
        self.assertEqual(len(shown()), 2)
        self.assertEqual(new_object("Pole").name, "Pole")

    def test_the_blend_has_no_preview(self):
        hold(new_object("Lamp"), self.lamp)
        hold(new_cube("Plinth"), self.lamp)
        self.level.show_prefabs = True
        before = shown()
        self.save()
        self.assertEqual(shown(), before)
        copy = self.blend.with_name("copy.blend")
        copy.write_bytes(self.blend.read_bytes())
        with bpy.data.libraries.load(str(copy)) as (saved, appended):
            names = [*saved.objects, *saved.collections, *saved.meshes, *saved.materials]
            appended.objects = ["Lamp"]
        self.assertEqual([name for name in names if name.startswith(".")], [])
        self.assertEqual(appended.objects[0].instance_type, "NONE")
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        self.assertEqual(shown(), before)

    def test_undo_and_redo_across_a_change_of_the_file(self):
        self.level.show_prefabs = True
        hold(new_object("Lamp"), self.lamp)
        hold(new_cube("Plinth"), self.lamp)
        bpy.ops.ed.undo_push()
        new_object("Other")
        bpy.ops.ed.undo_push()
        add_on("previews").sync()
        for step, height in ((bpy.ops.ed.undo, 4), (bpy.ops.ed.redo, 5), (bpy.ops.ed.undo, 6)):
            self.export_lamp(height)
            step()
            lamp = [cube_at(0, 0, height)]
            self.assertEqual(shown(), {"Lamp": lamp, "Plinth": lamp})

    def test_random_edits_and_undos_leave_each_holder_showing_its_prefab(self):
        rng, versions = random.Random(15), {}
        for height in range(3):
            versions[height] = self.export_lamp(height).read_bytes()
        self.level.show_prefabs = True
        bpy.ops.ed.undo_push()

        def own_objects():
            return [o for o in bpy.context.scene.objects if not add_on("previews").is_preview(o)]

        def duplicate(obj):
            select(obj)
            bpy.ops.object.duplicate()

        edits = [
            lambda obj: hold(new_object("Empty"), self.lamp, (rng.randrange(9), 0, 0)),
            lambda obj: hold(new_cube("Cube"), self.lamp, (rng.randrange(9), 0, 0)),
            lambda obj: obj.gltf_components.set("prefab", rng.choice((self.lamp, ""))),
            lambda obj: bpy.data.objects.remove(obj),
            lambda obj: self.save(),
            duplicate,
        ]
        for step in range(120):
            if rng.random() < 0.25 and bpy.ops.ed.undo.poll():
                bpy.ops.ed.undo()
            else:
                objects = own_objects()
                rng.choice(edits if objects else edits[:2])(rng.choice(objects or [None]))
                bpy.ops.ed.undo_push()
            if rng.random() < 0.3:
                height = rng.randrange(3)
                self.lamp.write_bytes(versions[height])
                os.utime(self.lamp, (step, step))
            add_on("previews").sync()
            holders = (o for o in own_objects() if o.gltf_components.read()["prefab"]["prefab"])
            expected = {obj.name: [cube_at(obj.location.x, 0, height)] for obj in holders}
            self.assertEqual(shown(), expected, f"step {step}")

    def test_a_bad_prefab_is_named_and_the_others_are_shown(self):
        def write(name, **node):
            gltf = {"asset": {"version": "2.0"}, "nodes": [node]}
            (self.assets / name).write_text(json.dumps(gltf))

        write("loop.gltf", extras={"prefab": "loop.gltf"})
        write("meshless.gltf", mesh=3)
        (self.assets / "cut.glb").write_bytes(self.lamp.read_bytes()[:-200])
        (self.assets / "text.glb").write_text("hello")
        bad = ("loop.gltf", "meshless.gltf", "cut.glb", "text.glb", "absent.glb")
        for name in (*bad, "props/lamp.glb"):
            hold(new_object(name), self.assets / name)
        self.level.show_prefabs = True
        self.assertEqual(list(shown()), ["props/lamp.glb"])
        for name in bad:
            self.assert_one(
                [p for p in add_on("previews").problems(bpy.context.scene) if name in p]
            )
        (self.assets / "absent.glb").write_bytes(self.lamp.read_bytes())
        add_on("previews").sync()
        self.assertEqual(sorted(shown()), ["absent.glb", "props/lamp.glb"])

    @unittest.skipIf(bpy.app.version[:2] in ((3, 4), (5, 2)), "these builds have no Draco")
    def test_a_compressed_mesh_is_shown_as_its_bounds(self):
        new_cube("Crate").location.x = 4
        file = self.assets / "draco.glb"
        bpy.ops.export_scene.gltf(filepath=str(file), export_draco_mesh_compression_enable=True)
        hold(new_object("Holder"), file)
        self.level.show_prefabs = True
        self.assertEqual(shown(), {"Holder": [cube_at(4, 0, 0)]})
