"""What scripts use: `owner.gltf_components` and `scene.gltf_components_level`.

They are methods on Blender's own data, because an extension's module name depends on where it
was installed.
"""

import os
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from . import intake, live, overrides, previews, project, rules, storage
from .export.level import export_level, forget
from .export.looks.study import AUTOMATIC, OFF
from .model import parts, tags, values
from .model.place import Path, Place
from .model.schema import MATERIAL, MISSING, TRANSFORM, UNKNOWN, suggestion
from .model.values import Link, start
from .prefab_tools.apply import apply, other_blend

# Without this option, Blender 4.5 and later flag a path that starts with `//` as a mistake.
PATH_OPTIONS = {"PATH_SUPPORTS_BLEND_RELATIVE"} if bpy.app.version >= (4, 5) else set()


class Components(storage.Store, bpy.types.PropertyGroup):
    """The components of an object, or of any other owner."""

    # While a collection instance shows a preview, the artist's own collection.
    instanced: PointerProperty(type=bpy.types.Collection)

    def set(self, key: str, value: Any = MISSING, /, **fields: Any) -> None:
        """Add a component if it is not there, then set its whole value or some of its fields."""
        self._edit(self._root(), (), key, value, fields)

    def override(self, target: str, key: str, value: Any = MISSING, /, **fields: Any) -> None:
        """Like `set`, for the part `target` of this owner's prefab or collection.

        None removes a component. A material by itself replaces all of the part's.
        """
        root, section = self._root(), overrides.section_for(self._owner, target)
        tables = section.tables(root)
        root = section.stored(root, {**tables, target: tables.get(target, {})})
        if key == MATERIAL and isinstance(value, bpy.types.Material | str):
            value = {parts.ANY_MATERIAL: value}
        self._edit(root, (*section.path, target), key, value, fields)
        overrides.follow_renames(self._owner)

    def override_pose(self, target: str, matrix_world: Any, scale: bool = False) -> None:
        """Override a part's location, rotation and perhaps scale, so that it stands there."""
        self._root()
        fields = overrides.pose_fields(self._owner, target, matrix_world, scale)
        self.override(target, TRANSFORM, **fields)

    def revert(self, target: str, key: str | None = None, field: str | None = None) -> None:
        """Drop the overrides of a part, those of one of its components, or that of one field."""
        root, section = self._root(), overrides.section_for(self._owner, target)
        path, found = [target, *filter(None, (key, field))], section.tables(root)
        for step in path:
            if not isinstance(found, dict) or step not in found:
                hint = suggestion(step, found if isinstance(found, dict) else ())
                raise ValueError(
                    f"{storage.describe(self._owner)} does not override '{step}'{hint}"
                )
            found = found[step]
        storage.write(self._owner, overrides.reverted(self._owner, (*section.path, *path)))

    def apply(self, target: str, key: str | None = None, field: str | None = None) -> None:
        """Like `revert`, but first move the change into the prefab's scene or the collection."""
        self._root()
        section = overrides.section_for(self._owner, target)
        path = (*section.path, target, *filter(None, (key, field)))
        if blend := other_blend(self._owner, path):
            raise ValueError(f"the prefab is made in {blend}; change it there")
        apply(self._owner, path)

    def read(self) -> dict[str, Any]:
        """Every component by its key, with defaults filled in and references as objects."""
        return dict(_shown(self._root()))

    def remove(self, key: str) -> None:
        """Take a component away."""
        root = self._root()
        if key not in root.value:
            hint = suggestion(key, root.value)
            raise ValueError(f"{storage.describe(self._owner)} has no '{key}'{hint}")
        storage.write(self._owner, root.find((key,)).replaced(MISSING))

    @property
    def _owner(self) -> Any:
        return storage.owner_of(self)

    def _root(self) -> Place:
        project.refresh()
        if project.error:
            raise ValueError(project.error)
        try:
            return project.components(self._owner)
        except storage.StorageError as error:
            raise ValueError(f"{storage.describe(self._owner)}: {error}") from None

    def _edit(self, root: Place, table: Path, key: str, value: Any, fields: dict[str, Any]) -> None:
        try:
            component = root.type.member(key)
            if component is None:
                hint = suggestion(key, root.type.members) or project.advice()
                raise ValueError(f"{key}: not in the manifest{hint}")
            path = (*table, component.name)
            if wrong := rules.misplacement(
                component, "Object" if table else storage.kind(self._owner)
            ):
                raise ValueError(f"{key}: {wrong}")
            if not table and (wrong := rules.out_of_override(self._owner, component.name)):
                raise ValueError(f"{key}: {wrong}")
            if value is not MISSING:
                value = intake.plain(value)
                if component.layout == "siblings" and not isinstance(value, dict | None):
                    fields = {component.name: value, **fields}
                else:
                    root = intake.put(root, path, value, self._owner)
            siblings = root.find(table)
            if siblings.value.get(component.name) is None and (value is not None or fields):
                root = siblings.replaced({**siblings.value, component.name: start(component)})
            if fields and component.type.kind != "struct":
                raise ValueError(f"{key} has no fields; give its value instead")
            if any(member.flatten for member in component.type.members.values()) and fields:
                # Only together do a tag and the fields beside it say what they belong to.
                whole = {**root.find(path).value, **intake.plain(fields)}
                root, fields = intake.put(root, path, whole, self._owner), {}
            for name, item in fields.items():
                member = component.type.member(name)
                field = (*path, member.name if member else name)
                root = intake.put(root, field, intake.plain(item), self._owner)
        except ValueError as error:
            raise ValueError(f"{storage.describe(self._owner)}: {error}") from None
        if not table:
            root = root.replaced(rules.with_required(self._owner, root.value, component.name))
        storage.write(self._owner, root)


