"""Deriving components of a stack, in graph order."""

import time
from collections.abc import Sequence
from dataclasses import replace

from rocstack.core import ordering
from rocstack.core.derivation import Derivation
from rocstack.core.errors import RocstackError
from rocstack.core.model import Component, Stack
from rocstack.core.units import format_duration
from rocstack.store import history
from rocstack.workflows.build import build_one, run_checked
from rocstack.workflows.builder import Builder
from rocstack.workflows.derive.reference import Reference, ReferenceFailed, reference_for
from rocstack.workflows.derive.result import derivation_of
from rocstack.workflows.derive.search import Search
from rocstack.workflows.derive.subject import Subject, subject_of
from rocstack.workflows.validate import check_result
from rocstack.workflows.workspace import Workspace

# None for a component that was not tried, because one that it needs failed.
Derived = dict[str, Derivation | RocstackError | None]


class Deriver:
    """With `from_order`, every component listed earlier in the graph is a candidate."""

    def __init__(self, workspace: Workspace, stack: Stack, *, from_order: bool = False) -> None:
        self.declared = stack
        self.builder = Builder(workspace, _with_earlier_as_needs(stack) if from_order else stack)

    def derive_all(
        self, names: Sequence[str], *, deps: bool | None = None, keep_going: bool = False
    ) -> Derived:
        """By default a dependency is derived too, unless that would mean building it again."""
        builder = self.builder
        only_built: set[str] = set()

        def work(name: str) -> Derivation | None:
            node = builder.stack.nodes[name]
            if isinstance(node, Component) and (name in names or self._is_wanted(node, deps)):
                return self.derive(node)
            build_one(builder, name)
            only_built.add(name)
            return None

        edges = ordering.closure(builder.stack.edges(), names)
        results = run_checked(builder, edges, work, keep_going=keep_going)
        return {
            name: result
            for name, result in results.items()
            if name not in only_built and isinstance(builder.stack.nodes[name], Component)
        }

    def derive(self, component: Component) -> Derivation:
        builder, name = self.builder, component.name
        started = time.monotonic()
        declared = self.declared.nodes[name]
        assert isinstance(declared, Component)
        subject, reference = self.reference(subject_of(builder, component, declared))
        builder.adopt(reference.keyed, reference.built)
        minimal = Search(builder, subject, reference).minimal()
        derivation = derivation_of(builder, subject, reference, minimal)
        derivation = replace(derivation, checks=check_result(builder, reference.built))
        workspace = builder.workspace
        facts = {"derivation": derivation.to_json(), "derived_from": reference.built.build.digest}
        history.remember(workspace.cache, builder.stack, name, **facts)
        workspace.reporter.finished(
            name, f"derived in {format_duration(time.monotonic() - started)}"
        )
        return derivation

    def reference(self, subject: Subject) -> tuple[Subject, Reference]:
        keyed = subject.keyed(self.builder, subject.candidates)
        try:
            return subject, reference_for(self.builder, keyed, subject.phases)
        except ReferenceFailed as failed:
            raise failed.error from None

    def _is_wanted(self, dependency: Component, deps: bool | None) -> bool:
        if deps is not None:
            return deps
        builder, keyed = self.builder, self.builder.keyed(dependency)
        with builder.locked(keyed):
            is_built = builder.find(keyed) is not None
        return not is_built or builder.workspace.cache.path("references", keyed.key).is_dir()


def _with_earlier_as_needs(stack: Stack) -> Stack:
    names = list(stack.nodes)
    nodes = {
        name: replace(node, needs=tuple(names[:number])) if isinstance(node, Component) else node
        for number, (name, node) in enumerate(stack.nodes.items())
    }
    return replace(stack, nodes=nodes)
