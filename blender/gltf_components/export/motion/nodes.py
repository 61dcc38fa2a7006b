"""Giving the nodes of finished entries their clips, or else a warning."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ..report import Problems
from ..scene.contents import uid
from ..scene.objects import Entry, SceneNode
from ..scene.stage import Stage
from . import losses
from .actions import Actions
from .clips import Clips
from .subjects import Copies, Pose, Subject, Transform, Weights


def add_clips(entries: Sequence[Entry], clips: Clips, stage: Stage) -> None:
    """The stage has to be at its first frame."""
    actions = Actions(stage.scene)
    wanted = [(entry, *each) for entry in entries for each in _subjects(entry)]
    motions = clips.of(dict.fromkeys(subject for _, subject, _ in wanted), stage, actions)
    for entry, subject, nodes in wanted:
        motion = motions[subject]
        entry.sources |= motion.sources
        entry.problems |= motion.problems
        entry.held += motion.sampled
        for node in nodes if motion.clips else ():
            setattr(node, "morph_clips" if isinstance(subject, Weights) else "clips", motion.clips)
    # For each object that scatters copies, whether its clips have all that happens to those.
    scatters = {each.obj: motions[each].is_whole for each in motions if isinstance(each, Copies)}
    checked: dict[Any, tuple[set[int], Problems]] = {}
    for entry in entries:
        kinds = {(node.obj, bool(node.assets.skin)): node for node in entry.nodes if node.obj}
        for kind, node in kinds.items():
            if kind not in checked:
                found = Problems()
                blocks = losses.check_object(node, scatters.get(node.obj), actions, found)
                checked[kind] = set(map(uid, blocks)), found
            entry.sources |= checked[kind][0]
            entry.problems |= checked[kind][1]


def _subjects(entry: Entry) -> Iterator[tuple[Subject, Sequence[SceneNode]]]:
    """All in an entry that may have clips, each with the nodes that they would move."""
    scattered: dict[Any, list[SceneNode]] = defaultdict(list)
    for node in entry.nodes:
        if node.is_scattered:
            scattered[node.parent].append(node)
        elif node.obj:
            yield Transform(node.obj, node.anchor), [node]
        if node.bones:
            yield Pose(node.obj), list(node.bones.values())
        if node.assets.shape and node.assets.shape.weights:
            yield Weights(node.obj, tuple(dict(node.assets.shape.weights))), [node]
    for maker, nodes in scattered.items():
        places = {node.copy: node.local for node in nodes}
        sources = list(dict.fromkeys(node.obj for node in nodes if node.obj))
        shape = maker.assets.shape
        is_deformed = bool(maker.assets.skin or (shape and shape.weights))
        yield Copies(maker.obj, places, sources, is_deformed), nodes
