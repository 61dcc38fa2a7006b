"""A scene's world and view, as the component `render_world`."""

import json
from typing import Any, NamedTuple

from ...model.values import short_float
from ..file.assets import Json, digest
from ..report import Problems
from ..scene.contents import uid
from ..scene.stage import Stage
from . import emission, graph, sky
from .baker import Baker, Job
from .view import View, make_table
from .worker import Files

WORLD_KEY = "render_world"

_SUFFIXES = {"sky": ".hdr", "backdrop": ".hdr", "view_table": ".png"}


class Picture(NamedTuple):
    # The name of its file, which is that of its content.
    name: str
    data: bytes


class World(NamedTuple):
    # The fields of `render_world`, apart from its camera and its paths.
    fields: Json
    # The file for each field that is a path.
    pictures: dict[str, Picture]
    camera: Any
    problems: Problems


class WorldReader:
    """Keeps a scene's world until it changes."""

    def __init__(self) -> None:
        self._baker = Baker()
        self._settings: Any = None
        self._sources = frozenset[int]()
        self._world: World | None = None
        # Live shows these until the next ones are ready.
        self._last_results: dict[str, Files] = {}

    def forget(self, scene: Any, changed: set[int] | None) -> bool:
        """Read it again if it may have changed, and return whether it may."""
        is_touched = changed is None or not self._sources.isdisjoint(changed)
        # Blender reports most edits as one to the scene, and these few settings are cheap to read.
        if is_touched or self._baker.has_news or self._settings != _settings(scene):
            self._settings = None
        return self._settings is None

    def read(self, stage: Stage) -> World | None:
        """None for a scene that shows no picture, such as a prefab's. May raise as `Baker` does."""
        if self._settings is None:
            scene, settings = stage.scene, _settings(stage.scene)
            self._sources = emission.sources(scene.world) if scene.world else frozenset()
            if scene.world or scene.camera:
                stage.rewind()
                self._world = self._read(scene)
            else:
                self._world = None
                self._baker.results([])
            self._settings = settings
        return self._world

    def _read(self, scene: Any) -> World:
        settings, view = scene.view_settings, View.of(scene)
        fields: Json = {"view": settings.view_transform, "exposure": short_float(settings.exposure)}
        jobs = {} if view.only_clips else {"view": Job(repr(view), None, make_table, (view,))}
        world, problems = scene.world, Problems()
        if tree := world and emission.nodes_of(world):
            color = emission.plain_emission(tree)
            _check_volume(world, problems)
        else:
            color = world.color[:] if world else emission.BLACK
        if color is None:
            jobs["sky"] = Job(graph.content(tree), world, sky.render_world)
        else:
            fields["color"] = [short_float(max(channel, 0)) for channel in color]

        done, last = self._baker.results(jobs.values()), self._last_results
        self._last_results = {k: done.get(job.key) or last.get(k, {}) for k, job in jobs.items()}
        pictures = {}
        for name, data in (item for files in self._last_results.values() for item in files.items()):
            if name in _SUFFIXES:
                pictures[name] = Picture(digest([data]) + _SUFFIXES[name], data)
            else:
                fields |= json.loads(data)
        return World(fields, pictures, scene.camera, problems)


def _settings(scene: Any) -> Any:
    blocks = (block and uid(block) for block in (scene.world, scene.camera))
    return *blocks, scene.view_settings.exposure, View.of(scene)


def _check_volume(world: Any, problems: Problems) -> None:
    output = world.node_tree.get_output_node("CYCLES")
    if output and graph.source(output.inputs["Volume"]).kind:
        problems.warn(None, f"the volume of the world '{world.name}' does not reach the game")
