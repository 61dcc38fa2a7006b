"""Runs the tests inside Blender. `blender/test` starts this."""

import contextlib
import io
import os
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

import harness  # noqa: E402

with contextlib.redirect_stdout(io.StringIO()):
    harness.install()
arguments = ["discover", "-s", str(Path(__file__).parent), *sys.argv[sys.argv.index("--") + 1 :]]
# Blender prints a dozen lines for each export. The results go to standard error.
os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
result = unittest.main(module=None, argv=["run", *arguments], exit=False).result
sys.stderr.flush()
# bpy 4.2 crashes in an ordinary exit after any export.
os._exit(0 if result.wasSuccessful() and result.testsRun else 1)
