"""A scene's objects as they were last read, and reading again those that have changed."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import Any

from ..meshes.shapes import Shapes
from ..motion.clips import Clips
from ..motion.nodes import add_clips
from ..report import Problems
from . import checks, ids, transforms, wires
from .contents import objects_of, uid
from .instances import Instances, may_have_instances
from .modes import UnfinishedError
from .objects import Entry, Reader, SceneNode, Signature
from .stage import Stage, with_instanced
from .stand_ins import StandIns
from .tree import Tree

# How many objects each update looks at besides the reported ones, in turn. That finds what Blender
# does not report, such as a custom property from a script or the renaming of an excluded object.
_PATROL = 100
_PROGRESS_STEP = 200
# Reading an entry of this many nodes takes about as long as a frame of a drag.
_MANY_NODES = 500

# A node whose transform or extras have changed, and the key that its extras had before.
Edit = tuple[SceneNode, Hashable]


@dataclass
class Changes:
    """What Blender has reported since the last export, by `uid`."""

    # Objects whose transform alone has changed.
    moved: set[int] = field(default_factory=set)
    changed: set[int] = field(default_factory=set)
    # The objects among both.
    objects: set[int] = field(default_factory=set)
    # Whether objects may have joined or left the level.
    has_regrouped: bool = False

    def add(self, other: "Changes") -> None:
        self.moved |= other.moved
        self.changed |= other.changed
        self.objects |= other.objects
        self.has_regrouped |= other.has_regrouped

    def __bool__(self) -> bool:
        return bool(self.moved or self.changed or self.has_regrouped)


class Entries:
    def __init__(self, samples_clips: bool = True) -> None:
        self.shapes = Shapes()
        self._clips = Clips() if samples_clips else None
        self._entries: dict[int, Entry] = {}
        self._exported: dict[Any, None] = {}
        self._scene_size = 0
        self._patrolled = 0
        # The objects that keep their last entry until the artist's mode lets Blender finish them.
        self._waiting: set[int] = set()
        # Holds the geometry of forgotten entries until they have been read again.
        self._forgotten: list[Entry] = []
        self._tree: Tree | None = None
        # Since `take_edits`.
        self._edits: list[Edit] | None = None

    def forget(self) -> None:
        """Drop every reference to Blender's data, as an undo makes them invalid."""
        self._forgotten = list(self._entries.values()) or self._forgotten
        self._entries, self._exported, self._tree, self._edits = {}, {}, None, None
        self.shapes.forget()

    def update(self, stage: Stage, changes: Changes | None) -> None:
        """Without `changes` this trusts nothing, and compares every object and mesh."""
        if changes is not None:
            changes.changed |= self._waiting
        touched = changes.moved | changes.changed if changes is not None else set()
        if changes is not None and self.shapes.have_needs_changed(touched):
            changes = None
        self.shapes.forget(None if changes is None else changes.changed)
        if changes is None:
            self._regroup(stage.scene)
            objects: Collection[Any] = self._exported
        elif self._has_regrouped(stage.scene, changes):
            changes.changed |= self._regroup(stage.scene)
            changes.changed |= self._renamed_inside(touched | changes.changed)
            touched |= changes.changed
            objects = [*self._suspects(touched), *self._patrol(is_idle=False)]
        else:
            objects = [*self._users_of(touched), *self._patrol(is_idle=not touched)]

        reader = Reader(stage, self._exported, self.shapes)
        signatures = {}
        for count, obj in enumerate(objects):
            if count % _PROGRESS_STEP == 0:
                stage.progress(0.5 * count / len(objects))
            signature, entry = reader.signature(obj), self._entries.get(uid(obj))
            # Nearly all objects are plain and as they were, and need no more thought.
            if signature.local is None or entry is None or entry.signature != signature:
                signatures[obj] = signature
        if changes is not None and (unreported := self._outdated(signatures) - touched):
            # Other objects may instance those.
            changes.changed |= unreported
            touched |= unreported
            self.shapes.forget({key for each in unreported for key in self._entries[each].sources})
            signatures |= {obj: reader.signature(obj) for obj in self._users_of(unreported)}
        to_read: dict[Any, Signature] = {}
        to_move: dict[Any, Signature] = {}
        for obj, signature in signatures.items():
            entry = self._entries.get(uid(obj))
            is_same = entry is not None and entry.signature == signature
            if signature.local is not None:
                if not is_same:
                    self._replace(reader.plain_entry(obj, signature))
            elif changes is None or entry is None or not is_same:
                to_read[obj] = signature
            elif reached := entry.sources & touched:
                has_only_moved = reached == {uid(obj)} and reached.isdisjoint(changes.changed)
                (to_move if has_only_moved and _can_move(entry) else to_read)[obj] = signature
        self._waiting = set()
        for obj in list(filter(stage.is_unfinished, to_read | to_move)):
            if uid(obj) not in self._entries:
                raise UnfinishedError(f"Live waits for Object Mode, to read '{obj.name}' finished")
            self._waiting.add(uid(obj))
            del (to_read if obj in to_read else to_move)[obj]
        if to_read or to_move:
            self._evaluate(stage, reader, to_read, to_move)
        self._forgotten = []

    def _users_of(self, blocks: set[int]) -> list[Any]:
        entries = self._entries.values() if blocks else ()
        return [entry.obj for entry in entries if not blocks.isdisjoint(entry.sources)]

    def _renamed_inside(self, touched: set[int]) -> set[int]:
        """The objects in instances that have new names. No signature has those."""
        entries = (e for e in self._entries.values() if len(e.nodes) > 1)
        nodes = (n for e in entries if touched.isdisjoint(e.sources) for n in e.nodes if n.obj)
        return {uid(node.obj) for node in nodes if node.name != node.obj.name}

    def _suspects(self, touched: set[int]) -> Iterator[Any]:
        """All but the plain meshes that a glance shows to be as they were, which are most."""
        for obj in self._exported:
            entry = self._entries.get(uid(obj))
            if entry is None or not touched.isdisjoint(entry.sources):
                yield obj
                continue
            name, parent, _, is_rendered, local, shape = entry.signature
            is_same = name == obj.name and is_rendered != obj.hide_render
            if not (is_same and local and shape and (parent is None or parent in self._exported)):
                yield obj

    def _outdated(self, signatures: dict[Any, Signature]) -> set[int]:
        """The entries that these signatures show to be out of date."""
        found = set()
        for obj, signature in signatures.items():
            entry = self._entries.get(uid(obj))
            if entry and entry.signature == signature:
                continue
            found.add(uid(obj))
            # An object that instances its children may not be reported when it gets another.
            while obj := obj.parent:
                if obj.instance_type in ("VERTS", "FACES"):
                    found.add(uid(obj))
        return found & self._entries.keys()

    def _has_regrouped(self, scene: Any, changes: Changes) -> bool:
        if changes.has_regrouped or not all(key in self._entries for key in changes.objects):
            return True
        # Counting takes milliseconds, which a drag can do without.
        is_drag = changes.moved and not changes.changed
        return not is_drag and len(scene.objects) != self._scene_size

    def _regroup(self, scene: Any) -> set[int]:
        """List the level's objects again, and return those that have joined or left it."""
        self._exported, self._scene_size = objects_of(scene), len(scene.objects)
        keys, before = list(map(uid, self._exported)), list(self._entries)
        if keys == before:
            return set()
        self._entries = {key: self._entries[key] for key in keys if key in self._entries}
        self._tree = self._edits = None
        return set(keys) ^ set(before)

    def _patrol(self, is_idle: bool) -> list[Any]:
        start = self._patrolled if self._patrolled < len(self._exported) else 0
        self._patrolled = start + _PATROL
        objects = list(islice(self._exported, start, self._patrolled))
        if is_idle:
            self.shapes.forget({uid(o.data) for o in objects if o.data and not o.visible_get()})
        return objects

    def _evaluate(
        self,
        stage: Stage,
        reader: Reader,
        to_read: dict[Any, Signature],
        to_move: dict[Any, Signature],
    ) -> None:
        stage.reveal(to_read)
        stand_ins = StandIns(stage, to_read)
        stage.rewind()
        reader.depsgraph = stage.depsgraph()
        reader.wires = wires.read(with_instanced(to_read), reader.depsgraph)
        entries = {obj: reader.entry(obj, signature) for obj, signature in to_read.items()}
        makers = {obj: entry for obj, entry in entries.items() if may_have_instances(obj)}
        Instances(reader, stand_ins).read(makers)
        if self._clips and stage.scene.gltf_components_level.use_animations:
            add_clips(list(entries.values()), self._clips, stage)
        for entry in entries.values():
            self._replace(entry)
        for obj in to_move:
            root = (entry := self._entries[uid(obj)]).nodes[0]
            was_sheared, root.members = root.is_sheared, None
            reader.place(entry, root, self._exported, None)
            root.find_shear()
            self._note_edit(root, root.extras.key, root.is_sheared != was_sheared)

    def _replace(self, new: Entry) -> None:
        """Keep the nodes that are there if only their contents differ, so that the tree stays."""
        # Only a parent can shear a plain object.
        for node in new.nodes if new.signature.local is None or new.signature.parent else ():
            node.find_shear()
        old = self._entries.get(uid(new.obj))
        self._entries[uid(new.obj)] = new
        if old is None or self._tree is None or _outline(old) != _outline(new):
            self._tree = self._edits = None
            return
        if old.signature.is_rendered != new.signature.is_rendered:
            self._edits = None
        for node, read in zip(old.nodes, new.nodes, strict=True):
            is_wide = (node.assets, node.is_sheared) != (read.assets, read.is_sheared)
            if is_wide or node.contents != read.contents:
                self._note_edit(node, node.extras.key, is_wide)
                node.assets, node.is_sheared = read.assets, read.is_sheared
                node.contents, node.members = read.contents, None
        new.nodes = old.nodes

    def _note_edit(self, node: SceneNode, key: Hashable, reaches_further: bool) -> None:
        if reaches_further:
            self._edits = None
        elif self._edits is not None:
            self._edits.append((node, key))

    def take_edits(self) -> list[Edit] | None:
        """The nodes whose transform or extras have changed, or None if anything else has."""
        edits, self._edits = self._edits, []
        return edits

    def tree(self) -> Tree:
        if self._tree is None:
            self._tree = Tree(self._linked(), ids.assign())
        return self._tree

    def _linked(self) -> list[SceneNode]:
        """Hang each object from its parent, and list the nodes depth first."""
        children: dict[SceneNode | None, list[SceneNode]] = defaultdict(list)
        entries = [self._entries[uid(obj)] for obj in self._exported]
        self._entries = {uid(entry.obj): entry for entry in entries}
        for entry in entries:
            (parent, bone), root = entry.anchor, entry.nodes[0]
            above = self._entries[uid(parent)].nodes[0] if parent else None
            root.parent = above.bones.get(bone, above) if above else None
            for node in entry.nodes:
                children[node.parent].append(node)
        nodes, pending = [], children[None][::-1]
        while pending:
            nodes.append(node := pending.pop())
            if node in children:
                pending += reversed(children[node])
        return nodes

    def problems(self) -> Problems:
        found = Problems()
        for entry in self._entries.values():
            if entry.problems:
                found |= entry.problems
        return found

    def _evaluated_objects(self) -> list[Any]:
        """The objects that are not plain, and those that they instance."""
        entries = (entry for entry in self._entries.values() if entry.signature.local is None)
        return list({node.obj: None for entry in entries for node in entry.nodes if node.obj})

    def check_helpers(self, scene: Any, problems: Problems) -> None:
        # Most levels have nothing that looks like a helper, and need not list these.
        @cache
        def drawn() -> set[Any]:
            return {
                node.obj
                for entry in self._entries.values()
                for node in entry.nodes
                if not node.copy and (node.assets.shape or node.assets.device or node.is_instance)
            }

        evaluated = self._evaluated_objects()
        unrendered = [
            entry.obj for entry in self._entries.values() if not entry.signature.is_rendered
        ]
        unrendered += [obj for obj in evaluated if obj.hide_render]
        checks.check_helpers(scene, drawn, unrendered, evaluated, problems)


def _can_move(entry: Entry) -> bool:
    """Whether all that an entry holds goes along when its object moves."""
    obj = entry.obj
    is_rigid = not obj.particle_systems and obj.instance_type in ("NONE", "COLLECTION")
    is_still = not obj.animation_data and transforms.follows_parent_alone(obj)
    has_same_anchor = entry.anchor == (obj.parent, "")
    # An error in its transform has to go again once it is mended.
    is_sound = not entry.problems.errors and not entry.nodes[0].assets.skin
    # The rounding of scattered copies depends on where they stand, so a few are read again.
    is_exact = len(entry.nodes) > _MANY_NODES or not any(n.is_scattered for n in entry.nodes)
    return all((is_rigid, is_still, has_same_anchor, is_sound, is_exact, obj.visible_get()))


def _outline(entry: Entry) -> Any:
    """What the tree, ids and references are made from."""
    places = {node: index for index, node in enumerate(entry.nodes)}
    nodes = [
        (node.name, node.obj, node.copy, node.is_instance, places.get(node.parent))  # type: ignore[arg-type]
        for node in entry.nodes
    ]
    return entry.anchor, nodes
