"""The data-blocks that show a prefab.

Blender's glTF importer is not used, because previews appear while the artist works. That operator
leaves Edit Mode, changes the selection and the scene's settings, and takes the objects' names.
"""

from typing import Any
from weakref import WeakKeyDictionary

import bpy
import numpy as np
from mathutils import Matrix

from ..model import gltf
from ..model.prefabs import Prefab, PrefabNode
from .mark import MARK, ORIGIN, PART, PREFIX

# A preview's empties only carry things, and this is as small as Blender draws one.
_NO_SIZE = 1e-4

# A preview is built once, and what it lacks is shown for as long as its file stays the same.
_unread_images: WeakKeyDictionary[gltf.File, str] = WeakKeyDictionary()


def new(collection: Any, name: str, key: str, *arguments: Any) -> Any:
    """A data-block of a preview."""
    return marked(collection.new(PREFIX, *arguments), name, key)


def marked(block: Any, name: str, key: str) -> Any:
    """Make a data-block a preview's."""
    block.name, block[MARK] = f"{PREFIX} {key[:4]} {name}", key
    if hasattr(block, "is_runtime_data"):
        block.is_runtime_data = True
    return block


def new_object(name: str, key: str, mesh: Any = None) -> Any:
    obj = new(bpy.data.objects, name, key, mesh)
    obj.empty_display_size = _NO_SIZE
    # The exporters for other formats cannot be hooked, but some leave out what is not rendered.
    obj.hide_render = True
    return obj


def show(obj: Any, collection: Any) -> None:
    """Make an empty an instance of a collection, or of nothing."""
    if obj.instance_collection != collection:
        obj.instance_collection = collection
    if obj.instance_type != (kind := "COLLECTION" if collection else "NONE"):
        obj.instance_type = kind


class Builder:
    """Finds the data-blocks that are there already by their marks, and makes the others."""

    def __init__(self) -> None:
        data = bpy.data
        self._blocks = {
            block[MARK]: block
            for blocks in (data.collections, data.meshes, data.lights, data.materials, data.images)
            for block in blocks
            if MARK in block and block.library is None
        }
        # The collections that were asked for, with those nested in them.
        self.used: set[Any] = set()
        # Why any of them lacks a texture.
        self.problems: set[str] = set()

    def collection(self, prefab: Prefab) -> Any:
        """Raises GltfError."""
        collection = self._blocks.get(prefab.key)
        if collection not in self.used:
            nested = {
                p: self.collection(p.prefab) for p in prefab.parts if p.prefab and p.is_visible
            }
            if collection is None:
                with prefab.file.reading():
                    collection = self._blocks[prefab.key] = self._collection(prefab, nested)
            self.used.add(collection)
            self.problems.update(filter(None, [_unread_images.get(prefab.file)]))
        return collection

    def _collection(self, prefab: Prefab, nested: dict[Any, Any]) -> Any:
        objects = []
        for part in prefab.parts:
            if part.has_mesh and part.is_visible:
                obj = new_object(part.name, prefab.key, self._mesh(prefab, part))
                used = (each.material for each in prefab.file.mesh(part.node["mesh"]))
                names = [None if i is None else prefab.file.material_names[i] for i in used]
                self.repaint(obj, part, names, prefab.file)
                objects.append((obj, part))
            if part in nested:
                objects.append((new_object(part.name, prefab.key), part))
                show(objects[-1][0], nested[part])
        collection = new(bpy.data.collections, prefab.file.path.stem, prefab.key)
        origin = new_object("Origin", prefab.key)
        origin[PART] = ORIGIN
        collection.objects.link(origin)
        for obj, part in objects:
            # Of an object's matrices, only this one can hold shear.
            obj.parent, obj.matrix_parent_inverse = origin, Matrix(part.matrix.tolist())
            if obj.data:
                obj[PART] = part.index
            collection.objects.link(obj)
        return collection

    def repaint(
        self, obj: Any, part: PrefabNode, names: list[str | None], home: gltf.File | None = None
    ) -> None:
        """Give an object its part's overridden materials. `names` are those of its slots."""
        for slot, name in zip(obj.material_slots, names, strict=False):
            if wanted := part.material_for(name):
                found = (self._named_material(file, wanted.name) for file in (wanted.file, home))
                if material := next(filter(None, found), None):
                    slot.link, slot.material = "OBJECT", material

    def find(self, key: str) -> Any:
        return self._blocks.get(key)

    def add(self, block: Any) -> Any:
        return self._blocks.setdefault(block[MARK], block)

    def _named_material(self, file: gltf.File | None, name: str) -> Any:
        if file is None:
            return bpy.data.materials.get(name)
        is_there = name in file.material_names
        return self._material(file, file.material_names.index(name)) if is_there else None

    def _mesh(self, prefab: Prefab, part: PrefabNode) -> Any:
        # Each skinned node has a pose of its own.
        name = f"Skin {part.index}" if part.is_skinned else f"Mesh {part.node['mesh']}"
        key = f"{prefab.key if part.is_skinned else prefab.file.key} {name}"
        if key not in self._blocks:
            primitives = prefab.file.shape(part.index, {p.index: p.matrix for p in prefab.parts})
            materials = [self._material(prefab.file, each.material) for each in primitives]
            mesh = new(bpy.data.meshes, name, key)
            for material in materials:
                mesh.materials.append(material)
            if primitives:
                _fill(mesh, primitives)
            self._blocks[key] = mesh
        return self._blocks[key]

    def _material(self, file: gltf.File, index: int | None) -> Any:
        key = f"{file.key} material {index}"
        if index is not None and key not in self._blocks:
            pbr = file.json["materials"][index].get("pbrMetallicRoughness", {})
            image = self._image(file, pbr.get("baseColorTexture"))
            material = new(bpy.data.materials, f"Material {index}", key)
            _shade(material, pbr, image)
            self._blocks[key] = material
        return self._blocks.get(key)

    def _image(self, file: gltf.File, texture: dict[str, Any] | None) -> Any:
        index = texture and file.json["textures"][texture["index"]].get("source")
        key = f"{file.key} image {index}"
        if isinstance(index, int) and key not in self._blocks:
            try:
                data = file.image(index)
            except OSError as error:
                # The shape is still worth showing.
                _unread_images[file] = f"cannot read {error.filename}: {error.strerror}"
                return None
            image = self._blocks[key] = new(bpy.data.images, f"Image {index}", key, 1, 1)
            image.pack(data=data, data_len=len(data))
            image.source = "FILE"
        return self._blocks.get(key)


