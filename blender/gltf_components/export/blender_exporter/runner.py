"""Running Blender's own exporter, and taking parts out of what it writes."""

import json
import struct
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..file.assets import NUMBER_TYPES, WIDTHS, Array, Image, Json, Material
from ..report import Problems
from ..scene.stage import Stage
from .hook import Hook, Job

_OPTIONS = {
    "export_yup": True,
    "export_apply": True,
    "export_extras": True,
    "use_active_scene": True,
    # The stage has chosen the frame.
    "export_current_frame": True,
    # Engines seldom read WebP or KTX2, so each such image gets a PNG. Blender 5.3 renamed this.
    "export_image_webp_fallback": True,
    "export_compressed_images_fallback": True,
}
# What the exporter looks for on each enabled add-on's module.
_HOOK_NAMES = (
    *("glTF2ExportUserExtension", "glTF2ExportUserExtensions"),
    *("glTF2_pre_export_callback", "glTF2_post_export_callback"),
)


class ExporterError(Exception):
    """Blender's exporter gave no usable file."""


def hooking_add_ons() -> list[str]:
    """The other add-ons that take part in every run of the exporter."""
    own = __name__.removesuffix(".export.blender_exporter.runner")
    modules = ((name, sys.modules.get(name)) for name in bpy.context.preferences.addons.keys())  # noqa: SIM118
    return [
        name.rpartition(".")[2]
        for name, module in modules
        if name != own and any(hasattr(module, hook) for hook in _HOOK_NAMES)
    ]


def run(job: Job, file: Path, **options: Any) -> None:
    """Export the window's scene. Options that this version of Blender lacks are passed over."""
    Hook.job = job
    try:
        known = bpy.ops.export_scene.gltf.get_rna_type().properties.keys()
        bpy.ops.export_scene.gltf(
            filepath=str(file),
            export_format="GLB" if file.suffix == ".glb" else "GLTF_SEPARATE",
            **{name: value for name, value in (_OPTIONS | options).items() if name in known},
        )
    except (RuntimeError, AttributeError, KeyError) as error:
        raise ExporterError(f"Blender's glTF exporter failed: {error}") from error
    finally:
        Hook.job = None
    if not job.finished:
        raise ExporterError("the glTF exporter did not call the add-on; enable it in Preferences")


def export_samples(stage: Stage, objects: Iterable[Any]) -> "Output":
    """Export some objects in a scene of their own, so that the level's size costs nothing."""
    # Keyed materials take their values from the frame.
    stage.show_alone(objects).frame_set(stage.scene.frame_current)
    with tempfile.TemporaryDirectory() as folder:
        job = Job(Path(folder, "samples.glb"), Problems(), is_for_samples=True)
        run(job, job.file, export_animations=False, export_extras=False)
        return Output(job.file.read_bytes(), job)


class Output:
    """A .glb from the exporter."""

    def __init__(self, data: bytes, job: Job) -> None:
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        self.json: Json = json.loads(data[20:end])
        self._binary = memoryview(data)[end + 8 :]
        self._nodes = {obj: self.json["nodes"][index] for index, (obj, _) in job.sources.items()}
        self._images: dict[int, Image] = {}

    def primitives(self, obj: Any) -> list[Json]:
        mesh = self._nodes.get(obj, {}).get("mesh")
        return [] if mesh is None else self.json["meshes"][mesh]["primitives"]

    def _view(self, index: int) -> bytes:
        view = self.json["bufferViews"][index]
        return bytes(self._binary[view.get("byteOffset", 0) :][: view["byteLength"]])

    def first_row(self, accessor: int) -> Array:
        fields = self.json["accessors"][accessor]
        kind, width = NUMBER_TYPES[fields["componentType"]], WIDTHS[fields["type"]]
        return np.frombuffer(self._view(fields["bufferView"]), kind, width)

    def material(self, primitive: Json) -> Material | None:
        if "material" not in primitive:
            return None
        fields = self.json["materials"][primitive["material"]]
        whole = self._resolved({key: value for key, value in fields.items() if key != "extras"})
        text = json.dumps(whole, default=lambda _: None)
        required = self.json.get("extensionsRequired", ())
        return Material(whole, frozenset(name for name in required if f'"{name}"' in text))

    def _resolved(self, fields: Json) -> Json:
        """The same, with each texture, sampler and image in the place of its index."""
        resolved: Json = {}
        for key, value in fields.items():
            if isinstance(value, dict):
                value = self._resolved(value)
            elif key == "index":
                texture = self.json["textures"][value]
                value = self._resolved({k: v for k, v in texture.items() if k != "extensions"})
            elif key == "sampler":
                value = self.json["samplers"][value]
            elif key == "source":
                value = self._image(value)
            resolved[key] = value
        return resolved

    def _image(self, index: int) -> Image:
        if index not in self._images:
            image = self.json["images"][index]
            data = self._view(image["bufferView"])
            self._images[index] = Image.of(image.get("name", ""), image["mimeType"], data)
        return self._images[index]
