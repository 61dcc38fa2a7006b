"""Stable ids, by which a running game or a saved one knows an object again after a rename.

An id is a hash of the object's first name, so that clones of a .blend agree on the ids that were
never saved. The .blend keeps a ledger of every id that it has had, and none is given out twice.
"""

import hashlib
import json
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import bpy

from ... import project, storage
from ...hooks import Hooks
from ...previews import is_preview
from .contents import HAS_SESSION_UID, uid

# What tells an object from its duplicates and from those that came before it. Blender 3.4 reuses
# addresses, but has one Python object for each of its own until the next undo.
_identity: Callable[[Any], int] = uid if HAS_SESSION_UID else id


def derive(seed: str, taken: set[str]) -> str:
    """A new id, added to `taken`."""
    while (node_id := hashlib.blake2b(seed.encode(), digest_size=6).hexdigest()) in taken:
        seed = node_id
    taken.add(node_id)
    return node_id


@dataclass
class _Saved:
    """What a .blend stores of its ledger, as JSON."""

    used: list[str] = field(default_factory=list)
    # Goes into the seed of each new id.
    salt: str = ""
    # The id of each library override by its name. Blender makes those objects anew at times.
    overrides: dict[str, str] = field(default_factory=dict)
    # For each library: the name that it first had, and those of its objects and collections.
    libraries: dict[str, tuple[str, list[str]]] = field(default_factory=dict)


class _Ledger:
    """The ids of the open file. It lives outside Blender's data, where no undo reaches it."""

    def __init__(self) -> None:
        texts = {scene.gltf_components_level.ids for scene in project.local_scenes()}
        saved = max(filter(None, map(_parsed, texts)), key=lambda s: len(s.used), default=None)
        self._saved = saved or _Saved()
        self._used, self._salt = set(self._saved.used), self._saved.salt
        # Each object that has had an id since the file was opened, with that id, by `_identity`.
        self._given: dict[int, tuple[Any, str]] = {}
        self._by_address: dict[int, str] = {}
        # The ids that were made for objects of each name.
        self._by_name: dict[str, list[str]] = defaultdict(list)
        # The used ids that a new object may keep, if it has one stored.
        self.released = {o.gltf_components.node_id for o in bpy.data.objects if not o.library}
        self.released.discard("")
        has_ids = bool(self.released)
        if has_ids or _has_export_path():
            self.settle()
        # An earlier release kept no ledger, so a salt avoids the ids of what it has deleted.
        if has_ids and not saved:
            self._salt = self._saved.salt = "2/"
        # An artist's export can reach a player though the .blend is never saved. A script's objects
        # get the same ids in every run.
        if not bpy.app.background:
            self._salt = secrets.token_hex(8)

    @property
    def is_empty(self) -> bool:
        return not self._given

    def text(self) -> str:
        self._saved.used = sorted(self._used)
        return json.dumps(asdict(self._saved), sort_keys=True)

    def settle(self) -> dict[Any, str]:
        """The id of every object. One that gets its id now also stores it."""
        ids: dict[Any, str] = {}
        new, linked = [], []
        taken: set[str] = set()
        for obj in bpy.data.objects:
            if obj.library:
                linked.append(obj)
            elif (given := self._given.get(_identity(obj))) and given[1] not in taken:
                taken.add(ids.setdefault(obj, given[1]))
            elif not is_preview(obj):
                new.append(obj)
        new.sort(key=self._claim)
        for obj in new:
            if (node_id := self._own_id(obj)) and node_id not in taken:
                taken.add(ids.setdefault(obj, node_id))
        self._used |= taken
        self.released = set()
        for obj in new:
            if obj not in ids:
                ids[obj] = derive(self._salt + obj.name, self._used)
                self._by_name[obj.name].append(ids[obj])
            taken.add(ids[obj])
            _store(obj, ids[obj])
        overrides = (obj for obj in ids if obj.override_library) if bpy.data.libraries else ()
        self._saved.overrides = {obj.name: ids[obj] for obj in overrides}
        # Files often share an id, and a linked object cannot store another.
        libraries = self._first_names(linked)
        for obj in sorted(linked, key=self._claim):
            own = obj.gltf_components.node_id or obj.name
            ids[obj] = derive(f"{libraries[obj.library.name]}/{own}", taken)
        self._given |= {_identity(obj): (obj, ids[obj]) for obj in (*new, *linked)}
        return ids

    def _claim(self, obj: Any) -> tuple[bool, bool, int]:
        """Of several objects with one id, the original is the one with its name, or the older."""
        renamed = obj.gltf_components.node_name != obj.name
        return renamed, obj.override_library is not None, getattr(obj, "session_uid", 0)

    def _own_id(self, obj: Any) -> str:
        """The id that a new object comes with. A duplicate or an appended object has another's."""
        if obj.override_library and obj.name in self._saved.overrides:
            return self._saved.overrides[obj.name]
        stored: str = obj.gltf_components.node_id
        return stored if stored in self.released or stored not in self._used else ""

    def _first_names(self, linked: list[Any]) -> dict[str, str]:
        """The name that each library first had. A renamed one is known by what comes from it."""
        contents: dict[str, set[str]] = defaultdict(set)
        for block in (*linked, *(each for each in bpy.data.collections if each.library)):
            contents[block.library.name].add(block.name)
        known = self._saved.libraries
        firsts = {name: known[name][0] for name in contents if name in known}
        gone = {first: set(names) for name, (first, names) in known.items() if name not in contents}
        for name in sorted(contents.keys() - known.keys()):
            shares = {first: _overlap(names, contents[name]) for first, names in gone.items()}
            first = max(shares, key=shares.__getitem__, default=name)
            if shares.get(first, 0) >= 0.5:
                del gone[first]
            else:
                first = name
                while first in firsts.values():
                    first += "+"
            firsts[name] = first
        self._saved.libraries = {name: (firsts[name], sorted(contents[name])) for name in contents}
        return firsts

    def before_undo(self) -> None:
        given = ((obj, self._given.get(_identity(obj))) for obj in bpy.data.objects)
        self._by_address = {obj.as_pointer(): each[1] if each else "" for obj, each in given}

    def after_undo(self) -> None:
        """An object keeps its address through an undo. One that comes back has its id stored."""
        for obj in bpy.data.objects:
            if node_id := self._by_address.get(obj.as_pointer()):
                self._given[_identity(obj)] = obj, node_id
            elif node_id is None:
                # An undo step can be older than the id. The name then tells, unless others had it.
                made, stored = self._by_name[obj.name], obj.gltf_components.node_id
                if not stored and len(made) == 1:
                    _store(obj, stored := made[0])
                self.released.add(stored)


