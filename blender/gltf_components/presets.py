"""A preset: a set of components in a small file, which every .blend of a game can add.

It is only data, and is checked against the manifest each time that it is used. Its lengths are in
metres, its paths start at its own folder, and its references are names.
"""

import json
import re
from collections.abc import Callable, Container
from pathlib import Path
from typing import Any

import bpy

from . import intake, project, rules, storage
from .model import paths, values
from .model.place import Place

FOLDER = "component-presets"

_FORMAT, _VERSION = "gltf-components-preset", 1
_LARGEST_FILE = 1 << 20
# What some system does not allow in a file's name, or would hide the file.
_UNFIT_NAME = re.compile(
    r'^[.\s]|[.\s]$|[<>:"/\\|?*\x00-\x1f]|^(con|prn|aux|nul|com\d|lpt\d)$', re.I
)


def _folders() -> list[Path]:
    """Beside the manifest, but not among the assets, which ship. Then beside the .blend."""
    found = [Path(bpy.data.filepath).parent] if bpy.data.filepath else []
    if manifest := project.manifest_path():
        game = project.absolute(manifest).parent
        found.insert(0, game.parent if game.name.lower() == "assets" else game)
    return [folder / FOLDER for folder in found]


def files() -> dict[str, Path]:
    """Each preset's file, by its name."""
    found = {file.stem: file for folder in _folders()[::-1] for file in folder.glob("*.json")}
    return dict(sorted(found.items(), key=lambda item: item[0].casefold()))


def file_for(name: str) -> Path:
    """Where a preset of this name is saved. Raises ValueError."""
    if not name or _UNFIT_NAME.search(name):
        raise ValueError(f"'{name}' cannot be the name of a file; choose another name")
    if not _folders():
        raise ValueError("presets are kept beside the manifest or the .blend; save the file first")
    return files().get(name) or _folders()[0] / f"{name}.json"


def save(owner: Any, keys: Container[str], file: Path) -> None:
    """Write those of an owner's components that have these keys. Raises ValueError."""
    root = project.components(owner)
    root = root.replaced({key: value for key, value in root.value.items() if key in keys})
    if not root.value:
        raise ValueError("a preset needs a component")
    _check(root)

    def path(stored: str) -> str:
        return paths.rebased(str(project.absolute(stored, owner)), "", str(file.parent))

    components = json.loads(values.as_json(_converted(root, path, 1).value))
    document = {"format": _FORMAT, "version": _VERSION, "components": components}
    try:
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps(document, indent=2, ensure_ascii=False) + "\n", "utf-8")
    except OSError as error:
        raise ValueError(f"cannot write {file}: {error.strerror}") from error


def read(file: Path) -> Place:
    """A preset's components, in the scene's unit and with absolute paths. Raises ValueError."""
    project.refresh()
    if project.error:
        raise ValueError(project.error)
    table = project.manifest.table
    try:
        root = Place(table, values.conform(table, _components_in(file)))
        root = _converted(root, lambda path: paths.absolute(path, str(file.parent)), -1)
        _check(root)
    except OSError as error:
        raise ValueError(f"cannot read the preset {file}: {error.strerror}") from error
    except (ValueError, RecursionError, OverflowError) as error:
        raise ValueError(f"cannot use the preset {file}: {error}") from error
    return root


def add(preset: Place, owner: Any) -> list[str]:
    """Give an owner a preset's components, in place of its own with those keys.

    This returns a warning for each reference whose object is not in the file. Raises ValueError.
    """
    root = project.components(owner)
    for key, value in preset.value.items():
        if wrong := rules.misplacement(root.type.members[key], storage.kind(owner)):
            raise ValueError(f"{key}: {wrong}")
        root = intake.put(root, (key,), value, owner)
    for key in preset.value:
        root = root.replaced(rules.with_required(owner, root.value, key))
    storage.write(owner, root)
    return [
        f"{place}: this file has no object called '{place.value}'"
        for place in preset.walk()
        if place.type.kind == "node" and place.is_set and place.value
        if place.value not in bpy.data.objects
    ]


def _components_in(file: Path) -> dict[str, Any]:
    if file.stat().st_size > _LARGEST_FILE or not file.is_file():
        raise ValueError(f"it is not a file of at most {_LARGEST_FILE:,} bytes")
    match json.loads(file.read_bytes()):
        case {"format": str(kind), "version": int(version), **rest} if kind == _FORMAT:
            if version > _VERSION:
                raise ValueError(f"it has version {version}; update the add-on")
            if isinstance(components := rest.get("components"), dict):
                return components
    raise ValueError("it is not a preset")


def _check(root: Place) -> None:
    if faults := [
        f"{place}: {place.fault}" for place in root.walk() if place.is_set and place.fault
    ]:
        raise ValueError("; ".join(faults[:5]) + project.advice())


def _converted(root: Place, path: Callable[[str], str], power: int) -> Place:
    """With each path converted, and with each length in metres at 1, or from metres at -1."""

    def convert(place: Place) -> Any:
        value, factor = place.value, place.type.metres**power
        if not value or not values.fits(place.type, value):
            return value
        if place.type.kind == "asset":
            return path(value)
        if place.type.kind == "float" and factor != 1:
            return values.short_float(value * factor)
        if place.type.kind == "vector" and factor != 1:
            return [values.short_float(part * factor) for part in value]
        if parts := {child.path[-1]: convert(child) for child in place.children() if child.is_set}:
            return list(parts.values()) if isinstance(value, list) else parts
        return value

    return root.replaced(convert(root))
