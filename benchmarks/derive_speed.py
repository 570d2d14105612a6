"""Time `derive` beside a cold `build`, and an audit beside leave-one-out with sbuild.

The parts, which run in this order:

  sbuild     leave-one-out on the source package: one sbuild, then one more for each entry
  build      `rocstack build COMPONENT`, with its dependencies, downloads and root cached
  derive     `rocstack derive --no-deps COMPONENT`, from the same cache
  audit      `rocstack derive X.dsc`, with the base and the downloads cached, but no root
  shortened  sbuild with the audit's list, which has to give the same packages

Each part's result stays in the work folder, so a run that was stopped goes on; delete the
result to measure it anew. It exits 1 if a ratio of CPU time misses its target.
"""

import argparse
import json
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from leave_one_out import Sbuild, fetch_dsc, relations_of, verdict
from measuring import Cost, measure, total
from rocstack.tracing.tools import tools_folder

from rocstack.build.builder import Builder
from rocstack.build.machine import Settings
from rocstack.build.stack import build_or_raise
from rocstack.build.workspace import Workspace, workspace
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.stack import Choices, load_stack
from rocstack.model.relations import Relation, parse_relations
from rocstack.model.stack import Component, Stack
from rocstack.util.files import remove_tree

PARTS = ("sbuild", "build", "derive", "audit", "shortened")
MOST_DERIVE_PER_BUILD, LEAST_SBUILD_PER_AUDIT = 2, 5
SHARED_AREAS = ("bases", "current", "downloads", "tools")


class ColdRuns:
    """Runs rocstack on new caches, which borrow from the user's what a part may take as given."""

    def __init__(self, warm: Workspace, stack: Stack, folder: Path) -> None:
        self._warm, self._stack, self._folder = warm, stack, folder
        self._builder = Builder(warm, stack)

    def component(self, part: str, name: str, *options: str) -> dict[str, Any]:
        builder, component = self._builder, self._stack.nodes[name]
        assert isinstance(component, Component)
        build_or_raise(builder, component.needs)
        plans = [builder.plan(component)]
        plans += [builder.plan(built.component) for built in builder.done.values()]
        entries = [layer for plan in plans for layer in builder.roots.root(plan).layers[1:]]
        entries.append(builder.sources.tree(component.source).path.parent)
        for built in builder.done.values():
            entries += [built.build.tree.parent, built.package.path.parent]
        return self._run(part, entries, part, *options, name)

    def audit(self, dsc: Path) -> dict[str, Any]:
        roots = self._builder.roots
        roots.download(roots.resolve([*relations_of(dsc), Relation.on("fakeroot")]))
        return self._run("audit", [], "derive", str(dsc))

    def _run(self, part: str, entries: Iterable[Path], *arguments: str) -> dict[str, Any]:
        stored = self._folder / f"{part}.json"
        if not stored.exists():
            cache = self._new_cache(entries)
            command = [sys.executable, "-m", "rocstack", "--graph", self._stack.name, *arguments]
            env = os.environ | {"ROCSTACK_CACHE_DIR": str(cache)}
            with (output := cache / "output.json").open("wb") as stream:
                status, cost = measure([*command, "--json"], env=env, stdout=stream)
            if status:
                sys.exit(f"{part} failed: see {output}")
            results = json.loads(output.read_text())["components"]
            stored.write_text(json.dumps({"format": 1, "cost": cost, "results": results}))
            remove_tree(cache)
        return json.loads(stored.read_text())

    def _new_cache(self, entries: Iterable[Path]) -> Path:
        warm, cache = self._warm.cache.folder, self._folder / "cache"
        tools_folder(self._warm.cache, self._builder.roots)
        remove_tree(cache)
        for entry in {*entries, *(warm / area for area in SHARED_AREAS)}:
            link = cache / entry.relative_to(warm)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(entry)
        # The index, without the answers that apt has given from it.
        shutil.copytree(warm / "indexes", cache / "indexes", ignore=shutil.ignore_patterns("plans"))
        return cache


def leave_one_out(sbuild: Sbuild, dsc: Path) -> Cost:
    reference = sbuild.build_without([])
    if reference.files is None:
        sys.exit("sbuild fails with every entry")
    show("  with every entry", reference.cost)
    costs = [reference.cost]
    for name in dict.fromkeys(entry.name for entry in relations_of(dsc)):
        files, cost = sbuild.build_without([name])
        show(f"  without {name}", cost, verdict(reference.files, files))
        costs.append(cost)
    return total(costs)


def shortened_is_same(sbuild: Sbuild, dsc: Path, audit: dict[str, Any]) -> bool:
    (derivation,) = audit["results"].values()
    kept = {entry.name for entry in parse_relations(derivation["control"])}
    dropped = {entry.name for entry in relations_of(dsc)} - kept
    outcome = verdict(sbuild.build_without([]).files, sbuild.build_without(dropped).files)
    print(f"sbuild without {', '.join(sorted(dropped)) or 'nothing'}: {outcome}")
    return outcome == "same"


def show(title: str, cost: Cost, note: str = "") -> None:
    line = "{:<36}{:7.0f} s wall{:7.0f} s CPU   load{:5.1f}  {}".format(title, *cost, note)
    print(line.rstrip(), flush=True)


def ratio(costs: dict[str, Cost], over: str, under: str) -> float | None:
    if over not in costs or under not in costs:
        return None
    wall, cpu = costs[over].wall / costs[under].wall, costs[over].cpu / costs[under].cpu
    print(f"{f'{over} / {under}':<36}{wall:7.2f} x wall{cpu:7.2f} x CPU")
    return cpu


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", type=Path, help="a folder that sbuild's user can reach")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--graph", default="trixie")
    parser.add_argument("--component", default="rocr-runtime")
    parser.add_argument("--dsc", type=Path, help="default: the source package of that name")
    parser.add_argument("--sbuild-user", help="for root: an account with subordinate ids")
    options = parser.parse_args()
    work, parts = options.work.resolve(), options.parts
    work.mkdir(parents=True, exist_ok=True)
    stack = load_stack(CatalogFiles(Path.cwd()), options.graph, Choices())
    name = stack.canonical(options.component)
    costs: dict[str, Cost] = {}
    passed = True
    with workspace(Settings()) as warm:
        runs = ColdRuns(warm, stack, work)
        if {"sbuild", "audit", "shortened"}.intersection(parts):
            dsc = options.dsc or fetch_dsc(warm, stack.container, name, work / "source")
            sbuild = Sbuild(dsc, stack.container.suite, work / "sbuild", options.sbuild_user)
        measures = {
            "sbuild": lambda: leave_one_out(sbuild, dsc),
            "build": lambda: Cost(*runs.component("build", name)["cost"]),
            "derive": lambda: Cost(*runs.component("derive", name, "--no-deps")["cost"]),
            "audit": lambda: Cost(*runs.audit(dsc)["cost"]),
        }
        for part in (part for part in measures if part in parts):
            costs[part] = measures[part]()
            show(part, costs[part])
        if "shortened" in parts:
            passed = shortened_is_same(sbuild, dsc, runs.audit(dsc))
    if (overhead := ratio(costs, "derive", "build")) is not None:
        passed &= overhead <= MOST_DERIVE_PER_BUILD
    if (gain := ratio(costs, "sbuild", "audit")) is not None:
        passed &= gain >= LEAST_SBUILD_PER_AUDIT
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
