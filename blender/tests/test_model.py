"""The add-on's model of a level, held to the loader."""

import json
import os
import random
from functools import reduce

import bpy
import numpy as np
from drawing import Z_UP
from harness import Project, add_on, figures, game, new_cube, new_instance, new_object
from mathutils import Quaternion

SEEDS = int(os.environ.get("SEEDS", 25))
# Few names, so that they clash. The last two are one name, with its accent joined and apart.
NAMES = ("A", "B", "C", "D", "E", "F", "A/B", "T\u00fcr", "Tu\u0308r")
FILES = ("level.gltf", "a/one.gltf", "a/b/two.gltf", "three.gltf", "c/four.gltf")
# These change a node, and leave no component on it.
ALTERING = ("prefab_transform", "prefab_visible", "prefab_collection")
DEFAULTS = {
    "boost": {"boost_speed": 10},
    "weather": {"rain": 0, "sun": None},
    "checkpoint": {"next": None},
}


class RandomFiles:
    """A level and its prefabs, as any tool might write them. A file holds only later ones."""

    def __init__(self, seed):
        self.rng, self.documents = random.Random(seed), {}
        for index in reversed(range(len(FILES))):
            self.documents[FILES[index]] = self.document(index)

    def some(self, table, share=0.3):
        return {key: value for key, value in table.items() if self.rng.random() < share}

    def path(self):
        steps = self.rng.choices(NAMES, k=self.rng.choice((1, 1, 1, 2, 3)))
        return self.rng.choice(("", "", "/")) + "/".join(steps)

    def table(self):
        rng = self.rng
        gate = self.some({"order": rng.randrange(9), "next": self.path()}, 0.8)
        return {
            rng.choice(("boost", "Boost")): rng.choice((True, True, False, None)),
            rng.choice(("boost_speed", "Boost Speed")): rng.randrange(9),
            "health": rng.choice((1, "2", None)),
            "weather": rng.choice((True, False, {}, {"rain": 0.25}, {"Rain": 0.5})),
            "checkpoint": rng.choice((gate, gate, gate, None)),
            "prefab_transform": rng.choice((self.some(self.pose(), 0.5), self.pose(), None)),
            "prefab_visible": rng.choice((False, True, None)),
        }

    def pose(self):
        rng = self.rng
        scale = rng.choice(([1, 1, 1], [2, 1, 0.5], [-1, -1, -2], [1, -1, 1]))
        location, rotation = ([rng.uniform(-2, 2) for _ in range(3)] for _ in range(2))
        return {"location": location, "rotation": rotation, "scale": scale}

    def instance(self, node, nodes):
        """Give a collection instance overrides for the nodes below it, and for their prefabs."""
        rng, values, overrides = self.rng, self.table(), {}
        # Of an ambiguous name, the overlays may draw an arrow that the export refuses.
        del values["checkpoint"]
        for member in (each for each in nodes if node["number"] in each["above"]):
            names, ids = [member.get("name", "")], member["ids"][len(node["ids"]) :]
            if nested := member["extras"].get("prefab"):
                more = self.way_into(next(f for f in FILES if nested.endswith(os.path.basename(f))))
                names, ids = rng.choice(((names, ids), (names + more[0], ids + more[1])))
            target = rng.choice(("/".join(names), "/" + "/".join(names), self.path()))
            overrides[target] = self.some(values, 0.5)
            if rng.random() < 0.5:
                node["extras"]["extras_meta"].setdefault("targets", {})[target] = ids
        node["extras"]["prefab_collection"] = overrides

    def holding(self, index, is_override=False):
        """The properties of a holder in one file, and the ids for its overrides."""
        rng, file = self.rng, self.rng.choice(FILES[index + 1 :])
        # Two overrides of one holder may reach one object, and must then agree.
        values, overrides, targets = self.table(), {}, {}
        if not is_override and rng.random() < 0.3:
            # The last file holds nothing, so an override cannot make a cycle of it.
            values |= rng.choice((self.holding(len(FILES) - 2, True)[0], {"prefab": None}))
            values["prefab"] = values["prefab"] and self.relative(FILES[-1], index)
        for _ in range(rng.randrange(4)):
            names, ids = self.way_into(file)
            target = rng.choice(("/".join(names), "/".join(names), self.path()))
            overrides[target] = self.some(values, 0.5)
            if rng.random() < 0.5:
                targets[target] = ids if rng.random() < 0.8 else [*ids[:-1], "gone"]
        return {"prefab": self.relative(file, index), "prefab_overrides": overrides}, targets

    def relative(self, file, index):
        return os.path.relpath(file, os.path.dirname(FILES[index]) or ".")

    def way_into(self, file):
        node = self.rng.choice(self.documents[file]["nodes"])
        names, ids = [node.get("name", "")], node["ids"]
        if (nested := node["extras"].get("prefab")) and self.rng.random() < 0.8:
            more = self.way_into(os.path.normpath(os.path.join(os.path.dirname(file), nested)))
            return names + more[0], ids + more[1]
        return names, ids

    def document(self, index):
        rng, nodes, roots = self.rng, [], []
        for number in range(rng.randrange(3, 8)):
            parent = rng.choice((None, *nodes))
            meta = {"id": f"id{rng.randrange(30)}", "instance": rng.random() < 0.2}
            node = {"extras": {**self.some(self.table()), "extras_meta": meta}}
            node |= self.some({"name": rng.choice(NAMES)}, 0.9) | self.some({"camera": 0})
            pose, turn = self.pose(), Quaternion([rng.gauss(0, 1) for _ in range(4)]).normalized()
            node |= {"translation": pose["location"], "rotation": turn[:], "scale": pose["scale"]}
            node["above"] = [*parent["above"], parent["number"]] if parent else []
            node["number"], around = number, parent["around"] if parent else []
            node["ids"] = [*around, meta["id"]]
            node["around"] = node["ids"] if meta["instance"] else around
            if index + 1 < len(FILES) and rng.random() < 0.4:
                holding, meta["targets"] = self.holding(index)
                node["extras"] |= holding
            (parent.setdefault("children", []) if parent else roots).append(number)
            nodes.append(node)
        for node in (node for node in nodes if node["extras"]["extras_meta"]["instance"]):
            self.instance(node, nodes)
        scene = self.some(self.table(), 0.4 if index else 0)
        scene = {key: value for key, value in scene.items() if key not in ALTERING}
        camera = {"type": "perspective", "perspective": {"yfov": 1, "znear": 1}}
        return {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": roots, "extras": scene}],
            "nodes": nodes,
            "cameras": [{**camera, "extras": self.some(self.table())}],
        }


