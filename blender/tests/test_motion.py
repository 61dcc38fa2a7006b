"""Whatever moves in Blender moves in the file. Each test plays the file beside the depsgraph."""

import unittest.mock

import bpy
import ingredients as make
import numpy as np
from drawing import Z_UP, Gltf, assert_same_picture, in_viewport, validation_errors
from harness import Project, add_on, new_cube, new_object
from ingredients import animate, drive, push_down, take_action


class Played(Project):
    def export(self, *words):
        """There is one warning with these words, or else none."""
        problems = self.level.export()
        self.assert_one(problems, *words) if words else self.assertEqual(problems, [])
        self.assertEqual(validation_errors(self.file), [])
        return Gltf(self.file)

    def assert_plays(self, *frames, warning=()):
        """The file stands as the first frame does, and with all clips playing, as these do."""
        gltf, scene = self.export(*warning), bpy.context.scene
        scene.frame_set(1)
        assert_same_picture(gltf.triangles(), in_viewport(), "standing")
        for frame in frames:
            scene.frame_set(frame)
            assert_same_picture(gltf.triangles(frame / 24), in_viewport(), f"frame {frame}")
        scene.frame_set(1)
        return gltf

    def clips(self, gltf):
        """Each clip's name, with the names of the nodes that it moves."""
        return [
            (
                each["name"],
                *sorted({gltf.nodes[c["target"]["node"]]["name"] for c in each["channels"]}),
            )
            for each in gltf.json["animations"]
        ]

    def channel(self, gltf, clip, node, path):
        """The frames and the values."""
        (animation,) = (each for each in gltf.json["animations"] if each["name"] == clip)
        target = {"node": gltf.named(node)[0], "path": path}
        (found,) = (each for each in animation["channels"] if each["target"] == target)
        sampler = animation["samplers"][found["sampler"]]
        return gltf.accessor(sampler["input"])[:, 0] * 24, gltf.accessor(sampler["output"])


def rising(obj, name, top=4):
    animate(obj, "location", (1, (0, 0, 0)), (11, (0, 0, top)))
    return take_action(obj, name)


def bending(rig, bone, name, turn=(1, 1, 0, 0)):
    animate(rig.pose.bones[bone], "rotation_quaternion", (9, turn), (1, (1, 0, 0, 0)))
    return take_action(rig, name)


