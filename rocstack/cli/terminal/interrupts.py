"""Ctrl-C and SIGTERM, which both end a command with a KeyboardInterrupt."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_received = threading.Event()


@contextmanager
def answered() -> Iterator[None]:
    """Let both signals interrupt the block, also one that the program's start has held back."""
    # A shell's background job is meant to ignore Ctrl-C.
    numbers = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    for number in numbers:
        signal.signal(number, _interrupt)
    sys.unraisablehook = _pass_on
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)
        yield
    except Exception:
        # Inside an import, Python may turn the interrupt into a RuntimeError or an ImportError.
        if _received.is_set():
            raise KeyboardInterrupt from None
        raise
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _interrupt(*_: object) -> None:
    _received.set()
    raise KeyboardInterrupt


def _pass_on(lost: "sys.UnraisableHookArgs") -> None:
    """In a finalizer Python would print the interrupt and drop it, so it is sent again."""
    if lost.exc_type is KeyboardInterrupt:
        again = threading.Timer(0.1, signal.pthread_kill, (threading.get_ident(), signal.SIGTERM))
        again.daemon = True
        again.start()
    else:
        sys.__unraisablehook__(lost)