class Model(Project):
    def entities(self, file):
        """What `inspect` gives, with the index of the entity that each checkpoint leads to."""
        found = json.loads(game("inspect", file, "--root", self.assets, "--json"))["entities"]
        nodes = json.loads(game("nodes", self.assets, file.relative_to(self.assets)))
        indices = {node["key"]: index for index, node in enumerate(nodes)}
        for entity, node in zip(found, nodes, strict=True):
            entity["next"], entity["visible"] = indices.get(node["next"]), node["visible"]
        return found

    def test_random_prefab_trees(self):
        references = 0
        for seed in range(4 * SEEDS):
            with self.subTest(seed=seed):
                references += self.check_files(self.assets / str(seed), RandomFiles(seed))
        self.assertGreater(references, SEEDS)

    def check_files(self, folder, files):
        for name, document in files.documents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(json.dumps(document))
        holder = new_object("Level")
        holder.gltf_components.set("prefab", folder / FILES[0])
        level, entities = add_on("holders").prefab_of(holder), self.entities(folder / FILES[0])
        # The loader lists one instance after another, the outer ones first.
        routes, pending = [], [((), level)]
        for around, prefab in pending:
            routes += [(*around, part) for part in prefab.parts]
            pending += [((*around, part), part.prefab) for part in prefab.parts if part.prefab]
        self.assertEqual(len(routes), len(entities))
        for route, entity in zip(routes, entities, strict=True):
            properties, where = route[-1].properties, add_on("model.references").exact_path(route)
            world = reduce(np.matmul, (part.matrix for part in route))
            loaded = Z_UP @ np.reshape(entity["world"], (4, 4)).T @ Z_UP.T
            np.testing.assert_allclose(
                world, loaded, atol=1e-4 * np.abs(world).max(), err_msg=where
            )
            self.assertEqual(all(part.is_visible for part in route), entity["visible"], where)
            expected = {k: v for k, v in properties.components.items() if k not in ALTERING}
            target = None
            for key in DEFAULTS.keys() & expected.keys():
                expected[key] = DEFAULTS[key] | expected[key]
            if (gate := expected.get("checkpoint")) and gate["next"]:
                depth = properties.origin(("checkpoint", "next")).depth
                found = level.scope.resolve(gate["next"], route, depth)
                target = routes.index(found[0]) if len(found) == 1 else None
            # The loader builds no component that has an error.
            if gate and ("order" not in gate or (gate["next"] and target is None)):
                target = expected.pop("checkpoint") and None
            for components in (expected, entity["components"]):
                components.pop("prefab", None)
            self.assertEqual((expected, target), (entity["components"], entity["next"]), where)
        return sum(entity["next"] is not None for entity in entities)

    def assert_overlays_are_the_games(self):
        """The viewport has each component and each arrow where the game has it."""

        def spot(x, y, z):
            return round(x), round(y), round(z)

        def place(entity):
            x, y, z = entity["world"][12:15]
            return spot(x, -z, y)

        self.level.export()
        self.load()
        entities = self.entities(self.file)
        expected = [
            (
                place(e),
                sorted(e["components"]),
                e["components"].get("sentry", {}).get("sight", 0),
                () if e["next"] is None else place(entities[e["next"]]),
            )
            for e in entities
            if e["components"]
        ]
        walk, found = add_on("overlays.nodes").Walk(bpy.context.evaluated_depsgraph_get(), {}), []
        for node in (node for obj in bpy.context.scene.objects for node in walk.nodes(obj)):
            fields = {str(place): place for _, _, place in node.components.fields}
            sight, gate = fields.get("sentry.sight"), fields.get("checkpoint.next")
            end = node.locate(gate) if gate else None
            if node.components.keys:
                keys, start = sorted(node.components.keys), spot(*node.matrix[:3, 3])
                found.append(
                    (start, keys, sight.value if sight else 0, () if end is None else spot(*end))
                )
        self.assertEqual(sorted(found), sorted(expected))

    def test_random_scenes_of_rooms_and_prefabs(self):
        for seed in range(SEEDS // 3):
            with self.subTest(seed=seed):
                self.setUp()
                self.author(random.Random(seed))
                self.assert_overlays_are_the_games()

    def author(self, rng):
        def fill(collection, prefix, rooms, files):
            objects = []
            for number in range(5):
                make = rng.choice((new_object, new_cube))
                parent = rng.choice((None, None, *objects))
                obj = make(f"{prefix}{number}", parent=parent, collection=collection)
                obj.location = [rng.randrange(-99, 99) for _ in range(3)]
                objects.append(obj)
                for owner in filter(None, (obj, obj.data)):
                    if rng.random() < 0.3:
                        owner.gltf_components.set(
                            "sentry", **rng.choice(({}, {"sight": number + 9}))
                        )
                if not obj.data and rooms and rng.random() < 0.8:
                    obj.instance_type, obj.instance_collection = "COLLECTION", rooms.pop()
                elif files and rng.random() < 0.7:
                    obj.gltf_components.set("prefab", files.pop())
                    target = rng.choice(add_on("holders").prefab_of(obj).targets())
                    obj.gltf_components.override(target, "checkpoint", order=1, next=objects[0])
            return objects

        def refer(objects):
            for obj in objects:
                target = rng.choice(objects)
                obj.gltf_components.set("checkpoint", order=0, next=target)

        def room(name, files=()):
            collection = bpy.data.collections.new(name)
            collection.instance_offset.x = rng.randrange(9)
            collection.gltf_components.set("sentry", sight=50)
            refer(fill(collection, name, [], [*files]))
            return collection

        scene = bpy.data.scenes.new("Lamp")
        scene.gltf_components.set("sentry", sight=60)
        refer(fill(scene.collection, "Lamp", [], []))
        scene.gltf_components_level.export(file := self.assets / "lamp.glb")
        bpy.data.batch_remove([*scene.objects, scene])
        twice, once = room("Twice", [file]), room("Once")
        objects = fill(bpy.context.scene.collection, "Top", [twice, once, twice], [file, file])
        refer(objects)
        if any(obj.instance_collection == once for obj in objects):
            objects[0].gltf_components.set("checkpoint", next=once.objects[1])
            twice.objects[0].gltf_components.set("checkpoint", next=once.objects[2])

    def test_an_override_is_shown_after_a_rename_in_a_nested_prefab(self):
        scene = bpy.data.scenes.new("Bulb")
        bulb = new_object("Bulb", collection=scene.collection)
        scene.gltf_components_level.export(inner := self.assets / "bulb.glb")

        def lamp(collection):
            new_object("Socket", collection=collection).gltf_components.set("prefab", inner)

        holder = new_object("Lamp")
        holder.gltf_components.set("prefab", self.export_prefab("lamp.glb", lamp))
        holder.gltf_components.override("Socket/Bulb", "aura", 3)
        self.level.export()
        bulb.name = "Globe"
        scene.gltf_components_level.export(inner)
        self.level.sync()
        self.assertIn("aura", self.loaded_components()["Lamp/Socket/Globe"])
        self.assertEqual(list(figures(holder)), [("Globe", "aura")])

    def test_a_holders_struct_replaces_that_of_its_prefabs_scene_and_its_flag_does_not(self):
        scene = bpy.data.scenes.new("Tower")
        scene.gltf_components.set("sentry", sight=30)
        scene.gltf_components.set("boost", boost_speed=7)
        scene.gltf_components_level.export(self.assets / "tower.glb")
        holder = new_object("Tower")
        holder.gltf_components.set("prefab", self.assets / "tower.glb")
        holder.gltf_components.set("sentry", gaze=(1, 0, 0))
        holder.gltf_components.set("boost")
        self.assert_overlays_are_the_games()
        speed = self.loaded_components()["Tower"]["boost"]
        self.assertEqual(add_on("holders").read(holder)[0].components["boost"], speed)

    def test_a_reference_into_another_level_need_not_be_in_this_one(self):
        cave = bpy.data.scenes.new("Cave")
        arrivals = {"Typed": "Cellar", "Picked": new_object("Entrance", collection=cave.collection)}
        for name, arrival in arrivals.items():
            new_object(name).gltf_components.set("portal", arrival=arrival)
        self.assertEqual(self.level.export(), [])
        found = {name: each["portal"]["arrival"] for name, each in self.loaded_components().items()}
        self.assertEqual(found, {"Typed": "Cellar", "Picked": "Entrance"})

    def test_a_reference_leads_from_one_instanced_room_into_another(self):
        rooms = {name: bpy.data.collections.new(name) for name in ("Hall", "Vault")}
        door = new_object("Door", collection=rooms["Vault"])
        lever = new_object("Lever", collection=rooms["Hall"])
        lever.gltf_components.set("checkpoint", order=1, next=door)
        new_object("Bell").gltf_components.set("checkpoint", order=1, next="/Vault/Door")
        for x, (name, collection) in enumerate(rooms.items(), 1):
            bpy.context.scene.collection.children.link(collection)
            bpy.context.view_layer.layer_collection.children[name].exclude = True
            new_instance(name, collection).location.x = 10 * x
        self.assert_overlays_are_the_games()
