"""Evaluating a few objects by themselves, at a cost that does not grow with the level.

A frame of the artist's scene takes time in proportion to all its objects. And linking an object,
or giving one another action, makes Blender work out the dependencies of every scene in the file
again. So the sandbox is a scene in a temporary file, and its edits are made in that file's name.
"""

import contextlib
import math
from collections.abc import Iterable, Iterator
from typing import Any

import bpy

from ..scene.stage import SCRATCH
from ..scene.temporary import temp_data


class Sandbox:
    """Its depsgraph also evaluates all that its objects depend on, and writes nothing back."""

    def __init__(self, like: Any) -> None:
        """`like` is the scene whose frame rate and range it has."""
        self._like = like
        self._exit, self._changes = contextlib.ExitStack(), contextlib.ExitStack()

    def __enter__(self) -> "Sandbox":
        self._data = self._exit.enter_context(temp_data())
        self._exit.callback(self._undo)
        with self._editing():
            scene = self._scene = self._data.scenes.new(SCRATCH)
            scene.frame_start, scene.frame_end = self._like.frame_start, self._like.frame_end
            scene.render.fps = self._like.render.fps
            scene.render.fps_base = self._like.render.fps_base
        return self

    def __exit__(self, *_: object) -> None:
        self._exit.close()

    def _undo(self) -> None:
        # Freeing the temporary file would not lower the user counts of the artist's data.
        with self._editing():
            self._changes.close()

    @contextlib.contextmanager
    def _editing(self) -> Iterator[None]:
        """Blender crashes if it evaluates anything inside this, since the file has no windows."""
        # The inner override would end by clearing a window that it cannot find in its file.
        override = bpy.context.temp_override
        with override(window=None), override(blend_data=self._data):
            yield

    def set(self, struct: Any, name: str, value: Any) -> None:
        """Change a property until the sandbox closes."""
        was = getattr(struct, name)
        is_array = hasattr(was, "__len__") and not isinstance(was, str)
        self._changes.callback(setattr, struct, name, tuple(was) if is_array else was)
        with self._editing():
            setattr(struct, name, value)

    def add(self, obj: Any) -> None:
        """Evaluate all of an object."""
        objects = self._scene.collection.objects
        if obj not in objects[:]:
            with self._editing():
                objects.link(obj)
            self._changes.callback(objects.unlink, obj)

    def add_transform(self, obj: Any) -> None:
        """Evaluate where an object is, and spare its modifiers."""
        with self._editing():
            self._stand_in(None).parent = obj

    def add_data(self, mesh: Any) -> None:
        """Evaluate a mesh and its shape keys, without any object's modifiers."""
        with self._editing():
            self._stand_in(mesh)

    def _stand_in(self, data: Any) -> Any:
        return self._own(self._data.objects.new(SCRATCH, data))

    def add_copy(self, obj: Any) -> Any:
        """A mesh object's copy, whose shape keys stay as they are set."""
        with self._editing():
            mesh = obj.data.copy()
            self._changes.callback(self._data.meshes.remove, mesh)
            if mesh.shape_keys:
                mesh.shape_keys.animation_data_clear()
            copy = self._own(obj.copy())
            copy.data, copy.instance_type, copy.hide_viewport = mesh, "NONE", False
        return copy

    def _own(self, obj: Any) -> Any:
        self._changes.callback(self._data.objects.remove, obj)
        self._scene.collection.objects.link(obj)
        return obj

    def at(self, frame: float) -> Any:
        """The depsgraph, evaluated at a frame."""
        self._scene.frame_set(math.floor(frame), subframe=frame % 1)
        return self._scene.view_layers[0].depsgraph

    def frames(self, numbers: Iterable[float]) -> Iterator[Any]:
        return map(self.at, numbers)
