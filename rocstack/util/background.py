"""Waiting for blocking calls in a way that can be given up."""

import queue
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from typing import TypeVar

T = TypeVar("T")
_POLL_SECONDS = 0.1
_AHEAD = 64


def in_background(items: Generator[T, None, None], waiting: Callable[[float], None]) -> Iterator[T]:
    """`items`, made in another thread, which is left behind if the caller stops.

    `waiting` is called often, with the seconds since the last item, and may raise.
    """
    made: queue.Queue[tuple[T] | BaseException | None] = queue.Queue(_AHEAD)
    stopped = threading.Event()

    def hand_over(entry: tuple[T] | BaseException | None) -> None:
        while not stopped.is_set():
            with suppress(queue.Full):
                made.put(entry, timeout=_POLL_SECONDS)
                return

    def make() -> None:
        try:
            with closing(items):
                for item in items:
                    hand_over((item,))
                    if stopped.is_set():
                        break
            hand_over(None)
        except BaseException as error:
            hand_over(error)

    threading.Thread(target=make, daemon=True).start()
    since = time.monotonic()
    try:
        while True:
            waiting(time.monotonic() - since)
            try:
                entry = made.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if entry is None:
                return
            if isinstance(entry, BaseException):
                raise entry
            yield entry[0]
            since = time.monotonic()
    finally:
        stopped.set()
