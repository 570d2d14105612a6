"""Build a graph with the edges of rocm-7.2 and mock compilers, and hold it against its lower bound.

The bound is the larger of the work over the cores and the longest chain. It leaves out all that
rocstack does between the builds: resolving, installing roots, packaging and checking. On
two cores that adds about 20 s, whatever the length of the compiles.
"""

import argparse
import io
import random
import subprocess
import sys
import tarfile
import time
from pathlib import Path

from mock_builds import Compile, Project, new_project

from rocstack import api
from rocstack.graph.ordering import Edges, order
from rocstack.graph.paths import critical_path

JOBS = 64
TARGET = 1.15
# For how many units of time each of these fills all cores. All other components are small.
LARGE = {
    "llvm-amdgpu": 14,
    "composable-kernel": 16,
    "hipblaslt": 12,
    "rocblas": 10,
    "rocwmma": 10,
    "hip-tests": 10,
    "miopen": 8,
    "rocfft": 8,
}
# A baseline is stopped at this many times the bound.
PATIENCE = 2


def compiles_of(name: str, unit: float) -> list[Compile]:
    if name in LARGE:
        chance = random.Random(name)
        return [Compile(chance.uniform(1.5, 2.5) * unit) for _ in range(LARGE[name] * JOBS // 2)]
    return [Compile(unit / 4)] * (2 + len(name) % 5)


def write(project: Project, edges: Edges, tool: str, unit: float, *, plain: bool = False) -> float:
    """Write the components, and return the lower bound. Older commits need them `plain`."""
    link, work, alone = Compile(unit / 10), 0.0, {}
    for name, needs in edges.items():
        compiles = compiles_of(name, unit)
        own = sum(each.seconds for each in compiles)
        known = {} if plain else {"estimate": {"cpu": f"{own:.1f}s"}}
        project.mock(name, compiles, link, tool, needs=list(needs), memory_per_job="16M", **known)
        work += own + link.seconds
        alone[name] = max(own / JOBS, max(compiles).seconds) + link.seconds
    return max(work / JOBS, critical_path(edges, alone).seconds)


def one_at_a_time(project: Project, edges: Edges) -> float:
    """With plain make, outside any root."""
    began = time.monotonic()
    for name in order(edges).order:
        source = project.folder / "sources" / name
        subprocess.run(["make", "-s", f"-j{JOBS}"], cwd=source, check=True)
    return time.monotonic() - began


def older(project: Project, commit: str, limit: float) -> float:
    """The time with that commit of rocstack, or `limit` if it is not done by then."""
    checkout, code = Path(__file__).parents[1], project.folder / "older"
    archive = subprocess.run(["git", "-C", checkout, "archive", commit], capture_output=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(code)
    project.empty_cache()
    project.result_of(project.start("build", "rocm-cmake", code=code))
    project.empty_cache()
    began, process = time.monotonic(), project.start("build", "--jobs", JOBS, code=code)
    try:
        process.communicate(timeout=limit)
    except subprocess.TimeoutExpired:
        process.terminate()
        process.communicate()
        return limit
    project.result_of(process)
    return time.monotonic() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", choices=["make", "ninja"], nargs="*", default=["make", "ninja"])
    parser.add_argument("--unit", type=float, default=2, help="half a large compile, in seconds")
    parser.add_argument("--older", metavar="COMMIT", help="also time this commit of rocstack")
    parser.add_argument("--serial", action="store_true", help="also build one at a time")
    options = parser.parse_args()
    edges, worst = api.load("rocm-7.2").edges(), 0.0
    with new_project() as project:

        def show(title: str, seconds: float, bound: float) -> float:
            print(f"{title:32} {seconds:6.1f} s, {seconds / bound:.2f} times {bound:.1f} s")
            return seconds / bound

        for tool in options.tools:
            # The base, the tracer and the tool are there already.
            project.mock("rocm-cmake", [], Compile(0), tool)
            project.timed("build", "rocm-cmake")
            project.empty_cache()
            bound = write(project, edges, tool, options.unit)
            result, seconds = project.timed("build", "--jobs", JOBS)
            worst = max(worst, show(f"the pool, with {tool}", seconds, bound))
            print("  critical path:", *result["measures"]["critical_path"]["components"])
        bound = write(project, edges, "make", options.unit, plain=True)
        if options.older:
            seconds = older(project, options.older, PATIENCE * bound)
            stopped = ", stopped unfinished" if seconds == PATIENCE * bound else ""
            show(options.older + stopped, seconds, bound)
        if options.serial:
            show(f"one at a time, make -j{JOBS}", one_at_a_time(project, edges), bound)
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
