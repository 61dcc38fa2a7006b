"""The lines drawn over the viewport, held to what the Rust loader makes of the exported level."""

import json
import random
import unittest
from itertools import product

import bpy
import numpy as np
from harness import Project, add_on, figures, game, new_cube, new_instance, new_object, select

SHAPES = ("BOX", "SPHERE", "CAPSULE", "CYLINDER", "CONVEX", "MESH")
DIRECTIONS = np.array([d for d in product((-1, 0, 1), repeat=3) if any(d)], float)
DIRECTIONS /= np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)


def z_up(points):
    return np.reshape(points, (-1, 3))[:, [0, 2, 1]] * (1, -1, 1)


def ends(figure):
    return figure.segments.reshape(-1, 3)


def only(obj, name):
    (figure,) = figures(obj)[obj.name, name]
    return figure


def new_lump(name, rng, **options):
    """An uneven mesh that is off its origin, with a loose vertex that the game never gets."""
    obj = new_cube(name, **options)
    stretch = [rng.uniform(0.3, 2) for _ in range(3)]
    for vertex in obj.data.vertices:
        vertex.co = [c * s + rng.uniform(0.1, 0.5) for c, s in zip(vertex.co, stretch, strict=True)]
    obj.data.vertices.add(1)
    obj.data.vertices[-1].co = (9, 9, 9)
    return obj


class Overlays(Project):
    def geometry(self):
        self.level.export()
        return json.loads(game("geometry", self.assets, "levels/level.glb"))

    def assert_close(self, found, expected, tolerance=1e-3, message=""):
        np.testing.assert_allclose(found, expected, atol=tolerance, err_msg=message)

    def assert_bounds(self, figure, low, high):
        self.assert_close([ends(figure).min(axis=0), ends(figure).max(axis=0)], [low, high])


