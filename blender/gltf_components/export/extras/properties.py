"""Custom properties as JSON, the way Blender's exporter writes them.

Other add-ons keep their settings in the same place, and those must not ship. So a property that an
add-on has registered is exported only if a component reads it, or the artist has named it.
"""

import contextlib
import re
from collections.abc import Hashable
from functools import lru_cache
from typing import Any

import bpy

from ... import project, storage
from ...model.schema import Type, fold
from ..file.assets import META, Json, compact

# Blender's own settings, and the add-on's storage, which some versions list as custom properties.
_INTERNAL = {
    *("cycles", "cycles_visibility", "cycles_curves", "glTF2ExportSettings", "gltf2_mesh_applied"),
    *("gltf2_KHR_materials_variants_variants", "gltf2_active_variant", "gltf2_variant_mesh_data"),
    *("gltf2_variant_default_materials", META, storage.PROPERTY, f"{storage.PROPERTY}_level"),
    # Each export writes these anew. Blender's own importer leaves them behind as properties.
    *("render_light", "render_world"),
}
# Where Skein and Blenvy keep the components that the loader's importers read.
_OTHER_TOOLS = ("skein", "bevy_components")
# In a group's JSON: the name of a secret that is set, or a path in a home folder.
_PRIVATE_TEXT = re.compile(
    r'(password|secret|token|api_?key)":"[^"]|"(\w:)?[/\\]+(home|users|root)[/\\]', re.IGNORECASE
)
_HAS_SYSTEM_PROPERTIES = bpy.app.version >= (5, 0)
# No property can hold this.
_TOO_LARGE = 1 << 2000


def custom(owner: Any) -> Json:
    """An owner's properties that are exported."""
    return _sorted_out(owner)[0]


def suspects(owner: Any) -> list[str]:
    """The properties that are held back for what they hold, though they may be hand-made."""
    return _sorted_out(owner)[1]


def _sorted_out(owner: Any) -> tuple[Json, list[str]]:
    found: Json = {}
    suspected = []
    for key in owner.keys():  # noqa: SIM118
        if key not in _INTERNAL and not _is_private(owner, key):
            found[key] = _as_json(owner[key])
        elif key not in _INTERNAL and not _is_an_add_ons(owner, key):
            suspected.append(key)
    registered = _system_properties(owner)
    for key in registered.keys():  # noqa: SIM118
        # Blender 5 copies all of an older file's properties to both places, and then edits one.
        is_wanted = key not in _INTERNAL and _is_wanted(key)
        if is_wanted and (_is_registered(owner, key) or _has_fixed_type(registered, key)):
            found[key] = _as_json(registered[key])
    return found and {key: value for key, value in found.items() if value is not None}, suspected


def without_private(extras: Json | None, owner: Any = None) -> Json:
    """What may ship of the extras that Blender's exporter, and its hooks, made for an owner."""
    registered = _system_properties(owner)

    def is_private(key: str) -> bool:
        if owner and key in owner:
            return _is_private(owner, key)
        return key in registered and not _is_wanted(key)

    keys = {key: key.removesuffix(".001") for key in extras or {}}
    kept = [key for key, name in keys.items() if name not in _INTERNAL and not is_private(name)]
    return {key: extras[key] for key in kept} if extras else {}


def custom_text(owner: Any) -> str:
    # This is asked of every object in every export, and most have no properties.
    keys = [*owner.keys(), *_system_properties(owner).keys()] if _HAS_SYSTEM_PROPERTIES else None
    if _INTERNAL.issuperset(keys or owner.keys()):
        return ""
    found, suspected = _sorted_out(owner)
    return compact([found, suspected]) if found or suspected else ""


def stamp(owner: Any) -> Hashable:
    """A value that changes when an owner's components or custom properties do."""
    components = storage.fingerprint(owner) if storage.has_components(owner) else None
    return components, custom_text(owner)


def _system_properties(owner: Any) -> Any:
    """Blender 5 keeps registered properties apart from custom ones."""
    return (_HAS_SYSTEM_PROPERTIES and owner and owner.bl_system_properties_get()) or {}


def _is_private(owner: Any, key: str) -> bool:
    return (_is_an_add_ons(owner, key) or _looks_private(owner[key])) and not _is_wanted(key)


def _is_wanted(key: str) -> bool:
    if key in _OTHER_TOOLS or fold(key) in _keys_read(project.manifest.table):
        return True
    lists = (scene.gltf_components_level.also_export for scene in bpy.data.scenes)
    return any(key == name.strip() for names in lists for name in names.split(","))


@lru_cache(maxsize=1)
def _keys_read(table: Type) -> frozenset[str]:
    """Every folded key that a component of the manifest, or a field beside it, reads."""
    components = list(table.members.values())
    fields = (f for c in components if c.layout != "value" for f in c.type.members.values())
    return frozenset(name for member in (*components, *fields) for name in member.spellings)


def _is_registered(owner: Any, key: str) -> bool:
    setting = owner.bl_rna.properties.get(key)
    return bool(setting and setting.is_runtime)


def _is_an_add_ons(owner: Any, key: str) -> bool:
    """Whether an add-on has registered a property, though it may not be enabled now."""
    if _is_registered(owner, key):
        return True
    path = f'["{bpy.utils.escape_identifier(key)}"]'
    return _has_fixed_type(owner, key) and not owner.is_property_overridable_library(path)


def _has_fixed_type(group: Any, key: str) -> bool:
    """From 4.2 on, Blender fixes the type of registered properties, and of overridable ones.

    It shows that only by its error for a value that has another type, and is also too large.
    """
    # Nothing at all can be assigned while a panel is drawn.
    with contextlib.suppress(OverflowError, AttributeError):
        try:
            if bpy.app.version >= (4, 2):
                group[key] = _TOO_LARGE if hasattr(group[key], "to_dict") else {"": _TOO_LARGE}
        except TypeError:
            return True
    return False


def _looks_private(value: Any) -> bool:
    """Whether this may be the settings of an absent add-on, which an older Blender did not mark."""
    is_group = isinstance(value, list) or hasattr(value, "to_dict")
    return is_group and bool(_PRIVATE_TEXT.search(compact(_as_json(value))))


def _as_json(value: Any) -> Any:
    """None for what JSON cannot hold, such as bytes."""
    try:
        return _plain(value)
    except TypeError:
        return None


def _plain(value: Any) -> Any:
    """Raises TypeError for what JSON cannot hold, such as bytes."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, bpy.types.ID):
        return {"name": value.name, "type": type(value).__name__}
    if hasattr(value, "items"):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list) or hasattr(value, "to_list"):
        return [_plain(item) for item in value]
    raise TypeError(type(value))