def _shown(place: Place) -> Any:
    if isinstance(place.value, Link):
        return place.value.target
    inner = {c.path[-1]: _shown(c) for c in place.children() if not c.is_inherited}
    if place.type is UNKNOWN or not values.fits(place.type, place.value):
        return place.value
    if inner and isinstance(place.value, list):
        return list(inner.values())
    return tags.written(place.type, inner or place.value)


class Kept(bpy.types.PropertyGroup):
    """A collection that is in the level though it is unticked in the Outliner."""

    collection: PointerProperty(type=bpy.types.Collection)


class Level(bpy.types.PropertyGroup):
    """A scene's settings as a level."""

    manifest: StringProperty(
        name="Manifest",
        description="The components.json that the game wrote. Empty for only the built-ins",
        subtype="FILE_PATH",
        options=PATH_OPTIONS,
        update=project.manifest_chosen,
    )
    path: StringProperty(
        name="Export To",
        description="The .glb or .gltf file that Export Level writes",
        subtype="FILE_PATH",
        options=PATH_OPTIONS,
    )
    asset_root: StringProperty(
        name="Asset Root",
        description="The folder that the game loads from, where .gltf levels share their textures."
        " If empty, the nearest folder called 'assets', or else the level's own",
        subtype="DIR_PATH",
        options=PATH_OPTIONS,
    )
    show_prefabs: BoolProperty(
        name="Show Prefabs",
        description="Show each prefab's contents at its holder. They are not saved or exported",
        default=True,
        options=set(),
        update=lambda _level, _context: previews.sync(),
    )
    overlays: EnumProperty(
        name="Overlays",
        description="Whose colliders, distances, references and splines the viewport draws",
        items=[
            ("NONE", "None", "Draw no components"),
            ("SELECTED", "Selected", "Draw the components of the selected objects"),
            ("ALL", "All", "Draw the components of every visible object"),
        ],
        default="ALL",
        options=set(),
        update=lambda _level, _context: project.redraw(),
    )
    use_cameras: BoolProperty(
        name="Cameras",
        description="Export cameras. Otherwise each is an empty",
        default=True,
        options=set(),
    )
    use_lights: BoolProperty(
        name="Lights",
        description="Export lights. Otherwise each is an empty",
        default=True,
        options=set(),
    )
    use_animations: BoolProperty(
        name="Animations",
        description="Export actions. Otherwise each object stays where its animation starts",
        default=True,
        options=set(),
    )

    also_export: StringProperty(
        name="Also Export",
        description="Other add-ons' properties that the game needs, with commas between them",
        options=set(),
        update=lambda _level, _context: forget(),
    )
    export_on_save: BoolProperty(
        name="Export on Save",
        description="Export this scene each time the .blend is saved",
        options=set(),
    )
    live: BoolProperty(
        name="Live",
        description="Export each edit as it is made, so that a running game follows it",
        options=set(),
        get=lambda level: live.is_on(level.id_data),
        set=lambda level, on: live.switch(level.id_data, on),
    )

    kept: CollectionProperty(type=Kept)
    # How many migrations the scene has been through.
    version: IntProperty()
    # As JSON, the .blend's ledger of ids, and the source that the scene's last export recorded.
    ids: StringProperty()
    source: StringProperty()
    # As JSON, the holders through which the scene is open as a prefab. See `prefab_tools.trail`.
    trail: StringProperty()

    def keep_unticked(self, collection: Any, keep: bool = True) -> None:
        """Keep a collection and those in it in the level while it is unticked in the Outliner."""
        for index in reversed(range(len(self.kept))):
            if self.kept[index].collection in (collection, None):
                self.kept.remove(index)
        if keep:
            self.kept.add().collection = collection

    def sync(self) -> None:
        """Do at once what the add-on's timers do: update the previews and, with Live on, export."""
        project.refresh()
        previews.refresh()
        live.sync(self.id_data)

    def export(
        self, path: str | os.PathLike[str] | None = None, take_over: bool = False
    ) -> list[str]:
        """Export this scene to `path`, or to the remembered one, and return the warnings.

        On errors, raises RuntimeError with all of them and leaves the previous file as it was.
        A file that another scene or another tool wrote is an error, unless it is taken over.
        """
        report = export_level(self.id_data, os.fspath(path or self.path), takes_over=take_over)
        if report.errors:
            raise RuntimeError("\n".join(map(str, report.errors)))
        return [str(problem) for problem in report.problems]


