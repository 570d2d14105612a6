"""Time `rocstack order` on the largest graph, on generated graphs, and on a suite's index.

    python benchmarks/order_speed.py [SOURCES [PACKAGES]]

SOURCES and PACKAGES are sid's indexes, plain or compressed. It exits 1 if ten times the manifests
take more than twelve times the CPU, if the cycle between rocm-llvm and rocr-runtime is not found,
or if the whole index takes 6 s of CPU or 400 MB. It also times networkx on the same graph.
"""

import gc
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from rocstack.distro.archive.packages_index import read_binaries
from rocstack.distro.archive.source_packages import BuildMode
from rocstack.distro.archive.sources_index import load_source_graph
from rocstack.graph import ordering

ROCSTACK = [sys.executable, "-m", "rocstack"]
ROCM_CYCLE = ["rocm-llvm", "rocr-runtime"]
MAX_GROWTH, MAX_MEGABYTES, MAX_SECONDS = 12, 400, 6
MANIFEST = """schema: 1
summary: Generated component {number}
needs: [{needs}]
build-depends: [cmake, pkgconf, libdrm-dev]
cmake:
  options: {{BUILD_SHARED_LIBS: ON}}
versions:
  "1.0":
    source: {{url: "https://example.org/c{number}.tar.gz", sha256: "{number:064x}"}}
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def best_of(runs: int, title: str, command: list[str | Path], result: Path) -> Cost:
    """The fastest run, which other work on the machine has disturbed least."""
    costs = []
    for _ in range(runs):
        with result.open("wb") as stream:
            began = time.perf_counter()
            child = subprocess.Popen(command, stdout=stream)
            _, status, used = os.wait4(child.pid, 0)
            wall = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            sys.exit(f"{title}: exit status {child.returncode}")
        costs.append(Cost(wall, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6))
    print("{:<36}{:6.2f} s wall{:7.2f} s CPU{:6.0f} MB".format(title, *min(costs)), flush=True)
    return min(costs)


def generate(project: Path, count: int) -> Path:
    chance = random.Random(count)
    for folder in ("components", "graphs"):
        (project / folder).mkdir(parents=True)
    for number in range(count):
        needs = ", ".join(f"c{n}" for n in chance.sample(range(number), min(number, 4)))
        (project / f"components/c{number}.yaml").write_text(
            MANIFEST.format(number=number, needs=needs)
        )
    members = "".join(f'  c{number}: "1.0"\n' for number in range(count))
    graph = f"schema: 1\ncontainer: debian-trixie\ncomponents:\n{members}"
    (project / "graphs/generated.yaml").write_text(graph)
    return project


def graphs_scale(scratch: Path) -> bool:
    result = scratch / "result"
    best_of(5, "start-up (--version)", [*ROCSTACK, "--version"], result)
    best_of(5, "order --graph rocm-7.2", [*ROCSTACK, "order", "--graph", "rocm-7.2"], result)
    cpu = []
    for count in (500, 5000):
        project = generate(scratch / str(count), count)
        command = [*ROCSTACK, "-C", project, "order", "--graph", "generated"]
        cpu.append(best_of(3, f"{count} generated manifests", command, result).cpu)
    print(f"  ten times the manifests take {cpu[1] / cpu[0]:.1f} times the CPU")
    return cpu[1] / cpu[0] <= MAX_GROWTH


def finds_the_cycle(scratch: Path, sources: Path, packages: Path | None = None) -> bool:
    command = [*ROCSTACK, "order", "--json", "--sources", sources]
    if packages:
        best_of(3, "whole index, Sources alone", command, scratch / "result")
        command += ["--packages", packages]
    whole = best_of(3, "whole index", command, scratch / "whole")
    best_of(3, "two sources", command + ROCM_CYCLE, scratch / "result")
    found = json.loads((scratch / "whole").read_text())
    loops = found["explained"] + [loop for tangle in found["tangles"] for loop in tangle["loops"]]
    seen = any(loop["members"] == ROCM_CYCLE for loop in loops)
    print(f"  {len(found['order'])} sources; the ROCm cycle is {'found' if seen else 'MISSING'}")
    return seen and whole.megabytes < MAX_MEGABYTES and whole.cpu < MAX_SECONDS


def compare_engines(sources: Path, packages: Path | None = None) -> None:
    """The reason for the searches that do not go through networkx."""
    gc.disable()
    binaries = read_binaries(filter(None, [packages]), "amd64")
    graph = load_source_graph([sources], BuildMode(), binaries)
    edges = graph.edges(graph.sources)
    marks = [time.process_time()]
    ordering.order(edges)
    marks.append(time.process_time())
    import networkx as nx

    marks.append(time.process_time())
    list(nx.topological_generations(nx.condensation(nx.DiGraph(edges))))
    marks.append(time.process_time())
    titles = ("ordering its graph", "importing networkx", "ordering it with networkx")
    for title, began, ended in zip(titles, marks, marks[1:], strict=False):
        print(f"{title:<49}{ended - began:7.2f} s CPU")


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        passed = graphs_scale(Path(scratch))
        if indexes := list(map(Path, sys.argv[1:3])):
            passed &= finds_the_cycle(Path(scratch), *indexes)
            compare_engines(*indexes)
    print(f"load average: {os.getloadavg()[0]:.1f}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
