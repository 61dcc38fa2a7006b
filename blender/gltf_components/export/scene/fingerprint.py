"""Hashes of what Blender's exporter reads, which tell whether it has to run again.

A fingerprint takes in every setting that Blender lists, not a chosen few, so a setting that a
later Blender adds cannot leave a stale result.
"""

import contextlib
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..extras.properties import custom_text
from ..file.assets import digest
from ..file.store import status
from ..meshes.geometry import MeshArrays, numbers
from .contents import action_curves, image_paths, modifier_inputs, uid
from .modes import stored_mesh

# The structs and lists inside a struct whose own settings count.
_NESTED = {
    *("animation_data", "drivers", "driver", "variables", "targets", "nla_tracks", "strips"),
    *("action_slot", "slots", "constraints", "modifiers", "pose", "bones", "key_blocks"),
    *("shape_keys", "splines", "bezier_points", "points", "node_tree", "nodes", "color_ramp"),
    *("elements", "mapping", "curves", "image_user", "texture_mapping", "dof"),
    *("control_points", "map_curve", "falloff_curve", "custom_profile", "projectors"),
    *("particle_system", "color_mapping"),
}
# Settings that only the interface reads, or that Blender works out from others.
_IGNORED = (
    *("select", "active", "tag", "use_fake_user", "use_extra_user", "is_runtime_data", "preview"),
    *("show_expanded", "is_active", "dimensions", "matrix_world", "matrix_local", "matrix_basis"),
    *("paint_", "custom_shape", "hide", "gltf_components", "asset_data", "is_valid"),
)
_IMAGE_SETTINGS = (
    *("name", "filepath", "source", "alpha_mode", "generated_type", "generated_width"),
    *("generated_height", "generated_color", "use_generated_float"),
)
_KEYFRAME_NUMBERS = {"co": 2, "handle_left": 2, "handle_right": 2, "back": 1, "period": 1}

# How often each data-block has been reported as changed. That stands for the content of a visible
# mesh, which is slow to read, and shows that an image was reloaded, which changes no setting.
reports: Counter[int] = Counter()
_settings_by_type: dict[tuple[type, str], list[tuple[str, str]]] = {}


class Fingerprint(NamedTuple):
    hash: str
    # The `uid` of each data-block that went into it.
    sources: frozenset[int]


class _Part(NamedTuple):
    """The hash of some values by themselves, and the data-blocks that they point at."""

    hash: str
    blocks: list[Any]


def fingerprint(*values: Any, without: Any = None, with_meshes: bool = False) -> Fingerprint:
    """Of plain values, arrays, and Blender's structs with the data-blocks that they lead to.

    The data-block `without` is passed over, and so are the faces of meshes unless they are wanted.
    """
    return Fingerprints(_content if with_meshes else None).of(*values, without=without)


class Fingerprints:
    """Takes fingerprints of data that does not change meanwhile, and reads each block only once."""

    def __init__(self, mesh_of: Callable[[Any], Any] | None = None) -> None:
        """`mesh_of` gives a value that stands for a mesh object's vertices and faces."""
        self._mesh_of = mesh_of
        self._parts: dict[Any, _Part] = {}

    @staticmethod
    def for_live() -> "Fingerprints":
        """With meshes, of which it reads only those whose changes Blender does not report."""
        content = cache(_mesh_hash)
        return Fingerprints(lambda o: reports[uid(o.data)] if o.visible_get() else content(o.data))

    def of(self, *values: Any, without: Any = None) -> Fingerprint:
        walker = _Walker(self._mesh_of)
        walker.add(values)
        # For each data-block, its place in the order of visits.
        places = {without: 0} if without else {}
        parts, found = [walker.part()], []
        for part in parts:
            found.append(part.hash)
            for block in part.blocks:
                if block not in places:
                    places[block] = len(places)
                    parts.append(self._part(block))
                found.append(str(places[block]))
        return Fingerprint(digest([" ".join(found).encode()]), frozenset(map(uid, places)))

    def _part(self, block: Any) -> _Part:
        if block not in self._parts:
            walker = _Walker(self._mesh_of)
            walker.add_contents(block)
            self._parts[block] = walker.part()
        return self._parts[block]


def _content(obj: Any) -> str:
    return _mesh_hash(obj.data)


def _mesh_hash(mesh: Any) -> str:
    keys = mesh.shape_keys.key_blocks if mesh.shape_keys else ()
    with stored_mesh(mesh) as stored:
        return MeshArrays(stored).hash + digest(numbers(key.data, "co", 3) for key in keys)