class Causes(Played):
    def test_drivers(self):
        bpy.context.scene.frame_end = 30
        fan, gauge, clock, dial = map(new_cube, ("Fan", "Gauge", "Clock", "Dial"))
        drive(fan, "rotation_euler", 2, "frame / 5")
        drive(gauge, "location", 0, "2 * x", fan, "rotation_euler.z")
        drive(clock, "location", 1, "x", bpy.context.scene, "frame_current")
        for frame in (1, 20):
            dial["turn"] = frame / 10
            dial.keyframe_insert('["turn"]', frame=frame)
        drive(dial, "rotation_euler", 0, "x", dial, '["turn"]')
        gltf = self.assert_plays(7, 30)
        expected = [("Timeline", "Fan"), ("Timeline", "Gauge"), ("Timeline", "Clock")]
        self.assertEqual(self.clips(gltf), [*expected, ("DialAction", "Dial")])

    def test_constraints_paths_and_vertex_parents(self):
        bird, turret, cart, float_ = map(new_cube, ("Bird", "Turret", "Cart", "Float"))
        animate(bird, "location", (1, (5, 0, 3)), (12, (-2, 6, 1)))
        turret.constraints.new("TRACK_TO").target = bird
        rail = make.new_road("Rail", depth=0)
        rail.data.use_path, rail.data.path_duration = True, 12
        animate(rail.data, "eval_time", (1, 0), (12, 12))
        follow = cart.constraints.new("FOLLOW_PATH")
        follow.target, follow.use_curve_follow = rail, True
        new_cube("Wagon", parent=rail).location.z = 2
        sea = make.new_wedged("Sea")
        animate(make.add_shape_key(sea), "value", (1, 0), (12, 1))
        float_.parent, float_.parent_type, float_.parent_vertices = sea, "VERTEX", (1, 0, 0)
        gltf = self.assert_plays(4, 12)
        self.assertIn(("BirdAction", "Turret"), self.clips(gltf))

    def test_a_parent_that_is_left_out_lends_its_clips(self):
        hinge = new_object("Hinge", parent=new_object("Frame"))
        hinge.parent.location.x = 3
        push_down(hinge, rising(hinge, "Lift")).mute = True
        animate(hinge, "rotation_euler", (1, (0, 0, 0)), (9, (0, 0, 1.5)))
        new_cube("Door", parent=hinge).location.x = 2
        hinge.gltf_components.leave_out = True
        self.assertEqual(
            self.clips(self.assert_plays(5, 9)), [("Lift", "Door"), ("HingeAction", "Door")]
        )

    def test_what_does_not_depend_on_time_is_not_sampled(self):
        lift = new_cube("Lift")
        animate(lift, "location", (1, (0, 0, 0)), (9, (0, 0, 3)))
        new_cube("Cargo", parent=lift).modifiers.new("Both", "MIRROR").mirror_object = lift
        new_cube("Turret").constraints.new("TRACK_TO").target = new_object("Goal")
        make.new_skinned("Statue", make.new_rig("Rig"))
        subject = add_on("export.motion.subjects").Transform
        with unittest.mock.patch.object(
            subject, "put_in", autospec=True, side_effect=subject.put_in
        ) as sampled:
            self.assertEqual(self.clips(self.assert_plays(5)), [("LiftAction", "Lift")])
            self.export()
        self.assertEqual([call.args[0].obj for call in sampled.call_args_list], [lift])

    def test_bones_that_constraints_move(self):
        rig, goal = make.new_rig("Rig"), new_object("Goal")
        make.new_skinned("Body", rig)
        animate(goal, "location", (1, (1, 0, 1)), (9, (-1, 1, 1.5)))
        rig.pose.bones["Arm"].constraints.new("IK").target = goal
        self.assert_plays(4, 9)
        rig.location.x = 0.5
        self.assert_plays(4, 9)

    def test_scattered_copies(self):
        bpy.context.scene.frame_end = 9
        kit = make.new_collection("Kit")
        blade = new_cube("Blade", parent=new_cube("Tower", collection=kit), collection=kit)
        animate(blade, "rotation_euler", (1, (0, 0, 0)), (9, (2, 0, 0)))
        make.scatter(farm := new_cube("Farm"), kit)
        bpy.context.scene.collection.objects.unlink(farm)
        make.new_collection("Land").objects.link(farm)
        make.instance_of(farm.users_collection[0], "Valley").location.x = 9
        points = make.scatter(new_cube("Swarm"), new_cube("Bee"))
        clock = points.id_data.nodes.new("GeometryNodeInputSceneTime")
        points.id_data.links.new(clock.outputs["Seconds"], points.inputs["Rotation"])
        (chest := new_cube("Chest")).instance_type = "VERTS"
        drive(new_cube("Coin", parent=chest), "rotation_euler", 2, "frame / 3")
        clips = self.clips(self.assert_plays(4, 9))
        self.assertEqual(clips.count(("BladeAction", "Blade")), 8)

    def test_scales_that_pass_through_zero(self):
        pop, flip, rig = new_cube("Pop"), new_cube("Flip"), make.new_rig("Rig")
        make.new_skinned("Body", rig)
        pop.rotation_euler = flip.rotation_euler = (0.3, 0.5, 0.7)
        animate(pop, "scale", (1, (0, 0, 0)), (5, (1, 2, 3)))
        animate(flip, "scale", (1, (1, 1, 1)), (5, (-1, 1, 1)))
        animate(rig.pose.bones["Root"], "scale", (1, (0, 0, 0)), (5, (1, 1, 1)))
        self.assert_plays(1, 2, 3, 4, 5)

    def test_a_stray_keyframe_is_an_error(self):
        animate(new_cube("Lift"), "location", (1, (0, 0, 0)), (900_000, (0, 0, 1)))
        self.assert_refused("Lift", "LiftAction", "100,000 frames")