class Colliders(Overlays):
    def assert_as_in_the_game(self):
        """Each outline lies within the game's shape and reaches it, and has its body's colour."""
        colliders = add_on("overlays.colliders")
        drawn = [
            figure
            for obj in bpy.context.scene.objects
            for (_, name), found in figures(obj).items()
            for figure in found
            if name == "physics"
        ]
        expected = self.geometry()["colliders"]
        self.assertEqual(len(drawn), len(expected))
        for collider in expected:
            reach = (z_up(collider["points"]) @ DIRECTIONS.T).max(axis=0)
            width = (reach + reach[::-1]).max()
            errors = [(ends(figure) @ DIRECTIONS.T).max(axis=0) - reach for figure in drawn]
            best = int(np.abs(errors).max(axis=1).argmin())
            # Three rings fall short of a sphere between them. Other shapes are drawn whole.
            is_round = collider["name"].startswith(("SPHERE", "CAPSULE"))
            slack = 0.005 if collider["name"].startswith(("SPHERE", "C")) else 1e-4
            self.assertLess(errors[best].max(), slack * width, collider["name"])
            self.assertLess(
                -errors[best].min(), (0.1 if is_round else slack) * width, collider["name"]
            )
            self.assertEqual(drawn.pop(best).color, colliders.BODY_COLORS[collider["body"]])

    def test_random_colliders_under_random_transforms(self):
        rng, objects = random.Random(15), []
        for index in range(90):
            shape, parent = SHAPES[index % 6], rng.choice([None, None, *objects[-3:]])
            name = f"{shape} {index}"
            obj = new_object(name) if rng.random() < 0.25 else new_lump(name, rng)
            obj.parent, obj.empty_display_size = parent, rng.uniform(0.2, 3)
            obj.location = [rng.uniform(-20, 20) for _ in range(3)]
            obj.rotation_euler = [rng.uniform(-3, 3) for _ in range(3)]
            a, b, c = (rng.uniform(0.6, 1.6) * rng.choice((1, 1, -1)) for _ in range(3))
            obj.scale = rng.choice([(1, 1, 1), (a, a, a), (a, a, b), (a, b, c)])
            fields = {"body_type": rng.choice(("STATIC", "STATIC", "DYNAMIC", "KINEMATIC"))}
            for field in rng.sample(("physics_size", "physics_offset"), rng.choice((0, 0, 1, 2))):
                fields[field] = [rng.uniform(0.5, 4) for _ in range(3)]
            obj.gltf_components.set("physics", shape_type=shape, **fields)
            objects.append(obj)
        self.assert_as_in_the_game()

    def test_boxes_are_those_that_inspect_prints(self):
        rng = random.Random(1)
        trigger = new_object("Trigger")
        trigger.empty_display_type, trigger.empty_display_size = "SPHERE", 6
        wall = new_lump("Wall", rng)
        wall.modifiers.new("Array", "ARRAY").count = 3
        for obj in (trigger, wall):
            obj.location, obj.rotation_euler = (1, 2, 3), (0.1, 0.2, 0.3)
            obj.gltf_components.set("physics", shape_type="BOX")
        self.level.export()
        for entity in self.load()["entities"]:
            shape, world = (
                entity["components"]["physics"]["shape"],
                np.reshape(entity["world"], (4, 4)),
            )
            corners = np.array(list(product((-1, 1), repeat=3))) * shape["half_extents"]
            corners = z_up((corners + shape["center"]) @ world[:3, :3] + world[3, :3])
            figure = only(bpy.data.objects[entity["name"]], "physics")
            self.assertEqual(len(figure.segments), 12)
            distances = np.linalg.norm(ends(figure)[:, None] - corners, axis=2)
            self.assertEqual((distances < 1e-4).sum(axis=0).tolist(), [3] * 8)

    def test_colliders_in_prefabs_and_instances_and_on_meshes(self):
        rng = random.Random(2)

        def crate(collection):
            body = new_lump("BOX", rng, collection=collection)
            body.gltf_components.set("physics")
            lid = new_lump("CYLINDER", rng, parent=body, collection=collection)
            lid.location.z, lid.rotation_euler.x = 3, 0.4
            lid.data.gltf_components.set("physics", shape_type="CYLINDER")

        def stack(collection):
            for name, x in (("Left", -4), ("Right", 4)):
                holder = new_object(name, collection=collection)
                holder.location.x = x
                holder.gltf_components.set("prefab", self.assets / "crate.glb")
            holder.gltf_components.override("BOX", "physics", body_type="KINEMATIC")

        self.export_prefab("crate.glb", crate)
        holder = new_object("Stack")
        holder.location.y, holder.rotation_euler.z = 20, 1
        holder.gltf_components.set("prefab", self.export_prefab("stack.glb", stack))
        holder.gltf_components.override("Left/BOX", "physics", body_type="DYNAMIC")
        holder.gltf_components.override("Right/BOX", "physics", physics_size=(1, 2, 3))
        holder.gltf_components.override("Right/CYLINDER", "physics", None)
        kit = bpy.data.collections.new("Kit")
        crate(kit)
        for index in range(2):
            new_instance(f"Kit {index}", kit).location.z = 10 * index
        self.level.show_prefabs = True
        self.assert_as_in_the_game()

    def test_colliders_on_bones_lights_and_copies_and_none_that_is_left_out(self):
        rng = random.Random(5)
        size = {"physics_size": (1, 1, 4), "physics_offset": (0.5, 0, 1)}
        rig = new_object("Rig", bpy.data.armatures.new("Rig"))
        select(rig)
        bpy.ops.object.mode_set(mode="EDIT")
        bone = rig.data.edit_bones.new("CYLINDER")
        bone.head, bone.tail, bone.roll = (1, 0, 0), (2, 3, 1), 0.5
        bone.gltf_components.set("physics", shape_type="CYLINDER", body_type="KINEMATIC", **size)
        bpy.ops.object.mode_set(mode="OBJECT")
        rig.pose.bones[0].rotation_quaternion = (0.8, 0.6, 0, 0)
        spot = new_object("Spot", bpy.data.lights.new("Spot", "SPOT"))
        spot.rotation_euler = (0.3, 0.6, 0.9)
        spot.gltf_components.set("physics", **size)
        field = new_cube("Field")
        field.instance_type, field.scale = "VERTS", (5, 5, 5)
        new_lump("Rock", rng, parent=field).gltf_components.set("physics")
        sketches = bpy.data.collections.new("Sketches")
        bpy.context.scene.collection.children.link(sketches)
        for obj in (new_cube("Sketch", collection=sketches), new_cube("Cutter")):
            obj.gltf_components.set("physics")
        sketches.gltf_components.leave_out = obj.gltf_components.leave_out = True
        self.assert_as_in_the_game()

    def test_a_posed_skin_and_an_instance_in_the_level_and_in_a_prefab(self):
        rng, rig = random.Random(7), new_object("Rig", bpy.data.armatures.new("Rig"))
        select(rig)
        bpy.ops.object.mode_set(mode="EDIT")
        for index, name in enumerate(("Low", "High")):
            bone = rig.data.edit_bones.new(name)
            bone.head, bone.tail = (0, 0, index), (0, 0.2, index + 1)
        bpy.ops.object.mode_set(mode="OBJECT")
        rig.location, rig.pose.bones["High"].rotation_quaternion = (5, 6, 7), (0.8, 0.6, 0, 0)
        skin = new_lump("Skin", rng, parent=rig)
        skin.vertex_groups.new(name="Low").add(range(9), 0.5, "REPLACE")
        skin.vertex_groups.new(name="High").add(range(1, 9, 2), 1, "REPLACE")
        skin.modifiers.new("Rig", "ARMATURE").object = rig
        skin.gltf_components.set("physics", shape_type="CONVEX")
        kit = bpy.data.collections.new("Kit")
        for x in (0, 4):
            new_lump("Part", rng, collection=kit).location.x = x
        new_instance("Wall", kit).gltf_components.set("physics")
        self.assert_as_in_the_game()

        self.level.export(self.assets / "prefab.glb")
        bpy.data.batch_remove(list(bpy.data.objects))
        new_object("Holder").gltf_components.set("prefab", self.assets / "prefab.glb")
        self.assert_as_in_the_game()

    @unittest.skipIf(bpy.app.version < (4, 0), "node groups have another interface")
    def test_colliders_that_geometry_nodes_scatter(self):
        rock = new_lump("Rock", random.Random(6), collection=bpy.data.collections.new("Kit"))
        rock.gltf_components.set("physics")
        for as_instance in (False, True):
            tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
            for side in ("INPUT", "OUTPUT"):
                tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
            kinds = ("NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeInstanceOnPoints")
            points, info, scatter, output = map(tree.nodes.new, (*kinds, "NodeGroupOutput"))
            info.inputs["Object"].default_value = rock
            info.inputs["As Instance"].default_value = as_instance
            tree.links.new(points.outputs[0], scatter.inputs["Points"])
            tree.links.new(info.outputs["Geometry"], scatter.inputs["Instance"])
            tree.links.new(scatter.outputs[0], output.inputs[0])
            field = new_cube("Field")
            field.location.x = 20 * as_instance
            field.modifiers.new("Scatter", "NODES").node_group = tree
        self.assertEqual(len(self.geometry()["colliders"]), 16)
        self.assert_as_in_the_game()

    def test_a_mesh_in_a_dynamic_body_is_its_hull_and_a_sensor_stands_out(self):
        crate = new_cube("Crate")
        crate.gltf_components.set("physics", shape_type="MESH")
        self.assertEqual(len(only(crate, "physics").segments), 18)
        crate.gltf_components.set("physics", body_type="DYNAMIC")
        solid = only(crate, "physics")
        self.assertEqual(len(solid.segments), 12)
        crate.gltf_components.set("physics", physics_sensor=True)
        sensor = only(crate, "physics")
        self.assertNotIn(sensor.color, add_on("overlays.colliders").BODY_COLORS.values())
        self.assert_bounds(sensor, [-1] * 3, [1] * 3)
        length = np.linalg.norm(np.diff(sensor.segments, axis=1), axis=2).sum()
        self.assertAlmostEqual(length, 12, delta=1, msg="half of 12 edges of 2 m")
        crate.gltf_components.set("physics", physics_shapeless=True)
        self.assertEqual(figures(crate), {})

    def test_faulty_components_draw_nothing(self):
        crate = new_cube("Crate")
        for data in ('{"physics": {"physics_size": "x"}, "sound": 3}', '{"lava": 1}', "{", "[]"):
            crate.gltf_components.data = data
            self.assertEqual(figures(crate), {})


