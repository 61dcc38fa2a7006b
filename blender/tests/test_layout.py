"""Groups, hidden fields, steps, units and lists of choices, as a type's attributes ask for them."""

import json
import math
import types

import bpy
from harness import Project, add_on, enter, new_cube, new_object, press, widget
from test_panels import buttons, has_button, panel, text

# The room in the sidebar of Blender 3.4, which is the narrowest.
NARROW = 166


def shown(owner):
    add_on("ui.widgets").prepare(owner)
    return text(panel(owner))


def rna(owner, *path):
    store, name = widget(owner, *path)
    return store.bl_rna.properties[name]


class Groups(Project):
    def toggle(self, owner, key, group=""):
        press("collapse", owner, key, group=group)
        self.addCleanup(add_on("ui.editing")._toggled.clear)

    def test_static_ground_has_no_mass_or_velocity(self):
        ground = new_cube("Ground")
        ground.gltf_components.set("physics")
        for group in ("Shape", "Layers", "Motion", "Weight", "Not Used"):
            self.toggle(ground, "physics", group)
        self.assertNotRegex(shown(ground), "Mass|Velocity|Motion|Weight|Not Used")
        enter(ground, "physics", "body_type", value="DYNAMIC")
        self.assertRegex(shown(ground), "Mass .* Motion .* Linear Velocity .* Weight .* Density")

    def test_plain_fields_come_first_and_advanced_ones_are_folded(self):
        cannon = new_object("Cannon")
        cannon.gltf_components.set("cannon", spares=["Red"])
        self.assertRegex(shown(cannon), r"Side Shots 0 Aim Elevation .* Advanced \(1\)$")
        self.toggle(cannon, "cannon", "Advanced")
        self.toggle(cannon, "cannon", "Aim")
        self.assertRegex(shown(cannon), "Shots 0 Aim Advanced Spares .*Red Distance At")

    def test_a_hidden_value_is_kept_exported_and_within_reach(self):
        crate = new_cube("Crate")
        crate.gltf_components.set("physics", body_type="DYNAMIC", mass=25)
        enter(crate, "physics", "body_type", value="STATIC")
        self.assertIn("Not Used (1)", shown(crate))
        self.assertNotIn("Mass", shown(crate))
        self.assertEqual(self.exported()["Crate"]["mass"], 25)
        self.toggle(crate, "physics", "Not Used")
        self.assertTrue(has_button(panel(crate), "reset", ["physics", "mass"]))
        enter(crate, "physics", "body_type", value="DYNAMIC")
        self.assertIn("Mass 25 kg", shown(crate))

    def test_nothing_folds_an_error_away(self):
        crate = new_cube("Crate")
        faulty = {"mass": -1, "physics_offset": "x", "physics_layers": [3]}
        crate.gltf_components.data = json.dumps({"physics": faulty})
        for is_collapsed in (False, True):
            for words in ("below the minimum", "expected 3 numbers", "expected text"):
                self.assertIn(words, shown(crate))
            self.assertEqual("Friction" in shown(crate), not is_collapsed)
            self.toggle(crate, "physics")


class Numbers(Project):
    def setUp(self):
        super().setUp()
        self.cannon = new_object("Cannon")
        self.cannon.gltf_components.set("cannon")

    def test_a_soft_range_limits_a_drag_but_not_what_is_typed(self):
        shots = rna(self.cannon, "cannon", "shots")
        self.assertEqual((shots.soft_min, shots.soft_max, shots.step), (10, 50, 5))
        enter(self.cannon, "cannon", "shots", value=199)
        self.assertEqual(self.exported()["Cannon"]["cannon"]["shots"], 199)

    def test_angles_show_in_degrees_and_are_exported_in_radians(self):
        self.cannon.gltf_components.set("cannon", elevation=math.pi / 4, turn_rate=math.pi)
        self.assertIn("Elevation 45° Turn Rate (per s) 180°", shown(self.cannon))
        expected = {"elevation": math.pi / 4, "turn_rate": math.pi}
        self.assert_holds(self.exported()["Cannon"]["cannon"], expected)

    def test_a_soft_range_follows_the_unit_scale(self):
        bpy.context.scene.unit_settings.scale_length = 0.01
        add_on("project").refresh()
        distance = rna(self.cannon, "cannon", "distance_at_which_it_opens_fire")
        self.assertAlmostEqual(distance.soft_max, 2000, 2)