class Clips(Played):
    def test_each_strip_is_a_clip_and_the_timeline_another(self):
        door = new_cube("Door")
        track = push_down(door, rising(door, "Open"))
        track.strips.new("Shut", 20, rising(door, "Shut", -2))
        gltf = self.assert_plays(6, 15, 25, 40)
        self.assertEqual([name for name, _ in self.clips(gltf)], ["Shut", "Open", "Timeline"])
        frames, places = self.channel(gltf, "Shut", "Door", "translation")
        np.testing.assert_allclose([frames[0], frames[-1], places[-1, 1]], [1, 11, -2], atol=1e-5)

    def test_a_strips_scale_and_direction_count(self):
        lift = new_cube("Lift")
        action = rising(lift, "Rise")
        push_down(lift, action).mute = True
        strip = push_down(lift, action).strips[0]
        strip.scale, strip.use_reverse = 2.5, True
        gltf = self.assert_plays(4, 20, 26)
        self.assertEqual(self.clips(gltf), [("Rise.001", "Lift"), ("Rise", "Lift")])
        self.assertAlmostEqual(self.channel(gltf, "Rise", "Lift", "translation")[0][-1], 26, 4)

    def test_an_action_in_several_tracks_is_one_clip(self):
        gate = new_cube("Gate")
        action = rising(gate, "Raise")
        for is_muted in (True, False, False):
            push_down(gate, action).mute = is_muted
        self.assertEqual(self.clips(self.assert_plays(6)), [("Raise", "Gate")])

    def test_cycles_and_jumps(self):
        bpy.context.scene.frame_end = 40
        bob, sign = new_cube("Bob"), new_cube("Sign")
        animate(bob, "location", (1, (0, 0, 0)), (5, (0, 0, 1)), (9, (0, 0, 0)))
        animate(sign, "location", (1, (0, 0, 0)), (5, (0, 0, 1)), (9, (0, 0, 3)))
        curves = add_on("export.scene.contents").action_curves
        for curve in curves(bob.animation_data.action):
            curve.modifiers.new("CYCLES")
        for key in (k for c in curves(sign.animation_data.action) for k in c.keyframe_points):
            key.interpolation = "CONSTANT"
        samplers = self.assert_plays(4, 5, 28, 40).json["animations"][-1]["samplers"]
        self.assertEqual([each["interpolation"] for each in samplers], ["STEP"])

    def test_the_frame_rate_and_time_stretching_count(self):
        animate(new_cube("Lift"), "location", (1, (0, 0, 0)), (21, (0, 0, 4)))
        scene = bpy.context.scene
        scene.render.fps, scene.render.frame_map_new = 60, 200
        gltf = self.export()
        scene.frame_set(20)
        assert_same_picture(gltf.triangles(20 / 60), in_viewport())

    def test_each_object_and_each_instance_has_its_own_clip(self):
        kit = make.new_collection("Kit")
        kit.instance_offset = (1, 2, 0)
        door = new_cube("Door", collection=kit)
        animate(door, "rotation_euler", (1, (0, 0, 0)), (9, (0, 0, 1)))
        bpy.context.scene.collection.objects.link(door.copy())
        for place in (5, 10):
            make.instance_of(kit, "House").location.x = place
        animations = self.assert_plays(5).json["animations"]
        self.assertEqual([each["name"] for each in animations], ["DoorAction"] * 3)
        nodes = [channel["target"]["node"] for each in animations for channel in each["channels"]]
        self.assertEqual(len(set(nodes)), 3)

    def test_a_character_keeps_its_actions_beside_another_armature(self):
        hero = make.new_rig("Hero")
        body = make.new_skinned("Body", hero)
        drive(
            make.add_shape_key(body),
            "value",
            -1,
            "x",
            hero,
            'pose.bones["Arm"].rotation_quaternion.x',
        )
        bending(hero, "Root", "Bow")
        push_down(hero, bending(hero, "Arm", "Wave")).mute = True
        animate(
            hero.pose.bones["Arm"], "rotation_quaternion", (1, (1, 0, 0, 0)), (9, (1, 0.5, 1, 0))
        )
        before = self.clips(gltf := self.assert_plays(4, 9))
        self.assertEqual([name for name, *_ in before], ["Bow", "Wave", "HeroAction"])
        self.assertEqual(before[1], ("Wave", "Arm", "Body", "Root"))
        # Playing Wave after Bow has to straighten the bone that only Bow keys.
        standing = gltf.nodes[gltf.named("Root")[0]].get("rotation", (0, 0, 0, 1))
        turns = self.channel(gltf, "Wave", "Root", "rotation")[1]
        np.testing.assert_allclose(turns, [standing] * 2, atol=1e-6)
        make.new_rig("Flag")
        self.assertEqual(self.clips(self.export()), before)

    def test_live_gives_a_spare_action_to_an_instanced_character(self):
        hero = make.new_rig("Hero", kit := make.new_collection("Kit"))
        bending(hero, "Root", "Bow").use_fake_user = False
        make.instance_of(kit, "Guard")
        self.level.live = True
        self.level.sync()
        bpy.data.actions["Bow"].use_fake_user = True
        self.level.sync()
        self.assertEqual(self.clips(Gltf(self.file)), [("Bow", "Root")])

    def test_sampling_leaves_the_file_as_it_was(self):
        hero = make.new_rig("Hero")
        body = make.new_skinned("Body", hero)
        body.data.materials.append(make.new_material("Skin"))
        animate(make.add_shape_key(body), "value", (1, 0), (5, 1))
        bending(hero, "Root", "Bow")
        push_down(hero, bending(hero, "Arm", "Wave"))
        animate(hero.pose.bones["Arm"], "location", (1, (0, 0, 0)), (9, (1, 0, 0)))
        bpy.context.scene.frame_set(4)
        hero.pose.bones["Root"].rotation_quaternion = (0, 1, 0, 0)

        def state():
            blocks = (
                b
                for n in ("objects", "meshes", "actions", "materials")
                for b in getattr(bpy.data, n)
            )
            animation = hero.animation_data
            playing = animation.action, getattr(animation, "action_slot", None), animation.use_nla
            pose = [bone.matrix_basis.copy() for bone in hero.pose.bones]
            return [(b.name, b.users) for b in blocks], len(bpy.data.shape_keys), playing, pose

        before = state()
        self.export()
        self.assertEqual(state(), before)

    def test_a_character_that_was_never_shown(self):
        bpy.context.scene.frame_set(3)
        yard = make.new_collection("Yard", bpy.context.scene.collection)
        (listed := bpy.context.view_layer.layer_collection.children["Yard"]).exclude = True
        self.level.keep_unticked(yard)
        body = make.new_skinned("Body", hero := make.new_rig("Hero", yard), collection=yard)
        animate(hero.pose.bones["Arm"], "location", (1, (1, 0, 0)), (9, (0, 1, 0)))
        hero.location = (-8, 3, 7)
        gltf = self.export()
        listed.exclude = False
        hero.update_tag(), body.update_tag(), bpy.context.view_layer.update()
        assert_same_picture(gltf.triangles(3 / 24), in_viewport())