class Splines(Overlays):
    def test_the_edges_are_those_of_the_games_road(self):
        rng = random.Random(3)
        for cyclic in (False, True):
            curve = bpy.data.curves.new("Road", "CURVE")
            curve.dimensions = "3D"
            spline = curve.splines.new("BEZIER")
            spline.use_cyclic_u = cyclic
            spline.bezier_points.add(5)
            for index, point in enumerate(spline.bezier_points):
                point.co = (30 * np.cos(index), 30 * np.sin(index), rng.uniform(-9, 9))
                point.tilt, point.radius = rng.uniform(-1, 1), rng.uniform(1, 4)
                point.handle_left_type = point.handle_right_type = "AUTO"
            road = new_object(f"Road {cyclic}", curve)
            road.location, road.rotation_euler, road.scale = (1, 2, 3), (0.1, 0.2, 0.3), (2, 2, 2)
        roads = self.geometry()["roads"]
        self.assertEqual(len(roads), 2)
        for road in roads:
            obj = bpy.data.objects[road["name"]]
            ribs = z_up(road["edges"]).reshape(-1, 2, 3)
            for rib in ribs:
                distances = np.abs(only(obj, "spline.edges").segments - rib).max(axis=(1, 2))
                # The game squares the rib with the true tangent, which differs a little.
                self.assertLess(distances.min(), 0.01 * np.linalg.norm(rib[1] - rib[0]))
            gate = only(obj, "spline.start").segments
            self.assert_close([gate[0, 0], gate[2, 1]], ribs[0], 0.1)

    def test_chevrons_point_along_the_curve(self):
        curve = bpy.data.curves.new("Line", "CURVE")
        spline = curve.splines.new("POLY")
        spline.points.add(1)
        spline.points[1].co = (10, 0, 0, 1)
        *_, left, right = only(new_object("Line", curve), "spline.direction").segments
        self.assert_close([left, right], [[(4.5, 0.5, 0), (5, 0, 0)], [(5, 0, 0), (4.5, -0.5, 0)]])


