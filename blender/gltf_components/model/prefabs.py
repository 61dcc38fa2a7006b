"""A prefab as one holder has it: its objects, their overrides, and its own prefabs."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from . import gltf
from .gltf import Array, GltfError
from .layers import Layer, Properties, Table, as_table
from .parts import ANY_MATERIAL, KEYS, Material, Pose
from .references import Scope, Unnamed, composed, exact_path, steps
from .schema import MATERIAL, TRANSFORM, Type

KEY = "prefab"
OVERRIDES = f"{KEY}_overrides"
# The component that has the overrides of a collection instance.
COLLECTION = f"{KEY}_collection"
# These change parts, and no node keeps them as components.
ALTERATIONS = (COLLECTION, *KEYS)
# The paths of the two tables of overrides among an owner's components.
IN_PREFAB, IN_COLLECTION = (KEY, OVERRIDES), (COLLECTION,)

# The way to an object of a prefab: the nested holders around it, and then the object itself.
Route = tuple["PrefabNode", ...]


@dataclass(eq=False)
class PrefabNode:
    """An object of a prefab, or of a collection instance."""

    index: int
    node: Table
    name: str
    parent: "PrefabNode | None"
    # From its own space to its holder's, with the overrides.
    matrix: Array
    # Those of the collection instances around it in its file, then its own. "" stands for none.
    ids: tuple[str, ...]
    layers: list[Layer]
    manifest: Type
    # From its own space to its parent's, without the overrides.
    rest: Array
    # The names of the materials that it has without them.
    own_materials: tuple[str, ...] = ()
    # In a collection instance of the .blend, the object or the bone.
    owner: Any = None
    overrides: list["Override"] = field(default_factory=list)
    prefab: "Prefab | None" = None
    # False if it is hidden, or a part above it in its own file is.
    is_visible: bool = True

    @property
    def is_shear(self) -> bool:
        return gltf.meta(self.node).get("shear") is True

    @property
    def has_mesh(self) -> bool:
        return "mesh" in self.node

    @property
    def is_skinned(self) -> bool:
        return "skin" in self.node

    @cached_property
    def properties(self) -> Properties:
        below = [self.prefab.scene] if self.prefab else []
        return Properties(self.manifest, self.layers + below)

    @cached_property
    def rest_pose(self) -> Pose:
        is_in_file = self.index >= 0
        return (
            Pose.of_node(self.node, self.manifest.metres)
            if is_in_file
            else Pose.of_matrix(self.rest)
        )

    @cached_property
    def local(self) -> Array:
        """From its own space to its parent's, with the overrides."""
        fields = self.altered(TRANSFORM)
        return self.rest_pose.changed(fields).matrix if fields else self.rest

    @cached_property
    def materials(self) -> dict[str, Material]:
        """Those that replace its own, by the names of those or by `ANY_MATERIAL`."""
        named = as_table(self.altered(MATERIAL))
        file = self.properties.origin((MATERIAL,)).file if named else None
        names = {old: getattr(new, "name", new) for old, new in named.items()}
        return {
            composed(old): Material(file, new) for old, new in names.items() if isinstance(new, str)
        }

    def material_for(self, own: str | None) -> Material | None:
        return self.materials.get(composed(own or ANY_MATERIAL), self.materials.get(ANY_MATERIAL))

    def altered(self, key: str) -> Any:
        """Its component of this key, or None. This is quick for the many parts that have none."""
        has_key = any(key in layer.slots for layer in self.layers)
        return self.properties.components.get(key) if has_key else None


@dataclass(eq=False)
class Parts:
    """The objects that the overrides of one holder or collection instance can reach."""

    # Of the file or the collection.
    name: str
    # Each after its parent.
    parts: list[PrefabNode]
    # Its own file, and every one that is nested in it or should be.
    files: set[Path]
    # Why nested prefabs are missing.
    problems: list[GltfError]

    @cached_property
    def looks(self) -> str:
        """Equal for the same objects if overrides leave them looking the same."""
        return digest([(part.prefab and part.prefab.key, _looks(part)) for part in self.parts])

    @cached_property
    def scope(self) -> Scope:
        inner: dict[Any, Scope] = {part: part.prefab.scope for part in self.parts if part.prefab}
        return Scope(self.parts, inner.get)

    def routes(self) -> Iterator[Route]:
        for part in self.parts:
            yield (part,)
            yield from ((part, *route) for route in (part.prefab.routes() if part.prefab else ()))

    def reached_by(self, target: str) -> list[Route]:
        """The objects that get the holder's override of this name."""
        return self._reached.get(target, [])

    @cached_property
    def _reached(self) -> dict[str, list[Route]]:
        found: dict[str, list[Route]] = {}
        for route in self.routes():
            for override in _from_holder(route):
                found.setdefault(override.target, []).append(route)
        return found

    def named_by(self, target: str) -> list[Route]:
        """The objects that an override would reach by its name alone."""
        return [route for route in self.routes() if is_named(tuple(map(steps, route)), target)]

    def target(self, route: Route) -> str:
        """A name by which an override reaches this object alone."""
        name = _short_name(route)
        return name if len(self.named_by(name)) == 1 else exact_path(route)

    def targets(self) -> list[str]:
        return list(self.by_target())

    def by_target(self) -> dict[str, Route]:
        """Each object, under a name that an override can use."""
        named = {r: _short_name(r) for r in self.routes() if not isinstance(r[-1].name, Unnamed)}
        counts = Counter(named.values())
        return {name if counts[name] == 1 else exact_path(r): r for r, name in named.items()}


