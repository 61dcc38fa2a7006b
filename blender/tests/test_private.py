"""What other add-ons keep in a .blend does not ship."""

import unittest

import bpy
import ingredients as make
from harness import Project, new_cube

_KINDS = ("Scene", "Object", "Mesh", "Material", "PoseBone")


class Account(bpy.types.PropertyGroup):
    login: bpy.props.StringProperty()


class Private(Project):
    def setUp(self):
        super().setUp()
        self.crate = new_cube("Crate")
        self.crate.data.materials.append(paint := make.new_material("Paint"))
        posed = make.new_rig("Rig").pose.bones[0]
        bpy.utils.register_class(Account)
        self.addCleanup(bpy.utils.unregister_class, Account)
        for kind in _KINDS:
            getattr(bpy.types, kind).upload_key = bpy.props.StringProperty()
            getattr(bpy.types, kind).account = bpy.props.PointerProperty(type=Account)
            getattr(bpy.types, kind).health = bpy.props.IntProperty()
        self.addCleanup(self.disable)
        for owner in (bpy.context.scene, self.crate, self.crate.data, paint, posed):
            owner.upload_key = owner.account.login = "hush"
        self.crate.health, self.crate["text"], self.crate["lock"] = 7, "Hello", {"turns": 3}
        self.crate.property_overridable_library_set('["text"]', True)

    def disable(self):
        for kind in (getattr(bpy.types, name) for name in _KINDS):
            if hasattr(kind, "account"):
                del kind.upload_key, kind.account, kind.health

    def assert_only_the_games_data_ships(self):
        self.assertNotIn(b"hush", self.file.read_bytes())
        self.assert_holds(self.extras()["Crate"], {"text": "Hello", "lock": {"turns": 3}})

    def test_a_registered_property_ships_only_if_a_component_reads_it(self):
        self.assertEqual(self.exported()["Crate"]["health"], 7)
        self.assert_only_the_games_data_ships()

    def test_so_it_is_with_blenders_exporter(self):
        self.stock_export(export_extras=True)
        self.assert_only_the_games_data_ships()

    @unittest.skipIf(bpy.app.version < (4, 2), "Blender does not mark registered properties")
    def test_the_level_is_the_same_without_the_add_on(self):
        self.level.export()
        before = self.file.read_bytes()
        self.disable()
        self.reopen()
        self.level.export()
        self.assertEqual(self.file.read_bytes(), before)

    def test_the_artist_can_name_one(self):
        self.level.live = True
        self.level.sync()
        self.level.also_export = "nothing, upload_key"
        self.level.sync()
        self.assertEqual(self.extras()["Crate"]["upload_key"], "hush")
        self.assertNotIn("account", self.extras()["Crate"])

    def test_a_group_that_an_absent_add_on_left_in_an_older_file(self):
        bpy.context.scene["farm"] = {"user": "anna", "farm_password": "hush"}
        new_cube("Scan")["imported"] = {"from": "C:\\Users\\hush\\scan.obj"}
        self.crate["password"] = "swordfish"
        warnings = self.level.export()
        self.assertEqual(["Also Export" in each for each in warnings], [True, True])
        self.assert_only_the_games_data_ships()
        self.assertEqual(self.extras()["Crate"]["password"], "swordfish")