def _fill(mesh: Any, primitives: list[gltf.Primitive]) -> None:
    positions, triangles = gltf.joined(primitives)
    mesh.vertices.add(len(positions))
    mesh.vertices.foreach_set("co", positions.astype(np.float32).ravel())
    mesh.loops.add(triangles.size)
    mesh.loops.foreach_set("vertex_index", triangles.astype(np.int32).ravel())
    faces = mesh.polygons
    faces.add(len(triangles))
    faces.foreach_set("loop_start", np.arange(0, triangles.size, 3, dtype=np.int32))
    if bpy.app.version < (4, 0):
        faces.foreach_set("loop_total", np.full(len(faces), 3, np.int32))
    counts = [len(each.triangles) for each in primitives]
    faces.foreach_set("material_index", np.arange(len(counts), dtype=np.int32).repeat(counts))
    has_normals = all(each.normals is not None for each in primitives)
    faces.foreach_set("use_smooth", np.full(len(faces), has_normals))
    if any(each.uvs is not None for each in primitives):
        uvs = [p.positions[:, :2] * 0 if p.uvs is None else p.uvs for p in primitives]
        corners = np.concatenate(uvs)[triangles].astype(np.float32)
        mesh.uv_layers.new().data.foreach_set("uv", corners.ravel())
    mesh.update(calc_edges=True)
    mesh.validate()
    if has_normals:
        if hasattr(mesh, "use_auto_smooth"):
            mesh.use_auto_smooth = True
        mesh.normals_split_custom_set_from_vertices(np.concatenate([p.normals for p in primitives]))


def _shade(material: Any, pbr: dict[str, Any], image: Any) -> None:
    """Solid shading reads the material's own settings, and Material Preview its nodes."""
    material.diffuse_color = pbr.get("baseColorFactor", (1, 1, 1, 1))
    material.metallic = pbr.get("metallicFactor", 1)
    material.roughness = pbr.get("roughnessFactor", 1)
    if material.node_tree is None:
        material.use_nodes = True
    tree = material.node_tree
    inputs = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED").inputs
    inputs["Base Color"].default_value = material.diffuse_color
    inputs["Metallic"].default_value = material.metallic
    inputs["Roughness"].default_value = material.roughness
    if image:
        texture = tree.nodes.active = tree.nodes.new("ShaderNodeTexImage")
        texture.image = image
        tree.links.new(texture.outputs["Color"], inputs["Base Color"])