class Fields(Overlays):
    def setUp(self):
        super().setUp()
        # Its X is the world's Y, and everything in its space is twice as large.
        self.obj = new_object("Sentry")
        self.obj.location, self.obj.rotation_euler.z, self.obj.scale = (
            (10, 0, 0),
            np.pi / 2,
            (2,) * 3,
        )

    def lines(self, name):
        found = figures(self.obj).get(("Sentry", name), [])
        return np.concatenate([np.zeros((0, 2, 3)), *(figure.segments for figure in found)])

    def assert_sphere(self, name, radius):
        self.assertGreater(len(self.lines(name)), 24)
        self.assert_close(np.linalg.norm(self.lines(name) - (10, 0, 0), axis=2), radius)

    def test_a_sounds_distances_are_in_metres_of_the_world(self):
        self.obj.gltf_components.set("sound", sound_reference_distance=3)
        self.assert_sphere("sound.sound_reference_distance", 3)
        self.assertEqual(len(self.lines("sound.sound_max_distance")), 0, "0 means no limit")
        self.obj.gltf_components.set("sound", sound_max_distance=40)
        self.assert_sphere("sound.sound_max_distance", 40)
        self.obj.gltf_components.set("sound", sound_spatial=False)
        self.assertEqual(figures(self.obj), {})

    def test_a_games_own_figures_come_from_its_rust_type(self):
        a, b = new_object("A"), new_object("B")
        b.location = (0, 0, 7)
        self.obj.gltf_components.set("aura", 9)
        self.obj.gltf_components.set(
            "sentry",
            # These two have Y up.
            zone=(1, 2, 3),
            gaze=(0, 0, -1),
            posts=[(0, 0, 0), (1, 0, 1)],
            beat=[(1, 0, 0), (2, 0, 0), (2, 1, 0)],
            route=[a, b],
        )
        self.assert_sphere("sentry.sight", 4)
        self.assert_sphere("aura", 9)
        self.assert_bounds(only(self.obj, "sentry.zone"), (7, -1, -2), (13, 1, 2))
        self.assert_close(self.lines("sentry.gaze")[0], [(10, 0, 0), (8, 0, 0)])
        self.assert_close(self.lines("sentry.posts[1]").mean(axis=(0, 1)), (10, 2, 2))
        legs = [figure.segments[0] for figure in figures(self.obj)["Sentry", "sentry.beat"][:2]]
        self.assert_close(legs, [[(10, 2, 0), (10, 4, 0)], [(10, 4, 0), (8, 4, 0)]])
        self.assert_close(self.lines("sentry.route")[0], [(0, 0, 0), (0, 0, 7)])
        self.assert_close(only(self.obj, "sentry.zone").color, (1, 128 / 255, 0))

    def test_lines_are_in_the_order_in_which_blender_reads_memory(self):
        self.obj.gltf_components.set("sound")
        cache = add_on("overlays.cache").Cache()
        cache.refresh(bpy.context.evaluated_depsgraph_get(), [self.obj], seconds=60)
        (group,) = cache.changed_groups
        arrays = cache.lines(group).values()
        self.assertEqual([(a.dtype, a.strides) for a in arrays], [(np.float32, (12, 4))] * 2)

    def test_an_icon_that_this_blender_lacks_is_a_dot(self):
        for key in ("sentry", "aura", "physics"):
            self.obj.gltf_components.set(key)
        cache = add_on("overlays.cache").Cache()
        cache.refresh(bpy.context.evaluated_depsgraph_get(), [self.obj], seconds=60)
        (drawing,) = cache.drawings.values()
        icons = [add_on("project").icon_of(component) for _, component in drawing.icons]
        self.assertEqual(icons, ["DOT", "HIDE_OFF"])


