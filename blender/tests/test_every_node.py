"""No node, and no odd mesh, keeps a level from being exported."""

import contextlib

import bpy
import numpy as np
from drawing import validation_errors
from harness import Project, add_on, new_object, read_gltf
from material_gallery import (
    coordinates,
    feed,
    new_block,
    new_plane,
    node,
    noise,
    paint,
    surface,
    tiles,
)


def every_node(tree):
    for name in dir(bpy.types):
        with contextlib.suppress(RuntimeError):
            if name.startswith("ShaderNode"):
                yield tree.nodes.new(name)


class EveryNode(Project):
    def assert_exported(self):
        for material in bpy.data.materials:
            material.gltf_components_bake = "16"
        self.level.export()
        self.assertEqual(validation_errors(self.file), [])
        names = {each["name"] for each in read_gltf(self.file)["materials"]}
        self.assertEqual(names, set(bpy.data.materials.keys()))

    def test_each_output_can_be_studied_and_all_baked_together(self):
        bsdf, study = paint(obj := new_block("All")), add_on("export.looks.study").Study
        made = [each for each in every_node(bsdf.id_data) if not each.type.startswith("OUTPUT")]
        for each in [each for each in bsdf.id_data.nodes if each.type.startswith("OUTPUT")][1:]:
            bsdf.id_data.nodes.remove(each)
        total = bsdf
        for output in [output for each in made for output in each.outputs if output.enabled]:
            surface(bsdf, output)
            study.of(obj.active_material)
            if output.type != "SHADER":
                surface(bsdf, feed(bsdf, Base_Color=output))
                self.assertIsNotNone(study.of(obj.active_material).needs)
        for each in [each for each in made if each.outputs and each.outputs[0].enabled]:
            total = node(bsdf, "MixShader", _0=0.05, _1=total, _2=each)
        surface(bsdf, total)
        self.assert_exported()

    def test_odd_meshes_and_trees(self):
        def mossy(obj, space="Generated"):
            bsdf = paint(obj)
            grain = noise(bsdf, Vector=coordinates(bsdf, space))
            feed(bsdf, Base_Color=grain, Normal=node(bsdf, "Bump", Height=grain))
            return obj

        for space in ("Generated", "UV"):
            mossy(new_plane("Point", half=0), space)
            mossy(new_plane("Flattened"), space).scale = (1, 0, 1)
            mossy(new_plane("No area in UVs", repeats=0), space)
            mossy(new_plane("Far UVs", repeats=1e9), space)
            mossy(new_plane("Broken UVs", repeats=np.nan), space)
            mossy(new_block("No UVs"), space).data.polygons[0].material_index = 7
        bsdf = paint(new_plane("Squashed mapping"))
        squashed = node(bsdf, "Mapping", Vector=coordinates(bsdf, "UV"), Scale=(0, 1, 1))
        feed(bsdf, Base_Color=node(bsdf, "Invert", Color=tiles(bsdf, Vector=squashed)))
        bsdf = paint(new_plane("Loop"))
        feed(first := node(bsdf, "Invert"), Color=node(bsdf, "Invert", Color=first))
        feed(bsdf, Base_Color=first)
        bsdf = paint(new_plane("No image"))
        feed(bsdf, Base_Color=node(bsdf, "TexImage"))
        paint(new_plane("No nodes")).id_data.nodes.clear()
        (bsdf := paint(new_plane("No shader"))).id_data.nodes.remove(bsdf)
        bsdf = paint(fog := new_block("Fog"))
        feed(bsdf.id_data.nodes["Material Output"], Volume=node(bsdf, "VolumeScatter"))
        bsdf.id_data.nodes.remove(bsdf)
        new_object("No faces", bpy.data.meshes.new("No faces")).data.materials.append(
            fog.active_material
        )
        self.assert_exported()
