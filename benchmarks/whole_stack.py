"""One `package --format sdk` of a whole graph, from an empty cache and HIP's stand-in.

    python benchmarks/whole_stack.py WORK [--graph sid]

It shows the CPU time, how busy the cores were, and each component's share. The cache stays in WORK.
It exits 1 if a build or the SDK's check fails.
"""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

from cold_caches import show
from measuring import measure

from rocstack.store.records import read_record
from rocstack.util.files import remove_tree

STAND_IN = Path(__file__).parent.parent / "scripts" / "hip_stand_in.py"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=lambda text: Path(text).resolve())
    parser.add_argument("--graph", choices=["trixie", "sid"], default="trixie")
    given = parser.parse_args()
    remove_tree(work := given.work / given.graph)
    graph = ["--graph", given.graph]
    sources = subprocess.check_output([sys.executable, STAND_IN, work / "hip", *graph], text=True)
    command = [sys.executable, "-m", "rocstack", "package", *graph, *shlex.split(sources)]
    command += ["--gpu", "gfx1030", "--format", "sdk", "--output", str(work), "--keep-going"]
    status, cost = measure(command, env=os.environ | {"ROCSTACK_CACHE_DIR": str(work / "cache")})
    records = [read_record(path) or {} for path in work.glob("cache/builds/*/record.json")]
    for record in sorted(records, key=lambda record: -record["cpu_seconds"]):
        print(f"  {record['component']:<34}{record['cpu_seconds']:20.0f} s CPU")
    cores = len(os.sched_getaffinity(0))
    show(given.graph, cost, f"{cost.cpu / cost.wall / cores:.0%} of {cores} cores")
    return int(bool(status))


if __name__ == "__main__":
    sys.exit(main())
