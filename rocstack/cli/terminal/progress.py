"""Progress on standard error: live bars on a terminal, plain lines elsewhere."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rocstack.cli.terminal import output
from rocstack.util.reporter import Reporter
from rocstack.util.text import plain
from rocstack.util.units import format_duration

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_QUIET_SECONDS = 30


class PlainReporter(Reporter):
    """A line for each activity, and a sign of life from long ones. Downloads stay quiet."""

    def __init__(self) -> None:
        self._current: dict[str, tuple[str, float]] = {}
        self._estimated = float("-inf")

    def working(self, subject: str, activity: str) -> None:
        stage = activity.partition(": ")[0]
        known = self._current.get(subject, ("", 0.0))[0].partition(": ")[0]
        self._current[subject] = activity, time.monotonic()
        if stage != known and not activity.startswith("download"):
            output.note(f"{subject}: {stage}")

    def progress(self, subject: str, done: int, total: int | None) -> None:
        activity, since = self._current.get(subject, ("", time.monotonic()))
        if total and time.monotonic() - since > _QUIET_SECONDS:
            self._current[subject] = activity, time.monotonic()
            output.note(f"{subject}: {activity} {100 * done // total}%")

    def expecting(self, seconds: float, unknown: int) -> None:
        if seconds >= 1 and time.monotonic() - self._estimated > _QUIET_SECONDS:
            self._estimated = time.monotonic()
            more = f", and {unknown} more with no estimate" if unknown else ""
            output.note(f"whole run: about {format_duration(seconds)} left{more}")

    def finished(self, subject: str, outcome: str | None = None) -> None:
        self._current.pop(subject, None)
        if outcome:
            output.note(f"{subject}: {outcome}")

    def warning(self, message: str) -> None:
        output.note(f"warning: {message}", colour="yellow")

    def close(self) -> None:
        """Nothing is left on the screen to clear."""


class LiveReporter(PlainReporter):
    """Progress bars on a terminal.

    rich is loaded at the first event, so a run with nothing to do never pays for it.
    """

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._display: Progress | None = None
        self._tasks: dict[str, TaskID] = {}
        self._whole_run: TaskID | None = None

    def working(self, subject: str, activity: str) -> None:
        with self._guard:
            display = self._display = self._display or _start_display()
            if subject in self._tasks:
                display.remove_task(self._tasks[subject])
            self._tasks[subject] = display.add_task(plain(f"{subject}: {activity}"), total=None)

    def progress(self, subject: str, done: int, total: int | None) -> None:
        with self._guard:
            if self._display and subject in self._tasks:
                self._display.update(self._tasks[subject], completed=done, total=total)

    def expecting(self, seconds: float, unknown: int) -> None:
        with self._guard:
            display = self._display = self._display or _start_display()
            if self._whole_run is None:
                self._whole_run = display.add_task("", total=None)
            # A time of day stays true until the next estimate, as a duration would not.
            end = time.strftime("%a %H:%M:%S", time.localtime(time.time() + seconds))
            text = f"whole run: ends {'after' if unknown else 'about'} {end}"
            display.update(self._whole_run, description=text, visible=seconds >= 1)

    def finished(self, subject: str, outcome: str | None = None) -> None:
        with self._guard:
            if self._display and subject in self._tasks:
                self._display.remove_task(self._tasks.pop(subject))
        if outcome:
            self._print(f"{subject}: {outcome}", None)

    def warning(self, message: str) -> None:
        self._print(f"warning: {message}", "yellow")

    def close(self) -> None:
        with self._guard:
            if self._display:
                self._display.stop()
            self._display = self._whole_run = None
            self._tasks.clear()

    def _print(self, text: str, colour: str | None) -> None:
        if self._display:
            self._display.console.print(plain(text), style=colour, markup=False, highlight=False)
        else:
            output.note(text, colour=colour)


@contextmanager
def reporting() -> Iterator[PlainReporter]:
    reporter = LiveReporter() if output.is_fancy(sys.stderr) else PlainReporter()
    try:
        yield reporter
    finally:
        reporter.close()


def _start_display() -> "Progress":
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=5,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    display.start()
    return display
