"""What is baked, how large, for whom and when."""

import json
import struct
import time
import unittest.mock
from pathlib import Path

import bpy
import ingredients as make
import numpy as np
from drawing import Gltf, validation_errors
from harness import Project, add_on, new_object, read_gltf
from material_gallery import (
    coordinates,
    feed,
    mapped,
    new_block,
    new_plane,
    node,
    noise,
    paint,
    picture,
    surface,
    tiles,
)


def mossy(obj, size="16"):
    """Give an object a material that is baked on its mesh, and return the Noise Texture."""
    bsdf = paint(obj)
    feed(bsdf, Base_Color=noise(bsdf))
    obj.active_material.gltf_components_bake = size
    return bsdf.id_data.nodes["Noise Texture"]


def no_baking():
    return unittest.mock.patch.object(add_on("export.looks.baker"), "_Batch", None)


class Baking(Project):
    """The cache lasts from test to test, so each that counts on a new bake has its own values."""

    def part(self, name):
        """The file, an object's first primitive, and its material."""
        gltf = Gltf(self.file)
        mesh = next(each["mesh"] for each in gltf.nodes if each["name"] == name)
        primitive = gltf.json["meshes"][mesh]["primitives"][0]
        return gltf, primitive, gltf.json["materials"][primitive["material"]]

    def texture(self, name):
        """The PNG file of an object's base colour, or None."""
        gltf, _, material = self.part(name)
        info = material["pbrMetallicRoughness"].get("baseColorTexture")
        return info and gltf.data(
            gltf.json["images"][gltf.json["textures"][info["index"]]["source"]]
        )

    def size(self, name):
        return struct.unpack_from(">II", self.texture(name), 16)

    def pixels(self, name):
        (file := self.folder / "read.png").write_bytes(self.texture(name))
        return np.array(bpy.data.images.load(str(file)).pixels).reshape(-1, 4)