class Losses(Played):
    def test_each_gets_one_warning_that_names_it(self):
        def keyed_light():
            lamp = new_object("Beacon", bpy.data.lights.new("Bulb", "POINT"))
            animate(lamp.data, "energy", (1, 5), (9, 50))
            animate(lamp.data, "color", (1, (1, 1, 1)), (9, (1, 0, 0)))
            return "Beacon", "light"

        def keyed_material():
            new_cube("Lava").data.materials.append(glow := make.new_material("Glow"))
            animate(make.shader(glow).inputs["Roughness"], "default_value", (1, 0), (9, 1))
            return ("Glow",)

        def cloth():
            new_cube("Flag").modifiers.new("Silk", "CLOTH")
            return "Flag", "Silk"

        def keyed_modifier():
            animate(new_cube("Stair").modifiers.new("Steps", "ARRAY"), "count", (1, 2), (9, 5))
            return "Stair", "Steps"

        def moving_hook():
            animate(hand := new_object("Hand"), "location", (1, (0, 0, 0)), (9, (0, 0, 1)))
            new_cube("Rope").modifiers.new("Pull", "HOOK").object = hand
            return "Rope", "Pull"

        def copies_that_come_and_go():
            points = make.scatter(new_cube("Swarm"), new_cube("Bee"))
            animate(points.inputs["Selection"], "default_value", (1, True), (9, False))
            return "Swarm", "'Nodes'"

        def keyed_visibility():
            animate(new_object("Ghost"), "hide_render", (1, False), (9, True))
            return "Ghost", "visibility"

        for build in (
            keyed_light,
            keyed_material,
            cloth,
            keyed_modifier,
            moving_hook,
            copies_that_come_and_go,
            keyed_visibility,
        ):
            with self.subTest(build.__name__):
                self.setUp()
                self.assert_plays(warning=(*build(), "first frame"))
                self.level.use_animations = False
                self.export()