class _Walker:
    """Lists what values hold, up to the data-blocks that they point at."""

    def __init__(self, mesh_of: Callable[[Any], Any] | None) -> None:
        self._mesh_of = mesh_of
        self.found: list[Any] = []
        self._blocks: list[Any] = []

    def part(self) -> _Part:
        return _Part(digest([repr(self.found).encode()]), self._blocks)

    def add(self, value: Any) -> None:
        if isinstance(value, bpy.types.ID):
            self.found.append(...)
            self._blocks.append(value)
        elif isinstance(value, bpy.types.bpy_struct):
            self._struct(value)
        elif hasattr(value, "dtype"):
            self.found.append(digest([value]))
        elif isinstance(value, set):
            self.found.append(sorted(value))
        elif hasattr(value, "__len__") and not isinstance(value, str | bytes):
            self.found.append(len(value))
            for item in value:
                self.add(item)
        else:
            self.found.append(value)

    def add_contents(self, block: Any) -> None:
        self.found += [block.name, custom_text(block)]
        if isinstance(block, bpy.types.Image):
            self._image(block)
        elif isinstance(block, bpy.types.Mesh):
            self.add(block.shape_keys)
        elif isinstance(block, bpy.types.Collection):
            self.add([block.instance_offset, block.all_objects])
        elif not isinstance(block, bpy.types.Scene):
            self._struct(block)
        if isinstance(block, bpy.types.Action):
            self.add(list(action_curves(block)))
        elif isinstance(block, bpy.types.NodeTree):
            for link in block.links:
                self.found += [link.from_node.name, link.from_socket.identifier, link.is_muted]
                self.found += [link.to_node.name, link.to_socket.identifier]

    def _image(self, image: Any) -> None:
        self.add([getattr(image, name) for name in _IMAGE_SETTINGS])
        self.found += [image.colorspace_settings.name, reports[uid(image)]]
        self.found += [digest([each.packed_file.data]) for each in image.packed_files]
        self.found += [(path.name, status(path)) for path in image_paths(image)]
        if image.is_dirty:
            pixels = np.empty(len(image.pixels), np.float32)
            image.pixels.foreach_get(pixels)
            self.add(pixels)

    def _struct(self, struct: Any) -> None:
        if isinstance(struct, bpy.types.ShapeKey):
            self.add([struct.name, struct.mute, struct.relative_key.name])
            self.add([struct.value, struct.slider_min, struct.slider_max, struct.vertex_group])
            return
        for name, kind in _settings(struct):
            value = getattr(struct, name)
            if kind == "plain":
                self.found.append(value)
            elif kind == "nested" or isinstance(value, bpy.types.ID):
                self.add(value)
        self._particulars(struct)

    def _particulars(self, struct: Any) -> None:
        """What a struct has besides the settings that Blender lists."""
        types = bpy.types
        if isinstance(struct, types.Node):
            self.found += [struct.bl_idname, struct.name, struct.label, struct.mute]
            for socket in (*struct.inputs, *struct.outputs):
                self.add(getattr(socket, "default_value", None))
        elif isinstance(struct, types.FCurve):
            keys = struct.keyframe_points
            self.add([numbers(keys, name, width) for name, width in _KEYFRAME_NUMBERS.items()])
            self.found += [(key.interpolation, key.easing, key.amplitude) for key in keys]
            self.add(numbers(struct.sampled_points, "co", 2))
        elif isinstance(struct, types.Object) and self._mesh_of:
            self.found += [slot.material and uid(slot.material) for slot in struct.material_slots]
            self.found.append(struct.type == "MESH" and self._mesh_of(struct))
        elif isinstance(struct, types.Bone):
            self.add([struct.matrix_local, struct.length, struct.parent and struct.parent.name])
        elif isinstance(struct, types.PoseBone):
            self.found.append(custom_text(struct))
        elif isinstance(struct, types.NodesModifier):
            self.add(list(modifier_inputs(struct)))
        elif isinstance(struct, types.DriverTarget) and struct.id:
            with contextlib.suppress(ValueError):
                value = struct.id.path_resolve(struct.data_path)
                self.found.append(value if isinstance(value, int | float) else None)
        if isinstance(struct, types.Constraint | types.Modifier) and not self._mesh_of:
            targets: list[Any] = [getattr(struct, name, None) for name in ("target", "object")]
            for target in targets:
                if isinstance(target, types.Object) and target.type == "MESH":
                    self.add(numbers(target.data.vertices, "co", 3))


def _settings(struct: Any) -> list[tuple[str, str]]:
    """The names of a struct's settings, each with how to read it: plain, nested or pointer."""
    key = type(struct), struct.bl_rna.identifier
    if key not in _settings_by_type:
        # What all nodes have is their place and look in the editor.
        common = bpy.types.Node.bl_rna.properties if isinstance(struct, bpy.types.Node) else ()
        found = _settings_by_type[key] = []
        for setting in struct.bl_rna.properties:
            name = setting.identifier
            is_ignored = name.startswith(_IGNORED) and name != "is_active_output"
            # What an add-on has registered goes away when that is disabled.
            is_ignored |= setting.is_runtime or getattr(setting, "is_deprecated", False)
            # A pose bone's matrix follows from its other settings.
            if is_ignored or name in common or (name == "matrix" and key[1] == "PoseBone"):
                continue
            if setting.type in ("POINTER", "COLLECTION") and name in _NESTED:
                found.append((name, "nested"))
            elif setting.is_readonly or setting.type == "COLLECTION":
                continue
            elif setting.type == "POINTER":
                found.append((name, "pointer"))
            else:
                is_many = getattr(setting, "is_array", False) or setting.is_enum_flag
                found.append((name, "nested" if is_many else "plain"))
    return _settings_by_type[key]
