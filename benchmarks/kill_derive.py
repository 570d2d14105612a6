"""Kill `derive` at random moments. Every rerun has to give the uninterrupted result.

Each round starts from an empty build store, on a small real project that goes through every
stage: two components, an edge, a failing trial, a changed output, a control rebuild and the
confirmation. The base, the index and the downloads are borrowed from the user's cache.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from rocstack.store.cache import Cache
from rocstack.util.files import remove_tree

BORROWED = ("bases", "current", "downloads", "indexes", "tools")
VERSIONS = {"1": {"source": {"path": "../source"}}}
FILES = {
    "graphs/kill.yaml": {"container": "debian-trixie", "components": {"tool": "1", "demo": "1"}},
    "components/tool.yaml": {
        "steps": ['install -D /bin/true "$DESTDIR$PREFIX/bin/tool"'],
        "versions": VERSIONS,
    },
    "components/demo.yaml": {
        "needs": ["tool"],
        "build-depends": ["bc", "xxd"],
        "steps": [
            'tool; bc -v || true; xxd -v > "$DESTDIR/x" 2>&1 || true; cc -c main.c -o "$DESTDIR/o"'
        ],
        "versions": VERSIONS,
    },
}


def start(project: Path, cache: Path) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-m", "rocstack", "-C", project, "derive", "--graph", "kill", "--json"],
        env=os.environ | {"ROCSTACK_CACHE_DIR": str(cache)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )


def empty(cache: Path, warm: Path) -> None:
    remove_tree(cache)
    cache.mkdir()
    for area in BORROWED:
        (warm / area).mkdir(exist_ok=True)
        (cache / area).symlink_to(warm / area)


def uninterrupted(project: Path, cache: Path) -> object:
    process = start(project, cache)
    result = json.loads(process.communicate()[0])
    return result if process.returncode == 0 else None


def processes_of(cache: Path) -> list[str]:
    """Those that name the cache, or have a part of it mounted."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if any(
                bytes(cache) in (folder / name).read_bytes() for name in ("cmdline", "mountinfo")
            ):
                found.append(f"process {folder.name}")
    return found


def left_behind(cache: Path) -> list[str]:
    return processes_of(cache) + [str(path) for path in cache.glob("scratch/*")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, warm, bad, killed = random.Random(options.seed), Cache(), 0, 0
    with warm.scratch() as project:
        cache = project / "cache"
        for name, fields in FILES.items():
            (project / name).parent.mkdir(exist_ok=True)
            (project / name).write_text(json.dumps({"schema": 1, **fields}))
        (project / "source").mkdir()
        (project / "source/main.c").write_text("int main(void) { return 0; }\n")
        # The first run also warms what is borrowed, so the second one's time is the true one.
        for _ in range(2):
            empty(cache, warm.folder)
            began = time.monotonic()
            expected = uninterrupted(project, cache)
            seconds = time.monotonic() - began
        if expected is None:
            sys.exit("the uninterrupted run fails")
        while killed < options.rounds:
            empty(cache, warm.folder)
            process, moment = start(project, cache), chance.uniform(0, seconds)
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=moment)
                seconds = moment
                continue
            process.kill()
            process.communicate()
            killed += 1
            faults = [] if uninterrupted(project, cache) == expected else ["another result"]
            faults += left_behind(cache)
            bad += bool(faults)
            print(
                f"{killed:3} killed at {moment:5.2f} s: {', '.join(faults) or 'same'}", flush=True
            )
    print(f"{killed - bad} of {killed} reruns gave the same result and left nothing behind")
    return 1 if bad else 0


if __name__ == "__main__":
    sys.exit(main())
