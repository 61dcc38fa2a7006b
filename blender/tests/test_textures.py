"""A texture is one file for all the .gltf levels of a game."""

import os
import time
import unittest.mock

import bpy
from drawing import Gltf, validation_errors
from harness import Project, add_on, new_object
from material_gallery import feed, new_plane, node, paint, picture


class SharedTextures(Project):
    def setUp(self):
        super().setUp()
        self.shared = self.assets / "textures.shared"
        self.level.path = "//../assets/levels/level.gltf"
        self.file = self.file.with_suffix(".gltf")
        bsdf = paint(floor := new_plane("Floor"))
        self.texture = node(bsdf, "TexImage", image=picture("red", lambda u, v: (1, u, 0)))
        feed(bsdf, Base_Color=self.texture)
        self.kit = bpy.data.scenes.new("Kit")
        new_object("Tile", floor.data, collection=self.kit.collection)
        self.red = (self.blend.parent / "red.png").read_bytes()

    def copies(self):
        files = self.folder.rglob("*.png")
        return [f for f in files if f.parent != self.blend.parent and f.read_bytes() == self.red]

    def repaint(self):
        self.texture.image = picture("blue", lambda u, v: (0, u, 1))

    def clean_up(self, seconds_later):
        with (
            unittest.mock.patch("time.monotonic", return_value=time.monotonic() + seconds_later),
            unittest.mock.patch("time.time", return_value=time.time() + seconds_later),
        ):
            add_on("export.level").clean_up()

    def test_levels_in_several_folders_use_one_file(self):
        files = [self.file, self.assets / "top.gltf", self.assets / "props/big doors/door.gltf"]
        self.level.export()
        for file in files[1:]:
            self.kit.gltf_components_level.export(file)
        self.assertEqual([file.parent for file in self.copies()], [self.shared])
        for gltf in map(Gltf, files):
            self.assertEqual(gltf.data(gltf.json["images"][0]), self.red)
        self.assertEqual(validation_errors(*files), [])

    def test_a_file_goes_only_when_no_level_has_used_it_for_a_while(self):
        self.level.export()
        self.kit.gltf_components_level.export(prop := self.assets / "props/tile.gltf")
        (note := self.shared / "0123456789abcdef.png").write_text("not from an export")
        self.repaint()
        self.level.export()
        self.clean_up(60)
        self.assertEqual(len(self.copies()), 1)
        self.kit.gltf_components_level.export(prop)
        self.clean_up(4)
        self.assertEqual(len(self.copies()), 1)
        self.clean_up(6)
        self.assertEqual(self.copies(), [])
        self.assertTrue(note.exists())

    def test_a_later_session_removes_what_an_earlier_one_left(self):
        self.level.export()
        self.repaint()
        self.level.export()
        self.reopen()
        for file in (self.file, *self.copies()):
            os.utime(file, (time.time() - 60,) * 2)
        self.level.export()
        self.assertEqual(self.copies(), [])

    def test_the_folder_is_never_outside_the_game(self):
        def folder_for(path):
            self.level.export(self.folder / path)
            gltf = Gltf(self.folder / path)
            image = (self.folder / path).parent / gltf.json["images"][0]["uri"]
            return image.resolve().parent.relative_to(self.folder).as_posix()

        self.assertEqual(folder_for("data/maps/a.gltf"), "data/maps/textures.shared")
        (self.assets / "game").mkdir(parents=True)
        (self.assets / "game/Cargo.toml").touch()
        self.assertEqual(folder_for("assets/game/data/b.gltf"), "assets/game/data/textures.shared")
        self.level.asset_root = "//../data"
        self.assertEqual(folder_for("data/maps/a.gltf"), "data/textures.shared")
        self.assertEqual(folder_for("assets/levels/c.gltf"), "assets/levels/textures.shared")
