"""What Windows does otherwise, imitated."""

import ntpath
import os
import unittest.mock

from harness import Project, add_on, new_cube


class Paths(unittest.TestCase):
    def test_a_path_that_starts_at_the_blend_is_no_network_path(self):
        absolute = add_on("model.paths").absolute
        for path in ("//assets/level.gltf", r"//assets\level.gltf", "assets/level.gltf"):
            for game in (r"C:\game", r"\\nas\share\game"):
                self.assertEqual(absolute(path, game, ntpath), rf"{game}\assets\level.gltf")
        self.assertEqual(absolute("D:/level.glb", r"C:\game", ntpath), r"D:\level.glb")

    def test_a_path_is_relative_on_its_own_drive_or_share_alone(self):
        for path, folder, expected in (
            (r"\\nas\share\game\a.glb", r"\\nas\share\game\art", "//../a.glb"),
            (r"C:\game\a.glb", r"c:\Game\art", "//../a.glb"),
            (r"\\nas\other\a.glb", r"\\nas\share\art", r"\\nas\other\a.glb"),
            (r"\\nas\share\a.glb", r"C:\art", r"\\nas\share\a.glb"),
        ):
            self.assertEqual(add_on("model.paths").rebased(path, folder, folder, ntpath), expected)

    def test_save_as_to_another_drive(self):
        moved = add_on("model.paths").rebased("//a.glb", r"\\nas\share\art", r"C:\art", ntpath)
        self.assertEqual(moved, r"\\nas\share\art\a.glb")


class OpenFiles(Project):
    def test_a_level_that_a_game_has_open_is_replaced_without_waiting(self):
        def replace(source, target, replace=os.replace):
            if os.path.exists(target):
                raise PermissionError(13, "Access is denied")
            replace(source, target)

        self.level.export()
        new_cube("Crate")
        with unittest.mock.patch("os.replace", replace), unittest.mock.patch("time.sleep", None):
            self.level.export()
        self.assertEqual(list(self.extras()), ["Crate"])
        self.assertEqual(list(self.file.parent.iterdir()), [self.file])
