"""The warning for what changes in Blender, and for which glTF has no animation."""

from collections.abc import Iterable, Iterator
from typing import Any

from ..meshes.skins import Binding, Skin
from ..report import Problems
from ..scene.objects import SceneNode
from .actions import Actions
from .causes import Causes, Matters

_STANDS = "which glTF cannot hold; the game has it as it is at the first frame"
# The properties of an object that can be seen, and are neither a transform nor a pose.
_SETTINGS: dict[str, Matters] = {
    "its visibility": lambda path: path in ("hide_viewport", "hide_render"),
    "its colour": lambda path: path == "color",
}


def check_object(
    node: SceneNode, are_copies_held: bool | None, actions: Actions, problems: Problems
) -> set[Any]:
    """Warn once of a node's object, and return the data-blocks that the answer depends on.

    If it scatters copies, sampling those has already shown what its modifiers do.
    """
    binding = Binding.of(obj := node.obj)
    modifiers = list(_modifiers(obj, binding, actions)) if not are_copies_held else []
    checked = [*_parts(obj, node.assets.skin, actions), *modifiers]
    changing = [what for what, causes in checked if causes]
    if are_copies_held is False and not any(causes for _, causes in modifiers):
        changing.append("the copies that it scatters")
    if changing:
        problems.warn(obj, f"{' and '.join(changing)} may change with time, {_STANDS}")
    return {block for _, causes in checked for block in causes.blocks}


def check_shaders(blocks: Iterable[Any], scene: Any, problems: Problems) -> None:
    """`blocks` are materials or worlds."""
    actions = Actions(scene)
    for block in blocks if scene.gltf_components_level.use_animations else ():
        if _settings(block, lambda _: True, actions):
            problems.warn(block, f"it changes with time, {_STANDS}")


def _parts(obj: Any, skin: Skin | None, actions: Actions) -> Iterator[tuple[str, Causes]]:
    for what, matters in _SETTINGS.items() if obj.animation_data else ():
        causes = Causes(actions)
        causes.add_properties(obj, matters)
        yield what, causes
    if obj.type in ("MESH", "CURVE", "SURFACE", "FONT", "META", "LIGHT", "CAMERA"):
        # The time along a path moves what follows the curve, and that has a clip.
        causes = _settings(obj.data, lambda path: path != "eval_time", actions)
        yield f"the settings of its {obj.data.bl_rna.name.lower()}", causes
        keys = getattr(obj.data, "shape_keys", None)
        if keys and not (obj.type == "MESH" and keys.use_relative):
            causes = Causes(actions)
            causes.add(keys)
            yield "its shape keys", causes
    if skin:
        causes = Causes(actions)
        causes.add_offset(obj, skin.armature)
        yield f"its place beside its armature '{skin.armature.name}'", causes
    if obj.parent and obj.parent_type == "LATTICE":
        causes = Causes(actions)
        causes.add_input(obj, obj.parent, is_placed=True)
        yield f"the lattice '{obj.parent.name}'", causes


def _modifiers(obj: Any, binding: Binding | None, actions: Actions) -> Iterator[tuple[str, Causes]]:
    for modifier in obj.modifiers:
        if modifier.show_viewport and not (binding and binding.stands_for(modifier)):
            causes = Causes(actions)
            causes.add_modifier(obj, modifier)
            yield f"its modifier '{modifier.name}'", causes


def _settings(block: Any, matters: Matters, actions: Actions) -> Causes:
    """Of a data-block and of its shader nodes. A custom property shows only through a driver."""
    causes = Causes(actions)
    causes.add_properties(block, lambda path: matters(path) and not path.startswith('["'))
    causes.add_groups(getattr(block, "node_tree", None))
    return causes
