"""Objects that are linked from another .blend, and library overrides of them."""

import shutil
import subprocess
import sys
import unittest

import bpy
from harness import Project, enter, new_object, press, read_gltf, select, widget


class Libraries(Project):
    def setUp(self):
        super().setUp()
        self.assets.mkdir()
        (self.assets / "horn.ogg").touch()
        kit = bpy.data.collections.new("Kit")
        bpy.context.scene.collection.children.link(kit)
        nest = new_object("Nest", collection=kit)
        guard, _ = (new_object(name, parent=nest, collection=kit) for name in ("Guard", "Scout"))
        nest.gltf_components.set("spawner", guard=guard, jingle=self.assets / "horn.ogg")
        self.save()
        self.kit, self.blend = self.blend, self.folder / "main.blend"
        bpy.ops.wm.read_homefile(use_empty=True)
        self.save()
        self.level.manifest, self.level.path = "//components.json", "//assets/levels/level.glb"

    def link(self, blend):
        with bpy.data.libraries.load(str(blend), link=True) as (_, linked):
            linked.collections = ["Kit"]
        bpy.context.scene.collection.children.link(linked.collections[0])
        bpy.context.view_layer.update()
        return linked.collections[0]

    def override_twice(self):
        kit, scene = self.link(self.kit), bpy.context.scene
        for _ in range(2):
            kit.override_hierarchy_create(scene, bpy.context.view_layer)
        if kit in list(scene.collection.children):
            scene.collection.children.unlink(kit)

    def ids(self):
        self.assertEqual(self.level.export(), [])
        nodes = read_gltf(self.file)["nodes"]
        return {node["extras"]["extras_meta"]["id"]: node["name"] for node in nodes}

    def test_overrides_keep_their_paths_and_refer_to_their_own_objects(self):
        self.override_twice()
        self.reopen()
        exported = self.exported()
        for suffix in ("", ".001"):
            self.assertEqual(
                exported[f"Nest{suffix}"]["spawner"],
                {"guard": f"Guard{suffix}", "jingle": "../horn.ogg"},
            )
        self.load()

    @unittest.skipIf(bpy.app.version < (4, 2), "Blender does not resync them by itself")
    def test_overrides_follow_a_reference_that_the_library_changes(self):
        self.override_twice()
        self.save()
        bpy.ops.wm.open_mainfile(filepath=str(self.kit))
        bpy.data.objects["Nest"].gltf_components.set("spawner", guard="Scout")
        bpy.ops.wm.save_mainfile()
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        exported = self.exported()
        guards = [exported[name]["spawner"]["guard"] for name in ("Nest", "Nest.001")]
        self.assertEqual(guards, ["Scout", "Scout.001"])

    def edit_kit(self, edit):
        self.save()
        bpy.ops.wm.open_mainfile(filepath=str(self.kit))
        edit(bpy.data.objects["Nest"].gltf_components)
        bpy.ops.wm.save_mainfile()
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))

    def test_an_override_changes_its_own_instance_and_follows_the_library_in_the_rest(self):
        self.override_twice()
        nest = bpy.data.objects["Nest", None]
        (self.assets / "bell.ogg").touch()
        enter(nest, "spawner", "radius", value=9)
        enter(nest, "spawner", "jingle", value="//assets/bell.ogg")
        enter(nest, "spawner", "guard", value=new_object("Captain"))
        nest.gltf_components.set("checkpoint", order=1, next=bpy.data.objects["Scout", None])
        self.reopen()
        self.edit_kit(lambda components: components.set("spawner", radius=4, level=3))
        bpy.data.objects["Captain"].name = "Major"
        self.reopen()

        exported = self.exported()
        spawner = {"radius": 9, "level": 3, "guard": "Major", "jingle": "../bell.ogg"}
        checkpoint = {"order": 1, "next": "Scout"}
        self.assertEqual(exported["Nest"], {"spawner": spawner, "checkpoint": checkpoint})
        spawner = {"radius": 4, "level": 3, "guard": "Guard.001", "jingle": "../horn.ogg"}
        self.assertEqual(exported["Nest.001"], {"spawner": spawner})
        shown = getattr(*widget(bpy.data.objects["Nest", None], "spawner", "jingle"))
        self.assertEqual(shown, "//assets/bell.ogg")

    def save_without_the_add_on(self, edit="pass"):
        self.save()
        script = f"""import bpy, os
bpy.ops.wm.open_mainfile(filepath={str(self.blend)!r})
assert not hasattr(bpy.types.Object, "gltf_components")
{edit}
bpy.ops.wm.save_mainfile()
os._exit(0)"""
        program = bpy.app.binary_path
        blender = [program, "-b", "--factory-startup", "--python-exit-code", "1", "--python-expr"]
        command = [*blender, script] if program else [sys.executable, "-c", script]
        subprocess.run(command, capture_output=True, check=True)
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))

    def test_a_colleague_without_the_add_on_erases_nothing_of_an_override(self):
        self.override_twice()
        nest, other = (bpy.data.objects[name, None] for name in ("Nest", "Nest.001"))
        nest.gltf_components.set("spawner", radius=9, guard=new_object("Captain"))
        nest.gltf_components.set("checkpoint", order=1, next=bpy.data.objects["Scout", None])
        other.gltf_components.set("health", 4)
        scout = bpy.data.objects["Scout.001", None]
        scout.override_library.is_system_override = False
        scout.gltf_components.leave_out = True
        ids, exported = self.ids(), self.exported()
        self.assertEqual(exported["Nest.001"]["spawner"]["guard"], "Guard.001")
        self.save_without_the_add_on('bpy.data.objects["Nest.001", None].name = "Aerie"')
        exported["Aerie"] = exported.pop("Nest.001")
        for _ in ("as the colleague left it", "and saved with the add-on again"):
            self.assertEqual(self.exported(), exported)
            self.assertEqual(self.ids().keys(), ids.keys())
            self.assertEqual(list(bpy.data.texts), [])
            self.reopen()

    def assert_jingles(self):
        """Each spawner still names the file that its library does, however the level is saved."""
        steps = (lambda: None, self.reopen)
        self.blend = self.folder / "elsewhere/deep/main.blend"
        self.blend.parent.mkdir(parents=True, exist_ok=True)
        for step in steps:
            step()
            self.file.unlink(missing_ok=True)
            jingles = [e["spawner"]["jingle"] for e in self.exported().values() if "spawner" in e]
            self.assertEqual(set(jingles), {"../horn.ogg"})

    def test_make_local_keeps_paths_leading_to_the_same_files(self):
        self.link(self.kit)
        bpy.ops.object.make_local(type="ALL")
        self.assertIsNone(bpy.data.objects["Nest"].library)
        self.assert_jingles()

    def test_a_local_copy_after_undo_and_reopening(self):
        self.link(self.kit)
        self.reopen()
        bpy.ops.ed.undo_push()
        for step in (bpy.ops.ed.undo, lambda: None):
            bpy.context.scene.collection.objects.link(bpy.data.objects["Nest"].copy())
            bpy.ops.ed.undo_push()
            step()
        bpy.data.objects["Nest", None].name = "Own Nest"
        self.assert_jingles()

    def test_an_override_that_is_made_local_keeps_its_changes_and_its_paths(self):
        self.override_twice()
        nest = bpy.data.objects["Nest", None]
        nest.gltf_components.set("spawner", radius=9, jingle=self.assets / "horn.ogg")
        bpy.ops.object.make_local(type="ALL")
        bpy.data.objects["Nest", None].make_local()
        self.assert_jingles()
        self.assertEqual(self.exported()["Nest"]["spawner"]["radius"], 9)

    def test_blender_lets_the_artist_use_the_widgets_of_an_override(self):
        self.override_twice()
        nest = bpy.data.objects["Nest", None]
        nest.override_library.is_system_override = False
        for path, switch in (("radius", False), ("guard", False), ("cooldown", True)):
            store, name = widget(nest, "spawner", path, switch=switch)
            self.assertFalse(store.is_property_readonly(name), path)
        self.assertTrue(store.is_property_readonly("data"))

    def test_an_override_can_remove_and_go_back(self):
        self.override_twice()
        enter(bpy.data.objects["Nest", None], "spawner", "guard", value=new_object("Captain"))
        bpy.data.objects["Nest.001", None].gltf_components.remove("spawner")
        self.reopen()
        self.assertEqual(self.exported()["Nest.001"], {})
        enter(bpy.data.objects["Nest", None], "spawner", "guard", value=None)
        self.reopen()
        self.assertIsNone(self.exported()["Nest"]["spawner"]["guard"])
        nest = bpy.data.objects["Nest", None]
        press("revert", nest, "spawner")
        self.reopen()
        self.assertEqual(self.exported()["Nest"]["spawner"]["guard"], "Guard")
        self.assertEqual(bpy.data.objects["Nest", None].gltf_components.changes, "")

    def test_a_component_copied_from_an_override_leads_to_the_same_file(self):
        self.override_twice()
        nest = bpy.data.objects["Nest", None]
        select(nest, new_object("Local"))
        press("copy_to_selected", nest, "spawner")
        self.assertEqual(self.exported()["Local"]["spawner"]["jingle"], "../horn.ogg")

    def test_the_id_of_an_override_survives_renaming(self):
        self.override_twice()
        before = self.ids()
        bpy.data.objects["Nest.001", None].name = "Aerie"
        self.reopen()
        renamed = {key: name.replace("Nest.001", "Aerie") for key, name in before.items()}
        self.assertEqual(self.ids(), renamed)

    def test_linked_objects_keep_their_ids_when_others_have_the_same(self):
        self.link(self.kit)
        before = self.ids()
        twin = shutil.copy(self.kit, self.kit.with_name("a twin.blend"))
        with bpy.data.libraries.load(str(twin)) as (_, appended):
            appended.collections = ["Kit"]
        appended.collections[0].use_fake_user = True
        self.assertEqual(self.ids(), before)
        self.reopen()
        self.assertEqual(self.ids(), before)
