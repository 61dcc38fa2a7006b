"""A level depends on what the artist made, and never on how it is being viewed or edited."""

import bmesh
import bpy
import ingredients as make
from drawing import Gltf, assert_same_picture, in_viewport
from harness import Project, add_on, latest_report, new_cube, new_object, select


def enter(mode, *objects):
    select(*objects)
    bpy.ops.object.mode_set(mode=mode)


def new_doorway():
    """A wall with a Boolean modifier, which Edit Mode does not show."""
    wall, cutter = new_cube("Wall"), new_cube("Cutter")
    cutter.scale, cutter.gltf_components.leave_out = (0.5, 2, 0.5), True
    # Without one, Blender 3.4 numbers the materials of the cut faces by chance.
    for obj in (wall, cutter):
        obj.data.materials.append(bpy.data.materials.get("Brick") or make.new_material("Brick"))
    wall.modifiers.new("Door", "BOOLEAN").object = cutter
    return wall


def new_hill():
    select(hill := new_cube("Hill"))
    hill.modifiers.new("Detail", "MULTIRES")
    bpy.ops.object.multires_subdivide(modifier="Detail")
    return hill


def raise_a_corner(obj):
    draft = bmesh.from_edit_mesh(obj.data)
    next(iter(draft.verts)).co.z -= 1
    bmesh.update_edit_mesh(obj.data)


class ExportLevel(Project):
    def level_bytes(self):
        self.level.export()
        return self.file.read_bytes()

    def test_an_edit_that_is_still_in_edit_mode_is_exported_finished(self):
        wall, proxy = new_doorway(), new_cube("Proxy")
        body = make.new_skinned("Body", make.new_rig("Rig"))
        new_object("Twin", proxy.data).hide_set(True)
        new_cube("Statue").gltf_components.set("physics", physics_mesh="Proxy")
        before = self.level_bytes()
        enter("EDIT", wall, proxy, body)
        for obj in (wall, proxy, body):
            raise_a_corner(obj)
        edited = self.level_bytes()
        bpy.ops.object.mode_set(mode="OBJECT")
        self.assertNotEqual(edited, before)
        self.assertEqual(edited, self.level_bytes())

    def test_the_objects_in_a_mode_and_the_selection_stay(self):
        wall, crate, other = new_doorway(), new_cube("Crate"), new_cube("Other")
        enter("EDIT", wall, crate)
        crate.select_set(False)
        other.select_set(True)
        self.level.export()
        self.assertEqual([each.mode for each in (wall, crate, other)], ["EDIT", "EDIT", "OBJECT"])
        self.assertEqual(set(bpy.context.selected_objects), {wall, other})
        self.assertEqual(bpy.context.object, wall)

    def test_an_object_that_is_hidden_while_it_is_edited(self):
        wall = new_doorway()
        before = self.level_bytes()
        enter("EDIT", wall)
        wall.hide_viewport = True
        self.assertEqual(self.level_bytes(), before)
        self.assertEqual((wall.mode, wall.hide_viewport), ("EDIT", True))

    def test_an_object_whose_kept_collection_is_unticked_while_it_is_edited(self):
        wall, top = new_doorway(), bpy.context.scene.collection
        self.level.keep_unticked(walls := make.new_collection("Walls", top))
        walls.objects.link(wall)
        top.objects.unlink(wall)
        before = self.level_bytes()
        enter("EDIT", wall)
        bpy.context.view_layer.layer_collection.children["Walls"].exclude = True
        self.assertEqual(self.level_bytes(), before)
        self.assertEqual((wall.mode, wall.users_collection), ("EDIT", (walls,)))

    def test_an_armature_stays_in_pose_mode_while_its_weights_are_painted(self):
        body = make.new_skinned("Body", rig := make.new_rig("Rig"))
        enter("WEIGHT_PAINT", body, rig)
        self.level.export()
        self.assertEqual((body.mode, rig.mode), ("WEIGHT_PAINT", "POSE"))

    def test_a_linked_object_that_its_library_was_painting(self):
        enter("TEXTURE_PAINT", new_doorway())
        self.level.export()
        finished = Gltf(self.file).triangles()
        bpy.ops.wm.save_as_mainfile(filepath=str(library := self.folder / "kit.blend"), copy=True)
        bpy.ops.wm.open_mainfile(filepath=str(self.blend))
        with bpy.data.libraries.load(str(library), link=True) as (_, linked):
            linked.objects = ["Wall"]
        bpy.context.scene.collection.objects.link(linked.objects[0])
        self.level.export(self.file)
        assert_same_picture(Gltf(self.file).triangles(), finished)

    def test_markers_do_not_switch_the_artists_camera(self):
        scene = bpy.context.scene
        first, second = (new_object(name, bpy.data.cameras.new(name)) for name in "AB")
        scene.timeline_markers.new("Start", frame=1).camera = first
        make.animate(first, "location", (1, (0, 0, 0)), (9, (0, 0, 1)))
        scene.frame_set(5)
        scene.camera = second
        self.level.export()
        self.assertEqual(scene.camera, second)

    def test_a_mesh_that_is_edited_in_another_scene(self):
        wall, level = new_doorway(), self.level
        before = self.level_bytes()
        workshop = bpy.context.window.scene = bpy.data.scenes.new("Workshop")
        enter("EDIT", twin := new_object("Twin", wall.data, collection=workshop.collection))
        level.export()
        self.assertEqual(self.file.read_bytes(), before)
        self.assertEqual((twin.mode, bpy.context.window.scene), ("EDIT", workshop))

    def test_brush_modes_hide_no_modifier(self):
        hill, wall = new_hill(), new_doorway()
        wall.modifiers.new("Fewer", "DECIMATE").ratio = 0.5
        before = self.level_bytes()
        for obj in (hill, wall):
            for mode in ("SCULPT", "WEIGHT_PAINT", "TEXTURE_PAINT"):
                enter(mode, obj)
                self.assertEqual(self.level_bytes(), before, (obj.name, mode))
                self.assertEqual(obj.mode, mode)
                self.assertIsNone(bpy.context.id_data, "Blender would crash in the next file")
                bpy.ops.object.mode_set(mode="OBJECT")

    def test_simplify_is_not_in_the_level(self):
        rock, render = new_cube("Rock"), bpy.context.scene.render
        rock.modifiers.new("Smooth", "SUBSURF").levels = 2
        render.use_simplify, render.simplify_subdivision = True, 0
        self.level.export()
        self.assertEqual(len(Gltf(self.file).triangles()[""]), 192)
        self.assertEqual((render.use_simplify, len(in_viewport()[""])), (True, 12))

    def new_lift(self):
        lift = new_cube("Lift")
        make.animate(lift, "location", (1, (0, 0, 0)), (21, (0, 0, 6)))
        animation = lift.animation_data
        strip = animation.nla_tracks.new().strips.new("Rise", 1, animation.action)
        animation.action = None
        return lift, strip

    def test_what_a_strip_poses_stays_as_the_artist_has_it(self):
        lift, _ = self.new_lift()
        before = self.level_bytes()
        bpy.context.scene.frame_set(11)
        lift.location.x = 5
        self.assertEqual(self.level_bytes(), before)
        self.assert_holds(list(lift.location), [5.0, 0.0, 3.0])

    def test_tweak_mode(self):
        lift, strip = self.new_lift()
        before, animation = self.level_bytes(), lift.animation_data
        animation.nla_tracks.active, strip.select = animation.nla_tracks[0], True
        animation.use_tweak_mode = True
        is_tweaking = animation.use_tweak_mode
        self.assertEqual(self.level_bytes(), before)
        self.assertEqual(animation.use_tweak_mode, is_tweaking)