def _parsed(text: str) -> _Saved | None:
    try:
        fields = json.loads(text)
        return _Saved(**{name: fields[name] for name in asdict(_Saved())})
    except (ValueError, LookupError, TypeError):
        return None


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / min(len(first), len(second))


def _store(obj: Any, node_id: str) -> None:
    store = obj.gltf_components
    if (store.node_id, store.node_name) != (node_id, obj.name) and store.version <= storage.VERSION:
        store.node_id, store.node_name = node_id, obj.name


def _has_export_path() -> bool:
    return any(scene.gltf_components_level.path for scene in bpy.data.scenes)


_open: _Ledger | None = None


def _ledger() -> _Ledger:
    """It is read with the file, or here if the add-on was enabled after that."""
    global _open
    _open = _open or _Ledger()
    return _open


def assign() -> dict[Any, str]:
    """The id of every object. A new one gets an id that no other in this .blend has ever had."""
    return _ledger().settle()


def release(ids: Iterable[str]) -> None:
    """Let objects that are about to come back with these ids keep them."""
    _ledger().released.update(ids)


def _after_load(*_: Any) -> None:
    global _open
    _open = _Ledger()


def _after_enabling() -> None:
    _ledger()


def _before_save(*_: Any) -> None:
    ledger = _ledger()
    # Files that are not levels are left alone.
    has_ids = any(obj.gltf_components.node_id for obj in bpy.data.objects)
    if ledger.is_empty and not has_ids and not _has_export_path():
        return
    for obj, node_id in ledger.settle().items():
        if not obj.library:
            _store(obj, node_id)
    # Blender has no place for a file's own data other than its scenes.
    for index, scene in enumerate(project.local_scenes()):
        scene.gltf_components_level.ids = "" if index else ledger.text()


def _before_undo(*_: Any) -> None:
    _ledger().before_undo()


def _after_undo(*_: Any) -> None:
    _ledger().after_undo()


_UNDO_HANDLERS = {
    **dict.fromkeys(("undo_pre", "redo_pre"), _before_undo),
    **dict.fromkeys(("undo_post", "redo_post"), _after_undo),
}
_HOOKS = Hooks(
    handlers={
        "load_post": _after_load,
        "save_pre": _before_save,
        **({} if HAS_SESSION_UID else _UNDO_HANDLERS),
    },
    timers=[_after_enabling],
)


def register() -> None:
    _HOOKS.register()
    # Blender withholds its data while an add-on registers.
    bpy.app.timers.register(_after_enabling)


def unregister() -> None:
    global _open
    _open = None
    _HOOKS.unregister()
