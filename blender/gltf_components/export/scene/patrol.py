"""Finding the edits that Blender does not report, since it evaluates nothing that they change."""

from typing import Any

import bpy

from .contents import uid
from .fingerprint import Fingerprint, Fingerprints

# How many data-blocks one round looks at.
_ROUND = 50


class Patrol:
    """Looks in turn at the materials, lights and cameras that only disabled objects have."""

    def __init__(self) -> None:
        # By `uid`, those that were seen longest ago first.
        self._seen: dict[int, Fingerprint] = {}

    def forget(self, reported: set[int]) -> None:
        for key in reported & self._seen.keys():
            del self._seen[key]

    def changed(self, depsgraph: Any) -> set[int]:
        """The `uid` of each data-block that may have changed since the last round."""
        used = (b for name in ("materials", "lights", "cameras") for b in getattr(bpy.data, name))
        unseen = {uid(b): b for b in used if b.users and b.evaluated_get(depsgraph) == b}
        self.forget(self._seen.keys() - unseen.keys())
        order = [*(key for key in unseen if key not in self._seen), *self._seen]
        found, fingerprints = set[int](), Fingerprints()
        for key in order[:_ROUND]:
            earlier, self._seen[key] = self._seen.pop(key, None), fingerprints.of(unseen[key])
            if earlier != self._seen[key]:
                found |= self._seen[key].sources
        return found
