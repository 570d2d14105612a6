"""Components that are worked on when they turn out to be needed, each once."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from rocstack.graph import ordering

T = TypeVar("T")


class OnDemand(Generic[T]):
    """The work on a graph that gains edges as discovery goes on.

    A thread waits only along those edges, and they stay acyclic, so there is no deadlock.
    """

    def __init__(self, edges: ordering.Edges, work: Callable[[str], T]) -> None:
        self.outcomes: dict[str, Future[T]] = {}
        self._declared = edges
        self._edges = {name: list(needs) for name, needs in edges.items()}
        self._work = work
        self._guard = threading.Lock()

    def result(self, name: str) -> T:
        """Do the work on `name` and on what it needs, or wait for the thread that is at it."""
        if name not in self.outcomes:
            for need in self._edges[name]:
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
            if name in ordering.closure(self._edges, [need]):
                return False
            if name in self._edges:
                self._edges[name] = [*self._edges[name], need]
            return True

    def unlink(self, name: str, need: str) -> None:
        """Take back a `link`."""
        with self._guard:
            if name in self._edges and need not in self._declared[name]:
                self._edges[name] = [other for other in self._edges[name] if other != need]
