"""Deriving components of a stack, in graph order."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile

from rocstack.build.builder import Builder
from rocstack.build.checks import check_before_building
from rocstack.build.result_checks import check_result
from rocstack.build.schedule import worker_threads
from rocstack.build.stack import build_one, run_checked
from rocstack.build.workspace import Workspace
from rocstack.derive.discover import Discovery
from rocstack.derive.hints import hints_of
from rocstack.derive.on_demand import Demand
from rocstack.derive.result import derivation_of
from rocstack.derive.search import Search
from rocstack.derive.subject import Subject, subject_of
from rocstack.derive.transitive import with_carried
from rocstack.graph import ordering
from rocstack.model.derivation import Derivation
from rocstack.model.stack import Component, Stack
from rocstack.store import history
from rocstack.util.errors import RocstackError
from rocstack.util.units import format_duration

# None for a component that was not tried, because one that it needs failed.
Derived = dict[str, Derivation | RocstackError | None]


class Deriver:
    """With `from_order`, every component listed earlier in the graph is a candidate."""

    def __init__(self, workspace: Workspace, stack: Stack, *, from_order: bool = False) -> None:
        self.declared = stack
        self.builder = Builder(workspace, _with_earlier_as_needs(stack) if from_order else stack)
        self._names: Sequence[str] = ()
        self._deps: bool | None = None
        self._planned: Collection[str] = ()
        self._only_built: set[str] = set()

    def derive_all(
        self, names: Sequence[str], *, deps: bool | None = None, keep_going: bool = False
    ) -> Derived:
        """By default a dependency is derived too, unless that would mean building it again."""
        builder, demand = self.builder, self._demand
        edges = ordering.closure(builder.stack.edges(), names)
        self._names, self._deps, self._planned = names, deps, edges
        results = run_checked(builder, edges, demand.result, keep_going=keep_going)
        on_demand = {name: self._outcome(name) for name in demand.outcomes if name not in edges}
        return {
            name: result
            for name, result in (on_demand | results).items()
            if name not in self._only_built
            and isinstance(builder.stack.nodes[name], Component)
            # A guess that failed to build and was done without is nobody's failure.
            and (name in edges or isinstance(result, Derivation) or _any_failed(results))
        }

    def derive(self, component: Component) -> Derivation:
        builder, name = self.builder, component.name
        started = time.monotonic()
        declared = self.declared.nodes[name]
        assert isinstance(declared, Component)
        discovery = self.discovery(subject_of(builder, component, declared))
        while True:
            subject, reference = discovery.reference()
            builder.adopt(reference.keyed, reference.built)
            subject = with_carried(builder, subject, reference)
            # Installing the result takes one core, and the search often leaves one idle.
            with worker_threads(builder.workspace, 1) as pool:
                checks = pool.submit(check_result, builder, reference.built)
                minimal = Search(builder, subject, reference).minimal()
            if not discovery.drop_optional(minimal.witnesses):
                break
        derivation = derivation_of(builder, subject, reference, minimal)
        derivation = replace(derivation, hints=hints_of(builder, reference), checks=checks.result())
        workspace = builder.workspace
        facts = {"derivation": derivation.to_json(), "derived_from": reference.built.build.digest}
        history.remember(workspace.cache, builder.stack, name, **facts)
        workspace.reporter.finished(
            name, f"derived in {format_duration(time.monotonic() - started)}"
        )
        return derivation

    def discovery(self, subject: Subject) -> Discovery:
        nodes = self.builder.stack.nodes
        earlier = takewhile(lambda name: name != subject.component.name, nodes)
        coming = [n for n in earlier if n in self._planned and isinstance(nodes[n], Component)]
        return Discovery(self.builder, self._demand, subject, coming)

    @cached_property
    def _demand(self) -> Demand[Derivation | None]:
        return Demand(self.builder, self._work)

    def _work(self, name: str) -> Derivation | None:
        builder = self.builder
        node = builder.stack.nodes[name]
        if isinstance(node, Component):
            if name not in self._planned:
                check_before_building(builder.workspace, builder.stack, node)
            if name in self._names or self._is_wanted(node):
                return self.derive(node)
        build_one(builder, name)
        self._only_built.add(name)
        return None

    def _outcome(self, name: str) -> Derivation | RocstackError | None:
        try:
            return self._demand.result(name)
        except RocstackError as error:
            return error

    def _is_wanted(self, dependency: Component) -> bool:
        if self._deps is not None:
            return self._deps
        builder, keyed = self.builder, self.builder.keyed(dependency)
        with builder.locked(keyed):
            is_built = builder.find(keyed) is not None
        return not is_built or builder.workspace.cache.path("references", keyed.key).is_dir()


def _any_failed(results: Derived) -> bool:
    return any(isinstance(result, RocstackError) for result in results.values())


def _with_earlier_as_needs(stack: Stack) -> Stack:
    names = list(stack.nodes)
    nodes = {
        name: replace(node, needs=tuple(names[:number])) if isinstance(node, Component) else node
        for number, (name, node) in enumerate(stack.nodes.items())
    }
    return replace(stack, nodes=nodes)
