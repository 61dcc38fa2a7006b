"""Export Level through Blender's exporter, for the add-ons that need it to see the whole scene."""

import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from mathutils import Matrix

from ..file.files import LevelFiles
from ..file.store import move
from ..looks import baker, image_files
from ..looks.lighting import Lighting, LightingReader
from ..report import Problems
from ..scene import transforms
from ..scene.contents import objects_of
from ..scene.entries import Entries
from ..scene.objects import SceneNode
from ..scene.stage import Stage
from . import runner
from .hook import Job

# In metres, for a point one metre from an object's origin.
_TOLERANCE = 1e-3


class _Drawn(NamedTuple):
    world: Any
    triangles: int
    materials: set[str]


def reason(scene: Any) -> str:
    """Why the scene needs Blender's exporter, or nothing if it does not."""
    if add_ons := runner.hooking_add_ons():
        return f"the add-on {' and '.join(map(repr, add_ons))} takes part in its exports"
    if getattr(scene, "gltf2_KHR_materials_variants_variants", None):
        return "the scene has material variants"
    return ""


def export(stage: Stage, file: Path, report: Problems) -> None:
    """May raise OSError and ExporterError."""
    scene, level = stage.scene, stage.scene.gltf_components_level
    report.warn(None, f"Blender's own exporter wrote this level, because {reason(scene)}")
    stage.enter_object_mode()
    entries = Entries(samples_clips=False)
    entries.update(stage, None)
    entries.check_helpers(scene, report)
    image_files.check(scene, entries.tree().nodes, report)
    shown = _in_scene(entries.tree().nodes)
    objects = objects_of(scene)
    stage.reveal(objects)
    stage.rewind()
    stage.keep_poses(obj for obj in objects if obj.animation_data or obj.pose)
    lighting = _read_lighting(stage, entries.tree().nodes, report)
    stage.depsgraph()

    file.parent.mkdir(parents=True, exist_ok=True)
    folder = LevelFiles(file).folder
    # Beside the level, because a rename is only atomic within one file system.
    with tempfile.TemporaryDirectory(prefix=".export-", dir=file.parent) as temporary:
        written, job = (
            Path(temporary, file.with_suffix(file.suffix.lower()).name),
            Job(file, report, lighting=lighting),
        )
        try:
            runner.run(
                job,
                written,
                export_cameras=level.use_cameras,
                export_lights=level.use_lights,
                export_animations=level.use_animations,
                export_rest_position_armature=False,
                # Beside the level, a texture could replace another's file of the same name.
                export_texture_dir=folder.name,
            )
        except runner.ExporterError:
            # A mistake that the hook has reported is the cause, and says more.
            if not report.errors:
                raise
        if report.errors:
            return
        _compare(shown, _in_file(job), report)
        for name, data in lighting.pictures:
            Path(temporary, folder.name).mkdir(exist_ok=True)
            Path(temporary, folder.name, name).write_bytes(data)
        # The level goes last: a game that sees it change finds its buffers and textures there.
        for part in [p for p in Path(temporary).rglob("*") if p != written and p.is_file()]:
            (target := file.parent / part.relative_to(temporary)).parent.mkdir(exist_ok=True)
            move(part, target)
        move(written, file)


def _read_lighting(stage: Stage, nodes: list[SceneNode], report: Problems) -> Lighting:
    users = defaultdict(list)
    for node in (node for node in nodes if node.assets.device):
        users[node.assets.device].append(node)
    # Nothing is kept from one of these exports to the next, so none can come back for a result.
    with baker.patience(baker.Patience.WAIT):
        lighting = LightingReader().read(stage, users)
    lighting.check(users, report)
    # The exporter leaves area lights out. The hook puts each one's own settings on this spot.
    for light in (light for light in lighting.lights if light.type == "AREA"):
        stage.set(light, "type", "SPOT")
    return lighting


def _in_scene(nodes: list[SceneNode]) -> dict[Any, list[_Drawn]]:
    """What each object draws in each of its places. Bare geometry counts for its instancer."""
    found, worlds = defaultdict(list), dict[Any, Any]({None: Matrix()})
    for node in nodes:
        world = worlds[node] = worlds[node.parent] @ node.local
        shape = node.assets.shape
        parts = shape.geometry.parts if shape else []
        if obj := node.obj or (shape and node.parent and node.parent.obj):
            triangles = sum(len(part.indices.values()) for part in parts) // 3
            materials = {each.name for each in shape.materials if each} if shape else set()
            found[obj].append(_Drawn(None if node.assets.skin else world, triangles, materials))
    return found


def _in_file(job: Job) -> dict[Any, list[_Drawn]]:
    gltf, found = job.gltf, defaultdict(list)
    pending = [(root, Matrix()) for root in gltf.scenes[gltf.scene or 0].nodes or ()]
    for index, above in pending:
        node = gltf.nodes[index]
        world = above @ transforms.from_members(node.translation, node.rotation, node.scale)
        pending += [(child, world) for child in node.children or ()]
        obj, bone = job.sources.get(index, (None, ""))
        if obj and not bone:
            parts = gltf.meshes[node.mesh].primitives if node.mesh is not None else []
            triangles = sum(gltf.accessors[part.indices].count for part in parts) // 3
            used = (part.material for part in parts if part.material is not None)
            found[obj].append(_Drawn(world, triangles, {gltf.materials[m].name for m in used}))
    return found


def _compare(
    shown: dict[Any, list[_Drawn]], written: dict[Any, list[_Drawn]], report: Problems
) -> None:
    for obj in shown | written:
        want, got = shown.get(obj, []), written.get(obj, [])
        counts = [sum(each.triangles for each in side) for side in (want, got)]
        materials = [
            sorted({name for each in side for name in each.materials}) for side in (want, got)
        ]
        if len(want) != len(got):
            difference = f"it is in {len(want)} places here and in {len(got)} in the file"
        elif counts[0] != counts[1]:
            difference = f"it has {counts[0]} triangles here and {counts[1]} in the file"
        elif materials[0] != materials[1]:
            difference = f"it has the materials {materials[0]} here and {materials[1]} in the file"
        elif not _stands_alike(obj, want, got):
            difference = "it is moved, turned or scaled in the file"
        else:
            continue
        report.warn(obj, f"Blender's exporter did not write it as it is shown: {difference}")


def _stands_alike(obj: Any, want: list[_Drawn], got: list[_Drawn]) -> bool:
    # The exporter puts a skinned mesh's node at its armature.
    if any(each.world is None for each in want):
        return True
    # The exporter turns a light or a camera, so only its position can be compared.
    columns = slice(3, 4) if obj.type in ("LIGHT", "CAMERA") else slice(4)
    numbers = ([[x for row in each.world for x in row[columns]] for each in s] for s in (want, got))
    # Sorting each number by itself needs no pairing of the places, which rounding would upset.
    first, second = (map(sorted, zip(*side, strict=True)) for side in numbers)
    pairs = (pair for a, b in zip(first, second, strict=True) for pair in zip(a, b, strict=True))
    return all(abs(a - b) <= _TOLERANCE * max(1, abs(a) / 100) for a, b in pairs)
