"""Running Blender's glTF importer, and finding out what it made of each part of the file."""

from collections import defaultdict
from typing import Any, ClassVar

import bpy
import numpy as np

from ..model import gltf
from ..model.parts import SWATCH

# The only custom property that the importer gives a part: its list in the file and its index.
_LABEL = "level_part"
_BLOCKS = ("objects", "meshes", "materials", "lights", "cameras", "armatures", "collections")
# Those that this Blender has are used. A bone's shape would be an object of the level.
_OPTIONS = {"merge_vertices": True, "bone_heuristic": "BLENDER", "disable_bone_shape": True}

# The objects, bones or data-blocks that were made, by a list of the file and an index in it.
Made = dict[tuple[str, int], list[Any]]


class Hook:
    """The user extension that Blender's glTF importer calls. It acts only for Import Level."""

    is_wanted: ClassVar[bool] = False

    def gather_import_gltf_before_hook(self, importer: Any) -> None:
        """Put a label in place of each part's extras, which the importer would mangle."""
        if not Hook.is_wanted:
            return
        Hook.is_wanted, data = False, importer.data
        # The importer makes only the materials that some node has, and a swatch has no node.
        for index, mesh in enumerate(data.meshes or []):
            if mesh.name == SWATCH and data.nodes and data.scenes:
                data.scenes[data.scene or 0].nodes.append(len(data.nodes))
                data.nodes.append(type(data.nodes[0]).from_dict({"mesh": index}))
        for kind in ("nodes", "meshes", "materials", "cameras"):
            for index, part in enumerate(getattr(data, kind) or []):
                own = part.extras if isinstance(part.extras, dict) else {}
                part.extras = {key: own[key] for key in own.keys() & gltf.EXPORTERS_EXTRAS}
                part.extras[_LABEL] = f"{kind} {index}"
        for index, light in enumerate(gltf.lights(data.extensions or {})):
            light["extras"] = {_LABEL: f"lights {index}"}
        if data.scenes:
            data.scenes, data.scene = [data.scenes[data.scene or 0]], 0
            data.scenes[0].extras = None


def run(level: gltf.File) -> Made:
    """Raises ValueError, and then leaves nothing behind."""
    before = _blocks()
    known = bpy.ops.import_scene.gltf.get_rna_type().properties
    Hook.is_wanted = True
    # The importer of Blender 3.4 uses this name, which the NumPy of Debian 12 no longer has.
    vars(np).setdefault("bool", bool)
    try:
        options = {name: value for name, value in _OPTIONS.items() if name in known}
        bpy.ops.import_scene.gltf(filepath=str(level.path), **options)
        if Hook.is_wanted:
            raise RuntimeError("it did not call the add-on; enable that in Preferences")
    except RuntimeError as error:
        bpy.data.batch_remove(_blocks() - before)
        raise ValueError(f"Blender's importer failed on {level.path.name}: {error}") from error
    finally:
        Hook.is_wanted = False

    new = _blocks() - before
    bones = [bone for block in new for bone in getattr(block, "bones", ())]
    for posed in (bone for b in new if getattr(b, "pose", None) for bone in b.pose.bones):
        posed.pop(_LABEL, None)
    made: Made = defaultdict(list)
    for part in (*new, *bones):
        if label := part.pop(_LABEL, None):
            kind, index = label.split()
            made[kind, int(index)].append(part)
    return made


def _blocks() -> set[Any]:
    return {block for name in _BLOCKS for block in getattr(bpy.data, name)}
