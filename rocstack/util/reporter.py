"""How long-running work tells the outside what it is doing."""

from collections.abc import Iterator
from contextlib import contextmanager


class Reporter:
    """The receiver of progress events, which ignores them unless it is subclassed.

    Any thread may call it.
    """

    def working(self, subject: str, activity: str) -> None:
        """`subject` (a component, a download, a root) has moved on to `activity`."""

    def progress(self, subject: str, done: int, total: int | None) -> None:
        """How far the current activity of `subject` is."""

    def expecting(self, seconds: float, unknown: int) -> None:
        """The whole run will take about this much longer, and `unknown` builds on top."""

    def finished(self, subject: str, outcome: str | None = None) -> None:
        """`subject` is done. With no `outcome` it goes away in silence."""

    def warning(self, message: str) -> None:
        """Something went wrong, and the work goes on."""

    @contextmanager
    def doing(self, subject: str, activity: str) -> Iterator[None]:
        """`working` before the block, and `finished` after it, however it ends."""
        self.working(subject, activity)
        try:
            yield
        finally:
            self.finished(subject)
