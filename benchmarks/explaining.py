"""How much time the search for a remedy adds to a failed build, against its limit of 30 s.

Usage: python benchmarks/explaining.py   (it uses the cache in ROCSTACK_CACHE_DIR)

Each failure is built with the search and without it. In the last one every try takes so long that
the limit has to end the search.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from measuring import measure

LIMIT_SECONDS = 30
# A source, and the step that fails on it.
FAILURES = {
    "a flag mends it": ("static int n;\n", "cc -Wall -Werror -c a.c"),
    "a package mends it": ("", "xxd a.c"),
    "nothing mends it": ("int main(void) { return }\n", "cc -O2 -c a.c"),
    "each try hangs": ("", "test ! -e /usr/bin/xxd || sleep 600; test -e /usr/bin/bc && sleep 600; "
                       "echo 'please install xxd, or install bc'; exit 1"),
}  # fmt: skip


def seconds_of(project: Path, env: dict[str, str]) -> float:
    argv = [sys.executable, "-m", "rocstack", "-C", str(project), "build", "--graph", "g"]
    quiet = subprocess.DEVNULL
    status, cost = measure(argv, env=os.environ | env, stdout=quiet, stderr=quiet)
    if status != 1:
        sys.exit(f"the build ended with status {status}")
    return cost.wall


def main() -> None:
    longest = 0.0
    for title, (source, step) in FAILURES.items():
        with tempfile.TemporaryDirectory() as folder:
            versions = {"1": {"source": {"path": "../src"}}}
            graph = {"schema": 1, "container": "debian-trixie", "components": {"demo": "1"}}
            files = {
                "src/a.c": source,
                "components/demo.yaml": yaml.dump(
                    {"schema": 1, "steps": [step], "versions": versions}
                ),
                "graphs/g.yaml": yaml.dump(graph),
            }
            for name, text in files.items():
                Path(folder, name).parent.mkdir()
                Path(folder, name).write_text(text)
            # The first run may have to make the root.
            plain = min(
                seconds_of(Path(folder), {"ROCSTACK_REMEDY_SECONDS": "0"}) for _ in range(2)
            )
            added = seconds_of(Path(folder), {"ROCSTACK_REMEDY_SECONDS": ""}) - plain
        longest = max(longest, added)
        print(f"{title}: {plain:.1f} s without the search, which adds {added:.1f} s")
    print(f"the longest search took {longest / LIMIT_SECONDS:.2f} of the limit")
    sys.exit(longest > LIMIT_SECONDS)


if __name__ == "__main__":
    main()
