"""The game in `soak/`, running beside Blender."""

import json
import os
import subprocess
from pathlib import Path


def resident_megabytes(process="self"):
    pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


class RunningGame:
    def __init__(self, root, level):
        command = [os.environ["SOAK_GAME"], root, level]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1)
        self._answer()

    def ask(self, command):
        print(command, file=self.process.stdin)
        return self._answer()

    def _answer(self):
        answer = json.loads(self.process.stdout.readline() or '{"error": "it has ended"}')
        assert "ok" in answer, f"the game says: {answer['error']}"
        return answer["ok"]

    def close(self):
        self.process.communicate(timeout=30)
