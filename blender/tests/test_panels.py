"""What the panels draw, read back from a real layout. `window.py` tries them in a window."""

import contextlib
import os
import types

import bpy
from harness import Project, add_on, new_cube, new_object
from test_round_trip import fill_oddments, fill_spawner


@contextlib.contextmanager
def without_standard_error():
    """Blender has no icons in the background, and says so for each button."""
    saved, null = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(null)


def buttons(draw):
    """Every button that `draw` puts in a layout."""

    def flatten(items):
        for item in items:
            yield from flatten(item["items"]) if "items" in item else [item]

    with without_standard_error():
        layout = bpy.context.window_manager.popmenu_begin__internal("").layout
        draw(layout)
    return list(flatten(layout.introspect()))


def panel(owner):
    return buttons(lambda layout: add_on("ui.panels").draw_components(layout, owner))


def text(drawn):
    return " ".join(button["draw_string"] for button in drawn if button["draw_string"])


class Panels(Project):
    def test_every_field_has_a_label_and_a_widget(self):
        nest = new_object("Nest")
        fill_spawner(nest, new_object("Guard"), "//horn.ogg")
        fill_oddments(nest)
        widgets = add_on("ui.widgets")
        widgets.prepare(nest)
        drawn = panel(nest)
        properties = {b["rna"].partition("[")[0] for b in drawn if "rna" in b}
        for place in add_on("project").components(nest).walk():
            if place.type in widgets.names and place.path[-1] != "seed":
                self.assertIn(f"Cell.{widgets.names[place.type]}", properties, str(place))
        for words in ("Spawner", "Radius", "Guard", "Big Sword", "Wind (Y up)", str(2**64 - 1)):
            self.assertIn(words, text(drawn))

    def test_unknown_and_faulty_data_is_shown(self):
        crate = new_cube("Crate")
        crate.gltf_components.data = '{"lava": {"heat": 9}, "physics": {"mass": "x", "mas": 2}}'
        add_on("ui.widgets").prepare(crate)
        shown = text(panel(crate))
        for words in ("lava (unknown)", '{"heat": 9}', "expected a number", "did you mean 'mass'"):
            self.assertIn(words, shown)

    def test_an_override_shows_what_it_leaves_alone(self):
        holder = new_object("Holder")
        holder.gltf_components.set("prefab", "//lamp.glb")
        holder.gltf_components.override("Pole", "checkpoint", order=7)
        holder.gltf_components.override("Pole", "boost", None)
        add_on("ui.widgets").prepare(holder)
        self.assertRegex(text(panel(holder)), "Pole.*Boost Removed.*Order 7 Next As in the prefab")

    def test_the_level_panel_lists_the_problems(self):
        new_object("Holder").gltf_components.set("prefab", "//lamp.glb")
        self.assert_refused()
        draw = bpy.types.GLTF_COMPONENTS_PT_level.draw
        drawn = buttons(lambda layout: draw(types.SimpleNamespace(layout=layout), bpy.context))
        self.assertIn("Object 'Holder': prefab:", text(drawn))
        self.assertIn('select_object(name="Holder")', drawn[-1]["operator"])
