"""Play: a game that Blender starts on the open level, and that shows in the viewport.

`commands` decides what may run, and `process` runs it under `supervisor`. `session` keeps Blender
and the game in step through `files`: it sends what `viewpoint` sees, and gathers `trails`.
`keep` takes the game's `poses` and `tuning` back into the .blend.
"""

from . import session, trails


def register() -> None:
    session.register()
    trails.register()


def unregister() -> None:
    trails.unregister()
    session.unregister()
