"""Export Level against Blender's own exporter, on what that exporter gets right."""

import hashlib
import itertools
import json
import math

import bpy
import ingredients as make
import numpy as np
from drawing import Gltf, assert_same_picture, assert_same_rows, validation_errors
from harness import Project, new_cube, new_object, select
from ingredients import add_node, animate, new_ball, new_image, new_material, shader
from random_scenes import differences

# These are ours alone, or say where the bytes are.
_OWN = ("extras_meta", "uri", "bufferView")


def fill_colors(mesh, name, data_type, domain):
    colors = mesh.color_attributes.new(name, data_type, domain)
    noise = np.random.RandomState(len(mesh.color_attributes)).rand(len(colors.data) * 4)
    colors.data.foreach_set("color", noise.astype("f"))
    mesh.color_attributes.render_color_index = 0
    mesh.color_attributes.active_color_index = 0


def add_uv_map(mesh, name):
    layer = mesh.uv_layers.new(name=name)
    layer.data.foreach_set("uv", np.random.RandomState(7).rand(len(mesh.loops) * 2).astype("f"))


def spelt_out(gltf, value, key=""):
    """JSON with each texture, sampler and image in place of its index, and without our own."""
    if key in (lists := {"index": "textures", "sampler": "samplers", "source": "images"}):
        value = gltf.json[lists[key]][value]
        if key == "source":
            value = {**value, "bytes": hashlib.sha256(gltf.data(value)).hexdigest()}
    if not isinstance(value, dict):
        return value
    members = {k: spelt_out(gltf, v, k) for k, v in value.items() if k not in _OWN}
    return {k: v for k, v in members.items() if (k, v) != ("extras", {})}


def corners(gltf, part):
    """The names of a primitive's attributes, and a row for each triangle with all its numbers."""
    tables = enumerate((part["attributes"], *part.get("targets", ())))
    columns = {f"{n}{name}": index for n, table in tables for name, index in table.items()}
    values = np.hstack([gltf.accessor(columns[name]) for name in sorted(columns)])
    formats = {
        name: (
            gltf.json["accessors"][index]["componentType"],
            gltf.json["accessors"][index]["type"],
        )
        for name, index in columns.items()
    }
    return formats, values[gltf.accessor(part["indices"])[:, 0]].reshape(-1, 3 * values.shape[1])


def by_path(gltf):
    """Each node's index by the names from its root down."""
    found, pending = {}, [(root, "") for root in gltf.json["scenes"][0]["nodes"]]
    for index, above in pending:
        found[path := f"{above}/{gltf.nodes[index]['name']}"] = index
        pending += [(child, path) for child in gltf.nodes[index].get("children", ())]
    return found


