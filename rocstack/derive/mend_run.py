"""Building a stack, and adding to its manifests what the builds turn out to lack."""

import threading
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from rocstack.building.build_run import build_one, build_stack, run_checked
from rocstack.building.builder import Builder
from rocstack.building.explain.suggestions import Guess
from rocstack.building.preflight.checks import check_before_building
from rocstack.building.results import BuildResult, BuildResults, as_build_results
from rocstack.building.warnings.review import review_component
from rocstack.catalog.edit import write_lists
from rocstack.catalog.files import CatalogFiles
from rocstack.derive.deriver import DeriveOptions, Deriver
from rocstack.derive.on_demand import OnDemand
from rocstack.derive.subject import coming_before, subject_of
from rocstack.execution.workspace import Workspace
from rocstack.graph import ordering
from rocstack.model.relations import Relation
from rocstack.model.stack import Component, Stack
from rocstack.util.units import format_duration

_UNBUILT = ("failed", "skipped")


@dataclass(frozen=True)
class Mend:
    """What one manifest has gained, each entry with the error that called for it."""

    manifest: Path | None
    build_depends: Mapping[str, str]
    needs: Mapping[str, str]


class StackMender:
    """A build in which discovery follows each failure. Its tries replay the compiles so far."""

    def __init__(self, workspace: Workspace, stack: Stack, files: CatalogFiles) -> None:
        self.mends: dict[str, Mend] = {}
        self.builder = Builder(workspace, stack)
        self._files = files
        self._on_demand = OnDemand(stack.edges(), self._work)
        self._deriver = Deriver(self.builder, self._on_demand, DeriveOptions())
        self._planned: Collection[str] = ()
        self._writing = threading.Lock()

    def build(self, names: Sequence[str], *, keep_going: bool, test: bool) -> BuildResults:
        builder, stack = self.builder, self.builder.stack
        for_tests = {n: getattr(stack.nodes[n], "test_needs", ()) for n in names if test}
        edges = ordering.closure(stack.edges(), [*names, *chain(*for_tests.values())])
        self._planned = edges
        first = as_build_results(
            run_checked(builder, edges, self._on_demand.result, keep_going=keep_going)
        )
        # The builds are stored now, so this only runs tests, and shows that the new lists work.
        ready = [name for name, result in first.items() if result.status not in _UNBUILT]
        mended = Builder(builder.workspace, self._mended_stack())
        results = build_stack(mended, ready, keep_going=True)
        if tested := [name for name, needs in for_tests.items() if {*ready} >= {name, *needs}]:
            results |= build_stack(mended, tested, keep_going=True, test=True)
        for name, work in self._on_demand.outcomes.items():
            if name in results and results[name].status == "cached" and not work.exception():
                results[name] = replace(results[name], status=work.result().status)
        results |= {name: result for name, result in first.items() if name not in results}
        results.measures = None
        return results

    def _work(self, name: str) -> BuildResult:
        builder, stack = self.builder, self.builder.stack
        node, started = stack.nodes[name], time.monotonic()
        if isinstance(node, Component) and name not in self._planned:
            check_before_building(builder, node)
        if not isinstance(node, Component) or builder.find(node, builder.spec(node)):
            return build_one(builder, name)
        builder.explain_redoing(name)
        subject = subject_of(stack, builder.roots.base.architecture, node, node.needs)
        discovery = self._deriver.discovery(subject, coming_before(stack, name, self._planned))
        try:
            _, reference = discovery.reference()
        finally:
            # What took the build further is kept, even if it then fails for another reason.
            self._write(name, discovery.additions)
        built = builder.adopt(node, reference.spec, reference.product)
        review_component(builder, built)
        took = format_duration(time.monotonic() - started)
        builder.workspace.reporter.finished(name, f"built in {took}")
        return BuildResult("built", built)

    def _write(self, name: str, additions: Mapping[Guess, str]) -> None:
        if not additions:
            return
        needs = {guess.name: why for guess, why in additions.items() if guess.is_component}
        packages = {guess.name: why for guess, why in additions.items() if not guess.is_component}
        with self._writing:
            path = write_lists(self._files, self.builder.stack, name, [*packages, *needs], [*needs])
            self.mends[name] = Mend(path, packages, needs)

    def _mended_stack(self) -> Stack:
        stack = self.builder.stack
        nodes = dict(stack.nodes)
        for name, mend in self.mends.items():
            if isinstance(node := nodes[name], Component):
                relations = (*node.build_depends, *map(Relation.on, mend.build_depends))
                nodes[name] = replace(
                    node, build_depends=relations, needs=(*node.needs, *mend.needs)
                )
        return replace(stack, nodes=nodes)
