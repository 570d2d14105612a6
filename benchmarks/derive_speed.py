"""Time `derive` beside a cold `build`, and an audit beside leave-one-out with sbuild.

The parts, which run in this order:

  sbuild       leave-one-out on the source package: one sbuild, then one more for each entry
  derive       `rocstack build --no-reuse COMPONENT`, with its dependencies, downloads and root
               cached, and `rocstack derive --no-deps COMPONENT` from the same start. The outputs
               must be equal. Both run under the tracer, whose share is shown
  device-libs  the same for rocm-device-libs, whose many commands are short. It has no target
  audit        `rocstack audit X.dsc --full-build-only`, with the base and the downloads cached, but
               no root. Like sbuild's part, it tries no arch-only, indep-only or profile build
  shortened    sbuild with the audit's list, which has to give the same packages

Each part's result stays in the work folder, so a run that was stopped goes on; delete the
result to measure it anew. It exits 1 if a ratio of CPU time misses its target.
"""

import argparse
import json
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from cold_caches import ROOTS, cold_cache, given_for, record_of, rocstack, show, show_tracer
from leave_one_out import Sbuild, fetch_dsc, relations_of, verdict
from measuring import Cost, total

from rocstack.building.builder import Builder
from rocstack.catalog.files import CatalogFiles
from rocstack.catalog.resolve import Choices, load_stack
from rocstack.execution.machine import Settings
from rocstack.execution.workspace import Workspace, workspace
from rocstack.model.relations import Relation, parse_relations
from rocstack.model.stack import Component, Stack
from rocstack.tracing.program import tracer_program
from rocstack.util.files import remove_tree

PARTS = ("sbuild", "derive", "device-libs", "audit", "shortened")
MOST_DERIVE_PER_BUILD = 1.45


class ColdRuns:
    """rocstack's parts, each on a new cache, with its result kept in `folder`."""

    def __init__(self, warm: Workspace, stack: Stack, folder: Path) -> None:
        self._warm, self._stack, self._folder = warm.cache.folder, stack, folder
        self._builder = Builder(warm, stack)

    def component(self, part: str, name: str, *options: str) -> dict[str, Any]:
        component = self._stack.nodes[name]
        assert isinstance(component, Component)
        given = given_for(self._builder, component)
        return self._run(f"{part}-{name}", given, ROOTS, part, *options, name)

    def audit(self, dsc: Path) -> dict[str, Any]:
        roots = self._builder.roots
        roots.download(roots.resolve([*relations_of(dsc), Relation.on("fakeroot")]))
        tracer_program(self._builder.workspace.cache, roots)
        areas = [area for area in ROOTS if area != "layers"]
        return self._run("audit", [], areas, "audit", str(dsc), "--full-build-only")

    def _run(
        self, part: str, given: Iterable[Path], areas: Sequence[str], *arguments: str
    ) -> dict[str, Any]:
        stored = self._folder / f"{part}.json"
        if not stored.exists():
            cache = cold_cache(self._warm, self._folder / "cache", given, areas)
            run = rocstack(cache, "--graph", self._stack.name, *arguments)
            build = {} if part == "audit" else record_of(cache, arguments[-1])
            stored.write_text(json.dumps({"format": 1, **run._asdict(), "build": build}))
            remove_tree(cache)
        return json.loads(stored.read_text())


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


def build_and_derive(runs: ColdRuns, name: str) -> tuple[dict[str, Cost], bool, bool]:
    """The costs, whether the outputs are equal, and whether little of the tracer was serial."""
    costs, digests = {}, set()
    for part, option in (("build", "--no-reuse"), ("derive", "--no-deps")):
        done = runs.component(part, name, option)
        costs[part] = Cost(*done["cost"])
        show(f"{part} {name}", costs[part])
        is_parallel = show_tracer(part, done["build"])
        digests.add(done["build"]["digest"])
    print(f"derive's output {'equals' if len(digests) == 1 else 'DIFFERS from'} the plain one")
    return costs, len(digests) == 1, is_parallel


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
    # `build --no-reuse` would make a dependency again that was built with replays.
    with workspace(Settings(reuse=False)) as warm:
        runs = ColdRuns(warm, stack, work)
        if {"sbuild", "audit", "shortened"}.intersection(parts):
            dsc = options.dsc or fetch_dsc(warm, stack.container, name, work / "source")
            sbuild = Sbuild(dsc, stack.container.suite, work / "sbuild", options.sbuild_user)
        if "sbuild" in parts:
            costs["sbuild"] = leave_one_out(sbuild, dsc)
            show("sbuild", costs["sbuild"])
        if "derive" in parts:
            both, is_same, is_parallel = build_and_derive(runs, name)
            costs, passed = costs | both, is_same and is_parallel
        if "device-libs" in parts:
            both, is_same, _ = build_and_derive(runs, stack.canonical("rocm-device-libs"))
            ratio(both, "derive", "build")
            passed &= is_same
        if "audit" in parts:
            costs["audit"] = Cost(*runs.audit(dsc)["cost"])
            show("audit", costs["audit"])
        if "shortened" in parts:
            passed &= shortened_is_same(sbuild, dsc, runs.audit(dsc))
    if (overhead := ratio(costs, "derive", "build")) is not None:
        passed &= overhead <= MOST_DERIVE_PER_BUILD
    # audit_cost.py has an audit's target.
    ratio(costs, "sbuild", "audit")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
