"""What a glTF file draws, by the specification, and what Blender's viewport does.

Nothing here uses the add-on, so the two are independent of the export that they are to judge.
"""

import copy
import json
import os
import struct
import subprocess
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

import bpy
import numpy as np
from mathutils import Matrix, Quaternion

Z_UP = np.array([(1, 0, 0, 0), (0, 0, -1, 0), (0, 1, 0, 0), (0, 0, 0, 1)], float)
KINDS = {5120: "i1", 5121: "u1", 5122: "i2", 5123: "u2", 5125: "u4", 5126: "f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Gltf:
    def __init__(self, file):
        self.file = Path(file)
        data, self.chunk = self.file.read_bytes(), b""
        if data.startswith(b"glTF"):
            end = 20 + struct.unpack_from("<I", data, 12)[0]
            data, self.chunk = data[20:end], data[end + 8 :]
        self.json = defaultdict(list, json.loads(data))
        self.buffers = [self.data(buffer) for buffer in self.json["buffers"]]
        self.nodes = self.json["nodes"]

    def data(self, part):
        """The bytes of a buffer or an image."""
        if "bufferView" in part:
            return self.view(part["bufferView"])
        return (
            (self.file.parent / unquote(part["uri"])).read_bytes() if "uri" in part else self.chunk
        )

    def view(self, index):
        view = self.json["bufferViews"][index]
        start = view.get("byteOffset", 0)
        return self.buffers[view["buffer"]][start : start + view["byteLength"]]

    def accessor(self, index):
        def read(source, kind, count, width):
            view, start = self.view(source["bufferView"]), source.get("byteOffset", 0)
            return np.frombuffer(view, kind, count * width, start).reshape(count, width)

        source = self.json["accessors"][index]
        kind, count, width = KINDS[source["componentType"]], source["count"], WIDTHS[source["type"]]
        values = np.zeros((count, width), kind)
        if "bufferView" in source:
            values[:] = read(source, kind, count, width)
        if sparse := source.get("sparse"):
            indices = sparse["indices"]
            rows = read(indices, KINDS[indices["componentType"]], sparse["count"], 1)[:, 0]
            values[rows] = read(sparse["values"], kind, sparse["count"], width)
        return values / np.iinfo(kind).max if source.get("normalized") else values

    def named(self, name):
        return [index for index, node in enumerate(self.nodes) if node["name"] == name]

    def playing(self, name):
        """The same file with only the animations of one name."""
        alone = copy.copy(self)
        alone.json = self.json.copy()
        alone.json["animations"] = [a for a in self.json["animations"] if a["name"] == name]
        return alone

    def posed(self, seconds):
        """The nodes with every animation applied at a time that has a key, or is past the last."""
        nodes = [dict(node) for node in self.nodes]
        for animation in self.json["animations"] if seconds is not None else ():
            for channel in animation["channels"]:
                sampler, target = animation["samplers"][channel["sampler"]], channel["target"]
                times = self.accessor(sampler["input"])[:, 0]
                values = self.accessor(sampler["output"]).reshape(len(times), -1)
                key = max(np.searchsorted(times, seconds + 1e-4) - 1, 0)
                nodes[target["node"]][target["path"]] = values[key].tolist()
        return nodes

    def worlds(self, seconds=None):
        """For each node by its index, the matrix from its space to Blender's world."""
        nodes, found = self.posed(seconds), {}
        pending = [(root, Z_UP) for root in self.json["scenes"][0].get("nodes", ())]
        for index, above in pending:
            node = nodes[index]
            x, y, z, w = node.get("rotation", (0, 0, 0, 1))
            turn = Quaternion((w, x, y, z))
            local = Matrix.LocRotScale(node.get("translation"), turn, node.get("scale"))
            found[index] = above @ np.array(local)
            pending += [(child, found[index]) for child in node.get("children", ())]
        return found

    def triangles(self, seconds=None):
        """Each material's name, with its triangles in Blender's world."""
        found, worlds, nodes = defaultdict(list), self.worlds(seconds), self.posed(seconds)
        for index, matrix in worlds.items():
            node = nodes[index]
            mesh = self.json["meshes"][node["mesh"]] if "mesh" in node else {"primitives": ()}
            for part in mesh["primitives"]:
                points = self.accessor(part["attributes"]["POSITION"]).astype(float)
                weights = node.get("weights", mesh.get("weights", ()))
                for weight, target in zip(weights, part.get("targets", ()), strict=True):
                    points += weight * self.accessor(target["POSITION"])
                place = self.skinning(node, part, worlds) if "skin" in node else matrix
                name = (
                    self.json["materials"][part["material"]]["name"] if "material" in part else ""
                )
                found[name].append(
                    moved(place, points)[self.accessor(part["indices"]).reshape(-1, 3)]
                )
        return {name: np.concatenate(parts) for name, parts in found.items()}

    def skinning(self, node, part, worlds):
        skin = self.json["skins"][node["skin"]]
        binds = self.accessor(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
        joints = np.array([worlds[joint] for joint in skin["joints"]]) @ binds
        used, weights = (self.accessor(part["attributes"][k]) for k in ("JOINTS_0", "WEIGHTS_0"))
        return np.einsum("vj,vjab->vab", weights, joints[used])


def moved(matrix, points):
    return np.einsum("...ij,...j->...i", matrix[..., :3, :3], points) + matrix[..., :3, 3]


def in_viewport():
    """Like `Gltf.triangles`, from the evaluated scene."""
    found = defaultdict(list)
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        obj = instance.object
        if obj.type != "MESH":
            continue
        mesh = obj.to_mesh() if obj.original.mode == "EDIT" else obj.data
        mesh.calc_loop_triangles()
        points = np.array([vertex.co for vertex in mesh.vertices]).reshape(-1, 3)
        points = moved(np.array(instance.matrix_world), points)
        slots = [slot.material for slot in obj.material_slots] or [None]
        for triangle in mesh.loop_triangles:
            material = slots[min(triangle.material_index, len(slots) - 1)]
            found[material.name if material else ""].append(points[list(triangle.vertices)])
    return {name: np.array(triangles) for name, triangles in found.items()}


def assert_same_rows(found, expected, tolerance, what):
    """Two arrays have the same rows, in any order."""
    assert found.shape == expected.shape, f"{what}: {found.shape} for {expected.shape}"
    # Sorted shadows on several lines are alike only if the rows are, and need no pairing of them.
    lines = np.random.RandomState(1).normal(size=(found.shape[1], 6)) / np.sqrt(found.shape[1])
    difference = np.abs(np.sort(found @ lines, axis=0) - np.sort(expected @ lines, axis=0)).max()
    assert difference <= tolerance, f"{what}: off by {difference}"


def assert_same_picture(found, expected, what="picture"):
    assert sorted(found) == sorted(expected), f"{what}: {sorted(found)} for {sorted(expected)}"
    for name in found:
        both = (side[name].reshape(-1, 9) for side in (found, expected))
        assert_same_rows(*both, 1e-3 + 2e-5 * np.abs(expected[name]).max(), f"{what}: '{name}'")


def validation_errors(*files):
    """What the Khronos glTF validator finds wrong."""
    script = Path(__file__).with_name("validate.js")
    command = ["node", script, os.environ["VALIDATOR"], *files]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