class Exports(Baking):
    def test_the_artists_data_stays_and_the_material_keeps_its_name_and_components(self):
        mossy(rock := new_block("Rock"))
        rock.active_material.gltf_components.set("physics_surface", "moss")

        def state():
            lists = ("objects", "meshes", "images", "materials", "scenes")
            nodes = rock.active_material.node_tree.nodes
            return (
                [getattr(bpy.data, n).keys() for n in lists],
                nodes.keys(),
                rock.data.uv_layers[:],
            )

        before = state()
        self.assertEqual(self.level.export(), [])
        self.assertEqual(state(), before)
        self.assertEqual(self.extras("materials"), {"Rock": {"physics_surface": "moss"}})
        self.assertEqual(self.size("Rock"), (16, 16))

    def test_a_reopened_file_bakes_nothing_and_an_empty_cache_gives_the_same_bytes(self):
        grain = mossy(rock := new_block("Rock"))
        feed(grain, Vector=tiles(grain))
        self.level.export()
        first = self.file.read_bytes()
        self.reopen()
        with no_baking():
            self.level.export()
            self.assertEqual(self.file.read_bytes(), first)
            # Nor do edits that a bake does not see.
            rock = bpy.data.objects["Rock"]
            rock.location.x, rock.name, rock.active_material.name = 5, "Stone", "Lichen"
            rock.active_material.node_tree.nodes.new("ShaderNodeTexWave")
            self.level.export()
        bpy.ops.wm.revert_mainfile()
        for file in add_on("export.looks.baker")._cache().iterdir():
            file.write_bytes(b"damaged")
        self.level.export()
        self.assertEqual(self.file.read_bytes(), first)

    def test_the_size_follows_the_surface_and_a_tile_is_baked_once(self):
        for name, half in (("Small", 0.1), ("Large", 1.3)):
            bsdf = paint(new_plane(name, half=half))
            feed(bsdf, Base_Color=noise(bsdf, Vector=coordinates(bsdf, "UV")))
        bsdf = paint(field := new_plane("Field", repeats=100, half=500))
        feed(bsdf, Base_Color=node(bsdf, "Invert", Color=tiles(bsdf)))
        new_plane("Yard", repeats=3).data.materials.append(field.active_material)
        self.assertEqual(self.level.export(), [])
        sizes = [self.size(name) for name in ("Small", "Large", "Field")]
        self.assertEqual(sizes, [(128, 128), (256, 256), (128, 128)])
        self.assertEqual(self.part("Yard")[2], self.part("Field")[2])
        bpy.context.scene.unit_settings.scale_length = 0.01
        self.level.export()
        self.assertEqual(self.size("Large"), (128, 128))

    def test_a_large_tiled_surface_says_that_it_loses_detail(self):
        bsdf = paint(ground := new_plane("Ground", half=200))
        feed(bsdf, Base_Color=tiles(bsdf, projection="BOX", Vector=mapped(bsdf, "Object")))
        with unittest.mock.patch.object(add_on("export.looks.baking.plan"), "_LARGEST", 16):
            self.assert_one(self.level.export(), "Material 'Ground'", "loses detail", "have 32")
        ground.active_material.gltf_components_bake = "16"
        self.assertEqual(self.level.export(), [])

    def test_copies_share_a_bake_unless_it_depends_on_their_place(self):
        for name in ("Rock", "Wall"):
            kit = make.new_collection(name)
            obj = new_plane(name)
            grain = mossy(obj)
            kit.objects.link(obj)
            make.instance_of(kit, f"{name} copy").location.x = 3
        feed(grain, Vector=node(grain, "NewGeometry").outputs["Position"])
        self.level.export()
        gltf = Gltf(self.file)
        meshes = {n: {e["mesh"] for e in gltf.nodes if e["name"] == n} for n in ("Rock", "Wall")}
        self.assertEqual({name: len(each) for name, each in meshes.items()}, {"Rock": 1, "Wall": 2})
        self.assertEqual(len(gltf.json["images"]), 3)

    def test_linked_packed_painted_and_keyed_data(self):
        def inverted(name, image):
            bsdf = paint(obj := new_plane(name))
            invert = node(bsdf, "Invert", Color=node(bsdf, "TexImage", image=image))
            feed(bsdf, Base_Color=invert)
            obj.active_material.gltf_components_bake = "16"
            return invert

        names = ("Linked", "Packed", "Painted", "Keyed")
        images = {name: picture(name, lambda u, v: (1, 0, 1)) for name in names}
        keyed = [inverted(name, image) for name, image in images.items()][-1]
        library, linked = str(self.folder / "library.blend"), bpy.data.materials["Linked"]
        bpy.data.libraries.write(library, {linked}, path_remap="RELATIVE_ALL")
        bpy.data.materials.remove(linked)
        with bpy.data.libraries.load(library, link=True) as (_, wanted):
            wanted.materials = ["Linked"]
        bpy.data.objects["Linked"].data.materials[0] = wanted.materials[0]
        images["Packed"].pack()
        Path(bpy.path.abspath(images["Packed"].filepath)).unlink()
        images["Painted"].pixels = [0, 0, 1, 1] * 32 * 32
        make.animate(keyed.inputs[0], "default_value", (1, 1), (9, 0))
        bpy.context.scene.frame_set(9)
        self.level.export()
        colors = [self.part(name)[2]["pbrMetallicRoughness"]["baseColorFactor"] for name in names]
        self.assertEqual(colors, [[0, 1, 0, 1], [0, 1, 0, 1], [1, 1, 0, 1], [0, 1, 0, 1]])

    def test_glass_a_coat_and_what_a_bake_cannot_do(self):
        bsdf = paint(new_plane("Glass"))
        surface(bsdf, node(bsdf, "BsdfGlass", IOR=1.25, Roughness=0.25))
        bsdf = paint(new_plane("Rim"))
        feed(bsdf, Base_Color=node(bsdf, "LayerWeight"))
        bsdf.inputs.get("Coat Weight", bsdf.inputs.get("Clearcoat")).default_value = 0.5
        self.assert_one(self.level.export(), "Material 'Rim'", "changes with the view")
        extensions = {"KHR_materials_ior": {"ior": 1.25}}
        extensions["KHR_materials_transmission"] = {"transmissionFactor": 1}
        self.assertEqual(self.part("Glass")[2]["extensions"], extensions)
        self.assertEqual(self.part("Glass")[2]["pbrMetallicRoughness"]["roughnessFactor"], 0.25)
        coat = self.part("Rim")[2]["extensions"]["KHR_materials_clearcoat"]
        self.assertEqual(coat["clearcoatFactor"], 0.5)

    def test_a_skin_and_shape_keys_follow_the_vertices_that_seams_split(self):
        body = make.new_skinned("Body", rig := make.new_rig("Rig"))
        make.add_shape_key(body, "Smile", 0.5)
        rig.pose.bones["Arm"].rotation_quaternion = (1, 1, 0, 0)
        self.level.export()
        plain = Gltf(self.file).triangles()
        body.data.materials.clear()
        while body.data.uv_layers:
            body.data.uv_layers.remove(body.data.uv_layers[0])
        mossy(body)
        self.level.export()
        self.assertEqual(validation_errors(self.file), [])
        self.assertIn("TEXCOORD_0", self.part("Body")[1]["attributes"])
        baked = Gltf(self.file).triangles()
        np.testing.assert_allclose(*(np.concatenate(list(e.values())) for e in (baked, plain)))

    def test_off_leaves_a_material_to_the_exporter_and_a_failure_names_it(self):
        mossy(rock := new_block("Rock"))
        with unittest.mock.patch.object(add_on("export.looks.baking.oven"), "bake", divmod):
            self.assert_refused("cannot bake 'Rock'", "divmod")
        rock.active_material.gltf_components_bake = "OFF"
        with no_baking():
            self.assertEqual(self.level.export(), [])
        self.assertIsNone(self.texture("Rock"))

    def test_values_that_gltf_forbids_and_anisotropy_give_a_valid_file(self):
        bsdf = feed(paint(new_block("Pan")), Roughness=3, Base_Color=(2, -1, 0.5, 1), IOR=0.5)
        feed(bsdf, Anisotropic=tiles(bsdf))
        bsdf.inputs.get("Transmission Weight", bsdf.inputs.get("Transmission")).default_value = 2
        with no_baking():
            self.level.export()
        self.assertEqual(validation_errors(self.file), [])

    def test_blenders_own_exporter_warns_and_writes_a_valid_file(self):
        mossy(new_plane("Rock"))
        bsdf = paint(new_block("Road"))
        feed(bsdf, Base_Color=tiles(bsdf))
        said = "\n".join(self.stock_export())
        self.assertIn("Material 'Rock': glTF cannot hold its nodes", said)
        self.assertNotIn('"texCoord": -1', json.dumps(read_gltf(self.file)))


