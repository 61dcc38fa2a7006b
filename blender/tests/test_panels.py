"""What the panels draw, read back from a real layout. `window.py` tries them in a window."""

import contextlib
import json
import os
import types

import bpy
from harness import Project, add_on, new_cube, new_object, widget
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


def has_button(drawn, operator, path):
    calls = (button.get("operator", "").replace("\\", "") for button in drawn)
    return any(f".{operator}(" in call and f'path="{json.dumps(path)}"' in call for call in calls)


class Panels(Project):
    def test_every_field_has_a_label_and_a_widget(self):
        nest = new_object("Nest")
        fill_spawner(nest, new_object("Guard"), "//horn.ogg")
        fill_oddments(nest)
        add_on("ui.widgets").prepare(nest)
        drawn = panel(nest)
        properties = {b["rna"].partition("[")[0] for b in drawn if "rna" in b}
        for place in add_on("project").components(nest).walk():
            kind = place.type.kind
            if place.type.optional and kind not in ("node", "asset"):
                switch = widget(nest, *place.path, switch=True)[1]
                self.assertIn(f"Components.{switch}", properties, str(place))
            if kind in ("table", "struct", "tuple") or (place.value is None and kind != "node"):
                continue
            # These have a button where other fields have a property.
            button = {"list": "add_item", "map": "name_entry"}.get(kind)
            if button := "edit_text" if place.path[-1] == "seed" else button:
                self.assertTrue(has_button(drawn, button, place.path), str(place))
            else:
                name = widget(nest, *place.path)[1]
                self.assertIn(f"Components.{name}", properties, str(place))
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
        self.assertRegex(text(panel(holder)), "Pole.*Order 7 Next.*Boost Removed")
        path = ["prefab", "prefab_overrides", "Pole", "checkpoint"]
        self.assertTrue(has_button(panel(holder), "override", [*path, "next"]))
        self.assertTrue(has_button(panel(holder), "revert_override", [*path, "order"]))

    def test_the_level_panel_lists_the_problems(self):
        new_object("Holder").gltf_components.set("prefab", "//lamp.glb")
        self.assert_refused()
        draw = bpy.types.GLTF_COMPONENTS_PT_level.draw
        drawn = buttons(lambda layout: draw(types.SimpleNamespace(layout=layout), bpy.context))
        self.assertIn("Object 'Holder': prefab:", text(drawn))
        self.assertIn('name="Holder")', drawn[-1]["operator"])
