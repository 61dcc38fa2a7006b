"""A collection that is unticked in the Outliner is not in the level, unless the scene keeps it."""

import bpy
import ingredients as make
from harness import Project, new_cube


def untick(name, view_layer=None):
    (view_layer or bpy.context.view_layer).layer_collection.children[name].exclude = True


class Unticked(Project):
    def setUp(self):
        super().setUp()
        self.backup = make.new_collection("Backup", bpy.context.scene.collection)
        new_cube("Floor")
        new_cube("Wall", collection=self.backup)
        new_cube("Door", collection=make.new_collection("Doors", self.backup))

    def names(self):
        return set(self.exported())

    def save_as_an_earlier_release(self):
        handlers = bpy.app.handlers.save_pre
        ours, handlers[:] = handlers[:], []
        self.level.version = 0
        self.save()
        handlers[:] = ours
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))

    def test_it_is_left_out_but_not_its_instances_or_what_is_ticked_in_it(self):
        untick("Backup")
        self.reopen()
        self.assertEqual(self.names(), {"Floor"})
        bpy.context.view_layer.layer_collection.children["Backup"].children[0].exclude = False
        self.assertEqual(self.names(), {"Floor", "Door"})
        make.instance_of(bpy.data.collections["Backup"], "House")
        self.assertEqual(self.names(), {"Floor", "Door", "House", "Wall"})

    def test_live_follows_the_tick_and_keeping(self):
        def synced():
            self.level.sync()
            return set(self.extras())

        self.level.live = True
        everything = synced()
        untick("Backup")
        self.assertEqual(synced(), {"Floor"})
        bpy.ops.gltf_components.keep_unticked(name_full="Backup", keep=True)
        self.assertEqual(synced(), everything)
        self.level.keep_unticked(self.backup, False)
        self.assertEqual(synced(), {"Floor"})

    def test_the_view_layer_that_is_shown_changes_nothing(self):
        layers = bpy.context.view_layer, bpy.context.scene.view_layers.new("Foreground")
        untick("Backup", layers[1])
        for bpy.context.window.view_layer in layers:
            self.assertEqual(self.names(), {"Floor", "Wall", "Door"})

    def test_a_blend_from_an_earlier_release_keeps_its_level(self):
        kit = make.new_collection("Kit")
        new_cube("Lamp", collection=kit)
        bpy.data.libraries.write(str(library := self.folder / "kit.blend"), {kit})
        bpy.data.batch_remove([*kit.objects, kit])
        with bpy.data.libraries.load(str(library), link=True) as (_, linked):
            linked.collections = ["Kit"]
        bpy.context.scene.collection.children.link(linked.collections[0])
        untick("Backup")
        untick("Kit")
        self.save_as_an_earlier_release()
        self.assertEqual(self.names(), {"Floor", "Wall", "Door", "Lamp"})
        self.level.keep_unticked(bpy.data.collections["Backup"], False)
        self.reopen()
        self.assertEqual(self.names(), {"Floor", "Lamp"})

    def test_a_blend_that_the_add_on_has_never_seen_is_not_migrated(self):
        untick("Backup")
        self.level.path = self.level.manifest = ""
        self.save_as_an_earlier_release()
        self.level.export(self.file)
        self.assertEqual(set(self.extras()), {"Floor"})
