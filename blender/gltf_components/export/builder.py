"""The export of one scene to one file, which does again only what a change makes necessary."""

import gc
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import bpy

from .. import project
from .composition import Composition, Table
from .extras.properties import stamp
from .file.document import Body
from .file.files import LevelFiles
from .looks import image_files
from .looks.lighting import LightingReader
from .looks.materials import Materials
from .motion.actions import Timing, spare_actions
from .report import Problems
from .scene import checks
from .scene.contents import scenes_shown, uid
from .scene.entries import Changes, Edit, Entries
from .scene.stage import Stage


class Builder:
    def __init__(self, file: Path) -> None:
        self.files = LevelFiles(file)
        self._entries, self._lighting = Entries(), LightingReader()
        self._materials = Materials(self._entries.shapes.study)
        self._composition: Composition | None = None
        self._tables: dict[Hashable, Table] = {}
        self._body: Body | None = None
        self._settings: Any = None
        self._metres = 1.0
        self._is_written = False

    def forget(self) -> None:
        """Drop every reference to Blender's data. What is known by its content stays."""
        self._entries.forget()
        self._composition = self._settings = None

    def move_to(self, file: Path, root: Path | None) -> None:
        if (file, root) != (self.files.file, self.files.root):
            self.files, self._settings = LevelFiles(file, root), None

    def build(self, stage: Stage, changes: Changes | None) -> Problems:
        """Write the level unless it has errors. May raise OSError and ExporterError.

        With `changes` only they are looked at, and an unchanged level is not written again.
        """
        # An export makes many objects that last, and Python's collector would only walk them again
        # and again.
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return self._build(stage, changes)
        except BaseException:
            self.forget()
            raise
        finally:
            if was_collecting:
                gc.enable()

    def _build(self, stage: Stage, changes: Changes | None) -> Problems:
        self._is_written &= changes is not None
        if self._metres != project.manifest.table.metres:
            self._metres = project.manifest.table.metres
            self.forget()
        if (settings := _settings(stage.scene, self.files.file)) != self._settings:
            self._settings, self._tables, self._composition, changes = settings, {}, None, None
        self._entries.update(stage, changes)
        stage.progress(0.6)
        problems = self._entries.problems()
        edits = self._entries.take_edits()
        if not self._take_in(stage, changes, edits):
            self._compose(stage, edits, can_complete=not problems.errors)
        stage.progress(0.9)
        assert self._composition is not None
        problems |= self._composition.problems
        if problems.errors:
            return problems
        if self._is_written:
            self.files.mend()
        else:
            assert self._composition.body is not None
            self.files.write(self._composition.text(), self._composition.body)
            self._is_written = True
        return problems

    def _take_in(self, stage: Stage, changes: Changes | None, edits: list[Edit] | None) -> bool:
        """Edit the composition if the changes allow it. Returns whether it is up to date."""
        touched = None if changes is None else changes.moved | changes.changed
        are_materials_touched = self._materials.forget(touched)
        is_lighting_touched = self._lighting.forget(stage.scene, touched)
        if changes is None or changes.has_regrouped or edits is None:
            return False
        composition = self._composition
        if composition is None or composition.body is None or not composition.update(edits):
            return False
        self._is_written &= not edits
        if are_materials_touched and (swaps := self._materials.retouch(stage)) != {}:
            if swaps is None:
                return False
            composition.body = composition.body.document.retouched(composition.body, swaps)
            self._is_written = False
        if is_lighting_touched:
            earlier = composition.lighting
            if not composition.update_lighting(stage, self._lighting):
                return False
            self._is_written &= composition.lighting == earlier
        return True

    def _compose(self, stage: Stage, edits: list[Edit] | None, can_complete: bool) -> None:
        scene, earlier = stage.scene, self._composition
        was = earlier.text() if earlier and earlier.body and self._is_written else None
        composition = Composition(self._entries.tree(), self.files.file, self._tables)
        self._composition, self._tables = composition, composition.known
        checks.check_libraries(composition.problems)
        image_files.check(scene, self._entries.tree().nodes, composition.problems)
        self._entries.check_helpers(scene, composition.problems)
        composition.add_asset_tables(scene, self._entries.shapes)
        # Blender's exporter would only fail on the same mistakes, in worse words.
        if can_complete and not composition.problems.errors:
            composition.prepare(stage, self._materials, self._lighting)
            edited = (node for node, _ in edits or ())
            if edits is None or not earlier or not composition.take_over(earlier, edited):
                composition.complete(scene, self.files.way_to_textures, self._body)
            self._body = composition.body
        # The JSON has the hash of all else, so the same text is the same level.
        self._is_written = composition.body is not None and composition.text() == was


def _settings(scene: Any, file: Path) -> Any:
    """What can change any part of the level."""
    render = scene.render
    level = scene.gltf_components_level
    return (
        *(file, bpy.data.filepath, project.manifest, scene.name, stamp(scene)),
        *(level.use_cameras, level.use_lights, level.use_animations, Timing.of(scene)),
        *(scene.frame_start, scene.frame_end, render.fps, render.fps_base),
        *(render.resolution_x, render.resolution_y, render.pixel_aspect_x, render.pixel_aspect_y),
        # Any armature may play these, and Blender reports nothing of them.
        [action.name_full for action in spare_actions()],
        *map(uid, scenes_shown(scene)),
    )
