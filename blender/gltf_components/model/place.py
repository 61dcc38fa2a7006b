"""A value together with its type and its position among an owner's components."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from . import values
from .schema import MISSING, UNIT, UNKNOWN, Type, suggestion

Step = str | int
Path = tuple[Step, ...]


def path_text(path: Path) -> str:
    return json.dumps(path)


def parse_path(text: str) -> Path:
    return tuple(json.loads(text))


@dataclass(frozen=True)
class Place:
    """One row of a panel, and one step of an export."""

    type: Type
    # As the game will see it: a field that is not set has its default here.
    value: Any
    parent: "Place | None" = None
    path: Path = ()
    is_set: bool = True
    # For a panel: by the path of a component in an override, what the prefab's object has.
    beneath: Mapping[Path, Any] | None = field(default=None, compare=False)

    def __str__(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return "".join(steps).removeprefix(".")

    @property
    def is_override(self) -> bool:
        """Whether this is a component in a prefab's overrides."""
        return self.parent is not None and self.parent.type.partial

    @property
    def is_removal(self) -> bool:
        """Whether this is an override that takes a component away."""
        return self.is_override and self.value is None

    @property
    def is_inherited(self) -> bool:
        """Whether this is a field that an override leaves as the prefab has it."""
        return not self.is_set and self.parent is not None and self.parent.is_override

    @property
    def follows_prefab(self) -> bool:
        """Whether this is a field or a whole component that a panel shows as the prefab has it."""
        if self.beneath and self.path in self.beneath:
            unchanged = {} if self.type.kind in values.RECORDS else self.beneath[self.path]
            return bool(self.value == unchanged)
        return self.is_inherited

    @property
    def is_hidden(self) -> bool:
        """Whether this is a field that another's value, or that one's being hidden, hides."""
        if self.parent is None or self.parent.type.kind != "struct":
            return False
        fields, seen = self.parent.type.members, set()
        member = fields.get(str(self.path[-1]))
        while member and member.shown_if and member.name not in seen:
            seen.add(member.name)
            name, wanted = member.shown_if
            other = self.parent.find((name,))
            is_known = not other.is_inherited or self.beneath is not None
            if is_known and values.variant_name(other.value) not in wanted:
                return True
            member = fields[name]
        return False

    @property
    def fault(self) -> str | None:
        """What is wrong here, leaving the children aside."""
        if self.type is UNKNOWN and self.parent is not None:
            return f"not in the manifest{suggestion(str(self.path[-1]), self.parent.type.members)}"
        if self.is_removal or self.is_inherited:
            return None
        return values.fault(self.type, self.value)

    @property
    def default(self) -> Any:
        """The value that the game has here if the artist enters nothing."""
        if self.parent is None:
            return {}
        step, around = self.path[-1], self.parent.default
        if self.parent.type.kind in ("struct", "tuple", "enum"):
            with contextlib.suppress(LookupError, TypeError):
                return around[step]
        member = self.parent.type.members.get(str(step))
        return values.default(member) if member else values.initial(self.type)

    def children(self) -> Iterator["Place"]:
        type_, value = self.type, self.value
        if value is None or not values.fits(type_, value):
            return
        if type_.kind in values.RECORDS:
            yield from self._members()
        elif type_.kind in values.KEYED:
            yield from (self._child(key, type_.items[0]) for key in value)
        elif type_.kind == "list":
            yield from (self._child(index, type_.items[0]) for index in range(len(value)))
        elif type_.kind == "tuple":
            yield from (self._child(*pair) for pair in enumerate(type_.items))
        elif type_.kind == "enum":
            variant = type_.members[values.variant_name(value)]
            if variant.type.kind != UNIT:
                yield self._child(variant.name, variant.type)

    def _members(self) -> Iterator["Place"]:
        for name, member in self.type.members.items():
            if name in self.value:
                yield self._child(name, member.type)
            elif self.type.kind != "table":
                inherited = self.beneath and self.beneath.get(self.path)
                has_value = isinstance(inherited, dict) and name in inherited
                value = inherited[name] if inherited and has_value else values.default(member)
                yield Place(member.type, value, self, (*self.path, name), False, self.beneath)
        yield from (self._child(key, UNKNOWN) for key in self.value if key not in self.type.members)

    def _child(self, step: Step, type_: Type) -> "Place":
        return Place(type_, self.value[step], self, (*self.path, step), self.is_set, self.beneath)

    def walk(self) -> Iterator["Place"]:
        """This place and everything below it."""
        yield self
        for child in self.children():
            yield from child.walk()

    def find(self, path: Path) -> "Place":
        """The place at `path` below this one."""
        if not path:
            return self
        for child in self.children():
            if child.path[-1] == path[0]:
                return child.find(path[1:])
        raise KeyError(path[0])

    def replaced(self, value: Any) -> "Place":
        """The root of a tree like this one, with `value` here. MISSING removes the place."""
        if self.parent is None:
            return Place(self.type, value)
        container: Any = self.parent.value.copy()
        if value is not MISSING:
            container[self.path[-1]] = value
        elif isinstance(self.path[-1], int) or self.path[-1] in container:
            del container[self.path[-1]]
        return self.parent.replaced(container)
