"""The names of the objects inside a prefab file, which are what an override can aim at."""

import json
import struct
from functools import lru_cache
from pathlib import Path
from typing import Any

KEY = "prefab"

# The binary container's header and its first chunk's: magic, version, length, chunk length, type.
_GLB_HEADER = struct.Struct("<4sIII4s")


def object_names(file: Path, holders: tuple[Path, ...] = ()) -> list[str]:
    """Each object's name; for one in a nested prefab, `Holder/Name`.

    Raises OSError or ValueError if `file` is not glTF or contains itself.
    """
    file = file.resolve()
    if file in holders:
        raise ValueError("a prefab cannot contain itself")
    names = []
    for name, nested in _nodes(file, file.stat().st_mtime_ns):
        names.append(name)
        inner = file.parent / nested.removeprefix("//").replace("\\", "/")
        if nested and inner.is_file():
            names += [f"{name}/{below}" for below in object_names(inner, (*holders, file))]
    return list(dict.fromkeys(names))


def may_match(target: str, names: list[str]) -> bool:
    """Whether an override's target is one of `object_names`, perhaps with more of its ancestors."""
    steps = target.split("/")
    paths = [name.split("/") for name in names]
    known = {step for path in paths for step in path}
    return known >= set(steps) and any(p[-1] == steps[-1] and set(p) <= set(steps) for p in paths)


@lru_cache(maxsize=256)
def _nodes(file: Path, _modified: int) -> list[tuple[str, str]]:
    """Each node's name, and the prefab that it names."""
    with file.open("rb") as stream:
        text = stream.read(_GLB_HEADER.size)
        if text.startswith(b"glTF") and len(text) == _GLB_HEADER.size:
            text = stream.read(min(_GLB_HEADER.unpack(text)[3], file.stat().st_size))
        else:
            text += stream.read()
    try:
        nodes = json.loads(text).get("nodes", [])
        return [(node["name"], _prefab_of(node)) for node in nodes if "name" in node]
    except (ValueError, AttributeError, TypeError) as error:
        raise ValueError("it is not a glTF file") from error


def _prefab_of(node: dict[str, Any]) -> str:
    extras = node.get("extras")
    path = extras.get(KEY) if isinstance(extras, dict) else None
    return path if isinstance(path, str) else ""
