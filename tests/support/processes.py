"""Starting rocstack without waiting for it, and seeing what it leaves behind."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path


def start(project, *arguments, wrapper=()):
    project.run("order")  # writes the graph
    return subprocess.Popen(
        [
            *wrapper,
            sys.executable,
            "-m",
            "rocstack",
            "-C",
            project.folder,
            "--graph",
            "test",
            *arguments,
        ],
        env=os.environ | {"ROCSTACK_CACHE_DIR": str(project.cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def running(*argv):
    """Whether any process has exactly this command line."""
    wanted = "".join(f"{word}\0" for word in argv).encode()
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if path.read_bytes() == wanted:
                return True
    return False


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.05)
