"""The manifest's rules that involve an owner: where a component goes, and what it needs."""

from typing import Any

import bpy

from . import holders, project, storage
from .model import parts, prefabs, values
from .model.place import Place
from .model.schema import SPLINE_KEY, Member

_OWNERS = {"object": "an object", "material": "a material", "scene": "a scene"}


def misplacement(component: Member, owner_kind: str) -> str | None:
    """Why a component cannot go on an owner of this `storage.kind`, if it cannot."""
    # What is on a mesh, a bone or a collection ends up on an object.
    here = owner_kind.lower() if owner_kind in ("Material", "Scene") else "object"
    if not component.on or here in component.on:
        return None
    allowed = " or ".join(_OWNERS.get(kind, kind) for kind in component.on)
    return f"it goes on {allowed}, not on {_OWNERS[here]}"


def out_of_override(owner: Any, key: str) -> str | None:
    """Why a component that belongs with overrides cannot be an owner's own, if it cannot."""
    if key in parts.KEYS:
        return "it goes in an override; change the object itself"
    if key == prefabs.COLLECTION and storage.kind(owner) != "Object":
        return "it goes on a collection instance"
    return None


def has(owner: Any, key: str) -> bool:
    """Whether the game will find a component on an owner, wherever that is set."""
    if key == SPLINE_KEY and isinstance(owner, bpy.types.Object) and owner.type == "CURVE":
        return True
    if holders.may_hold(owner):
        holders.library().refresh()
    return key in holders.read(owner)[0].components


def with_required(owner: Any, components: dict[str, Any], key: str) -> dict[str, Any]:
    """`components` and all that the one under `key` requires, unless the owner has it somehow."""
    members = project.manifest.table.members
    for required in members[key].requires if key in members else ():
        # A spline comes from a curve, and cannot be added.
        can_add = required in members and required != SPLINE_KEY
        if can_add and required not in components and not has(owner, required):
            components = {**components, required: values.start(members[required])}
            components = with_required(owner, components, required)
    return components


def fault(owner: Any, place: Place) -> str | None:
    """Which rule a place in an owner's components breaks, if any."""
    target = place.value.target if isinstance(place.value, values.Link) else None
    if target and place.type.target and not has(target, place.type.target):
        return f"the object '{target.name}' has no '{place.type.target}' component"
    table = place.parent.type if place.parent else None
    component = table.members.get(str(place.path[-1])) if table and table.kind == "table" else None
    if component is None or place.is_removal:
        return None
    if place.is_override:
        return misplacement(component, "Object")
    if wrong := out_of_override(owner, component.name):
        return wrong
    kind = storage.kind(owner)
    # What data or a collection requires may be on each object that uses it.
    required = component.requires if kind in ("Object", "Material", "Scene") else ()
    missing = (f"it needs '{key}' beside it" for key in required if not has(owner, key))
    return misplacement(component, kind) or next(missing, None)
