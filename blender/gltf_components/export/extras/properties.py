"""Custom properties as JSON, the way Blender's exporter writes them."""

from collections.abc import Hashable
from typing import Any

import bpy

from ... import storage
from ..file.assets import META, Json, compact

# Blender's own settings, and the add-on's storage, which some versions list as custom properties.
_PRIVATE = {
    *("cycles", "cycles_visibility", "cycles_curves", "glTF2ExportSettings", "gltf2_mesh_applied"),
    *("gltf2_KHR_materials_variants_variants", "gltf2_active_variant", "gltf2_variant_mesh_data"),
    *("gltf2_variant_default_materials", META, storage.PROPERTY, f"{storage.PROPERTY}_level"),
}
# Blender 5 keeps registered properties apart from custom ones, and 5.2 exports them again.
_EXPORTS_REGISTERED = bpy.app.version >= (5, 2)


def without_private(extras: Json | None) -> Json:
    return {k: v for k, v in (extras or {}).items() if k.removesuffix(".001") not in _PRIVATE}


def custom(owner: Any) -> Json:
    found: Json = {}
    registered = owner.bl_system_properties_get() if _EXPORTS_REGISTERED else None
    for group in (owner, registered) if registered else (owner,):
        for key in group.keys():  # noqa: SIM118
            if key in _PRIVATE or (group is registered and key.startswith("gltf")):
                continue
            try:
                found[f"{key}.001" if key in found else key] = _plain(group[key])
            except TypeError:
                continue
    return {key: value for key, value in found.items() if value is not None} if found else found


def custom_text(owner: Any) -> str:
    found = custom(owner)
    return compact(found) if found else ""


def stamp(owner: Any) -> Hashable:
    """A value that changes when an owner's components or custom properties do."""
    components = storage.fingerprint(owner) if storage.has_components(owner) else None
    return components, custom_text(owner)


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
