"""Random edits, with undo, from Blender through Live into a running hecs world with rapier."""

import os
import sys
import unittest.mock

import bpy
from harness import Project, add_on, read_gltf
from random_scenes import Artist, assert_same_level, export_uncached
from running_game import RunningGame, resident_megabytes

# `EDITS=1000` is the full soak.
EDITS = int(os.environ.get("EDITS", "60"))
SEED = int(os.environ.get("SEED", "1"))
_UNDO_STEPS = 8


@unittest.skipUnless(sys.platform == "linux", "memory is read from /proc")
class Soak(Project):
    def edit(self, artist):
        """Edit, undo or redo, and return which."""
        roll = artist.random.random()
        if roll < 0.12 and self.undoable:
            bpy.ops.ed.undo()
            self.undoable, self.redoable = self.undoable - 1, self.redoable + 1
            return "undo"
        if roll < 0.5 and self.redoable:
            bpy.ops.ed.redo()
            self.undoable, self.redoable = self.undoable + 1, self.redoable - 1
            return "redo"
        name = artist.edit()
        bpy.ops.ed.undo_push(message=name)
        self.undoable, self.redoable = min(self.undoable + 1, _UNDO_STEPS - 2), 0
        return name

    def written(self):
        status = self.file.stat()
        return status.st_ino, status.st_mtime_ns

    def sizes(self, game):
        """In megabytes, Blender and the game; and the folder's size against the level's own."""
        on_disk, needed = (
            sum(file.stat().st_size for file in root.rglob("*") if file.is_file())
            for root in (self.assets, self.fresh)
        )
        return resident_megabytes(), resident_megabytes(game.process.pid), on_disk / needed

    def test_the_world_is_always_that_of_a_fresh_load(self):
        bpy.context.preferences.edit.undo_steps = _UNDO_STEPS
        self.file, self.fresh = self.assets / "level.gltf", self.folder / "fresh"
        self.level.path, self.level.live = str(self.file), True
        artist = Artist(SEED)
        artist.build(10)
        self.level.sync()
        bpy.ops.ed.undo_push(message="Build")
        self.undoable = self.redoable = 0
        game = RunningGame(self.assets, "level.gltf")
        self.addCleanup(game.close)

        reloads, kept, sizes = 0, 0, []
        for step in range(EDITS):
            edit = self.edit(artist)
            try:
                # The second is the timer's next tick, which finds what Blender does not report.
                for _ in range(2):
                    before = self.written()
                    self.level.sync()
                    if self.written() != before:
                        reloads, kept = reloads + 1, kept + game.ask("follow")
                self.assertEqual(export_uncached(self.fresh / "level.gltf").errors, [])
                assert_same_level(self.file, self.fresh / "level.gltf", "the file")
                game.ask(f"compare {self.fresh}")
            except AssertionError as error:
                self.fail(f"seed {SEED}, step {step}, after {edit}: {error}")
            sizes.append(self.sizes(game))

        self.assertGreater(reloads, EDITS / 2)
        self.assertGreater(kept, reloads * 5)
        (blender, in_game, _), last = sizes[EDITS // 4], sizes[-1]
        print(
            f"\n{EDITS} edits, {reloads} reloads, {kept} entities and bodies kept. From a quarter"
            f" of the way to the end: Blender {blender:.0f} to {last[0]:.0f} MB, the game"
            f" {in_game:.1f} to {last[1]:.1f} MB. The folder was at most"
            f" {max(each[2] for each in sizes):.1f} times the level's size.",
            file=sys.stderr,
        )
        self.assertLess(last[0], blender + 60)
        self.assertLess(last[1], in_game + 8)
        # Earlier versions' files wait some seconds for games that still read them.
        with unittest.mock.patch.object(add_on("export.file.store"), "GRACE_SECONDS", 0):
            self.level.export()
        used = {buffer["uri"] for buffer in read_gltf(self.file)["buffers"]}
        self.assertEqual(len(list(self.assets.rglob("*.bin"))), len(used))
