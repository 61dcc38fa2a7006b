"""Every material arrives: Cycles renders the imported file as it renders the scene."""

import json
import os
import shutil
import unittest.mock

import bpy
import material_gallery as gallery
import numpy as np
from drawing import validation_errors
from harness import Project, add_on, new_object, read_gltf

# Each sample has a square of the picture, so many pixels and metres across.
CELL, SPACING, COLUMNS = int(os.environ.get("CELL", 24)), 2.4, 8


def render(file):
    """In sRGB, from 0 to 1, with the bottom row first."""
    bpy.context.scene.render.filepath = str(file)
    bpy.ops.render.render(write_still=True)
    if folder := os.environ.get("PICTURES"):
        shutil.copy(file, folder)
    image = bpy.data.images.load(str(file))
    return np.array(image.pixels).reshape(image.size[1], image.size[0], 4)[..., :3]


class Gallery(Project):
    def lay_out(self, samples):
        """Make each sample in its square, below a camera and a low sun, and return those two."""
        scene = bpy.context.scene
        for index, sample in enumerate(samples):
            sample(sample.__name__)
            row, column = divmod(index, COLUMNS)
            bpy.data.objects[sample.__name__].location = (column * SPACING, row * SPACING, 0)
        for material in bpy.data.materials:
            material.gltf_components_bake = os.environ.get("BAKE", "64")
        rows = -(-len(samples) // COLUMNS)
        scene.camera = camera = new_object("Camera", bpy.data.cameras.new("Camera"))
        camera.location = ((COLUMNS - 1) * SPACING / 2, (rows - 1) * SPACING / 2, 9)
        camera.data.type, camera.data.ortho_scale = "ORTHO", COLUMNS * SPACING
        sun = new_object("Sun", bpy.data.lights.new("Sun", "SUN"))
        sun.data.energy, sun.rotation_euler = 3, (0.5, 0.6, 0)
        scene.render.engine, scene.view_settings.view_transform = "CYCLES", "Standard"
        scene.render.resolution_x, scene.render.resolution_y = COLUMNS * CELL, rows * CELL
        scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.max_bounces = 16, False, 0
        camera.gltf_components.leave_out = sun.gltf_components.leave_out = True
        return camera, sun

    def test_the_file_looks_as_the_scene_does(self):
        samples = [*gallery.KEPT, *gallery.BAKED]
        staying = self.lay_out(samples)
        expected = render(self.folder / "blender.png")
        self.assertEqual(self.level.export(), [])
        self.assertEqual(validation_errors(self.file), [])
        self.assertLessEqual(
            set(read_gltf(self.file).get("extensionsRequired", ())), {"KHR_texture_transform"}
        )
        study = add_on("export.looks.study").Study
        kept = [each for each in samples if study.of(bpy.data.materials[each.__name__]).exact]
        self.assertEqual(kept, [*gallery.KEPT, gallery.third_uv_map, gallery.attribute_of_faces])
        self.assertNotIn('"texCoord": 2', json.dumps(read_gltf(self.file)))
        bpy.data.batch_remove([obj for obj in bpy.data.objects if obj not in staying])
        # Blender 3.4's importer uses a name that newer versions of numpy lack.
        with unittest.mock.patch.dict(vars(np), bool=bool):
            bpy.ops.import_scene.gltf(filepath=str(self.file))
        # What came from a glTF file needs no bake to go back.
        imported = {slot.material for obj in bpy.data.objects for slot in obj.material_slots}
        self.assertEqual([each.name for each in imported if not study.of(each).exact], [])
        difference = abs(render(self.folder / "file.png") - expected)
        for index, sample in enumerate(samples):
            row, column = (CELL * each for each in divmod(index, COLUMNS))
            square = np.s_[row : row + CELL, column : column + CELL]
            with self.subTest(sample.__name__):
                self.assertGreater(expected[square].mean(), 0.02)
                self.assertLess(difference[square].mean(), 0.02)
