"""Pixels as a PNG file. Blender's own writer needs a data-block and a file on disk."""

import struct
import zlib

import numpy as np

from ..file.assets import Array

_COLOR_TYPES = {1: 0, 3: 2, 4: 6}
# Each byte is stored as its difference from the one above, which compresses well.
_UP_FILTER = 2


def encode(pixels: Array) -> bytes:
    """`pixels` has bytes by row, column and channel. The top row is first."""
    height, width, channels = pixels.shape
    rows = np.diff(pixels.reshape(height, -1), axis=0, prepend=np.uint8(0))
    filtered = np.insert(rows, 0, _UP_FILTER, axis=1)
    chunks = (
        b"IHDR" + struct.pack(">II5B", width, height, 8, _COLOR_TYPES[channels], 0, 0, 0),
        b"IDAT" + zlib.compress(filtered.tobytes()),
        b"IEND",
    )
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)
