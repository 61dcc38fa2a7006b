"""The one folder in which the .gltf levels of a game keep their textures."""

import os
from pathlib import Path

FOLDER = "textures.shared"
# Files and folders that show where a project begins.
_PROJECT_MARKS = ("Cargo.toml", ".git")
# With more folders than this below the root, it is no game's, and nothing is removed.
_MOST_FOLDERS = 5000


def root_for(level: Path, chosen: Path | None) -> Path:
    """The folder that holds `FOLDER`. A game cannot load it from outside its asset root."""
    if chosen and chosen in level.parents:
        return chosen
    for folder in () if chosen else level.parents:
        if folder.name.lower() == "assets":
            return folder
        if any((folder / mark).exists() for mark in _PROJECT_MARKS):
            break
    return level.parent


def levels_below(root: Path) -> list[Path] | None:
    """Every .gltf at any depth, or None if some may have been missed."""
    found, errors = [], list[OSError]()
    for count, (folder, _, names) in enumerate(os.walk(root, True, errors.append, True)):
        if count > _MOST_FOLDERS:
            return None
        found += [Path(folder, name) for name in names if name.lower().endswith(".gltf")]
    return None if errors or not all(os.access(file, os.R_OK) for file in found) else found
