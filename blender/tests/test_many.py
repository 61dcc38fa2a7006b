"""Editing many owners at once, and defaults. `window.py` does the same with real keys."""

import types

import bpy
from harness import Project, enter, new_cube, new_object, press, select, widget
from test_panels import panel, text


def copy_to_selected(owner, *path, switch=False):
    """What Alt+Enter and Copy to Selected do: assign by the widget's RNA path on each object."""
    store, name = widget(owner, *path, switch=switch)
    parent, _, last = store.path_from_id(name).rpartition(".")
    for other in bpy.context.selected_objects:
        if other != owner:
            setattr(other.path_resolve(parent), last, getattr(store, name))


def reset(owner, *path, switch=False):
    """What Backspace and Reset to Default do: assign the property's own default."""
    store, name = widget(owner, *path, switch=switch)
    rna = store.bl_rna.properties[name]
    setattr(store, name, rna.default_array if getattr(rna, "is_array", False) else rna.default)


class Many(Project):
    def test_a_field_is_set_where_the_component_is_and_nothing_else_is_touched(self):
        crate, barrel, radio, bare = (new_cube(n) for n in ("Crate", "Barrel", "Radio", "Bare"))
        crate.gltf_components.set("physics")
        barrel.gltf_components.set("boost")
        barrel.gltf_components.set("physics", friction=0.25)
        radio.gltf_components.set("sound", sound_event="hum")
        # The radio's panel has been drawn, and the barrel's never.
        widget(radio, "sound", "sound_pitch")
        select(crate, barrel, radio, bare)
        enter(crate, "physics", "mass", value=7)
        copy_to_selected(crate, "physics", "mass")
        self.assertEqual(
            self.exported(),
            {
                "Crate": {"physics": True, "mass": 7},
                "Barrel": {"boost": True, "physics": True, "friction": 0.25, "mass": 7},
                "Radio": {"sound": True, "sound_event": "hum"},
                "Bare": {},
            },
        )

    def test_references_switches_items_and_variants(self):
        a, b, c, d, guard = (new_object(name) for name in ("A", "B", "C", "D", "Guard"))
        near = {"Near": {"target": guard, "distance": 8}}
        a.gltf_components.set(
            "spawner", guard=guard, cooldown=2, waves=[{"count": 9}], trigger=near
        )
        b.gltf_components.set("spawner", waves=[{}, {}], trigger={"Near": {"target": c}})
        c.gltf_components.set("spawner", trigger={"After": 4})
        d.gltf_components.set("checkpoint", order=1, next=a)
        select(a, b, c, d)
        copy_to_selected(a, "spawner", "guard")
        copy_to_selected(a, "spawner", "cooldown")
        copy_to_selected(a, "spawner", "waves", 0, "count")
        copy_to_selected(a, "spawner", "trigger", "Near", "distance")
        self.reopen()
        exported, both = self.exported(), {"guard": "Guard", "cooldown": 2}
        near = {"Near": {"target": "C", "distance": 8}}
        self.assertEqual(
            exported["B"], {"spawner": {**both, "waves": [{"count": 9}, {}], "trigger": near}}
        )
        self.assertEqual(exported["C"], {"spawner": {**both, "trigger": {"After": 4}}})
        self.assertEqual(exported["D"], {"checkpoint": {"order": 1, "next": "A"}})
        self.assertEqual(
            bpy.data.user_map()[bpy.data.objects["Guard"]] & {bpy.data.objects["D"]}, set()
        )

    def test_reset_gives_the_default_of_the_field(self):
        nest = new_cube("Nest")
        components = nest.gltf_components
        components.set("spawner", active=False, level=4, radius=9, tint=(1, 0, 0, 1), cooldown=3)
        components.set("spawner", waves=[{"count": 8}], trigger={"After": 4})
        components.set("sound", sound_distance_law="LINEAR", sound_pitch=3)
        for field in ("active", "level", "radius", "tint", "trigger"):
            reset(nest, "spawner", field)
        reset(nest, "spawner", "waves", 0, "count")
        reset(nest, "spawner", "cooldown", switch=True)
        reset(nest, "sound", "sound_distance_law")
        reset(nest, "sound", "sound_pitch")
        spawner = {"active": True, "level": 1, "radius": 2.0, "tint": [1.0] * 4, "trigger": "Start"}
        self.assert_holds(
            components.read(),
            {
                "spawner": {**spawner, "cooldown": None, "waves": [{"count": 3}]},
                "sound": {"sound_distance_law": "INVERSE", "sound_pitch": 1.0},
            },
        )


class Owners(Project):
    def new_rig(self):
        rig = new_object("Rig", bpy.data.armatures.new("Skeleton"))
        select(rig)
        bpy.ops.object.mode_set(mode="EDIT")
        for index, name in enumerate(("Hand", "Foot")):
            bone = rig.data.edit_bones.new(name)
            bone.head, bone.tail = (index, 0, 0), (index, 0, 1)
        return rig

    def test_a_bone_is_edited_in_any_mode(self):
        rig = self.new_rig()
        press("add_component", rig.data.edit_bones["Hand"], key="checkpoint")
        enter(rig.data.edit_bones["Hand"], "checkpoint", "order", value=4)
        bpy.ops.object.mode_set(mode="POSE")
        enter(rig.data.bones["Hand"], "checkpoint", "next", value=new_object("Goal"))
        bpy.ops.pose.select_all(action="SELECT")
        press("copy_to_selected", rig.data.bones["Hand"], "checkpoint")
        with self.assertRaisesRegex(ValueError, "Bone 'Foot' of 'Skeleton'"):
            rig.data.bones["Foot"].gltf_components.set("checkpoint", order=-1)
        self.reopen()
        for bone in bpy.data.armatures["Skeleton"].bones:
            expected = {"order": 4, "next": bpy.data.objects["Goal"]}
            self.assertEqual(bone.gltf_components.read(), {"checkpoint": expected})

    def test_bones_lights_and_cameras_have_a_panel(self):
        rig = self.new_rig()
        owners = {
            "bone": {"edit_bone": rig.data.edit_bones["Hand"]},
            "light": {"light": bpy.data.lights.new("Lamp", "POINT")},
            "camera": {"camera": bpy.data.cameras.new("Camera")},
        }
        for name, members in owners.items():
            kind, (owner,) = getattr(bpy.types, f"GLTF_COMPONENTS_PT_{name}"), members.values()
            self.assertTrue(kind.poll(types.SimpleNamespace(**members)), name)
            self.assertFalse(kind.poll(types.SimpleNamespace()), name)
            owner.gltf_components.set("boost", boost_speed=3)
            widget(owner, "boost", "boost_speed")
            self.assertIn("Boost Speed 3 m/s", text(panel(owner)))

    def test_lights_of_different_sorts_share_a_component(self):
        spot, sun = (new_object(k, bpy.data.lights.new(k, k)) for k in ("SPOT", "SUN"))
        camera = new_object("Camera", bpy.data.cameras.new("Camera"))
        select(spot, sun, camera)
        press("add_component", spot.data, key="health")
        enter(spot.data, "health", value=3)
        press("copy_to_selected", spot.data, "health")
        self.assertEqual(sun.data.gltf_components.read(), {"health": 3})
        self.assertEqual(camera.data.gltf_components.read(), {})
