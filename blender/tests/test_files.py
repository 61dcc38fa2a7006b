"""A level's files on disk, which games read and other programs change."""

import contextlib
import os
import time
import unittest.mock

import bpy
import ingredients as make
from drawing import Gltf
from harness import Project, add_on, new_cube
from random_scenes import export_uncached


@contextlib.contextmanager
def later(seconds):
    with unittest.mock.patch("time.monotonic", return_value=time.monotonic() + seconds):
        yield


class Files(Project):
    def setUp(self):
        super().setUp()
        self.file = self.file.with_suffix(".gltf")
        self.level.path = str(self.file)
        new_cube("Crate")
        self.level.export()

    def buffer(self):
        return self.file.parent / Gltf(self.file).json["buffers"][0]["uri"]

    def reshape(self):
        bpy.data.meshes["Crate"].vertices[0].co.z -= 1
        bpy.data.meshes["Crate"].update()

    def clean_up(self, seconds_later):
        with later(seconds_later):
            add_on("export.level").clean_up()

    def test_a_buffer_stays_for_five_seconds_whatever_happens_meanwhile(self):
        first, self.level.live = self.buffer(), True
        with later(0):
            for _ in range(20):
                self.reshape()
                self.level.sync()
            self.reshape()
            self.level.export()
            self.reopen()
            self.clean_up(4.9)
            self.assertTrue(first.exists())
            self.clean_up(5.1)
        self.assertEqual(list(first.parent.iterdir()), [self.buffer()])

    def test_a_later_blender_removes_what_has_been_unused_for_long_enough(self):
        first = self.buffer()
        self.reshape()
        export_uncached(self.file)
        second = self.buffer()
        self.reshape()
        export_uncached(self.file)
        self.assertEqual((first.exists(), second.exists()), (True, True))
        third = self.buffer()
        for file in (self.file, first, second, third):
            os.utime(file, (time.time() - 6,) * 2)
        self.reshape()
        export_uncached(self.file)
        self.assertEqual(set(first.parent.iterdir()), {third, self.buffer()})

    def test_two_blenders_keep_each_others_buffers(self):
        first = self.buffer()
        self.reshape()
        self.level.export()
        # The other Blender goes back to the buffer that this one is about to remove.
        bpy.data.meshes["Crate"].vertices[0].co.z += 1
        export_uncached(self.file)
        self.clean_up(60)
        self.assertEqual((self.buffer(), first.exists()), (first, True))
        self.reshape()
        self.level.export()
        self.clean_up(1)
        self.assertEqual((first.exists(), self.buffer().exists()), (True, True))

    def test_export_level_mends_a_damaged_buffer(self):
        whole = (buffer := self.buffer()).read_bytes()
        for damaged in (whole[:10], whole[::-1]):
            time.sleep(0.02)
            buffer.write_bytes(damaged)
            self.level.export()
            self.assertEqual(buffer.read_bytes(), whole)

    def test_a_symbolic_link_is_written_through_and_both_ends_load(self):
        (self.folder / "out").mkdir()
        (link := self.folder / "out/latest.gltf").symlink_to("../assets/levels/level.gltf")
        self.level.path = str(link)
        self.reshape()
        self.level.export()
        self.assertTrue(link.is_symlink())
        for file in (link, self.file):
            self.assertEqual(Gltf(file).triangles()[""][..., 2].min(), -2)

    def test_live_mends_a_buffer_and_does_not_fight_another_blender(self):
        self.level.live = True
        self.level.sync()
        ours = self.file.read_bytes()
        self.buffer().unlink()
        self.level.sync()
        self.assertTrue(self.buffer().exists())
        theirs = ours.replace(b'"name":"Crate"', b'"name":"Chest"')
        for expected in (ours, theirs):
            self.file.write_bytes(theirs)
            self.level.sync()
            self.assertEqual(self.file.read_bytes(), expected)


class Missing(Project):
    def lost_image(self, name):
        image = make.new_image(file := self.folder / name)
        file.unlink()
        return image

    def test_a_missing_texture_refuses_the_export_if_the_level_uses_it(self):
        (wall := new_cube("Wall")).data.materials.append(brick := make.new_material("Brick"))
        node = make.add_node(brick, "TexImage", image=self.lost_image("brick.png"))
        self.level.export()
        brick.node_tree.links.new(node.outputs[0], make.shader(brick).inputs["Base Color"])
        self.assert_refused("Material 'Brick'", "brick.png", "is missing")
        wall.gltf_components.leave_out = True
        self.level.export()

    def test_so_does_one_of_a_modifier_or_of_the_world(self):
        bumps = bpy.data.textures.new("Bumps", "IMAGE")
        bumps.image = self.lost_image("heights.png")
        new_cube("Hill").modifiers.new("Raise", "DISPLACE").texture = bumps
        world = bpy.context.scene.world = bpy.data.worlds.new("World")
        world.use_nodes = True
        color = world.node_tree.nodes["Background"].inputs[0]
        make.add_node(world, "TexEnvironment", color, image=self.lost_image("sky.png"))
        self.assert_refused("Object 'Hill'", "heights.png", "in its world", "sky.png")

    def test_live_waits_while_a_texture_is_away(self):
        new_cube("Wall").data.materials.append(brick := make.new_material("Brick"))
        image = make.new_image(file := self.folder / "brick.png")
        make.add_node(brick, "TexImage", "Base Color", image=image)
        self.level.live, away = True, self.folder / "away.png"
        self.level.sync()
        for source, target, is_paused in ((file, away, True), (away, file, False)):
            source.rename(target)
            self.level.sync()
            self.assertEqual(add_on("live").is_paused(bpy.context.scene), is_paused)

    def test_the_library_of_a_missing_node_group_is_named(self):
        make.geometry_nodes(hedge := new_cube("Hedge"))
        bpy.data.libraries.write(str(tools := self.folder / "tools.blend"), {*bpy.data.node_groups})
        with bpy.data.libraries.load(str(tools), link=True) as (_, linked):
            linked.node_groups = ["Nodes"]
        hedge.modifiers[0].node_group = linked.node_groups[0]
        hedge.hide_set(True)
        tools.unlink()
        self.reopen()
        self.assert_refused("tools.blend is missing")
