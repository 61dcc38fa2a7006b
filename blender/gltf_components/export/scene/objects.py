"""Objects as nodes."""

from collections.abc import Container, Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import bpy
from mathutils import Matrix

from ... import project, storage
from ...holders import shown_collection
from ...previews import is_preview
from ..extras import tables, used
from ..extras.properties import stamp
from ..file.assets import compact
from ..meshes import shapes
from ..meshes.deformed import morph_keys
from ..meshes.shapes import Shape, Shapes
from ..meshes.skins import Binding, Skin
from ..motion.actions import Actions
from ..motion.clips import Clip
from ..report import Problems
from . import checks, splines, transforms
from .contents import instanced, nearest_parent, uid
from .fingerprint import Fingerprints
from .stage import Stage
from .tree import Node
from .wires import Wire

# The shapes that an instance shows, each with the numbers of its matrix in the instance's space.
Fit = tuple[tuple[Shape, transforms.Rows], ...]


class Assets(NamedTuple):
    """What a node refers to in the file's other lists."""

    shape: Shape | None = None
    # A light or a camera. The node is then turned, so that it looks along its -Z in glTF too.
    device: Any = None
    fit: Fit = ()
    skin: Skin | None = None


class Extras(NamedTuple):
    """What a node's extras are made from."""

    # Nodes that have the same key have the same properties, apart from references and paths.
    key: Hashable = None
    # Finished members of `extras`, each before a comma, and of `extras_meta`, each after one.
    members: str = ""
    meta: str = ""


NO_ASSETS, NO_EXTRAS = Assets(), Extras()
# The `copy` of a node that carries the light or the camera of its parent.
_DEVICE = "device"


class SceneNode(Node):
    """A node of the level, as it was last read from the scene."""

    # What Blender makes an instance's random number from. Other nodes have 0.
    random_id = 0
    # The object that `local` is taken from. A member of an instance that has none has an `origin`,
    # which is the first part of its `local`.
    anchor: Any = None
    origin: Any = None
    # What moves it, and what changes the weights of its morph targets.
    clips: tuple[Clip, ...] = ()
    morph_clips: tuple[Clip, ...] = ()
    # A glTF node cannot have shear, so one that needs it gets an extra node above it.
    is_sheared = False

    def __init__(self, name: str, obj: Any, local: Any, parent: "SceneNode | None" = None) -> None:
        super().__init__(name, obj, parent)
        self.parent: SceneNode | None
        # From the parent node, in Blender's axes, and before either is turned.
        self.local = local
        # The same as JSON, once it has been written.
        self.members: str | None = None
        self.assets, self.extras = NO_ASSETS, NO_EXTRAS
        # The armature object, if this is one of its bones. An armature's node has its bones.
        self.bone_of: Any = None
        self.bones: dict[str, SceneNode] = {}

    @property
    def contents(self) -> tuple[Any, ...]:
        """What can change without a change to any other node, or to any mesh."""
        return self.local, self.origin, self.extras, self.clips, self.morph_clips

    @contents.setter
    def contents(self, contents: tuple[Any, ...]) -> None:
        self.local, self.origin, self.extras, self.clips, self.morph_clips = contents

    @property
    def is_scattered(self) -> bool:
        return self.copy not in ("", _DEVICE)

    @property
    def track(self) -> str:
        """Which of the values in its clips are its own."""
        return self.name if self.bone_of else self.copy

    @property
    def shear_name(self) -> str:
        return f"{self.name}.Shear"

    def find_shear(self) -> None:
        is_ever = any(self.track in clip.sheared for clip in self.clips) if self.clips else False
        self.is_sheared = is_ever or transforms.is_sheared(self.local)

    def turns(self) -> tuple[Any, Any]:
        """What comes before and after `local` in the file, where lights and cameras are turned."""
        is_parent_turned = self.parent and self.parent.assets.device
        before = transforms.UPRIGHT.transposed() if is_parent_turned else Matrix()
        return before, transforms.UPRIGHT if self.assets.device else Matrix()

    def turned(self) -> Any:
        before, after = self.turns()
        return before @ self.local @ after


@dataclass(eq=False)
class Entry:
    """One object of the scene, and the nodes that it makes: its own, its bones, its instances."""

    obj: Any
    # See `Reader.signature`.
    signature: Any
    # The exported object that it hangs from, if any, and the name of the bone.
    anchor: tuple[Any, str]
    nodes: list[SceneNode] = field(default_factory=list)
    # The `uid` of each data-block that was read for it.
    sources: set[int] = field(default_factory=set)
    problems: Problems = field(default_factory=Problems)
    # What was slow to make for it, which the caches keep for as long as it is held.
    held: list[object] = field(default_factory=list)


