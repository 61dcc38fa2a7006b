"""The island's buildings and plants. Each faces -Y."""

import random
from math import cos, pi, sin, tau
from typing import Any

import bpy
from kit import Model, Triple, place, rgb
from mathutils import Matrix, Vector

TIMBER, PLANK, IRON = "6b4630", "b98552", "35303a"


def window(model: Model, x: float, y: float, z: float) -> None:
    model.material = "Glow"
    model.box("805020", (0.55, 0.1, 0.7), (x, y, z))
    model.material = "Paint"
    for side in (-1, 0, 1):
        width = 0.1 if side else 0.05
        model.box(TIMBER, (width, 0.18, 0.8), (x + 0.3 * side, y, z))
        model.box(TIMBER, (0.72, 0.2, width), (x, y, z + 0.38 * side))
    for side in (-1, 1):
        model.box("3f8f92", (0.26, 0.08, 0.78), (x + 0.5 * side, y - 0.04, z))


def door(model: Model, x: float, y: float) -> None:
    for plank in range(4):
        model.box("3f8f92", (0.21, 0.14, 1.55), (x + 0.22 * plank - 0.33, y, 0.85))
    for side in (-1, 1):
        model.box(TIMBER, (0.15, 0.3, 1.7), (x + 0.52 * side, y, 0.85))
    model.box(TIMBER, (1.35, 0.36, 0.18), (x, y, 1.72))
    model.box("a39a94", (1.4, 0.9, 0.3), (x, y - 0.3, 0))


def windmill(at: Triple, turn: float) -> tuple[Any, Any]:
    """The tower, and the sails."""
    walls = Model("Tower", "Masonry")
    walls.cone("ffffff", (2.15, 1.4, 6.8), (0, 0, -0.6), sides=24)
    tower = walls.place(at, turn)
    trim = Model("Roof and gallery")
    for row in range(7):
        radius = 1.72 - 0.25 * row
        count = round(radius * 15) + 3
        for angle in (tau * (tile + row / 2) / count for tile in range(count)):
            where = (radius * cos(angle), radius * sin(angle), 6.3 + 0.33 * row)
            trim.box("cf5a3c", (0.6, 0.42, 0.07), where, (0, 0.8, angle))
    trim.cone(TIMBER, (1.7, 0, 2.4), (0, 0, 6.05), sides=16)
    trim.cone("cf5a3c", (0.35, 0, 0.8), (0, 0, 8.3))
    for angle in (tau * plank / 28 for plank in range(28)):
        out = Vector((cos(angle), sin(angle), 0))
        trim.box(PLANK, (0.8, 0.5, 0.1), out * 2.1 + Vector((0, 0, 2.3)), (0, 0, angle))
        trim.box(TIMBER, (0.07, 0.07, 0.65), out * 2.42 + Vector((0, 0, 2.62)), (0, 0, angle))
        trim.box(TIMBER, (0.1, 0.58, 0.08), out * 2.42 + Vector((0, 0, 2.95)), (0, 0, angle))
    door(trim, 0, -2.05)
    window(trim, 0, -1.68, 3.9)
    trim.cone(TIMBER, (0.2, 0.2, 1.6), (0, -1.1, 6.5), (pi / 2, 0, 0))
    trim.place().parent = tower

    # The sails lie in their XY plane, since a hinge turns about Z.
    sails = Model("Sails")
    sails.cone(IRON, (0.34, 0.22, 0.4), (0, 0, -0.1))
    for angle in (0.5 + tau * arm / 4 for arm in range(4)):
        arm = Matrix.Rotation(angle, 3, "Z")
        sails.box(TIMBER, (4.2, 0.15, 0.15), arm @ Vector((2.1, 0, 0.05)), (0, 0, angle))
        sails.box(PLANK, (3.3, 0.06, 0.07), arm @ Vector((2.55, 1.05, 0.02)), (0, 0, angle))
        sails.box("eadcc8", (3.1, 0.95, 0.03), arm @ Vector((2.55, 0.53, -0.04)), (0, 0, angle))
        for along in (0.95 + 0.53 * rung for rung in range(7)):
            sails.box(PLANK, (0.06, 1.3, 0.06), arm @ Vector((along, 0.45, 0.02)), (0, 0, angle))
    wheel = sails.place((0, -2.7, 6.5))
    wheel.parent, wheel.rotation_euler.x = tower, pi / 2
    return tower, wheel


def cottage(at: Triple, turn: float) -> Any:
    walls = Model("Cottage", "Plaster")
    walls.box("fbe9cb", (4.2, 3, 2.9), (0, 0, 0.85))
    walls.box("fbe9cb", (4.18, 2.1, 2.1), (0, 0, 2.3), (pi / 4, 0, 0))
    house = walls.place(at, turn)
    trim = Model("Roof and beams")
    for side in (-1, 1):
        for row in range(7):
            for tile in range(12):
                x = 0.4 * tile - 2.25 + 0.1 * (row % 2)
                where = (x, side * (1.75 - 0.27 * row), 2.2 + 0.27 * row)
                trim.box("cf5a3c", (0.38, 0.52, 0.07), where, (-0.65 * side, 0, 0))
        trim.box(TIMBER, (0.14, 3.1, 0.16), (2.1 * side, 0, 2.2))
        trim.box(TIMBER, (0.14, 0.16, 3.6), (2.1 * side, 0, 1.8))
        for end in (-1, 1):
            trim.box(TIMBER, (0.2, 0.2, 2.6), (2.08 * side, 1.48 * end, 1))
            trim.box(
                TIMBER, (0.14, 2.7, 0.18), (2.35 * side, 0.95 * end, 2.9), (-pi / 4 * end, 0, 0)
            )
        window(trim, 1.3 * side, -1.5, 1.25)
    trim.box("a8452f", (4.9, 0.24, 0.2), (0, 0, 4))
    for course in range(6):
        trim.box(
            "a39a94", (0.62, 0.62, 0.24), (-1.2, 0.4, 3.5 + 0.24 * course), (0, 0, course % 2 / 9)
        )
    door(trim, 0, -1.5)
    trim.place().parent = house
    return house


