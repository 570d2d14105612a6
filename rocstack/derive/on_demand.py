"""Components that are worked on when they turn out to be needed, each once."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from typing import Generic, TypeVar

from rocstack.build.builder import Builder
from rocstack.graph import ordering
from rocstack.model.stack import Component

T = TypeVar("T")


class Demand(Generic[T]):
    """A thread waits only along edges of the builder's stack, which stays acyclic: no deadlock."""

    def __init__(self, builder: Builder, work: Callable[[str], T]) -> None:
        self.outcomes: dict[str, Future[T]] = {}
        self._builder = builder
        self._work = work
        self._guard = threading.Lock()

    def result(self, name: str) -> T:
        """Do the work on `name` and on what it needs, or wait for the thread that is at it."""
        if name not in self.outcomes:
            for need in self._builder.stack.edges()[name]:
                self.result(need)
        own: Future[T] = Future()
        if self.outcomes.setdefault(name, own) is own:
            try:
                own.set_result(self._work(name))
            except BaseException as error:
                own.set_exception(error)
        return self.outcomes[name].result()

    def link(self, name: str, need: str) -> bool:
        """Have `name` need another component, unless that would close a cycle."""
        with self._guard:
            if name in ordering.closure(self._builder.stack.edges(), [need]):
                return False
            self._change_needs(name, lambda needs: [*needs, need])
            return True

    def unlink(self, name: str, need: str) -> None:
        with self._guard:
            self._change_needs(name, lambda needs: [other for other in needs if other != need])

    def _change_needs(self, name: str, change: Callable[[tuple[str, ...]], list[str]]) -> None:
        stack = self._builder.stack
        node = stack.nodes[name]
        assert isinstance(node, Component)
        changed = replace(node, needs=tuple(dict.fromkeys(change(node.needs))))
        self._builder.stack = replace(stack, nodes={**stack.nodes, name: changed})