def _bake_setting() -> Any:
    sizes = (2**power for power in range(4, 14))
    return EnumProperty(
        name="Bake",
        description="How large the textures are, if glTF cannot hold this material as it is",
        items=[
            (AUTOMATIC, "Automatic", "Choose from the size of each surface", 0),
            (OFF, "Off", "Never bake, and keep only what Blender's exporter finds", 1),
            *((str(size), f"{size} px", "The longer side of each texture", size) for size in sizes),
        ],
        options=set(),
        update=lambda material, _context: material.update_tag(),
    )


def register() -> None:
    bpy.utils.register_class(Components)
    bpy.utils.register_class(Kept)
    bpy.utils.register_class(Level)
    for owner in (*storage.OWNERS, *storage.BONES):
        pointer = PointerProperty(type=Components, override=storage.OVERRIDABLE)
        setattr(getattr(bpy.types, owner), storage.PROPERTY, pointer)
    bpy.types.Scene.gltf_components_level = PointerProperty(type=Level)
    bpy.types.Material.gltf_components_bake = _bake_setting()


def unregister() -> None:
    del bpy.types.Material.gltf_components_bake
    del bpy.types.Scene.gltf_components_level
    for owner in (*storage.OWNERS, *storage.BONES):
        delattr(getattr(bpy.types, owner), storage.PROPERTY)
    bpy.utils.unregister_class(Level)
    bpy.utils.unregister_class(Kept)
    bpy.utils.unregister_class(Components)
