"""Kill `build` and `derive` in turn, at random moments. Every rerun has to give the same result.

Each round starts from an empty build store, on a small real project that goes through every
stage: two components, an edge, parallel compiles, a failing trial, a changed output, a control
rebuild and the confirmation. The pool ends with its process, so a core or memory could stay
claimed only by a process that outlives the kill; none may.
"""

import argparse
import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from mock_builds import Project, new_project

MAKEFILE = "all: a.o b.o c.o d.o\n\tcat $^ > $(DESTDIR)/objects\n%.o:\n\tcc -DF=$* -c f.c -o $@\n"
STEP = 'tool; bc -v || true; xxd -v > "$DESTDIR/x" 2>&1 || true; make -j"$JOBS"'
# These say how a result came about, and so differ after a kill.
OF_THE_RUN = ("status", "measures", "reused")


def result(project: Project, command: str) -> dict[str, Any]:
    components = project.timed(command, "--jobs", 3)[0]["components"]
    return {
        name: {field: value for field, value in fields.items() if field not in OF_THE_RUN}
        for name, fields in components.items()
    }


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


def survivors(cache: Path) -> list[str]:
    deadline = time.monotonic() + 5
    while (found := processes_of(cache)) and time.monotonic() < deadline:
        time.sleep(0.05)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, bad, killed = random.Random(options.seed), 0, 0
    with new_project() as project:
        install = 'install -D /bin/true "$DESTDIR$PREFIX/bin/tool"'
        project.component("tool", {"README": ""}, steps=[install])
        files = {"Makefile": MAKEFILE, "f.c": "int F(void) { return 0; }\n"}
        project.component("demo", files, needs=["tool"], build_depends=["bc", "xxd"], steps=[STEP])
        # This warms what is borrowed, so that the times below are the true ones.
        result(project, "build")
        expected, seconds = {}, {}
        for command in ("build", "derive"):
            project.empty_cache()
            began = time.monotonic()
            expected[command] = result(project, command)
            seconds[command] = time.monotonic() - began
        while killed < options.rounds:
            command = ("build", "derive")[killed % 2]
            project.empty_cache()
            process, moment = (
                project.start(command, "--jobs", 3),
                chance.uniform(0, seconds[command]),
            )
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=moment)
                seconds[command] = moment
                continue
            process.kill()
            process.communicate()
            killed += 1
            faults = survivors(project.cache)
            faults += [] if result(project, command) == expected[command] else ["another result"]
            faults += map(str, project.cache.glob("scratch/*"))
            bad += bool(faults)
            outcome = ", ".join(faults) or "same"
            print(f"{killed:3} {command:6} killed at {moment:5.2f} s: {outcome}", flush=True)
    print(f"{killed - bad} of {killed} reruns gave the same result and left nothing behind")
    return 1 if bad else 0


if __name__ == "__main__":
    sys.exit(main())
