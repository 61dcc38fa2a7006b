"""A program that runs a command, and ends it with all its children when its own input closes.

Blender holds the other end of that input, so a game ends even if Blender crashes or is killed.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading

# How long a game has to end by itself.
_GRACE_SECONDS = 2


def _end(game: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        program = os.path.join(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([program, "/T", "/F", "/PID", str(game.pid)], capture_output=True)
        return
    # A group whose members have all ended is no longer there, or on macOS not ours.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(game.pid, signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            game.wait(_GRACE_SECONDS)
        os.killpg(game.pid, signal.SIGKILL)


def _end_with_input(game: "subprocess.Popen[bytes]") -> None:
    os.read(sys.stdin.fileno(), 1)
    _end(game)


def main(command: list[str]) -> int:
    try:
        game = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
    except OSError as error:
        print(f"error: cannot run {command[0]}: {error.strerror}")
        return 1
    threading.Thread(target=_end_with_input, args=[game], daemon=True).start()
    status = game.wait()
    if sys.platform != "win32":
        _end(game)
    # As a shell tells of a signal.
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
