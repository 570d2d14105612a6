"""What builds are expected to take: by their last run here, or else by their manifests."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from rocstack.building.journal import Journal
from rocstack.execution.machine import Expected, Machine
from rocstack.graph.ordering import Edges, order, restrict, reverse
from rocstack.graph.paths import critical_path
from rocstack.model.stack import Component, Stack
from rocstack.pool.pool import Pool
from rocstack.store.results import Measures

# What a build that nothing is known of counts for, only to put the work in order.
_UNKNOWN_CORE_SECONDS = 60.0
# What each link of a chain costs beside its steps: its root, and its package.
_SECONDS_BETWEEN = 3.0


@dataclass(frozen=True)
class Estimate:
    """One build with the pool to itself. A figure that is not known is zero."""

    basis: Literal["measured", "manifest", "none"]
    seconds: float = 0.0
    core_seconds: float = 0.0
    peak_memory: int = 0
    # What it takes while it runs, and what it installs.
    disk: int = 0
    output_bytes: int = 0


@dataclass(frozen=True)
class RunEstimate:
    """Several builds together. Those that are `unknown` count for nothing."""

    seconds: float
    peak_memory: int
    disk: int
    unknown: list[str]


def estimate_of(component: Component, last: Measures | None, pool: Pool) -> Estimate:
    if last:
        work = last.core_seconds or last.cpu_seconds
        # Earlier releases did not measure how much of a build is serial.
        serial = last.serial_seconds if last.core_seconds else last.seconds - work / last.jobs
        seconds = max(serial, 0) + work / pool.cores
        memory = min(last.peak_memory * max(pool.cores // last.jobs, 1), pool.memory)
        return Estimate("measured", seconds, work, memory, last.disk, last.output_bytes)
    work, per_job = component.cpu_seconds or 0.0, component.memory_per_job or 0
    jobs = max(min(pool.cores, pool.memory // max(per_job, 1)), 1)
    basis: Literal["manifest", "none"] = "manifest" if work else "none"
    memory = max(jobs * per_job, component.least_memory or 0)
    return Estimate(basis, work / jobs, work, memory, component.disk or 0)


def estimates_of(stack: Stack, edges: Edges, journal: Journal, pool: Pool) -> dict[str, Estimate]:
    return {
        name: estimate_of(node, journal.latest(name).measures, pool)
        for name in edges
        if isinstance(node := stack.nodes[name], Component)
    }


def expectations(
    edges: Edges, estimates: Mapping[str, Estimate], cores: int
) -> dict[str, Expected]:
    """For each name, the longest chain of builds that begins with it."""
    users, found = reverse(edges), dict[str, Expected]()
    for name in reversed(order(edges).order):
        own = estimates.get(name, Estimate("manifest"))
        if own.basis == "none":
            own = Estimate("none", _UNKNOWN_CORE_SECONDS / cores, _UNKNOWN_CORE_SECONDS)
        after = max((found[user].chain_seconds for user in users[name]), default=0.0)
        found[name] = Expected(_SECONDS_BETWEEN + own.seconds + after, own.core_seconds)
    return found


def run_estimate(edges: Edges, estimates: Mapping[str, Estimate], pool: Pool) -> RunEstimate:
    """Of the builds in `estimates`. Those of one wave are taken to run side by side."""
    chain = critical_path(edges, {name: each.seconds for name, each in estimates.items()})
    work = sum(each.core_seconds for each in estimates.values())
    memory, disk, kept = 0, 0, 0
    for names in order(restrict(edges, estimates)).waves:
        wave = [estimates[name] for name in names]
        memory = max(memory, sum(sorted(each.peak_memory for each in wave)[-pool.cores :]))
        disk = max(disk, kept + sum(sorted(each.disk for each in wave)[-pool.cores :]))
        # An output stays, and so does its package.
        kept += sum(2 * each.output_bytes for each in wave)
    return RunEstimate(
        max(chain.seconds, work / pool.cores),
        # The pool keeps the sum within its limit, but cannot make one build smaller.
        max([min(memory, pool.memory), *(each.peak_memory for each in estimates.values())]),
        max(disk, kept),
        sorted(name for name, each in estimates.items() if each.basis == "none"),
    )


class Countdown:
    """Tells the reporter how long a run will still take, from its first build on.

    `is_stored` guesses whether a component that has not had its turn will need no build.
    """

    def __init__(
        self,
        machine: Machine,
        edges: Edges,
        estimates: Mapping[str, Estimate],
        is_stored: Callable[[str], bool],
    ) -> None:
        self._machine = machine
        self._edges = edges
        self._left = dict(estimates)
        self._is_stored = is_stored
        self._began: dict[str, float] = {}
        self._guard = threading.Lock()

    def begin(self, name: str) -> None:
        with self._guard:
            if not self._began:
                for stored in [n for n in self._left if n != name and self._is_stored(n)]:
                    del self._left[stored]
            self._began[name] = time.monotonic()
            self._report()

    def end(self, name: str) -> None:
        with self._guard:
            if self._left.pop(name, None) and self._began:
                self._report()

    def _report(self) -> None:
        now, left = time.monotonic(), dict(self._left)
        running = left.keys() & self._began.keys()
        # Those that run have had an equal part of the cores, for all we know.
        for name in running:
            each, spent = left[name], (now - self._began[name]) / len(running)
            part = max(1 - spent / each.seconds, 0) if each.seconds else 0
            left[name] = replace(
                each, seconds=each.seconds * part, core_seconds=each.core_seconds * part
            )
        whole = run_estimate(self._edges, left, self._machine.budget)
        self._machine.reporter.expecting(whole.seconds, len(whole.unknown))
