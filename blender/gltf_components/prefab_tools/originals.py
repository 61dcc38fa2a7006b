"""The objects that a prefab's parts come from, and copies of them."""

from collections.abc import Collection, Iterator
from typing import Any

import bpy

from .. import project, storage
from ..export.scene import ids
from ..export.scene.contents import named_by_nodes, nearest_parent
from ..model.prefabs import Parts, PrefabNode
from ..model.references import lineage
from ..model.values import Link
from ..previews import is_preview
from ..previews.attach import swap

# The object or the pose bone of each part that has one to itself. What an instance shows has none.
Owners = dict[PrefabNode, Any]


def match(parts: Parts, objects: Collection[Any]) -> Owners:
    """Find the parts among the objects of the scene or the collection that they come from."""
    known = ids.assign()
    by_id = {known[obj]: obj for obj in objects}
    by_name = {obj.name: obj for obj in objects}
    found: Owners = {}
    for part in parts.parts:
        above = next((each for each in lineage(part.parent) if not each.is_shear), None)
        if part.is_shear or (above and above not in found):
            continue
        anchor = found[above].id_data if above else None
        obj = part.owner or (by_id.get(part.ids[-1]) if part.ids[-1] else by_name.get(part.name))
        if obj in objects and nearest_parent(obj, objects) == anchor:
            found[part] = obj
        elif anchor and anchor.pose and part.name in anchor.pose.bones:
            found[part] = anchor.pose.bones[part.name]
    return found


def depends_on_place(obj: Any) -> bool:
    """Whether a copy of an object might look or move otherwise somewhere else."""
    has_drivers = obj.animation_data and obj.animation_data.drivers
    return bool(obj.constraints or has_drivers or obj.rigid_body or named_by_nodes(obj))


def copy_below(objects: Collection[Any], holder: Any, offset: Any) -> dict[Any, Any]:
    """Copy objects and their data as children of a holder. Returns each one's copy.

    What they use, such as a cutter, has to move with them. It is copied too, and left out.
    """
    # A copy must not keep the preview that stands for its collection.
    swap({})
    originals = list(objects)
    for obj in originals:
        used = (getattr(struct, name) for struct, name in _pointers(obj))
        originals += dict.fromkeys(e for e in used if e not in originals and not is_preview(e))
    copies = {obj: obj.copy() for obj in originals}
    data = {each: each.copy() for each in {obj.data for obj in originals} - {None}}
    for obj, copy in copies.items():
        if obj.data:
            copy.data = data[obj.data]
        if obj not in objects:
            copy.gltf_components.leave_out, copy.display_type = True, "WIRE"
        _hang(copy, copies.get(obj.parent), holder, offset)
        for struct, name in _pointers(copy):
            setattr(struct, name, copies.get(getattr(struct, name), getattr(struct, name)))
        for collection in holder.users_collection:
            collection.objects.link(copy)
    for block in (*copies.values(), *data.values()):
        for owner in filter(storage.has_components, storage.owners_in(block)):
            relink(owner, copies)
    return copies


def _hang(copy: Any, parent: Any, holder: Any, offset: Any) -> None:
    # Setting a parent resets these.
    inverse, kind, bone = copy.matrix_parent_inverse.copy(), copy.parent_type, copy.parent_bone
    if parent:
        copy.parent = parent
        copy.parent_type, copy.parent_bone, copy.matrix_parent_inverse = kind, bone, inverse
    else:
        above = offset @ copy.parent.matrix_world @ inverse if copy.parent else offset
        copy.parent = holder
        copy.parent_type, copy.matrix_parent_inverse = "OBJECT", above


def _pointers(obj: Any) -> Iterator[tuple[Any, str]]:
    """Each property by which an object's modifiers, constraints, drivers or data name an object."""
    posed = obj.pose.bones if obj.pose else ()
    constraints = [each for owner in (obj, *posed) for each in owner.constraints]
    blocks = filter(None, (obj, obj.data, getattr(obj.data, "shape_keys", None)))
    drivers = (each for b in blocks if b.animation_data for each in b.animation_data.drivers)
    structs = [*obj.modifiers, *constraints, *filter(None, [obj.data])]
    structs += (target for each in constraints for target in getattr(each, "targets", ()))
    structs += (t for each in drivers for v in each.driver.variables for t in v.targets)
    for struct in structs:
        for prop in struct.bl_rna.properties:
            is_settable = prop.type == "POINTER" and not prop.is_readonly
            if is_settable and isinstance(getattr(struct, prop.identifier), bpy.types.Object):
                yield struct, prop.identifier


def relink(owner: Any, copies: dict[Any, Any]) -> None:
    """Point an owner's references at the copies of their targets."""
    root = project.components(owner)
    for path, link in storage.links(root.value):
        if copy := copies.get(link.target):
            root = root.find(path).replaced(Link(copy, copy.name))
    storage.write(owner, root)
