"""Four builds in which one compile in five takes ten times the memory of the others.

The sum of the compilers' memory is measured from outside. The first run knows nothing of them; the
second has the first one's costs. The baseline is the largest fixed count of jobs that is safe.
"""

import argparse
import os
import random
import sys
import time
from contextlib import suppress
from pathlib import Path

from mock_builds import COMPILER, Compile, Project, new_project

SMALL_MIB = 8
LARGE_MIB = 10 * SMALL_MIB
LIMIT_MIB = 5 * LARGE_MIB + 20
_PAGE = os.sysconf("SC_PAGE_SIZE")


def compilers_memory(others: set[str]) -> int:
    """`others` are processes that were there before the run."""
    pages = 0
    for pid in set(os.listdir("/proc")) - others:
        with suppress(OSError):
            name, _, fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")
            pages += int(fields.split()[21]) if name.endswith(COMPILER) else 0
    return pages * _PAGE


def run(project: Project, title: str, jobs: int) -> tuple[float, float]:
    """The time, and the peak as a part of the limit."""
    others, peak, began = set(os.listdir("/proc")), 0, time.monotonic()
    process = project.start("build", "--jobs", jobs, "--memory", f"{LIMIT_MIB}M")
    while process.poll() is None:
        peak = max(peak, compilers_memory(others))
        time.sleep(0.01)
    seconds, part = time.monotonic() - began, peak / (LIMIT_MIB << 20)
    built = project.result_of(process)["components"].values()
    restarts = sum(each["measures"]["restarts"] for each in built)
    print(
        f"{title:12} {seconds:5.1f} s, peak {part:.2f} of --memory, {restarts} compiles restarted"
    )
    return seconds, part


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", choices=["make", "ninja"], default="make")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with new_project() as project:
        project.mock("a", [], Compile(0), options.tool)
        project.timed("build")
        chance = random.Random(options.seed)
        for name in "abcd":
            compiles = [Compile(1, LARGE_MIB)] * 6 + [Compile(1, SMALL_MIB)] * 24
            chance.shuffle(compiles)
            project.mock(name, compiles, Compile(0), options.tool)
        project.empty_cache(keep=["layers"])
        _, first_peak = run(project, "first run", 64)
        project.empty_cache(keep=["layers", "costs"])
        second, second_peak = run(project, "second run", 64)
        project.empty_cache(keep=["layers", "costs"])
        safe = LIMIT_MIB // LARGE_MIB
        fixed, _ = run(project, f"fixed -j{safe}", safe)
    print(f"the second run is {fixed / second:.2f} times as fast as -j{safe}")
    return int(first_peak > 1.25 or second_peak > 1.1 or fixed / second < 1.5)


if __name__ == "__main__":
    sys.exit(main())
