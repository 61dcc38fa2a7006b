"""Paths as a .blend stores them, where `//` starts at the folder of the .blend.

`system` is there so that the tests can try Windows' rules on any system.
"""

import os
from types import ModuleType


def is_unc(path: str) -> bool:
    """Whether this is a Windows network path. With `/` for its `\\`, it would look relative."""
    return path.startswith("\\\\")


def is_unreachable(path: str, system: ModuleType = os.path) -> bool:
    return is_unc(path) and system.sep != "\\"


def absolute(path: str, folder: str, system: ModuleType = os.path) -> str:
    """Where a stored path leads from `folder`."""
    return path if is_unc(path) else str(system.abspath(system.join(folder, _bare(path))))


def rebased(path: str, old: str, new: str, system: ModuleType = os.path) -> str:
    """A path that started at the folder `old`, from `new`. A .blend without a folder has ""."""
    is_relative = not is_unc(path) and not system.isabs(_bare(path))
    if not path or is_unreachable(path, system) or (is_relative and old in ("", new)):
        return path
    file = absolute(path, old, system)
    try:
        return "//" + str(system.relpath(file, new)).replace("\\", "/") if new else file
    except ValueError:
        # On Windows there is no way from one drive or share to another.
        return file


def _bare(path: str) -> str:
    return path.replace("\\", "/").removeprefix("//")