class Narrow(Project):
    def test_text_is_wrapped_to_its_measured_width_and_loses_nothing(self):
        module = add_on("ui.text")
        self.assertGreater(module.width_of("WWWW"), 2 * module.width_of("iiii"))
        words = "cannot read /a/long/path/without/any/space/to/break/at/lamp.glb: no such file"
        lines = module.wrap(words, 120)
        self.assertLessEqual(max(map(module.width_of, lines)), 120)
        self.assertEqual("".join(lines).replace(" ", ""), words.replace(" ", ""))

    def test_vectors_name_their_axes_and_references_their_objects(self):
        sentry = new_object("Sentry")
        sentry.gltf_components.set("sentry", gaze=[1, 2, 3], route=[new_object("Gate")])
        add_on("ui.widgets").prepare(sentry)
        place = add_on("project").components(sentry).find(("sentry",))
        painter = add_on("ui.fields").Painter(sentry)
        drawn = buttons(lambda layout: painter.component(layout, place, NARROW))
        self.assertRegex(text(drawn), r"Gaze \(Y up\) X\W+1\S* Y\W+2\S* Z\W+3.* Route Gate$")
        item = place.find(("route", 0))
        menu = text(buttons(lambda layout: painter.actions(layout, item)))
        self.assertEqual(menu, "Type a Name... Move Up Move Down Remove")

    def test_the_sidebar_counts_problems_and_spells_out_the_first_error(self):
        new_cube("Guide").hide_render = True
        for name in ("a", "b"):
            new_object(name).gltf_components.set("prefab", f"//{name}.glb")
        self.assert_refused()
        draw = bpy.types.GLTF_COMPONENTS_PT_level_sidebar.draw
        drawn = text(buttons(lambda it: draw(types.SimpleNamespace(layout=it), bpy.context)))
        self.assertRegex(drawn, "2 errors, 1 warning Object 'a': prefab")
        self.assertNotRegex(drawn, "'b'|Guide")


class Choices(Project):
    def offered(self, owner, *path):
        pick = add_on("project").components(owner).find(path).type.pick
        return add_on("ui.choices").of(pick, owner.gltf_components)

    def names(self, owner, *path):
        return [name for name, _ in self.offered(owner, *path)]

    def test_layers_and_a_game_s_own_names_are_those_that_the_file_uses(self):
        car, wall = new_cube("Car"), new_cube("Wall")
        car.gltf_components.set("physics", physics_layers=["cars"])
        wall.data.gltf_components.set("physics", physics_collides_with=["Birds", "cars", ""])
        wall.gltf_components.set("cannon", side="Red", spares=["Blue"])
        layers = self.names(car, "physics", "physics_layers", 0)
        self.assertEqual(layers, ["Birds", "cars", "default"])
        self.assertEqual(self.names(wall, "cannon", "side"), ["Blue", "Red"])

    def test_each_offered_mesh_can_be_exported_as_a_collider(self):
        rock = new_cube("Rock")
        rock.gltf_components.set("physics")
        new_cube("Rock Hull").data.name = "Cube.007"
        new_object("No Faces", bpy.data.meshes.new("No Faces"))
        bpy.data.objects.remove(new_cube("Deleted"))
        offered = self.offered(rock, "physics", "physics_mesh")
        self.assertEqual(offered, [("Cube.007", "Rock Hull"), ("Rock", "")])
        for name, _ in offered:
            enter(rock, "physics", "physics_mesh", value=name)
            self.assertEqual(self.exported()["Rock"]["physics_mesh"], name)

    def test_sounds_come_from_banks_and_files_under_the_asset_root(self):
        (self.assets / "audio").mkdir(parents=True)
        (self.assets / "audio/Horn.WAV").touch()
        (self.folder / "outside.wav").touch()
        bank = {
            "format": "gltf-components-sound-bank",
            "version": 1,
            "events": {"event:/crowd": {}},
        }
        (self.assets / "audio/bank.json").write_text(json.dumps(bank))
        (self.assets / "broken.json").write_text(json.dumps(bank)[:-9])
        (self.assets / "other.json").write_text('{"events": {"no sound": 1}}')
        radio = new_object("Radio")
        radio.gltf_components.set("sound", sound_event="jingle")
        expected = ["event:/crowd", "file:audio/Horn.WAV", "jingle"]
        self.assertEqual(self.names(radio, "sound", "sound_event"), expected)

    def test_clips_are_those_at_and_below_the_object(self):
        def animate(obj, name):
            for frame in (1, 9):
                obj.location.x = frame
                obj.keyframe_insert("location", frame=frame)
            obj.animation_data.action.name = name

        file = self.export_prefab("fan.glb", lambda c: animate(new_cube("F", collection=c), "Spin"))
        mill = new_object("Mill")
        animate(new_cube("Door", parent=mill), "Open")
        animate(new_cube("Stranger"), "Walk")
        new_object("Fan", parent=mill).gltf_components.set("prefab", file)
        mill.gltf_components.set("animation_player")
        self.assertEqual(self.names(mill, "animation_player", "clip"), ["Open", "Spin"])
