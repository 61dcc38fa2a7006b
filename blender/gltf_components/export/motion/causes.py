"""What makes a transform, a pose or a shape change with time.

This follows the references between data-blocks, and evaluates nothing. It may find a cause that
has no effect, which only costs some sampling. It must never miss one.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import bpy

from ..extras.properties import custom_text
from ..scene import transforms
from ..scene.contents import modifier_inputs
from .actions import Actions, Play

# Tells whether an F-curve's path bears on what is asked about.
Matters = Callable[[str], bool]

_TRANSFORM_PATHS = ("location", "rotation_", "scale", "delta_", "constraints[")
_POSE_PATHS = ("pose.bones[", '["')
_TIMED_CONSTRAINTS = {"TRANSFORM_CACHE", "FOLLOW_TRACK", "CAMERA_SOLVER", "OBJECT_SOLVER"}
# Between the bones of one armature, these do the same wherever the armature stands.
_RELATIVE_CONSTRAINTS = {"IK", "COPY_TRANSFORMS", "STRETCH_TO", "DAMPED_TRACK", "ARMATURE"}
_SIMULATIONS = {"CLOTH", "SOFT_BODY", "DYNAMIC_PAINT", "EXPLODE"}
_TIMED_MODIFIERS = {"WAVE", "BUILD", "MESH_CACHE", "MESH_SEQUENCE_CACHE"}
_SIMULATION_ZONE = "GeometryNodeSimulationOutput"
_TIMED_NODES = {"GeometryNodeInputSceneTime", _SIMULATION_ZONE}


class Causes:
    """True if what was added may change with time."""

    def __init__(self, actions: Actions) -> None:
        self._actions = actions
        # The data-blocks that have actions, each with those of them that matter.
        self.players: dict[Any, dict[Play, None]] = {}
        # Whether anything reads the frame itself, such as a driver.
        self.reads_frame = False
        # Whether a frame depends on those before it, so that it cannot be evaluated by itself.
        self.is_simulated = False
        # Whether a driver reads the scene, which no other scene can stand in for.
        self.reads_scene = False
        # The data-blocks that were looked at, and those of them of which everything counts.
        self.blocks: dict[Any, None] = {}
        self.whole: dict[Any, None] = {}
        # Structs and values that count besides.
        self.settings: list[Any] = []
        self._shaped: set[Any] = set()

    def __bool__(self) -> bool:
        return bool(self.players) or self.reads_frame

    def add_transform(self, obj: Any, anchor: Any) -> None:
        """An object's transform from one of its ancestors, or from the world."""
        self.settings.append(obj)
        is_direct = obj.parent == anchor
        while obj != anchor:
            self.add_properties(obj, lambda path: path.startswith(_TRANSFORM_PATHS))
            self._add_constraints(obj.constraints)
            # A bone is a node, so what hangs right from it goes along by itself.
            hangs_from_node = is_direct and transforms.parent_bone(obj) and not obj.constraints
            if not (hangs_from_node or transforms.follows_parent_alone(obj)):
                self.add(obj.parent)
            obj = obj.parent

    def add_offset(self, obj: Any, other: Any) -> None:
        """Where one object stands as seen from another."""
        others = list(lineage(other))
        common = next((each for each in lineage(obj) if each in others), None)
        for each in (obj, other):
            self.add_transform(each, common)
            if each != common and each.parent == common and transforms.parent_bone(each):
                self.add_pose(common)

    def add_pose(self, rig: Any) -> None:
        """An armature's bones, from the armature."""
        self.add_properties(rig, lambda path: path.startswith(_POSE_PATHS))
        self.blocks[rig.data] = None
        self.settings += [rig.pose, rig.data, custom_text(rig)]
        for constraint in (each for bone in rig.pose.bones for each in bone.constraints):
            self._add_constraints([constraint], within=rig)
            spaces = constraint.owner_space, constraint.target_space
            is_relative = constraint.type in _RELATIVE_CONSTRAINTS or "WORLD" not in spaces
            if not is_relative or any(_is_other(each, rig) for each in _pointers(constraint)):
                self.add(rig)

    def add_key_values(self, keys: Any) -> None:
        self.add_properties(keys, lambda path: path.startswith("key_blocks["))
        self.settings.append(keys.key_blocks)

    def add_modifier(self, obj: Any, modifier: Any) -> None:
        """What one modifier does, in its object's own space."""
        own = f'modifiers["{bpy.utils.escape_identifier(modifier.name)}"]'
        self.add_properties(obj, lambda path: path.startswith(own))
        self.reads_frame |= _is_timed(modifier)
        self.is_simulated |= _is_timed(modifier) and modifier.type not in _TIMED_MODIFIERS
        for block in _pointers(modifier):
            if isinstance(block, bpy.types.NodeTree):
                self._add_nodes(obj, block)
            elif modifier.type == "NODES":
                self.add_input(obj, block, _reads_places(modifier.node_group))
            else:
                self.add_input(obj, block, True)

    def _add_nodes(self, obj: Any, tree: Any) -> None:
        self.add_groups(tree)
        for node in (node for group in _groups(tree) for node in group.nodes if not node.mute):
            self.reads_frame |= _is_timed_node(node)
            self.is_simulated |= node.bl_idname == _SIMULATION_ZONE
            for block in _node_inputs(node):
                self.add_input(obj, block, _reads_places(tree))

    def add_groups(self, tree: Any) -> None:
        """The settings of the nodes in a node tree, which may be None, and in its groups."""
        for group in _groups(tree):
            self.add_properties(group, _anything)

    def add_input(self, obj: Any, block: Any, is_placed: bool) -> None:
        """What a modifier of `obj` reads of a data-block."""
        if isinstance(block, bpy.types.Collection):
            for member in block.all_objects:
                self.add_transform(member, None)
                self.add_input(obj, member, is_placed)
        elif not isinstance(block, bpy.types.Object):
            self.add(block)
        elif block != obj:
            if is_placed:
                self.add_offset(obj, block)
            self.add_shape(block)

    def add_shape(self, obj: Any) -> None:
        """An object's evaluated data, in its own space."""
        if obj in self._shaped:
            return
        self._shaped.add(obj)
        self.blocks[obj] = None
        if obj.pose:
            self.add_pose(obj)
        elif obj.data:
            self.add_properties(obj.data, lambda path: path != "eval_time")
            self.add(getattr(obj.data, "shape_keys", None))
        for modifier in obj.modifiers:
            if modifier.show_viewport:
                self.add_modifier(obj, modifier)

    def add(self, block: Any) -> None:
        """Everything about a data-block, and about those that it uses."""
        pending = [block]
        while pending:
            block = pending.pop()
            if block is None or block in self.whole or isinstance(block, bpy.types.Material):
                continue
            self.whole[block] = None
            self.add_properties(block, _anything)
            self.reads_scene |= isinstance(block, bpy.types.Scene)
            if isinstance(block, bpy.types.Object):
                self._add_constraints(block.constraints)
                for bone in block.pose.bones if block.pose else ():
                    self._add_constraints(bone.constraints)
                for modifier in (each for each in block.modifiers if each.show_viewport):
                    self.reads_frame |= _is_timed(modifier)
                    pending += _pointers(modifier)
                pending += [block.parent, block.data]
            elif isinstance(block, bpy.types.Collection):
                pending += block.all_objects
            elif isinstance(block, bpy.types.NodeTree):
                for node in block.nodes:
                    self.reads_frame |= _is_timed_node(node)
                    pending += [getattr(node, "node_tree", None), *_node_inputs(node)]
            else:
                pending.append(getattr(block, "shape_keys", None))

    def add_properties(self, block: Any, matters: Matters) -> None:
        """Some of a data-block's own properties."""
        self.blocks[block] = None
        if not (animation := getattr(block, "animation_data", None)):
            return
        for play in self._actions.of(block):
            self.blocks[play.action] = None
            if any(map(matters, play.paths)):
                self.players.setdefault(block, {})[play] = None
        for curve in animation.drivers:
            if matters(curve.data_path) and not curve.mute:
                self.settings.append(curve)
                self._add_driver(curve.driver, block, matters)

    def _add_driver(self, driver: Any, block: Any, matters: Matters) -> None:
        if driver.type == "SCRIPTED" and "frame" in driver.expression:
            self.reads_frame = True
            self.reads_scene |= not driver.is_simple_expression
        if driver.use_self:
            self.add(block)
        for variable in driver.variables:
            is_property = variable.type in ("SINGLE_PROP", "CONTEXT_PROP")
            for target in variable.targets:
                self.reads_frame |= is_property and target.data_path.startswith("frame_")
                if variable.type == "CONTEXT_PROP":
                    self.add(self._actions.scene)
                elif not (is_property and target.id == block and matters(target.data_path)):
                    self.add(target.id)

    def _add_constraints(self, constraints: Any, within: Any = None) -> None:
        for constraint in constraints:
            self.reads_frame |= constraint.type in _TIMED_CONSTRAINTS
            for block in _pointers(constraint):
                if block != within:
                    self.add(block)


