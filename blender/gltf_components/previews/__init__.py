"""Prefabs shown in the viewport, by data that is no part of the level.

`sync` compares what is shown with what the components ask for. It keeps no reference to Blender's
data, so it is right after an undo, a load or any edit.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import bpy

from .. import holders, project, storage
from ..hooks import Hooks
from ..model import prefabs
from ..model.gltf import GltfError
from . import attach, surroundings
from .build import Builder
from .mark import is_preview

__all__ = ["hand_over_copies", "is_preview", "listeners", "problems", "refresh", "sync"]

_POLL_SECONDS = 0.5
# From Blender 3.5 on, a data-block can be kept out of the saved file.
_HAS_RUNTIME_DATA = "is_runtime_data" in bpy.types.ID.bl_rna.properties

# Called when a prefab's file has changed.
listeners: list[Callable[[], None]] = []
# Called with the objects that Blender has copied from previews, and the holders from before that.
copy_listeners: list[Callable[[list[Any], set[Any]], None]] = []
# Each gives the previews for those among some objects that are instances and need one.
instance_builders: list[Callable[[Builder, list[Any]], dict[Any, Any]]] = []

# Why prefabs are not shown, each with the names of the scenes that it concerns, if those are known.
_problems: dict[str, set[str]] = {}
_is_stale = True
# Whether the last poll found that a file had changed.
_are_files_changing = False
_may_have_copies = False
_object_count = 0
_files_version = holders.library().version
_proxy_names: list[str] = []
# The address of each owner that named a prefab at the last `sync`.
_holders: set[int] = set()


def problems(scene: Any) -> list[str]:
    """Why prefabs are not shown in a scene, or not whole."""
    return sorted(text for text, scenes in _problems.items() if scene.name in scenes or not scenes)


def sync(*_: Any) -> None:
    """Show what the components and the prefabs' files say now."""
    global _is_stale, _problems
    _refresh_files()
    scenes = [scene for scene in bpy.data.scenes if _shows_prefabs(scene)]
    builder, collections, found = Builder(), {}, defaultdict[str, set[Any]](set)
    _holders.clear()
    attach.recover()
    candidates = list(_candidates(scenes))
    attach.swap({k: v for make in instance_builders for k, v in make(builder, candidates).items()})
    for obj in filter(holders.may_hold, candidates):
        _holders.update(each.as_pointer() for each in holders.sources(obj))
        try:
            if prefab := holders.prefab_of(obj):
                collections[obj] = builder.collection(prefab)
                for problem in prefab.problems:
                    found[str(problem)].add(obj)
        except GltfError as error:
            found[str(error)].add(obj)
        except storage.StorageError as error:
            found[f"{storage.describe(obj)}: {error}"].add(obj)
    proxies = attach.attach(collections)
    _remove_all_but(builder.used, proxies | surroundings.show(builder, proxies))
    _proxy_names[:] = [proxy.name for proxy in proxies]
    by_scene = {
        text: {scene.name for scene in scenes if not found[text].isdisjoint(scene.objects)}
        for text in (*found, *builder.problems)
    }
    if by_scene != _problems:
        _problems = by_scene
        project.redraw()
    _is_stale = False


def refresh() -> None:
    """Like `sync`, but costs little if no prefab or holder has changed."""
    # This makes Blender report what a script has done.
    bpy.context.view_layer.update()
    hand_over_copies()
    if _refresh_files() or _are_files_changing or _is_stale:
        sync()


def hand_over_copies() -> None:
    """Have the objects that Blender has copied from previews made the artist's own."""
    global _may_have_copies
    if _may_have_copies and any(map(is_preview, bpy.data.collections)):
        _may_have_copies = False
        if copies := attach.copies():
            shown = {obj for obj in bpy.data.objects if obj.as_pointer() in _holders}
            for listener in copy_listeners:
                listener(copies, shown)
            invalidate()


def _shows_prefabs(scene: Any) -> bool:
    level = scene.gltf_components_level
    # A build pipeline has no use for previews, unless the file or its script asks for them.
    is_wanted = not bpy.app.background or level.is_property_set("show_prefabs")
    return bool(level.show_prefabs and is_wanted)


def _candidates(scenes: list[Any]) -> Iterator[Any]:
    """The objects of these scenes, and those of no scene, which instances may show."""
    if scenes:
        others = {obj for scene in bpy.data.scenes if scene not in scenes for obj in scene.objects}
        if others:
            others -= {obj for scene in scenes for obj in scene.objects}
        # The builder adds objects.
        yield from [obj for obj in bpy.data.objects if obj.users and obj not in others]


