"""Apply: an override moves into the prefab, or nothing changes and the artist is told why."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import bpy

from .. import holders, overrides, previews, project, storage
from ..export.level import export_scenes
from ..export.scene import contents
from ..model.layers import Components
from ..model.place import Path as Steps
from ..model.place import Place
from ..model.prefabs import IN_COLLECTION, Parts, Route
from ..model.schema import MISSING
from ..model.values import Link
from ..overrides import Section
from ..placed import Level
from . import files, in_place, originals
from .alterations import Alterations, absolute

# A part, and the overrides of it that are applied.
_Change = tuple[Route, Components]


def other_blend(holder: Any, path: Steps) -> Path | None:
    """The .blend that applying has to open and save, if it is not this one. Raises ValueError."""
    file = path[:1] != IN_COLLECTION and holders.file_of(holder)
    return files.source(file)[0] if file else None


def apply(holder: Any, path: Steps) -> None:
    """Apply the overrides at a path: all, a part's, a component's or a field's. Raises ValueError.

    With `other_blend`, this one is saved and opened again, so Python's references to its data die.
    """
    if not storage.is_editable(holder):
        raise ValueError(f"'{holder.name}' belongs to another file; apply its overrides there")
    address = storage.address(holder)
    if path[:1] == IN_COLLECTION:
        parts, changes = _changes(holder, path)
        with _altered(parts, changes, contents.members(contents.instanced(holder))):
            pass
    else:
        _apply_to_file(holder, path)
    holder = storage.find(*address)
    section = _section(holder, path)
    if path == section.path:
        storage.write(holder, section.stored(project.components(holder), {}))
    else:
        storage.write(holder, overrides.reverted(holder, path))
    previews.sync()


def _apply_to_file(holder: Any, path: Steps) -> None:
    file, level = holders.file_of(holder), bpy.context.scene
    if file is None:
        raise ValueError(f"'{holder.name}' has no prefab")
    blend, name = files.source(file)
    if blend is None:
        # The overrides are measured from the file, which must be as the scene is.
        _export(bpy.data.scenes[name, None], file)
        project.refresh(level)
    parts, changes = _changes(holder, path)
    changes = [(route, _from_inside(table, holder, parts)) for route, table in changes]
    metres = project.metres(level)
    with contextlib.ExitStack() as visit:
        changes = _visit(blend, changes, visit) if blend else changes
        scene = files.scene_of(file) or bpy.data.scenes.get((name, None))
        if scene is None:
            raise ValueError(f"no scene of {Path(bpy.data.filepath).name} exports {file.name}")
        if project.metres(scene) != metres:
            raise ValueError(f"{file.name} is made in another unit; change it with Edit Prefab")
        with _altered(parts, changes, contents.objects_of(scene)):
            _export(scene, file)


@contextlib.contextmanager
def _altered(parts: Parts, changes: list[_Change], objects: dict[Any, None]) -> Iterator[None]:
    """Make the changes, and take them back if they or what is inside this fail."""
    with contextlib.ExitStack() as undo:
        alterations = Alterations(originals.match(parts, objects), _refuse, undo)
        for route, table in changes:
            alterations.make(route, table)
        yield
        undo.pop_all()


def _refuse(reason: str) -> NoReturn:
    raise ValueError(f"it cannot be applied, as {reason}")


def _export(scene: Any, file: Path) -> None:
    files.choose_file(scene, file)
    if errors := export_scenes([scene]).errors:
        raise ValueError("\n".join(map(str, errors)))


def _section(holder: Any, path: Steps) -> Section:
    overrides.forget()
    holders.library().refresh()
    for section in overrides.sections(holder):
        if path[: len(section.path)] == section.path and section.parts:
            return section
    raise ValueError(f"the prefab of '{holder.name}' cannot be read")


def _changes(holder: Any, path: Steps) -> tuple[Parts, list[_Change]]:
    section = _section(holder, path)
    assert section.parts is not None
    tables = _only(section.tables(project.components(holder)), path[len(section.path) :])
    changes = []
    for target, table in tables.items():
        if not (route := section.route(target)):
            _refuse(f"{section.parts.name} has no one part '{target}'")
        if faults := [p for p in overrides.find(holder, (*section.path, target)).walk() if p.fault]:
            _refuse(f"{faults[0]} is wrong: {faults[0].fault}")
        changes.append((route, absolute(table, holder)))
    # A holder may get another prefab before the parts of that are changed.
    return section.parts, sorted(changes, key=lambda change: len(change[0]))


def _only(value: Any, path: Steps) -> Any:
    """A table with nothing in it but what a path leads to."""
    if not path:
        return value
    if not isinstance(value, dict) or value.get(path[0], MISSING) is MISSING:
        raise ValueError(f"'{path[0]}' is not overridden")
    return {path[0]: _only(value[path[0]], path[1:])}


def _from_inside(table: Components, holder: Any, parts: Parts) -> Components:
    """With references as the prefab has to write them: by name, and not by way of this holder."""
    level = Level(bpy.context.evaluated_depsgraph_get(), lambda _block: None)
    start, root = tuple(level.nodes(holder)[:1]), Place(project.manifest.table, table)
    for place in [p for p in root.walk() if p.type.kind == "node" and p.is_set and p.value]:
        text = place.value.name if isinstance(place.value, Link) else place.value
        found: Any = level.scope.resolve(text, start)
        if len(found) == 1 and found[0][:1] == start and found[0][1:]:
            text = parts.target(found[0][1:])
        root = root.find(place.path).replaced(text)
    return dict(root.value)


def _visit(blend: Path, changes: list[_Change], visit: contextlib.ExitStack) -> list[_Change]:
    """Open another .blend. Returns the changes with their materials, which are appended to it."""
    # A material is remembered by its file and its name, as opening a file ends every reference.
    homes = {
        id(link): (Path(storage.library_of(link.target) or bpy.data.filepath), link.name)
        for _, table in changes
        for _, link in storage.links(table)
    }
    visit.enter_context(in_place.visiting(blend))
    project.refresh()
    # Its export would leave the component out, and the override would be gone too.
    keys = {key for _, table in changes for key in table}
    for key in sorted(keys - project.manifest.table.members.keys()):
        _refuse(f"the manifest of {blend.name} has no '{key}'")
    materials = {home: _appended(*home) for home in set(homes.values())}
    relinked = []
    for route, table in changes:
        root = Place(project.manifest.table, table)
        for path, link in storage.links(table):
            root = root.find(path).replaced(Link(materials[homes[id(link)]], link.name))
        relinked.append((route, root.value))
    return relinked


def _appended(blend: Path, name: str) -> Any:
    """A material of the same name that is here already may look different."""
    if blend == Path(bpy.data.filepath):
        return bpy.data.materials.get((name, None))
    with bpy.data.libraries.load(str(blend)) as (_, wanted):
        wanted.materials = [name]
    return wanted.materials[0]