class Shear(Played):
    def sign_on_a_wall(self):
        wall, sign = new_cube("Wall"), new_cube("Sign")
        wall.scale.x, wall.rotation_euler.y = 5, 0.3
        sign.location, sign.rotation_euler.z, sign.scale.y = (0, 4, 0), 0.7, -2
        bpy.context.view_layer.update()
        sign.parent, sign.matrix_parent_inverse = wall, wall.matrix_world.inverted()
        return sign

    def test_the_object_keeps_its_id_its_components_and_its_exact_place(self):
        sign = self.sign_on_a_wall()
        sign.gltf_components.set("physics")
        bolt = new_cube("Bolt", parent=sign)
        gltf = self.assert_plays()
        self.assertEqual(
            sorted(node["name"] for node in gltf.nodes), ["Bolt", "Sign", "Sign.Shear", "Wall"]
        )
        self.assertEqual(self.extras()["Sign"]["extras_meta"]["id"], sign.gltf_components.node_id)
        entities = {each["name"]: each for each in self.load()["entities"]}
        self.assertEqual([name for name, each in entities.items() if each["components"]], ["Sign"])
        for obj in (sign, bolt):
            found = Z_UP @ np.reshape(entities[obj.name]["world"], (4, 4)).T @ Z_UP.T
            np.testing.assert_allclose(found, obj.matrix_world, atol=1e-5)

    def test_references_and_overrides_find_it_by_the_path_that_blender_shows(self):
        def author(collection):
            for obj in (sign := self.sign_on_a_wall(), sign.parent):
                collection.objects.link(obj)
                bpy.context.scene.collection.objects.unlink(obj)

        self.export_prefab("wall.glb", author)
        overrides = {"/Wall/Sign": {"health": 7}}
        spot = new_object("Spot").gltf_components
        spot.set("prefab", "//../assets/wall.glb", prefab_overrides=overrides)
        sign = self.sign_on_a_wall()
        # The sign's name is now that of a bone too, so a picked reference needs its path.
        make.new_rig("Rig").data.bones["Arm"].name = sign.name
        new_object("Picked").gltf_components.set("checkpoint", order=1, next=sign)
        new_object("Typed").gltf_components.set("checkpoint", order=2, next="/Spot/Wall/Sign")
        self.export()
        self.assertEqual(self.extras()["Picked"]["checkpoint"]["next"], "/Wall/Sign")
        self.assertEqual(self.loaded_components()["Spot/Wall/Sign.Shear/Sign"], {"health": 7})

    def test_import_level_gives_the_object_its_shear_back(self):
        self.sign_on_a_wall()
        expected = self.export().triangles()
        bpy.data.batch_remove(list(bpy.data.objects))
        bpy.ops.gltf_components.import_level(filepath=str(self.file))
        self.assertEqual(sorted(bpy.data.objects.keys()), ["Sign", "Wall"])
        assert_same_picture(in_viewport(), expected)

    def test_it_moves_without_a_jump_between_frames(self):
        sign = self.sign_on_a_wall()
        sign.scale = (2, 2, 2)
        animate(sign, "rotation_euler", (1, (0, 0, 0)), (30, (0, 1, 6)))
        gltf = self.assert_plays(2, 11, 17, 30)
        # All of the turning is the object's own, so what lies between two frames is right too.
        moved = [
            gltf.nodes[c["target"]["node"]]["name"] for c in gltf.json["animations"][0]["channels"]
        ]
        self.assertEqual(set(moved), {"Sign"})

    def test_bones_lights_and_scattered_copies(self):
        rig = make.new_rig("Rig")
        make.new_skinned("Body", rig)
        rig.data.bones["Arm"].inherit_scale = "NONE"
        animate(rig.pose.bones["Root"], "scale", (1, (1, 1, 1)), (5, (1, 3, 1)))
        lamp = new_object(
            "Lamp", bpy.data.lights.new("Lamp", "SPOT"), parent=self.sign_on_a_wall().parent
        )
        lamp.matrix_parent_inverse, lamp.rotation_euler = (
            lamp.parent.matrix_world.inverted(),
            (1, 2, 3),
        )
        new_cube("Shade", parent=lamp).location.x = 2
        field = new_cube("Field")
        field.scale.z, field.instance_type = 3, "VERTS"
        new_cube("Coin", parent=field).rotation_euler = (0.5, 0.5, 0)
        self.assertTrue(self.assert_plays(3, 5).named("Arm.Shear"))
