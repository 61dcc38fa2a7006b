"""Skins and morph targets, played beside the depsgraph."""

import bpy
import ingredients as make
import numpy as np
import test_motion
from drawing import Z_UP
from harness import new_object
from ingredients import add_shape_key, animate


def waving(name="Rig"):
    rig = make.new_rig(name)
    animate(
        rig.pose.bones["Arm"], "rotation_quaternion", (1, (1, 0.2, 0, 0)), (9, (1, 0, 0.6, 0.3))
    )
    animate(rig.pose.bones["Root"], "location", (1, (0.5, 0, 0)), (9, (0, 1, 2)))
    return rig


class Skins(test_motion.Played):
    def test_a_bone_with_deform_off_and_vertices_without_weights(self):
        rig = waving()
        make.new_skinned("Body", rig, unweighted=2)
        rig.data.bones["Root"].use_deform = False
        gltf = self.assert_plays(5, 9)
        joints = [gltf.nodes[each]["name"] for each in gltf.json["skins"][0]["joints"]]
        self.assertEqual(joints, ["Arm", "Rig"])

    def test_envelopes_and_the_parent_type_armature(self):
        rig = waving()
        for bone in rig.data.bones:
            bone.envelope_distance = 1.5
        rig.data.bones["Arm"].envelope_weight = 0.5
        tail, cape, mixed = (
            make.new_wedged(name, parent=rig) for name in ("Tail", "Cape", "Mixed")
        )
        tail.parent_type, tail.location.z = "ARMATURE", 1
        for obj in (cape, mixed):
            skin = obj.modifiers.new("Skin", "ARMATURE")
            skin.object, skin.use_bone_envelopes = rig, True
        mixed.vertex_groups.new(name="Arm").add([0, 1], 1, "REPLACE")
        self.assertEqual(len(self.assert_plays(5, 9).json["skins"]), 2)

    def test_a_vertex_group_that_limits_the_modifier(self):
        body = make.new_skinned("Body", waving())
        body.vertex_groups.new(name="Loose").add([1, 4, 5], 0.3, "REPLACE")
        body.modifiers[0].vertex_group, body.modifiers[0].invert_vertex_group = "Loose", True
        self.assert_plays(5, 9)

    def test_the_mesh_stands_where_the_artist_put_it(self):
        rig = waving()
        body = make.new_skinned("Body", rig)
        rig.location, body.parent, body.location, body.scale = (
            (40, 9, 0),
            None,
            (41, 9, 1),
            (1, -2, 1),
        )
        make.new_wedged("Hat", parent=body).location.z = 2
        gltf = self.assert_plays(5)
        found = gltf.worlds()[gltf.named("Body")[0]] @ Z_UP.T
        np.testing.assert_allclose(found, body.matrix_world, atol=1e-5)

    def test_modifiers_before_the_armature(self):
        body = make.new_skinned("Body", rig := waving())
        body.modifiers.clear()
        body.modifiers.new("Twice", "ARRAY")
        body.modifiers.new("Skin", "ARMATURE").object = rig
        animate(add_shape_key(body), "value", (1, 0.2), (9, 1))
        self.assert_plays(5, 9)

    def test_subdivision_after_the_armature_keeps_the_skin(self):
        body = make.new_skinned("Body", waving())
        body.modifiers.new("Smooth", "SUBSURF")
        body.modifiers.new("Split", "TRIANGULATE").quad_method = "FIXED"
        self.assertEqual(len(self.assert_plays().json["skins"]), 1)

    def test_what_a_skin_cannot_hold_is_exact_at_the_first_frame(self):
        def bendy(body):
            body.parent.data.bones["Arm"].bbone_segments = 4
            body.parent.pose.bones["Arm"].bbone_curveinx = 1
            return "Bendy Bone 'Arm'"

        def volume(body):
            body.modifiers[0].use_deform_preserve_volume = True
            return "Preserve Volume"

        def mirrored(body):
            body.modifiers.new("Wings", "MIRROR")
            return "'Wings'"

        def apart(body):
            animate(body, "location", (1, (0, 0, 0)), (9, (3, 0, 0)))
            return "its armature 'Rig'"

        for spoil in (bendy, volume, mirrored, apart):
            with self.subTest(spoil.__name__):
                self.setUp()
                words = "Body", spoil(make.new_skinned("Body", waving())), "first frame"
                self.assertEqual(len(self.assert_plays(warning=words).json["skins"]), 1)


class Morphs(test_motion.Played):
    def test_vertex_groups_relative_keys_and_muted_keys(self):
        tower = make.new_wedged("Tower")
        tall, taller, muted = (add_shape_key(tower, name) for name in ("Tall", "Taller", "Muted"))
        taller.relative_key, taller.data[1].co.z, muted.mute = tall, 7, True
        tower.vertex_groups.new(name="Top").add([1], 0.5, "REPLACE")
        tall.vertex_group, taller.slider_max = "Top", 0.8
        animate(tall, "value", (1, 0), (9, 1))
        mesh = self.assert_plays(5, 9).json["meshes"][0]
        self.assertEqual(mesh["extras"]["targetNames"], ["Tall", "Taller"])

    def test_under_modifiers(self):
        pad, wing = make.new_wedged("Pad"), make.new_wedged("Wing")
        link, start, end, smooth = make.geometry_nodes(pad, "SetShadeSmooth")
        link(start.outputs[0], smooth.inputs[0])
        link(smooth.outputs[0], end.inputs[0])
        wing.modifiers.new("Both", "MIRROR")
        for obj in (pad, wing):
            animate(add_shape_key(obj), "value", (1, 0), (9, 1))
        self.assert_plays(5, 9)

    def test_the_normals_of_flat_faces_part_where_a_key_folds_them(self):
        mesh = bpy.data.meshes.new("Sheet")
        mesh.from_pydata([(0, 0, 0), (1, 1, 0), (1, 0, 0), (0, 1, 0)], [], [(2, 1, 3), (0, 2, 3)])
        add_shape_key(new_object("Sheet", mesh), value=1)
        gltf = self.export()
        part = gltf.json["meshes"][0]["primitives"][0]
        normals = sum(
            gltf.accessor(table["NORMAL"]) for table in (part["attributes"], *part["targets"])
        )
        found = normals[gltf.accessor(part["indices"]).reshape(-1, 3)] @ Z_UP[:3, :3].T
        faces = (
            bpy.data.objects["Sheet"]
            .evaluated_get(bpy.context.evaluated_depsgraph_get())
            .data.polygons
        )
        np.testing.assert_allclose(found, [[face.normal] * 3 for face in faces], atol=1e-3)

    def test_a_modifier_that_gives_other_vertices_for_a_key(self):
        blob = make.new_wedged("Blob")
        add_shape_key(blob, value=0).data[1].co = blob.data.vertices[0].co
        blob.modifiers.new("Weld", "WELD")
        gltf = self.assert_plays(warning=("Blob", "shape key", "first frame"))
        self.assertNotIn("weights", gltf.json["meshes"][0])
