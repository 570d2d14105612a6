"""What a component's commands took before, and from that, what the next one will take."""

import os
import re
import time
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from rocstack.store.areas import Area
from rocstack.store.cache import Cache
from rocstack.store.records import read_record, write_record
from rocstack.util.keys import key_of

_MOST_ENTRIES = 50_000
_RECENT_COMMANDS = 32
_SAVE_SECONDS = 60
_PROBE = re.compile(r"conftest|CMakeScratch|CMakeTmp|CompilerId|meson-private")
_SOURCE = re.compile(r"[^-].*\.(?:c|cc|cpp|cxx|C|cu|hip|cl|s|S|f|f90|F|F90|ll|td)")


class Cost(NamedTuple):
    """The peak memory and the wall time of one command."""

    memory: int
    seconds: float = 0.0


class Identity(NamedTuple):
    """A command's `key` among the costs, and its `title` in messages. A probe has no key."""

    key: str | None
    title: str


def identify(cwd: str, argv: Sequence[str]) -> Identity:
    """By the file that it writes, which stays the same when flags or versions change."""
    program = os.path.basename(argv[0])
    output = argv[argv.index("-o") + 1] if "-o" in argv[:-1] else None
    subject = next(filter(_SOURCE.fullmatch, argv[1:]), output)
    title = f"{program} {subject}" if subject else program
    if _PROBE.search(f"{cwd} {subject}"):
        return Identity(None, title)
    if output is None or output in ("-", "/dev/null"):
        return Identity(key_of([cwd, *argv]), title)
    return Identity(os.path.normpath(os.path.join(cwd, output)), title)


class Costs:
    """The stored costs of one component, which all its versions, builds and trials share."""

    def __init__(self, cache: Cache, component: str, container: str) -> None:
        self._cache = cache
        self._path = cache.path(Area.COSTS, f"{key_of([component, container])}.json")
        self._known = self._read()
        self._new: dict[str, Cost] = {}
        self._saved = time.monotonic()

    def get(self, key: str | None) -> Cost | None:
        return None if key is None else self._new.get(key) or self._known.get(key)

    def note(self, key: str, cost: Cost) -> None:
        """Where commands of one run share a key, the largest counts."""
        self._new[key] = max(cost, self._new.get(key, cost))

    def save_now_and_then(self) -> None:
        """So that a kill loses little."""
        if time.monotonic() - self._saved > _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        self._saved = time.monotonic()
        if not self._new:
            return
        # Costs are only estimates, and on a full disk the build's own error matters more.
        with suppress(OSError), self._cache.lock("costs"):
            new, stored = dict(self._new), self._read()
            kept = [(key, cost) for key, cost in stored.items() if key not in new]
            rows = [[key, *cost] for key, cost in [*kept, *new.items()][-_MOST_ENTRIES:]]
            write_record(self._path, {"costs": rows})

    def _read(self) -> dict[str, Cost]:
        rows = (read_record(self._path) or {}).get("costs", ())
        return {key: Cost(memory, seconds) for key, memory, seconds in rows}


class Guess:
    """The memory of a command that has never run: enough for nine in ten of its step's latest."""

    def __init__(self, first: int, weight: int) -> None:
        self._peaks = deque([first] * weight, _RECENT_COMMANDS)

    def learn(self, peak: int) -> None:
        self._peaks.append(peak)

    def beside(self, running: Iterable[int]) -> int:
        """Large commands end last, so the peaks of those that still run count too."""
        ended = _ninth_decile(self._peaks)
        return _ninth_decile([*self._peaks, *(peak for peak in running if peak > ended)])


def _ninth_decile(values: Iterable[int]) -> int:
    ordered = sorted(values)
    return ordered[len(ordered) * 9 // 10]
