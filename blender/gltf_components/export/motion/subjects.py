"""The parts of an object that can move, and how one frame of each is read."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..file.assets import Array
from ..meshes.geometry import numbers
from ..scene import transforms
from ..scene.contents import instance_path
from .actions import Actions
from .causes import Causes
from .sandbox import Sandbox


@dataclass(frozen=True)
class Subject(ABC):
    obj: Any

    @property
    def block(self) -> Any:
        """The data-block whose actions are its own."""
        return self.obj

    def causes(self, actions: Actions) -> Causes:
        self._add_to(causes := Causes(actions))
        return causes

    @abstractmethod
    def _add_to(self, causes: Causes) -> None: ...

    @abstractmethod
    def put_in(self, sandbox: Sandbox) -> None: ...

    @abstractmethod
    def read(self, depsgraph: Any) -> Any:
        """One frame, in the form that is quickest to get."""

    @abstractmethod
    def values(self, frames: list[Any]) -> dict[str, Array]:
        """By the `track` of each node, a row for each frame. Empty if glTF cannot hold them."""

    def standing(self, depsgraph: Any) -> Any:
        """What it is in the artist's scene, as something to take a fingerprint of."""
        return self.read(depsgraph)


@dataclass(frozen=True)
class Transform(Subject):
    # The ancestor that it is taken from, or None for the world.
    anchor: Any

    def _add_to(self, causes: Causes) -> None:
        causes.add_transform(self.obj, self.anchor)

    def put_in(self, sandbox: Sandbox) -> None:
        sandbox.add_transform(self.obj)

    def read(self, depsgraph: Any) -> Any:
        return transforms.from_anchor(self.obj, self.anchor, depsgraph)

    def values(self, frames: list[Any]) -> dict[str, Array]:
        return {"": np.array(frames, float)}

    def standing(self, depsgraph: Any) -> Any:
        return self.read(depsgraph), self.anchor and self.anchor.name


@dataclass(frozen=True)
class Pose(Subject):
    def _add_to(self, causes: Causes) -> None:
        causes.add_pose(self.obj)

    def put_in(self, sandbox: Sandbox) -> None:
        sandbox.add(self.obj)

    def read(self, depsgraph: Any) -> Array:
        return numbers(self.obj.evaluated_get(depsgraph).pose.bones, "matrix", 16)

    def values(self, frames: list[Any]) -> dict[str, Array]:
        bones = self.obj.pose.bones
        # Blender gives a matrix column by column.
        rows = np.array(frames, float).reshape(len(frames), -1, 4, 4).transpose(1, 0, 3, 2)
        posed = dict(zip(bones.keys(), rows @ transforms.UPRIGHT_ARRAY, strict=True))
        return {
            bone.name: _below(posed[bone.parent.name], own) if bone.parent else own
            for bone, own in zip(bones, posed.values(), strict=True)
        }


def _below(above: Array, own: Array) -> Array:
    """While a bone has a scale of 0, its children keep the transform of a frame nearby."""
    regular = np.flatnonzero(np.linalg.det(above))
    if not len(regular):
        return np.eye(4)[None]
    rows = regular.take(np.searchsorted(regular, np.arange(len(own))), mode="clip")
    return np.linalg.solve(above[rows], own[rows])


@dataclass(frozen=True)
class Weights(Subject):
    # The names of the shape keys that are morph targets.
    keys: tuple[str, ...]

    @property
    def block(self) -> Any:
        return self.obj.data.shape_keys

    def _add_to(self, causes: Causes) -> None:
        causes.add_key_values(self.block)

    def put_in(self, sandbox: Sandbox) -> None:
        sandbox.add_data(self.obj.data)

    def read(self, depsgraph: Any) -> Array:
        return numbers(self.block.evaluated_get(depsgraph).key_blocks, "value", 1)[:, 0]

    def values(self, frames: list[Any]) -> dict[str, Array]:
        return {"": np.array(frames, float)[:, list(map(self.block.key_blocks.find, self.keys))]}

    def standing(self, depsgraph: Any) -> Any:
        return self.read(depsgraph), self.keys


@dataclass(frozen=True)
class Copies(Subject):
    """The copies that an object scatters, as seen from that object."""

    # The matrix of each at the first frame, by its `copy`.
    places: dict[str, Any] = field(compare=False)
    # The objects that they are copies of.
    sources: list[Any] = field(compare=False)
    # Whether a skin or morph targets take care of its own vertices.
    is_deformed: bool = field(compare=False)

    def _add_to(self, causes: Causes) -> None:
        obj = self.obj
        causes.settings += [obj, *self.sources]
        causes.add_shape(obj)
        if obj.instance_type != "NONE" or obj.particle_systems:
            for source in self.sources:
                causes.add_transform(source, obj if source.parent == obj else None)

    def put_in(self, sandbox: Sandbox) -> None:
        # Vertices and faces copy only the children that are in the scene.
        for obj in (self.obj, *(each for each in self.sources if each.parent == self.obj)):
            sandbox.add(obj)

    def read(self, depsgraph: Any) -> tuple[dict[str, Any], list[float]]:
        """The copies' matrices, and some numbers that change when any vertex does."""
        shown = self.obj.evaluated_get(depsgraph)
        inverse, places = shown.matrix_world.inverted_safe(), {}
        is_fixed = shown.type == "MESH" and not self.is_deformed
        meshes = {0: _moments(shown.data)} if is_fixed else {}
        for each in depsgraph.object_instances:
            if each.is_instance and each.parent == shown:
                places[".".join(map(str, instance_path(each)))] = inverse @ each.matrix_world
                is_bare = each.object.original == self.obj and each.object.type == "MESH"
                if is_bare and (address := each.object.data.as_pointer()) not in meshes:
                    meshes[address] = _moments(each.object.data)
        return places, [number for moments in meshes.values() for number in moments]

    def values(self, frames: list[Any]) -> dict[str, Array]:
        first, vertices = frames[0]
        for places, others in frames:
            is_same = places.keys() == first.keys() and len(others) == len(vertices)
            if not (is_same and np.allclose(others, vertices, atol=1e-4)):
                return {}
        if not self.places.keys() <= first.keys():
            return {}
        return {
            copy: np.array([places[copy] for places, _ in frames], float) for copy in self.places
        }

    def standing(self, depsgraph: Any) -> Any:
        return list(self.places), np.array(list(self.places.values())), self.is_deformed


def _moments(mesh: Any) -> list[float]:
    points = numbers(mesh.vertices, "co", 3, "f4").astype(float)
    return [len(points), *points.mean(axis=0), *points.std(axis=0)] if len(points) else []
