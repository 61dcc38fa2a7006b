"""Reading a tree of shader nodes: where each input comes from, and a hash of it all."""

import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..file.assets import Array, digest
from ..file.store import Status, status
from ..scene.contents import image_paths
from ..scene.fingerprint import fingerprint

_IMAGE_SETTINGS = ("source", "alpha_mode")
_GENERATED_SETTINGS = (
    *("generated_type", "generated_width", "generated_height", "use_generated_float"),
)


class _Links(dict[Any, dict[Any, Any]]):
    """For each tree, the link into each input. `socket.links` searches the whole tree each time."""

    def __missing__(self, tree: Any) -> dict[Any, Any]:
        self[tree] = {link.to_socket: link for link in tree.links}
        return self[tree]


class Source(NamedTuple):
    """Where a value comes from: a node's output, or an input that nothing is linked to."""

    socket: Any
    # The group nodes that it is inside, the outermost first.
    groups: tuple[Any, ...]
    # What lay on the way to it besides reroutes: "GROUP", "MUTE", and "NUMBER" for a group's
    # socket that turns a colour into a number.
    detours: frozenset[str]
    links: _Links

    @property
    def node(self) -> Any:
        return self.socket.node

    @property
    def kind(self) -> str:
        """The type of the node, or nothing for an unlinked input."""
        return str(self.node.type) if self.socket.is_output else ""

    @property
    def constant(self) -> Any:
        """The number or tuple that it always gives, or None."""
        if self.kind not in ("", "VALUE", "RGB"):
            return None
        value: Any = getattr(self.socket, "default_value", None)
        return tuple(value) if hasattr(value, "__len__") else value

    def input(self, key: str | int) -> "Source":
        """The source of one of the node's inputs."""
        return self.follow(self.node.inputs[key])

    def inputs(self) -> Iterator["Source"]:
        return (self.follow(socket) for socket in self.node.inputs if socket.enabled)

    def follow(self, socket: Any) -> "Source":
        """The source of an input in the same tree, through reroutes, groups and muted nodes."""
        groups, detours = self.groups, set()
        while link := self.links[socket.id_data].get(socket):
            node, output = link.from_node, link.from_socket
            onward = None
            if link.is_muted or not link.is_valid or not output.enabled:
                detours.add("MUTE")
            elif node.mute:
                detours.add("MUTE")
                passed = (each for each in node.internal_links if each.to_socket == output)
                onward = next((each.from_socket for each in passed), None)
            elif node.type == "REROUTE":
                onward = node.inputs[0]
            elif node.type == "GROUP_INPUT" and groups:
                detours.add("GROUP")
                onward, groups = _twin(output, groups[-1].inputs), groups[:-1]
            elif node.type == "GROUP":
                detours.add("GROUP")
                inner = node.node_tree.nodes if node.node_tree else ()
                ends = (n for n in inner if n.type == "GROUP_OUTPUT" and n.is_active_output)
                if onward := next((_twin(output, end.inputs) for end in ends), None):
                    groups = (*groups, node)
            else:
                if socket.type == "VALUE" != output.type and "GROUP" in detours:
                    detours.add("NUMBER")
                socket = output
                break
            if onward is None:
                break
            socket = onward
        return Source(socket, groups, frozenset(detours), self.links)


def _twin(socket: Any, others: Any) -> Any:
    """The same socket on the other side of a group's border."""
    return next((other for other in others if other.identifier == socket.identifier), None)


def source(socket: Any) -> Source:
    """The source of an input that is in no group."""
    return Source(socket, (), frozenset(), _Links()).follow(socket)


def trees(tree: Any) -> list[Any]:
    """A tree, if it is not None, and the groups in it at any depth."""
    found = [tree] if tree else []
    for each in found:
        inner = (getattr(node, "node_tree", None) for node in each.nodes)
        found += [group for group in dict.fromkeys(inner) if group and group not in found]
    return found


def _connected(tree: Any) -> list[Any]:
    """The nodes that lead to an output, or that begin a zone."""
    feeders: dict[Any, list[Any]] = {node: [] for node in tree.nodes}
    for link in tree.links:
        feeders[link.to_node].append(link.from_node)
    pending = [n for n in tree.nodes if (feeders[n] and not n.outputs) or n.type == "GROUP_OUTPUT"]
    pending += [node for node in tree.nodes if hasattr(node, "paired_output")]
    found = set()
    while pending:
        if (node := pending.pop()) not in found:
            found.add(node)
            pending += feeders[node]
    return sorted(found, key=lambda node: node.name)


def images(tree: Any) -> list[Any]:
    nodes = (node for each in trees(tree) for node in _connected(each))
    return list({node.image: None for node in nodes if getattr(node, "image", None)})


def is_painted(image: Any) -> bool:
    """Whether it has unsaved pixels that can be read, which those of UDIM tiles cannot."""
    return bool(image.is_dirty and image.source != "TILED")


def pixels(image: Any) -> Array:
    values = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(values)
    return values


def content(tree: Any) -> str:
    """A hash of the connected nodes and their images, the same in every session and folder."""
    nodes = _connected(tree) if tree else []
    found = []
    for node in nodes:
        group, image = getattr(node, "node_tree", None), getattr(node, "image", None)
        own = fingerprint(node, without=group or image or getattr(node, "object", None))
        found.append((own.hash, group and content(group), image and _image_content(image)))
    names = {node.name for node in nodes}
    return digest([repr((found, [link for link in links(tree) if link[0] in names])).encode()])


def links(tree: Any) -> list[tuple[str, ...]]:
    """The node and socket at which each link ends, and those at which it starts."""
    return sorted(
        (a.to_node.name, a.to_socket.identifier, a.from_node.name, a.from_socket.identifier)
        for a in (tree.links if tree else ())
        if not a.is_muted
    )


def _image_content(image: Any) -> list[Any]:
    found = [image.colorspace_settings.name, *(getattr(image, name) for name in _IMAGE_SETTINGS)]
    found += [tile.number for tile in image.tiles]
    if is_painted(image):
        return [*found, image.size[:], digest([pixels(image)])]
    if image.packed_files:
        return [*found, *(digest([each.packed_file.data]) for each in image.packed_files)]
    if image.source == "GENERATED":
        found += [getattr(image, name) for name in _GENERATED_SETTINGS]
        return [*found, image.generated_color[:]]
    for file in image_paths(image):
        with contextlib.suppress(OSError):
            found.append(_file_content(file, status(file)))
    return found


@functools.lru_cache(maxsize=1024)
def _file_content(file: Path, _status: Status) -> str:
    return digest([file.read_bytes()])
