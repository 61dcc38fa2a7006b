"""Putting Blender in the state that a level is read in, and back as the artist had it.

A level depends on what the artist made, and never on how it is being viewed or edited. The stage
alone sees to that, so code that reads through it need not know about any of these:

    Edit, Sculpt and paint modes   left on entry; Live stays in them, and asks `is_unfinished`
    hidden and disabled objects    `reveal`
    the preview of an instance     `reveal`
    Simplify                       `reveal`
    Rest Position, a pinned key    `reveal`
    the frame, and Tweak Mode      `rewind`
"""

import contextlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import bpy

from ... import project
from ...previews import attach
from . import modes
from .contents import instanced, named_by_nodes, nearest_parent, scenes_shown, ticked_or_kept, uid
from .fingerprint import Fingerprints
from .timeline import Timeline, copied

# The name of data-blocks that exist only during an export.
SCRATCH = ".gltf_components"


class Stage:
    """Shows a scene. Each further change is made when it is asked for, and undone on exit."""

    # Whether an export is under way, whose own changes are not the artist's edits.
    is_open = False

    def __init__(self, scene: Any, shows_progress: bool = False, keeps_mode: bool = False) -> None:
        """`keeps_mode` is for Live, which may run in the middle of one of the mode's tools."""
        self.scene = scene
        self._shows_progress, self._has_begun = shows_progress, False
        self._keeps_mode = keeps_mode
        self.window = project.window()
        self.view_layer: Any = None
        # Data-blocks that are made for Blender's exporter, and removed on exit.
        self.scratch: list[Any] = []
        self._scratch_scene: Any = None
        self._exit, self._changes = contextlib.ExitStack(), contextlib.ExitStack()
        self._timeline: Timeline | None = None
        self._dependencies = Fingerprints()

    def __enter__(self) -> "Stage":
        with contextlib.ExitStack() as self._exit:
            self._open()
            self._exit = self._exit.pop_all()
        return self

    def _open(self) -> None:
        window = self.window
        # A timer has no window, and Blender's operators need one.
        if bpy.context.window is None:
            self._exit.enter_context(bpy.context.temp_override(window=window))
        # Blender reports the artist's last edits now, before they could pass for the export's.
        window.view_layer.update()
        Stage.is_open = True
        self._exit.callback(setattr, Stage, "is_open", False)
        # And it reports the export's own changes while they are known for what they are.
        self._exit.callback(window.view_layer.update)
        if not self._keeps_mode:
            self._exit.enter_context(modes.left())
        if window.scene != self.scene:
            self._exit.callback(self._show, window.scene, window.view_layer)
            window.scene = self.scene
            # Blender 3.4 has just evaluated the scene, without telling the objects where they are.
            for block in with_instanced(self.scene.objects):
                block.update_tag()
        self.view_layer = window.view_layer

    def __exit__(self, *_: object) -> None:
        # Any change of structure makes Blender work out the whole scene's dependencies again, which
        # takes most of a second for 10,000 objects. In this order it does so once.
        steps = (self._changes.close, self._remove_scratch, self._put_back, self.depsgraph)
        with self._exit:
            for step in reversed(steps):
                self._exit.callback(step)

    def _put_back(self) -> None:
        if self._timeline:
            self._timeline.put_back()

    def _remove_scratch(self) -> None:
        if self.scratch:
            bpy.data.batch_remove(self.scratch)
            self._show(self.scene, self.view_layer)

    def _show(self, scene: Any, view_layer: Any) -> None:
        self.window.scene = scene
        if self.window.view_layer != view_layer:
            self.window.view_layer = view_layer

    def show_alone(self, objects: Iterable[Any]) -> Any:
        """Show a scene that has only these objects, from now on, and return it."""
        self.rewind()
        if self._scratch_scene is None:
            self._scratch_scene = self.window.scene = bpy.data.scenes.new(SCRATCH)
            self.scratch.append(self._scratch_scene)
        linked = self._scratch_scene.collection.objects
        for obj in list(linked):
            linked.unlink(obj)
        for obj in objects:
            linked.link(obj)
        return self._scratch_scene

    def progress(self, share: float) -> None:
        """Show at the pointer how much of an export is done."""
        manager = bpy.context.window_manager
        if not self._shows_progress:
            return
        if not self._has_begun:
            self._has_begun = True
            manager.progress_begin(0, 1)
            self._exit.callback(manager.progress_end)
        manager.progress_update(share)

    def depsgraph(self) -> Any:
        self.view_layer.update()
        return self.view_layer.depsgraph

    def is_visible(self, obj: Any) -> bool:
        behind = (scene.view_layers[0] for scene in scenes_shown(self.scene.background_set))
        return any(obj.visible_get(view_layer=each) for each in (self.view_layer, *behind))

    def enter_object_mode(self) -> None:
        """For Blender's exporter, which would leave any mode and might not enter it again."""
        self._exit.enter_context(modes.left(wholly=True))

    @cached_property
    def _unfinished(self) -> frozenset[int]:
        return frozenset(map(uid, modes.unfinished() if self._keeps_mode else ()))

    def is_unfinished(self, obj: Any) -> bool:
        """Whether the artist's mode leaves an object unfinished, or one that it uses."""
        if not self._unfinished:
            return False
        return not self._dependencies.of(obj).sources.isdisjoint(self._unfinished)

    def reveal(self, objects: Iterable[Any]) -> None:
        """Have Blender evaluate these objects in full and list their instances, though hidden."""
        objects, view_layer = list(objects), self.view_layer
        objects += self._scattered_children(objects)
        blocks = with_instanced(objects)
        for block in blocks:
            if block.hide_viewport:
                self.set(block, "hide_viewport", False)
            collection = instanced(block) if isinstance(block, bpy.types.Object) else None
            if collection and collection != block.instance_collection:
                self._changes.enter_context(attach.unswapped(block))
            if getattr(block, "show_only_shape_key", False):
                self.set(block, "show_only_shape_key", False)
        for armature in bpy.data.armatures:
            if armature.pose_position == "REST":
                self.set(armature, "pose_position", "POSE")
        # This subdivides the whole scene, so it is not done for objects that cannot need it.
        if self.scene.render.use_simplify and any(map(_may_be_simplified, blocks)):
            self.set(self.scene.render, "use_simplify", False)
        # The scene's own collection can be neither excluded nor disabled.
        top = self.scene.collection.objects
        hidden = [obj for obj in objects if not self.is_visible(obj)]
        for obj in set(hidden) - set(top) if hidden else ():
            top.link(obj)
            self._changes.callback(top.unlink, obj)
        for obj in dict.fromkeys(hidden):
            # Blender 3.4 can take one for evaluated that is not, and leave it at the origin.
            if bpy.app.version < (4, 0):
                obj.update_tag()
            if obj.hide_get(view_layer=view_layer):
                obj.hide_set(False, view_layer=view_layer)
                self._changes.callback(obj.hide_set, True, view_layer=view_layer)

    def _scattered_children(self, objects: list[Any]) -> list[Any]:
        """The objects that these put on their vertices or faces, unless they are unticked."""
        makers = {obj for obj in objects if obj.instance_type in ("VERTS", "FACES")}
        scenes = scenes_shown(self.scene) if makers else ()
        ticked = (obj for scene in scenes for each in ticked_or_kept(scene) for obj in each.objects)
        return [obj for obj in ticked if nearest_parent(obj, makers)]

    def set(self, struct: Any, name: str, value: Any) -> None:
        """Change a property until the stage closes, or until the `briefly` around this ends."""
        self._changes.callback(setattr, struct, name, copied(struct, name))
        setattr(struct, name, value)

    @contextlib.contextmanager
    def briefly(self) -> Iterator[None]:
        """What `set` and `reveal` change inside this is undone when it ends."""
        lasting = self._changes
        try:
            with contextlib.ExitStack() as self._changes:
                yield
        finally:
            self._changes = lasting

    def rewind(self) -> Timeline:
        """Go to `first_frame`, unless that has been done."""
        self._timeline = self._timeline or Timeline(self.scene)
        return self._timeline

    @property
    def first_frame(self) -> int:
        """The frame that a level stands at: where the scene, or an earlier action, starts."""
        return self.rewind().first_frame

    def frames(self, numbers: Iterable[float]) -> Iterator[Any]:
        """The depsgraph at each of these frames. Afterwards the scene is at `first_frame` again."""
        timeline = self.rewind()
        for number in numbers:
            timeline.go_to(number)
            yield self.view_layer.depsgraph
        timeline.go_to(timeline.first_frame)

    def keep_poses(self, objects: Iterable[Any]) -> None:
        """Put back on exit these objects' transforms, their bones' and their shape keys' values."""
        self.rewind().keep_poses(objects)

    def keep_keyed(self, block: Any, action: Any) -> None:
        """Put back on exit what an action keys, which `block` is about to play."""
        self.rewind().keep_keyed(block, action)


def _may_be_simplified(block: Any) -> bool:
    """Whether it has modifiers, or may stand on or hang from a mesh that has some."""
    obj = block if isinstance(block, bpy.types.Object) else None
    while obj and not (obj.modifiers or obj.constraints):
        obj = obj.parent
    return obj is not None


def with_instanced(objects: Iterable[Any]) -> set[Any]:
    """These objects, and the collections and objects that they instance or scatter at any depth."""
    found, pending = set(), list(objects)
    while pending:
        block = pending.pop()
        if block is None or block in found:
            continue
        found.add(block)
        if isinstance(block, bpy.types.Collection):
            pending += [*block.objects, *block.children]
        else:
            pending += [instanced(block), *named_by_nodes(block)]
            for settings in (system.settings for system in block.particle_systems):
                pending += [settings.instance_object, settings.instance_collection]
    return found