def _remove_all_but(collections: set[Any], proxies: set[Any]) -> None:
    data = bpy.data
    kept = collections | proxies | {obj for collection in collections for obj in collection.objects}
    kept.update(attach.copies())
    if unused := [b for b in (*data.collections, *data.objects) if is_preview(b) and b not in kept]:
        data.batch_remove(unused)
    for blocks in (data.meshes, data.lights, data.materials, data.images):
        if unused := [block for block in blocks if not block.users and is_preview(block)]:
            data.batch_remove(unused)


def _refresh_files() -> bool:
    global _files_version
    library = holders.library()
    library.refresh()
    changed, _files_version = library.version is not _files_version, library.version
    for listener in listeners if changed else ():
        listener()
    return changed


def _detach(*_: Any) -> None:
    """Leave the artist's data as it would be without previews, until the next `sync`."""
    if any(map(is_preview, bpy.data.collections)):
        attach.swap({})
        attach.attach({})
        surroundings.remove()
        if proxies := attach.proxies():
            bpy.data.batch_remove(proxies)
        _proxy_names.clear()
        invalidate()


def before_export(settings: dict[str, Any]) -> None:
    """Blender's glTF exporter calls this first."""
    objects = bpy.context.scene.objects
    # Export Level runs the exporter on small scenes of its own, which seldom have an instance.
    if not settings.get("gltf_active_scene") or any(obj.instance_collection for obj in objects):
        _detach()


def after_export(_settings: dict[str, Any]) -> None:
    """Blender's glTF exporter calls this last. If it fails instead, the timer does the same."""
    if _is_stale:
        sync()


def invalidate() -> None:
    """Have `sync` called soon."""
    global _is_stale
    _is_stale = True
    _soon()


def _soon() -> None:
    # Handlers and setters run in the middle of Blender's own work, where data must not be freed.
    if not bpy.app.timers.is_registered(_update):
        bpy.app.timers.register(_update)


def _update() -> None:
    hand_over_copies()
    if _is_stale:
        sync()
    proxies = list(filter(None, map(bpy.data.objects.get, _proxy_names)))
    attach.follow_holders(proxies, bpy.context.view_layer)


def _poll() -> float:
    """A drag in an open prefab exports it all the time, so the previews wait until that stops."""
    global _are_files_changing
    were_changing, _are_files_changing = _are_files_changing, _refresh_files()
    if _is_stale or (were_changing and not _are_files_changing):
        invalidate()
    return _POLL_SECONDS


def _written(owner: Any) -> None:
    if owner.as_pointer() in _holders or storage.mentions(owner, prefabs.KEY):
        invalidate()


def _after_update(_scene: Any, depsgraph: Any) -> None:
    global _may_have_copies, _object_count
    # Adding, deleting or moving an object to another collection updates a collection, though in
    # Blender 3.4 not the scene's own.
    count, _object_count = _object_count, len(bpy.data.objects)
    if depsgraph.id_type_updated("COLLECTION") or count != _object_count:
        _may_have_copies = True
        invalidate()
    elif _proxy_names:
        _soon()


def _before_save(*_: Any) -> None:
    hand_over_copies()
    _detach()
    if not _HAS_RUNTIME_DATA:
        _remove_all_but(set(), set())


def _after_undo(*_: Any) -> None:
    # The step of Make Instances Real has the copies as Blender made them.
    global _may_have_copies
    _may_have_copies = True
    sync()
    _soon()


def _after_load(*_: Any) -> None:
    holders.forget_files()
    sync()


_HOOKS = Hooks(
    handlers={
        "depsgraph_update_post": _after_update,
        "save_pre": _before_save,
        "load_post": _after_load,
        # An undo keeps what no step has changed, though it may point at a preview that is freed.
        **dict.fromkeys(("undo_pre", "redo_pre"), _detach),
        **dict.fromkeys(("undo_post", "redo_post"), _after_undo),
        "save_post": sync,
    },
    listeners=[(storage.listeners, _written), (project.listeners, invalidate)],
    timers=[_poll, _update],
)


def register() -> None:
    _HOOKS.register()
    bpy.app.timers.register(_poll, persistent=True)


def unregister() -> None:
    # Blender withholds its data while it starts and while it reloads scripts.
    if hasattr(bpy.data, "objects"):
        _detach()
        _remove_all_but(set(), set())
    _HOOKS.unregister()
