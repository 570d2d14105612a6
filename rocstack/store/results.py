"""Typed records of runs and derivations, each under the key of what it is about."""

import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from rocstack.model.derivation import Derivation
from rocstack.model.stack import Component, Stack
from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.records import read_typed, write_record
from rocstack.util.keys import METHOD, key_of

R = TypeVar("R")


@dataclass(frozen=True)
class Measures:
    """What a run took. `started` is a Unix time."""

    started: float
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    peak_memory: int = 0
    jobs: int = 1
    # The part of `seconds` in which nothing of it ran, for lack of a core or of memory.
    waited_seconds: float = 0.0
    # The cores that it held, times the time; and the time that more cores would not have saved.
    core_seconds: float = 0.0
    serial_seconds: float = 0.0
    # Commands that were ended for lack of memory, and run again.
    restarts: int = 0
    # The bytes in its folders at the end, and those of them that it installed.
    disk: int = 0
    output_bytes: int = 0

    @classmethod
    def among(cls, facts: Mapping[str, Any]) -> "Measures | None":
        """Those that a build's record holds beside its other facts."""
        if "seconds" not in facts:
            return None
        known = {each.name: facts[each.name] for each in fields(cls) if each.name in facts}
        return cls(known.pop("started", 0.0), **known)


@dataclass(frozen=True)
class Failure:
    """The error that ended a run, and when."""

    kind: str
    message: str
    hint: str | None
    evidence: list[str]
    log: str | None
    time: float
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RunRecord:
    """How the last run of one recipe, with one set of declared lists, ended."""

    # The key of the last good build, which a later failure leaves in place.
    build: str | None = None
    failure: Failure | None = None
    stand_in: str | None = None
    # Where a second build differed from `build`, and how. None unless it was built twice.
    differs: Mapping[str, str] | None = None
    # Set when it is stored.
    method: int | None = None


@dataclass(frozen=True)
class DerivationRecord:
    """A derivation of one recipe. `needs` has the recipe key of each component below it."""

    derivation: Derivation
    build: str
    needs: Mapping[str, str]
    time: float
    method: int = METHOD
    # The manifest's build-depends and build-conflicts as they were written, where that is known.
    relations: list[str] | None = None
    conflicts: list[str] | None = None


@dataclass(frozen=True)
class LatestBuild:
    """A component's last build in one graph, whatever its recipe was. It proves nothing.

    It serves to estimate the next build, and to say why that is needed.
    """

    build: str | None = None
    version: str | None = None
    recipe: str | None = None
    inputs: Mapping[str, Any] = field(default_factory=dict)
    # Of the last build that did most of its work itself.
    measures: Measures | None = None


class Results:
    """The stored records: runs and derivations in `results/<recipe key>/`, the rest in `latest/`.

    A run or derivation of another method counts as absent. So does a damaged record, whose path
    `damaged` collects.
    """

    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self.damaged: list[Path] = []

    def run(self, recipe: str, lists: str) -> RunRecord | None:
        return self._run(self._cache.path(Area.RESULTS, recipe) / f"run-{lists}.json")

    def update_run(self, recipe: str, lists: str, change: Callable[[RunRecord], RunRecord]) -> None:
        path = self._cache.path(Area.RESULTS, recipe) / f"run-{lists}.json"
        with self._cache.lock("results"):
            known = self._run(path)
            if (changed := replace(change(known or RunRecord()), method=METHOD)) != known:
                write_record(path, asdict(changed), durable=True)

    def derivations(self, recipe: str) -> list[DerivationRecord]:
        """One for each set of declared lists, the newest first."""
        paths = self._cache.path(Area.RESULTS, recipe).glob("derivation-*.json")
        records = (self._read(path, DerivationRecord) for path in paths)
        current = (record for record in records if record and record.method == METHOD)
        return sorted(current, key=lambda record: -record.time)

    def add_derivation(self, recipe: str, lists: str, record: DerivationRecord) -> None:
        path = self._cache.path(Area.RESULTS, recipe) / f"derivation-{lists}.json"
        write_record(path, asdict(record), durable=True)

    def latest(self, key: str) -> LatestBuild:
        return (
            self._read(self._cache.path(Area.LATEST, f"{key}.json"), LatestBuild) or LatestBuild()
        )

    def update_latest(self, key: str, change: Callable[[LatestBuild], LatestBuild]) -> None:
        with self._cache.lock("results"):
            if (changed := change(known := self.latest(key))) != known:
                write_record(self._cache.path(Area.LATEST, f"{key}.json"), asdict(changed))

    def _run(self, path: Path) -> RunRecord | None:
        run = self._read(path, RunRecord)
        return run if run and run.method == METHOD else None

    def _read(self, path: Path, kind: type[R]) -> R | None:
        if (record := read_typed(path, kind)) is None and os.path.lexists(path):
            self.damaged.append(path)
        return record


def latest_key(stack: Stack, name: str) -> str:
    """Two projects may each have a graph and a component of one name, so their files count."""
    node = stack.nodes.get(name)
    places = [stack.location, node.location if isinstance(node, Component) else None]
    files = [os.path.abspath(place.file) if place else None for place in places]
    return key_of([files, stack.name, stack.container.name, name])