@dataclass(eq=False)
class Prefab(Parts):
    file: gltf.File
    # The properties of the file's scene, which go to the holder.
    scene: Layer

    @cached_property
    def key(self) -> str:
        """Equal for prefabs that look the same."""
        return digest(self.file.key, self.looks)


def _looks(part: PrefabNode) -> Any:
    if not any(key in layer.slots for layer in part.layers for key in KEYS):
        return None
    materials = [(old, file and file.key, new) for old, (file, new) in part.materials.items()]
    changes = part.altered(TRANSFORM), not part.is_visible, materials
    return changes if any(changes) else None


def _from_holder(route: Route) -> list["Override"]:
    # Nested holders have overrides too, which have come through fewer holders.
    return [o for o in route[-1].overrides if len(o.way) == len(route) - 1 and not o.is_inner]


def is_shown_differently(route: Route) -> bool:
    """Whether the outermost holder's overrides change how an object looks."""
    return any(key in each.layer.slots for each in _from_holder(route) for key in (*KEYS, KEY))


def beneath(route: Route) -> Properties:
    """The components that an object would have without the overrides of the outermost holder."""
    part = route[-1]
    below = [part.prefab.scene] if part.prefab else []
    return Properties(part.manifest, part.layers[len(_from_holder(route)) :] + below)


def ids_of(route: Route) -> list[str]:
    return [each for part in route for each in part.ids]


def _short_name(route: Route) -> str:
    return "/".join(part.name for part in route)


# In each file on the way to an object, the names from a root down to the next holder or the object.
Way = tuple[tuple[str, ...], ...]


def is_named(way: Way, target: str) -> bool:
    """An object's name may follow any of its ancestors' names, and must follow every holder's."""
    target = composed(target)
    if isinstance(way[-1][-1], Unnamed) or not target.endswith(composed(way[-1][-1])):
        return False
    if target == composed("".join(f"/{name}" for names in way for name in names)):
        return True
    # A name may hold a `/`, or be an ancestor's too, so every reading is kept open.
    readings = {f"/{target}"}
    for names in reversed(way):
        for height, name in enumerate(reversed(names)):
            step = f"/{composed(name)}"
            named = {r.removesuffix(step) for r in readings if r.endswith(step)}
            named = set() if isinstance(name, Unnamed) else named
            readings = readings | named if height else named
    return "" in readings


@dataclass(frozen=True)
class Override:
    """One entry of a holder's overrides, on its way down through the nested prefabs."""

    target: str
    layer: Layer = field(compare=False)
    # What `layer` is made from, by which the library knows an override again.
    source: tuple[str, Path, int, str]
    # The ids that the export recorded, less those that the files above have had.
    ids: tuple[str, ...]
    # To the holder of the present file, from the prefab of the holder that has the override.
    way: Way = ()
    # Whether it is from a collection instance among the parts, and not from their holder.
    is_inner: bool = False

    def follow(
        self, by_id: dict[tuple[str, ...], PrefabNode]
    ) -> tuple[PrefabNode | None, tuple[str, ...]]:
        """The last object that its ids lead to in one file, and the ids that are left."""
        found = 0
        while found < len(self.ids) and self.ids[: found + 1] in by_id:
            found += 1
        return by_id.get(self.ids[:found]), self.ids[found:]


def file_of(properties: Properties) -> Path | None:
    """The prefab that a node with these properties holds."""
    path = properties.components.get(KEY, {}).get(KEY)
    if not isinstance(path, str) or not path.removeprefix("//"):
        return None
    return gltf.located(path, properties.origin((KEY, KEY)).folder)


def digest(*parts: Any) -> str:
    return hashlib.blake2b(repr(parts).encode(), digest_size=6).hexdigest()
