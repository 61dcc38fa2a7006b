"""The three small files beside a level through which Blender and a game talk during Play.

Places are in the level's own space: glTF's axes, and metres. What the game writes is checked here,
and is only ever numbers to draw, text to show, and values for the manifest to judge.
"""

import contextlib
import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ..export.file.store import Status, replace, status
from ..model.layers import Components

VERSION = 1
# The environment variable that tells a game which level to play.
VARIABLE = "GLTF_COMPONENTS_PLAY"

_MAX_BYTES = 8 << 20
_MAX_MARKED, _MAX_OBJECTS, _MAX_POINTS, _MAX_NOTES = 256, 20_000, 4096, 1000
# Far beyond any level, and its square still fits in 32 bits.
_MAX_NUMBER = 1e9
# The loader refuses deeper values too.
_MAX_DEPTH = 64
_MAX_LETTERS = 1000

Numbers = tuple[float, ...]
# The ids of the holders and instances around an object, and then its own.
Ids = tuple[str, ...]
Json = dict[str, Any]
_Parsed = TypeVar("_Parsed")


class BadFileError(ValueError):
    """One of the game's files cannot be used. The message names it."""


class Marked(NamedTuple):
    """An entity that the game shows in Blender."""

    id: int
    name: str
    position: Numbers
    rotation: Numbers
    # The latest points of its trail, and how many came before them.
    trail: list[Numbers]
    first: int


class State(NamedTuple):
    marked: list[Marked]
    problems: list[str]


class Changed(NamedTuple):
    """How an object in the game differs from the level."""

    ids: Ids
    name: str
    # Column by column, in the level and against its parent. Each is None if that is unchanged.
    world: Numbers | None
    local: Numbers | None
    components: Components
    notes: list[str]


@dataclass
class Request:
    """What Blender asks of the game. It stands until Blender changes it."""

    start: Json | None = None
    view: Json | None = None
    keep: Json | None = None


class Files:
    """Those of one press of Play. Any that another has left are passed over."""

    def __init__(self, level: Path) -> None:
        self.level = level
        self._session = secrets.token_hex(8)
        self._statuses: dict[str, Status] = {}

    def write(self, request: Request) -> None:
        """Raises OSError."""
        text = json.dumps({"version": VERSION, "session": self._session, **vars(request)})
        replace(self._path("editor"), [text.encode()])

    def new_state(self) -> State | None:
        """What the game has told since the last call. Raises BadFileError."""
        return self._read("game", _state)

    def new_answer(self, request: int) -> list[Changed] | None:
        """The game's answer to a `keep` of this number, once it has come. Raises BadFileError."""
        return self._read(
            "kept", lambda kept: _answer(kept) if kept["request"] == request else None
        )

    def remove(self) -> None:
        for name in ("editor", "game", "kept"):
            # One that cannot be removed does no harm, as it is of this session.
            with contextlib.suppress(OSError):
                self._path(name).unlink()

    def _path(self, name: str) -> Path:
        return self.level.with_name(f"{self.level.name}.{name}.play.json")

    def _read(self, name: str, parse: Callable[[Json], _Parsed]) -> _Parsed | None:
        file = self._path(name)
        # Opening a pipe would wait for ever.
        if (now := status(file)) == self._statuses.get(name) or not file.is_file():
            return None
        try:
            with file.open("rb") as stream:
                text = stream.read(_MAX_BYTES + 1)
        except OSError:
            # On Windows it cannot be opened while the game replaces it.
            return None
        self._statuses[name] = now
        try:
            if len(text) > _MAX_BYTES:
                raise ValueError(f"it is larger than {_MAX_BYTES >> 20} MB")
            document = json.loads(text)
            if document["session"] != self._session:
                return None
            if document["version"] > VERSION:
                raise ValueError("it is from a newer game; update the add-on")
            return parse(document)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            reason = str(error) if isinstance(error, ValueError) else f"it is damaged ({error!r})"
            raise BadFileError(printable(f"cannot read {file.name}: {reason}")) from error


def printable(text: str) -> str:
    """Text from outside as one line that is safe to show."""
    return "".join(letter if letter.isprintable() else " " for letter in text[:_MAX_LETTERS])


def _state(document: Json) -> State:
    marked = [
        Marked(
            _count(each["id"]),
            _text(each["name"]),
            _numbers(each["position"], 3),
            _numbers(each["rotation"], 4),
            [_numbers(point, 3) for point in _list(each["trail"], _MAX_POINTS)],
            _count(each["first"]),
        )
        for each in _list(document["marked"], _MAX_MARKED)
    ]
    return State(marked, _texts(document.get("problems", [])))


def _answer(document: Json) -> list[Changed]:
    return [
        Changed(
            tuple(map(_text, _list(each["ids"], _MAX_DEPTH))),
            _text(each.get("name", "")),
            _matrix(each.get("world")),
            _matrix(each.get("local")),
            _components(each.get("components", {})),
            _texts(each.get("notes", [])),
        )
        for each in _list(document["objects"], _MAX_OBJECTS)
    ]


def _list(value: object, most: int) -> list[Any]:
    if not isinstance(value, list) or len(value) > most:
        raise ValueError(f"expected a list of at most {most:,} items")
    return value


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("expected text")
    return printable(value)


def _texts(value: object) -> list[str]:
    return list(map(_text, _list(value, _MAX_NOTES)))


def _count(value: object) -> int:
    if type(value) is not int or not 0 <= value < 1 << 64:
        raise ValueError("expected a whole number")
    return value


def _numbers(value: object, count: int) -> Numbers:
    numbers = _list(value, count)
    # NaN fails any comparison.
    are_sound = all(type(each) in (int, float) and abs(each) <= _MAX_NUMBER for each in numbers)
    if len(numbers) != count or not are_sound:
        raise ValueError(f"expected {count} numbers within {_MAX_NUMBER:g} of 0")
    return tuple(map(float, numbers))


def _matrix(value: object) -> Numbers | None:
    return None if value is None else _numbers(value, 16)


def _components(value: object) -> Components:
    if not isinstance(value, dict):
        raise ValueError("expected components by their keys")
    _check_nesting(value, _MAX_DEPTH)
    # JSON can spell half of a surrogate pair, which Blender cannot store.
    json.dumps(value, ensure_ascii=False).encode()
    return value


def _check_nesting(value: object, room: int) -> None:
    if isinstance(value, dict | list):
        if not room:
            raise ValueError(f"a value is nested more than {_MAX_DEPTH} deep")
        for item in value.values() if isinstance(value, dict) else value:
            _check_nesting(item, room - 1)