class Live(Baking):
    def setUp(self):
        super().setUp()
        self.grain = mossy(new_block("Rock"))
        self.level.export()
        self.first = self.texture("Rock")
        self.level.live = True
        self.level.sync()
        self.baker = add_on("export.looks.baker")

    def rest(self):
        """Go on as Live does while the artist does nothing, until no bake is left."""
        for _ in range(3):
            self.level.sync()
        while self.baker.progress():
            time.sleep(0.05)
        self.level.sync()

    def assert_as_exported(self):
        live = self.file.read_bytes()
        self.reopen()
        with no_baking():
            self.level.export()
        self.assertEqual(self.file.read_bytes(), live)

    def test_a_drag_keeps_the_last_bake_and_the_next_comes_after_it(self):
        with no_baking():
            for scale in (2, 3, 4):
                feed(self.grain, Scale=scale)
                self.level.sync()
                self.assertEqual(self.texture("Rock"), self.first)
        self.level.sync()
        self.assertEqual(self.baker.progress(), "Baking 'Rock' (1 of 1)")
        self.assertEqual(self.texture("Rock"), self.first)
        self.rest()
        self.assertNotEqual(self.texture("Rock"), self.first)
        self.assert_as_exported()

    def test_a_move_bakes_again_what_depends_on_its_place(self):
        feed(self.grain, Vector=node(self.grain, "NewGeometry").outputs["Position"])
        self.rest()
        before = self.texture("Rock")
        with no_baking():
            for step in range(3):
                bpy.data.objects["Rock"].location.x = step + 1
                self.level.sync()
        self.assertEqual(self.texture("Rock"), before)
        self.rest()
        self.assertNotEqual(self.texture("Rock"), before)
        self.assert_as_exported()

    def test_a_new_mesh_has_the_mean_color_until_it_is_baked(self):
        mean = (self.pixels("Rock") ** 2.2).mean(axis=0)
        bpy.data.objects["Rock"].modifiers.new("Round", "BEVEL")
        new_object("Later")
        self.level.sync()
        color = self.part("Rock")[2]["pbrMetallicRoughness"]["baseColorFactor"]
        np.testing.assert_allclose(color, mean, atol=0.05)
        self.assertEqual(validation_errors(self.file), [])

    def test_cancelled_work_waits_for_export_level(self):
        feed(self.grain, Scale=9)
        self.level.sync()
        self.level.sync()
        bpy.ops.gltf_components.cancel_bakes()
        with no_baking():
            self.rest()
        self.assertEqual(self.texture("Rock"), self.first)
        self.assertEqual(self.level.export(), [])
        self.assertNotEqual(self.texture("Rock"), self.first)

    def test_switching_off_finishes_the_level(self):
        feed(self.grain, Scale=10)
        self.level.sync()
        self.level.live = False
        self.assertNotEqual(self.texture("Rock"), self.first)

    def test_a_prefab_scene_gets_its_bake_too(self):
        kit = bpy.data.scenes.new("Kit")
        new_object("Stone", bpy.data.objects["Rock"].data, collection=kit.collection)
        kit.gltf_components_level.path = path = "//../assets/stone.glb"
        kit.gltf_components_level.export()
        bpy.data.objects.remove(bpy.data.objects["Rock"])
        new_object("Holder").gltf_components.set("prefab", path)
        self.rest()
        self.file = self.assets / "stone.glb"
        self.assertEqual(self.texture("Stone"), self.first)
        self.level.live = False
        feed(self.grain, Scale=11)
        self.level.live = True
        self.rest()
        self.assertNotIn(self.texture("Stone"), (self.first, None))

    def test_typed_numbers_need_no_run_of_the_exporter(self):
        bsdf = paint(new_plane("Floor"))
        self.level.sync()
        with unittest.mock.patch.object(add_on("export.blender_exporter.runner"), "run", None):
            feed(bsdf, Base_Color=(0.5, 0.25, 1, 1), Roughness=1, Metallic=0.5, Emission_Strength=4)
            self.level.sync()
        expected = {"baseColorFactor": [0.5, 0.25, 1, 1], "metallicFactor": 0.5}
        self.assertEqual(self.part("Floor")[2]["pbrMetallicRoughness"], expected)
        for roughness in (0.25, 0.75):
            with unittest.mock.patch.object(add_on("export.builder"), "Composition", None):
                feed(bsdf, Roughness=roughness)
                self.level.sync()
        bpy.data.objects["Floor"].name = "Ground"
        feed(bsdf, Metallic=0)
        self.level.sync()
        self.assert_as_exported()
