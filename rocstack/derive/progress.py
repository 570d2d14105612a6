"""Which trial is running, and how long the rest may take."""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from rocstack.util.reporter import Reporter
from rocstack.util.text import some
from rocstack.util.units import format_duration

_NAMES_SHOWN = 3
# A verdict that takes less was a stored one, and says nothing about the others.
_INSTANT_SECONDS = 0.05


class TrialProgress:
    """The count of one round's trials, `width` of which run at a time."""

    def __init__(self, reporter: Reporter, name: str, width: int, reference_seconds: float) -> None:
        self._reporter = reporter
        self._name = name
        self._width = width
        self._guard = threading.Lock()
        self._reference_seconds = reference_seconds
        self._seconds: list[float] = []
        # The first call only tries the untouched entries together, and is no round to the user.
        self._round = -1
        self._entries: frozenset[str] = frozenset()
        self._numbers: dict[frozenset[str], int] = {}

    def start_round(self, entries: Collection[str]) -> None:
        # What has been dropped outdates the trials so far, and the count starts again.
        self._round += 1
        self._entries, self._numbers = frozenset(entries), {}

    @contextmanager
    def trial(self, kept: frozenset[str]) -> Iterator[tuple[str, str]]:
        """The label and the subject of the trial that keeps only `kept`."""
        absent = sorted(key.removeprefix("component ") for key in self._entries - kept)
        subject = f"{self._name} without {some(absent, _NAMES_SHOWN)}"
        with self._guard:
            number = self._numbers.setdefault(kept, len(self._numbers) + 1)
            total = max(len(self._entries), number)
            where = f" in round {self._round}" if self._round > 1 else ""
            label = f"trial {number} of {total}{where}, {self._estimate(total - number + 1)} left"
        started = time.monotonic()
        try:
            yield label, subject
        finally:
            self._reporter.finished(subject)
        if (took := time.monotonic() - started) > _INSTANT_SECONDS:
            self._seconds.append(took)

    def _estimate(self, trials: int) -> str:
        if not self._seconds:
            return f"perhaps {format_duration(self._reference_seconds)}"
        # Trials that fail end first, so their mean alone would promise too much.
        mean = (sum(self._seconds) + self._reference_seconds) / (len(self._seconds) + 1)
        return f"about {format_duration(mean * max(trials / self._width, 1))}"
