"""A tree of nodes as the text of a glTF file."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from json.encoder import encode_basestring as quoted
from pathlib import Path
from typing import Any

import bpy

from .. import project
from .extras.references import References
from .extras.tables import Tables, asset_meta
from .file.assets import LIGHTS, META, Accessor, Json, compact
from .file.document import Body, Document
from .file.record import Record
from .looks.lighting import Lighting, LightingReader
from .looks.materials import Materials, Variants
from .meshes import collision_meshes, swatches
from .meshes.meshes import Meshes
from .meshes.shapes import Shape, Shapes
from .motion import channels, losses
from .report import Problems
from .scene import ids, transforms
from .scene.entries import Edit
from .scene.objects import Fit, SceneNode
from .scene.stage import Stage
from .scene.tree import Tree

# A node's members of `extras`, each before a comma, and of `extras_meta`, each after one.
Table = tuple[str, str]

# The loader tells Blender 5's renamed properties by the words that its exporter uses.
_GENERATOR = "gltf-components with Blender I/O v{}.{}.{}".format(*bpy.app.version)


class Composition:
    """Made again whenever more has changed than `update` can take in."""

    def __init__(self, tree: Tree, file: Path, known: dict[Hashable, Table]) -> None:
        """Makes the nodes' extras. `known` has self-contained ones from earlier, by their key."""
        self.problems = Problems()
        self._tree, self._file, self._folder = tree, file, f"{file.stem}.files"
        self._nodes: list[SceneNode] = tree.nodes
        self._indices = {node: index for index, node in enumerate(self._nodes)}
        # The extra nodes that hold shear come after all others.
        sheared = [node for node in self._nodes if node.is_sheared]
        self._shears = {node: index for index, node in enumerate(sheared, len(self._nodes))}
        self._references = References(tree)
        self._tables = Tables(self._references, file, self.problems, in_metres=True)
        self._metres = project.manifest.table.metres
        self._earlier, self.known = known, dict[Hashable, Table]({None: ("", "")})
        self._node_tables = [self._table(node) for node in self._nodes]
        # The nodes that have each shape, and each light or camera.
        self._users: dict[Shape, list[SceneNode]] = defaultdict(list)
        self._device_users: dict[Any, list[SceneNode]] = defaultdict(list)
        self._fits: dict[Fit, list[SceneNode]] = defaultdict(list)
        for node in self._nodes:
            shape, device, fit, _ = node.assets
            if shape:
                self._users[shape].append(node)
            elif device:
                self._device_users[device].append(node)
            if fit:
                self._fits[fit].append(node)
        # For each node, its members that are indices, and the same in its `extras_meta`.
        self._links, self._meta_links = [""] * len(self._nodes), [""] * len(self._nodes)
        self._extras: dict[Any, Json] = {}
        self.lighting = Lighting({}, None)
        # The scene, the lights and the cameras, as members of the file's top object.
        self._lighting_text = b""
        # For each node that has clips, the `summary` of its channels.
        self._played: dict[SceneNode, list[Any]] = {}
        self._variants: dict[Shape, Variants] = {}
        self._collision: dict[str, Shape | None] = {}
        # The shapes that carry the materials of overrides, each with the nodes of a holder.
        self._swatches: dict[Shape, list[Any]] = {}
        # All that the assets are made from, besides the nodes.
        self._inputs: Any = None
        self._texts: list[str] = []
        self._meta: Json = {}
        self._record = Record(_GENERATOR, len(self._nodes) + len(sheared))
        self.body: Body | None = None

    def _table(self, node: SceneNode) -> Table:
        key = node.extras.key
        table = self.known.get(key) or self._earlier.get(key)
        dependent = self._tables.dependent
        if table is None:
            if node.bone_of:
                extras = self._tables.of_bone(node, node.bone_of)
            else:
                extras = self._tables.of_object(node)
            meta = extras.pop(META, None)
            table = compact(extras)[1:-1] + "," if extras else "", _members(meta)
        if dependent == self._tables.dependent:
            self.known[key] = table
        return table

    def add_asset_tables(self, scene: Any, shapes: Shapes) -> None:
        """Make the extras of the scene and of each material, mesh, light and camera."""
        users: dict[Any, list[Any]] = defaultdict(list)
        for shape, nodes in self._users.items():
            users[shape.owner] += nodes
        for data, nodes in self._device_users.items():
            users[data] += [node if node.obj else node.parent for node in nodes]
        named = dict(self._references.materials.values())
        for material, shape in swatches.read(named, shapes, self.problems).items():
            holders = [node for node in named[material] if node]
            self._swatches[shape] = (holders or self._nodes)[:1]
        materials = (each for shape in self._swatches | self._users for each in shape.materials)
        users |= {owner: [None] for owner in (scene, *materials)}
        self._extras = {owner: self._tables.of(owner, users[owner]) for owner in users if owner}
        for table in self._extras.values():
            table.pop(META, None)
        self._references.check_typed(self.problems)
        self._meta = asset_meta(scene, self._file) | self._references.moved(scene, self._file)
        self._read_collision_meshes(scene)

    def _read_collision_meshes(self, scene: Any) -> None:
        on_assets = (compact(table)[1:-1] + "," for table in self._extras.values() if table)
        tables = {*on_assets, *(members for members, _ in self._node_tables)}
        self._collision = collision_meshes.read(collision_meshes.named_in(tables))
        for name in (name for name, shape in self._collision.items() if shape is None):
            pairs = zip(self._nodes, self._node_tables, strict=True)
            users = (n.obj for n, (text, _) in pairs if name in collision_meshes.named_in([text]))
            message = f"{collision_meshes.FIELD}: no mesh with faces is called '{name}'"
            self.problems.error(next(users, None) or scene, message)

    def prepare(self, stage: Stage, materials: Materials, lighting: LightingReader) -> None:
        """Have Blender's exporter make what is missing. May raise ExporterError."""
        unseen: dict[Shape, list[SceneNode]] = {s: [] for s in self._collision.values() if s}
        self._variants = materials.prepare(
            stage, unseen | self._swatches | self._users, self.problems
        )
        shaders = {m: None for shape in self._users for m in shape.materials}
        losses.check_shaders(
            filter(None, (*shaders, stage.scene.world)), stage.scene, self.problems
        )
        self._set_lighting(stage.scene, lighting.read(stage, self._device_users))
        self.lighting.check(self._device_users, self.problems)
        looks = [list(each.items()) for each in self._variants.values()]
        collision = collision_meshes.hashes(self._collision)
        self._inputs = self._extras, looks, self.lighting.outline, collision

    def _set_lighting(self, scene: Any, lighting: Lighting) -> None:
        shears = {self._indices[node]: index for node, index in self._shears.items()}
        roots = [shears.get(index, index) for index in self._tree.root_indices]
        extras = lighting.scene_extras(self._extras[scene], self._references, self._folder)
        fields = {"name": scene.name, "nodes": roots, "extras": extras}
        scenes = {"scene": 0, "scenes": [{key: value for key, value in fields.items() if value}]}
        self.lighting = lighting
        self._lighting_text = _members(scenes | lighting.members(self._extras)).encode()

    def update_lighting(self, stage: Stage, reader: LightingReader) -> bool:
        """Take in edits of lights, cameras and the world, unless one bears on more than itself."""
        earlier, lighting = self.lighting, reader.read(stage, self._device_users)
        if is_contained := lighting.outline == earlier.outline:
            self._set_lighting(stage.scene, lighting)
            self._write_lights(earlier)
        return is_contained

    def _write_lights(self, earlier: Lighting) -> None:
        """Make again the text of each node whose light differs from the earlier one."""
        for data, device in self.lighting.devices.items():
            if device.extras != earlier.devices[data].extras:
                for node in self._device_users[data]:
                    self._write(self._indices[node], node)

    def take_over(self, earlier: "Composition", edited: Iterable[SceneNode]) -> bool:
        """Complete this from one of the same tree, if nothing but these nodes and extras differ."""
        edited = list(edited)
        if earlier.body is None or earlier._inputs != self._inputs:
            return False
        if not all(map(earlier._plays_as_before, edited)):
            return False
        self._links, self._meta_links = earlier._links, earlier._meta_links
        self._texts, self.body = earlier._texts, earlier.body
        self._record, self._played = earlier._record, earlier._played
        pairs = zip(self._nodes, self._node_tables, earlier._node_tables, strict=True)
        for node in (*edited, *(node for node, new, old in pairs if new != old)):
            self._write(self._indices[node], node)
        self._write_lights(earlier.lighting)
        return True

    def _plays_as_before(self, node: SceneNode) -> bool:
        return channels.summary(node) == self._played.get(node, [])

    def complete(self, scene: Any, shared: str | None, earlier: Body | None) -> None:
        """Give every asset its index, and set `body`."""
        extras = self._extras
        is_binary = self._file.suffix.lower() == ".glb"
        document = Document(self._metres, None if is_binary else self._folder, shared)
        meshes = Meshes(document, extras)
        # The loader takes the first mesh of a name, and a drawn one may have modifiers.
        # It takes the first material of a name too, and a drawn one may be baked for its mesh.
        for shape in filter(None, (*self._collision.values(), *self._swatches)):
            meshes.add(shape, next(iter(self._variants[shape])))
        self._link_children()
        for shape in self._users:
            for pieces, users in self._variants[shape].items():
                self._link(users, f',"mesh":{meshes.add(shape, pieces)}')
        self._link_skins(document)
        for fit, users in self._fits.items():
            index = meshes.merged(fit, self._variants)
            for node in users:
                self._meta_links[self._indices[node]] = f',"mesh":{index}'
        self._link_lighting(document)
        self._add_animations(document)
        self.body = document.finish(earlier.hashes if earlier else {})
        lighting = self.lighting
        self.body.files |= {picture.name: [picture.data] for picture in lighting.pictures}
        devices = {data: self._device_users[data] for data in lighting.lights + lighting.cameras}
        of_scene = lighting.scene_extras(extras[scene], self._references, self._folder)
        self._record.add_assets(
            self._indices,
            dict.fromkeys(self._swatches, ()) | self._users,
            devices,
            extras | {scene: of_scene},
            scene,
        )
        self._texts = [""] * (len(self._nodes) + len(self._shears))
        for index, node in enumerate(self._nodes):
            self._write(index, node)

    def _link(self, nodes: Iterable[SceneNode], members: str) -> None:
        for node in nodes:
            self._links[self._indices[node]] += members

    def _link_children(self) -> None:
        children: dict[SceneNode, list[int]] = defaultdict(list)
        for index, node in enumerate(self._nodes):
            if node.parent:
                children[node.parent].append(self._shears.get(node, index))
        for parent, indices in children.items():
            self._link([parent], f',"children":{compact(indices)}')

    def _link_skins(self, document: Document) -> None:
        for node in self._nodes:
            if skin := node.assets.skin:
                rig: Any = self._tree.copies_for(node, skin.armature)[0]
                joints = [self._indices[rig.bones.get(name, rig)] for name in skin.names]
                index = document.skin(rig.name, joints, Accessor.of(skin.inverse_binds()))
                self._link([node], f',"skin":{index}')

    def _link_lighting(self, document: Document) -> None:
        for index, data in enumerate(self.lighting.lights):
            document.require(LIGHTS)
            self._link(
                self._device_users[data], _members({"extensions": {LIGHTS: {"light": index}}})
            )
        for index, data in enumerate(self.lighting.cameras):
            self._link(self._device_users[data], f',"camera":{index}')

    def _add_animations(self, document: Document) -> None:
        moving = [node for node in self._nodes if node.clips or node.morph_clips]
        self._played = {node: channels.summary(node) for node in moving}
        for name, aimed in channels.animations(moving, self._tree):
            indexed = [
                (self._shears[node] if is_shear else self._indices[node], channel)
                for (node, is_shear), channel in aimed
            ]
            document.animation(name, indexed)

    def _write(self, index: int, node: SceneNode) -> None:
        """Make a node's text."""
        table, meta = self._node_tables[index]
        table, links = table + node.extras.members, self._links[index]
        if node.assets.device:
            table += self.lighting.node_members(node.assets.device)
        above = node.parent.name if node.parent else ""
        if node.is_sheared:
            shear, turn = (
                transforms.as_members(each, self._metres)
                for each in transforms.split_shear(node.turned())
            )
            self._write_shear(node, above, shear)
            above, transform = node.shear_name, turn
        else:
            transform = _transform(node, self._metres)
        has_mesh, has_children = bool(node.assets.shape), '"children"' in links
        self._record.set_node(index, (node.name, above), transform, table, has_mesh, has_children)
        self._texts[index] = (
            f'{{"name":{quoted(node.name)}{transform}{links},"extras":{{'
            f'{table}"{META}":{{"id":{quoted(node.id)}{node.extras.meta}'
            f"{meta}{self._meta_links[index]}}}}}}}"
        )

    def _write_shear(self, node: SceneNode, above: str, transform: str) -> None:
        index, meta = (
            self._shears[node],
            {"id": ids.derive(f"{node.id}/shear", set()), "shear": True},
        )
        rest = _members({"children": [self._indices[node]], "extras": {META: meta}})
        self._record.set_node(index, (node.shear_name, above), transform, "", False, True)
        self._texts[index] = f'{{"name":{quoted(node.shear_name)}{transform}{rest}}}'

    def update(self, edits: list[Edit]) -> bool:
        """Take in new transforms and extras, unless one of them bears on more than its node."""
        now = collision_meshes.read(self._collision)
        if collision_meshes.hashes(now) != collision_meshes.hashes(self._collision):
            return False
        if any(name != each.name for name, (each, _) in self._references.materials.items()):
            return False
        tables = []
        for node, key in edits:
            is_same = node.extras.key == key
            tables.append(self._node_tables[self._indices[node]] if is_same else self._table(node))
            is_contained = is_same or (key in self.known and node.extras.key in self.known)
            texts = self._node_tables[self._indices[node]][0], tables[-1][0]
            is_contained &= is_same or not collision_meshes.named_in(texts)
            if not is_contained or not self._plays_as_before(node):
                return False
        for (node, _), table in zip(edits, tables, strict=True):
            index = self._indices[node]
            self._node_tables[index] = table
            self._write(index, node)
        return True

    def text(self) -> list[bytes]:
        """The JSON, with a line for each node."""
        assert self.body is not None
        nodes = [b',\n"nodes":[\n', ",\n".join(self._texts).encode(), b"]"] if self._texts else []
        meta = self._meta | {"record": self._record.json()}
        asset = {"generator": _GENERATOR, "version": "2.0", "extras": {META: meta}}
        head = f'{{"asset":{compact(asset)}'
        return [head.encode(), self._lighting_text, *nodes, self.body.text, b"}\n"]


def _members(fields: Json | None) -> str:
    return "," + compact(fields)[1:-1] if fields else ""


def _transform(node: SceneNode, metres: float) -> str:
    if node.assets.device or (node.parent and node.parent.assets.device):
        return transforms.as_members(node.turned(), metres)
    if node.members is None:
        node.members = transforms.as_members(node.local, metres)
    return node.members