class Signature(NamedTuple):
    """What can be known of an object without evaluating it."""

    name: str
    parent: Any
    extras: Extras
    is_rendered: bool
    # Of a plain object, these two complete its entry. Another has None, and a hash if it is hidden.
    local: Any
    shape: Any


class _Data(NamedTuple):
    """What the many objects that share a mesh, or other data, all need to know of it."""

    components: Hashable
    is_still: bool


class _Description(NamedTuple):
    assets: Assets
    extras: Extras
    # The light or camera, if it needs a node of its own.
    child_device: Any
    sources: set[int]
    problems: Problems
    held: list[object]


class Reader:
    """Reads the objects of a scene that does not change meanwhile."""

    def __init__(self, stage: Stage, exported: Container[Any], known: Shapes) -> None:
        self.exported, self.shapes, self._stage = exported, known, stage
        level = stage.scene.gltf_components_level
        self._is_wanted = {"LIGHT": level.use_lights, "CAMERA": level.use_cameras}
        # Signatures are taken before the stage leaves Tweak Mode, which swaps the active action.
        self._actions = Actions(stage.scene)
        # Set once the scene is staged. Plain objects are read without it.
        self.depsgraph: Any = None
        self.wires: dict[Any, Wire] = {}
        self._metres = project.manifest.table.metres
        self._descriptions: dict[tuple[Any, bool], _Description] = {}
        self._fingerprints = Fingerprints.for_live()
        self._collection_hashes: dict[Any, str] = {}
        self._datas: dict[Any, _Data] = {}

    def signature(self, obj: Any) -> Signature:
        kind, parent, data, local = obj.type, obj.parent, obj.data, None
        known = self._data(data)
        shape: Any = None
        is_plain = (
            (kind == "EMPTY" or (kind == "MESH" and known.is_still and not obj.modifiers))
            and not (obj.animation_data or obj.rigid_body_constraint)
            and (obj.instance_type == "NONE" or is_preview(shown_collection(obj)))
            and transforms.follows_parent_alone(obj)
            and (parent is None or (parent in self.exported and obj.parent_type == "OBJECT"))
        )
        if is_plain:
            local, shape = transforms.entered_transform(obj), data and self.shapes.stored(obj)
        elif not obj.visible_get():
            shape = self._hidden_hash(obj)
        elif obj.animation_data:
            # Blender reports nothing of an action that is not playing.
            shape = self._actions.summary(obj)
        if parent and not is_plain:
            parent = parent, nearest_parent(obj, self.exported)
        extras = self._extras(obj, kind, known, None if is_plain else instanced(obj))
        return Signature(obj.name, parent, extras, not obj.hide_render, local, shape)

    def _data(self, data: Any) -> _Data:
        if (known := self._datas.get(data)) is None:
            components = storage.has_components(data) and storage.fingerprint(data)
            is_still = isinstance(data, bpy.types.Mesh) and shapes.is_still(data)
            known = self._datas[data] = _Data(components, is_still)
        return known

    def _hidden_hash(self, obj: Any) -> tuple[str, str]:
        """Blender reports no change to what it does not evaluate, so this has to show it."""
        collection = instanced(obj)
        if collection not in self._collection_hashes:
            self._collection_hashes[collection] = self._fingerprints.of(collection).hash
        own = self._fingerprints.of(obj, without=collection)
        return own.hash, self._collection_hashes[collection]

    def plain_entry(self, obj: Any, signature: Signature) -> Entry:
        node = SceneNode(signature.name, obj, signature.local)
        entry = Entry(obj, signature, (signature.parent, ""), [node], {uid(obj)})
        node.extras = signature.extras
        if signature.shape:
            entry.sources.add(uid(obj.data))
            node.assets = Assets(drawn(signature.shape, obj, entry.problems))
        checks.check_transform(obj, node.local, entry.problems)
        return entry

    def entry(self, obj: Any, signature: Signature) -> Entry:
        """The entry of any other object, as yet without its instances."""
        entry = Entry(obj, signature, (None, ""))
        node = self.add_node(entry, obj, self.exported)
        entry.anchor = self.place(entry, node, self.exported, None)
        return entry

    def place(
        self, entry: Entry, node: SceneNode, siblings: Container[Any], origin: Any
    ) -> tuple[Any, str]:
        """Set a node's transform, and return its anchor. `origin` moves one that has no anchor."""
        obj = node.obj
        anchor = node.anchor = nearest_parent(obj, siblings)
        node.origin = None if anchor else origin
        local = transforms.from_anchor(obj, anchor, self.depsgraph)
        node.local = node.origin @ local if node.origin else local
        checks.check_transform(obj, node.local, entry.problems)
        bone = transforms.parent_bone(obj) if anchor == obj.parent else None
        return anchor, bone.name if bone else ""

    def add_node(self, entry: Entry, obj: Any, siblings: Container[Any]) -> SceneNode:
        """Add an object's node and those that belong to it. A skin needs its armature beside it."""
        binding = Binding.of(obj)
        key = obj, binding is not None and binding.armature in siblings
        if key not in self._descriptions:
            self._descriptions[key] = self._describe(obj, binding, is_bound=key[1])
        description = self._descriptions[key]
        entry.sources |= description.sources
        entry.problems |= description.problems
        entry.held += description.held
        node = SceneNode(obj.name, obj, Matrix())
        node.assets, node.extras = description.assets, description.extras
        entry.nodes.append(node)
        if device := description.child_device:
            child = SceneNode(f"{obj.name}.{obj.type.title()}", None, Matrix(), node)
            child.assets, child.copy = Assets(device=device), _DEVICE
            entry.nodes.append(child)
        if obj.type == "ARMATURE":
            self._add_bones(entry, node)
        return node

    def _add_bones(self, entry: Entry, rig: SceneNode) -> None:
        obj = rig.obj
        posed = obj.evaluated_get(self.depsgraph).pose.bones
        pending = [(bone, rig) for bone in posed if not bone.parent]
        for bone, parent in pending:
            node = SceneNode(bone.name, None, transforms.bone_transform(bone), parent)
            node.bone_of = obj
            node.extras = Extras(tables.bone_stamp(obj, bone.name))
            checks.check_transform(obj, node.local, entry.problems, f"its bone '{bone.name}'")
            rig.bones[bone.name] = node
            entry.nodes.append(node)
            pending += [(child, node) for child in bone.children]

    def _describe(self, obj: Any, binding: Binding | None, is_bound: bool) -> _Description:
        problems, held = Problems(), list[object]()
        checks.check_kind(obj, problems)
        blocks = [obj, obj.data, instanced(obj), getattr(obj.data, "shape_keys", None)]
        # An armature that is left out counts too, since it may come back.
        blocks += [binding.armature, binding.armature.data] if binding else []
        sources = {uid(block) for block in blocks if block}
        extras = self._extras(obj, obj.type, self._data(obj.data), instanced(obj))
        assets, child_device = NO_ASSETS, None
        if binding and not is_bound:
            problems.warn(obj, "it is exported as it is posed, since its armature is not with it")
        if obj.type == "MESH":
            assets = self._mesh(obj, binding if is_bound else None, problems, held)
        elif obj.type == "CURVE":
            arrays = splines.properties(
                obj, self.depsgraph, self.wires.get(obj), problems, self._metres
            )
            extras = extras._replace(members=compact(arrays)[1:-1] + "," if arrays else "")
        elif self._is_wanted.get(obj.type) and used.has_axes(obj):
            child_device = obj.data
        elif self._is_wanted.get(obj.type):
            assets = Assets(device=obj.data)
        elif obj.type in ("LIGHT", "CAMERA"):
            checks.check_without_data(obj, problems)
        return _Description(assets, extras, child_device, sources, problems, held)

    def _mesh(
        self, obj: Any, binding: Binding | None, problems: Problems, held: list[object]
    ) -> Assets:
        is_instancer = obj.instance_type != "NONE" or obj.particle_systems
        if is_instancer and not obj.show_instancer_for_viewport:
            return NO_ASSETS
        if shapes.is_as_stored(obj):
            return Assets(drawn(self.shapes.stored(obj), obj, problems))
        is_deformed = binding or morph_keys(obj)
        if is_deformed and (found := self.shapes.deformed(obj, binding, self._stage, problems)):
            shape, made = drawn(found[0], obj, problems), found[1]
            held.append(made.rest)
            return Assets(shape, skin=made.skin) if shape else NO_ASSETS
        shown = obj.evaluated_get(self.depsgraph)
        evaluated = self.shapes.evaluated(shown, obj.data.name, obj.data, self.depsgraph)
        return Assets(drawn(evaluated, obj, problems))

    def _extras(self, obj: Any, kind: str, data: _Data, collection: Any) -> Extras:
        meta = ',"instance":true' if collection else ""
        if kind == "EMPTY":
            meta += "," + compact(tables.empty_meta(obj, self._metres))[1:-1]
        key = (
            stamp(obj),
            data.components,
            collection and (uid(collection), stamp(collection)),
            kind == "CURVE",
        )
        return Extras(key, "", meta)


def drawn(shape: Shape, obj: Any, problems: Problems) -> Shape | None:
    """The shape, if it has faces."""
    if not shape.geometry.is_finite:
        problems.error(obj, "a vertex of its mesh is not finite")
    elif not shape.geometry.parts and storage.has_components(shape.owner):
        problems.warn(shape.owner, "it has components, but no faces to export them with")
    return shape if shape.geometry.parts else None
