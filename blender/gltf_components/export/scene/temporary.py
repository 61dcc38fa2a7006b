"""Data-blocks that are in no file, so that making and removing them disturbs no scene."""

import contextlib
import ctypes
from collections.abc import Iterator
from typing import Any

import bpy


@contextlib.contextmanager
def temp_data() -> Iterator[Any]:
    """`bpy.data.temp_data()`, which by itself makes older versions of Blender crash later on."""
    with bpy.data.temp_data() as data:
        # They count one reference too few, and so free this object while it is in use.
        if bpy.app.version < (5, 3):
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(data))
        yield data
