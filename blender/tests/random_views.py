"""The ways in which an artist looks at a random scene and works on it, without changing it."""

from functools import partial

import bpy
import ingredients as make
from harness import new_cube, new_object, select

_BRUSHES = ("SCULPT", "WEIGHT_PAINT", "VERTEX_PAINT", "TEXTURE_PAINT")
# The modes that are entered, by the start of an object's name.
_MODES = {
    "Wall": ("EDIT", *_BRUSHES),
    "Hill": ("EDIT", "SCULPT"),
    "Cube": ("EDIT", "SCULPT"),
    "Coin": ("EDIT",),
    "Body": ("EDIT", "WEIGHT_PAINT"),
    "Morph": ("EDIT", "SCULPT"),
    "Rig": ("EDIT", "POSE"),
    "Road": ("EDIT",),
    "Cage": ("EDIT",),
    "Sign": ("EDIT",),
    "Field": ("EDIT", "PARTICLE_EDIT"),
}


class Viewer:
    def __init__(self, artist):
        """Adds one of each thing that some mode or view shows otherwise than it is."""
        self.artist, self.random = artist, artist.random
        top = bpy.context.scene.collection
        for add in (
            artist.cube,
            artist.rig,
            artist.morph,
            artist.road,
            artist.particles,
            artist.vertices,
        ):
            add(top, None)
        new_object("Sign", bpy.data.curves.new("Sign", "FONT")).data.body = "I"
        wall, cutter, hill = map(new_cube, ("Wall", "Cutter", "Hill"))
        cutter.scale = (0.5, 2, 0.5)
        # Without one, Blender 3.4 numbers the materials of a Boolean's faces by chance.
        for obj in (wall, cutter):
            obj.data.materials.append(bpy.data.materials[0])
        # Vertex Paint would add this.
        wall.data.color_attributes.new("Color", "BYTE_COLOR", "CORNER")
        wall.data.color_attributes.active_color_index = 0
        wall.data.color_attributes.render_color_index = 0
        wall.modifiers.new("Door", "BOOLEAN").object = cutter
        wall.modifiers.new("Smooth", "SUBSURF")
        cage = new_object("Cage", bpy.data.lattices.new("Cage"))
        cage.data.points[0].co_deform.x -= 0.5
        cutter.modifiers.new("Bend", "LATTICE").object = cage
        select(hill)
        hill.modifiers.new("Detail", "MULTIRES")
        bpy.ops.object.multires_subdivide(modifier="Detail")
        make.animate(hoist := new_cube("Hoist"), "delta_scale", (1, (1, 1, 1)), (4, (2, 2, 2)))
        animation = hoist.animation_data
        animation.nla_tracks.active = track = animation.nla_tracks.new()
        track.strips.new("Grow", 1, animation.action).select = True
        animation.action = None
        bpy.context.scene.gltf_components_level.keep_unticked(bpy.data.collections["Yard"])

    def rounds(self):
        """Every mode once, each with two views that are switched, in any order."""
        modes = [partial(self.enter, name, mode) for name in _MODES for mode in _MODES[name]]
        views = [getattr(self, name) for name in dir(self) if name.startswith("view_")]
        self.random.shuffle(modes)
        self.random.shuffle(views)
        for index, mode in enumerate(modes):
            steps = [mode, *(views[(2 * index + n) % len(views)] for n in range(2))]
            yield self.random.sample(steps, len(steps))

    def enter(self, name, mode):
        def can_enter(obj):
            is_suited = mode != "PARTICLE_EDIT" or obj.particle_systems
            return obj.name.startswith(name) and obj.visible_get() and is_suited

        bpy.context.view_layer.update()
        if obj := self.artist.pick(bpy.context.view_layer.objects, can_enter):
            select(obj)
            bpy.ops.object.mode_set(mode=mode)

    def leave_mode(self):
        if bpy.context.object and bpy.context.object.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")

    def idle_object(self):
        bpy.context.view_layer.update()
        return self.artist.pick(bpy.context.view_layer.objects, lambda obj: obj.mode == "OBJECT")

    def view_selection(self):
        obj = self.idle_object()
        obj.select_set(not obj.select_get())

    def view_frame(self):
        bpy.context.scene.frame_set(self.random.choice((1, 3, 9)), subframe=self.random.random())

    def view_preview_range(self):
        scene = bpy.context.scene
        scene.use_preview_range ^= True
        scene.frame_preview_start, scene.frame_preview_end = 2, 3

    def view_eye(self):
        obj = self.idle_object()
        obj.hide_set(not obj.hide_get())

    def view_disabled(self):
        self.artist.pick(where=lambda obj: obj.mode == "OBJECT").hide_viewport ^= True

    def view_collection(self):
        yard = bpy.context.view_layer.layer_collection.children["Yard"]
        ways = ((yard, "exclude"), (yard, "hide_viewport"), (yard.collection, "hide_viewport"))
        struct, name = self.random.choice(ways)
        if all(obj.mode == "OBJECT" for obj in yard.collection.objects):
            setattr(struct, name, not getattr(struct, name))

    def view_simplify(self):
        render = bpy.context.scene.render
        render.use_simplify, render.simplify_subdivision = not render.use_simplify, 0

    def view_as_bounds(self):
        self.idle_object().display_type = self.random.choice(("BOUNDS", "WIRE", "TEXTURED"))

    def view_rest_position(self):
        for armature in bpy.data.armatures:
            armature.pose_position = "POSE" if armature.pose_position == "REST" else "REST"

    def view_pinned_key(self):
        if obj := self.artist.pick_mesh(lambda obj: obj.data.shape_keys):
            obj.show_only_shape_key ^= True

    def view_tweak_mode(self):
        if obj := self.artist.pick(where=lambda obj: obj.name.startswith("Hoist")):
            obj.animation_data.use_tweak_mode ^= True

    def view_previews(self):
        bpy.context.scene.gltf_components_level.show_prefabs ^= True

    def state(self):
        """What an export has to leave as it is."""
        bpy.context.view_layer.update()
        scene = bpy.context.scene
        objects = {
            obj.name: [
                *(obj.mode, obj.select_get(), obj.visible_get(), obj.hide_viewport),
                *(obj.show_only_shape_key, obj.pose and obj.data.pose_position),
                obj.animation_data and obj.animation_data.use_tweak_mode,
                [*obj.delta_location, *obj.delta_scale],
                sorted(collection.name for collection in obj.users_collection),
            ]
            for obj in bpy.data.objects
        }
        active = bpy.context.object and bpy.context.object.name
        return [objects, active, scene.frame_float, scene.render.use_simplify]