class References(Overlays):
    def test_an_arrow_leads_to_each_target(self):
        def lamp(collection):
            bulb = new_object("Bulb", collection=collection)
            bulb.location.z = 5
            bulb.gltf_components.set(
                "checkpoint", order=1, next=new_object("Foot", collection=collection)
            )

        nest, guard, holder = (new_object(name) for name in ("Nest", "Guard", "Lamp"))
        nest.location, guard.location, holder.location = (1, 0, 0), (0, 7, 0), (0, 0, 10)
        holder.gltf_components.set("prefab", self.export_prefab("lamp.glb", lamp))
        nest.gltf_components.set("spawner", guard=guard, waves=[{}, {"at": "Bulb"}])
        self.assert_close(only(nest, "spawner.guard").segments[0], [(1, 0, 0), (0, 7, 0)])
        self.assert_close(only(nest, "spawner.waves[1].at").segments[0], [(1, 0, 0), (0, 0, 15)])
        (arrow,) = figures(holder)["Bulb", "checkpoint.next"]
        self.assert_close(arrow.segments[0], [(0, 0, 15), (0, 0, 10)])

    def test_each_instance_points_at_its_own_member(self):
        kit = bpy.data.collections.new("Kit")
        kit.instance_offset = (1, 0, 0)
        door = new_object("Door", collection=kit)
        door.location.y = 2
        new_object("Switch", collection=kit).gltf_components.set("checkpoint", order=1, next=door)
        room = new_instance("Room", kit)
        room.location.z = 9
        (arrow,) = figures(room)["Switch", "checkpoint.next"]
        self.assert_close(arrow.segments[0], [(-1, 0, 9), (-1, 2, 9)])


class Caching(Overlays):
    def test_the_cache_equals_a_fresh_one_after_random_edits(self):
        view, rng = add_on("overlays.view"), random.Random(4)
        cache = view.views.setdefault((0, 0, "ALL"), view.View()).cache
        kit = bpy.data.collections.new("Kit")
        new_cube("Member", collection=kit).gltf_components.set("physics")
        new_instance("Instance", kit)
        for index in range(8):
            new_lump(f"Lump {index}", rng).gltf_components.set("physics")

        def lines(cache):
            depsgraph = bpy.context.evaluated_depsgraph_get()
            cache.refresh(depsgraph, bpy.context.visible_objects, seconds=60)
            groups = (cache.lines(group) for group in range(add_on("overlays.cache").GROUPS))
            return sorted(
                (c, *end) for g in groups for c, ends in g.items() for end in ends.tolist()
            )

        def reshape(obj):
            if obj.data:
                obj.data.vertices[0].co.z -= 1
                obj.data.update()

        def animate(obj):
            obj.keyframe_insert("location")
            bpy.context.scene.frame_set(bpy.context.scene.frame_current + 5)
            obj.location.x += 3
            obj.keyframe_insert("location")
            lines(cache)
            bpy.context.scene.frame_set(bpy.context.scene.frame_current - 2)

        def pick():
            return rng.choice([*bpy.data.objects])

        def adopt(obj):
            if not obj.children and obj.name != "Member" and obj != (parent := pick()):
                obj.parent = None if parent.name == "Member" else parent

        edits = [
            lambda obj: setattr(obj, "location", [rng.uniform(-9, 9) for _ in range(3)]),
            lambda obj: obj.gltf_components.set("checkpoint", order=1, next=pick()),
            lambda obj: obj.gltf_components.set("physics", body_type=rng.randrange(3)),
            lambda obj: obj.gltf_components.set("physics", shape_type=rng.choice(SHAPES)),
            lambda obj: obj.data and obj.data.gltf_components.set("physics", physics_sensor=True),
            lambda obj: obj.data and len(obj.modifiers) < 2 and obj.modifiers.new("Array", "ARRAY"),
            lambda obj: setattr(obj, "hide_viewport", not obj.hide_viewport),
            lambda obj: obj.name.startswith("Lump") and bpy.data.objects.remove(obj),
            lambda obj: new_lump("Lump", rng).gltf_components.set("physics"),
            lambda obj: setattr(kit, "instance_offset", (rng.random(), 0, 0)),
            reshape,
            animate,
            adopt,
        ]
        for step in range(150):
            index = rng.randrange(len(edits))
            edits[index](pick())
            fresh = lines(add_on("overlays.cache").Cache())
            self.assertTrue(lines(cache) == fresh, f"edit {index} at step {step}")
        self.assertGreater(len(fresh), 200)