class Live(Project):
    def synced(self):
        self.level.live = True
        self.level.sync()
        self.assertFalse(add_on("live").is_paused(bpy.context.scene))
        return Gltf(self.file)

    def test_an_unfinished_object_waits_and_the_others_go_on(self):
        wall, crate = new_doorway(), new_cube("Crate")
        moss = new_cube("Moss")
        moss.modifiers.new("Cling", "SHRINKWRAP").target = wall
        finished = self.synced().json["meshes"]
        enter("EDIT", wall)
        raise_a_corner(wall)
        crate.location.x = 4
        gltf = self.synced()
        self.assertEqual(gltf.json["meshes"], finished)
        self.assertEqual(gltf.nodes[gltf.named("Crate")[0]]["translation"], [4, 0, 0])
        bpy.ops.object.mode_set(mode="OBJECT")
        bpy.data.objects["Cutter"].hide_set(True)
        assert_same_picture(self.synced().triangles(), in_viewport())

    def test_it_can_be_switched_on_in_a_mode(self):
        hill = new_hill()
        finished = in_viewport()
        enter("SCULPT", hill)
        assert_same_picture(self.synced().triangles(), finished)
        self.assertEqual(hill.mode, "SCULPT")

    def test_without_a_finished_mesh_it_waits_for_object_mode(self):
        wall = new_doorway()
        self.synced()
        before = self.file.read_bytes()
        enter("EDIT", wall)
        # An undo does this.
        add_on("export.level").forget()
        self.level.sync()
        self.assert_one(list(map(str, latest_report())), "'Wall'", "waits")
        self.assertEqual((self.file.read_bytes(), wall.mode), (before, "EDIT"))
        bpy.ops.object.mode_set(mode="OBJECT")
        self.synced()

    def test_a_collision_mesh_and_a_hidden_twin_follow_edit_mode(self):
        proxy = new_cube("Proxy")
        new_object("Twin", proxy.data).hide_set(True)
        new_cube("Statue").gltf_components.set("physics", physics_mesh="Proxy")
        self.synced()
        enter("EDIT", proxy)
        raise_a_corner(proxy)
        gltf = self.synced()
        meshes = (each for each in gltf.json["meshes"] if each["name"] == "Proxy")
        places = (each["primitives"][0]["attributes"]["POSITION"] for each in meshes)
        self.assertEqual({gltf.json["accessors"][index]["min"][1] for index in places}, {-2})
