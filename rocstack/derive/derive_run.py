"""Deriving components of a stack, in graph order."""

import time
from collections.abc import Collection, Sequence
from dataclasses import replace

from rocstack.building.build_run import build_one, run_checked
from rocstack.building.builder import Builder
from rocstack.building.preflight.checks import check_before_building
from rocstack.building.warnings.review import review_component
from rocstack.derive.deriver import DeriveOptions, Deriver, Findings
from rocstack.derive.on_demand import OnDemand
from rocstack.derive.subject import coming_before, listed_before, subject_of
from rocstack.derive.tests_use import UseByTests
from rocstack.execution.workspace import Workspace
from rocstack.graph import ordering
from rocstack.model.derivation import Derivation
from rocstack.model.requirements import Requirements, relations_on
from rocstack.model.stack import Component, Provided, Stack
from rocstack.util.errors import RocstackError
from rocstack.util.units import format_duration

# None for a component that was not tried, because one that it needs failed.
Derived = dict[str, Derivation | RocstackError | None]


class StackDeriver:
    """The derivation of a stack's components, with the builds that they turn out to need.

    With `from_order`, every component listed earlier in the graph is a candidate.
    """

    def __init__(
        self,
        workspace: Workspace,
        stack: Stack,
        options: DeriveOptions | None = None,
        *,
        from_order: bool = False,
    ) -> None:
        self._stack = stack
        self._options = options or DeriveOptions()
        self._edges = stack.edges()
        self._earlier = {n: listed_before(stack, n) for n in stack.nodes} if from_order else {}
        for name, earlier in self._earlier.items():
            if isinstance(node := stack.nodes[name], Component):
                self._edges[name] = tuple(dict.fromkeys([*earlier, *node.runtime_needs]))
        self.builder = Builder(workspace, stack)
        self._on_demand = OnDemand(self._edges, self._work)
        self.deriver = Deriver(self.builder, self._on_demand, self._options)
        self._names: Sequence[str] = ()
        self._deps: bool | None = None
        self._planned: Collection[str] = ()
        self._only_built: set[str] = set()

    def derive_all(
        self, names: Sequence[str], *, deps: bool | None = None, keep_going: bool = False
    ) -> Derived:
        """By default a dependency is derived too, unless that would mean building it again."""
        work, edges = self._on_demand, ordering.closure(self._edges, names)
        self._names, self._deps, self._planned = names, deps, edges
        results = run_checked(self.builder, edges, work.result, keep_going=keep_going)
        any_failed = any(isinstance(result, RocstackError) for result in results.values())
        unplanned = {name: self._outcome(name) for name in work.outcomes if name not in edges}
        return {
            name: result
            for name, result in (unplanned | results).items()
            if name not in self._only_built
            and isinstance(self._stack.nodes[name], Component)
            # A guess that failed to build and was done without is nobody's failure.
            and (name in edges or isinstance(result, Derivation) or any_failed)
        }

    def _derive(self, component: Component) -> Derivation:
        builder, stack, name = self.builder, self._stack, component.name
        started = time.monotonic()
        builder.explain_redoing(name)
        needs = self._earlier.get(name, component.needs)
        subject = subject_of(stack, builder.roots.base.architecture, component, needs)
        found = self.deriver.derive(subject, coming_before(stack, name, self._planned))
        reference = found.reference
        built = builder.adopt(component, reference.spec, reference.product)
        review_component(builder, built)
        derivation = replace(self._with_tests(component, found), source_stand_in=component.stand_in)
        builder.journal.note_derivation(component, derivation, reference.spec.key)
        took = format_duration(time.monotonic() - started)
        builder.workspace.reporter.finished(name, f"derived in {took}")
        return derivation

    def _with_tests(self, component: Component, found: Findings) -> Derivation:
        """The derivation, with what the component's tests say of its unused entries."""
        builder, stack, derivation = self.builder, self._stack, found.derivation
        unused, is_thorough = derivation.unused, self._options.default_tests
        listed = {*component.test_needs, *(relation.name for relation in component.test_depends)}
        names = {
            key: name
            for key, entry in found.subject.candidates.items()
            for name in (entry.component, entry.name)
            if name and name in unused and name in found.subject.declared and name not in listed
        }
        if component.test_build and not is_thorough:
            return replace(derivation, untested=sorted(set(names.values())))
        if not names or not (component.test or (component.cmake and is_thorough)):
            return derivation
        at_hand = {*builder.done, *(n for n in stack.nodes if isinstance(stack.nodes[n], Provided))}
        needs = tuple(need for need in component.test_needs if need in at_hand)
        for_tests = Requirements((*component.test_depends, *relations_on(stack, needs)), needs)
        use = UseByTests(builder, found.subject, for_tests)
        staying = found.subject.candidates.keys() - names.keys()
        used = use.among(found.reference, names, staying)
        return replace(derivation, test_only=sorted({names[key] for key in used}))

    def _work(self, name: str) -> Derivation | None:
        builder, node = self.builder, self._stack.nodes[name]
        if isinstance(node, Component):
            if name not in self._planned:
                check_before_building(builder, node)
            if name in self._names or self._is_wanted(node):
                return self._derive(node)
        build_one(builder, name)
        self._only_built.add(name)
        return None

    def _outcome(self, name: str) -> Derivation | RocstackError | None:
        try:
            return self._on_demand.result(name)
        except RocstackError as error:
            return error

    def _is_wanted(self, dependency: Component) -> bool:
        if self._earlier:
            # Its declared needs say nothing yet, so only a derivation can build it.
            return True
        if self._deps is not None:
            return self._deps
        spec = self.builder.spec(dependency)
        return not self.builder.find(dependency, spec) or self.deriver.references.has(spec)