def pier(at: Triple, turn: float) -> Any:
    model = Model("Pier")
    for plank in range(17):
        askew = random.uniform(-0.03, 0.03)
        model.box(PLANK, (1.9, 0.31, 0.1), (2 * askew, -0.35 * plank, 0), (0, 0, askew))
    for side in (-1, 1):
        model.box(TIMBER, (0.14, 5.8, 0.2), (0.7 * side, -2.8, -0.15))
        for post in range(4):
            model.cone(TIMBER, (0.14, 0.12, 1.9), (0.95 * side, -0.3 - 1.75 * post, -1.4))
    return model.place(at, turn)


def boat(at: Triple, turn: float) -> Any:
    model = Model("Boat")
    for height, color in enumerate(("b8402f", "b8402f", "fff3dc")):
        rim = [
            Vector(((0.45 + 0.11 * height) * cos(along) * side, 1.5 * sin(along), 0.17 * height))
            for side in (-1, 1)
            for along in (side * pi * (step / 6 - 0.5) for step in range(7))
        ]
        for start, end in zip(rim, rim[1:], strict=False):
            if (way := end - start).length > 0.01:
                facing = way.to_track_quat("X", "Z").to_euler()
                model.box(color, (way.length + 0.05, 0.08, 0.2), (start + end) / 2, facing)
    model.lump(TIMBER, (0.48, 1.35, 0.06), (0, 0, 0.05))
    for seat in (-0.55, 0.45):
        model.box(PLANK, (1.1, 0.28, 0.06), (0, seat, 0.28))
    return model.place(at, turn)


def lamp(at: Triple) -> Any:
    model = Model("Lamp")
    model.cone(IRON, (0.09, 0.05, 1.9), (0, 0, -0.1))
    model.cone(IRON, (0.3, 0.02, 0.24), (0, 0, 2.18), sides=6)
    model.material = "Glow"
    model.cone("805020", (0.12, 0.2, 0.38), (0, 0, 1.8), sides=6)
    post = model.place(at)
    light = bpy.data.lights.new("Flame", "POINT")
    # Its own glass would shade it.
    light.color, light.energy, light.use_shadow = rgb("ffb060"), 130, False
    place("Flame", light, (0, 0, 2)).parent = post
    return post


def crate(at: Triple, turn: float) -> Any:
    model = Model("Crate")
    model.box("d6a262", (0.6, 0.6, 0.6), (0, 0, 0))
    for a in (-0.28, 0.28):
        for b in (-0.28, 0.28):
            model.box(PLANK, (0.1, 0.1, 0.66), (a, b, 0))
            model.box(PLANK, (0.1, 0.65, 0.1), (a, 0, b))
            model.box(PLANK, (0.64, 0.09, 0.09), (0, a, b))
    return model.place(at, turn)


def pine() -> Any:
    model = Model("Pine")
    model.cone(TIMBER, (0.2, 0.12, 1.4), (0, 0, -0.4))
    for tier in range(5):
        size = (1.3 - 0.22 * tier, 0.03, 1.6 - 0.1 * tier)
        model.cone("3d8459", size, (0, 0, 0.7 + 0.72 * tier), (0, 0, tier))
    return model.mesh()


def maple(color: str) -> Any:
    model = Model("Maple")
    model.cone(TIMBER, (0.24, 0.12, 2.6), (0, 0, -0.4))
    model.lump(color, (1.1, 1.1, 1), (0, 0, 3.1))
    for bough in range(7):
        size = random.uniform(0.6, 0.85)
        at = (0.9 * cos(bough), 0.9 * sin(bough), random.uniform(2, 2.8))
        model.lump(color, (size, size, 0.85 * size), at)
    return model.mesh()


def lump(name: str, color: str, size: Triple, detail: int = 2) -> Any:
    model = Model(name)
    model.lump(color, size, (0, 0, 0), detail)
    return model.mesh()


def tuft(bloom: str | None = None) -> Any:
    model = Model("Flowers" if bloom else "Grass")
    for blade in range(6):
        x, y = 0.16 * cos(blade), 0.16 * sin(blade)
        height = random.uniform(0.25, 0.45)
        model.cone("a4c24e", (0.05, 0, height), (x, y, 0), (0, 0.25, blade), sides=3)
        if bloom and blade % 2:
            model.lump(bloom, (0.08, 0.08, 0.06), (1.6 * x, 1.6 * y, height), detail=1)
    return model.mesh()
