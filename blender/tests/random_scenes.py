"""Seeded random scenes, random edits to them, and the export that knows nothing of earlier ones."""

import json
import math
import random

import bpy
import ingredients as make
from drawing import Gltf
from harness import add_on, new_cube, new_object
from mathutils import Matrix


class Artist:
    """Holds no reference to Blender's data, so it can go on after an undo."""

    def __init__(self, seed, hides=True):
        """`hides` allows the edits that the viewport does not show, or Blender does not report."""
        self.random = random.Random(seed)
        self.count = 0
        self.edits = [getattr(self, name) for name in dir(self) if name.startswith("edit_")]
        if hides:
            self.edits += [self.hide, self.scrub, self.leave_out, self.custom_property]

    def name(self, kind):
        self.count += 1
        return f"{kind}{self.count}"

    def vector(self, size):
        return [self.random.uniform(-size, size) for _ in range(3)]

    def pick(self, among=None, where=lambda _: True):
        among = bpy.data.objects if among is None else among
        found = sorted(filter(where, among), key=lambda each: each.name)
        return self.random.choice(found) if found else None

    def pick_mesh(self, where=lambda _: True):
        return self.pick(where=lambda obj: obj.type == "MESH" and where(obj))

    def build(self, size):
        for index in range(3):
            make.new_material(f"Paint{index}", (index / 3, 0.5, 0.5, 1))
        top = bpy.context.scene.collection
        bpy.context.scene.frame_end = 12
        make.new_collection("Yard", top)
        # A kit instances and scatters only earlier ones, so nothing contains itself.
        for level in range(2):
            kit = make.new_collection(f"Kit{level}")
            kit.instance_offset, kit.use_fake_user = self.vector(3), True
            part = make.new_collection(f"Part{level}", kit)
            for collection in (kit, kit, part):
                self.add(collection, level)
        for _ in range(size):
            self.edit_add()

    def add(self, collection, level):
        """Add one of the ingredients, which may use the kits below `level`."""
        kinds = [self.cube, self.cube, self.road, self.rig, self.morph, self.lamp, self.lift]
        kinds += [self.fan, self.door, self.turret, self.dancer]
        if level:
            kinds += [self.instance, self.instance, self.scattered, self.particles, self.vertices]
        kit = bpy.data.collections.get(f"Kit{self.random.randrange(level or 1)}")
        parent = (
            self.pick(collection.objects, can_be_parent) if self.random.random() < 0.4 else None
        )
        obj = self.random.choice(kinds)(collection, kit)
        # Blender rounds hair on a moving emitter differently each time that it works it out.
        obj.parent = parent = None if obj.particle_systems else parent
        if parent and parent.pose:
            obj.parent_type, obj.parent_bone = "BONE", "Arm"
        self.place(obj)
        if obj.type == "MESH" and self.random.random() < 0.5:
            self.set_physics(obj)

    def place(self, obj):
        obj.location, obj.rotation_euler = self.vector(9), self.vector(math.pi)
        obj.scale = [self.random.choice((1, 1, 0.5, 2, -1))] * 3
        # This gives shear to what is below it, and so does a parent's inverse.
        obj.scale.x *= self.random.choice((1, 1, 1.5))
        if obj.parent and self.random.random() < 0.3:
            obj.matrix_parent_inverse = Matrix.Diagonal((1, 0.5, 1.5, 1))

    def set_physics(self, obj):
        obj.gltf_components.set(
            "physics",
            body_type=self.random.choice(("STATIC", "DYNAMIC", "KINEMATIC")),
            shape_type=self.random.choice(("BOX", "SPHERE", "CONVEX")),
            mass=self.random.randrange(1, 99),
        )

    def cube(self, collection, _kit):
        obj = new_cube(self.name("Cube"), collection=collection)
        obj.data.materials.append(self.pick(bpy.data.materials))
        obj.data.materials.append(self.pick(bpy.data.materials))
        obj.data.polygons[0].material_index = 1
        return obj

    def road(self, collection, _kit):
        obj = make.new_road(self.name("Road"), collection=collection)
        obj.data.materials.append(self.pick(bpy.data.materials))
        return obj

    def rig(self, collection, _kit):
        rig = make.new_rig(self.name("Rig"), collection)
        unweighted = self.random.randrange(2)
        make.new_skinned(self.name("Body"), rig, unweighted, collection=collection).location.z = 1
        rig.pose.bones["Arm"].rotation_quaternion = (1, *self.vector(1))
        return rig

    def morph(self, collection, _kit):
        obj = make.new_wedged(self.name("Morph"), collection=collection)
        make.add_shape_key(obj, value=self.random.random())
        return obj

    def lamp(self, collection, _kit):
        name = self.name("Lamp")
        return new_object(name, bpy.data.lights.new(name, "SPOT"), collection=collection)

    def lift(self, collection, _kit):
        obj = new_cube(self.name("Lift"), collection=collection)
        make.animate(obj, "delta_location", (4, self.vector(5)), (1, self.vector(5)))
        return obj

    def fan(self, collection, _kit):
        obj = new_cube(self.name("Fan"), collection=collection)
        make.drive(obj, "delta_rotation_euler", 2, f"frame * {self.random.random():.2f}")
        return obj

    def door(self, collection, _kit):
        obj = new_cube(self.name("Door"), collection=collection)
        track = obj.animation_data_create().nla_tracks.new()
        for start in (1, 6):
            make.animate(obj, "delta_location", (1, self.vector(5)), (3, self.vector(5)))
            action = make.take_action(obj, self.name("Swing"))
            track.strips.new(action.name, start, action).scale = self.random.choice((1, 1.5))
        return obj

    def turret(self, collection, _kit):
        # Blender evaluates a target that is in no scene, though not again after an edit.
        goal = self.lift(bpy.context.scene.collection, None)
        goal.name = self.name("Goal")
        obj = new_cube(self.name("Turret"), collection=collection)
        obj.constraints.new("DAMPED_TRACK").target = goal
        return obj

    def dancer(self, collection, kit):
        rig = self.rig(collection, kit)
        rig.data.bones["Root"].use_deform = self.random.random() < 0.7
        for is_stashed in (True, False):
            keys = ((frame, (1, *self.vector(1))) for frame in (6, 1))
            make.animate(rig.pose.bones["Arm"], "rotation_quaternion", *keys)
            if is_stashed:
                make.push_down(rig, make.take_action(rig, self.name("Step"))).mute = True
        (body,) = rig.children
        key = make.add_shape_key(body)
        key.vertex_group = "Root"
        make.animate(key, "value", (5, 1), (1, 0.25))
        return rig

    def instance(self, collection, kit):
        return make.instance_of(kit, self.name("Instance"), collection=collection)

    def field(self, collection):
        mesh = bpy.data.meshes.new(self.name("Field"))
        mesh.from_pydata([self.vector(9) for _ in range(3)], [], [(0, 1, 2)])
        return new_object(mesh.name, mesh, collection=collection)

    def scattered(self, collection, kit):
        field, rock = self.field(collection), self.pick(kit.all_objects, is_rock)
        source = rock if rock and self.random.random() < 0.7 else kit
        make.scatter(field, source, self.random.random() < 0.5, self.random.random() < 0.5)
        return field

    def particles(self, collection, kit):
        # Blender does not evaluate a particle's object again unless that is in the scene.
        field = self.field(collection)
        make.add_particles(field, self.cube(bpy.context.scene.collection, kit), 2)
        return field

    def vertices(self, collection, _kit):
        field = self.field(collection)
        field.instance_type = "VERTS"
        new_cube(self.name("Coin"), parent=field, collection=collection)
        return field

    def edit(self):
        """Make one edit, and return its name."""
        edit = self.random.choice(self.edits)
        edit()
        return edit.__name__

    def edit_add(self):
        if len(bpy.context.scene.objects) < 30:
            top = bpy.context.scene.collection
            self.add(self.random.choice((top, top, bpy.data.collections["Yard"])), 2)

    def edit_move(self):
        if obj := self.pick(where=lambda obj: not obj.name.startswith("Coin")):
            self.place(obj)

    edit_move_again = edit_move

    def edit_component(self):
        owner = self.pick(where=lambda obj: obj.type != "CURVE")
        if owner and owner.gltf_components.read() and self.random.random() < 0.3:
            owner.gltf_components.remove(next(iter(owner.gltf_components.read())))
        elif owner:
            self.set_physics(owner)

    def edit_shared_component(self):
        data = bpy.data
        blocks = self.random.choice((data.meshes, data.materials, data.collections, data.scenes))
        if owner := self.pick(blocks):
            owner.gltf_components.set("sound", sound_event=self.name("event:/"))

    def custom_property(self):
        if obj := self.pick(bpy.context.scene.objects):
            obj["note"] = self.name("Note")

    def edit_rename(self):
        data = bpy.data
        if block := self.pick(self.random.choice((data.objects, data.objects, data.materials))):
            block.name = self.name(block.name.rstrip("0123456789."))

    def edit_duplicate(self):
        obj = self.pick(bpy.context.scene.objects, lambda each: not each.name.startswith("Coin"))
        if obj and len(bpy.context.scene.objects) < 30:
            twin = obj.copy()
            obj.users_collection[0].objects.link(twin)
            twin.location.y += 3

    def edit_delete(self):
        among = bpy.data.objects if self.random.random() < 0.1 else bpy.context.scene.objects
        if obj := self.pick(among):
            bpy.data.objects.remove(obj)

    def edit_reparent(self):
        objects = bpy.context.scene.objects
        obj = self.pick(objects, lambda each: not each.children and each.parent_type == "OBJECT")
        if obj and not obj.name.startswith(("Body", "Goal")) and not obj.particle_systems:
            obj.parent = self.pick(objects, lambda each: each != obj and can_be_parent(each))

    def edit_mesh(self):
        if obj := self.pick_mesh(lambda obj: not obj.data.shape_keys):
            obj.data.vertices[0].co.z += 0.5
            obj.data.update()

    def edit_curve(self):
        if curve := self.pick(bpy.data.curves, lambda each: each.splines):
            curve.splines[0].bezier_points[1].co = self.vector(6)

    def edit_modifier(self):
        if obj := self.pick_mesh(lambda obj: obj.name.startswith(("Cube", "Morph"))):
            obj.modifiers.clear() if obj.modifiers else obj.modifiers.new("Twice", "ARRAY")

    def edit_slot(self):
        if obj := self.pick_mesh(lambda obj: obj.material_slots):
            obj.material_slots[0].link = self.random.choice(("OBJECT", "DATA"))
            obj.material_slots[0].material = self.pick(bpy.data.materials)

    def edit_material(self):
        if material := self.pick(bpy.data.materials):
            make.shader(material).inputs["Roughness"].default_value = self.random.random()

    def edit_light(self):
        if light := self.pick(bpy.data.lights):
            light.energy = self.random.uniform(1, 99)

    def edit_pose(self):
        if rig := self.pick(where=lambda obj: obj.pose):
            rig.pose.bones["Root"].rotation_quaternion = (1, *self.vector(1))

    def edit_shape_key(self):
        if obj := self.pick_mesh(lambda obj: obj.data.shape_keys):
            key = obj.data.shape_keys.key_blocks[1]
            if self.random.random() < 0.5 and not obj.data.shape_keys.animation_data:
                key.value = self.random.random()
            else:
                key.data[2].co.x += 0.5

    def edit_keyframe(self):
        if obj := self.pick(
            where=lambda obj: obj.animation_data and not obj.name.startswith("Body")
        ):
            make.animate(obj, "delta_location", (self.random.choice((1, 4)), self.vector(5)))
            bpy.context.scene.frame_set(bpy.context.scene.frame_current)

    def edit_strip(self):
        if obj := self.pick(where=lambda obj: obj.animation_data and obj.animation_data.nla_tracks):
            obj.animation_data.nla_tracks[0].strips[0].use_reverse ^= True

    def edit_offset(self):
        bpy.data.collections[f"Kit{self.random.randrange(2)}"].instance_offset = self.vector(3)

    def edit_scatter(self):
        if tree := self.pick(bpy.data.node_groups):
            tree.nodes["Instance on Points"].inputs["Rotation"].default_value = self.vector(3)

    def hide(self):
        layer, way = bpy.context.view_layer, self.random.randrange(3)
        if way == 0:
            layer.layer_collection.children["Yard"].exclude ^= True
        elif way == 1 and (obj := self.pick(layer.objects)):
            obj.hide_set(not obj.hide_get())
        elif obj := self.pick():
            obj.hide_viewport ^= True

    def scrub(self):
        bpy.context.scene.frame_set(self.random.choice((1, 3, 9)))

    def leave_out(self):
        among = self.random.choice((bpy.data.objects, bpy.data.objects, bpy.data.collections))
        if block := self.pick(among):
            block.gltf_components.leave_out ^= True


