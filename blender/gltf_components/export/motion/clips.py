"""Clips: a transform, a pose or the values of shape keys, as Blender evaluates each frame.

What moves gets a clip for each action that can move it, played alone. If the scene plays something
else than one of those, as with several strips or a driver, it also gets the clip `TIMELINE`.
"""

import contextlib
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from ..file.assets import Array
from ..report import Problems
from ..scene import transforms
from ..scene.contents import uid
from ..scene.fingerprint import fingerprint
from ..scene.stage import Stage
from .actions import TIMELINE, Actions, Play, Timing, audible_strips, bone_and_property, slot_of
from .causes import Causes, lineage
from .sandbox import Sandbox
from .subjects import Copies, Pose, Subject

# Above what rounding does to a matrix a kilometre from the origin, and below what can be seen.
NOISE = 1e-4
# Over an hour at 24 frames a second. More is a stray keyframe, and would stall Blender for minutes.
_MOST_FRAMES = 100_000
# Scattered copies times frames. This many take a few seconds, and ten megabytes of the file.
_MOST_PLACES = 300_000
# What Blender's NLA gives a property that only other actions key.
_AT_REST = {
    "location": (0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
    "value": 0,
}


@dataclass(eq=False)
class Clip:
    name: str
    seconds: Array
    # By a node's `track`: a matrix or a row of weights for each time, or one for all.
    values: dict[str, Array]
    # By the same, the names of the properties that its action keys.
    keyed: dict[str, set[str]]
    # The channels that were made of it, which last as long as it does.
    made: dict[Hashable, Any] = field(default_factory=dict)

    @cached_property
    def sheared(self) -> set[str]:
        """The names in `values` whose matrices have shear at any time."""
        return {name for name, matrices in self.values.items() if _has_shear(matrices)}

    def plays_like(self, other: "Clip") -> bool:
        """Whether it has the other's values at the other's times."""
        rows = np.searchsorted(self.seconds, other.seconds - NOISE)
        return all(
            np.allclose(values.take(rows, axis=0, mode="clip"), other.values[name], 0, NOISE)
            for name, values in self.values.items()
        )


class Motion(NamedTuple):
    """All that was found of one subject."""

    # The one that the scene plays is the last.
    clips: tuple[Clip, ...]
    # Holding these keeps them in the cache. The timeline is among them even if it is not needed.
    sampled: tuple[Clip, ...]
    # The `uid` of each data-block that could change it.
    sources: set[int]
    problems: Problems
    # False if it changes in a way that no clip can.
    is_whole: bool


@dataclass(eq=False)
class _Job:
    """A clip that is wanted."""

    subject: Subject
    causes: Causes
    name: str
    # The frames to evaluate, and the frames of the clip that they become.
    frames: Array
    times: Array
    play: Play | None = None
    # Whether the action has to be put on its data-block, and the paths to put at rest meanwhile.
    is_switched: bool = False
    rests: Sequence[str] = ()
    key: str = ""
    clip: Clip | None = None

    @property
    def switch(self) -> Hashable:
        play = self.play
        return (play.block, play.action, play.slot) if play and self.is_switched else None


class Clips:
    """Samples only the clips whose causes it has not seen."""

    def __init__(self) -> None:
        self._known: WeakValueDictionary[str, Clip] = WeakValueDictionary()

    def of(
        self, subjects: Iterable[Subject], stage: Stage, actions: Actions
    ) -> dict[Subject, Motion]:
        """The stage has to be at its first frame."""
        causes = {subject: subject.causes(actions) for subject in subjects}
        problems: dict[Subject, Problems] = defaultdict(Problems)
        jobs = {
            subject: list(_jobs(subject, each, actions, problems[subject])) if each else []
            for subject, each in causes.items()
        }
        rate = actions.timing.rate
        for some in filter(None, jobs.values()):
            self._look_up(some, stage, rate)
        for together in _rounds(job for some in jobs.values() for job in some if not job.clip):
            for job, frames in _sample(together, stage).items():
                job.clip = self._known[job.key] = _clip(job, frames, rate)
        return {
            subject: _motion(jobs[subject], each, problems[subject])
            for subject, each in causes.items()
        }

    def _look_up(self, jobs: list[_Job], stage: Stage, rate: float) -> None:
        subject, causes = jobs[0].subject, jobs[0].causes
        # Leaving the armature itself out lets it move without its poses being sampled again.
        without = subject.obj if isinstance(subject, Pose) and not causes.whole else None
        shared = fingerprint(
            *(type(subject).__name__, subject.standing(stage.view_layer.depsgraph), rate),
            *(causes.settings, list(causes.whole)),
            [block.animation_data for block in causes.players if block != subject.block],
            without=without,
            with_meshes=bool(causes.whole) or isinstance(subject, Copies),
        )
        for job in jobs:
            play = job.play
            playing: Any = subject.block.animation_data
            if play and job.is_switched and play.block == subject.block:
                playing = play.action, play.slot and play.slot.handle
            elif play:
                playing = playing, play.action, play.slot and play.slot.handle
            own = job.name, job.frames, job.times, job.rests, playing
            job.key = fingerprint(shared.hash, *own, without=subject.obj).hash
            job.clip = self._known.get(job.key)


def _jobs(subject: Subject, causes: Causes, actions: Actions, problems: Problems) -> Iterator[_Job]:
    """What has no action of its own takes the names of the nearest actions that move it."""
    players = causes.players
    plays = list(players.get(subject.block) or next(iter(players.values()), ()))
    timeline = _timeline(causes, actions.timing)
    lengths = {play.name: (play.end - play.start) * abs(play.scale) for play in plays}
    lengths |= {TIMELINE: len(timeline)}
    for name in (name for name, length in lengths.items() if length > _MOST_FRAMES):
        message = f"its clip '{name}' has over {_MOST_FRAMES:,} frames"
        problems.error(
            subject.obj, f"{message}; look for a stray keyframe, or end the scene sooner"
        )
        return
    if isinstance(subject, Copies) and (
        causes.is_simulated or len(subject.places) * sum(lengths.values()) > _MOST_PLACES
    ):
        return
    keyed = {path for play in actions.of(plays[0].block) for path in play.paths} if plays else set()
    for play in reversed(plays):
        steps = np.append(np.arange(0, lengths[play.name] - NOISE), lengths[play.name])
        frames = (play.start if play.scale > 0 else play.end) + steps / play.scale
        job = _Job(subject, causes, play.name, frames, play.start + steps, play)
        if not play.is_all_that_plays:
            job.is_switched, job.rests = True, sorted(filter(_can_rest, keyed - play.paths))
        elif np.array_equal(frames, timeline) and np.array_equal(job.times, timeline):
            timeline = range(0)
        yield job
    if timeline:
        yield _Job(subject, causes, TIMELINE, np.array(timeline, float), np.array(timeline, float))


def _can_rest(path: str) -> bool:
    """An object stays where the artist has put it, unless the action itself moves it."""
    return path.startswith(("pose.bones[", "key_blocks["))


def _timeline(causes: Causes, timing: Timing) -> range:
    """The frames in which the scene plays any of the causes."""
    ends: list[float] = []
    is_endless = causes.reads_frame
    for block, plays in causes.players.items():
        animation = block.animation_data
        for strip in audible_strips(animation):
            ends += strip.frame_start, strip.frame_end
        for play in plays:
            if (play.action, play.slot) == (animation.action, slot_of(animation)):
                ends += play.start, play.end
                is_endless |= play.is_endless
    if is_endless:
        ends += timing.start, timing.end
    return range(math.floor(min(ends)), math.ceil(max(ends)) + 1) if ends else range(0)


def _rounds(jobs: Iterable[_Job]) -> Iterator[list[_Job]]:
    """Jobs are sampled together unless one puts an action on what another one reads."""
    rounds: list[tuple[dict[Any, Hashable], list[_Job]]] = []
    for job in jobs:
        # An ancestor's action shows in the rounding, and exports have to agree to the byte.
        read = *job.causes.players, *lineage(job.subject.obj)
        needs: dict[Any, Hashable] = dict.fromkeys(read)
        if job.play:
            needs[job.play.block] = job.switch
        needs["scene"] = job.causes.reads_scene
        # Reading copies walks over all that there are in the sandbox.
        needs["copies"] = job.subject if isinstance(job.subject, Copies) else None
        for settled, together in rounds:
            if all(settled.get(block, need) == need for block, need in needs.items()):
                settled |= needs
                together.append(job)
                break
        else:
            rounds.append((needs, [job]))
    return (together for _, together in rounds)


def _sample(jobs: list[_Job], stage: Stage) -> dict[_Job, list[Any]]:
    if jobs[0].causes.reads_scene:
        with stage.briefly():
            if (render := stage.scene.render).frame_map_new != render.frame_map_old:
                stage.set(render, "frame_map_new", render.frame_map_old)
            # The artist's own scene writes what it plays into the objects, so that is put back.
            for play in (job.play for job in jobs if job.play and job.is_switched):
                stage.keep_keyed(play.block, play.action)
                for struct, name in _properties(play.block, play.paths):
                    stage.set(struct, name, getattr(struct, name))
            return _play(jobs, stage)
    with Sandbox(stage.scene) as sandbox:
        for subject in dict.fromkeys(job.subject for job in jobs):
            subject.put_in(sandbox)
        return _play(jobs, sandbox)


def _play(jobs: list[_Job], scene: Stage | Sandbox) -> dict[_Job, list[Any]]:
    for job in {job.switch: job for job in jobs if job.switch}.values():
        _switch(job, scene)
    wanted: dict[float, list[tuple[_Job, int]]] = defaultdict(list)
    for job in jobs:
        for index, frame in enumerate(job.frames.tolist()):
            wanted[frame].append((job, index))
    found: dict[_Job, list[Any]] = {job: [None] * len(job.frames) for job in jobs}
    for depsgraph, frame in zip(scene.frames(sorted(wanted)), sorted(wanted), strict=True):
        for job, index in wanted[frame]:
            found[job][index] = job.subject.read(depsgraph)
    return found


def _switch(job: _Job, scene: Stage | Sandbox) -> None:
    """Have a data-block play one action alone."""
    assert job.play is not None
    block = job.play.block
    animation = block.animation_data
    settings = {"use_nla": False, "action_influence": 1, "action_blend_type": "REPLACE"}
    if job.play.slot:
        # A change of action changes the slot too. So these are noted first, and put back last.
        scene.set(animation, "last_slot_identifier", animation.last_slot_identifier)
        if animation.action:
            scene.set(animation, "action_slot", animation.action_slot)
    for name, value in (settings | {"action": job.play.action}).items():
        scene.set(animation, name, value)
    if job.play.slot:
        scene.set(animation, "action_slot", job.play.slot)
    for struct, name in _properties(block, job.rests):
        scene.set(struct, name, _AT_REST[name])


def _properties(block: Any, paths: Iterable[str]) -> Iterator[tuple[Any, str]]:
    """Of these paths, the struct and the name of each that is part of a transform or a weight."""
    for above, _, name in (path.rpartition(".") for path in paths):
        # An action keeps the F-curves of a bone that has been deleted.
        with contextlib.suppress(ValueError):
            if name in _AT_REST:
                yield block.path_resolve(above) if above else block, name


def _clip(job: _Job, frames: list[Any], rate: float) -> Clip:
    keyed: dict[str, set[str]] = defaultdict(set)
    if job.play and job.play.block == job.subject.block:
        for bone, name in map(bone_and_property, job.play.paths):
            keyed[bone].add(name)
    # A time in glTF cannot be negative.
    seconds = (job.times - min(job.times[0], 0)) / rate
    values = {name: _shortest(rows) for name, rows in job.subject.values(frames).items()}
    return Clip(job.name, seconds, values, dict(keyed))


def _motion(jobs: list[_Job], causes: Causes, problems: Problems) -> Motion:
    sampled = tuple(job.clip for job in jobs if job.clip)
    sources = set(map(uid, causes.blocks))
    if not sampled or not all(clip.values for clip in sampled):
        return Motion((), sampled, sources, problems, is_whole=not causes)
    clips = [job.clip for job in jobs if job.clip and job.play]
    if len(clips) < len(sampled):
        timeline = sampled[-1]
        playing = next((clip for clip in reversed(clips) if clip.plays_like(timeline)), timeline)
        clips = [*(clip for clip in clips if clip is not playing), playing]
    for clip in clips:
        if not all(np.isfinite(values).all() for values in clip.values.values()):
            problems.error(jobs[0].subject.obj, f"its clip '{clip.name}' is not finite")
    clips = [] if problems.errors else clips
    return Motion(tuple(clips), sampled, sources, problems, is_whole=True)


def _has_shear(matrices: Array) -> bool:
    axes = matrices[:, :3, :3].astype(float)
    products = axes.transpose(0, 2, 1) @ axes
    lengths = np.sqrt(products.diagonal(0, 1, 2))
    limits = transforms.SHEAR * lengths[:, :, None] * lengths[:, None]
    return bool(np.triu(np.abs(products) > limits, 1).any())


def _shortest(values: Array) -> Array:
    is_constant = np.abs(values - values[0]).max() < NOISE / 10
    return (values[:1] if is_constant else values).astype(np.float32)