def _anything(_path: str) -> bool:
    return True


def _is_other(block: Any, obj: Any) -> bool:
    return isinstance(block, bpy.types.Object) and block != obj


def lineage(obj: Any) -> Iterator[Any]:
    """An object, its parent, and so on."""
    while obj:
        yield obj
        obj = obj.parent


def _is_timed(modifier: Any) -> bool:
    if modifier.type == "PARTICLE_SYSTEM":
        system = modifier.particle_system
        return bool(system.settings.type == "EMITTER" or system.use_hair_dynamics)
    if modifier.type == "FLUID":
        return bool(modifier.fluid_type == "DOMAIN")
    return modifier.type in _SIMULATIONS | _TIMED_MODIFIERS


def _is_timed_node(node: Any) -> bool:
    return node.bl_idname in _TIMED_NODES and any(each.is_linked for each in node.outputs)


def _groups(tree: Any) -> list[Any]:
    """A node group, and those inside it."""
    found = [tree] if tree else []
    for each in found:
        inner = {getattr(node, "node_tree", None): None for node in each.nodes}
        found += [group for group in inner if group and group not in found]
    return found


def _reads_places(tree: Any) -> bool:
    """Whether geometry nodes ask where any object stands, and not only what shape it has."""
    for node in (node for group in _groups(tree) for node in group.nodes):
        if getattr(node, "transform_space", "") == "RELATIVE":
            return True
        outputs = node.outputs if node.bl_idname == "GeometryNodeObjectInfo" else ()
        if any(each.is_linked and each.type != "GEOMETRY" for each in outputs):
            return True
    return False


def _node_inputs(node: Any) -> list[Any]:
    values = [getattr(node, "object", None), getattr(node, "collection", None)]
    values += (each.default_value for each in node.inputs if each.type in ("OBJECT", "COLLECTION"))
    return list(filter(None, values))


def _pointers(struct: Any) -> list[Any]:
    """The data-blocks that a constraint or a modifier names."""
    values = [getattr(struct, name) for name in _pointer_names(struct.bl_rna.identifier)]
    values += (each.target for each in getattr(struct, "targets", ()))
    if isinstance(struct, bpy.types.NodesModifier) and struct.node_group:
        values += modifier_inputs(struct)
    return [value for value in values if isinstance(value, bpy.types.ID)]


@cache
def _pointer_names(kind: str) -> list[str]:
    settings = getattr(bpy.types, kind).bl_rna.properties
    return [each.identifier for each in settings if each.type == "POINTER"]