def can_be_parent(obj):
    return obj.instance_type in ("NONE", "COLLECTION") and not obj.particle_systems


def is_rock(obj):
    return obj.name.startswith(("Cube", "Lift", "Road"))


def export_uncached(file):
    """Export the scene with empty caches, and leave the add-on's own as they are."""
    with add_on("export.scene.stage").Stage(bpy.context.scene) as stage:
        return add_on("export.builder").Builder(file).build(stage, None)


def differences(found, expected, where=""):
    """Where two JSON values differ by more than rounding."""
    if isinstance(found, dict) and isinstance(expected, dict) and found.keys() == expected.keys():
        where += f" ({found['name']})" if "name" in found else ""
        return [each for k in found for each in differences(found[k], expected[k], f"{where}/{k}")]
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        pairs = enumerate(zip(found, expected, strict=True))
        return [each for index, pair in pairs for each in differences(*pair, f"{where}/{index}")]
    if isinstance(found, int | float) and isinstance(expected, int | float):
        is_same = math.isclose(found, expected, rel_tol=1e-4, abs_tol=1e-4)
    else:
        is_same = found == expected
    return (
        [] if is_same else [f"{where}: {json.dumps(found)[:300]} for {json.dumps(expected)[:300]}"]
    )


def decoded(file):
    """A level's JSON with the numbers of each accessor in place of its index."""
    gltf = Gltf(file)
    level = {k: v for k, v in gltf.json.items() if k not in ("accessors", "bufferViews", "buffers")}

    def decode(table, *names):
        table.update({name: gltf.accessor(table[name]).ravel().tolist() for name in names or table})

    for node in gltf.nodes:
        still = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
        node.update(still | node)
    for mesh in gltf.json["meshes"]:
        # A collider's mesh is made with the instances' matrices, whose last bits may differ.
        if mesh["name"] == "Instance":
            del mesh["extras"]
        for part in mesh["primitives"]:
            decode(part, "indices")
            for table in (part["attributes"], *part.get("targets", ())):
                decode(table)
    for skin in gltf.json["skins"]:
        decode(skin, "inverseBindMatrices")
    for sampler in (
        each for animation in gltf.json["animations"] for each in animation["samplers"]
    ):
        decode(sampler, "input", "output")
    return level


def assert_same_level(file, other, what):
    assert not (found := differences(decoded(file), decoded(other))), f"{what}: {found[:3]}"
