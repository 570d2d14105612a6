"""Print where the edges of a graph differ from TheRock's.

    python scripts/compare_with_therock.py TheRock/test_tools/therock_consumer_graph.json [GRAPH]

An edge agrees if the other side has it too, directly or by way of other components.
"""

import json
import sys
from pathlib import Path

from rocstack import api
from rocstack.graph.ordering import closure

# TheRock's names that are no alias of ours.
NAMES = {"amd-comgr": "comgr", "amd-dbgapi": "rocdbgapi", "ocl-clr": "rocm-opencl"}


def main(consumers_file: str, graph: str = "rocm-10.1-full") -> None:
    stack = api.load(graph)
    known = {alias: name for name, node in stack.nodes.items() for alias in (name, *node.aliases)}
    known |= NAMES | {name.replace("-", "_"): name for name in stack.nodes}
    consumers = json.loads(Path(consumers_file).read_text())
    theirs: dict[str, set[str]] = {known[name]: set() for name in consumers if name in known}
    for need, entry in consumers.items():
        for consumer in entry["consumers"]:
            if need in known and consumer in known:
                theirs[known[consumer]].add(known[need])
    ours, edges = stack.edges(), {name: sorted(needs) for name, needs in theirs.items()}
    print("| component | only TheRock has | only we have |\n| --- | --- | --- |")
    for name in sorted(theirs):
        lacking = theirs[name] - closure(ours, [name]).keys()
        more = (set(ours[name]) & theirs.keys()) - closure(edges, [name]).keys()
        if lacking or more:
            print(f"| {name} | {', '.join(sorted(lacking))} | {', '.join(sorted(more))} |")
    print(f"\nNot among TheRock's subprojects: {', '.join(sorted(ours.keys() - theirs.keys()))}")


if __name__ == "__main__":
    main(*sys.argv[1:])