class Parity(Project):
    def image(self, name, seed=0, space="sRGB"):
        image = new_image(self.folder / name, seed)
        image.colorspace_settings.name = space
        return image

    def assert_as_blenders(self, warnings=0):
        """Both forms of file have what Blender's has, and the Khronos validator accepts them."""
        self.stock_export(
            export_apply=True, export_extras=True, export_cameras=True, export_lights=True
        )
        theirs, files = Gltf(self.file), [self.assets / "ours.glb", self.assets / "our level.gltf"]
        for file in files:
            self.assertEqual(len(found := self.level.export(file)), warnings, found)
            self.assert_same(Gltf(file), theirs)
        self.assertEqual(validation_errors(*files), [])

    def assert_same(self, ours, theirs):
        paths, worlds = (by_path(ours), by_path(theirs)), (ours.worlds(), theirs.worlds())
        self.assertEqual(sorted(paths[0]), sorted(paths[1]))
        for path in paths[0]:
            with self.subTest(path):
                indices = paths[0][path], paths[1][path]
                np.testing.assert_allclose(worlds[0][indices[0]], worlds[1][indices[1]], atol=1e-4)
                nodes = ours.nodes[indices[0]], theirs.nodes[indices[1]]
                nodes[0]["extras"].pop("render_light", None)
                self.assertEqual(nodes[0]["extras"], nodes[1]["extras"])
                self.assertEqual(differences(*map(self.parts, (ours, theirs), nodes)), [])
                # Blender's exporter has a skin's vertices in the world, and we in their own node.
                if "mesh" in nodes[0] and "skin" not in nodes[0]:
                    self.assert_same_vertices(ours, theirs, nodes)
        clips = [sorted({each["name"] for each in g.json["animations"]}) for g in (ours, theirs)]
        self.assertEqual(*clips)
        for name, frame in itertools.product(clips[0], (1, 3, 5, 9)):
            both = (gltf.playing(name).triangles(frame / 24) for gltf in (ours, theirs))
            assert_same_picture(*both, f"{name} at frame {frame}")
        for name in ("extensionsUsed", "extensionsRequired"):
            self.assertEqual(sorted(ours.json[name]), sorted(theirs.json[name]))

    def parts(self, gltf, node):
        """All that a node refers to, apart from vertices."""
        found = {}
        if "mesh" in node:
            mesh = gltf.json["meshes"][node["mesh"]]
            used = [part.get("material") for part in mesh["primitives"]]
            found["materials"] = [
                m is not None and spelt_out(gltf, gltf.json["materials"][m]) for m in used
            ]
            found["mesh"] = spelt_out(gltf, {k: v for k, v in mesh.items() if k != "primitives"})
            # Blender calls the result of some modifiers just "Mesh", and we keep the mesh's name.
            if bpy.data.objects[node["name"]].modifiers:
                del found["mesh"]["name"]
        if "skin" in node:
            skin = gltf.json["skins"][node["skin"]]
            found["joints"] = [gltf.nodes[joint]["name"] for joint in skin["joints"]]
        if "camera" in node:
            found["camera"] = gltf.json["cameras"][node["camera"]]
        if light := node.get("extensions", {}).get("KHR_lights_punctual"):
            found["light"] = gltf.json["extensions"]["KHR_lights_punctual"]["lights"][
                light["light"]
            ]
            # Ours lets through as much light as Blender's cone does, which test_lights.py holds.
            found["light"].get("spot", {}).pop("innerConeAngle", None)
        return json.loads(json.dumps(found))

    def assert_same_vertices(self, ours, theirs, nodes):
        both = (
            g.json["meshes"][node["mesh"]]["primitives"]
            for g, node in zip((ours, theirs), nodes, strict=True)
        )
        for our, their in zip(*both, strict=True):
            (our_formats, our_rows), (formats, rows) = corners(ours, our), corners(theirs, their)
            self.assertEqual(our_formats, formats)
            assert_same_rows(our_rows, rows, 3e-4, "vertices")
            counts = [
                len(g.accessor(p["attributes"]["POSITION"]))
                for g, p in ((ours, our), (theirs, their))
            ]
            # Some versions leave colour attributes out, and those split our vertices too.
            if not any(mesh.color_attributes for mesh in bpy.data.meshes):
                self.assertLessEqual(*counts, "no more vertices")

    def test_normals_uv_maps_and_material_slots(self):
        new_cube("Flat")["note"] = {"by": "a tool", "sizes": [1, 2.5]}
        new_ball("Smooth").data["weight"] = 3
        sharp, custom, mapped = (new_ball(name).data for name in ("Sharp", "Custom", "Mapped"))
        for mesh in (sharp, custom) if bpy.app.version < (4, 1) else ():
            mesh.use_auto_smooth = True
        for edge in list(sharp.edges)[::3]:
            edge.use_edge_sharp = True
        custom.normals_split_custom_set_from_vertices([(0, 0.6, 0.8)] * len(custom.vertices))
        add_uv_map(mapped, "Lightmap")
        add_uv_map(mapped, "Detail")
        for material in (new_material("Red", (1, 0, 0, 1)), None, bpy.data.materials.new("Plain")):
            mapped.materials.append(material)
        mapped.polygons.foreach_set("material_index", [i % 3 for i in range(len(mapped.polygons))])
        new_object("Twin", mapped).scale = (-1, 2, 1)
        ngon = bpy.data.meshes.new("Ngon")
        star = [
            ((2 - i % 2) * math.cos(i * 0.6), (2 - i % 2) * math.sin(i * 0.6), 0) for i in range(10)
        ]
        ngon.from_pydata([*star, (9, 9, 9), (9, 9, 8)], [(10, 11)], [range(10)])
        new_object("Ngon", ngon, parent=bpy.data.objects["Flat"]).location = (1, 2, 3)
        new_ball("Large", segments=400)
        self.assert_as_blenders()

    def test_modifiers_curves_and_text(self):
        paint = new_material("Paint")
        for kind in ("BEVEL", "SUBSURF", "MIRROR", "SOLIDIFY"):
            ball = new_ball(kind.title())
            ball.data.materials.append(paint)
            ball.modifiers.new(kind, kind)
        make.new_road("Road").data.materials.append(paint)
        make.new_road("Line", depth=0)
        new_object("Sign", bpy.data.curves.new("Sign", "FONT")).data.body = "Go"
        self.assert_as_blenders()

    def test_vertex_colors(self):
        if bpy.app.version < (4, 2):
            self.skipTest("the exporter takes the wrong attribute, so these are baked")
        by_name, with_alpha, unused = map(new_material, ("ByName", "WithAlpha", "Unused"))
        add_node(by_name, "VertexColor", "Base Color", layer_name="Second")
        node = add_node(with_alpha, "VertexColor", "Base Color", layer_name="First")
        with_alpha.node_tree.links.new(node.outputs["Alpha"], shader(with_alpha).inputs["Alpha"])
        with_alpha.blend_method = "BLEND"
        for material in (None, by_name, with_alpha, unused):
            for first, second in (("BYTE_COLOR", "FLOAT_COLOR"), ("FLOAT_COLOR", "BYTE_COLOR")):
                mesh = new_ball(f"{material and material.name} {first}").data
                fill_colors(mesh, "First", first, "CORNER")
                fill_colors(mesh, "Second", second, "POINT")
                if material:
                    mesh.materials.append(material)
        self.assert_as_blenders()

    def test_materials_and_textures(self):
        rich, glass, second = map(new_material, ("Rich", "Glass", "Second"))
        albedo = add_node(rich, "TexImage", "Base Color", image=self.image("albedo.png"))
        mapping = add_node(rich, "Mapping", albedo.inputs[0])
        mapping.inputs["Scale"].default_value = (2, 3, 1)
        add_node(rich, "UVMap", mapping.inputs[0], uv_map="Detail")
        bumps = add_node(rich, "NormalMap", "Normal")
        slopes = self.image("bumps.png", 1, "Non-Color")
        rough = self.image("rough.jpg", 2, "Non-Color")
        for texture in (
            add_node(rich, "TexImage", bumps.inputs["Color"], image=slopes),
            add_node(rich, "TexImage", "Roughness", image=rough, extension="EXTEND"),
        ):
            alike = add_node(rich, "Mapping", texture.inputs[0])
            alike.inputs["Scale"].default_value = (2, 3, 1)
            add_node(rich, "UVMap", alike.inputs[0])
        rich["footsteps"] = "gravel"
        inputs = shader(glass).inputs
        inputs.get("Transmission Weight", inputs.get("Transmission")).default_value = 0.5
        inputs.get("Emission Color", inputs.get("Emission")).default_value = (1, 0.5, 0, 1)
        inputs["Emission Strength"].default_value, glass.use_backface_culling = 5, True
        packed = self.image("packed.png", 3)
        packed.pack()
        add_node(second, "TexImage", "Base Color", image=packed, interpolation="Closest")
        for material in (rich, glass, second):
            for render in (0, 1):
                mesh = new_ball(f"{material.name}{render}").data
                add_uv_map(mesh, "Detail")
                mesh.uv_layers[render].active_render = True
                mesh.materials.append(material)
        self.assert_as_blenders()

    def test_textures_on_udim_tiles_and_on_attributes(self):
        if bpy.app.version < (4, 2):
            self.skipTest("the exporter has neither")
        tiled, by_attribute = new_material("Tiled"), new_material("ByAttribute")
        image, _ = self.image("tile.1001.png"), self.image("tile.1002.png", 1)
        image.source = "TILED"
        if len(image.tiles) == 1:
            image.tiles.new(1002)
        add_node(tiled, "TexImage", "Base Color", image=image)
        mesh = new_ball("Tiles").data
        mesh.materials.append(tiled)
        for face in mesh.polygons:
            for corner in face.loop_indices:
                mesh.uv_layers[0].data[corner].uv = (0.2 + face.index % 2 + corner % 3 / 9, 0.5)
        texture = add_node(by_attribute, "TexImage", "Base Color", image=self.image("road.png"))
        add_node(by_attribute, "Attribute", texture.inputs[0], "Vector", attribute_name="along")
        mesh = new_ball("Road").data
        mesh.materials.append(by_attribute)
        along = mesh.attributes.new("along", "FLOAT_VECTOR", "POINT")
        along.data.foreach_set("vector", np.arange(len(mesh.vertices) * 3, dtype="f"))
        self.assert_as_blenders()

    def test_lights_and_cameras(self):
        bpy.context.scene.render.resolution_y = 700
        for index, kind in enumerate(("POINT", "SPOT", "SUN")):
            lamp = new_object(kind, bpy.data.lights.new(kind, kind))
            lamp.location.x, lamp.rotation_euler = index, (0.3, 0.4, index)
            lamp.data.color, lamp.data["flicker"] = (1, 0.5, 0.2), index
            lamp.gltf_components.set("health", 3)
            new_cube(f"{kind} shade", parent=lamp).location = (1, 2, 3)
        for kind in ("PERSP", "ORTHO"):
            camera = new_object(kind, bpy.data.cameras.new(kind))
            camera.data.type, camera.rotation_euler = kind, (1, 0, 2)
            camera.data.gltf_components.set("health", 4)
        self.assert_as_blenders()

    def test_skins_morph_targets_and_animations(self):
        rig = make.new_rig("Rig")
        rig.location = (4, 5, 0)
        # Blender's exporter reads the bone's properties, and in 5.3 the pose bone's. We read both.
        rig.data.bones["Arm"]["socket"] = rig.pose.bones["Arm"]["socket"] = 1
        rig.data.bones["Root"].gltf_components.set("health", 5)
        body = make.new_skinned("Body", rig)
        body.data.materials.append(new_material("Skin"))
        smile = make.add_shape_key(body, "Smile", 0)
        animate(smile, "value", (1, 0), (6, 1))
        sword = new_cube("Sword", parent=rig)
        sword.parent_type, sword.parent_bone, sword.location = "BONE", "Arm", (1, 0, 0)
        for name, turn in (("Wave", (1, 1, 0, 0)), ("Bow", (1, 0, 1, 0))):
            animate(rig.pose.bones["Arm"], "rotation_quaternion", (1, (1, 0, 0, 0)), (5, turn))
            action = rig.animation_data.action
            action.name = name
            if name == "Wave":
                track = rig.animation_data.nla_tracks.new()
                track.name = name
                track.strips.new(name, 1, action)
                rig.animation_data.action = None
        make.add_shape_key(new_ball("Blob"), "Bump", 0.25)
        lift = new_cube("Lift", parent=new_object("Shaft"))
        lift.parent.location, lift.parent.rotation_euler = (1, 2, 3), (0, 0, 1)
        animate(lift, "location", (1, (0, 0, 2)), (9, (0, 0, 7)))
        new_cube("Passenger", parent=lift)
        bpy.context.scene.frame_set(1)
        self.assert_as_blenders()
        self.assertGreaterEqual(len(Gltf(self.assets / "ours.glb").json["animations"]), 4)

    def test_instances_keep_their_names_and_ids(self):
        kit = make.new_collection("Kit")
        wall = new_cube("Wall", collection=kit)
        new_cube("Door", parent=wall, collection=kit).location.x = 2
        street = make.new_collection("Street")
        make.instance_of(kit, "House", collection=street).location.y = 4
        make.instance_of(street, "North").rotation_euler.z = 1
        make.instance_of(kit, "Hut").scale = (2, 2, 2)
        select(new_cube("Ground"))
        self.assert_as_blenders()
        assert_same_picture(Gltf(self.assets / "ours.glb").triangles(), Gltf(self.file).triangles())
